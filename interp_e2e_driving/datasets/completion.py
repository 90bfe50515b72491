"""Gives frames that were stored without the newer observations their obvious values."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from interp_e2e_driving.datasets.description import Description
from interp_e2e_driving.environments.driving import keys, objects
from interp_e2e_driving.environments.driving.observations import observation_space
from interp_e2e_driving.replay import OBSERVATION, WHOLE, Frames, ReplayStore, Span


class Completed:
    """A replay in which everything is labelled, and recorded unless its description says no."""

    capacity = None

    def __init__(self, store: ReplayStore, stored: Description) -> None:
        self.store, self._stored = store, stored
        self.description = completed(stored)
        names = self.description.observations.keys() - stored.observations.keys()
        self._added = sorted(OBSERVATION + name for name in names)

    def episode_spans(self) -> list[Span]:
        return self.store.episode_spans()

    def digest(self) -> bytes:
        return self.store.digest()

    def num_windows(self, length: int) -> int:
        return self.store.num_windows(length)

    def read(self, span: Span, keys: Sequence[str] | None = None) -> Frames | None:
        frames = self.store.read(span, self._to_read(keys))
        return frames and self._complete(frames, keys)

    def sample(
        self,
        batch_size: int,
        length: int,
        rng: np.random.Generator,
        keys: Sequence[str] | None,
        part: slice = WHOLE,
    ) -> Frames:
        frames = self.store.sample(batch_size, length, rng, self._to_read(keys), part)
        return self._complete(frames, keys)

    def _to_read(self, wanted: Sequence[str] | None) -> list[str] | None:
        if wanted is None:
            return None
        needed = ["step_type", *(key for key in wanted if key not in self._added)]
        added = {key.removeprefix(OBSERVATION) for key in wanted if key in self._added}
        if keys.OBJECTS in added:
            needed.append(OBSERVATION + keys.VEHICLES)
        if keys.RECORDED in added and "camera" in self._stored.blank:
            needed.append(OBSERVATION + "camera")
        return list(dict.fromkeys(needed))

    def _complete(self, frames: Frames, wanted: Sequence[str] | None) -> Frames:
        wanted = [*frames, *self._added] if wanted is None else wanted
        return {key: frames[key] if key in frames else self._make(key, frames) for key in wanted}

    def _make(self, key: str, frames: Frames) -> np.ndarray:
        name, stored = key.removeprefix(OBSERVATION), self._stored
        shape, dtype = self.description.observations[name]
        if name == keys.OBJECTS:
            return objects.from_vehicles(frames[OBSERVATION + keys.VEHICLES], shape[0])
        values = np.ones((*frames["step_type"].shape, *shape), dtype)
        if name == keys.INTERVAL:
            assert stored.task
            values *= stored.task["dt"] * stored.task["action_repeat"]
        if name == keys.RECORDED:
            values *= objects.recorded(roadmap="roadmap" not in stored.blank)
            if "camera" in stored.blank:  # which the first release said of one missing picture
                pictured = frames[OBSERVATION + "camera"].any((-3, -2, -1))
                values[..., keys.RECORDED_FLAGS.index("camera")] = pictured
        return values


def completed(stored: Description) -> Description:
    """With the observations that `Completed` adds."""
    task = stored.driving_task()
    if task is None:
        return stored
    names = [keys.INTERVAL, keys.LABELLED, keys.RECORDED]
    names += [keys.OBJECTS] if keys.VEHICLES in stored.observations else []
    boxes = observation_space(dataclasses.replace(task, obs_channels=tuple(names)))
    added = {name: [list(b.shape or ()), np.dtype(b.dtype).name] for name, b in boxes.items()}
    return dataclasses.replace(stored, observations=added | stored.observations)
