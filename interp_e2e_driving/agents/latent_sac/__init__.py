"""Soft actor-critic on the state of a sequential latent model."""
