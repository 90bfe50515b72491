"""Labels from true boxes. Pure functions, so that they also serve drives recorded elsewhere."""

import math

import numba
import numpy as np

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.measurements import GROUND_HEIGHT_M
from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.utils import boxes

HIT_MARGIN_M = 0.15  # range noise puts half of a surface's points just outside its box
_ROWS_PER_SQUARE_M = 64 / 32**2
_STRIPS = 512


def scoring_truth(vehicles: Actors, ego_pose: boxes.Pose, view: BirdsEye) -> Actors:
    """The world-frame `vehicles` that cover a label cell, hidden or not, in the ego frame."""
    seen = boxes.to_ego_frame(vehicles.boxes, ego_pose)
    covers = covers_a_cell(seen, view)
    velocities = boxes.rotate(vehicles.velocities[covers], -ego_pose[2])
    return Actors(vehicles.ids[covers], seen[covers], velocities)


def covers_a_cell(ego_frame_boxes: np.ndarray, view: BirdsEye) -> np.ndarray:
    """(N,): whether each box holds the point of a label cell."""
    return _covers_a_cell(ego_frame_boxes, view.size, view.step, view.d_behind)


def pixor_maps(ego_frame_boxes: np.ndarray, view: BirdsEye) -> tuple[np.ndarray, np.ndarray]:
    """`vh_clas` (P, P, 1) and `vh_regr` (P, P, 6). A cell in two boxes takes the nearer centre."""
    inside = np.zeros((view.size, view.size, 1), np.float32)
    regression = np.zeros((view.size, view.size, 6), np.float32)
    _write_maps(boxes.as_boxes(ego_frame_boxes), view.step, view.d_behind, inside, regression)
    return inside, regression


def pixor_state(ego_pose: boxes.Pose, speed: float) -> np.ndarray:
    """The ego's world x, y, cos yaw, sin yaw and speed."""
    x, y, yaw = ego_pose[:3]
    return np.array([x, y, math.cos(yaw), math.sin(yaw), speed], np.float32)


def vehicle_rows(obs_range: float) -> int:
    """The number of rows in the `vehicles` observation."""
    return max(64, math.ceil(_ROWS_PER_SQUARE_M * obs_range**2))


def vehicle_table(truth: Actors, lidar_points: np.ndarray, rows: int) -> np.ndarray:
    """The `vehicles` observation, (rows, 10), for ego-frame `truth`. Columns are in `keys`."""
    count = min(len(truth.ids), rows)
    table = np.zeros((rows, keys.VEHICLE_COLUMNS), np.float32)
    table[:count, keys.VEHICLE_PRESENT] = 1
    table[:count, keys.VEHICLE_ID] = truth.ids[:count]
    table[:count, keys.VEHICLE_BOX] = truth.boxes[:count]
    table[:count, keys.VEHICLE_VELOCITY] = truth.velocities[:count]
    table[:count, keys.VEHICLE_LIDAR_HITS] = lidar_hits(truth.boxes[:count], lidar_points)
    return table


def lidar_hits(ego_frame_boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N,): how many of the (M, 3) `points` lie above the ground in each slightly grown box."""
    grown = boxes.as_boxes(ego_frame_boxes) + np.array([0, 0, 0, HIT_MARGIN_M, HIT_MARGIN_M])
    return _count_points(grown, np.ascontiguousarray(points, np.float32), GROUND_HEIGHT_M)


@numba.njit(cache=True, inline="always")
def _holds(box: np.ndarray, cos: float, sin: float, x: float, y: float) -> bool:
    dx, dy = x - box[0], y - box[1]
    return abs(dx * cos + dy * sin) <= box[3] and abs(dy * cos - dx * sin) <= box[4]


@numba.njit(cache=True)
def _cells_near(centre: float, reach: float, step: float, size: int) -> tuple[int, int]:
    """The range of cells within `reach` of `centre`, which is measured from cell 0."""
    return max(int((centre - reach) / step), 0), min(int((centre + reach) / step) + 1, size)


@numba.njit(cache=True)
def _covers_a_cell(seen: np.ndarray, size: int, step: float, behind: float) -> np.ndarray:
    covers, side = np.zeros(len(seen), np.bool_), size * step / 2
    for n, box in enumerate(seen):
        cos, sin, reach = np.cos(box[2]), np.sin(box[2]), box[3] + box[4]
        first_i, last_i = _cells_near(box[0] + behind, reach, step, size)
        first_j, last_j = _cells_near(box[1] + side, reach, step, size)
        for i in range(first_i, last_i):
            for j in range(first_j, last_j):
                covers[n] |= _holds(box, cos, sin, i * step - behind, j * step - side)
    covers &= (seen[:, 3] > 0) & (seen[:, 4] > 0)
    return covers


@numba.njit(cache=True)
def _write_maps(
    seen: np.ndarray, step: float, behind: float, inside: np.ndarray, regression: np.ndarray
) -> None:
    size = len(inside)
    side = size * step / 2
    for box in seen:
        if box[3] <= 0 or box[4] <= 0:
            continue
        cos, sin, reach = np.cos(box[2]), np.sin(box[2]), box[3] + box[4]
        log_width, log_length = np.log(box[4] / step), np.log(box[3] / step)
        first_i, last_i = _cells_near(box[0] + behind, reach, step, size)
        first_j, last_j = _cells_near(box[1] + side, reach, step, size)
        for i in range(first_i, last_i):
            for j in range(first_j, last_j):
                x, y, row = i * step - behind, j * step - side, size - 1 - i
                if not _holds(box, cos, sin, x, y):
                    continue
                dx, dy, cell = (box[0] - x) / step, (box[1] - y) / step, regression[row, j]
                if inside[row, j, 0] and cell[2] ** 2 + cell[3] ** 2 <= dx * dx + dy * dy:
                    continue
                inside[row, j, 0] = 1
                cell[0], cell[1], cell[2], cell[3] = cos, sin, dx, dy
                cell[4], cell[5] = log_width, log_length


@numba.njit(cache=True)
def _count_points(seen: np.ndarray, points: np.ndarray, lowest: float) -> np.ndarray:
    """Sorts the points into strips 1 m wide, so that each box looks at only a few."""
    starts, rows = np.zeros(_STRIPS + 1, np.int64), np.flatnonzero(points[:, 2] >= lowest)
    for k in rows:
        starts[_strip(points[k, 0]) + 1] += 1
    starts = np.cumsum(starts)
    filled, places = starts.copy(), np.empty((len(rows), 2), np.float32)
    for k in rows:
        strip = _strip(points[k, 0])
        places[filled[strip], 0], places[filled[strip], 1] = points[k, 0], points[k, 1]
        filled[strip] += 1
    counts = np.zeros(len(seen), np.int64)
    for n, box in enumerate(seen):
        cos, sin, reach = np.cos(box[2]), np.sin(box[2]), box[3] + box[4]
        for i in range(starts[_strip(box[0] - reach)], starts[_strip(box[0] + reach) + 1]):
            counts[n] += _holds(box, cos, sin, places[i, 0], places[i, 1])
    return counts


@numba.njit(cache=True, inline="always")
def _strip(x: float) -> int:
    return int(min(x + _STRIPS / 2, _STRIPS - 1)) if x > -_STRIPS / 2 else 0
