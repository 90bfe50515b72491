"""Holds some of a light's signals in a state, while its program runs on for the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import libsumo

from interp_e2e_driving.environments.town.traffic.roads import Roads

_LETTERS = "ryg"  # SUMO's, by state. The small g makes a turning driver give way.


@dataclass
class _Program:
    """A light's own program. SUMO stops it when a state is set, so it is run here."""

    name: str
    phases: Sequence[tuple[float, str]]  # seconds, and a letter for each link
    phase: int
    left_s: float


class HeldSignals:
    def __init__(self, roads: Roads, signal_links: Sequence[tuple[str, int]]) -> None:
        edges = {x[:2]: lane.edge for lane in roads.lanes.values() for x in lane.signal_links}
        self._links = [  # for each signal: its light, and all links of its approach
            (light, [x[1] for lane in edges[light, link].lanes for x in lane.signal_links])
            for light, link in signal_links
        ]
        self._programs: dict[str, _Program] = {}

    def apply(self, states: Mapping[int, int], step_s: float) -> None:
        """Sets the lights for the coming step. `states` are by the signal's index."""
        held: dict[str, dict[int, str]] = {}
        for signal, state in states.items():
            light, links = self._links[signal]
            held.setdefault(light, {}).update(dict.fromkeys(links, _LETTERS[state]))
        lights = libsumo.trafficlight
        for light in sorted(self._programs.keys() - held.keys()):
            program = self._programs.pop(light)
            lights.setProgram(light, program.name)
            lights.setPhase(light, program.phase)
            lights.setPhaseDuration(light, program.left_s)
        for light, letters in held.items():
            if light not in self._programs:
                self._programs[light] = _running_program(light)
            program = self._programs[light]
            program.left_s -= step_s
            if program.left_s <= 0:
                program.phase = (program.phase + 1) % len(program.phases)
                program.left_s = program.phases[program.phase][0]
            own = enumerate(program.phases[program.phase][1])
            lights.setRedYellowGreenState(light, "".join(letters.get(*link) for link in own))


def _running_program(light: str) -> _Program:
    lights = libsumo.trafficlight
    name = lights.getProgram(light)
    logic = next(each for each in lights.getAllProgramLogics(light) if each.programID == name)
    left_s = lights.getNextSwitch(light) - libsumo.simulation.getTime()
    phases = [(phase.duration, phase.state) for phase in logic.phases]
    return _Program(name, phases, lights.getPhase(light), left_s)
