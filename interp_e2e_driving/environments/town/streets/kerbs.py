"""The edges of a map's roads, along which a street is laid out. Points are complex: x + iy."""

import functools
import itertools
import math

import numpy as np
import shapely

from interp_e2e_driving.environments.driving.world import RoadNetwork
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.rendering.planning import BLOCK_M, frontages_of, grown

_MARGIN_M = 0.08  # nothing stands nearer to a driving lane
_SURROUNDINGS_M = 30.0  # more than half the diagonal of any prop, and half of any track
_KEPT_BLOCKS = 200


class Kerb:
    """A line with open ground on its right, where depth is counted. Past its ends it goes on."""

    def __init__(self, points: np.ndarray, spacing: float) -> None:
        """`points` are (N,) with N >= 2, `spacing` metres apart."""
        self.points, self.length, self._spacing = points, spacing * (len(points) - 1), spacing
        chords = np.gradient(points)
        bends = np.gradient(np.unwrap(np.angle(chords))) / spacing
        self._samples = (points.tolist(), (chords / np.abs(chords)).tolist(), bends.tolist())

    def at(self, along: float, depth: float = 0.0) -> tuple[complex, complex]:
        """A place, and the line's direction beside it."""
        points, directions, _ = self._samples
        index, share = self._locate(along)
        turned = min(max(share, 0.0), 1.0) * (directions[index + 1] - directions[index])
        direction = directions[index] + turned
        direction /= abs(direction)
        on_line = points[index] + share * (points[index + 1] - points[index])
        return on_line + 1j * depth * direction, direction

    def advance(self, along: float, depth: float, metres: float) -> float:
        """Where one is beside the line after going `metres` at a depth, which differs on bends."""
        bend = self._samples[2][self._locate(along + metres / 2)[0]]
        return along + metres / min(max(1 - bend * depth, 0.5), 2.5)

    def across(self, along: float, depth: float) -> "Kerb":
        """The straight line that leads away from the road at a place."""
        start, direction = self.at(along, depth)
        line = object.__new__(Kerb)  # NumPy would take longer than the row that stands on it
        line.length = line._spacing = 1.0
        line._samples = ([start, start + 1j * direction], [1j * direction] * 2, [0.0] * 2)
        return line

    def _locate(self, along: float) -> tuple[int, float]:
        steps = along / self._spacing
        index = min(max(int(steps), 0), len(self._samples[0]) - 2)
        return index, steps - index


class Kerbs:
    """A map's kerbs, worked out block by block when first needed."""

    def __init__(self, network: RoadNetwork, keep_pavements: bool) -> None:
        """With `keep_pavements`, all that the map has paved counts as road."""
        self._layout, self._keep_pavements = Layout(network), keep_pavements
        self._block = functools.lru_cache(maxsize=_KEPT_BLOCKS)(self._survey)

    def near(self, points: np.ndarray, reach: float) -> list[Kerb]:
        """At least the kerbs within `reach` of any of (N, 2) points."""
        spans = np.floor(np.stack([points - reach, points + reach], axis=2) / BLOCK_M).astype(int)
        blocks = {
            block
            for (left, right), (low, high) in np.unique(spans, axis=0).tolist()
            for block in itertools.product(range(left, right + 1), range(low, high + 1))
        }
        return [kerb for block in sorted(blocks) for kerb in self._block(*block)[1]]

    def on_road(self, footprints: np.ndarray) -> np.ndarray:
        """(N,): which polygons reach onto the road."""
        middles = shapely.bounds(footprints).reshape(-1, 2, 2).mean(axis=1)
        blocks = np.floor(middles / BLOCK_M) @ (1, 1j)
        hit = np.zeros(len(footprints), bool)
        for block in np.unique(blocks):
            road, _ = self._block(int(block.real), int(block.imag))
            hit[blocks == block] = shapely.intersects(road, footprints[blocks == block])
        return hit

    def _survey(self, column: int, row: int) -> tuple[shapely.Geometry, list[Kerb]]:
        block = shapely.box(*(BLOCK_M * np.array([column, row, column + 1, row + 1])))
        surroundings = block.buffer(_SURROUNDINGS_M, join_style="mitre")
        nearby = self._layout.within(surroundings.bounds)
        if not self._keep_pavements:
            nearby = nearby[self._layout.kinds[nearby] == "driving"]
        surfaces = shapely.intersection(self._layout.surfaces[nearby], surroundings)
        # Growing and shrinking again closes the slivers between lanes.
        road = grown(surfaces, 0.3).buffer(_MARGIN_M - 0.3, quad_segs=3).simplify(0.02)
        kerbs = []
        for frontage in frontages_of(road, block):
            steps = math.ceil(frontage.length / 2)
            distances = np.linspace(0, frontage.length, steps + 1)
            points = np.array([frontage.point(distance) for distance in distances])
            kerbs.append(Kerb(points, frontage.length / steps))
        shapely.prepare(road)
        return road, kerbs
