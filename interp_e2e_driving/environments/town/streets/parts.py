"""The table of parts that everything in a street is built from: (N, COLUMNS) float32.

Metres and radians; x forward, y to the right, yaw clockwise seen from above, and z up from the
ground. Every number that a constructor takes may be an array: they broadcast, and give a row each.

    shrub = join([rod((0, 0, 0), (0, 0, 0.5), 0.04), ellipsoid(0, 0, 1, 0.8, 0.8, 0.6, LEAVES)])
    row_of_shrubs = place(shrub, x=np.arange(0, 20, 4), y=7.0)
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

BOX, ELLIPSOID, ROD = range(3)

COLUMNS = 26
KIND, X, Y, Z = range(4)  # the centre
YAW, PITCH, ROLL = range(4, 7)  # pitch lifts the front, and roll lowers the right side
HALF_X, HALF_Y, HALF_Z = range(7, 10)  # along the part's own axes; a rod runs along its x
RAKE_FRONT, RAKE_BACK, RAKE_SIDE, CORNER, BEVEL = range(10, 15)  # see `box`
TAPER = 15  # a rod's radius at its end, over that at its start
REFLECTANCE, PASSES, DENSITY, ROUGHNESS, RED, GREEN, BLUE = range(16, 23)  # see `Material`
FOOT_X, FOOT_Y = 23, 24  # where the ground is taken that z counts from
OWNER = 25  # the id of the actor that the part belongs to, or NOBODY
NOBODY = -1


class Material(NamedTuple):
    """What a part does to a ray. A field may be an array, with a value for each part."""

    # 0.02 is black gloss paint, 0.1 asphalt or a tyre, 0.3 masonry, 0.6 white paint, 1 a sign.
    # Weak returns are lost, more so at grazing angles and far away.
    reflectance: ArrayLike = 0.3
    passes: ArrayLike = 0.0  # the share of rays that go through as if the part were not there
    density: ArrayLike = 0.0  # 1/m: if above 0, rays end inside at this rate, or come out again
    roughness: ArrayLike = 0.0  # m: the standard deviation of the surface along a ray
    colour: ArrayLike = (0.5, 0.5, 0.5)  # (3,) or (N, 3): red, green and blue in 0..1


# By these colours the camera knows the heads of street lamps and of traffic lights.
LAMP_COLOUR, SIGNAL_COLOUR = (0.7, 0.7, 0.68), (0.07, 0.075, 0.07)

PLAIN = Material()
GLASS = Material(reflectance=0.03, passes=0.8, colour=(0.1, 0.13, 0.16))
LEAVES = Material(reflectance=0.35, density=2.5, colour=(0.2, 0.4, 0.15))
RUBBER = Material(reflectance=0.08, colour=(0.05, 0.05, 0.05))


def box(
    x: ArrayLike,
    y: ArrayLike,
    bottom: ArrayLike,
    top: ArrayLike,
    half_length: ArrayLike,
    half_width: ArrayLike,
    material: Material = PLAIN,
    *,
    yaw: ArrayLike = 0.0,
    pitch: ArrayLike = 0.0,
    roll: ArrayLike = 0.0,
    rake_front: ArrayLike = 0.0,
    rake_back: ArrayLike = 0.0,
    rake_side: ArrayLike = 0.0,
    corner: ArrayLike = 0.0,
    bevel: ArrayLike = 0.0,
) -> np.ndarray:
    """Boxes, turned about their centres. The half sizes are those of the bottom face.

    A rake is how far the top face stops short of the bottom face on that side; a negative one
    overhangs. `corner` is the radius of the four upright edges, which follow the rakes, and
    `bevel` is how much is cut off the four upper edges, at 45 degrees.
    """
    half_height = np.subtract(top, bottom) / 2
    shape = (half_length, half_width, half_height, rake_front, rake_back, rake_side, corner, bevel)
    return _table((BOX, x, y, np.add(bottom, half_height), yaw, pitch, roll, *shape), material)


def ellipsoid(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    half_length: ArrayLike,
    half_width: ArrayLike,
    half_height: ArrayLike,
    material: Material = PLAIN,
    *,
    yaw: ArrayLike = 0.0,
    pitch: ArrayLike = 0.0,
    roll: ArrayLike = 0.0,
) -> np.ndarray:
    """Ellipsoids with their centres at (x, y, z)."""
    shape = (half_length, half_width, half_height)
    return _table((ELLIPSOID, x, y, z, yaw, pitch, roll, *shape), material)


def rod(
    start: ArrayLike,
    end: ArrayLike,
    radius: ArrayLike,
    material: Material = PLAIN,
    *,
    taper: ArrayLike = 1.0,
) -> np.ndarray:
    """Cylinders with flat ends, between points (..., 3). `taper` in 0..1 narrows the `end`."""
    start, end = np.asarray(start, np.float64), np.asarray(end, np.float64)
    centre, half = (start + end) / 2, (end - start) / 2
    level = np.hypot(half[..., 0], half[..., 1])
    turn = (np.arctan2(half[..., 1], half[..., 0]), np.arctan2(half[..., 2], level), 0.0)
    shape = (np.hypot(level, half[..., 2]), radius, radius, 0.0, 0.0, 0.0, 0.0, 0.0, taper)
    return _table((ROD, centre[..., 0], centre[..., 1], centre[..., 2], *turn, *shape), material)


def join(tables: Sequence[np.ndarray]) -> np.ndarray:
    """One table of several, or of none."""
    return np.concatenate([np.zeros((0, COLUMNS), np.float32), *tables])


def place(
    parts: np.ndarray,
    x: ArrayLike,
    y: ArrayLike,
    yaw: ArrayLike = 0.0,
    owner: ArrayLike = NOBODY,
) -> np.ndarray:
    """A copy of a figure at each pose, one after the other.

    A copy stands as one piece on the ground at its (x, y). A part that was never placed stands
    on the ground under its own centre, which suits the stretches of a long wall or hedge.
    """
    poses = [np.ravel(value) for value in np.broadcast_arrays(x, y, yaw, owner)]
    copies = np.tile(parts, (len(poses[0]), 1))
    return place_each(copies, *(np.repeat(value, len(parts)) for value in poses))


def place_each(
    parts: np.ndarray, x: ArrayLike, y: ArrayLike, yaw: ArrayLike, owner: ArrayLike = NOBODY
) -> np.ndarray:
    """Like `place`, with a pose (N,) for each part: many different figures in one call."""
    placed = parts.copy()
    cos, sin = np.cos(yaw), np.sin(yaw)
    placed[:, X] = x + cos * parts[:, X] - sin * parts[:, Y]
    placed[:, Y] = y + sin * parts[:, X] + cos * parts[:, Y]
    placed[:, YAW] += yaw
    placed[:, FOOT_X], placed[:, FOOT_Y], placed[:, OWNER] = x, y, owner
    return placed


def _table(leading: tuple[ArrayLike, ...], material: Material) -> np.ndarray:
    """Rows whose first columns are `leading`."""
    colour = np.asarray(material.colour)
    shape = np.broadcast(*leading, *material[:4], colour[..., 0]).shape
    table = np.zeros((*shape, COLUMNS), np.float32)
    for column, value in (*enumerate(leading), *enumerate(material[:4], REFLECTANCE)):
        table[..., column] = value
    table[..., RED : BLUE + 1] = colour
    table[..., FOOT_X : FOOT_Y + 1] = table[..., X : Y + 1]
    table[..., OWNER] = NOBODY
    return table.reshape(-1, COLUMNS)
