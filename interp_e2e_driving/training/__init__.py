"""`train_eval`, and the runner, loop, experience and checkpoints behind it."""

from interp_e2e_driving.config.loaders import load_carla_env, load_gym_env, load_town_env
from interp_e2e_driving.config.robot_loaders import load_maniskill_env, load_omnigibson_env
from interp_e2e_driving.training.experiment import train_eval
from interp_e2e_driving.utils import registry

__all__ = [
    "load_carla_env",
    "load_gym_env",
    "load_maniskill_env",
    "load_omnigibson_env",
    "load_town_env",
    "train_eval",
]

registry.load_installed()  # so that gin knows their bindings before it reads a file
