"""Gin's entry points to the simulators. Each gives a training and an evaluation environment."""

import dataclasses
import inspect
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gin

from interp_e2e_driving.config import recipes, robot_loaders
from interp_e2e_driving.config.gin_files import evaluation_overrides
from interp_e2e_driving.config.py_environment import Environments, RecipeEnvironment
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.config.signatures import takes_fields_of
from interp_e2e_driving.datasets import Town
from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.factory import drives
from interp_e2e_driving.environments.leaderboard import route_sets
from interp_e2e_driving.environments.robots import RobotSettings
from interp_e2e_driving.environments.simulators import find_simulator
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

_PER_WORKER = ("town", "host")  # a list gives worker i its entry i, round and round
_DATA_SETTINGS = ("task_mode", "number_of_vehicles", "number_of_walkers", "display_route")
# What a model sees, and what its actions mean.
FIXED_SETTINGS = ("dt", "obs_range", "d_behind", "discrete", "discrete_acc", "discrete_steer")
PLAIN_SHAPES = "plain shapes"  # absent from a run that took images and actions as they came
# The identity of a run whose record says nothing of plug-ins, a rig, cyclists or streets.
NO_PLUG_INS: dict[str, Any] = {
    "reward function": None,
    "wrappers": [],
    "rig": None,
    "number_of_cyclists": 0,
    "routes": None,
    "streets": False,
    "lidars": None,
    "traffic_radius": None,
    "street contents": {},
    "left_hand_traffic": False,
}
_SET_BY = {  # the settings that the trainer decides, each with the binding that decides it
    **dict.fromkeys(("obs_size", "lidar_bin", "image_size"), "obs_size"),
    **{name: name for name in ("pixor_size", "action_repeat", "env_kwargs")},
}


@dataclasses.dataclass(frozen=True)
class _DrivingPlugIns:
    reward: Any = None  # 'package.module:name' of a function of the world's step
    wrappers: Any = None  # a list of Gymnasium wrappers, each 'package.module:Name'


@gin.configurable(module="interp_e2e_driving.training.loaders")
@takes_fields_of(DrivingSettings, _DrivingPlugIns)
def load_town_env(
    env_name: str = "town-v0", obs_size: int | None = None, python: str | None = None, **task: Any
) -> Environments:
    """The embedded town, or a driving world of your own.

    Args:
        env_name: the id that the workers make.
        obs_size: pixels along each side of an image. It sets `lidar_bin`.
        python: another interpreter to run the simulator in.
    """
    return _load_driving("load_town_env", env_name, task | {"obs_size": obs_size, "python": python})


@gin.configurable(module="interp_e2e_driving.training.loaders")
@takes_fields_of(CarlaSettings, _DrivingPlugIns)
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
    return _load_driving("load_carla_env", env_name, task)


@gin.configurable(module="interp_e2e_driving.training.loaders", denylist=["env_name"])
def load_gym_env(
    env_name: str,
    env_kwargs: dict[str, Any] | None = None,
    action_repeat: int = 1,
    wrappers: Sequence[Any] | None = None,
    python: str | None = None,
    num_envs: int = 1,
) -> Environments:
    """Any Gymnasium or Gym id that has no loader of its own.

    Args:
        env_kwargs: for `make`. The trainer sets it; `eval/` may give evaluation others.
        action_repeat: steps of the simulator for each action. The trainer sets it.
        wrappers: a list of Gymnasium wrappers, each 'package.module:Name'.
        python: another interpreter to run the simulator in.
        num_envs: episodes in each worker, for a simulator that is registered as batched.
    """
    given: dict[str, Any] = {
        "env_kwargs": env_kwargs,
        "wrappers": wrappers,
        "python": python,
        "num_envs": num_envs,
    }
    given["action_repeat"] = action_repeat
    training, evaluation = (
        recipes.environment(
            env_name,
            {**(env_kwargs or {}), **(values["env_kwargs"] or {})},
            values,
            evaluates,
            action_repeat=values["action_repeat"],
            batch_size=checks.whole("load_gym_env.num_envs", values["num_envs"], 1, 65_536),
        )
        for evaluates, values in (
            (False, given),
            (True, given | evaluation_overrides("load_gym_env")),
        )
    )
    recipes.require_alike("load_gym_env", training.recipe, evaluation.recipe, ["action_repeat"])
    return training, evaluation


def load_environments(settings: RunSettings, channels: Sequence[str]) -> Environments:
    """The run's environments. A driving task makes only `channels`."""
    name, extra, seen = (
        settings.experiment.env_name,
        settings.experiment.env_kwargs,
        settings.observations,
    )
    simulator = find_simulator(name)
    usual = "load_town_env" if simulator.drives else "load_gym_env"
    loader = gin.get_configurable(simulator.loader or usual)
    bound = gin.get_bindings(simulator.loader or usual)
    derived: dict[str, Any] = {"action_repeat": seen.action_repeat}
    if name != inspect.signature(loader).parameters["env_name"].default:
        derived |= {"env_name": name, "env_kwargs": extra}
    elif extra:
        raise UserError(
            f"train_eval.env_kwargs is for outside ids. For {name}, bind {loader.__name__}.*."
        )
    set_by = _SET_BY
    if simulator.drives:
        derived |= {"obs_size": seen.obs_size, "pixor_size": seen.pixor_size}
        derived["obs_channels"] = list(dict.fromkeys(channels))
        obs_range = bound.get("obs_range", (simulator.preset or simulator.settings).obs_range)
        derived["lidar_bin"] = checks.real("obs_range", obs_range) / seen.obs_size
        set_by = _SET_BY | {"obs_channels": "extra_names"}
    elif issubclass(simulator.settings or object, RobotSettings):
        derived |= robot_loaders.run_settings(settings, simulator.settings, bound)
    for key in derived.keys() & set_by:
        if bound.get(key) not in (None, derived[key]):
            raise UserError(
                f"The trainer sets {loader.__name__}.{key}. Bind train_eval.{set_by[key]} instead."
            )
    return loader(**derived)


def run_drives(settings: RunSettings) -> bool:
    """Whether the run is in the driving task. An outside id may be built to find that out."""
    name, workers = settings.experiment.env_name, settings.workers
    elsewhere = workers.ray_address or (workers.num_workers and workers.cluster_address)
    if elsewhere or workers.envs_per_gpu or gin.get_bindings(load_gym_env).get("python"):
        return find_simulator(name).drives  # this process may be unable to build it
    return drives(name, settings.experiment.env_kwargs)


def data_identity(environment: RecipeEnvironment) -> dict[str, Any]:
    """The settings that make one replay's frames alike. A map counts by its content."""
    recipe, task = environment.recipe, environment.task
    kwargs, names = recipe.kwargs, find_simulator(recipe.env_id).data_settings
    identity = NO_PLUG_INS | {"wrappers": list(recipe.wrappers), PLAIN_SHAPES: True}
    identity |= {name: repr(kwargs[name]) for name in sorted(kwargs.keys() & (names or ()))}
    if task is not None:
        identity |= {name: getattr(task, name) for name in _DATA_SETTINGS}
        identity["rig"] = task.rig and task.rig.to_json()
        identity["number_of_cyclists"] = task.number_of_cyclists
        identity["streets"] = task.streets
        identity["lidars"] = task.lidars and [list(entry) for entry in task.lidars]
        identity["traffic_radius"] = task.traffic_radius
        identity["routes"] = route_sets.identity(task)
        identity["street contents"] = task.street_changes
        identity["left_hand_traffic"] = task.left_hand_traffic
        towns = [town.resolved(recipe.env_id) for town in towns_of(environment)]
        identity["town"] = sorted({town.identity for town in towns})
        identity["reward function"] = kwargs.get("reward")
        kwargs = {k: v for k, v in kwargs.items() if k not in {"reward", *vars(CarlaSettings())}}
    if names is None:
        identity["env_kwargs"] = repr(sorted(kwargs.items()))
    return identity


def towns_of(environment: RecipeEnvironment) -> list[Town]:
    """Worker i drives in entry i, round and round. Empty outside the driving task."""
    task, workers = environment.task, environment.recipe.per_worker or ({},)
    return [Town.of(own.get("town", task.town)) for own in workers] if task else []


def driving_task(environment: RecipeEnvironment) -> DrivingSettings | None:
    """The settings that all driving worlds share, or None if the environment does not drive."""
    return environment.task


def _load_driving(loader: str, env_name: str, given: dict[str, Any]) -> Environments:
    extra = dict(given.pop("env_kwargs", None) or {})
    if not drives(env_name, extra):
        raise UserError(f"{loader}.env_name is {env_name!r}, which is not a driving world.")
    settings = {"reward", *vars(find_simulator(env_name).settings())}
    given = vars(_DrivingPlugIns()) | given | {n: extra[n] for n in settings & extra.keys()}
    training = _driving_environment(env_name, given, extra, evaluates=False)
    evaluation = _driving_environment(env_name, given | evaluation_overrides(loader), extra, True)
    shaping = (*FIXED_SETTINGS, "lidar_bin", "pixor_size", "action_repeat", "obs_channels", "rig")
    recipes.require_alike(loader, training.task, evaluation.task, shaping)
    return training, evaluation


def _driving_environment(
    env_name: str, given: Mapping[str, Any], extra: dict[str, Any], evaluates: bool
) -> RecipeEnvironment:
    """`extra` is an outside id's env_kwargs, which may hold more than the task's settings."""
    simulator = find_simulator(env_name)
    kind, preset = simulator.settings, vars(simulator.preset) if simulator.preset else {}
    values = preset | recipes.settings_in(given)
    reward, obs_size = values.pop("reward"), values.pop("obs_size")
    if not evaluates and values.get("routes") is not None:
        values["routes"] = route_sets.for_training(values["routes"])
    if obs_size is not None:
        obs_range = checks.real("obs_range", values.get("obs_range", kind.obs_range))
        values["lidar_bin"] = obs_range / checks.whole("obs_size", obs_size, 8, 1024)
    if (given["wrappers"] or preset) and values.get("obs_channels"):  # a wrapper may add the rest
        task = DrivingSettings(rig=values.get("rig"), routes=values.get("routes"))
        own = {*keys.CHANNELS, *task.possible_channels}
        values["obs_channels"] = [n for n in values["obs_channels"] if n in own] or None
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
    # An id that wraps a world may pass its preset on itself, and would refuse it a second time.
    unsaid = {name for name in preset.keys() - extra.keys() if getattr(task, name) == preset[name]}
    kwargs = extra | {k: v for k, v in dataclasses.asdict(task).items() if k not in unsaid}
    if reward is not None:
        kwargs["reward"] = recipes.portable(reward, "reward", given["python"], evaluates)
    per_worker = tuple({name: getattr(v, name) for name in lists} for v in variants if lists)
    unlimited = task.routes is not None and task.whole_routes
    steps = None if unlimited else math.ceil(task.max_time_episode / task.action_repeat)
    result = recipes.environment(env_name, kwargs, given, evaluates, steps, per_worker=per_worker)
    result.task = DrivingSettings(**{name: getattr(task, name) for name in vars(DrivingSettings())})
    result.discount = task.discount
    return result


def _resolved(task: DrivingSettings) -> DrivingSettings:
    """Makes a map's path absolute, since a worker may start in another folder."""
    task = route_sets.with_absolute_paths(task)
    if task.town is None or not Path(task.town).expanduser().is_file():
        return task
    return dataclasses.replace(task, town=str(Path(task.town).expanduser().resolve()))
