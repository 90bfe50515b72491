"""Lifts the pictures of any calibrated cameras onto a bird's-eye grid."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import Camera


def lift_camera(
    image: tf.Tensor, camera: Camera, grid: BirdsEye, height: float, stride: int = 1
) -> tuple[tf.Tensor, np.ndarray]:
    """For each cell, what `image` shows `height` metres above it, and whether the camera sees it.

    `image` is (N, H, W, C), with an entry for every `stride` pixels of the camera's picture from
    its top left corner. The results are (N, G, G, C), with zeros where unseen, and (G, G) bool.
    """
    centres = grid.pixel_centres().reshape(-1, 2)
    pixels, seen = camera.project(np.column_stack([centres, np.full(len(centres), height)]))
    _, rows, columns, channels = image.shape
    if not seen.any():
        nothing = tf.zeros([tf.shape(image)[0], grid.size, grid.size, channels], image.dtype)
        return nothing, seen.reshape(grid.size, grid.size)
    last = np.ceil(np.array([camera.width, camera.height]) / stride) - 1
    place = np.clip((pixels[seen] + 0.5) / stride - 0.5, 0, last)
    corner, share = np.floor(place), place % 1
    # With the pixels in front, each read copies a whole row of frames and channels.
    flat = tf.reshape(tf.transpose(image, [1, 2, 0, 3]), [rows * columns, -1])
    taps = []
    for offset in np.ndindex(2, 2):
        u, v = np.minimum(corner + offset, last).astype(np.int32).T
        weights = np.where(offset, share, 1 - share).prod(1, keepdims=True)
        taps.append(tf.gather(flat, v * columns + u) * tf.constant(weights, image.dtype))
    slots = np.where(seen, np.cumsum(seen), 0).astype(np.int32)
    cells = tf.gather(tf.pad(tf.add_n(taps), [[1, 0], [0, 0]]), slots)
    lifted = tf.transpose(tf.reshape(cells, [grid.size, grid.size, -1, channels]), [2, 0, 1, 3])
    return lifted, seen.reshape(grid.size, grid.size)


def blend(lifts: Sequence[tuple[tf.Tensor, np.ndarray]], present: Sequence[tf.Tensor]) -> tf.Tensor:
    """The mean in each cell over the cameras that see it, of those `present` (N,) in the frame."""
    dtype = lifts[0][0].dtype
    weights = [tf.reshape(tf.cast(rows, dtype), [-1, 1, 1, 1]) for rows in present]
    pairs = list(zip(lifts, weights, strict=True))
    total = tf.add_n([weight * lifted for (lifted, _), weight in pairs])
    count = tf.add_n([weight * tf.cast(seen[..., None], dtype) for (_, seen), weight in pairs])
    return total / tf.maximum(count, 1)
