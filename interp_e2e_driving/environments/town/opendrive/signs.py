"""Puts a file's traffic lights, stop signs and yield signs at the ends of the lanes they govern."""

import re
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.town.opendrive.geometry import BadNumberError, number
from interp_e2e_driving.environments.town.opendrive.roads import Road, Section, Strip, bad_number

_AT_JUNCTION_M = 15.0  # a sign this near a junction belongs to it
_MIN_PIECE_M = 2.0
# OpenDRIVE's own catalogue follows Germany's. R1-1 and R1-2 are the United States'.
_KINDS = {
    **dict.fromkeys(("206", "R1-1"), "stop"),
    **dict.fromkeys(("205", "R1-2"), "yield"),
    **{f"10000{code:02}": "light" for code in (1, 8, 9, 10, 11, 12, 20)},
}
_STOP_NAME = re.compile("sign_?stop|stop_?sign|stencil_stop", re.IGNORECASE)


def place_signs(roads: list[Road], path: Path) -> None:
    """Fills in `Strip.signs`. A sign far from any junction cuts its road in two."""
    signals = [signal for road in roads for signal in road.element.findall("signals/signal")]
    kinds = {signal.get("id"): _kind(signal) for signal in signals}
    referenced = {
        reference.get("id")
        for road in roads
        for reference in road.element.findall("signals/signalReference")
    }
    for road in roads:
        try:
            for element, kind in _signs_on(road, kinds):
                elsewhere = element.tag == "signal" and element.get("id") in referenced
                s = number(element, "s")
                for lane_id in _governed(element, _section_at(road, s), elsewhere):
                    _place(kind, road, lane_id, s)
        except BadNumberError as error:
            raise bad_number(path, road, error) from None


def _signs_on(road: Road, kinds: dict[str | None, str | None]) -> Iterator[tuple[ET.Element, str]]:
    for element in (*road.element.findall("signals/*"), *road.element.findall("objects/object")):
        if element.tag == "object":  # CARLA's maps hold the word STOP on the road as one
            kind = "stop" if "Stencil_STOP" in element.get("name", "") else None
        else:
            kind = _kind(element) if element.tag == "signal" else kinds.get(element.get("id"))
        if kind:
            yield element, kind


def _kind(signal: ET.Element) -> str | None:
    code = signal.get("type", "").replace(".", "")
    if code in _KINDS:
        return _KINDS[code]
    if _STOP_NAME.search(signal.get("name", "")):
        return "stop"
    # The other codes from 1000000 are lights for walkers, cyclists and trams; 274 is a speed.
    other = re.fullmatch(r"1000\d{3}|274", code) or signal.get("unit")
    return "light" if signal.get("dynamic") == "yes" and not other else None


def _section_at(road: Road, s: float) -> Section:
    return next((each for each in road.sections if s <= each.stations[-1]), road.sections[-1])


def _governed(sign: ET.Element, section: Section, elsewhere: bool) -> list[int]:
    """The ids of the lanes that a sign is for. `elsewhere`: references to it name some too."""
    strips = section.driving_strips
    ranges = [
        sorted((number(validity, "fromLane"), number(validity, "toLane")))
        for validity in sign.findall("validity")
    ]
    named = [strip.id for strip in strips if any(low <= strip.id <= high for low, high in ranges)]
    if named or elsewhere or (ranges and sign.tag == "signalReference"):
        return named
    # RoadRunner gives a signal the validity 0 to 0, and an orientation that is the reverse.
    if sign.tag != "object" and not ranges and sign.get("orientation") in ("+", "-"):
        return [strip.id for strip in strips if strip.forward == (sign.get("orientation") == "+")]
    if sign.tag != "object" and not ranges:
        return [strip.id for strip in strips]
    beside = [strip.id for strip in strips if (strip.id > 0) == (number(sign, "t") > 0)]
    return beside or [strip.id for strip in strips]


def _place(kind: str, road: Road, lane_id: int, s: float) -> None:
    section = _section_at(road, s)
    strip = section.strip(lane_id)
    if strip is None:
        return
    behind, ahead = strip.travelled(np.abs(section.stations[[0, -1]] - s))
    if section.inner:
        lanes = _entries(strip)
    elif approach := _before_junction(strip, ahead):
        lanes = [approach]
    elif kind == "light" and behind < _AT_JUNCTION_M and _in_junction(strip.predecessors):
        lanes = _entries(strip)  # it hangs on the far side
    elif ahead < _MIN_PIECE_M:
        lanes = [strip]
    elif behind < _MIN_PIECE_M:
        lanes = _entries(strip)
    else:
        rest = section.split(int(np.abs(section.stations - s).argmin()))
        lanes = [strip if strip.forward else rest.strips[section.strips.index(strip)]]
    for lane in lanes:
        lane.signs.add(kind)


def _in_junction(strips: list[Strip]) -> bool:
    return any(strip.section.road.junction for strip in strips)


def _before_junction(strip: Strip, ahead: float) -> Strip | None:
    """The lane that ends at a junction, if that is near. `ahead` metres of `strip` are left."""
    last = strip
    while ahead <= _AT_JUNCTION_M and strip.successors:
        if _in_junction(strip.successors):
            return last
        strip = strip.successors[0]
        last = last if strip.section.inner else strip
        ahead += max(strip.section.length, 0.01)
    return None


def _entries(strip: Strip) -> list[Strip]:
    """The last lanes outside junctions that lead to `strip`."""
    seen = list(strip.predecessors)
    for before in seen:
        if before.section.inner:
            seen += [lane for lane in before.predecessors if lane not in seen]
    return [before for before in seen if not before.section.inner]
