"""Where traffic can start, and where it can go from there."""

import functools
import math
import random
from dataclasses import dataclass

import numpy as np

from interp_e2e_driving.environments.town.sumo_net import SumoEdge, SumoLane, SumoNet

SLOT_LENGTH_M = 9.0  # the longest vehicle and a gap
_LANE_CHANGE_ROOM_M = 45.0
_LANE_CHANGE_SHARE = 0.4
_MIN_PAVEMENT_M = 10.0


@dataclass(frozen=True)
class Slot:
    """A place for one vehicle or walker."""

    lane: SumoLane
    position: float  # of the front bumper, in metres along the lane
    point: complex


class Roads:
    def __init__(self, net: SumoNet) -> None:
        self.lanes = {lane.id: lane for edge in net.edges for lane in edge.lanes}
        outside = [lane for edge in net.roads for lane in edge.driving_lanes]
        self._exits = {lane: [_beyond(step) for step in lane.successors] for lane in outside}
        endless = self._endless(outside)
        # Where loops are the lesser part of a map, keeping to them would leave the rest empty.
        if 2 * sum(lane.length for lane in endless) > sum(lane.length for lane in outside):
            kept = set(endless)
            self._exits = {
                lane: [step for step in self._exits[lane] if step in kept] for lane in endless
            }
        self.slots = [slot for lane in self._exits for slot in slots_on(lane)]
        fed = {step.edge for steps in self._exits.values() for step in steps}
        # Where roads come in from outside the map.
        self.entries = [
            slot
            for slot in self.slots
            if slot.lane.edge not in fed and slot.position <= SLOT_LENGTH_M
        ]

    def wander(self, lane: SumoLane, metres: float, rng: random.Random) -> list[SumoLane]:
        """The lanes outside junctions of a random drive after `lane`. A dead end cuts it short."""
        lanes = []
        while metres > 0:
            choices = self._exits.get(lane)
            if not choices or rng.random() < _LANE_CHANGE_SHARE:
                choices = [step for near in _reach(lane) for step in self._exits.get(near, ())]
            if not choices:
                break
            lane = rng.choice(choices)
            lanes.append(lane)
            metres -= max(lane.length, SLOT_LENGTH_M)
        return lanes

    def _endless(self, lanes: list[SumoLane]) -> list[SumoLane]:
        """The lanes from which a vehicle can drive on for ever."""
        onward = {
            lane: {step for near in _reach(lane) for step in self._exits[near]} for lane in lanes
        }
        feeders: dict[SumoLane, list[SumoLane]] = {lane: [] for lane in lanes}
        for lane, steps in onward.items():
            for step in steps:
                feeders[step].append(lane)
        doomed = [lane for lane in lanes if not onward[lane]]
        for lane in doomed:
            for feeder in feeders[lane]:
                onward[feeder].remove(lane)
                if not onward[feeder]:
                    doomed.append(feeder)
        return [lane for lane in lanes if onward[lane]]


@functools.lru_cache(maxsize=4096)
def metre_points(lane: SumoLane) -> np.ndarray:
    """Complex points on the lane, one for each metre of SUMO's measure, the end left out."""
    points = lane.shape[:, 0] + 1j * lane.shape[:, 1]
    along = np.r_[0, np.cumsum(np.abs(np.diff(points)))]
    metres = np.arange(max(math.ceil(lane.length), 1))
    return np.interp(metres * along[-1] / max(lane.length, 1e-3), along, points)


def way_to(lane: SumoLane, edge: SumoEdge) -> list[SumoLane]:
    """The junction's lanes from `lane` to `edge`, then the lane reached. Empty if there is none."""
    for step in lane.successors:
        way = [step]
        while way[-1].edge.function == "internal":
            way.append(way[-1].successors[0])
        if way[-1].edge is edge:
            return way
    return []


def pavements(net: SumoNet) -> list[SumoLane]:
    """For each road with a pavement of some length, the one that SUMO's walkers use."""
    found = (_pavement(edge) for edge in net.edges if edge.function == "normal")
    return [lane for lane in found if lane and lane.length >= _MIN_PAVEMENT_M]


def _pavement(edge: SumoEdge) -> SumoLane | None:
    return next((lane for lane in edge.lanes if lane.walkable), None)


def _beyond(lane: SumoLane) -> SumoLane:
    """The first lane outside the junction, from `lane` on."""
    return _beyond(lane.successors[0]) if lane.edge.function == "internal" else lane


def _reach(lane: SumoLane) -> list[SumoLane]:
    """The lanes from which a vehicle on `lane` can leave its road."""
    return lane.edge.driving_lanes if lane.length >= _LANE_CHANGE_ROOM_M else [lane]


def slots_on(lane: SumoLane) -> list[Slot]:
    positions = np.arange(SLOT_LENGTH_M - 1, lane.length - 1, SLOT_LENGTH_M)
    return [Slot(lane, float(at), complex(metre_points(lane)[int(at)])) for at in positions]
