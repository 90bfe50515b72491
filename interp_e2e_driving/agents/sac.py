"""Soft actor-critic: TF-Agents' own, on our networks."""

from dataclasses import dataclass

import gin
import numpy as np
from tf_agents.agents.sac.sac_agent import SacAgent

from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import AGENTS, Context, Job
from interp_e2e_driving.agents.reinforcement import GIN_MODULE, OffPolicyBuilder, ReinforcementJob
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.networks.actor_critic import Specs, StochasticActor, middle_and_half_range
from interp_e2e_driving.utils.fields import Rate, Weight


@AGENTS.register("sac")
@gin.configurable(module=GIN_MODULE)
@dataclass(frozen=True)
class SacBuilder(OffPolicyBuilder):
    actor_learning_rate: Rate = 3e-4  # a number or a schedule
    alpha_learning_rate: Rate = 3e-4  # of the temperature
    initial_alpha: Weight = 1.0  # the temperature
    target_entropy: float | None = None  # nats; None is -1 a dimension, for actions in -1..1

    def build(self, context: Context) -> Job:
        mask = BoundaryMask()
        agent = self.make_sac(context, input_specs(context), mask)
        return ReinforcementJob(context, agent, self.size, self.first_policy(context), mask)

    def make_sac(self, context: Context, specs: Specs, mask: BoundaryMask) -> SacAgent:
        """SAC over observations with these specs."""
        arguments = self.actor_critic_arguments(context, specs, mask)
        usual_entropy = float(np.sum(np.log(middle_and_half_range(context.action_spec)[1]) - 1))
        agent = SacAgent(
            actor_network=StochasticActor(specs, context.action_spec, self.size, squashed=True),
            alpha_optimizer=self.optimizer(context, "alpha_learning_rate"),
            initial_log_alpha=float(np.log(max(self.initial_alpha, 1e-12))),
            target_entropy=usual_entropy if self.target_entropy is None else self.target_entropy,
            **arguments,
        )
        agent.initialize()
        return agent
