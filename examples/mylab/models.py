"""A recurrent autoencoder: train_eval.model_network_ctor_type = 'mylab.models:Recurrent'."""

from typing import Any

import tensorflow as tf

from interp_e2e_driving import networks as nets


class Recurrent(nets.LatentModel):
    # Each argument of its own is a gin binding, such as Recurrent.size = 128.
    def __init__(self, size: int = 64, depth: int = 8, **given: Any) -> None:
        super().__init__(**given)  # sets input_names, reconstruct_names, shapes and action_size
        self.size, shapes = size, self.shapes
        self.encoders = {n: nets.make_encoder(shapes[n], depth) for n in self.input_names}
        self.decoders = {
            n: nets.make_decoder(size, shapes[n], depth) for n in self.reconstruct_names
        }
        self.predict = nets.Mlp(size + self.action_size, [size], size)
        self.correct = nets.Mlp(size + 8 * depth, [size], size)

    def initial_state(self, batch_size: int) -> dict:
        return {"memory": tf.zeros([batch_size, self.size])}

    def imagine(
        self, state: dict, action: tf.Tensor, noise: Any = None, odometry: Any = None
    ) -> dict:
        return {"memory": tf.tanh(self.predict(state["memory"], action))}

    def observe(
        self, state: dict, observation: Any, action: Any, first: Any, noise: Any = None
    ) -> dict:
        expected = nets.where_rows(first, 0.0, self.imagine(state, action)["memory"])
        seen = tf.add_n([self.encoders[n](nets.to_float(observation[n])) for n in self.input_names])
        return {"memory": tf.tanh(self.correct(expected, seen))}

    def decode(self, state: dict) -> dict:
        return {name: decoder(state["memory"]) for name, decoder in self.decoders.items()}

    def loss(self, window: nets.Window, noise: Any, carry: dict, dtype: Any = None) -> nets.Loss:
        rows, length = window.first.shape
        state, memories, errors = self.initial_state(rows), [], []
        for t in range(length):
            frame = {name: x[:, t] for name, x in window.observation.items()}
            predicted = self.imagine(state, window.action[:, t])
            state = self.observe(state, frame, window.action[:, t], window.first[:, t])
            memories.append(state["memory"])
            for decoded in (self.decode(state), self.decode(predicted)):
                errors += [
                    tf.reduce_mean((x - nets.to_float(frame[n])) ** 2) for n, x in decoded.items()
                ]
        terms = {"reconstruction": tf.add_n(errors) / length}
        return nets.Loss(terms, carry, {"memory": tf.stack(memories, 1)})
