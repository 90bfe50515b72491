"""Buildings, plants and street furniture, each as a list of solids.

A prop is built about the origin. The street runs along x, on the side of negative y.
"""

import colorsys
import math
from random import Random

from interp_e2e_driving.environments.town.rendering.solids import (
    CYLINDER,
    FACADE,
    FOLIAGE,
    LAMP,
    SIGNAL,
    SPHEROID,
    Colour,
    Solid,
)

Prop = list[Solid]

STEEL = (0.33, 0.35, 0.37)
BARK = (0.3, 0.22, 0.15)
WALLS = (
    (0.62, 0.3, 0.22),
    (0.45, 0.25, 0.2),
    (0.85, 0.78, 0.6),
    (0.88, 0.87, 0.83),
    (0.58, 0.58, 0.6),
    (0.82, 0.62, 0.3),
    (0.45, 0.58, 0.7),
    (0.55, 0.68, 0.55),
    (0.82, 0.56, 0.52),
    (0.3, 0.33, 0.38),
)
ROOFS = ((0.55, 0.24, 0.17), (0.24, 0.25, 0.29), (0.38, 0.28, 0.22), (0.27, 0.42, 0.38))


def _varied(rng: Random, colours: tuple[Colour, ...]) -> Colour:
    red, green, blue = (value + rng.uniform(-0.06, 0.06) for value in rng.choice(colours))
    return red, green, blue


def _bright(rng: Random) -> Colour:
    return colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.55, 0.9), rng.uniform(0.5, 0.9))


def _leaves(rng: Random) -> Colour:
    hue = rng.uniform(0.03, 0.14) if rng.random() < 0.15 else rng.uniform(0.2, 0.38)
    return colorsys.hsv_to_rgb(hue, rng.uniform(0.55, 0.75), rng.uniform(0.3, 0.55))


def _post(radius: float, top: float, colour: Colour, x: float = 0.0) -> Solid:
    return Solid(x, 0, 0, radius, radius, 0, top, *colour, CYLINDER)


def _clump(radius: float, bottom: float, top: float, colour: Colour) -> Solid:
    return Solid(0, 0, 0, radius, radius, bottom, top, *colour, SPHEROID, FOLIAGE)


def building(rng: Random, half_length: float, half_depth: float, storeys: int) -> Prop:
    """Walls under a gabled roof, a narrower upper part, or a flat roof."""
    top = 0.9 + 3.0 * storeys
    colour, design = _varied(rng, WALLS), rng.getrandbits(24)
    walls = Solid(0, 0, 0, half_length, half_depth, 0, top, *colour, material=FACADE)
    walls = walls._replace(variant=design)
    if storeys <= 3 and rng.random() < 0.7:
        yaw, run, ridge = rng.choice(
            [(0.0, half_length, half_depth), (math.pi / 2, half_depth, half_length)]
        )
        peak = top + min(run * rng.uniform(0.5, 0.9), 4.5)
        roof = Solid(0, 0, yaw, run, ridge, top, peak, *_varied(rng, ROOFS))
        return [walls, roof._replace(rake_front=run, rake_back=run)]
    if rng.random() < 0.5:
        share = rng.uniform(0.4, 0.75)
        upper = walls._replace(
            x=rng.choice([-1, 0, 1]) * half_length * (1 - share),
            half_length=half_length * share,
            half_width=half_depth * rng.uniform(0.6, 1.0),
            bottom=top,
            top=top + 3.0 * rng.randint(1, 3),
        )
        return [walls, upper]
    return [walls]


def tree(rng: Random) -> Prop:
    """A trunk under a round or a slender crown."""
    slender = rng.random() < 0.3
    radius = rng.uniform(0.9, 1.4) if slender else rng.uniform(1.5, 2.6)
    bottom = rng.uniform(2.1, 3.0)
    height = radius * (rng.uniform(4.0, 6.0) if slender else rng.uniform(1.6, 2.2))
    trunk = _post(rng.uniform(0.14, 0.3), bottom + height / 3, BARK)
    return [trunk, _clump(radius, bottom, bottom + height, _leaves(rng))]


def bush(rng: Random) -> Prop:
    """A shrub, half sunk into the ground."""
    height = rng.uniform(0.7, 1.7)
    return [_clump(rng.uniform(0.6, 1.3), -height / 2, height, _leaves(rng))]


def hedge(rng: Random) -> Prop:
    """A clipped hedge. Some are about the size of a car."""
    size = (rng.uniform(1.5, 5.0), rng.uniform(0.35, 0.8), 0, rng.uniform(0.8, 1.8))
    return [Solid(0, 0, 0, *size, *_leaves(rng), material=FOLIAGE)]


def wall(rng: Random) -> Prop:
    """A garden wall."""
    return [Solid(0, 0, 0, rng.uniform(2, 5), 0.15, 0, rng.uniform(0.6, 2), *_varied(rng, WALLS))]


def lamp(rng: Random) -> Prop:
    """A street lamp."""
    top = rng.uniform(5.5, 7.5)
    head = Solid(0, -0.5, 0, 0.14, 0.7, top, top + 0.15, 0.7, 0.7, 0.68, material=LAMP)
    return [_post(0.1, top, STEEL), head]


def sign(rng: Random) -> Prop:
    """A coloured board on a post, facing along the street."""
    half = rng.uniform(0.35, 0.7)
    return [_post(0.06, 2.2, STEEL), Solid(0, 0, 0, 0.04, half, 2.2, 2.2 + 2 * half, *_bright(rng))]


def litter_bin(rng: Random) -> Prop:
    """A round bin."""
    return [_post(rng.uniform(0.25, 0.4), rng.uniform(0.85, 1.15), _bright(rng))]


def cabinet(rng: Random) -> Prop:
    """Anything from a utility cabinet to a skip or a kiosk."""
    half = rng.uniform(0.4, 1.5)
    return [Solid(0, 0, 0, half, half * 0.55, 0, rng.uniform(1.1, 1.3 + half), *_bright(rng))]


def bench(rng: Random) -> Prop:
    """A seat with a back."""
    colour = _varied(rng, ROOFS)
    return [
        Solid(0, 0, 0, 0.9, 0.25, 0, 0.45, *colour),
        Solid(0, 0.3, 0, 0.9, 0.05, 0, 0.9, *colour),
    ]


def shelter(rng: Random) -> Prop:
    """A bus shelter with a poster at one end."""
    return [
        Solid(0, 0.7, 0, 2.0, 0.05, 0, 2.3, 0.45, 0.58, 0.62),
        Solid(1.95, 0, 0, 0.05, 0.7, 0, 2.3, *_bright(rng)),
        _post(0.05, 2.3, STEEL, x=-1.9),
        Solid(0, 0, 0, 2.1, 0.8, 2.3, 2.45, *_bright(rng)),
    ]


def signal(index: int) -> Prop:
    """The head that shows state number `index` towards positive x, on its pole."""
    head = Solid(0, 0, 0, 0.15, 0.3, 2.5, 4.3, 0.07, 0.07, 0.07, material=SIGNAL, variant=index)
    return [_post(0.09, 2.5, STEEL), head]


def extent(prop: Prop) -> tuple[float, float]:
    """The half length and half width of a box about the origin that holds a prop."""
    reaches = [
        (abs(s.x) + s.half_width, abs(s.y) + s.half_length)
        if s.yaw  # the only turn within a prop is a right angle
        else (abs(s.x) + s.half_length, abs(s.y) + s.half_width)
        for s in prop
    ]
    return max(x for x, _ in reaches), max(y for _, y in reaches)


def placed(prop: Prop, x: float, y: float, yaw: float) -> Prop:
    """A prop moved to a pose in the world."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    return [
        Solid(x + s.x * cos - s.y * sin, y + s.x * sin + s.y * cos, yaw + s.yaw, *s[3:])
        for s in prop
    ]
