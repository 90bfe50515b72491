"""A planned route, and where the ego stands on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.polyline import Polyline
from interp_e2e_driving.environments.driving.raster import Polygons
from interp_e2e_driving.utils import boxes

WAYPOINT_SPACING_M = 5.0
REACH_M = 4.0  # a waypoint or a goal counts as reached within this distance
HAZARD_GAP_M = 15.0  # from the ego's front bumper, along the route
HAZARD_HALF_WIDTH_M = 1.0  # a vehicle this close to the route's line is in the ego's lane
ROUTE_WIDTH_M = 1.5  # as drawn
_HAZARD_PROBES_M = np.linspace(0, HAZARD_GAP_M - HAZARD_HALF_WIDTH_M, 15)
_POINTS_PER_WAYPOINT = 5
_POINT_SPACING_M = WAYPOINT_SPACING_M / _POINTS_PER_WAYPOINT


@dataclass(frozen=True, eq=False)
class Route:
    """Where the ego is to drive, starting at `poses[0]`."""

    lanes: tuple[int, ...]
    poses: np.ndarray  # (N, 3): x, y and yaw, a metre apart
    finish: float = math.inf  # m along the route at which the ego has arrived
    goals: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # reaching one is arriving

    @classmethod
    def along(cls, graph: LaneGraph, lanes: Sequence[int], start: float) -> "Route":
        """The route through `lanes` that begins `start` metres into them."""
        line = graph.line_through(lanes)
        count = max(int((line.length - start) / WAYPOINT_SPACING_M), 1) * _POINTS_PER_WAYPOINT + 1
        poses = line.poses(start + np.arange(count) * _POINT_SPACING_M)
        first = 0
        while first < len(lanes) - 1 and start > graph.lines[lanes[first]].length:
            start -= graph.lines[lanes[first]].length
            first += 1
        return cls(tuple(lanes[first:]), poses)

    @property
    def length(self) -> float:
        """Metres from the first waypoint to the last."""
        return (len(self.poses) - 1) * _POINT_SPACING_M


class RouteTracker:
    """Follows the ego along a route. It looks only nearby, since a route may cross itself."""

    def __init__(self, route: Route) -> None:
        self.route = route
        self._waypoints = route.poses[::_POINTS_PER_WAYPOINT]
        self._strip = Polyline(route.poses[:, :2]).strip(ROUTE_WIDTH_M)
        self._pose: Sequence[float] = route.poses[0].tolist()
        self._reached = self._nearest = 0
        self._preview = 1

    def update(self, pose: np.ndarray) -> None:
        """Moves the ego to `pose`: x, y, yaw."""
        # The preview moves on a step after a waypoint is reached. The published driver relies on
        # that: with a preview further ahead, it cuts corners.
        self._preview = self._reached + 1
        moved = math.dist(pose[:2], self._pose[:2])
        self._pose = pose[:3].tolist()
        first = max(self._nearest - 1, 0)
        last = self._nearest + 2 + int(moved / WAYPOINT_SPACING_M)
        gaps = [
            math.dist(p, self._pose[:2]) for p in self._waypoints[first : last + 1, :2].tolist()
        ]
        self._nearest = first + gaps.index(min(gaps))
        reached = [first + i for i, gap in enumerate(gaps) if gap < REACH_M]
        # With a wide out_lane_thres the ego can pass a waypoint without coming near it.
        self._reached = max(self._reached, self._nearest - 1, *reached)
        self._preview = max(self._preview, self._nearest)

    @property
    def progress(self) -> float:
        """Metres along the route."""
        x, y, yaw = self._waypoints[self._nearest].tolist()
        along = (self._pose[0] - x) * math.cos(yaw) + (self._pose[1] - y) * math.sin(yaw)
        return min(max(self._nearest * WAYPOINT_SPACING_M + along, 0.0), self.route.length)

    @property
    def arrived(self) -> bool:
        """Whether the ego is at a goal or at the finish."""
        at_goal = any(math.dist(goal, self._pose[:2]) < REACH_M for goal in self.route.goals)
        return at_goal or self.progress >= self.route.finish

    @property
    def at_end(self) -> bool:
        """Whether the last waypoint has been reached."""
        return self._reached == len(self._waypoints) - 1

    def waypoints(self, count: int) -> np.ndarray:
        """(count, 3) of x, y and yaw from the preview waypoint on. The route's last repeats."""
        return self._waypoints.take(self._preview + np.arange(count), axis=0, mode="clip")

    def preview_errors(self) -> tuple[float, float]:
        """Offset (m) and heading error (rad) against the preview waypoint, positive to the left."""
        preview = min(self._preview, len(self._waypoints) - 1)
        heading_error = boxes.wrap_angle(self._waypoints[preview, 2] - self._pose[2])
        return self._offset_from(preview), float(heading_error)

    def lane_offset(self) -> float:
        """Metres to the left of the nearest waypoint's line."""
        return self._offset_from(self._nearest)

    def speed_along_lane(self, velocity: np.ndarray) -> float:
        """The part of a world-frame `velocity` along the nearest waypoint's line."""
        yaw = self._waypoints[self._nearest, 2]
        return float(velocity[0] * math.cos(yaw) + velocity[1] * math.sin(yaw))

    def vehicle_ahead(self, vehicles: np.ndarray, ego_half_length: float) -> bool:
        """Whether any of the (N, 5) world boxes stands in the lane within `HAZARD_GAP_M`."""
        gaps = np.hypot(vehicles[:, 0] - self._pose[0], vehicles[:, 1] - self._pose[1])
        near = vehicles[gaps < 2 * HAZARD_GAP_M + vehicles[:, 3]]
        if not len(near):
            return False
        ahead = self.points_at(self.progress + ego_half_length + _HAZARD_PROBES_M)
        return bool((boxes.distances(near, ahead) < HAZARD_HALF_WIDTH_M).any())

    def band(self, waypoint_count: int) -> Polygons:
        """The route as drawn: from the ego to the last of `waypoint_count` waypoints ahead."""
        last = (self._preview - 1 + waypoint_count) * _POINTS_PER_WAYPOINT
        return Polygons.of_quads(self._strip[int(self.progress / _POINT_SPACING_M) : last])

    def points_at(self, distances: np.ndarray) -> np.ndarray:
        """(N, 2): the route's line at these metres along it."""
        index, share = np.divmod(distances / _POINT_SPACING_M, 1)
        poses, index = self.route.poses, index.astype(int)
        before, after = (poses.take(i, axis=0, mode="clip")[:, :2] for i in (index, index + 1))
        return before + share[:, None] * (after - before)

    def _offset_from(self, waypoint: int) -> float:
        x, y, yaw = self._waypoints[waypoint].tolist()
        return (self._pose[0] - x) * math.sin(yaw) - (self._pose[1] - y) * math.cos(yaw)
