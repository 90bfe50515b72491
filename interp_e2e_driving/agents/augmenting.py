"""Lets an agent change its model's batches at random, before they reach the training step."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.replay_buffer import Draw
from interp_e2e_driving.agents.stretches import Place
from interp_e2e_driving.replay import Frames


class Augment(Protocol):
    """Changes one window in place: its observations, and the actions that follow, all (T, ...).

    `stretch` gives the same numbers for every window of a stretch, and `window` new ones.
    """

    @property
    def added(self) -> Mapping[str, np.ndarray]:
        """The observations that the replay lacks, and the value that each frame starts with."""

    def __call__(
        self,
        frames: Frames,
        action: np.ndarray,
        stretch: np.random.Generator,
        window: np.random.Generator,
    ) -> None: ...


def augmented(
    batch: Trajectory, augment: Augment, seed: int, places: Sequence[Place]
) -> Trajectory:
    """Takes over a (B, T, ...) NumPy batch. The result is a function of the arguments alone."""
    outer, action = batch.step_type.shape, batch.action.copy()
    observation = {name: np.ascontiguousarray(x) for name, x in batch.observation.items()}
    for name, value in augment.added.items():
        observation[name] = np.broadcast_to(value, (*outer, *value.shape)).copy()
    for index, (row, stretch, window) in enumerate(places):
        generators = (
            np.random.default_rng([seed, Draw.AUGMENT, row, stretch, n]) for n in (0, window + 1)
        )
        augment({name: x[index] for name, x in observation.items()}, action[index], *generators)
    return batch._replace(observation=observation, action=action)
