"""Puts pedestrians and cyclists in a stretch: standing, in groups, and on tracks."""

import cmath
import math

import numpy as np

from interp_e2e_driving.environments.driving.keys import CLASSES
from interp_e2e_driving.environments.town.streets import people, sizes
from interp_e2e_driving.environments.town.streets.passers_by import TRACK_POINTS, PasserBy
from interp_e2e_driving.environments.town.streets.props import Prop
from interp_e2e_driving.environments.town.streets.stretch import Rank, Stretch

CYCLE_PATH_M = 2.0  # wide enough to turn a bicycle in
_VARIANTS = 1024
_ABREAST_M = 0.8
_STEPS = np.linspace(0, 1, TRACK_POINTS).tolist()
# Metres of kerb for each, where a district is as busy as usual.
_STANDING_EVERY_M = 60.0
_WALKING_EVERY_M = 28.0
_RIDING_EVERY_M = 90.0
_WAITING_EVERY_M = 250.0


def on_pavement(stretch: Stretch, near: float, far: float, busy: float = 1.0) -> None:
    """People between two depths, who mostly go along the street."""
    rng, metres = stretch.rng, busy * stretch.length
    _standing(stretch, near, far, metres)
    for _ in range(stretch.count(stretch.densities.pedestrians * metres / _WALKING_EVERY_M)):
        count = min(_party_size(stretch), max(int((far - near - 0.3) / _ABREAST_M), 1))
        nearest = rng.uniform(near + 0.55, max(far - 0.55 - (count - 1) * _ABREAST_M, near + 0.55))
        length = min(rng.uniform(7, 16), stretch.length)
        start = rng.uniform(stretch.start, stretch.end - length)
        depths = [nearest + _ABREAST_M * place for place in range(count)]
        _set_off(stretch, [_beside(stretch, start, length, depth) for depth in depths], False)
    if far - near > CYCLE_PATH_M:
        riders = stretch.densities.cyclists * metres / _RIDING_EVERY_M
        for _ in range(stretch.count(riders)):
            cyclist(stretch, rng.uniform(near + 1.0, far - 1.0))


def in_the_open(stretch: Stretch, near: float, far: float, busy: float = 1.0) -> None:
    """People between two depths, who go in any direction."""
    rng, metres = stretch.rng, busy * stretch.length
    _standing(stretch, near, far, metres)
    walking = stretch.count(stretch.densities.pedestrians * metres / _WALKING_EVERY_M)
    riding = stretch.count(stretch.densities.cyclists * metres / _RIDING_EVERY_M)
    for cycles in [False] * walking + [True] * riding:
        start, end = (
            stretch.kerb.at(stretch.anywhere(), rng.uniform(near + 1.0, far))[0] for _ in range(2)
        )
        heading = cmath.exp(1j * cmath.phase(end - start))
        length = min(max(abs(end - start), 4.0), 35.0 if cycles else 14.0)
        tracks = [
            [start + heading * complex(length * step, _ABREAST_M * place) for step in _STEPS]
            for place in range(1 if cycles else _party_size(stretch))
        ]
        _set_off(stretch, tracks, cycles)


def cycle_path(stretch: Stretch, depth: float) -> float:
    """A path that starts at `depth`, most often with a rider. Returns the depth behind it."""
    if stretch.chance(0.85 * stretch.densities.cyclists):
        cyclist(stretch, depth + CYCLE_PATH_M / 2 + 0.05)
    return depth + CYCLE_PATH_M + 0.1


def cyclist(stretch: Stretch, depth: float) -> None:
    """Someone who rides along most of the stretch."""
    length = min(stretch.length - 2, 50.0)
    if length > 10:
        _set_off(stretch, [_beside(stretch, stretch.start + 1, length, depth)], True)


def _standing(stretch: Stretch, near: float, far: float, metres: float) -> None:
    rng = stretch.rng
    for _ in range(stretch.count(stretch.densities.pedestrians * metres / _STANDING_EVERY_M)):
        count = rng.choices((1, 2, 3, 4, 6), (10, 4, 2, 1, 0.6))[0]
        radius = 0.0 if count == 1 else rng.uniform(0.3, 0.5) + 0.11 * count
        along, first = stretch.anywhere(), rng.uniform(0, math.tau)
        # People keep to the edges: by the parked cars, or by the wall.
        depth = rng.choice((near + radius, far - 0.9 - radius, rng.uniform(near, far)))
        for member in range(count):
            bearing = first + math.tau * member / count + rng.gauss(0, 0.15)
            place = (along + radius * math.cos(bearing), depth + radius * math.sin(bearing))
            facing = bearing + math.pi + rng.gauss(0, 0.4)
            stretch.put(Rank.PERSON, stretch.draw(_bystander, _VARIANTS), *place, facing)
    for _ in range(stretch.count(stretch.densities.cyclists * metres / _WAITING_EVERY_M)):
        place = (stretch.anywhere(), rng.choice((near + 0.1, rng.uniform(near, far))))
        facing = rng.choice((0, 0, math.pi, -math.pi / 2)) + rng.gauss(0, 0.2)
        stretch.put(Rank.PERSON, stretch.draw(_waiting_cyclist), *place, facing)


def _party_size(stretch: Stretch) -> int:
    return stretch.rng.choices((1, 2, 3), (7, 2.5, 0.8))[0]


def _beside(stretch: Stretch, start: float, length: float, depth: float) -> list[complex]:
    """A track that keeps its distance from the kerb."""
    alongs = [start]
    for _ in _STEPS[1:]:
        alongs.append(stretch.kerb.advance(alongs[-1], depth, length / (TRACK_POINTS - 1)))
    return [stretch.kerb.at(along, depth)[0] for along in alongs]


def _set_off(stretch: Stretch, tracks: list[list[complex]], cycles: bool) -> None:
    rng = stretch.rng
    if cycles:
        pace = (rng.uniform(2.0, 6.5), 1.5, rng.uniform(4.0, 7.0))
    else:
        speed = rng.uniform(2.2, 3.2) if stretch.chance(0.05) else rng.uniform(0.7, 1.7)
        pace = (speed, 0.7, rng.uniform(1.5, 5.0))
    head_start, way, party = rng.uniform(0, 0.5), rng.choice((1, -1)), []
    for track in tracks:
        draw_size = sizes.draw_cyclist_size if cycles else sizes.draw_pedestrian_size
        length, width = draw_size(np.random.default_rng(rng.getrandbits(32)))
        party.append(PasserBy(track[::way], cycles, length / 2, width / 2, *pace, head_start))
    stretch.proposals.parties.append(party)


def _bystander(rng: np.random.Generator) -> Prop:
    length, width = sizes.draw_pedestrian_size(rng)
    figure = people.pedestrian(rng, length, width)
    return Prop(figure, length / 2, width / 2, CLASSES.index("pedestrian"))


def _waiting_cyclist(rng: np.random.Generator) -> Prop:
    length, width = sizes.draw_cyclist_size(rng)
    figure = people.Cyclist(rng, length, width).at(None)
    return Prop(figure, length / 2, width / 2, CLASSES.index("cyclist"))
