"""The upright convex solids that everything above the ground is made of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Colour = tuple[float, float, float]  # red, green, blue in 0..1

# Shapes. A cylinder stands upright, and a wheel's axle runs along the solid's width. Cylinders
# and spheroids have the radius `half_length`; a wheel's is half its height.
BOX, CYLINDER, SPHEROID, WHEEL = range(4)

# Materials. A street's LAMP is plain by day.
PLAIN, FACADE, FOLIAGE, BODYWORK, CABIN, TYRE, SIGNAL, LAMP = range(8)


class Solid(NamedTuple):
    """One solid, in metres and radians."""

    x: float
    y: float
    yaw: float
    half_length: float
    half_width: float
    bottom: float
    top: float
    red: float
    green: float
    blue: float
    shape: int = BOX
    material: int = PLAIN
    rake_front: float = 0.0  # how far a box's top stops short of its front
    rake_back: float = 0.0
    variant: int = 0  # a facade's design, or the index of a signal's state


SOLID = np.dtype([(name, np.float64) for name in Solid._fields])


def as_table(solids: Sequence[Solid]) -> np.ndarray:
    """(N, fields) float64. NumPy joins and filters tables much faster than records."""
    return np.array(solids, dtype=np.float64).reshape(-1, len(Solid._fields))


def as_records(table: np.ndarray) -> np.ndarray:
    """(N,) view of a table, with the fields of `Solid` by name."""
    return table.view(SOLID)[:, 0]
