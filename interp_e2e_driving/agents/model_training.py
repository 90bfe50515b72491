"""What every job with a latent model does alike."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import tensorflow as tf

from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.agents.model_learner import LearnerOptions, window_of
from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer
from interp_e2e_driving.networks.latent_model import LatentModel, Tensors
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.outputs.export import Exported, Signature
from interp_e2e_driving.outputs.metrics import Videos
from interp_e2e_driving.outputs.model_videos import model_videos
from interp_e2e_driving.training.devices import compute_dtype


class SavableModel(Protocol):
    @property
    def model(self) -> LatentModel: ...

    @property
    def identity(self) -> dict[str, Any]:
        """JSON; what must stay the same for stored weights to fit."""

    def save(self, run_dir: Path, step: int) -> None:
        """Writes `model/`."""


def learner_options(context: Context, carry_shape: tuple[int, int] | None = None) -> LearnerOptions:
    settings, output = context.settings, context.settings.output
    return LearnerOptions(
        seed=context.seed,
        gradient_clipping=settings.learning.gradient_clipping,
        dtype=compute_dtype(settings.device.precision),
        xla=settings.device.xla,
        carry_shape=carry_shape,
        histograms_every=output.summary_interval if output.summarize_grads_and_vars else None,
        debug=output.debug_summaries,
    )


def training_videos(
    context: Context, model: LatentModel, buffer: ChunkReplayBuffer, length: int, step: int
) -> Videos:
    rows = context.settings.output.num_images_per_summary
    if not rows:
        return {}
    batch = tf.nest.map_structure(tf.constant, buffer.sample(rows, length, 2, step))
    videos = model_videos(model, window_of(batch, context.action_spec), Noise((context.seed, step)))
    return {name: list(clips) for name, clips in videos.items()}


def step_bytes(context: Context, model: LatentModel) -> dict[str, int]:
    learning = context.settings.learning
    frames = learning.model_batch_size * (learning.sequence_length + 1)
    size = compute_dtype(context.settings.device.precision).size
    return {"train_eval.model_batch_size": frames * model.activations * size}


def exported_model(
    context: Context,
    model: LatentModel,
    heads: Callable[[Tensors], Tensors] = lambda state: {},
    imagines: bool = True,
) -> Exported:
    """The signatures `observe` and `imagine`, which both give the heads' outputs, and `decode`."""
    specs, action = context.observation_spec, {"action": tf.TensorSpec([model.action_size])}
    sensors = {name: specs[name] for name in model.input_names}

    def observe(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        seen = {name: inputs[name] for name in sensors}
        state = model.observe(state, seen, inputs["action"], inputs["first"])
        return state, heads(state)

    def imagine(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        state = model.imagine(state, inputs["action"])
        return state, heads(state)

    first = {"first": tf.TensorSpec([], tf.bool)}
    signatures = {"observe": Signature(observe, sensors | action | first)}
    if imagines:
        signatures["imagine"] = Signature(imagine, action)
    if model.reconstruct_names:
        signatures["decode"] = Signature(lambda state, _: ({}, model.decode(state)), {})
    return Exported("model", model.initial_state(1), signatures)
