"""Encoders and decoders for images of any power-of-two size, and for vectors."""

import math
from collections.abc import Sequence
from itertools import pairwise

import tensorflow as tf

from interp_e2e_driving.networks.layers import Conv, Dense, Mlp, UpConv, leaky_relu
from interp_e2e_driving.utils.errors import UserError

IMAGE_SIZES = (16, 32, 64, 128, 256, 512)


def to_float(x: tf.Tensor, dtype: tf.DType = tf.float32) -> tf.Tensor:
    """uint8 pixels become 0..1; anything else keeps its values."""
    x = tf.convert_to_tensor(x)
    return tf.cast(x, dtype) * (1 / 255) if x.dtype == tf.uint8 else tf.cast(x, dtype)


def check_image_size(what: str, size: int) -> None:
    if size not in IMAGE_SIZES:
        sizes = ", ".join(map(str, IMAGE_SIZES))
        raise UserError(f"{what} is {size}, but the networks take only these sizes: {sizes}.")


def _depths(shape: Sequence[int], base_depth: int) -> list[int]:
    """The depth after each halving, from half the image's size down to 4×4."""
    if shape[0] != shape[1]:
        raise UserError(f"Images must be square, not {shape[0]}×{shape[1]}. Resize them.")
    check_image_size("The image size", shape[0])
    return [base_depth * min(2**i, 8) for i in range(int(math.log2(shape[0])) - 2)]


class ImageEncoder(tf.Module):
    """(N, S, S, C) to (N, 8 × base_depth)."""

    def __init__(self, shape: Sequence[int], base_depth: int) -> None:
        super().__init__()
        depths = _depths(shape, base_depth)
        self._convs = [Conv(shape[2], depths[0], 5, 2)]
        self._convs += [Conv(a, b, 3, 2) for a, b in pairwise(depths)]
        # A 4×4 valid convolution of a 4×4 map is this matrix product.
        self._features = Dense(16 * depths[-1], 8 * base_depth)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        for conv in self._convs:
            x = leaky_relu(conv(x))
        return leaky_relu(self._features(tf.reshape(x, [-1, 16 * x.shape[-1]])))


class ImageDecoder(tf.Module):
    """(N, inputs) to (N, S, S, C): the encoder's mirror image."""

    def __init__(
        self,
        inputs: int,
        shape: Sequence[int],
        base_depth: int,
        bias: Sequence[float] | None = None,
    ) -> None:
        super().__init__()
        depths = _depths(shape, base_depth)[::-1]
        self._map = Dense(inputs, 16 * depths[0])
        self._convs = [UpConv(a, b) for a, b in pairwise(depths)]
        self._image = UpConv(depths[-1], shape[2], 5, bias)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        x = leaky_relu(self._map(x))
        x = tf.reshape(x, [-1, 4, 4, x.shape[-1] // 16])
        for conv in self._convs:
            x = leaky_relu(conv(x))
        return self._image(x)


class VectorEncoder(tf.Module):
    """(N, ...) to (N, 8 × base_depth)."""

    def __init__(self, shape: Sequence[int], base_depth: int) -> None:
        super().__init__()
        self._size = math.prod(shape)
        self._network = Mlp(self._size, [8 * base_depth], 8 * base_depth)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return leaky_relu(self._network(tf.reshape(x, [-1, self._size])))


class VectorDecoder(tf.Module):
    """(N, inputs) to (N, ...)."""

    def __init__(self, inputs: int, shape: Sequence[int], base_depth: int) -> None:
        super().__init__()
        self._shape = tuple(shape)
        self._network = Mlp(inputs, [8 * base_depth] * 2, math.prod(shape))

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return tf.reshape(self._network(x), [-1, *self._shape])


def make_encoder(shape: Sequence[int], base_depth: int) -> ImageEncoder | VectorEncoder:
    return (ImageEncoder if len(shape) == 3 else VectorEncoder)(shape, base_depth)


def make_decoder(inputs: int, shape: Sequence[int], depth: int) -> ImageDecoder | VectorDecoder:
    return (ImageDecoder if len(shape) == 3 else VectorDecoder)(inputs, shape, depth)
