"""Gives detections ids that last from frame to frame."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from interp_e2e_driving.utils.boxes import points_to_ego_frame, rotate

UNTRACKED = -1
_GATES_M = np.array([3.0, 1.5, 2.0])  # how far from its track each of `keys.CLASSES` may be found
_PATIENCE_S = 1.5  # how long a track waits to be seen again
_VELOCITY_GAIN = 0.3


@dataclass(frozen=True)
class Tracking:
    """When a detection is tracked: one number, or one for each of `keys.CLASSES`."""

    start_score: float | tuple[float, ...] = 0.45  # a detection this sure starts a track
    keep_score: float | tuple[float, ...] = 0.25  # and one this sure may continue it


class Tracker:
    """Moves each track by its velocity and the ego's motion, then pairs it with a detection."""

    def __init__(self, step_seconds: float, rules: Tracking | None = None) -> None:
        self._dt, self._next_id, rules = step_seconds, 0, rules or Tracking()
        self._start_scores = np.broadcast_to(rules.start_score, len(_GATES_M))
        self._keep_scores = np.broadcast_to(rules.keep_score, len(_GATES_M))
        self.forget()

    def forget(self) -> None:
        """Ends every track. Later ones get ids that were not used before."""
        self._ids, self._classes = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._centres, self._velocities = np.zeros((0, 2)), np.zeros((0, 2))
        self._unseen_s = np.zeros(0)

    def update(
        self,
        boxes: np.ndarray,
        scores: np.ndarray,
        motion: np.ndarray,
        velocities: np.ndarray | None = None,
        classes: np.ndarray | None = None,
        interval: float | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each detection's id, or UNTRACKED, and its velocity.

        `motion` is the ego's last step. Without `velocities` they are estimated from the tracks.
        `classes` are indices, and a track keeps its own. `interval` is the step's real seconds.
        """
        dt = self._dt if interval is None else interval
        classes = np.zeros(len(boxes), np.int64) if classes is None else classes
        self._centres = points_to_ego_frame(self._centres + dt * self._velocities, motion)
        self._velocities = rotate(self._velocities, -motion[2])
        self._unseen_s += dt
        tracks = self._pair(boxes[:, :2], scores, classes, dt)
        seen = np.flatnonzero(tracks >= 0)
        if velocities is None:
            velocities = np.zeros((len(boxes), 2))
            surprise = (boxes[seen, :2] - self._centres[tracks[seen]]) / self._unseen_s[
                tracks[seen], None
            ]
            velocities[seen] = self._velocities[tracks[seen]] + _VELOCITY_GAIN * surprise
        ids = np.full(len(boxes), UNTRACKED)
        ids[seen] = self._ids[tracks[seen]]
        new = np.flatnonzero((tracks < 0) & (scores >= self._start_scores[classes]))
        ids[new] = self._next_id + np.arange(len(new))
        self._next_id += len(new)

        waiting = self._unseen_s < _PATIENCE_S
        waiting[tracks[seen]] = False
        live = ids != UNTRACKED
        self._ids = np.concatenate([self._ids[waiting], ids[live]])
        self._classes = np.concatenate([self._classes[waiting], classes[live]])
        self._centres = np.concatenate([self._centres[waiting], boxes[live, :2]])
        self._velocities = np.concatenate([self._velocities[waiting], velocities[live]])
        self._unseen_s = np.concatenate([self._unseen_s[waiting], np.zeros(live.sum())])
        return ids, velocities

    def _pair(
        self, centres: np.ndarray, scores: np.ndarray, classes: np.ndarray, dt: float
    ) -> np.ndarray:
        """The index of each detection's track, or -1. Sure detections choose first."""
        tracks = np.full(len(centres), -1)
        free = np.ones(len(self._ids), bool)
        distances = np.linalg.norm(centres[:, None] - self._centres, axis=-1)
        gates = _GATES_M * np.sqrt(max(1.0, dt / self._dt))  # a longer step leaves more in doubt
        allowed = (distances < gates[classes, None]) & (classes[:, None] == self._classes)
        costs = np.where(allowed, distances + self._unseen_s, gates.max() + _PATIENCE_S + dt)
        sure = scores >= self._start_scores[classes]
        for group in (sure, ~sure & (scores >= self._keep_scores[classes])):
            rows, columns = np.flatnonzero(group), np.flatnonzero(free)
            i, j = linear_sum_assignment(costs[np.ix_(rows, columns)])
            near = allowed[rows[i], columns[j]]
            tracks[rows[i][near]] = columns[j][near]
            free[columns[j][near]] = False
        return tracks
