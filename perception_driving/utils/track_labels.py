"""Turns a drive's tracks into labels, with the hindsight that a live model lacks.

An object's size is best seen when it is near, and one that stands was there before it was found.
So a track's good frames can teach the model its poor ones.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from interp_e2e_driving.datasets.scans import LEAST_POINTS
from interp_e2e_driving.utils.boxes import wrap_angle
from interp_e2e_driving.utils.fields import Share, Within, check_fields

_STANDING_MPS = 0.5
_STANDING_SPREAD_M = 0.5
# Over how many seconds places are averaged. Poses drift, which limits it for what stands.
_STANDING_S, _MOVING_S = 1.0, 0.25
_MOVING_REACH_S = 0.5  # how far from a sighting the place of what moves is still known
_ENOUGH_POINTS = 400  # more show an object no better


class Track(NamedTuple):
    """A row for each frame in which an object was detected."""

    times: np.ndarray  # (N,) seconds
    boxes: np.ndarray  # (N, 5) in the world
    scores: np.ndarray
    points: np.ndarray  # (N,): how many lidar points the box held
    sensor: np.ndarray  # (N, 2): where the lidar was


class Followed(NamedTuple):
    """What a track becomes: a box in each of some frames."""

    frames: np.ndarray
    boxes: np.ndarray  # (N, 5) in the world
    sure: np.ndarray  # (N,) bool; finding the others is neither right nor wrong
    score: float


@dataclass(frozen=True)
class TrackRules:
    """A track's score is the mean of the better half of those that it had while it held points."""

    steady_score: Share = 0.6  # a track with this score becomes a label, if it lasts
    steady_seconds: Annotated[float, Within(0)] = 1.0  # for that, it must be seen this long
    doubtful_score: Share = 0.3  # other tracks with this score are ignored; the rest is background
    flicker_seconds: Annotated[float, Within(0)] = 0.3  # so is an unsure one that is seen no longer
    extend_seconds: Annotated[float, Within(0)] = 3.0  # what stands is labelled so far around

    def __post_init__(self) -> None:
        check_fields(self, type(self).__name__)

    def follow(self, track: Track, times: np.ndarray) -> Followed | None:
        """None for background. `times` (T,) are those of all the drive's frames."""
        shown = track.points >= LEAST_POINTS
        if not shown.any():
            return None
        seen = Track(*(column[shown] for column in track))
        score = float(np.mean(np.sort(seen.scores)[len(seen.scores) // 2 :]))
        seconds = (len(seen.times) - 1) * (np.median(np.diff(times)) if len(times) > 1 else 0)
        sure = score >= self.steady_score
        if sure and seconds >= max(self.steady_seconds - 1e-3, 1e-3):
            return Followed(*self._smoothed(seen, times), score)
        if sure or (score >= self.doubtful_score and seconds > self.flicker_seconds):
            frames = np.searchsorted(times, track.times)
            return Followed(frames, track.boxes, np.zeros(len(frames), bool), score)
        return None

    def _smoothed(
        self, seen: Track, times: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights = seen.scores**2 * np.sqrt(np.minimum(seen.points, _ENOUGH_POINTS))
        size = np.average(seen.boxes[:, 3:], 0, weights**2)
        centres = _resized(seen, size)
        stands = _stands(seen.times, centres, weights)
        reach = self.extend_seconds if stands else _MOVING_REACH_S
        away = np.abs(times[:, None] - seen.times).min(1)
        frames = np.flatnonzero(
            (away <= reach) | ((seen.times[0] < times) & (times < seen.times[-1]))
        )
        lags = seen.times - times[frames, None]
        # The nearest sighting always has weight, however long the gap.
        near = (lags**2 - away[frames, None] ** 2) / (_STANDING_S if stands else _MOVING_S) ** 2
        shares = weights * np.exp(-near / 2)
        shares /= shares.sum(1, keepdims=True)
        places = shares @ centres if stands else _on_lines(lags, centres, shares)
        axis = np.angle(shares @ np.exp(2j * seen.boxes[:, 2])) / 2  # either end may lead
        backwards = np.sum(shares * np.cos(seen.boxes[:, 2] - axis[:, None]), 1) < 0
        yaws = wrap_angle(axis + np.pi * backwards)
        boxes = np.column_stack([places, yaws, np.tile(size, (len(frames), 1))])
        return frames, boxes, away[frames] <= reach


def _resized(seen: Track, size: np.ndarray) -> np.ndarray:
    """(N, 2) centres of the boxes at this half size. The faces that the lidar saw stay in place."""
    heading = np.exp(1j * seen.boxes[:, 2])
    offset = (seen.boxes[:, :2] - seen.sensor) @ (1, 1j) / heading
    along = np.column_stack([offset.real, offset.imag])
    shift = np.clip(along / seen.boxes[:, 3:], -1, 1) * (size - seen.boxes[:, 3:]) @ (1, 1j)
    return seen.boxes[:, :2] + np.column_stack([(shift * heading).real, (shift * heading).imag])


def _stands(times: np.ndarray, centres: np.ndarray, weights: np.ndarray) -> bool:
    velocity = np.polyfit(times - times[0], centres, 1, w=np.sqrt(weights))[0]
    offsets = centres - np.average(centres, 0, weights)
    spread = np.sqrt(np.average(np.sum(offsets**2, 1), weights=weights))
    return bool(np.hypot(*velocity) < _STANDING_MPS and spread < _STANDING_SPREAD_M)


def _on_lines(lags: np.ndarray, centres: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(F, 2): for each row of (F, N) lags and shares, its straight line's place at lag 0."""
    middle = np.sum(shares * lags, 1, keepdims=True)
    spread = np.sum(shares * (lags - middle) ** 2, 1, keepdims=True)
    velocities = (shares * (lags - middle)) @ centres / (spread + 1e-9)
    return shares @ centres - middle * velocities
