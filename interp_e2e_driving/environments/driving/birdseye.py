"""The exact mapping between the ego frame and bird's-eye arrays. Forward is up, right is right.

With `step = obs_range / size`, the array entry (row, column) stands for:

- in an image, the square whose centre is `x = obs_range - d_behind - (row + 0.5) * step`,
  `y = (column + 0.5) * step - obs_range / 2`. A shape colours the pixels whose centres it holds,
  and a lidar point lights the pixel that it falls in.
- in a label map, the point `x = (size - 1 - row) * step - d_behind`,
  `y = column * step - obs_range / 2`, which is the rear left corner of that square.
"""

from dataclasses import dataclass

import numpy as np

from interp_e2e_driving.environments.driving.settings import DrivingSettings


@dataclass(frozen=True)
class BirdsEye:
    """A square window around the ego, cut into `size` by `size` pixels or label cells."""

    size: int
    obs_range: float = DrivingSettings.obs_range
    d_behind: float = DrivingSettings.d_behind

    @classmethod
    def of_images(cls, settings: DrivingSettings) -> "BirdsEye":
        """The window of `lidar`, `roadmap` and `birdeye`."""
        return cls(settings.image_size, settings.obs_range, settings.d_behind)

    @classmethod
    def of_labels(cls, settings: DrivingSettings) -> "BirdsEye":
        """The window of `vh_clas` and `vh_regr`."""
        return cls(settings.pixor_size, settings.obs_range, settings.d_behind)

    @property
    def step(self) -> float:
        """Metres along the side of a pixel or cell."""
        return self.obs_range / self.size

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) of (row, column) for ego-frame (x, y). Its floor is the pixel's index."""
        points = np.asarray(points, np.float64)
        rows = (self.obs_range - self.d_behind - points[..., 0]) / self.step
        return np.stack([rows, (points[..., 1] + self.obs_range / 2) / self.step], axis=-1)

    def pixel_centres(self) -> np.ndarray:
        """(size, size, 2): the ego-frame (x, y) of each image pixel's centre."""
        return self.cell_points() + self.step / 2

    def cell_points(self) -> np.ndarray:
        """(size, size, 2): the ego-frame (x, y) of each label cell."""
        steps = np.arange(self.size) * self.step
        x, y = steps[::-1] - self.d_behind, steps - self.obs_range / 2
        return np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1)
