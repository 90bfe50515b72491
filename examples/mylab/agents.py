"""Double DQN: train_eval.agent_name = 'mylab.agents:DoubleDqnBuilder'."""

from dataclasses import dataclass
from typing import Annotated

from tf_agents.agents.dqn.dqn_agent import DdqnAgent

from interp_e2e_driving.agents import (
    Context,
    Job,
    OffPolicyBuilder,
    ReinforcementJob,
    Within,
    input_specs,
    require_actions,
)
from interp_e2e_driving.networks import ValueNetwork


@dataclass(frozen=True)
class DoubleDqnBuilder(OffPolicyBuilder):
    # Each field is a gin binding, such as DoubleDqnBuilder.epsilon = 0.2.
    epsilon: Annotated[float, Within(0, 1)] = 0.1  # the chance of a random action

    def build(self, context: Context) -> Job:
        require_actions(context, discrete=True)
        specs, choices = input_specs(context), int(context.action_spec.maximum) + 1
        agent = DdqnAgent(
            q_network=ValueNetwork(specs, (choices,), self.size),
            optimizer=self.optimizer(context, "critic_learning_rate"),
            epsilon_greedy=self.epsilon,
            **self.agent_arguments(context, specs),
        )
        agent.initialize()
        return ReinforcementJob(context, agent, self.size, self.first_policy(context))
