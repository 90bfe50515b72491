"""Models that detect, track, map and localize."""

from perception_driving.networks.grid.grid_model import GridModel
from perception_driving.networks.grid.single_frame import SingleFrameModel
from perception_driving.networks.objects.object_model import ObjectModel
from perception_driving.networks.perception_model import PerceptionModel

__all__ = ["GridModel", "ObjectModel", "PerceptionModel", "SingleFrameModel"]
