"""Lines on the ground, measured by the distance along them."""

from typing import Any

import numpy as np

_SAME_POINT_M = 1e-3
_TANGENT_REACH_M = 0.5
_MAX_MITRE = 2.0


class Polyline:
    """A line through (N, 2) points, without the points that repeat."""

    def __init__(self, points: np.ndarray) -> None:
        points = np.asarray(points, np.float64)
        steps = np.hypot(*np.diff(points, axis=0).T)
        moves = steps > _SAME_POINT_M
        self.points = points[np.concatenate([[True], moves])]
        self.distances = np.concatenate([[0.0], np.cumsum(steps[moves])])
        self.length = float(self.distances[-1])

    def at(self, distances: Any) -> np.ndarray:
        """(..., 2) points at `distances` along the line, held at its ends."""
        x, y = (np.interp(distances, self.distances, axis) for axis in self.points.T)
        return np.stack([x, y], axis=-1)

    def poses(self, distances: Any) -> np.ndarray:
        """(..., 3) of x, y and yaw at `distances` along the line."""
        distances = np.clip(distances, 0, self.length)
        tangent = self.at(distances + _TANGENT_REACH_M) - self.at(distances - _TANGENT_REACH_M)
        yaw = np.arctan2(tangent[..., 1], tangent[..., 0])
        return np.concatenate([self.at(distances), yaw[..., None]], axis=-1)

    def project(self, point: Any) -> tuple[float, float]:
        """How far along the line its nearest place to `point` is, and how far from `point`."""
        if len(self.points) < 2:
            return 0.0, float(np.linalg.norm(self.points[0] - point))
        spans, offsets = np.diff(self.points, axis=0), point - self.points[:-1]
        shares = np.clip((offsets * spans).sum(axis=1) / (spans * spans).sum(axis=1), 0, 1)
        gaps = np.hypot(*(offsets - shares[:, None] * spans).T)
        i = int(np.argmin(gaps))
        along = self.distances[i] + shares[i] * (self.distances[i + 1] - self.distances[i])
        return float(along), float(gaps[i])

    def shifted(self, right: float) -> np.ndarray:
        """(N, 2): the parallel line `right` metres to the right."""
        return self.points + right * self._mitres()

    def strip(self, width: float, overhang: float = 0.0) -> np.ndarray:
        """(N - 1, 4, 2) quads that tile a band along the line, `overhang` longer at each end."""
        if len(self.points) < 2:
            return np.empty((0, 4, 2))
        mitres, points = self._mitres(), self.points.copy()
        points[0] -= overhang * np.array([mitres[0, 1], -mitres[0, 0]])
        points[-1] += overhang * np.array([mitres[-1, 1], -mitres[-1, 0]])
        left, right = points - mitres * width / 2, points + mitres * width / 2
        return np.stack([left[:-1], left[1:], right[1:], right[:-1]], axis=1)

    def _mitres(self) -> np.ndarray:
        """(N, 2) vectors to the right, longer at bends so that a band keeps its width."""
        if len(self.points) < 2:
            return np.zeros((1, 2))
        spans = np.diff(self.points, axis=0)
        normals = spans[:, ::-1] * (-1, 1) / np.hypot(*spans.T)[:, None]
        normals = np.concatenate([normals[:1], normals, normals[-1:]])
        means = (normals[:-1] + normals[1:]) / 2
        return means / np.maximum((means * means).sum(axis=1), _MAX_MITRE**-2)[:, None]
