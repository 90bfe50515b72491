"""The one adapter from Gymnasium's environments and spaces to TF-Agents'."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from tf_agents.environments import py_environment
from tf_agents.specs import array_spec
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.collection import training_seed
from interp_e2e_driving.collection.remote_env import RemoteEnv
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.factory import make_batch, make_env
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.simulators import find_simulator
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


def sole_training_seed(seed: int, episode: int) -> int:
    """The seeds of a training environment that is in no pool."""
    return training_seed(seed, 0, episode)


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
        auto_reset: bool = True,
    ) -> None:
        """`episode_seed` maps the run's seed and an episode's number to that episode's seed."""
        super().__init__(handle_auto_reset=auto_reset)
        self.recipe, self.discount, self.max_steps = recipe, discount, max_steps
        self.task: DrivingSettings | None = None  # a driving loader sets it
        self._episode_seed = episode_seed
        self._seed = self._episodes = 0
        self._env: Any = None
        self._info: dict[str, Any] = {}

    @property
    def exclusive(self) -> bool:
        """Whether evaluation must borrow training's simulators, as there can be no second set."""
        return self.recipe.batch_size > 1 or find_simulator(self.recipe.env_id).exclusive

    @property
    def gym(self) -> Any:
        if self._env is None:
            self._env = self._make()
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

    def _make(self) -> Any:
        return (RemoteEnv if self.recipe.needs_child_process else make_env)(self.recipe)

    def _next_seed(self) -> int:
        self._episodes += 1
        return self._episode_seed(self._seed, self._episodes - 1)

    def _reset(self) -> ts.TimeStep:
        observation, self._info = self.gym.reset(seed=self._next_seed())
        return ts.restart(observation)

    def _step(self, action: np.ndarray) -> ts.TimeStep:
        observation, reward, terminated, truncated, self._info = self.gym.step(action)
        if terminated:
            return ts.termination(observation, reward)
        return (ts.truncation if truncated else ts.transition)(observation, reward, self.discount)


class BatchEnvironment(RecipeEnvironment):
    """A batched `PyEnvironment`. The step after an episode's last starts that row's next."""

    @property
    def batched(self) -> bool:
        return True

    @property
    def batch_size(self) -> int:
        return self.recipe.batch_size

    def observation_spec(self) -> dict[str, array_spec.ArraySpec]:
        return spec_of(self.gym.single_observation_space, "observation")

    def action_spec(self) -> array_spec.BoundedArraySpec:
        return spec_of(self.gym.single_action_space, "action")

    def _make(self) -> Any:
        if self.recipe.needs_child_process:
            raise UserError("Only the trainer can step a batch in another interpreter.")
        return make_batch(self.recipe)

    def _reset(self) -> ts.TimeStep:
        return ts.restart(self._start(np.ones(self.batch_size, bool)), self.batch_size)

    def _step(self, action: np.ndarray) -> ts.TimeStep:
        starting = self.current_time_step().is_last() & self._handle_auto_reset
        observation, reward, terminated, truncated, self._info = self.gym.step(action)
        if starting.any():
            info, observation = self._info, self._start(starting)
            if "episode_metrics" in info:  # of rows that end now, and not of those that start
                ended = info["_episode_metrics"] & ~starting
                self._info |= {
                    "episode_metrics": info["episode_metrics"],
                    "_episode_metrics": ended,
                }
        kinds = np.where(terminated | truncated, ts.StepType.LAST, ts.StepType.MID)
        return ts.TimeStep(
            np.where(starting, ts.StepType.FIRST, kinds),
            np.where(starting, np.float32(0), reward),
            np.where(terminated & ~starting, 0, self.discount).astype(np.float32),
            observation,
        )

    def _start(self, mask: np.ndarray) -> dict[str, np.ndarray]:
        seeds = [self._next_seed() if starts else None for starts in mask]
        observation, self._info = self.gym.reset(seed=seeds, options={"reset_mask": mask})
        return observation


Environments = tuple[RecipeEnvironment, RecipeEnvironment]  # for training and for evaluation
