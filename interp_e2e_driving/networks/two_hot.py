"""Rewards and values as classes, so that one loss suits numbers of any size."""

import numpy as np
import tensorflow as tf

BINS = 65
_LIMIT = 9.6  # on sign(x) log(1 + |x|), so numbers reach about ±15,000
_CENTRES = np.linspace(-_LIMIT, _LIMIT, BINS, dtype=np.float32)
_SPACING = 2 * _LIMIT / (BINS - 1)


def mean(logits: tf.Tensor) -> tf.Tensor:
    """The number that (..., BINS) logits stand for."""
    squashed = tf.reduce_sum(tf.nn.softmax(logits) * _CENTRES, -1)
    return tf.where(squashed < 0, 1 - tf.exp(-squashed), tf.exp(squashed) - 1)


def loss(logits: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """The cross-entropy with the two classes on either side of `target`."""
    squashed = tf.clip_by_value(tf.sign(target) * tf.math.log1p(tf.abs(target)), -_LIMIT, _LIMIT)
    shares = tf.nn.relu(1 - tf.abs(squashed[..., None] - _CENTRES) / _SPACING)
    return -tf.reduce_sum(tf.stop_gradient(shares) * tf.nn.log_softmax(logits), -1)
