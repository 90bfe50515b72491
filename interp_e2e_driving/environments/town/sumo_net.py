"""A SUMO network file as plain records. Shapes are converted here to CARLA's frame."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

PAVEMENTS_KEY = "pavements"  # a junction's parameter: outlines, with semicolons between them
_TURNING_CIRCLE_M = 14.0


@dataclass(eq=False)
class SumoLane:
    id: str
    edge: "SumoEdge"
    shape: np.ndarray  # (N, 2)
    width: float
    length: float  # SUMO's own measure, which may differ a little from the shape's
    speed: float
    type: str  # the OpenDRIVE lane type, if there was one
    drivable: bool
    walkable: bool
    heights: np.ndarray = field(default_factory=lambda: np.zeros(0))  # (N,) z at each point
    successors: list["SumoLane"] = field(default_factory=list)
    signal_links: list[tuple[str, int, str]] = field(default_factory=list)  # light, link, turn
    stop_sign: bool = False  # at its end


@dataclass(eq=False)
class SumoEdge:
    id: str
    function: str  # "normal", "internal", "crossing" or "walkingarea"
    start: str  # junction ids, for a normal edge
    end: str
    lanes: list[SumoLane] = field(default_factory=list)  # from the kerb inwards

    @property
    def driving_lanes(self) -> list[SumoLane]:
        return [lane for lane in self.lanes if lane.drivable]


@dataclass(eq=False)
class SumoNet:
    edges: list[SumoEdge]
    junction_shapes: dict[str, np.ndarray]
    left_hand: bool
    has_signals: bool
    roundabout_edges: set[str]
    # By junction, the (N, 2) outlines of its pavements, where the map's own are known.
    pavements: dict[str, list[np.ndarray]] = field(default_factory=dict)

    @property
    def roads(self) -> list[SumoEdge]:
        """The edges outside junctions that cars may use."""
        return [edge for edge in self.edges if edge.function == "normal" and edge.driving_lanes]


def read_net(path: Path) -> SumoNet:
    root = ET.parse(path).getroot()
    edges = {element.attrib["id"]: _edge(element) for element in root.findall("edge")}
    lanes = {lane.id: lane for edge in edges.values() for lane in edge.lanes}
    for element in root.findall("connection"):
        link = element.attrib
        source = edges[link["from"]].lanes[int(link["fromLane"])]
        target = edges[link["to"]].lanes[int(link["toLane"])]
        step = lanes[link["via"]] if "via" in link else target
        # SUMO's vehicles can turn round on the spot. A real car, and so the ego, cannot.
        u_turn = link.get("dir") in ("t", "T") and source.edge.function == "normal"
        if u_turn and np.linalg.norm(target.shape[0] - source.shape[-1]) < _TURNING_CIRCLE_M:
            continue
        if source.drivable and step.drivable and target.drivable:
            source.successors.append(step)
            source.stop_sign |= "tl" not in link and link.get("state") in ("s", "w")
            if "tl" in link:
                source.signal_links.append((link["tl"], int(link["linkIndex"]), link["dir"]))
    return SumoNet(
        edges=list(edges.values()),
        junction_shapes={
            element.attrib["id"]: _points(element.attrib["shape"])[0]
            for element in root.findall("junction")
            if element.get("shape") and element.get("type") != "internal"
        },
        left_hand=root.get("lefthand") in ("true", "1"),
        has_signals=root.find("tlLogic") is not None,
        roundabout_edges={
            name for ring in root.findall("roundabout") for name in ring.attrib["edges"].split()
        },
        pavements={
            junction.attrib["id"]: [_points(text)[0] for text in param.attrib["value"].split(";")]
            for junction in root.findall("junction")
            for param in junction.findall(f"param[@key='{PAVEMENTS_KEY}']")
        },
    )


def shape_text(points: np.ndarray, heights: np.ndarray | None = None) -> str:
    """(N, 2) points, and their (N,) heights, as SUMO's files hold them."""
    if heights is not None and heights.round(2).any():
        return " ".join(f"{x:.2f},{-y:.2f},{z:.2f}" for x, y, z in np.c_[points, heights])
    return " ".join(f"{x:.2f},{-y:.2f}" for x, y in points)


def _edge(element: ET.Element) -> SumoEdge:
    function = element.get("function", "normal")
    edge = SumoEdge(element.attrib["id"], function, element.get("from", ""), element.get("to", ""))
    for lane in element.findall("lane"):
        drivable = _admits(lane, "passenger")
        shape, heights = _points(lane.attrib["shape"])
        edge.lanes.append(
            SumoLane(
                id=lane.attrib["id"],
                edge=edge,
                shape=shape,
                heights=heights,
                width=float(lane.get("width", 3.2)),
                length=float(lane.attrib["length"]),
                speed=float(lane.attrib["speed"]),
                type=lane.get("type", ""),
                drivable=drivable,
                walkable=not drivable and _admits(lane, "pedestrian"),
            )
        )
    return edge


def _admits(lane: ET.Element, vehicle_class: str) -> bool:
    names = {vehicle_class, "all"}
    if "allow" in lane.attrib:
        return not names.isdisjoint(lane.attrib["allow"].split())
    return names.isdisjoint(lane.get("disallow", "").split())


def _points(text: str) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) points, with y mirrored and repeats dropped, and their (N,) heights."""
    rows = np.array([f"{point},0".split(",")[:3] for point in text.split()], dtype=float)
    rows = rows[np.r_[True, np.abs(np.diff(rows[:, :2], axis=0)).max(axis=1) > 1e-3]]
    return rows[:, :2] * (1, -1), rows[:, 2]
