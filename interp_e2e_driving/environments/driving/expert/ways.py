"""The way that a vehicle is expected to take: its lane, and the straightest way on from it."""

import cmath
import functools
import math
from typing import NamedTuple

import numba
import numpy as np
from scipy import spatial

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph

_HEADING_WEIGHT_M = 4.0  # a radian between a vehicle and a lane counts as much as this distance
_ON_LANE_M = 2.6
_CANDIDATES = 6
_SETTLING_M = 6.0  # in which a vehicle that is askew comes to point along its lane


class _Marks(NamedTuple):
    """A row for each metre of each lane."""

    points: np.ndarray
    headings: np.ndarray
    doubts: np.ndarray  # m that count against a vehicle being here
    after: np.ndarray  # the next row; -1 at a dead end
    spans: np.ndarray  # m to it
    signals: np.ndarray  # the index of the signal whose line is here, or -1


class Ways:
    def __init__(self, graph: LaneGraph) -> None:
        poses = {
            lane: line.poses(np.arange(math.ceil(line.length) or 1))
            for lane, line in graph.lines.items()
        }
        bends = {lane: np.abs(np.diff(np.unwrap(p[:, 2]))).sum() for lane, p in poses.items()}
        counts = [len(each) for each in poses.values()]
        firsts = dict(zip(poses, np.cumsum([0, *counts]).tolist(), strict=False))
        x, y, yaw = np.concatenate(list(poses.values())).T
        points, headings = x + 1j * y, np.exp(1j * yaw)
        after, signals = np.arange(len(x)) + 1, np.full(len(x), -1)
        for lane, own in poses.items():
            onward = min(graph.successors[lane], key=bends.__getitem__, default=None)
            after[firsts[lane] + len(own) - 1] = -1 if onward is None else firsts[onward]
        for stop in graph.network.stop_lines:
            if stop.signal is not None and stop.lane in poses:
                metres = min(round(stop.distance), len(poses[stop.lane]) - 1)
                signals[firsts[stop.lane] + metres] = stop.signal
        spans = np.maximum(np.abs(points[after] - points), 0.01)
        # Where lanes fork, a vehicle is taken to go straight on until it is seen to turn.
        doubts = 0.1 * np.repeat(list(bends.values()), counts).clip(max=1.5)
        self._marks = _Marks(points, headings, doubts, after, spans, signals)
        self._tree = spatial.KDTree(_features(points, headings))

    def follow(
        self,
        points: np.ndarray,
        headings: np.ndarray,
        driven: np.ndarray,
        braking_m: np.ndarray,
        half_lengths: np.ndarray,
        red: np.ndarray,
    ) -> None:
        """Writes the (A, T) poses after `driven` metres, from those in the first column.

        A vehicle stops at a signal that is `red` and more than `braking_m` ahead of it. One that
        follows no lane is left as it is.
        """
        now = _features(points[:, 0], headings[:, 0])
        gaps, near = self._tree.query(now, _CANDIDATES, distance_upper_bound=2 * _ON_LANE_M)
        near[(gaps[:, :1] > _ON_LANE_M) | np.isinf(gaps)] = -1
        _follow(self._marks, near, points, headings, driven, braking_m, half_lengths, red)


ways_of = functools.lru_cache(maxsize=4)(Ways)


def _features(points: np.ndarray, headings: np.ndarray) -> np.ndarray:
    return np.stack([points, _HEADING_WEIGHT_M * headings], axis=1).view(np.float64)


@numba.njit(cache=True)
def _follow(
    marks: _Marks,
    candidates: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    driven: np.ndarray,
    braking_m: np.ndarray,
    half_lengths: np.ndarray,
    red: np.ndarray,
) -> None:
    for row in range(len(points)):
        at = _likeliest(marks, candidates[row], points[row, 0], headings[row, 0])
        if at < 0:
            continue
        offset = (points[row, 0] - marks.points[at]) / marks.headings[at]
        askew = cmath.phase(headings[row, 0] / marks.headings[at])
        front = offset.real + half_lengths[row]
        line = _next_red(marks, at, front + braking_m[row], front + driven[row, -1], red)
        covered = 0.0
        for moment in range(1, points.shape[1]):
            metres = max(min(driven[row, moment], line - front), 0.0)
            while marks.after[at] >= 0 and covered + marks.spans[at] <= metres:
                covered, at = covered + marks.spans[at], marks.after[at]
            left_over = math.exp(-metres / _SETTLING_M)
            drift = 1j * math.sin(askew) * _SETTLING_M * (1 - left_over)
            along = marks.headings[at]
            points[row, moment] = marks.points[at] + along * (metres - covered + offset + drift)
            headings[row, moment] = along * cmath.rect(1.0, askew * left_over)


@numba.njit(cache=True)
def _likeliest(marks: _Marks, rows: np.ndarray, point: complex, heading: complex) -> int:
    best, lowest = -1, math.inf
    for at in rows:
        if at >= 0:
            offset = (point - marks.points[at]) / marks.headings[at]
            cost = abs(offset.imag) + max(abs(offset.real) - 0.6, 0.0) + marks.doubts[at]
            cost += _HEADING_WEIGHT_M * abs(heading - marks.headings[at])
            if cost < lowest:
                best, lowest = at, cost
    return best


@numba.njit(cache=True)
def _next_red(marks: _Marks, at: int, nearest: float, furthest: float, red: np.ndarray) -> float:
    """Metres from row `at` to the first red signal within these limits, or infinity."""
    covered = 0.0
    while at >= 0 and covered < furthest:
        if covered > nearest and 0 <= marks.signals[at] < len(red) and red[marks.signals[at]]:
            return covered
        covered, at = covered + marks.spans[at], marks.after[at]
    return math.inf
