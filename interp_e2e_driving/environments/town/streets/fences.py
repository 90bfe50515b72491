"""Kinds of wall, fence and barrier. Most are a length that is repeated in a row."""

import numpy as np

from interp_e2e_driving.environments.town.streets import greenery
from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.props import (
    FOOTING_M,
    legs,
    log_uniform,
    masonry,
    paint,
    posts,
)


def wall(rng: np.random.Generator) -> np.ndarray:
    """From a step to a noise barrier, perhaps with a coping and a pier."""
    half, thick, top = rng.uniform(1.0, 2.5), rng.uniform(0.08, 0.25), log_uniform(rng, 0.35, 3.2)
    stone = masonry(rng)
    pieces = [p.box(0, 0, FOOTING_M, top, half, thick, stone)]
    if rng.random() < 0.4:
        pieces.append(p.box(0, 0, top, top + 0.08, half, thick + 0.05, stone))
    if rng.random() < 0.4:
        pier = thick + rng.uniform(0.03, 0.12)
        pieces.append(
            p.box(pier - half, 0, FOOTING_M, top + rng.uniform(0, 0.5), pier, pier, stone)
        )
    return p.join(pieces)


def wall_corner(rng: np.random.Generator) -> np.ndarray:
    """Two or three walls at right angles. From one side they look like a car's flank and end."""
    half_length, half_width, top = rng.uniform((0.8, 0.5, 0.6), (3.0, 1.4, 2.4))
    thick, stone = rng.uniform(0.04, 0.18), masonry(rng)
    ends = rng.permutation([-half_length, half_length])[: rng.integers(1, 3)]
    return p.join(
        [
            p.box(0, -half_width, FOOTING_M, top, half_length, thick, stone),
            p.box(ends, 0, FOOTING_M, top * rng.uniform(0.8, 1.1), thick, half_width, stone),
        ]
    )


def enclosure(rng: np.random.Generator) -> np.ndarray:
    """Screens or rails on three or four sides: round bins, trolleys, a terrace or a stairwell."""
    half_length, half_width, top = rng.uniform((1.0, 0.6, 0.8), (3.2, 1.6, 1.9))
    screen = paint(rng, passes=rng.choice([0.0, 0.3, 0.6, 0.8]))
    sides, ends = np.array([-half_width, half_width]), np.array([-half_length, half_length])
    return p.join(
        [
            legs(half_length, half_width, top, paint(rng)),
            p.box(0, sides, 0.1, top, half_length, 0.02, screen),
            p.box(ends[: rng.integers(1, 3)], 0, 0.1, top, 0.02, half_width, screen),
        ]
    )


def slat_fence(rng: np.random.Generator) -> np.ndarray:
    return _slats(rng, rng.uniform(0.9, 1.4), 0.08, rng.uniform(0.7, 2.0))


def wire_fence(rng: np.random.Generator) -> np.ndarray:
    half, top = rng.uniform(1.0, 1.8), rng.uniform(0.8, 2.3)
    mesh = p.box(0, 0, 0.05, top, half, 0.01, paint(rng, passes=rng.uniform(0.55, 0.95)))
    return p.join([mesh, posts(0.04 - half, 0, top + 0.08, rng.uniform(0.02, 0.05), paint(rng))])


def walled_fence(rng: np.random.Generator) -> np.ndarray:
    """Railings between piers, on a plinth."""
    half, plinth, top, pier = rng.uniform((1.0, 0.2, 1.1, 0.12), (1.8, 0.9, 2.0, 0.25))
    stone = masonry(rng)
    return p.join(
        [
            p.box(0, 0, FOOTING_M, plinth, half, 0.11, stone),
            p.box(pier - half, 0, FOOTING_M, top + 0.1, pier, pier, stone),
            p.box(0, 0, plinth, top, half, 0.015, paint(rng, passes=rng.uniform(0.3, 0.85))),
        ]
    )


def overgrown_fence(rng: np.random.Generator) -> np.ndarray:
    """A wall or a fence with a hedge behind and over it."""
    half, top, depth = rng.uniform((1.2, 0.4, 0.3), (2.0, 1.5, 0.7))
    front = masonry(rng) if rng.random() < 0.5 else paint(rng, passes=rng.uniform(0.2, 0.8))
    x, tops = np.linspace(-0.7, 0.7, 4) * half, top + rng.uniform(0.1, 1.3, 4)
    green = greenery.leaves(rng, 1.5, 10)
    hedge = p.ellipsoid(x, 0.7 * depth, 0.55 * tops, 0.4 * half, depth, 0.5 * tops, green)
    return p.join([p.box(0, 0, FOOTING_M, top, half, 0.06, front), hedge])


def railing(rng: np.random.Generator) -> np.ndarray:
    """One to three rails on posts."""
    half, top, radius = rng.uniform((0.7, 0.45, 0.018), (1.5, 1.25, 0.05))
    metal, count = paint(rng), rng.integers(1, 4)
    rails = top * np.arange(1, count + 1) / count
    bars = p.box(0, 0, rails - 2 * radius, rails, half, radius, metal)
    return p.join([bars, posts(np.array([-1, 1]) * (half - radius), 0, top, radius, metal)])


def guard_rail(rng: np.random.Generator) -> np.ndarray:
    top, steel = rng.uniform(0.65, 0.85), p.Material(rng.uniform(0.15, 0.5))
    beam = p.box(0, 0, top - 0.31, top, 2.0, 0.04, steel, bevel=0.03)
    return p.join([beam, p.box(np.array([-1, 1]), 0.1, FOOTING_M, top, 0.03, 0.05, steel)])


def concrete_barrier(rng: np.random.Generator) -> np.ndarray:
    half, base, top = rng.uniform((0.8, 0.22, 0.5), (2.2, 0.4, 1.1))
    return p.box(0, 0, -0.1, top, half, base, masonry(rng), rake_side=0.65 * base)


def site_barrier(rng: np.random.Generator) -> np.ndarray:
    """A panel or boards on heavy feet."""
    half, top = rng.uniform(0.8, 1.75), rng.choice([1.0, 1.1, 2.0])
    ends, bright = np.array([-1, 1]) * (half - 0.1), p.Material(0.9, colour=(0.9, 0.3, 0.25))
    return p.join(
        [
            p.box(ends, 0, 0, 0.13, 0.1, 0.35, p.RUBBER),
            posts(ends, 0, top, 0.025, bright),
            p.box(0, 0, 0.25, top, half, 0.015, paint(rng, passes=rng.choice([0, 0.5, 0.85]))),
            p.box(0, 0, 0.75, 1.0, half, 0.02, bright),
        ]
    )


def gate(rng: np.random.Generator) -> np.ndarray:
    """Between two piers, each as thick as a person. It may be open."""
    half, pier, top = rng.uniform((0.6, 0.12, 1.0), (2.0, 0.3, 2.2))
    piers = p.box(np.array([-1, 1]) * (half + pier), 0, FOOTING_M, top, pier, pier, masonry(rng))
    return piers if rng.random() < 0.3 else p.join([piers, _slats(rng, half, 0.1, top - 0.15)])


def _slats(rng: np.random.Generator, half: float, bottom: float, top: float) -> np.ndarray:
    wood, pitch = paint(rng), rng.uniform(0.12, 0.22)
    half_slat = pitch * rng.uniform(0.12, 0.48)
    if rng.random() < 0.6:
        slats = p.box(
            np.arange(pitch / 2 - half, half, pitch), 0, bottom, top, half_slat, 0.012, wood
        )
        rails = np.array([0.25, 0.8]) * top
        slats = p.join([slats, p.box(0, 0.03, rails, rails + 0.07, half, 0.02, wood)])
    else:
        z = np.arange(bottom, top, 1.5 * pitch)
        slats = p.box(0, 0, z, z + 3 * half_slat, half, 0.012, wood)
    return p.join([slats, p.box(0.05 - half, 0.05, FOOTING_M, top + 0.05, 0.05, 0.05, wood)])
