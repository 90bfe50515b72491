"""What all loaders share: from resolved settings to an environment that workers can build."""

import inspect
import json
from collections.abc import Iterable, Mapping
from typing import Any

import gin

from interp_e2e_driving.collection import evaluation_seed
from interp_e2e_driving.config.py_environment import (
    BatchEnvironment,
    RecipeEnvironment,
    sole_training_seed,
)
from interp_e2e_driving.environments import plug_ins
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.simulators import find_simulator
from interp_e2e_driving.utils import checks, registry
from interp_e2e_driving.utils.errors import UserError

_NOT_SETTINGS = ("python", "wrappers")  # every loader takes them, and no simulator does


def settings_in(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name not in _NOT_SETTINGS}


def environment(
    env_name: str,
    kwargs: dict[str, Any],
    given: Mapping[str, Any],
    evaluates: bool,
    max_steps: int | None = None,
    **layout: Any,
) -> RecipeEnvironment:
    """`kwargs` go to the simulator. `given` is a loader's arguments, `layout` the recipe's rest."""
    simulator, python, wrappers = find_simulator(env_name), given["python"], given["wrappers"]
    if not isinstance(wrappers, list | tuple | None):
        raise UserError(f"wrappers must be a list, such as [{wrappers!r}].")
    recipe = EnvRecipe(
        env_name if ":" in env_name else f"{simulator.module}:{env_name}".lstrip(":"),
        kwargs,
        python=None if python is None else checks.text("python", python),
        own_process=simulator.own_process,
        wrappers=tuple(portable(each, "wrappers", python, evaluates) for each in wrappers or ()),
        **layout,
    )
    kind = BatchEnvironment if recipe.batch_size > 1 else RecipeEnvironment
    seeds = evaluation_seed if evaluates else sole_training_seed
    return kind(recipe, seeds, max_steps=max_steps, auto_reset=given.get("auto_reset") is not False)


def portable(entry: Any, binding: str, python: str | None, evaluates: bool) -> list[Any]:
    """A plug-in as JSON: its path and its arguments, with those that gin binds on it."""
    part, arguments = plug_ins.split(entry, binding)
    path = plug_ins.path_of(part)
    if not isinstance(part, str) and not registry.is_path(path):
        raise UserError(
            f"{binding} was given {path}, which a worker cannot import. Define it at the top "
            "level of a module."
        )
    if python is None:  # another interpreter may have modules that this one lacks
        found = registry.load(path, binding)
        arguments = _bound_on(found, evaluates) | arguments
        try:
            inspect.signature(found).bind(None, **arguments)
        except (TypeError, ValueError) as error:
            raise UserError(
                f"{binding} names {path!r}, which cannot be called with one argument and "
                f"{arguments}: {error}. Give its others as ({path!r}, {{'name': value}})."
            ) from None
    try:
        return json.loads(json.dumps([path, arguments]))
    except TypeError:
        raise UserError(
            f"The arguments of {path!r} must be numbers, strings, lists or dicts, not {arguments}."
        ) from None


def require_alike(loader: str, training: Any, evaluation: Any, names: Iterable[str]) -> None:
    for name in names:
        if getattr(training, name) != getattr(evaluation, name):
            raise UserError(
                f"Remove eval/{loader}.{name}. A model has one view and one action space."
            )


def _bound_on(part: Any, evaluates: bool) -> dict[str, Any]:
    """Workers read no gin files, so a configurable plug-in's bindings travel as its arguments."""
    entry = gin.config._inverse_lookup(part)  # gin has no public view of this, or of what is used
    bound: dict[str, Any] = {}
    for scope in ("", "eval")[: 1 + evaluates] if entry else ():
        key = scope, entry.selector
        bound |= gin.get_bindings("/".join(key).lstrip("/"), inherit_scopes=False)
        gin.config._OPERATIVE_CONFIG.setdefault(key, {}).update(gin.config._CONFIG.get(key, {}))
    return bound
