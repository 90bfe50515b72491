"""Turns one environment's episodes into frames, and checks each value as it arrives."""

import dataclasses
import logging
import reprlib
from collections.abc import Collection, Mapping
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.collection.messages import EpisodeSummary, Message, Piece
from interp_e2e_driving.collection.policies import ActionFunction, WorkerPolicy
from interp_e2e_driving.environments.recipe import OUTCOME
from interp_e2e_driving.replay import FIRST, LAST, MID, OBSERVATION, Frames, PackedFrames
from interp_e2e_driving.replay.frames import not_finite
from interp_e2e_driving.utils.errors import DivergedError, UserError

logger = logging.getLogger(__name__)

Observation = dict[str, np.ndarray]

# With the environment's own seed, random actions would mirror its random numbers.
_ACTION_SEED_OFFSET = 2**31
_LARGEST_REWARD = float(np.finfo(np.float32).max)


class EpisodeRecorder:
    """Is told what happens in an episode, and gives each frame back as a piece of it.

    `name` is the environment's, for messages. `warned` holds the metrics that have been warned
    of, and is shared by the rows of a batch.
    """

    def __init__(self, action_space: gymnasium.Space, name: str, warned: set[str]) -> None:
        self._space, self._name, self._warned = action_space, name, warned
        self._observation: Observation = {}
        self._action = np.zeros(action_space.shape or (), action_space.dtype)
        self._policy: WorkerPolicy | None = None
        self._actor: ActionFunction | None = None
        self._unread: Collection[str] = ()
        self._seed, self._step, self._return = 0, 0, 0.0

    def begin(
        self, observation: Observation, seed: int, policy: Message | None, unread: Collection[str]
    ) -> Piece:
        """An episode's first frame.

        `policy` is the WorkerPolicy that will play it. The observations in `unread` are stored
        unchecked.
        """
        self._policy = None if policy is None else WorkerPolicy(**policy)
        self._actor = None if self._policy is None else self._policy.build()
        self._space.seed(seed + _ACTION_SEED_OFFSET)
        self._action, self._unread = np.zeros_like(self._action), unread
        self._seed, self._step, self._return = seed, 0, 0.0
        return self._piece(observation, FIRST, 0.0, 1.0)

    def choose(self) -> Any:
        assert self._actor is not None, "the first play request carries a seed"
        return self._actor(self._observation, self._space)

    def take(self, action: Any) -> np.ndarray:
        """Notes the action as chosen, which PPO needs. Returns what the environment is given."""
        self._step += 1
        space = self._space
        self._require_finite_action(np.asarray(action))  # before a cast to integers hides it
        with np.errstate(over="ignore"):
            self._action = np.array(action, space.dtype).reshape(space.shape or ())
        self._require_finite_action(self._action)
        if isinstance(space, gymnasium.spaces.Box):
            return np.clip(self._action, space.low, space.high)
        return self._action.copy()

    def advance(
        self,
        observation: Observation,
        reward: Any,
        terminated: bool,
        truncated: bool,
        info: Mapping[str, Any],
    ) -> Piece:
        """The frame that the noted action has led to."""
        if info.get("cut_off"):  # what comes with it was not simulated, so it is not kept
            return Piece(cut_off=True)
        number = _number(reward)
        if number is None or not abs(number) <= _LARGEST_REWARD:
            raise self._refusal(f"the reward {reprlib.repr(reward if number is None else number)}")
        self._return += number
        if not (terminated or truncated):
            return self._piece(observation, MID, number, 1.0)
        metrics = self._numbers(info.get("episode_metrics", {}))
        summary = EpisodeSummary(self._return, self._step, metrics)
        last = self._piece(observation, LAST, number, 0.0 if terminated else 1.0, summary)
        return dataclasses.replace(last, outcome=info.get(OUTCOME))

    def _piece(
        self,
        observation: Observation,
        step_type: int,
        reward: float,
        discount: float,
        summary: EpisodeSummary | None = None,
    ) -> Piece:
        self._observation = {key: self._finite(key, value) for key, value in observation.items()}
        # np.array copies: simulators reuse their buffers.
        frame: Frames = {OBSERVATION + k: np.array(v)[None] for k, v in self._observation.items()}
        frame["step_type"] = np.array([step_type], np.int32)
        frame["action"] = self._action[None]
        frame["reward"] = np.array([reward], np.float32)
        frame["discount"] = np.array([discount], np.float32)
        return Piece(PackedFrames.pack(frame), None if self._actor else frame, summary)

    def _finite(self, key: str, value: np.ndarray) -> np.ndarray:
        if key in self._unread or not (fault := not_finite(value)):
            return value
        if value.ndim < 2:
            raise self._refusal(f"{fault} in the observation {key!r}")
        if "depth" in key.lower():  # a depth camera's way to say that a pixel saw nothing
            return np.nan_to_num(value, nan=0.0, posinf=0.0, neginf=0.0)
        hint = " A depth image may hold such values if its key contains 'depth'."
        raise self._refusal(f"{fault} in the observation {key!r}", hint)

    def _require_finite_action(self, action: np.ndarray) -> None:
        if not (fault := not_finite(action)):
            return
        found = f"chose {fault} as the action for {self._name}, {self._moment}. It was not taken."
        if self._policy is not None:
            raise UserError(f"The policy {self._policy.factory!r} {found} Correct that policy.")
        raise DivergedError(
            f"The agent {found} Lower the learning rate, or set train_eval.gradient_clipping."
        )

    def _numbers(self, metrics: Any) -> dict[str, float]:
        """The metrics that can be averaged. Others are no reason to lose a run."""
        if isinstance(metrics, Mapping):
            numbers = {str(name): _number(value) for name, value in metrics.items()}
            others = {f"[{n!r}]": value for n, value in metrics.items() if numbers[str(n)] is None}
        else:
            numbers, others = {}, {"": metrics}
        for key in sorted(others.keys() - self._warned):
            self._warned.add(key)
            logger.warning(
                "%s gave %s as info['episode_metrics']%s, which is left out. Metrics are a dict "
                "of single numbers.",
                *(self._name, reprlib.repr(others[key]), key),
            )
        return {name: number for name, number in numbers.items() if number is not None}

    @property
    def _moment(self) -> str:
        step = f"step {self._step}" if self._step else "the reset"
        return f"at {step} of the episode with seed {self._seed}"

    def _refusal(self, what: str, hint: str = "") -> UserError:
        return UserError(
            f"{self._name} gave {what} {self._moment}. Learning needs finite float32 numbers, so "
            "that frame was not stored. Correct the environment, or clip the value in a wrapper."
            + hint
        )


def _number(value: Any) -> float | None:
    """None unless `value` is one number, such as a NumPy or torch scalar."""
    try:
        return float(value.item() if isinstance(value, np.ndarray | np.generic) else value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return None
