"""Gin's entry points to the simulators. Each gives a training and an evaluation environment."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gin

from interp_e2e_driving.collection import evaluation_seed
from interp_e2e_driving.config.gin_files import evaluation_overrides
from interp_e2e_driving.config.py_environment import (
    Environments,
    RecipeEnvironment,
    sole_training_seed,
)
from interp_e2e_driving.config.robot_loaders import ROBOT_LOADERS, load_robot, robot_identity
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.config.signatures import takes_fields_of
from interp_e2e_driving.datasets import Town
from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

_PACKAGE = "interp_e2e_driving.environments"
_PER_WORKER = ("town", "host")  # a list gives worker i its entry i, round and round
_DATA_SETTINGS = ("task_mode", "number_of_vehicles", "number_of_walkers", "display_route")
# What a model sees, and what its actions mean.
FIXED_SETTINGS = ("dt", "obs_range", "d_behind", "discrete", "discrete_acc", "discrete_steer")


@gin.configurable(module="interp_e2e_driving.training.loaders")
@takes_fields_of(DrivingSettings)
def load_town_env(
    env_name: str = "town-v0", obs_size: int | None = None, python: str | None = None, **task: Any
) -> Environments:
    """The embedded town.

    Args:
        env_name: the id that the workers make.
        obs_size: pixels along each side of an image. It sets `lidar_bin`.
        python: another interpreter to run the simulator in.
    """
    task |= {"obs_size": obs_size, "python": python}
    return _load_driving("load_town_env", env_name, DrivingSettings, task)


@gin.configurable(module="interp_e2e_driving.training.loaders")
@takes_fields_of(CarlaSettings)
def load_carla_env(
    env_name: str = "carla-v0", obs_size: int | None = None, python: str | None = None, **task: Any
) -> Environments:
    """A CARLA server.

    Args:
        env_name: the id that the workers make.
        obs_size: pixels along each side of an image. It sets `lidar_bin`.
        python: another interpreter to run CARLA's client in.
    """
    task |= {"obs_size": obs_size, "python": python}
    return _load_driving("load_carla_env", env_name, CarlaSettings, task)


DRIVING_LOADERS = {"town-v0": load_town_env, "carla-v0": load_carla_env}


def load_environments(settings: RunSettings, channels: Sequence[str]) -> Environments:
    """The run's environments. A driving task makes only `channels`."""
    name, seen = settings.what.env_name, settings.observations
    loader = (DRIVING_LOADERS | ROBOT_LOADERS).get(name)
    if loader is None:
        recipe = EnvRecipe(name, settings.what.env_kwargs or {}, action_repeat=seen.action_repeat)
        training = RecipeEnvironment(recipe, sole_training_seed)
        return training, RecipeEnvironment(recipe, evaluation_seed)
    if settings.what.env_kwargs:
        raise UserError(
            f"train_eval.env_kwargs is for outside ids. For {name}, bind {loader.__name__}.*."
        )
    if name in ROBOT_LOADERS:
        return load_robot(settings)
    bound = gin.get_bindings(loader)
    obs_range = checks.real("obs_range", bound.get("obs_range", DrivingSettings.obs_range))
    derived = {  # each with the binding of train_eval that decides it
        "obs_size": (seen.obs_size, "obs_size"),
        "lidar_bin": (obs_range / seen.obs_size, "obs_size"),
        "pixor_size": (seen.pixor_size, "pixor_size"),
        "action_repeat": (seen.action_repeat, "action_repeat"),
        "obs_channels": (list(dict.fromkeys(channels)), "extra_names"),
    }
    for key, (value, source) in derived.items():
        if bound.get(key, value) != value:
            raise UserError(
                f"The trainer sets {loader.__name__}.{key}. Bind train_eval.{source} instead."
            )
    return loader(**{key: value for key, (value, _) in derived.items()})


def data_identity(environment: RecipeEnvironment) -> dict[str, Any]:
    """The settings that make one replay's frames alike. A map counts by its content."""
    recipe = environment.recipe
    if recipe.env_id in [f"{_PACKAGE}:{name}" for name in ROBOT_LOADERS]:
        return robot_identity(recipe)
    if driving_task(environment) is None:
        return {"env_kwargs": repr(sorted(recipe.kwargs.items()))}
    towns = {recipe.kwargs_of(worker)["town"] for worker in range(len(recipe.per_worker) or 1)}
    identity = {name: recipe.kwargs[name] for name in _DATA_SETTINGS}
    return identity | {"town": sorted(Town.of(town).identity for town in towns)}


def driving_task(environment: RecipeEnvironment) -> DrivingSettings | None:
    """The task's settings, or None if the environment is not one of the two driving worlds."""
    if environment.recipe.env_id not in [f"{_PACKAGE}:{name}" for name in DRIVING_LOADERS]:
        return None
    names = [field.name for field in dataclasses.fields(DrivingSettings)]
    return DrivingSettings(**{name: environment.recipe.kwargs[name] for name in names})


def _load_driving(
    loader: str, env_name: str, kind: type[DrivingSettings], task: Mapping[str, Any]
) -> Environments:
    training = _driving_environment(env_name, kind, task, sole_training_seed)
    overrides = evaluation_overrides(loader)
    evaluation = _driving_environment(env_name, kind, {**task, **overrides}, evaluation_seed)
    for name in (*FIXED_SETTINGS, "lidar_bin", "pixor_size", "action_repeat", "obs_channels"):
        if training.recipe.kwargs[name] != evaluation.recipe.kwargs[name]:
            raise UserError(
                f"Remove eval/{loader}.{name}. A model has one view and one action space."
            )
    return training, evaluation


def _driving_environment(
    env_name: str, kind: type[DrivingSettings], given: Mapping[str, Any], episode_seed: Any
) -> RecipeEnvironment:
    values = dict(given)
    python, obs_size = values.pop("python"), values.pop("obs_size")
    if obs_size is not None:
        obs_range = checks.real("obs_range", values.get("obs_range", kind.obs_range))
        values["lidar_bin"] = obs_range / checks.whole("obs_size", obs_size, 8, 1024)
    lists = {
        name: checks.items(name, values[name])
        for name in _PER_WORKER
        if isinstance(values.get(name), list | tuple)
    }
    variants = [
        _resolved(kind.from_mapping(values | {name: v[i % len(v)] for name, v in lists.items()}))
        for i in range(math.lcm(*map(len, lists.values())))
    ]
    task = variants[0]
    per_worker = tuple({name: getattr(v, name) for name in lists} for v in variants if lists)
    recipe = EnvRecipe(
        f"{_PACKAGE}:{env_name}", dataclasses.asdict(task), python=python, per_worker=per_worker
    )
    max_steps = math.ceil(task.max_time_episode / task.action_repeat)
    return RecipeEnvironment(recipe, episode_seed, task.discount, max_steps)


def _resolved(task: DrivingSettings) -> DrivingSettings:
    """Makes a map's path absolute, since a worker may start in another folder."""
    if task.town is None or not Path(task.town).expanduser().is_file():
        return task
    return dataclasses.replace(task, town=str(Path(task.town).expanduser().resolve()))
