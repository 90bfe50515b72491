"""Kinds of street furniture, and of the things left about in yards. None is labelled."""

import numpy as np

from interp_e2e_driving.environments.town.streets import greenery, people
from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.props import (
    FOOTING_M,
    legs,
    log_uniform,
    masonry,
    paint,
    posts,
)

_REFLECTOR = p.Material(reflectance=1.0, colour=(0.85, 0.85, 0.9))


def bollard(rng: np.random.Generator) -> np.ndarray:
    top, radius, material = rng.uniform(0.5, 1.25), log_uniform(rng, 0.03, 0.2), paint(rng)
    ball = radius * rng.uniform(1.0, 1.3)
    knob = p.ellipsoid(0, 0, top, ball, ball, ball, material)
    return p.join([posts(0, 0, top, radius, material), knob])


def lamp(rng: np.random.Generator) -> np.ndarray:
    """A street lamp or a mast, perhaps with a thick foot, a bin or a poster."""
    top, radius, arm = rng.uniform((3.5, 0.04, 0.0), (9.0, 0.15, 1.8))
    metal = paint(rng)
    pieces = [
        posts(0, 0, top, radius, metal),
        p.box(
            0, -arm / 2, top, top + 0.15, 0.12, arm / 2 + 0.2, metal._replace(colour=p.LAMP_COLOUR)
        ),
    ]
    if rng.random() < 0.4:
        pieces.append(posts(0, 0, rng.uniform(0.7, 1.5), 1.6 * radius, metal))
    if rng.random() < 0.35:
        bottom, height, depth, half = rng.uniform((0.5, 0.4, 0.03, 0.15), (1.3, 0.9, 0.2, 0.32))
        pieces.append(p.box(radius + depth, 0, bottom, bottom + height, depth, half, paint(rng)))
    return p.join(pieces)


def sign(rng: np.random.Generator) -> np.ndarray:
    """One to three plates on a post, from knee height to above the head."""
    top, count, yaw = rng.uniform(1.1, 3.3), rng.integers(1, 4), rng.choice([0, 0, np.pi / 2])
    half = rng.uniform(0.14, 0.4)
    z = top - half * (1 + 1.9 * np.arange(count))
    z, widths = z[z > 0.3], half * rng.uniform(0.7, 1.3)
    if rng.random() < 0.5:
        plates = p.ellipsoid(0, 0, z, 0.04, half, half, _REFLECTOR, yaw=yaw)
    else:
        plates = p.box(0, 0, z - 0.8 * half, z + half, 0.04, widths, _REFLECTOR, yaw=yaw)
    return p.join([posts(0, 0, top, rng.uniform(0.025, 0.04), paint(rng)), plates])


def traffic_light(rng: np.random.Generator) -> np.ndarray:
    bottom, metal = rng.uniform(2.0, 2.5), paint(rng)
    head = p.box(
        -0.18, 0, bottom, bottom + 1.0, 0.14, 0.17, p.RUBBER._replace(colour=p.SIGNAL_COLOUR)
    )
    button = p.box(0.12, 0, 0.95, 1.2, 0.06, 0.06, metal)
    return p.join([posts(0, 0, bottom + rng.uniform(1.0, 3.5), 0.07, metal), head, button])


def board(rng: np.random.Generator) -> np.ndarray:
    """A notice or a hoarding on two posts."""
    half, bottom = log_uniform(rng, 0.25, 1.9), rng.uniform(0.2, 1.5)
    top, frame = bottom + rng.uniform(0.5, 1.2) + 0.6 * half, paint(rng)
    panel = p.box(0, 0, bottom, top, half, rng.uniform(0.02, 0.12), paint(rng))
    return p.join([panel, posts(np.array([-0.8, 0.8]) * half, 0, top, 0.035, frame)])


def sandwich_board(rng: np.random.Generator) -> np.ndarray:
    top, half, spread = rng.uniform((0.8, 0.22, 0.15), (1.5, 0.4, 0.35))
    return p.box(0, 0, 0.1, top, half, spread, paint(rng), rake_side=spread - 0.02)


def pillar(rng: np.random.Generator) -> np.ndarray:
    """An advertising pillar, a column or a stele."""
    half, top = log_uniform(rng, 0.15, 0.7), rng.uniform(1.3, 3.4)
    depth = half * rng.choice([1.0, 1.0, 0.4])
    shaft = p.box(0, 0, FOOTING_M, top, half, depth, masonry(rng), corner=depth * rng.integers(2))
    return p.join([shaft, p.ellipsoid(0, 0, top, 1.1 * half, 1.1 * depth, 0.4 * half, paint(rng))])


def cabinet(rng: np.random.Generator) -> np.ndarray:
    half_length, half_width, top = rng.uniform((0.2, 0.13, 0.7), (1.0, 0.35, 1.8))
    return p.box(0, 0, FOOTING_M, top, half_length, half_width, paint(rng), bevel=0.03)


def box_on_a_post(rng: np.random.Generator) -> np.ndarray:
    """A litter bin, a letter box, a parking meter or a hydrant."""
    bottom, height, stem, half, depth = rng.uniform(
        (0.3, 0.3, 0.03, 0.1, 0.1), (1.1, 0.8, 0.1, 0.3, 0.22)
    )
    metal, corner = paint(rng), min(half, depth) * rng.random()
    body = p.box(0, 0, bottom, bottom + height, half, depth, metal, corner=corner, bevel=0.04)
    return p.join([posts(0, 0, bottom, stem, metal), body])


def wheelie_bins(rng: np.random.Generator) -> np.ndarray:
    count, half = rng.choice([1, 1, 2, 3, 4, 6]), rng.uniform(0.2, 0.28)
    x, y = np.arange(count) * (2 * half + rng.uniform(0.1, 0.25)), rng.normal(0, 0.05, count)
    flare = {"rake_front": -0.04, "rake_back": -0.04, "rake_side": -0.05}
    tops, yaw = rng.uniform(0.92, 1.1, count), rng.normal(0, 0.12, count)
    return p.box(x, y, 0.04, tops, half, 1.15 * half, paint(rng), yaw=yaw, corner=0.05, **flare)


def containers(rng: np.random.Generator) -> np.ndarray:
    """Large refuse bins or bottle banks, side by side."""
    count, (half, depth, top) = rng.integers(1, 5), rng.uniform((0.55, 0.4, 1.1), (0.8, 0.8, 1.9))
    x, y = np.arange(count) * (2 * half + rng.uniform(0.05, 0.3)), rng.normal(0, 0.06, count)
    shape = {"corner": rng.uniform(0, depth), "bevel": rng.uniform(0.03, 0.35)}
    return p.box(x, y, rng.choice([0, 0.18]), top, half, depth, paint(rng), **shape)


def skip(rng: np.random.Generator) -> np.ndarray:
    half_length, half_width, top, flare = rng.uniform((0.8, 0.7, 0.8, 0), (1.9, 1.0, 1.7, 0.6))
    rakes = {"rake_front": -flare, "rake_back": -flare}
    tub = p.box(0, 0, 0, top, half_length, half_width, paint(rng), **rakes)
    rim = p.box(0, 0, top - 0.08, top, half_length + flare, half_width + 0.05, paint(rng))
    load = p.ellipsoid(0, 0, top, half_length, half_width, rng.uniform(0.01, 0.5), _rubble(rng))
    return p.join([tub, rim, load])


def cabin(rng: np.random.Generator) -> np.ndarray:
    """A freight container, a site hut or a portable toilet."""
    half_length, half_width = ((3.0, 1.22), (1.5, 1.2), (0.6, 0.6))[rng.integers(3)]
    ribbed = paint(rng)._replace(roughness=0.015)
    return p.box(0, 0, -0.1, rng.uniform(2.2, 2.7), half_length, half_width, ribbed)


def stack(rng: np.random.Generator) -> np.ndarray:
    """Pallets, bricks, crates or firewood."""
    count, (half_length, half_width) = rng.integers(1, 5), rng.uniform(0.35, (0.8, 0.9))
    x, tops = 2.1 * half_length * np.arange(count), rng.uniform(0.3, 1.9, count)
    yaw = rng.normal(0, 0.08, count)
    return p.box(x, 0, -0.1, tops, half_length, half_width, _rubble(rng), yaw=yaw)


def heap(rng: np.random.Generator) -> np.ndarray:
    """Earth, gravel, sacks or boulders."""
    count, size = rng.integers(1, 5), log_uniform(rng, 0.3, 2.0)
    x, y = rng.normal(0, (0.6 * size, 0.25 * size), (count, 2)).T
    halves = size * rng.uniform((0.6, 0.5, 0.4), (1.2, 0.9, 1.0), (count, 3))
    return p.ellipsoid(x, y, 0, halves[:, 0], halves[:, 1], halves[:, 2], _rubble(rng))


def cone(rng: np.random.Generator) -> np.ndarray:
    """A traffic cone or a striped beacon."""
    foot = p.box(0, 0, 0, 0.08, 0.2, 0.2, p.RUBBER)
    if rng.random() < 0.5:
        return p.join([foot, p.box(0, 0, 0.1, rng.uniform(1.1, 1.5), 0.03, 0.14, _REFLECTOR)])
    return p.join(
        [foot, p.rod((0, 0, 0), (0, 0, rng.uniform(0.5, 1)), 0.15, _REFLECTOR, taper=0.2)]
    )


def planter(rng: np.random.Generator) -> np.ndarray:
    half_width, top, growth = rng.uniform((0.2, 0.3, 0.1), (0.8, 0.9, 0.7))
    half_length, corner = half_width * rng.choice([1, 1, 2, 3]), half_width * rng.integers(2)
    tub = p.box(0, 0, FOOTING_M, top, half_length, half_width, masonry(rng), corner=corner)
    green = greenery.leaves(rng, 1.5, 12)
    return p.join(
        [tub, p.ellipsoid(0, 0, top + 0.7 * growth, half_length, half_width, growth, green)]
    )


def bench(rng: np.random.Generator) -> np.ndarray:
    half, wood = rng.uniform(0.6, 1.3), paint(rng, passes=rng.uniform(0, 0.25))
    pieces = [legs(0.85 * half, 0.2, 0.42, paint(rng)), p.box(0, 0, 0.4, 0.46, half, 0.25, wood)]
    if rng.random() < 0.7:
        pieces.append(p.box(0, 0.27, 0.52, rng.uniform(0.75, 0.95), half, 0.025, wood))
    return p.join(pieces)


def cafe_table(rng: np.random.Generator) -> np.ndarray:
    """With chairs, and perhaps an umbrella, open or furled."""
    radius, metal = rng.uniform(0.3, 0.55), paint(rng)
    bearings = np.linspace(0, 2 * np.pi, rng.integers(2, 5), endpoint=False)
    x, y = (radius + 0.25) * np.cos(bearings), (radius + 0.25) * np.sin(bearings)
    chair = p.join(
        [
            p.box(0, 0, 0, 0.42, 0.19, 0.19, metal._replace(passes=0.75)),
            p.box(0, 0, 0.42, 0.46, 0.2, 0.2, metal),
            p.box(0.2, 0, 0.5, 0.85, 0.015, 0.2, metal),
        ]
    )
    pieces = [p.rod((0, 0, 0.7), (0, 0, 0.74), radius, metal), p.place(chair, x, y, bearings)]
    umbrella = rng.integers(3)
    pieces.append(posts(0, 0, 2.4 if umbrella else 0.7, 0.03, metal))
    if umbrella:
        hem, spread = (2.1, rng.uniform(1.0, 1.9)) if umbrella == 1 else (1.0, 0.17)
        pieces.append(p.rod((0, 0, hem), (0, 0, 2.6), spread, paint(rng), taper=0.15))
    return p.join(pieces)


def bicycle_rack(rng: np.random.Generator) -> np.ndarray:
    """Bicycles side by side, or one behind the other. Together they are as large as a car."""
    count, turn = rng.integers(2, 8), rng.choice([np.pi / 2, np.pi / 2, 0.8, 0.15])
    x = np.cumsum(rng.uniform(0.4, 1.0, count))
    yaws = turn + rng.normal(0, 0.12, count) + np.pi * (rng.random(count) < 0.2)
    models = [people.parked_bicycle(rng) for _ in range(2)]
    bicycles = [p.place(models[i % 2], x[i], rng.normal(0, 0.1), yaws[i]) for i in range(count)]
    return p.join([*bicycles, posts(x[::2] + 0.2, 0, 0.85, 0.03, paint(rng))])


def oddment(rng: np.random.Generator) -> np.ndarray:
    """Parts thrown together, for all that has no kind here: machines, sculptures, swings."""
    size = np.array([log_uniform(rng, 0.2, 2.5), log_uniform(rng, 0.2, 1.1), rng.uniform(0.7, 2.6)])
    base, foot = rng.uniform(0.05, 0.5), size * rng.uniform(0.2, 1)
    pieces = [p.box(0, 0, 0, base, foot[0], foot[1], paint(rng))]
    for _ in range(rng.integers(2, 7)):
        here, there = size * rng.uniform((-0.7, -0.7, 0.1), (0.7, 0.7, 0.9), (2, 3))
        halves = size * rng.uniform(0.08, (0.7, 0.7, 0.4))
        material = (paint(rng), paint(rng, 0.5), _rubble(rng))[rng.integers(3)]
        form = rng.integers(3)
        if form == 0:
            turn = {"yaw": rng.choice([0, rng.normal(0, 0.5)]), "pitch": rng.normal(0, 0.1)}
            span = (rng.choice([0, here[2] - halves[2]]), here[2] + halves[2])
            pieces.append(p.box(here[0], here[1], *span, halves[0], halves[1], material, **turn))
        elif form == 1:
            pieces.append(greenery.lumps(here, halves, material))
        else:
            pieces.append(p.rod(here * (1, 1, 0), there, log_uniform(rng, 0.02, 0.2), material))
    return p.join(pieces)


def _rubble(rng: np.random.Generator) -> p.Material:
    return masonry(rng)._replace(roughness=rng.uniform(0.015, 0.07))
