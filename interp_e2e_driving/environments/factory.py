"""Builds any Gymnasium or old Gym environment from its recipe."""

import contextlib
import dataclasses
import difflib
import importlib
import io
import warnings
from types import ModuleType
from typing import Any

import gymnasium

from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.plug_ins import wrap
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.simulators import (
    SIMULATORS,
    Simulator,
    find_simulator,
    in_gymnasium,
)
from interp_e2e_driving.environments.wrappers import (
    ActionRepeat,
    DictObservation,
    FromOldGym,
    as_pixels,
    with_plain_actions,
)
from interp_e2e_driving.utils.errors import UserError

_BUILT_WITH: dict[str, str] = {}  # the arguments with which `drives` found each id's preset


def make_env(recipe: EnvRecipe, worker_index: int = 0) -> gymnasium.Env:
    """Builds the environment in this process. Its observations are a flat Dict of Boxes."""
    if recipe.action_repeat < 1:
        raise UserError(f"action_repeat must be at least 1, not {recipe.action_repeat}.")
    rendering = {"render_mode": "rgb_array"} if recipe.pixels else {}
    env = _make(recipe.env_id, rendering | recipe.kwargs_of(worker_index))
    try:
        env = wrap(env, recipe.wrappers)
        repeated = ActionRepeat(env, recipe.action_repeat) if recipe.action_repeat > 1 else env
        seen = as_pixels(repeated, recipe.pixels) if recipe.pixels else repeated
        plain = with_plain_actions(seen, recipe.plain_shapes)
        return DictObservation(plain, recipe.plain_shapes)
    except UserError:
        env.close()
        raise


def make_batch(recipe: EnvRecipe, worker_index: int = 0) -> gymnasium.vector.VectorEnv:
    """Builds `recipe.batch_size` environments in one simulator, which never resets by itself."""
    if not find_simulator(recipe.env_id).batched:
        raise UserError(f"{recipe.env_id} does not run in batches. Give it more workers.")
    if recipe.action_repeat != 1:
        raise UserError("A batch takes action_repeat among the recipe's kwargs.")
    kwargs: dict[str, Any] = recipe.kwargs_of(worker_index) | {"auto_reset": False}
    return wrap(gymnasium.make_vec(recipe.env_id, recipe.batch_size, **kwargs), recipe.wrappers)


def drives(env_id: str, kwargs: dict[str, Any] | None = None) -> bool:
    """Whether it is the driving task, for a run that needs that.

    A Gymnasium id that declares nothing is built once. If it wraps a driving world, it has that
    world's traits from then on.
    """
    name, asked = env_id.rpartition(":")[2], repr(kwargs or {})
    declared = name in SIMULATORS and name not in _BUILT_WITH
    if not declared and _BUILT_WITH.get(name) != asked and in_gymnasium(env_id):
        with _make(env_id, dict(kwargs or {})) as env:
            preset = getattr(env.unwrapped, "settings", None)
        if isinstance(preset, DrivingSettings):
            inner = next((s for s in SIMULATORS.values() if s.settings is type(preset)), None)
            world = inner or Simulator(settings=type(preset))
            SIMULATORS[name] = dataclasses.replace(world, module="", preset=preset)
            _BUILT_WITH[name] = asked
    return find_simulator(env_id).drives


def _make(env_id: str, kwargs: dict[str, Any]) -> gymnasium.Env:
    name = env_id.rpartition(":")[2]
    try:
        if in_gymnasium(env_id):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # "a newer version exists"
                return gymnasium.make(name, **{"disable_env_checker": True, **kwargs})
        return _make_in_old_gym(name, kwargs)
    except gymnasium.error.DependencyNotInstalled as error:
        raise UserError(f"{env_id} needs a package that is missing: {error}") from error
    except TypeError as error:
        signs = ("unexpected keyword", "required positional", "multiple values", "must inherit")
        if not any(sign in str(error) for sign in signs):
            raise
        cause = str(error).partition(" was raised from")[0]
        raise UserError(f"{env_id} cannot be built with {sorted(kwargs)}: {cause}.") from error


def old_gym_package() -> ModuleType | None:
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return importlib.import_module("gym")
    except ModuleNotFoundError:
        return None


def _make_in_old_gym(name: str, kwargs: dict[str, Any]) -> gymnasium.Env:
    gym = old_gym_package()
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
