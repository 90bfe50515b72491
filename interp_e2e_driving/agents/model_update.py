"""One gradient step of a latent model, on a batch that it is handed."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.replicas import Replicas
from interp_e2e_driving.networks.latent_model import LatentModel, Loss, Tensors, Window
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.policies.latent_filter_policy import action_vector
from interp_e2e_driving.utils.checkpoint_folder import MAY_BE_ABSENT
from interp_e2e_driving.utils.errors import UserError

_EARLIER = ("action", "reward", "discount")  # carried beside the model's own: they led to a window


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
    experience: Trajectory,
    action_spec: tf.TensorSpec,
    earlier_action: tf.Tensor | None = None,
    earlier_reward: tf.Tensor | None = None,
    earlier_discount: tf.Tensor | None = None,
) -> Window:
    """Pairs each frame with the action that led to it, and with what that action earned.

    The `earlier` values led to the first frame. Without them, it counts as an episode's first.
    """
    first = tf.equal(experience.step_type, ts.StepType.FIRST)
    if earlier_action is None:
        first |= np.arange(first.shape[1]) == 0

    def arriving(leaving: tf.Tensor, earlier: tf.Tensor | None) -> tf.Tensor:
        earlier = tf.zeros_like(leaving[:, 0]) if earlier is None else earlier
        return tf.concat([earlier[:, None], leaving[:, :-1]], 1)

    action = arriving(action_vector(experience.action, action_spec), earlier_action)
    last = tf.equal(experience.step_type, ts.StepType.LAST) & ~first
    return Window(
        dict(experience.observation),
        tf.where(first[..., None], 0.0, action),
        first,
        tf.where(first, 0.0, arriving(experience.reward, earlier_reward)),
        last,
        last & tf.equal(arriving(experience.discount, earlier_discount), 0.0),
    )


def _named_scalars(owner: object, terms: Any) -> Tensors:
    if not isinstance(terms, Mapping) or any(
        tf.convert_to_tensor(x).shape.rank for x in terms.values()
    ):
        raise UserError(
            f"The terms of {type(owner).__name__}.loss must be a dict of scalars, such as "
            "{'mine': tf.reduce_mean(error)}."
        )
    return {name: tf.cast(x, tf.float32) for name, x in terms.items()}


class ModelLearner(tf.Module):
    """One gradient step of a model and its heads. It holds all that a checkpoint needs for that."""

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
            start = model.initial_carry(rows)
            if taken := start.keys() & set(_EARLIER):
                raise UserError(
                    f"The name {min(taken)!r} in {type(model).__name__}.initial_carry is taken. "
                    "Rename it."
                )
            start = start | {"action": tf.zeros([rows, model.action_size])}
            start |= {"reward": tf.zeros([rows]), "discount": tf.ones([rows])}
            self._carried = {
                name: tf.Variable(tf.stack([value] * groups), trainable=False, name=MAY_BE_ABSENT)
                for name, value in start.items()
            }

    def loss(self, experience: Trajectory, step: tf.Tensor) -> Tensors:
        """The terms and their sum, `loss`, from a fresh state and with no update."""
        window = self.model.prepare(window_of(experience, self._action_spec), learning=False)
        return self._terms(
            self.model, window, step, self.model.initial_carry(window.first.shape[0])
        )[0]

    def train(
        self,
        experience: Trajectory,
        step: tf.Tensor,
        number: Any = None,
        with_targets: bool = False,
        replicas: Replicas | None = None,
    ) -> Tensors:
        """Updates the model. Returns the terms, their sum `loss`, and `gradient_norm`.

        Args:
            number: counts the model's own batches, where it does not learn at every `step`.
            with_targets: whether the observations already hold the model's `targets`.
            replicas: copies of the model, which then share the batch.
        """
        options, variables = self._options, self.model.trainable_variables
        number = step if number is None else number
        group = number % options.carry_shape[0] if options.carry_shape else None
        carry = {name: tf.gather(kept, group) for name, kept in self._carried.items()}
        earlier = [carry.pop(name, None) for name in _EARLIER]
        prepare = self.model.noted if with_targets else self.model.prepare
        window = prepare(window_of(experience, self._action_spec, *earlier))
        carry = carry or self.model.initial_carry(window.first.shape[0])
        differentiate = functools.partial(
            self._gradients, replicas.model if replicas else self.model
        )
        if options.xla:
            differentiate = tf.function(differentiate, jit_compile=True, autograph=False)
        if replicas:
            terms, carry, gradients = replicas.run(differentiate, window, number, carry)
        else:
            terms, carry, gradients = differentiate(window, number, carry, (0, 1))

        carry["action"] = action_vector(experience.action, self._action_spec)[:, -1]
        carry |= {"reward": experience.reward[:, -1], "discount": experience.discount[:, -1]}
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

    def _terms(
        self,
        model: LatentModel,
        window: Window,
        number: tf.Tensor,
        carry: Tensors,
        share: tuple[Any, int] = (0, 1),
    ) -> tuple[Tensors, Tensors]:
        seed = tf.stack([tf.constant(self._options.seed, tf.int64), tf.cast(number, tf.int64)])
        loss = model.loss(window, Noise(seed, share), carry, self._options.dtype)
        paired = isinstance(loss, tuple) and len(loss) == 2
        if not paired or (model.extra_heads and not isinstance(loss, Loss)):
            raise UserError(
                f"{type(model).__name__}.loss must return Loss(terms, carry, states), from "
                "interp_e2e_driving.networks. Heads learn from those states."
            )
        terms, carry = _named_scalars(model, loss[0]), loss[1]
        for head in model.extra_heads:
            own = _named_scalars(head, head.loss(model, loss.states, window))
            if taken := own.keys() & {*terms, "loss"}:
                raise UserError(
                    f"The term {min(taken)!r} of {type(head).__name__}.loss is taken. Rename it."
                )
            terms = terms | own
        return terms | {"loss": tf.add_n(list(terms.values()))}, dict(carry)

    def _gradients(
        self,
        model: LatentModel,
        window: Window,
        number: tf.Tensor,
        carry: Tensors,
        share: tuple[Any, int],
    ) -> tuple[Tensors, Tensors, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            terms, carry = self._terms(model, window, number, carry, share)
        gradients = tape.gradient(
            terms["loss"], model.trainable_variables, unconnected_gradients="zero"
        )
        return terms, carry, [tf.convert_to_tensor(gradient) for gradient in gradients]
