"""The driving lanes of a map as a graph."""

import heapq
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from interp_e2e_driving.environments.driving.polyline import Polyline
from interp_e2e_driving.environments.driving.turns import TURN_LENGTH_M, is_too_tight
from interp_e2e_driving.environments.driving.world import Lane, RoadNetwork
from interp_e2e_driving.utils.errors import UserError

# A smaller circuit, such as a lone roundabout or a ring lane with no exit, is no place to stay.
_MIN_CIRCUIT_M = 300.0
_MIN_SHARE_OF_LARGEST = 0.2
_MAX_GAP_M = 1.0  # between two lanes' edges; anything wider is a median or an island


class LaneGraph:
    """Lanes are named by their index in the network. Routes never change lane."""

    def __init__(self, network: RoadNetwork) -> None:
        self.network = network
        driving = [i for i, lane in enumerate(network.lanes) if lane.kind == "driving"]
        if not driving:
            raise UserError(f"The map {network.name!r} has no driving lane. Choose another town.")
        self.lines = {i: Polyline(network.lanes[i].centre) for i in driving}
        self.successors = {
            i: [after for after in network.lanes[i].successors if after in self.lines]
            for i in driving
        }
        self.predecessors: dict[int, list[int]] = {i: [] for i in driving}
        for i in driving:
            for after in self.successors[i]:
                self.predecessors[after].append(i)
        self.too_tight: set[int] = set()  # the lanes that `drop_tight_turns` has cut off
        self._avoids_tight_turns = False
        self._fitting: dict[tuple[int, ...], bool] = {}

    def line_through(self, lanes: Iterable[int]) -> Polyline:
        """The centre line of consecutive lanes."""
        return Polyline(np.concatenate([self.lines[lane].points for lane in lanes]))

    def drop_tight_turns(self) -> None:
        """From now on, routes keep off the lanes and the turns that the ego cannot drive."""
        self._avoids_tight_turns = True
        tight = {lane for lane, line in self.lines.items() if is_too_tight(line)}
        self.too_tight = tight if len(tight) < len(self.lines) else set()
        for lane, successors in self.successors.items():
            for after in list(successors):
                if self.too_tight & {lane, after} or not self._fits([lane], after):
                    successors.remove(after)
                    self.predecessors[after].remove(lane)

    def _fits(self, driven: Sequence[int], after: int) -> bool:
        """Whether the ego can go on into a lane. Two easy turns in a row may be a tight one."""
        if not self._avoids_tight_turns:
            return True
        lanes: tuple[int, ...] = (after,)
        behind = 0.0
        for lane in reversed(driven):
            lanes, behind = (lane, *lanes), behind + self.lines[lane].length
            if behind > TURN_LENGTH_M:
                break
        if lanes not in self._fitting:
            near = np.arange(max(behind - TURN_LENGTH_M, 0), behind + TURN_LENGTH_M)
            self._fitting[lanes] = not is_too_tight(Polyline(self.line_through(lanes).at(near)))
        return self._fitting[lanes]

    def endless_lanes(self) -> set[int]:
        """The lanes from which one can drive for ever on a sizeable part of the map."""
        size = len(self.network.lanes)
        links = [(i, after) for i, successors in self.successors.items() for after in successors]
        sources, targets = np.array(links, np.int32).reshape(-1, 2).T
        matrix = sparse.csr_matrix((np.ones(len(links)), (sources, targets)), shape=(size, size))
        _, part = csgraph.connected_components(matrix, connection="strong")
        on_circuit = np.unique(sources[part[sources] == part[targets]]).tolist()
        if not on_circuit:
            return set()
        lengths = np.bincount(part[on_circuit], [self.lines[i].length for i in on_circuit])
        least = max(_MIN_CIRCUIT_M, _MIN_SHARE_OF_LARGEST * lengths.max())
        frontier = [i for i in on_circuit if lengths[part[i]] >= least]
        endless = set(frontier)
        while frontier:
            fresh = set(self.predecessors[frontier.pop()]) - endless
            endless |= fresh
            frontier.extend(fresh)
        return endless

    def shortest_path(self, start: int, goals: Collection[int], limit: float) -> list[int] | None:
        """Two or more lanes from `start` to a goal that begins within `limit` metres, or None."""
        queue = [(self.lines[start].length, [start])]
        seen = {start}
        while queue:
            length, path = heapq.heappop(queue)
            if length > limit:
                break
            for after in self.successors[path[-1]]:
                if after in goals:
                    return [*path, after]
                if after not in seen:
                    seen.add(after)
                    heapq.heappush(queue, (length + self.lines[after].length, [*path, after]))
        return None

    def random_walk(
        self, start: int, length: float, rng: np.random.Generator, allowed: Collection[int] = ()
    ) -> tuple[list[int], float]:
        """Lanes from `start` that add up to `length` metres or reach a dead end, and their length.

        It keeps to the `allowed` lanes if any are given, and prefers those not yet driven.
        """
        lanes, seen, covered = [start], {start}, self.lines[start].length
        while covered < length:
            options = [i for i in self.successors[lanes[-1]] if not allowed or i in allowed]
            options = [i for i in options if self._fits(lanes, i)]
            options = [i for i in options if i not in seen] or options
            if not options:
                break
            lane = options[rng.integers(len(options))] if len(options) > 1 else options[0]
            lanes.append(lane)
            seen.add(lane)
            covered += max(self.lines[lane].length, 0.01)
        return lanes, covered


def side_of(lane: Lane, other: Lane) -> str | None:
    """On which side of `lane` the other one runs, if it adjoins."""
    line, beside = Polyline(lane.centre), Polyline(other.centre)
    middle = line.at(line.length / 2)
    along, gap = beside.project(middle)
    if gap > (lane.width + other.width) / 2 + _MAX_GAP_M:
        return None
    (dx, dy), (x, y) = line.at(line.length / 2 + 0.5) - middle, beside.at(along) - middle
    return "right" if dx * y - dy * x > 0 else "left"
