"""Resets and steps a worker's simulator, whose environments are called its rows."""

import abc
import copy
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.collection.messages import Message, Piece, joined
from interp_e2e_driving.collection.recorder import EpisodeRecorder, Observation

# A played episode goes back in pieces. They are long enough to hide the round trip, and short
# enough that the trainer notices a hang, or a request to stop, in the middle of an episode.
PIECE_SECONDS = 0.25
_PIECE_STEPS = 256


class Simulation(abc.ABC):
    """`reset`, `step` and `play` return a piece of an episode for each of `rows`."""

    def __init__(self, env: Any, name: str, rows: int, observations: Any, actions: Any) -> None:
        self.env, self.observation_space, self.action_space = env, observations, actions
        self.times = {"steps": 0, "step_seconds": 0.0, "resets": 0, "reset_seconds": 0.0}
        warned: set[str] = set()
        self._recorders = [
            EpisodeRecorder(copy.deepcopy(actions), name, warned) for _ in range(rows)
        ]

    def reset(
        self, rows: list[int], seeds: list[int], policy: Message | None, unread: list[str]
    ) -> list[Piece]:
        """`EpisodeRecorder.begin` explains `policy` and `unread`."""
        observations = self._timed("reset", self._reset, dict(zip(rows, seeds, strict=True)))
        starts = zip(rows, observations, seeds, strict=True)
        return [self._recorders[row].begin(o, seed, policy, unread) for row, o, seed in starts]

    def step(self, rows: list[int], actions: list[Any]) -> list[Piece]:
        given = {row: self._recorders[row].take(a) for row, a in zip(rows, actions, strict=True)}
        results = zip(rows, self._timed("step", self._step, given), strict=True)
        return [self._recorders[row].advance(*result) for row, result in results]

    def play(self, rows: list[int]) -> list[Piece]:
        deadline = time.monotonic() + PIECE_SECONDS
        steps = []
        for _ in range(_PIECE_STEPS):
            steps.append(self.step(rows, [self._recorders[row].choose() for row in rows]))
            if any(piece.ends_episode for piece in steps[-1]) or time.monotonic() > deadline:
                break
        return [joined(parts) for parts in zip(*steps, strict=True)]

    def keep_only(self, rows: list[int]) -> None:
        """Says that the episodes of all other rows are of no more interest."""

    @abc.abstractmethod
    def _reset(self, seeds: Mapping[int, int]) -> list[Observation]: ...

    @abc.abstractmethod
    def _step(self, actions: Mapping[int, np.ndarray]) -> list[tuple]:
        """What Gymnasium's `step` returns, for each of these rows."""

    def _timed(self, kind: str, call: Callable[[Any], list], by_row: Mapping[int, Any]) -> list:
        started = time.perf_counter()
        results = call(by_row)
        self.times[f"{kind}s"] += len(by_row)
        self.times[f"{kind}_seconds"] += time.perf_counter() - started
        return results


class SingleSimulation(Simulation):
    def __init__(self, env: gymnasium.Env, name: str) -> None:
        super().__init__(env, name, 1, env.observation_space, env.action_space)

    def _reset(self, seeds: Mapping[int, int]) -> list[Observation]:
        return [self.env.reset(seed=seeds[0])[0]]

    def _step(self, actions: Mapping[int, np.ndarray]) -> list[tuple]:
        return [self.env.step(actions[0][()])]  # `[()]` makes a discrete one a scalar


class BatchSimulation(Simulation):
    """A Gymnasium vector environment that takes a `reset_mask`, and has `abandon(mask)`.

    It never resets by itself. No row can stand still, so one that is left out loses its episode.
    """

    def __init__(self, env: Any, name: str) -> None:
        actions = env.single_action_space
        super().__init__(env, name, env.num_envs, env.single_observation_space, actions)
        self._idle_actions = np.zeros((env.num_envs, *actions.shape), actions.dtype)

    def keep_only(self, rows: list[int]) -> None:
        self.env.unwrapped.abandon(~self._mask(rows))

    def _reset(self, seeds: Mapping[int, int]) -> list[Observation]:
        every = [seeds.get(row) for row in range(self.env.num_envs)]
        observation, _ = self.env.reset(seed=every, options={"reset_mask": self._mask(seeds)})
        return [_row(observation, row) for row in seeds]

    def _step(self, actions: Mapping[int, np.ndarray]) -> list[tuple]:
        given = self._idle_actions.copy()
        given[list(actions)] = list(actions.values())
        observation, *outcomes, info = self.env.step(given)
        metrics = info.get("episode_metrics", {})
        return [
            (_row(observation, r), *(x[r] for x in outcomes), {"episode_metrics": _row(metrics, r)})
            for r in actions
        ]

    def _mask(self, rows: Collection[int]) -> np.ndarray:
        return np.isin(np.arange(self.env.num_envs), list(rows))


def _row(batched: Mapping[str, np.ndarray], row: int) -> dict[str, Any]:
    return {key: value[row] for key, value in batched.items()}
