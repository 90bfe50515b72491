"""A TF-Agents agent that learns a perception model, while a fixed actor drives."""

from typing import Any

import tensorflow as tf
from tf_agents.agents import tf_agent
from tf_agents.networks import network
from tf_agents.policies import actor_policy, random_tf_policy
from tf_agents.policies.tf_policy import TFPolicy
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.world_model import LearnerOptions, ModelLearner
from interp_e2e_driving.networks.latent_model import LatentModel
from interp_e2e_driving.policies.latent_filter_policy import LatentFilterPolicy


class PerceptionAgent(tf_agent.TFAgent):
    """`train` takes (B, T) trajectories; its `LossInfo.extra` holds the loss's terms.

    The policy drives by `actor_network`, from the `state` observation, and filters the latent as
    it goes: `policy_state["model"]` is the model's state for the frame just seen. Without an actor
    network it acts at random. In place of `model_optimizer`, it takes a trainer's learner.
    A `policy` that is given replaces all of that acting.
    """

    def __init__(
        self,
        time_step_spec: ts.TimeStep,
        action_spec: tf.TensorSpec,
        actor_network: network.Network | None,
        model_network: LatentModel,
        model_optimizer: Any,
        options: LearnerOptions | None = None,
        train_step_counter: tf.Variable | None = None,
        name: str | None = None,
        policy: TFPolicy | None = None,
    ) -> None:
        tf.Module.__init__(self, name=name)
        self.learner = model_optimizer
        if not isinstance(self.learner, ModelLearner):
            options = options or LearnerOptions()
            self.learner = ModelLearner(model_network, model_optimizer, action_spec, options)
        if policy is None and actor_network is None:
            actor = random_tf_policy.RandomTFPolicy(time_step_spec, action_spec)
            policy = LatentFilterPolicy(time_step_spec, actor, model_network, lambda seen, _: seen)
        elif policy is None:
            actor_spec = time_step_spec._replace(observation=time_step_spec.observation["state"])
            actor = actor_policy.ActorPolicy(actor_spec, action_spec, actor_network)
            policy = LatentFilterPolicy(
                time_step_spec, actor, model_network, lambda seen, _: seen["state"]
            )
        if train_step_counter is None:
            train_step_counter = tf.Variable(0, dtype=tf.int64, trainable=False)
        super().__init__(
            time_step_spec,
            action_spec,
            policy,
            collect_policy=policy,
            train_sequence_length=None,
            train_step_counter=train_step_counter,
        )

    def _train(self, experience: Trajectory, weights: Any = None) -> tf_agent.LossInfo:
        _refuse(weights)
        terms = self.learner.train(experience, self.train_step_counter.read_value())
        self.train_step_counter.assign_add(1)
        return tf_agent.LossInfo(terms.pop("loss"), terms)

    def _loss(
        self, experience: Trajectory, weights: Any = None, training: bool = False
    ) -> tf_agent.LossInfo:
        _refuse(weights)
        terms = self.learner.loss(experience, self.train_step_counter.read_value())
        return tf_agent.LossInfo(terms.pop("loss"), terms)


def _refuse(weights: Any) -> None:
    if weights is not None:
        raise ValueError("PerceptionAgent weighs all windows alike; pass no weights.")
