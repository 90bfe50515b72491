"""A trained perception model, for use in any Python program."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.utils.errors import UserError
from perception_driving.filtering import Perception, SceneFilter
from perception_driving.networks.catalogue import ModelSpec, load_model
from perception_driving.networks.perception_model import PerceptionModel
from perception_driving.utils.tracker import Tracker


class Perceiver:
    """Follows one drive, a frame at a time. Evaluation runs the same code."""

    def __init__(self, spec: ModelSpec, model: PerceptionModel) -> None:
        self.input_names = list(model.input_names)
        self._spec, self._model = spec, model
        self._shapes = {name: tuple(spec.arguments["shapes"][name]) for name in self.input_names}
        self._filter = SceneFilter(model, self._shapes, rows=1)
        self.reset()

    @classmethod
    def load(cls, run_dir: str | Path) -> "Perceiver":
        """The newest model in a run's folder."""
        return cls(*load_model(run_dir))

    def reset(self) -> None:
        """Forgets the drive so far. Call it when an episode starts."""
        self._state, self._first = self._model.initial_state(1), True
        self._tracker = Tracker(self._model.view.step_seconds)

    def step(
        self, observation: Mapping[str, ArrayLike], last_action: ArrayLike | None = None
    ) -> Perception:
        """Takes in one frame. `last_action` led to it, and is not read on an episode's first."""
        sensors = {name: self._sensor(observation, name)[None] for name in self.input_names}
        action = self._action(None if self._first else last_action)[None]
        self._state, (outputs,) = self._filter.observe(self._state, sensors, action, self._first)
        self._first = False
        return self._filter.perception(outputs, self._tracker)

    def _sensor(self, observation: Mapping[str, ArrayLike], name: str) -> np.ndarray:
        if name not in observation:
            raise UserError(
                f"The observation has no {name!r}. This model reads {self.input_names}."
            )
        value, shape = np.asarray(observation[name]), self._shapes[name]
        if value.shape != shape:
            raise UserError(f"This model reads {name!r} of shape {shape}, not {value.shape}.")
        if len(shape) == 3 and value.dtype != np.uint8:
            raise UserError(f"{name!r} must be uint8 in 0..255, not {value.dtype}.")
        if len(shape) == 1 and not np.isfinite(value).all():
            raise UserError(f"{name!r} must be finite, not {value}.")
        return value if len(shape) == 3 else value.astype(np.float32)

    def _action(self, action: ArrayLike | None) -> np.ndarray:
        size = self._model.action_size
        if action is None:
            if not self._first:
                raise UserError("last_action is needed on every frame but the first after reset().")
            return np.zeros(size, np.float32)
        value = np.asarray(action, np.float32).ravel()
        if self._spec.discrete_actions:
            if len(value) != 1 or value[0] not in range(size):
                raise UserError(f"last_action must be an index below {size}, not {action}.")
            return np.eye(size, dtype=np.float32)[int(value[0])]
        if len(value) != size or not np.isfinite(value).all():
            raise UserError(f"last_action must be {size} finite numbers, not {action}.")
        return value
