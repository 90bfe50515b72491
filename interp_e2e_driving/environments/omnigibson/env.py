"""The entry point of `omnigibson-v0`."""

import atexit
import contextlib
import importlib
import logging
import random
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from interp_e2e_driving.environments.omnigibson import library
from interp_e2e_driving.environments.omnigibson.config import make_config
from interp_e2e_driving.environments.omnigibson.observations import ObservationReader
from interp_e2e_driving.environments.omnigibson.settings import OmniGibsonSettings
from interp_e2e_driving.environments.recipe import worker_index
from interp_e2e_driving.environments.wrappers import refuse_options
from interp_e2e_driving.utils.errors import UserError

logger = logging.getLogger(__name__)

Observation = dict[str, np.ndarray]


class OmniGibsonEnv(gymnasium.Env):
    """Takes the fields of `OmniGibsonSettings`. A process holds one at a time."""

    action_space: spaces.Box
    _one_is_open = False

    def __init__(self, **settings: Any) -> None:
        self.settings = OmniGibsonSettings.from_mapping(settings)
        if OmniGibsonEnv._one_is_open:
            raise UserError("OmniGibson runs one simulator in a process. Close the other first.")
        self._og = library.load(self.settings.gpu_id)
        config = make_config(self.settings)
        library.adapt(self._og, config)
        library.check(self._og, config)
        if self._og.app is None:
            if not worker_index():
                logger.warning("Starting OmniGibson accepts NVIDIA's Omniverse licence agreement.")
            atexit.register(_stop_app)
        self._env = self._og.Environment(configs=config)
        OmniGibsonEnv._one_is_open = True
        self._steps, self._succeeded = 0, False
        example = self._env.get_obs()[0]
        self._batched = isinstance(example, list)
        try:
            self._reader = ObservationReader(self.settings, self._own(example))
            robots = self._own(self._env.robots)
            self.action_space = _joined([robot.action_space for robot in robots])
        except UserError:
            self.close()
            raise
        self.observation_space = self._reader.space
        frequency = config["env"]["action_frequency"]
        self.metadata = {"render_modes": [], "render_fps": frequency / self.settings.action_repeat}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        refuse_options(options)
        super().reset(seed=seed)
        if seed is not None:  # OmniGibson ignores it, and draws from the global generators
            random.seed(seed)
            np.random.seed(seed % 2**32)
            importlib.import_module("torch").manual_seed(seed)
        raw, _ = self._open_env().reset()
        self._steps, self._succeeded = 0, False
        return self._reader.read(self._own(raw)), {}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        action, limit = np.array(action, np.float32), self.settings.max_time_episode
        if action.shape != self.action_space.shape or not np.isfinite(action).all():
            raise UserError(f"An action is {self.action_space.shape[0]} finite numbers.")
        total = 0.0
        for _ in range(self.settings.action_repeat):
            raw, reward, terminated, truncated, own = map(self._own, self._open_env().step(action))
            self._steps += 1
            total += float(reward)
            self._succeeded |= bool(own["done"]["success"])
            truncated = truncated or (limit is not None and self._steps >= limit)
            if terminated or truncated:
                break
        info: dict[str, Any] = {"done": own["done"], "reward": own["reward"]}
        if (terminated or truncated) and own["done"]["termination_conditions"].keys() - {"timeout"}:
            info["episode_metrics"] = {"success_once": self._succeeded}
        return self._reader.read(raw), total, bool(terminated), bool(truncated), info

    def close(self) -> None:
        """Empties the stage for another environment. Isaac Sim stays until the process exits."""
        if self._env is not None:
            self._env, OmniGibsonEnv._one_is_open = None, False
            self._og.clear()

    def close_with_process(self) -> None:
        """Stops Isaac Sim, which may end the process on the spot. Hand results back first."""
        self._env = None
        _stop_app()

    def _own(self, value: Any) -> Any:
        """The newest releases give everything as a batch, here of one."""
        return value[0] if self._batched else value

    def _open_env(self) -> Any:
        if self._env is None:
            raise UserError("The simulator is closed. Make a new one.")
        return self._env


def _stop_app() -> None:
    atexit.unregister(_stop_app)
    with contextlib.suppress(SystemExit):
        importlib.import_module("omnigibson").shutdown()


def _joined(parts: list[gymnasium.Space]) -> spaces.Box:
    """One Box for all robots, in the order in which OmniGibson deals out a flat action."""
    boxes = [part for part in parts if isinstance(part, spaces.Box)]
    if not boxes or len(boxes) < len(parts):
        raise UserError("Every robot needs continuous actions. Set its action_type: continuous.")
    low, high = np.concatenate([b.low for b in boxes]), np.concatenate([b.high for b in boxes])
    return spaces.Box(low.astype(np.float32), high.astype(np.float32))
