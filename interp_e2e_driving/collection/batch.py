"""A simulator that holds many environments, and steps them all at once."""

import copy
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from interp_e2e_driving.collection.messages import Message, Piece
from interp_e2e_driving.collection.track import PIECE_FRAMES, PIECE_SECONDS, Clocks, Track, joined


class BatchSimulation:
    """Answers the requests of a batch's rows together.

    `env` is a Gymnasium vector environment that never resets by itself, takes a `reset_mask`, and
    has `abandon(mask)`. No row can stand still, so one that gets no request loses its episode.
    """

    def __init__(self, env: Any) -> None:
        self.env, self.times = env, Clocks()
        space = env.single_action_space
        self._tracks = [Track(copy.deepcopy(space)) for _ in range(env.num_envs)]
        self._idle_actions = np.zeros((env.num_envs, *space.shape), space.dtype)

    def answer(self, requests: Mapping[int, Message]) -> dict[int, Piece]:
        starting = {row: r for row, r in requests.items() if r.get("seed") is not None}
        self.env.abandon(~self._mask(requests.keys() - starting.keys()))
        if any(request["call"] == "play" for request in requests.values()):
            return self._play(list(requests), starting)
        # Stepping first keeps the rows that start from being moved before they have an action.
        actions = {row: r["action"] for row, r in requests.items() if row not in starting}
        return self._step(actions) | self._reset(starting)

    def _play(self, rows: list[int], starting: Mapping[int, Message]) -> dict[int, Piece]:
        deadline = time.monotonic() + PIECE_SECONDS
        first = self._reset(starting)
        parts = {row: [first[row]] if row in first else [] for row in rows}
        for _ in range(PIECE_FRAMES):
            pieces = self._step({row: self._tracks[row].choose() for row in rows})
            for row, piece in pieces.items():
                parts[row].append(piece)
            if any(p.ends_episode for p in pieces.values()) or time.monotonic() > deadline:
                break
        return {row: joined(parts[row]) for row in rows}

    def _reset(self, requests: Mapping[int, Message]) -> dict[int, Piece]:
        if not requests:
            return {}
        seeds = [requests.get(row, {}).get("seed") for row in range(len(self._tracks))]
        started = time.perf_counter()
        observation, _ = self.env.reset(seed=seeds, options={"reset_mask": self._mask(requests)})
        self.times.add("reset", len(requests), time.perf_counter() - started)
        return {
            row: self._tracks[row].begin(_row(observation, row), r["seed"], r.get("policy"))
            for row, r in requests.items()
        }

    def _step(self, actions: Mapping[int, Any]) -> dict[int, Piece]:
        if not actions:
            return {}
        given = self._idle_actions.copy()
        for row, action in actions.items():
            given[row] = self._tracks[row].take(action)
        started = time.perf_counter()
        observation, reward, terminated, truncated, info = self.env.step(given)
        self.times.add("step", len(actions), time.perf_counter() - started)
        return {
            row: self._tracks[row].advance(
                _row(observation, row),
                float(reward[row]),
                terminated[row],
                truncated[row],
                _row(info.get("episode_metrics", {}), row),
            )
            for row in actions
        }

    def _mask(self, rows: Any) -> np.ndarray:
        mask = np.zeros(len(self._tracks), bool)
        mask[list(rows)] = True
        return mask


def _row(batched: Mapping[str, np.ndarray], row: int) -> dict[str, Any]:
    return {key: value[row] for key, value in batched.items()}
