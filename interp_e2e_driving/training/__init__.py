"""The training loop, and all that connects it to gin, TF-Agents and the run's folder."""

from interp_e2e_driving.config.loaders import load_carla_env, load_gym_env, load_town_env
from interp_e2e_driving.config.robot_loaders import load_maniskill_env, load_omnigibson_env

__all__ = [
    "load_carla_env",
    "load_gym_env",
    "load_maniskill_env",
    "load_omnigibson_env",
    "load_town_env",
]
