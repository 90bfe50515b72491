"""Gin's entry points to the robot simulators."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gin

from interp_e2e_driving.collection import evaluation_seed
from interp_e2e_driving.config.gin_files import evaluation_overrides
from interp_e2e_driving.config.py_environment import (
    BatchEnvironment,
    Environments,
    RecipeEnvironment,
    sole_training_seed,
)
from interp_e2e_driving.config.settings import Observations, RunSettings
from interp_e2e_driving.config.signatures import takes_fields_of
from interp_e2e_driving.environments.maniskill import settings as maniskill
from interp_e2e_driving.environments.maniskill.seeds import HALF
from interp_e2e_driving.environments.omnigibson import settings as omnigibson
from interp_e2e_driving.environments.omnigibson.config import read_file
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.robots import STATE, RobotSettings
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

_PACKAGE = "interp_e2e_driving.environments"
_SEED_SOURCES = (sole_training_seed, evaluation_seed)
# Training's start states must not be evaluation's, so it has these only if eval/ binds them.
_UNSEEN_STARTS: dict[str, Any] = {
    "num_resets": 0,
    "reset_states": None,
    "fixed_resets": False,
    "seed_as_episode_id": False,
}
_PATHS = ("config_file", "reset_states", "video_dir")
_DATA_SETTINGS = {  # those that make one replay's frames alike, besides the observations' shapes
    *("task", "action_repeat", "control_mode", "cameras", "reward", "relative_reward"),
    *("action_scale", "action_form", "scene", "robots", "camera"),
}


@gin.configurable(module="interp_e2e_driving.training.robot_loaders")
@takes_fields_of(maniskill.ManiSkillSettings)
def load_maniskill_env(
    env_name: str = "maniskill-v0", python: str | None = None, **task: Any
) -> Environments:
    """A ManiSkill task.

    Args:
        env_name: the id that the workers make.
        python: another interpreter to run the simulator in.
    """
    overrides = _UNSEEN_STARTS | evaluation_overrides("load_maniskill_env")
    pythons = python, overrides.pop("python", python)
    training = maniskill.ManiSkillSettings.from_mapping(task)
    evaluation = _for_evaluation(task, overrides)
    _require_alike("load_maniskill_env", training, evaluation, maniskill.SHAPING)
    if training.num_envs > 1 and evaluation.sim_backend == "auto":
        # PhysX cannot go back to the CPU in a process that has used the GPU.
        training, evaluation = (
            dataclasses.replace(each, sim_backend="physx_cuda") for each in (training, evaluation)
        )
    return (
        _maniskill_environment(env_name, training, pythons[0], evaluates=False),
        _maniskill_environment(env_name, evaluation, pythons[1], evaluates=True),
    )


@gin.configurable(module="interp_e2e_driving.training.robot_loaders")
@takes_fields_of(omnigibson.OmniGibsonSettings)
def load_omnigibson_env(
    env_name: str = "omnigibson-v0", python: str | None = None, **task: Any
) -> Environments:
    """An OmniGibson scene, in a child process.

    Args:
        env_name: the id that the workers make.
        python: OmniGibson's own interpreter.
    """
    overrides = evaluation_overrides("load_omnigibson_env")
    pythons = python, overrides.pop("python", python)
    both = [omnigibson.OmniGibsonSettings.from_mapping(v) for v in (task, task | overrides)]
    _require_alike("load_omnigibson_env", both[0], both[1], omnigibson.SHAPING)
    environments = []
    for settings, interpreter, seeds in zip(both, pythons, _SEED_SOURCES, strict=True):
        if settings.config_file is not None:
            read_file(settings.config_file)  # a fault in it is found before any worker starts
        recipe = _recipe(env_name, _kwargs(settings), interpreter, own_process=True)
        environments.append(RecipeEnvironment(recipe, seeds, max_steps=_max_steps(settings, 1)))
    return environments[0], environments[1]


ROBOT_LOADERS = {"maniskill-v0": load_maniskill_env, "omnigibson-v0": load_omnigibson_env}


def load_robot(run: RunSettings) -> Environments:
    """The run's robot, which makes only the observations that the run names, if it names any."""
    loader, seen = ROBOT_LOADERS[run.what.env_name], run.observations
    bound = gin.get_bindings(loader)
    derived: dict[str, Any] = {"image_size": seen.obs_size, "action_repeat": seen.action_repeat}
    for key, source in (("image_size", "obs_size"), ("action_repeat", "action_repeat")):
        if bound.get(key) not in (None, derived[key]):
            raise UserError(
                f"The trainer sets {loader.__name__}.{key}. Bind train_eval.{source} instead."
            )
    has_state = loader is load_maniskill_env and bound.get("state", True)
    if channels := _named_channels(seen):
        also = [STATE] if has_state and STATE in seen.extra_names else []
        derived["obs_channels"] = [*channels, *also, *(bound.get("obs_channels") or ())]
    if loader is load_maniskill_env:
        derived["auto_reset"] = _require_auto_reset(bound)
        if bound.get("seed") is None:
            derived["seed"] = run.what.seed or 0
    return loader(**derived)


def robot_identity(recipe: EnvRecipe) -> dict[str, Any]:
    return {name: repr(recipe.kwargs[name]) for name in sorted(_DATA_SETTINGS & set(recipe.kwargs))}


def _for_evaluation(task: dict[str, Any], overrides: dict[str, Any]) -> maniskill.ManiSkillSettings:
    """Settings under which each episode has a start of its own, and runs to its own end."""
    if overrides.get("partial_reset") is False:
        raise UserError(
            "Remove eval/load_maniskill_env.partial_reset. The first episode to end would cut off "
            "the others, and understate success."
        )
    settings = maniskill.ManiSkillSettings.from_mapping(task | overrides)
    changes: dict[str, Any] = {"partial_reset": True}
    if settings.fixed_resets:  # evaluation's seeds are fixed, and one id would repeat one start
        changes |= {"fixed_resets": False, "seed_as_episode_id": True}
    rebuilds = (settings.make_kwargs or {}).get("reconfiguration_freq")
    if rebuilds and not settings.ignore_terminations:  # no row of such a batch can restart alone
        changes["num_envs"] = 1
    return dataclasses.replace(settings, **changes)


def _named_channels(seen: Observations) -> list[str]:
    """The observation names' defaults are for driving, so only those that were changed count."""
    if seen.input_names == Observations.input_names:
        return []
    groups = ("input_names", "reconstruct_names", "mask_names", "extra_names")
    changed = [g for g in groups if getattr(seen, g) != getattr(Observations, g)]
    return [name for group in changed for name in getattr(seen, group)]


def _require_auto_reset(bound: Mapping[str, Any]) -> bool:
    if bound.get("auto_reset") is False:
        raise UserError(
            "The trainer resets every episode that ends. Remove load_maniskill_env.auto_reset; "
            "ignore_terminations = True plays each to its time limit."
        )
    return True


def _require_alike(
    loader: str, training: RobotSettings, evaluation: RobotSettings, names: Sequence[str]
) -> None:
    for name in names:
        if getattr(training, name) != getattr(evaluation, name):
            raise UserError(
                f"Remove eval/{loader}.{name}. A model has one view and one action space."
            )


def _maniskill_environment(
    env_name: str, settings: maniskill.ManiSkillSettings, python: str | None, evaluates: bool
) -> RecipeEnvironment:
    kwargs = _kwargs(settings) | {"auto_reset": False}  # whoever steps it has the seeds
    for name in ("seed", "cache_seed"):
        kwargs[name] = (kwargs[name] or 0) % HALF + HALF * evaluates
    batch_size = kwargs.pop("num_envs")
    recipe = _recipe(env_name, kwargs, python, batch_size=batch_size, overridable=True)
    return (BatchEnvironment if batch_size > 1 else RecipeEnvironment)(
        recipe,
        _SEED_SOURCES[evaluates],
        max_steps=_max_steps(settings, settings.action_chunk),
        auto_reset=settings.auto_reset is not False,
    )


def _kwargs(settings: RobotSettings) -> dict[str, Any]:
    """Makes the files' paths absolute, since a worker may start in another folder."""
    kwargs = dict(vars(settings))
    for name in _PATHS:
        if kwargs.get(name) is not None:
            path = checks.text(f"A loader's {name}", kwargs[name])
            kwargs[name] = str(Path(path).expanduser().resolve())
    return kwargs


def _recipe(env_name: str, kwargs: dict[str, Any], python: str | None, **traits: Any) -> EnvRecipe:
    python = None if python is None else checks.text("python", python)
    return EnvRecipe(f"{_PACKAGE}:{env_name}", kwargs, python=python, **traits)


def _max_steps(settings: RobotSettings, chunk: int) -> int | None:
    limit = settings.max_time_episode
    return limit and math.ceil(limit / (settings.action_repeat * chunk))
