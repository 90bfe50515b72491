"""Registers the perception agent and its models. `setup.py` offers this module as a plug-in."""

from perception_driving.agents.perception import builder, self_training
from perception_driving.networks import catalogue

__all__ = ["builder", "catalogue", "self_training"]
