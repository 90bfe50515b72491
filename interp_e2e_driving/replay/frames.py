"""Frames, and their compressed form.

A frame is a flat dict of arrays: `observation/<key>`, `step_type`, the `action` that led to it,
the `reward` received on arriving, and `discount`. An episode of n steps is n + 1 frames.
"""

import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import zstandard

from interp_e2e_driving.utils.errors import UserError

FIRST, MID, LAST = 0, 1, 2  # values of `step_type`, as in TF-Agents
OBSERVATION = "observation/"  # the prefix of observation keys

Frames = dict[str, np.ndarray]
Spec = dict[str, tuple[tuple[int, ...], np.dtype]]  # one frame's shape and dtype, by key

# Values of this size are compressed one by one, so a window decodes only its own frames.
# Smaller ones are cheaper to handle as a whole column.
_LARGE_BYTES = 1024


class _Codec(threading.local):
    """zstd contexts are costly to make and cannot be shared between threads."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_codec = _Codec()


def value_bytes(shape: tuple[int, ...], dtype: np.dtype) -> int:
    return math.prod(shape) * dtype.itemsize


def is_large(shape: tuple[int, ...], dtype: np.dtype) -> bool:
    return value_bytes(shape, dtype) >= _LARGE_BYTES


def not_finite(array: np.ndarray) -> str | None:
    """'NaN' or 'infinity' if the array holds one, for a message."""
    if array.dtype.kind != "f" or np.isfinite(array).all():
        return None
    return "NaN" if np.isnan(array).any() else "infinity"


def compress(array: np.ndarray) -> bytes:
    return _codec.compressor.compress(array.tobytes())


def decompress_into(blocks: Sequence[bytes | memoryview], out: np.ndarray) -> None:
    """Decodes equal blocks into the contiguous `out`. Damage raises ZstdError or ValueError."""
    target = out.data.cast("B")
    size = len(target) // len(blocks)
    if any(zstandard.frame_content_size(block) != size for block in blocks):
        raise ValueError("a block has the wrong size")
    # A reader decodes in place, and holds the interpreter's lock less than single calls would.
    reader = _codec.decompressor.stream_reader(b"".join(blocks), read_across_frames=True)
    done = 0
    while done < len(target) and (count := reader.readinto(target[done:])):
        done += count
    if done < len(target) or reader.read(1):  # which also reaches the last checksum
        raise ValueError("a block is cut short, or too long")


def spec_to_json(spec: Spec) -> dict[str, Any]:
    return {key: [list(shape), dtype.str] for key, (shape, dtype) in spec.items()}


def spec_from_json(data: Mapping[str, Any]) -> Spec:
    spec = {key: (tuple(shape), np.dtype(dtype)) for key, (shape, dtype) in data.items()}
    _require_numbers(spec)
    return spec


def _require_numbers(spec: Spec) -> None:
    for key, (shape, dtype) in spec.items():
        if dtype.kind not in "biuf" or 0 in shape:
            raise UserError(f"Frames hold non-empty arrays of numbers; {key!r} is {dtype}{shape}.")


@dataclass(frozen=True)
class PackedFrames:
    """Consecutive frames with their large values compressed.

    Workers pack what they collect, so the trainer stores it without touching a pixel.
    """

    spec: Spec
    columns: dict[str, Any]  # a large key: one zstd block a frame; a small key: a (T, ...) array

    @classmethod
    def pack(cls, frames: Mapping[str, np.ndarray]) -> "PackedFrames":
        """Packs (T, ...) arrays."""
        arrays = {key: np.asarray(frames[key]) for key in sorted(frames)}
        lengths = {array.shape[:1] for array in arrays.values()}
        if len(lengths) != 1 or lengths == {()}:
            shapes = {key: array.shape for key, array in arrays.items()}
            raise UserError(f"Every key needs the same leading time axis, but got {shapes}.")
        spec = {key: (array.shape[1:], array.dtype) for key, array in arrays.items()}
        _require_numbers(spec)
        columns = {
            key: [compress(value) for value in array] if is_large(*spec[key]) else array
            for key, array in arrays.items()
        }
        return cls(spec, columns)

    @classmethod
    def join(cls, parts: Sequence["PackedFrames"]) -> "PackedFrames":
        spec = parts[0].spec
        columns = {
            key: [block for part in parts for block in part.columns[key]]
            if is_large(*spec[key])
            else np.concatenate([part.columns[key] for part in parts])
            for key in spec
        }
        return cls(spec, columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: slice) -> "PackedFrames":
        return PackedFrames(self.spec, {key: column[rows] for key, column in self.columns.items()})

    def read_into(self, out: Frames, first: int, count: int) -> None:
        """Fills each (count, ...) array of `out` with the frames from row `first` on."""
        for key, target in out.items():
            rows = self.columns[key][first : first + count]
            if isinstance(rows, list):
                decompress_into(rows, target)
            else:
                target[:] = rows

    def unpack(self, keys: Sequence[str] | None = None) -> Frames:
        """The frames as (T, ...) arrays, with all keys or only `keys`."""
        out = allocate(self.spec, list(self.spec if keys is None else keys), len(self))
        self.read_into(out, 0, len(self))
        return out


def allocate(spec: Spec, keys: Sequence[str], *leading: int) -> Frames:
    return {key: np.empty((*leading, *spec[key][0]), spec[key][1]) for key in keys}
