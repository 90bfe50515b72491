"""The replay store: streams of frames on disk, with a capacity."""

import hashlib
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.replay.chunk_file import FORMAT_VERSION, DamagedChunk
from interp_e2e_driving.replay.decoding import Reading, decode
from interp_e2e_driving.replay.folder import ChunkFolder
from interp_e2e_driving.replay.frame_cache import FrameCache
from interp_e2e_driving.replay.frames import FIRST, Frames, PackedFrames, Spec, allocate
from interp_e2e_driving.replay.stream import Chunk, Stream
from interp_e2e_driving.replay.windows import WHOLE, Span, draw, joined, overlap, windows_per_run
from interp_e2e_driving.utils.errors import UserError, unknown_name

logger = logging.getLogger(__name__)

_CHUNK_FRAMES = 256
_DIGEST_FRAMES = 10_000  # the most whose images a digest looks at


class ReplayStore:
    """Frames in numbered streams, sampled as windows. Every method is thread-safe.

    Args:
        directory: Where the chunks are. What it holds already is opened.
        capacity: The most frames to keep, or None for all. The oldest are evicted first.
        read_only: Never change the folder. Any number of such readers can share it.
        cache_mb: The memory for chunk indexes and decoded small values.
        frame_cache_mb: The memory for decoded frames, which are then not decoded again.
        threads: How many may decode one batch.
    """

    def __init__(
        self,
        directory: str | os.PathLike,
        capacity: int | None,
        *,
        read_only: bool = False,
        cache_mb: float = 32,
        frame_cache_mb: float = 0,
        threads: int = 1,
    ) -> None:
        if capacity is not None and capacity < 1:
            raise UserError(f"The replay's capacity must be at least 1 frame, not {capacity}.")
        self.capacity = capacity
        self.spec: Spec = {}  # empty until the first frame
        self.num_frames = 0
        self.lost_frames = 0  # to damage, since it was opened or restored
        self._read_only = read_only
        self.path = Path(directory).expanduser()
        self._folder = ChunkFolder(self.path, read_only, int(cache_mb * 1e6))
        # Streams take turns at eviction a chunk at a time, so a small store needs small chunks.
        self._chunk_frames = min(_CHUNK_FRAMES, max(16, (capacity or 1 << 30) // 16))
        self._cache: FrameCache | None = None  # made once the spec is known
        self._cache_bytes, self._threads = int(frame_cache_mb * 1e6), threads
        self._lock = threading.RLock()
        self._streams: dict[int, Stream] = {}
        self._next_age = 0
        self._evicted: list[Chunk] = []  # no longer sampled, but still on disk
        self._saved_ends: dict[int, int] = {}  # each stream's end in the newest saved state
        self._runs: np.ndarray | None = None  # (stream, start, end) rows; None when out of date
        self._allowed: np.ndarray | None = None  # such rows too; None allows all
        self._checked = True  # False if it may hold frames from before collection refused NaN
        self._warned = False
        self._open()

    def append(self, stream: int, frames: Mapping[str, np.ndarray] | PackedFrames) -> None:
        """Adds (T, ...) arrays to the end of a stream."""
        self._require_writable()
        if stream < 0:
            raise UserError(f"Replay streams are numbered from 0, not {stream}.")
        packed = frames if isinstance(frames, PackedFrames) else PackedFrames.pack(frames)
        with self._lock:
            self._require_spec(packed.spec)
            while len(packed):
                packed = self._fill_open_chunk(int(stream), packed)
                self._evict()
            self._delete_evicted()

    def cut(self, stream: int) -> None:
        """Puts a break at the end of a stream. No window spans a break."""
        self._require_writable()
        with self._lock:
            if stream in self._streams and self._streams[stream].unbroken:
                self._folder.write(self._streams[stream].chunks[-1])
                self._streams[stream].end += 1

    def flush(self) -> None:
        """Writes the open chunks. This changes nothing about what is sampled or evicted."""
        with self._lock:
            for stream in self._streams.values():
                if stream.chunks:
                    self._folder.write(stream.chunks[-1])

    def num_windows(self, length: int) -> int:
        with self._lock:
            return int(windows_per_run(self._run_table(), length).sum())

    def sample(
        self,
        batch_size: int,
        length: int,
        rng: np.random.Generator,
        keys: Sequence[str] | None = None,
        part: slice = WHOLE,
    ) -> Frames:
        """Draws windows uniformly, with replacement, as (batch_size, length, ...) arrays.

        A window can span episodes, but never streams or breaks. Only `keys` are decoded, and
        only the consecutive frames `part` of each window, which changes nothing about the draw.
        """
        taken = range(length)[part]
        while True:  # a damaged chunk is dropped on the way, and the draw is made again
            with self._lock:
                streams, starts = draw(self._run_table(), batch_size, length, rng)
                frames = streams[:, None], starts[:, None] + np.array(taken, np.int64)
                cache = self._cache = self._cache or FrameCache(
                    self.spec, self._cache_bytes, self._threads
                )
                batch, missing = cache.take(*frames, self._known(keys))
                if not len(missing):
                    return batch
                spans = {
                    row: Span(int(streams[row]), int(starts[row]) + taken.start, len(taken))
                    for row in missing
                }
                readings = self._readings(
                    (span, {key: x[row] for key, x in batch.items()}) for row, span in spans.items()
                )
            if self._decode(readings, not self._checked):
                with self._lock:
                    cache.keep(*frames, batch)
                return batch

    def episodes(self, keys: Sequence[str] | None = None) -> Iterator[Frames]:
        """Yields (T, ...) arrays for each episode whose first frame is stored, stream by stream.

        An episode that is cut off, or still running, ends without a last frame.
        """
        for span in self.episode_spans():
            frames = self.read(span, keys)
            if frames is not None:
                yield frames

    def runs(self) -> list[Span]:
        """Each unbroken run of frames, in the order of its stream."""
        with self._lock:
            return [Span(stream, a, b - a) for stream, a, b in self._run_table().tolist()]

    def episode_spans(self) -> list[Span]:
        """Where each of `episodes` lies."""
        spans = []
        with self._lock:
            for stream, start, end in self._run_table().tolist():
                frames = self.read(Span(stream, start, end - start), ["step_type"])
                if frames is None:  # a damaged chunk was dropped, which changes the runs
                    return self.episode_spans()
                firsts = (start + np.flatnonzero(frames["step_type"] == FIRST)).tolist()
                spans += [Span(stream, a, b - a) for a, b in pairwise([*firsts, end])]
        return spans

    def read(self, span: Span, keys: Sequence[str] | None = None) -> Frames | None:
        """(length, ...) arrays, or None if some of these frames are damaged or gone."""
        with self._lock:
            if not self._streams[span.stream].holds(span.start, span.length):
                return None
            out = allocate(self.spec, self._known(keys), span.length)
            return out if self._decode(self._readings([(span, out)])) else None

    def restrict(self, spans: Sequence[Span]) -> None:
        """From now on, a read-only store samples and counts only these frames."""
        assert self._read_only, "eviction counts every frame"
        with self._lock:
            self._allowed = joined(spans)
            self._recount()

    def digest(self) -> bytes:
        """Of a read-only store's content. It decodes nothing, and its reading is bounded."""
        assert self._read_only, "open chunks have no checksums yet"
        digest, stride = hashlib.sha256(), 1 + self.num_frames // _DIGEST_FRAMES
        with self._lock:
            for _, stream in sorted(self._streams.items()):
                for chunk in stream.chunks:
                    digest.update(self._folder.reader(chunk, self.spec).checksums(stride))
        return digest.digest()

    def bytes_per_frame(self) -> float:
        """On disk, going by the newest chunks. Flushes."""
        with self._lock:
            self.flush()
            chunks = [chunk for stream in self._streams.values() for chunk in stream.chunks[-4:]]
            size = sum((self.path / chunk.name).stat().st_size for chunk in chunks)
            return size / max(1, sum(chunk.count for chunk in chunks))

    def newest_frame(self, stream: int) -> Frames | None:
        """The (1, ...) frame that the next append would follow; None at a start or a break."""
        with self._lock:
            if stream not in self._streams or not self._streams[stream].unbroken:
                return None
            return self.read(Span(stream, self._streams[stream].end - 1, 1))

    def clear(self) -> None:
        """Deletes every frame."""
        self._require_writable()
        with self._lock:
            for stream in self._streams.values():
                self._evicted += stream.chunks
                stream.chunks, stream.floor = [], stream.end
            self._saved_ends = {}
            self._delete_evicted()
            self._recount()

    def state(self, release: bool = True) -> dict[str, Any]:
        """Flushes, and returns plain data for `restore`.

        The chunks in this state stay on disk until the next one, even if they are evicted.
        Without `release`, so do those of the state before, until `release` is called.
        """
        with self._lock:
            self.flush()
            if not self._read_only:
                self._folder.sync()
            self._saved_ends = {number: stream.end for number, stream in self._streams.items()}
            if release:
                self.release()
            streams = {str(n): [s.floor, s.end, s.age] for n, s in self._streams.items()}
            return {
                "version": FORMAT_VERSION,
                "next_age": self._next_age,
                "streams": streams,
                "frames": self.num_frames,
                "checked": self._checked,
            }

    def release(self) -> None:
        """Deletes what only earlier states needed. Call it as soon as the newest one is safe."""
        with self._lock:
            while self._evicted and not self._read_only:
                self._folder.delete(self._evicted.pop())

    def frames_in(self, state: Mapping[str, Any] | None) -> int:
        """The frames on disk, whatever the capacity: those of `state`, or else all."""
        with self._lock:
            if state is None:
                return sum(chunk.count for chunk in self._folder.list_chunks())
            return sum(b - a for s in self._streams_in(state).values() for a, b in s.runs())

    def restore(self, state: Mapping[str, Any]) -> int:
        """Goes back to `state`, deleting what came later. Returns how many frames are missing."""
        with self._lock:
            self._streams = self._streams_in(state)
            self._next_age, self._checked = state["next_age"], state.get("checked", False)
            self._saved_ends = {number: stream.end for number, stream in self._streams.items()}
            self._evicted, self._cache = [], None  # later positions will hold other frames
            self._folder.forget_all()
            kept = {chunk.name: chunk for s in self._streams.values() for chunk in s.chunks}
            for chunk in self._folder.list_chunks():
                if chunk.name not in kept and not self._read_only:
                    self._folder.delete(chunk)
            for chunk in kept.values():  # so that the caller can collect again before it trains
                self._is_sound(chunk)
            self._recount()
            self.lost_frames = max(0, state.get("frames", 0) - self.num_frames)
            if self.lost_frames:
                self._warn(f"{self.lost_frames} frames of the replay in {self.path} are gone.")
            self._evict()
            return self.lost_frames

    def close(self) -> None:
        with self._lock:
            self.flush()
            self._folder.forget_all()
            self._cache = None

    def _open(self) -> None:
        chunks = self._folder.list_chunks()
        for chunk in chunks:
            stream = self._streams.setdefault(chunk.stream, Stream())
            stream.chunks.append(chunk)
            stream.end = chunk.end + 1  # a break, since the frames that followed may be lost
            stream.age = chunk.age
            self._next_age = max(self._next_age, chunk.age + 1)
        for chunk in sorted(chunks, key=lambda chunk: -chunk.age):
            if self._is_sound(chunk):
                break
        self._recount()
        self._evict()

    def _streams_in(self, state: Mapping[str, Any]) -> dict[int, Stream]:
        if state["version"] > FORMAT_VERSION:
            raise UserError("This replay was saved by a newer release. Upgrade to resume it.")
        streams = {int(n): Stream([], *saved) for n, saved in state["streams"].items()}
        for chunk in self._folder.list_chunks():
            stream = streams.get(chunk.stream)
            if stream is not None and stream.floor < chunk.end <= stream.end:
                stream.chunks.append(chunk)
        return streams

    def _is_sound(self, chunk: Chunk) -> bool:
        """Reads its index, which tells the store's `spec`. A damaged chunk is dropped."""
        try:
            self.spec = self._folder.reader(chunk, self.spec).spec
        except DamagedChunk as damage:
            self._skip(chunk, damage)
            return False
        return True

    def _require_writable(self) -> None:
        if self._read_only:
            raise UserError(f"The replay at {self._folder.path} was opened read-only.")

    def _require_spec(self, spec: Spec) -> None:
        self.spec = self.spec or spec
        if spec != self.spec:
            key = min(key for key in {*spec, *self.spec} if spec.get(key) != self.spec.get(key))
            raise UserError(
                f"The replay at {self._folder.path} holds other frames: {key!r} is "
                f"{self.spec.get(key, 'absent')} there and {spec.get(key, 'absent')} now. "
                "Use the same observations as before, or a new folder."
            )

    def _known(self, keys: Sequence[str] | None) -> Sequence[str]:
        for key in keys or ():
            if key not in self.spec:
                raise unknown_name("replay key", key, self.spec)
        return list(self.spec) if keys is None else keys

    def _fill_open_chunk(self, number: int, frames: PackedFrames) -> PackedFrames:
        """Stores the frames that fit before the next chunk boundary, and returns the rest."""
        stream = self._streams.setdefault(number, Stream())
        # Boundaries and ages follow from positions, so a flush cannot change the eviction order.
        room = self._chunk_frames - stream.end % self._chunk_frames
        if room == self._chunk_frames or not stream.unbroken:
            stream.age, self._next_age = self._next_age, self._next_age + 1
            if stream.chunks:
                self._folder.write(stream.chunks[-1])  # still open only if its write failed
        if not stream.unbroken or stream.chunks[-1].unwritten is None:
            stream.chunks.append(Chunk(number, stream.end, 0, stream.age))
        fitting = frames[:room]
        stream.chunks[-1].extend(fitting, room)
        stream.end += len(fitting)
        self.num_frames += len(fitting)
        self._runs = None
        if len(fitting) == room:
            self._folder.write(stream.chunks[-1])
        return frames[room:]

    def _evict(self) -> None:
        while self.capacity is not None and self.num_frames > self.capacity:
            holding = (stream for stream in self._streams.values() if stream.chunks)
            stream = min(holding, key=lambda stream: stream.chunks[0].age)
            oldest = stream.chunks[0]
            count = min(self.num_frames - self.capacity, stream.live_frames(oldest))
            stream.floor = max(stream.floor, oldest.start) + count
            self.num_frames -= count
            self._runs = None
            if stream.floor == oldest.end:
                self._evicted.append(stream.chunks.pop(0))

    def _delete_evicted(self) -> None:
        needed = []
        for chunk in self._evicted:
            if chunk.start < self._saved_ends.get(chunk.stream, 0):
                needed.append(chunk)
            else:
                self._folder.delete(chunk)
        self._evicted = needed

    def _skip(self, chunk: Chunk, damage: DamagedChunk) -> None:
        fate = "" if self._read_only else " It, and any other like it, is renamed to *.damaged."
        self._warn(f"Skipping the damaged replay chunk {self.path / chunk.name}: {damage}.{fate}")
        stream = self._streams[chunk.stream]
        self.lost_frames += stream.live_frames(chunk)
        stream.chunks.remove(chunk)
        self._folder.forget(chunk)
        if not self._read_only:
            self._folder.set_aside(chunk)

    def _warn(self, message: str) -> None:
        """A writer warns once, since it goes on to replace what it has lost."""
        logger.log(logging.DEBUG if self._warned else logging.WARNING, message)
        self._warned = not self._read_only

    def _recount(self) -> None:
        self._runs = None
        runs = self._run_table()
        self.num_frames = int((runs[:, 2] - runs[:, 1]).sum())

    def _run_table(self) -> np.ndarray:
        if self._runs is None:
            rows = [(n, *run) for n in sorted(self._streams) for run in self._streams[n].runs()]
            self._runs = np.array(rows, np.int64).reshape(-1, 3)
            if self._allowed is not None:
                self._runs = overlap(self._runs, self._allowed)
        return self._runs

    def _readings(self, wanted: Iterable[tuple[Span, Frames]]) -> list[Reading] | None:
        """What fills each span's (length, ...) arrays. None if a chunk was damaged."""
        readings = []
        for (stream, start, length), out in wanted:
            done = 0
            for chunk, first, count in self._streams[stream].locate(start, length):
                try:
                    source = chunk.unwritten or self._folder.reader(chunk, self.spec)
                except DamagedChunk as damage:
                    self._skip(chunk, damage)
                    self._recount()
                    return None
                part = {key: values[done : done + count] for key, values in out.items()}
                readings.append(Reading(chunk, source, first, count, part))
                done += count
        return readings

    def _decode(self, readings: list[Reading] | None, check: bool = False) -> bool:
        """False if a chunk was damaged, and is now dropped, or was evicted in the meantime."""
        damaged = decode(readings or [], self._threads, check)
        with self._lock:
            for chunk, damage in damaged:
                if chunk in self._streams.get(chunk.stream, Stream()).chunks:
                    self._skip(chunk, damage)
                    self._recount()
        return readings is not None and not damaged
