"""Finds the ground in a scan, in two steps, with no knowledge of the sensor.

First a plane: the one that most of the lowest points nearby lie on. It gives the sensor's height
and tilt. Then the slopes: the ground is followed outwards from the vehicle over a polar grid,
whose cells grow with distance as a lidar's gaps do. A cell's lowest points count as ground if
they continue what came before, and the longer no ground was seen, the further they may stray.
"""

import math
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import ArrayLike

MAX_TILT_DEG = 45.0  # a steeper plane is a wall
RINGS, SECTORS = 72, 96
_RINGS_PER_ROOT_M = 6.0  # ring i starts (i / 6)² m away: 1 m wide at 9 m, and the last at 140 m

_PLANE_REACH_M = 24.0
_PLANE_TRIES = 192
_ON_PLANE_M = 0.1

_LOW_BAND_M = 0.08  # above a cell's lowest point: the points that are averaged
_UPRIGHT_M = (0.25, 1.5)  # above it: points that show something standing there
_STEP_UP_M, _STEP_DOWN_M = 0.16, 0.25  # a kerb passes, a car's sill does not
_BEND = 0.05  # m for each m without ground, by which the ground may leave its course
_MAX_STRAY_M = 1.0
_SLOPE_BASE_M = 3.0  # a slope is taken over this much at least, so that a kerb is not one
_MAX_SLOPE = 0.25
_SLOPE_FADE_M = 30.0
_SECTORS, _NEXT = np.uint32(SECTORS), np.uint32(1)  # unsigned indices need no check of their sign

_kernel = numba.njit(cache=True, error_model="numpy")


@dataclass(frozen=True, eq=False)
class Surface:
    """The ground in the ego frame."""

    grid: np.ndarray  # (RINGS, SECTORS) float32: z in the middle of each cell

    def elevation(self, places: ArrayLike) -> np.ndarray:
        """The ground's z (...) at (..., 2 or more) `places`."""
        places = np.asarray(places, np.float32)
        rows = np.ascontiguousarray(places.reshape(-1, places.shape[-1]))
        return _elevations(self.grid, _polars(rows)).reshape(places.shape[:-1])


def levelling(points: np.ndarray) -> np.ndarray:
    """The (4, 4) move that makes the ground near the origin z = 0. It keeps the heading.

    `points` are (N, 3) float32. If they show no ground, it is no move at all.
    """
    plane = _plane(_lowest_points(points))
    move = np.eye(4)
    if plane is not None:
        up = np.array([-plane[0], -plane[1], 1.0]) / math.hypot(plane[0], plane[1], 1.0)
        ahead = (np.eye(3)[0] - up[0] * up) / math.hypot(up[1], up[2])
        move[:3, :3], move[2, 3] = (ahead, np.cross(up, ahead), up), -plane[2] * up[2]
    return move


def follow(points: np.ndarray) -> Surface:
    """The ground under (N, 3) float32 `points` that `levelling` has moved."""
    return Surface(_follow(*_cells(points, _polars(points))))


def flatten(points: np.ndarray) -> Surface:
    """As `follow`, and also takes the ground's elevation off each point's z, in place."""
    polars = _polars(points)
    grid = _follow(*_cells(points, polars))
    points[:, 2] -= _elevations(grid, polars)
    return Surface(grid)


def _plane(lowest: np.ndarray) -> np.ndarray | None:
    """(a, b, c) of z = a x + b y + c, by RANSAC with a fixed seed."""
    if len(lowest) < 10:
        return None
    # Near cells count more: the vehicle stands on them, and there are fewer.
    weights = 1 / (1 + np.hypot(lowest[:, 0], lowest[:, 1]) / 5) ** 2
    triples = np.random.default_rng(0).choice(
        len(lowest), (_PLANE_TRIES, 3), p=weights / weights.sum()
    )
    plane = _best_plane(lowest, weights, triples)
    if np.isnan(plane[0]):
        return None
    places = np.column_stack([lowest[:, :2], np.ones(len(lowest))])
    for _ in range(4):
        trust = weights / (1 + ((lowest[:, 2] - places @ plane) / _ON_PLANE_M) ** 4) ** 2
        weighted = places.T * trust
        plane = np.linalg.lstsq(weighted @ places, weighted @ lowest[:, 2], rcond=None)[0]
    return plane


@_kernel
def _lowest_points(points: np.ndarray) -> np.ndarray:
    """(M, 3): the lowest point in each square metre near the origin."""
    side = int(2 * _PLANE_REACH_M)
    lowest = np.full((side * side, 3), np.inf)
    for k in range(len(points)):
        x, y, z = points[k, 0], points[k, 1], points[k, 2]
        if x * x + y * y < (_PLANE_REACH_M - 0.01) ** 2:
            cell = int(x + _PLANE_REACH_M) * side + int(y + _PLANE_REACH_M)
            if z < lowest[cell, 2]:
                lowest[cell, 0], lowest[cell, 1], lowest[cell, 2] = x, y, z
    return lowest[np.isfinite(lowest[:, 2])]


@_kernel
def _best_plane(lowest: np.ndarray, weights: np.ndarray, triples: np.ndarray) -> np.ndarray:
    """Of the planes through `triples`, the one with most points on it and fewest under it."""
    best, best_score = np.full(3, np.nan), 0.0
    for i in range(len(triples)):
        p, q, r = lowest[triples[i, 0]], lowest[triples[i, 1]], lowest[triples[i, 2]]
        ux, uy, uz = q[0] - p[0], q[1] - p[1], q[2] - p[2]
        vx, vy, vz = r[0] - p[0], r[1] - p[1], r[2] - p[2]
        area = ux * vy - uy * vx
        if abs(area) < 1.0:
            continue
        a, b = (uz * vy - uy * vz) / area, (ux * vz - uz * vx) / area
        if math.hypot(a, b) > math.tan(math.radians(MAX_TILT_DEG)):
            continue
        c, score = p[2] - a * p[0] - b * p[1], 0.0
        for k in range(len(lowest)):
            over = (lowest[k, 2] - a * lowest[k, 0] - b * lowest[k, 1] - c) / _ON_PLANE_M
            score += weights[k] * (-0.5 if over < -3 else max(0.0, 1 - over * over))
        if score > best_score:
            best[0], best[1], best[2], best_score = a, b, c, score
    return best


@numba.njit(cache=True, error_model="numpy", inline="always")
def _polar(x: float, y: float) -> tuple[float, float]:
    """The ring and sector, with fractions. The angle is a diamond's, which needs no arctangent."""
    quarter = y / (abs(x) + abs(y) + 1e-9)
    turn = 1.0 + quarter if x >= 0 else 3.0 - quarter
    return _RINGS_PER_ROOT_M * math.sqrt(math.sqrt(x * x + y * y)), turn * (SECTORS / 4)


@_kernel
def _polars(places: np.ndarray) -> np.ndarray:
    """(2, N): `_polar` of each place, in a loop of its own that the compiler can vectorise."""
    xs, ys = np.empty(len(places), np.float32), np.empty(len(places), np.float32)
    for k in range(len(places)):
        xs[k], ys[k] = places[k, 0], places[k, 1]
    polars = np.empty((2, len(places)))
    for k in range(len(places)):
        polars[0, k], polars[1, k] = _polar(xs[k], ys[k])
    return polars


@_kernel
def _cells(points: np.ndarray, polars: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each cell: its low points' z (NaN without any), their distance, and if a thing stands."""
    homes = np.full(len(points), -1, np.int32)
    lowest = np.full(RINGS * SECTORS, np.inf)
    for k in range(len(points)):
        if polars[0, k] < RINGS:
            homes[k] = cell = (
                np.uint32(polars[0, k]) * _SECTORS + np.uint32(polars[1, k]) % _SECTORS
            )
            lowest[cell] = min(lowest[cell], points[k, 2])
    count, z, distance = np.zeros_like(lowest), np.zeros_like(lowest), np.zeros_like(lowest)
    upright = np.zeros(len(lowest), np.bool_)
    for k in range(len(points)):
        cell = homes[k]
        if cell < 0:
            continue
        over = points[k, 2] - lowest[cell]
        if over < _LOW_BAND_M:
            count[cell] += 1
            z[cell] += points[k, 2]
            distance[cell] += math.sqrt(points[k, 0] ** 2 + points[k, 1] ** 2)
        elif _UPRIGHT_M[0] < over < _UPRIGHT_M[1]:
            upright[cell] = True
    shape = (RINGS, SECTORS)
    return (z / count).reshape(shape), (distance / count).reshape(shape), upright.reshape(shape)


@_kernel
def _follow(z: np.ndarray, distance: np.ndarray, upright: np.ndarray) -> np.ndarray:
    grid = np.empty((RINGS, SECTORS), np.float32)
    # For each sector: the ground's z, its slope outwards, and the metres since any was seen.
    height, slope, gap = np.zeros(SECTORS), np.zeros(SECTORS), np.zeros(SECTORS)
    before = 0.0
    for ring in range(RINGS):
        middle = ((ring + 0.5) / _RINGS_PER_ROOT_M) ** 2
        step, before = middle - before, middle
        for s in range(SECTORS):
            height[s] += slope[s] * step
            # The plane was fitted to the nearest ground, so the blind circle is hardly a gap.
            gap[s] += step if middle > 4.0 else 0.0
            stray = min(_BEND * gap[s], _MAX_STRAY_M)
            surprise = z[ring, s] - height[s] - slope[s] * (distance[ring, s] - middle)
            # Under something that stands, the lowest points may well be that thing's.
            highest = _LOW_BAND_M if upright[ring, s] else _STEP_UP_M + stray
            if -_STEP_DOWN_M - stray < surprise < highest:
                height[s] += surprise
                slope[s] += 0.7 * surprise / (gap[s] + _SLOPE_BASE_M)
                slope[s] = min(max(slope[s], -_MAX_SLOPE), _MAX_SLOPE)
                gap[s] = 0.0
            else:
                slope[s] *= math.exp(-step / _SLOPE_FADE_M)
        height, slope, gap = _share(height, slope, gap, middle * 2 * math.pi / SECTORS)
        grid[ring] = height
    return grid


@_kernel
def _share(
    height: np.ndarray, slope: np.ndarray, gap: np.ndarray, arc: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Blends each sector with its neighbours, `arc` m apart: most with those that saw ground."""
    heights, slopes, gaps = np.zeros(SECTORS), np.zeros(SECTORS), gap.copy()
    for s in range(SECTORS):
        total = 0.0
        for aside in range(-3, 4):
            other = (s + aside) % SECTORS
            away = gap[other] + abs(aside) * arc
            weight = 1 / (0.5 + away) ** 2
            total += weight
            heights[s] += weight * height[other]
            slopes[s] += weight * slope[other]
            gaps[s] = min(gaps[s], away)
        heights[s] /= total
        slopes[s] /= total
    return heights, slopes, gaps


@_kernel
def _elevations(grid: np.ndarray, polars: np.ndarray) -> np.ndarray:
    """Blends the four nearest cells."""
    z = np.full(polars.shape[1], np.nan, np.float32)
    for k in range(len(z)):
        ring, sector = polars[0, k], polars[1, k]
        if not math.isfinite(ring + sector):
            continue
        ring, sector = min(max(ring - 0.5, 0.0), RINGS - 1.001), sector + SECTORS - 0.5
        i, j = np.uint32(ring), np.uint32(sector)
        out, across, left, right = ring - i, sector - j, j % _SECTORS, (j + _NEXT) % _SECTORS
        inner = grid[i, left] + (grid[i, right] - grid[i, left]) * across
        outer = grid[i + _NEXT, left] + (grid[i + _NEXT, right] - grid[i + _NEXT, left]) * across
        z[k] = inner + (outer - inner) * out
    return z
