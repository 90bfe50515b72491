"""The circle round the ego in which traffic is kept, where a setting asks for one."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

RIM_SHARE = 0.8  # of the radius; actors come and go beyond it

_Place = TypeVar("_Place")


class Vicinity(Generic[_Place]):
    """Finds the places near the ego at which an actor can start."""

    def __init__(self, places: Sequence[_Place], points: Sequence[complex], radius: float) -> None:
        self._places, self._points, self._radius = places, np.array(points, complex), radius

    def within(self, ego: complex) -> list[_Place]:
        near = self._gaps(ego) < self._radius
        return [self._places[index] for index in np.flatnonzero(near).tolist()]

    def on_rim(self, ego: complex) -> list[_Place]:
        """The places in the outermost part of the circle."""
        gaps = self._gaps(ego)
        rim = (gaps > RIM_SHARE * self._radius) & (gaps < self._radius)
        return [self._places[index] for index in np.flatnonzero(rim).tolist()]

    def has_left(self, point: complex, ego: complex) -> bool:
        return abs(point - ego) > self._radius

    def _gaps(self, ego: complex) -> np.ndarray:
        return np.abs(self._points - ego)
