"""The slots of one family of objects: moved with the ego, and corrected by each scan."""

from typing import NamedTuple

import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.layers import Dense
from perception_driving.networks.objects.closeups import Closeup, Sighting
from perception_driving.networks.objects.families import (
    Family,
    from_axes,
    half_turn,
    pick,
    reach,
    to_axes,
    unit,
)
from perception_driving.networks.objects.proposals import Proposals

_FORGOTTEN_LOGIT = -3.5  # a slot that is less sure than this is not carried on
_TRUSTED_LOGIT = -1.0  # a surer slot turns the crop, and places it unless the proposal is too
_LOGIT_LIMIT = 8.0
_GAINS = 11


class Slots(NamedTuple):
    """Each field is (B, N, ...), in the ego frame. A state holds them as one table."""

    used: tf.Tensor  # 1, or 0 in an empty slot
    centre: tf.Tensor
    yaw: tf.Tensor
    log_size: tf.Tensor  # over the family's typical size
    forwards: tf.Tensor  # the logit that the front is where the yaw points
    drift: tf.Tensor  # the velocity over the ground, if it moves at all
    moving: tf.Tensor  # the logit that it does
    logits: tf.Tensor  # for each class
    latent: tf.Tensor  # whatever else is worth remembering, such as how sure the box is

    @property
    def table(self) -> tf.Tensor:
        return tf.concat(self, -1)

    @property
    def velocity(self) -> tf.Tensor:
        """Exactly zero for what probably stands, so that a hidden parked car stays in its place."""
        share = tf.clip_by_value(2 * tf.sigmoid(self.moving) - 0.5, 0.0, 1.0)
        return self.drift * tf.stop_gradient(share)

    @property
    def logit(self) -> tf.Tensor:
        """(B, N): of the likeliest class, and far below any other in an empty slot."""
        return tf.reduce_max(self.logits, -1) - 100 * (1 - self.used[..., 0])


class Update(NamedTuple):
    """One frame's work, with a row for each slot."""

    slots: Slots  # doubles included
    looked_at: tf.Tensor
    sighting: Sighting
    remembered: tf.Tensor  # 1 where the slot goes on from an earlier one


class Memory(tf.Module):
    """A filter like Kalman's, whose gains a recurrent network sets for each slot and frame."""

    def __init__(self, family: Family, image: BirdsEye, width: int, latent_size: int) -> None:
        super().__init__()
        self.family, self._closeup = family, Closeup(family, image, width)
        self._image = image
        classes, hidden = len(family.classes), 3 * width
        self._sizes = (1, 2, 1, 2, 1, 2, 1, classes, latent_size)
        self._hidden = Dense(self._closeup.size + latent_size, hidden, gain=1.0)
        self._facts = Dense(22 + 2 * classes, hidden, gain=1.0)
        self._deeper = Dense(hidden, hidden, gain=1.4)
        self._latent = Dense(hidden, 2 * latent_size)
        self._head = Dense(hidden, _GAINS + 1 + classes, gain=0.1)

    def empty(self, batch_size: int, count: int) -> tf.Tensor:
        return tf.zeros([batch_size, count, sum(self._sizes)])

    def read(self, table: tf.Tensor) -> Slots:
        return Slots(*tf.split(table, self._sizes, -1))

    def half_size(self, slots: Slots) -> tf.Tensor:
        return tf.exp(slots.log_size) * self.family.half_size

    def predict(self, slots: Slots, motion: tf.Tensor, interval: tf.Tensor) -> Slots:
        """After (B, 1) seconds at a steady velocity, as seen after the ego's (B, 3) `motion`."""
        shift, turn = motion[:, None, :2], motion[:, None, 2:]
        centre = slots.centre + slots.velocity * interval[:, None] - shift
        return slots._replace(
            centre=to_axes(centre, unit(turn)),
            yaw=slots.yaw - turn,
            drift=to_axes(slots.drift, unit(turn)),
        )

    def correct(
        self,
        expected: Slots,
        proposals: Proposals,
        heights: tf.Tensor,
        interval: tf.Tensor,
        measured: tf.Tensor,
        dtype: tf.DType,
    ) -> Update:
        """Each proposal gets a slot. The others go to the surest objects that nothing proposed.

        `measured` (B, 1) is 1 where the ego's motion is known.
        """
        before = self._continued(expected, proposals, interval)
        count, old = proposals.centre.shape[1], before.used
        trusted = before.logit[:, :count, None] > _TRUSTED_LOGIT
        yaw = tf.where(trusted, before.yaw[:, :count], proposals.yaw)
        doubtful = proposals.logit < _TRUSTED_LOGIT
        place = tf.where(trusted & doubtful, before.centre[:, :count], proposals.centre)
        place = tf.stop_gradient(tf.concat([place, before.centre[:, count:]], 1))
        yaw = tf.stop_gradient(tf.concat([yaw, before.yaw[:, count:]], 1))
        sighting = self._closeup(heights, place, yaw, dtype)
        slots = self._fused(
            before, sighting, interval[:, None] + 0 * old, measured[:, None] + 0 * old
        )
        used = tf.concat([tf.ones_like(proposals.logit), old[:, count:]], 1)
        return Update(slots._replace(used=used), place, sighting, old)

    def without_doubles(self, slots: Slots) -> Slots:
        """Empties each slot whose centre lies in a surer one's box."""
        inside = reach(slots.centre, slots.centre, slots.yaw, self.half_size(slots)) < 1
        logit = slots.logit - 1e-4 * tf.range(slots.used.shape[1], dtype=tf.float32)  # no ties
        double = tf.reduce_any(inside & (logit[:, None] > logit[:, :, None]), -1, True)
        return slots._replace(used=tf.where(double, 0.0, slots.used))

    def within_window(self, slots: Slots) -> Slots:
        """Empties each slot whose box has left the window, where no scan could correct it."""
        image, half, heading = self._image, self.half_size(slots), tf.abs(unit(slots.yaw))
        extent = half[..., :1] * heading + half[..., 1:] * heading[..., ::-1]
        middle = [image.obs_range / 2 - image.d_behind, 0.0]
        beyond = tf.abs(slots.centre - middle) - extent > image.obs_range / 2
        return slots._replace(used=tf.where(tf.reduce_any(beyond, -1, True), 0.0, slots.used))

    def _continued(self, expected: Slots, proposals: Proposals, interval: tf.Tensor) -> Slots:
        """For each new slot, the one that it goes on from, or zeros.

        A proposal and a slot belong together if each is the other's best match.
        """
        family, logit = self.family, tf.stop_gradient(expected.logit)
        alive = logit > _FORGOTTEN_LOGIT
        slack = family.top_speed * interval[:, None] * [1.0, 0.3]
        gate = self.half_size(expected) + family.margin + slack
        out = reach(proposals.centre, expected.centre, expected.yaw, gate)
        cost = out - 0.3 * (tf.sigmoid(logit)[:, None] + tf.sigmoid(proposals.logit))
        possible = (out < 1) & alive[:, None]
        cost = tf.where(possible, cost, 1e3)
        best = (cost <= tf.reduce_min(cost, 1, True)) & (cost <= tf.reduce_min(cost, 2, True))
        pairs = possible & best
        unmatched = tf.where(alive & ~tf.reduce_any(pairs, 1), logit, -1e3)
        surest, others = tf.math.top_k(unmatched, logit.shape[1] - cost.shape[1])
        rows = tf.concat([tf.argmin(cost, 2, tf.int32), others], 1)
        found = tf.concat([tf.reduce_any(pairs, 2), surest > -1e3], 1)
        return self.read(pick(expected.table, rows) * tf.cast(found, tf.float32)[..., None])

    def _fused(
        self, before: Slots, sighting: Sighting, interval: tf.Tensor, measured: tf.Tensor
    ) -> Slots:
        # The sighting learns from its own errors, and here only how far to believe it.
        old, features = before.used, sighting.features
        seen = Sighting(*map(tf.stop_gradient, sighting))
        before = before._replace(
            centre=before.centre + (1 - old) * seen.centre,
            yaw=before.yaw + (1 - old) * seen.yaw,
            log_size=before.log_size + (1 - old) * seen.log_size,
        )
        heading = tf.stop_gradient(unit(before.yaw))
        moved, turned = (
            to_axes(seen.centre - before.centre, heading),
            half_turn(seen.yaw - before.yaw),
        )
        grown, drift = seen.log_size - before.log_size, to_axes(before.drift, heading)
        travel = to_axes(before.velocity, heading) + moved / interval
        # Signs depend on which way a box happens to point, so the network is told none.
        sizes = [3 * moved, 5 * turned, 5 * grown, drift, travel, travel - drift]
        facts = [tf.math.log1p(tf.abs(tf.concat(sizes, -1))), 3 * grown]
        facts += [tf.tanh(moved * drift), tf.tanh(travel * drift / 4), before.moving / 3]
        facts += [tf.norm(seen.axis, axis=-1, keepdims=True), old, measured]
        facts += [tf.math.log(8 * interval), before.logits / 3, seen.logits / 3]
        x = self._hidden(tf.concat([features, tf.cast(before.latent, features.dtype)], -1))
        x = tf.nn.relu(x + self._facts(tf.cast(tf.stop_gradient(tf.concat(facts, -1)), x.dtype)))
        x = tf.nn.relu(self._deeper(x))
        renewed, content = tf.split(tf.cast(self._latent(x), tf.float32), 2, -1)
        gains, moving, news = tf.split(tf.cast(self._head(x), tf.float32), [_GAINS, 1, -1], -1)
        move, turn, grow, hurry, weigh, face = tf.split(
            tf.sigmoid(2 * gains), [2, 1, 2, 2, 2, 2], -1
        )
        drift += hurry * (travel - drift)
        # While the ego's own motion is unknown, everything may seem to move.
        moving = tf.where(measured > 0, 2 * moving, 2.0)
        front = to_axes(seen.front, heading)[..., :1]
        forwards = before.forwards + face[..., :1] * (front - before.forwards)
        forwards += (
            4 * face[..., 1:] * tf.tanh(tf.stop_gradient(drift[..., :1] * tf.sigmoid(moving)) / 3)
        )
        logits = 1.2 * (weigh[..., :1] * before.logits + weigh[..., 1:] * seen.logits) + 2 * news
        return Slots(
            old,
            before.centre + from_axes(move * moved, heading),
            before.yaw + turn * turned,
            before.log_size + grow * grown,
            tf.clip_by_value(forwards, -_LOGIT_LIMIT, _LOGIT_LIMIT),
            from_axes(drift, heading),
            moving,
            _LOGIT_LIMIT * tf.tanh(logits / _LOGIT_LIMIT),
            before.latent + tf.sigmoid(renewed) * (tf.tanh(content) - before.latent),
        )
