"""The file format of one chunk. docs/replay.md describes the layout."""

import json
import os
import struct
import zlib
from itertools import pairwise
from pathlib import Path

import numpy as np
import zstandard

from interp_e2e_driving.replay.frames import (
    Frames,
    PackedFrames,
    allocate,
    compress,
    decompress_into,
    is_large,
    spec_from_json,
    spec_to_json,
    value_bytes,
)
from interp_e2e_driving.utils.errors import RunError, UserError

FORMAT_VERSION = 1
PARTIAL_SUFFIX = ".partial"

_MAGIC = b"E2ECHUNK"
_PREFIX = struct.Struct("<8sIIII")  # magic, version, header bytes, table bytes, CRC-32
_OFFSET = np.dtype("<u8")


class DamagedChunk(Exception):
    """A chunk file is missing, torn or altered."""


def _checksum(version: int, index: bytes) -> int:
    # Seeded with the version, so that a flipped bit there is not taken for a newer format.
    return zlib.crc32(index, version)


def write_chunk(path: Path, frames: PackedFrames) -> None:
    """Writes beside `path` and renames, so that a chunk is either whole or absent."""
    blocks: list[bytes] = []
    for key in frames.spec:
        column = frames.columns[key]
        blocks += column if isinstance(column, list) else [compress(column)]
    header = json.dumps({"frames": len(frames), "spec": spec_to_json(frames.spec)}).encode()
    table = np.cumsum([0, *map(len, blocks)]).astype(_OFFSET).tobytes()
    checksum = _checksum(FORMAT_VERSION, header + table)
    prefix = _PREFIX.pack(_MAGIC, FORMAT_VERSION, len(header), len(table), checksum)
    partial = path.with_suffix(PARTIAL_SUFFIX)
    try:
        partial.write_bytes(b"".join([prefix, header, table, *blocks]))
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise RunError(
            f"Cannot write the replay chunk {path}: {error.strerror}. "
            "Free some disk space, or lower the replay's capacity."
        ) from error


class ChunkReader:
    """Random access to a chunk file. Keeps its index and small columns, but no open file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        header, self._offsets = self._read_index()
        self.num_frames: int = header["frames"]
        self.spec = spec_from_json(header["spec"])
        self._first_block: dict[str, int] = {}
        self._small_keys = {key for key, value in self.spec.items() if not is_large(*value)}
        self._small_columns: Frames = {}
        block = 0
        for key in self.spec:
            self._first_block[key] = block
            block += 1 if key in self._small_keys else self.num_frames
        small = sum(value_bytes(*self.spec[key]) for key in self._small_keys) * self.num_frames
        self.memory_bytes = self._offsets.nbytes + small + 512 * len(self.spec)  # at the most

    def _read_index(self) -> tuple[dict, np.ndarray]:
        try:
            with self._path.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                prefix = _PREFIX.unpack(file.read(_PREFIX.size))
                magic, version, header_bytes, table_bytes, checksum = prefix
                index = file.read(min(header_bytes + table_bytes, size))
        except (FileNotFoundError, struct.error) as error:
            raise DamagedChunk("it is missing or cut short") from error
        if magic != _MAGIC or checksum != _checksum(version, index):
            raise DamagedChunk("its index fails the checksum")
        if version > FORMAT_VERSION:
            raise UserError(
                f"{self._path} has replay format {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade interp-e2e-driving to open it."
            )
        offsets = np.frombuffer(index[header_bytes:], _OFFSET).astype(np.int64)
        offsets += _PREFIX.size + len(index)
        if offsets[-1] != size:
            raise DamagedChunk(f"it has {size} bytes, not {offsets[-1]}")
        return json.loads(index[:header_bytes]), offsets

    def read_into(self, out: Frames, first: int, count: int) -> None:
        """Fills each (count, ...) array of `out` with the frames from row `first` on."""
        on_disk = [key for key in out if key not in self._small_columns]
        if on_disk:
            try:
                self._decode(on_disk, out, first, count)
            except (FileNotFoundError, zstandard.ZstdError, ValueError) as error:
                raise DamagedChunk(str(error)) from error
        for key, target in out.items():
            if key in self._small_columns:
                target[:] = self._small_columns[key][first : first + count]

    def checksums(self, stride: int) -> bytes:
        """Every block's size, and zstd's checksum of small columns and every `stride`th frame."""
        ends: list[int] = []
        for key, block in self._first_block.items():
            count = 1 if key in self._small_keys else self.num_frames
            ends += self._offsets[block + 1 : block + count + 1 : stride].tolist()
        with self._path.open("rb", buffering=0) as file:
            sums = [os.pread(file.fileno(), 4, end - 4) for end in ends]
        return b"".join([np.diff(self._offsets).astype(_OFFSET).tobytes(), *sums])

    def _decode(self, keys: list[str], out: Frames, first: int, count: int) -> None:
        file = os.open(self._path, os.O_RDONLY)
        try:
            for key in keys:
                block = self._first_block[key]
                if key in self._small_keys:
                    column = allocate(self.spec, [key], self.num_frames)[key]
                    decompress_into(self._blocks(file, block, 1), column)
                    self._small_columns[key] = column
                else:
                    decompress_into(self._blocks(file, block + first, count), out[key])
        finally:
            os.close(file)

    def _blocks(self, file: int, first: int, count: int) -> list[memoryview]:
        bounds = self._offsets[first : first + count + 1].tolist()
        base = bounds[0]
        data = memoryview(os.pread(file, bounds[-1] - base, base))
        return [data[start - base : end - base] for start, end in pairwise(bounds)]
