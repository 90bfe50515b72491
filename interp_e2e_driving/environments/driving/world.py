"""What the driving task needs from a simulator.

Everything here is in CARLA's frame: metres and radians, x forward, y to the right, z up, yaw
clockwise seen from above (so that a heading is the vector (cos yaw, sin yaw)).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

Marking = Literal["none", "broken", "solid", "centre"]

# The default rig.
CAMERA_FOV_DEG = 110.0
CAMERA_AHEAD_M = 0.8
CAMERA_HEIGHT_M = 1.7
LIDAR_HEIGHT_M = 2.1
LIDAR_CHANNELS = 32
LIDAR_UPPER_DEG = 10.0
LIDAR_LOWER_DEG = -30.0
LIDAR_RAYS_PER_SECOND = 56_000
LIDAR_RANGE_M = 50.0


@dataclass(frozen=True, eq=False)
class Lane:
    """A stretch of one lane. A lane is named by its index in `RoadNetwork.lanes`."""

    centre: np.ndarray  # (N, 2) with N >= 2, in the direction of travel
    width: float
    kind: Literal["driving", "shoulder", "pavement", "crossing"] = "driving"
    successors: tuple[int, ...] = ()  # driving lanes that start where this one ends
    in_junction: bool = False
    left_marking: Marking = "none"
    right_marking: Marking = "none"


@dataclass(frozen=True, eq=False)
class RoadNetwork:
    """The fixed part of a map."""

    name: str
    lanes: tuple[Lane, ...]
    junctions: tuple[np.ndarray, ...] = ()  # (N, 2) outlines of road surface between the lanes
    pavement_areas: tuple[np.ndarray, ...] = ()  # (N, 2) outlines of pavement at corners


@dataclass(frozen=True)
class Control:
    """Pedals in 0..1, and steer in -1..1, positive to the left."""

    throttle: float
    brake: float
    steer: float


@dataclass(frozen=True, eq=False)
class Actors:
    """Vehicles or walkers, in the world frame. An id is not reused within an episode."""

    ids: np.ndarray  # (N,) int64
    boxes: np.ndarray  # (N, 5): centre x, centre y, yaw, half length, half width
    velocities: np.ndarray  # (N, 2) in m/s


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The true state after a step. It holds at least every actor that a sensor could reach."""

    ego_box: np.ndarray  # (5,), as in `Actors.boxes`
    ego_velocity: np.ndarray  # (2,) in the world frame
    vehicles: Actors  # without the ego
    walkers: Actors
    collided: bool
    cyclist_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # in `vehicles`


class SpawnBlockedError(Exception):
    """The ego cannot start at the place asked for; another place may work."""


class WorldLostError(Exception):
    """The episode cannot go on, through no fault of the driver. The next `reset` may recover."""


class World(Protocol):
    """A simulator. Sensor readings belong to the latest snapshot, and are made on demand.

    One that takes `streets=True` then finds the ground in its own scans, and also has
    `lidar_hits(ids)`: how many of `lidar()`'s points lie on each of these actors.
    """

    @property
    def network(self) -> RoadNetwork:
        """The map."""

    def reset(self, seed: int, start: tuple[float, float, float], route: Sequence[int]) -> Snapshot:
        """Starts an episode with the ego at rest at `start` (x, y, yaw).

        `route` lists the lanes that the ego means to drive, so that traffic can expect it.
        Raises `SpawnBlockedError` if the place is taken.
        """

    def step(self, control: Control) -> Snapshot:
        """Advances time by `dt`. Raises `WorldLostError` if the simulator has gone away."""

    def camera(self, key: str = "camera") -> np.ndarray:
        """The picture of one of the rig's cameras, (height, width, 3) uint8 RGB.

        `key` names its observation, and is passed only for a camera after the first.
        """

    def lidar(self) -> np.ndarray:
        """One sweep's hits, (N, 3) float32, in the ego frame, with z above the ground."""

    def close(self) -> None:
        """Frees the simulator. Safe to repeat."""
