"""Turns one frame's cameras and lidar into bird's-eye features and a summary of the place."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import Rig
from interp_e2e_driving.networks.coders import to_float
from interp_e2e_driving.networks.latent_model import Observation
from interp_e2e_driving.networks.layers import Conv, Dense, from_blocks, to_blocks
from perception_driving.networks.frames import only_where, recorded
from perception_driving.networks.grid.cameras import blend, lift_camera
from perception_driving.networks.grid.geometry import lift

SUMMARY_SIZE = 128
_LIFT_HEIGHTS_M = (0.0, 1.0)  # the road's surface, and a car's flank
_SUMMARY_CELLS = 4  # along each side of the scene, once it is pooled for the summary
_LARGEST_DIRECT_LIFT = 128  # px; beyond it, the cost of `lift` outgrows the area
relu = tf.nn.relu


class Residual(tf.Module):
    """Two 3×3 convolutions around a skip, starting near the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self._first, self._second = Conv(width, width, gain=1.4), Conv(width, width, gain=0.3)

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        return relu(x + self._second(relu(self._first(x))))


class Encoder(tf.Module):
    """A cell covers a square patch of pixels, so nearly all the work is on the coarse grid.

    All cameras share their weights, so no weight depends on the `rig`; None is the default one.
    """

    def __init__(
        self,
        sensors: Sequence[str],
        obs_size: int,
        grid: BirdsEye,
        width: int,
        blocks: int,
        rig: Rig | None = None,
    ) -> None:
        super().__init__()
        self._sensors, self._grid, self._patch = tuple(sensors), grid, obs_size // grid.size
        self._rig, self._image = rig, replace(grid, size=obs_size)
        self._cameras = tuple(filter(keys.is_camera, sensors))
        pixels, half, wide = 3 * self._patch**2, width // 2, width * 3 // 2
        inputs, summarised = 0, half
        if "lidar" in sensors:
            self._lidar = Conv(pixels, width, gain=4.0)  # few pixels are lit
            inputs += width
        if self._cameras:
            self._camera_patches = Dense(pixels, half, gain=2.0)
            self._camera = Conv(half, half, gain=1.4)
            self._camera_coarse = [Conv(half, half, 3, 2, 1.4), Conv(half, half, 3, 2, 1.4)]
            inputs += pixels + half * len(_LIFT_HEIGHTS_M)
            summarised += half
        if inputs:
            self._fuse = Dense(inputs, width, gain=1.4)
        if keys.HEIGHTS in sensors:  # fused apart, so that adding it reshapes no other weight
            self._heights = Conv(keys.HEIGHT_CHANNELS * self._patch**2, width, gain=6.0)
            self._fuse_heights = Dense(width, width, gain=0.3 if inputs else 1.4)
        self._position = tf.Variable(tf.zeros([grid.size, grid.size, width]), name="position")
        self._down, self._context = Conv(width, wide, 3, 2, 1.4), Conv(wide, wide, gain=1.4)
        self._up = Dense(wide, 4 * width, gain=0.5)
        self._blocks = [Residual(width) for _ in range(blocks)]
        self._coarse = Conv(wide, half, 3, 2, 1.4)
        self._summary = Dense(_SUMMARY_CELLS**2 * summarised, SUMMARY_SIZE, gain=1.4)

    def __call__(self, observation: Observation, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
        """Features (N, G, G, width), and a summary (N, SUMMARY_SIZE)."""
        parts, coarse, fused = [], [], []
        if "lidar" in self._sensors:
            lidar = to_float(self._patches(observation["lidar"]), dtype)
            parts.append(relu(self._lidar(lidar)))
        if self._cameras:
            direct = self._rig is None and self._image.size <= _LARGEST_DIRECT_LIFT
            *lifted, overall = (self._default_camera if direct else self._any_cameras)(
                observation, dtype
            )
            parts += lifted
            coarse.append(overall)
        if parts:
            fused.append(self._fuse(tf.concat(parts, -1)))
        if keys.HEIGHTS in self._sensors:
            heights = to_float(self._patches(observation[keys.HEIGHTS]), dtype)
            fused.append(self._fuse_heights(relu(self._heights(heights))))
        x = relu(tf.add_n(fused) + tf.cast(self._position, dtype))
        context = relu(self._context(relu(self._down(x))))
        x += from_blocks(self._up(context), 2)
        for block in self._blocks:
            x = block(x)
        scene = tf.concat([*coarse, _pooled(relu(self._coarse(context)))], -1)
        return x, self._summary(tf.reshape(scene, [-1, _SUMMARY_CELLS**2 * scene.shape[-1]]))

    def _default_camera(self, observation: Observation, dtype: tf.DType) -> list[tf.Tensor]:
        """The pixels on the ground, the features at each height, and the pooled picture.

        A missing picture gives zeros, as does whatever lies outside a camera's view. A dark one
        does not, since black is -0.8.
        """
        picture, features, overall = self._look(observation["camera"], dtype)
        parts = [self._patches(lift(picture, self._image, 0.0))]
        parts += [*(lift(features, self._grid, h) for h in _LIFT_HEIGHTS_M), overall]
        return [only_where(recorded(observation, "camera"), part) for part in parts]

    def _any_cameras(self, observation: Observation, dtype: tf.DType) -> list[tf.Tensor]:
        """The same, averaged over a rig's cameras. A picture of only zeros is missing too."""
        cameras = (self._rig or Rig.default(self._image.size)).cameras_by_key
        lifts, present = [], []
        for name in self._cameras:
            picture, features, overall = self._look(observation[name], dtype)
            rows = tf.reduce_max(observation[name], [1, 2, 3]) > 0
            if name not in cameras:  # the model was trained on a rig that had it
                rows = tf.zeros_like(rows)
            present.append(only_where(recorded(observation, name), rows))
            camera = cameras.get(name) or Rig.default(1).cameras[0]
            ground = lift_camera(picture, camera, self._image, 0.0)
            above = [
                lift_camera(features, camera, self._grid, h, self._patch) for h in _LIFT_HEIGHTS_M
            ]
            lifts.append([ground, *above, (overall, np.ones((1, 1), bool))])
        ground, *others = (blend(part, present) for part in zip(*lifts, strict=True))
        return [self._patches(ground), *others]

    def _look(self, pixels: tf.Tensor, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """A picture around zero, its features for each patch, and those pooled for the summary."""
        picture = 2 * to_float(pixels, dtype) - 0.8
        margins = [[0, -side % (2 * self._patch)] for side in picture.shape[1:3]]
        padded = tf.pad(picture, [[0, 0], *margins, [0, 0]]) if np.any(margins) else picture
        coarse = features = relu(self._camera(relu(self._camera_patches(self._patches(padded)))))
        for conv in self._camera_coarse:
            coarse = relu(conv(coarse))
        return picture, features, _pooled(coarse)

    def _patches(self, image: tf.Tensor) -> tf.Tensor:
        return to_blocks(image, self._patch)


def _pooled(x: tf.Tensor) -> tf.Tensor:
    """(N, H, W, C) of any size, averaged by area into (N, 4, 4, C)."""
    cells = _SUMMARY_CELLS
    if not (x.shape[1] % cells or x.shape[2] % cells):
        pool = [side // cells for side in x.shape[1:3]]
        return x if pool == [1, 1] else tf.nn.avg_pool2d(x, pool, pool, "VALID")
    for _ in range(2):
        side = x.shape[2]
        shares = np.repeat(np.eye(side), cells, 0).reshape(cells, side, side).mean(1)
        x = tf.transpose(tf.tensordot(x, tf.constant(shares, x.dtype), [[2], [1]]), [0, 3, 1, 2])
    return x
