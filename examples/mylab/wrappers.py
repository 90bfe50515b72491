"""A wrapper of your own, which adds an observation that an agent can read.

load_town_env.wrappers = [('mylab.wrappers:Speedometer', {'noise_mps': 0.5})]
train_eval.input_names = ['lidar', 'speed']
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces


class Speedometer(gymnasium.ObservationWrapper):
    """Adds `speed`, the ego's speed in m/s as a noisy sensor would measure it."""

    def __init__(self, env: gymnasium.Env, noise_mps: float = 0.1) -> None:
        super().__init__(env)
        self.noise_mps = noise_mps
        speed = spaces.Box(-np.inf, np.inf, (1,), np.float32)
        self.observation_space = spaces.Dict({**env.observation_space, "speed": speed})

    def observation(self, observation: dict[str, Any]) -> dict[str, Any]:
        # The environment's generator is seeded at each reset, so a seed repeats the noise too.
        speed = observation["state"][2] + self.np_random.normal(0.0, self.noise_mps)
        return {**observation, "speed": np.array([speed], np.float32)}
