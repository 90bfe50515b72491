"""What a check is, and the world that it runs in: the very one that `carla-v0` trains in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from interp_e2e_driving.environments.carla.client_process import ConnectionLostError
from interp_e2e_driving.environments.carla.env import require_package
from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.world import (
    FIRST_SCRIPTED_ID,
    Control,
    ScriptedActor,
    Snapshot,
    SpawnBlockedError,
    WorldLostError,
)
from interp_e2e_driving.utils import boxes
from interp_e2e_driving.utils.errors import RunError, UserError

if TYPE_CHECKING:
    from interp_e2e_driving.environments.carla.world import CarlaWorld

PASSED, FAILED, SKIPPED = "ok", "FAILED", "skipped"
BRAKE = Control(throttle=0.0, brake=1.0, steer=0.0)
# With `routes`, a world can place actors and hold signals.
_EMPTY_TOWN = {"routes": "random", "number_of_vehicles": 0, "lidar_bin": 0.25}
_BEHIND_M, _AHEAD_M = 10.0, 30.0  # the stretch of lane that the checks use

Place = tuple[int, float]  # a lane, and the metres along it


class BrokenError(Exception):
    """The assumption does not hold. The message says what was found."""


class NotHereError(Exception):
    """The town lacks what the check needs."""


@dataclass(frozen=True)
class Check:
    assumption: str
    run: Callable[["Bench"], str]  # says what it has measured
    settings: dict[str, Any]  # that it needs of the world


def assuming(assumption: str, **settings: Any) -> Callable[[Callable[["Bench"], str]], Check]:
    return lambda run: Check(assumption, run, settings)


def verdict(holds: object, found: str) -> str:
    if not holds:
        raise BrokenError(found)
    return found


class Bench:
    """`given` are settings of `carla-v0`. A world is kept while the checks can share it."""

    world: "CarlaWorld"
    settings: CarlaSettings
    graph: LaneGraph
    snapshot: Snapshot
    spawned_at: np.ndarray  # x, y, yaw, as asked for

    def __init__(self, **given: Any) -> None:
        self._given = _EMPTY_TOWN | given
        self._open = False
        self._placed = 0

    def examine(self, check: Check) -> tuple[str, str]:
        """How it has turned out, and what was found."""
        self._use(CarlaSettings.from_mapping(self._given | check.settings))
        try:
            return PASSED, check.run(self)
        except NotHereError as error:
            return SKIPPED, str(error)
        except BrokenError as error:
            return FAILED, str(error)
        except (WorldLostError, ConnectionLostError, RunError) as error:
            self.close()  # the next check gets a new connection
            return FAILED, f"The episode broke off: {error}"

    def close(self) -> None:
        if self._open:
            self._open = False
            self.world.close()

    def start(self, place: Place | None = None) -> None:
        """A new episode, by default on the town's straightest road."""
        lane, metres = place or self._straightest()
        self.spawned_at = self.graph.lines[lane].poses(metres)
        x, y, yaw = self.spawned_at.tolist()
        try:
            self.snapshot = self.world.reset(0, (x, y, yaw), [lane])
        except SpawnBlockedError:
            raise BrokenError(f"The ego has no room on the lane at ({x:.0f}, {y:.0f}).") from None

    def drive(self, control: Control = BRAKE, seconds: float = 0.0) -> Snapshot:
        """For one step at least."""
        for _ in range(max(1, round(seconds / self.settings.dt))):
            self.snapshot = self.world.step(control)
        return self.snapshot

    def put(self, *box: float, again: bool = False) -> np.ndarray:
        """Steps with only one other vehicle, at an ego-frame box. Returns its label in that frame.

        It is a new one, unless the last is to be moved `again`.
        """
        self._placed += not again
        x, y, yaw, length, width = boxes.to_world_frame(box, self.snapshot.ego_box)[0].tolist()
        actor = ScriptedActor(
            FIRST_SCRIPTED_ID + self._placed, "vehicle", (x, y, yaw, length, width)
        )
        self.world.place_actors([actor])
        vehicles = self.drive().vehicles
        if actor.id not in vehicles.ids:
            raise BrokenError("A vehicle that was put on the road is not among the labels.")
        label = vehicles.boxes[vehicles.ids == actor.id]
        return boxes.to_ego_frame(label, self.snapshot.ego_box)[0]

    @property
    def speed(self) -> float:
        return float(np.hypot(*self.snapshot.ego_velocity))

    def _use(self, settings: CarlaSettings) -> None:
        if self._open and settings == self.settings:
            return
        self.close()
        require_package()
        from interp_e2e_driving.environments.carla.world import CarlaWorld

        self.world, self.settings, self._open = CarlaWorld(settings), settings, True
        self.graph = LaneGraph(self.world.network)

    def _straightest(self) -> Place:
        """The longest lane among those with a stretch that turns by about the least."""
        ranked = []
        for lane, line in self.graph.lines.items():
            if (
                line.length >= _BEHIND_M + _AHEAD_M
                and not self.graph.network.lanes[lane].in_junction
            ):
                metres = max(_BEHIND_M, line.length / 2 - _AHEAD_M)
                yaws = line.poses(metres + np.arange(-_BEHIND_M, _AHEAD_M))[:, 2]
                ranked.append((round(np.ptp(np.unwrap(yaws)), 1), -line.length, lane, metres))
        if not ranked:
            raise UserError(
                f"The checks need a lane of {_BEHIND_M + _AHEAD_M:g} m. Choose another --town."
            )
        return min(ranked)[2:]
