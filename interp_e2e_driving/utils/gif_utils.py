"""Animated GIFs, as files and in TensorBoard's Images tab, with no need for ffmpeg."""

import io

import numpy as np
import tensorflow as tf
from PIL import Image
from tensorboard.plugins.image import metadata

_PALETTE_FRAMES = 12


def to_pixels(images: np.ndarray) -> np.ndarray:
    """uint8 RGB from uint8, or from floats in 0..1, with one or three channels."""
    images = np.asarray(images)
    if images.dtype != np.uint8:
        images = np.rint(np.clip(np.nan_to_num(images), 0, 1) * 255).astype(np.uint8)
    return np.repeat(images, 3, -1) if images.shape[-1] == 1 else images[..., :3]


def encode_gif(video: np.ndarray, fps: float) -> bytes:
    """A looping GIF of (T, H, W, C) frames."""
    video = to_pixels(video)
    # One palette for all frames is much faster than one each, and does not flicker.
    sample = video[:: max(1, len(video) // _PALETTE_FRAMES)]
    palette = Image.fromarray(np.concatenate(list(sample))).quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in video
    )
    out = io.BytesIO()
    delay_ms = max(20, 10 * round(100 / fps))  # GIF counts 10 ms, and browsers slow down under 20
    first.save(
        out, "GIF", save_all=True, append_images=rest, duration=delay_ms, loop=0, optimize=False
    )
    return out.getvalue()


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
