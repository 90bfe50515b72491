"""A stochastic recurrent update, applied to every cell of a grid or to one vector."""

import tensorflow as tf

from interp_e2e_driving.networks.layers import Dense
from interp_e2e_driving.networks.noise import Noise

_FIRST_SHRINK = -2.5  # the posterior starts narrow, so that early gradients are not drowned


class StochasticCell(tf.Module):
    """Draws a latent z, and gates it into the state. Observations reach the state only through z.

    The prior is N(m, s²), from what the past predicts. The posterior is N(m + s·d, (s·e^r)²): the
    observation gives only the correction (d, r). The KL term is then (d² + e^2r − 1) / 2 − r, and
    it is least when the prior has foreseen what the sensors show.
    """

    def __init__(self, predicted: int, evidence: int, latent: int, state: int) -> None:
        super().__init__()
        self._latent = latent
        self._prior_mean, self._prior_scale = (
            Dense(predicted, latent, 0.3),
            Dense(predicted, 1, 0.1),
        )
        self._shift = Dense(evidence, latent)
        self._shrink = Dense(evidence, 1, 0.1, bias=[_FIRST_SHRINK])
        self._gate = Dense(predicted + latent, state)
        self._candidate = Dense(predicted + latent, state)

    def __call__(
        self,
        state: tf.Tensor,
        predicted: tf.Tensor,
        evidence: tf.Tensor | None,
        noise: Noise | None,
        sensed: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The new state, and the KL term summed over everything.

        Without `evidence`, z comes from the prior. Rows that are not `sensed` take its mean.
        """
        mean = self._prior_mean(predicted)
        scale = 2 * tf.sigmoid(self._prior_scale(predicted))
        draw = tf.zeros_like(mean) if noise is None else noise.normal(mean)
        divergence = tf.zeros([])
        if evidence is not None:
            shift, shrink = self._shift(evidence), tf.cast(self._shrink(evidence), tf.float32)
            shrink = tf.minimum(shrink, 1.0)
            spread = tf.exp(shrink)
            narrowing = (tf.square(spread) - 1) / 2 - shrink
            if sensed is not None:
                mask = tf.reshape(tf.cast(sensed, tf.float32), [-1] + [1] * (shift.shape.rank - 1))
                shift, spread, narrowing = (
                    shift * tf.cast(mask, shift.dtype),
                    spread * mask,
                    narrowing * mask,
                )
            divergence = tf.nn.l2_loss(tf.cast(shift, tf.float32)) + self._latent * tf.reduce_sum(
                narrowing
            )
            draw = shift + tf.cast(spread, shift.dtype) * draw
        inputs = tf.concat([predicted, mean + scale * draw], -1)
        return state + tf.sigmoid(self._gate(inputs)) * (
            tf.tanh(self._candidate(inputs)) - state
        ), divergence
