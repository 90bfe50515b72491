"""Builds `town-v0`."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any

from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.leaderboard.env import RouteEnv
from interp_e2e_driving.environments.town.world import TownWorld
from interp_e2e_driving.utils.errors import RunError

_OPEN_TOWNS = 3  # each has a traffic process of its own


class TownEnv(DrivingEnv):
    """Its first episode is slow: it loads SUMO and the sensors' kernels, and builds scenery.

    Every worker pays that, so a pool has it done early, and keeps the town where it can.
    """

    world: TownWorld
    changeable = ("jam_rate",)  # the settings that `overridden` takes

    def warm_up(self) -> None:
        """Seeded episodes are the same with it and without."""
        with contextlib.suppress(RunError):  # the first real reset reports it
            self.reset(seed=0)

    @contextlib.contextmanager
    def overridden(self, jam_rate: float) -> Iterator[None]:
        """For the episodes that start inside it."""
        before = self.settings
        self.settings = dataclasses.replace(before, jam_rate=jam_rate)
        self.world.set_jam_rate(jam_rate)
        try:
            yield
        finally:
            self.settings = before
            self.world.set_jam_rate(before.jam_rate)


def make(
    render_mode: str | None = None, reward: Any = None, **settings: Any
) -> DrivingEnv | RouteEnv:
    """The driving task in the embedded town. `settings` are the fields of `DrivingSettings`."""
    checked = DrivingSettings.from_mapping(settings)
    if checked.routes is not None:
        return RouteEnv(TownWorld, checked, render_mode, reward, _OPEN_TOWNS)
    return TownEnv(TownWorld(checked), checked, render_mode, reward)
