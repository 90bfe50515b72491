"""Scenarios in which a walker or a cyclist crosses just in front of the ego."""

import math
from dataclasses import dataclass
from typing import ClassVar

from interp_e2e_driving.environments.leaderboard.scenarios.approaches import next_junction
from interp_e2e_driving.environments.leaderboard.scenarios.scenario import (
    SCENARIOS,
    SIGNS,
    NoRoomError,
    Scenario,
    Script,
    Side,
)
from interp_e2e_driving.environments.leaderboard.scenarios.stage import Kind, Stage
from interp_e2e_driving.utils import checks

_FROM_THE_KERB_M = 2.2  # the middle of a pavement in CARLA's towns
_NEAREST_START_M = 6.0  # an ego this near sets the actor off, however slow it is
_PAST_THE_JUNCTION_M = 11.0


@SCENARIOS.register("DynamicObjectCrossing")
@dataclass(frozen=True)
class WalkerCrossing(Scenario):
    distance: float = 12.0  # m from the trigger
    direction: Side | None = None  # where the walker comes from; None is the near kerb
    crossing_angle: float = 0.0  # degrees from straight across; positive is towards the ego

    early_m: ClassVar[float] = 40.0
    movable: ClassVar[bool] = True

    def __post_init__(self) -> None:
        checks.real("distance", self.distance, 0, 1000)
        checks.real("crossing_angle", self.crossing_angle, -80, 80)

    def play(self, stage: Stage) -> Script:
        place = stage.trigger + self.distance
        side = SIGNS[self.direction] if self.direction else stage.kerb_side(place)
        slant = math.radians(self.crossing_angle)
        yield from _cross(stage, "pedestrian", place, side, speed=2.0, warning_s=2.1, slant=slant)


@SCENARIOS.register("VehicleTurningRoute")
@dataclass(frozen=True)
class CyclistAfterTurn(Scenario):
    def play(self, stage: Stage) -> Script:
        place = next_junction(stage).end + _PAST_THE_JUNCTION_M
        yield from _cross(stage, "cyclist", place, stage.kerb_side(place), speed=1.8, warning_s=1.8)


def _cross(
    stage: Stage,
    kind: Kind,
    place: float,
    side: int,
    speed: float,
    warning_s: float,
    slant: float = 0.0,
) -> Script:
    """The actor waits at the roadside, and sets off so as to be in the ego's way at `place`."""
    if place > stage.route.length:
        raise NoRoomError("the route ends before the crossing")
    near, far = (stage.road_edge(place, s) + _FROM_THE_KERB_M for s in (side, -side))
    x, y, yaw = stage.route.pose(place, turn=-side * (math.pi / 2 + slant))
    along = -near / math.cos(slant)
    actor = stage.add(kind, (x + along * math.cos(yaw), y + along * math.sin(yaw), yaw))
    # From the kerb of a wide road, it has to start sooner.
    yield from stage.wait_for_ego(place, max(warning_s, -along / speed), _NEAREST_START_M)
    stage.clear_route(place + 10)
    actor.speed = speed
    while along < far / math.cos(slant):
        along += speed * stage.drive.dt
        actor.pose = x + along * math.cos(yaw), y + along * math.sin(yaw), yaw
        yield
