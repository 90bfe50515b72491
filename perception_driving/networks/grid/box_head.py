"""The detection head: a score, a box and a velocity from each quarter of a grid cell."""

import numba
import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.networks.layers import Dense
from perception_driving.networks.perception_model import BACKGROUND_LOGIT

# A point regresses: the offset to the centre (2), log size (2), the axis as cos and sin of twice
# the yaw (2), the heading as cos and sin (2), and the velocity (2). The axis is what IoU needs,
# and stays sharp when front and back cannot be told apart.
_REGRESSED = 10
_TYPICAL_HALF_SIZE_M = np.array([2.3, 0.95], np.float32)
_TYPICAL_SPEED_MPS = 5.0
_MARGIN_M = 0.25  # a point this near a box counts as on it, so that no box falls between points
_POINTS_PER_VEHICLE = 3  # room in the targets, for each row of the padded `vehicles` label

# A box's misfit adds up its errors so as to fall about as its IoU does.
_CENTRE_WEIGHT = 2.0
_SIZE_WEIGHT = 0.5
_AXIS_WEIGHT = 0.4
_QUALITY_DECAY = 0.6  # a point's score learns exp(-this × misfit)
_HEADING_WEIGHT = 0.1
_VELOCITY_WEIGHT = 0.6
_POINTS_PER_SCORE_LOSS = 10  # the scores' cross-entropy counts once for this many points of 1 m²


class BoxHead(tf.Module):
    def __init__(self, width: int, grid: BirdsEye) -> None:
        super().__init__()
        fine = BirdsEye(2 * grid.size, grid.obs_range, grid.d_behind).pixel_centres()
        by_cell = fine.reshape(grid.size, 2, grid.size, 2, 2).transpose(0, 2, 1, 3, 4)
        self.points = by_cell.reshape(-1, 2).astype(np.float32)
        self._fineness = max(1, round(1 / (grid.step / 2) ** 2))
        self._scores = Dense(width, 4, gain=0.1, bias=[BACKGROUND_LOGIT] * 4)
        self._regression = Dense(width, 4 * _REGRESSED, gain=0.1)

    def __call__(self, features: tf.Tensor) -> Tensors:
        """`scores`, `boxes` and `velocities` for every point."""
        logits, values = self._outputs(features)
        offset, log_size, axis, heading, velocity = tf.split(values, 5, -1)
        yaw = tf.atan2(axis[..., 1:], axis[..., :1]) / 2
        reversed_ = tf.cos(yaw) * heading[..., :1] + tf.sin(yaw) * heading[..., 1:] < 0
        yaw = tf.where(reversed_, tf.where(yaw > 0, yaw - np.pi, yaw + np.pi), yaw)
        size = _TYPICAL_HALF_SIZE_M * tf.exp(tf.minimum(log_size / 2, 3.0))
        return {
            "scores": tf.sigmoid(logits),
            "boxes": tf.concat([self.points + offset, yaw, size], -1),
            "velocities": velocity * _TYPICAL_SPEED_MPS,
        }

    def targets(self, vehicles: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """For (N, K, 10) labels: the indices (N, M) of points on vehicles, and (N, M, 11) values.

        The values are what each point should regress, then its weight, which is 0 in padding.
        """
        room = _POINTS_PER_VEHICLE * vehicles.shape[1] * self._fineness

        def assign(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            columns = (keys.VEHICLE_PRESENT, keys.VEHICLE_BOX, keys.VEHICLE_VELOCITY)
            return _assign(
                *(np.ascontiguousarray(rows[..., c]) for c in columns), self.points, room
            )

        indices, values = tf.numpy_function(assign, [vehicles], [tf.int32, tf.float32], False)
        shape = [vehicles.shape[0], room]
        return tf.ensure_shape(indices, shape), tf.ensure_shape(values, [*shape, _REGRESSED + 1])

    def loss(self, features: tf.Tensor, indices: tf.Tensor, values: tf.Tensor) -> Tensors:
        """Terms summed over the frames."""
        logits, regression = self._outputs(features)
        rows = indices + tf.range(tf.shape(indices)[0])[:, None] * len(self.points)
        guess = tf.cast(tf.gather(tf.reshape(regression, [-1, _REGRESSED]), rows), tf.float32)
        truth, weight = values[..., :-1], values[..., -1]
        dx, dy, length, width, *others = tf.unstack(guess - truth, axis=-1)
        axis, heading, velocity = (tf.abs(others[i]) + tf.abs(others[i + 1]) for i in (0, 2, 4))
        # Errors count as shares of the true box, along its own axes, as they do in IoU.
        cos, sin = truth[..., 6], truth[..., 7]
        size = 2 * _TYPICAL_HALF_SIZE_M * tf.exp(truth[..., 2:4] / 2)
        along = tf.abs(dx * cos + dy * sin) / size[..., 0]
        across = tf.abs(dy * cos - dx * sin) / size[..., 1]
        misfit = (
            _CENTRE_WEIGHT * (along + across)
            + _SIZE_WEIGHT * (tf.abs(length) + tf.abs(width))
            + _AXIS_WEIGHT * axis
        )
        # The score learns about what IoU the point's box has, so that good boxes rank first.
        quality = tf.stop_gradient(tf.exp(-_QUALITY_DECAY * misfit)) * tf.cast(
            weight > 0, tf.float32
        )
        logits = tf.reshape(tf.cast(logits, tf.float32), [-1])
        entropy = tf.reduce_sum(tf.nn.softplus(logits)) - tf.reduce_sum(
            quality * tf.gather(logits, rows)
        )
        return {
            "score": entropy / (_POINTS_PER_SCORE_LOSS * self._fineness),
            "box": tf.reduce_sum(weight * (misfit + _HEADING_WEIGHT * heading)),
            "velocity": _VELOCITY_WEIGHT * tf.reduce_sum(weight * velocity),
        }

    def _outputs(self, features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        count = len(self.points)
        logits = tf.reshape(self._scores(features), [-1, count])
        return logits, tf.reshape(self._regression(features), [-1, count, _REGRESSED])


@numba.njit(cache=True, nogil=True)
def _assign(
    present: np.ndarray, boxes: np.ndarray, velocities: np.ndarray, points: np.ndarray, room: int
) -> tuple[np.ndarray, np.ndarray]:
    indices = np.zeros((len(boxes), room), np.int32)
    values = np.zeros((len(boxes), room, _REGRESSED + 1), np.float32)
    outside = np.empty(len(points), np.float32)
    for frame in range(len(boxes)):
        taken, used = np.zeros(len(points), np.bool_), 0
        for row in np.flatnonzero(present[frame]):
            x, y, yaw, half_length, half_width = boxes[frame, row]
            cos, sin = np.cos(yaw), np.sin(yaw)
            for p in range(len(points)):
                dx, dy = x - points[p, 0], y - points[p, 1]
                along, across = abs(dx * cos + dy * sin), abs(dy * cos - dx * sin)
                outside[p] = max(along - half_length, across - half_width)
            on_box = (outside <= max(_MARGIN_M, outside.min())) & ~taken
            chosen = np.flatnonzero(on_box)[: room - used]
            for p in chosen:
                taken[p], indices[frame, used] = True, p
                target = values[frame, used]
                target[0], target[1] = x - points[p, 0], y - points[p, 1]
                target[2:4] = 2 * np.log(
                    np.maximum(boxes[frame, row, 3:], 0.1) / _TYPICAL_HALF_SIZE_M
                )
                target[4], target[5] = cos * cos - sin * sin, 2 * cos * sin
                target[6], target[7] = cos, sin
                target[8:10] = velocities[frame, row] / _TYPICAL_SPEED_MPS
                target[10] = 1 / len(chosen)  # every vehicle counts alike, as it does in AP
                used += 1
    return indices, values
