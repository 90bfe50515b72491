"""Supplies what an OpenDRIVE import lacks: priority on roundabouts, signals, and plain joints."""

import xml.etree.ElementTree as ET
from collections import defaultdict
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.town.sumo_net import SumoEdge, SumoNet, shape_text

_MAX_RING_LENGTH_M = 250.0
_MAX_RING_EDGES = 24
_MIN_SIGNALLED_LANES = 6
_MIN_SIGNALLED_APPROACH_M = 15.0


def missing_rules(net: SumoNet, folder: Path) -> list[str]:
    """netconvert options that complete `net`, which was imported with the smallest junctions.

    The files that the options name are written to `folder`.
    """
    rings, joints = _roundabouts(net), _joints(net)
    on_rings = {edge.end for ring in rings for edge in ring}
    patches = {
        # Given room for turning, a joint of wide roads can swallow a short bend and fold its lanes.
        "node": [
            ET.Element("node", id=name, shape=shape_text(net.junction_shapes[name]))
            for name in joints
        ],
        "edge": [ET.Element("roundabout", edges=" ".join(e.id for e in ring)) for ring in rings],
        "connection": [
            ET.Element("crossing", node=name, discard="true")
            for name in sorted(on_rings.union(joints))
        ],
    }
    options = []
    for kind, elements in patches.items():
        root = ET.Element(f"{kind}s")
        root.extend(elements)
        ET.ElementTree(root).write(folder / f"{kind}s.xml", encoding="utf-8")
        options.append(f"--{kind}-files={kind}s.xml")
    junctions = [name for name in _busy_junctions(net) if name not in on_rings]
    if junctions and not net.has_signals:
        options.append(f"--tls.set={','.join(junctions)}")
    if unused := _edges_away_from_roads(net):
        (folder / "unused.txt").write_text("\n".join(unused), encoding="utf-8")
        options.append("--remove-edges.input-file=unused.txt")
    return options


def _joints(net: SumoNet) -> list[str]:
    """The places where one road simply goes on as the next."""
    neighbours = defaultdict(set)
    for edge in net.roads:
        neighbours[edge.start].add(edge.end)
        neighbours[edge.end].add(edge.start)
    # netconvert names a real junction by its number, and a joint by two names and a dot.
    return [name for name in net.junction_shapes if "." in name and len(neighbours[name]) == 2]


def _edges_away_from_roads(net: SumoNet) -> list[str]:
    """Railways and footpaths. The far pavement of a one-way road is kept."""
    ends = {frozenset((edge.start, edge.end)) for edge in net.roads}
    return [
        edge.id
        for edge in net.edges
        if edge.function == "normal" and frozenset((edge.start, edge.end)) not in ends
    ]


def _busy_junctions(net: SumoNet) -> list[str]:
    """Crossroads with a multi-lane road, and room to queue. Lights on small ones cause jams."""
    approaches = defaultdict(list)
    for edge in net.roads:
        approaches[edge.end].append(edge)
    return [
        name
        for name, edges in approaches.items()
        if len(edges) >= 4
        and sum(len(edge.driving_lanes) for edge in edges) >= _MIN_SIGNALLED_LANES
        and min(edge.lanes[0].length for edge in edges) >= _MIN_SIGNALLED_APPROACH_M
    ]


def _roundabouts(net: SumoNet) -> list[list[SumoEdge]]:
    """Short, round cycles of one-way roads with at least three entries."""
    pairs = {(edge.start, edge.end) for edge in net.roads}
    leaving = defaultdict(list)
    for edge in net.roads:
        if (edge.end, edge.start) not in pairs and edge.id not in net.roundabout_edges:
            leaving[edge.start].append(edge)
    rings: list[list[SumoEdge]] = []
    for first in [edge for edges in leaving.values() for edge in edges]:
        ring = None if any(first in found for found in rings) else _cycle(first, leaving)
        if ring and _is_round(ring):
            junctions = {edge.end for edge in ring}
            if sum(edge.end in junctions and edge not in ring for edge in net.roads) >= 3:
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


def _is_round(ring: list[SumoEdge]) -> bool:
    points = np.concatenate([edge.driving_lanes[-1].shape for edge in ring])
    points = points - points.mean(axis=0)
    design = np.c_[2 * points, np.ones(len(points))]
    centre = np.linalg.lstsq(design, (points**2).sum(axis=1), rcond=None)[0][:2]
    radii = np.linalg.norm(points - centre, axis=1)
    return bool(radii.std() < 0.12 * radii.mean())
