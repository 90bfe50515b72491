"""What the close looks and the slots learn from the labels."""

import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Observation, Tensors
from perception_driving.networks.objects.families import Family, unit
from perception_driving.networks.objects.memory import Update
from perception_driving.networks.objects.truth import Truth, labelled_at

_FRONT_WEIGHT = 0.1
_VELOCITY_WEIGHT = 0.5
_STANDING_MPS = 0.3


def slot_losses(
    family: Family, update: Update, objects: Truth, frame: Observation, view: BirdsEye
) -> Tensors:
    """Sums over the batch: `sighting` for what the scan alone shows, and the rest for the slots.

    A hidden object teaches only a slot that remembers it.
    """
    slots, seen = update.slots, update.sighting

    def score(
        logits: tf.Tensor, place: tf.Tensor, truth: Truth, worth: tf.Tensor, known: tf.Tensor
    ) -> tf.Tensor:
        empty = slots.used * labelled_at(frame, place, view) * (1 - truth.counted - truth.ignored)
        wanted = tf.stop_gradient(worth) * known * truth.classes
        return tf.reduce_sum((known + empty) * tf.nn.softplus(logits) - wanted * logits)

    truth = objects.under(update.looked_at, family.margin)
    known = slots.used * truth.counted * truth.visible
    error, worth = truth.misfit(family, seen.centre, tf.stop_gradient(seen.yaw), seen.log_size)
    # The axis is learned as a vector, which has no jump where a box turns over.
    axis = tf.reduce_sum(tf.abs(seen.axis - unit(2 * truth.yaw)), -1, True)
    front = tf.nn.softplus(-tf.reduce_sum(seen.front * unit(truth.yaw), -1, True))
    error += (0.5 if family.by_overlap else 0.1) * axis + _FRONT_WEIGHT * front
    sighting = tf.reduce_sum(known * error) + score(
        seen.logits, update.looked_at, truth, worth, known
    )

    place = tf.stop_gradient(slots.centre)
    truth = objects.under(place, family.margin)
    known = slots.used * truth.counted * tf.maximum(truth.visible, update.remembered)
    error, worth = truth.misfit(family, slots.centre, slots.yaw, slots.log_size)
    ahead = tf.stop_gradient(tf.sign(tf.cos(slots.yaw - truth.yaw)))
    error += _FRONT_WEIGHT * tf.nn.softplus(-ahead * slots.forwards)
    # Most objects stand. A velocity that learned from them too would settle on zero for all.
    moves = tf.cast(tf.norm(truth.velocity, axis=-1, keepdims=True) > _STANDING_MPS, tf.float32)
    speed = moves * tf.reduce_sum(tf.math.log1p(tf.abs(slots.drift - truth.velocity)), -1, True)
    speed = truth.timed * (speed + tf.nn.softplus(slots.moving) - moves * slots.moving)
    return {
        "sighting": sighting,
        "box": tf.reduce_sum(known * error),
        "score": score(slots.logits, place, truth, worth, known),
        "velocity": _VELOCITY_WEIGHT * tf.reduce_sum(known * speed),
    }
