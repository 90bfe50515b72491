"""The optimizers that a model can be trained with."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow as tf
import tf_keras

from interp_e2e_driving.utils.errors import unknown_name

OPTIMIZERS = ("adam", "muon")


def make_optimizer(name: str, rate: tf.Variable, variables: Sequence[tf.Variable]) -> Any:
    """An object with `apply_gradients`, whose learning rate follows `rate`."""
    if name not in OPTIMIZERS:
        raise unknown_name("optimizer", name, OPTIMIZERS)
    return Muon(rate, variables) if name == "muon" else _adam(rate)


def _adam(rate: tf.Variable, beta_2: float = 0.999) -> Any:
    # The legacy class updates a variable in one fused kernel; the newer one takes a dozen ops.
    return tf_keras.optimizers.legacy.Adam(lambda: rate.read_value(), beta_2=beta_2)


class Muon(tf.Module):
    """Momentum, orthogonalized for each kernel (Jordan et al., 2024), and Adam for the rest.

    Updates are scaled to the size of Adam's (Liu et al., 2025), so one learning rate serves both.
    """

    _LARGEST_KERNEL = 200_000  # above this, orthogonalizing costs more time than it saves

    def __init__(
        self,
        rate: tf.Variable,
        variables: Sequence[tf.Variable],
        momentum: float = 0.9,
        weight_decay: float = 0.03,
    ) -> None:
        super().__init__()
        self._rate, self._momentum, self._weight_decay = rate, momentum, weight_decay
        self._adam = _adam(rate, beta_2=0.99)
        kernels = [
            v
            for v in variables
            if v.name.startswith("kernel") and v.shape.num_elements() <= self._LARGEST_KERNEL
        ]
        self._velocities = [tf.Variable(tf.zeros_like(k), trainable=False) for k in kernels]
        places = {id(kernel): index for index, kernel in enumerate(kernels)}
        self._place_of = places.get

    def apply_gradients(self, pairs: Iterable[tuple[tf.Tensor, tf.Variable]]) -> None:
        others = []
        for gradient, variable in pairs:
            place = self._place_of(id(variable))
            if place is None:
                others.append((gradient, variable))
                continue
            velocity = self._momentum * self._velocities[place] + gradient
            self._velocities[place].assign(velocity)
            matrix = tf.reshape(gradient + self._momentum * velocity, [-1, variable.shape[-1]])
            update = orthogonalize(matrix) * (0.2 * math.sqrt(max(matrix.shape)))
            update = tf.reshape(update, variable.shape) + self._weight_decay * variable
            variable.assign_sub(self._rate * update)
        self._adam.apply_gradients(others)


def orthogonalize(matrix: tf.Tensor, steps: int = 4) -> tf.Tensor:
    """Brings the larger singular values near 1 by Newton-Schulz steps, keeping the directions."""
    tall = matrix.shape[0] >= matrix.shape[1]
    x = matrix * tf.math.rsqrt(2 * tf.nn.l2_loss(matrix) + 1e-20)
    identity = tf.eye(min(matrix.shape))
    for _ in range(steps):
        gram = tf.matmul(x, x, transpose_a=tall, transpose_b=not tall)
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * (gram @ gram)
        x = x @ factor if tall else factor @ x
    return x
