"""Routes for the `random` task: any start, and a random turn at each junction."""

import dataclasses

import numpy as np

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.route import REACH_M, WAYPOINT_SPACING_M, Route
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.turns import turns_too_soon
from interp_e2e_driving.utils.errors import UserError

# An ego that outruns these finds its episode truncated where the planned route ends.
_TOP_MEAN_SPEED_MPS = 30.0
_MAX_ROUTE_M = 50_000.0
_END_MARGIN_M = 4.0  # keeps the ego's body out of the junctions at both ends of its first lane
_MIN_ROUTE_M = 3 * WAYPOINT_SPACING_M
_CANDIDATES = 24
_LONG_ENOUGH_SHARE = 0.6


class RandomRoutes:
    """Plans routes that avoid dead ends, or long ones on a map that has no circuit."""

    def __init__(self, graph: LaneGraph, settings: DrivingSettings) -> None:
        self._graph = graph
        self._endless = graph.endless_lanes()
        driven = settings.max_time_episode * settings.dt * _TOP_MEAN_SPEED_MPS
        self._length = min(driven, _MAX_ROUTE_M) + settings.max_waypt * WAYPOINT_SPACING_M
        lanes = sorted(self._endless or graph.lines.keys() - graph.too_tight)
        self._starts = [i for i in lanes if not graph.network.lanes[i].in_junction] or lanes
        lengths = np.array([graph.lines[i].length for i in self._starts])
        self._cumulative_weights = np.cumsum(np.maximum(lengths - 2 * _END_MARGIN_M, 1e-3))

    def plan(self, rng: np.random.Generator) -> Route:
        """A route for one episode. It does not start just before a sharp corner."""
        for _ in range(_CANDIDATES):
            if not turns_too_soon((route := self._draw(rng)).poses):
                break
        return route

    def _draw(self, rng: np.random.Generator) -> Route:
        if self._endless:
            lane = self._random_lane(rng)
            start = self._random_place(lane, rng)
            lanes, _ = self._graph.random_walk(lane, start + self._length, rng, self._endless)
            return Route.along(self._graph, lanes, start)
        return self._plan_without_circuit(rng)

    def _plan_without_circuit(self, rng: np.random.Generator) -> Route:
        candidates = []
        for _ in range(_CANDIDATES):
            lane = self._random_lane(rng)
            start = self._random_place(lane, rng)
            lanes, covered = self._graph.random_walk(lane, start + self._length, rng)
            candidates.append((min(covered - start, self._length), lanes, start))
        longest = max(length for length, _, _ in candidates)
        if longest < _MIN_ROUTE_M:
            raise UserError(
                f"The map {self._graph.network.name!r} has no route of {_MIN_ROUTE_M:g} m: its "
                "lanes are short and not connected. Choose another town."
            )
        enough = max(_LONG_ENOUGH_SHARE * longest, _MIN_ROUTE_M)
        length, lanes, start = next(c for c in candidates if c[0] >= enough)
        route = Route.along(self._graph, lanes, start)
        if length < self._length:
            return dataclasses.replace(route, finish=route.length - REACH_M)
        return route

    def _random_lane(self, rng: np.random.Generator) -> int:
        draw = rng.uniform(0, self._cumulative_weights[-1])
        return self._starts[np.searchsorted(self._cumulative_weights, draw)]

    def _random_place(self, lane: int, rng: np.random.Generator) -> float:
        length = self._graph.lines[lane].length
        margin = min(_END_MARGIN_M, length / 2)
        return rng.uniform(margin, length - margin)
