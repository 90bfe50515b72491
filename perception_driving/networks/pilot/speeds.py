"""The expert's acceleration as a target speed, and a distribution over such speeds."""

import numpy as np
import tensorflow as tf

CLASSES_MPS = np.arange(13, dtype=np.float32)  # class k stands for k ± 0.5 m/s
RESPONSE_S = 0.4  # in which a driver means to reach its target speed
# Beyond these the expert is at a limit of its own, and its target may lie much further off.
_HARD_BRAKING_MPS2, _FULL_ACCELERATION_MPS2 = -3.5, 2.4
_SLACK_MPS = 0.25


def speed_loss(
    logits: tf.Tensor, speed: tf.Tensor, acceleration: tf.Tensor, cruise: float
) -> tf.Tensor:
    """(N,) nats, for the expert's (N, 1) `acceleration` at the ego's (N, 1) `speed`.

    Where the acceleration only bounds the target, any class beyond the bound is right. So "go"
    and "stop" can be learned from the scene alone, and not as a function of the present speed.
    """
    target = tf.clip_by_value(speed + RESPONSE_S * acceleration, 0.0, CLASSES_MPS[-1])
    log_shares = tf.nn.log_softmax(logits)
    exact = -tf.reduce_sum(tf.nn.relu(1 - tf.abs(target - CLASSES_MPS)) * log_shares, -1)
    fastest = tf.maximum(target + 1, cruise + 0.5)
    rises, falls = acceleration >= _FULL_ACCELERATION_MPS2, acceleration <= _HARD_BRAKING_MPS2
    above = (target - _SLACK_MPS <= CLASSES_MPS) & (fastest >= CLASSES_MPS)
    allowed = tf.where(rises, above, target + _SLACK_MPS >= CLASSES_MPS)
    bounded = -tf.reduce_logsumexp(tf.where(allowed, log_shares, -1e9), -1)
    return tf.where((rises | falls)[:, 0], bounded, exact)


def quantile(shares: tf.Tensor, level: tf.Tensor | float) -> tf.Tensor:
    """(N, 1): the speed under which `level` of the (N, classes) `shares` lies."""
    below = tf.cumsum(shares, -1, exclusive=True)
    covered = tf.clip_by_value((level - below) / tf.maximum(shares, 1e-9), 0.0, 1.0)
    return tf.reduce_sum(covered, -1, keepdims=True) - 0.5
