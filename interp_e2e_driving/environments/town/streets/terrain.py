"""One episode's ground: hills, camber, kerbs, and grass, banks and ditches beside the road.

Its height is a function of the place. It is kept as a raster around the ego, which is drawn
again when the ego has moved on.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.streets.caster import (
    FAR,
    MOST_RAYS,
    NO_PART,
    RangeImage,
    Rays,
    kernel,
    luck,
    shade,
)
from interp_e2e_driving.utils.boxes import corners

CELL_M = 0.25
_ROAM_M = 16.0  # how far the ego may leave a raster's middle
_MARGIN_M = 3.0  # at the rim, where the nearest road may lie outside the raster
_AZIMUTHS = 600  # along which the ground is followed: a cell apart at 24 m
_CAMBER_M = 3.5  # the road rises for this far from its edge
_WAVES = 8
_SOIL, _ROAD, _PAVEMENT = range(3)
_GROUND, _GRASS, _REFLECTANCE, _HILLS = range(4)  # the raster's layers
_HILL_WAVES, _LUMP_WAVES, _BANK_WAVES, _GRASS_WAVES = range(4)


class Relief(NamedTuple):
    """An episode's kind of ground, in metres. A size that varies is a standard deviation."""

    slope: float = 0.0  # of the hills, as a share
    camber: float = 0.0  # as a share
    kerb: float = 0.0
    lumps: float = 0.0  # of the soil; hard surfaces have a tenth
    bank: float = 0.0  # up or down
    bank_width: float = 5.0
    verge: float = 1.0  # from a hard surface to a bank or ditch
    ditch: float = 0.0
    grass: float = 0.0  # its height
    asphalt: float = 0.15  # its reflectance


def draw_relief(rng: np.random.Generator) -> Relief:
    """Mostly the flat ground of a town, and at times that of a hillside or a country road."""
    rough = rng.random() < 0.35
    grass = rng.choice([(0.02, 0.1), (0.1, 0.45), (0.45, 1.0)], p=(0.65, 0.25, 0.1))  # up to scrub
    return Relief(
        slope=rng.uniform(0.03, 0.08) if rng.random() < 0.15 else rng.uniform(0.0, 0.025),
        camber=rng.uniform(0.0, 0.035),
        kerb=0.0 if rng.random() < 0.2 else rng.uniform(0.04, 0.16),
        lumps=rng.uniform(0.03, 0.14) if rough else rng.uniform(0.01, 0.06),
        bank=rng.uniform(0.3, 1.6) if rough else rng.uniform(0.0, 0.3),
        bank_width=rng.uniform(2.5, 7.0),
        verge=rng.uniform(0.3, 2.5),
        ditch=rng.uniform(0.2, 0.9) if rough and rng.random() < 0.5 else 0.0,
        grass=rng.uniform(*grass),
        asphalt=0.04 if rng.random() < 0.07 else rng.uniform(0.1, 0.3),  # a wet road is dark
    )


class Terrain:
    """Rays go `reach` metres.

    `paved` (K, 5) are boxes of hard surface besides the map's, and `bays` those at road level.
    """

    def __init__(
        self,
        layout: Layout,
        paved: np.ndarray,
        bays: np.ndarray,
        relief: Relief,
        reach: float,
        rng: np.random.Generator,
    ) -> None:
        self._layout, self._paved, self._bays = layout, paved, bays
        self.relief, self.reach = relief, reach
        spans = np.log([(70, 500), (3.5, 14), (25, 120), (3, 40)])  # wavelengths in m
        lengths = np.exp(rng.uniform(spans[:, :1], spans[:, 1:], (len(spans), _WAVES)))
        bearings, self._phases = rng.uniform(0, math.tau, (2, *lengths.shape))
        self._numbers = math.tau / lengths * np.stack([np.cos(bearings), np.sin(bearings)])
        self._sizes = np.full(lengths.shape, math.sqrt(2 / _WAVES))
        self._sizes[_HILL_WAVES] *= lengths[_HILL_WAVES] / math.tau
        self._middle = np.full(2, np.inf)
        self._corner, self._raster = np.zeros(2), np.zeros((2, 2, 4), np.float32)

    def follow(self, x: float, y: float, yaw: float) -> None:
        """Makes sure that the raster holds all within reach of the ego at this pose."""
        if np.abs(self._middle - (x, y)).max() <= _ROAM_M:
            return
        self._middle = np.round((x, y) + 0.9 * _ROAM_M * np.array([math.cos(yaw), math.sin(yaw)]))
        half = math.ceil(self.reach + _ROAM_M + _MARGIN_M)
        self._corner, side = self._middle - half, round(2 * half / CELL_M)
        kinds = self._paint(side)
        from_hard, from_edge = (
            cv2.distanceTransform((kinds == kind).view(np.uint8), cv2.DIST_L2, 5)
            for kind in (_SOIL, _ROAD)
        )
        self._raster = _shape(kinds, from_hard, from_edge, self._waves(side), self.relief)

    def footing(self, places: np.ndarray) -> np.ndarray:
        """(N, 3) for (N, 2) places: the ground's z, and the hills' slopes along x and y."""
        return _footing(self._raster, (places - self._corner) / CELL_M)

    def range_image(self, rays: Rays, pose: np.ndarray, rng: np.random.Generator) -> RangeImage:
        """Where the rays meet the ground. `pose` (4, 4) takes the sensor's frame to the world."""
        in_cells = pose[:3].copy()
        in_cells[:2, 3] -= self._corner
        in_cells[:2] /= CELL_M
        columns, (first, second) = rays.x.shape[1], rng.integers(MOST_RAYS, size=2)
        found = _follow_ground(
            rays.z, _AZIMUTHS, in_cells, self._raster, self.reach, luck().uniform[first:]
        )
        depth, strength = _spread(found, columns, luck().normal[second:])
        return RangeImage(depth, strength, np.full(depth.shape, NO_PART, np.int32))

    def _paint(self, side: int) -> np.ndarray:
        """(side, side) kinds of surface, with x down the rows."""
        kinds, layout = np.full((side, side), _SOIL, np.uint8), self._layout
        near = layout.within((*self._corner, *(self._corner + side * CELL_M)))
        raised = layout.kinds[near] == "pavement"
        for kind, surfaces in (
            (_PAVEMENT, shapely.polygons(corners(self._paved))),
            (_PAVEMENT, layout.surfaces[near[raised]]),
            (_ROAD, shapely.polygons(corners(self._bays))),
            (_ROAD, layout.surfaces[near[~raised]]),
        ):
            rings = shapely.get_exterior_ring(shapely.get_parts(surfaces))
            places, owners = shapely.get_coordinates(rings, return_index=True)
            sixteenths = ((places - self._corner)[:, ::-1] * 16 / CELL_M).astype(np.int32, "C")
            for outline in np.split(sixteenths, np.flatnonzero(np.diff(owners)) + 1):
                if len(outline):
                    cv2.fillPoly(kinds, [outline], kind, shift=4)
        return kinds

    def _waves(self, side: int) -> np.ndarray:
        """(4, side, side): sums of waves. The hills' slope, and the others' height, is about 1."""
        places = self._corner[:, None] + (np.arange(side // 4) * 4 + 1.5) * CELL_M  # a coarser grid
        down = self._numbers[0][..., None] * places[0] + self._phases[..., None]
        across = self._numbers[1][..., None] * places[1]
        sizes = self._sizes[..., None]
        left = np.concatenate([sizes * np.sin(down), sizes * np.cos(down)], 1, dtype=np.float32)
        right = np.concatenate([np.cos(across), np.sin(across)], 1, dtype=np.float32)
        sums = np.einsum("fwi,fwj->fij", left, right)
        return np.stack([cv2.resize(field, (side, side)) for field in sums])


@kernel
def _ease(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


@kernel
def _shape(
    kinds: np.ndarray,
    from_hard: np.ndarray,
    from_edge: np.ndarray,
    waves: np.ndarray,
    relief: Relief,
) -> np.ndarray:
    """The raster, (side, side, 4). The distances are in cells."""
    raster = np.empty((len(kinds), len(kinds), 4), np.float32)
    for i in range(len(kinds)):
        for j in range(len(kinds)):
            hills = relief.slope * waves[_HILL_WAVES, i, j]
            lumps, bank = relief.lumps * waves[_LUMP_WAVES, i, j], waves[_BANK_WAVES, i, j]
            z, grass, reflectance = hills + 0.1 * lumps, 0.0, 0.25
            if kinds[i, j] == _ROAD:
                z += relief.camber * min(from_edge[i, j] * CELL_M, _CAMBER_M)
                reflectance = relief.asphalt
            else:
                z += relief.kerb
            if kinds[i, j] == _SOIL:
                away = from_hard[i, j] * CELL_M
                beyond = away - relief.verge
                z += 0.9 * lumps * _ease(away / 2)
                z += relief.bank * bank * _ease(beyond / relief.bank_width)
                z -= relief.ditch * _ease(1 - abs(beyond / 1.5 - 1)) * _ease(0.7 - bank)
                tufts = max(0.7 + 0.7 * waves[_GRASS_WAVES, i, j], 0.1)
                grass, reflectance = relief.grass * tufts * _ease(away), 0.4
            raster[i, j, _GROUND], raster[i, j, _GRASS] = z, grass
            raster[i, j, _REFLECTANCE], raster[i, j, _HILLS] = reflectance, hills
    return raster


@kernel
def _look_up(raster: np.ndarray, row: float, column: float) -> tuple[np.uint32, np.uint32, float]:
    """The cell at a place that is given in cells, and the ground's z there."""
    last = len(raster) - 1.001
    row, column = min(max(row, 0.0), last), min(max(column, 0.0), last)
    i, j = np.uint32(row), np.uint32(column)
    down, across = row - i, column - j
    upper = raster[i, j, _GROUND] * (1 - across) + raster[i, j + 1, _GROUND] * across
    lower = raster[i + 1, j, _GROUND] * (1 - across) + raster[i + 1, j + 1, _GROUND] * across
    return i, j, upper + (lower - upper) * down


@kernel
def _footing(raster: np.ndarray, places: np.ndarray) -> np.ndarray:
    footing = np.empty((len(places), 3))
    for n in range(len(places)):
        i, j, footing[n, 0] = _look_up(raster, places[n, 0], places[n, 1])
        footing[n, 1] = (raster[i + 1, j, _HILLS] - raster[i, j, _HILLS]) / CELL_M
        footing[n, 2] = (raster[i, j + 1, _HILLS] - raster[i, j, _HILLS]) / CELL_M
    return footing


@kernel
def _follow_ground(
    rises: np.ndarray,
    count: int,
    pose: np.ndarray,
    raster: np.ndarray,
    reach: float,
    blades: np.ndarray,
) -> np.ndarray:
    """(3, beams, count + 1): the depth, strength and blur at `count` azimuths, and the first again.

    Outwards along an azimuth, the ground meets the beams from the lowest up. `rises` are their
    z, and `pose` gives x and y in cells. Grass lifts each sample by a share of its height.
    """
    beams = len(rises)
    found = np.zeros((3, beams, count + 1), np.float32)
    secants, slopes = np.empty(beams), np.full(beams + 1, 1e6)  # the last is never met
    for beam in range(beams):
        secants[beam] = 1 / math.sqrt(1 - rises[beam] ** 2)
        slopes[beam] = rises[beam] * secants[beam]
    # All azimuths take each step together, so that one look-up need not wait for the last.
    beam_of, z_of = np.zeros(count, np.uint32), np.empty(count)
    outwards, upright = np.empty((count, 3)), 1 / max(pose[2, 2], 0.1)
    under = (_look_up(raster, pose[0, 3], pose[1, 3])[2] - pose[2, 3]) * upright
    for n in range(count):
        azimuth, z_of[n] = n * 2 * math.pi / count, under
        for i in range(3):
            outwards[n, i] = pose[i, 0] * math.cos(azimuth) + pose[i, 1] * math.sin(azimuth)
    before, out, drawn = 0.0, 1.5, 0
    while before < reach:
        for n in range(count):
            beam, last = np.int64(beam_of[n]), z_of[n]  # type: ignore[assignment]
            row = pose[0, 3] + out * outwards[n, 0] + last * pose[0, 2]
            column = pose[1, 3] + out * outwards[n, 1] + last * pose[1, 2]
            i, j, z = _look_up(raster, row, column)
            grass, blade = raster[i, j, _GRASS], blades[drawn + n]
            z += grass * blade * blade * blade
            z_of[n] = z = (z - pose[2, 3] - out * outwards[n, 2]) * upright
            while slopes[beam] * out <= z:
                over, below = slopes[beam] * before - last, z - slopes[beam] * out
                share = over / (over + below + 1e-9)
                cosine = min((over + below) / (out - before), 1.0)
                found[0, beam, n] = (before + share * (out - before)) * secants[beam]
                found[1, beam, n] = shade(np.float64(raster[i, j, _REFLECTANCE]), cosine)
                found[2, beam, n] = min(0.1 * grass / (abs(slopes[beam]) + 0.05), 0.3)
                beam += 1
            beam_of[n] = beam
        before, out = out, out + 0.15 + 0.03 * out
        drawn = (drawn + count) % (MOST_RAYS - count)
    for beam in range(beams):
        for n in range(count):
            if beam >= beam_of[n]:
                found[0, beam, n] = FAR
        for layer in range(3):
            found[layer, beam, count] = found[layer, beam, 0]
    return found


@kernel
def _spread(found: np.ndarray, columns: int, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ray's depth and strength, from the azimuths on its two sides."""
    beams, step = found.shape[1], np.float32((found.shape[2] - 1) / columns)
    depth, strength = np.empty((beams, columns), np.float32), np.empty((beams, columns), np.float32)
    for beam in range(beams):
        depths, strengths, blurs = found[0, beam], found[1, beam], found[2, beam]
        drawn = noise[beam * columns :]
        for column in range(columns):
            place = (np.float32(column) + np.float32(0.5)) * step
            n, nearest = np.uint32(place), np.uint32(place + np.float32(0.5))
            gap, t = depths[n + np.uint32(1)] - depths[n], depths[nearest]
            if abs(gap) < np.float32(0.1) * min(t, np.float32(100)):  # else a crest lies between
                t = depths[n] + (place - np.float32(n)) * gap
            depth[beam, column] = t + blurs[nearest] * drawn[column]
            strength[beam, column] = strengths[nearest]
    return depth, strength
