"""Decodes parts of chunks into a batch, on several threads and under no lock."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from interp_e2e_driving.replay.chunk_file import ChunkReader, DamagedChunk
from interp_e2e_driving.replay.frames import Frames, PackedFrames, not_finite
from interp_e2e_driving.replay.stream import Chunk

_BYTES_FOR_A_THREAD = 1_000_000  # less is decoded sooner than it is handed over


class Reading(NamedTuple):
    """Consecutive frames of one chunk, and the (length, ...) arrays that they go into."""

    chunk: Chunk
    source: ChunkReader | PackedFrames
    first: int
    length: int
    out: Frames


Result = TypeVar("Result")
Damage = list[tuple[Chunk, DamagedChunk]]


def decode(readings: Sequence[Reading], threads: int, check: bool) -> Damage:
    """Fills the arrays, as far as their chunks are sound. With `check`, NaN counts as damage."""
    size = sum(array.nbytes for reading in readings for array in reading.out.values())
    found = in_shares(lambda i, n: _read(readings[i::n], check), size, threads)
    return [one for share in found for one in share]


def in_shares(work: Callable[[int, int], Result], size: int, threads: int) -> list[Result]:
    """Each `work(i, n)`, side by side, for as many shares n as `size` bytes are worth."""
    shares = max(1, min(threads, size // _BYTES_FOR_A_THREAD))
    others = [_pool(threads).submit(work, i, shares) for i in range(1, shares)]
    return [work(0, shares), *(other.result() for other in others)]


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads - 1, "decoding")


def _read(readings: Sequence[Reading], check: bool) -> Damage:
    found = []
    for chunk, source, first, count, out in readings:
        try:
            source.read_into(out, first, count)
            for key, values in out.items() if check else ():
                if fault := not_finite(values):
                    raise DamagedChunk(f"an environment gave {fault} in {key!r}")
        except DamagedChunk as damage:
            found.append((chunk, damage))
    return found
