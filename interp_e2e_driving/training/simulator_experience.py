"""Experience that simulators collect into a replay, as the run goes."""

import contextlib
import dataclasses
import itertools
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from interp_e2e_driving.agents import Job
from interp_e2e_driving.collection import (
    Collector,
    Episode,
    Policy,
    Pool,
    evaluation_seed,
    open_pool,
    run_episodes,
)
from interp_e2e_driving.config.loaders import (
    PLAIN_SHAPES,
    data_identity,
    load_environments,
    towns_of,
)
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.datasets import Description
from interp_e2e_driving.outputs.metrics import episode_scalars
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training import resources
from interp_e2e_driving.training.budget import Budget, OutOfTimeError
from interp_e2e_driving.training.experience import Experience, decoding
from interp_e2e_driving.utils.console import progress_bar
from interp_e2e_driving.utils.errors import UserError

_LOG = logging.getLogger(__name__)
_STEPS_PER_SAVE = 20_000
_SAMPLE_STEPS = 256  # enough to tell how well the frames compress
_BACKLOG_ITERATIONS = 20  # how far overlapped collection may fall behind its ratio
_MAX_USELESS_EPISODES = 100  # that are cut off while the replay holds no window


class SimulatorExperience(Experience):
    """Evaluation gets workers of its own only where training episodes run on and that is possible.

    Otherwise it borrows the training pool, whose running episodes are then marked as cut off: a
    CARLA server holds one episode, and a GPU's shares or its memory cannot be had twice.
    """

    def __init__(self, settings: RunSettings, channels: Sequence[str], budget: Budget) -> None:
        self._settings, self._data, self._budget = settings, settings.data, budget
        training, self._evaluation = load_environments(settings, channels)
        self.identity, self.discount = data_identity(training), training.discount
        self.evaluation_towns = data_identity(self._evaluation).get("town", [])
        self._training = training if settings.trains else self._evaluation
        self._per_iteration = settings.data.collect_steps_per_iteration or 0
        on_gpu = settings.workers.envs_per_gpu is not None or self._training.recipe.batch_size > 1
        continual = settings.trains and self._per_iteration
        self.shares_workers = on_gpu or self._training.exclusive or not continual
        self._evaluation_pool: Pool | None = None
        self._since: tuple[int, float] | None = None  # steps and time at the last report
        self._replaced = self._recovered = 0  # the replay's lost frames, when each last happened
        self._excused_cut_offs = 0
        seen = settings.observations
        self._read = {*channels}.difference(seen.extra_names).union(seen.input_names)
        self._stack = contextlib.ExitStack()

    def follow(self, identity: Mapping[str, Any]) -> None:
        for each in (self._training, self._evaluation):
            each.recipe = dataclasses.replace(each.recipe, plain_shapes=PLAIN_SHAPES in identity)

    def open(self) -> Description:
        training, workers = self._training, self._settings.workers
        for recipe in (training.recipe, self._evaluation.recipe):
            if len(recipe.per_worker) > workers.size:
                raise UserError(
                    f"The list of {' and '.join(recipe.per_worker[0])} needs "
                    f"{len(recipe.per_worker)} workers, one for each entry, and this run has "
                    f"{workers.size}. Raise train_eval.num_envs or train_eval.num_workers."
                )
        # Evaluation's recipe goes first, so that a fault in either is found now.
        self._pool = pool = self._stack.enter_context(open_pool(self._evaluation.recipe, workers))
        pool.should_stop = self._interrupted
        pool.rebuild(training.recipe)
        pool.warm_up()  # while the agent is built
        offered = {*pool.observation_space}
        # Where the default inputs are not on offer, an agent reads all that is.
        if training.task is None and offered.issuperset(self._settings.observations.input_names):
            pool.unread = offered - self._read
        spaces = pool.observation_space, pool.action_space
        name = self._settings.experiment.env_name
        self._description = Description.of(name, *spaces, training.task, towns_of(training))
        return self._description

    def play(self, seed: int, numbers: Sequence[int], policy: Policy) -> list[Episode]:
        if self._budget.episodes is not None:
            numbers = numbers[: max(self._budget.episodes, 1)]
        seeds, recipe = [evaluation_seed(seed, n) for n in numbers], self._evaluation.recipe
        if not self.shares_workers:
            if self._evaluation_pool is None:
                pool = open_pool(recipe, self._settings.workers)
                pool.unread, pool.should_stop = self._pool.unread, self._interrupted
                self._evaluation_pool = self._stack.enter_context(pool)
            return self._play_in_time(self._evaluation_pool, seeds, policy)
        self._pool.rebuild(recipe)
        try:
            episodes = self._play_in_time(self._pool, seeds, policy)
        except Exception:
            self._give_back()
            raise
        self._give_back()
        return episodes

    def check_windows(self, frames: int) -> None:
        settings, longest = self._settings, self._training.max_steps
        if longest is not None and settings.learning.sequence_length > longest:
            raise UserError(
                f"train_eval.sequence_length is {settings.learning.sequence_length}, but no "
                f"episode is longer than {longest} steps. Lower it, or raise max_time_episode."
            )
        needed = 2 * frames * self._pool.size
        if settings.data.replay_buffer_capacity < needed:
            raise UserError(
                f"train_eval.replay_buffer_capacity is {settings.data.replay_buffer_capacity}, too "
                f"small for windows of {frames} frames. Raise it to {needed} or more."
            )

    def begin(self, folder: Path, seed: int, job: Job, state: Mapping[str, Any] | None) -> None:
        capacity = self._data.replay_buffer_capacity
        store = ReplayStore(folder / "replay_buffer", capacity, **decoding(self._settings))
        self._stack.callback(store.close)
        if (held := store.frames_in(state and state["replay"])) > capacity:
            raise UserError(
                f"train_eval.replay_buffer_capacity is {capacity}, but this run holds {held} "
                f"frames, and the others would be deleted. Set it to {held} or more, or pass "
                f"another --experiment_name. To give up the frames, delete {store.path}."
            )
        self._description.write(store.path)
        self.windows, self._store, self._job = store, store, job
        self._collector = Collector(
            self._pool, store, seed, self._settings.experiment.deterministic
        )
        self._stack.callback(self._collector.close)

    def fill(self, step: int, save: Callable[[], None]) -> bool:
        collector, goal, budget = self._collector, self._data.initial_collect_steps, self._budget
        if collector.env_steps < goal and not budget.interrupted:
            self._pool.warm_up()  # what is left of start-up, which is no part of the rate
            self._pool.drain()
        before, started = collector.env_steps, time.perf_counter()
        self._excused_cut_offs = collector.num_cut_off
        if before < goal and not budget.ends_collection():
            self._replaced = self._store.lost_frames
            self._collect_up_to(goal + min(self._replaced, before), save, budget.ends_collection)
        else:
            self._check_disk()
        # An agent that collects as much in each iteration, as PPO does, may leave the replay empty.
        frames = self._job.window_frames
        if step == 0 or self._per_iteration < frames:
            store, resumed_full = self._store, 0 < before == collector.env_steps
            if resumed_full and not (store.num_windows(frames) or store.lost_frames):
                _LOG.warning("The replay holds no %d frames in a row. Collecting again.", frames)
                self._collect_again(goal, save)
            self._replace_lost(save)
        if step == 0 or collector.env_steps > before:
            self._tell_of_shortfall(goal, before, started)
        self._since = before, started
        return collector.env_steps > before

    def advance(self, step: int) -> None:
        if self._store.lost_frames > self._replaced:
            self._replace_lost()
        steps, policy = self._per_iteration, self._job.collect_policy
        if not steps or step < self._job.offline_steps:
            return
        if self._data.overlap_collection:
            self._collector.collect_in_background(steps, policy)
            self._collector.wait(steps * _BACKLOG_ITERATIONS, self._interrupted)
        else:
            self._collector.collect(steps, policy, None, self._budget.overdue)

    def recover(self) -> bool:
        if self._store.lost_frames == self._recovered:
            return False
        self._recovered = self._store.lost_frames
        self._replace_lost()
        return True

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
        self._store.restore(state["replay"])
        self._collector.restore(state["collector"])

    def close(self) -> None:
        self._stack.close()

    def _play_in_time(self, pool: Pool, seeds: list[int], policy: Policy) -> list[Episode]:
        budget = self._budget
        until_s = budget.used_s + budget.playing_s
        episodes = run_episodes(
            pool, seeds, policy, lambda: budget.interrupted or budget.used_s > until_s
        )
        if len(episodes) == len(seeds) or budget.interrupted:
            return episodes
        # None from beyond a gap: those are the ones that were short.
        in_turn = zip(episodes, seeds, strict=False)
        episodes = [e for e, _ in itertools.takewhile(lambda x: x[0].seed == x[1], in_turn)]
        budget.episodes = len(episodes)
        if not episodes:
            raise OutOfTimeError
        return episodes

    def _tell_of_shortfall(self, goal: int, before: int, started: float) -> None:
        """`before` and `started` are the steps and the `perf_counter()` when it began."""
        steps = self._collector.env_steps
        if steps < goal and not self._budget.interrupted:
            rate = (steps - before) / (time.perf_counter() - started)
            pace = ""
            if rate:
                pace = f"At {rate:.3g} a second, all would take {goal / rate / 60:.1f} minutes."
            self._budget.cut(f"the first collection has {steps} of its {goal} steps", pace)

    def _give_back(self) -> None:
        if self._pool.working and not self._interrupted():
            self._pool.rebuild(self._training.recipe)

    def _replace_lost(self, save: Callable[[], None] = lambda: None) -> None:
        """Collects what the replay has lost of its first fill, and then until a window fits."""
        store, frames, budget = self._store, self._job.window_frames, self._budget
        self._collector.pause()
        self._excused_cut_offs = self._collector.num_cut_off
        lost, self._replaced = store.lost_frames - self._replaced, store.lost_frames
        self._collect_again(min(lost, self._data.initial_collect_steps - store.num_frames), save)
        stop = self._watching(lambda: budget.interrupted or budget.left_s <= 0)
        while not (store.num_windows(frames) or stop()):
            self._collector.collect(frames, self._job.initial_policy, None, stop)

    def _collect_again(self, steps: int, save: Callable[[], None]) -> None:
        """It may take half of the time that is left."""
        if steps > 0:
            _LOG.info("Collecting %d steps to fill the replay again.", steps)
            budget, kept_s = self._budget, self._budget.left_s / 2
            goal = self._collector.env_steps + steps
            self._collect_up_to(goal, save, lambda: budget.interrupted or budget.left_s < kept_s)
            if (missing := goal - self._collector.env_steps) > 0 and not budget.interrupted:
                budget.cut(f"{missing} of the {steps} steps that the replay lacks are not replaced")

    def _watching(self, should_stop: Callable[[], bool]) -> Callable[[], bool]:
        """`should_stop`, which also refuses a simulator that never gets as far as one window."""

        def watch() -> bool:
            count, frames = self._collector.num_cut_off, self._job.window_frames
            if count - self._excused_cut_offs >= _MAX_USELESS_EPISODES * self._pool.batch_size:
                if not self._store.num_windows(frames):
                    raise UserError(
                        f"{self._settings.experiment.env_name} has cut off {count} episodes, and "
                        f"never gave the {frames} frames in a row that training needs. It should "
                        "set info['cut_off'] only when it breaks, and otherwise end an episode "
                        "with truncated. Or lower train_eval.sequence_length."
                    )
                self._excused_cut_offs = count
            return should_stop()

        return watch

    def _collect_up_to(self, goal: int, save: Callable[[], None], stop: Callable[[], bool]) -> None:
        collector = self._collector
        with progress_bar("Collecting", goal, initial=collector.env_steps) as bar:

            def collect(steps: int) -> None:
                collector.collect(
                    min(goal - collector.env_steps, steps),
                    self._job.initial_policy,
                    lambda _: bar.update(min(collector.env_steps, goal) - bar.n),
                    self._watching(stop),
                )

            collect(_SAMPLE_STEPS)
            self._check_disk()
            collect(_STEPS_PER_SAVE)
            while collector.env_steps < goal and not stop():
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
