"""Localization as a belief over learned places, which odometry carries forward.

A place is a pose that training has visited. A classifier says how much a frame looks like each
place. The belief is a few weighted poses: each moves by the ego's motion, is weighed by the
classifier at its nearest place, and merges with the others there. Poses stay continuous, so the
estimate is finer than the places' spacing.

No coordinate goes through a matrix product: a GPU rounds those to three digits (TF32).
"""

import numpy as np
import tensorflow as tf

from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.networks.layers import Dense
from interp_e2e_driving.utils import checks
from perception_driving.networks.frames import only_where

_HYPOTHESES = 48
_PROPOSALS = 8  # of those, how many each frame's likeliest places may add
_METRES_PER_RADIAN = 10.0  # makes headings comparable with positions
_FAR_M = 1e4  # where unused places lie
_PROPOSAL_WEIGHT = 1e-3
_LIKELIHOOD_FLOOR = 3e-4  # one frame never rules a hypothesis out
_TARGET_SPREAD = 0.6  # in spacings: how far from the true pose a place still counts as right


def embed(poses: tf.Tensor) -> tf.Tensor:
    """(..., 3) x, y, yaw to (..., 4) points between which distance means difference of pose."""
    yaw = poses[..., 2:]
    heading = _METRES_PER_RADIAN * tf.concat([tf.cos(yaw), tf.sin(yaw)], -1)
    return tf.concat([poses[..., :2], heading], -1)


def _pose(points: tf.Tensor) -> tf.Tensor:
    return tf.concat([points[..., :2], tf.atan2(points[..., 3:], points[..., 2:3])], -1)


class Places(tf.Module):
    tied_to_a_town = True  # so `init_from` carries it into no other

    def __init__(self, inputs: int, capacity: int, spacing: float) -> None:
        super().__init__()
        self._capacity = checks.whole("place_count", capacity, _PROPOSALS, 100_000)
        self._spacing = checks.real("place_spacing", spacing, 0.5, 100.0)
        self._classifier = Dense(inputs, capacity, gain=0.1)
        # Places are kept relative to the first one: float32 is too coarse far from the origin.
        self._origin = tf.Variable(tf.zeros([4]), trainable=False)
        self._points = tf.Variable(tf.fill([capacity, 4], _FAR_M), trainable=False)
        self._count = tf.Variable(0, dtype=tf.int64, trainable=False)

    @property
    def full(self) -> bool:
        return bool(self._count == self._capacity)

    def points_of(self, pixor_state: tf.Tensor) -> tf.Tensor:
        """(..., 5) true poses as (..., 4) points among the places."""
        return (
            pixor_state[..., :4] * [1.0, 1.0, _METRES_PER_RADIAN, _METRES_PER_RADIAN] - self._origin
        )

    def visit(self, pixor_state: tf.Tensor, known: tf.Tensor | None = None) -> None:
        """Makes a place of each (N, 5) true pose that is near none, among the `known` (N,)."""
        known = tf.ones_like(pixor_state[:, 0], tf.bool) if known is None else known
        first = pixor_state[tf.argmax(known), :4] * [1.0, 1.0, 0.0, 0.0]
        self._origin.assign(tf.where(self._count > 0, self._origin, first))
        points = self.points_of(pixor_state)
        far = known & (tf.reduce_min(self._squared_distances(points), -1) > self._spacing**2)
        close = tf.reduce_sum(tf.square(points[:, None] - points), -1) <= self._spacing**2
        earlier = np.tri(points.shape[0], k=-1, dtype=bool)
        repeated = tf.reduce_any(close & earlier & far[None], -1)
        # XLA needs fixed shapes, so the points that are not kept go into one spare row.
        new = tf.cast(far & ~repeated, tf.int64)
        slots = tf.where(new > 0, self._count + tf.cumsum(new, exclusive=True), self._capacity)
        slots = tf.minimum(slots, self._capacity)[:, None]
        spare = tf.pad(self._points, [[0, 1], [0, 0]])
        self._points.assign(tf.tensor_scatter_nd_update(spare, slots, points)[:-1])
        self._count.assign(tf.minimum(self._count + tf.reduce_sum(new), self._capacity))

    def loss(
        self, summary: tf.Tensor, points: tf.Tensor, known: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Cross-entropy against the places near each `known` true pose, summed over the frames."""
        spread = _TARGET_SPREAD * self._spacing
        near = tf.nn.softmax(-self._squared_distances(points) / (2 * spread**2))
        log_likelihood = tf.nn.log_softmax(self._logits(summary))
        return -tf.reduce_sum(tf.stop_gradient(only_where(known, near)) * log_likelihood)

    def initial_belief(self, batch_size: int) -> Tensors:
        return {
            "poses": tf.zeros([batch_size, _HYPOTHESES, 3]),
            "weights": tf.zeros([batch_size, _HYPOTHESES]),
        }

    def move(self, belief: Tensors, motion: tf.Tensor) -> Tensors:
        x, y, yaw = tf.unstack(belief["poses"], axis=-1)
        forward, right, turn = tf.split(motion, 3, -1)
        cos, sin = tf.cos(yaw), tf.sin(yaw)
        moved = [x + cos * forward - sin * right, y + sin * forward + cos * right, yaw + turn]
        return {"poses": tf.stack(moved, -1), "weights": belief["weights"]}

    def correct(self, belief: Tensors, summary: tf.Tensor, motion: tf.Tensor) -> Tensors:
        """Weighs a moved belief by one frame."""
        looks = tf.nn.softmax(self._logits(summary))
        # Frames from one spot say the same thing again, so evidence counts by the distance driven.
        news = tf.clip_by_value(tf.abs(motion[:, :1]) / self._spacing, 0.003, 0.3)
        kept = _HYPOTHESES - _PROPOSALS
        points, weights = embed(belief["poses"][:, :kept]), belief["weights"][:, :kept]
        nearest = tf.argmin(self._squared_distances(points), -1, tf.int32)
        gap = tf.gather(self._points, nearest) - points
        on_track = tf.exp(-tf.reduce_sum(gap**2, -1) / (2 * self._spacing**2))
        likelihood = tf.gather(looks, nearest, batch_dims=1) * on_track + _LIKELIHOOD_FLOOR
        points += (0.3 * news * on_track)[..., None] * gap  # bounds the odometry's drift
        weights = _normalised(weights * likelihood ** (2 * news))

        chances, places = tf.math.top_k(looks, _PROPOSALS)
        points = tf.concat([points, tf.gather(self._points, places)], 1)
        weights = tf.concat([weights, _PROPOSAL_WEIGHT * news * chances], 1)
        return self._merge(points, weights, tf.concat([nearest, places], 1))

    def estimate(self, belief: Tensors) -> tf.Tensor:
        """(B, 3): the mean of the heaviest cluster of hypotheses, in the world frame, or NaN."""
        points = embed(belief["poses"])
        distances = tf.reduce_sum(tf.square(points[:, :, None] - points[:, None]), -1)
        shares = (
            tf.cast(distances < (2 * self._spacing) ** 2, tf.float32) * belief["weights"][:, None]
        )
        heaviest = tf.gather(shares, tf.argmax(tf.reduce_sum(shares, -1), -1), batch_dims=1)
        pose = _pose(tf.reduce_sum(_normalised(heaviest)[..., None] * points, 1) + self._origin)
        return tf.where(self._count > 0, pose, np.nan)

    def _merge(self, points: tf.Tensor, weights: tf.Tensor, places: tf.Tensor) -> Tensors:
        """Joins the hypotheses that share a place, and sorts by weight."""
        together = places[:, :, None] == places[:, None]
        shares = tf.cast(together, tf.float32) * weights[:, None]
        later = tf.reduce_any(together & np.tri(_HYPOTHESES, k=-1, dtype=bool), -1)
        weights, order = tf.math.top_k(tf.where(later, 0.0, tf.reduce_sum(shares, -1)), _HYPOTHESES)
        means = tf.reduce_sum(_normalised(shares)[..., None] * points[:, None], 2)
        merged = tf.gather(means, order, batch_dims=1)
        return {"poses": _pose(merged), "weights": _normalised(weights)}

    def _logits(self, summary: tf.Tensor) -> tf.Tensor:
        unused = tf.range(self._capacity, dtype=tf.int64) >= self._count
        return tf.cast(self._classifier(summary), tf.float32) - 50 * tf.cast(unused, tf.float32)

    def _squared_distances(self, points: tf.Tensor) -> tf.Tensor:
        """From (..., 4) points to every place."""
        pairs = zip(tf.split(points, 4, -1), tf.unstack(self._points, axis=-1), strict=True)
        return tf.add_n([tf.math.squared_difference(own, known) for own, known in pairs])


def _normalised(weights: tf.Tensor) -> tf.Tensor:
    return weights / (tf.reduce_sum(weights, -1, keepdims=True) + 1e-30)
