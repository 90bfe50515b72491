"""Draws the next batch while the present one is learned from."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import tensorflow as tf

_WORTH_A_THREAD = 1_000_000  # bytes; a CPU draws a smaller batch sooner than it hands one over
Result = TypeVar("Result")


class Prefetcher:
    """It draws only during an update, and so never races with the collection between two.

    Args:
        draw: gives the NumPy batch for a step.
        device: where batches are sent ahead of time. None leaves them on the host.
    """

    def __init__(self, draw: Callable[[int], Any], device: str | None) -> None:
        self._draw, self._device = draw, device
        self._thread = ThreadPoolExecutor(1, "prefetch")
        self._ready: dict[int, Any] = {}
        self._worthwhile: bool | None = None

    def feed(self, update: Callable[[Any], Result], step: int) -> Result:
        """Calls `update` with the batch of this step."""
        batch = self._ready.pop(step) if step in self._ready else self._draw(step)
        if self._worthwhile is None:
            size = sum(array.nbytes for array in tf.nest.flatten(batch))
            self._worthwhile = self._device is not None or size >= _WORTH_A_THREAD
        if not self._worthwhile:
            return update(batch)
        following = self._thread.submit(self._sent, step + 1)
        try:
            return update(batch)
        finally:
            # A draw that has failed is made again in its own step, which then reports it.
            self._ready = {} if following.exception() else {step + 1: following.result()}

    def _sent(self, step: int) -> Any:
        batch = self._draw(step)
        if self._device is None:
            return batch
        with tf.device(self._device):
            return tf.nest.map_structure(tf.identity, batch)
