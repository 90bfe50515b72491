"""DDPG and its successor TD3: TF-Agents' own, on our networks."""

from dataclasses import dataclass
from typing import Any

import gin
import numpy as np
from tf_agents.agents import TFAgent
from tf_agents.agents.ddpg.ddpg_agent import DdpgAgent
from tf_agents.agents.td3.td3_agent import Td3Agent

from interp_e2e_driving.agents.actor import PolicyActor
from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import AGENTS, Context
from interp_e2e_driving.agents.reinforcement import GIN_MODULE, OffPolicyBuilder, ReinforcementJob
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.networks.actor_critic import DeterministicActor, middle_and_half_range
from interp_e2e_driving.policies.noisy_policy import NoisyPolicy
from interp_e2e_driving.utils.fields import Count, Rate, Weight


@AGENTS.register("ddpg")
@gin.configurable(module=GIN_MODULE)
@dataclass(frozen=True)
class DdpgBuilder(OffPolicyBuilder):
    actor_learning_rate: Rate = 3e-4  # a number or a schedule
    exploration_noise: Weight = 0.2  # standard deviation, as a share of half the actions' range

    def build(self, context: Context) -> ReinforcementJob:
        specs, mask = input_specs(context), BoundaryMask()
        arguments = self.actor_critic_arguments(context, specs, mask)
        arguments["actor_network"] = DeterministicActor(specs, context.action_spec, self.size)
        half_range = middle_and_half_range(context.action_spec)[1]
        agent = self._agent(half_range, arguments)
        agent.initialize()
        job = ReinforcementJob(context, agent, self.size, self.first_policy(context), mask)
        exploring = NoisyPolicy(agent.policy, self.exploration_noise * half_range)
        job.collect_policy = PolicyActor.of(exploring)
        return job

    def _agent(self, half_range: np.ndarray, arguments: dict[str, Any]) -> TFAgent:
        return DdpgAgent(**arguments)


@AGENTS.register("td3")
@gin.configurable(module=GIN_MODULE)
@dataclass(frozen=True)
class Td3Builder(DdpgBuilder):
    target_noise: Weight = 0.2  # in the units of `exploration_noise`, and clipped at 2.5 times that
    actor_update_period: Count = 2  # updates of the critics for each of the actor

    def _agent(self, half_range: np.ndarray, arguments: dict[str, Any]) -> TFAgent:
        return Td3Agent(
            target_policy_noise=self.target_noise * half_range,
            target_policy_noise_clip=2.5 * self.target_noise * half_range,
            actor_update_period=max(self.actor_update_period, 1),
            **arguments,
        )
