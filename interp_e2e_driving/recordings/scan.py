"""One turn of a lidar, with what its log says about that moment.

`Scan.points` are as the log has them. Everything else is in the *lidar frame*: that of
`Scan.xyz`, which is the points' own frame with y mirrored, so that it is left-handed like every
frame in this project. The lidar may face any way; the log's rig says how it is mounted.
"""

import dataclasses
import functools
from collections.abc import Mapping

import cv2
import numpy as np
import shapely

from interp_e2e_driving.utils.errors import UserError

MIRROR_Y = np.diag([1.0, -1.0, 1.0])
OTHER = "other"  # the class of a labelled thing that is of none of ours, such as a tram


@dataclasses.dataclass(frozen=True)
class Label:
    """A labelled object, as an upright box in the lidar frame."""

    category: str  # "vehicle", "pedestrian", "cyclist", or OTHER, which is always ignored
    centre: tuple[float, float, float]  # m; the middle of the box, not of its floor
    size: tuple[float, float, float]  # whole length, width and height, m
    yaw: float  # rad, from the x axis towards the y axis
    track_id: int  # the same in every scan of a log, from 0
    ignore: bool = False  # a detection on it is neither right nor wrong

    @property
    def box(self) -> tuple[float, float, float, float, float]:
        """x, y, yaw, half length, half width."""
        return (*self.centre[:2], self.yaw, self.size[0] / 2, self.size[1] / 2)

    def holds(self, xyz: np.ndarray) -> np.ndarray:
        """(N,) whether each of the (N, 3) points, in the lidar frame, is inside the box."""
        x, y, z = (xyz - np.asarray(self.centre, xyz.dtype)).T
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        length, width, height = self.size
        return (
            (np.abs(x * cos + y * sin) <= length / 2)
            & (np.abs(y * cos - x * sin) <= width / 2)
            & (np.abs(z) <= height / 2)
        )


class Picture:
    """A camera's picture, which is decoded only if its pixels are asked for."""

    def __init__(self, source: bytes | np.ndarray, origin: str = "A picture") -> None:
        """`source` is a PNG or JPEG file's bytes, or pixels. `origin` names it in messages."""
        self._source, self._origin = source, origin
        self.encoded = source if isinstance(source, bytes) else None

    @functools.cached_property
    def pixels(self) -> np.ndarray:
        """(H, W, 3) uint8 RGB."""
        if isinstance(self._source, np.ndarray):
            return self._source
        data = np.frombuffer(self._source, np.uint8)
        pixels = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
        if pixels is None:
            raise UserError(f"{self._origin} is cut short or damaged. Restore it, or remove it.")
        return pixels


@dataclasses.dataclass(frozen=True, eq=False)
class Scan:
    """What a log holds for one turn of its lidar."""

    index: int  # from 0, in the log's order
    time: float  # s on the log's clock, which is Unix time where the log has dates
    points: np.ndarray  # (N, 4) float32, all finite: x, y, z in m, and intensity as recorded
    # (3, 3) from the points' frame to the lidar frame; it is its own inverse.
    axes: np.ndarray = dataclasses.field(default_factory=lambda: MIRROR_Y)
    pose: np.ndarray | None = None  # (4, 4) from the lidar frame to a left-handed world, z up
    # By the rig's camera names. A camera that has no picture now is absent.
    images: Mapping[str, Picture] = dataclasses.field(default_factory=dict)
    labels: tuple[Label, ...] | None = None  # None: nobody labelled this scan
    # Where on the lidar frame's x-y plane the labels are complete. None: all round.
    labelled: shapely.Geometry | None = None
    roads: tuple[np.ndarray, ...] | None = None  # (K, 3) outlines of the road nearby; None: no map

    @property
    def xyz(self) -> np.ndarray:
        """(N, 3) float32 points in the lidar frame."""
        return self.points[:, :3] @ self.axes.T.astype(np.float32)
