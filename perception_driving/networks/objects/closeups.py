"""Looks closely at one place of a scan, in a crop that is turned to the object there."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.layers import Conv, Dense
from perception_driving.networks.objects.families import Family, from_axes, to_axes, unit

_PIXEL_M = 1 / 6
_PATCH = 4
relu = tf.nn.relu


class Sighting(NamedTuple):
    """What one scan shows at each of N places. Each field is (B, N, ...), in the ego frame."""

    features: tf.Tensor
    centre: tf.Tensor
    axis: tf.Tensor  # about the cos and sin of twice the yaw
    log_size: tf.Tensor  # over the family's typical size
    front: tf.Tensor  # a vector whose part along a heading is the logit that it leads forwards
    logits: tf.Tensor  # for each class

    @property
    def yaw(self) -> tf.Tensor:
        return tf.atan2(self.axis[..., 1:], self.axis[..., :1]) / 2


class Closeup(tf.Module):
    """A crop is also mirrored so that the lidar looks at it from behind and from the left.

    An object's lit sides are then always the same two, so one example teaches four views.
    """

    def __init__(self, family: Family, image: BirdsEye, width: int) -> None:
        super().__init__()
        self._image, self._shape = image, [side // _PATCH for side in family.crop]
        self.size = 4 * width
        self._patches = Dense(keys.HEIGHT_CHANNELS * _PATCH**2, width, gain=3.0)
        self._convs = [Conv(width, 2 * width, 3, 2, 1.4), Conv(2 * width, 3 * width, 3, 2, 1.4)]
        cells = int(np.prod([-(-side // 4) for side in self._shape]))
        self._whole = Dense(3 * width * cells, self.size, gain=1.4)
        self._viewpoint = Dense(4, self.size, gain=0.5)
        self._up, self._down = (
            Dense(self.size, 2 * self.size, 1.4),
            Dense(2 * self.size, self.size, 0.4),
        )
        start = [0.0, 0.0, 1.0] + [0.0] * 5 + [-2.0] * len(family.classes)
        self._head = Dense(self.size, len(start), gain=0.1, bias=start)

    def __call__(
        self, heights: tf.Tensor, centre: tf.Tensor, yaw: tf.Tensor, dtype: tf.DType
    ) -> Sighting:
        """Looks at (B, N, 2) places along (B, N, 1) yaws."""
        heading = unit(yaw)
        away = to_axes(centre, heading)
        flips = tf.where(away < 0, -1.0, 1.0)
        crops = self.crops(heights, centre, heading, flips)
        x = relu(self._patches(tf.cast(crops, dtype), 1 / 255))
        for conv in self._convs:
            x = relu(conv(x))
        distance = tf.norm(away, axis=-1, keepdims=True) + 0.1
        view = tf.concat([tf.abs(away) / distance, distance / 20, 5 / (2 + distance)], -1)
        x = self._whole(tf.reshape(x, [-1, centre.shape[1], x.shape[1:].num_elements()]))
        x = relu(x + self._viewpoint(tf.cast(view, dtype)))
        x = relu(x + self._down(relu(self._up(x))))
        values = tf.cast(self._head(x), tf.float32)
        offset, axis, log_size, front, logits = tf.split(
            values, [2, 2, 2, 2, values.shape[-1] - 8], -1
        )
        mirror = tf.concat([tf.ones_like(yaw), flips[..., :1] * flips[..., 1:]], -1)
        return Sighting(
            x,
            centre + from_axes(offset * flips, heading),
            from_axes(axis * mirror, unit(2 * yaw)),
            tf.clip_by_value(log_size / 2, -2.0, 2.0),
            from_axes(front * flips, heading),
            logits,
        )

    def crops(
        self, heights: tf.Tensor, centre: tf.Tensor, heading: tf.Tensor, flips: tf.Tensor
    ) -> tf.Tensor:
        """(B·N, patches along, patches across, 16 × 8) uint8. Beyond the window lie zeros."""
        image, channels = self._image, heights.shape[-1]
        along = heading * flips[..., :1] * (_PIXEL_M / image.step)
        across = heading[..., ::-1] * [-1.0, 1.0] * flips[..., 1:] * (_PIXEL_M / image.step)

        def offsets(shape: list[int], step: int) -> tf.Tensor:
            i, j = ((np.arange(n, dtype=np.float32) - (n - 1) / 2) * step for n in shape)
            i, j = np.repeat(i, shape[1]), np.tile(j, shape[0])
            return along[..., None] * i + across[..., None] * j

        patches = offsets(self._shape, _PATCH) + centre[..., None] / image.step
        within = offsets([_PATCH, _PATCH], 1)
        top = (image.obs_range - image.d_behind) / image.step
        row = tf.floor((top - patches[:, :, 0, :, None]) - within[:, :, 0, None])
        column = tf.floor((image.size / 2 + patches[:, :, 1, :, None]) + within[:, :, 1, None])
        inside = (tf.minimum(row, column) >= 0) & (tf.maximum(row, column) < image.size)
        start = 1 + image.size**2 * tf.range(tf.shape(heights)[0])[:, None, None, None]
        index = tf.where(inside, tf.cast(row * image.size + column, tf.int32) + start, 0)
        pixels = tf.concat(
            [tf.zeros([1, channels], tf.uint8), tf.reshape(heights, [-1, channels])], 0
        )
        return tf.reshape(tf.gather(pixels, index), [-1, *self._shape, _PATCH**2 * channels])
