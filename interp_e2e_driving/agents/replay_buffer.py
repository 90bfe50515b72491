"""The chunk store behind TF-Agents' `ReplayBuffer` interface."""

import enum
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.replay_buffers import replay_buffer
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.policy_step import PolicyStep
from tf_agents.trajectories.trajectory import Trajectory, from_transition

from interp_e2e_driving.replay import ReplayStore, Windows

Frames = dict[str, np.ndarray]
_STEP_KEYS = ("step_type", "action", "reward", "discount")


class Draw(enum.IntEnum):
    """What a random draw is for. Each purpose has a stream of its own under the run's seed."""

    GET_NEXT, STRETCH, VIDEO, STANDARDIZING, ENCODING, CACHE, AUGMENT = range(7)


def trajectory_spec(time_step_spec: ts.TimeStep, action_spec: tf.TensorSpec) -> Trajectory:
    return from_transition(time_step_spec, PolicyStep(action_spec), time_step_spec)


class ChunkReplayBuffer(replay_buffer.ReplayBuffer):
    """Samples `Trajectory` windows. Only the observations in `data_spec` are decoded.

    Batch number n is a function of the seed, n and the store's contents alone. A stored frame
    holds the action that led to it, so a window of T steps is read from T + 1 frames.
    """

    def __init__(
        self, store: Windows, data_spec: Trajectory, seed: int = 0, discount: float = 1.0
    ) -> None:
        super().__init__(data_spec, store.capacity, stateful_dataset=True)
        self._store, self._seed, self._discount = store, seed, discount
        self.keys = [*_STEP_KEYS, *(f"observation/{name}" for name in data_spec.observation)]
        self._arrivals: Frames | None = None
        self._draws = 0

    def sample(self, batch_size: int, num_steps: int, *number: int) -> Trajectory:
        """NumPy windows (batch_size, num_steps, ...); the same `number` gives the same ones."""
        rng = np.random.default_rng([self._seed, *number])
        return self.trajectory(self._store.sample(batch_size, num_steps + 1, rng, self.keys))

    def sample_part(self, num_steps: int, part: slice, *number: int) -> Trajectory:
        """The steps `part` of `sample(1, num_steps, *number)`. No other frame is decoded."""

        def read(keys: Sequence[str], frames: slice) -> Frames:
            rng = np.random.default_rng([self._seed, *number])
            return self._store.sample(1, num_steps + 1, rng, keys, frames)

        seen = read(self.keys[len(_STEP_KEYS) :], part)
        steps = read(_STEP_KEYS, slice(part.start, part.stop + 1))
        return self._steps(steps, {n: seen[f"observation/{n}"] for n in self.data_spec.observation})

    def dataset(
        self, batch: Callable[[int], Trajectory], outer_shape: tuple[int, ...], start: int = 0
    ) -> tf.data.Dataset:
        """The endless data set of `batch(start)`, `batch(start + 1)` and so on."""
        numbers = tf.data.Dataset.counter(start)
        dataset = numbers.map(lambda n: self._as_tensors(lambda i: batch(int(i)), [n], outer_shape))
        options = tf.data.Options()
        options.autotune.enabled = False  # it would prefetch, which only the caller may decide
        options.experimental_optimization.apply_default_optimizations = False
        return dataset.with_options(options)

    def _as_tensors(
        self, make: Callable[..., Trajectory], args: list[Any], outer_shape: tuple[int | None, ...]
    ) -> Trajectory:
        specs = tf.nest.flatten(self.data_spec)

        def arrays(*values: Any) -> list[np.ndarray]:
            made = zip(tf.nest.flatten(make(*values)), specs, strict=True)
            return [np.asarray(array, spec.dtype.as_numpy_dtype) for array, spec in made]

        tensors = tf.numpy_function(arrays, args, [spec.dtype for spec in specs])
        for tensor, spec in zip(tensors, specs, strict=True):
            tensor.set_shape([*outer_shape, *spec.shape])
        return tf.nest.pack_sequence_as(self.data_spec, tensors)

    def trajectory(self, frames: Frames) -> Trajectory:
        """(B, T) steps from (B, T + 1) stored frames."""
        names = self.data_spec.observation
        return self._steps(frames, {n: frames[f"observation/{n}"][:, :-1] for n in names})

    def _steps(self, frames: Frames, observation: Frames) -> Trajectory:
        step_type = frames["step_type"]
        return Trajectory(
            step_type=step_type[:, :-1],
            observation=observation,
            action=frames["action"][:, 1:],
            policy_info=(),
            next_step_type=step_type[:, 1:],
            reward=frames["reward"][:, 1:],
            discount=frames["discount"][:, 1:] * np.float32(self._discount),
        )

    def _next(self, batch_size: int | None, num_steps: int | None) -> Trajectory:
        self._draws += 1
        batch = self.sample(batch_size or 1, num_steps or 1, Draw.GET_NEXT, self._draws)
        index = (slice(None) if batch_size else 0, slice(None) if num_steps else 0)
        return tf.nest.map_structure(lambda array: array[index], batch)

    def _get_next(
        self,
        sample_batch_size: int | None = None,
        num_steps: int | None = None,
        time_stacked: bool = True,
    ) -> tuple[Any, tuple[()]]:
        shape = tuple(size for size in (sample_batch_size, num_steps) if size)
        batch = self._as_tensors(lambda: self._next(sample_batch_size, num_steps), [], shape)
        if time_stacked or not num_steps:
            return batch, ()
        steps = [
            tf.nest.map_structure(lambda x, t=t: tf.gather(x, t, axis=len(shape) - 1), batch)
            for t in range(num_steps)
        ]
        return tuple(steps), ()

    def _as_dataset(
        self,
        sample_batch_size: int | None = None,
        num_steps: int | None = None,
        sequence_preprocess_fn: Any = None,
        num_parallel_calls: int | None = None,
    ) -> tf.data.Dataset:
        if sequence_preprocess_fn is not None:
            raise NotImplementedError("Map over the data set instead of sequence_preprocess_fn.")
        return tf.data.Dataset.counter().map(lambda _: self._get_next(sample_batch_size, num_steps))

    def _single_deterministic_pass_dataset(self, *args: Any, **kwargs: Any) -> tf.data.Dataset:
        raise NotImplementedError("Use ReplayStore.episodes() to read everything in order.")

    def _gather_all(self) -> Trajectory:
        raise NotImplementedError("The buffer may not fit in memory; use ReplayStore.episodes().")

    def _add_batch(self, items: Trajectory) -> None:
        """Adds one step for each row of `items`; row i goes to stream i."""
        tf.numpy_function(self._append, tf.nest.flatten(items._replace(policy_info=())), [])

    def _append(self, *arrays: np.ndarray) -> None:
        items = tf.nest.pack_sequence_as(self.data_spec, [np.array(array) for array in arrays])
        leaving = {"action": items.action, "reward": items.reward, "discount": items.discount}
        arrivals = self._arrivals or leaving
        for stream, step_type in enumerate(items.step_type):
            frame = {key: values[stream] for key, values in arrivals.items()}
            if step_type == ts.StepType.FIRST or self._arrivals is None:
                frame = {
                    key: np.full_like(value, key == "discount") for key, value in frame.items()
                }
            frame |= {f"observation/{name}": x[stream] for name, x in items.observation.items()}
            frame["step_type"] = step_type
            self._replay.append(stream, {key: np.asarray(x)[None] for key, x in frame.items()})
        self._arrivals = leaving

    def _num_frames(self) -> tf.Tensor:
        return tf.numpy_function(lambda: np.int64(self._store.num_windows(1)), [], tf.int64)

    def _clear(self) -> None:
        self._arrivals = None
        self._replay.clear()

    @property
    def _replay(self) -> ReplayStore:
        if not isinstance(self._store, ReplayStore):
            raise TypeError("A data set cannot be changed.")
        return self._store
