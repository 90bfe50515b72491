"""Layers and latent models. What a model or a head of your own needs is here."""

from interp_e2e_driving.networks.actor_critic import NetworkSize, ValueNetwork
from interp_e2e_driving.networks.coders import make_decoder, make_encoder, to_float
from interp_e2e_driving.networks.latent_model import (
    Head,
    LatentModel,
    Loss,
    Window,
    merge_time,
    where_rows,
)
from interp_e2e_driving.networks.layers import Conv, Dense, Mlp
from interp_e2e_driving.networks.noise import Noise

__all__ = [
    "Conv",
    "Dense",
    "Head",
    "LatentModel",
    "Loss",
    "Mlp",
    "NetworkSize",
    "Noise",
    "ValueNetwork",
    "Window",
    "make_decoder",
    "make_encoder",
    "merge_time",
    "to_float",
    "where_rows",
]
