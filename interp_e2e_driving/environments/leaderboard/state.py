"""One drive along a route: what its rules, its scenarios and its expert all look at."""

import math
from dataclasses import dataclass, field

import numpy as np

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import RouteWorld, Snapshot, StopLine
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.planning import DenseRoute
from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec
from interp_e2e_driving.environments.leaderboard.scoring import RULES, Infraction, Rules

_FASTEST_PROGRESS_MPS = 40.0  # as on the leaderboard, so that cutting across gains little


@dataclass(eq=False)
class Drive:
    world: RouteWorld
    index: LaneIndex
    spec: RouteSpec
    route: DenseRoute
    settings: DrivingSettings
    rng: np.random.Generator  # for the scenarios
    snapshot: Snapshot  # the latest
    steps: int = 0  # of the world
    passed: int = 0  # the last of the route's poses that the ego's centre has passed
    progress: float = 0.0  # m along the route; it never falls
    infractions: list[Infraction] = field(default_factory=list)
    opposite_lane_allowed: bool = False  # while a scenario blocks the ego's own
    skipped_scenarios: list[str] = field(default_factory=list)  # their kinds, which are unknown
    unplaced_scenarios: list[str] = field(default_factory=list)  # those that the road did not suit

    @property
    def graph(self) -> LaneGraph:
        return self.index.graph

    @property
    def rules(self) -> Rules:
        return RULES[self.settings.rules]

    @property
    def dt(self) -> float:
        return self.settings.dt

    @property
    def time(self) -> float:
        """Seconds since the start."""
        return self.steps * self.dt

    @property
    def speed(self) -> float:
        return math.hypot(*self.snapshot.ego_velocity)

    def advance(self, snapshot: Snapshot) -> None:
        """Takes the world's next step, and moves `progress` on."""
        self.snapshot, self.steps = snapshot, self.steps + 1
        ego_x, ego_y = snapshot.ego_box[:2].tolist()
        window = math.ceil(max(_FASTEST_PROGRESS_MPS, self.speed) * self.dt) + 1
        poses = self.route.poses[self.passed : self.passed + window].tolist()
        for at, (x, y, yaw) in enumerate(poses, self.passed):
            beyond = (ego_x - x) * math.cos(yaw) + (ego_y - y) * math.sin(yaw)
            if beyond > 0:
                self.passed = at
                self.progress = min(max(self.progress, at + min(beyond, 1.0)), self.route.length)

    def next_stop(self) -> tuple[float, StopLine] | None:
        """The next stop line that the ego's centre has to pass, and its metres from the bumper."""
        front = self.progress + self.snapshot.ego_box[3]
        return next(
            ((at - front, line) for at, line in self.route.stops if at > self.progress), None
        )

    def charge(self, name: str, what: str, share: float = 1.0) -> None:
        """Notes an infraction, here and now."""
        x, y = self.snapshot.ego_box[:2].tolist()
        message = f"{what} at (x={x:.1f}, y={y:.1f}), {self.time:.1f} s into the route"
        self.infractions.append(Infraction(name, message, self.time, x, y, share))

    def scenario_timed_out(self, name: str) -> None:
        """For a scenario that has waited for the ego in vain. Only rules 2.1 count it."""
        if "scenario_timeouts" in self.rules.penalties:
            self.charge("scenario_timeouts", f"Ran out of time in the scenario {name}")
