"""TF-Agents' SAC on a sequential latent model (Chen, Li and Tomizuka)."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tf_agents.agents import tf_agent
from tf_agents.agents.sac.sac_agent import SacAgent
from tf_agents.policies.greedy_policy import GreedyPolicy
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.replay_buffer import trajectory_spec
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.agents.world_model import ModelLearner, window_of
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.policies.latent_filter_policy import LatentFilterPolicy

FEATURES = "features"  # the inner agent's one observation


class LatentSACAgent(tf_agent.TFAgent):
    """SAC sees only the model's features, and sends no gradient into the model.

    `train` is the published update: the model on the first `model_batch_size` windows, and SAC on
    the last step of every window. A run calls its three parts itself, each at its own pace:
    `learner.train`, `encode` and `train_inner`.

    Args:
        inner_agent: SAC over `{"features": ...}`, whose TD loss is `mask.loss`.
        readout: makes the features from the model's state. By default the model's `features` does.
    """

    def __init__(
        self,
        time_step_spec: ts.TimeStep,
        inner_agent: SacAgent,
        learner: ModelLearner,
        mask: BoundaryMask,
        model_batch_size: int,
        name: str | None = None,
        readout: Callable[[Tensors], tf.Tensor] | None = None,
    ) -> None:
        tf.Module.__init__(self, name=name)
        self.inner_agent, self.learner, model = inner_agent, learner, learner.model
        self._leave_out, self._model_batch_size = mask.update, model_batch_size
        self._observe = tf.function(model.observe, autograph=False)
        self._readout = read = readout or model.features

        inputs = {name: time_step_spec.observation[name] for name in model.input_names}
        sensed = time_step_spec._replace(observation=inputs)  # a policy sees no mask and no label

        def filtering(policy: Any) -> LatentFilterPolicy:
            return LatentFilterPolicy(
                sensed, policy, model, lambda _, state: {FEATURES: read(state)}
            )

        super().__init__(
            time_step_spec,
            inner_agent.action_spec,
            filtering(GreedyPolicy(inner_agent.policy)),
            filtering(inner_agent.collect_policy),
            train_sequence_length=None,
            train_step_counter=tf.Variable(0, dtype=tf.int64, trainable=False),
            training_data_spec=trajectory_spec(time_step_spec, inner_agent.action_spec),
        )

    def encode(self, experience: Trajectory, kept: int = 1) -> Trajectory:
        """The last `kept` steps of each window, as (B × kept, 2) trajectories of features."""
        model, window = self.learner.model, window_of(experience, self.action_spec)
        rows, length = window.first.shape
        state, features = model.initial_state(rows), []
        for t in range(length):
            frame = {name: window.observation[name][:, t] for name in model.input_names}
            state = self._observe(state, frame, window.action[:, t], window.first[:, t])
            if t >= length - kept - 1:
                features.append(self._readout(state))

        def pairs(x: tf.Tensor) -> tf.Tensor:
            both = tf.stack([x[:, -kept - 1 : -1], x[:, -kept:]], 2)
            return tf.stop_gradient(tf.reshape(both, [rows * kept, 2, *x.shape[2:]]))

        return tf.nest.map_structure(
            pairs, experience._replace(observation={FEATURES: tf.stack(features, 1)})
        )

    def train_inner(self, steps: Trajectory) -> Tensors:
        """One SAC update on what `encode` gave."""
        self._leave_out(steps.step_type)
        with tf.summary.record_if(False):  # TF-Agents would write its losses at every step
            return self.inner_agent.train(steps).extra._asdict()

    def _train(self, experience: Trajectory, weights: Any = None) -> tf_agent.LossInfo:
        if weights is not None:
            raise ValueError("LatentSACAgent weighs all windows alike; pass no weights.")
        losses = self.train_inner(self.encode(experience))
        windows = tf.nest.map_structure(lambda x: x[: self._model_batch_size], experience)
        losses["model_loss"] = self.learner.train(windows, self.train_step_counter)["loss"]
        self.train_step_counter.assign_add(1)
        return tf_agent.LossInfo(tf.add_n(list(losses.values())), losses)
