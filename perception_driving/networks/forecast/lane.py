"""Whether a path has left the lane that the ego set out in.

Departures are too rare to learn from. So this learns where the lane runs, which every frame shows.
"""

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.layers import Mlp
from perception_driving.networks.forecast.planar import read_image

_FEELERS = np.array([(x, y) for x in range(-4, 20, 3) for y in range(-9, 10)], np.float32)
_KNOT_M = 4.0
_KNOTS = np.arange(11, dtype=np.float32)
_FIRST_SPREADS_M = 0.2 + 0.2 * _KNOTS
_SOFT_M = 0.05


class LaneForecast(tf.Module):
    """A place is given by its distance from the start, and its chord from straight ahead there.

    For each distance, the lane's chord has a logistic distribution.
    """

    def __init__(self, window: BirdsEye) -> None:
        super().__init__()
        self._window = window
        self._network = Mlp(len(_FEELERS), [96, 96], 2 * len(_KNOTS), gain=0.05)

    def lines(self, road: tf.Tensor) -> tf.Tensor:
        """(B, 2, knots): the lane's chord and its spread, from (B, S, S) logits of the road."""
        points = tf.tile(_FEELERS[None], [tf.shape(road)[0], 1, 1])
        seen = tf.stop_gradient(tf.tanh(read_image(road, points, self._window) / 3))
        bends, spreads = tf.split(self._network(seen), 2, -1)
        spreads = _SOFT_M + _FIRST_SPREADS_M * tf.exp(3 * tf.tanh(spreads / 3))
        return tf.stack([bends * _FIRST_SPREADS_M, spreads], 1)

    @staticmethod
    def chance_outside(lines: tf.Tensor, pose: tf.Tensor, limit: tf.Tensor) -> tf.Tensor:
        """(N,): that each pose is over `limit` metres from its line."""
        offset, spread = _offset(lines, pose)
        return tf.sigmoid((offset - limit) / spread) + tf.sigmoid((-offset - limit) / spread)

    @staticmethod
    def errors(lines: tf.Tensor, pose: tf.Tensor, left_m: tf.Tensor) -> tf.Tensor:
        """(N,): for poses that really lie `left_m` to the left of the lane's line."""
        offset, spread = _offset(lines, pose)
        miss = (offset + left_m) / spread
        return tf.math.log(spread / _SOFT_M) + miss + 2 * tf.nn.softplus(-miss)


def _offset(lines: tf.Tensor, pose: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Metres to the right of the line, and their spread."""
    ahead, right = pose[:, 0], pose[:, 1]
    distance = tf.sqrt(tf.square(ahead) + tf.square(right))
    place = tf.minimum(distance / _KNOT_M, _KNOTS[-1])[:, None, None]
    line, spread = tf.unstack(
        tf.reduce_sum(lines * tf.nn.relu(1 - abs(place - _KNOTS)), -1), axis=1
    )
    return right * tf.sqrt(2 * distance / (distance + ahead + 1e-3)) - line, spread
