"""Videos of what a latent model makes of a training batch."""

import numpy as np
import tensorflow as tf

from interp_e2e_driving.networks.latent_model import LatentModel, Tensors, Window
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.utils.video import side_by_side


def model_videos(model: LatentModel, window: Window, noise: Noise) -> dict[str, np.ndarray]:
    """(B, T, H, W, 3) videos, with the reconstructed images side by side.

    The posterior sees every frame, the conditional prior only the first, and the prior none.
    """
    images = [name for name in model.reconstruct_names if window.observation[name].shape.rank == 5]
    decoded = model.decode(model.initial_state(1)) if images else {}
    names = [name for name in images if name in decoded]
    rows, length = window.first.shape
    if not names or not rows:
        return {}
    posterior, dreamt = model.initial_state(rows), model.dream(rows, noise)
    states: dict[str, list[Tensors]] = {"posterior": [], "conditional_prior": [], "prior": []}
    for t in range(length):
        seen = {name: window.observation[name][:, t] for name in model.input_names}
        action, first = window.action[:, t], tf.logical_or(window.first[:, t], t == 0)
        posterior = model.observe(posterior, seen, action, first, noise)
        if t == 0:
            imagined = posterior
        else:
            imagined, dreamt = (model.imagine(s, action, noise) for s in (imagined, dreamt))
        for kept, state in zip(states.values(), (posterior, imagined, dreamt), strict=True):
            kept.append(state)

    def strip(images: Tensors) -> np.ndarray:
        return side_by_side(images[name].numpy() for name in names)

    videos = {"original_images": strip(window.observation)}
    for kind, sequence in states.items():
        videos[f"{kind}_images"] = np.stack([strip(model.decode(s)) for s in sequence], 1)
    return videos
