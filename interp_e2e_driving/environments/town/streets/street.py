"""What stands along one episode's route, as the plan hands it to the town."""

from dataclasses import dataclass, field

import numpy as np

from interp_e2e_driving.environments.town.streets.passers_by import PassersBy

FIRST_STANDING_ID = 10_000_000  # above the traffic's ids, and exact in a float32


@dataclass(frozen=True, eq=False)
class Street:
    """In the world frame. Standing actor i has the id `FIRST_STANDING_ID + i`."""

    parts: np.ndarray  # all that stands; an actor's parts have its id as their `parts.OWNER`
    boxes: np.ndarray  # (N, 5) of the standing actors: x, y, yaw, half length, half width
    classes: np.ndarray  # (N,) indices into `keys.CLASSES`
    paved: np.ndarray  # (K, 5) boxes of car parks, bays and yards: no grass, bank or ditch there
    passers_by: PassersBy = field(default_factory=PassersBy)
    # (B, 5): those of `paved` that lie at the level of the road, so that the kerb is behind them.
    bays: np.ndarray = field(default_factory=lambda: np.zeros((0, 5)))
