"""The other vehicles: puts them on the roads, keeps them going, and holds their number."""

import random
from collections.abc import Iterator

import libsumo
import numpy as np

from interp_e2e_driving.environments.town.scene import CYCLIST, VEHICLE_SHARES, VEHICLE_STYLES
from interp_e2e_driving.environments.town.streets import sizes
from interp_e2e_driving.environments.town.sumo_net import SumoLane
from interp_e2e_driving.environments.town.traffic.actors import Vehicle, locate
from interp_e2e_driving.environments.town.traffic.messages import Setup
from interp_e2e_driving.environments.town.traffic.roads import Roads, Slot
from interp_e2e_driving.environments.town.traffic.vicinity import RIM_SHARE, Vicinity

_SIZE_JITTER = 0.06
_FOUR_WHEELED = [index for index, style in enumerate(VEHICLE_STYLES) if style[2] > 1.0]
_ROUTE_M = 500.0  # planned at a time
_ROUTE_RESERVE_EDGES = 4
_DECIDE_EVERY_S = 0.2  # drivers hold their pedals in between, which also saves much time
_STARTS_PER_VEHICLE = 4  # slots, of those nearest the ego; in denser traffic, little moves
_STUCK_S = 60.0
_CLEAR_OF_EGO_M = 12.0
_HIDDEN_MARGIN_M = 10.0
_NEWCOMERS_PER_STEP = 2
_SLOTS_PER_NEARBY_VEHICLE = 3  # in denser traffic, nothing moves
_CYCLING_MPS = 5.5
# Town driving: any lane will do, and a vehicle at rest does not start to slide sideways.
_LANE_CHANGING = {
    "lcKeepRight": 0,
    "lcSpeedGain": 0.5,
    "lcMaxSpeedLatStanding": 0,
    "lcMaxSpeedLatFactor": 0.3,
}


class Fleet:
    def __init__(
        self, roads: Roads, setup: Setup, rng: random.Random, numbers: Iterator[int]
    ) -> None:
        self.vehicles: dict[str, Vehicle] = {}
        self._roads, self._setup, self._rng, self._numbers = roads, setup, rng, numbers
        self._waiting: list[Vehicle] = []  # asked for, but not yet on the road
        self._last_lanes: dict[str, SumoLane] = {}
        self._wanted = setup.vehicles + setup.cyclists
        self._hidden_m = setup.sight_m + _HIDDEN_MARGIN_M
        self._vicinity: Vicinity[Slot] | None = None
        if setup.radius_m is not None:
            self._vicinity = Vicinity(roads.slots, [s.point for s in roads.slots], setup.radius_m)
            self._hidden_m = min(self._hidden_m, RIM_SHARE * setup.radius_m)
        _define_styles(setup.step_s)
        if setup.varied_sizes:
            self._size_rng = np.random.default_rng(rng.getrandbits(63))
            self._large_share = sizes.draw_large_share(self._size_rng)

    @property
    def missing(self) -> int:
        return max(self._wanted - len(self.vehicles), 0)

    def populate(self, ego: complex, moving: bool) -> None:
        """Asks for all missing vehicles, anywhere. SUMO admits those that are safe to add."""
        self._fit_to_roads_near(ego)
        if not self.missing:
            return
        taken = {_cell(vehicle.front) for vehicle in self.vehicles.values()}
        free = [
            slot
            for slot in (self._vicinity.within(ego) if self._vicinity else self._roads.slots)
            if abs(slot.point - ego) > _CLEAR_OF_EGO_M and _cell(slot.point) not in taken
        ]
        if self._setup.start_near:
            free.sort(key=lambda slot: abs(slot.point - ego))
            del free[_STARTS_PER_VEHICLE * (self._setup.vehicles + self._setup.cyclists) :]
        slots = self._rng.sample(free, min(self.missing, len(free)))
        # Leaders go first, so that their followers can choose a safe speed.
        for slot in sorted(slots, key=lambda slot: -slot.position):
            self._add(slot, moving)

    def replenish(self, ego: complex) -> None:
        """Replaces vehicles that have left, out of sight or else at the edge of the map."""
        for _ in range(min(self.missing, _NEWCOMERS_PER_STEP)):
            entries = [s for s in self._roads.entries if abs(s.point - ego) > 2 * _CLEAR_OF_EGO_M]
            if self._vicinity:
                slots = self._vicinity.on_rim(ego) or self._vicinity.within(ego)
                entries = [s for s in entries if not self._vicinity.has_left(s.point, ego)]
            else:
                slots = [self._rng.choice(self._roads.slots) for _ in range(20)]
            hidden = [slot for slot in slots if self._is_hidden(slot.point, ego)]
            if hidden or entries:
                self._add(self._rng.choice(hidden or entries), moving=True)

    def add_at_rest(self, slot: Slot) -> str:
        """Asks for a vehicle there, and returns its name."""
        self._add(slot, moving=False)
        return self._waiting[-1].name

    def update(self) -> None:
        """Reads the result of a step."""
        for name in libsumo.simulation.getArrivedIDList():
            self._forget(name)
        if self._waiting:
            departed = set(libsumo.simulation.getDepartedIDList())
            for vehicle in self._waiting:
                if vehicle.name in departed:
                    self.vehicles[vehicle.name] = vehicle
                else:  # left waiting, it could appear later in front of the ego
                    libsumo.vehicle.remove(vehicle.name)
                    self._forget(vehicle.name)
            self._waiting.clear()
        locate(self.vehicles, libsumo.vehicle)

    def maintain(self, ego: complex) -> None:
        """Extends routes that are running out, and clears jams that the ego cannot see."""
        self._fit_to_roads_near(ego)
        for name, vehicle in list(self.vehicles.items()):
            stuck = libsumo.vehicle.getWaitingTime(name) > _STUCK_S
            left = self._vicinity and self._vicinity.has_left(vehicle.front, ego)
            if left or (stuck and self._is_hidden(vehicle.front, ego)):
                self.remove(name)
                continue
            ahead = libsumo.vehicle.getRoute(name)[libsumo.vehicle.getRouteIndex(name) :]
            if len(ahead) <= _ROUTE_RESERVE_EDGES and (more := self._plan(name)):
                libsumo.vehicle.setRoute(name, [*ahead, *more])

    def remove(self, name: str) -> None:
        """Takes a vehicle off the road, if it is still there. Another comes elsewhere."""
        if name in self.vehicles:
            libsumo.vehicle.remove(name)
            self._forget(name)

    def _is_hidden(self, point: complex, ego: complex) -> bool:
        return abs(point - ego) > self._hidden_m

    def _fit_to_roads_near(self, ego: complex) -> None:
        if self._vicinity:
            room = len(self._vicinity.within(ego)) // _SLOTS_PER_NEARBY_VEHICLE
            self._wanted = min(self._setup.vehicles + self._setup.cyclists, room)

    def _plan(self, name: str) -> list[str]:
        """The edges of the next stretch of a vehicle's route."""
        lanes = self._roads.wander(self._last_lanes[name], _ROUTE_M, self._rng)
        if lanes:
            self._last_lanes[name] = lanes[-1]
        return [lane.edge.id for lane in lanes]

    def _draw_style(self) -> int:
        if self._setup.cyclists:
            riding = sum(v.style == CYCLIST for v in (*self.vehicles.values(), *self._waiting))
            places = self.missing - len(self._waiting)
            if self._rng.random() * places < self._setup.cyclists - riding:
                return CYCLIST
        return self._rng.choices(range(len(VEHICLE_STYLES)), VEHICLE_SHARES)[0]

    def _draw_vehicle(self) -> tuple[int, float, float]:
        """A style, a length and a width."""
        style = self._draw_style()
        if not self._setup.varied_sizes:
            size = VEHICLE_STYLES[style][1:3]
            length, width = (x * (1 + self._rng.uniform(-_SIZE_JITTER, _SIZE_JITTER)) for x in size)
            return style, length, width
        if style == CYCLIST:
            return style, *sizes.draw_cyclist_size(self._size_rng)
        length, width, *_ = sizes.draw_vehicle_size(self._size_rng, large_share=self._large_share)
        # The style then only says how it drives. Real logs' motorcycles are of no class of ours,
        # so there are none here to be learnt as vehicles.
        style = min(_FOUR_WHEELED, key=lambda each: abs(VEHICLE_STYLES[each][1] - length))
        return style, length, width

    def _add(self, slot: Slot, moving: bool) -> None:
        style, length, width = self._draw_vehicle()
        style_name = VEHICLE_STYLES[style][0]
        vehicle = Vehicle(
            next(self._numbers), (length, width), style, self._roads, self._setup.step_s
        )
        self._last_lanes[vehicle.name] = slot.lane
        libsumo.route.add(vehicle.name, [slot.lane.edge.id, *self._plan(vehicle.name)])
        libsumo.vehicle.add(
            vehicle.name,
            vehicle.name,
            style_name,
            departLane=str(slot.lane.edge.lanes.index(slot.lane)),
            departPos=str(slot.position),
            departSpeed="max" if moving else "0",
        )
        libsumo.vehicle.setLength(vehicle.name, length)
        libsumo.vehicle.setWidth(vehicle.name, width)
        for key, value in _LANE_CHANGING.items():
            libsumo.vehicle.setParameter(vehicle.name, f"laneChangeModel.{key}", str(value))
        self._waiting.append(vehicle)

    def _forget(self, name: str) -> None:
        self.vehicles.pop(name, None)
        self._last_lanes.pop(name, None)


def _cell(point: complex) -> tuple[int, int]:
    return round(point.real / 3), round(point.imag / 3)


def _define_styles(step_s: float) -> None:
    types = libsumo.vehicletype
    for name, length, width, _ in VEHICLE_STYLES:
        types.copy("DEFAULT_VEHTYPE", name)
        types.setLength(name, length)
        types.setWidth(name, width)
        types.setAccel(name, 1.5 if length > 6 else 2.6)
        types.setDecel(name, 3.5)
        types.setMinGap(name, 2.0)
        types.setImperfection(name, 0.3)
        types.setActionStepLength(name, round(_DECIDE_EVERY_S / step_s) * round(step_s, 3))
        types.setSpeedFactor(name, 0.9)
        types.setSpeedDeviation(name, 0.1)
    types.setMaxSpeed(VEHICLE_STYLES[CYCLIST][0], _CYCLING_MPS)
    types.setAccel(VEHICLE_STYLES[CYCLIST][0], 1.2)
