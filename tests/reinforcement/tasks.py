"""Tiny tasks whose best returns and values are known."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Recall(gymnasium.Env):
    """A cue of ±1 is shown on the first frame only. Naming it `delay` steps on earns 1, else -1."""

    observation_space = spaces.Box(-1, 1, (2,))

    def __init__(self, discrete=False, delay=2):
        self.delay = delay
        self.action_space = spaces.Discrete(2) if discrete else spaces.Box(-2, 2, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.time = self.np_random.choice([-1, 1]), 0
        return np.array([self.cue, 0], np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.time += 1
        answer = 2 * action - 1 if np.ndim(action) == 0 else action[0] / 2
        over = self.time > self.delay
        reward = float(answer * self.cue) if over else 0.0
        return np.array([0, self.time == self.delay], np.float32), reward, over, False, {}


class Wage(gymnasium.Env):
    """One state, and one step that pays 1. It is worth 1 if it terminates, else 1 / (1 - gamma)."""

    observation_space = spaces.Box(0, 1, (1,))

    def __init__(self, terminates, discrete=False):
        self.terminates = terminates
        self.action_space = spaces.Discrete(2) if discrete else spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.ones(1, np.float32), {}

    def step(self, action):
        return np.ones(1, np.float32), 1.0, self.terminates, not self.terminates, {}


class Dimmer(gymnasium.Env):
    """An image of an odd size, as bright as the last action."""

    observation_space = spaces.Box(0, 255, (12, 20, 3), np.uint8)
    action_space = spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step([0])[0], {}

    def step(self, action):
        return np.full((12, 20, 3), 127 * (1 + action[0]), np.uint8), 0.0, False, False, {}


gymnasium.register("Dimmer-v0", Dimmer, max_episode_steps=30)
gymnasium.register("Recall-v0", Recall)
gymnasium.register("Wage-v0", Wage)
