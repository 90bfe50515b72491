"""What an action means, and what it earns."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.environments import plug_ins
from interp_e2e_driving.environments.driving.route import RouteTracker
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Control, Snapshot
from interp_e2e_driving.utils.errors import UserError

FULL_THROTTLE_MPS2 = 3.0
FULL_BRAKE_MPS2 = 8.0
FULL_LOCK_RAD = math.radians(70)
WHEELBASE_M = 2.85


def action_space(settings: DrivingSettings) -> spaces.Space:
    """An index into the discrete pairs, or (acceleration, steer)."""
    if settings.discrete:
        return spaces.Discrete(len(settings.discrete_acc) * len(settings.discrete_steer))
    ranges = np.array(
        [settings.continuous_accel_range, settings.continuous_steer_range], np.float32
    )
    return spaces.Box(ranges[:, 0], ranges[:, 1], dtype=np.float32)


def to_control(action: Any, settings: DrivingSettings) -> Control:
    """The pedals and steering for an action. A continuous action is clipped to its ranges."""
    try:
        values = np.asarray(action, np.float64).ravel()
    except (TypeError, ValueError):
        raise UserError(f"An action must be made of numbers, not {action!r}.") from None
    acceleration, steer = (_discrete if settings.discrete else _continuous)(values, settings)
    return Control(
        throttle=_clip(acceleration / FULL_THROTTLE_MPS2, 0.0, 1.0),
        brake=_clip(-acceleration / FULL_BRAKE_MPS2, 0.0, 1.0),
        steer=steer,
    )


def reward(
    speed: float, steer: float, collided: bool, out_of_lane: bool, desired_speed: float
) -> float:
    """The reward for one step of the world, with `speed` in m/s along the lane."""
    too_fast = speed > desired_speed
    discomfort = 5 * steer**2 + 0.2 * abs(steer) * speed**2
    return speed - 200 * collided - 10 * too_fast - out_of_lane - discomfort - 0.1


@dataclass(frozen=True, eq=False)
class WorldStep:
    """What a reward function is given, after each step of the world."""

    speed: float  # m/s along the lane; negative against it
    steer: float  # share of full lock, left positive
    collided: bool  # this ends the episode
    out_of_lane: bool  # further than `out_lane_thres` from the route; this ends it too
    desired_speed: float  # m/s
    lane_offset: float  # m from the route's line, left positive
    arrived: bool  # at the end of a roundabout's route
    dt: float  # s that the step took
    control: Control  # throttle, brake and steer
    snapshot: Snapshot  # the true poses and velocities of the ego, vehicles and walkers
    tracker: RouteTracker | None = field(default=None, kw_only=True)  # the ego on its route

    @property
    def default_reward(self) -> float:
        return reward(self.speed, self.steer, self.collided, self.out_of_lane, self.desired_speed)


def reward_function(plug_in: Any) -> Callable[[WorldStep], float]:
    """The user's function, with its results checked. None is the default reward."""
    if plug_in is None:
        return lambda step: step.default_reward
    name, function = plug_ins.caller(plug_in, "reward")

    def checked(step: WorldStep) -> float:
        value = function(step)
        number = value[()] if isinstance(value, np.ndarray) else value
        if not isinstance(number, numbers.Real | np.bool_) or not math.isfinite(number):
            raise UserError(f"The reward {name!r} gave {value!r}. Make it return a finite number.")
        return float(number)

    return checked


def _discrete(values: np.ndarray, settings: DrivingSettings) -> tuple[float, float]:
    count = len(settings.discrete_acc) * len(settings.discrete_steer)
    if values.size != 1 or not values[0].is_integer() or not 0 <= values[0] < count:
        raise UserError(f"The action must be one index from 0 to {count - 1}, not {values}.")
    row, column = divmod(int(values[0]), len(settings.discrete_steer))
    return settings.discrete_acc[row], settings.discrete_steer[column]


def _continuous(values: np.ndarray, settings: DrivingSettings) -> tuple[float, float]:
    if values.size != 2 or not np.isfinite(values).all():
        raise UserError(f"The action must be a finite (acceleration, steer), not {values}.")
    return (
        _clip(float(values[0]), *settings.continuous_accel_range),
        _clip(float(values[1]), *settings.continuous_steer_range),
    )


def _clip(value: float, low: float, high: float) -> float:
    return max(low, min(value, high))
