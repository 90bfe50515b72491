"""What moves in the town, as the traffic simulation hands it to the sensors."""

from dataclasses import dataclass

import numpy as np

from interp_e2e_driving.environments.driving.world import Actors

# Body styles, as (name, length, width, height) in metres, with their shares of the traffic.
VEHICLE_STYLES = (
    ("compact", 3.7, 1.7, 1.5),
    ("saloon", 4.7, 1.85, 1.45),
    ("suv", 4.9, 2.0, 1.8),
    ("van", 5.5, 2.05, 2.3),
    ("lorry", 7.0, 2.4, 3.0),
    ("motorcycle", 2.2, 0.85, 1.5),
    ("bicycle", 1.75, 0.6, 1.75),
)
VEHICLE_SHARES = (0.25, 0.36, 0.2, 0.1, 0.04, 0.05, 0.0)
CYCLIST = len(VEHICLE_STYLES) - 1  # their number is a setting of its own


@dataclass(frozen=True, eq=False)
class Scene:
    """One instant of the town, in the world frame."""

    ego_pose: tuple[float, float, float]  # centre x, centre y, yaw
    vehicles: Actors
    vehicle_styles: np.ndarray  # (N,) indices into VEHICLE_STYLES
    walkers: Actors
    signal_states: np.ndarray  # (L,) uint8 for each signal head: 0 red, 1 amber, 2 green
