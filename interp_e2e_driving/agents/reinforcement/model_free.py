"""The builders of TF-Agents' own off-policy agents, on recurrent networks."""

import abc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import gin
import numpy as np
import tensorflow as tf
from tf_agents.agents.ddpg.ddpg_agent import DdpgAgent
from tf_agents.agents.dqn.dqn_agent import DqnAgent
from tf_agents.agents.sac.sac_agent import SacAgent
from tf_agents.agents.td3.td3_agent import Td3Agent
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.agents.actor import PolicyActor
from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.agents.reinforcement.job import (
    ReinforcementBuilder,
    ReinforcementJob,
    require_actions,
)
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.collection import RANDOM, Policy
from interp_e2e_driving.config.loaders import drives
from interp_e2e_driving.config.scripted import scripted_policy
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.networks.recurrent import (
    Critic,
    DeterministicActor,
    Readout,
    Shape,
    StochasticActor,
    middle_and_half_range,
)
from interp_e2e_driving.policies.latent_filter_policy import action_size
from interp_e2e_driving.policies.noisy_policy import NoisyPolicy
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.schedules import LinearSchedule, Schedule

_EXPLORATION = LinearSchedule(start_value=1.0, end_value=0.05, step_start=0, step_end=20_000)


@dataclass(frozen=True)
class OffPolicyBuilder(ReinforcementBuilder):
    tau: float = 0.005  # how far the target networks move at each step
    critic_learning_rate: float | Schedule = 3e-4  # a number or a schedule
    scripted_start: bool = False  # the first collection is by the scripted driver, not at random

    def channels(self, settings: RunSettings) -> Sequence[str]:
        scripted = self.scripted_start and drives(settings.what.env_name, settings.what.env_kwargs)
        return [*super().channels(settings), *(["state"] if scripted else [])]

    def first_policy(self, context: Context) -> Policy:
        if not self.scripted_start:
            return RANDOM
        if context.task is None:
            raise UserError(f"{type(self).__name__}.scripted_start needs town-v0 or carla-v0.")
        return scripted_policy(context.task)

    def _arguments(self, context: Context, specs: Mapping[str, tf.TensorSpec]) -> dict[str, Any]:
        return {
            "time_step_spec": ts.time_step_spec(specs),
            "action_spec": context.action_spec,
            "gamma": self.gamma,
            "reward_scale_factor": self.reward_scale,
            "target_update_tau": self.tau,
            "gradient_clipping": context.settings.learning.gradient_clipping,
            "train_step_counter": tf.Variable(0, dtype=tf.int64, trainable=False),
        }


@dataclass(frozen=True)
class ModelFreeBuilder(OffPolicyBuilder):
    lstm_size: int = 40  # 0 is no memory
    standardize: bool = False  # scales vector inputs by the first collection's mean and deviation

    @property
    def shape(self) -> Shape:
        return Shape(self.width, self.lstm_size, self.standardize)


@dataclass(frozen=True)
class ActorCriticBuilder(OffPolicyBuilder):
    actor_learning_rate: float | Schedule = 3e-4  # a number or a schedule

    def _actor_critic(
        self, context: Context, specs: Mapping[str, tf.TensorSpec], shape: Shape, mask: BoundaryMask
    ) -> dict[str, Any]:
        require_actions(context, discrete=False)
        return self._arguments(context, specs) | {
            "critic_network": Critic(specs, context.action_spec, shape),
            "actor_optimizer": self.optimizer(context, "actor_learning_rate"),
            "critic_optimizer": self.optimizer(context, "critic_learning_rate"),
            "td_errors_loss_fn": mask.loss,
        }


@dataclass(frozen=True)
class SoftBuilder(ActorCriticBuilder):
    alpha_learning_rate: float | Schedule = 3e-4  # of the temperature
    initial_alpha: float = 1.0  # the temperature

    def _sac(
        self, context: Context, specs: Mapping[str, tf.TensorSpec], shape: Shape, mask: BoundaryMask
    ) -> SacAgent:
        arguments = self._actor_critic(context, specs, shape, mask)
        half_range = middle_and_half_range(context.action_spec)[1]
        agent = SacAgent(
            actor_network=StochasticActor(specs, context.action_spec, shape, squashed=True),
            alpha_optimizer=self.optimizer(context, "alpha_learning_rate"),
            initial_log_alpha=float(np.log(max(self.initial_alpha, 1e-12))),
            # The usual -1 nat for each dimension, for actions rescaled to -1..1.
            target_entropy=float(np.sum(np.log(half_range) - 1)),
            **arguments,
        )
        agent.initialize()
        return agent


@gin.configurable
@dataclass(frozen=True)
class SacBuilder(SoftBuilder, ModelFreeBuilder):
    def build(self, context: Context) -> ReinforcementJob:
        shape, mask = self.shape, BoundaryMask()
        agent = self._sac(context, input_specs(context), shape, mask)
        return ReinforcementJob(context, agent, shape, self.first_policy(context), mask)


@dataclass(frozen=True)
class DeterministicBuilder(ActorCriticBuilder, ModelFreeBuilder, abc.ABC):
    exploration_noise: float = 0.2  # standard deviation, as a share of half the actions' range

    def build(self, context: Context) -> ReinforcementJob:
        specs, shape, mask = input_specs(context), self.shape, BoundaryMask()
        arguments = self._actor_critic(context, specs, shape, mask)
        arguments["actor_network"] = DeterministicActor(specs, context.action_spec, shape)
        half_range = middle_and_half_range(context.action_spec)[1]
        agent = self._agent(half_range, arguments)
        agent.initialize()
        job = ReinforcementJob(context, agent, shape, self.first_policy(context), mask)
        exploring = NoisyPolicy(agent.policy, self.exploration_noise * half_range)
        job.collect_policy = PolicyActor.of(exploring)
        return job

    @abc.abstractmethod
    def _agent(self, half_range: np.ndarray, arguments: dict[str, Any]) -> Any: ...


@gin.configurable
@dataclass(frozen=True)
class DdpgBuilder(DeterministicBuilder):
    def _agent(self, half_range: np.ndarray, arguments: dict[str, Any]) -> Any:
        return DdpgAgent(**arguments)


@gin.configurable
@dataclass(frozen=True)
class Td3Builder(DeterministicBuilder):
    target_noise: float = 0.2  # in the units of `exploration_noise`, and clipped at 2.5 times that
    actor_update_period: int = 2  # updates of the critics for each of the actor

    def _agent(self, half_range: np.ndarray, arguments: dict[str, Any]) -> Any:
        return Td3Agent(
            target_policy_noise=self.target_noise * half_range,
            target_policy_noise_clip=2.5 * self.target_noise * half_range,
            actor_update_period=max(self.actor_update_period, 1),
            **arguments,
        )


@gin.configurable
@dataclass(frozen=True)
class DqnBuilder(ModelFreeBuilder):
    epsilon: float | Schedule = _EXPLORATION  # the chance of a random action

    def build(self, context: Context) -> ReinforcementJob:
        require_actions(context, discrete=True)
        specs, shape = input_specs(context), self.shape
        agent = DqnAgent(
            q_network=Readout(specs, (action_size(context.action_spec),), shape),
            optimizer=self.optimizer(context, "critic_learning_rate"),
            epsilon_greedy=context.rates.follow("epsilon", self.epsilon).read_value,
            **self._arguments(context, specs),
        )
        agent.initialize()
        return ReinforcementJob(context, agent, shape, self.first_policy(context))
