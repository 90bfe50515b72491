"""Kinds of plant. Many have the size of a car or of a person, as real ones do."""

import numpy as np

from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.props import (
    FOOTING_M,
    HEAD_ROOM_M,
    log_uniform,
    masonry,
    posts,
)

BARK = p.Material(reflectance=0.3, roughness=0.012, colour=(0.3, 0.22, 0.15))


def leaves(rng: np.random.Generator, thinnest: float, thickest: float) -> p.Material:
    """Foliage whose density, in 1/m, is between the two given."""
    colour = rng.uniform((0.12, 0.28, 0.08), (0.3, 0.48, 0.2))
    density = log_uniform(rng, thinnest, thickest)
    return p.Material(rng.uniform(0.2, 0.5), 0.0, density, rng.uniform(0.01, 0.05), colour)


def lumps(centres: np.ndarray, halves: np.ndarray, material: p.Material) -> np.ndarray:
    """Ellipsoids from their centres and half sizes, each (3,) or (3, N)."""
    (x, y, z), (half_length, half_width, half_height) = centres, halves
    return p.ellipsoid(x, y, z, half_length, half_width, half_height, material)


def bush(rng: np.random.Generator) -> np.ndarray:
    radius = log_uniform(rng, 0.35, 1.7)
    return _thicket(rng, radius, radius * rng.uniform(0.7, 1.0), radius * rng.uniform(1.2, 2.8))


def shrubbery(rng: np.random.Generator) -> np.ndarray:
    """Bushes grown together to the size of a car or a van."""
    return _thicket(rng, rng.uniform(1.5, 3.0), rng.uniform(0.7, 1.3), rng.uniform(1.0, 2.6))


def wild_hedge(rng: np.random.Generator) -> np.ndarray:
    return _thicket(rng, rng.uniform(1.2, 2.4), rng.uniform(0.5, 1.1), log_uniform(rng, 1.0, 3.8))


def clipped_hedge(rng: np.random.Generator) -> np.ndarray:
    """A length of hedge, which may be repeated in a row."""
    return _clipped(rng, rng.uniform(1.0, 2.2), rng.uniform(0.25, 0.7), rng.uniform(0.5, 2.5), 0.1)


def hedge_block(rng: np.random.Generator) -> np.ndarray:
    """A clipped hedge that stands alone, with a car's outline."""
    size = rng.uniform((1.2, 0.5, 0.8), (2.8, 1.1, 2.1))
    return _clipped(rng, size[0], size[1], size[2], rng.uniform(0.1, 0.5))


def topiary(rng: np.random.Generator) -> np.ndarray:
    """A column, a cone or a ball on a stem, about as tall as a person."""
    height, radius, green = rng.uniform(1.0, 2.6), rng.uniform(0.2, 0.55), leaves(rng, 4, 20)
    forms = (
        lambda: p.ellipsoid(0, 0, height / 2, radius, radius, height / 2, green),
        lambda: p.rod((0, 0, 0.1), (0, 0, height), radius, green, taper=rng.uniform(0.1, 0.7)),
        lambda: p.ellipsoid(0, 0, height - radius, radius, radius, radius, green),
    )
    return p.join([posts(0, 0, height / 1.3, 0.03, BARK), forms[rng.integers(3)]()])


def tall_grass(rng: np.random.Generator) -> np.ndarray:
    """Tufts of grass, weeds or flowers."""
    count, spread = rng.integers(2, 9), rng.uniform((0.4, 0.2), (2.5, 1.0))
    x, y = (rng.uniform(-1, 1, (count, 2)) * spread).T
    height = log_uniform(rng, 0.25, 1.3) * rng.uniform(0.5, 1.0, count)
    radii = rng.uniform(0.2, 0.8, (2, count))
    return p.ellipsoid(x, y, 0, radii[0], radii[1], height, leaves(rng, 0.7, 5))


def bed(rng: np.random.Generator) -> np.ndarray:
    """A planted bed or a patch of scrub, several metres across. It may have a stone edge."""
    half_length, half_width = rng.uniform(2.0, 7.0), rng.uniform(1.0, 3.5)
    count, height = int(5 + 1.6 * half_length * half_width), log_uniform(rng, 0.4, 2.0)
    bearings, out = rng.uniform(0, 2 * np.pi, count), np.sqrt(rng.random(count))
    x, y = (half_length - 0.5) * out * np.cos(bearings), (half_width - 0.5) * out * np.sin(bearings)
    tops = height * (1.2 - 0.7 * out**2) * rng.lognormal(0, 0.3, count)
    green = leaves(rng, 0.7, 4)
    green = green._replace(density=np.multiply(green.density, rng.lognormal(0, 0.5, count)))
    radii = rng.uniform(0.4, 1.1, (2, count))
    plants = p.ellipsoid(x, y, 0.3 * tops, radii[0], radii[1], 0.7 * tops, green)
    edge = (FOOTING_M, rng.uniform(0.1, 0.55), half_length, half_width, masonry(rng))
    return p.join([plants, p.box(0, 0, *edge, corner=half_width * rng.random())[: rng.integers(2)]])


def street_tree(rng: np.random.Generator) -> np.ndarray:
    """A tree with room under it."""
    return _tree(rng, rng.uniform(HEAD_ROOM_M + 0.4, 4.5), rng.uniform(1.5, 4.5))


def low_tree(rng: np.random.Generator) -> np.ndarray:
    """A garden tree whose crown hangs to the height of a car's roof, or lower."""
    return _tree(rng, rng.uniform(0.5, 2.0), rng.uniform(0.9, 2.6))


def sapling(rng: np.random.Generator) -> np.ndarray:
    """A young tree between stakes."""
    bearings = np.linspace(0, 2 * np.pi, rng.integers(1, 5), endpoint=False) + rng.uniform(0, 6)
    reach, top = rng.uniform(0.15, 0.4), rng.uniform(0.9, 2.0)
    stakes = posts(reach * np.cos(bearings), reach * np.sin(bearings), top, 0.04, BARK)
    return p.join([_tree(rng, rng.uniform(1.6, 2.6), rng.uniform(0.5, 1.1)), stakes])


def conifer(rng: np.random.Generator) -> np.ndarray:
    radius, skirt = rng.uniform(0.8, 2.4), rng.uniform(0.1, 2.6)
    top = skirt + radius * rng.uniform(2.5, 5.0)
    crown = p.rod((0, 0, skirt), (0, 0, top), radius, leaves(rng, 1, 5), taper=0.08)
    return p.join([posts(0, 0, top / 2, 0.08 * radius, BARK), crown])


def _thicket(
    rng: np.random.Generator, half_length: float, half_width: float, height: float
) -> np.ndarray:
    """Lumps of foliage with stray shoots."""
    count = int(3 + 2.5 * half_length)
    radii = half_width * rng.uniform(0.5, 1.0, (2, count))
    x = np.linspace(-1, 1, count) * (half_length - radii[0] / 2) * rng.uniform(0.7, 1.0, count)
    y = rng.uniform(-1, 1, count) * (half_width - radii[1])
    tops = height * rng.uniform(0.55, 1.0, count)
    green = leaves(rng, 1.2, 10)
    body = p.ellipsoid(x, y, 0.45 * tops, radii[0], radii[1], 0.55 * tops, green)
    shoots = lumps(
        np.stack([x, y, 0.8 * tops]) + rng.normal(0, 0.25 * half_width, (3, count)),
        half_width * rng.uniform(0.15, 0.5, (3, count)),
        green._replace(density=rng.uniform(0.6, 2.5)),
    )
    return p.join([body, shoots[: rng.integers(count + 1)]])


def _clipped(
    rng: np.random.Generator, half_length: float, half_width: float, top: float, rounding: float
) -> np.ndarray:
    green, bottom = leaves(rng, 3, 25), rng.choice([FOOTING_M, FOOTING_M, 0.2])
    shape = {"corner": rounding, "bevel": rng.uniform(0, 0.4) * min(half_width, top)}
    shape["rake_side"] = rng.uniform(0, 0.25) * half_width
    body = p.box(0, 0, bottom, top, half_length, half_width, green, **shape)
    count = rng.integers(0, 5)
    at = rng.uniform((-0.7, -0.6, 0.5), (0.7, 0.6, 1.0), (count, 3)) * (
        half_length,
        half_width,
        top,
    )
    growth = lumps(at.T, rng.uniform(0.15, 0.4, (3, count)), green._replace(density=2.5))
    return p.join([body, growth])


def _tree(rng: np.random.Generator, clearance: float, radius: float) -> np.ndarray:
    """A leaning trunk, limbs, and a clump of leaves or bare twigs on each limb."""
    count, girth = rng.integers(4, 9), radius * rng.uniform(0.04, 0.11)
    fork = np.array([*rng.normal(0, 0.04 * clearance, 2), clearance + 0.3 * girth + 0.15])
    bearings, out = rng.uniform(0, 2 * np.pi, count), radius * rng.uniform(0.1, 0.7, count)
    halves = radius * rng.uniform(0.3, 0.6, (3, count))
    z = clearance + halves[2] + radius * rng.uniform(0, 1.1, count) ** 2
    ends = np.stack([out * np.cos(bearings), out * np.sin(bearings), z], axis=1)
    return p.join(
        [
            p.rod((0, 0, FOOTING_M), fork, girth, BARK, taper=0.8),
            p.rod(fork, ends[:4], 0.45 * girth, BARK, taper=0.4),
            lumps(ends.T, halves, leaves(rng, 0.25, 3)),
        ]
    )
