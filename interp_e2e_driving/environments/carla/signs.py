"""The server's traffic lights and stop signs, and the lines at which they hold traffic."""

import math
from collections.abc import Iterator, Mapping

import carla
import numpy as np
import shapely

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.world import AMBER, GREEN, RED, RoadNetwork, StopLine
from interp_e2e_driving.utils import boxes

_JUNCTION_WITHIN_M = 20.0
_STATES = {
    RED: carla.TrafficLightState.Red,
    AMBER: carla.TrafficLightState.Yellow,
    GREEN: carla.TrafficLightState.Green,
}
_OURS = {theirs: ours for ours, theirs in _STATES.items()}


class Signs:
    def __init__(self, world: carla.World) -> None:
        # In the order of their places, since ids change whenever the map is loaded.
        found = [actor for actor in world.get_actors() if actor.type_id.startswith("traffic.")]
        self._lights, self._stops = (
            sorted(
                (a for a in found if a.type_id == kind), key=lambda a: _trigger(a).round(1).tolist()
            )
            for kind in ("traffic.traffic_light", "traffic.stop")
        )
        self._held: Mapping[int, int] = {}

    def stop_lines(self, network: RoadNetwork) -> tuple[StopLine, ...]:
        """As on the leaderboard, a light's lines are where its lanes enter the junction."""
        graph = LaneGraph(network)
        lanes = list(graph.lines)
        tree = shapely.STRtree([shapely.LineString(network.lanes[n].centre) for n in lanes])
        lines: list[StopLine] = []
        for signal, actor in [*enumerate(self._lights), *((None, stop) for stop in self._stops)]:
            box = _trigger(actor)
            crossed = sorted(tree.query(shapely.Polygon(boxes.corners(box)[0]), "intersects"))
            lines += _lines(graph, [lanes[n] for n in crossed], box[:2], signal)
        return tuple(dict.fromkeys(lines))

    def states(self) -> np.ndarray:
        """(L,) uint8. A light that is off stops nobody."""
        return np.array([_OURS.get(light.get_state(), GREEN) for light in self._lights], np.uint8)

    def hold(self, states: Mapping[int, int]) -> None:
        """Call it before every step. CARLA's own `freeze` would stop every light in the town."""
        for signal in self._held.keys() - states.keys():
            self._lights[signal].reset_group()
        for signal, state in states.items():
            if self._lights[signal].get_state() != _STATES[state]:
                self._lights[signal].set_state(_STATES[state])
        self._held = states


def _trigger(actor: carla.TrafficSign) -> np.ndarray:
    """The box, in the world, in which a sign acts on vehicles."""
    place, volume = actor.get_transform(), actor.trigger_volume
    own = (volume.location.x, volume.location.y, math.radians(volume.rotation.yaw))
    pose = (place.location.x, place.location.y, math.radians(place.rotation.yaw))
    return boxes.to_world_frame([*own, abs(volume.extent.x), abs(volume.extent.y)], pose)[0]


def _lines(
    graph: LaneGraph, lanes: list[int], centre: np.ndarray, signal: int | None
) -> Iterator[StopLine]:
    lanes = [n for n in lanes if not graph.network.lanes[n].in_junction] or lanes
    places = {n: graph.lines[n].project(centre)[0] for n in lanes}
    entries = {n: _entry(graph, n, along) for n, along in places.items()}
    # A wide box also covers the lanes that lead away from the junction.
    for lane in [n for n in lanes if entries[n] is not None] or lanes:
        entry = entries[lane]
        if signal is None or entry is None:
            yield StopLine(lane, places[lane], signal)
        else:
            yield StopLine(entry, graph.lines[entry].length, signal)


def _entry(graph: LaneGraph, lane: int, along: float) -> int | None:
    """The lane at whose end a junction starts, if that is soon after this place."""
    metres = graph.lines[lane].length - along
    while metres < _JUNCTION_WITHIN_M and graph.successors[lane]:
        after = graph.successors[lane][0]
        if graph.network.lanes[after].in_junction:
            return lane
        lane, metres = after, metres + max(graph.lines[after].length, 0.1)
    return None
