"""A street's parts as the camera's solids, which are upright and so a little coarser."""

import functools
import math

import numpy as np

from interp_e2e_driving.environments.town.rendering import solids as s
from interp_e2e_driving.environments.town.rendering.raycast import kernel
from interp_e2e_driving.environments.town.rendering.scenery import CELL_M, near_cell
from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.street import Street

_SEE_THROUGH = 0.5  # a fence or a pane that lets more rays pass is left out
_THINNEST_M = 0.012
_SHARP_M = 0.2  # a corner of a smaller radius is drawn square
_LAMP_PROUD_M = 0.05
_MOST_PIECES = 5  # that stand for one part
_UPRIGHT = 0.97  # the sine of a rod's pitch
_SIGNAL_REACH_M = 5.0  # from a stop line to its lights
_PAVING = (0.33, 0.33, 0.34)


class Appearance:
    """One episode's street. Nothing is converted until a camera looks."""

    def __init__(self, street: Street, signals: np.ndarray) -> None:
        self._fixed = functools.cache(functools.partial(fixed_solids, street, signals))
        self._near_cell = functools.lru_cache(maxsize=2)(self._gather)

    def around(self, x: float, y: float, reach: float, moving: np.ndarray) -> np.ndarray:
        """Records of the parts `moving`, and of at least all that stands within `reach`."""
        fixed = self._near_cell(math.floor(x / CELL_M), math.floor(y / CELL_M), math.ceil(reach))
        return s.as_records(np.concatenate([as_solids(moving), fixed]))

    def _gather(self, column: int, row: int, reach: int) -> np.ndarray:
        return near_cell(self._fixed(), column, row, reach)


def fixed_solids(street: Street, signals: np.ndarray) -> np.ndarray:
    """A table of solids for all that stands. `signals` (L, 3) are the stop lines' poses."""
    table, origins = _converted(street.parts)
    solids, colours = s.as_records(table), street.parts[origins, p.RED : p.BLUE + 1]
    solids["material"][(colours == np.array(p.LAMP_COLOUR, np.float32)).all(axis=1)] = s.LAMP
    for head in np.flatnonzero((colours == np.array(p.SIGNAL_COLOUR, np.float32)).all(axis=1)):
        turns = np.cos(signals[:, 2] - solids["yaw"][head])
        gaps = np.hypot(*(signals[:, :2] - table[head, :2]).T) + _SIGNAL_REACH_M * (1 - turns)
        if (gaps < _SIGNAL_REACH_M).any():
            solids["material"][head], solids["variant"][head] = s.SIGNAL, gaps.argmin()
            solids["yaw"][head] += math.pi
    slabs = [
        s.Solid(x, y, yaw, length, width, 0.0, 0.01, *_PAVING)
        for x, y, yaw, length, width in street.paved.tolist()
    ]
    return np.concatenate([table, s.as_table(slabs)])


def as_solids(parts: np.ndarray) -> np.ndarray:
    """A table of solids in the places of `parts`."""
    return _converted(parts)[0]


def _converted(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A table of solids, and the row of `parts` that each comes from."""
    table = np.zeros((len(parts) * _MOST_PIECES, len(s.Solid._fields)))
    origins = _convert(parts, s.as_records(table))
    return table[: len(origins)], origins


@kernel
def _convert(parts: np.ndarray, solids: np.ndarray) -> np.ndarray:
    origins, count = np.empty(len(solids), np.int64), 0
    for index in range(len(parts)):
        part = parts[index]
        scenery = part[p.OWNER] == p.NOBODY
        if scenery and part[p.PASSES] > _SEE_THROUGH:
            continue
        first = solids[count]
        first.x, first.y, first.yaw = part[p.X], part[p.Y], part[p.YAW]
        first.red, first.green, first.blue = part[p.RED], part[p.GREEN], part[p.BLUE]
        first.material = s.FOLIAGE if part[p.DENSITY] > 0 else s.PLAIN
        first.half_length, first.half_width = part[p.HALF_X], part[p.HALF_Y]
        if part[p.KIND] == p.ROD:
            pieces = _rod(part, solids[count:])
        elif part[p.KIND] == p.ELLIPSOID:
            pieces = _ellipsoid(part, solids[count:])
        else:
            pieces = _box(part, solids[count:])
            if first.red > 1.0:  # a lit lamp, which the coarser body would swallow
                first.half_length += _LAMP_PROUD_M
            house = min(first.half_length, first.half_width) > 2.4 and first.top > 3.3
            if scenery and house and first.bottom == 0 and first.material == s.PLAIN:
                first.material, first.variant = s.FACADE, int(first.half_length * 1e6) & 0xFFFFFF
        origins[count : count + pieces] = index
        count += pieces
    return origins[:count]


@kernel
def _upright_box(part: np.ndarray, solids: np.ndarray, half_x: float) -> None:
    """Makes the first solid the upright box around a part that is `half_x` long."""
    solid = solids[0]
    cos, sin = abs(math.cos(part[p.ROLL])), abs(math.sin(part[p.ROLL]))
    solid.half_width = part[p.HALF_Y] * cos + part[p.HALF_Z] * sin
    thickness = part[p.HALF_Y] * sin + part[p.HALF_Z] * cos
    cos, sin = abs(math.cos(part[p.PITCH])), abs(math.sin(part[p.PITCH]))
    solid.half_length, half_height = half_x * cos + thickness * sin, half_x * sin + thickness * cos
    solid.bottom, solid.top = part[p.Z] - half_height, part[p.Z] + half_height


@kernel
def _box(part: np.ndarray, solids: np.ndarray) -> int:
    solid = solids[0]
    _upright_box(part, solids, np.float64(part[p.HALF_X]))
    solid.rake_front, solid.rake_back = max(part[p.RAKE_FRONT], 0), max(part[p.RAKE_BACK], 0)
    if 2 * part[p.RAKE_SIDE] > solid.rake_front + solid.rake_back:  # only two sides can lean
        solid.yaw += math.pi / 2
        solid.half_length, solid.half_width = solid.half_width, solid.half_length
        solid.rake_front = solid.rake_back = part[p.RAKE_SIDE]
    elif part[p.RAKE_SIDE] > 0:
        solid.half_width -= part[p.RAKE_SIDE] / 2
    if solid.rake_front + solid.rake_back == 0:
        solid.bottom = max(solid.bottom, 0.0)
    if solid.top <= max(solid.bottom, 0.0):
        return 0
    radius = min(part[p.CORNER], solid.half_length, solid.half_width)
    if radius < _SHARP_M:
        return 1
    # A narrower box and a shorter one stand for rounded corners, which would hide a car's lamps.
    solids[1] = solids[0]
    solid.half_width -= 0.7 * radius
    solids[1].half_length -= 0.5 * radius
    return 2


@kernel
def _ellipsoid(part: np.ndarray, solids: np.ndarray) -> int:
    """A row of spheroids, or a box for a flat one."""
    solid = solids[0]
    _upright_box(part, solids, np.float64(part[p.HALF_X]))
    solid.half_length, solid.half_width = part[p.HALF_X], part[p.HALF_Y]
    if solid.half_width > solid.half_length:
        solid.yaw += math.pi / 2
        solid.half_length, solid.half_width = solid.half_width, solid.half_length
    ratio = solid.half_length / solid.half_width
    if ratio > _MOST_PIECES:
        return 1
    spread = solid.half_length - solid.half_width
    solid.shape, solid.half_length = s.SPHEROID, solid.half_width
    pieces, shrink = min(math.ceil(ratio - 0.15), _MOST_PIECES), 0.0
    if pieces > 2:  # an ellipsoid narrows towards its ends
        shrink = 0.35 * solid.half_width
    _line_up(solids, pieces, spread + shrink, 0.0)
    for end in (0, pieces - 1):
        solids[end].half_length -= shrink
        solids[end].half_width -= shrink
    return pieces


@kernel
def _rod(part: np.ndarray, solids: np.ndarray) -> int:
    """A cylinder, a wheel, or a stair of boxes."""
    solid, half, radius = solids[0], part[p.HALF_X], part[p.HALF_Y] * (1 + part[p.TAPER]) / 2
    cos, sin = math.cos(part[p.PITCH]), math.sin(part[p.PITCH])
    if radius < _THINNEST_M:
        return 0
    if abs(sin) > _UPRIGHT:
        solid.shape, solid.half_length, solid.half_width = s.CYLINDER, radius, radius
        solid.bottom, solid.top = part[p.Z] - half, part[p.Z] + half
        return 1
    if abs(sin) < 0.1 and half < radius:
        solid.shape, solid.half_length, solid.half_width = s.WHEEL, radius, half
        solid.yaw += math.pi / 2
        solid.bottom, solid.top = part[p.Z] - radius, part[p.Z] + radius
        return 1
    pieces = min(1 + int(half * abs(sin) * cos / radius), _MOST_PIECES)
    step = half / pieces
    solid.half_length, solid.half_width = max(step * cos, radius), radius
    rise = max(step * abs(sin), radius)
    solid.bottom, solid.top = part[p.Z] - rise, part[p.Z] + rise
    return _line_up(solids, pieces, (half - step) * cos, (half - step) * sin)


@kernel
def _line_up(solids: np.ndarray, pieces: int, ahead: float, up: float) -> int:
    """Spreads copies of the first solid evenly, from this far before its place to as far beyond."""
    for piece in range(pieces - 1, -1, -1):
        solids[piece] = solids[0]
        solid, share = solids[piece], 2 * piece / (pieces - 1) - 1 if pieces > 1 else 0.0
        solid.x += share * ahead * math.cos(solid.yaw)
        solid.y += share * ahead * math.sin(solid.yaw)
        solid.bottom += share * up
        solid.top += share * up
    return pieces
