"""How an action moves the ego. It reads no scene, so it cannot take a habit for a cause."""

import tensorflow as tf

from interp_e2e_driving.networks.layers import Dense, Mlp

_TYPICAL_SPEED_MPS = 10.0
# Acceleration in m/s², curvature in 1/m, and metres sideways for each one forward.
_TYPICAL = (3.0, 0.3, 0.05)
_STRAIGHT_ON_RAD = 1e-3  # a step's turn is measured no better than this


def action_features(action: tf.Tensor) -> tf.Tensor:
    """Twice as many numbers, since pedals range ten times as far as the steering does."""
    return tf.concat([action / 2, tf.tanh(3 * action)], -1)


class EgoDynamics(tf.Module):
    """Speeds are (N, 1) in m/s, and so are a step's `seconds`."""

    def __init__(self, action_size: int) -> None:
        super().__init__()
        self._direct = Dense(2 * action_size, len(_TYPICAL), gain=0.01)
        self._network = Mlp(2 * action_size + 1, [64], len(_TYPICAL), gain=0.01)

    def __call__(
        self, speed: tf.Tensor, action: tf.Tensor, seconds: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The next speed, and the step's (N, 3) motion. Braking never reverses."""
        acceleration, curvature, slip = self._controls(speed, action)
        after = tf.nn.relu(speed + acceleration * seconds)
        return after, _arc((speed + after) / 2 * seconds, curvature, slip)

    def steering_error(
        self, action: tf.Tensor, odometry: tf.Tensor, seconds: tf.Tensor
    ) -> tf.Tensor:
        """(N,): of the turn and the slip, given how far the ego really went."""
        distance = tf.norm(odometry[:, :2], axis=-1, keepdims=True)
        _, curvature, slip = self._controls(distance / seconds, action)
        error = (_arc(distance, curvature, slip) - odometry)[:, 1:] * [0.1, 1.0]
        return tf.reduce_sum(tf.sqrt(tf.square(error) + _STRAIGHT_ON_RAD**2), -1) / seconds[:, 0]

    def _controls(self, speed: tf.Tensor, action: tf.Tensor) -> list[tf.Tensor]:
        features, pace = action_features(action), tf.tanh(speed / _TYPICAL_SPEED_MPS)
        return tf.split((self._direct(features) + self._network(features, pace)) * _TYPICAL, 3, -1)


def _arc(distance: tf.Tensor, curvature: tf.Tensor, slip: tf.Tensor) -> tf.Tensor:
    turn = distance * curvature
    course = turn / 2 + slip
    return tf.concat([distance * tf.cos(course), distance * tf.sin(course), turn], -1)
