"""The one adapter from Gymnasium's environments and spaces to TF-Agents'."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from tf_agents.environments import py_environment
from tf_agents.specs import array_spec
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.environments.factory import make_env
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils.errors import UserError


def spec_of(space: gymnasium.Space, name: str) -> Any:
    """The array spec, or dict of them, for a space."""
    if isinstance(space, gymnasium.spaces.Dict):
        return {key: spec_of(part, key) for key, part in space.items()}
    if isinstance(space, gymnasium.spaces.Discrete):
        last = space.start + space.n - 1
        return array_spec.BoundedArraySpec((), space.dtype, space.start, last, name)
    if isinstance(space, gymnasium.spaces.Box):
        low, high = (b.flat[0] if (b == b.flat[0]).all() else b for b in (space.low, space.high))
        return array_spec.BoundedArraySpec(space.shape, space.dtype, low, high, name)
    raise UserError(f"{name} is a {type(space).__name__} space. Wrap it as a Box or a Discrete.")


class RecipeEnvironment(py_environment.PyEnvironment):
    """A `PyEnvironment` that starts its simulator at first use.

    The trainer never steps it: it hands `recipe` to its workers.
    """

    def __init__(
        self,
        recipe: EnvRecipe,
        episode_seed: Callable[[int, int], int],
        discount: float = 1.0,
        max_steps: int | None = None,
    ) -> None:
        """`episode_seed` maps the run's seed and an episode's number to that episode's seed."""
        super().__init__(handle_auto_reset=True)
        self.recipe, self.discount, self.max_steps = recipe, discount, max_steps
        self._episode_seed = episode_seed
        self._seed = self._episodes = 0
        self._env: gymnasium.Env | None = None
        self._info: dict[str, Any] = {}

    @property
    def gym(self) -> gymnasium.Env:
        if self._env is None:
            self._env = make_env(self.recipe)
        return self._env

    def observation_spec(self) -> dict[str, array_spec.ArraySpec]:
        return spec_of(self.gym.observation_space, "observation")

    def action_spec(self) -> array_spec.BoundedArraySpec:
        return spec_of(self.gym.action_space, "action")

    def seed(self, seed: int) -> None:
        self._seed, self._episodes = seed, 0

    def get_info(self) -> dict[str, Any]:
        return self._info

    def render(self, mode: str = "rgb_array") -> Any:
        return self.gym.render()

    def close(self) -> None:
        if self._env is not None:
            self._env.close()
            self._env = None

    def _reset(self) -> ts.TimeStep:
        seed = self._episode_seed(self._seed, self._episodes)
        observation, self._info = self.gym.reset(seed=seed)
        self._episodes += 1
        return ts.restart(observation)

    def _step(self, action: np.ndarray) -> ts.TimeStep:
        observation, reward, terminated, truncated, self._info = self.gym.step(action)
        if terminated:
            return ts.termination(observation, reward)
        return (ts.truncation if truncated else ts.transition)(observation, reward, self.discount)
