"""Turns the pilot's plan into an acceleration and a steering angle. It has no weights."""

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys, rules
from interp_e2e_driving.environments.driving.world import RED
from perception_driving.networks.pilot import speeds
from perception_driving.networks.pilot.head import Plan

STANDING_MPS = 0.3
_STATIONS_M = np.array(keys.PATH_STATIONS_M, np.float32)
_AIM_M, _AIM_S = 3.0, 0.3  # it steers at the point this far along the path, and this long ahead
_SLOWEST_MPS = 0.5  # a lower target means to stand
_HOLDING_MPS2 = -3.0
_BOLDEST_MPS = 4.0  # impatience alone takes the ego no faster
_CALMING_M = 2.0  # of driving, over which impatience falls by a factor of e
_AT_RED = 0.15  # the share of the time at a red light that counts as waiting


def steering(path: tf.Tensor, speed: tf.Tensor) -> tf.Tensor:
    """(N, 1) share of full lock, left positive: the arc through a point ahead (pure pursuit)."""
    ahead = tf.minimum(_AIM_M + _AIM_S * speed, _STATIONS_M[-1])
    shares = tf.nn.relu(1 - tf.abs(ahead - _STATIONS_M) / (_STATIONS_M[1] - _STATIONS_M[0]))
    aim = tf.reduce_sum(shares[..., None] * path, 1)
    curvature = 2 * aim[:, 1:] / tf.maximum(tf.reduce_sum(tf.square(aim), -1, True), 1.0)
    return -tf.atan(curvature * rules.WHEELBASE_M) / rules.FULL_LOCK_RAD


def acceleration(
    logits: tf.Tensor, speed: tf.Tensor, impatience: tf.Tensor, caution: float
) -> tf.Tensor:
    """(N, 1) m/s² towards a speed that the target reaches with a belief of `caution`.

    Most frames at rest are followed by another, so an imitator may never be sure enough to start.
    With `impatience`, from 0 up, an ever smaller belief in going is enough.
    """
    shares = tf.nn.softmax(logits)
    bold = speeds.quantile(shares, 1 - caution * tf.exp(-impatience))
    target = tf.maximum(speeds.quantile(shares, 1 - caution), tf.minimum(bold, _BOLDEST_MPS))
    stopping = tf.minimum(-speed / speeds.RESPONSE_S, _HOLDING_MPS2)
    return tf.where(target < _SLOWEST_MPS, stopping, (target - speed) / speeds.RESPONSE_S)


def waited(before: tf.Tensor, plan: Plan, speed: tf.Tensor, seconds: float) -> tf.Tensor:
    """(N, 1) seconds of standing, after a further step. Driving on wears them off."""
    red = tf.nn.softmax(plan.signal)[:, RED, None]
    gained = seconds * (1 - (1 - _AT_RED) * red)
    return tf.where(
        speed < STANDING_MPS, before + gained, before * tf.exp(-speed * seconds / _CALMING_M)
    )
