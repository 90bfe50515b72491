"""Stretches of frames, and what a learner needs of whatever holds them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from interp_e2e_driving.replay.frames import Frames
from interp_e2e_driving.utils.errors import RunError, UserError

WHOLE = slice(None)  # as the `part` of a window


class NoWindowsError(RunError):
    """A store holds no window of the length that was asked for."""


class Span(NamedTuple):
    """Consecutive frames of one stream."""

    stream: int
    start: int
    length: int


class Windows(Protocol):
    """A replay, or a data set. `ReplayStore` describes the members."""

    @property
    def capacity(self) -> int | None: ...

    def num_windows(self, length: int) -> int: ...

    def sample(
        self,
        batch_size: int,
        length: int,
        rng: np.random.Generator,
        keys: Sequence[str] | None,
        part: slice = WHOLE,
    ) -> Frames: ...


def windows_per_run(runs: np.ndarray, length: int) -> np.ndarray:
    """How many windows fit in each (stream, start, end) row of unbroken frames."""
    if length < 1:
        raise UserError(f"A window holds at least 1 frame, not {length}.")
    return np.maximum(runs[:, 2] - runs[:, 1] - length + 1, 0)


def draw(
    runs: np.ndarray, count: int, length: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The streams and starts of `count` windows, each as likely as any other that fits."""
    windows = windows_per_run(runs, length)
    if not windows.any():
        raise NoWindowsError(
            f"The replay holds {(runs[:, 2] - runs[:, 1]).sum()} frames, but no {length} in a row. "
            "Collect more steps first, raise its capacity, or use shorter windows."
        )
    totals = np.cumsum(windows)
    picks = rng.integers(totals[-1], size=count)
    chosen = np.searchsorted(totals, picks, side="right")
    return runs[chosen, 0], runs[chosen, 1] + picks - (totals - windows)[chosen]


def joined(spans: Iterable[Span]) -> np.ndarray:
    """(stream, start, end) rows, in which spans that touch have become one."""
    rows: list[list[int]] = []
    for stream, start, length in sorted(spans):
        if rows and rows[-1][0] == stream and rows[-1][2] == start:
            rows[-1][2] += length
        else:
            rows.append([stream, start, start + length])
    return np.array(rows, np.int64).reshape(-1, 3)


def overlap(runs: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The parts of `runs` that lie in `allowed`. All three are (stream, start, end) rows."""
    parts = [np.zeros((0, 3), np.int64)]
    for stream, start, end in runs:
        inside = allowed[allowed[:, 0] == stream].clip([0, start, start], [stream, end, end])
        parts.append(inside[inside[:, 1] < inside[:, 2]])
    return np.concatenate(parts)
