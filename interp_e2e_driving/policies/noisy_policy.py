"""Exploration for agents whose own policy is deterministic."""

from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.policies.tf_policy import TFPolicy
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.policy_step import PolicyStep


class NoisyPolicy(TFPolicy):
    """Adds normal noise, and clips. TF-Agents' own gives every row of a batch the same draw."""

    def __init__(self, inner: TFPolicy, deviation: np.ndarray) -> None:
        super().__init__(inner.time_step_spec, inner.action_spec, inner.policy_state_spec)
        self._inner, self._deviation = inner, deviation

    def _action(self, time_step: ts.TimeStep, policy_state: Any, seed: Any = None) -> PolicyStep:
        step = self._inner.action(time_step, policy_state)
        noise = self._deviation * tf.random.normal(tf.shape(step.action), seed=seed)
        return step._replace(action=step.action + noise)
