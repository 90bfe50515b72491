"""The entry point of `carla-v0`."""

import importlib
from typing import Any

from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.leaderboard.env import RouteEnv
from interp_e2e_driving.utils.errors import UserError


def require_package() -> None:
    try:
        importlib.import_module("carla")
    except ImportError as error:
        raise UserError(
            f"carla-v0 needs the 'carla' package ({error}). Install it with `scripts/setup.sh "
            "carla`, and get a server from https://github.com/carla-simulator/carla/releases. "
            "To drive without CARLA, use town-v0: train_eval.env_name='town-v0'."
        ) from error


def make(
    render_mode: str | None = None, reward: Any = None, **settings: Any
) -> DrivingEnv | RouteEnv:
    """The driving task on a CARLA server. `settings` are the fields of `CarlaSettings`."""
    checked = CarlaSettings.from_mapping(settings)
    require_package()
    from interp_e2e_driving.environments.carla.world import CarlaWorld

    rendered = render_mode is not None
    camera = rendered or "camera" in checked.channels
    lidar = rendered or any(key in keys.FROM_LIDAR for key in checked.channels)
    if checked.routes is not None:
        return RouteEnv(lambda own: CarlaWorld(own, camera, lidar), checked, render_mode, reward)
    return DrivingEnv(CarlaWorld(checked, camera=camera, lidar=lidar), checked, render_mode, reward)


make.metadata = DrivingEnv.metadata  # type: ignore[attr-defined]  # Gymnasium reads render_modes
