"""Loads a town, built in or from a file, as the lanes and outlines that the task works with."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import shapely

from interp_e2e_driving.environments.driving.world import Lane, Marking, RoadNetwork
from interp_e2e_driving.environments.town import built_in, conversion
from interp_e2e_driving.environments.town.regulations import regulated
from interp_e2e_driving.environments.town.sumo_net import SumoLane, SumoNet, read_net
from interp_e2e_driving.utils.errors import UserError, unknown_name

_UNPAVED_TYPES = ("none", "median")
_RUN_OUT_M = 15.0
_MIN_AREA_M2 = 0.5


@dataclass(frozen=True, eq=False)
class TownMap:
    network: RoadNetwork
    signals: np.ndarray  # (L, 3) x, y, yaw: the stop line of each signalled approach's outer lane
    net_path: Path  # the SUMO network in the cache
    net: SumoNet
    sumo_lanes: tuple[SumoLane, ...]  # one for each of `network.lanes`
    signal_links: tuple[tuple[str, int], ...]  # SUMO's light and link index for each of `signals`


def load_map(town: str | None, left_hand: bool = False) -> TownMap:
    """`town` is a built-in name, None for the default one, or the path of a map file.

    `left_hand` makes traffic keep left. Without it, the map decides.
    """
    name, net_path = _convert(built_in.DEFAULT_TOWN if town is None else str(town), left_hand)
    net = read_net(net_path)
    sumo_lanes = tuple(lane for edge in net.edges for lane in edge.lanes if _kind(lane))
    lanes = _lanes(net, sumo_lanes)
    signals, signal_links = _signals(net)
    network = RoadNetwork(name, lanes, *_junction_surfaces(net, lanes))
    network = regulated(network, sumo_lanes, signal_links)
    return TownMap(network, signals, net_path, net, sumo_lanes, signal_links)


def _convert(town: str, left_hand: bool) -> tuple[str, Path]:
    """The town's name and its SUMO network."""
    if town in built_in.TOWNS:
        nodes, edges = built_in.plain_xml(built_in.TOWNS[town], left_hand)
        return town, conversion.convert_plain(nodes, edges, left_hand)
    path = Path(os.path.expanduser(town))
    if os.path.exists(path):
        return path.name.split(".")[0], conversion.convert_file(path, left_hand)
    if path.suffix or len(path.parts) > 1:
        raise UserError(
            f"There is no map file {path.absolute()}. Set town to the path of a map, or to a "
            f"built-in town: {', '.join(built_in.TOWNS)}."
        )
    raise UserError(
        f"{unknown_name('built-in town', town, built_in.TOWNS)} "
        f"For another map, give the path of its file, such as 'maps/{town}.xodr'."
    )


def _kind(lane: SumoLane) -> Literal["driving", "shoulder", "pavement", "crossing"] | None:
    """None for a lane with nothing to drive on or draw."""
    function = lane.edge.function
    if len(lane.shape) < 2 or function == "walkingarea":
        return None
    if lane.drivable:
        return "driving"
    if function == "crossing":
        return "crossing"
    if function == "internal" or lane.type in _UNPAVED_TYPES:
        return None
    return "pavement" if lane.walkable else "shoulder"


def _lanes(net: SumoNet, sumo_lanes: tuple[SumoLane, ...]) -> tuple[Lane, ...]:
    index = {lane: number for number, lane in enumerate(sumo_lanes)}
    directions = {(edge.start, edge.end) for edge in net.roads}

    def successors(lane: SumoLane) -> list[int]:
        # Where two roads simply meet, the junction's lane has no length and is passed over.
        return [
            number
            for step in lane.successors
            for number in ([index[step]] if step in index else successors(step))
        ]

    lanes = []
    for lane in sumo_lanes:
        inner, outer = _markings(lane, two_way=(lane.edge.end, lane.edge.start) in directions)
        lanes.append(
            Lane(
                centre=lane.shape,
                width=lane.width,
                kind=_kind(lane) or "driving",
                successors=tuple(dict.fromkeys(successors(lane))),
                in_junction=lane.edge.function != "normal",
                left_marking=outer if net.left_hand else inner,
                right_marking=inner if net.left_hand else outer,
                on_roundabout=lane.edge.id in net.roundabout_edges,
            )
        )
    return tuple(lanes)


def _markings(lane: SumoLane, two_way: bool) -> tuple[Marking, Marking]:
    """The lines towards the middle of the road and towards the kerb."""
    if not lane.drivable or lane.edge.function != "normal":
        return "none", "none"
    neighbours = lane.edge.driving_lanes
    innermost: Marking = "centre" if two_way else "solid"
    return (
        innermost if lane is neighbours[-1] else "broken",
        "solid" if lane is neighbours[0] else "broken",
    )


def _signals(net: SumoNet) -> tuple[np.ndarray, tuple[tuple[str, int], ...]]:
    poses, links = [], []
    for edge in net.roads:
        choices = [link for lane in edge.driving_lanes for link in lane.signal_links]
        shape = edge.driving_lanes[0].shape
        if choices and len(shape) >= 2:
            # The head shows the light for going straight on, where there is one.
            links.append(min(choices, key=lambda link: link[2] != "s")[:2])
            dx, dy = shape[-1] - shape[-2]
            poses.append((*shape[-1], np.arctan2(dy, dx)))
    return np.array(poses, dtype=float).reshape(-1, 3), tuple(links)


def _junction_surfaces(
    net: SumoNet, lanes: tuple[Lane, ...]
) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """Outlines of road and of pavement inside junctions. They overlap neither way."""
    surfaces = [
        shapely.LineString(line).buffer(lane.width / 2, cap_style="flat")
        for lane in lanes
        if lane.kind in ("driving", "shoulder")
        for line in ([lane.centre] if lane.kind == "driving" else _run_outs(lane.centre))
    ]
    corners = [
        edge.lanes[0].shape
        for edge in net.edges  # such an edge's id is ":<junction>_w<number>"
        if edge.function == "walkingarea" and edge.id[1:].rpartition("_")[0] not in net.pavements
    ]
    pavements = _cut(corners, shapely.STRtree(surfaces))
    own = [outline for outlines in net.pavements.values() for outline in outlines]
    pavements += _cut(own, shapely.STRtree([]))
    roads = _cut(list(net.junction_shapes.values()), shapely.STRtree(pavements))
    return _outlines(roads), _outlines(pavements)


def _run_outs(line: np.ndarray) -> list[np.ndarray]:
    """A shoulder's line continued past both ends, where SUMO's pavements would jut across it."""
    ends = ((line[0], line[0] - line[1]), (line[-1], line[-1] - line[-2]))
    length = min(_RUN_OUT_M, shapely.LineString(line).length)
    return [np.array([end, end + length * way / np.linalg.norm(way)]) for end, way in ends]


def _cut(outlines: list[np.ndarray], holes: shapely.STRtree) -> list[shapely.Polygon]:
    """The pieces of `outlines` that lie outside `holes`."""
    pieces = []
    for outline in outlines:
        if len(outline) >= 3:
            area = shapely.make_valid(shapely.Polygon(outline)).buffer(0)
            rest = area.difference(shapely.union_all(holes.geometries[holes.query(area)]))
            # Shrinking and growing again removes the slivers between nearly equal edges.
            rest = rest.buffer(-0.1, join_style="mitre").buffer(0.1, join_style="mitre")
            pieces += [part for part in shapely.get_parts(rest) if part.area > _MIN_AREA_M2]
    return pieces


def _outlines(areas: list[shapely.Polygon]) -> tuple[np.ndarray, ...]:
    return tuple(np.array(area.exterior.coords)[:-1] for area in areas)
