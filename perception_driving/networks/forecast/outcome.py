"""What an imagined step earns, and whether the episode ends with it."""

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks import two_hot
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.networks.layers import Mlp, asinh
from perception_driving.networks.forecast.ego import action_features
from perception_driving.networks.forecast.planar import depth_in, outside, read_image

_SPEED_MARKS_MPS = np.arange(1, 15, dtype=np.float32)  # soft steps, for a speed limit to lie on
# Where the road is read, and where objects are felt for: metres ahead of the ego, and to its right.
_ROAD_FEELERS = np.array([(x, y) for x in (-3, 0, 3) for y in range(-6, 7, 2)], np.float32)
_OBJECT_FEELERS = np.array(
    [*((x, y) for x in (-2.4, 0, 2.4) for y in (-1, 1)), (0, 0), (4, 0), (6, 0), (-4, 0)],
    np.float32,
)
_TOUCH_M = 0.4
_RARE_ENDING = -5.0  # the logit that the ending starts from


class Outcome(tf.Module):
    """A collision's reward is of another size than a step's, so each case has its own estimate."""

    def __init__(self, action_size: int, window: BirdsEye) -> None:
        super().__init__()
        self._window = window
        feelers = len(_ROAD_FEELERS) + len(_OBJECT_FEELERS) + len(_SPEED_MARKS_MPS)
        self._network = Mlp(feelers + 2 * action_size + 7, [96, 96], 2 * two_hot.BINS + 1, 0.1)

    def __call__(
        self,
        road: tf.Tensor,
        ego: tf.Tensor,
        seconds: tf.Tensor,
        speed: tf.Tensor,
        action: tf.Tensor,
        foreseen: Tensors,
    ) -> tf.Tensor:
        """Logits for the two methods below.

        Args:
            road: (B, S, S) logits around the origin. Several rows in turn may share each.
            ego: (N, 3): the pose that it has reached, after (N, 1) `seconds`.
            foreseen: the objects around it there.
        """
        points = outside(_ROAD_FEELERS, ego[:, None])
        around = read_image(road, tf.reshape(points, [tf.shape(road)[0], -1, 2]), self._window)
        known = tf.sigmoid(depth_in(points, self._window))
        boxes = foreseen["boxes"][:, :, None]
        x, y = tf.unstack(_OBJECT_FEELERS - boxes[..., :2], axis=-1)
        cos, sin = tf.cos(boxes[..., 2]), tf.sin(boxes[..., 2])
        along, across = tf.abs(cos * x + sin * y), tf.abs(cos * y - sin * x)
        touch = tf.sigmoid(-tf.maximum(along - boxes[..., 3], across - boxes[..., 4]) / _TOUCH_M)
        features = [
            known * tf.tanh(tf.reshape(around, [-1, len(_ROAD_FEELERS)]) / 3),
            4 * tf.reduce_max(touch * foreseen["scores"][..., None], 1),
            *(tf.tanh(2 * (speed - _SPEED_MARKS_MPS)) / 2, speed / 10, action_features(action)),
            *(seconds - 1.5, ego[:, :1] / 20, asinh(ego[:, 1:] * [1.0, 5.0])),
            tf.abs(asinh(ego[:, 1:] * [1.0, 5.0])),
        ]
        return self._network(tf.stop_gradient(tf.concat(features, -1)))

    @staticmethod
    def expected(logits: tf.Tensor) -> Tensors:
        """(N,) each: the mean `reward`, and the chance of an `ending`."""
        going_on, last, ending = _split(logits)
        chance = tf.sigmoid(ending)
        reward = (1 - chance) * two_hot.mean(going_on) + chance * two_hot.mean(last)
        return {"reward": reward, "ending": chance}

    @staticmethod
    def errors(logits: tf.Tensor, reward: tf.Tensor, terminal: tf.Tensor) -> Tensors:
        going_on, last, ending = _split(logits)
        return {
            "reward": two_hot.loss(tf.where(terminal[:, None], last, going_on), reward),
            "ending": tf.nn.softplus(ending) - ending * tf.cast(terminal, tf.float32),
        }


def _split(logits: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    going_on, last, ending = tf.split(logits, [two_hot.BINS, two_hot.BINS, 1], -1)
    return going_on, last, ending[:, 0] + _RARE_ENDING
