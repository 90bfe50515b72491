"""Whole episodes from given seeds, for evaluation."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from interp_e2e_driving.collection.messages import (
    EpisodeSummary,
    Piece,
    play_request,
    reset_request,
    step_request,
)
from interp_e2e_driving.collection.policies import Policy, WorkerPolicy, choose_actions
from interp_e2e_driving.collection.pool import Pool
from interp_e2e_driving.replay import Frames, PackedFrames
from interp_e2e_driving.utils.errors import RunError

_LOG = logging.getLogger(__name__)
_LONG_EPISODE_STEPS = 5000


@dataclass(frozen=True)
class Episode:
    seed: int
    packed: PackedFrames
    summary: EpisodeSummary

    @cached_property
    def frames(self) -> Frames:
        """(T, ...) arrays, decoded on first use and kept. `packed.unpack()` keeps nothing."""
        return self.packed.unpack()


@dataclass
class _Attempt:
    number: int  # its place among the seeds
    parts: list[PackedFrames] = field(default_factory=list)
    newest: Frames | None = None
    steps: int = 0


def run_episodes(
    pool: Pool,
    seeds: Sequence[int],
    policy: Policy,
    should_stop: Callable[[], bool] | None = None,
) -> list[Episode]:
    """Plays one episode for each seed, and returns them in that order.

    Episode i runs in environment i % pool.size, so settings per worker give repeatable results.
    A broken episode is played again. After `should_stop`, only the finished ones are returned.
    A collector that shares the pool is interrupted first.
    """
    run = _Run(pool, list(seeds), policy)
    pool.claim(None)
    while len(run.finished) < len(run.seeds) and not (should_stop and should_stop()):
        run.request()
        for worker, piece in pool.poll().items():
            run.receive(worker, piece)
    return [run.finished[number] for number in sorted(run.finished)]


class _Run:
    def __init__(self, pool: Pool, seeds: list[int], policy: Policy) -> None:
        self.seeds = seeds
        self.finished: dict[int, Episode] = {}
        self._pool, self._policy = pool, policy
        self._waiting = [deque(range(w, len(seeds), pool.size)) for w in range(pool.size)]
        self._running: dict[int, _Attempt] = {}
        self._breaks: Counter[int] = Counter()

    def request(self) -> None:
        pool, policy = self._pool, self._policy
        newest = {}
        for worker in range(pool.size):
            if pool.is_busy(worker) or not self._waiting[worker]:
                continue
            attempt = self._running.get(worker)
            if attempt is None:
                self._start(worker)
            elif isinstance(policy, WorkerPolicy):
                pool.submit(worker, play_request(policy, None))
            elif attempt.newest is not None:
                newest[worker] = attempt.newest
        if not isinstance(policy, WorkerPolicy):
            for worker, action in choose_actions(policy, newest).items():
                pool.submit(worker, step_request(action))

    def _start(self, worker: int) -> None:
        number = self._waiting[worker][0]
        self._running[worker] = _Attempt(number)
        if isinstance(self._policy, WorkerPolicy):
            self._pool.submit(worker, play_request(self._policy, self.seeds[number]))
        else:
            self._pool.submit(worker, reset_request(self.seeds[number]))

    def receive(self, worker: int, piece: Piece) -> None:
        attempt = self._running[worker]
        seed = self.seeds[attempt.number]
        attempt.newest = piece.newest
        if piece.frames is not None:
            attempt.parts.append(piece.frames)
        if attempt.steps < _LONG_EPISODE_STEPS <= attempt.steps + piece.steps:
            _LOG.warning(
                "An episode is still running after %d steps. If the environment has no time "
                "limit, give it one: env_kwargs = {'max_episode_steps': 1000}.",
                _LONG_EPISODE_STEPS,
            )
        attempt.steps += piece.steps
        if piece.ends_episode:
            del self._running[worker]
        if piece.summary is not None:
            self._waiting[worker].popleft()
            packed = PackedFrames.join(attempt.parts)
            self.finished[attempt.number] = Episode(seed, packed, piece.summary)
        elif piece.cut_off:
            self._breaks[attempt.number] += 1
            if self._breaks[attempt.number] > self._pool.settings.max_restarts:
                raise RunError(
                    f"The simulator broke off the episode with seed {seed} each of the "
                    f"{self._breaks[attempt.number]} times it was played (max_restarts)."
                )
