"""OmniGibson's configuration, from our defaults, the user's YAML file and the settings."""

import copy
from pathlib import Path
from typing import Any

from interp_e2e_driving.environments.omnigibson.observations import modality_of
from interp_e2e_driving.environments.omnigibson.settings import OmniGibsonSettings
from interp_e2e_driving.utils.errors import UserError

Config = dict[str, Any]

_DEFAULT_MODALITIES = ("rgb", "depth")
_DEFAULT_IMAGE_SIZE = 64
_DEFAULT_FREQUENCY_HZ = 30  # OmniGibson's own


def make_config(settings: OmniGibsonSettings) -> Config:
    config = read_file(settings.config_file) if settings.config_file else {}
    scene = settings.scene or config.get("scene") or "Rs_int"
    if isinstance(scene, str):
        # A robot that comes with the scene would be loaded in place of ours.
        scene = {"type": "InteractiveTraversableScene", "scene_model": scene}
        scene["include_robots"] = False
    robots = settings.robots or config.get("robots") or ["Tiago"]
    task = settings.task or config.get("task") or "DummyTask"
    config |= {"scene": scene, "robots": list(map(_typed, robots)), "task": _typed(task)}
    config = copy.deepcopy(config)  # OmniGibson changes it
    for number, robot in enumerate(config["robots"]):
        _complete_robot(robot, number, settings)
    env = _branch(config, "env")
    # OmniGibson's own flat action space has a row for each robot, and not in their order.
    env |= {"automatic_reset": False, "flatten_action_space": False, "flatten_obs_space": False}
    env.pop("num_envs", None)  # the newest releases can hold many copies of a scene
    # Without a window, it insists on one picture for each action.
    env["rendering_frequency"] = env.setdefault("action_frequency", _DEFAULT_FREQUENCY_HZ)
    for sensor in env.get("external_sensors") or ():
        if settings.image_size and sensor.get("sensor_type") == "VisionSensor":
            _branch(sensor, "sensor_kwargs").update(_size(settings.image_size))
    return config


def read_file(name: str) -> Config:
    import yaml

    try:
        config = yaml.safe_load(Path(name).expanduser().read_bytes())
    except OSError as error:
        raise UserError(f"config_file {name} cannot be read: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from None
    kinds = {"env": dict, "scene": dict, "task": dict, "robots": list}
    if not isinstance(config, dict) or not kinds.keys() & config.keys():
        raise UserError(f"{name} is no OmniGibson file: it has none of {', '.join(kinds)}.")
    for key, kind in kinds.items():
        if not isinstance(config.get(key) or kind(), kind):
            raise UserError(f"In {name}, the section {key} must be a {kind.__name__}.")
    return config


def _typed(section: Any) -> Config:
    return dict(section) if isinstance(section, dict) else {"type": section}


def _branch(config: Config, *keys: str) -> Config:
    for key in keys:
        config[key] = config.get(key) or {}
        config = config[key]
    return config


def _size(pixels: int) -> Config:
    return {"image_height": pixels, "image_width": pixels}


def _complete_robot(robot: Config, number: int, settings: OmniGibsonSettings) -> None:
    robot.setdefault("name", f"robot{number}")  # or it gets a random one, as its sensors then do
    wanted = settings.obs_channels and sorted(set(map(modality_of, settings.obs_channels)))
    modalities = wanted or settings.modalities or robot.get("obs_modalities", _DEFAULT_MODALITIES)
    robot["obs_modalities"] = modalities if isinstance(modalities, str) else list(modalities)
    camera = _branch(robot, "sensor_config", "VisionSensor", "sensor_kwargs")
    chosen = _size(settings.image_size) if settings.image_size else {}
    camera.update(_size(_DEFAULT_IMAGE_SIZE) | camera | chosen)
