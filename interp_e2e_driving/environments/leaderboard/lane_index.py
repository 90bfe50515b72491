"""The driving lanes as points about a metre apart, to look places up and to find ways between."""

from functools import cached_property

import numpy as np
from scipy import sparse, spatial

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph

# A lane change: the points that it advances, and the metres that it costs besides.
_CHANGES = ((16, 4.0), (6, 12.0), (1, 24.0))
_CALM_M = 12.0  # a change that is nearer than this to a lane's end costs more
_LATE_COST = 0.01  # for each metre along the lane, so that the earliest of equal changes wins
_MAX_CHANGE_M = 6.0  # sideways; further apart, neighbours have parted


class LaneIndex:
    """A point is named by its row in `poses`. A lane's points are consecutive rows."""

    def __init__(self, graph: LaneGraph) -> None:
        self.graph = graph
        alongs = {
            lane: np.linspace(0, line.length, max(round(line.length), 1), endpoint=False)
            for lane, line in graph.lines.items()
        }
        counts = [len(along) for along in alongs.values()]
        ends = np.cumsum(counts).tolist()
        self.rows = {n: range(e - c, e) for n, e, c in zip(alongs, ends, counts, strict=True)}
        self.lane = np.repeat(list(alongs), counts)  # (N,)
        self.along = np.concatenate(list(alongs.values()))  # (N,) m along that lane
        self.poses = np.concatenate([graph.lines[n].poses(at) for n, at in alongs.items()])
        lanes = graph.network.lanes
        self.half_width = np.array([lane.width / 2 for lane in lanes])[self.lane]
        self.in_junction = np.array([lane.in_junction for lane in lanes])[self.lane]
        self.tree = spatial.KDTree(self.poses[:, :2])

    def near(self, point: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
        """Each lane's nearest row within `radius` of (x, y), and its distance. Nearest first."""
        rows = np.array(self.tree.query_ball_point(point, radius, return_sorted=True), np.int64)
        gaps = np.hypot(*(self.poses[rows, :2] - point).T)
        order = np.argsort(gaps, kind="stable")
        firsts = order[np.sort(np.unique(self.lane[rows[order]], return_index=True)[1])]
        return rows[firsts], gaps[firsts]

    def abreast(self, rows: np.ndarray, lane: int) -> np.ndarray:
        """The rows of `lane` that are nearest to these."""
        own = self.rows[lane]
        tree = spatial.KDTree(self.poses[own.start : own.stop, :2])
        return own.start + tree.query(self.poses[rows, :2])[1]

    def neighbours(self, lane: int) -> list[int]:
        """The lanes into which one may change from `lane`."""
        sides = self.graph.network.lanes[lane]
        return [other for other in (sides.left, sides.right) if other in self.rows]

    @cached_property
    def moves(self) -> sparse.csr_matrix:
        """(N, N): what it costs, in metres, to drive from one point straight to another."""
        moves: list[tuple[np.ndarray, ...]] = []
        for lane, own in self.rows.items():
            rows, length = np.arange(own.start, own.stop), self.graph.lines[lane].length
            spacing = max(length / len(rows), 1e-3)
            onward = [self.rows[after].start for after in self.graph.successors[lane]]
            targets = np.array([*rows[1:], *onward], np.int64)
            sources = np.concatenate([rows[:-1], np.full(len(onward), rows[-1])])
            moves.append((sources, targets, np.full(len(targets), spacing)))
            for other in self.neighbours(lane):
                moves += self._changes(rows, other, length)
        sources, targets, costs = (np.concatenate(part) for part in zip(*moves, strict=True))
        return sparse.csr_matrix((costs, (sources, targets)), shape=(len(self.lane),) * 2)

    def _changes(self, rows: np.ndarray, other: int, length: float) -> list[tuple[np.ndarray, ...]]:
        abreast = self.abreast(rows, other)
        adjoins = np.hypot(*(self.poses[abreast, :2] - self.poses[rows, :2]).T) < _MAX_CHANGE_M
        changes: list[tuple[np.ndarray, ...]] = []
        for advance, cost in _CHANGES:
            middle = self.along[rows] + advance / 2
            haste = np.maximum(_CALM_M - np.minimum(middle, length - middle), 0)
            costs = advance + cost + haste + _LATE_COST * np.minimum(middle, 100)
            fits = adjoins & (abreast + advance < self.rows[other].stop)
            changes.append((rows[fits], abreast[fits] + advance, costs[fits]))
        return changes
