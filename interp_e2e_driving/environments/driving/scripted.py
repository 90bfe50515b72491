"""A driver that follows the route from the `state` observation alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

SCRIPTED_FACTORY = f"{__name__}:ScriptedDriver"  # as a `WorkerPolicy` names it


@dataclass(frozen=True)
class ScriptedDriver:
    """Proportional control of speed and steering. Every field survives JSON."""

    desired_speed: float = 9.0  # m/s
    offset_gain: float = 0.2  # steer for each m from the route
    heading_gain: float = 2.0  # steer for each rad of heading error; near 0.9 it cuts no corners
    turn_slowdown: float = 0.0  # m/s less for each rad of heading error; 0 is the published driver
    min_turn_speed: float = 3.0  # m/s, below which `turn_slowdown` does not go
    random_share: float = 0.0  # the chance of a random action, so that data shows recoveries
    discrete_acc: tuple[float, ...] = DrivingSettings.discrete_acc  # for a Discrete action space
    discrete_steer: tuple[float, ...] = DrivingSettings.discrete_steer  # with `discrete_acc`

    observations: ClassVar[tuple[str, ...]] = ("state",)  # all that it reads

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.startswith("discrete_"):
                object.__setattr__(self, name, checks.reals(name, value))
            else:
                object.__setattr__(self, name, checks.real(name, value, 0.0, 1000.0))

    def __call__(self, observation: Mapping[str, Any], action_space: Any) -> np.ndarray:
        """An action in `action_space`: (acceleration, steer) float32, or an int64 index."""
        if "state" not in observation:
            raise UserError("The scripted driver needs the 'state' observation: ask for it.")
        if self.random_share and action_space.np_random.random() < self.random_share:
            return np.asarray(action_space.sample())
        wish = self.wish(observation["state"])
        return fit_action(wish, action_space, self.discrete_acc, self.discrete_steer)

    def wish(self, state: np.ndarray) -> tuple[float, float]:
        """Acceleration and steer before clipping. Minus infinity is the hardest braking allowed."""
        offset, heading_error, speed, vehicle_ahead = (float(value) for value in state)
        turn_speed = self.desired_speed - self.turn_slowdown * abs(heading_error)
        target_speed = min(self.desired_speed, max(turn_speed, self.min_turn_speed))
        acceleration = -np.inf if vehicle_ahead > 0.5 else target_speed - speed
        return acceleration, -self.offset_gain * offset - self.heading_gain * heading_error


def fit_action(
    wish: Any, action_space: Any, accelerations: tuple[float, ...], steers: tuple[float, ...]
) -> np.ndarray:
    """The action nearest to (acceleration, steer). A discrete space pairs the given values."""
    if not hasattr(action_space, "n"):  # Gymnasium's Discrete has it, and old Gym's
        return np.clip(wish, action_space.low, action_space.high).astype(action_space.dtype)
    if action_space.n != len(accelerations) * len(steers):
        raise UserError(
            f"The environment has {action_space.n} actions, which the driver's discrete_acc "
            "and discrete_steer do not give. Set both to the environment's values."
        )
    row, column = _nearest(accelerations, wish[0]), _nearest(steers, wish[1])
    return np.array(row * len(steers) + column, np.int64)


def _nearest(choices: tuple[float, ...], wish: float) -> int:
    return int(np.argmin(np.abs(np.array(choices) - max(wish, min(choices)))))
