"""Random draws that depend on a seed alone, so that a resumed run draws the same ones."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


class Noise:
    """A stream of draws from `seed`, an integer pair.

    With `share` (i, n), the batch is the i-th of n parts, and gets its rows of the whole's draws.
    """

    def __init__(self, seed: tf.Tensor | tuple[int, int], share: tuple[Any, int] = (0, 1)) -> None:
        self._seed, self._share = tf.cast(seed, tf.int64), share
        self._draws = 0

    def normal(self, like: tf.Tensor) -> tf.Tensor:
        """Standard normal values with the shape and type of `like`."""
        return tf.cast(self._draw(tf.random.stateless_normal, like), like.dtype)

    def uniform(self, like: tf.Tensor) -> tf.Tensor:
        """float32 values in [0, 1) with the shape of `like`."""
        return self._draw(tf.random.stateless_uniform, like)

    def _draw(self, kind: Callable[..., tf.Tensor], like: tf.Tensor) -> tf.Tensor:
        (part, parts), shape = self._share, tf.shape(like)
        if parts == 1 or not like.shape.rank:
            return kind(shape, self._next())
        whole = kind(tf.concat([parts * shape[:1], shape[1:]], 0), self._next())
        own = tf.gather(tf.reshape(whole, tf.concat([[parts], shape], 0)), part)
        return tf.ensure_shape(own, like.shape)

    def _next(self) -> tf.Tensor:
        self._draws += 1
        return tf.random.experimental.stateless_fold_in(
            self._seed, tf.constant(self._draws, tf.int64)
        )
