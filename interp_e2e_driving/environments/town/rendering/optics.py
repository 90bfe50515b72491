"""Finds the upright fans of rays that make a rig's camera's picture.

The columns of a level camera without distortion are such fans. For any other camera, a panorama
of all that it can see is cast, and each of its own rays is looked up in that.
"""

import math

import cv2
import numpy as np

from interp_e2e_driving.environments.driving import rig
from interp_e2e_driving.environments.town.rendering.raycast import Fans
from interp_e2e_driving.utils.errors import UserError

LARGEST_SUPERSAMPLED_SIZE = 128
MAX_RAYS = 16_000_000  # about 0.5 GB
_MAX_RAYS_A_SIDE = 32_000  # OpenCV's limit
_STEEPEST = math.radians(89.5)
_PANORAMA_FINENESS = 1.3  # its rays for each of the camera's own, along each side


class Optics:
    """Small pictures take four rays a pixel, to keep thin things steady."""

    def __init__(self, camera: rig.Camera, reach: float) -> None:
        self._name = camera.name
        scale = 2 if max(camera.width, camera.height) <= LARGEST_SUPERSAMPLED_SIZE else 1
        columns, rows, mount = scale * camera.width, scale * camera.height, camera.mount
        self._check_size(columns, rows)
        self._lookup: np.ndarray | None = None
        if camera.distortion or mount.roll_deg or mount.pitch_deg:
            self.fans = self._panorama(camera.resized(columns, rows), reach)
        else:
            fx, fy, cx, cy = camera.intrinsics
            right = _offsets(columns, camera.width, fx, cx)
            up = _offsets(rows, camera.height, fy, camera.height - 1 - cy)
            self.fans = Fans(np.ones(columns), right, np.arctan(right), up, mount.z, reach)

    def picture(self, colours: np.ndarray) -> np.ndarray:
        """The colours of the camera's own rays from those of `fans`; by column, then upwards."""
        if self._lookup is None:
            return colours
        return cv2.remap(colours, self._lookup, None, cv2.INTER_LINEAR)

    def _panorama(self, camera: rig.Camera, reach: float) -> Fans:
        unturned = rig.Mount(yaw_deg=-camera.mount.yaw_deg).matrix
        forward, right, up = rig.transform(unturned, camera.rays())[::-1].T
        if np.isnan(forward).all():
            raise UserError(f"No ray passes the lens of camera {self._name!r}. Check distortion.")
        angles = (
            np.clip(np.arctan2(up, np.hypot(forward, right)), -_STEEPEST, _STEEPEST),
            np.arctan2(right, forward),
        )
        step = 1 / (_PANORAMA_FINENESS * max(camera.intrinsics[:2]))
        spans = [(np.nanmin(each), np.nanmax(each)) for each in angles]
        counts = [int((high - low) / step) + 2 for low, high in spans]
        self._check_size(*counts)
        axes = [np.linspace(*span, count) for span, count in zip(spans, counts, strict=True)]
        places = [np.interp(a, x, np.arange(len(x))) for a, x in zip(angles, axes, strict=True)]
        # Where no ray arrives, the picture is black.
        self._lookup = np.ascontiguousarray(np.nan_to_num(np.dstack(places), nan=-9), np.float32)
        elevations, azimuths = axes
        slopes = np.tan(elevations)
        return Fans(np.cos(azimuths), np.sin(azimuths), azimuths, slopes, camera.mount.z, reach)

    def _check_size(self, *sides: int) -> None:
        if math.prod(sides) > MAX_RAYS or max(sides) > _MAX_RAYS_A_SIDE:
            raise UserError(
                f"Camera {self._name!r} would take {sides[0]:,} x {sides[1]:,} rays, and the town "
                f"casts at most {MAX_RAYS:,}, {_MAX_RAYS_A_SIDE:,} a side. Make it smaller."
            )


def _offsets(rays: int, pixels: int, focal: float, centre: float) -> np.ndarray:
    """How far evenly spread rays are from the axis, 1 m before the camera."""
    # By way of rounded degrees, so that 110° is the very same number at every size.
    half = math.tan(math.radians(round(math.degrees(math.atan(pixels / 2 / focal)), 9)))
    return ((np.arange(rays) + 0.5) * 2 / rays - 1 + (pixels - 1 - 2 * centre) / pixels) * half
