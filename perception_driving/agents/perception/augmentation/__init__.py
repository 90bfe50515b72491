"""Random changes to the windows that a perception model trains on. See docs/augmentation.md."""

from perception_driving.agents.perception.augmentation.augmenter import Augmenter
from perception_driving.agents.perception.augmentation.settings import Augmentation

__all__ = ["Augmentation", "Augmenter"]
