"""A frame's labels, as the proposals and the slots of one family learn from them."""

from typing import NamedTuple

import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Observation
from perception_driving.networks.objects.families import (
    Family,
    half_turn,
    pick,
    reach,
    to_axes,
    unit,
)

_MOST_OBJECTS = 96  # of one family in a frame; those with the fewest lidar points are left out
_LEAST_HITS = 3  # an object with fewer lidar points cannot be told from anything else
_CENTRE_TOLERANCE_M = 0.6  # a small object's box that is this far off is worth 1/e


class Truth(NamedTuple):
    """Every field is (B, K, ...) float32, with a last axis of 1 for a single number."""

    centre: tf.Tensor
    yaw: tf.Tensor
    half_size: tf.Tensor
    velocity: tf.Tensor
    timed: tf.Tensor  # 1 if the velocity is known
    classes: tf.Tensor  # 1 for its own among the family's
    counted: tf.Tensor  # 1 if it is to be found
    ignored: tf.Tensor  # 1 if finding it is neither right nor wrong
    visible: tf.Tensor  # 1 if this frame's scan shows it

    @classmethod
    def of(cls, frame: Observation, family: Family, view: BirdsEye) -> "Truth":
        table = frame[keys.OBJECTS]
        indices = [float(keys.CLASSES.index(name)) for name in family.classes]
        own = tf.reduce_any(table[..., keys.OBJECT_CLASS, None] == indices, -1)
        wanted = (table[..., keys.VEHICLE_PRESENT] > 0) & (
            own | (table[..., keys.OBJECT_IGNORE] > 0)
        )
        merit = tf.where(wanted, table[..., keys.VEHICLE_LIDAR_HITS], -1.0)
        merit, rows = tf.math.top_k(merit, min(_MOST_OBJECTS, table.shape[1]))
        table, present = pick(table, rows), tf.cast(merit[..., None] >= 0, tf.float32)
        centre, yaw, half_size = tf.split(table[..., keys.VEHICLE_BOX], [2, 1, 2], -1)
        heeded = (1 - table[..., keys.OBJECT_IGNORE, None]) * labelled_at(frame, centre, view)
        return cls(
            centre,
            yaw,
            tf.maximum(half_size, 0.1),
            table[..., keys.VEHICLE_VELOCITY],
            1 - table[..., keys.OBJECT_VELOCITY_UNKNOWN, None],
            tf.cast(table[..., keys.OBJECT_CLASS, None] == indices, tf.float32),
            present * heeded,
            present * (1 - heeded),
            tf.cast(merit[..., None] >= _LEAST_HITS, tf.float32),
        )

    def under(self, places: tf.Tensor, margin: float) -> "Truth":
        """For each of (B, N, 2) places, the object there. Where there is none, no flag is set."""
        out = reach(places, self.centre, self.yaw, self.half_size + margin)
        out += 1e3 * (1 - self.counted - self.ignored)[:, None, :, 0]
        table = pick(tf.concat(self, -1), tf.argmin(out, -1, tf.int32))
        found = Truth(*tf.split(table, [x.shape[-1] for x in self], -1))
        on = tf.cast(tf.reduce_min(out, -1, True) < 1, tf.float32)
        return found._replace(counted=found.counted * on, ignored=found.ignored * on)

    def misfit(
        self, family: Family, centre: tf.Tensor, yaw: tf.Tensor, log_size: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """For a box on each object: an error to learn from, and a worth in 0..1 for its score."""
        offset = tf.abs(to_axes(centre - self.centre, unit(self.yaw)))
        turn = tf.abs(half_turn(yaw - self.yaw))
        stretch = _sum(tf.abs(log_size - tf.math.log(self.half_size / family.half_size)))
        if not family.by_overlap:
            distance = _sum(tf.square(offset)) / _CENTRE_TOLERANCE_M**2
            return _sum(offset) + 0.25 * stretch + 0.15 * turn, tf.exp(-distance)
        half = tf.exp(log_size) * family.half_size
        shared = tf.minimum(half + self.half_size - offset, 2 * tf.minimum(half, self.half_size))
        shared = _area(tf.nn.relu(shared))
        # The IoU of parallel boxes, lowered by about what the turn between them costs.
        iou = shared / (_area(2 * half) + _area(2 * self.half_size) - shared) / (1 + 1.3 * turn)
        error = _sum(offset / self.half_size) + stretch + turn
        return error, tf.clip_by_value((iou - 0.25) / 0.5, 0.0, 1.0)


def labelled_at(frame: Observation, places: tf.Tensor, view: BirdsEye) -> tf.Tensor:
    """(B, N, 1): 1 where objects are labelled. Outside the window they never are."""
    row = (view.obs_range - view.d_behind - places[..., 0]) / view.obs_range
    column = places[..., 1] / view.obs_range + 0.5
    inside = tf.cast(tf.maximum(tf.abs(row - 0.5), tf.abs(column - 0.5)) < 0.5, tf.float32)
    if keys.LABELLED not in frame:
        return inside[..., None]
    size = frame[keys.LABELLED].shape[1]
    i, j = (tf.cast(tf.clip_by_value(x * size, 0, size - 1), tf.int32) for x in (row, column))
    region = pick(tf.reshape(frame[keys.LABELLED], [-1, size**2, 1]), i * size + j)
    return inside[..., None] * tf.cast(region > 0, tf.float32)


def _sum(x: tf.Tensor) -> tf.Tensor:
    return x[..., :1] + x[..., 1:]


def _area(sides: tf.Tensor) -> tf.Tensor:
    return sides[..., :1] * sides[..., 1:]
