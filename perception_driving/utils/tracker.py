"""Gives detections ids that last from frame to frame."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from interp_e2e_driving.utils.boxes import points_to_ego_frame, rotate

UNTRACKED = -1
_START_SCORE = 0.45  # a detection this sure starts a track
_KEEP_SCORE = 0.25  # and one this sure may continue it
_GATE_M = 3.0
_PATIENCE_S = 1.5  # how long a track waits to be seen again
_VELOCITY_GAIN = 0.3


class Tracker:
    """Moves each track by its velocity and the ego's motion, then pairs it with a detection."""

    def __init__(self, step_seconds: float) -> None:
        self._dt, self._next_id = step_seconds, 0
        self._ids = np.zeros(0, np.int64)
        self._centres, self._velocities = np.zeros((0, 2)), np.zeros((0, 2))
        self._unseen_s = np.zeros(0)

    def update(
        self,
        boxes: np.ndarray,
        scores: np.ndarray,
        motion: np.ndarray,
        velocities: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each detection's id, or UNTRACKED, and its velocity.

        `motion` is the ego's last step. Without `velocities` they are estimated from the tracks.
        """
        self._centres = points_to_ego_frame(self._centres + self._dt * self._velocities, motion)
        self._velocities = rotate(self._velocities, -motion[2])
        self._unseen_s += self._dt
        tracks = self._pair(boxes[:, :2], scores)
        seen = np.flatnonzero(tracks >= 0)
        if velocities is None:
            velocities = np.zeros((len(boxes), 2))
            surprise = (boxes[seen, :2] - self._centres[tracks[seen]]) / self._unseen_s[
                tracks[seen], None
            ]
            velocities[seen] = self._velocities[tracks[seen]] + _VELOCITY_GAIN * surprise
        ids = np.full(len(boxes), UNTRACKED)
        ids[seen] = self._ids[tracks[seen]]
        new = np.flatnonzero((tracks < 0) & (scores >= _START_SCORE))
        ids[new] = self._next_id + np.arange(len(new))
        self._next_id += len(new)

        waiting = self._unseen_s < _PATIENCE_S
        waiting[tracks[seen]] = False
        live = ids != UNTRACKED
        self._ids = np.concatenate([self._ids[waiting], ids[live]])
        self._centres = np.concatenate([self._centres[waiting], boxes[live, :2]])
        self._velocities = np.concatenate([self._velocities[waiting], velocities[live]])
        self._unseen_s = np.concatenate([self._unseen_s[waiting], np.zeros(live.sum())])
        return ids, velocities

    def _pair(self, centres: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The index of each detection's track, or -1. Sure detections choose first."""
        tracks = np.full(len(centres), -1)
        free = np.ones(len(self._ids), bool)
        distances = np.linalg.norm(centres[:, None] - self._centres, axis=-1)
        costs = np.where(
            distances < _GATE_M, distances + self._unseen_s, _GATE_M + _PATIENCE_S + self._dt
        )
        sure = scores >= _START_SCORE
        for group in (sure, ~sure & (scores >= _KEEP_SCORE)):
            rows, columns = np.flatnonzero(group), np.flatnonzero(free)
            i, j = linear_sum_assignment(costs[np.ix_(rows, columns)])
            near = distances[rows[i], columns[j]] < _GATE_M
            tracks[rows[i][near]] = columns[j][near]
            free[columns[j][near]] = False
        return tracks
