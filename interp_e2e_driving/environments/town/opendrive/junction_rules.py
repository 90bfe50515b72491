"""Finds what an OpenDRIVE file does not say: its roundabouts, and where it could use signals."""

from collections import defaultdict

import numpy as np
import shapely

from interp_e2e_driving.environments.town.sumo_net import SumoEdge

# From one road to the next, the (N, 2) line along the first and through the junction after it.
Turns = dict[tuple[SumoEdge, SumoEdge], np.ndarray]

_MAX_RING_LENGTH_M = 350.0
_MAX_RADIUS_SPREAD = 0.09  # standard deviation over mean; the way round a square block has 0.11
_MAX_RING_EDGES = 24
_MIN_SIGNALLED_LANES = 6
_MIN_SIGNALLED_APPROACH_M = 15.0


def busy_junctions(roads: list[SumoEdge]) -> list[str]:
    """Crossroads with a multi-lane road, and room to queue. Lights on small ones cause jams."""
    approaches = defaultdict(list)
    for edge in roads:
        approaches[edge.end].append(edge)
    return [
        name
        for name, edges in approaches.items()
        if len(edges) >= 4
        and sum(len(edge.driving_lanes) for edge in edges) >= _MIN_SIGNALLED_LANES
        and min(edge.lanes[0].length for edge in edges) >= _MIN_SIGNALLED_APPROACH_M
    ]


def roundabouts(roads: list[SumoEdge], turns: Turns) -> list[list[SumoEdge]]:
    """Short, round cycles of one-way roads with at least three entries."""
    pairs = {(edge.start, edge.end) for edge in roads}
    leaving = defaultdict(list)
    for edge in roads:
        if (edge.end, edge.start) not in pairs:
            leaving[edge.start].append(edge)
    rings: list[list[SumoEdge]] = []
    for first in [edge for edges in leaving.values() for edge in edges]:
        ring = None if any(first in found for found in rings) else _cycle(first, leaving)
        if ring and _is_round(ring, turns):
            junctions = {edge.end for edge in ring}
            if sum(edge.end in junctions and edge not in ring for edge in roads) >= 3:
                rings.append(ring)
    return rings


def _cycle(first: SumoEdge, leaving: dict[str, list[SumoEdge]]) -> list[SumoEdge] | None:
    """The cycle through `first` with the fewest edges, if there is a short one."""
    paths, seen = [[first]], {first.end}
    for path in paths:
        if path[-1].end == first.start:
            return path
        length = sum(edge.lanes[0].length for edge in path)
        if len(path) < _MAX_RING_EDGES and length < _MAX_RING_LENGTH_M:
            for edge in leaving.get(path[-1].end, ()):
                if edge.end not in seen:
                    seen.add(edge.end)
                    paths.append([*path, edge])
    return None


def _is_round(ring: list[SumoEdge], turns: Turns) -> bool:
    steps = list(zip(ring, [*ring[1:], ring[0]], strict=True))
    if any(step not in turns for step in steps):
        return False
    line = shapely.LinearRing(np.concatenate([turns[step] for step in steps]))
    # Evenly spaced, since the corners of any rectangle lie on a circle.
    points = shapely.get_coordinates(line.interpolate(np.arange(64) / 64, normalized=True))
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    return line.length < _MAX_RING_LENGTH_M and radii.std() < _MAX_RADIUS_SPREAD * radii.mean()
