"""A sequential latent model whose state is a bird's-eye grid that moves with the ego."""

from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.networks.latent_model import (
    Loss,
    Observation,
    Tensors,
    Window,
    merge_time,
    split_time,
    where_rows,
)
from interp_e2e_driving.networks.layers import Conv, Dense, Mlp, to_blocks
from interp_e2e_driving.networks.noise import Noise
from perception_driving.networks.grid.base import BirdsEyeModel
from perception_driving.networks.grid.cell import StochasticCell
from perception_driving.networks.grid.encoder import SUMMARY_SIZE
from perception_driving.networks.grid.geometry import move_features, move_image

_GLOBAL_SIZE = 32
_GLOBAL_LATENT = 8
_ROAD_LIMIT = 6.0  # on remembered logits, so that new evidence can still overturn them
_TYPICAL_RATES = np.array([5.0, 0.5, 0.4], np.float32)  # forward and right in m/s, yaw in rad/s
_LONGEST_BLACKOUT = 10  # frames
_MOTION_WEIGHT = 3.0  # of the error in the predicted ego motion
relu = tf.nn.relu


class GridModel(BirdsEyeModel):
    """Beside `grid` and `road`, a state has `global` (B, 32) and the last step's `motion` (B, 3).

    Args:
        latent_size: stochastic numbers in each cell.
        kl_weight: the loss for each nat that a frame adds to the state.
        blackout_rate: the chance, at each training frame, that camera and lidar are withheld for
            up to 10 frames. The heads are still trained there, which teaches the prior to predict.
    """

    label_names = (*BirdsEyeModel.label_names, "odometry")

    def __init__(
        self,
        *args: Any,
        latent_size: int = 32,
        kl_weight: float = 1e-5,
        blackout_rate: float = 0.025,
        **options: Any,
    ) -> None:
        super().__init__(*args, **options)
        self._kl_weight, self._blackout_rate = kl_weight, blackout_rate
        self._motion_scale = _TYPICAL_RATES * np.float32(self.view.step_seconds)
        width, pixels = self._width, self._patch**2
        known = _GLOBAL_SIZE + 3 + self.action_size
        self._motion = Mlp(known, [64], 4, gain=0.1)
        self._predict_global = Dense(known, _GLOBAL_SIZE)
        self._global_evidence = Dense(_GLOBAL_SIZE + SUMMARY_SIZE, _GLOBAL_SIZE, gain=0.3)
        self._global_cell = StochasticCell(_GLOBAL_SIZE, _GLOBAL_SIZE, _GLOBAL_LATENT, _GLOBAL_SIZE)
        self._broadcast = Dense(_GLOBAL_SIZE, width, gain=0.3)
        self._predict = Conv(width + pixels, width, gain=1.4)
        self._compare, self._refine = (
            Dense(2 * width, width, gain=1.4),
            Conv(width, width, gain=0.5),
        )
        self._cell = StochasticCell(width, width, latent_size, width)
        self._road_news = Dense(width, pixels, gain=0.5)
        self._road_kept = Dense(width, 1, gain=0.1, bias=[1.0])

    def initial_state(self, batch_size: int) -> Tensors:
        return self._blank(batch_size) | self._initial_belief(batch_size)

    def initial_carry(self, batch_size: int) -> Tensors:
        return self._blank(batch_size) | {"blind_for": tf.zeros([batch_size])}

    def observe(
        self,
        state: Tensors,
        observation: Observation,
        action: tf.Tensor,
        first: tf.Tensor,
        noise: Noise | None = None,
    ) -> Tensors:
        state = {name: where_rows(first, 0.0, x) for name, x in state.items()}
        action = where_rows(first, 0.0, action)
        features, summary = self._encoder(observation, tf.float32)
        measured = "odometry" in self.input_names
        motion = observation["odometry"] if measured else self._predict_motion(state, action)
        new, _ = self._step(state, action, motion, noise, features, summary)
        if self._places is None:
            return new
        return new | self._places.correct(self._places.move(state, motion), summary, motion)

    def imagine(
        self,
        state: Tensors,
        action: tf.Tensor,
        noise: Noise | None = None,
        odometry: tf.Tensor | None = None,
    ) -> Tensors:
        measured = odometry is not None and "odometry" in self.input_names
        motion = odometry if measured else self._predict_motion(state, action)
        new, _ = self._step(state, action, motion, noise)
        return new if self._places is None else new | self._places.move(state, motion)

    def features(self, state: Tensors) -> tf.Tensor:
        motion = state["motion"] / self._motion_scale
        return tf.concat([super().features(state), state["global"], motion], -1)

    def perceive(self, state: Tensors) -> Tensors:
        seen = super().perceive(state) | {"motion": state["motion"]}
        if self._places is not None:
            seen["speed"] = tf.norm(state["motion"][:, :2], axis=-1) / self.view.step_seconds
        return seen

    def loss(
        self, window: Window, noise: Noise, carry: Tensors, dtype: tf.DType = tf.float32
    ) -> Loss:
        """Means over the frames. The window goes on from `carry`, unless its frame is a first."""
        length = window.first.shape[1]
        frames = {name: merge_time(window.observation[name]) for name in self.input_names}
        features, summaries = self._encoder(frames, dtype)
        seen = zip(
            *(tf.unstack(split_time(x, length), axis=1) for x in (features, summaries)), strict=True
        )
        state = dict(carry) | {"grid": tf.cast(carry["grid"], dtype)}
        blind_for = state.pop("blind_for")
        steps, divergences, motion_errors = [], [], []
        for t, (feature, summary) in enumerate(seen):
            first, action = window.first[:, t], window.action[:, t]
            state = {name: where_rows(first, tf.zeros([], x.dtype), x) for name, x in state.items()}
            blind_for = tf.where(first, 0.0, self._next_blackout(blind_for, noise))
            true_motion, guess = (
                window.observation["odometry"][:, t],
                self._predict_motion(state, action),
            )
            motion = true_motion if "odometry" in self.input_names else guess
            state, divergence = self._step(
                state, action, motion, noise, feature, summary, blind_for <= 0
            )
            # A stretch may start at speed, which nothing before its first frame could foretell.
            motion_errors.append(where_rows(first, 0.0, (guess - true_motion) / self._motion_scale))
            steps.append(state)
            divergences.append(divergence)
        states = {name: tf.stack([step[name] for step in steps], 1) for name in state}
        grids, roads = merge_time(states["grid"]), merge_time(states["road"])
        terms = self._head_losses(grids, roads, summaries, window)
        terms["kl"] = (
            self._kl_weight * tf.add_n(divergences) / tf.cast(tf.size(window.first), tf.float32)
        )
        terms["motion"] = _MOTION_WEIGHT * tf.reduce_mean(tf.abs(tf.stack(motion_errors)))
        carry = state | {"grid": tf.cast(state["grid"], tf.float32), "blind_for": blind_for}
        return Loss(terms, carry, states | {"grid": tf.cast(states["grid"], tf.float32)})

    def _blank(self, batch_size: int) -> Tensors:
        return {
            "grid": tf.zeros([batch_size, self._grid.size, self._grid.size, self._width]),
            "road": tf.zeros([batch_size, self._image.size, self._image.size]),
            "global": tf.zeros([batch_size, _GLOBAL_SIZE]),
            "motion": tf.zeros([batch_size, 3]),
        }

    def _next_blackout(self, blind_for: tf.Tensor, noise: Noise) -> tf.Tensor:
        """How many frames, this one included, each row still goes without sensors."""
        draw = noise.uniform(blind_for)
        fresh = tf.math.ceil(_LONGEST_BLACKOUT * draw / max(self._blackout_rate, 1e-9))
        starts = (draw < self._blackout_rate) & (blind_for <= 0)
        return tf.where(starts, fresh, relu(blind_for - 1))

    def _predict_motion(self, state: Tensors, action: tf.Tensor) -> tf.Tensor:
        """The speed changes from the last step's; slip and turn grow with the distance driven."""
        last = state["motion"] / self._motion_scale
        change, gain, slip, turn = tf.split(self._motion(state["global"], last, action), 4, -1)
        forward = last[:, :1] * (1 + 0.1 * gain) + 0.2 * change
        return tf.concat([forward, forward * slip, forward * turn], -1) * self._motion_scale

    def _step(
        self,
        state: Tensors,
        action: tf.Tensor,
        motion: tf.Tensor,
        noise: Noise | None,
        features: tf.Tensor | None = None,
        summary: tf.Tensor | None = None,
        sensed: tf.Tensor | None = None,
    ) -> tuple[Tensors, tf.Tensor]:
        """The next state and its KL term: the posterior's with `features`, else the prior's."""
        dtype = state["grid"].dtype
        known = tf.concat([state["global"], motion / self._motion_scale, action], -1)
        expected, evidence = relu(self._predict_global(known)), None
        if summary is not None:
            both = tf.concat([expected, tf.cast(summary, tf.float32)], -1)
            evidence = tf.tanh(self._global_evidence(both))
        overall, divergence = self._global_cell(state["global"], expected, evidence, noise, sensed)

        grid = move_features(state["grid"], motion, self._grid)
        road = tf.clip_by_value(
            move_image(state["road"], motion, self._image), -_ROAD_LIMIT, _ROAD_LIMIT
        )
        road = to_blocks(road[..., None], self._patch)
        remembered = tf.concat([grid, tf.cast(road / _ROAD_LIMIT, dtype)], -1)
        context = tf.cast(self._broadcast(overall), dtype)[:, None, None]
        expected = relu(self._predict(remembered) + context)
        if features is not None:
            evidence = relu(self._compare(tf.concat([expected, features], -1)))
            evidence = relu(evidence + self._refine(evidence))
        grid, grid_divergence = self._cell(grid, expected, evidence, noise, sensed)

        kept = tf.sigmoid(tf.cast(self._road_kept(grid), tf.float32))
        road = kept * road + 2 * tf.cast(self._road_news(grid), tf.float32)
        new = {
            "grid": grid,
            "road": self._to_image(road)[..., 0],
            "global": overall,
            "motion": motion,
        }
        return new, divergence + grid_divergence
