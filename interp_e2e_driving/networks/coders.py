"""Encoders and decoders for images of any size, and for vectors."""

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


def _working_size(shape: Sequence[int]) -> int:
    """The side of the square that an image is resized to, if it is not one of `IMAGE_SIZES`."""
    return min(IMAGE_SIZES, key=lambda size: abs(math.log(size**2 / (shape[0] * shape[1]))))


def _resized(x: tf.Tensor, size: Sequence[int]) -> tf.Tensor:
    return x if tuple(x.shape[1:3]) == tuple(size) else tf.cast(tf.image.resize(x, size), x.dtype)


def _depths(shape: Sequence[int], base_depth: int) -> list[int]:
    """The depth after each halving, from half the image's size down to 4×4."""
    return [base_depth * min(2**i, 8) for i in range(int(math.log2(_working_size(shape))) - 2)]


class ImageEncoder(tf.Module):
    """(N, H, W, C) to (N, 8 × base_depth)."""

    def __init__(self, shape: Sequence[int], base_depth: int) -> None:
        super().__init__()
        depths, self._size = _depths(shape, base_depth), _working_size(shape)
        self._convs = [Conv(shape[2], depths[0], 5, 2)]
        self._convs += [Conv(a, b, 3, 2) for a, b in pairwise(depths)]
        # A 4×4 valid convolution of a 4×4 map is this matrix product.
        self._features = Dense(16 * depths[-1], 8 * base_depth)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        x = _resized(x, (self._size, self._size))
        for conv in self._convs:
            x = leaky_relu(conv(x))
        return leaky_relu(self._features(tf.reshape(x, [-1, 16 * x.shape[-1]])))


class ImageDecoder(tf.Module):
    """(N, inputs) to (N, H, W, C): the encoder's mirror image."""

    def __init__(
        self,
        inputs: int,
        shape: Sequence[int],
        base_depth: int,
        bias: Sequence[float] | None = None,
    ) -> None:
        super().__init__()
        depths, self._size = _depths(shape, base_depth)[::-1], (shape[0], shape[1])
        self._map = Dense(inputs, 16 * depths[0])
        self._convs = [UpConv(a, b) for a, b in pairwise(depths)]
        self._image = UpConv(depths[-1], shape[2], 5, bias)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        x = leaky_relu(self._map(x))
        x = tf.reshape(x, [-1, 4, 4, x.shape[-1] // 16])
        for conv in self._convs:
            x = leaky_relu(conv(x))
        return _resized(self._image(x), self._size)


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
