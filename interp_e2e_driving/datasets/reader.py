"""Reads one or more folders as one data set, and splits it. Nothing in them is ever changed."""

import dataclasses
import functools
import hashlib
import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from interp_e2e_driving.collection import Episode, EpisodeSummary
from interp_e2e_driving.datasets.description import FILE_NAME, Description, Town
from interp_e2e_driving.replay import Frames, PackedFrames, ReplayStore, Span
from interp_e2e_driving.utils.errors import UserError, unknown_name

_LOG = logging.getLogger(__name__)
_SHARED_SETTINGS = ("dt", "action_repeat", "obs_range", "d_behind", "lidar_bin", "pixor_size")
_CACHE_MB = 32


@dataclass(frozen=True)
class StoredEpisode:
    part: int  # which of the folders
    span: Span
    town: Town | None
    stored_town: Town | None = None  # as its folder names it

    @property
    def lot(self) -> bytes:
        """Its place in a shuffle that no seed, path or other episode changes."""
        town = self.stored_town.identity if self.stored_town else ""
        return hashlib.sha256(repr((*self.span, town)).encode()).digest()


class Combined:
    """Draws uniformly from the windows of several stores."""

    capacity = None

    def __init__(self, stores: Sequence[ReplayStore]) -> None:
        self._stores = stores

    def num_windows(self, length: int) -> int:
        return sum(store.num_windows(length) for store in self._stores)

    def sample(
        self, batch_size: int, length: int, rng: np.random.Generator, keys: Sequence[str] | None
    ) -> Frames:
        if len(self._stores) == 1:
            return self._stores[0].sample(batch_size, length, rng, keys)
        windows = np.array([store.num_windows(length) for store in self._stores])
        counts = rng.multinomial(batch_size, windows / max(windows.sum(), 1))
        pairs = zip(self._stores, counts, strict=True)
        parts = [store.sample(count, length, rng, keys) for store, count in pairs if count]
        order = rng.permutation(batch_size)
        return {key: np.concatenate([part[key] for part in parts])[order] for key in parts[0]}


@dataclass(frozen=True)
class Split:
    training: list[StoredEpisode]
    held_out: list[StoredEpisode]  # shuffled
    windows: Combined  # they hold no frame of a held-out episode
    content: bytes = b""  # a digest of the frames

    @property
    def digest(self) -> str:
        """Of what the frames hold, and of which are held out."""
        return hashlib.sha256(self.layout_digest.encode() + self.content).hexdigest()[:12]

    @property
    def layout_digest(self) -> str:
        """Of the episodes' lengths, towns and sides. The first release's runs stored this one."""
        lots = [b"".join(sorted(e.lot for e in part)) for part in (self.training, self.held_out)]
        return hashlib.sha256(b"|".join(lots)).hexdigest()[:12]


class Dataset:
    """Each path is a run's folder, its `replay_buffer`, or what a `DriveWriter` wrote.

    Args:
        mixed_routes: lets folders with and without the drawn route combine, with a warning.
    """

    def __init__(
        self, paths: str | os.PathLike | Sequence[str | os.PathLike], mixed_routes: bool = False
    ) -> None:
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.folders = list(dict.fromkeys(_find(Path(path).expanduser()) for path in given))
        descriptions = [Description.read(folder) for folder in self.folders]
        self.description = _combine(self.folders, descriptions)
        _check_routes(self.folders, descriptions, mixed_routes)
        self._stores = self._open()
        self.episodes = [
            _episode(part, span, about)
            for part, about in enumerate(descriptions)
            for span in self._stores[part].episode_spans()
        ]
        if not self.episodes:
            raise UserError(f"{self.folders[0]} holds no episode. Collect some first.")

    def read(self, episode: StoredEpisode) -> Episode | None:
        """None if it is damaged."""
        frames = self._stores[episode.part].read(episode.span)
        if frames is None:
            return None
        summary = EpisodeSummary(float(frames["reward"].sum()), episode.span.length - 1, {})
        return Episode(0, PackedFrames.pack(frames), summary)

    def split(self, share: float, towns: Sequence[str] | None = None) -> Split:
        """Holds out all episodes in `towns`, or else this share of the episodes."""
        shuffled = sorted(self.episodes, key=lambda episode: episode.lot)
        if towns is None:
            # One episode may be in two folders, and must not be on both sides.
            chosen = {(e.span, _identity(e)) for e in shuffled[: math.ceil(share * len(shuffled))]}
            return self._without([e for e in shuffled if (e.span, _identity(e)) in chosen])
        # One name may stand for several: CARLA's Town03, and Town03.xodr in the embedded town.
        names = {(t.name, _identity(e)) for e in shuffled for t in (e.town, e.stored_town) if t}
        for name in towns:
            if name not in dict(names):
                raise unknown_name("town in the data set:", name, dict(names))
        identities = {identity for name, identity in names if name in towns}
        return self._without([e for e in shuffled if _identity(e) in identities])

    def first_release_split(self, share: float, towns: Sequence[str] | None) -> Split:
        """For resuming that release's runs. It takes a town under two names for two towns."""
        shuffled = sorted(self.episodes, key=lambda episode: episode.lot)
        if towns is None:
            lots = {e.lot for e in shuffled[: math.ceil(share * len(shuffled))]}
            return self._without([e for e in shuffled if e.lot in lots])
        known = {e.stored_town.name: e.stored_town.identity for e in shuffled if e.stored_town}
        chosen = {known.get(name) for name in towns}
        return self._without(
            [e for e in shuffled if e.stored_town and e.stored_town.identity in chosen]
        )

    def _without(self, held_out: list[StoredEpisode]) -> Split:
        excluded = set(held_out)
        training = [episode for episode in self.episodes if episode not in excluded]
        stores = self._open()
        for part, store in enumerate(stores):
            store.restrict([episode.span for episode in training if episode.part == part])
        return Split(training, held_out, Combined(stores), self._content)

    @functools.cached_property
    def _content(self) -> bytes:
        return b"".join(sorted(store.digest() for store in self._stores))

    def _open(self) -> list[ReplayStore]:
        cache_mb = _CACHE_MB / len(self.folders)
        return [ReplayStore(f, None, read_only=True, cache_mb=cache_mb) for f in self.folders]


def _episode(part: int, span: Span, about: Description) -> StoredEpisode:
    if not about.stream_towns:
        return StoredEpisode(part, span, None)
    town = Town(*about.stream_towns[span.stream % len(about.stream_towns)])
    return StoredEpisode(part, span, town.resolved(about.env_name), town)


def _identity(episode: StoredEpisode) -> str:
    return episode.town.identity if episode.town else ""


def _find(path: Path) -> Path:
    for folder in (path, path / "replay_buffer"):
        if (folder / FILE_NAME).is_file():
            return folder.resolve()
    raise UserError(
        f"There is no data set at {path}. Give a run's folder, such as logs/town-v0/collect, or "
        "one that a DriveWriter wrote."
    )


def _combine(folders: Sequence[Path], descriptions: Sequence[Description]) -> Description:
    """The observations that all have. Frames that would mean different things are refused."""
    first = descriptions[0]
    shared = [n for n in first.observations if all(n in d.observations for d in descriptions)]

    def meaning(about: Description) -> dict[str, object]:
        settings = {name: (about.task or {}).get(name) for name in _SHARED_SETTINGS}
        return {
            **settings,
            "the action": about.action,
            **{n: about.observations[n] for n in shared},
        }

    for folder, other in zip(folders, descriptions, strict=True):
        for name, value in meaning(other).items():
            if value != meaning(first)[name]:
                raise UserError(
                    f"These data sets cannot be combined: {name} is {meaning(first)[name]} in "
                    f"{folders[0]} and {value} in {folder}. Leave one out."
                )
    return dataclasses.replace(
        first,
        observations={name: first.observations[name] for name in shared},
        blank=sorted({name for about in descriptions for name in about.blank}),
    )


def _check_routes(folders: Sequence[Path], descriptions: Sequence[Description], mix: bool) -> None:
    pairs = zip(folders, descriptions, strict=True)
    drawn = {about.task["display_route"]: folder for folder, about in pairs if about.task}
    if len(drawn) < 2:
        return
    cause = (
        f"display_route is True in {drawn[True]} and False in {drawn[False]}, so only some of the "
        "images show the true route"
    )
    if not mix:
        raise UserError(f"These data sets cannot be combined: {cause}. Leave one out.")
    _LOG.warning("%s, which gives the road away.", cause)
