"""The ego's motion: a kinematic bicycle the size of CARLA's Lincoln MKZ."""

import math
from dataclasses import dataclass

import numpy as np

from interp_e2e_driving.environments.driving.rules import (
    FULL_BRAKE_MPS2,
    FULL_LOCK_RAD,
    FULL_THROTTLE_MPS2,
    WHEELBASE_M,
)
from interp_e2e_driving.environments.driving.world import Control

HALF_LENGTH_M = 2.45
HALF_WIDTH_M = 1.06
TOP_SPEED_MPS = 50.0


@dataclass(frozen=True)
class Bicycle:
    """The state of the box's centre, which moves along the heading.

    A real car's centre slips inwards in a slow turn and outwards in a fast one. No slip is the
    middle ground, and is what the published driver's gains keep their lane with.
    """

    x: float
    y: float
    yaw: float
    speed: float = 0.0

    @property
    def box(self) -> np.ndarray:
        return np.array([self.x, self.y, self.yaw, HALF_LENGTH_M, HALF_WIDTH_M])

    @property
    def velocity(self) -> np.ndarray:
        return self.speed * np.array([math.cos(self.yaw), math.sin(self.yaw)])

    def driven(self, control: Control, seconds: float) -> "Bicycle":
        """The state after holding `control`, along the exact arc. Braking never reverses."""
        acceleration = FULL_THROTTLE_MPS2 * control.throttle - FULL_BRAKE_MPS2 * control.brake
        speed = min(max(self.speed + acceleration * seconds, 0.0), TOP_SPEED_MPS)
        if speed == 0 and acceleration < 0:
            seconds = self.speed / -acceleration
        distance = (self.speed + speed) / 2 * seconds
        # Steer is positive to the left, and yaw to the right.
        turn = distance * math.tan(-control.steer * FULL_LOCK_RAD) / WHEELBASE_M
        chord = distance * (math.sin(turn / 2) / (turn / 2) if turn else 1.0)
        course = self.yaw + turn / 2
        x, y = self.x + chord * math.cos(course), self.y + chord * math.sin(course)
        return Bicycle(x, y, math.remainder(self.yaw + turn, math.tau), speed)
