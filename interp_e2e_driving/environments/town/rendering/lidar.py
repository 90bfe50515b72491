"""A spinning lidar that makes one whole turn in each step."""

import math

import numpy as np

from interp_e2e_driving.environments.driving.world import (
    LIDAR_CHANNELS,
    LIDAR_HEIGHT_M,
    LIDAR_LOWER_DEG,
    LIDAR_RANGE_M,
    LIDAR_RAYS_PER_SECOND,
    LIDAR_UPPER_DEG,
)
from interp_e2e_driving.environments.town.rendering.raycast import Fans, cast, kernel

RANGE_NOISE_M = 0.02  # standard deviation
DROP_OUT = 0.03  # the share of returns that is lost


class Lidar:
    """Sweeps of `LIDAR_RAYS_PER_SECOND * dt` rays, to the nearest whole number per channel."""

    def __init__(self, dt: float) -> None:
        count = max(1, round(LIDAR_RAYS_PER_SECOND * dt / LIDAR_CHANNELS))
        azimuths = (np.arange(count) - count // 2) * (2 * math.pi / count)
        slopes = np.tan(np.radians(np.linspace(LIDAR_LOWER_DEG, LIDAR_UPPER_DEG, LIDAR_CHANNELS)))
        self.fans = Fans(
            np.cos(azimuths), np.sin(azimuths), azimuths, slopes, LIDAR_HEIGHT_M, LIDAR_RANGE_M
        )

    def sweep(
        self, ego_pose: tuple[float, float, float], solids: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """(N, 3) float32 hits in the ego frame, with z above the ground."""
        depth, _ = cast(solids, ego_pose, self.fans)
        noise = rng.standard_normal(depth.shape, np.float32)
        return _returns(depth, self.fans, noise, rng.random(depth.shape, np.float32))


@kernel
def _returns(depth: np.ndarray, fans: Fans, noise: np.ndarray, luck: np.ndarray) -> np.ndarray:
    """The points of the rays that are in range and not lost, each moved along its ray."""
    forward, right, _, slopes, height, reach = fans
    points = np.empty((depth.size, 3), np.float32)
    count = 0
    for column in range(len(forward)):
        for row in range(len(slopes)):
            length = math.sqrt(1.0 + slopes[row] ** 2)
            t = depth[column, row] + RANGE_NOISE_M * noise[column, row] / length
            if t * length <= reach and luck[column, row] >= DROP_OUT:
                points[count, 0] = t * forward[column]
                points[count, 1] = t * right[column]
                points[count, 2] = height + t * slopes[row]
                count += 1
    return points[:count]
