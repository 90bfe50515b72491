"""Plans the dense route through a route file's points, with its commands and target points."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csgraph

from interp_e2e_driving.environments.driving.keys import COMMANDS
from interp_e2e_driving.environments.driving.polyline import Polyline
from interp_e2e_driving.environments.driving.route import Route
from interp_e2e_driving.environments.driving.world import StopLine
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec
from interp_e2e_driving.utils.boxes import wrap_angle
from interp_e2e_driving.utils.errors import UserError

LEFT, RIGHT, STRAIGHT, FOLLOW_LANE, CHANGE_LEFT, CHANGE_RIGHT = range(len(COMMANDS))
MAX_POINT_GAP_M = 5.0  # from a route's point to the nearest lane's centre
MIN_ROUTE_M = 10.0

_DOUBT_M = 1.2  # a lane that is at most this much further from a point may be the one meant
_GAP_COST = 10.0  # metres of detour that are as bad as a metre between a point and its lane
_OTHER_LANE_COST = 60.0  # for passing a point in the next lane, which beats circling the block
_AGAINST_YAW_COST = 200.0
_SAME_POINT_M = 3.0
_HALF_CHANGE_M = 10.0  # a lane change is spread over twice this
_TURN_RAD = math.radians(35)  # less is straight on, as for CARLA's planner
_MIN_JUNCTION_M = 4


@dataclass(frozen=True, eq=False)
class DenseRoute(Route):
    """Its poses are a metre apart, so an index into them is also a distance along it."""

    lane_at: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # (N,)
    commands: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # (N,) `COMMANDS`
    stops: tuple[tuple[float, StopLine], ...] = ()  # each with its metres along the route, rising

    def targets(self, spacing: float) -> np.ndarray:
        """The sparse route, as indices: where the command changes, and at most `spacing` apart."""
        marks = [0, *(np.flatnonzero(np.diff(self.commands)) + 1), len(self.poses) - 1]
        between = (np.arange(a, b, round(spacing)) for a, b in itertools.pairwise(marks))
        return np.concatenate([*between, marks[-1:]]).astype(np.int64)

    def locate(self, x: float, y: float, yaw: float, reach: float = 2.5) -> float | None:
        """The metres at which the route first passes within `reach`, heading about that way."""
        gaps = np.hypot(self.poses[:, 0] - x, self.poses[:, 1] - y)
        passes = np.flatnonzero((gaps < reach) & (np.cos(self.poses[:, 2] - yaw) > 0.7))
        if not len(passes):
            return None
        first = passes[passes <= passes[0] + 2 * reach]
        return float(first[gaps[first].argmin()])

    def after(self, metres: int) -> "DenseRoute":
        """The rest of the route."""
        lane_at = self.lane_at[metres:]
        passed = iter(self.lanes)
        for lane, _ in itertools.groupby(self.lane_at[: metres + 1].tolist()):
            next(each for each in passed if each == lane)
        return dataclasses.replace(
            self,
            lanes=(int(lane_at[0]), *passed),
            poses=self.poses[metres:],
            lane_at=lane_at,
            commands=self.commands[metres:],
            stops=tuple((at - metres, line) for at, line in self.stops if at > metres),
        )


def plan(index: LaneIndex, spec: RouteSpec) -> DenseRoute:
    """The shortest way through the route's points. Raises `UserError` with the route's id."""
    try:
        rows = _rows_through(index, spec.points)
        if len(rows) < MIN_ROUTE_M:
            raise UserError(f"is under {MIN_ROUTE_M:g} m long. Move its points apart.")
    except UserError as error:
        raise UserError(f"Route {spec.id} in {spec.town} {error}") from None
    return route_along(index, rows)


def route_along(index: LaneIndex, rows: Sequence[int]) -> DenseRoute:
    """The route over these rows of `index`, each of which is one move from the last."""
    path, changes = _with_changes_spelt_out(index, rows)
    points = _smoothed(index, path, changes)
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
    metres = np.arange(int(along[-1]) + 1)
    poses = Polyline(points).poses(metres)
    at = path[np.searchsorted(along, metres + 1e-6) - 1]
    commands = _junction_commands(index, at, poses[:, 2])
    lanes = index.lane[path]
    for change in changes:
        left = index.graph.network.lanes[lanes[change - 1]].left == lanes[change]
        during = (np.abs(metres - along[change]) <= _HALF_CHANGE_M) & (commands == FOLLOW_LANE)
        commands[during] = CHANGE_LEFT if left else CHANGE_RIGHT
    return DenseRoute(
        lanes=tuple(lane for lane, _ in itertools.groupby(lanes.tolist())),
        poses=poses,
        lane_at=index.lane[at],
        commands=commands,
        stops=_stops(index, path, along),
    )


def _rows_through(index: LaneIndex, points: np.ndarray) -> list[int]:
    """Takes each point's lane so that the whole way is shortest, since lanes overlap."""
    ways = {row: (cost, [row]) for row, cost in _candidates(index, points[0], 1).items()}
    last = points[0]
    for number, point in enumerate(points[1:], 2):
        ends, straight = _candidates(index, point, number), math.dist(point[:2], last[:2])
        if straight < _SAME_POINT_M:
            continue
        # The limit saves searching the whole map for what is nearly always close by.
        near = _extended(index, ways, ends, 2 * straight + _AGAINST_YAW_COST)
        cheapest = min(ends, key=ends.__getitem__)
        ways, last = near if cheapest in near else _extended(index, ways, ends, math.inf), point
        if not ways:
            raise UserError(
                f"has no way along the lanes to its point {number}, {_place(point)}, from the "
                "one before. Check that the points follow the traffic, and that the map is theirs."
            )
    return min(ways.values(), key=lambda way: way[0])[1]


def _extended(
    index: LaneIndex, ways: dict[int, tuple[float, list[int]]], ends: dict[int, float], limit: float
) -> dict[int, tuple[float, list[int]]]:
    """The cheapest way to each of `ends` that can be reached. A way is its cost and its rows."""
    starts = list(ways)
    costs, before = csgraph.dijkstra(
        index.moves, indices=starts, return_predecessors=True, limit=limit
    )
    extended = {}
    for end, own_cost in ends.items():
        totals = costs[:, end] + [ways[start][0] for start in starts]
        best = int(totals.argmin())
        if math.isfinite(totals[best]):
            leg = [end]
            while leg[-1] != starts[best]:
                leg.append(int(before[best, leg[-1]]))
            extended[end] = totals[best] + own_cost, ways[starts[best]][1] + leg[-2::-1]
    return extended


def _candidates(index: LaneIndex, point: np.ndarray, number: int) -> dict[int, float]:
    """The rows that a route's point may mean, each with a cost in metres."""
    nearest = index.tree.query(point[:2])[0]
    if nearest > MAX_POINT_GAP_M:
        raise UserError(
            f"has its point {number}, {_place(point)}, {nearest:.1f} m from the nearest lane. "
            f"Move it to within {MAX_POINT_GAP_M:g} m, or check that the map is the route's."
        )
    rows, gaps = index.near(point[:2], nearest + _DOUBT_M)
    against = np.cos(index.poses[rows, 2] - point[2]) < 0  # never so without a yaw
    costs = _GAP_COST * gaps + _AGAINST_YAW_COST * against
    found = dict(zip(rows.tolist(), costs.tolist(), strict=True))
    for row, cost in list(found.items()):
        for other in index.neighbours(int(index.lane[row])):
            found.setdefault(int(index.abreast(np.array([row]), other)[0]), cost + _OTHER_LANE_COST)
    return found


def _place(point: np.ndarray) -> str:
    return f"({point[0]:.1f}, {point[1]:.1f})"


def _with_changes_spelt_out(index: LaneIndex, rows: Sequence[int]) -> tuple[np.ndarray, list[int]]:
    """Every row that is passed, and where among them a sideways step ends."""
    path, changes = [rows[0]], []
    for start, end in itertools.pairwise(rows):
        lane, other = int(index.lane[start]), int(index.lane[end])
        if other not in index.neighbours(lane):
            path.append(end)
            continue
        abreast = int(index.abreast(np.array([start]), other)[0])
        half = min((end - abreast) // 2, index.rows[lane].stop - 1 - start)
        path += range(start + 1, start + half + 1)
        changes.append(len(path))
        path += range(abreast + half + 1, end + 1)
    return np.array(path), changes


def _smoothed(index: LaneIndex, path: np.ndarray, changes: list[int]) -> np.ndarray:
    """(N, 2): the path's points, with each sideways step spread over its surroundings."""
    points, yaws = index.poses[path, :2], index.poses[path, 2]
    rights = np.stack([-np.sin(yaws), np.cos(yaws)], axis=1)
    steps, shift = np.arange(len(path)), np.zeros(len(path))
    for change in changes:
        aside = (points[change] - points[change - 1]) @ rights[change]
        first, last = max(change - _HALF_CHANGE_M, 0), min(change + _HALF_CHANGE_M, len(path) - 1)
        share = np.clip((steps - first) / (last - first), 0, 1)
        shift += aside * (share**2 * (3 - 2 * share) - (steps >= change))
    return points + shift[:, None] * rights


def _junction_commands(index: LaneIndex, rows: np.ndarray, yaws: np.ndarray) -> np.ndarray:
    commands, graph = np.full(len(rows), FOLLOW_LANE), index.graph
    edges = np.flatnonzero(np.diff(index.in_junction[rows], prepend=False, append=False))
    for first, stop in edges.reshape(-1, 2).tolist():
        entry, leaving = index.lane[rows[[max(first - 1, 0), min(stop, len(rows) - 1)]]].tolist()
        # Some maps put a junction where a road only bends or goes on.
        road = [entry, *index.neighbours(entry)]
        forks = any(len(graph.successors[lane]) > 1 for lane in road)
        if stop - first >= _MIN_JUNCTION_M and (forks or len(graph.predecessors[leaving]) > 1):
            turn = wrap_angle(np.diff(yaws[max(first - 1, 0) : stop + 1])).sum()
            commands[first:stop] = (
                STRAIGHT if abs(turn) < _TURN_RAD else (LEFT, RIGHT)[int(turn > 0)]
            )
    return commands


def _stops(
    index: LaneIndex, path: np.ndarray, along: np.ndarray
) -> tuple[tuple[float, StopLine], ...]:
    stops = []
    for line in index.graph.network.stop_lines:
        own = index.rows.get(line.lane, range(0))
        row = own.start + np.searchsorted(index.along[own.start : own.stop], line.distance, "right")
        for at in np.flatnonzero(path[:-1] == row - 1) if own else ():
            stops.append((float(along[at] + line.distance - index.along[row - 1]), line))
    return tuple(sorted(stops, key=lambda stop: stop[0]))
