"""A sequential latent model whose state is a bird's-eye grid that moves with the ego."""

import logging
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.settings import DrivingSettings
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
from perception_driving.networks.forecast.forecaster import STARTS, Forecaster
from perception_driving.networks.forecast.objects import listed
from perception_driving.networks.frames import only_where, recorded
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
_PACE_LIMIT = 20.0  # on how many times longer or shorter than the usual one a step counts as
_LEAST_SLOTS, _SLOTS_PER_M = 12, 0.375  # objects in a forecast, for each metre of `obs_range`
_WANTED_HORIZON_S = 3.0
_LOG = logging.getLogger(__name__)
_FORECASTER = "forecaster_"  # starts the names of what it carries from window to window
relu = tf.nn.relu


class GridModel(BirdsEyeModel):
    """Beside `grid` and `road`, a state has `global` (B, 32) and the last step's `motion` (B, 3).

    With `interval` among the inputs it also has `pace` (B, 1): how many usual steps the last took.

    Args:
        latent_size: stochastic numbers in each cell.
        kl_weight: the loss for each nat that a frame adds to the state.
        blackout_rate: the chance, at each training frame, that camera and lidar are withheld for
            up to 10 frames. The heads are still trained there, which teaches the prior to predict.
        reads_action: whether the action reaches the scene. A driver who brakes for a vehicle gives
            that label away, so perception turns this off. The action then only predicts the ego's
            motion in a forecast, and without `odometry` among the inputs it is never read.
        forecasts: whether it learns to imagine seconds ahead, with rewards and endings. Its
            `Forecaster` then gives an imagined state's motion, boxes and road.
    """

    label_names = (*BirdsEyeModel.label_names, "odometry")

    def __init__(
        self,
        *args: Any,
        latent_size: int = 32,
        kl_weight: float = 1e-5,
        blackout_rate: float = 0.025,
        reads_action: bool = True,
        forecasts: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(*args, **options)
        self._kl_weight, self._blackout_rate = kl_weight, blackout_rate
        self.reads_action, self.forecasts = reads_action, forecasts
        self._measured, self._paced = (n in self.input_names for n in ("odometry", keys.INTERVAL))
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
        if self._paced:  # a gain and a shift on the prediction; at zero, every step is alike
            self._pace = tf.Variable(tf.zeros([2, width]), name="pace")
        slots = min(
            max(_LEAST_SLOTS, round(self.view.obs_range * _SLOTS_PER_M)), self._grid.size**2
        )
        self._forecaster = Forecaster(slots, self.action_size, self._image) if forecasts else None

    def initial_state(self, batch_size: int) -> Tensors:
        state = self._blank(batch_size) | self._initial_belief(batch_size)
        return state | (self._forecaster.blank(batch_size) if self._forecaster else {})

    def initial_carry(self, batch_size: int) -> Tensors:
        starts = self._forecaster.initial_carry(batch_size) if self._forecaster else {}
        carry = self._blank(batch_size) | {"blind_for": tf.zeros([batch_size])}
        return carry | {_FORECASTER + name: x for name, x in starts.items()}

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
        pace = self._pace_of(observation.get(keys.INTERVAL))
        if self._measured:
            motion = self._measured_motion(state, observation, pace)
        else:
            motion = self._predict_motion(state, action, pace)
        new, _ = self._step(state, action, motion, pace, noise, features, summary)
        if self._forecaster:
            candidates = self._candidates(self._head_features(new["grid"]))
            objects = listed(candidates, self._forecaster.slots)
            seconds = self._seconds(pace, action)
            new |= self._forecaster.observe(state, objects, new["road"], motion, seconds)
        if self._places is None:
            return new
        return new | self._places.correct(self._places.move(state, motion), summary, motion)

    def imagine(
        self,
        state: Tensors,
        action: tf.Tensor,
        noise: Noise | None = None,
        odometry: tf.Tensor | None = None,
        interval: tf.Tensor | None = None,
    ) -> Tensors:
        """The step takes `interval` (B, 1) seconds, or else as long as the last one."""
        pace = self._last_pace(state) if interval is None else self._pace_of(interval)
        motion, foreseen = odometry if self._measured else None, {}
        if self._forecaster:
            seconds = self._seconds(pace, action)
            foreseen = self._forecaster.imagine(state, action, seconds, noise, motion)
            motion = foreseen["motion"]
        elif motion is None:
            motion = self._predict_motion(state, action, pace)
        new = self._step(state, action, motion, pace, noise)[0] | foreseen
        return new if self._places is None else new | self._places.move(state, motion)

    def features(self, state: Tensors) -> tf.Tensor:
        return tf.concat([super().features(state), state["global"], self._rates(state)], -1)

    def perceive(self, state: Tensors) -> Tensors:
        seen = super().perceive(state) | {"motion": state["motion"]}
        if self._places is not None:
            usual = state["motion"] / self._last_pace(state)
            seen["speed"] = tf.norm(usual[:, :2], axis=-1) / self.view.step_seconds
        if self._forecaster and "elapsed" in state:  # the states that heads learn from lack it
            return self._forecaster.overlaid(seen, state)
        return seen

    def loss(
        self, window: Window, noise: Noise, carry: Tensors, dtype: tf.DType = tf.float32
    ) -> Loss:
        """Means over the frames. The window goes on from `carry`, unless its frame is a first."""
        length = window.first.shape[1]
        features, summaries = self._encode(window, dtype)
        seen = zip(
            *(tf.unstack(split_time(x, length), axis=1) for x in (features, summaries)), strict=True
        )
        state = {name: x for name, x in carry.items() if not name.startswith(_FORECASTER)}
        starts = {n.removeprefix(_FORECASTER): x for n, x in carry.items() if n not in state}
        state["grid"], blind_for = tf.cast(state["grid"], dtype), state.pop("blind_for")
        steps, divergences, motion_errors = [], [], []
        for t, (feature, summary) in enumerate(seen):
            first, action = window.first[:, t], window.action[:, t]
            state = {name: where_rows(first, tf.zeros([], x.dtype), x) for name, x in state.items()}
            blind_for = tf.where(first, 0.0, self._next_blackout(blind_for, noise))
            frame = {name: x[:, t] for name, x in window.observation.items()}
            pace = self._pace_of(frame.get(keys.INTERVAL))
            guess = self._predict_motion(state, action, pace)
            motion = self._measured_motion(state, frame, pace) if self._measured else guess
            state, divergence = self._step(
                state, action, motion, pace, noise, feature, summary, blind_for <= 0
            )
            # A stretch may start at speed, which nothing before its first frame could foretell.
            error = where_rows(first, 0.0, guess - frame["odometry"]) / (pace * self._motion_scale)
            motion_errors.append(only_where(recorded(frame, "odometry"), error))
            steps.append(state)
            divergences.append(divergence)
        states = {name: tf.stack([step[name] for step in steps], 1) for name in state}
        grids, roads = merge_time(states["grid"]), merge_time(states["road"])
        heads = self._head_features(grids)
        terms = self._head_losses(heads, roads, summaries, window)
        terms["kl"] = (
            self._kl_weight * tf.add_n(divergences) / tf.cast(tf.size(window.first), tf.float32)
        )
        terms["motion"] = _MOTION_WEIGHT * tf.reduce_mean(tf.abs(tf.stack(motion_errors)))
        carry = state | {"grid": tf.cast(state["grid"], tf.float32), "blind_for": blind_for}
        if self._forecaster:
            objects = listed(self._candidates(tf.cast(heads, tf.float32)), self._forecaster.slots)
            frames = states | {"objects": split_time(objects, length)}
            seconds = self._seconds(
                self._pace_of(window.observation.get(keys.INTERVAL)), window.action
            )
            own, starts = self._forecaster.loss(
                window, seconds, noise, starts, frames, blind_for <= 0
            )
            terms |= own
            carry |= {_FORECASTER + name: x for name, x in starts.items()}
        return Loss(terms, carry, states | {"grid": tf.cast(states["grid"], tf.float32)})

    def note_task(self, task: DrivingSettings) -> None:
        if self._forecaster:
            self._forecaster.note_task(task)

    def check_windows(self, length: int, in_a_row: int) -> None:
        taught_s = min(in_a_row - 1, STARTS) * length * self.view.step_seconds
        if self.forecasts and taught_s < _WANTED_HORIZON_S:
            _LOG.warning(
                "The forecaster learns only %.1f s ahead. For %g s, raise windows_per_stretch, "
                "train_eval.sequence_length or replay_buffer_capacity.",
                taught_s,
                _WANTED_HORIZON_S,
            )

    def _blank(self, batch_size: int) -> Tensors:
        return {
            "grid": tf.zeros([batch_size, self._grid.size, self._grid.size, self._width]),
            "road": tf.zeros([batch_size, self._image.size, self._image.size]),
            "global": tf.zeros([batch_size, _GLOBAL_SIZE]),
            "motion": tf.zeros([batch_size, 3]),
        } | ({"pace": tf.zeros([batch_size, 1])} if self._paced else {})

    def _seconds(self, pace: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        """(..., 1): how long each action lasts."""
        return self.view.step_seconds * pace * tf.ones_like(action[..., :1])

    def _next_blackout(self, blind_for: tf.Tensor, noise: Noise) -> tf.Tensor:
        """How many frames, this one included, each row still goes without sensors."""
        draw = noise.uniform(blind_for)
        fresh = tf.math.ceil(_LONGEST_BLACKOUT * draw / max(self._blackout_rate, 1e-9))
        starts = (draw < self._blackout_rate) & (blind_for <= 0)
        return tf.where(starts, fresh, relu(blind_for - 1))

    def _pace_of(self, interval: tf.Tensor | None) -> tf.Tensor:
        """(B, 1): how many usual steps fit into `interval`; or just 1, if that is no input."""
        if interval is None or not self._paced:
            return tf.ones([])
        return tf.clip_by_value(interval / self.view.step_seconds, 1 / _PACE_LIMIT, _PACE_LIMIT)

    def _last_pace(self, state: Tensors) -> tf.Tensor:
        return tf.where(state["pace"] > 0, state["pace"], 1.0) if self._paced else tf.ones([])

    def _rates(self, state: Tensors) -> tf.Tensor:
        """(B, 3): the ego's last speed, slip and turn, as shares of the typical ones."""
        return state["motion"] / (self._last_pace(state) * self._motion_scale)

    def _measured_motion(self, state: Tensors, frame: Observation, pace: tf.Tensor) -> tf.Tensor:
        """The odometry. Where a frame has none, the ego goes on as it did."""
        if (known := recorded(frame, "odometry")) is None:
            return frame["odometry"]
        return where_rows(known, frame["odometry"], state["motion"] * pace / self._last_pace(state))

    def _predict_motion(self, state: Tensors, action: tf.Tensor, pace: tf.Tensor) -> tf.Tensor:
        """The speed changes from the last step's; slip and turn grow with the distance driven."""
        if not (self.reads_action or self._measured):  # this motion then moves the scene
            action = tf.zeros_like(action)
        last = self._rates(state)
        change, gain, slip, turn = tf.split(self._motion(state["global"], last, action), 4, -1)
        forward = last[:, :1] * (1 + 0.1 * pace * gain) + 0.2 * pace * change
        return tf.concat([forward, forward * slip, forward * turn], -1) * pace * self._motion_scale

    def _step(
        self,
        state: Tensors,
        action: tf.Tensor,
        motion: tf.Tensor,
        pace: tf.Tensor,
        noise: Noise | None,
        features: tf.Tensor | None = None,
        summary: tf.Tensor | None = None,
        sensed: tf.Tensor | None = None,
    ) -> tuple[Tensors, tf.Tensor]:
        """The next state and its KL term: the posterior's with `features`, else the prior's."""
        dtype = state["grid"].dtype
        action = action if self.reads_action else tf.zeros_like(action)
        known = tf.concat([state["global"], motion / (pace * self._motion_scale), action], -1)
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
        expected = self._predict(remembered)
        if self._paced:
            change = tf.cast(tf.math.log(pace)[..., None] * self._pace, dtype)[:, None, None]
            expected += expected * change[..., 0, :] + change[..., 1, :]
        expected = relu(expected + context)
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
        } | ({"pace": pace} if self._paced else {})
        return new, divergence + grid_divergence
