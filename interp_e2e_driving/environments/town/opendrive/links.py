"""Finds which driving lane leads to which. Files get links wrong, so geometry has the last word."""

import itertools
import xml.etree.ElementTree as ET
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from interp_e2e_driving.environments.town.opendrive.roads import Road, Section, Strip

_End = tuple[Strip | None, bool]  # a lane, and whether this is its end of higher s

_TOUCHING_M = 0.5
_MAX_SIDESTEP_M = 5.0
_MAX_GAP_M = 30.0
_VANISHED_M = 0.1
_TAPERED_M = 1.0
_USABLE_M = 2.2  # the width that holds a car
_MIN_PIECE_STATIONS = 4
_MIN_SECTION_M = 0.2


def link_lanes(root: ET.Element, roads: list[Road]) -> None:
    """Fills in `successors`, and gives the tapers of lanes sections of their own."""
    by_id = {road.element.get("id"): road for road in roads}
    stated = itertools.chain(*(_road_links(road, by_id) for road in roads))
    for (a, a_high), (b, b_high) in itertools.chain(stated, _junction_links(root, by_id)):
        if a and b and a.driving and b.driving and (a.forward == a_high) != (b.forward == b_high):
            before, after = (a, b) if a.forward == a_high else (b, a)
            if _can_follow(before, after):
                before.lead_to(after)
    strips = [strip for section in sections_of(roads) for strip in section.driving_strips]
    _link_touching(strips)
    _drop_sidesteps(strips)
    for section in sections_of(roads):
        for index in _taper_ends(section)[::-1]:
            section.split(index)
    for section in sections_of(roads):
        _drop_vanished(section)
    for section in sections_of(roads):
        section.inner |= section.length < _MIN_SECTION_M or _is_merge_or_fork(section)


def sections_of(roads: list[Road]) -> list[Section]:
    return [section for road in roads for section in road.sections]


def _lane(section: Section, lane_id: str | None) -> Strip | None:
    try:
        return section.strip(float(lane_id or ""))
    except ValueError:
        return None


def _road_links(road: Road, roads: dict[str | None, Road]) -> Iterator[tuple[_End, _End]]:
    for index, section in enumerate(road.sections):
        for tag, high in (("predecessor", False), ("successor", True)):
            beside = index + (1 if high else -1)
            link = road.element.find(f"link/{tag}")
            if 0 <= beside < len(road.sections):
                other, other_high = road.sections[beside], not high
            elif link is None or link.get("elementType") == "junction":
                continue
            elif onward := roads.get(link.get("elementId")):
                ends = [end for end in _ends(onward) if end != (section, high)]
                other, other_high = min(ends, key=lambda end: _apart((section, high), end))
            else:
                continue
            for strip in section.strips:
                for lane in strip.element.findall(f"link/{tag}"):
                    yield (strip, high), (_lane(other, lane.get("id")), other_high)


def _junction_links(root: ET.Element, roads: dict[str | None, Road]) -> Iterator[tuple[_End, _End]]:
    for connection in root.findall("junction/connection"):
        incoming = roads.get(connection.get("incomingRoad"))
        onward = roads.get(connection.get("connectingRoad", connection.get("linkedRoad")))
        if incoming and onward:
            pairs = itertools.product(_ends(incoming), _ends(onward))
            (a, a_high), (b, b_high) = min(pairs, key=lambda pair: _apart(*pair))
            for link in connection.findall("laneLink"):
                yield (_lane(a, link.get("from")), a_high), (_lane(b, link.get("to")), b_high)


def _ends(road: Road) -> list[tuple[Section, bool]]:
    return [(road.sections[0], False), (road.sections[-1], True)]


def _apart(*ends: tuple[Section, bool]) -> float:
    """Metres between the nearest lanes of two roads' ends. It stands in for `contactPoint`."""
    a, b = ([strip.centre[-1 if high else 0] for strip in part.strips] for part, high in ends)
    return float(np.abs(np.subtract.outer(a, b)).min(initial=np.inf))


def _heading(strip: Strip, index: int) -> complex:
    """The road's direction at a lane's first (0) or last (-1) point, as a unit vector."""
    return complex(strip.travelled(strip.section.leftwards)[index] * (-1j if strip.forward else 1j))


def step_between(before: Strip, after: Strip) -> complex:
    """From one lane's end to another's start: metres ahead, and (imaginary) to the left."""
    return complex(after.path[0] - before.path[-1]) / _heading(before, -1)


def _can_follow(before: Strip, after: Strip) -> bool:
    step = step_between(before, after)
    back = (_heading(after, 0) / _heading(before, -1)).real < -0.5
    return (
        abs(step.imag) < _MAX_SIDESTEP_M and -_MAX_SIDESTEP_M < step.real < _MAX_GAP_M and not back
    )


def _link_touching(strips: list[Strip]) -> None:
    """Joins a loose end to the lanes that touch it, at its height and in its direction."""

    def cell(point: complex) -> tuple[int, int]:
        return round(point.real), round(point.imag)

    starts = defaultdict(list)
    for strip in strips:
        starts[cell(strip.path[0])].append(strip)
    found = []
    for before, dx, dy in itertools.product(strips, (-1, 0, 1), (-1, 0, 1)):
        for after in starts.get(cell(before.path[-1] + complex(dx, dy)), ()):
            rise = after.travelled(after.section.heights)[0]
            rise -= before.travelled(before.section.heights)[-1]
            width = min(before.travelled(before.widths)[-1], after.travelled(after.widths)[0])
            if (
                not (_touching(before, before.successors) and _touched(after))
                and abs(step_between(before, after)) < _TOUCHING_M
                and (_heading(after, 0) / _heading(before, -1)).real > 0.9
                and abs(rise) < 1
                and width > _TAPERED_M
                and _is_further_on(before, after)
            ):
                found.append((before, after))
    for before, after in found:
        before.lead_to(after)


def _is_further_on(before: Strip, after: Strip) -> bool:
    """False if `after` is a very short lane that ends where `before` does, or earlier."""
    beyond = ((after.path[-1] - before.path[-1]) / _heading(before, -1)).real
    return after.section.length > 2 * _TOUCHING_M or beyond > after.section.length / 2


def _touching(before: Strip, others: list[Strip]) -> bool:
    return any(abs(step_between(before, after)) < _TOUCHING_M for after in others)


def _touched(after: Strip) -> bool:
    return any(_touching(before, [after]) for before in after.predecessors)


def _drop_sidesteps(strips: list[Strip]) -> None:
    """Drops a link across to another lane, if both lanes have one that fits."""
    for before in strips:
        for after in list(before.successors):
            fits = _touching(before, [after])
            if not fits and _touching(before, before.successors) and _touched(after):
                before.part_from(after)


def _taper_ends(section: Section) -> list[int]:
    """The stations at which a tapering lane appears, or becomes wide enough for a car."""
    changes: set[int] = set()
    for strip in section.driving_strips if not section.inner else ():
        if strip.widths.min() < _TAPERED_M and strip.widths.max() > _USABLE_M:
            stages = np.digitize(strip.widths, (_VANISHED_M / 2, _USABLE_M))
            changes.update(np.flatnonzero(np.diff(stages)).tolist())
    cuts = [0]
    for index in sorted(changes):
        if cuts[-1] + _MIN_PIECE_STATIONS <= index < len(section.stations) - _MIN_PIECE_STATIONS:
            cuts.append(index)
    return cuts[1:]


def _drop_vanished(section: Section) -> None:
    """Takes out the lanes that have no width. A link is handed on across a short one."""
    for strip in [strip for strip in section.strips if strip.widths.max() < _VANISHED_M]:
        section.strips.remove(strip)
        befores, afters = list(strip.predecessors), list(strip.successors)
        for before in befores:
            before.part_from(strip)
        for after in afters:
            strip.part_from(after)
        for before, after in itertools.product(befores, afters):
            if _can_follow(before, after):
                before.lead_to(after)


def _is_merge_or_fork(section: Section) -> bool:
    """Whether a lane tapers into its neighbour here, so that two cars no longer fit."""
    strips = section.driving_strips
    return all(strip.successors and strip.predecessors for strip in strips) and any(
        strip.widths.min() < _TAPERED_M
        and strip.widths.max() < _USABLE_M + _TOUCHING_M
        and not (_touching(strip, strip.successors) and _touched(strip))
        for strip in strips
    )
