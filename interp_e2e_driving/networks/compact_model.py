"""A world model whose state is one short vector, so that hundreds of futures cost a millisecond."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from interp_e2e_driving.networks import two_hot
from interp_e2e_driving.networks.compact_coders import (
    PatchDecoder,
    PatchEncoder,
    RunningScale,
    Thumbnail,
)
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
from interp_e2e_driving.networks.layers import Dense, NormedMlp, normalized
from interp_e2e_driving.networks.noise import Noise

_RARE_ENDING = -5.0  # the logit that the ending starts from
_ACTION_GAIN = 2.0  # a few actions stand beside many latent numbers
_MOTION_GAIN = 5.0  # a thumbnail changes little in a step


class Prediction(NamedTuple):
    """What an action leads to."""

    latent: tf.Tensor
    reward: tf.Tensor  # two-hot logits
    ending: tf.Tensor  # the logit of a termination


class Rollout(NamedTuple):
    """The model's replay of a window's H real steps. Time comes first."""

    seen: tf.Tensor  # (H + 1, B, Z): the latents of the observations
    imagined: tf.Tensor  # (H + 1, B, Z): the first of those, and then the predictions
    action: tf.Tensor  # (H, B, A), in -1..1 or one-hot
    reward: tf.Tensor  # (H, B)
    terminal: tf.Tensor  # (H, B): 1 where the step ends the episode, and not by a time limit
    valid: tf.Tensor  # (H, B): 1 while the steps belong to the episode that they began in
    errors: Tensors  # the model's own losses, each (H, B) or (B,)


class CompactModel(LatentModel):
    """It reads the last `history` frames, and predicts one future for each choice of actions.

    A state holds `latent`, the features of the `recent` frames with the actions that led to them,
    and the `reward` and the chance of an `ending` that the last imagined step gave.

    Args:
        action_range: the middle and half the range of the actions.
        depth: channels of the images' coders.
        thumbnail: the cells a side that each image is blurred to; None keeps it sharp.
    """

    def __init__(
        self,
        input_names: Sequence[str],
        reconstruct_names: Sequence[str],
        shapes: Mapping[str, Sequence[int]],
        action_range: tuple[np.ndarray, np.ndarray],
        width: int = 128,
        latent_size: int = 64,
        history: int = 1,
        depth: int = 32,
        thumbnail: int | None = None,
    ) -> None:
        super().__init__(
            input_names=input_names,
            reconstruct_names=reconstruct_names,
            action_size=action_range[0].size,
        )
        self.latent_size, self.history = latent_size, history
        self._middle, self._half_range = action_range
        # Lists, since a checkpoint cannot hold a dict with any names that an environment may give.
        self._names = tuple(dict.fromkeys([*input_names, *reconstruct_names]))
        images = {name for name in self._names if len(shapes[name]) == 3}
        self._scales = [
            Thumbnail(shapes[name], thumbnail)
            if thumbnail and name in images
            else RunningScale(shapes[name])
            for name in self._names
        ]
        sizes = {name: math.prod(self._scale(name).shape) for name in self._names}
        self._encoders = [
            NormedMlp(sizes[name], [width], latent_size)
            if thumbnail
            else PatchEncoder(shapes[name], depth, latent_size)
            for name in input_names
            if name in images
        ]
        self._images, self._motion_gain = frozenset(images), _MOTION_GAIN if thumbnail else 1.0
        self._features = sum(latent_size if n in images else sizes[n] for n in input_names)
        past = (history - 1) * (self._features + self.action_size)
        self._summary = NormedMlp(self._features + past, [width], latent_size)
        outputs = latent_size + two_hot.BINS + 1
        self._dynamics = NormedMlp(latent_size + self.action_size, [width] * 2, outputs, 0.1)
        self._decoders = [
            Dense(latent_size, sizes[name], 0.1)
            if name not in images
            else NormedMlp(latent_size, [width], sizes[name], 0.1)
            if thumbnail
            else PatchDecoder(latent_size, shapes[name], depth)
            for name in reconstruct_names
        ]

    def initial_state(self, batch_size: int) -> Tensors:
        return {
            "latent": tf.zeros([batch_size, self.latent_size]),
            "recent": tf.zeros([batch_size, self.history, self._features + self.action_size]),
            "reward": tf.zeros([batch_size]),
            "ending": tf.zeros([batch_size]),
        }

    def observe(
        self,
        state: Tensors,
        observation: Observation,
        action: tf.Tensor,
        first: tf.Tensor,
        noise: Noise | None = None,
    ) -> Tensors:
        frame = self._frame(self._encode(observation), action, first)
        recent = self._remember(state["recent"], frame, first)
        latent = self._summarize(recent)
        nothing = tf.zeros_like(latent[:, 0])
        return {"latent": latent, "recent": recent, "reward": nothing, "ending": nothing}

    def imagine(
        self,
        state: Tensors,
        action: tf.Tensor,
        noise: Noise | None = None,
        odometry: tf.Tensor | None = None,
    ) -> Tensors:
        latent, reward, ending = self.step(state["latent"], self.unit_action(action))
        new = {"latent": latent, "reward": two_hot.mean(reward), "ending": tf.sigmoid(ending)}
        return dict(state) | new

    def step(self, latent: tf.Tensor, action: tf.Tensor) -> Prediction:
        """For (N, Z) latents, and actions as `unit_action` gives them."""
        outputs = self._dynamics(latent, _ACTION_GAIN * action)
        change, reward, ending = tf.split(outputs, [self.latent_size, two_hot.BINS, 1], -1)
        return Prediction(normalized(latent + change), reward, ending[:, 0] + _RARE_ENDING)

    def unit_action(self, action: tf.Tensor) -> tf.Tensor:
        return tf.clip_by_value((action - self._middle) / self._half_range, -1.0, 1.0)

    def decode(self, state: Tensors) -> Tensors:
        return {n: self._scale(n).undo(x) for n, x in self._decode(state["latent"]).items()}

    def features(self, state: Tensors) -> tf.Tensor:
        return state["latent"]

    def noted(self, window: Window, learning: bool = True) -> Window:
        for name in self._names if learning else ():
            self._scale(name).note(window.observation[name][:, -1])
        return window

    def loss(
        self, window: Window, noise: Noise, carry: Tensors, dtype: tf.DType = tf.float32
    ) -> Loss:
        rollout = self.roll_out(window)
        terms = {
            name: tf.reduce_mean(x * rollout.valid if x.shape.rank == 2 else x)
            for name, x in rollout.errors.items()
        }
        return Loss(terms, {}, {"latent": self._latents(window, window.first.shape[1])})

    def roll_out(self, window: Window) -> Rollout:
        """Reads the first `history` frames, and predicts the others from the actions alone."""
        assert window.reward is not None and window.terminal is not None
        start = self.history - 1
        seen = tf.transpose(self._latents(window, self.history, start), [1, 0, 2])
        action = tf.transpose(self.unit_action(window.action[:, start + 1 :]), [1, 0, 2])
        reward, terminal, first = (
            tf.cast(tf.transpose(x[:, start + 1 :]), tf.float32)
            for x in (window.reward, window.terminal, window.first)
        )
        steps: list[Prediction] = []
        for one in tf.unstack(action):
            steps.append(self.step(steps[-1].latent if steps else seen[0], one))
        latents, rewards, endings = (tf.stack(part) for part in zip(*steps, strict=True))
        errors = {
            "dynamics": tf.reduce_mean(tf.square(latents - tf.stop_gradient(seen[1:])), -1),
            "reward": two_hot.loss(rewards, reward),
            "ending": tf.nn.softplus(endings) - endings * terminal,
        }
        for name, decoded in self._decode(seen[0]).items():
            gap = decoded - self._scale(name)(window.observation[name][:, start])
            # Cubed in an image, so that a small thing that is missed outweighs many blurred edges.
            error = tf.square(gap) * (tf.abs(gap) / 2 if gap.shape.rank == 4 else 1.0)
            errors[f"{name}_error"] = tf.reduce_mean(tf.reshape(error, [error.shape[0], -1]), 1)
        valid = tf.math.cumprod(1 - first)
        imagined = tf.concat([seen[:1], latents], 0)
        return Rollout(seen, imagined, action, reward, terminal, valid, errors)

    def _latents(self, window: Window, taught: int, start: int = 0) -> tf.Tensor:
        """(B, T - start, Z). Only the first `taught` frames pass a gradient on, to save time."""

        def encoded(frames: slice) -> list[tf.Tensor]:
            part = {name: window.observation[name][:, frames] for name in self.input_names}
            features = self._encode({name: merge_time(x) for name, x in part.items()})
            return tf.unstack(split_time(features, len(times[frames])), axis=1)

        times = range(window.first.shape[1])
        features = encoded(slice(taught))
        if taught < len(times):
            features += [tf.stop_gradient(x) for x in encoded(slice(taught, None))]
        frames = [self._frame(features[t], window.action[:, t], window.first[:, t]) for t in times]
        recents = [tf.stack([frames[0]] * self.history, 1)]
        for t in times[1:]:
            recents.append(self._remember(recents[-1], frames[t], window.first[:, t]))
        latents = self._summarize(merge_time(tf.stack(recents[start:], 1)))
        return split_time(latents, len(times) - start)

    def _scale(self, name: str) -> RunningScale:
        return self._scales[self._names.index(name)]

    def _encode(self, observation: Observation) -> tf.Tensor:
        encoders, parts = iter(self._encoders), []
        for name in self.input_names:
            x = self._scale(name)(observation[name])
            flat = [-1, x.shape[1:].num_elements()]
            parts.append(
                normalized(next(encoders)(x)) if name in self._images else tf.reshape(x, flat)
            )
        return tf.concat(parts, -1)

    def _frame(self, features: tf.Tensor, action: tf.Tensor, first: tf.Tensor) -> tf.Tensor:
        """An action shows in the next picture only faintly, so the model is told of it."""
        return tf.concat([features, tf.where(first[:, None], 0.0, self.unit_action(action))], -1)

    def _remember(self, recent: tf.Tensor, features: tf.Tensor, first: tf.Tensor) -> tf.Tensor:
        """An episode's first frame stands for those before it too."""
        if self.history == 1:
            return features[:, None]
        shifted = tf.concat([recent[:, 1:], features[:, None]], 1)
        return where_rows(first, tf.stack([features] * self.history, 1), shifted)

    def _summarize(self, recent: tf.Tensor) -> tf.Tensor:
        """Earlier frames go in as differences from the newest, which show motion plainly."""
        features, actions = recent[..., : self._features], recent[..., self._features :]
        parts = [features[:, -1]]
        for age in range(1, self.history):
            change = features[:, -1] - features[:, -1 - age]
            parts += [self._motion_gain / age * change, _ACTION_GAIN * actions[:, -age]]
        return normalized(self._summary(*parts))

    def _decode(self, latent: tf.Tensor) -> Tensors:
        return {
            name: tf.reshape(decoder(latent), [-1, *self._scale(name).shape])
            for name, decoder in zip(self.reconstruct_names, self._decoders, strict=True)
        }
