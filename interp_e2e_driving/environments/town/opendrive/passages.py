"""The ways from one lane outside junctions to the next, and the nodes at which they lie."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from interp_e2e_driving.environments.town.opendrive.links import sections_of, step_between
from interp_e2e_driving.environments.town.opendrive.roads import Road, Section, Strip

End = tuple[Section, int]  # with the index of its first (0) or last (-1) station

_MIN_LENGTH_M = 0.3  # across less, two lanes simply meet
_BRIDGED_GAP_M = 1.0
_BLEND_M = 2.0
_BLEND_PER_M = 10.0  # a lane that has to move sideways does so at this slope


@dataclass(eq=False)
class Passage:
    before: Strip
    after: Strip
    through: tuple[Strip, ...]
    path: np.ndarray = field(default_factory=lambda: np.zeros(0, complex))  # empty: lanes meet
    heights: np.ndarray = field(default_factory=lambda: np.zeros(0))


@dataclass(eq=False)
class Node:
    """A junction, a joint at which one road goes on as the next, or a road's open end."""

    ends: list[End] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)

    @property
    def is_joint(self) -> bool:
        return len(self.ends) == 2 and bool(self.passages)


def entry_of(strip: Strip) -> End:
    return strip.section, 0 if strip.forward else -1


def exit_of(strip: Strip) -> End:
    return strip.section, -1 if strip.forward else 0


def outer_sections(roads: list[Road]) -> list[Section]:
    """Those outside junctions that cars use. Railways and footpaths are left out."""
    return [each for each in sections_of(roads) if each.driving_strips and not each.inner]


def find_nodes(roads: list[Road]) -> list[Node]:
    """Also moves the ends of lanes, so that each meets the next."""
    nodes = _grouped(roads)
    # SUMO has no road that ends where it starts.
    loops = [end[0] for node in nodes for end in node.ends if end[1] and (end[0], 0) in node.ends]
    for section in loops:
        third = (len(section.stations) - 1) // 3
        for index in (2 * third, third) if third else ():
            section.split(index)
    nodes = _grouped(roads) if loops else nodes
    for node in nodes:
        _fit(node.passages)
    return nodes


def _passages_from(before: Strip) -> Iterator[Passage]:
    """The shortest to each lane that can be reached."""
    order = itertools.count()
    queue: list[tuple[float, int, tuple[Strip, ...]]]
    queue = [(0.0, next(order), (strip,)) for strip in before.successors]
    seen = set()
    while queue:
        length, _, (*through, last) = heapq.heappop(queue)
        if last in seen:
            continue
        seen.add(last)
        if not last.section.inner:
            yield Passage(before, last, tuple(through))
            continue
        for strip in last.successors:
            way = (*through, last, strip)
            heapq.heappush(queue, (length + last.section.length, next(order), way))


def _grouped(roads: list[Road]) -> list[Node]:
    sections = outer_sections(roads)
    strips = [strip for section in sections for strip in section.driving_strips]
    passages = [passage for strip in strips for passage in _passages_from(strip)]
    leaders: dict[Hashable, Hashable] = {}

    def leader(member: Hashable) -> Hashable:
        while member in leaders:
            member = leaders[member]
        return member

    for passage in passages:
        junctions = [strip.section.road.junction for strip in passage.through]
        for member in (entry_of(passage.after), *filter(None, junctions)):
            if leader(member) != leader(exit_of(passage.before)):
                leaders[leader(exit_of(passage.before))] = leader(member)
    nodes: dict[Hashable, Node] = defaultdict(Node)
    for end in itertools.product(sections, (0, -1)):
        nodes[leader(end)].ends.append(end)
    for passage in passages:
        nodes[leader(exit_of(passage.before))].passages.append(passage)
    return list(nodes.values())


def _fit(passages: list[Passage]) -> None:
    """Gives the passages of one node their shapes."""
    direct = [passage for passage in passages if _is_direct(passage)]
    for passage in direct:
        before, after = passage.before, passage.after
        forks = sum(other.before is before for other in direct) > 1
        merges = sum(other.after is after for other in direct) > 1
        if not forks and (merges or before.section.length > after.section.length):
            _bend_to(before.path, after.path[0])
        elif not merges:
            _bend_to(after.path[::-1], before.path[-1])
    for passage in passages:
        before, after = passage.before, passage.after
        start, end = before.path[-1], after.path[0]
        if passage.through and passage not in direct:
            passage.path = np.concatenate([strip.path for strip in passage.through])
            heights = [strip.travelled(strip.section.heights) for strip in passage.through]
            passage.heights = np.concatenate(heights)
            _close_gaps(passage)
            _bend_to(passage.path, end)
            _bend_to(passage.path[::-1], start)
        elif abs(end - start) > 0.01:
            passage.path = np.array([start, end])
            passage.heights = np.array(
                [section.heights[index] for section, index in (exit_of(before), entry_of(after))]
            )


def _is_direct(passage: Passage) -> bool:
    length = sum(strip.section.length for strip in passage.through)
    return (
        length < _MIN_LENGTH_M and step_between(passage.before, passage.after).real < _BRIDGED_GAP_M
    )


def _close_gaps(passage: Passage) -> None:
    """Makes one line of the lanes that a passage runs through."""
    joins = np.cumsum([len(strip.path) for strip in passage.through])[:-1]
    for index in joins:
        _bend_to(passage.path[:index], passage.path[index])
    # Points that crowd together would lose their order when they are rounded.
    along = np.r_[0, np.cumsum(np.abs(np.diff(passage.path)))]
    even = np.linspace(0, along[-1], int(2 * along[-1]) + 2)
    passage.heights = np.interp(even, along, passage.heights)
    passage.path = np.interp(even, along, passage.path)


def _bend_to(path: np.ndarray, end: complex) -> None:
    """Moves a line's last point to `end`, in place, and eases the points before it along."""
    shift = end - path[-1]
    left = np.r_[np.cumsum(np.abs(np.diff(path[::-1])))[::-1], 0]
    reach = max(min(max(_BLEND_M, _BLEND_PER_M * abs(shift)), left[0]), 1e-9)
    share = np.clip(1 - left / reach, 0, 1)
    path += shift * share**2 * (3 - 2 * share)
