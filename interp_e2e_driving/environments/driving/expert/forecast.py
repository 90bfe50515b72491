"""Where the actors near the ego will be in the next seconds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from interp_e2e_driving.environments.driving.expert.ways import ways_of
from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.world import RED, Snapshot, is_scripted

# By id, the ways that some actors are known to take: complex points a metre apart from each one on.
Paths = Mapping[int, np.ndarray]

TIMES_S = np.r_[np.arange(0, 5, 0.1), np.arange(5, 8.1, 0.2)]
STANDING_MPS = 0.2

_SPEEDING_UP_S, _QUICKEST_MPS2 = 2.0, 3.0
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


class Forecaster:
    """Vehicles follow their lanes and stop at red. Walkers, and all off a lane, go straight on."""

    def __init__(self, graph: LaneGraph, sees_scripted: bool) -> None:
        self._ways, self._sees_scripted = ways_of(graph), sees_scripted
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
        speeds = forecast.speeds[rows]
        known = zip(forecast.ids[rows].tolist(), speeds.tolist(), strict=True)
        gains = (speeds - [self._speeds.get(*each) for each in known]) / max(elapsed, 1e-6)
        points, headings = forecast.points[rows], forecast.headings[rows]
        self._ways.follow(
            points,
            headings,
            _driven(speeds[:, None], gains[:, None]),
            # A scenario's vehicle stops for no signal.
            np.where(forecast.scripted[rows], np.inf, speeds**2 / (2 * _BRAKING_FOR_RED_MPS2) - 1),
            forecast.sizes[rows, 0],
            snapshot.signal_states == RED,
        )
        forecast.points[rows], forecast.headings[rows] = points, headings


def _follow_path(forecast: Forecast, row: int, path: np.ndarray) -> None:
    driven = forecast.speeds[row] * TIMES_S
    index = np.minimum(driven.astype(int), len(path) - 2)
    steps = path[index + 1] - path[index]
    forecast.points[row] = path[index] + steps * (driven - index)
    forecast.headings[row] = steps / np.maximum(np.abs(steps), 1e-6)


def _driven(speeds: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """(A, T) metres. Braking lasts until the vehicle stands, and speeding up for a short time."""
    gains = np.minimum(gains, _QUICKEST_MPS2) * (np.abs(gains) > _NOISE_MPS2)
    lasts = np.where(gains < 0, speeds / np.maximum(-gains, 1e-6), _SPEEDING_UP_S)
    changing = np.minimum(TIMES_S, lasts)
    return speeds * TIMES_S + gains * changing * (TIMES_S - changing / 2)
