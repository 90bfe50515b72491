"""Reads the road network from a `carla.Map`. This needs no server."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import carla
import numpy as np
import shapely

from interp_e2e_driving.environments.driving.lane_graph import side_of
from interp_e2e_driving.environments.driving.world import Lane, Marking, RoadNetwork

_LaneKey = tuple[int, int, int]  # OpenDRIVE's road, lane section and lane

_SAMPLE_M = 1.0
_INSET_M = 1e-3  # a section's very end belongs to the next section
_TOLERANCE_M = 0.01
_MIN_WIDTH_M = 0.05
_MAX_GAP_AREA_M2 = 100.0  # a larger hole among a junction's lanes is an island
_KINDS: dict[str, Any] = {
    "Driving": "driving",
    "Sidewalk": "pavement",
    **dict.fromkeys(
        ("Shoulder", "Parking", "Biking", "Stop", "Bidirectional", "Entry", "Exit"), "shoulder"
    ),
    **dict.fromkeys(("OnRamp", "OffRamp"), "shoulder"),  # CARLA routes over Driving lanes only
}


@dataclass(frozen=True, eq=False)
class CarlaNetwork:
    """The flat network of the driving task, and the heights that CARLA needs to place actors."""

    flat: RoadNetwork
    samples: tuple[np.ndarray, ...]  # for each lane, (N, 4) of x, y, z, yaw, about a metre apart

    def height(self, lane: int, x: float, y: float) -> float:
        """The road's height at (x, y). The lane tells a bridge from the road beneath it."""
        samples = self.samples[lane]
        return float(samples[np.argmin(np.hypot(samples[:, 0] - x, samples[:, 1] - y)), 2])

    def places(self, spacing: int) -> np.ndarray:
        """(N, 4) poses on driving lanes outside junctions, about `spacing` metres apart."""
        places = [
            samples[spacing // 2 : -(spacing // 2) : spacing]
            for lane, samples in zip(self.flat.lanes, self.samples, strict=True)
            if lane.kind == "driving" and not lane.in_junction
        ]
        return np.concatenate([np.empty((0, 4)), *places])


def read_network(carla_map: carla.Map) -> CarlaNetwork:
    """Every lane that is road surface or pavement, with CARLA's own geometry and topology."""
    sampled = dict(_sample_lanes(carla_map))
    index = {key: i for i, key in enumerate(sampled)}
    successors: dict[_LaneKey, set[int]] = defaultdict(set)
    for start, end in carla_map.get_topology():
        # A dead end is listed as a lane that leads to its own far end.
        far_end = start.transform.location.distance(end.transform.location) > _SAMPLE_M / 100
        if _key(end) in index and not (_key(start) == _key(end) and far_end):
            successors[_key(start)].add(index[_key(end)])
    samples = tuple(np.array([_pose(w) for w in waypoints]) for waypoints in sampled.values())
    lanes, by_junction = [], defaultdict(list)
    for (key, waypoints), poses in zip(sampled.items(), samples, strict=True):
        lanes.append(_lane(waypoints, poses, tuple(sorted(successors[key]))))
        if lanes[-1].in_junction and lanes[-1].kind != "pavement":
            by_junction[waypoints[0].junction_id].append(lanes[-1])
    lanes = [_with_neighbours(key, index, lanes) for key in sampled]
    gaps = tuple(gap for members in by_junction.values() for gap in _gaps_between(members))
    name = carla_map.name.rsplit("/", 1)[-1]
    return CarlaNetwork(RoadNetwork(name, tuple(lanes), gaps), samples)


def _sample_lanes(carla_map: carla.Map) -> Iterator[tuple[_LaneKey, list[carla.Waypoint]]]:
    """Waypoints along each lane, in the direction of travel."""
    for road, lane, start, end in _lane_extents(carla_map.to_opendrive()):
        inset = min(_INSET_M, (end - start) / 4)
        places = np.linspace(start + inset, end - inset, math.ceil((end - start) / _SAMPLE_M) + 1)
        found = (carla_map.get_waypoint_xodr(road, lane, s) for s in places.tolist())
        waypoints = [waypoint for waypoint in found if waypoint is not None]
        if len(waypoints) < 2 or str(waypoints[0].lane_type) not in _KINDS:
            continue
        if waypoints[0].lane_type != carla.LaneType.Driving and _width(waypoints) < _MIN_WIDTH_M:
            continue
        key = _key(waypoints[len(waypoints) // 2])
        yield key, waypoints if _runs_forward(waypoints, lane) else waypoints[::-1]


def _lane_extents(opendrive: str) -> Iterator[tuple[int, int, float, float]]:
    """Road, lane, and where along the road it starts and ends. CARLA lists only driving lanes."""
    for road in ElementTree.fromstring(opendrive).iterfind("road"):
        sections = road.findall("lanes/laneSection")
        bounds = [*(float(s.attrib["s"]) for s in sections), float(road.attrib["length"])]
        for section, start, end in zip(sections, bounds, bounds[1:], strict=False):
            for lane in (*section.iterfind("left/lane"), *section.iterfind("right/lane")):
                if end > start:
                    yield int(road.attrib["id"]), int(lane.attrib["id"]), start, end


def _runs_forward(waypoints: list[carla.Waypoint], lane_id: int) -> bool:
    """Judged by heading, which also holds where traffic keeps left."""
    middle = len(waypoints) // 2
    (x, y, _, yaw), (x_before, y_before, _, _) = map(
        _pose, (waypoints[middle], waypoints[middle - 1])
    )
    along = (x - x_before) * math.cos(yaw) + (y - y_before) * math.sin(yaw)
    return along > 0 if abs(along) > _TOLERANCE_M else lane_id < 0


def _lane(waypoints: list[carla.Waypoint], poses: np.ndarray, successors: tuple[int, ...]) -> Lane:
    middle = waypoints[len(waypoints) // 2]
    kind = _KINDS[str(middle.lane_type)]
    marked = kind == "driving" and not middle.is_junction
    return Lane(
        centre=np.array(shapely.LineString(poses[:, :2]).simplify(_TOLERANCE_M).coords),
        width=_width(waypoints),
        kind=kind,
        successors=successors,
        in_junction=middle.is_junction,
        left_marking=_marking(middle.left_lane_marking) if marked else "none",
        right_marking=_marking(middle.right_lane_marking) if marked else "none",
    )


def _with_neighbours(key: _LaneKey, index: dict[_LaneKey, int], lanes: list[Lane]) -> Lane:
    """Lanes that run the same way have consecutive ids, since the centre line has the id 0."""
    lane, (road, section, number) = lanes[index[key]], key
    if lane.kind != "driving" or lane.in_junction:
        return lane
    found = (index.get((road, section, number + step)) for step in (-1, 1))
    beside = {
        side_of(lane, lanes[n]): n for n in found if n is not None and lanes[n].kind == "driving"
    }
    return dataclasses.replace(lane, left=beside.get("left"), right=beside.get("right"))


def _marking(marking: Any) -> Marking:
    if marking is None or str(marking.type) in ("NONE", "Other", "Grass", "Curb"):
        return "none"
    if marking.color == carla.LaneMarkingColor.Yellow:
        return "centre"
    return "solid" if "Solid" in str(marking.type) else "broken"


def _gaps_between(lanes: list[Lane]) -> Iterator[np.ndarray]:
    """The paved holes that a junction's lanes enclose."""
    bands = [shapely.LineString(x.centre).buffer(x.width / 2, cap_style="flat") for x in lanes]
    for part in shapely.get_parts(shapely.union_all(bands)):
        for hole in part.interiors:
            if shapely.Polygon(hole).area < _MAX_GAP_AREA_M2:
                yield np.array(hole.coords)


def _key(waypoint: carla.Waypoint) -> _LaneKey:
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id


def _pose(waypoint: carla.Waypoint) -> tuple[float, float, float, float]:
    transform = waypoint.transform
    location = transform.location
    return location.x, location.y, location.z, math.radians(transform.rotation.yaw)


def _width(waypoints: list[carla.Waypoint]) -> float:
    return float(np.median([waypoint.lane_width for waypoint in waypoints]))
