"""Mirrors, rotates, scales and shifts what a frame holds, all by one map of the ego frame."""

import dataclasses
import math
from collections.abc import Mapping
from functools import cached_property

import cv2
import numpy as np

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import Camera
from interp_e2e_driving.utils import boxes


@dataclasses.dataclass(frozen=True)
class Similarity:
    """Mirrors y, then turns about the ego, then scales, then shifts."""

    mirrored: bool = False
    angle: float = 0.0  # rad, clockwise
    scale: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)  # m

    @property
    def side(self) -> int:
        return -1 if self.mirrored else 1

    @cached_property
    def linear(self) -> np.ndarray:
        """(2, 2): what it does to a vector."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.scale * np.array([[cos, -sin], [sin, cos]]) * (1, self.side)

    def boxes(self, seen: np.ndarray) -> np.ndarray:
        """(N, 5) boxes."""
        centres = seen[:, :2] @ self.linear.T + self.shift
        yaws = boxes.wrap_angle(self.side * seen[:, 2] + self.angle)
        return np.column_stack([centres, yaws, self.scale * seen[:, 3:]])

    def motions(self, odometry: np.ndarray) -> np.ndarray:
        """(T, 3) steps of the ego, as the steps of the changed frame."""
        turn = self.side * odometry[:, 2]
        cos, sin, (x, y) = np.cos(turn), np.sin(turn), self.shift
        # The new origin is not the point that the vehicle turns about, so a turn also moves it.
        swing = np.column_stack([x - cos * x + sin * y, y - sin * x - cos * y])
        return np.column_stack([odometry[:, :2] @ self.linear.T + swing, turn])

    def move_images(self, images: np.ndarray, view: BirdsEye) -> None:
        """Changes (T, S, S, C) uint8 images in place. What comes from outside the window is 0.

        Each pixel takes the nearest one's value, which keeps codes and colours as they are, and
        leaves no holes.
        """
        matrix = self.pixel_matrix(view)
        moved = np.empty_like(images[0])
        for image in images:
            cv2.warpAffine(image, matrix, image.shape[:2], moved, cv2.INTER_NEAREST)
            image[:] = moved

    def covers(self, view: BirdsEye) -> bool:
        """Whether all of the changed window comes from inside the original one."""
        inside = np.ones((1, view.size, view.size, 1), np.uint8)
        self.move_images(inside, view)
        return bool(inside.all())

    def pixel_matrix(self, view: BirdsEye) -> np.ndarray:
        """(2, 3), on OpenCV's (column, row) of pixel centres."""
        axes = np.array([[0, 1], [-1, 0]]) / view.step
        ego = view.to_pixels(np.zeros(2))[::-1] - 0.5
        linear = axes @ self.linear @ np.linalg.inv(axes)
        return np.column_stack([linear, ego - linear @ ego + axes @ self.shift])


def mirror_partners(cameras: Mapping[str, Camera]) -> dict[str, str]:
    """For each camera that has one, the camera whose flipped picture it takes in a mirrored world.

    A camera in the middle that looks straight ahead or back is its own partner.
    """
    return {
        key: other
        for key, camera in cameras.items()
        for other in cameras
        if _mirror_each_other(camera, cameras[other])
    }


def _mirror_each_other(a: Camera, b: Camera) -> bool:
    if (a.width, a.height) != (b.width, b.height):
        return False
    pixels = np.mgrid[0 : a.width - 1 : 3j, 0 : a.height - 1 : 3j].T
    flipped = pixels * (-1, 1) + (a.width - 1, 0)
    mirror = np.array([1, -1, 1])
    placed = np.allclose(a.mount.matrix[:3, 3] * mirror, b.mount.matrix[:3, 3], atol=0.02)
    return placed and np.allclose(a.rays(pixels) * mirror, b.rays(flipped), 0, 2e-3, True)


def move_table(table: np.ndarray, change: Similarity, slowing: float) -> None:
    """Changes (T, K, columns) `objects` or `vehicles` in place."""
    present = table[..., keys.VEHICLE_PRESENT] > 0
    rows = table[present]
    rows[:, keys.VEHICLE_BOX] = change.boxes(rows[:, keys.VEHICLE_BOX])
    rows[:, keys.VEHICLE_VELOCITY] = rows[:, keys.VEHICLE_VELOCITY] @ change.linear.T / slowing
    table[present] = rows
