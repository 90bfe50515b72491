"""Gin's entry points to the robot simulators."""

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gin

from interp_e2e_driving.config import recipes
from interp_e2e_driving.config.gin_files import evaluation_overrides
from interp_e2e_driving.config.py_environment import Environments, RecipeEnvironment
from interp_e2e_driving.config.settings import Observations, RunSettings
from interp_e2e_driving.config.signatures import takes_fields_of
from interp_e2e_driving.environments.maniskill import settings as maniskill
from interp_e2e_driving.environments.maniskill.seeds import HALF
from interp_e2e_driving.environments.omnigibson import settings as omnigibson
from interp_e2e_driving.environments.omnigibson.config import read_file
from interp_e2e_driving.environments.robots import STATE, RobotSettings
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

# Training's start states must not be evaluation's, so it has these only if eval/ binds them.
_UNSEEN_STARTS: dict[str, Any] = {
    "num_resets": 0,
    "reset_states": None,
    "fixed_resets": False,
    "seed_as_episode_id": False,
}
_PATHS = ("config_file", "reset_states", "video_dir")


@dataclasses.dataclass(frozen=True)
class _RobotPlugIns:
    wrappers: Any = None  # a list of Gymnasium wrappers, each 'package.module:Name'


@gin.configurable(module="interp_e2e_driving.training.robot_loaders")
@takes_fields_of(maniskill.ManiSkillSettings, _RobotPlugIns)
def load_maniskill_env(
    env_name: str = "maniskill-v0", python: str | None = None, **task: Any
) -> Environments:
    """A ManiSkill task.

    Args:
        env_name: the id that the workers make.
        python: another interpreter to run the simulator in.
    """
    given = {"wrappers": None, **task, "python": python}
    overrides = _UNSEEN_STARTS | evaluation_overrides("load_maniskill_env")
    training = maniskill.ManiSkillSettings.from_mapping(recipes.settings_in(given))
    evaluation = _for_evaluation(given, overrides)
    recipes.require_alike("load_maniskill_env", training, evaluation, maniskill.SHAPING)
    if training.num_envs > 1 and evaluation.sim_backend == "auto":
        # PhysX cannot go back to the CPU in a process that has used the GPU.
        training, evaluation = (
            dataclasses.replace(each, sim_backend="physx_cuda") for each in (training, evaluation)
        )
    return (
        _maniskill_environment(env_name, training, given, evaluates=False),
        _maniskill_environment(env_name, evaluation, given | overrides, evaluates=True),
    )


@gin.configurable(module="interp_e2e_driving.training.robot_loaders")
@takes_fields_of(omnigibson.OmniGibsonSettings, _RobotPlugIns)
def load_omnigibson_env(
    env_name: str = "omnigibson-v0", python: str | None = None, **task: Any
) -> Environments:
    """An OmniGibson scene, in a child process.

    Args:
        env_name: the id that the workers make.
        python: OmniGibson's own interpreter.
    """
    both = [{"wrappers": None, **task, "python": python}]
    both.append(both[0] | evaluation_overrides("load_omnigibson_env"))
    first, second = (
        omnigibson.OmniGibsonSettings.from_mapping(recipes.settings_in(v)) for v in both
    )
    recipes.require_alike("load_omnigibson_env", first, second, omnigibson.SHAPING)
    for path in {first.config_file, second.config_file} - {None}:
        read_file(str(path))  # a fault in it is found before any worker starts
    return (
        recipes.environment(env_name, _kwargs(first), both[0], False, _max_steps(first, 1)),
        recipes.environment(env_name, _kwargs(second), both[1], True, _max_steps(second, 1)),
    )


def run_settings(run: RunSettings, kind: type, bound: Mapping[str, Any]) -> dict[str, Any]:
    """What a run decides for its robot, which makes only the observations that it names, if any."""
    seen = run.observations
    derived: dict[str, Any] = {"image_size": seen.obs_size}
    has_state = bound.get("state", getattr(kind, "state", False))
    if not bound.get("wrappers") and (channels := _named_channels(seen)):  # a wrapper may add some
        also = [STATE] if has_state and STATE in seen.extra_names else []
        derived["obs_channels"] = [*channels, *also, *(bound.get("obs_channels") or ())]
    if hasattr(kind, "auto_reset"):
        derived["auto_reset"] = _require_auto_reset(bound)
    if hasattr(kind, "seed") and bound.get("seed") is None:
        derived["seed"] = run.experiment.seed or 0
    return derived


def _for_evaluation(task: dict[str, Any], overrides: dict[str, Any]) -> maniskill.ManiSkillSettings:
    """Settings under which each episode has a start of its own, and runs to its own end."""
    if overrides.get("partial_reset") is False:
        raise UserError(
            "Remove eval/load_maniskill_env.partial_reset. The first episode to end would cut off "
            "the others, and understate success."
        )
    settings = maniskill.ManiSkillSettings.from_mapping(recipes.settings_in(task | overrides))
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


def _maniskill_environment(
    env_name: str, settings: maniskill.ManiSkillSettings, given: dict[str, Any], evaluates: bool
) -> RecipeEnvironment:
    kwargs = _kwargs(settings) | {"auto_reset": False}  # whoever steps it has the seeds
    for name in ("seed", "cache_seed"):
        kwargs[name] = (kwargs[name] or 0) % HALF + HALF * evaluates
    layout = {"batch_size": kwargs.pop("num_envs"), "overridable": True}
    steps = _max_steps(settings, settings.action_chunk)
    return recipes.environment(env_name, kwargs, given, evaluates, steps, **layout)


def _kwargs(settings: RobotSettings) -> dict[str, Any]:
    """Makes the files' paths absolute, since a worker may start in another folder."""
    kwargs = dict(vars(settings))
    for name in _PATHS:
        if kwargs.get(name) is not None:
            path = checks.text(f"A loader's {name}", kwargs[name])
            kwargs[name] = str(Path(path).expanduser().resolve())
    return kwargs


def _max_steps(settings: RobotSettings, chunk: int) -> int | None:
    limit = settings.max_time_episode
    return limit and math.ceil(limit / (settings.action_repeat * chunk))
