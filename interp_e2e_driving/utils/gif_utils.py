"""Animated GIFs in TensorBoard's Images tab."""

import numpy as np
import tensorflow as tf
from tensorboard.plugins.image import metadata

from interp_e2e_driving.utils.video import encode_gif


def write_gifs(name: str, gifs: tf.Tensor | list[bytes], step: int | None = None) -> tf.Tensor:
    """Writes encoded GIFs of one size to the default summary writer."""
    gifs = tf.convert_to_tensor(gifs, tf.string)
    size = tf.io.decode_raw(
        tf.strings.substr(gifs[0], 6, 4), tf.uint16
    )  # the header's width, height
    content = tf.concat([tf.strings.as_string(tf.cast(size, tf.int32)), gifs], 0)
    about = metadata.create_summary_metadata(display_name=None, description=None)
    return tf.summary.write(name, content, step=step, metadata=about)


def gif_summary_v2(
    name: str, videos: tf.Tensor, max_outputs: int, fps: float, step: int | None = None
) -> tf.Tensor:
    """Writes the first `max_outputs` of (B, T, H, W, C) videos, also from inside a `tf.function`.

    Without `step`, the default step of `tf.summary` is used, or else TensorFlow 1's global step.
    """
    if step is None and tf.summary.experimental.get_step() is None:
        step = tf.compat.v1.train.get_or_create_global_step()

    def encode(batch: np.ndarray) -> np.ndarray:
        return np.array([encode_gif(video, fps) for video in batch], object)

    gifs = tf.numpy_function(encode, [tf.convert_to_tensor(videos)[:max_outputs]], tf.string)
    return write_gifs(name, tf.reshape(gifs, [-1]), step)
