"""The interface that every latent model has."""

import abc
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf

from interp_e2e_driving.networks.noise import Noise

Tensors = dict[str, tf.Tensor]
Observation = Mapping[str, tf.Tensor]


class Window(NamedTuple):
    """Consecutive frames. Every tensor starts with the axes (batch, time)."""

    observation: Tensors
    action: tf.Tensor  # (B, T, A) float32: the action that led to each frame
    first: tf.Tensor  # (B, T) bool: the frame starts an episode, or nothing before it is known
    reward: tf.Tensor | None = None  # (B, T) float32: what that action earned; 0 where `first`
    last: tf.Tensor | None = None  # (B, T) bool: the episode ends here, for whatever reason
    terminal: tf.Tensor | None = None  # (B, T) bool: it ends here, and not by a time limit


class Loss(tuple[Tensors, Tensors]):
    """What a model makes of a window. It unpacks as `terms, carry`.

    Args:
        terms: float32 scalars whose sum is the loss. Each is logged under `train/`.
        carry: what the window that follows starts from.
        states: the posterior state at each frame, as (B, T, ...) tensors, for heads to learn from.
    """

    terms: Tensors
    carry: Tensors
    states: Tensors

    def __new__(cls, terms: Tensors, carry: Tensors, states: Tensors) -> "Loss":
        loss = super().__new__(cls, (terms, carry))
        loss.terms, loss.carry, loss.states = terms, carry, states
        return loss


class Head(tf.Module, abc.ABC):
    """An extra prediction or loss on any model's state, trained and stored with the model."""

    label_names: tuple[str, ...] = ()  # the observations that its loss reads

    def __init__(self, model: "LatentModel") -> None:
        super().__init__()

    def predict(self, model: "LatentModel", state: Tensors) -> Tensors:
        """Named (B, ...) outputs, which the export and the `Perceiver` give."""
        return {}

    @abc.abstractmethod
    def loss(self, model: "LatentModel", states: Tensors, window: Window) -> Tensors:
        """Named scalars to add to the model's loss, from its (B, T, ...) posterior states."""


class LatentModel(tf.Module, abc.ABC):
    """A filter over observations. A state is a dict of tensors with a leading batch axis.

    Without `noise`, each distribution gives its mean, which is how a model is deployed.

    Args:
        shapes: one frame's shape, for each observation that it reads or decodes.
    """

    input_names: tuple[str, ...]
    reconstruct_names: tuple[str, ...]
    action_size: int
    label_names: tuple[str, ...] = ()  # the other observations that its loss reads
    has_dynamics = True  # whether it remembers, and `imagine` means anything
    activations = 0  # about how many numbers training keeps for each frame, at the least
    extra_heads: Sequence[Head] = ()  # those of `train_eval.heads`

    def __init__(
        self,
        name: str | None = None,
        *,
        input_names: Sequence[str] | None = None,
        reconstruct_names: Sequence[str] | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        action_size: int | None = None,
    ) -> None:
        super().__init__(name)
        if input_names is not None:
            self.input_names = tuple(input_names)
        if reconstruct_names is not None:
            self.reconstruct_names = tuple(reconstruct_names)
        if shapes is not None:
            self.shapes = dict(shapes)
        if action_size is not None:
            self.action_size = action_size

    @classmethod
    def decodable(cls, names: Sequence[str]) -> list[str]:
        """Those of these observations that such a model can reconstruct."""
        return list(names)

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
    ) -> Loss:
        """Filters a window from `carry`. `dtype` is the type that the networks may compute in."""

    def head_outputs(self, state: Tensors) -> Tensors:
        """What the extra heads predict."""
        return {n: x for head in self.extra_heads for n, x in head.predict(self, state).items()}

    def features(self, state: Tensors) -> tf.Tensor:
        """(B, D): what an actor or a critic reads of a state."""
        flat = [tf.reshape(x, [-1, x.shape[1:].num_elements()]) for x in tf.nest.flatten(state)]
        return tf.concat([tf.cast(x, tf.float32) for x in flat], -1)

    def dream(self, batch_size: int, noise: Noise) -> Tensors:
        """A first state drawn from the prior, with nothing observed."""
        action = tf.zeros([batch_size, self.action_size])
        return self.imagine(self.initial_state(batch_size), action, noise)

    def initial_carry(self, batch_size: int) -> Tensors:
        """What training passes from a window to the next one. Empty if each starts anew."""
        return {}

    def targets(self, observation: Observation) -> Tensors:
        """More (B, T, ...) observations for `loss`, from the labels alone.

        A run makes them on the CPU, ahead of the step, so this may call NumPy but reads no weight.
        """
        return {}

    def check_windows(self, length: int, in_a_row: int) -> None:
        """May warn that training's windows of `length` frames are too short for it."""

    def noted(self, window: Window, learning: bool = True) -> Window:
        """Adds the targets that need its variables. If `learning`, it may note what it meets."""
        return window

    def prepare(self, window: Window, learning: bool = True) -> Window:
        """Both of those. If a model overrides this, it runs within the step and outside XLA."""
        labels = window.observation | self.targets(window.observation)
        return self.noted(window._replace(observation=labels), learning)


def where_rows(condition: tf.Tensor, a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """Rows of `a` where the (B,) condition holds, else rows of `b`."""
    return tf.where(tf.reshape(condition, [-1] + [1] * (b.shape.rank - 1)), a, b)


def merge_time(x: tf.Tensor) -> tf.Tensor:
    """(B, T, ...) to (B·T, ...)."""
    return tf.reshape(x, [-1, *x.shape[2:]])


def split_time(x: tf.Tensor, length: int) -> tf.Tensor:
    """(B·T, ...) to (B, T, ...)."""
    return tf.reshape(x, [-1, length, *x.shape[1:]])
