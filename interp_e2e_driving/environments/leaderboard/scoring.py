"""The numbers of the leaderboard's two sets of rules, and the score that infractions leave.

They follow carla-simulator/leaderboard and scenario_runner, at `leaderboard-1.0` and `-2.1`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# By their names in the leaderboard's results, in its order.
INFRACTIONS = (
    "collisions_layout",
    "collisions_pedestrian",
    "collisions_vehicle",
    "red_light",
    "stop_infraction",
    "outside_route_lanes",
    "min_speed_infractions",
    "yield_emergency_vehicle_infractions",
    "scenario_timeouts",
    "route_dev",
    "vehicle_blocked",
    "route_timeout",
)
# The infractions that end a route, with the leaderboard's status for each.
ENDINGS = {
    "route_dev": "Agent deviated from the route",
    "vehicle_blocked": "Agent got blocked",
    "route_timeout": "Agent timed out",
}


@dataclass(frozen=True)
class Infraction:
    name: str  # one of `INFRACTIONS`
    message: str
    time: float  # s into the route
    x: float  # where the ego was
    y: float
    share: float = 1.0  # of its full penalty; for leaving the lanes, of the distance covered


@dataclass(frozen=True)
class Rules:
    penalties: Mapping[str, float]
    additive: bool  # the penalty is 1 / (1 + their sum), and not their product
    target_spacing_m: float  # the most between two of an agent's target points
    lane_margin_m: float  # by which the ego's centre may be outside a lane
    same_collision_m: float  # one that is this near an earlier one is not counted
    collides_at_rest: bool  # whether being run into while standing counts
    stop_reach_m: float  # the front bumper's greatest distance from a stop sign's line, at rest
    start_s: float  # the time limit of a route of no length
    seconds_per_m: float  # added to it for the whole route, from the start
    slowest_share: float | None  # of the speed limit; each metre covered adds the time it takes so
    has_perfect: bool  # whether a route without an infraction has the status "Perfect"

    def judges(self, name: str) -> bool:
        """Whether this infraction exists under these rules."""
        return name in self.penalties or name in ENDINGS or name == "outside_route_lanes"

    def penalty(self, infractions: Sequence[Infraction]) -> float:
        """The factor, from 0 to 1, by which completion is multiplied."""
        counted = [
            self.penalties[x.name] * x.share for x in infractions if x.name in self.penalties
        ]
        factor = 1 / (1 + sum(counted)) if self.additive else math.prod(counted)
        outside = sum(x.share for x in infractions if x.name == "outside_route_lanes")
        return factor * (1.0 - outside)


RULES = {
    "1.0": Rules(
        penalties={
            "collisions_pedestrian": 0.5,
            "collisions_vehicle": 0.6,
            "collisions_layout": 0.65,
            "red_light": 0.7,
            "stop_infraction": 0.8,
        },
        additive=False,
        target_spacing_m=50.0,
        lane_margin_m=1.3,
        same_collision_m=3.0,
        collides_at_rest=True,
        stop_reach_m=20.0,
        start_s=5.0,
        seconds_per_m=0.8,
        slowest_share=None,
        has_perfect=False,
    ),
    "2.1": Rules(
        penalties={
            "collisions_pedestrian": 1.0,
            "collisions_vehicle": 0.7,
            "collisions_layout": 0.6,
            "red_light": 0.4,
            "stop_infraction": 0.25,
            "scenario_timeouts": 0.4,
            "min_speed_infractions": 0.4,
        },
        additive=True,
        target_spacing_m=200.0,
        lane_margin_m=0.5,
        same_collision_m=5.0,
        collides_at_rest=False,
        stop_reach_m=4.0,
        start_s=300.0,
        seconds_per_m=0.0,
        slowest_share=0.1,
        has_perfect=True,
    ),
}
