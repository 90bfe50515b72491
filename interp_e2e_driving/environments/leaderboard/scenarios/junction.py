"""Scenarios in which vehicles drive through a junction without regard for the ego."""

from dataclasses import dataclass
from typing import ClassVar

from interp_e2e_driving.environments.driving.world import GREEN, RED
from interp_e2e_driving.environments.leaderboard.scenarios.approaches import (
    Approach,
    Direction,
    Junction,
    find_approach,
    next_junction,
    signals_of,
)
from interp_e2e_driving.environments.leaderboard.scenarios.flow import Flow
from interp_e2e_driving.environments.leaderboard.scenarios.scenario import (
    SCENARIOS,
    NoRoomError,
    Scenario,
    Script,
    Side,
)
from interp_e2e_driving.environments.leaderboard.scenarios.stage import Stage
from interp_e2e_driving.utils import checks

_RUNNER_MPS = 60 / 3.6
_RUNNER_WARNING_S = 2.2
_RUNNER_HALF_SIZE = (2.9, 1.05)  # an ambulance
_RUN_OUT_M = 30.0
_RED_FIRST_S = 5.0  # while the flow gets going
_FAIR_BRAKING_MPS2 = 4.0
_END_M = 10.0  # past the junction


@SCENARIOS.register("OppositeVehicleRunningRedLight")
@SCENARIOS.register("OppositeVehicleTakingPriority")
@dataclass(frozen=True)
class RedLightRunner(Scenario):
    direction: Side | None = None  # where it comes from; None is the right, or else the left

    def play(self, stage: Stage) -> Script:
        drive, junction = stage.drive, next_junction(stage)
        sides: tuple[Side, ...] = (self.direction,) if self.direction else ("right", "left")
        run_up = _RUNNER_MPS * _RUNNER_WARNING_S
        found = (find_approach(stage, junction, side, run_up, _RUN_OUT_M) for side in sides)
        if (approach := next(filter(None, found), None)) is None:
            raise NoRoomError(f"no road from the {' or '.join(sides)} meets the route")
        stage.signals = _green_for(stage, junction, junction.entry)
        stage.clear_route(junction.end)
        track = approach.track
        while stage.ego_arrives_in(approach.ego_meets) > min(
            _RUNNER_WARNING_S, approach.meets / _RUNNER_MPS
        ):
            stage.clear(track.points)
            yield
        along = approach.meets - _RUNNER_MPS * stage.ego_arrives_in(approach.ego_meets)
        runner = stage.add("vehicle", track.pose(along), _RUNNER_HALF_SIZE)
        while along < track.length:
            along += _RUNNER_MPS * drive.dt
            runner.follow(track, along, _RUNNER_MPS)
            stage.clear(track.between(along - 6, along + run_up))
            yield
        stage.actors.remove(runner)
        yield from stage.wait_for_ego(junction.end)


@dataclass(frozen=True)
class _TurnThroughFlow(Scenario):
    flow_speed: float = 20.0  # m/s
    source_dist_interval: tuple[float, float] = (25.0, 50.0)  # m from one vehicle to the next

    timeout_s: ClassVar[float] = 240.0
    # Where traffic keeps to the right, and where it keeps to the left.
    comes_from: ClassVar[tuple[Direction, Direction]]

    def __post_init__(self) -> None:
        checks.real("flow_speed", self.flow_speed, 1, 50)
        checks.interval("source_dist_interval", self.source_dist_interval, 6, 10_000)

    def reserves(self, stage: Stage) -> float:
        return self._site(stage)[0].end + 2 * _END_M

    def _site(self, stage: Stage) -> tuple[Junction, Approach]:
        junction, speed = next_junction(stage), self.flow_speed
        side = self.comes_from[stage.kerb_side(junction.start - 1) < 0]
        approach = find_approach(stage, junction, side, 5 * speed, 3 * speed)
        if approach is None:
            raise NoRoomError(f"no road from the {side} side meets the route")
        return junction, approach

    def play(self, stage: Stage) -> Script:
        drive, (junction, approach), speed = stage.drive, self._site(stage), self.flow_speed
        go = _green_for(stage, junction, junction.entry, approach.entry)
        room = junction.start - drive.progress - drive.snapshot.ego_box[3]
        can_stop = drive.speed**2 < 2 * _FAIR_BRAKING_MPS2 * (room - 1)
        green_at = drive.time + _RED_FIRST_S * can_stop
        wait = go | dict.fromkeys(signals_of(drive.graph, [junction.entry]), RED)
        flow = Flow(stage, approach.track, speed, self.source_dist_interval, approach.meets)
        stage.clear_route(junction.end + _END_M)
        while drive.progress < junction.end + _END_M:
            stage.signals = wait if drive.time < green_at else go
            flow.advance()
            yield


@SCENARIOS.register("SignalizedJunctionLeftTurn")
@SCENARIOS.register("NonSignalizedJunctionLeftTurn")
@dataclass(frozen=True)
class LeftTurnThroughFlow(_TurnThroughFlow):
    comes_from: ClassVar[tuple[Direction, Direction]] = ("opposite", "right")


@SCENARIOS.register("SignalizedJunctionRightTurn")
@SCENARIOS.register("NonSignalizedJunctionRightTurn")
@dataclass(frozen=True)
class RightTurnIntoFlow(_TurnThroughFlow):
    comes_from: ClassVar[tuple[Direction, Direction]] = ("left", "opposite")


def _green_for(stage: Stage, junction: Junction, *entries: int) -> dict[int, int]:
    """States for all of a junction's signals, if it has any."""
    graph = stage.drive.graph
    red = dict.fromkeys(signals_of(graph, junction.entries), RED)
    return red | dict.fromkeys(signals_of(graph, entries), GREEN)
