"""The `Augmentation.*` bindings."""

from dataclasses import dataclass
from typing import Annotated

import gin

from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.fields import Share, Within, check_fields


@gin.configurable(module="perception_driving")
@dataclass(frozen=True)
class Augmentation:
    """Random changes to the perception agent's training windows, each drawn once for a stretch."""

    mirror_rate: Share = 0.0  # of stretches in which left and right change places
    # Of stretches to which the next four apply. A picture cannot follow them, so with a camera
    # they are among the stretches that lose it, and this may be camera_drop_rate at the most.
    warp_rate: Share = 1.0
    rotation_deg: Annotated[float, Within(0, 180)] = 0.0  # about the ego, up to this either way
    quarter_turns: bool = False  # also rotates by 0, 90, 180 or 270 degrees
    scaling: Annotated[float, Within(0, 0.3)] = 0.0  # up to this share of lengths and heights
    shift_m: Annotated[float, Within(0, 10)] = 0.0  # up to this either way, along each axis

    thinning: Annotated[float, Within(0, 0.9)] = 0.0  # up to this share of lidar pixels is emptied
    height_noise_m: Annotated[float, Within(0, 0.2)] = 0.0  # the largest deviation, in `heights`
    lost_scan_rate: Share = 0.0  # of single frames whose lidar is empty
    lidar_drop_rate: Share = 0.0  # of stretches without the lidar, if the model has a camera
    camera_drop_rate: Share = 0.0  # of stretches without the cameras, if the model has a lidar
    dimming_rate: Share = 0.0  # of stretches whose pictures are darker
    dimmest: Annotated[float, Within(0, 1, above=True)] = 0.05  # the least brightness that is left

    # The least and the greatest factor on `interval`. Velocities are divided by it.
    time_stretch: tuple[float, float] = (1.0, 1.0)
    # The largest deviation that is added to odometry, as a share of the motion. The town's is 0.02.
    odometry_noise: Share = 0.0
    odometry_drop_rate: Share = 0.0  # of stretches without odometry; their velocities are unknown
    odometry_gap_rate: Share = 0.0  # of single frames without odometry

    def __post_init__(self) -> None:
        check_fields(self, "Augmentation")
        limits = checks.reals("Augmentation.time_stretch", self.time_stretch, 0.1, 10.0)
        if len(limits) != 2 or limits[0] > limits[1]:
            raise UserError(
                "Augmentation.time_stretch must be the least and the greatest factor, such as "
                f"(0.5, 1.5), not {self.time_stretch!r}."
            )
        object.__setattr__(self, "time_stretch", limits)
        if self.lidar_drop_rate + self.camera_drop_rate > 1:
            raise UserError(
                "No stretch loses both sensors, so Augmentation.lidar_drop_rate and "
                "camera_drop_rate may add up to 1 at the most. Lower one of them."
            )

    @property
    def warps(self) -> bool:
        moves = self.rotation_deg or self.quarter_turns or self.scaling or self.shift_m
        return bool(self.warp_rate and moves)

    @property
    def stretches_time(self) -> bool:
        return self.time_stretch != (1.0, 1.0)

    @property
    def changes_anything(self) -> bool:
        lidar = self.thinning, self.height_noise_m, self.lost_scan_rate, self.lidar_drop_rate
        camera = self.camera_drop_rate, self.dimming_rate
        odometry = self.odometry_noise, self.odometry_drop_rate, self.odometry_gap_rate
        return any((self.mirror_rate, self.warps, self.stretches_time, *lidar, *camera, *odometry))
