"""Finds, on a coarse grid, the places that are worth a closer look."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Observation
from interp_e2e_driving.networks.layers import Conv, Dense, from_blocks, to_blocks
from interp_e2e_driving.utils.errors import UserError
from perception_driving.networks.objects.families import Family, pick, unit
from perception_driving.networks.objects.truth import Truth, labelled_at
from perception_driving.networks.perception_model import BACKGROUND_LOGIT

_PIXEL_M = 0.5  # about what `heights` is pooled to
_PATCH = 4  # such pixels along a cell, which proposes from each of its four quarters
_VALUES = 5  # a logit, the offset to the centre, and cos and sin of twice the yaw
_MISS_WEIGHT = 4.0  # a missed object is lost, while a false proposal costs only a look
relu = tf.nn.relu


class Proposals(NamedTuple):
    """Each field is (B, N, ...)."""

    centre: tf.Tensor
    yaw: tf.Tensor
    logit: tf.Tensor


class Proposer(tf.Module):
    def __init__(self, image: BirdsEye, width: int, families: Sequence[Family]) -> None:
        super().__init__()
        self._pool = max(1, round(_PIXEL_M / image.step))
        if image.size % (side := self._pool * _PATCH):
            raise UserError(
                f"With pixels of {image.step:.2f} m, the object model needs an obs_size that is a "
                f"multiple of {side}, not {image.size}. For example, take 6 pixels for each metre "
                "of an even obs_range."
            )
        self._grid = replace(image, size=2 * image.size // side)
        self.points = self._grid.pixel_centres().reshape(-1, 2).astype(np.float32)
        wide, narrow = 2 * width, 3 * width // 2
        self._patches = Dense(keys.HEIGHT_CHANNELS * _PATCH**2, wide, gain=3.0)
        self._near, self._far = Conv(wide, narrow, gain=1.4), Conv(narrow, narrow, gain=1.0)
        self._mix = Dense(wide + narrow, wide, gain=1.4)
        start = [BACKGROUND_LOGIT, 0.0, 0.0, 0.0, 0.0] * 4 * len(families)
        self._head = Dense(wide, len(start), gain=0.1, bias=start)

    def __call__(self, heights: tf.Tensor, dtype: tf.DType) -> list[tf.Tensor]:
        """For each family, the (B, points, 5) values of every point."""
        own = relu(self._patches(tf.cast(to_blocks(self._pooled(heights), _PATCH), dtype), 1 / 255))
        around = relu(self._near(own))
        around = relu(around + self._far(around))
        values = tf.cast(self._head(relu(self._mix(tf.concat([own, around], -1)))), tf.float32)
        values = from_blocks(values, 2)
        values = tf.reshape(values, [-1, len(self.points), values.shape[-1]])
        return tf.split(values, values.shape[-1] // _VALUES, -1)

    def best(self, values: tf.Tensor, family: Family, count: int) -> Proposals:
        size, values = self._grid.size, tf.stop_gradient(values)
        logits = tf.reshape(values[..., 0], [-1, size, size, 1])
        crowded = tf.cast(logits < tf.nn.max_pool2d(logits, 3, 1, "SAME"), tf.float32)
        _, rows = tf.math.top_k(
            tf.reshape(logits - family.crowding * crowded, [-1, size**2]), count
        )
        logit, offset, cos, sin = tf.split(pick(values, rows), [1, 2, 1, 1], -1)
        return Proposals(tf.gather(self.points, rows) + offset, tf.atan2(sin, cos) / 2, logit)

    def loss(
        self, values: tf.Tensor, family: Family, truth: Truth, frame: Observation
    ) -> tf.Tensor:
        """Summed over the batch. The nine points around an object's centre learn from it."""
        grid, (rows, objects, _) = self._grid, truth.centre.shape
        shifts = np.mgrid[-1:2, -1:2].reshape(2, 9).T.astype(np.float32)
        pixels = (truth.centre - self.points[0]) * [-1 / grid.step, 1 / grid.step]
        pixels = tf.clip_by_value(tf.round(pixels)[:, :, None] + shifts, 0, grid.size - 1)
        near = tf.cast(pixels[..., 0] * grid.size + pixels[..., 1], tf.int32)
        offset = truth.centre[:, :, None] - tf.gather(self.points, near)
        squares = tf.reduce_sum(tf.square(offset), -1)
        heat = tf.exp((tf.reduce_min(squares, -1, True) - squares) / (2 * family.spread**2))
        heat *= truth.counted * truth.visible

        def on_grid(x: tf.Tensor) -> tf.Tensor:
            flat = near + len(self.points) * np.arange(rows, dtype=np.int32)[:, None, None]
            spread = tf.math.unsorted_segment_max(x, flat, rows * len(self.points))
            return tf.reshape(relu(spread), [rows, -1])

        wanted, logits = on_grid(heat), values[..., 0]
        taught = labelled_at(frame, np.tile(self.points, (rows, 1, 1)), grid)[..., 0]
        taught *= 1 - on_grid(truth.ignored + tf.zeros_like(heat))
        entropy = _MISS_WEIGHT * wanted**2 * tf.nn.softplus(-logits)
        entropy += taught * (1 - wanted) ** 2 * tf.nn.softplus(logits)
        guess = pick(values[..., 1:], tf.reshape(near, [rows, -1]))
        guess = tf.reshape(guess, [rows, objects, len(shifts), _VALUES - 1])
        error = tf.abs(guess[..., :2] - offset)
        error += tf.abs(guess[..., 2:] - unit(2 * truth.yaw)[:, :, None])
        share = heat / tf.maximum(tf.reduce_sum(heat, -1, True), 1.0)
        return 0.2 * tf.reduce_sum(entropy) + tf.reduce_sum(share[..., None] * error)

    def _pooled(self, heights: tf.Tensor) -> tf.Tensor:
        pool, (_, size, _, channels) = self._pool, heights.shape
        # Several times faster on bytes than a reduction or `max_pool2d`.
        rows = tf.reshape(heights, [-1, pool, size * channels])
        rows = functools.reduce(tf.maximum, tf.unstack(rows, axis=1))
        pixels = tf.unstack(tf.reshape(rows, [-1, pool, channels]), axis=1)
        shape = [-1, size // pool, size // pool, channels]
        return tf.reshape(functools.reduce(tf.maximum, pixels), shape)
