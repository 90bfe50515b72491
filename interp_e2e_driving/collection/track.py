"""Turns one environment's episodes into frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.collection.messages import EpisodeSummary, Message, Piece
from interp_e2e_driving.collection.policies import ActionFunction, WorkerPolicy
from interp_e2e_driving.replay import FIRST, LAST, MID, OBSERVATION, Frames, PackedFrames

# A played episode goes back in pieces. They are long enough to hide the round trip, and short
# enough that the trainer notices a hang, or a request to stop, in the middle of an episode.
PIECE_SECONDS = 0.25
PIECE_FRAMES = 256

Observation = dict[str, np.ndarray]


class Track:
    def __init__(self, action_space: gymnasium.Space) -> None:
        self._space = action_space
        self._observation: Observation = {}
        self._action = np.zeros(action_space.shape or (), action_space.dtype)
        self._actor: ActionFunction | None = None
        self._return, self._length = 0.0, 0

    def begin(self, observation: Observation, seed: int, policy: Message | None = None) -> Piece:
        """An episode's first frame. `policy` is the WorkerPolicy that will play it."""
        self._actor = None if policy is None else WorkerPolicy(**policy).build()
        # With the environment's own seed, random actions would mirror its random numbers.
        self._space.seed(seed + 2**31)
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
        metrics: Mapping[str, Any],
    ) -> Piece:
        """The frame that the noted action has led to."""
        self._observation = observation
        self._return += reward
        self._length += 1
        if not (terminated or truncated):
            return self._piece(MID, reward, 1.0, None)
        numbers = {name: float(value) for name, value in metrics.items()}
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
        return Piece(PackedFrames.pack(frame), frame, summary)


def joined(parts: Sequence[Piece]) -> Piece:
    """Consecutive pieces of one episode, as one."""
    kept, last = [part.frames for part in parts if part.frames is not None], parts[-1]
    return Piece(PackedFrames.join(kept) if kept else None, None, last.summary, last.cut_off)


class Clocks(dict[str, float]):
    """Counts a worker's steps and resets, and the seconds that its simulator spent on them."""

    def __init__(self) -> None:
        super().__init__(steps=0, step_seconds=0.0, resets=0, reset_seconds=0.0)

    def add(self, kind: str, count: int, seconds: float) -> None:
        self[f"{kind}s"] += count
        self[f"{kind}_seconds"] += seconds
