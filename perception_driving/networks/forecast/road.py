"""The road around a place that the ego has yet to reach."""

from dataclasses import replace

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.layers import Conv, Dense, from_blocks, to_blocks
from perception_driving.networks.forecast.planar import depth_in, outside, read_image

_SIDE, _PATCH = 32, 4  # the network's pixels along the window, whatever its size, and in a cell
_CELLS = _SIDE // _PATCH
_WIDTH, _CODE, _SPREAD = 48, 192, 16
_SURE = 6.0  # a logit
relu = tf.nn.relu


class RoadForecast(tf.Module):
    """Moves the road that was seen, and learns to draw how it goes on beyond the window."""

    def __init__(self, window: BirdsEye) -> None:
        super().__init__()
        self._window = window
        self._fine, self._coarse = (
            w.pixel_centres().reshape(-1, 2).astype(np.float32)
            for w in (window, replace(window, size=_SIDE))
        )
        self._near = Conv(2 * _PATCH**2, _WIDTH, gain=1.4)
        self._far = Conv(_WIDTH, _WIDTH, stride=2, gain=1.4)
        self._code = Dense((_CELLS // 2) ** 2 * _WIDTH + 4, _CODE, gain=1.4)
        self._spread = Dense(_CODE, _CELLS**2 * _SPREAD, gain=1.4)
        self._join = Conv(_WIDTH + _SPREAD, _WIDTH, gain=1.4)
        self._output = Dense(_WIDTH, 2 * _PATCH**2, gain=0.05)

    def __call__(self, road: tf.Tensor, pose: tf.Tensor) -> tf.Tensor:
        """(N, S, S) logits around the (N, 3) poses, from those around the origin."""
        road, size = tf.clip_by_value(road, -_SURE, _SURE), self._window.size
        points = outside(self._coarse, pose[:, None])
        known = tf.tanh(depth_in(points, self._window))
        image = tf.stack([tf.tanh(read_image(road, points, self._window) / 3), known], -1)
        near = relu(self._near(to_blocks(tf.reshape(image, [-1, _SIDE, _SIDE, 2]), _PATCH)))
        far = tf.reshape(relu(self._far(near)), [-1, (_CELLS // 2) ** 2 * _WIDTH])
        travel = tf.tanh(pose / [self._window.obs_range, 8.0, 1.0])
        code = relu(self._code(tf.concat([far, 3 * travel, 3 * tf.tanh(8 * pose[:, 2:])], -1)))
        spread = tf.reshape(relu(self._spread(code)), [-1, _CELLS, _CELLS, _SPREAD])
        news = from_blocks(self._output(relu(self._join(tf.concat([near, spread], -1)))), _PATCH)
        kept, added = tf.unstack(tf.image.resize(news, [size, size]), axis=-1)
        moved = read_image(road, outside(self._fine, pose[:, None]), self._window)
        return tf.sigmoid(2 * kept + 1) * tf.reshape(moved, [-1, size, size]) + 3 * added
