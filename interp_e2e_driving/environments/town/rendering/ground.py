"""The ground's colours, painted tile by tile as the camera comes near."""

import functools
import math
from collections import OrderedDict
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.rendering.markings import Strokes, lane_paint

TEXEL_M = 0.125
TILE_BITS = 8
TILE_TEXELS = 1 << TILE_BITS
TILE_M = TILE_TEXELS * TEXEL_M
VIEW_TILES = 3  # on each side of the camera's own
KEPT_TILES = 400  # 26 MB when all are used
_MARGIN = 8  # texels painted around a tile, so that kerbs and lines run on across its edges
_CANVAS = TILE_TEXELS + 2 * _MARGIN
_SUBTEXEL_BITS = 4

# A texel's low five bits name its surface, and its high three say how much of it is painted.
_SHADES = 4  # of each surface from LAWN to ASPHALT
LAWN, SCRUB, YARD, PAVEMENT, ASPHALT = range(0, 5 * _SHADES, _SHADES)
SHOULDER, KERB, GUTTER, JOINT, UNDER_YELLOW = range(5 * _SHADES, 5 * _SHADES + 5)


def _palette() -> np.ndarray:
    """(256, 3) colour of each texel value."""
    surfaces = np.zeros((32, 3))
    for first, dark, light in (
        (LAWN, (0.22, 0.38, 0.15), (0.34, 0.46, 0.19)),
        (SCRUB, (0.38, 0.43, 0.22), (0.52, 0.46, 0.31)),
        (YARD, (0.48, 0.39, 0.34), (0.56, 0.49, 0.43)),
        (PAVEMENT, (0.56, 0.55, 0.53), (0.62, 0.6, 0.56)),
        (ASPHALT, (0.25, 0.25, 0.265), (0.295, 0.295, 0.305)),
    ):
        surfaces[first : first + _SHADES] = np.linspace(dark, light, _SHADES)
    surfaces[SHOULDER] = (0.34, 0.335, 0.33)
    surfaces[KERB] = (0.74, 0.73, 0.7)
    surfaces[GUTTER] = (0.18, 0.18, 0.18)
    surfaces[JOINT] = (0.52, 0.51, 0.49)
    surfaces[UNDER_YELLOW] = (0.27, 0.27, 0.28)
    paint = np.full((32, 3), 0.9)
    paint[UNDER_YELLOW] = (0.9, 0.72, 0.15)
    return np.linspace(surfaces, paint, 8).reshape(256, 3)


PALETTE = _palette()


class GroundView(NamedTuple):
    """The tiles around the camera."""

    tiles: np.ndarray  # (slot, y, x) uint8; a tile repeats its neighbours' first row and column
    slots: np.ndarray  # (y, x): the slot of each tile
    least_x: float  # the world position of the first texel
    least_y: float


class Ground:
    """Keeps the most recently seen tiles, so that memory does not grow with the map."""

    def __init__(self, layout: Layout, signals: np.ndarray) -> None:
        self._layout = layout
        self._tiles = np.zeros((KEPT_TILES, TILE_TEXELS + 1, TILE_TEXELS + 1), np.uint8)
        self._slots: OrderedDict[tuple[int, int], int] = OrderedDict()
        self._view_from = functools.lru_cache(maxsize=1)(self._gather)
        self._paint_of = functools.lru_cache(maxsize=4096)(
            lambda index: lane_paint(layout.network.lanes[index], signals)
        )

    def around(self, x: float, y: float) -> GroundView:
        """The ground near a place, valid until the next call."""
        return self._view_from(math.floor(x / TILE_M), math.floor(y / TILE_M))

    def _gather(self, column: int, row: int) -> GroundView:
        steps = range(-VIEW_TILES, VIEW_TILES + 1)
        slots = np.array([[self._slot(column + i, row + j) for i in steps] for j in steps])
        return GroundView(
            self._tiles, slots, (column - VIEW_TILES) * TILE_M, (row - VIEW_TILES) * TILE_M
        )

    def _slot(self, column: int, row: int) -> int:
        key = (column, row)
        if key not in self._slots:
            full = len(self._slots) == KEPT_TILES
            slot = self._slots.popitem(last=False)[1] if full else len(self._slots)
            kept = slice(_MARGIN, _MARGIN + TILE_TEXELS + 1)
            self._tiles[slot] = self._draw(np.array(key) * TILE_M - _MARGIN * TEXEL_M)[kept, kept]
            self._slots[key] = slot
        self._slots.move_to_end(key)
        return self._slots[key]

    def _draw(self, origin: np.ndarray) -> np.ndarray:
        """The canvas whose first texel lies at `origin`."""
        texels, shade = self._cover(origin)
        far = origin + _CANVAS * TEXEL_M
        nearby = self._layout.within((origin[0], origin[1], far[0], far[1]))
        if len(nearby) == 0:
            return texels
        pavement, shoulder, driving = (
            _fill(self._layout.surfaces[nearby[self._layout.kinds[nearby] == kind]], origin)
            for kind in ("pavement", "shoulder", "driving")
        )
        road = cv2.morphologyEx(shoulder | driving, cv2.MORPH_CLOSE, _disc(3))
        paving = shade + PAVEMENT
        paving[_MARGIN::16] = paving[:, _MARGIN::16] = JOINT
        cv2.copyTo(paving, cv2.morphologyEx(pavement | road, cv2.MORPH_CLOSE, _disc(3)), texels)
        texels[cv2.dilate(road, _disc(2)) > 0] = KERB
        texels[road > 0] = GUTTER
        inner = cv2.erode(road, _disc(1))
        cv2.copyTo(shade + ASPHALT, inner, texels)
        texels[(inner & shoulder & ~driving) > 0] = SHOULDER
        lanes = nearby[nearby < len(self._layout.network.lanes)]
        _apply_paint(texels, [s for index in lanes for s in self._paint_of(index)], road, origin)
        return texels

    def _cover(self, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unpaved ground's texels, and the shade of whatever is laid over them."""
        coarse = 8
        steps = (np.arange(_CANVAS // coarse) + 0.5) * coarse * TEXEL_M
        x, y = origin[0] + steps[None, :], origin[1] + steps[:, None]
        mottle = self._layout.mottle(x, y)
        levels = (1.5 + 2.0 * mottle, 1.0 + 1.8 * self._layout.density(x, y) + 0.15 * mottle)
        shade, cover = (
            cv2.convertScaleAbs(
                cv2.resize(np.clip(level, 0, most).astype(np.float32), (_CANVAS, _CANVAS))
            )
            for level, most in zip(levels, (_SHADES - 1, 2), strict=True)
        )
        return cover * _SHADES + shade, shade


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def _on_canvas(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    return np.rint((points - origin) * ((1 << _SUBTEXEL_BITS) / TEXEL_M)).astype(np.int32)


def _fill(surfaces: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """A mask of the canvas: 255 on the surfaces."""
    mask = np.zeros((_CANVAS, _CANVAS), np.uint8)
    for polygon in shapely.get_parts(surfaces):
        holed = shapely.get_num_interior_rings(polygon) > 0
        rings = shapely.get_rings(polygon) if holed else [polygon]
        outlines = [_on_canvas(shapely.get_coordinates(ring), origin) for ring in rings]
        cv2.fillPoly(mask, outlines, 255, shift=_SUBTEXEL_BITS)
    return mask


def _apply_paint(
    texels: np.ndarray, paint: list[Strokes], road: np.ndarray, origin: np.ndarray
) -> None:
    coverage, yellow = np.zeros_like(texels), np.zeros_like(texels)
    for strokes in paint:
        lines = [_on_canvas(line, origin) for line in strokes.lines]
        thickness = 2 if strokes.broad else 1
        cv2.polylines(coverage, lines, False, 255, thickness, cv2.LINE_AA, _SUBTEXEL_BITS)
        if strokes.yellow:
            cv2.polylines(yellow, lines, False, 255, 3, cv2.LINE_8, _SUBTEXEL_BITS)
    coverage &= road & 0b11100000
    texels[(coverage & yellow) > 0] = UNDER_YELLOW
    texels |= coverage
