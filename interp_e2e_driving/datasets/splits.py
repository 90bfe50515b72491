"""Which episodes of a data set are held out, and the windows that training draws from the rest."""

import dataclasses
import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from interp_e2e_driving.datasets.description import Town
from interp_e2e_driving.datasets.drives import StoredDrive
from interp_e2e_driving.replay import WHOLE, Frames, Span, Windows
from interp_e2e_driving.utils.errors import unknown_name

_MARGIN_S = 1.0  # unused, between a drive's training part and its held-out end


@dataclass(frozen=True)
class StoredEpisode:
    part: int  # which of the folders
    span: Span
    town: Town | None  # an imported drive is a town of its own
    stored_town: Town | None = None  # as a replay's folder names it

    @property
    def lot(self) -> bytes:
        """Its place in a shuffle that no seed, path or other episode changes."""
        town = self.stored_town or self.town
        return hashlib.sha256(repr((*self.span, town.identity if town else "")).encode()).digest()

    @property
    def place(self) -> str:
        return self.town.identity if self.town else ""

    def between(self, start: float, end: float) -> list["StoredEpisode"]:
        """What it has of these positions in its stream: one episode, or none."""
        stream, first, length = self.span
        low, high = int(max(start, first)), int(min(end, first + length))
        return [dataclasses.replace(self, span=Span(stream, low, high - low))] * (low < high)


class Combined:
    """Draws from several stores: uniformly from all their windows, or each by its weight."""

    capacity = None

    def __init__(self, stores: Sequence[Windows], weights: Sequence[float] | None = None) -> None:
        self.stores, self._weights = stores, weights

    def num_windows(self, length: int) -> int:
        return sum(store.num_windows(length) for store in self.stores)

    def shares(self, length: int) -> np.ndarray:
        """How often each store is drawn from."""
        windows = np.array([store.num_windows(length) for store in self.stores])
        weights = windows if self._weights is None else (windows > 0) * np.array(self._weights)
        return weights / (weights.sum() or 1)

    def sample(
        self,
        batch_size: int,
        length: int,
        rng: np.random.Generator,
        keys: Sequence[str] | None,
        part: slice = WHOLE,
    ) -> Frames:
        if len(self.stores) == 1:
            return self.stores[0].sample(batch_size, length, rng, keys, part)
        pairs = zip(self.stores, rng.multinomial(batch_size, self.shares(length)), strict=True)
        drawn = [store.sample(count, length, rng, keys, part) for store, count in pairs if count]
        order = rng.permutation(batch_size)
        shared = [key for key in drawn[0] if all(key in frames for frames in drawn)]
        return {key: np.concatenate([frames[key] for frames in drawn])[order] for key in shared}


@dataclass(frozen=True)
class Split:
    training: list[StoredEpisode]
    held_out: list[StoredEpisode]  # in the order of evaluation
    windows: Combined  # they hold no frame of a held-out episode
    content: bytes = b""  # a digest of the frames
    # For each imported drive that is trained on, by identity: the first scan that may be scored.
    trained_drives: dict[str, int] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """Of what the frames hold, and of which are held out."""
        return hashlib.sha256(self.layout_digest.encode() + self.content).hexdigest()[:12]

    @property
    def layout_digest(self) -> str:
        """Of the episodes' lengths, towns and sides. The first release's runs stored this one."""
        lots = [b"".join(sorted(e.lot for e in part)) for part in (self.training, self.held_out)]
        return hashlib.sha256(b"|".join(lots)).hexdigest()[:12]


def places_named(episodes: Sequence[StoredEpisode], towns: Sequence[str]) -> set[str]:
    """One name may stand for several: CARLA's Town03, and Town03.xodr in the embedded town."""
    names = {(t.name, e.place) for e in episodes for t in (e.town, e.stored_town) if t}
    for name in towns:
        if name not in dict(names):
            raise unknown_name("town or drive in the data set:", name, dict(names))
    return {place for name, place in names if name in towns}


def share_of(shuffled: Sequence[StoredEpisode], share: float) -> list[StoredEpisode]:
    """The first episodes, with their copies: one may be in two folders."""
    chosen = {(e.span, e.place) for e in shuffled[: math.ceil(share * len(shuffled))]}
    return [e for e in shuffled if (e.span, e.place) in chosen]


def as_first_released(
    shuffled: Sequence[StoredEpisode], share: float, towns: Sequence[str] | None
) -> list[StoredEpisode]:
    """What that release held out. It took a town under two names for two towns."""
    if towns is None:
        lots = {e.lot for e in shuffled[: math.ceil(share * len(shuffled))]}
        return [e for e in shuffled if e.lot in lots]
    known = {e.stored_town.name: e.stored_town.identity for e in shuffled if e.stored_town}
    chosen = {known.get(name) for name in towns}
    return [e for e in shuffled if e.stored_town and e.stored_town.identity in chosen]


def drive_cuts(drives: Mapping[str, StoredDrive], share: float) -> dict[str, int]:
    """The first held-out scan of each drive: whole drives, or of too few for that, their ends."""
    if share * len(drives) < 1:
        return {place: len(d) - math.ceil(share * len(d)) for place, d in drives.items()}
    whole = sorted(drives)[: math.ceil(share * len(drives))]  # identities are digests
    return {place: 0 if place in whole else len(drive) for place, drive in drives.items()}


def training_end(drive: StoredDrive, cut: int) -> int:
    """Neighbouring scans are nearly the same, so training stops a little before the cut."""
    if cut >= len(drive) or not drive.continuous:
        return cut
    return cut - min(round(_MARGIN_S / drive.period), cut // 4)
