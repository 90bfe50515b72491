"""Makes TF-Agents' own agents bootstrap correctly at a time limit."""

from typing import Any

import tensorflow as tf
from tf_agents.agents.ppo.ppo_clip_agent import PPOClipAgent
from tf_agents.trajectories import time_step as ts


class BoundaryMask(tf.Module):
    """A TD loss that leaves out the step from an episode's last frame to the next one's first.

    SAC, TD3 and DDPG would learn that step too. It would tie a last frame's value, which a time
    limit bootstraps from, to the start of an unrelated episode.
    """

    def __init__(self) -> None:
        super().__init__()
        self._kept = tf.Variable([1.0], shape=[None], trainable=False)

    def update(self, step_type: tf.Tensor) -> None:
        """Call with a batch's (B, T) step types, before the agent trains on it."""
        kept = tf.not_equal(step_type[:, :-1], ts.StepType.LAST)
        self._kept.assign(tf.reshape(tf.cast(kept, tf.float32), [-1]))

    def loss(self, targets: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        kept = tf.reshape(self._kept, tf.shape(values))
        return tf.ensure_shape(kept, values.shape) * tf.square(targets - values)


class BootstrappingPPOAgent(PPOClipAgent):
    """TF-Agents' PPO takes every episode's end for a termination; this one reads the discount."""

    def compute_return_and_advantage(self, next_time_steps: ts.TimeStep, value_preds: Any) -> Any:
        rest = self._discount_factor * next_time_steps.discount * value_preds[:, 1:]
        reward = next_time_steps.reward + tf.where(next_time_steps.is_last(), rest, 0.0)
        return super().compute_return_and_advantage(
            next_time_steps._replace(reward=reward), value_preds
        )
