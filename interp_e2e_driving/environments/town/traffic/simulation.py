"""One town's traffic in libsumo, episode after episode."""

import itertools
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import libsumo
import numpy as np

from interp_e2e_driving.environments.town.sumo_net import SumoNet, read_net
from interp_e2e_driving.environments.town.traffic.actors import Actor, Vehicle
from interp_e2e_driving.environments.town.traffic.caution import Caution, route_needed_m
from interp_e2e_driving.environments.town.traffic.crowd import Crowd
from interp_e2e_driving.environments.town.traffic.fleet import Fleet
from interp_e2e_driving.environments.town.traffic.jam import Jam
from interp_e2e_driving.environments.town.traffic.messages import (
    ROW_SIZE,
    Ego,
    Orders,
    Report,
    Setup,
)
from interp_e2e_driving.environments.town.traffic.roads import Roads, Slot, pavements, slots_on
from interp_e2e_driving.environments.town.traffic.shadow import Shadow
from interp_e2e_driving.environments.town.traffic.signals import HeldSignals
from interp_e2e_driving.environments.town.traffic.vicinity import Vicinity

if TYPE_CHECKING:
    from interp_e2e_driving.environments.town.traffic.levels import Levels

_OPTIONS = (
    "--xml-validation=never --xml-validation.net=never --no-step-log --no-warnings "
    "--duration-log.disable --lanechange.duration=3 --ignore-junction-blocker=10 "
    "--time-to-teleport=-1 --collision.action=none --ignore-route-errors --eager-insert"
)
_MOVING_ROUNDS = 6  # of insertion; the vehicles still missing after these start from rest
_MAX_ROUNDS = 40
_MAINTAIN_EVERY_S = 2.0
_SIGNAL_STATES = {"y": 1, "Y": 1, "u": 1, "o": 1, "O": 1, "g": 2, "G": 2}  # any other is red


class Simulation:
    def __init__(self, setup: Setup) -> None:
        net = read_net(Path(setup.net_path))
        self._setup, self._roads, self._pavements = setup, Roads(net), pavements(net)
        self._levels = _levels(net, setup.sight_m)
        self._footways: Vicinity[Slot] | None = None
        if setup.radius_m is not None and setup.walkers:
            slots = [slot for lane in self._pavements for slot in slots_on(lane)]
            self._footways = Vicinity(slots, [slot.point for slot in slots], setup.radius_m)

    def reset(self, seed: int, ego: Ego, route: Sequence[str]) -> None:
        setup, rng = self._setup, random.Random(seed)
        options = [f"--net-file={setup.net_path}", f"--step-length={setup.step_s}"]
        options += [f"--seed={rng.getrandbits(31)}", *_OPTIONS.split()]
        if libsumo.simulation.isLoaded():
            libsumo.load(options)
        else:
            libsumo.start(["sumo", *options])
        _shuffle_signals(rng)
        numbers = itertools.count(1)
        self._steps, self._orders = 0, Orders()
        self._held = HeldSignals(self._roads, setup.signal_links)
        self._shadow = Shadow(self._roads, route, ego, setup.step_s, setup.changes_lane)
        if self._levels:
            first = self._roads.lanes[route[0]] if route else None
            self._levels.start(complex(ego.x, ego.y), first)
        self._caution = Caution(self._roads, setup.step_s)
        self._fleet = Fleet(self._roads, setup, rng, numbers)
        anywhere = 0 if self._footways else setup.walkers
        self._crowd = Crowd(self._pavements, anywhere, rng, numbers, setup.varied_sizes)
        if self._footways:
            self._crowd.keep_near(complex(ego.x, ego.y), self._footways, setup.walkers, True)
        self._jam = Jam(self._fleet, setup.step_s)
        if route and setup.jam_rate and rng.random() < setup.jam_rate:
            self._jam.start(self._roads, route, complex(ego.x, ego.y), rng)
            self._advance(ego)
        for round_ in range(_MAX_ROUNDS):
            self._fleet.populate(complex(ego.x, ego.y), moving=round_ < _MOVING_ROUNDS)
            self._advance(ego)
            if not self._fleet.missing:
                break

    def step(self, ego: Ego, orders: Orders | None = None) -> None:
        """Advances one step, at whose end the ego is as given."""
        place, self._orders = complex(ego.x, ego.y), orders or Orders()
        self._held.apply(dict(self._orders.signals), self._setup.step_s)
        for number in self._orders.cleared:
            self._fleet.remove(str(number))
        if self._steps % round(_MAINTAIN_EVERY_S / self._setup.step_s) == 0:
            self._fleet.maintain(place)
            self._crowd.maintain()
            if self._footways:
                self._crowd.keep_near(place, self._footways, self._setup.walkers, False)
        self._jam.release(self._steps)
        self._steps += 1
        self._fleet.replenish(place)
        self._shadow.follow(ego)
        if self._levels:
            self._levels.follow(place)
        self._advance(ego)

    def report(self, ego: Ego) -> Report:
        lights = {light for light, _ in self._setup.signal_links}
        phases = {light: libsumo.trafficlight.getRedYellowGreenState(light) for light in lights}
        states = [_SIGNAL_STATES.get(phases[name][at], 0) for name, at in self._setup.signal_links]
        walkers = self._crowd.walkers
        walkers = self._levels.with_ego(walkers, libsumo.person) if self._levels else walkers
        return Report(
            vehicles=self._rows(self._vehicles_on_level().values(), ego, self._orders.vehicles),
            walkers=self._rows(walkers.values(), ego, self._orders.walkers),
            signal_states=np.array(states, np.uint8),
            vehicles_in_town=len(self._fleet.vehicles),
        )

    def _vehicles_on_level(self) -> dict[str, Vehicle]:
        """All but those on a bridge over the ego, or on a road beneath it."""
        vehicles = self._fleet.vehicles
        return self._levels.with_ego(vehicles, libsumo.vehicle) if self._levels else vehicles

    def _advance(self, ego: Ego) -> None:
        scripted = [Ego(*row[1:7]) for row in (*self._orders.vehicles, *self._orders.walkers)]
        route = self._shadow.ahead(route_needed_m(ego))
        self._caution.apply(self._vehicles_on_level(), ego, route, scripted)
        libsumo.simulation.step()
        self._fleet.update()
        self._crowd.update()

    def _rows(
        self, actors: Iterable[Actor], ego: Ego, scripted: Sequence[Sequence[float]]
    ) -> np.ndarray:
        place, sight = complex(ego.x, ego.y), self._setup.sight_m
        rows = [actor.row(self._steps) for actor in actors if abs(actor.front - place) < sight]
        return np.array([*rows, *scripted], float).reshape(-1, ROW_SIZE)


def _levels(net: SumoNet, sight_m: float) -> "Levels | None":
    """None on a map where no road passes over another."""
    if not any(lane.heights.any() for edge in net.roads for lane in edge.lanes):
        return None
    # Imported here, as SciPy would slow the start on a flat map.
    from interp_e2e_driving.environments.town.traffic.levels import Levels

    levels = Levels(net, sight_m)
    return levels if levels.stacked else None


def _shuffle_signals(rng: random.Random) -> None:
    """Starts every light at a random moment of its cycle."""
    lights = libsumo.trafficlight
    for name in lights.getIDList():
        program = lights.getProgram(name)
        logic = next(each for each in lights.getAllProgramLogics(name) if each.programID == program)
        durations = [phase.duration for phase in logic.phases]
        if len(durations) > 1:
            phase = rng.choices(range(len(durations)), durations)[0]
            lights.setPhase(name, phase)
            lights.setPhaseDuration(name, rng.uniform(0, durations[phase]))
