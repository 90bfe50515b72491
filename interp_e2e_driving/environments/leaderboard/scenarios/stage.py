"""What a scenario works with: its actors, the lines that they move on, and the ego's state."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from interp_e2e_driving.environments.driving.polyline import Polyline
from interp_e2e_driving.environments.driving.world import FIRST_SCRIPTED_ID, Lane, ScriptedActor
from interp_e2e_driving.environments.leaderboard.state import Drive

Kind = Literal["vehicle", "pedestrian", "cyclist"]
Pose = tuple[float, float, float]  # x, y, yaw

_HALF_SIZES = {"vehicle": (2.3, 0.93), "pedestrian": (0.25, 0.3), "cyclist": (0.88, 0.3)}
_SIZE_JITTER = 0.08
_ON_TRACK_M = 2.2  # a vehicle whose centre is nearer to a line is in the way of one on it
_WIDEST_ROAD_M = 16.0
_PULLING_AWAY_MPS2 = 2.5


class Track:
    """A line to move along, from (N, 2) points. It goes straight on past both ends."""

    def __init__(self, points: np.ndarray) -> None:
        line = Polyline(points)
        x, y, yaw = line.poses(np.arange(max(int(line.length), 1) + 1)).T
        self.points = x + 1j * y  # a metre apart
        self._yaws = np.unwrap(yaw)
        self.length = len(self.points) - 1

    def pose(self, metres: float, right: float = 0.0, turn: float = 0.0) -> Pose:
        """`metres` along the line, `right` metres beside it, and turned clockwise by `turn` rad."""
        index = min(max(int(metres), 0), self.length - 1)
        share = min(max(metres - index, 0.0), 1.0)
        (start, end), (before, after) = (
            self.points[index : index + 2],
            self._yaws[index : index + 2],
        )
        yaw = before + share * (after - before)
        point = start + share * (end - start)
        point += complex(metres - index - share, right) * cmath.rect(1, yaw)
        return float(point.real), float(point.imag), math.remainder(yaw + turn, math.tau)

    def between(self, start: float, end: float) -> np.ndarray:
        """Its complex points from `start` to `end` metres."""
        return self.points[max(int(start), 0) : max(int(end) + 1, 0)]


@dataclass(eq=False)
class Actor:
    """Set `pose` and `speed` to move it: it is there after the world's next step."""

    id: int
    kind: Kind
    half_size: tuple[float, float]  # half length, half width
    pose: Pose
    speed: float = 0.0  # m/s along its heading
    path: np.ndarray | None = None  # complex points a metre apart from `pose` on, for the expert

    def follow(self, track: Track, metres: float, speed: float) -> None:
        """Puts it at a place on a track, along which it will go on."""
        self.pose, self.speed = track.pose(metres), speed
        index, share = divmod(max(metres, 0.0), 1)
        rest = track.points[int(index) :]
        self.path = rest[:-1] + share * (rest[1:] - rest[:-1]) if len(rest) > 2 else None

    def scripted(self) -> ScriptedActor:
        return ScriptedActor(self.id, self.kind, (*self.pose, *self.half_size), self.speed)


class Stage:
    """One scenario's share of a drive. Places are metres along the route."""

    def __init__(
        self, drive: Drive, route: Track, trigger: float, seed: int, ids: Iterator[int]
    ) -> None:
        self.drive, self.route, self.trigger = drive, route, trigger
        self._seed, self._ids = seed, ids
        self.actors: list[Actor] = []
        self.signals: dict[int, int] = {}  # the states that they are held in, by index
        self.disturbance = (0.0, 0.0)  # added to the ego's throttle and steer
        self.opposite_lane_allowed = False  # whether the ego may drive against the traffic
        self.cleared: set[int] = set()  # the ordinary vehicles that go at the next step

    @cached_property
    def rng(self) -> np.random.Generator:
        """This scenario's own, so that its draws do not depend on how the ego came here."""
        return np.random.default_rng(self._seed)

    def add(self, kind: Kind, pose: Pose, half_size: tuple[float, float] | None = None) -> Actor:
        """A new actor, at rest. Take it out of `actors` to remove it."""
        scale = 1 + self.rng.uniform(-_SIZE_JITTER, _SIZE_JITTER)
        length, width = half_size or (scale * half for half in _HALF_SIZES[kind])
        self.actors.append(Actor(next(self._ids), kind, (length, width), pose))
        return self.actors[-1]

    def clear(self, points: np.ndarray) -> None:
        """Removes the ordinary vehicles that are on these complex points."""
        vehicles = self.drive.snapshot.vehicles
        gaps = np.abs((vehicles.boxes[:, :2] @ (1, 1j))[:, None] - points)
        on_them = (gaps < _ON_TRACK_M).any(axis=1) & (vehicles.ids < FIRST_SCRIPTED_ID)
        self.cleared.update(vehicles.ids[on_them].tolist())

    def clear_route(self, end: float) -> None:
        """Removes those on the route between the ego and `end`."""
        self.clear(self.route.between(self.drive.progress + 3, end))

    def wait(self, seconds: float) -> Iterator[None]:
        """Lets time pass, as `yield from stage.wait(2)`."""
        for _ in range(round(seconds / self.drive.dt)):
            yield

    def wait_for_ego(self, place: float, seconds: float = 0, metres: float = 0) -> Iterator[None]:
        """Waits until the ego is within `seconds` of a place at its speed, or within `metres`."""
        while place - self.drive.progress > max(seconds * self.drive.speed, metres):
            yield

    def ego_arrives_in(self, place: float) -> float:
        """Seconds, if the ego speeds up to the task's desired speed."""
        speed, distance = self.drive.speed, max(place - self.drive.progress, 0.0)
        top = max(speed, self.drive.settings.desired_speed, 0.1)
        reached = min(top, math.sqrt(speed**2 + 2 * _PULLING_AWAY_MPS2 * distance))
        rest = distance - (reached**2 - speed**2) / (2 * _PULLING_AWAY_MPS2)
        return (reached - speed) / _PULLING_AWAY_MPS2 + rest / top

    def lane(self, place: float) -> Lane:
        """The route's lane."""
        index = self.drive.route.lane_at.take(int(place), mode="clip")
        return self.drive.graph.network.lanes[index]

    def road_edge(self, place: float, side: int) -> float:
        """Metres from the route to where the driving lanes end, on the right (1) or left (-1)."""
        index, offsets = self.drive.index, np.arange(0, _WIDEST_ROAD_M, 0.25)
        gaps, rows = index.tree.query([self.route.pose(place, side * x)[:2] for x in offsets])
        outside = np.flatnonzero(gaps > index.half_width[rows] + 0.3)
        return float(offsets[outside[0]] - 0.4) if len(outside) else self.lane(place).width / 2

    def kerb_side(self, place: float) -> int:
        """1 where traffic keeps to the right, and -1 where it keeps to the left."""
        lanes, lane = self.drive.graph.network.lanes, self.lane(place)
        while lane.right is not None:
            lane = lanes[lane.right]
        return -1 if lane.right_marking == "centre" else 1
