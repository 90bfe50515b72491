"""Routes for the `roundabout` task: into a roundabout, and out past one of its exits."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.route import REACH_M, Route
from interp_e2e_driving.environments.driving.turns import is_too_tight
from interp_e2e_driving.utils.boxes import wrap_angle
from interp_e2e_driving.utils.errors import UserError

# The task as published for CARLA's Town03: x (m), y (m), yaw.
TOWN03_START = (52.1, -4.2, math.radians(178.66))
TOWN03_GOALS = ((4.46, -61.46), (-49.53, -2.89), (-6.48, 55.47), (35.96, 3.33))

_START_SPREAD_M = 5.0
_ARM_M = 25.0  # how far outside the ring an episode starts and ends
_MIN_ARM_M = 8.0
_MAX_ARM_LANES = 12
_RUN_OUT_M = 80.0  # route past the goal, so that the waypoints do not give the goal away
_MAX_RING_M = 350.0
_MAX_RADIUS_SPREAD = 0.07  # standard deviation over mean; the way round a square block has 0.11
_ON_LANE_M = 2.0


@dataclass(frozen=True, eq=False)
class Ring:
    """The lanes of one way round a roundabout, in driving order."""

    lanes: tuple[int, ...]
    centre: np.ndarray
    radius: float


@dataclass(frozen=True)
class _Passage:
    lanes: tuple[int, ...]
    start: float  # m along the lanes
    finish: float


def find_rings(graph: LaneGraph) -> list[Ring]:
    """The short circuits that the map marks, or that are nearly circular, as few maps do."""
    rings: list[Ring] = []
    on_a_ring: set[int] = set()
    outside = {i for i in graph.lines if not graph.network.lanes[i].in_junction}
    for lane in graph.lines:
        circuit = None if lane in on_a_ring else graph.shortest_path(lane, {lane}, _MAX_RING_M)
        if circuit is None:
            continue
        line = graph.line_through(circuit[:-1])
        points = line.at(np.linspace(0, line.length, 64, endpoint=False))
        radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
        is_round = radii.std() < _MAX_RADIUS_SPREAD * radii.mean()
        marks = {graph.network.lanes[i].on_roundabout for i in circuit if i in outside}
        if is_round or marks == {True}:
            radius = float(radii.mean() if is_round else radii.max())
            rings.append(Ring(tuple(circuit[:-1]), points.mean(axis=0), radius))
            on_a_ring.update(circuit)
    return rings


class RoundaboutRoutes:
    """Plans the published routes on Town03, and routes from any entry to any exit elsewhere."""

    def __init__(self, graph: LaneGraph) -> None:
        self._graph = graph
        self._passages = _town03_passages(graph)
        self._goals = np.array(TOWN03_GOALS) if self._passages else np.empty((0, 2))
        if not self._passages:
            self._passages = [p for ring in find_rings(graph) for p in _passages(graph, ring)]
        if not self._passages:
            raise UserError(
                f"task_mode='roundabout' needs a roundabout with an entry and an exit, and the "
                f"map {graph.network.name!r} has none. Choose another town, or task_mode='random'."
            )

    def plan(self, rng: np.random.Generator) -> Route:
        """A route for one episode."""
        passage = self._passages[rng.integers(len(self._passages))]
        start = max(passage.start + rng.uniform(-_START_SPREAD_M, _START_SPREAD_M), 0.0)
        last = passage.lanes[-1]
        run_out, _ = self._graph.random_walk(last, self._graph.lines[last].length + _RUN_OUT_M, rng)
        route = Route.along(self._graph, [*passage.lanes[:-1], *run_out], start)
        finish = min(passage.finish - start, route.length - REACH_M)
        return dataclasses.replace(route, finish=finish, goals=self._goals)


def _passages(graph: LaneGraph, ring: Ring) -> list[_Passage]:
    entries = _arms(graph, ring, graph.predecessors)
    exits = _arms(graph, ring, graph.successors)
    passages = []
    for joined, entry in entries:
        around = ring.lanes[joined:] + ring.lanes[:joined]
        for left, way_out in exits:
            lanes = (*entry[::-1], *around[: (left - joined) % len(around) + 1], *way_out)
            line = graph.line_through(lanes)
            if is_too_tight(line):
                continue
            distances = np.arange(0, line.length, 0.5)
            radii = np.linalg.norm(line.at(distances) - ring.centre, axis=1)
            near = distances[radii < ring.radius + _ARM_M]
            passages.append(_Passage(lanes, float(near[0]), float(near[-1])))
    return passages


def _arms(
    graph: LaneGraph, ring: Ring, links: dict[int, list[int]]
) -> list[tuple[int, tuple[int, ...]]]:
    """Chains of lanes that lead away from the ring by `links`, each with its place on the ring."""

    def clearance(lane: int) -> float:
        radii = np.linalg.norm(graph.lines[lane].points - ring.centre, axis=1)
        return float(radii.max()) - ring.radius

    arms = []
    for place, lane in enumerate(ring.lanes):
        for first in (i for i in links[lane] if i not in ring.lanes):
            arm = [first]
            while clearance(arm[-1]) < _ARM_M + _START_SPREAD_M and len(arm) < _MAX_ARM_LANES:
                options = [i for i in links[arm[-1]] if i not in ring.lanes and i not in arm]
                if not options:
                    break
                arm.append(max(options, key=clearance))
            if clearance(arm[-1]) >= _MIN_ARM_M:
                arms.append((place, tuple(arm)))
    return arms


def _town03_passages(graph: LaneGraph) -> list[_Passage]:
    """The published routes, or none if this is another map. A file's name would prove nothing."""
    starts = [
        (lane, along)
        for lane, along in _lanes_near(graph, TOWN03_START[:2], _ON_LANE_M).items()
        if abs(wrap_angle(graph.lines[lane].poses(along)[2] - TOWN03_START[2])) < 0.2
    ]
    if not starts:
        return []
    at_goals = [_lanes_near(graph, goal, _ON_LANE_M) for goal in TOWN03_GOALS]
    if not all(at_goals):
        return []
    first, _ = starts[0]
    lead_in = graph.predecessors[first][:1]  # room for a start before the published point
    passages = []
    for goal, on_goal in zip(TOWN03_GOALS, at_goals, strict=True):
        path = graph.shortest_path(first, on_goal, _MAX_RING_M) or graph.shortest_path(
            first, _lanes_near(graph, goal, REACH_M), _MAX_RING_M
        )
        if path is not None:
            line = graph.line_through([*lead_in, *path])
            start, finish = line.project(TOWN03_START[:2])[0], line.project(goal)[0]
            passages.append(_Passage((*lead_in, *path), start, finish))
    return passages


def _lanes_near(graph: LaneGraph, point: tuple[float, ...], reach: float) -> dict[int, float]:
    """The lanes within `reach` of `point`, nearest first, with the distance along each."""
    found = sorted((line.project(point)[::-1], lane) for lane, line in graph.lines.items())
    return {lane: along for (gap, along), lane in found if gap < reach}
