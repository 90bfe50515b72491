"""A small map and a world for it, to test routes and their rules without a simulator.

Lanes 0 (right) and 1 (left) run along +x to a junction at x = 100. Lane 0 goes straight on over 2
to 3, or right over 4 to 5. Lane 1 goes left over 6 to 7. Lane 8 comes the other way, beside lane 1.
Lanes 0 and 1 end at signal 0, and lane 3 has a stop sign at x = 200.
"""

import dataclasses
import math
import os
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments import register_simulator
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import RED, Lane, RoadNetwork, StopLine
from interp_e2e_driving.environments.leaderboard.env import RouteEnv
from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec, routes_text
from interp_e2e_driving.utils.errors import UserError
from tests.driving.toy_world import ToyWorld, arc, line

NETWORK = RoadNetwork(
    "cross",
    (
        Lane(line((0, 0), (100, 0)), 4.0, successors=(2, 4), left=1),
        Lane(line((0, -4), (100, -4)), 4.0, successors=(6,), right=0),
        Lane(line((100, 0), (120, 0)), 4.0, successors=(3,), in_junction=True),
        Lane(line((120, 0), (420, 0)), 4.0),
        Lane(arc((100, 10), 10, -90, 0), 4.0, successors=(5,), in_junction=True),
        Lane(line((110, 10), (110, 110)), 4.0),
        Lane(arc((100, -18), 14, 90, 0), 4.0, successors=(7,), in_junction=True),
        Lane(line((114, -18), (114, -118)), 4.0),
        Lane(line((100, -8), (0, -8)), 4.0),
    ),
    stop_lines=(StopLine(0, 100.0, 0), StopLine(1, 100.0, 0), StopLine(3, 80.0)),
)
ID = f"{__name__}:crossroads-v0"


def spec(*points, name="r", town="cross", **more):
    return RouteSpec(name, town, np.array([(*point, math.nan)[:3] for point in points]), **more)


def write_routes(path, *routes):
    path.write_text(routes_text(routes))
    return str(path)


class Crossroads(ToyWorld):
    """Its light is always red. The file that CROSSROADS_CRASH names makes one step crash."""

    def __init__(self, settings, **more):
        if settings.town != "cross":
            raise UserError(f"There is no town {settings.town!r}.")
        super().__init__(NETWORK, settings, **more)
        self.weathers = []

    def step(self, control):
        if (marker := os.environ.get("CROSSROADS_CRASH")) and Path(marker).exists():
            Path(marker).unlink()
            raise OSError("The simulator fell over.")
        return super().step(control)

    def set_weather(self, weather):
        self.weathers.append(weather)

    def chase_view(self):
        shade = int(self.pose[0]) % 256
        return lambda: np.full((18, 32, 3), shade, np.uint8)

    def _snapshot(self):
        return dataclasses.replace(super()._snapshot(), signal_states=np.array([RED], np.uint8))


def make(render_mode=None, reward=None, world=None, **settings):
    checked = DrivingSettings.from_mapping(settings)
    return RouteEnv(lambda own: Crossroads(own, **(world or {})), checked, render_mode, reward)


register_simulator("crossroads-v0", make, settings=DrivingSettings)
