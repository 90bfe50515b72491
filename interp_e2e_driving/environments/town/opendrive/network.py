"""Describes a file's lanes to netconvert, and puts their exact shapes into what it makes."""

import xml.etree.ElementTree as ET
from collections import defaultdict
from pathlib import Path

import numpy as np
import shapely

from interp_e2e_driving.environments.town.opendrive import junction_rules, surfaces
from interp_e2e_driving.environments.town.opendrive.links import link_lanes
from interp_e2e_driving.environments.town.opendrive.passages import (
    Node,
    Passage,
    entry_of,
    exit_of,
    find_nodes,
    outer_sections,
)
from interp_e2e_driving.environments.town.opendrive.roads import Road, Section, Strip
from interp_e2e_driving.environments.town.opendrive.signs import place_signs
from interp_e2e_driving.environments.town.sumo_net import (
    PAVEMENTS_KEY,
    SumoEdge,
    SumoLane,
    shape_text,
)

_TOLERANCE_M = 0.01
_HEIGHT_TOLERANCE_M = 0.1
_WALKING_MPS = 2.78


class Network:
    """`origin` is the point of the file's frame that becomes (0, 0)."""

    def __init__(
        self, root: ET.Element, roads: list[Road], left_hand: bool, origin: complex, path: Path
    ) -> None:
        link_lanes(root, roads)
        place_signs(roads, path)
        self._origin = origin
        self._nodes = {f"n{index}": node for index, node in enumerate(find_nodes(roads))}
        self._node_at = {end: name for name, node in self._nodes.items() for end in node.ends}
        self._sections_in: dict[str | None, list[Section]] = defaultdict(list)  # by junction
        for road in roads:
            self._sections_in[road.junction] += road.sections
        self._lanes: dict[Strip, SumoLane] = {}
        self.edges: list[SumoEdge] = []
        for section in outer_sections(roads):
            for forward in (True, False):
                strips = [strip for strip in section.strips if strip.forward == forward]
                if strips:
                    self._add_edge(strips if forward != left_hand else strips[::-1])

    def write_plain(self, folder: Path) -> None:
        """Writes nodes.xml, edges.xml and connections.xml, which are SUMO's plain XML."""
        roads = [edge for edge in self.edges if edge.driving_lanes]
        rings = junction_rules.roundabouts(roads, self._turns())
        on_rings = {edge.end for ring in rings for edge in ring}
        signs = {name: self._signs(node) for name, node in self._nodes.items()}
        lights = {name for name in signs if "light" in signs[name]}
        if not lights:
            busy = junction_rules.busy_junctions(roads)
            lights = {name for name in busy if name not in on_rings and not signs[name]}
        nodes, edges, connections = (ET.Element(tag) for tag in ("nodes", "edges", "connections"))
        for name, node in self._nodes.items():
            nodes.append(self._node_element(name, node, name in lights))
            connections.extend(self._connection_element(node, each) for each in node.passages)
            if node.is_joint or name in on_rings:
                ET.SubElement(connections, "crossing", node=name, discard="true")
        minor = {lane.edge for strip, lane in self._lanes.items() if strip.signs - {"light"}}
        edges.extend(_edge_element(edge, edge in minor) for edge in self.edges)
        for ring in rings:
            ET.SubElement(edges, "roundabout", edges=" ".join(edge.id for edge in ring))
        # Unless it is told that a road leads nowhere, netconvert guesses where.
        leading_on = {connection.get("from") for connection in connections}
        connections.extend(
            ET.Element("connection", {"from": edge.id})
            for edge in roads
            if edge.id not in leading_on
        )
        for root in (nodes, edges, connections):
            ET.ElementTree(root).write(folder / f"{root.tag}.xml", encoding="utf-8")

    def restore(self, net_path: Path) -> None:
        """Undoes netconvert's trimming of the lanes, and adds heights, stop signs and pavements."""
        tree = ET.parse(net_path)
        shapes = {lane.id: (lane.shape, lane.heights) for lane in self._lanes.values()}
        passages = {
            (self._lanes[passage.before].id, self._lanes[passage.after].id): passage
            for node in self._nodes.values()
            for passage in node.passages
        }
        for link in tree.findall("connection[@via]"):
            ends = tuple(f"{link.get(end)}_{link.get(f'{end}Lane')}" for end in ("from", "to"))
            if passage := passages.get((ends[0], ends[1])):
                shapes[link.attrib["via"]] = self._passage_shape(passage)
                if "stop" in passage.before.signs and "tl" not in link.attrib:
                    link.set("state", "w" if link.get("state") == "w" else "s")
        for edge in tree.findall("edge"):
            self._restore_edge(edge, shapes)
        for junction in tree.findall("junction"):
            node = self._nodes.get(junction.attrib["id"])
            if node and (outlines := surfaces.pavements(node, self._strips_in(node))):
                text = ";".join(shape_text(self._points(outline)) for outline in outlines)
                ET.SubElement(junction, "param", key=PAVEMENTS_KEY, value=text)
        tree.write(net_path, encoding="utf-8", xml_declaration=True)

    def _restore_edge(
        self, edge: ET.Element, shapes: dict[str, tuple[np.ndarray, np.ndarray]]
    ) -> None:
        lanes = edge.findall("lane")
        known = [lane for lane in lanes if lane.attrib["id"] in shapes]
        driven = [lane for lane in known if lane.get("disallow") == "pedestrian"] or known
        lengths = [shapely.LineString(shapes[lane.attrib["id"]][0]).length for lane in driven]
        for lane in lanes:
            if lane in known:
                lane.set("shape", shape_text(*shapes[lane.attrib["id"]]))
                # SUMO gives all of an edge's lanes one length.
                lane.set("length", f"{max(float(np.mean(lengths)), 0.1):.2f}")
                continue
            # A crossing or a corner's pavement, whose id is ":<node>_<number>".
            ends = self._nodes[edge.attrib["id"][1:].partition("_")[0]].ends
            if height := round(np.mean([section.heights[index] for section, index in ends]), 2):
                points = lane.attrib["shape"].split()
                lane.set("shape", " ".join(f"{point},{height}" for point in points))

    def _add_edge(self, strips: list[Strip]) -> None:
        """`strips` run from the kerb inwards."""
        start, end = (self._node_at[at(strips[0])] for at in (entry_of, exit_of))
        edge = SumoEdge(f"e{len(self.edges)}", "normal", start, end)
        for index, strip in enumerate(strips):
            shape, heights = self._thinned(strip.path, strip.travelled(strip.section.heights))
            lane = self._lanes[strip] = SumoLane(
                id=f"{edge.id}_{index}",
                edge=edge,
                shape=shape,
                width=max(float(np.median(strip.widths)), 0.1),
                length=strip.section.length,
                speed=strip.speed if strip.driving else _WALKING_MPS,
                type=strip.type,
                drivable=strip.driving,
                walkable=strip.walking,
                heights=heights,
            )
            edge.lanes.append(lane)
        self.edges.append(edge)

    def _points(self, path: np.ndarray) -> np.ndarray:
        """(N, 2) in the town's frame."""
        return np.c_[(path - self._origin).real, -(path - self._origin).imag]

    def _thinned(self, path: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points, and their heights, that a line needs to keep its plan and its profile."""
        points, order = self._points(path), np.arange(len(path))
        along = np.r_[0, np.cumsum(np.abs(np.diff(path)))]
        # Simplifying passes over z, which so carries each point's index.
        views = shapely.linestrings([np.c_[points, order], np.c_[along, heights, order]])
        views = shapely.simplify(views, [_TOLERANCE_M, _HEIGHT_TOLERANCE_M])
        kept = np.unique(shapely.get_coordinates(views, include_z=True)[:, 2]).astype(int)
        return points[kept], heights[kept]

    def _passage_shape(self, passage: Passage) -> tuple[np.ndarray, np.ndarray]:
        if len(passage.path):
            return self._thinned(passage.path, passage.heights)
        lane = self._lanes[passage.after]
        return lane.shape[[0, 0]], lane.heights[[0, 0]]

    def _turns(self) -> junction_rules.Turns:
        """Where several lanes make the same turn, the one that is furthest from the kerb."""
        ways = [
            (self._lanes[passage.before], self._lanes[passage.after], passage.path)
            for node in self._nodes.values()
            for passage in node.passages
        ]
        ways.sort(key=lambda way: [lane.edge.lanes.index(lane) for lane in way[:2]])
        return {(a.edge, b.edge): np.r_[a.shape, self._points(path)] for a, b, path in ways}

    def _signs(self, node: Node) -> set[str]:
        return {sign for passage in node.passages for sign in passage.before.signs}

    def _node_element(self, name: str, node: Node, light: bool) -> ET.Element:
        outline = self._points(surfaces.outline(node, self._strips_in(node)))
        x, y = outline.mean(axis=0)
        stops = ["stop" in passage.before.signs for passage in node.passages]
        kind = "allway_stop" if len(node.ends) > 2 and all(stops) else "priority"
        place = {"x": f"{x:.2f}", "y": f"{-y:.2f}", "shape": shape_text(outline)}
        return ET.Element("node", place, id=name, type="traffic_light" if light else kind)

    def _strips_in(self, node: Node) -> list[Strip]:
        """All lanes inside a node. A corner's pavement may be a road of its own."""
        sections = [strip.section for passage in node.passages for strip in passage.through]
        for junction in dict.fromkeys(filter(None, [each.road.junction for each in sections])):
            sections += self._sections_in[junction]
        return [strip for section in dict.fromkeys(sections) for strip in section.strips]

    def _connection_element(self, node: Node, passage: Passage) -> ET.Element:
        element = ET.Element("connection")
        for end, strip in (("from", passage.before), ("to", passage.after)):
            edge, _, index = self._lanes[strip].id.rpartition("_")
            element.attrib |= {end: edge, f"{end}Lane": index}
        if len(passage.path):
            element.set("shape", shape_text(self._passage_shape(passage)[0]))
        # Between junctions, a light holds up only the side of the road that it faces.
        if node.is_joint and "light" in self._signs(node) - passage.before.signs:
            element.set("uncontrolled", "true")
        return element


def _edge_element(edge: SumoEdge, gives_way: bool) -> ET.Element:
    lanes = edge.driving_lanes or edge.lanes
    element = ET.Element(
        "edge",
        {"from": edge.start, "to": edge.end},
        id=edge.id,
        numLanes=str(len(edge.lanes)),
        priority="1" if gives_way else "2",
        speed=f"{max(lane.speed for lane in lanes):.2f}",
        spreadType="center",
        shape=shape_text(lanes[-1].shape),
    )
    for index, lane in enumerate(edge.lanes):
        barred = "pedestrian" if lane.drivable else "all"
        ET.SubElement(
            element,
            "lane",
            {"allow": "pedestrian"} if lane.walkable else {"disallow": barred},
            index=str(index),
            type=lane.type,
            width=f"{lane.width:.2f}",
            speed=f"{lane.speed:.2f}",
            shape=shape_text(lane.shape),
        )
    return element
