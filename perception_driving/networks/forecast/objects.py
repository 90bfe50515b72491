"""Boils a detection head's many candidates down to a short list of objects."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.networks.latent_model import Tensors

_CANDIDATES_EACH = 10  # about as many points lie on a car
_REACH_M = np.array([1.5, 0.6, 0.8], np.float32)  # centres this near are one object, by class
_BACKING_MPS = 1.0  # what moves backwards faster than this was taken the wrong way round
COLUMNS = 9  # before the latent's features


class Objects(NamedTuple):
    """The columns of a (..., K, COLUMNS + F) list, in the frame of the ego that saw them."""

    score: tf.Tensor  # (..., K); 0 in an empty slot
    pose: tf.Tensor  # (..., K, 3)
    size: tf.Tensor  # (..., K, 2): half length and half width
    velocity: tf.Tensor  # (..., K, 2) over the ground
    kind: tf.Tensor  # (..., K): an index into `keys.CLASSES`
    latent: tf.Tensor  # (..., K, F): the features that it was detected in

    @classmethod
    def of(cls, rows: tf.Tensor) -> "Objects":
        score, pose, size, velocity, kind, latent = tf.split(rows, [1, 3, 2, 2, 1, -1], -1)
        return cls(score[..., 0], pose, size, velocity, kind[..., 0], latent)


def listed(seen: Tensors, features: tf.Tensor, slots: int) -> tf.Tensor:
    """(B, slots, COLUMNS + F) from `perceive`'s candidates, and the (B, G, G, F) heads' features.

    A candidate that no better one lies near becomes an object, and takes its neighbours' mean.
    """
    count = min(_CANDIDATES_EACH * slots, seen["scores"].shape[1])
    scores, best = tf.math.top_k(seen["scores"], count)
    boxes, velocities = (tf.gather(seen[n], best, batch_dims=1) for n in ("boxes", "velocities"))
    kinds = tf.gather(seen["classes"], best, batch_dims=1) if "classes" in seen else 0 * best
    gaps = tf.reduce_sum(tf.square(boxes[:, :, None, :2] - boxes[:, None, :, :2]), -1)
    reach = tf.gather(_REACH_M[: len(keys.CLASSES)] ** 2, kinds)
    near = tf.cast((gaps <= reach[..., None]) & (kinds[..., None] == kinds[:, None]), tf.float32)
    beaten = tf.reduce_max(near * np.tri(count, k=-1, dtype=np.float32), -1)
    score, peaks = tf.math.top_k(scores * (1 - beaten), min(slots, count))

    weights = tf.gather(near, peaks, batch_dims=1) * tf.square(scores)[:, None] + 1e-12
    weights /= tf.reduce_sum(weights, -1, keepdims=True)
    yaw = boxes[..., 2:3]
    turns = [tf.cos(2 * yaw), tf.sin(2 * yaw), tf.cos(yaw), tf.sin(yaw)]
    values = tf.concat([boxes[..., :2], boxes[..., 3:], velocities, *turns], -1)
    mean = tf.reduce_sum(weights[..., None] * values[:, None], 2)  # a GPU's matmul would round
    centre, size, velocity, axis, heading = tf.split(mean, 5, -1)
    yaw = tf.atan2(axis[..., 1:], axis[..., :1]) / 2
    facing = heading + velocity / _BACKING_MPS
    backwards = tf.cos(yaw) * facing[..., :1] + tf.sin(yaw) * facing[..., 1:] < 0
    yaw = tf.where(backwards, tf.where(yaw > 0, yaw - np.pi, yaw + np.pi), yaw)

    cells = tf.reshape(features, [-1, features.shape[1] * features.shape[2], features.shape[3]])
    cell = tf.gather(best, peaks, batch_dims=1) // 4 % cells.shape[1]  # each has four candidates
    kind = tf.cast(tf.gather(kinds, peaks, batch_dims=1), tf.float32)
    latent = tf.gather(cells, cell, batch_dims=1)
    rows = tf.concat([score[..., None], centre, yaw, size, velocity, kind[..., None], latent], -1)
    return tf.pad(rows, [[0, 0], [0, slots - rows.shape[1]], [0, 0]])
