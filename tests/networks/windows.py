import numpy as np
import tensorflow as tf

from interp_e2e_driving.networks.latent_model import Window


def window_from(episode, rows):
    """A window of the episode's frames with these (B, T) indices."""
    frames = {key: tf.constant(x[np.array(rows)]) for key, x in episode.frames.items()}
    observation = {key.split("/")[1]: x for key, x in frames.items() if "/" in key}
    return Window(observation, frames["action"], frames["step_type"] == 0)


def frame_of(window, t):
    return {name: x[:, t] for name, x in window.observation.items()}
