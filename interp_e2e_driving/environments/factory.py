"""Builds any Gymnasium or old Gym environment from its recipe."""

import contextlib
import difflib
import importlib
import io
import warnings
from types import ModuleType
from typing import Any

import gymnasium

from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.wrappers import (
    ActionRepeat,
    DictObservation,
    FromOldGym,
    with_plain_actions,
)
from interp_e2e_driving.utils.errors import UserError

_OWN_PACKAGE = "interp_e2e_driving."


def make_env(recipe: EnvRecipe, worker_index: int = 0) -> gymnasium.Env:
    """Builds the environment in this process. Its observations are a flat Dict of Boxes."""
    if recipe.action_repeat < 1:
        raise UserError(f"action_repeat must be at least 1, not {recipe.action_repeat}.")
    env = _make(recipe.env_id, recipe.kwargs_of(worker_index))
    try:
        repeated = ActionRepeat(env, recipe.action_repeat) if recipe.action_repeat > 1 else env
        return DictObservation(with_plain_actions(repeated))
    except UserError:
        env.close()
        raise


def make_batch(recipe: EnvRecipe, worker_index: int = 0) -> gymnasium.vector.VectorEnv:
    """Builds `recipe.batch_size` environments in one simulator, which never resets by itself."""
    if recipe.env_id.rpartition(":")[2] != "maniskill-v0":
        raise UserError(f"Only maniskill-v0 runs in batches. Give {recipe.env_id} more workers.")
    if recipe.action_repeat != 1:
        raise UserError("A batch takes action_repeat among the recipe's kwargs.")
    kwargs: dict[str, Any] = recipe.kwargs_of(worker_index) | {"auto_reset": False}
    return gymnasium.make_vec(recipe.env_id, recipe.batch_size, **kwargs)


def _make(env_id: str, kwargs: dict[str, Any]) -> gymnasium.Env:
    module, _, name = env_id.rpartition(":")
    if module:
        _import(module, env_id)
    try:
        if _in_gymnasium(module, name):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # "a newer version exists"
                return gymnasium.make(name, **{"disable_env_checker": True, **kwargs})
        return _make_in_old_gym(name, kwargs)
    except gymnasium.error.DependencyNotInstalled as error:
        raise UserError(f"{env_id} needs a package that is missing: {error}") from error
    except TypeError as error:
        if not any(sign in str(error) for sign in ("unexpected keyword", "required positional")):
            raise
        cause = str(error).partition(" was raised from")[0]
        raise UserError(f"{env_id} cannot be built with {sorted(kwargs)}: {cause}.") from error


def _import(module: str, env_id: str) -> None:
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # importing old Gym prints a notice
            importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(
            f"The environment {env_id!r} needs the module {error.name!r}, which is not installed. "
            "Install it, or put its folder on PYTHONPATH."
        ) from error


def _in_gymnasium(module: str, name: str) -> bool:
    spec = gymnasium.registry.get(name)
    if spec is None:
        return False
    # `gym_carla:carla-v0` means the user's own environment, not ours of the same name.
    ours = str(spec.entry_point).startswith(_OWN_PACKAGE)
    return not (ours and module and not module.startswith(_OWN_PACKAGE))


def _old_gym() -> ModuleType | None:
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return importlib.import_module("gym")
    except ModuleNotFoundError:
        return None


def _make_in_old_gym(name: str, kwargs: dict[str, Any]) -> gymnasium.Env:
    gym = _old_gym()
    old_names = [] if gym is None else [spec.id for spec in gym.envs.registry.all()]
    if gym is None or name not in old_names:
        close = difflib.get_close_matches(name, [*gymnasium.registry, *old_names], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise UserError(
            f"Unknown environment {name!r}.{hint} If a package registers it, "
            f"name that too: 'package:{name}'."
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            limit = kwargs.pop("max_episode_steps", None)  # only Gymnasium's `make` takes it
            env = FromOldGym(gym.make(name, **kwargs))
            return env if limit is None else gymnasium.wrappers.TimeLimit(env, limit)
        except gym.error.DependencyNotInstalled as error:
            raise gymnasium.error.DependencyNotInstalled(str(error)) from error
