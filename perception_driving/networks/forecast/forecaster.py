"""Imagines the seconds after a frame, and learns that from the windows that follow it."""

import numpy as np
import tensorflow as tf
from gymnasium import spaces

from interp_e2e_driving.environments.driving import keys, rules
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.networks.latent_model import Tensors, Window, merge_time, where_rows
from interp_e2e_driving.networks.noise import Noise
from perception_driving.networks.forecast.ego import EgoDynamics
from perception_driving.networks.forecast.lane import LaneForecast
from perception_driving.networks.forecast.objects import COLUMNS, Objects, followed
from perception_driving.networks.forecast.outcome import Outcome
from perception_driving.networks.forecast.planar import moved
from perception_driving.networks.forecast.road import RoadForecast
from perception_driving.networks.forecast.traffic import TrafficForecast
from perception_driving.networks.frames import recorded

HORIZON_S = 3.25  # the longest that is taught
STARTS = 8  # earlier frames that each row of a batch is predicted from: one for each window
_ROAD_STARTS = 3  # of those, how many a step's road is predicted from
_SAME_OBJECT_M = 1.5  # between a detection and the true box that it is taken for
# No weight is shared with the filter, so this only keeps them from ruling the gradient's clipping.
_WEIGHT = 0.05
_START = ("start_objects", "start_road", "start_speed")
_FORESEEN = ("scores", "boxes", "velocities")
_NO_LIMIT = 1000.0


class Forecaster(tf.Module):
    """It adds to a state the last frame's `start_objects`, `start_road` and `start_speed`.

    `elapsed` is the time since then, `path` the ego's pose as seen from there,
    `strayed` the chance that this has left the lane, and `luck` chooses among the futures.

    Args:
        slots: how many objects are carried ahead.
    """

    def __init__(self, slots: int, action_size: int, window: BirdsEye) -> None:
        super().__init__()
        self.slots, self._window = slots, window
        self._ego, self._outcome = EgoDynamics(action_size), Outcome(action_size, window)
        self._traffic, self._road = TrafficForecast(window), RoadForecast(window)
        self._lane = LaneForecast(window)
        widest = _NO_LIMIT * np.array([[-1] * action_size, [1] * action_size], np.float32)
        self._action_range = tf.Variable(widest, trainable=False, name="action_range")
        self._lane_limit = tf.Variable(_NO_LIMIT, trainable=False, name="lane_limit")

    def note_task(self, task: DrivingSettings) -> None:
        """Keeps the rules by which the simulator clips an action, and ends an episode."""
        self._lane_limit.assign(task.out_lane_thres if task.routes is None else _NO_LIMIT)
        if isinstance(space := rules.action_space(task), spaces.Box):
            self._action_range.assign(np.stack([space.low, space.high]))

    def blank(self, *rows: int) -> Tensors:
        shapes = {"luck": [self.slots, 3], "foreseen": [self.slots, 8]}
        shapes |= {"reward": [], "ending": [], "strayed": []}
        return self._blank(*rows) | {n: tf.zeros([*rows, *shape]) for n, shape in shapes.items()}

    def observe(
        self,
        state: Tensors,
        objects: tf.Tensor,
        road: tf.Tensor,
        motion: tf.Tensor,
        seconds: tf.Tensor,
    ) -> Tensors:
        """Its part of the state at a frame, after a step of `motion` and (B, 1) `seconds`."""
        since = moved(state["path"], motion), state["elapsed"] + seconds
        speed = speed_of(motion, seconds)
        return {name: tf.zeros_like(state[name]) for name in self.blank(0)} | {
            "start_objects": followed(objects, state["start_objects"], *since),
            "start_road": road,
            "start_speed": speed,
            "speed": speed,
        }

    def imagine(
        self,
        state: Tensors,
        action: tf.Tensor,
        seconds: tf.Tensor,
        noise: Noise | None,
        odometry: tf.Tensor | None,
    ) -> Tensors:
        """Its part of the next state, with the `motion` and `road` of that step."""
        new, luck = {name: state[name] for name in _START}, state["luck"]
        fresh = state["elapsed"][:, 0] == 0
        new["luck"] = luck if noise is None else where_rows(fresh, noise.normal(luck), luck)
        action = tf.clip_by_value(action, self._action_range[0], self._action_range[1])
        speed, motion = self._ego(state["speed"], action, seconds)
        if odometry is not None:
            speed, motion = speed_of(odometry, seconds), odometry
        path, elapsed = moved(state["path"], motion), state["elapsed"] + seconds
        objects, road = Objects.of(new["start_objects"]), new["start_road"]
        intents = self._traffic.intents(objects, road, new["start_speed"])
        ways = self._traffic.ways(objects, intents, elapsed, path)
        foreseen = self._traffic.foreseen(objects, ways, new["luck"], elapsed, path)
        new |= Outcome.expected(self._outcome(road, path, elapsed, speed, action, foreseen))
        outside = self._lane.chance_outside(self._lane.lines(road), path, self._lane_limit)
        new["strayed"] = tf.maximum(state["strayed"], outside)
        strays = (new["strayed"] - state["strayed"]) / (1.001 - state["strayed"])
        new["ending"] += (1 - new["ending"]) * strays
        scores, boxes, velocities = (foreseen[name] for name in _FORESEEN)
        new["foreseen"] = tf.concat([scores[..., None], boxes, velocities], -1)
        new |= {"path": path, "elapsed": elapsed, "speed": speed, "motion": motion}
        return new | {"road": self._road(road, path)}

    def overlaid(self, seen: Tensors, state: Tensors) -> Tensors:
        """`seen`, with the foreseen objects in place of its candidates in the imagined rows."""
        scores, boxes, velocities = tf.split(state["foreseen"], [1, 5, 2], -1)
        foreseen = {"scores": scores[..., 0], "boxes": boxes, "velocities": velocities}
        if "classes" in seen:
            foreseen["classes"] = tf.cast(Objects.of(state["start_objects"]).kind, tf.int32)
        imagined, room = state["elapsed"][:, 0] > 0, seen["scores"].shape[1] - self.slots
        for name, x in foreseen.items():
            padded = tf.pad(x, [[0, 0], [0, room], [0, 0]][: x.shape.rank])
            foreseen[name] = where_rows(imagined, padded, seen[name])
        return seen | foreseen | {name: state[name] for name in ("reward", "ending")}

    def initial_carry(self, rows: int) -> Tensors:
        """The last frames of the windows before, and how far the ego has come since each."""
        labels = {"ids": [self.slots], "real": [self.slots], "usable": []}
        return self._blank(rows, STARTS) | {
            name: tf.zeros([rows, STARTS, *shape]) for name, shape in labels.items()
        }

    def loss(
        self,
        window: Window,
        seconds: tf.Tensor,
        noise: Noise,
        carry: Tensors,
        frames: Tensors,
        sensed: tf.Tensor,
    ) -> tuple[Tensors, Tensors]:
        """Predicts each frame from each carried start. Gives the terms, and the next carry.

        Args:
            seconds: (B, T, 1): each step's.
            frames: (B, T, ...) `objects`, `road` and `motion`, as `observe` takes them.
            sensed: (B,): whether the last frame had its sensors, and so may be a start.
        """
        labels, (rows, length) = window.observation, window.first.shape
        table = labels[keys.OBJECTS if keys.OBJECTS in labels else keys.VEHICLES]
        starts = {name: merge_time(x) for name, x in carry.items()}
        steps, terms = self._drive(window, seconds, starts)

        # From here on, there is a row for each row of the batch, start and frame.
        def of_frames(x: tf.Tensor) -> tf.Tensor:
            return merge_time(tf.repeat(x, STARTS, 0))

        def of_starts(x: tf.Tensor) -> tf.Tensor:
            return tf.repeat(x, length, 0)

        path, elapsed, usable = (merge_time(steps[n]) for n in ("path", "elapsed", "usable"))
        road, found = starts["start_road"], Objects.of(starts["start_objects"])
        intents = of_starts(self._traffic.intents(found, road, starts["start_speed"]))
        objects = Objects(*map(of_starts, found))
        ways = self._traffic.ways(objects, intents, elapsed, path)
        truth = _whereabouts(carry["ids"], table)
        real = of_starts(starts["real"])
        # Where labels end, an object without one may well be there.
        counts = of_frames(_is_all_labelled(window))[:, None] | (real * truth[..., 0] > 0)
        each = self._traffic.errors(objects, ways, path, truth, real)
        errors = {"traffic": tf.reduce_sum(tf.where(counts, each, 0.0), -1)}
        plain = tf.cast(of_frames(_is_plain(window)), tf.float32)
        if "state" in labels:
            lines, left_m = of_starts(self._lane.lines(road)), of_frames(labels["state"][..., 0])
            errors["lane"] = plain * self._lane.errors(lines, path, left_m)
        if window.reward is not None:
            luck = tf.zeros_like(objects.pose)
            foreseen = self._traffic.foreseen(objects, ways, luck, elapsed, path)
            speed = of_frames(speed_of(labels["odometry"], seconds))
            logits = self._outcome(road, path, elapsed, speed, of_frames(window.action), foreseen)
            outcomes = Outcome.errors(logits, of_frames(window.reward), of_frames(window.terminal))
            errors |= {name: plain * x for name, x in outcomes.items()}
        terms |= {name: tf.reduce_mean(usable * x) for name, x in errors.items()}
        ends = {name: tf.reshape(x[:, -1], carry[name].shape) for name, x in steps.items()}
        if "road" in labels:
            terms["road"] = self._road_error(window, carry["start_road"], ends, noise)

        newest = self.blank(rows) | {"start_objects": carry["start_objects"][:, 0]}
        for t in range(length):
            newest["start_objects"] = where_rows(window.first[:, t], 0.0, newest["start_objects"])
            objects_now, road_now, motion = (
                frames[name][:, t] for name in ("objects", "road", "motion")
            )
            newest = self.observe(newest, objects_now, road_now, motion, seconds[:, t])
        newest |= _identified(Objects.of(newest["start_objects"]), table[:, -1])
        newest["speed"] = speed_of(labels["odometry"], seconds)[:, -1]
        newest["usable"] = tf.cast(sensed & _goes_on(window)[:, -1], tf.float32)
        carry = {
            name: tf.stop_gradient(tf.concat([newest[name][:, None], x[:, :-1]], 1))
            for name, x in (carry | ends).items()
        }
        return {f"forecast_{name}": _WEIGHT * x for name, x in terms.items()}, carry

    def _blank(self, *rows: int) -> Tensors:
        shapes = {
            "start_objects": [self.slots, COLUMNS],
            "start_road": [self._window.size] * 2,
            "start_speed": [1],
            "speed": [1],
            "path": [3],
            "elapsed": [1],
        }
        return {name: tf.zeros([*rows, *shape]) for name, shape in shapes.items()}

    def _drive(
        self, window: Window, seconds: tf.Tensor, starts: Tensors
    ) -> tuple[Tensors, Tensors]:
        """Each start's (B·starts, T, ...) steps, and the ego's terms.

        The path follows the odometry. The speed follows the actions alone, from the start on.
        """
        odometry, plain = window.observation["odometry"], tf.cast(_is_plain(window), tf.float32)
        goes_on = tf.cast(_goes_on(window), tf.float32)
        parts = window.action, odometry, seconds, goes_on, plain
        state = {name: starts[name] for name in ("path", "elapsed", "speed", "usable")}
        steps, errors = [], []
        for action, measured, took, going, known in zip(
            *(tf.unstack(tf.repeat(x, STARTS, 0), axis=1) for x in parts), strict=True
        ):
            speed, motion = self._ego(state["speed"], action, took)
            elapsed = state["elapsed"] + took
            usable = state["usable"] * going * tf.cast(elapsed[:, 0] <= HORIZON_S, tf.float32)
            path = moved(state["path"], measured)
            state = {"path": path, "elapsed": elapsed, "speed": speed, "usable": usable}
            steps.append(state)
            # Squared, so that the rare hard braking outweighs the noise of all the steady driving.
            error = (motion - measured)[:, 0] / took[:, 0]
            errors.append(usable * known * (tf.sqrt(1 + tf.square(error)) - 1))
        steering = self._ego.steering_error(*map(merge_time, (window.action, odometry, seconds)))
        terms = {
            "speed": tf.reduce_mean(tf.stack(errors)),
            "steering": tf.reduce_mean(merge_time(plain * goes_on) * steering),
        }
        return {name: tf.stack([step[name] for step in steps], 1) for name in state}, terms

    def _road_error(
        self, window: Window, roads: tf.Tensor, ends: Tensors, noise: Noise
    ) -> tf.Tensor:
        """Of the window's last frame, from some usable starts."""
        usable = ends["usable"]
        _, some = tf.math.top_k(usable + noise.uniform(usable), _ROAD_STARTS)
        road, path, usable = (
            tf.gather(x, some, batch_dims=1) for x in (roads, ends["path"], usable)
        )
        logits = tf.reshape(self._road(merge_time(road), merge_time(path)), road.shape)
        truth = tf.cast(window.observation["road"][:, -1:], tf.float32)
        if (drawn := recorded(window.observation, "roadmap")) is not None:
            usable *= tf.cast(drawn[:, -1:], tf.float32)
        entropy = tf.reduce_mean(tf.nn.softplus(logits) - logits * truth, [2, 3])
        return tf.reduce_mean(usable * entropy)


def speed_of(motion: tf.Tensor, seconds: tf.Tensor) -> tf.Tensor:
    """(..., 1) m/s from (..., 3) steps."""
    return tf.sqrt(tf.reduce_sum(tf.square(motion[..., :2]), -1, keepdims=True)) / seconds


def _goes_on(window: Window) -> tf.Tensor:
    """(B, T): the frame follows another, and the way between them is known."""
    measured = recorded(window.observation, "odometry")
    return ~window.first if measured is None else ~window.first & measured


def _is_plain(window: Window) -> tf.Tensor:
    """(B, T): the action is known, which it is not in a real log, or in a warped stretch."""
    known = recorded(window.observation, "action")
    return tf.ones_like(window.first) if known is None else known


def _is_all_labelled(window: Window) -> tf.Tensor:
    """(B, T)."""
    if keys.LABELLED not in window.observation:
        return tf.ones_like(window.first)
    return tf.reduce_min(tf.cast(window.observation[keys.LABELLED], tf.float32), [2, 3, 4]) > 0


def _identified(objects: Objects, table: tf.Tensor) -> Tensors:
    """For each detection, the nearest true object's id, and whether it is near enough."""
    centres = table[:, None, :, keys.VEHICLE_BOX][..., :2]
    gaps = tf.reduce_sum(tf.square(objects.pose[:, :, None, :2] - centres), -1)
    gaps += 1e6 * (1 - table[:, None, :, keys.VEHICLE_PRESENT])
    ids = tf.gather(table[..., keys.VEHICLE_ID], tf.argmin(gaps, -1, tf.int32), batch_dims=1)
    return {"ids": ids, "real": tf.cast(tf.reduce_min(gaps, -1) < _SAME_OBJECT_M**2, tf.float32)}


def _whereabouts(ids: tf.Tensor, table: tf.Tensor) -> tf.Tensor:
    """(B·starts·T, K, 4): whether each of (B, starts, K) ids is in each frame, and its pose."""
    (rows, length), slots = table.shape[:2], ids.shape[-1]
    same = tf.reshape(ids, [rows, 1, -1, 1]) == table[:, :, None, :, keys.VEHICLE_ID]
    same = tf.cast(same, tf.float32) * table[:, :, None, :, keys.VEHICLE_PRESENT]
    poses = tf.gather(table[..., keys.VEHICLE_BOX][..., :3], tf.argmax(same, -1), batch_dims=2)
    found = tf.concat([tf.reduce_max(same, -1, keepdims=True), poses], -1)
    found = tf.reshape(found, [rows, length, STARTS, slots * 4])
    return tf.reshape(tf.transpose(found, [0, 2, 1, 3]), [-1, slots, 4])
