"""What every format's reader offers."""

import abc
from collections.abc import Collection, Iterator
from pathlib import Path

from interp_e2e_driving.environments.driving.rig import Rig
from interp_e2e_driving.recordings.scan import Scan


class Log(abc.ABC):
    """One drive. Reading it never writes to it, and takes the memory of one scan."""

    path: Path
    format: str  # for people: "KITTI raw"
    name: str  # tells the drive from others: its folder's name, with the sequence or scene
    rig: Rig
    has_labels = False
    has_roads = False
    continuous = True  # False: the scans are unrelated moments, with no poses and no tracks
    pose_source: str | None = None  # for people: "OXTS", "lidar odometry"; None: no poses

    @abc.abstractmethod
    def __len__(self) -> int:
        """The number of scans."""

    @abc.abstractmethod
    def scans(self, start: int = 0, cameras: Collection[str] | None = None) -> Iterator[Scan]:
        """The scans from index `start` on, with pictures from `cameras` (None: all the rig's)."""
