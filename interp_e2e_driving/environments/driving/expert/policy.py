"""The expert as a policy: it takes the action that the task offers as an observation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.scripted import fit_action
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

EXPERT_FACTORY = f"{__name__}:ExpertDriver"  # as a `WorkerPolicy` names it


@dataclass
class ExpertDriver:
    """A mistake is a push on the wheel and the pedals that swells and fades over some actions.

    The `expert_action` observation stays right meanwhile, and so shows how to recover.
    """

    mistake_share: float = 0.0  # of the actions, that are part of a mistake
    mistake_steps: int = 12  # actions that a mistake lasts
    mistake_steer: float = 0.3  # share of full lock, at the height of the worst mistake
    mistake_acceleration: float = 3.0  # m/s², likewise
    discrete_acc: tuple[float, ...] = DrivingSettings.discrete_acc  # for a Discrete action space
    discrete_steer: tuple[float, ...] = DrivingSettings.discrete_steer  # with `discrete_acc`

    observations: ClassVar[tuple[str, ...]] = (keys.EXPERT_ACTION,)  # all that it reads

    def __post_init__(self) -> None:
        self.mistake_share = checks.real("mistake_share", self.mistake_share, 0.0, 1.0)
        self.mistake_steps = checks.whole("mistake_steps", self.mistake_steps, 1, 1000)
        self.mistake_steer = checks.real("mistake_steer", self.mistake_steer, 0.0, 2.0)
        self.mistake_acceleration = checks.real(
            "mistake_acceleration", self.mistake_acceleration, 0.0, 20.0
        )
        self.discrete_acc = checks.reals("discrete_acc", self.discrete_acc)
        self.discrete_steer = checks.reals("discrete_steer", self.discrete_steer)
        self._pushes: list[np.ndarray] = []  # what is left of the present mistake

    def __call__(self, observation: Mapping[str, Any], action_space: Any) -> np.ndarray:
        """An action in `action_space`: (acceleration, steer) float32, or an int64 index."""
        if keys.EXPERT_ACTION not in observation:
            raise UserError(
                f"The expert needs the {keys.EXPERT_ACTION!r} observation. Name it in "
                "obs_channels, or in a run in train_eval.extra_names."
            )
        wish = observation[keys.EXPERT_ACTION]
        if self.mistake_share:
            wish = wish + self._push(action_space.np_random)
        return fit_action(wish, action_space, self.discrete_acc, self.discrete_steer)

    def _push(self, rng: Any) -> np.ndarray:
        share, steps = self.mistake_share, self.mistake_steps
        if not self._pushes and rng.random() * (share + steps * (1 - share)) < share:
            worst = np.array([self.mistake_acceleration, self.mistake_steer])
            swell = np.sin(np.pi * (np.arange(steps) + 0.5) / steps)
            self._pushes = list(swell[:, None] * rng.uniform(-worst, worst))
        return self._pushes.pop() if self._pushes else np.zeros(2)
