"""Props: things of one piece that stand in a street, and the stock of variants of each kind.

A kind is a function that draws a variant's parts. x runs along the street, and the road lies
towards negative y. Building parts is slow and placing them is fast, so variants are kept.
"""

import functools
import math
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from interp_e2e_driving.environments.town.streets import parts as p

UNLABELLED = -1
VARIANTS = 256  # of each unlabelled kind; every copy is also scaled
HEAD_ROOM_M = 1.9  # what is higher takes no ground, so cars park under trees and roofs
FOOTING_M = -0.4  # the bottom of what must meet a sloping ground
_SOFT_SHARE = 0.85  # of its size that foliage takes, so that other things stand right against it


class Prop(NamedTuple):
    """Parts about the centre of the ground that they take. An actor's label is that box."""

    parts: np.ndarray
    half_length: float
    half_width: float
    label: int = UNLABELLED  # or an index into `keys.CLASSES`


Kind = Callable[[np.random.Generator], np.ndarray | Prop]


@functools.cache
def variant(kind: Kind, number: int) -> Prop:
    """The same prop in every process."""
    made = kind(np.random.default_rng([zlib.crc32(kind.__name__.encode()), number]))
    return made if isinstance(made, Prop) else _measured(made)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A number whose every doubling is as likely."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def masonry(rng: np.random.Generator) -> p.Material:
    """Plaster, brick or rough stone."""
    colour = rng.uniform(0.4, 0.85) * rng.uniform((0.9, 0.7, 0.6), 1.0)
    return p.Material(rng.uniform(0.15, 0.55), 0.0, 0.0, log_uniform(rng, 0.002, 0.03), colour)


def paint(rng: np.random.Generator, passes: float = 0.0) -> p.Material:
    """Metal, plastic or wood, from nearly black to white. `passes` makes a mesh of it."""
    reflectance = log_uniform(rng, 0.05, 0.7)
    return p.Material(reflectance, passes, colour=reflectance**0.5 * rng.uniform(0.5, 1.0, 3))


def posts(
    x: np.ndarray | float, y: np.ndarray | float, top: float, radius: float, material: p.Material
) -> np.ndarray:
    """Upright round posts."""
    foot = np.stack(np.broadcast_arrays(x, y, FOOTING_M), axis=-1)
    return p.rod(foot, np.add(foot, (0, 0, top - FOOTING_M)), radius, material)


def legs(half_length: float, half_width: float, top: float, material: p.Material) -> np.ndarray:
    """A thin post at each corner of a rectangle."""
    x, y = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
    return posts(x * half_length, y * half_width, top, 0.02 + 0.015 * top, material)


def _measured(parts: np.ndarray) -> Prop:
    halves = parts[:, p.HALF_X : p.HALF_Z + 1].T
    level, steep = np.abs(np.cos(parts[:, p.PITCH])), np.abs(np.sin(parts[:, p.PITCH]))
    low = parts[:, p.Z] - halves[0] * steep - halves[2] * level < HEAD_ROOM_M
    firm = np.where(parts[:, p.DENSITY] > 0, _SOFT_SHARE, 1.0)
    along, across = (halves[0] * level + halves[2] * steep) * firm, halves[1] * firm
    cos, sin = np.abs(np.cos(parts[:, p.YAW])), np.abs(np.sin(parts[:, p.YAW]))
    reaches = np.stack([along * cos + across * sin, along * sin + across * cos], axis=1)[low]
    centres = parts[low, p.X : p.Y + 1]
    least, most = (centres - reaches).min(axis=0), (centres + reaches).max(axis=0)
    centred = parts.copy()
    centred[:, p.X : p.Y + 1] -= (least + most) / 2
    return Prop(centred, *((most - least) / 2).tolist())
