"""CARLA's cameras are centred, with square pixels and no distortion. This makes any other."""

import math

import numpy as np

from interp_e2e_driving.environments.driving import rig
from interp_e2e_driving.utils.errors import UserError


class Pinhole:
    """The camera to ask CARLA for: one that sees all that a rig's camera does, as sharply."""

    def __init__(self, camera: rig.Camera) -> None:
        fx, fy, cx, cy = camera.intrinsics
        self.width, self.height, focal = camera.width, camera.height, max(fx, fy)
        self._lookup: np.ndarray | None = None
        centred = (2 * cx + 1, 2 * cy + 1) == (camera.width, camera.height)
        if camera.distortion or fx != fy or not centred:
            local = camera.rays() @ camera.mount.matrix[:3, :3]
            offsets = focal * local[..., 1:] * (1, -1)
            sides = 2 * np.ceil(np.abs(np.nan_to_num(offsets)).max(axis=(0, 1))) + 2
            self.width, self.height = sides.astype(int).tolist()
            if sides.max() > rig.MAX_PICTURE_SIDE:
                raise UserError(
                    f"Camera {camera.name!r} sees so wide that CARLA would have to render "
                    f"{self.width} x {self.height} pixels for it. Make it smaller or narrower."
                )
            # Where no ray arrives, the picture is black.
            self._lookup = np.nan_to_num(offsets + (sides - 1) / 2, nan=-9).astype(np.float32)
        self.fov_deg = round(2 * math.degrees(math.atan(self.width / 2 / focal)), 6)

    def picture(self, rendered: np.ndarray) -> np.ndarray:
        """The rig's camera's picture, from CARLA's."""
        if self._lookup is None:
            return rendered
        import cv2  # here, as most rigs never need it in CARLA's interpreter

        return cv2.remap(rendered, self._lookup, None, cv2.INTER_LINEAR)
