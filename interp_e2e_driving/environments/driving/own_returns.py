"""Tells the ego's own returns from those of its neighbours.

A known body is simply cut out. Otherwise no box will do: mirrors and roof racks stick out as far
as a passer-by comes in. So the points nearby are grouped into things. A thing is part of the ego
if it ends within a car's reach, and either touches the car's middle or is a flat scrap, such as
a bonnet or a bracket. A neighbour stands upright, or goes on outwards.
"""

import numba
import numpy as np

from interp_e2e_driving.environments.driving.measurements import GROUND_HEIGHT_M

BODY_MARGIN_M = 0.05
# Half lengths and half widths, in metres.
_MIDDLE = (1.5, 0.8)  # only the ego can be here
_MIDDLE_OF_LOW_SENSOR = (0.4, 0.4)  # it may sit on a bumper, with the street just before it
_REACH = (2.9, 1.6)
_REACH_SIDEWAYS = (1.0, 2.3)  # of a car that the sensor may be turned across

_LOWEST_ROOF_M = 1.2
_LOWEST_CEILING_M = 2.6  # higher points are branches and bridges, unless the sensor is up there
_FLAT_M = 0.4  # from a scrap's lowest point to its highest
_CELL_M = 0.125  # points in cells that touch are one thing
_SIDE = 56  # cells, which cover more than the reach


def find(
    points: np.ndarray, sensor_height: float, body: tuple[float, float] | None, facing_known: bool
) -> np.ndarray:
    """The rows of (N, 3) ego-frame `points`, with z over the ground, that lie on the ego."""
    extent = _SIDE * _CELL_M / 2 - 0.01 if body is None else max(body) + BODY_MARGIN_M
    rows = _rows_within(points, extent, max(sensor_height + 0.5, _LOWEST_CEILING_M))
    if body is not None:
        return rows[_inside(points[rows], np.add(body, BODY_MARGIN_M))]
    rows = rows[points[rows, 2] >= GROUND_HEIGHT_M]
    near = points[rows]
    things = _things(near)

    def any_of_its_thing(flags: np.ndarray) -> np.ndarray:
        return np.bincount(things, flags, len(things))[things] > 0

    middle = _inside(near, _MIDDLE if sensor_height >= _LOWEST_ROOF_M else _MIDDLE_OF_LOW_SENSOR)
    reached = _inside(near, _REACH)
    if not facing_known:
        reached |= _inside(near, _REACH_SIDEWAYS)
    lowest = np.full(len(things), np.inf, np.float32)
    np.minimum.at(lowest, things, near[:, 2])
    flat = ~any_of_its_thing(near[:, 2] > lowest[things] + _FLAT_M)
    return rows[middle | (~any_of_its_thing(~reached) & (flat | any_of_its_thing(middle)))]


def _inside(points: np.ndarray, half: np.ndarray | tuple[float, float]) -> np.ndarray:
    return (np.abs(points[:, 0]) <= half[0]) & (np.abs(points[:, 1]) <= half[1])


def _things(points: np.ndarray) -> np.ndarray:
    """(N,): a number below N for each point, the same for points that hang together."""
    import cv2  # here, as a simulator knows its ego's body and never needs it

    i, j = (points[:, :2] / _CELL_M + _SIDE / 2).astype(np.int64).T
    taken = np.zeros((_SIDE, _SIDE), np.uint8)
    taken[i, j] = 1
    return cv2.connectedComponents(taken)[1][i, j].astype(np.int64) - 1


@numba.njit(cache=True)
def _rows_within(points: np.ndarray, extent: float, ceiling: float) -> np.ndarray:
    rows, count = np.empty(len(points), np.int64), 0
    for k in range(len(points)):
        if abs(points[k, 0]) <= extent and abs(points[k, 1]) <= extent and points[k, 2] < ceiling:
            rows[count] = k
            count += 1
    return rows[:count]
