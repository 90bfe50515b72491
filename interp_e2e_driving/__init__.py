"""Environments, replay, collection and the training loop for latent world models."""

import os

# TF-Agents is written for Keras 2. TensorFlow reads this once, when it is first imported.
os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")

__version__ = "0.1.0"
