"""Imported drives as frames in one task's window, read like a replay."""

import hashlib
import logging
import os
import tempfile
import threading
import weakref
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from interp_e2e_driving.datasets import scans
from interp_e2e_driving.datasets.drives import StoredDrive
from interp_e2e_driving.environments.driving import rules
from interp_e2e_driving.environments.driving.observations import observation_space
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.recordings import Scan
from interp_e2e_driving.replay import FIRST, LAST, MID, OBSERVATION, WHOLE, Frames, Span
from interp_e2e_driving.replay.frames import compress, decompress_into
from interp_e2e_driving.utils.records import DamagedError

_LOG = logging.getLogger(__name__)
_EPISODE_FRAMES = 500  # a longer drive is cut up, since evaluation holds an episode in memory


class DriveStore:
    """Stream n is drive n. A frame is made from its scan when it is first read.

    It then waits in a temporary file, so that memory stays small and the data set unchanged.
    """

    def __init__(self, drives: Sequence[StoredDrive], task: DrivingSettings) -> None:
        self.drives, self._task = drives, task
        self._observers: dict[int, scans.ScanObserver] = {}
        boxes = observation_space(task).items()
        self._record = np.dtype([(OBSERVATION + name, b.dtype, b.shape) for name, b in boxes])
        self._lock = threading.Lock()
        self._made: dict[tuple[int, int], tuple[int, int]] = {}  # each frame's bytes and offset
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the store)
        weakref.finalize(self, self._file.close)

    def episode_spans(self) -> list[Span]:
        return [
            Span(number, first, min(_EPISODE_FRAMES, end - first))
            for number, drive in enumerate(self.drives)
            for start, end in pairwise([*drive.starts, len(drive)])
            for first in range(start, end, _EPISODE_FRAMES)
        ]

    def digest(self) -> bytes:
        return hashlib.sha256("".join(drive.digest for drive in self.drives).encode()).digest()

    def read(self, span: Span, keys: Sequence[str] | None = None) -> Frames:
        """(length, ...) arrays."""
        return self.gather([span], np.zeros(span.length, int), np.arange(span.length), keys)

    def gather(
        self, spans: Sequence[Span], which: np.ndarray, at: np.ndarray, keys: Sequence[str] | None
    ) -> Frames:
        """Frame `at` of span `which`, for two arrays of one shape. Each span is an episode."""
        records, types = np.empty(at.size, self._record), np.empty(at.size, np.int32)
        observed = not keys or any(key.startswith(OBSERVATION) for key in keys)
        for i, (number, offset) in enumerate(zip(which.flat, at.flat, strict=True)):
            drive, start, length = spans[number]
            if observed:
                block = self._packed(drive, start + offset)
                decompress_into([block], records[i : i + 1].view("u1"))
            types[i] = FIRST if offset == 0 else LAST if offset == length - 1 else MID
        actions = rules.action_space(self._task)
        frames = {key: records.reshape(at.shape)[key] for key in self._record.names or ()}
        frames["step_type"] = types.reshape(at.shape)
        frames["action"] = np.zeros((*at.shape, *(actions.shape or ())), actions.dtype)
        frames["reward"], frames["discount"] = np.zeros(at.shape, "f4"), np.ones(at.shape, "f4")
        return {key: np.ascontiguousarray(frames[key]) for key in keys or frames}

    def _packed(self, drive: int, index: int) -> bytes:
        with self._lock:
            if (drive, index) not in self._made:
                block = compress(self._make(drive, index))
                self._made[drive, index] = len(block), self._file.tell()
                self._file.write(block)
                self._file.flush()
            return os.pread(self._file.fileno(), *self._made[drive, index])

    def _make(self, number: int, index: int) -> np.ndarray:
        drive = self.drives[number]
        if number not in self._observers:
            self._observers[number] = scans.ScanObserver(drive.rig, self._task, drive.continuous)
        observer = self._observers[number]
        try:
            scan = drive.scan(index, observer.cameras)
            seen = observer.observe(scan, *_earlier(drive, scan), drive.origin)
        except DamagedError as error:
            _LOG.warning("%s Until then, frame %d counts as empty and unlabelled.", error, index)
            seen = observer.observe(Scan(index, 0.0, np.zeros((0, 4), np.float32)))
        record = np.zeros(1, self._record)
        for name, value in seen.observation.items():
            record[OBSERVATION + name] = value
        return record


def _earlier(drive: StoredDrive, scan: Scan) -> tuple[Scan | None, Scan | None]:
    """The scan before, and the latest earlier one with labels. Neither has its points."""
    before, later = None, scan
    for index in reversed(range(scan.index if drive.continuous else 0)):
        try:
            earlier = drive.scan(index, (), points=False)
        except DamagedError:  # which its own frame reports
            break
        if not scans.continues(earlier, later) or scan.time - earlier.time > scans.LONGEST_GAP_S:
            break
        before, later = before or earlier, earlier
        if earlier.labels is not None or scan.labels is None:
            return before, earlier
    return before, None


class DriveWindows:
    """Windows of some spans, which follow each other in a ring.

    So every frame is drawn equally often, and a drive may be shorter than a window.
    """

    capacity = None

    def __init__(self, store: DriveStore, spans: Sequence[Span]) -> None:
        self._store, self._spans = store, spans
        self._starts = np.cumsum([0, *(span.length for span in spans)])

    def num_windows(self, length: int) -> int:
        return int(self._starts[-1])

    def sample(
        self,
        batch_size: int,
        length: int,
        rng: np.random.Generator,
        keys: Sequence[str] | None,
        part: slice = WHOLE,
    ) -> Frames:
        total = self._starts[-1]
        places = (rng.integers(total, size=(batch_size, 1)) + np.arange(length)[part]) % total
        which = np.searchsorted(self._starts, places, side="right") - 1
        return self._store.gather(self._spans, which, places - self._starts[which], keys)
