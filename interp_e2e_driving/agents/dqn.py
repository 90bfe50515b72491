"""Deep Q-learning: TF-Agents' own, on our network."""

from dataclasses import dataclass

import gin
from tf_agents.agents.dqn.dqn_agent import DqnAgent

from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import AGENTS, Context
from interp_e2e_driving.agents.reinforcement import (
    GIN_MODULE,
    OffPolicyBuilder,
    ReinforcementJob,
    require_actions,
)
from interp_e2e_driving.networks.actor_critic import ValueNetwork
from interp_e2e_driving.policies.latent_filter_policy import action_size
from interp_e2e_driving.utils.fields import Rate
from interp_e2e_driving.utils.schedules import LinearSchedule

_EXPLORATION = LinearSchedule(start_value=1.0, end_value=0.05, step_start=0, step_end=20_000)


@AGENTS.register("dqn")
@gin.configurable(module=GIN_MODULE)
@dataclass(frozen=True)
class DqnBuilder(OffPolicyBuilder):
    epsilon: Rate = _EXPLORATION  # the chance of a random action

    def build(self, context: Context) -> ReinforcementJob:
        require_actions(context, discrete=True)
        specs = input_specs(context)
        agent = DqnAgent(
            q_network=ValueNetwork(specs, (action_size(context.action_spec),), self.size),
            optimizer=self.optimizer(context, "critic_learning_rate"),
            epsilon_greedy=context.rates.follow("epsilon", self.epsilon).read_value,
            **self.agent_arguments(context, specs),
        )
        agent.initialize()
        return ReinforcementJob(context, agent, self.size, self.first_policy(context))
