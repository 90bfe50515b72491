"""Encoders and decoders that are cheap enough to train at every step of a simulator."""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from interp_e2e_driving.networks.coders import to_float
from interp_e2e_driving.networks.layers import Dense, from_blocks, to_blocks

_MERGES = (4, 2, 2)  # each stage joins blocks of this many pixels a side
_TILE = math.prod(_MERGES)
_LEAST_DEVIATIONS = {True: 0.1, False: 0.01}  # for an image in 0..1, and for a vector
_SLOWEST_UPDATE = 1e-3
_LIMIT = 10.0  # standard deviations
_BLUR = 0.625  # of a thumbnail's cell


class RunningScale(tf.Module):
    """Gives each entry of an observation the mean 0 and the deviation 1, as training goes on.

    In an image this removes the backdrop, and a small thing in a quiet place weighs the most.
    """

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__()
        self.shape = tuple(shape)  # of what it gives
        self._least = _LEAST_DEVIATIONS[len(shape) == 3]
        self._mean = tf.Variable(tf.zeros(shape), trainable=False, name="mean")
        self._variance = tf.Variable(tf.ones(shape), trainable=False, name="variance")
        self._updates = tf.Variable(0.0, trainable=False, name="updates")

    def note(self, batch: tf.Tensor) -> None:
        x = to_float(batch)
        rate = tf.maximum(1 / self._updates.assign_add(1.0), _SLOWEST_UPDATE)
        mean = self._mean.assign_add(rate * (tf.reduce_mean(x, 0) - self._mean))
        self._variance.assign_add(rate * (tf.reduce_mean(tf.square(x - mean), 0) - self._variance))

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        scaled = (to_float(x) - self._mean) * (1 / self._deviation())
        return tf.clip_by_value(scaled, -_LIMIT, _LIMIT)

    def undo(self, x: tf.Tensor) -> tf.Tensor:
        return self._mean + x * self._deviation()

    def _deviation(self) -> tf.Tensor:
        return tf.sqrt(self._variance + self._least**2)


class Thumbnail(RunningScale):
    """Gives an image as a vector: a few blurred cells a side, less their means, on one scale.

    These change smoothly as a thing moves, even by a fraction of a pixel, and sharp pixels do not.
    """

    def __init__(self, shape: Sequence[int], cells: int) -> None:
        self._size, self._cells = (shape[0], shape[1]), (cells, cells, shape[2])
        super().__init__([math.prod(self._cells)])
        self._least = _LEAST_DEVIATIONS[False] / cells
        self._down = _blur(shape[0], cells)
        self._across = np.kron(_blur(shape[1], cells), np.eye(shape[2], dtype=np.float32))

    def note(self, batch: tf.Tensor) -> None:
        super().note(self._shrink(batch))

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return super().__call__(self._shrink(x))

    def undo(self, x: tf.Tensor) -> tf.Tensor:
        return tf.image.resize(tf.reshape(super().undo(x), [-1, *self._cells]), self._size)

    def _shrink(self, images: tf.Tensor) -> tf.Tensor:
        rows = tf.reshape(to_float(images), [-1, self._size[0], len(self._across)])
        rows = tf.reshape(tf.matmul(self._down.T, rows), [-1, len(self._across)])
        return tf.reshape(tf.matmul(rows, self._across), [-1, *self.shape])

    def _deviation(self) -> tf.Tensor:
        return tf.sqrt(tf.reduce_mean(self._variance) + self._least**2)


def _blur(pixels: int, cells: int) -> np.ndarray:
    """(pixels, cells): each cell's Gaussian weights."""
    gaps = (np.arange(pixels)[:, None] + 0.5) * cells / pixels - np.arange(cells) - 0.5
    weights = np.exp(-0.5 * (gaps / _BLUR) ** 2)
    weights[weights < 1e-6] = 0  # subnormal numbers are slow
    return (weights / weights.sum(0)).astype(np.float32)


def _tiles(shape: Sequence[int]) -> tuple[int, int]:
    return math.ceil(shape[0] / _TILE), math.ceil(shape[1] / _TILE)


def _depths(shape: Sequence[int], depth: int) -> list[int]:
    return [shape[2], depth, depth, 2 * depth]


class PatchEncoder(tf.Module):
    """(N, H, W, C) to (N, outputs), by matrix products alone, which XLA runs well on a CPU."""

    def __init__(self, shape: Sequence[int], depth: int, outputs: int) -> None:
        super().__init__()
        depths, (rows, columns) = _depths(shape, depth), _tiles(shape)
        self._margins = rows * _TILE - shape[0], columns * _TILE - shape[1]
        self._stages = [Dense(m**2 * depths[i], depths[i + 1], 1.4) for i, m in enumerate(_MERGES)]
        self._output = Dense(rows * columns * depths[-1], outputs)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.pad(x, [(0, 0), (0, self._margins[0]), (0, self._margins[1]), (0, 0)])
        for merge, stage in zip(_MERGES, self._stages, strict=True):
            x = tf.nn.relu(stage(to_blocks(x, merge)))
        return self._output(tf.reshape(x, [-1, self._output.kernel.shape[0]]))


class PatchDecoder(tf.Module):
    """(N, inputs) to (N, H, W, C): the encoder's mirror image."""

    def __init__(self, inputs: int, shape: Sequence[int], depth: int) -> None:
        super().__init__()
        depths, self._size = _depths(shape, depth), (shape[0], shape[1])
        self._tiles = (*_tiles(shape), depths[-1])
        self._input = Dense(inputs, math.prod(self._tiles), 1.4)
        self._stages = [
            Dense(depths[i + 1], m**2 * depths[i], 1.4 if i else 0.1) for i, m in enumerate(_MERGES)
        ]

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        x = tf.reshape(self._input(x), [-1, *self._tiles])
        for merge, stage in reversed(list(zip(_MERGES, self._stages, strict=True))):
            x = from_blocks(stage(tf.nn.relu(x)), merge)
        return x[:, : self._size[0], : self._size[1]]
