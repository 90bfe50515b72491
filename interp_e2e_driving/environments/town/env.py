"""Builds `town-v0`."""

from typing import Any

from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.leaderboard.env import RouteEnv
from interp_e2e_driving.environments.town.world import TownWorld

_OPEN_TOWNS = 3  # each has a traffic process of its own


def make(
    render_mode: str | None = None, reward: Any = None, **settings: Any
) -> DrivingEnv | RouteEnv:
    """The driving task in the embedded town. `settings` are the fields of `DrivingSettings`."""
    checked = DrivingSettings.from_mapping(settings)
    if checked.routes is not None:
        return RouteEnv(TownWorld, checked, render_mode, reward, _OPEN_TOWNS)
    return DrivingEnv(TownWorld(checked), checked, render_mode, reward)
