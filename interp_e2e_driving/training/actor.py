"""Lets a TF-Agents policy drive a pool's workers."""

from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.policies.tf_policy import TFPolicy
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.replay import Frames


class PolicyActor:
    """Keeps a policy state for each worker. The policy resets it on an episode's first frame."""

    def __init__(self, policy: TFPolicy) -> None:
        self._policy = policy
        self._names = tuple(policy.time_step_spec.observation)
        self._fresh = [x.numpy()[0] for x in tf.nest.flatten(policy.get_initial_state(1))]
        self._states: dict[int, list[np.ndarray]] = {}
        specs = (policy.time_step_spec, tf.nest.flatten(policy.policy_state_spec))
        batched = tf.nest.map_structure(lambda s: tf.TensorSpec([None, *s.shape], s.dtype), specs)
        self._act = tf.function(self._action, input_signature=batched, autograph=False)

    def act(self, workers: np.ndarray, frames: Frames) -> np.ndarray:
        observation = {name: frames[f"observation/{name}"] for name in self._names}
        time_step = ts.TimeStep(
            frames["step_type"], frames["reward"], frames["discount"], observation
        )
        kept = [self._states.get(worker, self._fresh) for worker in workers]
        actions, states = self._act(time_step, [np.stack(part) for part in zip(*kept, strict=True)])
        states = [part.numpy() for part in states]
        for row, worker in enumerate(workers):
            self._states[worker] = [part[row] for part in states]
        return actions.numpy()

    def _action(self, time_step: ts.TimeStep, state: list[tf.Tensor]) -> Any:
        nested = tf.nest.pack_sequence_as(self._policy.policy_state_spec, state)
        step = self._policy.action(time_step, nested)
        return step.action, tf.nest.flatten(step.state)
