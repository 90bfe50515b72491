"""Redraws a log's pictures as a model's cameras would have seen them, so that rigs combine."""

import dataclasses
from collections.abc import Mapping

import cv2
import numpy as np

from interp_e2e_driving.environments.driving.rig import Camera, Rig, transform
from interp_e2e_driving.recordings.scan import Picture

# Two cameras at different places agree only at a known depth. The ground is exact, since a model
# lifts pictures onto it, and all else is taken to be this far away.
_BACKDROP_M = 30.0
_CROPPED_SHARE = 0.05  # KITTI's pictures differ by some pixels from day to day


def fitted(camera: Camera, pixels: np.ndarray) -> Camera:
    """The camera of an (H, W, 3) picture that may have been cropped a little, or scaled."""
    height, width = pixels.shape[:2]
    if abs(width / camera.width - 1) < _CROPPED_SHARE:
        return dataclasses.replace(camera, width=width, height=height)
    return camera.resized(width, height)


class CameraWarp:
    """From the log's `source` camera, or from none, to a task's `target`."""

    def __init__(self, source: Camera | None, target: Camera) -> None:
        self.source, self._target = source, target
        self._places = _places(target)

    @classmethod
    def choose(cls, rig: Rig, target: Camera, main: bool) -> "CameraWarp":
        """The log's main camera for the `main` one, or a namesake, or the one that shows most."""
        places = _places(target.resized(32))
        shares = {camera: camera.project(places)[1].mean() for camera in rig.cameras}
        name = rig.cameras[0].name if main and rig.cameras else target.name
        useful = [camera for camera, share in shares.items() if share]
        return cls(max(useful, key=lambda c: (c.name == name, shares[c]), default=None), target)

    def draw(self, pictures: Mapping[str, Picture], to_rig: np.ndarray) -> np.ndarray:
        """(height, width, 3) uint8, black where nothing was recorded.

        `to_rig` (4, 4) takes the ego frame, which lies on the ground as found, to the log's rig's.
        """
        target = self._target
        if self.source is None or self.source.name not in pictures:
            return np.zeros((target.height, target.width, 3), np.uint8)
        pixels = pictures[self.source.name].pixels
        source = fitted(self.source, pixels)
        # Sampling a much finer picture would alias.
        if (scale := target.intrinsics[0] / source.intrinsics[0]) < 0.75:
            source = source.resized(max(1, round(source.width * scale)))
            pixels = cv2.resize(pixels, (source.width, source.height), interpolation=cv2.INTER_AREA)
        is_itself = source.mount == target.mount
        at, seen = source.project(self._places if is_itself else transform(to_rig, self._places))
        at = np.where(seen[..., None], at, 0).astype(np.float32)
        drawn = cv2.remap(
            pixels, at[..., 0], at[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return drawn * seen[..., None]


def _places(camera: Camera) -> np.ndarray:
    """(height, width, 3): where each pixel's ray meets the ground or the backdrop."""
    rays, start = camera.rays(), camera.mount.matrix[:3, 3]
    reach = np.full(rays.shape[:2], _BACKDROP_M)
    if start[2] > 0:
        reach = start[2] / np.maximum(-rays[..., 2], start[2] / _BACKDROP_M)
    return start + rays * reach[..., None]
