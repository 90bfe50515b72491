"""From a log's calibration, in its right-handed frames, to a rig."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from interp_e2e_driving.environments.driving.rig import FROM_OPTICAL, FROM_Y_LEFT, Camera, Mount
from interp_e2e_driving.recordings import geometry

# nuScenes and Argoverse measure from the rear axle, and we from the middle of the car.
AXLE_TO_CENTRE = geometry.rigid(None, (-1.4, 0, 0))
SAME_MOMENT = 0.12  # s; a picture or a pose further than this from a scan is not the scan's
_LIKE_DIRECTIONS = np.radians(25)


@dataclasses.dataclass(frozen=True, eq=False)
class Pinhole:
    """A camera as logs describe it. Its frame has x to the right, y down and z ahead."""

    name: str
    width: int
    height: int
    matrix: np.ndarray  # (3, 3) intrinsics
    points_from_camera: np.ndarray  # (4, 4) to the frame that the log's points are in
    distortion: tuple[float, ...] = ()

    def on_vehicle(self, lidar: Mount) -> Camera:
        pose = lidar.matrix @ FROM_Y_LEFT @ self.points_from_camera @ FROM_OPTICAL.T
        (fx, _, cx), (_, fy, cy) = self.matrix[:2].tolist()
        size = self.width, self.height
        return Camera(self.name, *size, (fx, fy, cx, cy), self.distortion, Mount.from_matrix(pose))


def camera_name(text: str) -> str:
    """A name that a rig takes, from one such as CAM_FRONT or /zed/left."""
    return re.sub("[^a-z0-9]+", "_", text.lower()).strip("_").removeprefix("cam_") or "front"


def front_first(cameras: Sequence[Camera]) -> list[Camera]:
    """Ordered by how far they look from straight ahead, and then the widest first."""

    def rank(camera: Camera) -> tuple[int, float]:
        turn = np.arccos(np.clip(camera.mount.matrix[0, 0], -1, 1))
        return int(turn / _LIKE_DIRECTIONS), round(camera.intrinsics[0] / camera.width, 1)

    return sorted(cameras, key=rank)


def nearest(times: np.ndarray, time: float) -> int | None:
    """The index of the nearest of some times, if it is of the same moment."""
    if not len(times):
        return None
    index = int(np.abs(times - time).argmin())
    return index if abs(times[index] - time) <= SAME_MOMENT else None
