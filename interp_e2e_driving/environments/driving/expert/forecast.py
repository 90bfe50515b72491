"""Where the actors near the ego will be in the next seconds."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import spatial

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.world import (
    RED,
    Snapshot,
    StopLine,
    is_scripted,
)

# By id, the ways that some actors are known to take: complex points a metre apart from each one on.
Paths = Mapping[int, np.ndarray]

TIMES_S = np.r_[np.arange(0, 5, 0.1), np.arange(5, 8.1, 0.2)]
STANDING_MPS = 0.2

_WAY_M = 180  # as far as a fast vehicle comes in that time
_HEADING_WEIGHT_M = 4.0  # a radian between a vehicle and a lane counts as much as this distance
_ON_LANE_M = 2.6
_CANDIDATES = 6
_SETTLING_M = 6.0  # in which a vehicle that is askew comes to point along its lane
_SPEEDING_UP_S = 2.0
_NOISE_MPS2 = 1.0  # a smaller change of speed is not expected to last
_BRAKING_FOR_RED_MPS2 = 5.0


@dataclass(frozen=True, eq=False)
class Forecast:
    """A actors, at each of `TIMES_S`."""

    ids: np.ndarray  # (A,)
    sizes: np.ndarray  # (A, 2): half length, half width
    speeds: np.ndarray  # (A,) m/s, now
    walks: np.ndarray  # (A,) bool
    scripted: np.ndarray  # (A,) bool: a scenario's actors, which yield to nobody
    points: np.ndarray  # (A, T) complex
    headings: np.ndarray  # (A, T) complex


@dataclass(frozen=True, eq=False)
class _Way:
    """A lane and the straightest way on from it."""

    points: np.ndarray  # (N, 2) complex: places a metre apart, and the heading at each
    signals: list[tuple[float, int]]  # metres along it, and the signal's index


class _Ways:
    """Finds the lane that a vehicle drives on."""

    def __init__(self, graph: LaneGraph) -> None:
        self._graph = graph
        metres = {i: np.arange(math.ceil(line.length) or 1) for i, line in graph.lines.items()}
        poses = {i: graph.lines[i].poses(along) for i, along in metres.items()}
        self._bends = {
            i: float(np.abs(np.diff(np.unwrap(p[:, 2]))).sum()) for i, p in poses.items()
        }
        counts = [len(along) for along in metres.values()]
        self._lanes = np.repeat(list(metres), counts)
        self._metres = np.concatenate(list(metres.values()))
        # Where lanes fork, a vehicle is taken to go straight on until it is seen to turn.
        self._doubt = 0.1 * np.repeat(list(self._bends.values()), counts).clip(max=1.5)
        x, y, yaw = np.concatenate(list(poses.values())).T
        self._points, self._headings = x + 1j * y, np.exp(1j * yaw)
        self._tree = spatial.KDTree(_features(self._points, self._headings))
        self._stops: dict[int, list[StopLine]] = {}
        for stop in graph.network.stop_lines:
            self._stops.setdefault(stop.lane, []).append(stop)
        self.way = functools.lru_cache(maxsize=1024)(self._way)

    def match(self, points: np.ndarray, headings: np.ndarray) -> list[tuple[int, int] | None]:
        """For each vehicle, its lane and the whole metres along it. None if it follows no lane."""
        gaps, near = self._tree.query(_features(points, headings), _CANDIDATES)
        near = near.clip(max=len(self._points) - 1)
        offset = (points[:, None] - self._points[near]) / self._headings[near]
        askew = np.abs(headings[:, None] - self._headings[near])
        cost = np.abs(offset.imag) + _HEADING_WEIGHT_M * askew + self._doubt[near]
        cost += (np.abs(offset.real) - 0.6).clip(0)
        best = near[np.arange(len(near)), cost.argmin(axis=1)]
        found = zip(self._lanes[best].tolist(), self._metres[best].tolist(), strict=True)
        return [f if gap < _ON_LANE_M else None for f, gap in zip(found, gaps[:, 0], strict=True)]

    def _way(self, first: int) -> _Way:
        graph, lanes, covered, signals = self._graph, [first], 0.0, []
        wanted = math.ceil(graph.lines[first].length) + _WAY_M + 2
        while True:
            stops = self._stops.get(lanes[-1], ())
            signals += [(covered + s.distance, s.signal) for s in stops if s.signal is not None]
            covered += max(graph.lines[lanes[-1]].length, 0.1)
            if covered > wanted or not graph.successors[lanes[-1]]:
                break
            lanes.append(min(graph.successors[lanes[-1]], key=self._bends.__getitem__))
        line, metres = graph.line_through(lanes), np.arange(wanted)
        x, y, yaw = line.poses(metres).T
        headings = np.exp(1j * yaw)
        points = x + 1j * y + headings * (metres - line.length).clip(0)
        return _Way(np.stack([points, headings], axis=1), signals)


@functools.lru_cache(maxsize=4)
def _ways_of(graph: LaneGraph) -> _Ways:
    return _Ways(graph)


class Forecaster:
    """Vehicles follow their lanes and stop at red. Walkers, and all off a lane, go straight on."""

    def __init__(self, graph: LaneGraph, sees_scripted: bool) -> None:
        self._ways, self._sees_scripted = _ways_of(graph), sees_scripted
        self._speeds: dict[int, float] = {}  # at the last call, by id
        self._time = -math.inf

    def __call__(self, snapshot: Snapshot, time: float, reach: float, paths: Paths) -> Forecast:
        """For the actors that can come within `reach` of the ego."""
        both = (snapshot.vehicles, snapshot.walkers)
        ids = np.concatenate([actors.ids for actors in both])
        boxes = np.concatenate([actors.boxes for actors in both])
        velocities = np.concatenate([actors.velocities for actors in both]) @ (1, 1j)
        points, speeds = boxes[:, :2] @ (1, 1j), np.abs(velocities)
        near = np.abs(points - complex(*snapshot.ego_box[:2])) < reach + speeds * TIMES_S[-1]
        kept = np.flatnonzero(near & (self._sees_scripted | ~is_scripted(ids)))
        ids, boxes, points, speeds = ids[kept], boxes[kept], points[kept], speeds[kept]
        walks, headings = kept >= len(snapshot.vehicles.ids), np.exp(1j * boxes[:, 2])
        forecast = Forecast(
            ids,
            boxes[:, 3:],
            speeds,
            walks,
            is_scripted(ids),
            points[:, None] + velocities[kept, None] * TIMES_S,
            np.repeat(headings[:, None], len(TIMES_S), axis=1),
        )
        driving = ~walks & (speeds > STANDING_MPS)
        for row in np.flatnonzero(driving & forecast.scripted):
            if (path := paths.get(int(ids[row]))) is not None:
                driving[row] = False
                _follow_path(forecast, int(row), path)
        if driving.any():
            self._follow_lanes(forecast, np.flatnonzero(driving), snapshot, time - self._time)
        self._speeds, self._time = dict(zip(ids.tolist(), speeds.tolist(), strict=True)), time
        return forecast

    def _follow_lanes(
        self, forecast: Forecast, rows: np.ndarray, snapshot: Snapshot, elapsed: float
    ) -> None:
        places = self._ways.match(forecast.points[rows, 0], forecast.headings[rows, 0])
        rows = rows[[place is not None for place in places]]
        if not len(rows):
            return
        ways, furthest, gains = [], [], []
        for row, (lane, metres) in zip(rows.tolist(), filter(None, places), strict=True):
            way, speed = self._ways.way(lane), float(forecast.speeds[row])
            ways.append(way.points[metres : metres + _WAY_M + 2])
            front, number = metres + forecast.sizes[row, 0], int(forecast.ids[row])
            reds = (
                at - front
                for at, signal in way.signals
                if at - front > speed**2 / (2 * _BRAKING_FOR_RED_MPS2) - 1
                and snapshot.signal_states[signal] == RED
            )
            furthest.append(_WAY_M if forecast.scripted[row] else next(reds, _WAY_M))
            gain = (speed - self._speeds.get(number, speed)) / max(elapsed, 1e-6)
            gains.append(min(gain, 3.0) if abs(gain) > _NOISE_MPS2 else 0.0)
        lanes = np.stack(ways)
        driven = _driven(forecast.speeds[rows, None], np.array(gains)[:, None])
        driven = np.minimum(driven, np.clip(furthest, 0, _WAY_M)[:, None])
        index = driven.astype(int)
        centre, along = lanes[np.arange(len(rows))[:, None], index].transpose(2, 0, 1)
        offset = (forecast.points[rows, :1] - centre[:, :1]) / along[:, :1]
        askew = np.angle(forecast.headings[rows, :1] / along[:, :1])
        left_over = np.exp(-driven / _SETTLING_M)
        drift = 1j * np.sin(askew) * _SETTLING_M * (1 - left_over)
        forecast.points[rows] = centre + along * (driven - index + offset + drift)
        forecast.headings[rows] = along * np.exp(1j * askew * left_over)


def _follow_path(forecast: Forecast, row: int, path: np.ndarray) -> None:
    driven = forecast.speeds[row] * TIMES_S
    index = np.minimum(driven.astype(int), len(path) - 2)
    steps = path[index + 1] - path[index]
    forecast.points[row] = path[index] + steps * (driven - index)
    forecast.headings[row] = steps / np.maximum(np.abs(steps), 1e-6)


def _driven(speeds: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """(A, T) metres. Braking lasts until the vehicle stands, and speeding up for a short time."""
    lasts = np.where(gains < 0, speeds / np.maximum(-gains, 1e-6), _SPEEDING_UP_S)
    changing = np.minimum(TIMES_S, lasts)
    return speeds * TIMES_S + gains * changing * (TIMES_S - changing / 2)


def _features(points: np.ndarray, headings: np.ndarray) -> np.ndarray:
    return np.stack([points, _HEADING_WEIGHT_M * headings], axis=1).view(np.float64)
