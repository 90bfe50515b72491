"""Experience that is all there already. No simulator is started."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from interp_e2e_driving.agents import Job
from interp_e2e_driving.collection import Episode, Policy
from interp_e2e_driving.config.loaders import load_environments, run_drives
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.datasets import Dataset, Description
from interp_e2e_driving.datasets.drives import is_imported
from interp_e2e_driving.datasets.splits import Split
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.outputs import run_folder
from interp_e2e_driving.training.experience import Experience, decoding
from interp_e2e_driving.utils.errors import UserError

_LOG = logging.getLogger(__name__)
_MODEL_LABELS = "model_labels"  # in the run's folder
# Keys of a run's identity.
_DIGEST, LEARNED_DRIVES = "data set and split", "scans of imported drives"


class DatasetExperience(Experience):
    """Held-out episodes stand in for evaluation's."""

    def __init__(self, settings: RunSettings, channels: Sequence[str], folder: Path) -> None:
        data, self._settings = settings.data, settings
        assert data.dataset_dir is not None
        # The run that is resumed or scored, if any.
        run = run_folder.read_run(Path(settings.experiment.from_run or folder).expanduser())
        stored = run["identity"] if run else {}
        is_old = bool(stored.get(_DIGEST)) and LEARNED_DRIVES not in stored  # of the first release
        task = None
        if run_drives(settings) and all(
            is_imported(Path(p).expanduser()) for p in data.dataset_dir
        ):
            task = (
                Description(**run["data"]).driving_task() if run and not settings.trains else None
            )
            task = task or load_environments(settings, channels)[0].task
        relabel = data.dataset_labeller is not None and settings.trains
        self._dataset = Dataset(
            data.dataset_dir,
            task,
            channels,
            data.dataset_weights,
            is_old,
            relabel,
            **decoding(settings),
        )
        if relabel and not (settings.experiment.init_from and self._dataset.relabelled):
            raise UserError(
                "train_eval.dataset_labeller needs a model in train_eval.init_from, such as "
                "'street', and a folder from scripts/import_log.py in train_eval.dataset_dir."
            )
        self._description = self._describe(channels)
        self._learned = stored.get(LEARNED_DRIVES, {}) if run else _inherited(settings)
        self._split = split = self._choose_split()
        cuts = sorted([*self._learned.items(), *split.trained_drives.items()])
        self.identity = {
            "town": sorted({e.place for e in split.training if e.town}),
            _DIGEST: split.digest + ", model-labelled" * relabel,
            LEARNED_DRIVES: stored.get(LEARNED_DRIVES, dict(cuts)),  # the later of two cuts stays
        }
        if is_old and settings.experiment.from_run is None:
            self._keep_old_split(stored)
        self.windows = self._split.windows
        if settings.output.num_eval_episodes and not self._split.held_out:
            raise UserError(
                "No episode of the data set is held out to evaluate on. Raise "
                "train_eval.dataset_eval_share, or set num_eval_episodes to 0."
            )
        evaluated = self._split.held_out[: settings.output.num_eval_episodes]
        self.evaluation_towns = sorted({e.place for e in evaluated if e.town})

    def open(self) -> Description:
        self._tell_what_is_missing()
        if self._dataset.drives:
            self._tell_of_the_split()
        return self._description

    def begin(self, folder: Path, seed: int, job: Job, state: Mapping[str, Any] | None) -> None:
        labeller, model = self._settings.data.dataset_labeller, self._settings.experiment.init_from
        if labeller is None or model is None:
            return
        trained = [
            d for d in self._dataset.relabelled if d.town.identity in self._split.trained_drives
        ]
        if not sum(drive.label(labeller, model, folder / _MODEL_LABELS) for drive in trained):
            raise UserError(
                f"The model {model!r} follows no object steadily in these drives, so it has "
                "nothing to learn from. See what scripts/perceive.py finds in them, or give others."
            )

    def play(self, seed: int, numbers: Sequence[int], policy: Policy) -> list[Episode]:
        held_out = self._split.held_out
        episodes = [self._dataset.read(held_out[n]) for n in numbers if n < len(held_out)]
        if not any(episodes):
            raise UserError("Every held-out episode is damaged. Restore the data set from a copy.")
        return [episode for episode in episodes if episode is not None]

    def check_windows(self, frames: int) -> None:
        folders, shares = self._dataset.folders, self._split.windows.shares(frames)
        if not shares.any():
            raise UserError(
                f"The data set's training part holds no {frames} frames in a row. Hold out less, "
                "or lower train_eval.sequence_length or PerceptionBuilder.windows_per_stretch."
            )
        if len(folders) > 1:
            drawn = ", ".join(f"{s:.1%} from {f}" for s, f in zip(shares, folders, strict=True))
            _LOG.info("Training draws %s. train_eval.dataset_weights sets that.", drawn)

    def _describe(self, channels: Sequence[str]) -> Description:
        about = self._dataset.description
        task = about.driving_task()
        if (task is not None) != run_drives(self._settings):
            raise UserError(f"For this data set, set train_eval.env_name to {about.env_name!r}.")
        if task is None:
            return about
        _check_sizes(self._settings, task)
        return about.keeping(channels, learned=self._settings.observations.input_names)

    def _choose_split(self) -> Split:
        """A run that is only scored meets all of the imported drives that it has not learned."""
        settings, data = self._settings, self._settings.data
        unlearned = not settings.trains and settings.is_default("dataset_eval_share")
        trained = self._learned if unlearned else None
        return self._dataset.split(data.dataset_eval_share, data.dataset_eval_towns, trained)

    def _keep_old_split(self, stored: Mapping[str, Any]) -> None:
        data = self._settings.data
        old = self._dataset.first_release_split(data.dataset_eval_share, data.dataset_eval_towns)
        if old.layout_digest != stored[_DIGEST]:
            return
        if old.layout_digest != self._split.layout_digest:
            _LOG.warning(
                "This run trains on a town that it also holds out under another name, so its "
                "scores flatter it. It keeps its split; a new run gets a sound one."
            )
        self._split = old
        self.identity = {"town": stored["town"], _DIGEST: old.layout_digest}

    def _tell_what_is_missing(self) -> None:
        seen, blank = self._settings.observations, self._description.blank
        if unsensed := [name for name in seen.input_names if name in blank]:
            _LOG.warning("The data set has no %s, so the model does without.", ", ".join(unsensed))
        if unknown := [name for name in seen.reconstruct_names if name in blank]:
            _LOG.info("The data set has no %s: not trained or scored.", ", ".join(unknown))
        if keys.VEHICLES in blank and not self._dataset.relabelled:
            _LOG.warning("The data set has no labels, so detection is not trained or scored.")

    def _tell_of_the_split(self) -> None:
        held_out, count = self._split.held_out, self._settings.output.num_eval_episodes
        scored = sum(episode.span.length for episode in held_out[:count])
        total = sum(episode.span.length for episode in self._dataset.episodes)
        more = len(held_out) > count
        hint = f" Raise num_eval_episodes to {len(held_out)} for all that is held out." * more
        _LOG.info("Evaluation scores %d of the data set's %d frames.%s", scored, total, hint)
        if any(e.span.start < self._learned.get(e.place, 0) for e in held_out[:count]):
            _LOG.warning("The model was trained on some of those, so its scores flatter it.")
        lengths = {drive.town.identity: len(drive) for drive in self._dataset.drives}
        trained = self._split.trained_drives
        if self._settings.trains and any(cut < lengths[place] for place, cut in trained.items()):
            _LOG.info(
                "With so few drives, the end of each is held out, and may show the same objects "
                "as training. For a harder test, name a drive in train_eval.dataset_eval_towns."
            )


def _inherited(settings: RunSettings) -> dict[str, int]:
    """What the run in `init_from` has learned of imported drives."""
    origin = settings.experiment.init_from
    run = run_folder.read_run(Path(origin).expanduser()) if origin else None
    return run["identity"].get(LEARNED_DRIVES, {}) if run else {}


def _check_sizes(settings: RunSettings, task: DrivingSettings) -> None:
    stored: Mapping[str, Any] = dataclasses.asdict(task) | {"obs_size": task.image_size}
    for name in ("obs_size", "pixor_size", "action_repeat"):
        if getattr(settings.observations, name) != stored[name]:
            raise UserError(f"For this data set, set train_eval.{name} to {stored[name]}.")
