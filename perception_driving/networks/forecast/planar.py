"""Poses and points in the plane, as tensors. A pose is x, y and yaw, with y to the right."""

import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye


def turned(vectors: tf.Tensor, angle: tf.Tensor) -> tf.Tensor:
    """(..., 2) vectors, turned clockwise by (...) angles."""
    x, y, cos, sin = vectors[..., 0], vectors[..., 1], tf.cos(angle), tf.sin(angle)
    return tf.stack([cos * x - sin * y, sin * x + cos * y], -1)


def outside(points: tf.Tensor, pose: tf.Tensor) -> tf.Tensor:
    """Points that are given from `pose`, in the frame that the pose is in."""
    return pose[..., :2] + turned(points, pose[..., 2])


def inside(points: tf.Tensor, pose: tf.Tensor) -> tf.Tensor:
    """The inverse of `outside`."""
    return turned(points - pose[..., :2], -pose[..., 2])


def moved(pose: tf.Tensor, motion: tf.Tensor) -> tf.Tensor:
    """The pose that `motion`, which is given from `pose`, leads to."""
    return tf.concat([outside(motion[..., :2], pose), pose[..., 2:] + motion[..., 2:]], -1)


def depth_in(points: tf.Tensor, window: BirdsEye) -> tf.Tensor:
    """(...): the metres from each ego-frame point to the window's edge, negative outside."""
    half = window.obs_range / 2
    return half - tf.reduce_max(tf.abs(points - [half - window.d_behind, 0.0]), -1)


def read_image(image: tf.Tensor, points: tf.Tensor, window: BirdsEye) -> tf.Tensor:
    """(B, M): a (B, S, S) image at (B, M, 2) points. Beyond the window, its edge goes on."""
    size = window.size
    row = (window.obs_range - window.d_behind - points[..., 0]) / window.step - 0.5
    column = (points[..., 1] + window.obs_range / 2) / window.step - 0.5
    row, column = (tf.clip_by_value(x, 0, size - 1.001) for x in (row, column))
    top, left = tf.floor(row), tf.floor(column)
    start = tf.cast(top * size + left, tf.int32) + tf.range(tf.shape(image)[0])[:, None] * size**2
    start = tf.clip_by_value(start, 0, tf.size(image) - size - 2)  # a diverged model gives NaN
    a, b, c, d = (tf.gather(tf.reshape(image, [-1]), start + n) for n in (0, 1, size, size + 1))
    upper, lower = a + (column - left) * (b - a), c + (column - left) * (d - c)
    return upper + (row - top) * (lower - upper)
