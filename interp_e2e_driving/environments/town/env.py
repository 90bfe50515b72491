"""Builds `town-v0`."""

from typing import Any

from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.town.world import TownWorld


def make(render_mode: str | None = None, **settings: Any) -> DrivingEnv:
    """The driving task in the embedded town. It takes `reward` and `DrivingSettings`' fields."""
    return DrivingEnv.make(TownWorld, render_mode=render_mode, **settings)
