"""Soft actor-critic: TF-Agents' own, on our networks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import gin
import numpy as np
import tensorflow as tf
from tf_agents.agents.sac.sac_agent import SacAgent
from tf_agents.trajectories import time_step as ts
from tf_agents.utils import common

from interp_e2e_driving.agents.inputs import input_specs
from interp_e2e_driving.agents.job import AGENTS, Context, Job
from interp_e2e_driving.agents.reinforcement import (
    FOR_MODELS,
    GIN_MODULE,
    OffPolicyBuilder,
    ReinforcementJob,
)
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.networks.actor_critic import Specs, StochasticActor, middle_and_half_range
from interp_e2e_driving.utils.fields import Count, Rate, Weight


class SeededSacAgent(SacAgent):
    """Its update's draws follow from a seed and the step, since XLA heeds no global seed."""

    def __init__(self, seed: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._seed, self._draws = seed, 0
        self._latest = SimpleNamespace(draw=(None, None))  # which a checkpoint passes over

    def _actions_and_log_probs(self, time_steps: ts.TimeStep, training: bool = False) -> Any:
        (asked, drawn), self._latest.draw = self._latest.draw, (None, None)
        if asked is time_steps and not training:  # the temperature shares the actor's draw
            return drawn
        state = self.policy.get_initial_state(tf.shape(time_steps.step_type)[0])
        distribution = self.policy.distribution(time_steps, state).action
        self._draws += 1  # as the update is traced: once for the critics, and once for the actor
        step = 2 * tf.cast(self.train_step_counter, tf.int32) + self._draws % 2
        actions = distribution.sample(seed=tf.stack([self._seed, step]))
        drawn = actions, common.log_probability(distribution, actions, self.action_spec)
        if training:
            self._latest.draw = time_steps, drawn
        return drawn


@AGENTS.register("sac")
@gin.configurable(module=GIN_MODULE)
@dataclass(frozen=True)
class SacBuilder(OffPolicyBuilder):
    actor_learning_rate: Rate = 3e-4  # a number or a schedule
    alpha_learning_rate: Rate = 3e-4  # of the temperature
    initial_alpha: Weight = 1.0  # the temperature
    target_entropy: float | None = None  # nats; None is -1 a dimension, for actions in -1..1
    # With an LSTM, an update learns from every step of its windows. It then draws no more of the
    # `batch_size` windows than hold this many steps. 0 draws them all.
    most_steps: Count = 0

    ignores: ClassVar[Sequence[str]] = tuple(name for name in FOR_MODELS if name != "xla")

    def build(self, context: Context) -> Job:
        mask, specs, settings = BoundaryMask(), input_specs(context), context.settings
        agent = self.make_sac(context, specs, mask)
        first, compiled = self.first_policy(context), settings.device.xla
        job = ReinforcementJob(context, agent, self.size, first, mask, compiled=compiled)
        if self.lstm_size and self.most_steps:
            steps = settings.learning.sequence_length
            job.rows = min(job.rows, math.ceil(self.most_steps / steps))
        if job.rows < settings.learning.batch_size:
            job.hints.append(f"Each update draws {job.rows} windows, by SacBuilder.most_steps.")
        if self.lstm_size and all(spec.shape.rank < 3 for spec in specs.values()):
            job.hints.append(
                "Every input is a vector. If they show the whole state, SacBuilder.lstm_size = 0 "
                "trains faster."
            )
        return job

    def make_sac(self, context: Context, specs: Specs, mask: BoundaryMask) -> SacAgent:
        """SAC over observations with these specs."""
        arguments = self.actor_critic_arguments(context, specs, mask)
        usual_entropy = float(np.sum(np.log(middle_and_half_range(context.action_spec)[1]) - 1))
        agent = SeededSacAgent(
            context.seed,
            actor_network=StochasticActor(specs, context.action_spec, self.size, squashed=True),
            alpha_optimizer=self.optimizer(context, "alpha_learning_rate"),
            initial_log_alpha=float(np.log(max(self.initial_alpha, 1e-12))),
            target_entropy=usual_entropy if self.target_entropy is None else self.target_entropy,
            **arguments,
        )
        agent.initialize()
        return agent
