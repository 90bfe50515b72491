"""Layers, encoders, decoders and the sequential latent models."""
