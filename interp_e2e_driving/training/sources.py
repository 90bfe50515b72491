"""Where a run's frames come from: simulators, or a data set."""

import abc
import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from interp_e2e_driving.agents.job import Job
from interp_e2e_driving.collection import Collector, Episode, Policy, evaluation_seed
from interp_e2e_driving.config.loaders import (
    data_identity,
    drives,
    driving_task,
    load_environments,
    towns_of,
)
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.datasets import Dataset, Description
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training.budget import Budget
from interp_e2e_driving.training.feeds import Feed, LiveFeed
from interp_e2e_driving.training.simulators import Simulators
from interp_e2e_driving.utils.errors import UserError

_DATA_FOLDER = "replay_buffer"


class Source(abc.ABC):
    """Making one checks its settings, and starts nothing."""

    task: DrivingSettings | None
    discount: float
    identity: dict[str, Any]  # JSON; what makes the training frames alike
    evaluation_towns: Sequence[str]

    @abc.abstractmethod
    def open(self, stack: contextlib.ExitStack) -> Description:
        """Starts what is needed, and says what its frames hold."""

    @abc.abstractmethod
    def play(
        self, seed: int, numbers: Sequence[int], policy: Policy, should_stop: Callable[[], bool]
    ) -> list[Episode]:
        """Evaluation episodes, none of whose frames reach training."""

    @abc.abstractmethod
    def check_windows(self, frames: int) -> None:
        """Refuses windows that it cannot supply."""

    @abc.abstractmethod
    def feed(
        self, folder: Path, seed: int, job: Job, budget: Budget, stack: contextlib.ExitStack
    ) -> Feed: ...


class SimulatorSource(Source):
    def __init__(self, settings: RunSettings, channels: Sequence[str]) -> None:
        self._settings = settings
        self._training, self._evaluation = load_environments(settings, channels)
        self.task, self.discount = driving_task(self._training), self._training.discount
        self.identity = data_identity(self._training)
        self.evaluation_towns = data_identity(self._evaluation).get("town", [])

    def open(self, stack: contextlib.ExitStack) -> Description:
        settings, trains = self._settings, self._settings.trains
        recipe = (self._training if trains else self._evaluation).recipe
        continual = trains and bool(settings.data.collect_steps_per_iteration)
        self._simulators = Simulators(recipe, self._evaluation.recipe, settings.workers, continual)
        stack.callback(self._simulators.close)
        pool = self._simulators.pool
        self._description = Description.of(
            settings.what.env_name,
            pool.observation_space,
            pool.action_space,
            self.task,
            towns_of(self._training if trains else self._evaluation),
        )
        return self._description

    def play(
        self, seed: int, numbers: Sequence[int], policy: Policy, should_stop: Callable[[], bool]
    ) -> list[Episode]:
        seeds = [evaluation_seed(seed, number) for number in numbers]
        return self._simulators.play(seeds, policy, should_stop)

    def check_windows(self, frames: int) -> None:
        settings, longest = self._settings, self._training.max_steps
        if longest is not None and settings.learning.sequence_length > longest:
            raise UserError(
                f"train_eval.sequence_length is {settings.learning.sequence_length}, but no "
                f"episode is longer than {longest} steps. Lower it, or raise max_time_episode."
            )
        needed = 2 * frames * self._simulators.pool.size
        if settings.data.replay_buffer_capacity < needed:
            raise UserError(
                f"train_eval.replay_buffer_capacity is {settings.data.replay_buffer_capacity}, too "
                f"small for windows of {frames} frames. Raise it to {needed} or more."
            )

    def feed(
        self, folder: Path, seed: int, job: Job, budget: Budget, stack: contextlib.ExitStack
    ) -> Feed:
        settings = self._settings
        store = ReplayStore(folder / _DATA_FOLDER, settings.data.replay_buffer_capacity)
        stack.callback(store.close)
        self._description.write(store.path)
        collector = Collector(self._simulators.pool, store, seed, settings.what.deterministic)
        stack.callback(collector.close)
        return LiveFeed(store, collector, job, settings, budget)


class DatasetSource(Source):
    """No simulator is started. Held-out episodes stand in for evaluation's."""

    def __init__(self, settings: RunSettings, channels: Sequence[str]) -> None:
        data, seen = settings.data, settings.observations
        assert data.dataset_dir is not None
        self._dataset = dataset = Dataset(data.dataset_dir)
        about = dataset.description
        self.task, self.discount = about.driving_task(), 1.0
        if (self.task is not None) != drives(settings.what.env_name, settings.what.env_kwargs):
            raise UserError(f"For this data set, set train_eval.env_name to {about.env_name!r}.")
        if self.task is not None:
            _check_sizes(settings, self.task)
            about = about.keeping(channels, learned=(*seen.input_names, *seen.reconstruct_names))
        self._description = about
        self._split = dataset.split(data.dataset_eval_share, data.dataset_eval_towns)
        if settings.output.num_eval_episodes and not self._split.held_out:
            raise UserError(
                "No episode of the data set is held out to evaluate on. Raise "
                "train_eval.dataset_eval_share, or set num_eval_episodes to 0."
            )
        self.identity = {
            "town": sorted({e.town.identity for e in self._split.training if e.town}),
            "data set and split": self._split.digest,
        }
        evaluated = self._split.held_out[: settings.output.num_eval_episodes]
        self.evaluation_towns = sorted({e.town.identity for e in evaluated if e.town})

    def open(self, stack: contextlib.ExitStack) -> Description:
        return self._description

    def play(
        self, seed: int, numbers: Sequence[int], policy: Policy, should_stop: Callable[[], bool]
    ) -> list[Episode]:
        held_out = self._split.held_out
        episodes = [self._dataset.read(held_out[n]) for n in numbers if n < len(held_out)]
        if not any(episodes):
            raise UserError("Every held-out episode is damaged. Restore the data set from a copy.")
        return [episode for episode in episodes if episode is not None]

    def check_windows(self, frames: int) -> None:
        if not self._split.windows.num_windows(frames):
            raise UserError(
                f"The data set's training part holds no {frames} frames in a row. Hold out less, "
                "or lower train_eval.sequence_length or PerceptionBuilder.windows_per_stretch."
            )

    def feed(
        self, folder: Path, seed: int, job: Job, budget: Budget, stack: contextlib.ExitStack
    ) -> Feed:
        return Feed(self._split.windows)


def _check_sizes(settings: RunSettings, task: DrivingSettings) -> None:
    stored: Mapping[str, Any] = dataclasses.asdict(task) | {"obs_size": task.image_size}
    for name in ("obs_size", "pixor_size", "action_repeat"):
        if getattr(settings.observations, name) != stored[name]:
            raise UserError(f"For this data set, set train_eval.{name} to {stored[name]}.")
