"""The direction and colour of a solid's surface at a point."""

import math
from typing import Any

from interp_e2e_driving.environments.town.rendering.raycast import kernel
from interp_e2e_driving.environments.town.rendering.solids import (
    BODYWORK,
    CABIN,
    CYLINDER,
    FACADE,
    FOLIAGE,
    SIGNAL,
    SPHEROID,
    TYRE,
    WHEEL,
    Colour,
)

Vector = tuple[float, float, float]

GLASS = (0.13, 0.18, 0.24)
# Brighter than white, so that a lamp smaller than a pixel still tints it.
SIGNAL_LAMPS = ((3.0, 0.1, 0.05), (3.0, 1.7, 0.0), (0.05, 3.0, 0.6))
ON_FACE_M = 1e-5


@kernel
def scatter(a: int, b: int) -> float:
    """A number in 0..1 that is fixed for, but looks unrelated to, two integers."""
    bits = ((a & 0xFFFFFFF) * 374761393 + (b & 0xFFFFFFF) * 668265263) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 13)) * 1274126177) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 16)) * 1103515245) & 0xFFFFFFFF
    return (bits >> 8) / 16777216.0


@kernel
def scaled(colour: Colour, gain: float) -> Colour:
    """A colour made lighter or darker."""
    return colour[0] * gain, colour[1] * gain, colour[2] * gain


@kernel
def surface_normal(solid: Any, x: float, y: float, z: float) -> Vector:
    """The outward unit normal. It and the point are in the solid's frame, z above the ground."""
    height = solid.top - solid.bottom
    rise = z - (solid.top + solid.bottom) / 2
    if solid.shape == SPHEROID:
        normal = (x, y, rise * (2 * solid.half_length / height) ** 2)
    elif solid.shape != CYLINDER and abs(y) > solid.half_width - ON_FACE_M:
        return 0.0, math.copysign(1.0, y), 0.0
    elif solid.shape == WHEEL:
        normal = (x, 0.0, rise)
    elif abs(rise) > height / 2 - ON_FACE_M:
        return 0.0, 0.0, math.copysign(1.0, rise)
    elif solid.shape == CYLINDER:
        normal = (x, y, 0.0)
    elif x > (solid.rake_back - solid.rake_front) * (z - solid.bottom) / (2 * height):
        normal = (height, 0.0, solid.rake_front)
    else:
        normal = (-height, 0.0, solid.rake_back)
    return scaled(normal, 1.0 / math.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2))


@kernel
def _ground_floor(wall: Colour, design: int, bay: int, within: float, z: float) -> Colour:
    """A shop front under a coloured sign, or a plinth with doors and windows."""
    accent = (scatter(design, 1), scatter(design, 2) * 0.8, scatter(design, 3) * 0.9)
    if design & 64:
        if z > 2.5:
            return accent
        return scaled(GLASS, 1.3) if within < 0.43 and z > 0.4 else scaled(accent, 0.5)
    if bay % 3 == 1:
        if within < 0.22 and z < 2.3:
            return scaled(accent, 0.6)
    elif within < 0.25 and 1.1 < z < 2.5:
        return GLASS
    return scaled(wall, 0.7) if z < 0.7 else wall


@kernel
def _facade(solid: Any, wall: Colour, along: float, half: float, z: float) -> Colour:
    """A wall `2 * half` long. The bits of the design set its bays, storeys and windows."""
    design = int(solid.variant)
    if z > solid.top - 0.5:
        return scaled(wall, 0.65 if design & 128 else 1.2)
    bays = max(1, int(2 * half / (2.4 + 0.7 * (design & 3))))
    position = (along + half) * bays / (2 * half)
    bay = int(position)
    within = abs(position - bay - 0.5)
    if z < 3.4:
        return _ground_floor(wall, design, bay, within, z)
    storeys = (z - 3.4) * (1 / 3.0)
    storey = int(storeys)
    window_width = (0.18, 0.26, 0.36, 0.5)[(design >> 2) & 3]
    window_height = (0.2, 0.25, 0.3, 0.42)[(design >> 4) & 3]
    if within <= window_width and abs(storeys - storey - 0.5) < window_height:
        return scaled(GLASS, 0.8 + 0.5 * ((design >> 8) & 3) + 0.5 * scatter(design + bay, storey))
    return wall


@kernel
def _bodywork(solid: Any, paint: Colour, point: Vector, normal: Vector) -> Colour:
    """Paint, with sills, bumpers, white lamps in front and red ones behind."""
    rise = (point[2] - solid.bottom) / (solid.top - solid.bottom)
    if rise < 0.18:
        return 0.1, 0.1, 0.11
    if abs(normal[0]) > 0.5 and 0.55 < rise < 0.85:
        if abs(point[1]) > 0.55 * solid.half_width:
            return (1.2, 1.2, 1.05) if normal[0] > 0 else (1.0, 0.06, 0.05)
        if normal[0] > 0:
            return 0.1, 0.1, 0.11
    return paint


@kernel
def _cabin(solid: Any, paint: Colour, point: Vector, normal: Vector) -> Colour:
    """Windows between pillars, under a painted roof."""
    rise = (point[2] - solid.bottom) / (solid.top - solid.bottom)
    if not 0.08 < rise < 0.86:
        return paint
    if normal[1] == 0.0:
        return GLASS if abs(point[1]) < solid.half_width - 0.1 else paint
    front = solid.half_length - solid.rake_front * rise - point[0]
    back = solid.half_length - solid.rake_back * rise + point[0]
    return GLASS if min(front, back) > 0.12 and abs(point[0]) > 0.05 else paint


@kernel
def signal_lamp(solid: Any, point: Vector, normal: Vector, state: int) -> bool:
    """Whether a point of a signal head is on the lit lamp: red on top, green at the bottom."""
    centre = solid.top - (state + 0.5) * (solid.top - solid.bottom) / 3
    inside = point[1] ** 2 + (point[2] - centre) ** 2 < (0.92 * solid.half_width) ** 2
    return solid.material == SIGNAL and normal[0] > 0.5 and inside


@kernel
def surface_colour(solid: Any, point: Vector, normal: Vector) -> Colour:
    """The colour in white light, with the arguments as for `surface_normal`."""
    x, y, z = point
    colour = (solid.red, solid.green, solid.blue)
    if solid.material == FACADE and normal[2] == 0.0:
        if normal[0] == 0.0:
            return _facade(solid, colour, x, solid.half_length, z)
        return _facade(solid, colour, y, solid.half_width, z)
    if solid.material == FOLIAGE:
        clump = scatter(int(2.5 * x + 99) + 512 * int(2.5 * y + 99), int(2.5 * z))
        return scaled(colour, 0.75 + 0.5 * clump)
    if solid.material == BODYWORK:
        return _bodywork(solid, colour, point, normal)
    if solid.material == CABIN:
        return _cabin(solid, colour, point, normal)
    if solid.material == TYRE and x * x + (z - solid.top / 2) ** 2 < (0.28 * solid.top) ** 2:
        return 0.55, 0.56, 0.58
    return colour
