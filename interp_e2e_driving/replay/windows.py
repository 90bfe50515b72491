"""Stretches of frames, and what a learner needs of whatever holds them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from interp_e2e_driving.replay.frames import Frames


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
        self, batch_size: int, length: int, rng: np.random.Generator, keys: Sequence[str] | None
    ) -> Frames: ...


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
