"""Keeps a bridge and the road beneath it apart, although the town draws both on the ground."""

import functools
import math
from typing import Any, TypeVar

import numpy as np
from scipy import sparse, spatial
from scipy.sparse import csgraph

from interp_e2e_driving.environments.town.sumo_net import SumoLane, SumoNet
from interp_e2e_driving.environments.town.traffic.actors import Actor

HEADROOM_M = 3.0  # roads that differ by more in height can pass over one another
_SPACING_M = 4.0
_STRETCH = np.array([1.0, 1.0, 5.0])  # a metre up counts as five along
_ADJOINING_M = 10.0
_DETOUR = 1.5  # going round one corner is at most 1.41 times as far as the straight line

_Actor = TypeVar("_Actor", bound=Actor)


class Levels:
    """Follows the ego's height, and tells which actors are on another level.

    Height alone would not do, since the top of a hill is on the ego's own road. So an actor is on
    another level if it is higher or lower, and the paved ground offers no direct way to it.
    """

    def __init__(self, net: SumoNet, sight_m: float) -> None:
        lanes = [
            lane for edge in net.edges for lane in edge.lanes if lane.drivable or lane.walkable
        ]
        self._points = np.concatenate([_samples(lane) for lane in lanes])
        self._tree = spatial.KDTree(self._points * _STRETCH)
        self._plan = spatial.KDTree(self._points[:, :2])
        a, b = self._plan.query_pairs(_SPACING_M, output_type="ndarray").T
        self.stacked = bool((np.abs(self._points[a, 2] - self._points[b, 2]) > HEADROOM_M).any())
        a, b = self._tree.query_pairs(_ADJOINING_M, output_type="ndarray").T
        steps = np.linalg.norm(self._points[a] - self._points[b], axis=1) + 1e-3
        ground = sparse.csr_matrix((steps, (a, b)), shape=(len(self._points),) * 2)
        self._sight_m, self._here = sight_m, 0
        self._ways_from = functools.lru_cache(maxsize=1)(
            lambda start: csgraph.dijkstra(ground, False, start, limit=_longest_way(sight_m))
        )

    def start(self, ego: complex, lane: SumoLane | None) -> None:
        """The lane on which the ego starts tells a bridge from the road beneath it."""
        points = self._points if lane is None else _samples(lane)
        nearest = points[np.hypot(points[:, 0] - ego.real, points[:, 1] - ego.imag).argmin()]
        self._here = self._nearest(ego, nearest[2])

    def follow(self, ego: complex) -> None:
        self._here = self._nearest(ego, self._points[self._here, 2])

    def with_ego(self, actors: dict[str, _Actor], domain: Any) -> dict[str, _Actor]:
        """Those in sight on the ego's level. `domain` is libsumo's `vehicle` or `person`."""
        x, y, z = self._points[self._here]
        kept = {}
        for name, actor in actors.items():
            gap = abs(actor.front - complex(x, y))
            if gap > self._sight_m + _ADJOINING_M:
                continue
            height = domain.getPosition3D(name)[2]
            if abs(height - z) < HEADROOM_M or (
                self._ways_from(self._here)[self._nearest(actor.front, height)] < _longest_way(gap)
            ):
                kept[name] = actor
        return kept

    def _nearest(self, place: complex, height: float) -> int:
        return int(self._tree.query(_STRETCH * (place.real, place.imag, height))[1])


def _longest_way(gap_m: float) -> float:
    return _DETOUR * gap_m + _ADJOINING_M


def _samples(lane: SumoLane) -> np.ndarray:
    """(N, 3) points along a lane."""
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(lane.shape, axis=0), axis=1))]
    places = np.linspace(0, along[-1], math.ceil(along[-1] / _SPACING_M) + 1)
    return np.stack([np.interp(places, along, axis) for axis in (*lane.shape.T, lane.heights)], 1)
