"""Rolls sequences of actions forward from one state of a perception model."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.networks.noise import Noise
from perception_driving.filtering import Perception, SceneFilter, advanced
from perception_driving.utils.tracker import Tracker


@dataclass(frozen=True)
class Future:
    """What T actions lead to. What a model does not foresee is None."""

    frames: list[Perception]  # after each action, in the frame of the ego at that time
    path: np.ndarray | None  # (T, 3): the ego's x, y and yaw, as seen from where it started
    rewards: np.ndarray | None  # (T,): each step's, if the episode has lasted until then
    endings: np.ndarray | None  # (T,): the chance that the step ends it, likewise

    @property
    def survival(self) -> np.ndarray | None:
        """(T,): the chance that the episode is still running after each step."""
        return None if self.endings is None else np.cumprod(1 - self.endings)


class Imagination:
    """`scene_filter` must take any number of rows."""

    def __init__(self, scene_filter: SceneFilter) -> None:
        self._filter = scene_filter

        def sampled(state: Tensors, action: tf.Tensor, seed: tf.Tensor) -> Tensors:
            return scene_filter.model.imagine(state, action, Noise(seed))

        self._sampled = tf.function(sampled, autograph=False, reduce_retracing=True)

    def __call__(
        self, state: Tensors, actions: np.ndarray, seed: int | None, tracks: Tracker | None = None
    ) -> list[Future]:
        """From a state with one row, for (N, T, A) actions. No `seed` gives the likeliest.

        Each future continues a copy of `tracks`.
        """
        model, (count, length) = self._filter.model, actions.shape[:2]
        state = {name: tf.repeat(x, count, 0) for name, x in state.items()}
        steps = []
        for t in range(length):
            if seed is None:
                state = self._filter.imagine(state, actions[:, t])
            else:
                state = self._sampled(state, actions[:, t], np.array([seed, t]))
            steps.append(self._filter.read(state))
        futures = []
        for outputs in zip(*steps, strict=True):
            tracker = copy.deepcopy(tracks) or Tracker(model.view.step_seconds, model.tracking)
            frames = [self._filter.perception(step, tracker) for step in outputs]
            motions, *outcomes = (_series(outputs, n) for n in ("motion", "reward", "ending"))
            futures.append(Future(frames, None if motions is None else path_of(motions), *outcomes))
        return futures


def path_of(motions: np.ndarray) -> np.ndarray:
    """The (T, 3) poses that (T, 3) steps of the ego lead to."""
    poses = [np.zeros((1, 3))]
    for motion in motions:
        poses.append(advanced(poses[-1], motion[None]))
    return np.concatenate(poses[1:])


def _series(steps: tuple[dict[str, Any], ...], name: str) -> np.ndarray | None:
    return np.stack([step[name] for step in steps]) if name in steps[0] else None
