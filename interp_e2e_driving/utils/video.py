"""Frames as pixels and as animated GIFs, with no need for ffmpeg or TensorFlow."""

import io
from collections.abc import Iterable

import numpy as np
from PIL import Image

DEFAULT_FPS = 10.0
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


def side_by_side(videos: Iterable[np.ndarray]) -> np.ndarray:
    """(..., H, W, C) images joined along their width, as RGB. Lower ones are padded below."""
    panels = [to_pixels(video) for video in videos]
    height = max(panel.shape[-3] for panel in panels)
    padded = [
        np.pad(p, [(0, 0)] * (p.ndim - 3) + [(0, height - p.shape[-3]), (0, 0), (0, 0)])
        for p in panels
    ]
    return np.concatenate(padded, -2)
