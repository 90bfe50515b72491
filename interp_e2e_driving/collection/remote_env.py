"""A Gymnasium environment whose simulator lives in a child process."""

from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.collection.messages import Message, Piece, reset_request, step_request
from interp_e2e_driving.collection.pool import open_pool
from interp_e2e_driving.collection.settings import PoolSettings
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.wrappers import refuse_options
from interp_e2e_driving.replay import OBSERVATION, Frames
from interp_e2e_driving.utils.errors import RunError


class RemoteEnv(gymnasium.Env):
    """Of the simulator's info, only `episode_metrics` comes back."""

    def __init__(self, recipe: EnvRecipe) -> None:
        self._pool = open_pool(recipe, PoolSettings())
        self.observation_space = self._pool.observation_space
        self.action_space = self._pool.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Frames, dict[str, Any]]:
        refuse_options(options)
        super().reset(seed=seed)
        chosen = int(self.np_random.integers(2**30)) if seed is None else seed
        return _observation(self._ask(reset_request(chosen))[0]), {}

    def step(self, action: np.ndarray) -> tuple[Frames, float, bool, bool, dict[str, Any]]:
        frame, piece = self._ask(step_request(action))
        terminated = bool(frame["discount"][0] == 0)
        truncated = piece.ends_episode and not terminated
        info = {} if piece.summary is None else {"episode_metrics": piece.summary.metrics}
        return _observation(frame), float(frame["reward"][0]), terminated, truncated, info

    def close(self) -> None:
        self._pool.close()

    def _ask(self, request: Message) -> tuple[Frames, Piece]:
        self._pool.drain()  # a replacement may still be starting
        self._pool.submit(0, request)
        while not (pieces := self._pool.poll()):
            pass
        if pieces[0].newest is None:
            raise RunError("The simulator broke off its episode. Call reset() to go on.")
        return pieces[0].newest, pieces[0]


def _observation(frame: Frames) -> Frames:
    return {k.removeprefix(OBSERVATION): v[0] for k, v in frame.items() if OBSERVATION in k}
