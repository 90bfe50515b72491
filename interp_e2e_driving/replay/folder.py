"""The folder of chunk files: listing, writing, deleting, and reading through a bounded cache."""

import contextlib
import os
from collections import OrderedDict
from pathlib import Path

from interp_e2e_driving.replay.chunk_file import (
    PARTIAL_SUFFIX,
    ChunkReader,
    DamagedChunk,
    write_chunk,
)
from interp_e2e_driving.replay.frames import Spec
from interp_e2e_driving.replay.stream import Chunk
from interp_e2e_driving.utils.errors import UserError


class ChunkFolder:
    def __init__(self, path: Path, read_only: bool, cache_bytes: int) -> None:
        self.path = path
        self._cache_bytes = cache_bytes
        self._readers: OrderedDict[Chunk, ChunkReader] = OrderedDict()  # least recently used first
        self._cached_bytes = 0
        self._unsynced: set[Path] = set()
        if read_only:
            if not path.is_dir():
                raise UserError(f"There is no replay folder at {path}. Check the path.")
            return
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make the replay folder {path}: {error.strerror}.") from error
        for leftover in path.glob(f"stream*{PARTIAL_SUFFIX}"):
            leftover.unlink()

    def list_chunks(self) -> list[Chunk]:
        """Every chunk file, by stream and position."""
        found = filter(None, map(Chunk.from_name, os.listdir(self.path)))
        return sorted(found, key=lambda chunk: (chunk.stream, chunk.start))

    def write(self, chunk: Chunk) -> None:
        """Moves an open chunk's frames to disk. Does nothing for one that is there already."""
        if chunk.unwritten is not None:
            write_chunk(self.path / chunk.name, chunk.unwritten[: chunk.count])
            self._unsynced.add(self.path / chunk.name)
            chunk.unwritten = None

    def sync(self) -> None:
        """Makes all that was written survive a power cut."""
        for path in [*filter(Path.exists, self._unsynced), self.path]:
            file = os.open(path, os.O_RDONLY)
            try:
                os.fsync(file)
            finally:
                os.close(file)
        self._unsynced.clear()

    def delete(self, chunk: Chunk) -> None:
        (self.path / chunk.name).unlink(missing_ok=True)
        self._unsynced.discard(self.path / chunk.name)
        self.forget(chunk)

    def set_aside(self, chunk: Chunk) -> None:
        """Keeps a damaged file under a name that no store opens."""
        with contextlib.suppress(FileNotFoundError):
            (self.path / chunk.name).replace(self.path / f"{chunk.name}.damaged")

    def reader(self, chunk: Chunk, spec: Spec) -> ChunkReader:
        """Raises DamagedChunk unless the file matches its name, and `spec` if that is not empty."""
        if chunk in self._readers:
            self._readers.move_to_end(chunk)
            return self._readers[chunk]
        reader = ChunkReader(self.path / chunk.name)
        if reader.num_frames != chunk.count or (spec and reader.spec != spec):
            raise DamagedChunk("it holds other frames than its name and its neighbours say")
        self._readers[chunk] = reader
        self._cached_bytes += reader.memory_bytes
        while self._cached_bytes > self._cache_bytes:
            self.forget(next(iter(self._readers)))
        return reader

    def forget(self, chunk: Chunk) -> None:
        if chunk in self._readers:
            self._cached_bytes -= self._readers.pop(chunk).memory_bytes

    def forget_all(self) -> None:
        self._readers.clear()
        self._cached_bytes = 0
