"""Starts an episode in heavy traffic, with queues on the roads along the ego's route."""

import random
from collections.abc import Sequence

import libsumo
import numpy as np

from interp_e2e_driving.environments.town.traffic.fleet import Fleet
from interp_e2e_driving.environments.town.traffic.roads import Roads, metre_points

_ROUTE_M = 350  # about as far as the ego gets
_REACH_M = 22.0  # from the route
_CLEAR_OF_EGO_M = 12.0
_CREEPING_MPS = 1e-3  # SUMO takes no top speed of 0
# For a place: the chance of a vehicle, the chance that this stands, and the longest wait in s.
# The ego's own lane is lighter, since an ego that stands sees the same scene again and again.
_OWN_LANE = (0.08, 0.5, 12.0)
_OTHER_LANES = (0.5, 0.7, 150.0)


class Jam:
    """Some vehicles stand for a while where they start, even in a bend, and others close up."""

    def __init__(self, fleet: Fleet, step_s: float) -> None:
        self._fleet, self._step_s = fleet, step_s
        self._standing: dict[int, list[tuple[str, float]]] = {}  # by the step at which they leave

    def start(self, roads: Roads, route: Sequence[str], ego: complex, rng: random.Random) -> None:
        """Asks for vehicles from the ego onwards, for as long as the fleet has some to give."""
        lanes = [roads.lanes[name] for name in route]
        before = int(np.abs(metre_points(lanes[0]) - ego).argmin())
        path = np.concatenate([metre_points(lane) for lane in lanes])[before:][:_ROUTE_M:5]
        distances = np.abs(np.array([slot.point for slot in roads.slots])[:, None] - path)
        near = np.flatnonzero(distances.min(1) < _REACH_M)
        room = self._fleet.missing
        for index in near[np.argsort(distances[near].argmin(1), kind="stable")]:
            slot = roads.slots[index]
            taken, stands, longest_s = _OWN_LANE if slot.lane in lanes else _OTHER_LANES
            if not room or abs(slot.point - ego) <= _CLEAR_OF_EGO_M or rng.random() >= taken:
                continue
            name, room = self._fleet.add_at_rest(slot), room - 1
            if rng.random() < stands:
                leaves = round(rng.uniform(0, longest_s) / self._step_s)
                top_speed = libsumo.vehicle.getMaxSpeed(name)
                self._standing.setdefault(leaves, []).append((name, top_speed))
                libsumo.vehicle.setMaxSpeed(name, _CREEPING_MPS)

    def release(self, step: int) -> None:
        """Lets those drive on whose time has come."""
        for name, top_speed in self._standing.pop(step, ()):
            if name in self._fleet.vehicles:
                libsumo.vehicle.setMaxSpeed(name, top_speed)
