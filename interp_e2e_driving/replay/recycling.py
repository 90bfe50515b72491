"""Large arrays whose memory is used again. The system zeroes new memory, which costs a copy."""

import math
import weakref
from collections import deque

import numpy as np

_LEAST_BYTES = 1_000_000  # the allocator itself recycles less
_KEPT = 16  # blocks that wait; the oldest gives way


class Recycler:
    """Memory is handed out again only when its array, and every view of that, has gone."""

    def __init__(self) -> None:
        self._free: deque[np.ndarray] = deque(maxlen=_KEPT)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        """As `np.empty`. Call it from one thread at a time."""
        size = math.prod(shape) * dtype.itemsize
        if size < _LEAST_BYTES:
            return np.empty(shape, dtype)
        block = self._block(size)
        root = np.frombuffer(block.data, dtype)  # every view has this as its base
        weakref.finalize(root, self._free.append, block).atexit = False
        return root.reshape(shape)

    def _block(self, size: int) -> np.ndarray:
        for _ in range(len(self._free)):
            if len(block := self._free.popleft()) == size:
                return block
            self._free.append(block)
        return np.empty(size, np.uint8)
