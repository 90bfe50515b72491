"""Fills the replay from a pool, an exact number of steps at a time."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from interp_e2e_driving.collection.background import Background
from interp_e2e_driving.collection.messages import (
    EpisodeSummary,
    play_request,
    reset_request,
    step_request,
)
from interp_e2e_driving.collection.policies import BatchPolicy, Policy, WorkerPolicy, choose_actions
from interp_e2e_driving.collection.pool import Pool
from interp_e2e_driving.collection.stream_writer import StreamWriter
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.utils.errors import UserError

_STATE_VERSION = 1
_RECENT_EPISODES = 100
_MAX_HELD_STEPS = 256  # a worker this far ahead of its stream gets no more work
_TURN_STEPS = 64  # when deterministic, the streams take turns of this many steps


class Collector:
    """Steps a pool's simulators and appends environment i's frames to stream i.

    Episodes go on from one call to the next, unless the policy changes. With `deterministic`,
    the contents do not depend on which worker answers first; a slow one can then hold up the rest.
    """

    def __init__(
        self, pool: Pool, store: ReplayStore, seed: int, deterministic: bool = False
    ) -> None:
        self.env_steps = 0
        self.num_episodes = 0  # finished ones
        self.recent_episodes: deque[EpisodeSummary] = deque(maxlen=_RECENT_EPISODES)
        self._pool, self._store, self._seed = pool, store, seed
        self._deterministic = deterministic
        self._writers = [StreamWriter(worker, store, seed) for worker in range(pool.size)]
        self._absent_writers: list[list[int]] = []  # saved by a run that had more workers
        self._earlier_cut_off = 0
        self._goal = 0
        self._policy: Policy | None = None
        self._stepping: set[int] = set()  # workers that are taking a trainer-side action
        self._turn = 0  # the worker that is served first when there are too few steps for all
        self._has_pool = False
        self._background = Background(self._advance, lambda: self.backlog > 0)

    @property
    def backlog(self) -> int:
        """Steps that were asked for and are not stored yet."""
        return self._goal - self.env_steps

    @property
    def num_cut_off(self) -> int:
        """Episodes that a crash, the simulator or `interrupt` broke off."""
        return self._earlier_cut_off + sum(writer.num_cut_off for writer in self._writers)

    def collect(
        self,
        steps: int,
        policy: Policy,
        progress: Callable[[int], None] | None = None,
        should_stop: Callable[[], bool] | None = None,
    ) -> None:
        """Stores exactly `steps` more steps, after any backlog, unless `should_stop` says so.

        `progress` is given the number of steps stored since it was last called.
        """
        self.pause()
        self._background.raise_error()
        self._raise_goal(steps, policy)
        try:
            while self.backlog > 0 and not (should_stop and should_stop()):
                before = self.env_steps
                self._advance()
                if progress and self.env_steps > before:
                    progress(self.env_steps - before)
        finally:
            self._goal = self.env_steps

    def collect_in_background(self, steps: int, policy: Policy) -> None:
        """Asks for `steps` more steps and returns at once. Another thread calls the policy."""
        self._raise_goal(steps, policy)
        self._background.wake()

    def wait(self, max_backlog: int = 0, should_stop: Callable[[], bool] | None = None) -> None:
        """Blocks until at most `max_backlog` steps are missing, or raises the thread's error."""
        if self.backlog > 0 and self._policy is not None:
            self._raise_goal(0, self._policy)
            self._background.wake()
        self._background.wait_until(
            lambda: self.backlog <= max_backlog or bool(should_stop and should_stop())
        )

    def pause(self) -> None:
        """Halts background collection until the next `collect_in_background` or `wait`."""
        self._background.pause()

    def interrupt(self) -> None:
        """Pauses, and cuts off the running episodes. Every simulator is idle afterwards."""
        self.pause()
        for writer in self._writers:
            writer.abandon()
        self._stepping.clear()
        self._has_pool = False
        self._pool.drain()

    def state(self) -> dict[str, Any]:
        """Pauses, and returns plain data for `restore`. Take the store's state after this one."""
        self.pause()
        writers = [[writer.episode, writer.stored_frames] for writer in self._writers]
        return {
            "version": _STATE_VERSION,
            "env_steps": self.env_steps,
            "num_episodes": self.num_episodes,
            "num_cut_off": self.num_cut_off,
            "recent_episodes": [asdict(summary) for summary in self.recent_episodes],
            "lanes": writers + self._absent_writers,  # each stream's episode, and frames of it
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        """Goes on from `state`, with the store restored to the same moment.

        A WorkerPolicy plays its unfinished episodes again up to where they were, and continues
        them. Under a BatchPolicy they are cut off.
        """
        if state["version"] > _STATE_VERSION:
            raise UserError("This collection was saved by a newer release. Upgrade to resume it.")
        self.pause()
        size = self._pool.size
        saved = [*state["lanes"], *[[0, 0]] * size]
        self._writers = [StreamWriter(w, self._store, self._seed, *saved[w]) for w in range(size)]
        self._absent_writers = list(state["lanes"][size:])
        self.env_steps = self._goal = state["env_steps"]
        self.num_episodes = state["num_episodes"]
        self._earlier_cut_off = state["num_cut_off"]
        self.recent_episodes.clear()
        self.recent_episodes.extend(EpisodeSummary(**saved) for saved in state["recent_episodes"])
        self._policy, self._has_pool = None, False
        self._stepping.clear()

    def close(self) -> None:
        """Stops collecting. The pool and the store stay open."""
        self.pause()
        self._goal = self.env_steps

    def _raise_goal(self, steps: int, policy: Policy) -> None:
        if steps < 0:
            raise UserError(f"The number of steps to collect cannot be negative, but is {steps}.")
        resuming = self._policy is None and isinstance(policy, WorkerPolicy)
        if policy != self._policy and not resuming:
            self.interrupt()
        if not self._has_pool:
            self._pool.claim(self)
        self._policy, self._has_pool = policy, True
        self._goal += steps

    def _advance(self) -> None:
        """One round: hand out work, then store what is there or wait a moment for more."""
        policy = self._policy
        assert policy is not None
        if isinstance(policy, WorkerPolicy):
            self._request_play(policy)
            if self._store_in_turns() if self._deterministic else self._store_held():
                return
            self._receive()
        else:
            self._request_steps(policy)
            self._receive()
            self._store_held()

    def _idle_writers(self) -> list[StreamWriter]:
        return [writer for writer in self._writers if not self._pool.is_busy(writer.worker)]

    def _idle_batches(self) -> list[list[StreamWriter]]:
        """Each idle worker's writers, which get their requests together."""
        idle, size = self._idle_writers(), self._pool.batch_size
        return [idle[first : first + size] for first in range(0, len(idle), size)]

    def _request_play(self, policy: WorkerPolicy) -> None:
        for batch in self._idle_batches():
            if min(writer.held_steps for writer in batch) < _MAX_HELD_STEPS:
                for writer in batch:
                    seed = None if writer.running else writer.start_episode()
                    self._pool.submit(writer.worker, play_request(policy, seed))

    def _request_steps(self, policy: BatchPolicy) -> None:
        for batch in self._idle_batches():
            if not any(writer.running for writer in batch):
                self._request_resets(batch)
        idle, size = self._idle_batches(), self._pool.size
        if self._deterministic and len(idle) < self._pool.settings.size:
            return
        promised = len(self._stepping) + sum(writer.held_steps for writer in self._writers)
        idle.sort(key=lambda batch: (batch[0].worker - self._turn) % size)
        # A batch may give more steps than are wanted. Its writers hold those for the next call.
        wanted = math.ceil(max(0, self.backlog - promised) / self._pool.batch_size)
        chosen = [writer for batch in idle[:wanted] for writer in batch]
        newest = {writer.worker: writer.newest for writer in chosen if writer.newest is not None}
        for worker, action in choose_actions(policy, newest).items():
            self._pool.submit(worker, step_request(action))
            self._stepping.add(worker)
        self._request_resets(chosen)
        if chosen:
            self._turn = chosen[-1].worker + 1

    def _request_resets(self, writers: list[StreamWriter]) -> None:
        for writer in writers:
            if not writer.running:
                self._pool.submit(writer.worker, reset_request(writer.start_episode()))

    def _receive(self) -> None:
        for worker, piece in self._pool.poll().items():
            self._stepping.discard(worker)
            self._writers[worker].receive(piece)

    def _store_held(self) -> bool:
        """Stores what any writer holds, the fullest first. Returns whether there was a step."""
        lockstep = self._deterministic and len(self._idle_writers()) < self._pool.size
        if lockstep:
            return False
        writers = sorted(self._writers, key=lambda writer: -writer.held_steps)
        return sum(self._store_from(writer, self.backlog) for writer in writers) > 0

    def _store_in_turns(self) -> bool:
        """Stores from the writer whose turn it is, which follows from the step count alone."""
        turn, used = divmod(self.env_steps, _TURN_STEPS)
        writer = self._writers[turn % self._pool.size]
        return self._store_from(writer, min(self.backlog, _TURN_STEPS - used)) > 0

    def _store_from(self, writer: StreamWriter, max_steps: int) -> int:
        steps, finished = writer.store(max_steps)
        # A new deque, since the trainer may be reading the old one from another thread.
        if finished:
            self.recent_episodes = deque([*self.recent_episodes, *finished], _RECENT_EPISODES)
        self.num_episodes += len(finished)
        self.env_steps += steps
        return steps
