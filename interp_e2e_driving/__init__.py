"""Environments, replay, collection and the training loop for latent world models."""

import contextlib
import os

from interp_e2e_driving.moved import ALIASES

# TensorFlow reads these once, when it is first imported. TF-Agents is written for Keras 2, and
# oneDNN's convolutions are the faster ones on AMD processors too, where it is off by default.
os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

ALIASES.install()

with contextlib.suppress(ImportError):  # a simulator's own interpreter has no gin, and needs none
    import gin

    import gin_configs

    gin.add_config_file_search_path(os.path.dirname(gin_configs.__file__))

__version__ = "0.2.0"
