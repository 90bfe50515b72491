"""The walkers: each strolls from one pavement to the next, for the whole episode."""

import random
from collections.abc import Iterator

import libsumo
import numpy as np

from interp_e2e_driving.environments.town.streets.sizes import draw_pedestrian_size
from interp_e2e_driving.environments.town.sumo_net import SumoLane
from interp_e2e_driving.environments.town.traffic.actors import Actor, locate
from interp_e2e_driving.environments.town.traffic.roads import Slot
from interp_e2e_driving.environments.town.traffic.vicinity import Vicinity

_TRIES = 5
_STAGES_IN_HAND = 3


class Crowd:
    def __init__(
        self,
        lanes: list[SumoLane],
        count: int,
        rng: random.Random,
        numbers: Iterator[int],
        varied_sizes: bool = False,
    ) -> None:
        self.walkers: dict[str, Actor] = {}
        self._lanes, self._rng, self._numbers = lanes, rng, numbers
        self._varied_sizes = varied_sizes
        self._goals: dict[str, SumoLane] = {}
        for lane in rng.choices(lanes, [lane.length for lane in lanes], k=count) if count else ():
            self._add(lane)
        self.maintain()

    def update(self) -> None:
        """Reads the result of a step."""
        locate(self.walkers, libsumo.person)

    def maintain(self) -> None:
        """Keeps walks in hand for everyone, since SUMO removes a walker who has none."""
        for name in self.walkers:
            while libsumo.person.getRemainingStages(name) < _STAGES_IN_HAND:
                self._add_walk(name)

    def keep_near(self, ego: complex, vicinity: Vicinity[Slot], count: int, anywhere: bool) -> None:
        """Holds `count` walkers near the ego. Newcomers start on the rim, unless `anywhere`."""
        for name in [n for n, each in self.walkers.items() if vicinity.has_left(each.front, ego)]:
            libsumo.person.remove(name)
            del self.walkers[name], self._goals[name]
        near = vicinity.within(ego)
        self._lanes = list(dict.fromkeys(slot.lane for slot in near)) or self._lanes
        if starts := near if anywhere else vicinity.on_rim(ego):
            for slot in self._rng.choices(starts, k=count - len(self.walkers)):
                self._add(slot.lane, slot.position - self._rng.uniform(0, 1))
        self.maintain()

    def _add(self, lane: SumoLane, position: float | None = None) -> None:
        rng = self._rng
        size = rng.uniform(0.4, 0.55), rng.uniform(0.5, 0.65)
        if self._varied_sizes:
            size = draw_pedestrian_size(np.random.default_rng(rng.getrandbits(63)))
        walker = Actor(next(self._numbers), *size)
        position = rng.uniform(0, lane.length) if position is None else position
        libsumo.person.add(walker.name, lane.edge.id, position)
        libsumo.person.setLength(walker.name, walker.length)
        libsumo.person.setWidth(walker.name, walker.width)
        self._goals[walker.name] = lane
        self.walkers[walker.name] = walker

    def _add_walk(self, name: str) -> None:
        start = self._goals[name]
        goal, edges = start, [start.edge.id]
        for lane in self._rng.choices(self._lanes, k=_TRIES):
            stages = libsumo.simulation.findIntermodalRoute(start.edge.id, lane.edge.id)
            if stages and stages[0].edges:
                goal, edges = lane, list(stages[0].edges)
                break
        self._goals[name] = goal
        libsumo.person.appendWalkingStage(name, edges, self._rng.uniform(0, goal.length))
        if goal is start:  # a stroll of no length must not use up the plan at once
            libsumo.person.appendWaitingStage(name, 5.0)
