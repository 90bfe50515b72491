"""Random draws that depend on a seed alone, so that a resumed run draws the same ones."""

import tensorflow as tf


class Noise:
    """A stream of draws from `seed`, an integer pair."""

    def __init__(self, seed: tf.Tensor | tuple[int, int]) -> None:
        self._seed = tf.cast(seed, tf.int64)
        self._draws = 0

    def normal(self, like: tf.Tensor) -> tf.Tensor:
        """Standard normal values with the shape and type of `like`."""
        return tf.cast(tf.random.stateless_normal(tf.shape(like), self._next()), like.dtype)

    def uniform(self, like: tf.Tensor) -> tf.Tensor:
        """float32 values in [0, 1) with the shape of `like`."""
        return tf.random.stateless_uniform(tf.shape(like), self._next())

    def _next(self) -> tf.Tensor:
        self._draws += 1
        return tf.random.experimental.stateless_fold_in(
            self._seed, tf.constant(self._draws, tf.int64)
        )
