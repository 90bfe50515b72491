"""Casts rays against solids and the ground.

A level sensor's rays form upright fans: a column of the image, or one azimuth of
the lidar. A solid is cut once by each fan that can reach it, and only the rays of that fan which
pass between its bottom and its top are then tested.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from interp_e2e_driving.environments.driving.rig import Mount
from interp_e2e_driving.environments.town.rendering.solids import BOX, CYLINDER, SPHEROID, WHEEL

GROUND, NOTHING = -1, -2
Span = tuple[float, float]  # where a ray enters and leaves; empty if the first is the larger
EMPTY = (1.0, -1.0)
FAR = 1e9

# NumPy's error model spares each division a check for zero.
kernel = njit(cache=True, error_model="numpy")


class Fans(NamedTuple):
    """Ray (i, j) is at t * (forward[i], right[i], slopes[j]) from the sensor, for t >= 0."""

    forward: np.ndarray  # (C,)
    right: np.ndarray  # (C,)
    azimuths: np.ndarray  # (C,) of the two above, ascending within -pi..pi
    slopes: np.ndarray  # (R,) ascending
    height: float  # of the sensor above the ground
    reach: float  # solids further away than this are left out


def sensor_pose(ego_pose: tuple[float, float, float], mount: Mount) -> tuple[float, float, float]:
    """A sensor's x, y and yaw in the world."""
    x, y, yaw = ego_pose
    cos, sin = math.cos(yaw), math.sin(yaw)
    x, y = x + mount.x * cos - mount.y * sin, y + mount.x * sin + mount.y * cos
    return x, y, yaw + math.radians(mount.yaw_deg)


@kernel
def into_frame(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    """A vector's components along and to the right of the heading (cos, sin)."""
    return x * cos + y * sin, y * cos - x * sin


@kernel
def count_below(ascending: np.ndarray, value: float) -> int:
    """The number of entries smaller than `value`."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def fans_towards(azimuths: np.ndarray, x: float, y: float, radius: float) -> tuple[int, int]:
    """The fans that may cross a circle in the sensor's frame, as a range modulo their number."""
    count = len(azimuths)
    squared = x * x + y * y
    if squared <= radius * radius:
        return 0, count
    if x < -radius and max(-azimuths[0], azimuths[-1]) < math.pi / 2:
        return 0, 0
    centre, spread = math.atan2(y, x), math.asin(radius / math.sqrt(squared))
    if centre - spread < -math.pi:
        centre += 2 * math.pi
    first = count_below(azimuths, centre - spread)
    if centre + spread > math.pi:
        return first, count + count_below(azimuths, centre + spread - 2 * math.pi)
    return first, count_below(azimuths, centre + spread)


@kernel
def clip_below(span: Span, start: float, rate: float, limit: float) -> Span:
    """The part of a span where start + rate * t <= limit."""
    if rate == 0.0:
        return span if start <= limit else EMPTY
    crossing = (limit - start) / rate
    if rate > 0.0:
        return span[0], min(span[1], crossing)
    return max(span[0], crossing), span[1]


@kernel
def clip_slab(span: Span, start: float, rate: float, half: float) -> Span:
    """The part of a span where |start + rate * t| <= half."""
    if rate == 0.0:
        return span if abs(start) <= half else EMPTY
    inverse = 1.0 / rate
    middle, extent = -start * inverse, half * abs(inverse)
    return max(span[0], middle - extent), min(span[1], middle + extent)


@kernel
def clip_ball(span: Span, start: tuple[float, ...], rate: tuple[float, ...], radius: float) -> Span:
    """The part of a span where the 3-vector start + rate * t is no longer than `radius`."""
    a = rate[0] * rate[0] + rate[1] * rate[1] + rate[2] * rate[2]
    b = start[0] * rate[0] + start[1] * rate[1] + start[2] * rate[2]
    c = start[0] * start[0] + start[1] * start[1] + start[2] * start[2] - radius * radius
    if a == 0.0:
        return span if c <= 0.0 else EMPTY
    discriminant = b * b - a * c
    if discriminant < 0.0:
        return EMPTY
    root = math.sqrt(discriminant)
    return max(span[0], (-b - root) / a), min(span[1], (root - b) / a)


@kernel
def _cut_footprint(solid: Any, x: float, y: float, dx: float, dy: float) -> Span:
    """Where a fan from (x, y) along (dx, dy), in the solid's frame, is over its footprint."""
    if solid.shape == CYLINDER or solid.shape == SPHEROID:
        return clip_ball((0.0, FAR), (x, y, 0.0), (dx, dy, 0.0), solid.half_length)
    span = clip_slab((0.0, FAR), x, dx, solid.half_length)
    return clip_slab(span, y, dy, solid.half_width)


@njit(cache=True, error_model="numpy", inline="always")
def _cut_body(solid: Any, span: Span, start: tuple[float, ...], rate: tuple[float, ...]) -> Span:
    """Narrows a span over the footprint to the solid. The ray is relative to its centre."""
    x, y, z = start
    dx, dy, dz = rate
    half_height = (solid.top - solid.bottom) / 2
    if solid.shape == SPHEROID:
        squash = solid.half_length / half_height
        return clip_ball(span, (x, y, z * squash), (dx, dy, dz * squash), solid.half_length)
    if solid.shape == WHEEL:
        return clip_ball(span, (x, 0.0, z), (dx, 0.0, dz), half_height)
    span = clip_slab(span, z, dz, half_height)
    if solid.shape == BOX and solid.rake_front + solid.rake_back > 0.0:
        for side, rake in ((1.0, solid.rake_front), (-1.0, solid.rake_back)):
            lean = rake / (2 * half_height)
            limit = solid.half_length - rake / 2
            span = clip_below(span, side * x + lean * z, side * dx + lean * dz, limit)
    return span


@kernel
def cast(
    solids: np.ndarray, pose: tuple[float, float, float], fans: Fans
) -> tuple[np.ndarray, np.ndarray]:
    """Each ray's first hit, from a sensor at the world pose (x, y, yaw).

    Returns t, and the index of the solid or `GROUND` or `NOTHING`, both (C, R). A solid that
    holds the sensor is not seen.
    """
    forward, right, azimuths, slopes, height, reach = fans
    columns, rows = len(forward), len(slopes)
    depth = np.empty((columns, rows))
    hit = np.empty((columns, rows), np.int32)
    for column in range(columns):
        for row in range(rows):
            down = slopes[row] < 0.0
            depth[column, row] = -height / slopes[row] if down else FAR
            hit[column, row] = GROUND if down else NOTHING

    sensor_cos, sensor_sin = math.cos(pose[2]), math.sin(pose[2])
    for index in range(len(solids)):
        solid = solids[index]
        ahead, beside = into_frame(solid.x - pose[0], solid.y - pose[1], sensor_cos, sensor_sin)
        radius = math.sqrt(solid.half_length**2 + solid.half_width**2)
        if ahead * ahead + beside * beside > (reach + radius) ** 2:
            continue
        first, last = fans_towards(azimuths, ahead, beside, radius)
        if first >= last:
            continue
        cos, sin = math.cos(solid.yaw - pose[2]), math.sin(solid.yaw - pose[2])
        x, y = into_frame(-ahead, -beside, cos, sin)
        start = (x, y, height - (solid.top + solid.bottom) / 2)
        below, above = solid.bottom - height, solid.top - height
        for turn in range(first, last):
            column = turn - columns if turn >= columns else turn
            dx, dy = into_frame(forward[column], right[column], cos, sin)
            span = _cut_footprint(solid, x, y, dx, dy)
            if span[0] >= span[1]:
                continue
            near, far = max(span[0], 1e-9), span[1]
            steepest = above / (near if above > 0.0 else far)
            for row in range(count_below(slopes, below / (near if below < 0.0 else far)), rows):
                if slopes[row] > steepest:
                    break
                if depth[column, row] <= near:
                    continue
                enter, leave = _cut_body(solid, span, start, (dx, dy, slopes[row]))
                if 0.0 < enter < leave and enter < depth[column, row]:
                    depth[column, row] = enter
                    hit[column, row] = index
    return depth, hit


@kernel
def cast_singly(solids: np.ndarray, pose: tuple[float, float, float], rays: Fans) -> np.ndarray:
    """As `cast`, for a tilted sensor: fan i has only the ray of slope i. Returns t, (C,)."""
    forward, right, azimuths, slopes, height, reach = rays
    depth = np.where(slopes < 0.0, -height / slopes, FAR)
    turned = math.cos(pose[2]), math.sin(pose[2])
    for solid in solids:
        ahead, beside = into_frame(solid.x - pose[0], solid.y - pose[1], turned[0], turned[1])
        radius, away = math.hypot(solid.half_length, solid.half_width), math.hypot(ahead, beside)
        if away > reach + radius:
            continue
        near, far = max(away - radius, 1e-9), away + radius
        below, above = solid.bottom - height, solid.top - height
        lowest, highest = min(below / near, below / far), max(above / near, above / far)
        cos, sin = math.cos(solid.yaw - pose[2]), math.sin(solid.yaw - pose[2])
        x, y = into_frame(-ahead, -beside, cos, sin)
        first, last = fans_towards(azimuths, ahead, beside, radius)
        for turn in range(first, last):
            ray = turn - len(depth) if turn >= len(depth) else turn
            if depth[ray] <= near or not lowest <= slopes[ray] <= highest:
                continue
            dx, dy = into_frame(forward[ray], right[ray], cos, sin)
            span = _cut_footprint(solid, x, y, dx, dy)
            enter, leave = _cut_body(
                solid, span, (x, y, -(below + above) / 2), (dx, dy, slopes[ray])
            )
            if 0.0 < enter < min(leave, depth[ray]):
                depth[ray] = enter
    return depth
