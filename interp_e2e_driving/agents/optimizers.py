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
    adam = tf_keras.optimizers.legacy.Adam(lambda: rate.read_value(), beta_2=beta_2)
    # Its counter and constants are made on first use, and a save before that would drop them.
    _ = adam.iterations, adam.beta_1
    return adam


class Muon(tf.Module):
    """Momentum, orthogonalized for each kernel (Jordan et al., 2024), and Adam for the rest.

    Updates are scaled to the size of Adam's (Liu et al., 2025), so one learning rate serves both.
    """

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
        kernels = [variable for variable in variables if _is_hidden_kernel(variable)]
        self._velocities = [tf.Variable(tf.zeros_like(k), trainable=False) for k in kernels]

    def apply_gradients(self, pairs: Iterable[tuple[tf.Tensor, tf.Variable]]) -> None:
        """`pairs` must hold the constructor's variables, in the same order."""
        pairs = list(pairs)
        self._adam.apply_gradients([pair for pair in pairs if not _is_hidden_kernel(pair[1])])
        pairs = [pair for pair in pairs if _is_hidden_kernel(pair[1])]
        matrices = []
        for (gradient, kernel), kept in zip(pairs, self._velocities, strict=True):
            velocity = self._momentum * kept + gradient
            kept.assign(velocity)
            matrices.append(
                tf.reshape(gradient + self._momentum * velocity, [-1, kernel.shape[-1]])
            )
        for (_, kernel), update in zip(pairs, orthogonalize(matrices), strict=True):
            size = 0.2 * math.sqrt(max(update.shape))
            update = size * tf.reshape(update, kernel.shape) + self._weight_decay * kernel
            kernel.assign_sub(self._rate * update)


def _is_hidden_kernel(variable: tf.Variable) -> bool:
    """Narrow kernels gain nothing from orthogonalizing, and for wide ones it costs too much."""
    if not variable.name.startswith("kernel"):
        return False
    rows, columns = variable.shape[:-1].num_elements(), variable.shape[-1]
    return 16 <= min(rows, columns) <= 256 and rows * columns <= 200_000


def orthogonalize(matrices: Sequence[tf.Tensor], steps: int = 4) -> list[tf.Tensor]:
    """Brings each matrix's larger singular values near 1, and keeps its singular vectors.

    The Newton-Schulz steps run on the small Gram matrices, those of one size as one batch.
    """
    tall = [m.shape[0] >= m.shape[1] for m in matrices]
    results = list(matrices)
    for size in sorted({min(m.shape) for m in matrices}):
        group = [i for i, m in enumerate(matrices) if min(m.shape) == size]
        gram = tf.stack([tf.matmul(matrices[i], matrices[i], tall[i], not tall[i]) for i in group])
        # The Gram matrix's norm bounds the largest singular value more tightly than its trace.
        norm = tf.sqrt(tf.reduce_sum(tf.square(gram), [1, 2], keepdims=True)) + 1e-12
        gram, product = gram / norm, tf.eye(size) * tf.math.rsqrt(norm)
        for _ in range(steps):
            factor = 3.4445 * tf.eye(size) - 4.775 * gram + 2.0315 * (gram @ gram)
            gram, product = factor @ gram @ factor, product @ factor
        for i, factor in zip(group, tf.unstack(product), strict=True):
            results[i] = matrices[i] @ factor if tall[i] else factor @ matrices[i]
    return results
