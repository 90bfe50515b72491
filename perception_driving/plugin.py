"""Registers this package's agents and models. `setup.py` offers this module as a plug-in."""

from perception_driving.agents.imitation import builder as imitation
from perception_driving.agents.perception import builder, self_training
from perception_driving.networks import catalogue

__all__ = ["builder", "catalogue", "imitation", "self_training"]
