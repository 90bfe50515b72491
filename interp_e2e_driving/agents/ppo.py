"""PPO: each iteration collects a fresh rollout, learns from it, and drops it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import gin
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import AGENTS, Builder, Context
from interp_e2e_driving.agents.reinforcement import (
    FOR_MODELS,
    OffPolicyBuilder,
    ReinforcementJob,
    Width,
    require_actions,
)
from interp_e2e_driving.agents.time_limits import BootstrappingPPOAgent
from interp_e2e_driving.networks.actor_critic import NetworkSize, StochasticActor, ValueNetwork
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.fields import Count, Rate, Share, Weight


@AGENTS.register("ppo")
@gin.configurable(module="interp_e2e_driving.training.reinforcement.ppo")
@dataclass(frozen=True)
class PpoBuilder(Builder):
    gamma: Share = 0.99  # the discount for each action
    reward_scale: Weight = 1.0  # for learning; reported returns are not scaled
    width: Width = 256  # of the networks' layers
    lstm_size: Count = 40  # 0 is no memory
    learning_rate: Rate = 3e-4  # a number or a schedule
    epochs: Count = 4  # gradient steps on each rollout
    clipping: Weight = 0.2  # how far from 1 the ratio of new to old probability may go
    gae_lambda: Share = 0.95  # of generalized advantage estimation
    entropy_weight: Weight = 0.0  # of the bonus for random actions

    collect_steps_per_iteration: ClassVar[int] = 256
    ignores: ClassVar[Sequence[str]] = (*FOR_MODELS, "batch_size")

    optimizer = OffPolicyBuilder.optimizer

    def build(self, context: Context) -> ReinforcementJob:
        require_actions(context, discrete=None)
        specs, shape = input_specs(context), NetworkSize(self.width, self.lstm_size)
        agent = BootstrappingPPOAgent(
            ts.time_step_spec(specs),
            context.action_spec,
            self.optimizer(context, "learning_rate"),
            StochasticActor(specs, context.action_spec, shape, squashed=False),
            ValueNetwork(specs, (), shape),
            importance_ratio_clipping=self.clipping,
            lambda_value=self.gae_lambda,
            discount_factor=self.gamma,
            entropy_regularization=self.entropy_weight,
            num_epochs=max(self.epochs, 1),
            use_gae=True,
            use_td_lambda_return=True,
            normalize_rewards=False,  # it would also rescale the value that is bootstrapped
            normalize_observations=False,
            gradient_clipping=context.settings.learning.gradient_clipping,
            train_step_counter=tf.Variable(0, dtype=tf.int64, trainable=False),
        )
        agent.initialize()
        return _PpoJob(context, agent, shape, self.reward_scale)


class _PpoJob(ReinforcementJob):
    def __init__(
        self, context: Context, agent: Any, shape: NetworkSize, reward_scale: float
    ) -> None:
        super().__init__(context, agent, shape, first_policy=None)
        data = context.settings.data
        rollout = data.collect_steps_per_iteration or 0
        needed = 2 * self.window_frames * context.settings.workers.size
        if rollout < needed or data.overlap_collection:
            raise UserError(
                "ppo learns from what its present policy has just collected. It needs "
                f"collect_steps_per_iteration of {needed} or more, and no overlap_collection."
            )
        self._reward_scale = reward_scale
        self._rows = 2 * rollout // (self._length - 1)  # so that most steps are drawn
        self._iterations = tf.Variable(0, dtype=tf.int64, trainable=False)

    @property
    def step(self) -> tf.Variable:
        """Rollouts. The agent's own counter holds the gradient steps."""
        return self._iterations

    def train(self) -> Mapping[str, tf.Tensor]:
        scalars = self._update(self._buffer.sample(self._rows, self._length, int(self.step)))
        self._buffer.clear()
        self._iterations.assign_add(1)
        return scalars

    def _train_on(self, experience: Trajectory) -> dict[str, tf.Tensor]:
        # The policy has not changed since it acted, so what it thought then need not be stored.
        policy = self.agent.collect_policy
        seen = ts.TimeStep(
            experience.step_type, experience.reward, experience.discount, experience.observation
        )
        then = policy.distribution(seen, policy.get_initial_state(self._rows)).info
        reward = self._reward_scale * experience.reward
        return super()._train_on(experience._replace(policy_info=then, reward=reward))
