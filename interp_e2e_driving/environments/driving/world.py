"""What the driving task needs from a simulator.

Everything here is in CARLA's frame: metres and radians, x forward, y to the right, z up, yaw
clockwise seen from above (so that a heading is the vector (cos yaw, sin yaw)).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

Marking = Literal["none", "broken", "solid", "centre"]

RED, AMBER, GREEN = range(3)  # the states of a signal
FIRST_SCRIPTED_ID = 4_000_000  # above the ids of ordinary traffic, and exact in a float32
SCRIPTED_IDS = 1_000_000  # how many there are; the streets' own actors have ids above them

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
    # The driving lanes alongside that run the same way. There are none inside junctions.
    left: int | None = None
    right: int | None = None
    speed_limit: float | None = None  # m/s, where the map gives one
    on_roundabout: bool = False  # where the map says so, and only outside junctions


@dataclass(frozen=True)
class StopLine:
    """Where one lane's traffic waits for a signal, or halts for a stop sign."""

    lane: int
    distance: float  # m along the lane's centre
    signal: int | None = None  # an index into `Snapshot.signal_states`; None at a stop sign


@dataclass(frozen=True, eq=False)
class RoadNetwork:
    """The fixed part of a map."""

    name: str
    lanes: tuple[Lane, ...]
    junctions: tuple[np.ndarray, ...] = ()  # (N, 2) outlines of road surface between the lanes
    pavement_areas: tuple[np.ndarray, ...] = ()  # (N, 2) outlines of pavement at corners
    stop_lines: tuple[StopLine, ...] = ()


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


@dataclass(frozen=True)
class Collision:
    """Something that the ego touches. A cyclist is a vehicle, and `layout` is all that stands."""

    kind: Literal["vehicle", "pedestrian", "layout"]
    actor: int | None = None  # its id in `Actors`; None for `layout`


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The true state after a step. It holds at least every actor that a sensor could reach."""

    ego_box: np.ndarray  # (5,), as in `Actors.boxes`
    ego_velocity: np.ndarray  # (2,) in the world frame
    vehicles: Actors  # without the ego
    walkers: Actors
    collided: bool
    cyclist_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # in `vehicles`
    collisions: tuple[Collision, ...] = ()  # what `collided` is about
    # (L,) uint8: `RED`, `AMBER` or `GREEN`, as each signal shows it to the drivers who face it.
    signal_states: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))


def is_scripted(ids: np.ndarray) -> np.ndarray:
    """Which of these actors a scenario moves."""
    return (ids >= FIRST_SCRIPTED_ID) & (ids < FIRST_SCRIPTED_ID + SCRIPTED_IDS)


@dataclass(frozen=True)
class ScriptedActor:
    """An actor that a scenario moves. It yields to nobody, and is sensed and hit like any other."""

    id: int  # from `FIRST_SCRIPTED_ID` up; `Snapshot` reports it under this id
    kind: Literal["vehicle", "pedestrian", "cyclist"]
    box: tuple[float, float, float, float, float]  # as in `Actors.boxes`; the size stays the same
    speed: float = 0.0  # m/s along its heading


@dataclass(frozen=True)
class Weather:
    """CARLA's `WeatherParameters`, by their names there. Amounts are from 0 to 100."""

    cloudiness: float = 0.0
    precipitation: float = 0.0
    precipitation_deposits: float = 0.0  # puddles
    wetness: float = 0.0
    wind_intensity: float = 0.0
    sun_azimuth_angle: float = 0.0  # degrees
    sun_altitude_angle: float = 70.0  # degrees; below 0 it is night
    fog_density: float = 0.0
    fog_distance: float = 0.0  # m at which the fog starts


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


class RouteWorld(World, Protocol):
    """What the route task needs besides, with the lanes' neighbours, the stop lines, the signals'
    states and the collisions filled in.

    An episode goes on after a collision, and a lane in `reset`'s route may be followed by its
    neighbour. `reset` undoes all that the methods below have done.
    """

    def place_actors(self, actors: Sequence[ScriptedActor]) -> None:
        """Says where all scripted actors are after the next step. Any that is left out goes."""

    def hold_signals(self, states: Mapping[int, int]) -> None:
        """From the next step, these signals keep these states. All others run their programs."""

    def clear_traffic(self, ids: Sequence[int]) -> None:
        """Takes ordinary vehicles off the road at the next step, to make room for a scenario."""

    def set_weather(self, weather: Weather) -> None:
        """Changes what the sensors see from now on."""

    def chase_view(self) -> Callable[[], np.ndarray]:
        """With the setting `chase_camera`: a function that gives `rig.CHASE`'s picture of now.

        It is called some seconds later or never, so a world may leave the rendering to it.
        """
