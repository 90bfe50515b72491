"""The trained driver: the model's filter, the pilot, and the controller."""

from typing import Any

import tensorflow as tf
from tf_agents.policies import tf_policy
from tf_agents.trajectories import policy_step
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.networks.latent_model import where_rows
from perception_driving.agents.imitation import controller
from perception_driving.networks import GridModel
from perception_driving.networks.pilot.head import Pilot


class PilotPolicy(tf_policy.TFPolicy):
    """`time_step_spec` holds only sensors and guidance, so no label can reach an action."""

    def __init__(
        self,
        time_step_spec: ts.TimeStep,
        action_spec: tf.TensorSpec,
        model: GridModel,
        pilot: Pilot,
        patience_s: float,
        caution: float,
    ) -> None:
        self._model, self._pilot = model, pilot
        self._patience_s, self._caution = patience_s, caution
        start = self._get_initial_state(1)
        state_spec = tf.nest.map_structure(lambda x: tf.TensorSpec(x.shape[1:], x.dtype), start)
        super().__init__(time_step_spec, action_spec, state_spec)

    def _get_initial_state(self, batch_size: int) -> dict[str, Any]:
        return {
            "model": self._model.initial_state(batch_size),
            "action": tf.zeros([batch_size, 2]),
            "waited": tf.zeros([batch_size, 1]),
        }

    def _action(
        self, time_step: ts.TimeStep, policy_state: dict[str, Any], seed: Any = None
    ) -> policy_step.PolicyStep:
        model, seen, first = self._model, time_step.observation, time_step.is_first()
        sensors, speed = {name: seen[name] for name in model.input_names}, seen["speed"]
        state = model.observe(policy_state["model"], sensors, policy_state["action"], first)
        plan = self._pilot.plan(model, state, seen)
        before = where_rows(first, 0.0, policy_state["waited"])
        waited = controller.waited(before, plan, speed, model.view.step_seconds)
        pedals = controller.acceleration(
            plan.speed, speed, waited / self._patience_s, self._caution
        )
        action = tf.concat([pedals, controller.steering(plan.path, speed)], -1)
        action = tf.clip_by_value(action, self.action_spec.minimum, self.action_spec.maximum)
        kept = {"model": state, "action": action, "waited": waited}
        return policy_step.PolicyStep(action, kept, ())
