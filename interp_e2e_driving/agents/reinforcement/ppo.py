"""PPO: each iteration collects a fresh rollout, learns from it, and drops it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gin
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.agents.reinforcement.job import (
    ReinforcementBuilder,
    ReinforcementJob,
    require_actions,
)
from interp_e2e_driving.agents.time_limits import BootstrappingPPOAgent
from interp_e2e_driving.networks.recurrent import Readout, Shape, StochasticActor
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.schedules import Schedule


@gin.configurable
@dataclass(frozen=True)
class PpoBuilder(ReinforcementBuilder):
    lstm_size: int = 40  # 0 is no memory
    learning_rate: float | Schedule = 3e-4  # a number or a schedule
    epochs: int = 4  # gradient steps on each rollout
    clipping: float = 0.2  # how far from 1 the ratio of new to old probability may go
    gae_lambda: float = 0.95  # of generalized advantage estimation
    entropy_weight: float = 0.0  # of the bonus for random actions

    @property
    def collect_steps_per_iteration(self) -> int:
        return 256

    @property
    def ignores(self) -> Sequence[str]:
        return (*super().ignores, "batch_size")

    def build(self, context: Context) -> ReinforcementJob:
        require_actions(context, discrete=None)
        specs, shape = input_specs(context), Shape(self.width, self.lstm_size)
        agent = BootstrappingPPOAgent(
            ts.time_step_spec(specs),
            context.action_spec,
            self.optimizer(context, "learning_rate"),
            StochasticActor(specs, context.action_spec, shape, squashed=False),
            Readout(specs, (), shape),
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
    def __init__(self, context: Context, agent: Any, shape: Shape, reward_scale: float) -> None:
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
