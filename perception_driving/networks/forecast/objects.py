"""Boils a detection head's many candidates down to a few objects, and follows how those move."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.networks.latent_model import Tensors
from perception_driving.networks.forecast.planar import inside, turned

_CANDIDATES_EACH = 10  # about as many points lie on a car
_REACH_M = np.array([1.5, 0.6, 0.8], np.float32)  # centres this near are one object, by class
_BACKING_MPS = 1.0  # what moves backwards faster than this was taken the wrong way round
_GATE_M = 1.5  # between an object, and where the one that it continues was expected
_FAINTEST = 0.15  # a weaker detection is not continued
MEMORIES_S = np.array([0.2, 0.45, 1.0], np.float32)  # over which an object's motion is averaged
_WIDTHS = [1, 3, 2, 2, 1, 1, 3 * len(MEMORIES_S)]
COLUMNS = sum(_WIDTHS)
_PAST = sum(_WIDTHS[-2:])  # the last columns, which `followed` fills


class Objects(NamedTuple):
    """The columns of a (..., K, COLUMNS) list, in the frame of the ego that saw them."""

    score: tf.Tensor  # (..., K); 0 in an empty slot
    pose: tf.Tensor  # (..., K, 3)
    size: tf.Tensor  # (..., K, 2): half length and half width
    velocity: tf.Tensor  # (..., K, 2) over the ground
    kind: tf.Tensor  # (..., K): an index into `keys.CLASSES`
    age: tf.Tensor  # (..., K, 1): the seconds for which it has been followed
    rates: tf.Tensor  # (..., K, memories, 3): how fast its pose has changed, over the ground

    @classmethod
    def of(cls, rows: tf.Tensor) -> "Objects":
        score, pose, size, velocity, kind, age, rates = tf.split(rows, _WIDTHS, -1)
        rates = tf.stack(tf.split(rates, len(MEMORIES_S), -1), -2)
        return cls(score[..., 0], pose, size, velocity, kind[..., 0], age, rates)


def listed(seen: Tensors, slots: int) -> tf.Tensor:
    """(B, slots, COLUMNS) from `perceive`'s candidates, with no past yet.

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
    score, peaks = tf.math.top_k(scores * (1 - beaten), slots)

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

    kind = tf.cast(tf.gather(kinds, peaks, batch_dims=1), tf.float32)
    rows = tf.concat([score[..., None], centre, yaw, size, velocity, kind[..., None]], -1)
    return tf.pad(rows, [[0, 0], [0, 0], [0, _PAST]])


def followed(
    rows: tf.Tensor, earlier: tf.Tensor, motion: tf.Tensor, seconds: tf.Tensor
) -> tf.Tensor:
    """Gives `listed`'s objects the past of the `earlier` ones that they continue.

    Between the two lie the ego's (B, 3) motion and (B, 1) seconds. The way that a box has come
    tells its speed far better than the detection head does, and its acceleration too.
    """
    now, before = Objects.of(rows), Objects.of(earlier)
    ego, seconds = motion[:, None], seconds[:, None]
    expected = inside(before.pose[..., :2] + before.velocity * seconds, ego)
    gaps = tf.reduce_sum(tf.square(now.pose[:, :, None, :2] - expected[:, None]), -1)
    fits = (before.score[:, None] > _FAINTEST) & (before.kind[:, None] == now.kind[..., None])
    merit = tf.where(fits & (gaps < _GATE_M**2), before.score[:, None] / (1 + gaps), 0.0)
    same = Objects.of(tf.gather(earlier, tf.argmax(merit, -1), batch_dims=1))
    found = tf.cast(tf.reduce_max(merit, -1, keepdims=True) > 0, tf.float32)

    shift = now.pose[..., :2] - inside(same.pose[..., :2], ego)
    turn = tf.sin(2 * (now.pose[..., 2:] + ego[..., 2:] - same.pose[..., 2:])) / 2
    newest = tf.concat([shift, turn], -1) / seconds
    kept = tf.concat([turned(same.rates[..., :2], -ego[..., 2:]), same.rates[..., 2:]], -1)
    age = same.age + seconds
    gain = tf.maximum(1 - tf.exp(-seconds / MEMORIES_S), seconds / age)[..., None]
    rates = tf.concat(tf.unstack(kept + gain * (newest[:, :, None] - kept), axis=2), -1)
    return tf.concat([rows[..., :-_PAST], found * age, found * rates], -1)
