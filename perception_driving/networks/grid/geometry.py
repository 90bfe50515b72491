"""Moves bird's-eye grids with the ego, and lifts camera images onto them."""

import math

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import world
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.layers import from_blocks, to_blocks

_WHOLE_GRID = 16  # up to this size, a grid is moved as one tile


def _sources(grid: BirdsEye, motion: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Where each cell was before the (B, 3) motion, as (B, cells) row and column indices."""
    x, y = grid.pixel_centres().reshape(-1, 2).astype(np.float32).T / np.float32(grid.step)
    forward, right, yaw = tf.split(motion / [grid.step, grid.step, 1.0], 3, -1)
    cos, sin = tf.cos(yaw), tf.sin(yaw)
    top = (grid.obs_range - grid.d_behind) / grid.step - 0.5
    return (top - forward) - cos * x + sin * y, (grid.size / 2 - 0.5 + right) + sin * x + cos * y


def move_features(features: tf.Tensor, motion: tf.Tensor, grid: BirdsEye) -> tf.Tensor:
    """(B, G, G, C) features as seen after `motion`; what enters the view is zero.

    The weights are cubic, since linear ones would blur the memory away within a second or two.
    A matrix product is faster than sixteen gathers, but one for the whole grid grows with the
    square of its area. So a large grid is cut into tiles, and each reads only the patch around
    where it was.
    """
    size, channels = grid.size, features.shape[-1]
    sources = _sources(grid, motion)
    if size <= _WHOLE_GRID:
        moved = _interpolate(tf.reshape(features, [-1, size**2, channels]), *sources, size)
        return tf.reshape(moved, [-1, size, size, channels])
    tile = math.gcd(size, 4)
    side = math.ceil((tile - 1) * math.sqrt(2)) + 4  # a tile at any angle, and the cubic's reach
    starts, offsets = [], []
    for index in sources:
        index = tf.reshape(to_blocks(tf.reshape(index, [-1, size, size, 1]), tile), [-1, tile**2])
        start = tf.clip_by_value(tf.floor(tf.reduce_min(index, -1, True)) - 1, 0, size - side)
        starts.append(tf.cast(start, tf.int32))
        offsets.append(index - start)
    patch = (size * np.arange(side)[:, None] + np.arange(side)).ravel().astype(np.int32)
    grids = tf.range(tf.shape(starts[0])[0])[:, None] // (size // tile) ** 2
    cells = (grids * size + starts[0]) * size + starts[1] + patch
    moved = _interpolate(
        tf.gather(tf.reshape(features, [-1, channels]), cells), offsets[0], offsets[1], side
    )
    return from_blocks(
        tf.reshape(moved, [-1, size // tile, size // tile, tile**2 * channels]), tile
    )


def _interpolate(patches: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, side: int) -> tf.Tensor:
    """(N, side², C) patches, read at (N, M) rows and columns. Beyond them lie zeros."""
    weights = []
    for index in (rows, columns):
        d = tf.minimum(tf.abs(index[..., None] - np.arange(side, dtype=np.float32)), 2.0)
        cubic = tf.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2)
        weights.append(cubic)
    matrix = weights[0][..., :, None] * weights[1][..., None, :]
    matrix = tf.reshape(matrix, [-1, rows.shape[1], side**2])
    return tf.stop_gradient(tf.cast(matrix, patches.dtype)) @ patches


def move_image(image: tf.Tensor, motion: tf.Tensor, grid: BirdsEye) -> tf.Tensor:
    """A (B, S, S) float32 image as seen after `motion`, by linear weights, and with no gradient."""
    side = grid.size + 3
    padded = tf.reshape(tf.pad(image, [[0, 0], [1, 2], [1, 2]]), [-1])
    row, column = (tf.clip_by_value(i + 1, 0, grid.size + 1) for i in _sources(grid, motion))
    top, left = tf.floor(row), tf.floor(column)
    start = tf.cast(top * side + left, tf.int32) + tf.range(tf.shape(image)[0])[:, None] * side**2
    a, b, c, d = (tf.gather(padded, start + offset) for offset in (0, 1, side, side + 1))
    upper, lower = a + (column - left) * (b - a), c + (column - left) * (d - c)
    moved = upper + (row - top) * (lower - upper)
    return tf.stop_gradient(tf.reshape(moved, [-1, grid.size, grid.size]))


def lift(image: tf.Tensor, grid: BirdsEye, height: float) -> tf.Tensor:
    """For each cell, what the default camera's (N, S, S, C) image shows `height` metres above it.

    Cells that the camera cannot see are zero. A level camera sees one row of cells in one row of
    the image, so this is two small matrix products, and faster than `lift_camera` on small images.
    """
    size, points = image.shape[1], grid.pixel_centres()
    focal = size / 2 / math.tan(math.radians(world.CAMERA_FOV_DEG / 2))
    depth = points[..., 0] - world.CAMERA_AHEAD_M
    scale = focal / np.maximum(depth, 1e-3)

    def weights(offset: np.ndarray) -> tf.Tensor:
        index = np.clip(offset + size / 2 - 0.5, 0, size - 1)
        linear = np.maximum(1 - np.abs(index[..., None] - np.arange(size)), 0)
        return tf.constant(linear * (np.abs(offset) <= size / 2)[..., None], image.dtype)

    ahead = int(np.sum(depth[:, 0] > 0))
    rows = weights(scale[:ahead, 0] * (world.CAMERA_HEIGHT_M - height))
    columns = weights(scale[:ahead] * points[:ahead, :, 1])
    channels = image.shape[-1]
    by_row = rows @ tf.reshape(tf.transpose(image, [1, 2, 0, 3]), [size, -1])
    cells = columns @ tf.reshape(by_row, [ahead, size, -1])
    lifted = tf.transpose(tf.reshape(cells, [ahead, grid.size, -1, channels]), [2, 0, 1, 3])
    return tf.pad(lifted, [[0, 0], [0, grid.size - ahead], [0, 0], [0, 0]])
