"""What the formats share: lidar odometry where a log has no poses, and its rig."""

import abc
import dataclasses
import itertools
import logging
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.driving.points import level
from interp_e2e_driving.environments.driving.rig import MAX_CAMERAS, Lidar, Mount, Rig
from interp_e2e_driving.recordings import geometry
from interp_e2e_driving.recordings.calibration import Pinhole, front_first
from interp_e2e_driving.recordings.choices import FROM_LIDAR, Choices, choose
from interp_e2e_driving.recordings.log import Log
from interp_e2e_driving.recordings.odometry import LidarOdometry, facing
from interp_e2e_driving.recordings.scan import Scan
from interp_e2e_driving.utils.errors import UserError

LIDAR_ODOMETRY = "lidar odometry"
_ROOF_HEIGHT = 1.5  # m
_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Found:
    """A log that has been recognised and not yet opened."""

    place: Path  # its folder or file; for a scene, the folder of its tables and then its name
    open: Callable[[Choices], "Reader"]


class Reader(Log):
    """A format's constructor sets what its log says, and `complete` works out the rest."""

    def __init__(self, path: Path, choices: Choices) -> None:
        self.path, self.name, self.choices = path, path.name, choices
        self.own_poses: str | None = None  # where the log's own come from, for people
        self.pinholes: list[Pinhole] = []
        self.mount: np.ndarray | None = None  # (4, 4) from the points' frame to the vehicle's
        self.mount_is_known = True  # False: only its turn is, as from a frame of unknown place

    @abc.abstractmethod
    def read(self, start: int, cameras: Collection[str]) -> Iterator[Scan]:
        """The scans as the log has them."""

    @property
    def wants_own_poses(self) -> bool:
        return self.choices.poses != FROM_LIDAR

    def complete(self) -> None:
        if self.choices.poses not in (None, FROM_LIDAR, self.own_poses):
            raise UserError(
                f"This {self.format} log has no poses named {self.choices.poses!r}. Leave out "
                f"--poses, or give --poses={FROM_LIDAR} for lidar odometry."
            )
        if self.continuous:
            self.pose_source = self.own_poses or LIDAR_ODOMETRY
        mount = self._lidar_mount()
        cameras = front_first([pinhole.on_vehicle(mount) for pinhole in self.pinholes])
        if self.choices.camera is not None:
            names = [camera.name for camera in cameras]
            main = choose(names, self.choices.camera, "camera", "cameras", self.path)
            cameras.sort(key=lambda camera: camera.name != main)
        self.rig = Rig(tuple(cameras[:MAX_CAMERAS]), Lidar(mount))

    def _lidar_mount(self) -> Mount:
        if self.choices.lidar_yaw is not None:
            yaw: float | None = np.radians(self.choices.lidar_yaw)
        elif self.mount is None:
            yaw = facing(self.read(0, ()))
            if yaw is None:
                _log.info(
                    "The log neither says which way its lidar faces nor moves enough to tell. "
                    "Taking x as ahead; --lidar_yaw changes that."
                )
            elif abs(yaw) > np.radians(1):
                _log.info("By its travel, the lidar is turned %.0f° to the left.", np.degrees(yaw))
        elif self.mount_is_known:
            return Mount.from_matrix(geometry.mirrored(self.mount))
        else:
            return self._on_the_ground(self.mount)
        return self._on_the_ground(geometry.from_angles((0, 0, yaw or 0.0)))

    def _on_the_ground(self, mount: np.ndarray) -> Mount:
        """Height and tilt are taken from the first scan that is not empty."""
        found = Mount.from_matrix(geometry.mirrored(mount))
        for scan in itertools.islice((s for s in self.read(0, ()) if len(s.points)), 1):
            found = level(scan.points, found, axes=scan.axes).mount
        # A roof is over the middle of its car, whichever point the log measures from.
        return dataclasses.replace(found, x=0.0) if found.z > _ROOF_HEIGHT else found

    def scans(self, start: int = 0, cameras: Collection[str] | None = None) -> Iterator[Scan]:
        names = [c.name for c in self.rig.cameras if cameras is None or c.name in cameras]
        if self.pose_source != LIDAR_ODOMETRY:
            yield from self.read(start, names)
            return
        odometry = LidarOdometry()
        for scan in itertools.islice(self.read(0, ()), start):  # the same poses after a resume
            odometry.step(scan)
        for scan in self.read(start, names):
            yield dataclasses.replace(scan, pose=odometry.step(scan))
