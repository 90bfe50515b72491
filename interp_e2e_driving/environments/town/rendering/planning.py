"""Decides what stands where in one square block of the map."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np
import shapely

from interp_e2e_driving.environments.town.rendering import props
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.utils.boxes import corners

BLOCK_M = 128.0
OVERHANG_M = 34.0  # no prop reaches further than this out of its block
# Props keep this far from driving lanes, so that clipping a corner is not a collision.
CLEARANCE_M = 2.0
SIGNAL_CLEARANCE_M = 1.5

_FURNITURE = (props.litter_bin, props.cabinet, props.bench, props.sign, props.shelter, props.tree)
_FURNITURE_SHARES = (3, 2, 1.5, 2, 0.7, 3)
_GARDEN = (props.tree, props.hedge, props.wall, props.bush, props.cabinet, props.sign)
_GARDEN_SHARES = (4, 3, 2, 2, 0.5, 0.7)


class Site(NamedTuple):
    """A prop, not yet moved to its place."""

    box: tuple[float, float, float, float, float]  # x, y, yaw, half length, half width
    prop: props.Prop


class Plan(NamedTuple):
    """Sites that overlap neither each other nor any paved surface."""

    sites: list[Site]
    footprints: np.ndarray  # a polygon for each


class Frontage:
    """A stretch of the edge of the paved area, with the open ground on its right."""

    def __init__(self, points: np.ndarray) -> None:
        self._points = points[:, 0] + 1j * points[:, 1]
        self._distances = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(self._points)))])
        self.length = float(self._distances[-1])

    def point(self, distance: float) -> complex:
        return complex(np.interp(distance, self._distances, self._points))

    def site(self, prop: props.Prop, distance: float, setback: float) -> Site:
        """A prop that starts `distance` along the edge, and stands `setback` behind it."""
        half_length, half_width = props.extent(prop)
        start, end = self.point(distance), self.point(distance + 2 * half_length)
        yaw = math.atan2((end - start).imag, (end - start).real)
        outwards = complex(-math.sin(yaw), math.cos(yaw))
        centre = (start + end) / 2 + outwards * (setback + half_width)
        return Site((centre.real, centre.imag, yaw, half_length, half_width), prop)


def frontages_of(taken: shapely.Geometry, block: shapely.Geometry) -> list[Frontage]:
    """The edges of `taken` within a block, cut at sharp corners so that props line up."""
    frontages = []
    for ring in shapely.get_rings(shapely.get_parts(shapely.normalize(taken))):
        points = shapely.get_coordinates(ring.segmentize(4.0))
        steps = np.diff(points[:, 0] + 1j * points[:, 1])
        inside = shapely.intersects_xy(block, *((points[1:] + points[:-1]) / 2).T)
        sharp = np.abs(np.angle(steps[1:] * steps[:-1].conj())) > 0.7
        cuts = np.flatnonzero(sharp | (inside[1:] != inside[:-1])) + 1
        for first, last in zip([0, *cuts], [*cuts, len(steps)], strict=True):
            if inside[first]:
                frontages.append(Frontage(points[first : last + 1]))
    return [frontage for frontage in frontages if frontage.length > 3.0]


def _storeys(rng: Random, density: float) -> int:
    return 1 + int(rng.random() ** 1.4 * max(3.0, 5.0 + 5.0 * density))


def _lamps(rng: Random, frontage: Frontage) -> Iterator[Site]:
    spacing = rng.uniform(22.0, 34.0)
    for distance in np.arange(rng.uniform(0.0, spacing), frontage.length - 1, spacing):
        yield frontage.site(props.lamp(rng), distance, 0.05)


def _avenue(rng: Random, frontage: Frontage) -> Iterator[Site]:
    """Some streets are lined with trees of one kind."""
    if rng.random() < 0.3:
        tree, spacing = props.tree(rng), rng.uniform(8.0, 14.0)
        for distance in np.arange(1.0, frontage.length - 5.0, spacing):
            yield frontage.site(tree, distance, 0.2)


def _buildings(rng: Random, frontage: Frontage, layout: Layout) -> Iterator[Site]:
    """A row along the street. Each plot offers smaller buildings in case the first cannot fit."""
    distance = rng.uniform(0.0, 2.0)
    while distance < frontage.length - 6.0:
        here = frontage.point(distance)
        density = float(layout.density(here.real, here.imag))
        central = density > rng.uniform(-0.5, 0.1)
        half_length = rng.uniform(4.0, 11.0 if central else 7.0)
        half_length = min(half_length, (frontage.length - distance) / 2)
        setback = rng.uniform(0.4, 3.0) if central else rng.uniform(3.5, 8.0)
        if rng.random() < 0.88:
            for half_depth, further in ((rng.uniform(4.5, 9.0), 0.0), (3.5, 0.0), (4.0, 2.5)):
                prop = props.building(rng, half_length, half_depth, _storeys(rng, density))
                yield frontage.site(prop, distance, setback + further)
        distance += 2 * half_length + (rng.uniform(0.1, 2.0) if central else rng.uniform(2.0, 8.0))


def _clutter(rng: Random, frontage: Frontage) -> Iterator[Site]:
    distance = rng.uniform(0.0, 3.0)
    while distance < frontage.length - 1.0:
        kinds, shares = rng.choice([(_FURNITURE, _FURNITURE_SHARES), (_GARDEN, _GARDEN_SHARES)])
        site = frontage.site(rng.choices(kinds, shares)[0](rng), distance, rng.uniform(0.1, 0.5))
        yield site
        distance += 2 * site.box[3] + rng.uniform(0.3, 6.0)


def _hinterland(
    rng: Random, block: shapely.Geometry, frontages: list[Frontage], layout: Layout
) -> Iterator[Site]:
    """Buildings and trees that fill the ground behind the streets, and make the skyline."""
    least_x, least_y, most_x, most_y = block.bounds
    yaw = 0.0
    if frontages:
        yaw = max(frontages, key=lambda f: f.length).site(props.wall(rng), 0.0, 0.0).box[2]
    for attempt in range(90):
        x, y = rng.uniform(least_x, most_x), rng.uniform(least_y, most_y)
        if attempt < 25:
            storeys = _storeys(rng, float(layout.density(x, y)) * 2 + 0.3)
            prop = props.building(rng, rng.uniform(5, 13), rng.uniform(5, 10), storeys)
        else:
            prop = props.tree(rng)
        yield Site((x, y, yaw, *props.extent(prop)), prop)


def _signals(
    signals: np.ndarray, block: shapely.Geometry, road: shapely.Geometry
) -> Iterator[Site]:
    """A head on the right of each stop line, and one beyond, which a waiting car can see."""
    grid = np.add.outer(np.arange(-12.0, 12.1, 0.5), 1j * np.arange(-2.0, 12.0, 0.5)).ravel()
    grid = grid[np.argsort(np.abs(grid), kind="stable")]
    poles: list[complex] = []
    for index in np.flatnonzero(shapely.intersects_xy(block, signals[:, 0], signals[:, 1])):
        x, y, yaw = signals[index]
        prop = props.signal(int(index))
        for wanted in (-1.0 + 3.0j, 18.0 + 3.0j):
            spots = complex(x, y) + (wanted + grid) * np.exp(1j * yaw)
            free = spots[~shapely.intersects_xy(road, spots.real, spots.imag)]
            free = free[(np.abs(np.subtract.outer(free, poles)) > 1.2).all(axis=1)]
            if len(free):
                poles.append(free[0])
                yield Site((free[0].real, free[0].imag, yaw + math.pi, 0.15, 0.3), prop)


def first_come(footprints: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The indices of the allowed footprints that overlap no earlier one which was kept."""
    kept = allowed.copy()
    later, earlier = shapely.STRtree(footprints).query(footprints, predicate="intersects")
    for this, other in sorted(zip(later.tolist(), earlier.tolist(), strict=True)):
        if other < this and kept[other]:
            kept[this] = False
    return np.flatnonzero(kept)


def grown(surfaces: np.ndarray | list[shapely.Geometry], margin: float) -> shapely.Geometry:
    return shapely.union_all(surfaces).buffer(margin, quad_segs=3)


def plan_block(layout: Layout, signals: np.ndarray, column: int, row: int) -> Plan:
    """The props of a block, from the map alone. Some may overlap those of the next block."""
    rng = Random(f"{layout.seed} {column} {row}")
    block = shapely.box(*(BLOCK_M * np.array([column, row, column + 1, row + 1])))
    surroundings = block.buffer(OVERHANG_M + 2 * CLEARANCE_M, join_style="mitre")
    nearby = layout.within(surroundings.bounds)
    surfaces = shapely.intersection(layout.surfaces[nearby], surroundings)
    kinds = layout.kinds[nearby]
    driving = shapely.union_all(surfaces[kinds == "driving"])
    shoulders = surfaces[kinds == "shoulder"]
    verges = grown(surfaces[kinds != "driving"], 0.1)
    taken = (grown([driving], CLEARANCE_M) | verges).simplify(0.05)
    road = grown([driving], SIGNAL_CLEARANCE_M + 0.35) | grown(shoulders, 0.5)
    shapely.prepare([taken, road])

    frontages = frontages_of(taken, block)
    sites = list(_signals(signals, block, road))
    signal_count = len(sites)
    sites += [site for frontage in frontages for site in _lamps(rng, frontage)]
    sites += [site for frontage in frontages for site in _buildings(rng, frontage, layout)]
    sites += [site for frontage in frontages for site in _avenue(rng, frontage)]
    sites += [site for frontage in frontages for site in _clutter(rng, frontage)]
    sites += _hinterland(rng, block, frontages, layout)

    footprints = shapely.polygons(corners(np.array([site.box for site in sites])))
    allowed = ~shapely.intersects(taken, footprints)
    allowed &= shapely.contains(block.buffer(OVERHANG_M, join_style="mitre"), footprints)
    allowed[:signal_count] = True  # signals alone may stand on the pavement
    kept = np.union1d(np.arange(signal_count), first_come(footprints, allowed))
    return Plan([sites[index] for index in kept], footprints[kept])
