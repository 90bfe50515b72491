"""Experience that is all there already. No simulator is started."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from interp_e2e_driving.collection import Episode, Policy
from interp_e2e_driving.config.loaders import run_drives
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.datasets import Dataset, Description
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.training.experience import Experience
from interp_e2e_driving.utils.errors import UserError


class DatasetExperience(Experience):
    """Held-out episodes stand in for evaluation's."""

    def __init__(self, settings: RunSettings, channels: Sequence[str]) -> None:
        data, seen = settings.data, settings.observations
        assert data.dataset_dir is not None
        self._dataset = dataset = Dataset(data.dataset_dir)
        about = dataset.description
        task = about.driving_task()
        if (task is not None) != run_drives(settings):
            raise UserError(f"For this data set, set train_eval.env_name to {about.env_name!r}.")
        if task is not None:
            _check_sizes(settings, task)
            about = about.keeping(channels, learned=(*seen.input_names, *seen.reconstruct_names))
        self._description = about
        self._split = dataset.split(data.dataset_eval_share, data.dataset_eval_towns)
        self.windows = self._split.windows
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

    def open(self) -> Description:
        return self._description

    def play(self, seed: int, numbers: Sequence[int], policy: Policy) -> list[Episode]:
        held_out = self._split.held_out
        episodes = [self._dataset.read(held_out[n]) for n in numbers if n < len(held_out)]
        if not any(episodes):
            raise UserError("Every held-out episode is damaged. Restore the data set from a copy.")
        return [episode for episode in episodes if episode is not None]

    def check_windows(self, frames: int) -> None:
        if not self.windows.num_windows(frames):
            raise UserError(
                f"The data set's training part holds no {frames} frames in a row. Hold out less, "
                "or lower train_eval.sequence_length or PerceptionBuilder.windows_per_stretch."
            )


def _check_sizes(settings: RunSettings, task: DrivingSettings) -> None:
    stored: Mapping[str, Any] = dataclasses.asdict(task) | {"obs_size": task.image_size}
    for name in ("obs_size", "pixor_size", "action_repeat"):
        if getattr(settings.observations, name) != stored[name]:
            raise UserError(f"For this data set, set train_eval.{name} to {stored[name]}.")
