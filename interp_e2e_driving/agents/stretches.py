"""Batches that walk along stretches: many windows that follow each other in the replay."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer, Draw

_ALIGNMENT = 64  # bytes


class Place(NamedTuple):
    """Where one row of a batch is."""

    row: int  # among the rows of all groups
    stretch: int  # how many came before it in that row
    window: int  # how many came before it in that stretch


class StretchSampler:
    """Row r of batch n + groups continues row r of batch n, until its stretch ends.

    A model can so learn a memory of seconds from windows of a few frames. The groups take turns
    so that successive batches are unlike each other. A stretch's first frame is marked as an
    episode's first, which restarts the row's state.
    """

    def __init__(
        self,
        sample: Callable[..., Trajectory],
        batch_size: int,
        length: int,
        windows: int,
        groups: int,
    ) -> None:
        """`sample` is called as `ChunkReplayBuffer.sample` is."""
        self._sample, self._batch_size, self._length = sample, batch_size, length
        self._windows, self._groups = windows, groups
        self._stretches: dict[int, tuple[int, Callable[[slice], Trajectory]]] = {}

    def __call__(self, number: int) -> Trajectory:
        rows = [self._window(place) for place in self.places(number)]
        return tf.nest.map_structure(_joined, *rows)

    def places(self, number: int) -> list[Place]:
        """For each row of batch `number`."""
        visit, group = divmod(number, self._groups)
        rows = range(group * self._batch_size, (group + 1) * self._batch_size)
        # Adding the row staggers the restarts, so that every batch has about as many.
        return [Place(row, *divmod(visit + row, self._windows)) for row in rows]

    def _window(self, place: Place) -> Trajectory:
        row, count, position = place
        if row not in self._stretches or self._stretches[row][0] != count:
            self._stretches[row] = count, self._draw(Draw.STRETCH, row, count)
        frames = slice(position * self._length, (position + 1) * self._length)
        window = self._stretches[row][1](frames)
        step_type = window.step_type.copy()
        if position == 0:
            step_type[:, 0] = ts.StepType.FIRST
        return window._replace(step_type=step_type)

    def _draw(self, *number: int) -> Callable[[slice], Trajectory]:
        """What gives the frames of a new stretch."""
        stretch = self._sample(1, self._windows * self._length, *number)
        return lambda frames: tf.nest.map_structure(lambda x: x[:, frames], stretch)


class LazyStretchSampler(StretchSampler):
    """Decodes each window only when it is due, for frames whose stretches would fill the memory.

    It finds a stretch again by repeating its draw, so the replay must not change.

    Args:
        preferring: (n, merit), as the trainer's. The n are judged by what `labels` gives of them.
        sizes: `StretchSampler`'s.
    """

    def __init__(
        self,
        buffer: ChunkReplayBuffer,
        labels: ChunkReplayBuffer,
        preferring: tuple[int, Callable[[Trajectory], Any]],
        *sizes: int,
    ) -> None:
        super().__init__(labels.sample, *sizes)
        self._buffer, self._preferring = buffer, preferring

    def _draw(self, *number: int) -> Callable[[slice], Trajectory]:
        (tries, merit), steps = self._preferring, self._windows * self._length
        if tries > 1:
            numbers = [(*number, attempt) for attempt in range(tries)]
            number = max(numbers, key=lambda one: merit(self._sample(1, steps, *one))[0])
        return lambda frames: self._buffer.sample_part(steps, frames, *number)


def _joined(*rows: np.ndarray) -> np.ndarray:
    """Concatenates them at an aligned address, where TensorFlow takes an array without a copy."""
    size = sum(row.nbytes for row in rows)
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    batch = memory[-memory.ctypes.data % _ALIGNMENT :][:size].view(rows[0].dtype)
    return np.concatenate(rows, out=batch.reshape(-1, *rows[0].shape[1:]))
