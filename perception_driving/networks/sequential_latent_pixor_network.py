"""The published perception models (Chen, Xu and Tomizuka): a latent with PIXOR and pose heads."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.coders import ImageDecoder, check_image_size
from interp_e2e_driving.networks.latent_model import Observation, Tensors, split_time
from interp_e2e_driving.networks.layers import Mlp
from interp_e2e_driving.networks.sequential_latent_network import SequentialLatentModel
from perception_driving.networks.frames import object_labels, only_where, recorded
from perception_driving.networks.perception_model import BACKGROUND_LOGIT, PerceptionModel, View

# The published code sums the heads' loss over its batch of 32, and averages the ELBO.
_HEAD_SCALE = 32.0
_FOCAL_ALPHA = 0.25
_REGRESSION_WEIGHT = 0.1


def focal_loss(logits: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """For each cell, with α 0.25 and γ 2."""
    wrongness = logits * (1 - 2 * labels)
    alpha = 1 - _FOCAL_ALPHA + labels * (2 * _FOCAL_ALPHA - 1)
    return alpha * tf.square(tf.sigmoid(wrongness)) * tf.nn.softplus(wrongness)


def smooth_l1(error: tf.Tensor) -> tf.Tensor:
    size = tf.abs(error)
    near = tf.minimum(size, 1.0)
    return near * (size - near / 2)


class PixorSLMHierarchical(SequentialLatentModel, PerceptionModel):
    """`options` are those of `SequentialLatentModel`, such as `base_depth`.

    Args:
        reads_action: whether the latent is told the action, as published. A driver who brakes for
            a vehicle gives that label away, so perception turns this off.
    """

    label_names = ("vh_clas", "vh_regr")
    optional_names = (keys.RECORDED,)

    def __init__(
        self,
        input_names: Sequence[str],
        reconstruct_names: Sequence[str],
        obs_size: int = 64,
        pixor_size: int = 64,
        reconstruct_pixor_state: bool = True,
        perception_weight: float = 1.0,
        view: View | None = None,
        *,
        reads_action: bool = True,
        **options: Any,
    ) -> None:
        check_image_size("obs_size", obs_size)
        check_image_size("pixor_size", pixor_size)
        super().__init__(input_names, reconstruct_names, obs_size, concatenate=True, **options)
        self.view, self._weight = view or View(), perception_weight
        self.reads_action = reads_action
        self._cells = BirdsEye(pixor_size, self.view.obs_range, self.view.d_behind)
        shape, bias = (pixor_size, pixor_size, 7), [BACKGROUND_LOGIT] + [0.0] * 6
        self._pixor = ImageDecoder(self.latent_size, shape, self.base_depth, bias)
        hidden = [8 * self.base_depth] * 2
        self._pose = Mlp(self.latent_size, hidden, 5) if reconstruct_pixor_state else None

    def reconstruct_pixor(self, latent: tf.Tensor) -> Tensors:
        """`vh_clas` as probabilities, `vh_regr`, and `pixor_state` if the pose head is on."""
        logits, regression = tf.split(self._pixor(latent), [1, 6], -1)
        heads = {"vh_clas": tf.sigmoid(logits), "vh_regr": regression}
        return heads if self._pose is None else heads | {"pixor_state": self._pose(latent)}

    def perceive(self, state: Tensors) -> Tensors:
        latent, step = state["latent"], self._cells.step
        heads = self.reconstruct_pixor(latent)
        points = self._cells.cell_points().reshape(-1, 2).astype("float32")
        cells = tf.reshape(heads["vh_regr"], [-1, len(points), 6])
        cos, sin, dx, dy, log_width, log_length = tf.unstack(cells, axis=-1)
        centre = [points[:, 0] + dx * step, points[:, 1] + dy * step]
        size = [tf.exp(tf.minimum(x, 6.0)) * step for x in (log_length, log_width)]
        seen = {
            "scores": tf.reshape(heads["vh_clas"], [-1, len(points)]),
            "boxes": tf.stack([*centre, tf.atan2(sin, cos), *size], -1),
        }
        if "roadmap" in self.reconstruct_names:
            seen["roadmap"] = self._decoders["roadmap"](latent)
        if "pixor_state" in heads:
            x, y, cos, sin, seen["speed"] = tf.unstack(heads["pixor_state"], axis=-1)
            seen["pose"] = tf.stack([x, y, tf.atan2(sin, cos)], -1)
        return seen

    def targets(self, observation: Observation) -> Tensors:
        if keys.OBJECTS not in observation:
            return {}
        length = observation[keys.OBJECTS].shape[1]
        return {"taught": split_time(object_labels(observation, self._cells)[1], length)}

    def _past(self, latent: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        return super()._past(latent, action if self.reads_action else tf.zeros_like(action))

    def _encode(self, observation: Observation, dtype: tf.DType) -> tf.Tensor:
        """A missing input gives no features, and not those of a dark picture."""
        features = super()._encode(observation, dtype)
        if keys.RECORDED not in observation:
            return features
        parts = zip(self.input_names, tf.split(features, len(self.input_names), -1), strict=True)
        return tf.concat([only_where(recorded(observation, name), x) for name, x in parts], -1)

    def _decoding_error(self, name: str, mean: tf.Tensor, frames: Tensors) -> tf.Tensor:
        return only_where(recorded(frames, name), super()._decoding_error(name, mean, frames))

    def _frame_losses(self, latents: tf.Tensor, frames: Tensors) -> Tensors:
        outputs = tf.reshape(self._pixor(latents), [-1, 7])
        labels = tf.reshape(frames["vh_clas"], [-1])
        logits, regression = (tf.cast(x, tf.float32) for x in tf.split(outputs, [1, 6], -1))
        error = (regression - tf.reshape(frames["vh_regr"], [-1, 6])) * labels[:, None]
        focal = focal_loss(tf.reshape(logits, [-1]), labels)
        if "taught" in frames:
            taught = tf.reshape(frames["taught"], [-1])
            focal, error = focal * taught, error * taught[:, None]
        heads = {
            "focal": tf.reduce_sum(focal),
            "box": _REGRESSION_WEIGHT * tf.reduce_sum(smooth_l1(error)),
        }
        if self._pose is not None:
            # Always in float32: bfloat16 cannot tell 200 m from 201 m.
            pose = self._pose(tf.cast(latents, tf.float32))
            error = only_where(recorded(frames, "pixor_state"), pose - frames["pixor_state"])
            heads["pose"] = tf.reduce_sum(smooth_l1(error))
        weighted = {name: self._weight * _HEAD_SCALE * total for name, total in heads.items()}
        return super()._frame_losses(latents, frames) | weighted


class PixorSLMNonHierarchical(PixorSLMHierarchical):
    """The same heads on one latent, with no hierarchy.

    Args:
        latent_size: numbers in the latent.
    """

    def __init__(self, *args: Any, latent_size: int = 64, **options: Any) -> None:
        super().__init__(*args, latent1_size=latent_size, latent2_size=0, **options)
