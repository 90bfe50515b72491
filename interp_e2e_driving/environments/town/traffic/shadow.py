"""The ego as SUMO knows it: a vehicle that keeps pace with it along its route.

The shadow obeys nobody. Since it has a route and a speed, SUMO's drivers follow it, leave room for
it when they change lanes, and give way to it at junctions where it has priority.
"""

import cmath
from collections.abc import Sequence

import libsumo
import numpy as np

from interp_e2e_driving.environments.town.sumo_net import SumoLane
from interp_e2e_driving.environments.town.traffic.messages import Ego
from interp_e2e_driving.environments.town.traffic.roads import Roads, metre_points

NAME = "ego"
_IGNORE_ALL_RULES = 0b1100000  # SUMO's speed mode
_SEARCH_M = 8
_MAX_LAG_M = 1.5


class Shadow:
    def __init__(
        self,
        roads: Roads,
        route: Sequence[str],
        ego: Ego,
        step_s: float,
        changes_lane: bool = False,
    ) -> None:
        self._step_s, self._changes_lane = step_s, changes_lane
        self._lanes = _whole_route(roads, [roads.lanes[name] for name in route])
        self._on_road = bool(self._lanes)
        if not self._on_road:
            self._points, self._index = np.zeros(0, complex), 0
            return
        stretches = [metre_points(lane) for lane in self._lanes]
        self._points = np.concatenate(stretches)
        self._starts = np.cumsum([0] + [len(stretch) for stretch in stretches])
        self._distances = np.cumsum([0] + [lane.length for lane in self._lanes])
        edges = [lane.edge for lane in self._lanes]
        first = self._starts[edges.index(roads.lanes[route[0]].edge) + 1]
        self._index = int(np.argmin(np.abs(self._points[:first] - complex(ego.x, ego.y))))
        self._add(ego)

    def ahead(self, metres: float) -> np.ndarray:
        """Complex points a metre apart along the route, from the ego's front bumper."""
        return self._points[self._index : self._index + round(metres)]

    def follow(self, ego: Ego) -> None:
        """Sets the speed that takes the shadow to `ego` in the coming step."""
        if not self._on_road:
            return
        lane, position = self._match(ego)
        if lane == len(self._lanes) - 1 and position > self._lanes[lane].length - _SEARCH_M:
            libsumo.vehicle.remove(NAME)  # SUMO is about to end its trip anyway
            self._on_road = False
            return
        self._take_nearest(lane, position, ego)
        lag = self._lag(lane, position)
        if abs(lag - ego.speed * self._step_s) > _MAX_LAG_M:
            libsumo.vehicle.moveTo(NAME, self._lanes[lane].id, position)
            lag = ego.speed * self._step_s
        libsumo.vehicle.setSpeed(NAME, max(lag, 0.0) / self._step_s)

    def _take_nearest(self, lane: int, position: float, ego: Ego) -> None:
        """Puts the lane that the ego is really in, of the same road, in place of the route's."""
        edge = self._lanes[lane].edge
        if self._changes_lane and edge.function == "normal" and len(edge.driving_lanes) > 1:
            front = complex(ego.x, ego.y) + cmath.rect(ego.half_length, ego.yaw)
            self._lanes[lane] = min(
                edge.driving_lanes,
                key=lambda each: abs(metre_points(each).take(int(position), mode="clip") - front),
            )

    def _lag(self, lane: int, position: float) -> float:
        """Metres from the shadow to a place on the route; infinite if it took another lane."""
        name = libsumo.vehicle.getLaneID(NAME)
        for near in range(max(lane - 4, 0), min(lane + 3, len(self._lanes))):
            if self._lanes[near].id == name:
                between = self._distances[lane] - self._distances[near]
                return float(between + position - libsumo.vehicle.getLanePosition(NAME))
        return np.inf

    def _match(self, ego: Ego) -> tuple[int, float]:
        """The ego's front bumper as an index into the route, and metres along that lane."""
        heading = cmath.rect(1, ego.yaw)
        front = complex(ego.x, ego.y) + ego.half_length * heading
        window = self._points[self._index : self._index + _SEARCH_M]
        self._index += int(np.abs(window - front).argmin())
        lane = int(self._starts.searchsorted(self._index, side="right")) - 1
        beyond = ((front - self._points[self._index]) / heading).real
        position = self._index - self._starts[lane] + min(max(beyond, -1.0), 1.0)
        return lane, float(min(max(position, 0.0), self._lanes[lane].length))

    def _add(self, ego: Ego) -> None:
        edges = [lane.edge.id for lane in self._lanes if lane.edge.function == "normal"]
        libsumo.route.add(NAME, edges)
        libsumo.vehicle.add(NAME, NAME)
        libsumo.vehicle.setLength(NAME, 2 * ego.half_length)
        libsumo.vehicle.setWidth(NAME, 2 * ego.half_width)
        libsumo.vehicle.setSpeedMode(NAME, _IGNORE_ALL_RULES)
        libsumo.vehicle.setLaneChangeMode(NAME, 0)
        libsumo.vehicle.setSpeed(NAME, 0.0)
        lane, position = self._match(ego)
        self._take_nearest(lane, position, ego)
        libsumo.vehicle.moveTo(NAME, self._lanes[lane].id, position)


def _whole_route(roads: Roads, lanes: list[SumoLane]) -> list[SumoLane]:
    """SUMO's routes start and end outside junctions."""
    while lanes and lanes[0].edge.function == "internal":
        lanes.insert(0, next(lane for lane in roads.lanes.values() if lanes[0] in lane.successors))
    while lanes and lanes[-1].edge.function == "internal":
        lanes.append(lanes[-1].successors[0])
    # The map leaves out lanes that have no length.
    whole = lanes[:1]
    for lane in lanes[1:]:
        if lane.edge is whole[-1].edge and lane not in whole[-1].successors:
            whole[-1] = lane  # a change of lane; the road is kept once, by the lane that leaves it
        else:
            whole += _passage(whole[-1], lane)
    return whole


def _passage(start: SumoLane, end: SumoLane) -> list[SumoLane]:
    """The lanes after `start` up to `end`, passing only lanes without length."""
    if end in start.successors:
        return [end]
    for step in start.successors:
        if len(step.shape) < 2 and (rest := _passage(step, end)):
            return [step, *rest]
    return []
