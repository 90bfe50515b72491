"""The imagination agent's whole update. It follows the outline of TD-MPC2 (Hansen et al., 2024)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.agents import tf_agent
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.agents.replay_buffer import trajectory_spec
from interp_e2e_driving.agents.world_model import window_of
from interp_e2e_driving.networks import two_hot
from interp_e2e_driving.networks.compact_model import CompactModel, Rollout
from interp_e2e_driving.networks.latent_actors import Actor, Critics
from interp_e2e_driving.networks.latent_model import Tensors, merge_time
from interp_e2e_driving.policies.planning_policy import PlanningPolicy, Search

_FADING = 0.7  # each imagined step weighs this much of the one before
_FIRST_TEMPERATURE = 0.01
_TEMPERATURE_RATE = 2e-3  # of its logarithm, for each nat that an action's entropy is off
_TEMPERATURES = (math.log(1e-6), math.log(1e3))


@dataclass(frozen=True)
class Learning:
    """`ImaginationBuilder` explains these."""

    weights: Mapping[str, float]  # of the model's losses; one that is not named weighs 1
    reward_scale: float
    trace: float
    tau: float
    gradient_clipping: float | None
    seed: int


class ImaginationAgent(tf_agent.TFAgent):
    """Learns a model, and a critic and an actor on the states that the model imagines.

    Args:
        critics: those that learn, and their slow copies.
        rate: the learning rate.
    """

    def __init__(
        self,
        time_step_spec: ts.TimeStep,
        action_spec: tf.TensorSpec,
        model: CompactModel,
        actor: Actor,
        critics: tuple[Critics, Critics],
        search: Search,
        learning: Learning,
        rate: tf.Variable,
    ) -> None:
        tf.Module.__init__(self)
        self.model, self.actor = model, actor
        self.critics, self._slow_critics = critics
        self._gamma, self._learning = search.gamma, learning
        self._log_temperature = tf.Variable(math.log(_FIRST_TEMPERATURE), trainable=False)
        self._optimizer, self._actor_optimizer = (make_optimizer("adam", rate, []) for _ in "ma")
        self._follow_critics(1.0)
        inputs = {name: time_step_spec.observation[name] for name in model.input_names}
        acting = time_step_spec._replace(observation=inputs), action_spec  # a policy sees no label
        super().__init__(
            time_step_spec,
            action_spec,
            PlanningPolicy(*acting, (model, actor, self.critics), search),
            PlanningPolicy(*acting, (model, actor, self.critics), search, learning.seed),
            train_sequence_length=model.history + search.horizon,
            train_step_counter=tf.Variable(0, dtype=tf.int64, trainable=False),
            training_data_spec=trajectory_spec(time_step_spec, action_spec),
        )

    def _train(self, experience: Trajectory, weights: Any = None) -> tf_agent.LossInfo:
        if weights is not None:
            raise ValueError("ImaginationAgent weighs all windows alike; pass no weights.")
        learning = self._learning
        experience = experience._replace(reward=learning.reward_scale * experience.reward)
        window = self.model.prepare(window_of(experience, self.action_spec))
        rows, horizon = window.first.shape[0], window.first.shape[1] - self.model.history
        seed = tf.stack([tf.constant(-1 - learning.seed, tf.int64), self.train_step_counter])
        noise = tf.random.stateless_normal([2, horizon * rows, self.actor.size], seed)
        fading = _FADING ** np.arange(horizon, dtype=np.float32)[:, None]

        # 1. The model replays real actions. It must foresee the next latents, rewards and endings,
        #    and the critics must tell the returns from the states that it imagines.
        with tf.GradientTape() as tape:
            rollout = self.model.roll_out(window)
            share = rollout.valid * fading / (rows * fading.sum())
            imagined = merge_time(rollout.imagined[:-1])
            with tape.stop_recording():
                returns = self._returns(rollout, noise[0])
            logits = self.critics(imagined, merge_time(rollout.action))
            error = tf.reduce_mean(two_hot.loss(logits, merge_time(returns)), 0)
            errors = rollout.errors | {"value": tf.reshape(error, share.shape)}
            terms = {
                name: learning.weights.get(name, 1.0)
                * (tf.reduce_sum(share * x) if x.shape.rank == 2 else tf.reduce_mean(x))
                for name, x in errors.items()
            }
            loss = tf.add_n(list(terms.values()))
        self._descend(self._optimizer, tape, loss, self.model, self.critics)

        # 2. In those imagined states, the actor seeks the critics' best action, and some variety.
        with tf.GradientTape() as tape:
            value, entropy = self.actor.merit(imagined, noise[1], self.critics.value)
            merit = value + tf.exp(self._log_temperature) * entropy
            actor_loss = -tf.reduce_sum(merge_time(share) * merit)
        self._descend(self._actor_optimizer, tape, actor_loss, self.actor)

        # 3. The temperature holds the entropy at its target, and the slow critics follow.
        entropy = tf.reduce_mean(entropy)
        lack = tf.tanh((self.actor.target_entropy - entropy) / self.actor.size)
        self._log_temperature.assign(
            tf.clip_by_value(self._log_temperature + _TEMPERATURE_RATE * lack, *_TEMPERATURES)
        )
        self._follow_critics(learning.tau)
        self.train_step_counter.assign_add(1)
        report: Tensors = {f"{name}_loss": x for name, x in terms.items()}
        report |= {"entropy": entropy, "value": tf.reduce_mean(value)}
        return tf_agent.LossInfo(loss, report | {"temperature": tf.exp(self._log_temperature)})

    def _returns(self, rollout: Rollout, noise: tf.Tensor) -> tf.Tensor:
        """(H, B): λ-returns along the real steps. A time limit is no ending, so it bootstraps."""
        following = merge_time(rollout.seen[1:])
        values = self._slow_critics.value(following, self.actor.sample(following, noise))
        values = tf.reshape(values, rollout.reward.shape)
        returns: list[tf.Tensor] = []
        for t in reversed(range(values.shape[0])):
            rest = values[t]
            if returns:
                rest += self._learning.trace * rollout.valid[t + 1] * (returns[-1] - rest)
            returns.append(rollout.reward[t] + self._gamma * (1 - rollout.terminal[t]) * rest)
        return tf.stack(returns[::-1])

    def _descend(
        self, optimizer: Any, tape: tf.GradientTape, loss: tf.Tensor, *parts: tf.Module
    ) -> None:
        variables = [variable for part in parts for variable in part.trainable_variables]
        gradients = tape.gradient(loss, variables)
        if limit := self._learning.gradient_clipping:
            gradients, _ = tf.clip_by_global_norm(gradients, limit)
        optimizer.apply_gradients(zip(gradients, variables, strict=True))

    def _follow_critics(self, share: float) -> None:
        for slow, fast in zip(self._slow_critics.variables, self.critics.variables, strict=True):
            slow.assign_add(share * (fast - slow))
