"""Layers that keep float32 weights and compute in the type of their input.

One set of weights can so train in bfloat16 and be deployed in float32, which Keras' precision
policy, fixed when a layer is built, does not allow.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import tensorflow as tf


def leaky_relu(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.leaky_relu(x, alpha=0.2)


def asinh(x: tf.Tensor) -> tf.Tensor:
    """`tf.asinh`, which TFLite lacks."""
    return tf.sign(x) * tf.math.log(tf.abs(x) + tf.sqrt(tf.square(x) + 1))


def to_blocks(images: tf.Tensor, size: int) -> tf.Tensor:
    """`tf.nn.space_to_depth`, as a transpose, which is several times faster on a CPU."""
    _, height, width, channels = images.shape
    rows = tf.reshape(images, [-1, size, width // size, size * channels])
    shape = [-1, height // size, width // size, size * size * channels]
    return tf.reshape(tf.transpose(rows, [0, 2, 1, 3]), shape)


def from_blocks(blocks: tf.Tensor, size: int) -> tf.Tensor:
    """The inverse of `to_blocks`."""
    _, height, width, depth = blocks.shape
    rows = tf.reshape(blocks, [-1, width, size, depth // size])
    shape = [-1, height * size, width * size, depth // size**2]
    return tf.reshape(tf.transpose(rows, [0, 2, 1, 3]), shape)


def convolve(x: tf.Tensor, kernel: tf.Tensor, stride: int = 1) -> tf.Tensor:
    """`tf.nn.conv2d` with "SAME" padding and a square kernel.

    On a CPU without AVX-512, oneDNN convolves a batch of one image hundreds of times more slowly
    than a batch of two. So whatever may be a lone image goes in as its upper and lower halves.
    """
    rows, height, width, channels = x.shape
    if rows not in (None, 1) or height % (2 * stride) or width % stride:
        return tf.nn.conv2d(x, kernel, stride, "SAME")
    overlap = kernel.shape[0] - stride
    margins = [overlap // 2, overlap - overlap // 2]
    padded, half = tf.pad(x, [[0, 0], margins, margins, [0, 0]]), height // 2
    halves = tf.concat([padded[:, : half + overlap], padded[:, half:]], 1)
    halves = tf.reshape(halves, [-1, half + overlap, width + overlap, channels])
    y = tf.nn.conv2d(halves, kernel, stride, "VALID")
    return tf.reshape(y, [-1, height // stride, width // stride, kernel.shape[3]])


@tf.custom_gradient
def _add_bias(x: tf.Tensor, bias: tf.Tensor) -> Any:
    """`tf.nn.bias_add`, whose own gradient sums in bfloat16 and so stalls after 256 terms."""

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        rows = tf.reshape(upstream, [-1, bias.shape[0]])
        return upstream, tf.reshape(tf.ones([1, tf.shape(rows)[0]], rows.dtype) @ rows, [-1])

    return tf.nn.bias_add(x, bias), gradient


class _Affine(tf.Module):
    """A kernel that keeps its input's variance, times `gain` squared, and a bias."""

    def __init__(
        self, shape: Sequence[int], fan_in: float, gain: float, bias: Sequence[float]
    ) -> None:
        super().__init__()
        limit = gain * math.sqrt(3 / fan_in)
        self.kernel = tf.Variable(tf.random.uniform(shape, -limit, limit), name="kernel")
        self.bias = tf.Variable(list(bias), dtype=tf.float32, name="bias")

    def _kernel_for(self, x: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.kernel, x.dtype)

    def _add_bias(self, x: tf.Tensor) -> tf.Tensor:
        bias = tf.cast(self.bias, x.dtype)
        if x.shape[-1] != bias.shape[0]:  # blocks of pixels
            bias = tf.tile(bias, [x.shape[-1] // bias.shape[0]])
        return tf.nn.bias_add(x, bias) if x.dtype == tf.float32 else _add_bias(x, bias)


class Dense(_Affine):
    """Acts on the last axis, so on a grid it is a 1×1 convolution."""

    def __init__(
        self, inputs: int, outputs: int, gain: float = 1.0, bias: Sequence[float] | None = None
    ) -> None:
        super().__init__((inputs, outputs), inputs, gain, bias or [0.0] * outputs)

    def __call__(self, x: tf.Tensor, scale: float = 1.0) -> tf.Tensor:
        """`scale` multiplies `x`, at the small cost of multiplying the kernel."""
        (inputs, outputs), kernel = self.kernel.shape, self._kernel_for(x)
        kernel = kernel if scale == 1 else scale * kernel
        flat = self._add_bias(tf.matmul(tf.reshape(x, [-1, inputs]), kernel))
        return tf.reshape(flat, [-1, *x.shape[1:-1], outputs])


class Conv(_Affine):
    """A convolution of (N, H, W, C), padded to give H / stride by W / stride."""

    def __init__(
        self, inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1.0
    ) -> None:
        super().__init__((size, size, inputs, outputs), size**2 * inputs, gain, [0.0] * outputs)
        self._stride = stride

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        kernel = self._kernel_for(x)
        if kernel.shape[0] == 5 and self._stride == 2:
            y = convolve(to_blocks(x, 2), _on_blocks(kernel))
        else:
            y = convolve(x, kernel, self._stride)
        return self._add_bias(y)


class UpConv(_Affine):
    """A transposed convolution of stride 2: (N, H, W, C) to (N, 2H, 2W, outputs)."""

    def __init__(
        self, inputs: int, outputs: int, size: int = 3, bias: Sequence[float] | None = None
    ) -> None:
        shape = (size, size, outputs, inputs)
        super().__init__(shape, size**2 * inputs / 4, 1.0, bias or [0.0] * outputs)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        kernel = self._kernel_for(x)
        if kernel.shape[0] == 5:
            adjoint = tf.transpose(tf.reverse(_on_blocks(kernel), [0, 1]), [0, 1, 3, 2])
            return from_blocks(self._add_bias(convolve(x, adjoint)), 2)
        shape = [tf.shape(x)[0], 2 * x.shape[1], 2 * x.shape[2], kernel.shape[2]]
        return self._add_bias(tf.nn.conv2d_transpose(x, kernel, shape, 2, "SAME"))


def _on_blocks(kernel: tf.Tensor) -> tf.Tensor:
    """The 3×3 kernel over 2×2 blocks of pixels that equals a 5×5 kernel of stride 2.

    An image's three channels cannot fill a vector unit; a block's twelve come much nearer.
    """
    _, _, channels, outputs = kernel.shape
    padded = tf.pad(kernel, [[1, 0], [1, 0], [0, 0], [0, 0]])
    split = tf.reshape(padded, [3, 2, 3, 2, channels * outputs])
    return tf.reshape(tf.transpose(split, [0, 2, 1, 3, 4]), [3, 3, 4 * channels, outputs])


class Mlp(tf.Module):
    """Dense layers with leaky ReLU between them. Several inputs are concatenated."""

    def __init__(self, inputs: int, hidden: Sequence[int], outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        sizes = [inputs, *hidden]
        self._hidden = [Dense(a, b) for a, b in pairwise(sizes)]
        self._output = Dense(sizes[-1], outputs, gain)

    def __call__(self, *inputs: tf.Tensor) -> tf.Tensor:
        x = tf.concat(inputs, -1)
        for layer in self._hidden:
            x = leaky_relu(layer(x))
        return self._output(x)


def normalized(x: tf.Tensor) -> tf.Tensor:
    """Scales the last axis to a mean square of 1."""
    return x * tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + 1e-6)


class NormedMlp(tf.Module):
    """An MLP whose hidden layers are normalized, so that it stays bounded far from its data."""

    def __init__(self, inputs: int, hidden: Sequence[int], outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        sizes = [inputs, *hidden]
        self._hidden = [Dense(a, b) for a, b in pairwise(sizes)]
        self._output = Dense(sizes[-1], outputs, gain)

    def __call__(self, *inputs: tf.Tensor) -> tf.Tensor:
        x = tf.concat(inputs, -1)
        for layer in self._hidden:
            x = tf.nn.relu(normalized(layer(x)))
        return self._output(x)
