"""Reads one or more folders as one data set, and splits it. Nothing in them is ever changed."""

import dataclasses
import functools
import itertools
import logging
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from interp_e2e_driving.collection import Episode, EpisodeSummary
from interp_e2e_driving.datasets import splits
from interp_e2e_driving.datasets.completion import Completed, completed
from interp_e2e_driving.datasets.description import FILE_NAME, Description, Town
from interp_e2e_driving.datasets.drive_store import DriveStore, DriveWindows
from interp_e2e_driving.datasets.drives import StoredDrive, is_imported, stored_drives
from interp_e2e_driving.datasets.relabelled import RelabelledDrive
from interp_e2e_driving.datasets.splits import Combined, Split, StoredEpisode
from interp_e2e_driving.environments.driving import keys, rules
from interp_e2e_driving.environments.driving.observations import observation_space
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.replay import PackedFrames, ReplayStore, Span, Windows
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

_LOG = logging.getLogger(__name__)
_SHARED_SETTINGS = ("dt", "action_repeat", "obs_range", "d_behind", "lidar_bin", "pixor_size")
_CACHE_MB = 32
_LABELS = (keys.VEHICLES, keys.OBJECTS, "vh_clas", "vh_regr")


class Dataset:
    """Each path is a run's folder, its `replay_buffer`, or what an import or `DriveWriter` wrote.

    Args:
        task: the window, sizes and rig in which imported drives are seen. Beside a folder of
            finished frames, they are seen as those are.
        channels: the observations that are made of imported drives. None is all.
        weights: for each path, how often training draws from it. None goes by their sizes.
        mixed_routes: lets folders with and without the drawn route combine, with a warning.
        relabel: training draws from `relabelled` drives, which lack their own labels.
        frame_cache_mb: as `ReplayStore`'s, for all the folders together.
        threads: as `ReplayStore`'s.
    """

    def __init__(
        self,
        paths: str | os.PathLike | Sequence[str | os.PathLike],
        task: DrivingSettings | None = None,
        channels: Sequence[str] | None = None,
        weights: Sequence[float] | None = None,
        mixed_routes: bool = False,
        relabel: bool = False,
        frame_cache_mb: float = 0,
        threads: int = 1,
    ) -> None:
        self._frame_cache_mb, self._threads = frame_cache_mb, threads
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        found = [_find(Path(path).expanduser()) for path in given]
        self.folders = list(dict.fromkeys(found))
        self._weights = None if weights is None else _folder_weights(found, weights)
        self._stored = {f: Description.read(f) for f in self.folders if not is_imported(f)}
        view = _view(task or DrivingSettings(), channels, list(self._stored.values()))
        self._stores = [
            self._open(folder)
            if folder in self._stored
            else DriveStore(stored_drives(folder), view)
            for folder in self.folders
        ]
        descriptions = {folder: completed(about) for folder, about in self._stored.items()}
        self.drives: list[StoredDrive] = []
        self.relabelled: list[RelabelledDrive] = []
        self._for_training = list(self._stores)
        self.episodes: list[StoredEpisode] = []
        for part, (folder, store) in enumerate(zip(self.folders, self._stores, strict=True)):
            spans = store.episode_spans()
            if isinstance(store, DriveStore):
                descriptions[folder] = _describe(store.drives, view)
                self.drives += store.drives
                if relabel:
                    anew = [RelabelledDrive(drive.path) for drive in store.drives]
                    self._for_training[part] = DriveStore(anew, view)
                    self.relabelled += anew
                self.episodes += [StoredEpisode(part, s, store.drives[s[0]].town) for s in spans]
            else:
                self.episodes += [_episode(part, span, self._stored[folder]) for span in spans]
        self.description = _combine(descriptions)
        _check_routes(descriptions, mixed_routes)
        if not self.episodes:
            raise UserError(f"{self.folders[0]} holds no episode. Collect some first.")

    def read(self, episode: StoredEpisode) -> Episode | None:
        """None if it is damaged."""
        frames = self._stores[episode.part].read(episode.span)
        if frames is None:
            return None
        is_rewarded = self.folders[episode.part] in self._stored  # a real drive has no return
        reward = float(frames["reward"].sum()) if is_rewarded else math.nan
        summary = EpisodeSummary(reward, episode.span.length - 1, {})
        return Episode(0, PackedFrames.pack(frames), summary)

    def split(
        self,
        share: float,
        towns: Sequence[str] | None = None,
        trained: Mapping[str, int] | None = None,
    ) -> Split:
        """Holds out all episodes in `towns`, or else this share of the episodes and of the drives.

        With a run's `Split.trained_drives` as `trained`, it holds out all else of the drives.
        """
        drives = {drive.town.identity: drive for drive in self.drives}
        shuffled = self._shuffled_replay_episodes()
        if towns is not None:
            places = splits.places_named(self.episodes, towns)
            cuts = {place: 0 if place in places else len(d) for place, d in drives.items()}
            return self._split([e for e in shuffled if e.place in places], cuts)
        cuts = splits.drive_cuts(drives, share)
        if trained is not None:
            cuts = {place: trained.get(place, 0) for place in drives}
        return self._split(splits.share_of(shuffled, share), cuts)

    def first_release_split(self, share: float, towns: Sequence[str] | None) -> Split:
        """For resuming that release's runs, which had no imported drives."""
        held_out = splits.as_first_released(self._shuffled_replay_episodes(), share, towns)
        return self._split(held_out, {drive.town.identity: 0 for drive in self.drives})

    def _shuffled_replay_episodes(self) -> list[StoredEpisode]:
        episodes = [e for e in self.episodes if self.folders[e.part] in self._stored]
        return sorted(episodes, key=lambda episode: episode.lot)

    def _split(self, of_replays: list[StoredEpisode], cuts: Mapping[str, int]) -> Split:
        """Holds out these episodes, and each imported drive from its cut on."""
        excluded, training, of_drives = set(of_replays), [], []
        for episode in self.episodes:
            store = self._stores[episode.part]
            if isinstance(store, DriveStore):
                drive, cut = store.drives[episode.span.stream], cuts[episode.place]
                training += episode.between(0, splits.training_end(drive, cut))
                of_drives += episode.between(cut, math.inf)
            elif episode not in excluded:
                training.append(episode)
        # Evaluation may score only the first few, so each kind gets its turn, and labels lead.
        labelled = {drive.town.identity for drive in self.drives if drive.has_labels}
        of_drives.sort(key=lambda episode: (episode.place not in labelled, episode.lot))
        held_out = [e for pair in itertools.zip_longest(of_drives, of_replays) for e in pair if e]
        windows = [
            self._windows(part, [episode.span for episode in training if episode.part == part])
            for part in range(len(self.folders))
        ]
        trained = {place: cut for place, cut in cuts.items() if cut}
        return Split(training, held_out, Combined(windows, self._weights), self._content, trained)

    def _windows(self, part: int, spans: Sequence[Span]) -> Windows:
        store = self._for_training[part]
        if isinstance(store, DriveStore):
            return DriveWindows(store, spans)
        replay = self._open(self.folders[part])
        replay.store.restrict(spans)
        return replay

    @functools.cached_property
    def _content(self) -> bytes:
        return b"".join(sorted(store.digest() for store in self._stores))

    def _open(self, folder: Path) -> Completed:
        store = ReplayStore(
            folder,
            None,
            read_only=True,
            cache_mb=_CACHE_MB / len(self._stored),
            frame_cache_mb=self._frame_cache_mb / len(self._stored),
            threads=self._threads,
        )
        return Completed(store, self._stored[folder])


def _episode(part: int, span: Span, about: Description) -> StoredEpisode:
    if not about.stream_towns:
        return StoredEpisode(part, span, None)
    town = Town(*about.stream_towns[span.stream % len(about.stream_towns)])
    return StoredEpisode(part, span, town.resolved(about.env_name), town)


def _find(path: Path) -> Path:
    for folder in (path, path / "replay_buffer"):
        if (folder / FILE_NAME).is_file() or is_imported(folder):
            return folder.resolve()
    raise UserError(
        f"There is no data set at {path}. Give a run's folder, such as logs/town-v0/collect, or "
        "one that scripts/import_log.py or a DriveWriter wrote."
    )


def _folder_weights(folders: Sequence[Path], weights: Sequence[float]) -> list[float]:
    weights = checks.reals("dataset_weights", weights, 0.0, 1e12)
    if len(weights) != len(folders) or not any(weights):
        raise UserError(
            f"dataset_weights must hold one number for each of the {len(folders)} data sets, and "
            f"not only zeros, but is {list(weights)}."
        )
    pairs = list(zip(folders, weights, strict=True))
    return [sum(w for f, w in pairs if f == folder) for folder in dict.fromkeys(folders)]


def _view(
    asked: DrivingSettings, channels: Sequence[str] | None, stored: Sequence[Description]
) -> DrivingSettings:
    """The task in which imported drives are seen."""
    task = next(filter(None, (about.driving_task() for about in stored)), asked)
    offered = dict.fromkeys([*keys.CHANNELS, *task.sensor_rig.cameras_by_key])
    names = tuple(name for name in offered if name in (channels or offered))
    return dataclasses.replace(task, pixor=True, obs_channels=names, display_route=False)


def _describe(drives: Sequence[StoredDrive], task: DrivingSettings) -> Description:
    held = {
        ("state",): False,
        tuple(task.sensor_rig.cameras_by_key): any(drive.rig.cameras for drive in drives),
        ("roadmap", "birdeye"): any(drive.has_roads for drive in drives),
        ("odometry", "pixor_state"): any(drive.pose_source for drive in drives),
        _LABELS: any(drive.has_labels for drive in drives),
    }
    about = Description.of("town-v0", observation_space(task), rules.action_space(task), task, [])
    blank = [name for names, has in held.items() for name in names if not has]
    return dataclasses.replace(about, blank=blank)


def _combine(descriptions: Mapping[Path, Description]) -> Description:
    """The observations that all have. Frames that would mean different things are refused."""
    (first_folder, first), every = next(iter(descriptions.items())), descriptions.values()
    shared = [name for name in first.observations if all(name in d.observations for d in every)]

    def meaning(about: Description) -> dict[str, object]:
        task = about.driving_task()
        return {
            **{name: (about.task or {}).get(name) for name in _SHARED_SETTINGS},
            "the action": about.action,
            **{name: about.observations[name] for name in shared},
            **{
                f"the calibration of {key}": camera
                for key, camera in (task.sensor_rig.cameras_by_key if task else {}).items()
                if key in shared
            },
        }

    for folder, other in descriptions.items():
        for name, value in meaning(other).items():
            if value != (expected := meaning(first).get(name)):
                raise UserError(
                    f"These data sets cannot be combined: {name} is {expected} in "
                    f"{first_folder} and {value} in {folder}. Leave one out."
                )
    return dataclasses.replace(
        first,
        observations={name: first.observations[name] for name in shared},
        blank=sorted(name for name in first.blank if all(name in d.blank for d in every)),
    )


def _check_routes(descriptions: Mapping[Path, Description], may_mix: bool) -> None:
    drawn = {about.task["display_route"]: f for f, about in descriptions.items() if about.task}
    if len(drawn) < 2:
        return
    cause = (
        f"display_route is True in {drawn[True]} and False in {drawn[False]}, so only some of the "
        "images show the true route"
    )
    if not may_mix:
        raise UserError(f"These data sets cannot be combined: {cause}. Leave one out.")
    _LOG.warning("%s, which gives the road away.", cause)
