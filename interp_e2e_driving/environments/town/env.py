"""Builds `town-v0`."""

from typing import Any

from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.town.world import TownWorld


def make(render_mode: str | None = None, **settings: Any) -> DrivingEnv:
    """The driving task in the embedded town. `settings` are the fields of `DrivingSettings`."""
    checked = DrivingSettings.from_mapping(settings)
    world = TownWorld(checked)
    try:
        return DrivingEnv(world, checked, render_mode)
    except BaseException:
        world.close()
        raise
