"""The baseline: a PIXOR-style detector that sees one frame and remembers nothing."""

from typing import Any

import tensorflow as tf

from interp_e2e_driving.networks.latent_model import (
    Loss,
    Observation,
    Tensors,
    Window,
    split_time,
)
from interp_e2e_driving.networks.layers import Dense
from interp_e2e_driving.networks.noise import Noise
from perception_driving.networks.grid.base import BirdsEyeModel


class SingleFrameModel(BirdsEyeModel):
    """The grid model's encoder and heads, with one more block in place of the recurrence."""

    has_dynamics = False

    def __init__(self, *args: Any, blocks: int = 1, **options: Any) -> None:
        super().__init__(*args, blocks=blocks + 1, **options)
        self._road = Dense(self._width, self._patch**2, gain=0.3)

    def initial_state(self, batch_size: int) -> Tensors:
        return {
            "grid": tf.zeros([batch_size, self._grid.size, self._grid.size, self._width]),
            "road": tf.zeros([batch_size, self._image.size, self._image.size]),
        } | self._initial_belief(batch_size)

    def observe(
        self,
        state: Tensors,
        observation: Observation,
        action: tf.Tensor,
        first: tf.Tensor,
        noise: Noise | None = None,
    ) -> Tensors:
        grid, summary = self._encoder(observation, tf.float32)
        state = {"grid": grid, "road": self._to_image(self._road(grid))[..., 0]}
        if self._places is None:
            return state
        rows = tf.shape(grid)[0]
        return state | self._places.correct(
            self._initial_belief(rows), summary, tf.zeros([rows, 3])
        )

    def imagine(
        self,
        state: Tensors,
        action: tf.Tensor,
        noise: Noise | None = None,
        odometry: tf.Tensor | None = None,
    ) -> Tensors:
        """With no dynamics, its best guess is that nothing changes."""
        return state

    def perceive(self, state: Tensors) -> Tensors:
        return {name: x for name, x in super().perceive(state).items() if name != "velocities"}

    def loss(
        self, window: Window, noise: Noise, carry: Tensors, dtype: tf.DType = tf.float32
    ) -> Loss:
        grids, summaries = self._encode(window, dtype)
        roads = self._to_image(self._road(grids))[..., 0]
        terms = self._head_losses(self._head_features(grids), roads, summaries, window)
        for prefix in self._box_heads:
            del terms[f"{prefix}velocity"]  # one frame does not show it
        states, length = {"grid": tf.cast(grids, tf.float32), "road": roads}, window.first.shape[1]
        return Loss(terms, carry, {name: split_time(x, length) for name, x in states.items()})
