"""A policy that keeps a latent model's state up to date while another policy acts."""

import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tf_agents.policies import tf_policy
from tf_agents.specs import tensor_spec
from tf_agents.trajectories import policy_step
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.networks.latent_model import LatentModel, Observation, Tensors


def action_size(spec: tf.TensorSpec) -> int:
    """The length of `action_vector`'s result."""
    if tensor_spec.is_discrete(spec):
        return int(spec.maximum - spec.minimum + 1)
    return math.prod(spec.shape)


def action_vector(action: tf.Tensor, spec: tf.TensorSpec) -> tf.Tensor:
    """Actions as a model reads them: flat float32, and one-hot if discrete."""
    action = tf.convert_to_tensor(action)
    if tensor_spec.is_discrete(spec):
        return tf.one_hot(action - tf.cast(spec.minimum, action.dtype), action_size(spec))
    outer = action.shape[1 : action.shape.rank - spec.shape.rank]
    return tf.reshape(tf.cast(action, tf.float32), [-1, *outer, action_size(spec)])


class LatentFilterPolicy(tf_policy.TFPolicy):
    """Its state is `{"model": the filter's state, "action": the last action}`.

    Args:
        inner_policy: a policy without state, which chooses the action.
        view: makes the inner policy's observation from the real one and the model's state.
    """

    def __init__(
        self,
        time_step_spec: ts.TimeStep,
        inner_policy: tf_policy.TFPolicy,
        model: LatentModel,
        view: Callable[[Observation, Tensors], Any],
    ) -> None:
        self._inner_policy, self._model, self._view = inner_policy, model, view
        state_spec = tf.nest.map_structure(
            lambda x: tf.TensorSpec(x.shape[1:], x.dtype), self._get_initial_state(1)
        )
        super().__init__(time_step_spec, inner_policy.action_spec, state_spec)

    def _get_initial_state(self, batch_size: int) -> dict[str, Any]:
        action = tf.zeros([batch_size, self._model.action_size])
        return {"model": self._model.initial_state(batch_size), "action": action}

    def _action(
        self, time_step: ts.TimeStep, policy_state: dict[str, Any], seed: Any = None
    ) -> policy_step.PolicyStep:
        sensors = {name: time_step.observation[name] for name in self._model.input_names}
        state = self._model.observe(
            policy_state["model"], sensors, policy_state["action"], time_step.is_first()
        )
        inner_step = time_step._replace(observation=self._view(time_step.observation, state))
        action = self._inner_policy.action(inner_step, (), seed).action
        kept = {"model": state, "action": action_vector(action, self.action_spec)}
        return policy_step.PolicyStep(action, kept, ())
