"""The interface that every latent model has."""

import abc
from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from interp_e2e_driving.networks.noise import Noise

Tensors = dict[str, tf.Tensor]
Observation = Mapping[str, tf.Tensor]


class Window(NamedTuple):
    """Consecutive frames. Every tensor starts with the axes (batch, time)."""

    observation: Tensors
    action: tf.Tensor  # (B, T, A) float32: the action that led to each frame
    first: tf.Tensor  # (B, T) bool: the frame starts an episode


class LatentModel(tf.Module, abc.ABC):
    """A filter over observations. A state is a dict of tensors with a leading batch axis.

    Without `noise`, each distribution gives its mean, which is how a model is deployed.
    """

    input_names: tuple[str, ...]
    reconstruct_names: tuple[str, ...]
    action_size: int
    activations: int  # about how many numbers training keeps for each frame, at the least

    @abc.abstractmethod
    def initial_state(self, batch_size: int) -> Tensors:
        """The state before an episode's first frame."""

    @abc.abstractmethod
    def observe(
        self,
        state: Tensors,
        observation: Observation,
        action: tf.Tensor,
        first: tf.Tensor,
        noise: Noise | None = None,
    ) -> Tensors:
        """The posterior after `action` led to `observation`. Rows that are `first` start anew."""

    @abc.abstractmethod
    def imagine(
        self,
        state: Tensors,
        action: tf.Tensor,
        noise: Noise | None = None,
        odometry: tf.Tensor | None = None,
    ) -> Tensors:
        """The prior after `action`. A model may use the ego's measured motion, if given."""

    @abc.abstractmethod
    def decode(self, state: Tensors) -> Tensors:
        """Each of `reconstruct_names`; images are float32 in about 0..1."""

    @abc.abstractmethod
    def loss(
        self, window: Window, noise: Noise, carry: Tensors, dtype: tf.DType = tf.float32
    ) -> tuple[Tensors, Tensors]:
        """Scalar terms whose sum is the loss, and the carry for the window that follows.

        `dtype` is the type that the networks compute in; the terms are always float32.
        """

    def features(self, state: Tensors) -> tf.Tensor:
        """(B, D): what an actor or a critic reads of a state."""
        flat = [tf.reshape(x, [-1, x.shape[1:].num_elements()]) for x in tf.nest.flatten(state)]
        return tf.concat(flat, -1)

    def dream(self, batch_size: int, noise: Noise) -> Tensors:
        """A first state drawn from the prior, with nothing observed."""
        action = tf.zeros([batch_size, self.action_size])
        return self.imagine(self.initial_state(batch_size), action, noise)

    def initial_carry(self, batch_size: int) -> Tensors:
        """What training passes from a window to the next one. Empty if each starts anew."""
        return {}

    def prepare(self, window: Window, learning: bool = True) -> Window:
        """Adds targets for `loss`, outside XLA. If `learning`, the model may note what it meets."""
        return window


def where_rows(condition: tf.Tensor, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """Rows of `a` where the (B,) condition holds, else rows of `b`."""
    return tf.where(tf.reshape(condition, [-1] + [1] * (b.shape.rank - 1)), a, b)


def merge_time(x: tf.Tensor) -> tf.Tensor:
    """(B, T, ...) to (B·T, ...)."""
    return tf.reshape(x, [-1, *x.shape[2:]])


def split_time(x: tf.Tensor, length: int) -> tf.Tensor:
    """(B·T, ...) to (B, T, ...)."""
    return tf.reshape(x, [-1, length, *x.shape[1:]])
