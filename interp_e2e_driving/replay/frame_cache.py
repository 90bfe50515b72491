"""Decoded frames in memory, from which a batch is one copy for each key."""

from collections.abc import Sequence

import numpy as np

from interp_e2e_driving.replay.decoding import in_shares
from interp_e2e_driving.replay.frames import Frames, Spec, allocate, value_bytes
from interp_e2e_driving.replay.recycling import Recycler

_STREAM_BITS = 24
_TAG_BYTES = 8
_MOST_FRAMES = 2**24


class FrameCache:
    """Each frame has one slot, and of two frames that share it the newer one stays.

    So it ends up with the newest frames that fit, and a replay that is larger does not churn it.
    Memory is taken as slots are filled. Frames are named by arrays of streams and positions.
    """

    def __init__(self, spec: Spec, budget_bytes: int, threads: int = 1) -> None:
        frame_bytes = sum(value_bytes(*value) + _TAG_BYTES for value in spec.values())
        self._spec, self._size = spec, min(budget_bytes // frame_bytes, _MOST_FRAMES)
        self._values: Frames = {}
        self._tags: Frames = {}  # which frame each slot holds; 0 is none
        self._streams, self._threads = 1, threads
        self._memory = Recycler()

    def take(
        self, streams: np.ndarray, positions: np.ndarray, keys: Sequence[str]
    ) -> tuple[Frames, np.ndarray]:
        """For (B, 1) and (B, T): (B, T, ...) arrays, and which rows are still to fill."""
        held = np.full(len(positions), all(key in self._tags for key in keys) and self._size > 0)
        if held.any():
            slots, tags = self._locate(streams, positions)
            for key in keys:
                held &= (self._tags[key][slots] == tags).all(1)
        batch = {
            key: self._memory.empty(positions.shape + self._spec[key][0], self._spec[key][1])
            for key in keys
        }
        whole = held.all()

        def copy(share: int, shares: int) -> None:
            rows = slice(len(held) * share // shares, len(held) * (share + 1) // shares)
            for key in keys:
                if whole:  # in any other mode, NumPy copies twice
                    self._values[key].take(slots[rows], 0, batch[key][rows], mode="clip")
                else:
                    batch[key][rows][held[rows]] = self._values[key][slots[rows][held[rows]]]

        if held.any():
            in_shares(copy, sum(array.nbytes for array in batch.values()), self._threads)
        return batch, np.flatnonzero(~held)

    def keep(self, streams: np.ndarray, positions: np.ndarray, batch: Frames) -> None:
        """Notes the frames of a batch that `take` began."""
        if not self._size:
            return
        slots, tags = (x.ravel() for x in self._locate(streams, positions))
        newest_first = np.argsort(-tags)
        alone = newest_first[np.unique(slots[newest_first], return_index=True)[1]]
        for key, values in batch.items():
            if key not in self._tags:
                self._values |= allocate(self._spec, [key], self._size)
                self._tags[key] = np.zeros(self._size, np.int64)
            new = alone[tags[alone] > self._tags[key][slots[alone]]]
            self._values[key][slots[new]] = values.reshape(-1, *values.shape[2:])[new]
            self._tags[key][slots[new]] = tags[new]

    def _locate(self, streams: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slots and tags. The streams interleave, so those that grow alike never collide."""
        if (count := int(streams.max()) + 1) > self._streams:
            self._streams, self._tags = count, {k: np.zeros_like(x) for k, x in self._tags.items()}
        slots = (positions * self._streams + streams) % self._size
        return slots, (positions << _STREAM_BITS) + streams + 1
