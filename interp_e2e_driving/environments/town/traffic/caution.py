"""Makes drivers brake for the ego where SUMO's rules do not expect it.

SUMO's drivers trust others to obey signals and keep to lanes. The ego need do neither, so each
driver nearby also looks along its own path for the ego's box, and for where that is about to be.
It does the same for a scenario's actors, of which SUMO knows nothing.
"""

import cmath
import math
from collections.abc import Sequence

import libsumo
import numpy as np

from interp_e2e_driving.environments.town.traffic.actors import Vehicle
from interp_e2e_driving.environments.town.traffic.messages import Ego
from interp_e2e_driving.environments.town.traffic.roads import Roads, metre_points, way_to

_WATCH_M = 40.0
_FORESIGHT_S = 2.0
_SIDE_MARGIN_M = 0.25
_STOP_SHORT_M = 1.5
_CALM_BRAKING = 3.5  # m/s²
_HARD_BRAKING = 7.5
# SUMO's speed modes.
_ALL_RULES = 0b11111
_MAY_BRAKE_HARD = 0b11011


class _Hazard:
    """The ego, or a scripted actor, as a driver sees it."""

    def __init__(self, actor: Ego, route: np.ndarray) -> None:
        self.centre, heading = complex(actor.x, actor.y), cmath.rect(1, actor.yaw)
        spine = actor.half_length - actor.half_width / 2
        self._body = self.centre + heading * spine * np.array([-1, -0.5, 0, 0.5, 1])
        self._sweep, self._velocity = _sweep(actor, route), actor.speed * heading
        self._half_width = actor.half_width

    def speed_limit(self, path: np.ndarray, speed: float, width: float) -> float:
        reach = self._half_width + width / 2 + _SIDE_MARGIN_M
        return _speed_limit(path, speed, reach, self._body, self._sweep, self._velocity)


class Caution:
    def __init__(self, roads: Roads, step_s: float) -> None:
        self._roads, self._step_s = roads, step_s
        self._edges = {lane.edge.id: lane.edge for lane in roads.lanes.values()}
        self._paths: dict[str, tuple[str, np.ndarray]] = {}  # by vehicle: its lane, and the way on
        self._held: list[str] = []

    def apply(
        self,
        vehicles: dict[str, Vehicle],
        ego: Ego,
        route: np.ndarray,
        scripted: Sequence[Ego] = (),
    ) -> None:
        """Limits speeds for the coming step. `route` is the ego's, in points a metre apart."""
        hazards = [_Hazard(ego, route), *(_Hazard(actor, route[:0]) for actor in scripted)]
        known, self._paths = self._paths, {}
        held = []
        for name, vehicle in vehicles.items():
            near = [each for each in hazards if abs(vehicle.front - each.centre) <= _WATCH_M]
            if not near:
                continue
            speed = libsumo.vehicle.getSpeed(name)
            path = self._path(name, known, 6 + speed + speed**2 / (2 * _CALM_BRAKING))
            limit = min(each.speed_limit(path, speed, vehicle.width) for each in near)
            if limit < speed + 3 * self._step_s:
                libsumo.vehicle.setSpeedMode(name, _MAY_BRAKE_HARD)
                libsumo.vehicle.setSpeed(name, max(limit, speed - _HARD_BRAKING * self._step_s))
                held.append(name)
        for name in self._held:
            if name not in held and name in libsumo.vehicle.getIDList():
                libsumo.vehicle.setSpeedMode(name, _ALL_RULES)
                libsumo.vehicle.setSpeed(name, -1)
        self._held = held

    def _path(
        self, name: str, known: dict[str, tuple[str, np.ndarray]], metres: float
    ) -> np.ndarray:
        """Points a metre apart from the vehicle's front bumper on."""
        lane = libsumo.vehicle.getLaneID(name)
        if name in known and known[name][0] == lane:
            self._paths[name] = known[name]
        else:
            self._paths[name] = lane, self._way_on(name, lane)
        start = round(libsumo.vehicle.getLanePosition(name))
        return self._paths[name][1][start : start + round(metres)]

    def _way_on(self, name: str, lane: str) -> np.ndarray:
        lanes = [self._roads.lanes[lane]]
        ahead = libsumo.vehicle.getRoute(name)[libsumo.vehicle.getRouteIndex(name) + 1 :]
        for edge in ahead:
            way = way_to(lanes[-1], self._edges[edge])
            lanes += way
            if not way or sum(step.length for step in lanes[1:]) > _WATCH_M:
                break
        return np.concatenate([metre_points(step) for step in lanes])


def route_needed_m(ego: Ego) -> float:
    return ego.speed * _FORESIGHT_S


def _sweep(ego: Ego, route: np.ndarray) -> np.ndarray:
    """Where the ego's front is about to be: along its route if it is on that, else straight on."""
    heading = cmath.rect(1, ego.yaw)
    front = complex(ego.x, ego.y) + ego.half_length * heading
    if len(route) and abs(route[0] - front) < 2.0:
        return route
    return front + heading * np.arange(round(route_needed_m(ego)))


def _speed_limit(
    path: np.ndarray,
    speed: float,
    reach: float,
    body: np.ndarray,
    sweep: np.ndarray,
    ego_velocity: complex,
) -> float:
    """The speed from which a driver on `path` can stay `reach` away from the ego."""
    if len(path) < 2:
        return math.inf
    close = np.abs(path[:, None] - np.concatenate([body, sweep])) < reach
    if not close.any():
        return math.inf
    metres = int(close.any(axis=1).argmax())
    if metres == 0 or speed**2 > 2 * _HARD_BRAKING * metres:
        # Stopping now would block the ego's way. Clearing it is safer, unless the ego is in front.
        direction = path[1] - path[0]
        in_front = ((body - path[0]) * direction.conjugate()).real > 0
        blocked = (close[:, : len(body)] & in_front).any(axis=1)
        if not blocked.any():
            return math.inf
        metres = int(blocked.argmax())
    at = min(metres, len(path) - 2)
    direction = path[at + 1] - path[at]
    receding = max((ego_velocity * direction.conjugate()).real / max(abs(direction), 1e-6), 0.0)
    # Only an ego that is already on the path draws away along it.
    if not close[metres, : len(body)].any():
        receding = 0.0
    return math.sqrt(2 * _CALM_BRAKING * max(metres - _STOP_SHORT_M, 0.0) + receding**2)
