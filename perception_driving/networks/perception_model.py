"""What a latent model must add to be scored and deployed as a perception model."""

import abc

from interp_e2e_driving.environments.driving.view import View
from interp_e2e_driving.networks.latent_model import LatentModel, Tensors
from perception_driving.utils.tracker import Tracking

# A detection head starts at a score of 0.005, so that empty cells do not swamp the first steps.
BACKGROUND_LOGIT = -5.3


class PerceptionModel(LatentModel):
    view: View
    optional_names: tuple[str, ...] = ()  # what `observe` heeds besides its inputs, if it is given
    classes: tuple[str, ...] = ("vehicle",)  # what it detects
    forecasts = False  # whether it is trained to imagine for seconds, with rewards and endings
    merges_boxes = False  # whether suppression averages the boxes that agree with a kept one
    candidate_share = 0.25  # of its candidates, the most that objects can take up
    scan_seconds: float | None = None  # between raw scans without times; None is its own step
    tracking = Tracking()  # which of its detections are tracked

    def shortcoming(self) -> str | None:
        """A limit that training has run into, for the user to hear of."""
        return None

    @abc.abstractmethod
    def perceive(self, state: Tensors) -> Tensors:
        """What a state says of the scene, in metres and radians, in the ego frame.

        Always: `scores` (B, N) and `boxes` (B, N, 5), one candidate a cell.
        Where the model has them: `velocities` (B, N, 2) over the ground; `roadmap` (B, S, S, 3) in
        0..1; `pose` (B, 3) in the world frame; `speed` (B,); `motion` (B, 3), the ego's last step;
        `classes` (B, N) int32 into `keys.CLASSES`, unless all are vehicles; `reward` (B,) and the
        chance of an `ending` (B,), of an imagined step.
        """
