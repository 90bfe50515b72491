"""A spinning lidar that makes one whole turn in each step."""

import math

import numpy as np

from interp_e2e_driving.environments.driving import rig
from interp_e2e_driving.environments.town.rendering.raycast import (
    Fans,
    cast,
    cast_singly,
    kernel,
    sensor_pose,
)

RANGE_NOISE_M = 0.02  # standard deviation
DROP_OUT = 0.03  # the share of returns that is lost


class Lidar:
    """Sweeps of `rays_per_second * dt` rays, to the nearest whole number per channel."""

    def __init__(self, lidar: rig.Lidar, dt: float) -> None:
        self.mount = mount = lidar.mount
        count = max(1, round(lidar.rays_per_second * dt / lidar.channels))
        azimuths = (np.arange(count) - count // 2) * (2 * math.pi / count)
        slopes = np.tan(np.radians(np.linspace(lidar.lower_deg, lidar.upper_deg, lidar.channels)))
        self.fans = Fans(
            np.cos(azimuths), np.sin(azimuths), azimuths, slopes, mount.z, lidar.range_m
        )
        self._tilted = bool(mount.roll_deg or mount.pitch_deg)
        if self._tilted:
            self.fans = _tilt(self.fans, mount)
        self._shift = rig.Mount(mount.x, mount.y, yaw_deg=mount.yaw_deg).matrix.astype(np.float32)
        self._shifted = bool(mount.x or mount.y or mount.yaw_deg)

    def sweep(
        self, ego_pose: tuple[float, float, float], solids: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """(N, 3) float32 hits in the ego frame, with z above the ground."""
        pose = sensor_pose(ego_pose, self.mount)
        if self._tilted:
            depth = cast_singly(solids, pose, self.fans)[:, None]
        else:
            depth, _ = cast(solids, pose, self.fans)
        noise = rng.standard_normal(depth.shape, np.float32)
        luck = rng.random(depth.shape, np.float32)
        points = _returns(depth, self.fans, self._tilted, noise, luck)
        return rig.transform(self._shift, points) if self._shifted else points


def _tilt(fans: Fans, mount: rig.Mount) -> Fans:
    """The same rays, rolled and pitched, each in a fan of its own."""
    rays = np.stack(np.broadcast_arrays(fans.forward[:, None], fans.right[:, None], fans.slopes))
    tilt = rig.Mount(roll_deg=mount.roll_deg, pitch_deg=mount.pitch_deg).matrix[:3, :3]
    forward, right, up = tilt @ rays.reshape(3, -1)
    azimuths, slopes = np.arctan2(right, forward), up / np.maximum(np.hypot(forward, right), 1e-6)
    order = np.argsort(azimuths)
    azimuths, slopes = azimuths[order], slopes[order]
    return Fans(np.cos(azimuths), np.sin(azimuths), azimuths, slopes, fans.height, fans.reach)


@kernel
def _returns(
    depth: np.ndarray, fans: Fans, singly: bool, noise: np.ndarray, luck: np.ndarray
) -> np.ndarray:
    """The points of the rays that are in range and not lost, each moved along its ray."""
    forward, right, _, slopes, height, reach = fans
    points = np.empty((depth.size, 3), np.float32)
    count = 0
    for column in range(len(forward)):
        for row in range(depth.shape[1]):
            slope = slopes[column if singly else row]
            length = math.sqrt(1.0 + slope**2)
            t = depth[column, row] + RANGE_NOISE_M * noise[column, row] / length
            if t * length <= reach and luck[column, row] >= DROP_OUT:
                points[count, 0] = t * forward[column]
                points[count, 1] = t * right[column]
                points[count, 2] = height + t * slope
                count += 1
    return points[:count]
