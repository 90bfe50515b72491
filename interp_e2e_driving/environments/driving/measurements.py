"""The lidar image and odometry. Pure functions, which also serve drives recorded elsewhere."""

import numba
import numpy as np

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.world import LIDAR_HEIGHT_M
from interp_e2e_driving.utils import boxes

GROUND_HEIGHT_M = 0.25  # lower points are ground
CEILING_HEIGHT_M = LIDAR_HEIGHT_M + 1.0  # higher points are left out
ODOMETRY_NOISE_SHARE = 0.02
ODOMETRY_NOISE_FLOOR = np.array([0.002, 0.002, 0.0002])  # m, m, rad


def lidar_image(points: np.ndarray, view: BirdsEye) -> np.ndarray:
    """(S, S, 3) uint8 from (N, 3) ego-frame points with z above the ground.

    Red is 255 where a pixel holds a ground point, and green where it holds a higher one.
    """
    image = np.zeros((view.size, view.size, 3), np.uint8)
    _mark_points(image, np.ascontiguousarray(points, np.float32), view.obs_range, view.d_behind)
    return image


def ego_motion(before: boxes.Pose, after: boxes.Pose) -> np.ndarray:
    """Forward (m), right (m) and yaw (rad, clockwise) of `after`, as seen from `before`."""
    forward, right = boxes.points_to_ego_frame(after[:2], before)
    return np.array([forward, right, boxes.wrap_angle(after[2] - before[2])])


def odometry(before: boxes.Pose, after: boxes.Pose, rng: np.random.Generator) -> np.ndarray:
    """`ego_motion` as a wheel sensor would report it, (3,) float32."""
    motion = ego_motion(before, after)
    spread = ODOMETRY_NOISE_SHARE * np.abs(motion) + ODOMETRY_NOISE_FLOOR
    return (motion + spread * rng.standard_normal(3)).astype(np.float32)


@numba.njit(cache=True)
def _mark_points(image: np.ndarray, points: np.ndarray, span: float, behind: float) -> None:
    size = len(image)
    for k in range(len(points)):
        row = (span - behind - points[k, 0]) * size / span
        column = (points[k, 1] + span / 2) * size / span
        if 0 <= row < size and 0 <= column < size and points[k, 2] <= CEILING_HEIGHT_M:
            image[int(row), int(column), 0 if points[k, 2] < GROUND_HEIGHT_M else 1] = 255
