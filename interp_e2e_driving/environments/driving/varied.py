"""Drivers that stray from their habits, so that a model sees what other actions do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from interp_e2e_driving.utils import registry

VARIED_FACTORY = f"{__name__}:VariedDriver"  # as a `WorkerPolicy` names it
REPLAY_FACTORY = f"{__name__}:ReplayedDriver"
_PEDAL_SECONDS = (0.5, 3.0)  # how long a pedal is held
_WHEEL_SECONDS = (0.3, 2.5)  # and a steering angle; it often leaves the lane, which teaches that
_WHEEL_SHARE = 0.35  # of the spells


class VariedDriver:
    """Follows another driver, but for spells in which it holds a random pedal or steering angle.

    Args:
        share: of the steps that lie in such spells.
        steers: how many steering angles a discrete action space has.
    """

    def __init__(
        self,
        factory: str,
        kwargs: Mapping[str, Any],
        share: float,
        step_seconds: float,
        steers: int,
    ) -> None:
        self._driver = registry.load(factory, "WorkerPolicy")(**kwargs)
        self._step_seconds, self._steers = step_seconds, steers
        mean_s = (1 - _WHEEL_SHARE) * np.mean(_PEDAL_SECONDS) + _WHEEL_SHARE * np.mean(
            _WHEEL_SECONDS
        )
        self._rate = share / max(1 - share, 1e-9) * step_seconds / mean_s
        self._held, self._axis, self._steps_left = np.zeros(2), 0, 0

    def __call__(self, observation: Mapping[str, Any], action_space: Any) -> np.ndarray:
        action, rng = np.array(self._driver(observation, action_space)), action_space.np_random
        if not self._steps_left and rng.random() < self._rate:
            self._begin(action_space, rng)
        if not self._steps_left:
            return action
        self._steps_left -= 1
        if not hasattr(action_space, "n"):
            action[self._axis] = self._held[self._axis]
            return action
        parts = list(divmod(int(action), self._steers))
        parts[self._axis] = int(self._held[self._axis])
        return np.array(parts[0] * self._steers + parts[1], np.int64)

    def _begin(self, action_space: Any, rng: np.random.Generator) -> None:
        self._axis = int(rng.random() < _WHEEL_SHARE)
        seconds = rng.uniform(*(_PEDAL_SECONDS, _WHEEL_SECONDS)[self._axis])
        self._steps_left = max(1, round(seconds / self._step_seconds))
        if hasattr(action_space, "n"):
            self._held = np.array(divmod(int(action_space.sample()), self._steers))
            return
        # Pedals are often fully down, and the wheel is mostly near the middle.
        low, high = action_space.low, action_space.high
        pedal, wheel = np.clip(rng.uniform(-1.3, 1.3), -1, 1), rng.uniform(-1, 1) * rng.random()
        self._held = (low + high) / 2 + (high - low) / 2 * np.array([pedal, wheel])


class ReplayedDriver:
    """Takes the given actions in turn, and then the last of them until the episode ends."""

    def __init__(self, actions: Sequence[Any]) -> None:
        self._actions, self._taken = actions, 0

    def __call__(self, observation: Mapping[str, Any], action_space: Any) -> np.ndarray:
        self._taken += 1
        action = self._actions[min(self._taken, len(self._actions)) - 1]
        return np.asarray(action, action_space.dtype)
