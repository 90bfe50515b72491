"""What the pilot reads: the camera's picture, the lidar along a path, and the detected traffic."""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.coders import to_float
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.networks.layers import Conv, Dense, asinh, leaky_relu, to_blocks

_PATCH = 4  # px
# From a patch's colours to how red, then how amber, then how green each of its pixels is.
_HUES = np.hstack(
    [np.kron(np.eye(_PATCH**2), np.c_[hue]) for hue in ([1, -1, 0], [0, 1, -1], [-1, 1, 0])]
)
_ASIDE_M = np.arange(-4, 5, dtype=np.float32)  # where the lidar is read, beside the path
_ANCHORS = [1, 4, 7, 10]  # the path's points that each vehicle is measured against
_DETECTIONS = 32
_SURE_SCORE = 0.25
_FORESIGHT_S = 6.0


class Sight(tf.Module):
    """The picture as `size` numbers: its layout, and small things such as lamps wherever they are.

    The bird's-eye model lays the picture on the ground, where a signal has no place.
    """

    def __init__(self, shape: Sequence[int], width: int) -> None:
        super().__init__()
        rows, columns = (math.ceil(side / _PATCH) for side in shape[:2])
        self._margins = [[0, 0], *([0, -side % _PATCH] for side in shape[:2]), [0, 0]]
        self._patches = Dense(3 * _PATCH**2 + 3, 32, gain=2.0)
        self._position = tf.Variable(tf.zeros([rows, columns, 32]), name="position")
        self._down, self._mix = Conv(32, 48, 3, 2, 1.4), Conv(48, 48, gain=1.4)
        self._spots, self._coarse = Dense(48, 32), Conv(48, 32, 3, 2, 1.4)
        self._layout = Dense(32 * math.ceil(rows / 4) * math.ceil(columns / 4), width)
        self.size = width + 32

    def __call__(self, pixels: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
        patches = to_float(to_blocks(tf.pad(pixels, self._margins), _PATCH), dtype)
        # A far lamp is one pixel, which a patch's mean colour would drown.
        hues = tf.reshape(patches, [-1, len(_HUES)]) @ tf.constant(_HUES, dtype)
        hues = tf.reduce_max(tf.reshape(hues, [-1, *patches.shape[1:3], 3, _PATCH**2]), -1)
        brightness = tf.reduce_mean(flat(to_float(pixels[:, ::_PATCH])), -1) + 0.1
        exposed = patches * tf.cast(1 / brightness, dtype)[:, None, None, None] - 0.8
        x = self._patches(tf.concat([exposed, 12 * tf.nn.relu(hues - 0.3)], -1))
        x = tf.nn.relu(self._down(tf.nn.relu(x + tf.cast(self._position, dtype))))
        x = tf.nn.relu(self._mix(x))
        layout = self._layout(flat(tf.nn.relu(self._coarse(x))))
        spots = tf.reduce_max(tf.cast(self._spots(x), tf.float32), [1, 2])
        return tf.concat([leaky_relu(tf.cast(layout, tf.float32)), spots / 2], -1)


class Corridor(tf.Module):
    """For each metre of a path, what the lidar shows on it or beside it up to there."""

    def __init__(self, image: BirdsEye) -> None:
        super().__init__()
        self._image, stations = image, keys.PATH_STATIONS_M
        metres = np.arange(stations[0], stations[-1] + 1)
        shares = [np.interp(metres, stations, one) for one in np.eye(len(stations))]
        self._shares = np.array(shares, np.float32).T
        self._across = Dense(len(_ASIDE_M), 8, gain=2.0)
        self.size = (len(metres) - 1) * 8

    def __call__(self, lidar: tf.Tensor, path: tf.Tensor) -> tf.Tensor:
        points = tf.einsum("ms,nsc->nmc", self._shares, path)
        forward, right = tf.split(tf.math.l2_normalize(points[:, 1:] - points[:, :-1], -1), 2, -1)
        x, y = points[:, :-1, :1] - _ASIDE_M * right, points[:, :-1, 1:] + _ASIDE_M * forward
        found = tf.nn.relu(self._across(self._obstacles(lidar, x, y)))
        return flat(tf.tanh(tf.cumsum(found, 1) / 2))

    def _obstacles(self, lidar: tf.Tensor, x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
        """The image's upper returns at ego-frame places, by linear weights."""
        image, pixels = self._image, flat(lidar[..., 1])
        rows = (image.obs_range - image.d_behind - x) / image.step - 0.5
        columns = (y + image.obs_range / 2) / image.step - 0.5
        taps = []
        for down, across in np.ndindex(2, 2):
            row, column = tf.floor(rows) + down, tf.floor(columns) + across
            weight = (1 - tf.abs(rows - row)) * (1 - tf.abs(columns - column))
            inside = (tf.minimum(row, column) >= 0) & (tf.maximum(row, column) < image.size)
            index = tf.cast(tf.where(inside, row * image.size + column, 0.0), tf.int32)
            value = to_float(tf.gather(pixels, index, batch_dims=1))
            taps.append(tf.where(inside, weight * value, 0.0))
        return tf.add_n(taps)


class Traffic(tf.Module):
    """The surest detections, each with when and how closely it will pass points of a path."""

    size = 48

    def __init__(self) -> None:
        super().__init__()
        self._first = Dense(7 + 4 * len(_ANCHORS), self.size, gain=1.4)
        self._second = Dense(self.size, self.size, gain=1.4)

    def __call__(self, seen: Tensors, path: tf.Tensor, speed: tf.Tensor) -> tf.Tensor:
        count = min(_DETECTIONS, seen["scores"].shape[1])
        scores, chosen = tf.math.top_k(tf.stop_gradient(seen["scores"]), count)
        place, velocity = (
            tf.stop_gradient(tf.gather(seen[name], chosen, batch_dims=1)[..., :2])
            for name in ("boxes", "velocities")
        )
        gaps = tf.gather(path, _ANCHORS, axis=1)[:, None] - place[:, :, None]
        pace = tf.maximum(tf.norm(velocity, axis=-1, keepdims=True), 1.0)
        cos, sin = tf.split(velocity / pace, 2, -1)
        seconds = (gaps[..., 0] * cos + gaps[..., 1] * sin) / pace
        miss = gaps[..., 1] * cos - gaps[..., 0] * sin
        facts = [
            place / 20,
            asinh(place / 4),
            velocity / 8,
            tf.zeros_like(pace) + speed[:, None] / 4,
            tf.clip_by_value(seconds, -2.0, _FORESIGHT_S) / 2,
            tf.tanh(miss / 4),
            tf.exp(-tf.square(miss / 4)),
            2 * tf.exp(-tf.norm(gaps, axis=-1) / 4),
        ]
        each = tf.nn.relu(self._second(tf.nn.relu(self._first(tf.concat(facts, -1)))))
        return tf.reduce_max(each * tf.minimum(scores / _SURE_SCORE, 1.0)[..., None], 1)


def flat(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(x, [-1, x.shape[1:].num_elements()])
