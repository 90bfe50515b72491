"""The driving environments in old Gym's form, for scripts written for gym-carla."""

from collections.abc import Mapping, Sequence
from typing import Any

import gym
import gymnasium

from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.simulators import SIMULATORS


def make(env_id: str, params: Mapping[str, Any] | None = None, **settings: Any) -> "OldGymEnv":
    """What `gym.make(env_id, params={...})` builds. Other worlds ignore CARLA's own settings."""
    ignored = vars(CarlaSettings()).keys() - vars(SIMULATORS[env_id].settings()).keys()
    if ignored:
        ignored.add("weather")  # the town's setting of that name does not take CARLA's presets
    given = {"render_mode": "rgb_array", **(params or {}), **settings}
    return OldGymEnv(
        gymnasium.make(env_id, **{k: given[k] for k in given.keys() - ignored}).unwrapped
    )


class OldGymEnv(gym.Env):
    """A Gymnasium environment whose `reset` gives one value, and whose `step` gives four."""

    metadata = {"render.modes": ["rgb_array"], "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, env: gymnasium.Env) -> None:
        self._env = env
        self._next_seed: int | None = None
        self.action_space = _old_space(env.action_space)
        self.observation_space = _old_space(env.observation_space)

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Seeds the next episode, and so all those after it."""
        self._next_seed = seed
        return [seed]

    def reset(
        self, *, seed: int | None = None, return_info: bool = False, options: Any = None
    ) -> Any:
        seed, self._next_seed = self._next_seed if seed is None else seed, None
        observation, info = self._env.reset(seed=seed, options=options)
        return (observation, info) if return_info else observation

    def step(self, action: Any) -> tuple[Any, float, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self._env.step(action)
        if truncated:
            info["TimeLimit.truncated"] = not terminated
        return observation, float(reward), terminated or truncated, info

    def render(self, mode: str = "rgb_array") -> Any:
        """An RGB array in every mode: there is no window."""
        return self._env.render()

    def close(self) -> None:
        self._env.close()


class OldGymFilter(gym.ObservationWrapper):
    """What `FilterObservationWrapper` gives for an old Gym environment."""

    def __init__(self, env: gym.Env, channels: Sequence[str]) -> None:
        super().__init__(env)
        self.channels = tuple(channels)
        self.observation_space = gym.spaces.Dict({k: env.observation_space[k] for k in channels})

    def observation(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        return {key: observation[key] for key in self.channels}


def _old_space(space: Any) -> Any:
    if isinstance(space, gymnasium.spaces.Dict):
        return gym.spaces.Dict({key: _old_space(part) for key, part in space.items()})
    if isinstance(space, gymnasium.spaces.Discrete):
        return gym.spaces.Discrete(int(space.n))
    return gym.spaces.Box(space.low, space.high, dtype=space.dtype)
