"""The published sequential latent models (SLAC, and Chen, Li and Tomizuka)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from interp_e2e_driving.networks.coders import make_decoder, make_encoder, to_float
from interp_e2e_driving.networks.latent_model import (
    LatentModel,
    Loss,
    Observation,
    Tensors,
    Window,
    merge_time,
    split_time,
    where_rows,
)
from interp_e2e_driving.networks.layers import Mlp
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.utils import checks


class Gaussian(NamedTuple):
    """A diagonal Gaussian over the last axis."""

    mean: tf.Tensor
    scale: tf.Tensor

    def draw(self, noise: Noise | None) -> tf.Tensor:
        return self.mean if noise is None else self.mean + self.scale * noise.normal(self.mean)

    def divergence_from(self, other: "Gaussian") -> tf.Tensor:
        """KL(self ‖ other) in nats."""
        ratio, shift = self.scale / other.scale, (self.mean - other.mean) / other.scale
        return tf.reduce_sum((ratio**2 + shift**2 - 1) / 2 - tf.math.log(ratio), -1)

    def where(self, rows: tf.Tensor, other: "Gaussian") -> "Gaussian":
        """This one in `rows`, and `other` elsewhere."""
        return Gaussian(*(where_rows(rows, a, b) for a, b in zip(self, other, strict=True)))


class _GaussianNetwork(tf.Module):
    def __init__(self, inputs: int, width: int, size: int) -> None:
        super().__init__()
        self._network = Mlp(inputs, [width, width], 2 * size)

    def __call__(self, *inputs: tf.Tensor) -> Gaussian:
        mean, scale = tf.split(self._network(*inputs), 2, -1)
        return Gaussian(mean, tf.nn.softplus(scale) + 1e-5)


class SequentialLatentModel(LatentModel):
    """A chain of latents z = (z1, z2). With `latent2_size=0` there is only z1.

    Args:
        shapes: one frame's shape for each name; a name left out is an RGB image of `obs_size`.
        base_depth: the first convolution's depth. Features and hidden layers are 8 times as wide.
        latent1_size: numbers in z1, which the observations correct.
        latent2_size: numbers in z2, which follows from z1 and the past.
        decoder_variance: of each decoded value. A smaller one keeps finer detail in the latent.
        concatenate: whether the inputs' features are concatenated, or added.
    """

    def __init__(
        self,
        input_names: Sequence[str],
        reconstruct_names: Sequence[str],
        obs_size: int = 64,
        *,
        shapes: Mapping[str, Sequence[int]] | None = None,
        action_size: int = 2,
        base_depth: int = 32,
        latent1_size: int = 32,
        latent2_size: int = 256,
        decoder_variance: float = 0.1,
        concatenate: bool = False,
    ) -> None:
        super().__init__()
        checks.real("decoder_variance", decoder_variance, 1e-6)
        self.input_names, self.reconstruct_names = tuple(input_names), tuple(reconstruct_names)
        self.action_size, self.base_depth = action_size, base_depth
        self.latent_size = latent1_size + latent2_size
        self._lower_size, self._memory_size = latent1_size, latent2_size or latent1_size
        self._variance, self._concatenate = decoder_variance, concatenate

        def shape(name: str) -> Sequence[int]:
            return (shapes or {}).get(name, (obs_size, obs_size, 3))

        self._encoders = {name: make_encoder(shape(name), base_depth) for name in input_names}
        self._decoders = {
            name: make_decoder(self.latent_size, shape(name), base_depth)
            for name in reconstruct_names
        }
        images = [shape(n) for n in (*input_names, *reconstruct_names) if len(shape(n)) == 3]
        self.activations = base_depth * sum(height * width for height, width, _ in images)
        width = 8 * base_depth
        features = width * (len(input_names) if concatenate else 1)
        past = self._memory_size + action_size
        self._first_posterior = _GaussianNetwork(features, width, latent1_size)
        self._posterior = _GaussianNetwork(features + past, width, latent1_size)
        self._prior = _GaussianNetwork(past, width, latent1_size)
        self._hierarchical = latent2_size > 0
        if self._hierarchical:
            self._first_upper = _GaussianNetwork(latent1_size, width, latent2_size)
            self._upper = _GaussianNetwork(latent1_size + past, width, latent2_size)

    def initial_state(self, batch_size: int) -> Tensors:
        return {"latent": tf.zeros([batch_size, self.latent_size])}

    def observe(
        self,
        state: Tensors,
        observation: Observation,
        action: tf.Tensor,
        first: tf.Tensor,
        noise: Noise | None = None,
    ) -> Tensors:
        features = self._encode(observation, tf.float32)
        past = self._past(state["latent"], action)
        posterior = self._first_posterior(features).where(first, self._posterior(features, past))
        return {"latent": self._complete(posterior.draw(noise), past, first, noise)}

    def imagine(
        self,
        state: Tensors,
        action: tf.Tensor,
        noise: Noise | None = None,
        odometry: tf.Tensor | None = None,
    ) -> Tensors:
        past = self._past(state["latent"], action)
        never = tf.zeros_like(action[:, 0], tf.bool)
        return {"latent": self._complete(self._prior(past).draw(noise), past, never, noise)}

    def dream(self, batch_size: int, noise: Noise) -> Tensors:
        lower = noise.normal(tf.zeros([batch_size, self._lower_size]))
        past = tf.zeros([batch_size, self._memory_size + self.action_size])
        return {"latent": self._complete(lower, past, tf.ones([batch_size], tf.bool), noise)}

    def decode(self, state: Tensors) -> Tensors:
        return self.reconstruct(state["latent"])

    def first_filter(self, observation: Observation) -> tf.Tensor:
        """The mean latent (B, latent_size) at an episode's first frame."""
        rows = tf.shape(observation[self.input_names[0]])[0]
        action, first = tf.zeros([rows, self.action_size]), tf.ones([rows], tf.bool)
        return self.observe(self.initial_state(rows), observation, action, first)["latent"]

    def filter(
        self, observation: Observation, last_latent: tf.Tensor, last_action: tf.Tensor
    ) -> tf.Tensor:
        """The mean latent (B, latent_size) one step on."""
        action = tf.cast(last_action, tf.float32)
        never = tf.zeros_like(action[:, 0], tf.bool)
        return self.observe({"latent": last_latent}, observation, action, never)["latent"]

    def reconstruct(self, latent: tf.Tensor) -> Tensors:
        """Each decoder's mean, for latents (B, latent_size)."""
        return {name: self._decoders[name](latent) for name in self.reconstruct_names}

    def loss(
        self, window: Window, noise: Noise, carry: Tensors, dtype: tf.DType = tf.float32
    ) -> Loss:
        """The negative ELBO and any heads' terms, summed over time and averaged over the batch."""
        frames = {name: merge_time(x) for name, x in window.observation.items()}
        latents, divergence = self._infer(self._encode(frames, dtype), window, noise)
        totals = {"kl": tf.reduce_sum(divergence)}
        totals |= self._frame_losses(tf.cast(latents, dtype), frames)
        rows = tf.cast(tf.shape(window.first)[0], tf.float32)
        terms = {name: total / rows for name, total in totals.items()}
        return Loss(terms, carry, {"latent": split_time(latents, window.first.shape[1])})

    def _frame_losses(self, latents: tf.Tensor, frames: Tensors) -> Tensors:
        """The decoders' negative log-likelihoods, each summed over all frames."""
        totals = {}
        for name, mean in self.reconstruct(latents).items():
            error = self._decoding_error(name, mean, frames)
            constant = tf.cast(tf.size(error), tf.float32) * math.log(2 * math.pi * self._variance)
            totals[f"{name}_nll"] = tf.nn.l2_loss(error) / self._variance + constant / 2
        return totals

    def _decoding_error(self, name: str, mean: tf.Tensor, frames: Tensors) -> tf.Tensor:
        return tf.cast(mean, tf.float32) - to_float(frames[name])

    def _infer(
        self, features: tf.Tensor, window: Window, noise: Noise
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Posterior samples (B·T, latent_size) and their KL terms (B·T,)."""
        length = window.first.shape[1]
        first = tf.concat([tf.ones_like(window.first[:, :1]), window.first[:, 1:]], 1)
        # Whatever needs no earlier latent is computed for all frames at once.
        restarts = [
            tf.unstack(split_time(x, length), axis=1) for x in self._first_posterior(features)
        ]
        latent = self.initial_state(tf.shape(first)[0])["latent"]
        steps = []
        for t, seen in enumerate(tf.unstack(split_time(features, length), axis=1)):
            past = self._past(latent, window.action[:, t])
            restart = Gaussian(restarts[0][t], restarts[1][t])
            posterior = restart.where(first[:, t], self._posterior(seen, past))
            latent = self._complete(posterior.draw(noise), past, first[:, t], noise)
            steps.append((latent, past, *posterior))
        latents, pasts, mean, scale = (merge_time(tf.stack(x, 1)) for x in zip(*steps, strict=True))
        standard = Gaussian(tf.zeros_like(mean), tf.ones_like(scale))
        prior = standard.where(merge_time(first), self._prior(pasts))
        return latents, Gaussian(mean, scale).divergence_from(prior)

    def _encode(self, observation: Observation, dtype: tf.DType) -> tf.Tensor:
        parts = [self._encoders[n](to_float(observation[n], dtype)) for n in self.input_names]
        return tf.cast(tf.concat(parts, -1) if self._concatenate else tf.add_n(parts), tf.float32)

    def _past(self, latent: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        return tf.concat([latent[:, -self._memory_size :], action], -1)

    def _complete(
        self, lower: tf.Tensor, past: tf.Tensor, first: tf.Tensor, noise: Noise | None
    ) -> tf.Tensor:
        """Adds z2, whose one network serves prior and posterior, and so has no KL term."""
        if not self._hierarchical:
            return lower
        upper = self._first_upper(lower).where(first, self._upper(lower, past))
        return tf.concat([lower, upper.draw(noise)], -1)


class SequentialLatentModelHierarchical(SequentialLatentModel):
    """z1 of 32 and z2 of 256 numbers, unless `latent1_size` or `latent2_size` says otherwise."""


class SequentialLatentModelNonHierarchical(SequentialLatentModel):
    """One latent, with no hierarchy.

    Args:
        latent_size: numbers in the latent.
    """

    def __init__(
        self,
        input_names: Sequence[str],
        reconstruct_names: Sequence[str],
        obs_size: int = 64,
        latent_size: int = 64,
        **options: Any,
    ) -> None:
        sizes: dict[str, Any] = {"latent1_size": latent_size, "latent2_size": 0}
        super().__init__(input_names, reconstruct_names, obs_size, **sizes, **options)
