"""The junction that follows a trigger, and the other roads that lead into it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.leaderboard.planning import LEFT, RIGHT, STRAIGHT
from interp_e2e_driving.environments.leaderboard.scenarios.scenario import NoRoomError
from interp_e2e_driving.environments.leaderboard.scenarios.stage import Stage, Track

Direction = Literal["left", "opposite", "right"]

_JUNCTION_WITHIN_M = 100
_LINE_WITHIN_M = 25.0  # from a stop line to the junction that it belongs to
# The degrees by which an approach's heading is clockwise from the ego's, by where it comes from.
_SECTORS = {"left": (30, 135), "opposite": (135, 225), "right": (225, 330)}
_MEETING_M = 2.0


@dataclass(frozen=True)
class Junction:
    start: int  # m along the route
    end: int
    entry: int  # the lane from which the ego enters it
    entries: tuple[int, ...]  # all lanes that lead into it


@dataclass(frozen=True, eq=False)
class Approach:
    """A way through a junction that meets the ego's."""

    entry: int  # its lane into the junction
    track: Track
    meets: int  # m along the track at which it meets the route
    ego_meets: int  # m along the route


def next_junction(stage: Stage) -> Junction:
    """The first one on the route from the trigger on."""
    route, first = stage.drive.route, int(stage.trigger)
    inside = np.isin(route.commands, (LEFT, RIGHT, STRAIGHT))
    starts = np.flatnonzero(inside[1:] & ~inside[:-1]) + 1
    starts = starts[(starts > first - 3) & (starts < first + _JUNCTION_WITHIN_M)]
    if not len(starts):
        raise NoRoomError("no junction follows its trigger")
    start = int(starts[0])
    end = start + int(np.argmin(np.append(inside[start:], False)))
    entry = int(route.lane_at[start - 1])
    return Junction(start, end, entry, _entries(stage, route.lane_at[start:end].tolist()))


def find_approach(
    stage: Stage, junction: Junction, direction: Direction, before_m: float, after_m: float
) -> Approach | None:
    """The straightest way in from `direction` that crosses the route or joins it.

    Its track reaches `before_m` back from the junction and `after_m` beyond, where the roads do.
    """
    graph, (low, high) = stage.drive.graph, _SECTORS[direction]
    ego = stage.route.between(junction.start, junction.end + 2)
    options = []
    for entry in junction.entries:
        if (
            low
            < math.degrees(_yaws(graph, entry)[1] - _yaws(graph, junction.entry)[1]) % 360
            <= high
        ):
            for way in _ways_through(graph, [entry]):
                points = Track(graph.line_through(way[1:-1] or way).points).points
                if np.abs(points[:, None] - ego).min() < _MEETING_M:
                    options.append((_turn(_yaws(graph, entry)[1], _yaws(graph, way[-1])[0]), way))
    if not options:
        return None
    way = min(options)[1]
    # It must not come up behind an ego that waits at the junction.
    own = set(stage.drive.route.lane_at[max(junction.start - 30, 0) : junction.start].tolist())
    upstream = _straight_on(graph, way[0], before_m, own, backwards=True)
    line = graph.line_through(
        [*upstream[:0:-1], *way[:-1], *_straight_on(graph, way[-1], after_m, own)]
    )
    enters = graph.line_through(upstream[::-1]).length
    leaves = enters + sum(graph.lines[lane].length for lane in way[1:-1])
    first = max(enters - before_m, 0)
    track = Track(line.at(np.arange(first, min(leaves + after_m, line.length))))
    gaps = np.abs(track.between(enters - first, leaves - first + 2)[:, None] - ego)
    at = int((gaps.min(axis=0) <= max(_MEETING_M, gaps.min())).argmax())
    meets = int(enters - first) + int(gaps[:, at].argmin())
    return Approach(way[0], track, meets, junction.start + at)


def signals_of(graph: LaneGraph, entries: Iterable[int]) -> set[int]:
    """The signals at which traffic waits before it enters a junction from these lanes."""
    lanes = set(entries)
    for entry in list(lanes):
        if graph.lines[entry].length < _LINE_WITHIN_M and len(graph.predecessors[entry]) == 1:
            lanes.update(x for x in graph.predecessors[entry] if len(graph.successors[x]) == 1)
    return {x.signal for x in graph.network.stop_lines if x.lane in lanes and x.signal is not None}


def _entries(stage: Stage, own: list[int]) -> tuple[int, ...]:
    """A junction's lanes are those that share a road in or a road out with one another."""
    graph, index = stage.drive.graph, stage.drive.index
    lanes, inside, entries, frontier = graph.network.lanes, set(own), set(), list(set(own))
    for lane in frontier:
        found = []
        for links, back in (
            (graph.predecessors, graph.successors),
            (graph.successors, graph.predecessors),
        ):
            for other in links[lane]:
                if lanes[other].in_junction:
                    found.append(other)
                    continue
                found += [x for beside in (other, *index.neighbours(other)) for x in back[beside]]
                if links is graph.predecessors:
                    entries.add(other)
        fresh = {x for x in found if lanes[x].in_junction} - inside
        inside |= fresh
        frontier += sorted(fresh)
    return tuple(sorted(entries))


def _ways_through(graph: LaneGraph, way: list[int]) -> list[list[int]]:
    """Each continuation of `way` up to the first lane outside the junction."""
    ways = []
    for lane in graph.successors[way[-1]]:
        if not graph.network.lanes[lane].in_junction:
            ways.append([*way, lane])
        elif lane not in way:
            ways += _ways_through(graph, [*way, lane])
    return ways


def _straight_on(
    graph: LaneGraph, lane: int, metres: float, avoided: set[int], backwards: bool = False
) -> list[int]:
    """`lane` and those that follow it, or lead to it, for at least `metres` if there are any."""
    lanes, links = [lane], graph.predecessors if backwards else graph.successors
    while (metres := metres - graph.lines[lanes[-1]].length) > 0:
        options = [x for x in links[lanes[-1]] if x not in avoided and x not in lanes]
        if not options:
            break
        lanes.append(min(options, key=lambda x: _turn(*_yaws(graph, x))))
    return lanes


def _yaws(graph: LaneGraph, lane: int) -> np.ndarray:
    """At its start and at its end."""
    return graph.lines[lane].poses(np.array([0, graph.lines[lane].length]))[:, 2]


def _turn(before: float, after: float) -> float:
    return abs(math.remainder(after - before, math.tau))
