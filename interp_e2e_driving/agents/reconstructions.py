"""Scores and draws what a latent model decodes from whole episodes, as it would be deployed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.agents.job import Context, Evaluation
from interp_e2e_driving.collection import Episode
from interp_e2e_driving.networks.latent_model import LatentModel, Tensors
from interp_e2e_driving.policies.latent_filter_policy import action_vector
from interp_e2e_driving.replay import OBSERVATION, Frames
from interp_e2e_driving.utils.video import side_by_side

HORIZON = 5  # steps that the prior is rolled forward, before it starts again from the posterior


class Reconstructions:
    """Errors are mean absolute ones, with pixels in 0..1."""

    def __init__(self, context: Context, model: LatentModel, predicts: bool) -> None:
        self._context, self._model, self._predicts = context, model, predicts
        specs = context.observation_spec
        self._images = [n for n in model.reconstruct_names if specs[n].shape.rank == 3]

        def decoding(step: Any) -> Any:
            def call(*arguments: Any) -> tuple[Tensors, Tensors]:
                state = step(*arguments)
                return state, model.decode(state)

            return tf.function(call, autograph=False)

        self._observe, self._imagine = decoding(model.observe), decoding(model.imagine)

    def __call__(self, episodes: Sequence[Episode], masks: Sequence[str] = ()) -> Evaluation:
        errors: dict[str, list[float]] = defaultdict(list)
        videos: dict[str, list[np.ndarray]] = defaultdict(list)
        drawn = self._context.settings.output.num_images_per_summary
        for number, episode in enumerate(episodes):
            frames = episode.packed.unpack()
            decoded, predicted = self._follow(frames)
            truths = {name: frames[OBSERVATION + name] for name in decoded}
            ends = np.arange(HORIZON, len(episode.packed), HORIZON) if predicted else ()
            for name, truth in truths.items():
                truth = truth / np.float32(255 if truth.dtype == np.uint8 else 1)
                errors[f"{name}_error"] += _distances(decoded[name], truth)
                if len(ends):
                    for kind, guess in (
                        ("prediction", predicted[name][ends]),
                        ("still", decoded[name][np.subtract(ends, HORIZON)]),
                    ):
                        errors[f"{name}_{kind}_error"] += _distances(guess, truth[ends])
            shown = [name for name in self._images if name in decoded]
            panels = {
                "Reconstructed": [decoded[name] for name in shown],
                "Mask": [x[n] for n in shown if n in masks for x in (truths, decoded)],
                "Forecast": [x[n] for n in shown if predicted for x in (truths, predicted)],
            }
            for name, images in panels.items():
                if images and number < drawn:
                    videos[f"{name}VideoEvalPolicy"].append(side_by_side(images))
        return Evaluation({f"eval/{tag}": float(np.mean(e)) for tag, e in errors.items()}, videos)

    def _follow(self, frames: Frames) -> tuple[Frames, Frames]:
        """The posterior's decodings, and the prior's."""
        model, decoded, predicted = self._model, [], []
        actions = action_vector(frames["action"], self._context.action_spec).numpy()
        state = dreamt = model.initial_state(1)
        for t, action in enumerate(actions[:, None]):
            self._context.check()
            if self._predicts and t:
                dreamt, images = self._imagine(dreamt if (t - 1) % HORIZON else state, action)
                predicted.append(images)
            seen = {name: frames[OBSERVATION + name][t : t + 1] for name in model.input_names}
            state, images = self._observe(state, seen, action, np.array([t == 0]))
            decoded.append(images)
        return _joined(decoded), _joined([decoded[0], *predicted]) if predicted else {}


def observation_videos(
    context: Context, episodes: Sequence[Episode]
) -> dict[str, list[np.ndarray]]:
    specs = context.observation_spec
    keys = [OBSERVATION + name for name, spec in specs.items() if spec.shape.rank == 3]
    drawn = episodes[: context.settings.output.num_images_per_summary] if keys else ()
    videos = [side_by_side(episode.packed.unpack(keys).values()) for episode in drawn]
    return {"ObservationVideoEvalPolicy": videos}


def _joined(frames: Sequence[Tensors]) -> Frames:
    return {name: np.concatenate([frame[name] for frame in frames]) for name in frames[0]}


def _distances(guesses: np.ndarray, truths: np.ndarray) -> list[float]:
    return np.abs(guesses - truths).reshape(len(truths), -1).mean(1).tolist()
