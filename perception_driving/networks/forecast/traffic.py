"""Where the objects that were seen will be: a few ways to go for each, and their chances."""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.networks.layers import Dense, asinh
from perception_driving.networks.forecast.objects import MEMORIES_S, Objects
from perception_driving.networks.forecast.planar import (
    depth_in,
    inside,
    outside,
    read_image,
    turned,
)

# How each way starts out, as accelerations in m/s²: on, slower, faster, left and right.
_WAYS = np.array([(0, 0), (-1.5, 0), (1.5, 0), (-0.5, -1.2), (-0.5, 1.2)], np.float32)
_FIRST_ODDS = [1.0, 0.0, 0.0, 0.0, 0.0]
_OUTPUTS = 7  # for each way: along, across and turn, their spreads, and the logit of a hit
_TYPICAL = np.array([1.0, 0.3, 0.1], np.float32)  # of those three, in m and rad after a second
# Where an object looks at the road, in metres ahead of it and to its right.
_FEELERS = np.array([(x, y) for x in (0, 4, 8, 13) for y in (-7, -4, -2, 0, 2, 4, 7)], np.float32)
_TYPICAL_SPEED_MPS = 5.0
_LANE_M, _HEADWAY_M = 1.5, 12.0  # how far aside and ahead a leader counts
_WIDTH = 96
_HIT_OVERLAP = 2 / 3  # of two equal boxes, at an IoU of 0.5
_LEAST_CREDIT = 0.4  # of its score, for an object whose place is anyone's guess
_FAINTEST = 0.1  # a weaker detection teaches nothing
relu = tf.nn.relu


class Ways(NamedTuple):
    """Each object's M ways, in its own frame at the time that it was seen."""

    odds: tf.Tensor  # (N, K, M) logits, which do not depend on the time
    travel: tf.Tensor  # (N, K, M, 3): along, across and turn
    spread: tf.Tensor  # (N, K, M, 3): the mean absolute error to expect
    hit: tf.Tensor  # (N, K, M): the logit of the box then fitting the true one


class TrafficForecast(tf.Module):
    """Predicts any time straight from the last frame, so that no error piles up.

    Only the objects behind the ego are told what it does. Those ahead do not heed it, and a model
    that was told would learn that a car ahead drives off whenever the ego does.
    """

    def __init__(self, window: BirdsEye) -> None:
        super().__init__()
        self._window = window
        self._own = Dense(
            23 + 3 * len(MEMORIES_S) + len(keys.CLASSES) + len(_FEELERS), _WIDTH, gain=1.4
        )
        self._intent = Dense(_WIDTH, _WIDTH, gain=1.4)
        self._odds = Dense(_WIDTH, len(_WAYS), gain=0.1, bias=_FIRST_ODDS)
        self._when = Dense(7, _WIDTH)
        self._course = Dense(_WIDTH, _WIDTH, gain=1.4)
        self._common = Dense(_WIDTH, len(_TYPICAL), gain=0.02)
        self._output = Dense(_WIDTH, len(_WAYS) * _OUTPUTS, gain=0.02)

    def intents(self, objects: Objects, road: tf.Tensor, speed: tf.Tensor) -> tf.Tensor:
        """(N, K, width) from one frame: its objects, its road's logits, and the ego's speed."""
        pose, slots = objects.pose, objects.score.shape[1]
        yaw, velocity = pose[..., 2:], turned(objects.velocity, -pose[..., 2])
        feelers = tf.reshape(outside(_FEELERS, pose[:, :, None]), [-1, slots * len(_FEELERS), 2])
        around = tf.reshape(read_image(road, feelers, self._window), [-1, slots, len(_FEELERS)])
        ego = inside(tf.zeros([2]), pose)
        own_speed, known = _speed(objects), _known(objects)
        steady = tf.pad(own_speed, [[0, 0], [0, 0], [0, 2]])[:, :, None]
        rates = tf.concat([turned(objects.rates[..., :2], -yaw), 5 * objects.rates[..., 2:]], -1)
        own = [
            objects.score[..., None],
            known,
            known * asinh(tf.reshape(rates - steady, [-1, slots, 3 * len(MEMORIES_S)])),
            own_speed / _TYPICAL_SPEED_MPS,
            asinh(velocity - steady[:, :, 0, :2]),
            tf.tanh(own_speed - [0.5, 2.0, 6.0]),
            objects.size - [2.3, 0.95],
            *(tf.cos(yaw), tf.sin(yaw), tf.tanh(5 * tf.sin(yaw))),
            *(pose[..., :2] / 10, tf.tanh(pose[..., 1:2]), ego / 10, tf.tanh(ego[..., 1:])),
            speed[:, None] / _TYPICAL_SPEED_MPS + 0 * yaw,
            _leader(objects, speed),
            tf.one_hot(tf.cast(objects.kind, tf.int32), len(keys.CLASSES)),
            tf.tanh(around / 3) / 2,
        ]
        return self._intent(relu(self._own(tf.concat(own, -1))))

    def ways(
        self, objects: Objects, intents: tf.Tensor, seconds: tf.Tensor, ego: tf.Tensor
    ) -> Ways:
        """(N, 1) `seconds` later, by when the ego has reached the (N, 3) pose `ego`."""
        time, pose = seconds[:, None], objects.pose
        speed = _speed(objects)
        behind = tf.cast(pose[..., :1] < 0, tf.float32)
        lead = tf.concat([ego[:, None, :1] - speed * time, ego[:, None, 1:] + 0 * speed], -1)
        heeded = behind * asinh(lead * [0.5, 1.0, 5.0] / (time + 0.5))
        clock = [x + 0 * speed for x in (time - 1.5, tf.exp(-2 * time), tf.tanh(time - 1.5))]
        when = self._when(tf.concat([*clock, behind, heeded], -1))
        course = relu(self._course(relu(intents + when)))
        outputs = tf.reshape(self._output(course), [-1, pose.shape[1], len(_WAYS), _OUTPUTS])
        time, speed = time[..., None], speed[..., None]
        scale = _TYPICAL * time * (1 + time) / 2
        usual = speed * time * [1.0, 0.0, 0.0] + np.pad(_WAYS, [(0, 0), (0, 1)]) * time**2 / 2
        spread = (scale + 0.2 * _TYPICAL) * tf.exp(1.8 * tf.tanh(outputs[..., 3:6] / 3) - 1.3)
        # One correction for all ways and a slower one for each, or they would soon merge into one.
        travel = usual + scale * (2 * self._common(course)[:, :, None] + outputs[..., :3] / 2)
        return Ways(self._odds(relu(intents)), travel, spread, outputs[..., 6] + 1)

    def foreseen(
        self, objects: Objects, ways: Ways, luck: tf.Tensor, seconds: tf.Tensor, ego: tf.Tensor
    ) -> Tensors:
        """One future, as `perceive` gives it, in the frame of the ego at that time.

        `luck` (N, K, 3) is standard normal, and picks each object's way and its place within it.
        Zeros give the likeliest.
        """
        share = tf.sigmoid(1.702 * luck[..., :1])  # within 0.01 of the normal distribution function
        passed = tf.cumsum(tf.nn.softmax(ways.odds), -1)[..., :-1] < share
        drawn = tf.reduce_sum(tf.cast(passed, tf.int32), -1)
        way = tf.where(luck[..., 0] == 0, tf.argmax(ways.odds, -1, tf.int32), drawn)
        chosen = tf.one_hot(way, len(_WAYS))
        travel, spread = (tf.reduce_sum(chosen[..., None] * x, 2) for x in ways[1:3])
        shift, ego = travel[..., :2] + spread[..., :2] * luck[..., 1:], ego[:, None]
        centre = inside(outside(shift, objects.pose), ego)
        yaw = objects.pose[..., 2] + travel[..., 2] - ego[..., 2]
        mean_velocity = turned(shift, objects.pose[..., 2]) / tf.maximum(seconds[:, None], 1e-3)
        hit = tf.sigmoid(tf.reduce_sum(chosen * ways.hit, -1))
        score = objects.score * (_LEAST_CREDIT + (1 - _LEAST_CREDIT) * hit)
        return {
            "scores": tf.where(self._reach(centre, yaw, objects.size) > 0, score, 0.0),
            "boxes": tf.concat([centre, yaw[..., None], objects.size], -1),
            "velocities": turned(2 * mean_velocity - objects.velocity, -ego[..., 2]),
        }

    def errors(
        self, objects: Objects, ways: Ways, ego: tf.Tensor, truth: tf.Tensor, real: tf.Tensor
    ) -> tf.Tensor:
        """(N, K): how badly the ways explain what came.

        Args:
            truth: (N, K, 4): whether each object is in the ego's window, and its pose there.
            real: (N, K): 1 where the detection was of a true object.
        """
        present, pose, ego = truth[..., :1], objects.pose, ego[:, None]
        shift = inside(outside(truth[..., 1:3], ego), pose)
        turn = truth[..., 3:] + ego[..., 2:] - pose[..., 2:]
        gap = ways.travel - tf.concat([shift, turn], -1)[:, :, None]
        aslant = (gap[..., 2:] + math.pi / 2) % math.pi - math.pi / 2  # either end may be the front
        gap = tf.abs(tf.concat([gap[..., :2], aslant], -1))
        seen = tf.reduce_sum(gap / ways.spread + tf.math.log(ways.spread / _TYPICAL), -1)
        # Of an object that is gone, it is only known that it has left the window.
        centre = inside(outside(ways.travel[..., :2], pose[:, :, None]), ego[:, :, None])
        yaw = ways.travel[..., 2] + (pose - ego)[..., 2:]
        reach = self._reach(centre, tf.stop_gradient(yaw), objects.size[:, :, None])
        gone = relu(reach) / tf.stop_gradient(ways.spread[..., 0] + 0.5)
        cost = tf.where(present > 0, seen, gone) - tf.nn.log_softmax(ways.odds)
        overlap = tf.reduce_prod(relu(1 - gap[..., :2] / (2 * objects.size[:, :, None] + 1e-3)), -1)
        hit = tf.cast(overlap > _HIT_OVERLAP, tf.float32) * present * real[..., None]
        doubt = (tf.nn.softplus(ways.hit) - hit * ways.hit) * tf.cast(reach > 0, tf.float32)
        each = tf.reduce_sum(doubt * tf.stop_gradient(tf.nn.softmax(ways.odds)), -1)
        each -= real * tf.reduce_logsumexp(-cost, -1)
        return tf.where(objects.score > _FAINTEST, each, 0.0)

    def _reach(self, centre: tf.Tensor, yaw: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        """About how many metres a box reaches into the window, past the outermost label cells."""
        cos, sin = tf.abs(tf.cos(yaw)), tf.abs(tf.sin(yaw))
        length, width = size[..., 0], size[..., 1]
        extent = tf.stack([cos * length + sin * width, sin * length + cos * width], -1)
        middle = [self._window.obs_range / 2 - self._window.d_behind, 0.0]
        nearest = relu(tf.abs(centre - middle) - extent) + middle
        return depth_in(nearest, self._window) - self._window.step / 2


def _known(objects: Objects) -> tf.Tensor:
    """(N, K, 1): near 1 once an object has been followed for long enough to trust its rates."""
    return tf.tanh(objects.age / MEMORIES_S[1])


def _speed(objects: Objects) -> tf.Tensor:
    """(N, K, 1): a first guess of each one's speed along its heading."""
    velocity = objects.velocity + _known(objects) * (objects.rates[:, :, 1, :2] - objects.velocity)
    return turned(velocity, -objects.pose[..., 2])[..., :1]


def _leader(objects: Objects, speed: tf.Tensor) -> tf.Tensor:
    """(N, K, 3): how near something is ahead of each object, the ego included, and its speed."""
    places = tf.pad(objects.pose[..., :2], [[0, 0], [0, 1], [0, 0]])
    scores = tf.pad(objects.score, [[0, 0], [0, 1]], constant_values=1.0)
    velocities = tf.concat([objects.velocity, (speed * [1.0, 0.0])[:, None]], 1)
    ahead, aside = tf.unstack(inside(places[:, None], objects.pose[:, :, None]), axis=-1)
    nearness = tf.exp(-tf.abs(ahead) / _HEADWAY_M - tf.square(aside / _LANE_M) / 2)
    nearness *= scores[:, None] * tf.cast(ahead > 1, tf.float32)
    along = turned(velocities[:, None], -objects.pose[:, :, None, 2])[..., 0]
    weights = nearness**2 / (tf.reduce_sum(nearness**2, -1, keepdims=True) + 1e-3)
    pace = tf.reduce_sum(weights * along, -1) / _TYPICAL_SPEED_MPS
    return tf.stack([3 * tf.reduce_max(nearness, -1), tf.reduce_sum(weights, -1), pace], -1)
