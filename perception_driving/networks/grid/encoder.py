"""Turns one frame's camera and lidar into bird's-eye features and a summary of the place."""

from collections.abc import Sequence
from dataclasses import replace

import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.coders import to_float
from interp_e2e_driving.networks.latent_model import Observation
from interp_e2e_driving.networks.layers import Conv, Dense, from_blocks, to_blocks
from perception_driving.networks.grid.geometry import lift

SUMMARY_SIZE = 128
_LIFT_HEIGHTS_M = (0.0, 1.0)  # the road's surface, and a car's flank
relu = tf.nn.relu


class Residual(tf.Module):
    """Two 3×3 convolutions around a skip, starting near the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self._first, self._second = Conv(width, width, gain=1.4), Conv(width, width, gain=0.3)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return relu(x + self._second(relu(self._first(x))))


class Encoder(tf.Module):
    """A cell covers a square patch of pixels, so nearly all the work is on the coarse grid."""

    def __init__(
        self, sensors: Sequence[str], obs_size: int, grid: BirdsEye, width: int, blocks: int
    ) -> None:
        super().__init__()
        self._sensors, self._grid, self._patch = tuple(sensors), grid, obs_size // grid.size
        pixels, half, wide = 3 * self._patch**2, width // 2, width * 3 // 2
        inputs, summarised = 0, half
        if "lidar" in sensors:
            self._lidar = Conv(pixels, width, gain=4.0)  # few pixels are lit
            inputs += width
        if "camera" in sensors:
            self._camera_patches = Dense(pixels, half, gain=2.0)
            self._camera = Conv(half, half, gain=1.4)
            self._camera_coarse = [Conv(half, half, 3, 2, 1.4), Conv(half, half, 3, 2, 1.4)]
            inputs += pixels + half * len(_LIFT_HEIGHTS_M)
            summarised += half
        self._fuse = Dense(inputs, width, gain=1.4)
        self._position = tf.Variable(tf.zeros([grid.size, grid.size, width]), name="position")
        self._down, self._context = Conv(width, wide, 3, 2, 1.4), Conv(wide, wide, gain=1.4)
        self._up = Dense(wide, 4 * width, gain=0.5)
        self._blocks = [Residual(width) for _ in range(blocks)]
        self._coarse = Conv(wide, half, 3, 2, 1.4)
        self._summary = Dense(16 * summarised, SUMMARY_SIZE, gain=1.4)

    def __call__(self, observation: Observation, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
        """Features (N, G, G, width), and a summary (N, SUMMARY_SIZE)."""
        parts, coarse = [], []
        if "lidar" in self._sensors:
            lidar = to_float(self._patches(observation["lidar"]), dtype)
            parts.append(relu(self._lidar(lidar)))
        if "camera" in self._sensors:
            camera = 2 * to_float(observation["camera"], dtype) - 0.8
            ground = lift(camera, replace(self._grid, size=camera.shape[1]), 0.0)
            seen = relu(self._camera(relu(self._camera_patches(self._patches(camera)))))
            parts += [self._patches(ground), *(lift(seen, self._grid, h) for h in _LIFT_HEIGHTS_M)]
            for conv in self._camera_coarse:
                seen = relu(conv(seen))
            coarse.append(seen)
        x = relu(self._fuse(tf.concat(parts, -1)) + tf.cast(self._position, dtype))
        context = relu(self._context(relu(self._down(x))))
        x += from_blocks(self._up(context), 2)
        for block in self._blocks:
            x = block(x)
        scene = tf.concat([*coarse, relu(self._coarse(context))], -1)
        if (pool := scene.shape[1] // 4) > 1:
            scene = tf.nn.avg_pool2d(scene, pool, pool, "VALID")
        return x, self._summary(tf.reshape(scene, [-1, 16 * scene.shape[-1]]))

    def _patches(self, image: tf.Tensor) -> tf.Tensor:
        return to_blocks(image, self._patch)
