"""Where one stream's frames are.

Every frame has a position in its stream. A break skips a position, so a cut, a lost chunk and an
evicted chunk all look the same: frames are consecutive exactly when their positions are.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from interp_e2e_driving.replay.frames import PackedFrames, allocate, is_large

_NAME = re.compile(r"stream(\d+)-at(\d+)-frames(\d+)-age(\d+)\.chunk")


@dataclass(eq=False)
class Chunk:
    """Consecutive frames of one stream. A file's name holds all of this, so opening is quick."""

    stream: int
    start: int  # the position of its first frame
    count: int
    age: int  # the order of eviction among streams: the lowest goes first
    unwritten: PackedFrames | None = None  # while open; its small columns have room to spare

    @classmethod
    def from_name(cls, name: str) -> "Chunk | None":
        match = _NAME.fullmatch(name)
        if match is None:
            return None
        stream, start, count, age = map(int, match.groups())
        return cls(stream, start, count, age)

    @property
    def name(self) -> str:
        return f"stream{self.stream:03}-at{self.start:09}-frames{self.count}-age{self.age}.chunk"

    @property
    def end(self) -> int:
        return self.start + self.count

    def extend(self, frames: PackedFrames, room: int) -> None:
        """Adds frames to an open chunk that will never hold more than `room`."""
        if self.unwritten is None:
            small = [key for key, value in frames.spec.items() if not is_large(*value)]
            columns: dict = {key: [] for key in frames.spec} | allocate(frames.spec, small, room)
            self.unwritten = PackedFrames(frames.spec, columns)
        rows = slice(self.count, self.count + len(frames))
        for key, column in frames.columns.items():
            self.unwritten.columns[key][rows] = column
        self.count = rows.stop


@dataclass
class Stream:
    chunks: list[Chunk] = field(default_factory=list)  # by position; only the last can be open
    floor: int = 0  # positions below this are evicted
    end: int = 0  # the position of the next frame
    age: int = 0  # the age of the chunk that the next frame continues

    @property
    def unbroken(self) -> bool:
        """Whether the next frame will follow a stored one."""
        return bool(self.chunks) and self.chunks[-1].end == self.end

    def runs(self) -> list[tuple[int, int]]:
        """The (start, end) positions of each stretch without a break."""
        runs: list[tuple[int, int]] = []
        for chunk in self.chunks:
            if runs and runs[-1][1] == chunk.start:
                runs[-1] = (runs[-1][0], chunk.end)
            else:
                runs.append((max(chunk.start, self.floor), chunk.end))
        return runs

    def live_frames(self, chunk: Chunk) -> int:
        return chunk.end - max(chunk.start, self.floor)

    def locate(self, start: int, length: int) -> Iterator[tuple[Chunk, int, int]]:
        """The (chunk, first row, rows) that make up a stretch within one run."""
        index = bisect_right(self.chunks, start, key=lambda chunk: chunk.start) - 1
        while length:
            chunk = self.chunks[index]
            count = min(length, chunk.end - start)
            yield chunk, start - chunk.start, count
            start, length, index = start + count, length - count, index + 1

    def holds(self, start: int, length: int) -> bool:
        return any(low <= start and start + length <= high for low, high in self.runs())
