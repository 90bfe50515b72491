"""Casts a spinning lidar's rays against parts.

The rays form a range image, with a row for each beam. A part is tested only against the rays
inside its bounds in that image which have not ended before it, so near parts go first. The
bounds are taken in the sensor's own frame, where a tilt costs nothing.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numba import njit

from interp_e2e_driving.environments.town.streets import parts as p

NO_PART = -1
FAR = np.float32(1e9)
MOST_RAYS = 1 << 18  # in a turn: 128 beams of 2048
_FOUNDATION_M = 1.5  # a plain box on the ground goes on below it, so that no slope leaves a gap
_NEAREST_M = 0.3
_THINNEST = np.float32(2e-4)  # m; more than rounding

# A part as the sensor sees it. The first 9 columns turn a ray into the part's frame.
_ORIGIN, _NEAR, _LOW, _HIGH, _LEFT, _RIGHT, _SUNK, _VIEW_COLUMNS = 9, 12, 13, 14, 15, 16, 17, 18

# For each ray that a part may meet: its x, y and z, where it enters, 1 over where it leaves,
# and the cosine on entering. At fixed offsets in one array, they are known not to overlap.
_X, _Y, _Z, _ENTERS, _LEAVES, _COSINE, _WORK = (np.arange(7) * (MOST_RAYS + 80)).astype(np.uint64)
_LANES = 8  # rays are padded to a multiple of this, which the processor takes at once

kernel = njit(cache=True, error_model="numpy", fastmath=True)
_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-9)  # keep loops in float32


class Rays(NamedTuple):
    """Unit vectors in the sensor's frame. Column j looks (j, j + 1) / columns of a turn right."""

    x: np.ndarray  # (beams, columns) float32
    y: np.ndarray  # (beams, columns) float32
    z: np.ndarray  # (beams,) float32, ascending


class RangeImage(NamedTuple):
    """Where each ray ends. All are (beams, columns)."""

    depth: np.ndarray  # float32 m, or FAR
    strength: np.ndarray  # float32: the reflectance, less at a grazing angle
    part: np.ndarray  # int32: a row of the parts, or NO_PART


class Luck(NamedTuple):
    """Random numbers, each (2 * MOST_RAYS,) float32. To draw, read from a random place."""

    uniform: np.ndarray
    normal: np.ndarray
    exponential: np.ndarray


@functools.cache
def luck() -> Luck:
    rng, size = np.random.default_rng(0), 2 * MOST_RAYS
    draws = (rng.random, rng.standard_normal, rng.standard_exponential)
    return Luck(*(draw(size, np.float32) for draw in draws))


def blank_image(rays: Rays) -> RangeImage:
    """Of rays that meet nothing."""
    shape = rays.x.shape
    return RangeImage(np.full(shape, FAR), np.zeros(shape, "f4"), np.full(shape, NO_PART, "i4"))


def cast(
    image: RangeImage,
    rays: Rays,
    pose: np.ndarray,
    parts: np.ndarray,
    footing: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Shortens the rays of `image` that meet `parts`.

    `pose` (4, 4) takes the sensor's frame to the world. `footing` (N, 3) is the ground at each
    part's foot: its z, and its slopes along x and y, by which the part is sheared.
    """
    views = _views(parts, footing, pose)
    order, starts = np.argsort(views[:, _NEAR]), rng.integers(MOST_RAYS, size=len(parts))
    _cast(image, rays, parts, views, order, luck(), starts, np.empty(_WORK, np.float32))


@kernel
def shade(reflectance: float, cosine: float) -> float:
    """A surface's strength when a ray meets it at this cosine to its normal."""
    return reflectance * (0.25 + 0.75 * cosine)


@kernel
def _views(parts: np.ndarray, footing: np.ndarray, pose: np.ndarray) -> np.ndarray:
    views = np.empty((len(parts), _VIEW_COLUMNS), np.float32)
    axes, edges, centre = np.empty((3, 3)), np.empty((3, 3)), np.empty(3)
    for n in range(len(parts)):
        part, view = parts[n], views[n]
        _write_axes(axes, part[p.YAW], part[p.PITCH], part[p.ROLL])
        rise_x, rise_y = footing[n, 1], footing[n, 2]
        x, y = part[p.X] - pose[0, 3], part[p.Y] - pose[1, 3]
        z = part[p.Z] + footing[n, 0] - pose[2, 3]
        z += rise_x * (part[p.X] - part[p.FOOT_X]) + rise_y * (part[p.Y] - part[p.FOOT_Y])
        view[_SUNK] = _FOUNDATION_M if _has_foundation(part) else 0.0
        gap = 0.0
        for i in range(3):
            centre[i] = x * pose[0, i] + y * pose[1, i] + z * pose[2, i]
            ax, ay, az = axes[i, 0], axes[i, 1], axes[i, 2]
            ux, uy, lifted = ax - az * rise_x, ay - az * rise_y, az + ax * rise_x + ay * rise_y
            view[_ORIGIN + i] = -(ux * x + uy * y + az * z)
            half = part[p.HALF_X + i] + _overhang(part, i) + (view[_SUNK] if i == 2 else 0.0)
            gap += max(abs(view[_ORIGIN + i]) - half, 0.0) ** 2
            for j in range(3):
                view[3 * i + j] = ux * pose[0, j] + uy * pose[1, j] + az * pose[2, j]
                edges[i, j] = half * (ax * pose[0, j] + ay * pose[1, j] + lifted * pose[2, j])
        # The shear stretches distances by no more than this.
        view[_NEAR] = math.sqrt(gap) / (1 + abs(rise_x) + abs(rise_y))
        _write_bounds(view, centre, edges)
    return views


@kernel
def _write_axes(axes: np.ndarray, yaw: float, pitch: float, roll: float) -> None:
    """A row for each of a part's axes."""
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    cr, sr = math.cos(roll), math.sin(roll)
    axes[0, 0], axes[0, 1], axes[0, 2] = cy * cp, sy * cp, sp
    axes[1, 0], axes[1, 1], axes[1, 2] = sr * cy * sp - cr * sy, sr * sy * sp + cr * cy, -sr * cp
    axes[2, 0], axes[2, 1], axes[2, 2] = -cr * cy * sp - sr * sy, sr * cy - cr * sy * sp, cr * cp


@kernel
def _has_foundation(part: np.ndarray) -> bool:
    askew = abs(part[p.PITCH]) + abs(part[p.ROLL])
    askew += abs(part[p.RAKE_FRONT]) + abs(part[p.RAKE_BACK]) + abs(part[p.RAKE_SIDE])
    return part[p.KIND] == p.BOX and askew == 0 and part[p.Z] - part[p.HALF_Z] < 0.01


@kernel
def _overhang(part: np.ndarray, axis: int) -> float:
    if axis == 0:
        return max(-part[p.RAKE_FRONT], -part[p.RAKE_BACK], 0.0)
    return max(-part[p.RAKE_SIDE], 0.0) if axis == 1 else 0.0


@kernel
def _write_bounds(view: np.ndarray, centre: np.ndarray, edges: np.ndarray) -> None:
    """The sines of elevation, and the azimuths, between which the box `centre ± edges` lies."""
    least, most, furthest, behind = 1e9, -1e9, 0.0, False
    for corner in range(8):
        i, j, k = (corner & 1) * 2 - 1, (corner & 2) - 1, (corner & 4) // 2 - 1
        x = centre[0] + i * edges[0, 0] + j * edges[1, 0] + k * edges[2, 0]
        y = centre[1] + i * edges[0, 1] + j * edges[1, 1] + k * edges[2, 1]
        z = centre[2] + i * edges[0, 2] + j * edges[1, 2] + k * edges[2, 2]
        along, across = x * centre[0] + y * centre[1], y * centre[0] - x * centre[1]
        # A diamond's angle, from -2 to 2, sorts as the true one does and needs no arctangent.
        turn = across / (abs(along) + abs(across) + 1e-12)
        if along <= 0:
            turn, behind = (2.0 if across >= 0 else -2.0) - turn, True
        least, most = min(least, turn), max(most, turn)
        furthest = max(furthest, x * x + y * y + z * z)
    middle = math.atan2(centre[1], centre[0])
    view[_LEFT], view[_RIGHT] = middle + _angle(least), middle + _angle(most)
    if behind and (most - least >= 2 or least >= 0):  # the sensor's axis goes through it
        view[_LEFT], view[_RIGHT] = 0.0, 2 * math.pi
    nearest, furthest = max(view[_NEAR], 1e-3), math.sqrt(furthest)
    half = abs(edges[0, 2]) + abs(edges[1, 2]) + abs(edges[2, 2])
    low, high = centre[2] - half, centre[2] + half
    view[_LOW] = low / (nearest if low < 0 else furthest)
    view[_HIGH] = high / (nearest if high > 0 else furthest)


@kernel
def _angle(turn: float) -> float:
    return math.copysign(math.atan2(1 - abs(1 - abs(turn)), 1 - abs(turn)), turn)


@kernel
def _cast(
    image: RangeImage,
    rays: Rays,
    parts: np.ndarray,
    views: np.ndarray,
    order: np.ndarray,
    luck: Luck,
    starts: np.ndarray,
    work: np.ndarray,
) -> None:
    depth, strength, struck = image.depth.ravel(), image.strength.ravel(), image.part.ravel()
    chosen = np.empty(len(depth) + 1, np.uint32)
    uniform, normal, exponential = luck
    depths, xs, ys, zs = image.depth, rays.x, rays.y, rays.z
    for n in order:
        part, view = parts[n], views[n]
        count = _choose(depths, xs, ys, zs, view, chosen, work)
        if count == 0:
            continue
        padded = count + -count % _LANES
        for k in range(np.uint64(count), np.uint64(padded)):  # stale values could be slow denormals
            work[_X + k] = work[_Y + k] = work[_Z + k] = _ONE
        _turn(view, work, padded)
        if part[p.KIND] == p.BOX:
            _cut_box(part, view, work, padded)
        elif part[p.KIND] == p.ELLIPSOID:
            _cut_ellipsoid(part, view, work, padded)
        else:
            _cut_rod(part, view, work, padded)
        passes, density, roughness = part[p.PASSES], part[p.DENSITY], part[p.ROUGHNESS]
        reflectance, start = part[p.REFLECTANCE], np.uint32(starts[n])
        for k in range(np.uint64(count)):
            t, leaves, cosine = work[_ENTERS + k], work[_LEAVES + k], work[_COSINE + k]
            ray = chosen[k]
            if t * leaves >= 1 or (passes > 0 and uniform[start + ray] < passes):
                continue
            if density > 0:
                t, cosine = t + exponential[start + ray] / density, np.float32(0.7)
                if t * leaves >= 1:
                    continue
            if roughness > 0:
                t += roughness * normal[start + ray]
            if _NEAREST_M < t < depth[ray]:
                depth[ray], strength[ray], struck[ray] = t, shade(reflectance, cosine), n


@kernel
def _choose(
    depth: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    zs: np.ndarray,
    view: np.ndarray,
    chosen: np.ndarray,
    work: np.ndarray,
) -> np.int64:
    """Lists the rays that may meet a part, and gives their number."""
    beams, columns = depth.shape
    first = math.floor(view[_LEFT] * columns / (2 * math.pi))
    width = min(math.floor(view[_RIGHT] * columns / (2 * math.pi)) - first + 1, columns)
    first %= columns
    near, low, high, count = view[_NEAR], view[_LOW], view[_HIGH], np.uint64(0)
    lowest = highest = 0
    for beam in range(beams):
        lowest, highest = lowest + (zs[beam] < low), highest + (zs[beam] <= high)
    while width > 0:  # twice, if the part lies across the first column
        end = min(first + width, columns)
        for beam in range(np.uint64(lowest), np.uint64(highest)):
            z = zs[beam]
            for column in range(np.uint64(first), np.uint64(end)):
                if depth[beam, column] > near:
                    chosen[count] = beam * np.uint64(columns) + column
                    work[_X + count], work[_Y + count] = xs[beam, column], ys[beam, column]
                    work[_Z + count] = z
                    count += np.uint64(1)
        first, width = 0, width - (end - first)
    return np.int64(count)


@kernel
def _turn(view: np.ndarray, work: np.ndarray, count: int) -> None:
    """Turns the listed rays into a part's frame."""
    a, b, c, d, e, f = view[0], view[1], view[2], view[3], view[4], view[5]
    g, h, i = view[6], view[7], view[8]
    for k in range(np.uint64(count)):
        x, y, z = work[_X + k], work[_Y + k], work[_Z + k]
        work[_X + k], work[_Y + k] = a * x + b * y + c * z, d * x + e * y + f * z
        work[_Z + k] = g * x + h * y + i * z
        work[_ENTERS + k], work[_LEAVES + k], work[_COSINE + k] = _THINNEST, _ZERO, _ONE


@kernel
def _cut_box(part: np.ndarray, view: np.ndarray, work: np.ndarray, count: int) -> None:
    half_height = max(np.float64(part[p.HALF_Z]), 1e-4)
    radius, bevel = min(part[p.CORNER], part[p.HALF_X], part[p.HALF_Y]), part[p.BEVEL]
    side, side_lean = part[p.HALF_Y] - part[p.RAKE_SIDE] / 2, part[p.RAKE_SIDE] / (2 * half_height)
    _clip(view, work, count, 0.0, 0.0, 1.0, half_height)
    _clip(view, work, count, 0.0, 0.0, -1.0, half_height + view[_SUNK])
    for sign in (1.0, -1.0):
        rake = part[p.RAKE_FRONT] if sign > 0 else part[p.RAKE_BACK]
        end, lean = part[p.HALF_X] - rake / 2, rake / (2 * half_height)
        _clip(view, work, count, sign, 0.0, lean, end)
        _clip(view, work, count, 0.0, sign, side_lean, side)
        if bevel > 0:
            _clip(view, work, count, sign, 0.0, lean + 1, end + half_height - bevel)
            _clip(view, work, count, 0.0, sign, side_lean + 1, side + half_height - bevel)
        if radius > 0:
            for cos, sin in ((0.866, 0.5), (0.5, 0.866)):  # two facets for each corner
                offset = cos * end + sin * side - radius * (cos + sin - 1)
                for across in (sin, -sin):
                    _clip(
                        view, work, count, sign * cos, across, cos * lean + sin * side_lean, offset
                    )


@kernel
def _clip(
    view: np.ndarray, work: np.ndarray, count: int, x: float, y: float, z: float, offset: float
) -> None:
    """Keeps of each ray the stretch where (x, y, z) · place <= offset."""
    scale = 1 / math.sqrt(x * x + y * y + z * z)
    room = offset - x * view[_ORIGIN] - y * view[_ORIGIN + 1] - z * view[_ORIGIN + 2]
    a, b, c = np.float32(x * scale), np.float32(y * scale), np.float32(z * scale)
    gap = np.float32(room * scale)
    # Each value is added to, as `max(old, new)` compiles to a masked store, thrice as slow on AMD.
    if gap >= 0:
        nearness = _ONE / max(gap, _TINY)
        for k in range(np.uint64(count)):
            away = a * work[_X + k] + b * work[_Y + k] + c * work[_Z + k]
            work[_LEAVES + k] += max(away * nearness - work[_LEAVES + k], _ZERO)
    else:
        for k in range(np.uint64(count)):
            towards = min(a * work[_X + k] + b * work[_Y + k] + c * work[_Z + k], -_TINY)
            later = gap / towards - work[_ENTERS + k]
            work[_ENTERS + k] += max(later, _ZERO)
            work[_COSINE + k] -= np.float32(later > 0) * (towards + work[_COSINE + k])


@kernel
def _span(middle: np.float32, half: np.float32) -> tuple[np.float32, np.float32]:
    """What `_ENTERS` and `_LEAVES` hold of a stretch of a ray. A `half` of 0 is a miss."""
    return max(middle - half, _THINNEST), _ONE / max(middle + half - _THINNEST, _TINY)


@kernel
def _cut_ellipsoid(part: np.ndarray, view: np.ndarray, work: np.ndarray, count: int) -> None:
    least = np.float32(1e-4)
    a, b = _ONE / max(part[p.HALF_X], least), _ONE / max(part[p.HALF_Y], least)
    c = _ONE / max(part[p.HALF_Z], least)
    ox, oy, oz = a * view[_ORIGIN], b * view[_ORIGIN + 1], c * view[_ORIGIN + 2]
    for k in range(np.uint64(count)):
        x, y, z = a * work[_X + k], b * work[_Y + k], c * work[_Z + k]
        scale = _ONE / (x * x + y * y + z * z)
        # From the closest approach, since the usual discriminant is lost in float32.
        t = -(ox * x + oy * y + oz * z) * scale
        x, y, z = ox + t * x, oy + t * y, oz + t * z
        inside = max(_ONE - x * x - y * y - z * z, _ZERO)
        half = np.sqrt(inside * scale)
        work[_ENTERS + k], work[_LEAVES + k] = _span(t, half)
        work[_COSINE + k] = np.sqrt(inside)


@kernel
def _cut_rod(part: np.ndarray, view: np.ndarray, work: np.ndarray, count: int) -> None:
    """A tapered rod is, for each ray, a cylinder as thick as the rod is where the ray passes."""
    length = max(part[p.HALF_X], np.float32(1e-4))
    growth = part[p.HALF_Y] * (part[p.TAPER] - _ONE) / (length + length)
    middle = part[p.HALF_Y] + growth * length
    ox, oy, oz = view[_ORIGIN], view[_ORIGIN + 1], view[_ORIGIN + 2]
    for k in range(np.uint64(count)):
        across = work[_Y + k] * work[_Y + k] + work[_Z + k] * work[_Z + k] + _TINY
        t = -(oy * work[_Y + k] + oz * work[_Z + k]) / across
        radius = middle + growth * min(max(ox + t * work[_X + k], -length), length) + _TINY
        y, z = oy + t * work[_Y + k], oz + t * work[_Z + k]
        half = np.sqrt(max(radius * radius - y * y - z * z, _ZERO) / across)
        work[_ENTERS + k], work[_LEAVES + k] = _span(t, half)
        work[_COSINE + k] = half * across / radius
    _clip(view, work, count, 1.0, 0.0, 0.0, np.float64(length))
    _clip(view, work, count, -1.0, 0.0, 0.0, np.float64(length))
