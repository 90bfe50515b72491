"""Kinds of building, with the detail that lies in a lidar's reach."""

import numpy as np

from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.props import (
    FOOTING_M,
    legs,
    masonry,
    paint,
    posts,
)

_CELLAR_M = -2.0  # a building is level, whatever the ground does
_STOREY_M = 2.9
# A window returns next to nothing, and hides the room.
_PANE = p.GLASS._replace(reflectance=0.008, passes=0.0)


def town_house(rng: np.random.Generator) -> np.ndarray:
    """One of a terrace."""
    if rng.random() < 0.2:
        return _shop(rng)
    return _building(rng, rng.uniform(2.5, 7.0), rng.uniform(2.5, 5.0), rng.integers(2, 6))


def house(rng: np.random.Generator) -> np.ndarray:
    return _building(rng, rng.uniform(3.5, 6.5), rng.uniform(3.5, 5.0), rng.integers(1, 3))


def hall(rng: np.random.Generator) -> np.ndarray:
    """A shop, a works or an office."""
    if rng.random() < 0.2:
        return _shop(rng)
    return _building(rng, rng.uniform(7.0, 13.0), rng.uniform(4.0, 7.0), rng.integers(1, 4))


def _shop(rng: np.random.Generator) -> np.ndarray:
    """A house on piers, with glass or nothing between them, and the goods to be seen inside."""
    half_length, half_width, ceiling = rng.uniform((3.0, 2.0, 2.6), (7.5, 4.0, 3.6))
    stone, pier, count = masonry(rng), rng.uniform(0.12, 0.4), rng.integers(3, 10)
    piers = np.linspace(pier - half_length, half_length - pier, rng.integers(3, 6))
    ends, front = np.array([-1, 1]) * (half_length - 0.1), pier - half_width
    x, y = (rng.uniform(-0.75, 0.75, (count, 2)) * (half_length, half_width)).T
    tops, halves = rng.uniform(0.7, 2.1, count), rng.uniform(0.1, 0.55, (2, count))
    pieces = [
        p.box(0, 0, ceiling, ceiling + rng.uniform(1, 9), half_length, half_width, stone),
        p.box(0, half_width - 0.1, _CELLAR_M, ceiling, half_length, 0.1, stone),
        p.box(ends, 0, _CELLAR_M, ceiling, 0.1, half_width, stone),
        p.box(piers, front, _CELLAR_M, ceiling, pier, pier, stone, corner=pier * rng.integers(2)),
        p.box(x, y, FOOTING_M, tops, halves[0], halves[1], paint(rng)._replace(roughness=0.04)),
    ]
    if rng.random() < 0.7:
        glass = p.GLASS._replace(passes=rng.uniform(0.1, 0.7))
        pieces.append(p.box(0, front, 0, ceiling, half_length, 0.01, glass))
        pieces.append(p.box(0, front, _CELLAR_M, rng.uniform(0.1, 0.8), half_length, 0.1, stone))
    return p.join(pieces)


def shed(rng: np.random.Generator) -> np.ndarray:
    """A hut, a garage, a kiosk or a substation: as large as a van."""
    half_length, half_width, top, eaves = rng.uniform((0.9, 0.8, 1.7, 0), (3.2, 1.7, 2.9, 0.4))
    walls = masonry(rng) if rng.random() < 0.6 else paint(rng)
    ridge, rake = (rng.uniform(0.3, 0.9), half_width) if rng.random() < 0.5 else (0.1, 0.0)
    roof = (top, top + ridge, half_length + eaves, half_width + eaves, paint(rng))
    body = p.box(0, 0, FOOTING_M, top, half_length, half_width, walls)
    return p.join([body, p.box(0, 0, *roof, rake_side=rake)])


def bus_shelter(rng: np.random.Generator) -> np.ndarray:
    half_length, half_width, top = rng.uniform((1.3, 0.55, 2.1), (3.0, 0.9, 2.6))
    frame = paint(rng)
    pane = p.GLASS if rng.random() < 0.7 else frame
    return p.join(
        [
            legs(half_length, half_width, top, frame),
            p.box(0, 0, top, top + 0.12, half_length + 0.15, half_width + 0.2, frame),
            p.box(0, half_width, 0.15, top, half_length, 0.01, pane),
            p.box(-half_length, 0, 0.15, top, 0.01, half_width, pane),
            p.box(
                half_length, 0, 0.2, top, 0.07, half_width, frame if rng.random() < 0.6 else pane
            ),
            p.box(0, half_width - 0.25, 0.42, 0.48, half_length / 2, 0.18, frame),
        ]
    )


def _building(
    rng: np.random.Generator, half_length: float, half_width: float, storeys: int | np.integer
) -> np.ndarray:
    """A core behind a front of piers and bands, between which windows and doors are set back."""
    stone, top, recess = masonry(rng), storeys * _STOREY_M + 0.5, rng.uniform(0.08, 0.45)
    bays = max(round(half_length / rng.uniform(0.9, 1.8)), 2)
    edges, pitch = np.linspace(-half_length, half_length, bays + 1), half_length / bays
    middles, pier = edges[1:] - pitch, pitch * rng.uniform(0.12, 0.6)
    front, face = -half_width, -half_width - recess / 2
    sill, lintel = rng.uniform(0.3, 1.5), rng.uniform(2.1, 2.7)
    door = rng.integers(bays)
    floors = _STOREY_M * np.arange(storeys)
    bands = (floors + lintel, np.minimum(floors + _STOREY_M + 1.0, top))
    ridge, eaves = half_width * rng.choice([0.05, 0.5, 0.9]), rng.uniform(0.1, 0.7)
    roof = (top, top + ridge, half_length + 0.1, half_width + recess + eaves, masonry(rng))
    piers = edges.clip(pier - half_length, half_length - pier)
    pieces = [
        p.box(0, 0, _CELLAR_M, top, half_length, half_width, stone),
        p.box(0, 0, *roof, rake_side=half_width),
        p.box(piers, face, _CELLAR_M, top, pier, recess / 2, stone),
        p.box(np.delete(middles, door), face, _CELLAR_M, sill, pitch, recess / 2, stone),
        p.box(0, face, *bands, half_length, recess / 2, stone),
    ]
    if rng.random() < 0.65:
        pieces.append(p.box(0, front, sill, top - 0.3, half_length - pier, 0.02, _PANE))
    if rng.random() < 0.5:
        pieces.append(posts(half_length - 0.15, front - recess - 0.06, top, 0.05, paint(rng)))
    # Shutters, window boxes, lamps and name plates.
    count = rng.integers(0, 3 * bays)
    x, bottom = rng.uniform(-0.85, 0.85, count) * half_length, rng.uniform(0.3, 2.8, count)
    height, half, depth = rng.uniform((0.15, 0.1, 0.03), (1.2, 0.5, 0.22), (count, 3)).T
    pieces.append(p.box(x, front - recess, bottom, bottom + height, half, depth, paint(rng)))
    for annex, chance in ((_steps, 0.4), (_porch, 0.2), (_bay_window, 0.2), (_balcony, 0.35)):
        if rng.random() < chance:
            x = middles[door if annex in (_steps, _porch) else rng.integers(bays)]
            pieces.append(p.place(annex(rng, stone), x, front - recess))
    return p.join(pieces)


def _steps(rng: np.random.Generator, stone: p.Material) -> np.ndarray:
    treads = np.arange(rng.integers(1, 5), 0, -1)
    half, depths = rng.uniform(0.5, 1.0), 0.14 * (len(treads) + 1 - treads)
    flight = p.box(0, -depths, FOOTING_M, 0.17 * treads, half, depths, stone)
    sides = np.array([-half, half])[: rng.integers(3)]
    cheek = stone if rng.random() < 0.5 else paint(rng, passes=0.7)
    rails = p.box(sides, -depths[-1], 0, 0.17 * treads[0] + 0.8, 0.05, depths[-1], cheek)
    return p.join([flight, rails])


def _porch(rng: np.random.Generator, stone: p.Material) -> np.ndarray:
    half, depth, radius = rng.uniform((0.7, 0.6, 0.05), (1.4, 1.4, 0.22))
    columns = posts(np.array([-half, half]), -depth, 2.4, radius, stone)
    return p.join([columns, p.box(0, -depth / 2, 2.4, 2.6, half + 0.2, depth / 2 + 0.2, stone)])


def _bay_window(rng: np.random.Generator, stone: p.Material) -> np.ndarray:
    half, depth, top = rng.uniform((0.6, 0.3, 1.0), (1.6, 1.0, 3.2))
    return p.box(0, 0, FOOTING_M, top, half, depth, stone, corner=rng.uniform(0, depth / 2))


def _balcony(rng: np.random.Generator, stone: p.Material) -> np.ndarray:
    """A balcony or an awning."""
    half, depth, bottom, height = rng.uniform((0.9, 0.4, 2.2, 0.1), (2.0, 0.8, 3.0, 1.1))
    return p.box(0, -depth, bottom, bottom + height, half, depth, stone)
