"""Collects one figure's parts as plain numbers, which is far quicker than a table for each."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from interp_e2e_driving.environments.town.streets import parts
from interp_e2e_driving.environments.town.streets.parts import Material

Point = tuple[float, float, float]
_Option = TypeVar("_Option")


class Sketch:
    """A figure in its own frame. With `pair`, a part is also drawn on the other side."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._random = rng.random
        self._boxes: list[tuple[Any, ...]] = []
        self._ellipsoids: list[tuple[Any, ...]] = []
        self._rods: list[tuple[Any, ...]] = []

    def between(self, low: float, high: float) -> float:
        """A number drawn evenly."""
        return low + (high - low) * self._random()

    def chance(self, share: float) -> bool:
        """True for that share of the calls."""
        return self._random() < share

    def one_of(self, options: Sequence[_Option]) -> _Option:
        """An option drawn evenly."""
        return options[int(self._random() * len(options))]

    def box(
        self,
        along: tuple[float, float],
        heights: tuple[float, float],
        half_width: float,
        material: Material,
        *,
        y: float = 0.0,
        rakes: Point = (0.0, 0.0, 0.0),
        corner: float = 0.0,
        bevel: float = 0.0,
        pair: bool = False,
    ) -> None:
        """`along` is its back and its front, and `rakes` are of its back, front and sides."""
        x, half_length = (along[0] + along[1]) / 2, (along[1] - along[0]) / 2
        top_face = (half_length - (rakes[0] + rakes[1]) / 2, half_width - rakes[2])
        corner = max(min(corner, half_length, half_width, *top_face), 0.0)
        rest = (*heights, half_length, half_width, *rakes, corner, bevel, *_numbers(material))
        self._boxes += [(x, side, *rest) for side in ((y, -y) if pair else (y,))]

    def ellipsoid(
        self, centre: Point, halves: Point, material: Material, *, pitch: float = 0.0
    ) -> None:
        """`halves` are half its length, width and height."""
        self._ellipsoids.append((*centre, *halves, pitch, *_numbers(material)))

    def rod(
        self,
        start: Point,
        end: Point,
        radius: float,
        material: Material,
        *,
        taper: float = 1.0,
        pair: bool = False,
    ) -> None:
        """As `parts.rod`."""
        rest = (radius, taper, *_numbers(material))
        self._rods.append((*start, *end, *rest))
        if pair:
            self._rods.append((start[0], -start[1], start[2], end[0], -end[1], end[2], *rest))

    def table(self) -> np.ndarray:
        """The parts drawn so far: boxes, ellipsoids and rods, each in the order of drawing."""
        tables = []
        if self._boxes:
            numbers, material = _columns(self._boxes)
            names = ("rake_back", "rake_front", "rake_side", "corner", "bevel")
            x, y, bottom, top, half_length, half_width, *rest = numbers
            shape = dict(zip(names, rest, strict=True))
            tables.append(parts.box(x, y, bottom, top, half_length, half_width, material, **shape))
        if self._ellipsoids:
            (x, y, z, length, width, height, pitch), material = _columns(self._ellipsoids)
            tables.append(parts.ellipsoid(x, y, z, length, width, height, material, pitch=pitch))
        if self._rods:
            numbers, material = _columns(self._rods)
            start, end = numbers[:3].T, numbers[3:6].T
            tables.append(parts.rod(start, end, numbers[6], material, taper=numbers[7]))
        return parts.join(tables)


def _numbers(material: Any) -> tuple[float, ...]:
    return (*material[:4], *material.colour)


def _columns(rows: list[tuple[Any, ...]]) -> tuple[np.ndarray, Material]:
    columns = np.array(rows).T
    reflectance, passes, density, roughness = columns[-7:-3]
    return columns[:-7], Material(reflectance, passes, density, roughness, columns[-3:].T)
