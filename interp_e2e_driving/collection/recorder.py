"""Turns one environment's episodes into frames."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.collection.messages import EpisodeSummary, Message, Piece
from interp_e2e_driving.collection.policies import ActionFunction, WorkerPolicy
from interp_e2e_driving.replay import FIRST, LAST, MID, OBSERVATION, Frames, PackedFrames

Observation = dict[str, np.ndarray]

# With the environment's own seed, random actions would mirror its random numbers.
_ACTION_SEED_OFFSET = 2**31


class EpisodeRecorder:
    """Is told what happens in an episode, and gives each frame back as a piece of it."""

    def __init__(self, action_space: gymnasium.Space) -> None:
        self._space = action_space
        self._observation: Observation = {}
        self._action = np.zeros(action_space.shape or (), action_space.dtype)
        self._actor: ActionFunction | None = None
        self._return, self._length = 0.0, 0

    def begin(self, observation: Observation, seed: int, policy: Message | None) -> Piece:
        """An episode's first frame. `policy` is the WorkerPolicy that will play it."""
        self._actor = None if policy is None else WorkerPolicy(**policy).build()
        self._space.seed(seed + _ACTION_SEED_OFFSET)
        self._observation, self._action = observation, np.zeros_like(self._action)
        self._return, self._length = 0.0, 0
        return self._piece(FIRST, 0.0, 1.0, None)

    def choose(self) -> Any:
        assert self._actor is not None, "the first play request carries a seed"
        return self._actor(self._observation, self._space)

    def take(self, action: Any) -> np.ndarray:
        """Notes the action as chosen, which PPO needs. Returns what the environment is given."""
        space = self._space
        self._action = np.array(action, space.dtype).reshape(space.shape or ())
        if isinstance(space, gymnasium.spaces.Box):
            return np.clip(self._action, space.low, space.high)
        return self._action.copy()

    def advance(
        self,
        observation: Observation,
        reward: float,
        terminated: bool,
        truncated: bool,
        info: Mapping[str, Any],
    ) -> Piece:
        """The frame that the noted action has led to."""
        if info.get("cut_off"):  # what comes with it was not simulated, so it is not kept
            return Piece(cut_off=True)
        self._observation = observation
        self._return += float(reward)
        self._length += 1
        if not (terminated or truncated):
            return self._piece(MID, reward, 1.0, None)
        numbers = {name: float(value) for name, value in info.get("episode_metrics", {}).items()}
        summary = EpisodeSummary(self._return, self._length, numbers)
        return self._piece(LAST, reward, 0.0 if terminated else 1.0, summary)

    def _piece(
        self, step_type: int, reward: float, discount: float, summary: EpisodeSummary | None
    ) -> Piece:
        # np.array copies: simulators reuse their buffers.
        frame: Frames = {OBSERVATION + k: np.array(v)[None] for k, v in self._observation.items()}
        frame["step_type"] = np.array([step_type], np.int32)
        frame["action"] = self._action[None]
        frame["reward"] = np.array([reward], np.float32)
        frame["discount"] = np.array([discount], np.float32)
        return Piece(PackedFrames.pack(frame), None if self._actor else frame, summary)
