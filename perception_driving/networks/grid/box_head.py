"""The detection head of one class: a score, a box and a velocity from each quarter of a cell."""

from dataclasses import dataclass

import numba
import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.networks.layers import Dense, to_blocks
from perception_driving.networks.perception_model import BACKGROUND_LOGIT
from perception_driving.utils.labels import as_objects

# A point regresses: the offset to the centre (2), log size (2), the axis as cos and sin of twice
# the yaw (2), the heading as cos and sin (2), and the velocity (2). The axis is what IoU needs,
# and stays sharp when front and back cannot be told apart.
_REGRESSED = 10
_TYPICAL_SPEED_MPS = 5.0
_LEAST_ROOM = 256  # points in a frame's targets

# A box's misfit adds up its errors so as to fall about as its IoU does.
_CENTRE_WEIGHT = 2.0
_SIZE_WEIGHT = 0.5
_AXIS_WEIGHT = 0.4
_QUALITY_DECAY = 0.6  # a point's score learns exp(-this × misfit)
_HEADING_WEIGHT = 0.1
_VELOCITY_WEIGHT = 0.6


@dataclass(frozen=True)
class _Class:
    half_size: tuple[float, float]  # a typical half length and half width, m
    points_per_row: int  # room in the targets, for each row of the padded labels
    points_per_object: int  # the scores' loss counts once for this many points of 1 m²
    # A point this near a box counts as on it. A small object on a lone point would flip between
    # two as it moves, and neither could learn a high score.
    margin_m: float = 0.25
    # The small classes are scored by their centres. A centre's error counts against a box of at
    # least this size, and the outline, which a few lidar points hardly show, counts less.
    least_size_m: float = 0.0
    outline_weight: float = 1.0


_CLASSES = {
    "vehicle": _Class((2.3, 0.95), 3, 10),
    "pedestrian": _Class((0.3, 0.3), 2, 6, margin_m=0.6, least_size_m=3.0, outline_weight=0.25),
    "cyclist": _Class((0.9, 0.3), 1, 6, margin_m=0.5, least_size_m=3.0, outline_weight=0.25),
}


class BoxHead(tf.Module):
    def __init__(self, width: int, grid: BirdsEye, category: str = "vehicle") -> None:
        super().__init__()
        self._fine = BirdsEye(2 * grid.size, grid.obs_range, grid.d_behind)
        by_cell = self._fine.pixel_centres().reshape(grid.size, 2, grid.size, 2, 2)
        self.points = by_cell.transpose(0, 2, 1, 3, 4).reshape(-1, 2).astype(np.float32)
        self.class_index, self._class = keys.CLASSES.index(category), _CLASSES[category]
        self._half_size = np.array(self._class.half_size, np.float32)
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
        size = self._half_size * tf.exp(tf.minimum(log_size / 2, 3.0))
        return {
            "scores": tf.sigmoid(logits),
            "boxes": tf.concat([self.points + offset, yaw, size], -1),
            "velocities": velocity * _TYPICAL_SPEED_MPS,
        }

    def targets(self, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """For N frames of `objects` or `vehicles`: points (N, M) on them, and (N, M, 11) values.

        The values are what each point should regress, with NaN for an unknown velocity, and then
        its weight, which is 0 in padding. Other classes and ignored objects get no point.
        """
        room = self._class.points_per_row * labels.shape[1] * self._fineness
        room = min(room, max(_LEAST_ROOM, len(self.points) // 4))  # on a coarse grid, few are used

        def assign(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            rows = as_objects(rows, None, self._fine)
            counted = (rows[..., keys.VEHICLE_PRESENT] > 0) & (rows[..., keys.OBJECT_IGNORE] == 0)
            counted &= rows[..., keys.OBJECT_CLASS] == self.class_index
            unknown = rows[..., keys.OBJECT_VELOCITY_UNKNOWN, None] > 0
            velocities = np.where(unknown, np.float32("nan"), rows[..., keys.VEHICLE_VELOCITY])
            boxes = np.ascontiguousarray(rows[counted, keys.VEHICLE_BOX])
            frames, _ = np.nonzero(counted)
            indices, owners = _assign(
                frames, boxes, self.points, len(rows), room, self._class.margin_m
            )
            # Each object's values as seen from the origin, and then a row for the padding.
            x, y, yaw, *half_size = boxes.T
            log_size = 2 * np.log(np.maximum(half_size, 0.1) / self._half_size[:, None])
            turns = [f(k * yaw) for k in (2, 1) for f in (np.cos, np.sin)]
            points = np.bincount(owners.ravel() + 1, minlength=len(boxes) + 1)[1:]
            weight = 1 / np.maximum(points, 1)  # every object counts alike, as it does in AP
            own = [x, y, *log_size, *turns, *velocities[counted].T / _TYPICAL_SPEED_MPS, weight]
            values = np.pad(np.array(own, np.float32).T, [(0, 1), (0, 0)])[owners]
            values[owners >= 0, :2] -= self.points[indices[owners >= 0]]
            return indices, values

        indices, values = tf.numpy_function(assign, [labels], [tf.int32, tf.float32], False)
        shape = [labels.shape[0], room]
        return tf.ensure_shape(indices, shape), tf.ensure_shape(values, [*shape, _REGRESSED + 1])

    def taught_points(self, cells: tf.Tensor) -> tf.Tensor:
        """(N, points) from `taught_cells` (N, P, P, 1): 1 where all of a point's cells are."""
        points = tf.reduce_min(to_blocks(cells, cells.shape[1] // self._fine.size), -1, True)
        return tf.reshape(to_blocks(points, 2), [-1, len(self.points)])

    def loss(
        self,
        features: tf.Tensor,
        indices: tf.Tensor,
        values: tf.Tensor,
        taught: tf.Tensor | None = None,
    ) -> Tensors:
        """Terms summed over the frames. Only `taught_points`, if given, count as background."""
        logits, regression = self._outputs(features)
        rows = indices + tf.range(tf.shape(indices)[0])[:, None] * len(self.points)
        guess = tf.cast(tf.gather(tf.reshape(regression, [-1, _REGRESSED]), rows), tf.float32)
        truth, weight = values[..., :-1], values[..., -1]
        truth = tf.where(tf.math.is_nan(truth), tf.stop_gradient(guess), truth)
        dx, dy, length, width, *others = tf.unstack(guess - truth, axis=-1)
        axis, heading, velocity = (tf.abs(others[i]) + tf.abs(others[i + 1]) for i in (0, 2, 4))
        # Errors count as shares of the true box, along its own axes, as they do in IoU.
        cos, sin = truth[..., 6], truth[..., 7]
        size = 2 * self._half_size * tf.exp(truth[..., 2:4] / 2)
        size = tf.maximum(size, self._class.least_size_m)
        along = tf.abs(dx * cos + dy * sin) / size[..., 0]
        across = tf.abs(dy * cos - dx * sin) / size[..., 1]
        outline = _SIZE_WEIGHT * (tf.abs(length) + tf.abs(width)) + _AXIS_WEIGHT * axis
        misfit = _CENTRE_WEIGHT * (along + across) + self._class.outline_weight * outline
        # The score learns about what IoU the point's box has, so that good boxes rank first.
        on_box = tf.cast(weight > 0, tf.float32)
        quality = tf.stop_gradient(tf.exp(-_QUALITY_DECAY * misfit)) * on_box
        logits = tf.reshape(tf.cast(logits, tf.float32), [-1])
        background = tf.nn.softplus(logits)
        if taught is not None:  # a point on a counted box is taught wherever it lies
            counted = tf.math.unsorted_segment_sum(on_box, rows, tf.size(logits))
            background *= tf.maximum(tf.reshape(taught, [-1]), counted)
        entropy = tf.reduce_sum(background) - tf.reduce_sum(quality * tf.gather(logits, rows))
        return {
            "score": entropy / (self._class.points_per_object * self._fineness),
            "box": tf.reduce_sum(weight * (misfit + _HEADING_WEIGHT * heading)),
            "velocity": _VELOCITY_WEIGHT * tf.reduce_sum(weight * velocity),
        }

    def _outputs(self, features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        count = len(self.points)
        logits = tf.reshape(self._scores(features), [-1, count])
        return logits, tf.reshape(self._regression(features), [-1, count, _REGRESSED])


@numba.njit(cache=True, nogil=True)
def _assign(
    frames: np.ndarray, boxes: np.ndarray, points: np.ndarray, count: int, room: int, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """For `count` frames: the points (count, room) on the `boxes` in them, and whose each is.

    Every box takes its nearest point before any takes more. Padding is nobody's, -1.
    """
    indices, owners = np.zeros((count, room), np.int32), np.full((count, room), -1, np.int32)
    taken, used = np.zeros((count, len(points)), np.bool_), np.zeros(count, np.int64)
    size, step = int((len(points) / 4) ** 0.5 + 0.5), 2 * (points[1, 1] - points[0, 1])
    for turn in range(2 * len(boxes)):
        n, reach = turn % len(boxes), margin if turn >= len(boxes) else -np.inf
        frame, x, y = frames[n], boxes[n, 0], boxes[n, 1]
        cos, sin = np.cos(boxes[n, 2]), np.sin(boxes[n, 2])
        # Only the cells around the box are searched, so that the cost is not the window's.
        span = (boxes[n, 3] + boxes[n, 4] + 2 * margin) / step + 1
        top, bottom = _cells_near((points[0, 0] - x) / step, span, size)
        left, right = _cells_near((y - points[0, 1]) / step, span, size)
        nearest = np.inf
        for choosing in (False, True):
            for row in range(top, bottom):
                for p in range(4 * (row * size + left), 4 * (row * size + right)):
                    dx, dy = x - points[p, 0], y - points[p, 1]
                    along, across = abs(dx * cos + dy * sin), abs(dy * cos - dx * sin)
                    outside = max(along - boxes[n, 3], across - boxes[n, 4])
                    nearest = min(nearest, outside)
                    free = not taken[frame, p] and used[frame] < room
                    if choosing and free and outside <= max(reach, nearest):
                        taken[frame, p] = True
                        indices[frame, used[frame]], owners[frame, used[frame]] = p, n
                        used[frame] += 1
    return indices, owners


@numba.njit(cache=True, nogil=True)
def _cells_near(index: float, span: float, size: int) -> tuple[int, int]:
    """The range of a grid's rows or columns around `index`. It is never empty."""
    return min(max(int(index - span), 0), size - 1), min(max(int(index + span), 0), size - 1) + 1
