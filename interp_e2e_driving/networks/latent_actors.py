"""Actors and critics on a latent. Actions are in -1..1, or one-hot."""

import abc
import math
from collections.abc import Callable

import numpy as np
import tensorflow as tf
from tf_agents.specs import tensor_spec

from interp_e2e_driving.networks import two_hot
from interp_e2e_driving.networks.actor_critic import middle_and_half_range
from interp_e2e_driving.networks.layers import NormedMlp

Value = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # of (N, Z) latents and (N, A) actions
_ACTION_GAIN = 2.0  # a few actions stand beside many latent numbers
_LOG_SPREADS = (-4.0, 1.0)
_LEAST_SPREAD = 0.1  # of the actions that a search tries
_WIDENING = 1.5  # of the actor's own spread, in a search


class Critics(tf.Module):
    """Each gives the return of an action, as two-hot logits."""

    def __init__(self, inputs: int, width: int, count: int) -> None:
        super().__init__()
        self._networks = [NormedMlp(inputs, [width] * 2, two_hot.BINS, 0.0) for _ in range(count)]

    def __call__(self, latent: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        """(critics, N, bins)."""
        return tf.stack([network(latent, _ACTION_GAIN * action) for network in self._networks])

    def value(self, latent: tf.Tensor, action: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(two_hot.mean(self(latent, action)), 0)


class Actor(tf.Module, abc.ABC):
    """A policy, and all else that depends on the kind of action.

    Every `noise` is standard normal, with the actions' shape.
    """

    size: int
    action_range: tuple[np.ndarray, np.ndarray]  # the middle and half the range
    target_entropy: float  # nats

    @abc.abstractmethod
    def sample(self, latent: tf.Tensor, noise: tf.Tensor, wide: bool = False) -> tf.Tensor:
        """Zero noise gives the likeliest action. `wide` is for a search."""

    @abc.abstractmethod
    def merit(self, latent: tf.Tensor, noise: tf.Tensor, value: Value) -> tuple[tf.Tensor, ...]:
        """The expected value and the entropy, each (N,) and with gradients."""

    @abc.abstractmethod
    def resample(self, actions: tf.Tensor, weights: tf.Tensor, noise: tf.Tensor) -> tf.Tensor:
        """(..., M, A) draws from the distribution that fits (..., N, A) weighted actions."""

    @abc.abstractmethod
    def for_environment(self, action: tf.Tensor) -> tf.Tensor:
        """(N, A) actions as the action spec has them."""


class ContinuousActor(Actor):
    """A normal distribution, squashed into the range."""

    def __init__(self, inputs: int, width: int, spec: tensor_spec.BoundedTensorSpec) -> None:
        super().__init__()
        self._shape, self._dtype = tuple(spec.shape), spec.dtype
        middle, half_range = (x.ravel() for x in middle_and_half_range(spec))
        self.size, self.action_range = middle.size, (middle, np.maximum(half_range, 1e-12))
        self.target_entropy = -0.5 * self.size
        self._network = NormedMlp(inputs, [width] * 2, 2 * self.size, 0.01)

    def sample(self, latent: tf.Tensor, noise: tf.Tensor, wide: bool = False) -> tf.Tensor:
        mean, log_spread = self._distribution(latent)
        if not wide:
            return tf.tanh(mean + tf.exp(log_spread) * noise)
        action = tf.tanh(mean + _WIDENING * tf.exp(log_spread) * noise) + _LEAST_SPREAD * noise
        return tf.clip_by_value(action, -1.0, 1.0)

    def merit(self, latent: tf.Tensor, noise: tf.Tensor, value: Value) -> tuple[tf.Tensor, ...]:
        mean, log_spread = self._distribution(latent)
        raw = mean + tf.exp(log_spread) * noise
        log_slope = 2 * (math.log(2) - raw - tf.nn.softplus(-2 * raw))  # of tanh
        entropy = log_spread + log_slope + 0.5 * math.log(2 * math.pi * math.e)
        return value(latent, tf.tanh(raw)), tf.reduce_sum(entropy, -1)

    def resample(self, actions: tf.Tensor, weights: tf.Tensor, noise: tf.Tensor) -> tf.Tensor:
        mean = tf.reduce_sum(weights * actions, -2, keepdims=True)
        variance = tf.reduce_sum(weights * tf.square(actions - mean), -2, keepdims=True)
        return tf.clip_by_value(mean + tf.sqrt(variance + _LEAST_SPREAD**2) * noise, -1.0, 1.0)

    def for_environment(self, action: tf.Tensor) -> tf.Tensor:
        middle, half_range = self.action_range
        return tf.cast(tf.reshape(middle + half_range * action, [-1, *self._shape]), self._dtype)

    def _distribution(self, latent: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        mean, spread = tf.split(self._network(latent), 2, -1)
        low, high = _LOG_SPREADS
        return mean, low + (high - low) * tf.sigmoid(spread + 1)


class DiscreteActor(Actor):
    """A categorical distribution. Its update asks the critics about every action."""

    def __init__(self, inputs: int, width: int, spec: tensor_spec.BoundedTensorSpec) -> None:
        super().__init__()
        self.size, self._lowest = int(spec.maximum - spec.minimum + 1), int(spec.minimum)
        self._dtype = spec.dtype
        self.action_range = np.zeros(self.size, np.float32), np.ones(self.size, np.float32)
        self.target_entropy = 0.4 * math.log(self.size)
        self._network = NormedMlp(inputs, [width] * 2, self.size, 0.01)

    def sample(self, latent: tf.Tensor, noise: tf.Tensor, wide: bool = False) -> tf.Tensor:
        chances = tf.nn.softmax(self._network(latent))
        return self._draw(chances + _LEAST_SPREAD / self.size if wide else chances, noise)

    def merit(self, latent: tf.Tensor, noise: tf.Tensor, value: Value) -> tuple[tf.Tensor, ...]:
        every = tf.tile(tf.eye(self.size), [latent.shape[0], 1])
        values = tf.reshape(value(tf.repeat(latent, self.size, 0), every), [-1, self.size])
        logs = tf.nn.log_softmax(self._network(latent))
        chances = tf.exp(logs)
        merit = tf.reduce_sum(chances * tf.stop_gradient(values), -1)
        return merit, -tf.reduce_sum(chances * logs, -1)

    def resample(self, actions: tf.Tensor, weights: tf.Tensor, noise: tf.Tensor) -> tf.Tensor:
        chances = tf.reduce_sum(weights * actions, -2, keepdims=True)
        return self._draw(chances + _LEAST_SPREAD / self.size, noise)

    def for_environment(self, action: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.argmax(action, -1) + self._lowest, self._dtype)

    def _draw(self, chances: tf.Tensor, noise: tf.Tensor) -> tf.Tensor:
        """The Gumbel-max draw. This sigmoid is within 0.01 of the normal distribution function."""
        waiting = tf.nn.softplus(-1.702 * noise)  # minus its logarithm: exponentially distributed
        return tf.one_hot(tf.argmax(chances / (waiting + 1e-9), -1), self.size)


def make_actor(inputs: int, width: int, spec: tensor_spec.BoundedTensorSpec) -> Actor:
    kind = DiscreteActor if tensor_spec.is_discrete(spec) else ContinuousActor
    return kind(inputs, width, spec)
