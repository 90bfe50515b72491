"""What every job with a latent model does alike."""

import tensorflow as tf

from interp_e2e_driving.agents.model_learner import LearnerOptions, window_of
from interp_e2e_driving.networks.latent_model import LatentModel
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.training.devices import compute_dtype
from interp_e2e_driving.training.job import Context
from interp_e2e_driving.training.metrics import Videos
from interp_e2e_driving.training.model_videos import model_videos
from interp_e2e_driving.training.replay_buffer import ChunkReplayBuffer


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
