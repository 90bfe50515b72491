"""The shapes of the traffic: each actor keeps its own for the whole episode."""

import math

import numpy as np

from interp_e2e_driving.environments.town.scene import CYCLIST, Scene
from interp_e2e_driving.environments.town.streets import parts
from interp_e2e_driving.environments.town.streets.people import Cyclist, Pedestrian
from interp_e2e_driving.environments.town.streets.sizes import size_of_footprint
from interp_e2e_driving.environments.town.streets.vehicles import vehicle

_WALKER = -1  # beside the vehicles' styles
_POSES = 8  # in a cycle of the legs
_STANDING_MPS = 0.15
_USUAL_MPS = {_WALKER: 1.3, CYCLIST: 5.0}


class MovingFigures:
    """A shape depends only on `rng`, the actor's id and its box, not on when it is first seen."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._seed = int(rng.integers(1 << 62))
        self._people: dict[int, Pedestrian | Cyclist] = {}
        self._shapes: dict[tuple[int, int | None], np.ndarray] = {}  # by id and pose

    def parts(self, scene: Scene, time_s: float, reach_m: float) -> np.ndarray:
        """The parts of the actors within `reach_m` of the ego, in the world frame."""
        vehicles, walkers = scene.vehicles, scene.walkers
        ids = np.concatenate([vehicles.ids, walkers.ids])
        boxes = np.concatenate([vehicles.boxes, walkers.boxes])
        speeds = np.hypot(*np.concatenate([vehicles.velocities, walkers.velocities]).T)
        styles = np.concatenate([scene.vehicle_styles, np.full(len(walkers.ids), _WALKER)])
        near = np.hypot(*(boxes[:, :2] - scene.ego_pose[:2]).T) - boxes[:, 3] < reach_m
        columns = (ids, styles, 2 * boxes[:, 3], 2 * boxes[:, 4], speeds)
        actors = zip(*(column[near].tolist() for column in columns), strict=True)
        shapes = [self._shape(time_s, *actor) for actor in actors]
        each = np.repeat(np.flatnonzero(near), [len(shape) for shape in shapes])
        x, y, yaw = boxes[each, :3].T
        return parts.place_each(parts.join(shapes), x, y, yaw, ids[each])

    def _shape(
        self, time_s: float, actor: int, style: int, length: float, width: float, speed: float
    ) -> np.ndarray:
        if style not in _USUAL_MPS:
            if (actor, None) not in self._shapes:
                rng = self._rng(actor)
                size = size_of_footprint(rng, length, width)
                self._shapes[actor, None] = vehicle(rng, size, occupied=True)
            return self._shapes[actor, None]
        if actor not in self._people:
            kind = Cyclist if style == CYCLIST else Pedestrian
            self._people[actor] = kind(self._rng(actor), length, width)
        person, pose = self._people[actor], None
        if speed > _STANDING_MPS:
            # By the clock and not by the way gone, so that a scan needs no earlier one.
            pose = (actor + int(_POSES * time_s * _USUAL_MPS[style] / person.cycle_m)) % _POSES
        if (actor, pose) not in self._shapes:
            self._shapes[actor, pose] = person.at(
                None if pose is None else math.tau * pose / _POSES
            )
        return self._shapes[actor, pose]

    def _rng(self, actor: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, actor])
