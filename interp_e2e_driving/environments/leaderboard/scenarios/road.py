"""Scenarios on the open road: a slippery stretch, and vehicles that stop, stand or cut in."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from interp_e2e_driving.environments.leaderboard.planning import LEFT, RIGHT, STRAIGHT
from interp_e2e_driving.environments.leaderboard.scenarios.flow import Flow
from interp_e2e_driving.environments.leaderboard.scenarios.scenario import (
    SCENARIOS,
    SIGNS,
    NoRoomError,
    Scenario,
    Script,
    Side,
)
from interp_e2e_driving.environments.leaderboard.scenarios.stage import Actor, Pose, Stage, Track
from interp_e2e_driving.utils import checks

_PATCHES_M = (14, 48, 74)
_PATCH_REACH_M = 2.0
_JOLT_MEAN, _JOLT_DEVIATION = (0.03, 0.055), (0.01, 0.015)  # throttle, steer
_ACCELERATION_MPS2, _HARD_BRAKING_MPS2 = 3.0, 8.0
_STANDS_S = 10.0
_LEADS_M = 20.0  # that a leader drives before it brakes
_STILL_MPS, _STALEMATE_S = 0.1, 30.0  # a leader waits this long for an ego that stands
_DRIVES_OFF_M = 40.0
_DRIVING_OFF_MPS = 13.0
_PULL_OUT_M = 9.0
_CUT_IN_FROM_M, _CUT_IN_AT_M = 25.0, 10.0  # ahead of the ego
_CUT_IN_SPEED_SHARE, _CHANGE_S = 0.8, 2.0
_PARKED_SHARE = 0.7  # of half the lane's width, by which an obstacle stands aside
_PASSING_ROOM_M = 15
_OBSTACLE_END_M = 25.0
_ONCOMING_MPS, _ONCOMING_REACH_M = 30 / 3.6, 75


@SCENARIOS.register("ControlLoss")
@dataclass(frozen=True)
class ControlLoss(Scenario):
    """Three patches of road jolt the ego's steering and throttle."""

    def play(self, stage: Stage) -> Script:
        for patch in _PATCHES_M:
            yield from stage.wait_for_ego(stage.trigger + patch, metres=_PATCH_REACH_M)
            mean = stage.rng.choice((-1, 1), 2) * _JOLT_MEAN
            for _ in stage.wait_for_ego(stage.trigger + patch + _PATCH_REACH_M):
                stage.disturbance = tuple(stage.rng.normal(mean, _JOLT_DEVIATION).tolist())
                yield
            stage.disturbance = (0.0, 0.0)


@SCENARIOS.register("HardBreakRoute")  # spelt as in CARLA
@dataclass(frozen=True)
class HardBrake(Scenario):
    """A car pulls away ahead of the ego, lets it close up, and then brakes as hard as it can."""

    early_m: ClassVar[float] = 45.0

    def play(self, stage: Stage) -> Script:
        drive = stage.drive
        along = start = max(stage.trigger - 5, drive.progress + 20)
        leader = stage.add("vehicle", stage.route.pose(along))
        moved_at = drive.time
        while drive.progress < stage.trigger or along < start + _LEADS_M:
            if max(drive.speed, leader.speed) > _STILL_MPS:
                moved_at = drive.time
            elif drive.time - moved_at > _STALEMATE_S:
                break  # the ego may be waiting for it to leave room beyond a junction
            too_far = along - drive.progress - (8 + drive.speed)
            wanted = max(drive.settings.desired_speed - 0.4 * too_far, 0.0)
            along = _drive_on(stage, leader, along, wanted)
            yield
        while leader.speed:
            along = _drive_on(stage, leader, along, 0.0)
            yield
        yield from stage.wait(_STANDS_S)
        end = along + _DRIVES_OFF_M
        while along < end:
            along = _drive_on(stage, leader, along, _DRIVING_OFF_MPS)
            yield


@SCENARIOS.register("ParkingCutIn")
@dataclass(frozen=True)
class CutIn(Scenario):
    """One of a row of cars that stand beside the ego's lane pulls out in front of it."""

    distance: float = 35.0  # m from the trigger to that car
    direction: Side | None = None  # the side on which they stand; None is the kerb's

    row_m: ClassVar[tuple[float, ...]] = (-7.0,)  # where the others stand, from that car
    warning_s: ClassVar[float] = 2.35
    nearest_m: ClassVar[float] = 10.0  # an ego this near sets it off, however slow it is

    def __post_init__(self) -> None:
        checks.real("distance", self.distance, 0, 1000)

    def play(self, stage: Stage) -> Script:
        along = start = _clear_of_junctions(stage, stage.trigger + self.distance)
        side = SIGNS[self.direction] if self.direction else stage.kerb_side(start)
        lane = stage.lane(start)
        beside = lane.right if side > 0 else lane.left
        aside = side * (lane.width if beside is not None else lane.width / 2 + 1.1)
        places = [start + offset for offset in self.row_m]
        for place in places:
            if not stage.lane(place).in_junction:
                stage.add("vehicle", stage.route.pose(place, aside))
        car = stage.add("vehicle", stage.route.pose(start, aside))
        row = np.arange(min(places) - 8, max(start, *places) + 8)
        stage.clear(np.array([complex(*stage.route.pose(at, aside)[:2]) for at in row]))
        yield from stage.wait_for_ego(start, self.warning_s, self.nearest_m)
        while along < start + _DRIVES_OFF_M:
            along = _drive_on(stage, car, along, _DRIVING_OFF_MPS)
            car.pose = _merging(stage, along, aside, start, _PULL_OUT_M)
            yield


@SCENARIOS.register("StaticCutIn")
@dataclass(frozen=True)
class CutInFromQueue(CutIn):
    distance: float = 100.0

    row_m: ClassVar[tuple[float, ...]] = (-22.0, -11.0, 11.0, 22.0, 33.0)
    warning_s: ClassVar[float] = 2.7
    nearest_m: ClassVar[float] = 15.0


@SCENARIOS.register("HighwayCutIn")
@dataclass(frozen=True)
class MovingCutIn(Scenario):
    """A slower car in the next lane changes into the ego's, just ahead of it."""

    def play(self, stage: Stage) -> Script:
        drive, along = stage.drive, stage.drive.progress + _CUT_IN_FROM_M
        lane = stage.lane(along)
        if lane.left is None and lane.right is None:
            raise NoRoomError("no lane runs beside the route")
        aside = lane.width if lane.right is not None else -lane.width
        car, start = stage.add("vehicle", stage.route.pose(along, aside)), along
        while along - drive.progress > _CUT_IN_AT_M and along < start + _CUT_IN_FROM_M:
            car.speed = drive.speed / 2
            along += car.speed * drive.dt
            car.pose = stage.route.pose(along, aside)
            stage.clear(
                np.array([complex(*stage.route.pose(along + x, aside)[:2]) for x in range(-6, 12)])
            )
            yield
        start, speed = along, max(_CUT_IN_SPEED_SHARE * drive.speed, 3.0)
        length = max(_CHANGE_S * speed, _PULL_OUT_M)
        while along < start + _DRIVES_OFF_M + length:
            along = _drive_on(
                stage, car, along, speed if along < start + length else _DRIVING_OFF_MPS
            )
            car.pose = _merging(stage, along, aside, start, length)
            yield


@SCENARIOS.register("ParkedObstacle")
@dataclass(frozen=True)
class ParkedObstacle(Scenario):
    """A parked car takes half of the ego's lane."""

    distance: float = 120.0  # m from the trigger, or less where a junction comes first
    direction: Side | None = None  # the side on which it stands; None is the kerb's

    ends_on_contact: ClassVar[bool] = False
    timeout_s: ClassVar[float] = 240.0

    def __post_init__(self) -> None:
        checks.real("distance", self.distance, 0, 1000)

    def play(self, stage: Stage) -> Script:
        place = _clear_of_junctions(stage, stage.trigger + self.distance)
        side = SIGNS[self.direction] if self.direction else stage.kerb_side(place)
        lane = stage.lane(place)
        stage.add("vehicle", stage.route.pose(place, side * _PARKED_SHARE * lane.width / 2))
        stage.opposite_lane_allowed = (lane.left if side > 0 else lane.right) is None
        flow = self._oncoming(stage, place, -side * lane.width)
        for _ in stage.wait_for_ego(place + _OBSTACLE_END_M):
            stage.clear_route(place + _PASSING_ROOM_M)  # or they would queue behind it for ever
            if flow:
                flow.advance()
            yield

    def _oncoming(self, stage: Stage, place: float, aside: float) -> Flow | None:
        return None


@SCENARIOS.register("ParkedObstacleTwoWays")
@dataclass(frozen=True)
class ParkedObstacleWithOncoming(ParkedObstacle):
    frequency: tuple[float, float] = (20.0, 100.0)  # m from one oncoming vehicle to the next

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.interval("frequency", self.frequency, 6, 10_000)

    def _oncoming(self, stage: Stage, place: float, aside: float) -> Flow | None:
        if not stage.opposite_lane_allowed or stage.road_edge(place, np.sign(aside)) < abs(aside):
            return None
        places = place + np.arange(_ONCOMING_REACH_M, -_ONCOMING_REACH_M, -1)
        track = Track(np.array([stage.route.pose(at, aside)[:2] for at in places]))
        return Flow(stage, track, _ONCOMING_MPS, self.frequency, _ONCOMING_REACH_M)


def _drive_on(stage: Stage, car: Actor, along: float, speed: float) -> float:
    """Moves a car along the route for a step, towards `speed`. Returns its new place."""
    dt = stage.drive.dt
    change = min(max(speed - car.speed, -_HARD_BRAKING_MPS2 * dt), _ACCELERATION_MPS2 * dt)
    car.speed += change
    along += car.speed * dt
    car.pose = stage.route.pose(along)
    stage.clear_route(along + 12)
    return along


def _merging(stage: Stage, along: float, aside: float, start: float, length: float) -> Pose:
    """The pose of a car that joins the route from `aside`, over `length` metres from `start`."""
    phase = math.pi * min((along - start) / length, 1.0)
    slope = -aside * math.pi / (2 * length) * math.sin(phase)
    return stage.route.pose(along, aside * (1 + math.cos(phase)) / 2, math.atan(slope))


def _clear_of_junctions(stage: Stage, wanted: float) -> float:
    """`wanted`, or an earlier place that leaves room to pass before the next junction."""
    drive = stage.drive
    first = int(drive.progress)
    last = min(int(wanted) + _PASSING_ROOM_M, stage.route.length)
    forks = np.flatnonzero(np.isin(drive.route.commands[first:last], (LEFT, RIGHT, STRAIGHT)))
    forks = forks[forks >= _PASSING_ROOM_M]  # the ego may still be leaving one
    place = min(wanted, (first + forks[0] if len(forks) else last) - _PASSING_ROOM_M)
    if place < min(wanted - 1, drive.progress + _PASSING_ROOM_M):
        raise NoRoomError("a junction or the route's end follows its trigger too closely")
    return float(place)
