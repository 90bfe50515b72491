"""A policy that tries sequences of actions in a model, and starts on the best of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.policies import tf_policy
from tf_agents.trajectories import policy_step
from tf_agents.trajectories import time_step as ts

from interp_e2e_driving.networks import two_hot
from interp_e2e_driving.networks.compact_model import CompactModel
from interp_e2e_driving.networks.latent_actors import Actor, Critics
from interp_e2e_driving.networks.latent_model import Tensors, merge_time

_SHARPNESS = 2.0  # a plan that is one standard deviation better weighs e² times as much


@dataclass(frozen=True)
class Search:
    horizon: int  # steps in a plan
    plans: int  # in each round
    rounds: int  # 0 leaves the choice to the actor
    gamma: float


class PlanningPolicy(tf_policy.TFPolicy):
    """Model-predictive path integral control (Williams et al., 2015).

    Its state is the model's, with the action `taken`.
    The first round's plans are the actor's, and each later round draws near the best so far.

    Args:
        seed: None is the greedy policy, which always acts alike in one state. With a seed it
            explores, by drawing its action from among the good plans.
    """

    def __init__(
        self,
        time_step_spec: ts.TimeStep,
        action_spec: tf.TensorSpec,
        networks: tuple[CompactModel, Actor, Critics],
        search: Search,
        seed: int | None = None,
    ) -> None:
        self._model, self._actor, self._critics = networks
        self._search, self._seed = search, seed
        if seed is not None:
            self._step_counter = tf.Variable(0, dtype=tf.int64, trainable=False)
        start = self._model.initial_state(1) | {"taken": tf.zeros([1, self._actor.size])}
        state_spec = {name: tf.TensorSpec(x.shape[1:], x.dtype) for name, x in start.items()}
        super().__init__(time_step_spec, action_spec, state_spec, automatic_state_reset=False)

    def _action(
        self, time_step: ts.TimeStep, policy_state: Tensors, seed: Any = None
    ) -> policy_step.PolicyStep:
        seen = time_step.observation, policy_state["taken"], time_step.is_first()
        state = self._model.observe(policy_state, *seen)
        action = self._choose(state["latent"])
        middle, half_range = self._actor.action_range
        state["taken"] = middle + half_range * action
        return policy_step.PolicyStep(self._actor.for_environment(action), state)

    def _choose(self, latent: tf.Tensor) -> tf.Tensor:
        actor, (rounds, last) = self._actor, self._noise(latent)
        if not self._search.rounds:
            return actor.sample(latent, last)
        plans, weights = self._try(latent, rounds[0], None)
        for noise in tf.unstack(rounds)[1:]:
            plans, weights = self._try(
                latent, noise, actor.resample(plans, weights, noise[:, None])
            )
        return actor.resample(plans[0], weights, last[:, None])[:, 0]

    def _noise(self, latent: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """For the search, (rounds, H, N, A), and for the action that is taken, (B, A).

        Plans come in opposite pairs, so that those which are equally good average to their centre.
        """
        search, size = self._search, self._actor.size
        shape = (max(search.rounds, 1), search.horizon, search.plans // 2, size)
        if self._seed is None:
            half = tf.constant(np.random.default_rng(0).standard_normal(shape, np.float32))
            last = tf.zeros([tf.shape(latent)[0], size])
        else:
            seed = tf.stack([tf.constant(self._seed, tf.int64), self._step_counter.assign_add(1)])
            count = int(np.prod(shape[:-1]))
            drawn = tf.random.stateless_normal([count + tf.shape(latent)[0], size], seed)
            half, last = tf.reshape(drawn[:count], shape), drawn[count:]
        return tf.concat([half, -half], 2), last

    def _try(
        self, start: tf.Tensor, noise: tf.Tensor, plans: tf.Tensor | None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Plays (H, B, N, A) plans, or else the actor's. Gives them, and (B, N, 1) weights."""
        count, size = noise.shape[1:]
        latent = merge_time(tf.tile(start[:, None], [1, count, 1]))
        actions, returns, alive = [], tf.zeros([]), tf.ones([])
        for t in range(self._search.horizon):
            if plans is None:
                own = tf.tile(noise[t], [tf.shape(start)[0], 1])
                actions.append(self._actor.sample(latent, own, wide=True))
            else:
                actions.append(merge_time(plans[t]))
            latent, reward, ending = self._model.step(latent, actions[-1])
            returns += alive * two_hot.mean(reward)
            alive *= self._search.gamma * tf.sigmoid(-ending)
        then = self._actor.sample(latent, tf.zeros_like(actions[-1]))
        returns = tf.reshape(returns + alive * self._critics.value(latent, then), [-1, count])
        returns -= tf.reduce_mean(returns, 1, keepdims=True)
        returns *= tf.math.rsqrt(tf.reduce_mean(tf.square(returns), 1, keepdims=True) + 1e-12)
        plans = tf.stack([tf.reshape(action, [-1, count, size]) for action in actions])
        return plans, tf.nn.softmax(_SHARPNESS * returns)[..., None]
