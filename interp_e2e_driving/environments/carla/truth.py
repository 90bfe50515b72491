"""Reads true boxes and velocities from the server's snapshots."""

import math
from dataclasses import dataclass

import carla
import numpy as np

from interp_e2e_driving.environments.driving.world import Actors, Snapshot

BICYCLE = "bicycle"  # a blueprint's `base_type`

# Some two-wheelers report no size. These are a motorcycle's halves.
FALLBACK_HALF_LENGTH_M = 1.0
FALLBACK_HALF_WIDTH_M = 0.4
_PLAUSIBLE_HALF_M = (0.05, 20.0)
# An actor further above or below the ego than a slope explains is on another level.
_LEVEL_M = 3.5
_STEEPEST_GRADE = 0.1


@dataclass(frozen=True)
class _Body:
    """A bounding box in its actor's frame."""

    is_vehicle: bool
    is_bicycle: bool
    ahead: float
    right: float
    yaw: float
    half_length: float
    half_width: float

    @classmethod
    def of(cls, actor: carla.Actor) -> "_Body":
        box, (low, high) = actor.bounding_box, _PLAUSIBLE_HALF_M
        return cls(
            actor.type_id.startswith("vehicle."),
            actor.attributes.get("base_type", "").lower() == BICYCLE,
            box.location.x if abs(box.location.x) < high else 0.0,
            box.location.y if abs(box.location.y) < high else 0.0,
            math.radians(box.rotation.yaw),
            box.extent.x if low < box.extent.x < high else FALLBACK_HALF_LENGTH_M,
            box.extent.y if low < box.extent.y < high else FALLBACK_HALF_WIDTH_M,
        )

    def row(self, state: carla.ActorSnapshot) -> list[float]:
        """The world box's five numbers, then z and the velocity's x and y."""
        transform, velocity = state.get_transform(), state.get_velocity()
        at, yaw = transform.location, math.radians(transform.rotation.yaw)
        x = at.x + self.ahead * math.cos(yaw) - self.right * math.sin(yaw)
        y = at.y + self.ahead * math.sin(yaw) + self.right * math.cos(yaw)
        return [
            x,
            y,
            yaw + self.yaw,
            self.half_length,
            self.half_width,
            at.z,
            velocity.x,
            velocity.y,
        ]


class TruthReader:
    """Reports every vehicle and walker, those of other clients too. Sizes are asked for once."""

    def __init__(self, world: carla.World, ego_id: int) -> None:
        self._world, self._ego_id = world, ego_id
        self._bodies: dict[int, _Body] = {}
        self._known: set[int] = set()
        self.ego_pose = carla.Transform()  # as last read

    def read(self, snapshot: carla.WorldSnapshot, collided: bool) -> Snapshot:
        """Raises `RuntimeError` if the ego is gone."""
        states = {state.id: state for state in snapshot}
        self._meet(states.keys() - self._known)
        if self._ego_id not in states.keys() & self._bodies.keys():
            raise RuntimeError("the ego was destroyed")
        self.ego_pose = states[self._ego_id].get_transform()
        ego = np.array(self._bodies[self._ego_id].row(states.pop(self._ego_id)))
        ids = np.array(sorted(states.keys() & self._bodies.keys()), np.int64)
        rows = np.array([self._bodies[i].row(states[i]) for i in ids.tolist()]).reshape(-1, 8)
        is_vehicle = np.array([self._bodies[i].is_vehicle for i in ids.tolist()], bool)
        gaps = np.hypot(*(rows[:, :2] - ego[:2]).T)
        level = np.abs(rows[:, 5] - ego[5]) < _LEVEL_M + _STEEPEST_GRADE * gaps
        vehicles, walkers = (
            Actors(ids[kept], rows[kept, :5], rows[kept, 6:])
            for kept in (level & is_vehicle, level & ~is_vehicle)
        )
        cyclists = np.array([i for i in ids.tolist() if self._bodies[i].is_bicycle], np.int64)
        return Snapshot(ego[:5], ego[6:], vehicles, walkers, collided, cyclists)

    def _meet(self, ids: set[int]) -> None:
        if ids:
            for actor in self._world.get_actors(sorted(ids)):
                if actor.type_id.startswith(("vehicle.", "walker.")):
                    self._bodies[actor.id] = _Body.of(actor)
            self._known |= ids
