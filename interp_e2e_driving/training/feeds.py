"""How the loop's experience comes in: collected as the run goes, or all there already."""

import logging
import time
from collections.abc import Callable, Mapping
from typing import Any

from interp_e2e_driving.agents.job import Job
from interp_e2e_driving.collection import Collector
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.outputs.metrics import episode_scalars
from interp_e2e_driving.replay import ReplayStore, Windows
from interp_e2e_driving.training import resources
from interp_e2e_driving.training.budget import Budget
from interp_e2e_driving.utils.console import progress_bar

_LOG = logging.getLogger(__name__)
_STEPS_PER_SAVE = 20_000
_SAMPLE_STEPS = 256  # enough to tell how well the frames compress
_BACKLOG_ITERATIONS = 20  # how far overlapped collection may fall behind its ratio


class Feed:
    """Experience that never changes, such as a data set."""

    def __init__(self, windows: Windows) -> None:
        self.windows = windows

    def fill(self, step: int, save: Callable[[], None]) -> bool:
        """Gathers what training needs before it starts. Returns whether anything was added."""
        return False

    def advance(self, step: int) -> None:
        """Gathers one iteration's share."""

    def settle(self) -> None:
        """Waits for what has been asked for."""

    def flush(self) -> None:
        """Writes what is only in memory."""

    def scalars(self) -> dict[str, float]:
        """Totals, and the rate since the last call."""
        return {}

    def save(self, write: Callable[[dict[str, Any]], None]) -> None:
        """Hands `write` the JSON from which `restore` goes on."""
        write({})

    def restore(self, state: Mapping[str, Any]) -> None:
        """Goes back to a saved state."""


class LiveFeed(Feed):
    """Simulators that fill a replay."""

    def __init__(
        self,
        store: ReplayStore,
        collector: Collector,
        job: Job,
        settings: RunSettings,
        budget: Budget,
    ) -> None:
        super().__init__(store)
        self._store, self._collector, self._job = store, collector, job
        self._data, self._budget = settings.data, budget
        self._per_iteration = settings.data.collect_steps_per_iteration or 0
        self._since: tuple[int, float] | None = None  # steps and time at the last report
        self._missing = 0  # frames that the restored checkpoint had, and the disk has not

    def fill(self, step: int, save: Callable[[], None]) -> bool:
        collector, goal, budget = self._collector, self._data.initial_collect_steps, self._budget
        before, started = collector.env_steps, time.perf_counter()
        if self._missing:
            goal = max(goal, before + min(self._missing, goal - self._store.num_frames))
        if before < goal and not budget.ends_collection():
            self._collect_up_to(goal, save)
            if collector.env_steps < goal and not budget.interrupted:
                _LOG.warning(
                    "Half the time limit is gone: training on %d steps.", collector.env_steps
                )
        else:
            self._check_disk()
        frames, may_be_empty = self._job.window_frames, step == 0 or self._missing
        while may_be_empty and not (self._store.num_windows(frames) or budget.interrupted):
            collector.collect(frames, self._job.initial_policy, None, self._interrupted)
        self._since = before, started
        return collector.env_steps > before

    def advance(self, step: int) -> None:
        steps, policy = self._per_iteration, self._job.collect_policy
        if not steps or step < self._job.offline_steps:
            return
        if self._data.overlap_collection:
            self._collector.collect_in_background(steps, policy)
            self._collector.wait(steps * _BACKLOG_ITERATIONS, self._interrupted)
        else:
            self._collector.collect(steps, policy, None, self._budget.overdue)

    def settle(self) -> None:
        self._collector.wait(should_stop=self._interrupted)

    def flush(self) -> None:
        self._store.flush()

    def scalars(self) -> dict[str, float]:
        collector, now = self._collector, time.perf_counter()
        steps = collector.env_steps
        scalars: dict[str, float] = {
            "EnvironmentSteps": steps,
            "NumberOfEpisodes": collector.num_episodes,
            "collect/cut_off_episodes": collector.num_cut_off,
        }
        if self._since and steps > self._since[0]:
            scalars["collect/steps_per_sec"] = (steps - self._since[0]) / (now - self._since[1])
        self._since = steps, now
        return scalars | episode_scalars(list(collector.recent_episodes), evaluation=False)

    def save(self, write: Callable[[dict[str, Any]], None]) -> None:
        write({"collector": self._collector.state(), "replay": self._store.state(release=False)})
        self._store.release()

    def restore(self, state: Mapping[str, Any]) -> None:
        self._missing = self._store.restore(state["replay"])
        if self._missing:
            _LOG.warning("%d frames of the replay in %s are gone.", self._missing, self._store.path)
        self._collector.restore(state["collector"])

    def _collect_up_to(self, goal: int, save: Callable[[], None]) -> None:
        collector = self._collector
        with progress_bar("Collecting", goal, initial=collector.env_steps) as bar:

            def collect(steps: int) -> None:
                collector.collect(
                    min(goal - collector.env_steps, steps),
                    self._job.initial_policy,
                    lambda _: bar.update(min(collector.env_steps, goal) - bar.n),
                    self._budget.ends_collection,
                )

            collect(_SAMPLE_STEPS)
            self._check_disk()
            collect(_STEPS_PER_SAVE)
            while collector.env_steps < goal and not self._budget.ends_collection():
                save()
                collect(_STEPS_PER_SAVE)

    def _check_disk(self) -> None:
        data = self._data
        planned = data.initial_collect_steps + self._per_iteration * self._budget.num_iterations
        binding = min(
            (data.replay_buffer_capacity, "replay_buffer_capacity"),
            (planned, "replay_buffer_capacity" if self._per_iteration else "initial_collect_steps"),
        )
        resources.check_disk(self._store, *binding)

    def _interrupted(self) -> bool:
        return self._budget.interrupted
