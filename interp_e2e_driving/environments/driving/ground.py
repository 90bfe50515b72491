"""Finds the ground in a scan."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Surface:
    """The ground in the ego frame."""

    def elevation(self, places: np.ndarray) -> np.ndarray:
        """The ground's z (...) at (..., 2) `places`."""
        return np.zeros(np.shape(places)[:-1])


def find(points: np.ndarray) -> tuple[np.ndarray, Surface]:
    """The (4, 4) move that levels (N, 3) `points`, and the ground after it."""
    move, near = np.eye(4), points[np.hypot(points[:, 0], points[:, 1]) < 15]
    if len(near):
        move[2, 3] = -np.quantile(near[:, 2], 0.15)
    return move, Surface()
