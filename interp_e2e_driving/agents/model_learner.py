"""One gradient step of a latent model, for any agent that has one."""

from dataclasses import dataclass
from typing import Any

import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.networks.latent_model import LatentModel, Tensors, Window
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.policies.latent_filter_policy import action_vector


@dataclass(frozen=True)
class LearnerOptions:
    seed: int = 0
    gradient_clipping: float | None = None
    dtype: tf.DType = tf.float32
    xla: bool = False
    # (groups, batch size) if batch n + groups continues batch n, as StretchSampler's do.
    carry_shape: tuple[int, int] | None = None
    histograms_every: int | None = None  # steps between histograms of gradients and variables
    debug: bool = False  # also report the weights' norm


def window_of(
    experience: Trajectory, action_spec: tf.TensorSpec, earlier_action: tf.Tensor | None = None
) -> Window:
    """Pairs each frame with the action that led to it; `earlier_action` led to the first."""
    actions = action_vector(experience.action, action_spec)
    before = tf.zeros_like(actions[:, 0]) if earlier_action is None else earlier_action
    first = tf.equal(experience.step_type, ts.StepType.FIRST)
    led_here = tf.concat([before[:, None], actions[:, :-1]], 1)
    return Window(dict(experience.observation), tf.where(first[..., None], 0.0, led_here), first)


class ModelLearner(tf.Module):
    def __init__(
        self,
        model: LatentModel,
        optimizer: Any,
        action_spec: tf.TensorSpec,
        options: LearnerOptions,
    ) -> None:
        super().__init__()
        self.model, self._optimizer = model, optimizer
        self._action_spec, self._options = action_spec, options
        self._carried = {}
        if options.carry_shape:
            groups, rows = options.carry_shape
            start = model.initial_carry(rows) | {"action": tf.zeros([rows, model.action_size])}
            self._carried = {
                name: tf.Variable(tf.stack([value] * groups), trainable=False)
                for name, value in start.items()
            }

    def loss(self, experience: Trajectory, step: tf.Tensor) -> Tensors:
        """The terms and their sum, `loss`, from a fresh state and with no update."""
        window = self.model.prepare(window_of(experience, self._action_spec), learning=False)
        return self._terms(window, step, self.model.initial_carry(window.first.shape[0]))[0]

    def train(self, experience: Trajectory, step: tf.Tensor) -> Tensors:
        """Updates the model. Returns the terms, their sum `loss`, and `gradient_norm`."""
        options, variables = self._options, self.model.trainable_variables
        group = step % options.carry_shape[0] if options.carry_shape else None
        carry = {name: tf.gather(kept, group) for name, kept in self._carried.items()}
        window = self.model.prepare(
            window_of(experience, self._action_spec, carry.pop("action", None))
        )
        carry = carry or self.model.initial_carry(window.first.shape[0])
        differentiate = (
            tf.function(self._gradients, jit_compile=True, autograph=False)
            if options.xla
            else self._gradients
        )
        terms, carry, gradients = differentiate(window, step, carry)

        carry["action"] = action_vector(experience.action, self._action_spec)[:, -1]
        for name, kept in self._carried.items():
            kept.scatter_update(tf.IndexedSlices(carry[name][None], [group]))
        norm = tf.linalg.global_norm(gradients)
        if options.gradient_clipping:
            gradients, _ = tf.clip_by_global_norm(gradients, options.gradient_clipping, norm)
        if options.histograms_every:
            with tf.summary.record_if(lambda: (step + 1) % options.histograms_every == 0):
                for index, pair in enumerate(zip(gradients, variables, strict=True)):
                    for kind, values in zip(("gradients", "variables"), pair, strict=True):
                        tf.summary.histogram(f"{kind}/{index}", values, step + 1)
        if options.debug:
            terms["weight_norm"] = tf.linalg.global_norm(variables)
        self._optimizer.apply_gradients(zip(gradients, variables, strict=True))
        return terms | {"gradient_norm": norm}

    def _terms(self, window: Window, step: tf.Tensor, carry: Tensors) -> tuple[Tensors, Tensors]:
        noise = Noise(
            tf.stack([tf.constant(self._options.seed, tf.int64), tf.cast(step, tf.int64)])
        )
        terms, carry = self.model.loss(window, noise, carry, self._options.dtype)
        return terms | {"loss": tf.add_n(list(terms.values()))}, dict(carry)

    def _gradients(
        self, window: Window, step: tf.Tensor, carry: Tensors
    ) -> tuple[Tensors, Tensors, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            terms, carry = self._terms(window, step, carry)
        gradients = tape.gradient(
            terms["loss"], self.model.trainable_variables, unconnected_gradients="zero"
        )
        return terms, carry, [tf.convert_to_tensor(gradient) for gradient in gradients]
