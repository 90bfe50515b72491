"""A user's program for release 0.1.0: the agent that its manual showed. Never change it."""

import sys
from dataclasses import dataclass

import gin

import train_eval
from interp_e2e_driving.networks.recurrent import Readout
from interp_e2e_driving.policies.latent_filter_policy import action_size
from interp_e2e_driving.training.inputs import input_specs
from interp_e2e_driving.training.job import Context
from interp_e2e_driving.training.reinforcement.job import ReinforcementJob, require_actions
from interp_e2e_driving.training.reinforcement.model_free import ModelFreeBuilder
from interp_e2e_driving.utils.schedules import Schedule
from perception_driving import experiment

# isort: split
from tf_agents.agents.dqn.dqn_agent import DdqnAgent  # after the package has chosen Keras 2


@gin.configurable
@dataclass(frozen=True)
class DoubleDqnBuilder(ModelFreeBuilder):  # its fields become bindings
    epsilon: float | Schedule = 0.1

    def build(self, context: Context) -> ReinforcementJob:
        require_actions(context, discrete=True)
        specs, shape = input_specs(context), self.shape
        agent = DdqnAgent(
            q_network=Readout(specs, (action_size(context.action_spec),), shape),
            optimizer=self.optimizer(context, "critic_learning_rate"),
            epsilon_greedy=context.rates.follow("epsilon", self.epsilon).read_value,
            **self._arguments(context, specs),
        )
        agent.initialize()
        return ReinforcementJob(context, agent, shape, self.first_policy(context))


experiment.BUILDERS["double_dqn"] = DoubleDqnBuilder
sys.exit(train_eval.main())
