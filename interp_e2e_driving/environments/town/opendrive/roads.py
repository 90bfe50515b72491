"""A file's roads as sampled lanes."""

import math
import xml.etree.ElementTree as ET
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.town.opendrive.geometry import (
    BadNumberError,
    ReferenceLine,
    cubics,
    in_order,
    number,
)
from interp_e2e_driving.utils.errors import UserError

_STEP_M = 0.5
_MAX_ROAD_M = 500_000
_INSET_M = 1e-6  # a section's very end belongs to the records of the next
_DEFAULT_SPEED_MPS = 13.89
_MPS_PER_UNIT = {"km/h": 1 / 3.6, "mph": 0.44704}
_DRIVING_TYPES = (
    *("driving", "entry", "exit", "onramp", "offramp"),
    *("connectingramp", "sliplane", "mwyentry", "mwyexit"),
)


@dataclass(eq=False)
class Strip:
    """One lane along one section. Arrays follow the section's `stations`, not the traffic."""

    section: "Section"
    element: ET.Element
    id: int
    forward: bool  # whether it is driven towards higher s
    centre: np.ndarray  # (N,) complex
    widths: np.ndarray  # (N,)
    speed: float  # m/s
    successors: list["Strip"] = field(default_factory=list)
    predecessors: list["Strip"] = field(default_factory=list)
    signs: set[str] = field(default_factory=set)  # "light", "stop" or "yield", at its end

    @property
    def type(self) -> str:
        return self.element.get("type", "none").lower()

    @property
    def driving(self) -> bool:
        return self.type in _DRIVING_TYPES

    @property
    def walking(self) -> bool:
        return self.type in ("sidewalk", "walking")

    @property
    def path(self) -> np.ndarray:
        """A view of the centre in the direction of travel."""
        return self.travelled(self.centre)

    def travelled(self, values: np.ndarray) -> np.ndarray:
        return values if self.forward else values[::-1]

    def lead_to(self, after: "Strip") -> None:
        if after not in self.successors:
            self.successors.append(after)
            after.predecessors.append(self)

    def part_from(self, after: "Strip") -> None:
        self.successors.remove(after)
        after.predecessors.remove(self)


@dataclass(eq=False)
class Section:
    """A stretch of road along which no lane starts or ends."""

    road: "Road"
    stations: np.ndarray  # (N,) s
    leftwards: np.ndarray  # (N,) complex unit vectors
    heights: np.ndarray  # (N,)
    inner: bool  # whether it lies inside a junction
    strips: list[Strip] = field(default_factory=list)  # from right to left, facing higher s

    @property
    def length(self) -> float:
        return float(self.stations[-1] - self.stations[0])

    @property
    def driving_strips(self) -> list[Strip]:
        return [strip for strip in self.strips if strip.driving]

    def strip(self, lane_id: float) -> Strip | None:
        return next((strip for strip in self.strips if strip.id == lane_id), None)

    def split(self, index: int) -> "Section":
        """Ends this section at a station, and returns the rest, with its lanes linked."""
        head, tail = slice(index + 1), slice(index, None)
        rest = Section(
            self.road, self.stations[tail], self.leftwards[tail], self.heights[tail], self.inner
        )
        self.stations, self.leftwards = self.stations[head], self.leftwards[head]
        self.heights = self.heights[head]
        self.road.sections.insert(self.road.sections.index(self) + 1, rest)
        for strip in self.strips:
            other = replace(strip, section=rest, successors=[], predecessors=[], signs=set())
            other.centre, other.widths = strip.centre[tail].copy(), strip.widths[tail]
            strip.centre, strip.widths = strip.centre[head], strip.widths[head]
            rest.strips.append(other)
            if strip.forward:
                strip.signs, other.signs = other.signs, strip.signs
                for after in list(strip.successors):
                    strip.part_from(after)
                    other.lead_to(after)
            else:
                for before in list(strip.predecessors):
                    before.part_from(strip)
                    before.lead_to(other)
            if strip.driving:
                first, second = (strip, other) if strip.forward else (other, strip)
                first.lead_to(second)
        return rest


@dataclass(eq=False)
class Road:
    element: ET.Element
    sections: list[Section] = field(default_factory=list)

    @property
    def junction(self) -> str | None:
        name = self.element.get("junction", "-1").strip()
        return None if name in ("-1", "") else name


def read_roads(root: ET.Element, path: Path, left_hand: bool) -> tuple[list[Road], bool]:
    """The roads, and whether traffic keeps left. `left_hand` overrules the file."""
    roads = [Road(element) for element in root.findall("road")]
    marked_left = _is_marked_left(roads)
    left_hand = left_hand or _keeps_left(roads, marked_left, path)
    for road in roads:
        try:
            _read_sections(road, left_hand, marked_left, path)
        except BadNumberError as error:
            raise bad_number(path, road, error) from None
    return [road for road in roads if road.sections], left_hand


def bad_number(path: Path, road: Road, error: BadNumberError) -> UserError:
    return UserError(
        f"In the map {path}, road {road.element.get('id')} has {error}. "
        "That must be a number, written like 12.5."
    )


def _keeps_left(roads: list[Road], marked_left: bool, path: Path) -> bool:
    unsaid = "LHT" if marked_left else "RHT"
    rules = {road.element.get("rule", unsaid).upper() for road in roads if road.junction is None}
    if "LHT" in rules and len(rules) > 1:
        raise UserError(
            f"The map {path} mixes left-hand and right-hand traffic. Give every road the same "
            f"rule; a road without one is {unsaid}."
        )
    return rules == {"LHT"}


def _marks_left(lane: ET.Element) -> bool | None:
    """Whether RoadRunner's mark gives a lane the direction that it has in left-hand traffic."""
    mark = lane.find("userData/vectorLane")
    direction = None if mark is None else mark.get("travelDir")
    if direction not in ("forward", "backward") or lane.get("type", "").lower() != "driving":
        return None
    return (direction == "forward") != lane.get("id", "").strip().startswith("-")


def _is_marked_left(roads: list[Road]) -> bool:
    votes = Counter(
        _marks_left(lane)
        for road in roads
        if road.junction is None
        for lane in road.element.findall("lanes/laneSection/*/lane")
    )
    return votes[True] > votes[False]


def _read_sections(road: Road, left_hand: bool, marked_left: bool, path: Path) -> None:
    geometries = road.element.findall("planView/geometry")
    elements = in_order(road.element.findall("lanes/laneSection"))
    if not geometries or not elements:
        return
    line = ReferenceLine(geometries)
    if line.length > _MAX_ROAD_M:
        raise UserError(
            f"In the map {path}, road {road.element.get('id')} is {line.length / 1000:.0f} km "
            f"long, over the limit of {_MAX_ROAD_M // 1000} km. Lengths must be in metres."
        )
    starts = [min(max(number(element, "s"), 0.0), line.length) for element in elements]
    for element, start, end in zip(elements, starts, [*starts[1:], line.length], strict=True):
        stations = np.linspace(start, end, max(math.ceil((end - start) / _STEP_M), 3) + 1)
        s = np.clip(stations, start + _INSET_M, end - _INSET_M)
        points, headings = line.at(s)
        heights = cubics(road.element.findall("elevationProfile/elevation"), "s", s)
        section = Section(road, stations, 1j * np.exp(1j * headings), heights, bool(road.junction))
        middle = cubics(road.element.findall("lanes/laneOffset"), "s", s)
        for side, sign in (("right", -1), ("left", 1)):
            lanes, origin = _lanes_of_side(elements, element, side)
            border, forward = middle, (sign < 0) != left_hand
            for lane in lanes:
                widths = _widths(lane, s - origin, sign, border, middle)
                centre = points + section.leftwards * (border + sign * widths / 2)
                border = border + sign * widths
                speed = _speed(road.element, lane, (start + end) / 2)
                strip = Strip(
                    section, lane, int(number(lane, "id")), forward, centre, widths, speed
                )
                if strip.driving:  # the lanes outside it follow it
                    against = _marks_left(lane) is (not marked_left)
                    against |= lane.get("direction") == "reversed"
                    forward = strip.forward = ((sign < 0) != left_hand) != against
                section.strips.append(strip)
        section.strips.sort(key=lambda strip: strip.id)
        road.sections.append(section)


def _lanes_of_side(
    sections: list[ET.Element], section: ET.Element, side: str
) -> tuple[list[ET.Element], float]:
    """Its lanes from the middle outwards, and the s from which their records count."""
    index = sections.index(section)
    # A section that is marked as single-sided lets the other side run on.
    while index and section.get("singleSide") == "true" and section.find(side) is None:
        index -= 1
        section = sections[index]
    lanes = sorted(section.findall(f"{side}/lane"), key=lambda lane: abs(number(lane, "id")))
    return lanes, number(section, "s")


def _widths(
    lane: ET.Element, ds: np.ndarray, sign: int, inner: np.ndarray, middle: np.ndarray
) -> np.ndarray:
    """`inner` is the lane's inner border, and `middle` the road's, in metres to the left."""
    if lane.find("width") is not None or lane.find("border") is None:
        return np.maximum(cubics(lane.findall("width"), "sOffset", ds), 0)
    outer = cubics(lane.findall("border"), "sOffset", ds)
    # Some programs count a border on the right as a positive distance.
    if sign * outer.mean() < 0 and not middle.any():
        outer = -outer
    return np.maximum(sign * (outer - inner), 0)


def _speed(road: ET.Element, lane: ET.Element, s: float) -> float:
    """The lane's own limit, or else that of the road at `s`."""
    kinds = [kind for kind in road.findall("type") if number(kind, "s") <= s]
    for record in (lane.find("speed"), kinds[-1].find("speed") if kinds else None):
        if record is not None and record.get("max") not in (None, "no limit", "undefined"):
            speed = number(record, "max") * _MPS_PER_UNIT.get(record.get("unit", ""), 1.0)
            if speed > 0:
                return speed
    return _DEFAULT_SPEED_MPS
