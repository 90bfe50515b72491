"""Predicts the reward from any model's state: train_eval.heads = ['mylab.heads:RewardHead']."""

import tensorflow as tf

from interp_e2e_driving.networks import Head, LatentModel, Mlp, Window, merge_time


class RewardHead(Head):
    # Each argument after `model` is a gin binding, such as RewardHead.weight = 0.5.
    def __init__(self, model: LatentModel, width: int = 64, weight: float = 0.1) -> None:
        super().__init__(model)
        features = model.features(model.initial_state(1)).shape[1]
        self.network, self.weight = Mlp(features, [width], 1), weight

    def predict(self, model: LatentModel, state: dict) -> dict:
        return {"reward": self.network(model.features(state))[:, 0]}

    def loss(self, model: LatentModel, states: dict, window: Window) -> dict:
        frames = {name: merge_time(x) for name, x in states.items()}
        error = self.predict(model, frames)["reward"] - merge_time(window.reward)
        error = tf.where(merge_time(window.first), 0.0, error)  # no action led to a first frame
        return {"reward": self.weight * tf.reduce_mean(tf.abs(error))}
