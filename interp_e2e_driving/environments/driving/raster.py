"""Paints world polygons into a bird's-eye image.

OpenCV's fill also paints every pixel that an outline touches, which at half a metre a pixel makes
a car a quarter wider. Here a pixel is painted exactly when its centre is inside.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.utils.boxes import Pose


@dataclass(frozen=True, eq=False)
class Polygons:
    """Outlines in the world frame, packed for painting."""

    vertices: np.ndarray  # (V, 2)
    starts: np.ndarray  # (N + 1,): polygon i is vertices[starts[i]:starts[i + 1]]
    circles: np.ndarray  # (N, 3): x, y and radius of a circle around each, to skip far ones

    @classmethod
    def of_quads(cls, quads: np.ndarray) -> "Polygons":
        """From (N, 4, 2) corners."""
        return cls._packed(quads.reshape(-1, 2), np.arange(len(quads) + 1) * 4)

    @classmethod
    def of_outlines(cls, outlines: Sequence[np.ndarray]) -> "Polygons":
        """From (K, 2) outlines of any length, convex or not."""
        outlines = [outline for outline in outlines if len(outline) >= 3]
        starts = np.cumsum([0, *(len(outline) for outline in outlines)])
        return cls._packed(np.concatenate([np.empty((0, 2)), *outlines]), starts)

    @classmethod
    def _packed(cls, vertices: np.ndarray, starts: np.ndarray) -> "Polygons":
        vertices = np.ascontiguousarray(vertices, np.float64)
        return cls(vertices, starts, _circles(vertices, starts))

    def paint(self, image: np.ndarray, view: BirdsEye, pose: Pose, colour: ArrayLike) -> None:
        """Paints into the (size, size, 3) uint8 `image`, as seen from the ego at `pose`."""
        window = np.array([*pose[:3], view.obs_range, view.d_behind], np.float64)
        _paint(image, self.vertices, self.starts, self.circles, window, np.array(colour, np.uint8))


@numba.njit(cache=True)
def _circles(vertices: np.ndarray, starts: np.ndarray) -> np.ndarray:
    circles = np.zeros((len(starts) - 1, 3))
    for i in range(len(circles)):
        count = starts[i + 1] - starts[i]
        for k in range(starts[i], starts[i + 1]):
            circles[i, 0] += vertices[k, 0] / count
            circles[i, 1] += vertices[k, 1] / count
        for k in range(starts[i], starts[i + 1]):
            reach = np.hypot(vertices[k, 0] - circles[i, 0], vertices[k, 1] - circles[i, 1])
            circles[i, 2] = max(circles[i, 2], reach)
    return circles


@numba.njit(cache=True)
def _paint(
    image: np.ndarray,
    vertices: np.ndarray,
    starts: np.ndarray,
    circles: np.ndarray,
    window: np.ndarray,
    colour: np.ndarray,
) -> None:
    cos, sin, span = np.cos(window[2]), np.sin(window[2]), window[3]
    ahead, scale = span - window[4], len(image) / span
    scratch = np.empty((3, 16))
    for i in range(len(circles)):
        dx, dy, reach = circles[i, 0] - window[0], circles[i, 1] - window[1], circles[i, 2]
        if abs(dy * cos - dx * sin) > span / 2 + reach:
            continue
        if abs(dx * cos + dy * sin - ahead + span / 2) > span / 2 + reach:
            continue
        count = starts[i + 1] - starts[i]
        if count > scratch.shape[1]:
            scratch = np.empty((3, count))
        for k in range(count):
            dx = vertices[starts[i] + k, 0] - window[0]
            dy = vertices[starts[i] + k, 1] - window[1]
            # Half a pixel less, so that whole numbers are pixel centres.
            scratch[0, k] = (ahead - dx * cos - dy * sin) * scale - 0.5
            scratch[1, k] = (dy * cos - dx * sin + span / 2) * scale - 0.5
        _fill(image, scratch, count, colour)


@numba.njit(cache=True)
def _fill(image: np.ndarray, scratch: np.ndarray, count: int, colour: np.ndarray) -> None:
    """Fills by scan lines. `scratch` holds the vertices' rows, their columns, and spare room."""
    top = bottom = scratch[0, 0]
    for k in range(1, count):
        top, bottom = min(top, scratch[0, k]), max(bottom, scratch[0, k])
    size = len(image)
    for row in range(max(int(np.ceil(top)), 0), min(int(np.ceil(bottom)), size)):
        crossings, before = 0, count - 1
        for k in range(count):
            if (scratch[0, k] <= row) != (scratch[0, before] <= row):
                share = (row - scratch[0, k]) / (scratch[0, before] - scratch[0, k])
                column = scratch[1, k] + share * (scratch[1, before] - scratch[1, k])
                place = crossings
                while place > 0 and scratch[2, place - 1] > column:
                    scratch[2, place] = scratch[2, place - 1]
                    place -= 1
                scratch[2, place] = column
                crossings += 1
            before = k
        for k in range(0, crossings, 2):
            first, last = int(np.ceil(scratch[2, k])), int(np.ceil(scratch[2, k + 1]))
            for pixel in range(max(first, 0), min(last, size)):
                for channel in range(3):
                    image[row, pixel, channel] = colour[channel]
