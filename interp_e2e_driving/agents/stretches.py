"""Batches that walk along stretches: many windows that follow each other in the replay."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.replay_buffer import Draw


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
        self._stretches: dict[int, tuple[int, Trajectory]] = {}

    def __call__(self, number: int) -> Trajectory:
        visit, group = divmod(number, self._groups)
        rows = [self._window(group * self._batch_size + r, visit) for r in range(self._batch_size)]
        return tf.nest.map_structure(lambda *parts: np.concatenate(parts), *rows)

    def _window(self, row: int, visit: int) -> Trajectory:
        # Adding the row staggers the restarts, so that every batch has about as many.
        count, position = divmod(visit + row, self._windows)
        if row not in self._stretches or self._stretches[row][0] != count:
            stretch = self._sample(1, self._windows * self._length, Draw.STRETCH, row, count)
            step_type = stretch.step_type.copy()
            step_type[:, 0] = ts.StepType.FIRST
            self._stretches[row] = count, stretch._replace(step_type=step_type)
        frames = slice(position * self._length, (position + 1) * self._length)
        return tf.nest.map_structure(lambda x: x[:, frames], self._stretches[row][1])
