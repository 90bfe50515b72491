"""From a bird's-eye state, the sensors and the route's guidance to a path, a signal and a speed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Head, Observation, Tensors, Window, merge_time
from interp_e2e_driving.networks.layers import Dense, Mlp, asinh, leaky_relu
from perception_driving.networks.pilot import speeds
from perception_driving.networks.pilot.senses import Corridor, Sight, Traffic, flat

SENSED = ("camera", "lidar")  # it reads these itself, besides the model's state
_STATIONS_M = np.array(keys.PATH_STATIONS_M, np.float32)
_STRAIGHT = np.stack([_STATIONS_M, 0 * _STATIONS_M], -1)
_STATION_WEIGHTS = (1 / (_STATIONS_M + 2)) / np.sum(1 / (_STATIONS_M + 2))  # the near ones steer
_TARGET_MARKS_M = np.array([6, 8, 10, 13, 16, 20, 25, 32], np.float32)
_SPEED_MARKS_MPS = np.array([0.3, 1, 2, 3, 4, 5, 6, 7, 8], np.float32)
_LINE_MARKS_M = np.array([-1, 0, 1, 2, 3, 5, 7, 10, 14, 20], np.float32)
_LINE_SCALE_M = 4.0  # a line's distance is learned as asinh(metres / this), so finely when near
_SIGNAL_KINDS = 5  # red, amber, green, a stop sign, none
_NEAR_LINE_M = 25.0
_WEIGHTS = {"path": 4.0, "speed": 2.0, "signal": 2.0, "line": 2.0}


class Plan(NamedTuple):
    path: tf.Tensor  # (N, 12, 2) m in the ego frame, as `keys.EXPERT_PATH`
    speed: tf.Tensor  # (N, classes) logits over `speeds.CLASSES_MPS`
    signal: tf.Tensor  # (N, 5) logits: red, amber, green, a stop sign, or no line in range
    line: tf.Tensor  # (N, 1) m from the front bumper to that line


class Pilot(Head):
    """Learns the expert's path and target speed, and what the next signal shows.

    The speed is decided last, from the predicted signal and from what lies on the predicted path.
    It has no memory of its own, with which it could learn to repeat its last choice.

    Args:
        camera: the picture's shape.
        cruise: m/s that the expert drives on a free road.
    """

    label_names = (keys.EXPERT_PATH, keys.EXPERT_ACTION, keys.SIGNAL, *keys.GUIDANCE)

    def __init__(self, model: Any, camera: Sequence[int], cruise: float, width: int) -> None:
        super().__init__(model)
        self.training_dtype, self._cruise = tf.float32, cruise
        state, view, half = model.initial_state(1), model.view, width // 2
        _, rows, columns, channels = state["grid"].shape
        self._sight, self._traffic = Sight(camera, half), Traffic()
        self._corridor = Corridor(BirdsEye(state["road"].shape[1], view.obs_range, view.d_behind))
        self._cells, self._scene = Dense(channels, 6), Dense(6 * rows * columns, half // 2)
        known = self._sight.size + half // 2 + state["global"].shape[1]
        known += 6 + len(_TARGET_MARKS_M) + len(keys.COMMANDS)
        self._trunk = Dense(known, width, gain=1.4)
        self._path = Mlp(width, [width], 2 * len(_STATIONS_M), gain=0.1)
        self._signal = Mlp(width + self._sight.size, [half], _SIGNAL_KINDS + 1, gain=0.1)
        deciding = half // 2 + self._corridor.size + self._traffic.size + len(_STATIONS_M)
        deciding += _SIGNAL_KINDS * (1 + len(_LINE_MARKS_M)) + len(_SPEED_MARKS_MPS)
        self._context = Dense(width, half // 2, gain=0.5)
        self._speed = Mlp(deciding, [width, half], len(speeds.CLASSES_MPS), gain=0.1)

    def plan(
        self, model: Any, state: Tensors, observation: Observation, dtype: tf.DType = tf.float32
    ) -> Plan:
        """Of `observation` it reads `SENSED` and `keys.GUIDANCE`."""
        sight, speed = self._sight(observation["camera"], dtype), observation["speed"]
        scene = leaky_relu(self._scene(flat(self._cells(state["grid"]))))
        known = [sight, scene, state["global"], *_guidance(observation)]
        trunk = leaky_relu(self._trunk(tf.concat(known, -1)))
        path = _STRAIGHT + tf.cumsum(tf.reshape(self._path(trunk), [-1, len(_STATIONS_M), 2]), 1)
        signal, line = tf.split(self._signal(trunk, sight), [_SIGNAL_KINDS, 1], -1)
        line = _LINE_SCALE_M * tf.sinh(tf.clip_by_value(line + 1, -6.0, 6.0))

        way, kinds = tf.stop_gradient(path), tf.stop_gradient(tf.nn.softmax(signal))
        nearer = tf.sigmoid(_LINE_MARKS_M - tf.stop_gradient(line))
        logits = self._speed(
            self._context(trunk),
            self._corridor(observation["lidar"], way),
            self._traffic(model.perceive(state), way, speed),
            asinh(way[..., 1] / 2),
            2 * kinds,
            2 * flat(kinds[:, :, None] * nearer[:, None]),
            tf.tanh(speed - _SPEED_MARKS_MPS) / 2,
        )
        return Plan(path, logits, signal, line)

    def loss(self, model: Any, states: Tensors, window: Window) -> Tensors:
        frames = {name: merge_time(x) for name, x in window.observation.items()}
        state = {name: merge_time(x) for name, x in states.items()}
        given = {name: frames[name] for name in (*SENSED, *keys.GUIDANCE)}
        plan = self.plan(model, state, given, self.training_dtype)
        shown, metres = frames[keys.SIGNAL][:, :-1], frames[keys.SIGNAL][:, -1]
        any_line = tf.reduce_sum(shown, -1)
        kinds = tf.concat([shown, 1 - any_line[:, None]], -1)
        heeded = tf.where(metres > _NEAR_LINE_M, 0.2, 1.0)  # a far lamp may not show yet
        wish = frames[keys.EXPERT_ACTION][:, :1]
        line_error = tf.asinh(plan.line[:, 0] / _LINE_SCALE_M) - tf.asinh(metres / _LINE_SCALE_M)
        path_error = tf.reduce_sum(tf.abs(plan.path - frames[keys.EXPERT_PATH]), -1)
        errors = {
            "path": tf.reduce_sum(path_error * _STATION_WEIGHTS, -1),
            "speed": speeds.speed_loss(plan.speed, frames["speed"], wish, self._cruise),
            "signal": heeded * tf.nn.softmax_cross_entropy_with_logits(kinds, plan.signal),
            "line": heeded * any_line * tf.abs(line_error),
        }
        return {f"pilot_{n}": _WEIGHTS[n] * tf.reduce_mean(x) for n, x in errors.items()}


def _guidance(observation: Observation) -> list[tf.Tensor]:
    point = observation["target_point"]
    metres = tf.norm(point, axis=-1, keepdims=True)
    bearing = point / tf.maximum(metres, 1.0)
    return [
        tf.tanh(point / 20) * 3,
        asinh(point[:, 1:]),
        2 * bearing,
        asinh(20 * bearing[:, 1:]),  # small bearings keep the lane
        tf.tanh((metres - _TARGET_MARKS_M) / 3),
        2 * observation["command"],
    ]
