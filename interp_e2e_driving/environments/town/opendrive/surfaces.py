"""The ground inside a node, as outlines of complex points."""

import numpy as np
import shapely

from interp_e2e_driving.environments.town.opendrive.passages import Node
from interp_e2e_driving.environments.town.opendrive.roads import Strip

_CLOSED_GAP_M = 2.0  # half the widest gap between a junction's lanes that is still paved
_MOUTH_STATIONS = 30  # of each road, that a junction's pavement has to keep clear of


def outline(node: Node, inside: list[Strip]) -> np.ndarray:
    """Round the carriageway of a junction, or across the road at any other node."""
    if not _has_area(node):
        ends = np.concatenate([_across(section.strips, index) for section, index in node.ends])
        across = ((ends - ends[0]) / (ends[1] - ends[0])).real
        return ends[[across.argmin(), across.argmax()]]
    return _ring(_carriageway(node, inside))


def pavements(node: Node, inside: list[Strip]) -> list[np.ndarray]:
    """The file's own, or else a band round the junction that joins those of its roads."""
    widths = [s.widths[index] for section, index in node.ends for s in section.strips if s.walking]
    if own := [_surface(strip) for strip in inside if strip.walking]:
        area = shapely.union_all(shapely.buffer(own, 0.02, quad_segs=1))
    elif widths and _has_area(node):
        paved = _carriageway(node, inside)
        mouths = [
            _surface(strip, slice(-_MOUTH_STATIONS, None) if index else slice(_MOUTH_STATIONS))
            for section, index in node.ends
            for strip in section.strips
        ]
        taken = shapely.union_all([paved, *shapely.buffer(mouths, 0.02, quad_segs=1)])
        area = paved.buffer(float(np.median(widths)), quad_segs=3).difference(taken)
    else:
        return []
    parts = [part for part in shapely.get_parts(area) if part.area > 0]
    # An outline cannot have a hole, so a ring of pavement is cut in two.
    return [_ring(piece) for part in parts for piece in _without_holes(part)]


def _has_area(node: Node) -> bool:
    return any(len(passage.path) for passage in node.passages)


def _carriageway(node: Node, inside: list[Strip]) -> shapely.Polygon:
    mouths = [
        _xy(_across([strip for strip in section.strips if not strip.walking], index))
        for section, index in node.ends
    ]
    lanes = [_surface(s) for s in inside if not s.walking and s.type not in ("none", "median")]
    area = shapely.union_all([*lanes, *shapely.buffer(shapely.linestrings(mouths), 0.01)])
    area = area.buffer(_CLOSED_GAP_M, quad_segs=4).buffer(0.01 - _CLOSED_GAP_M, quad_segs=4)
    if area.geom_type != "Polygon" or area.is_empty:
        return shapely.union_all([area, *shapely.linestrings(mouths)]).convex_hull.buffer(0.01)
    return shapely.Polygon(area.exterior)


def _across(strips: list[Strip], index: int) -> np.ndarray:
    """The right and the left edge of some lanes of one section, at a station."""
    return np.array(
        [
            strip.centre[index] + sign * strip.section.leftwards[index] * strip.widths[index] / 2
            for strip, sign in ((strips[0], -1), (strips[-1], 1))
        ]
    ) + 0.01 * strips[0].section.leftwards[index] * np.array([-1, 1])


def _surface(strip: Strip, stations: slice = slice(None)) -> shapely.Geometry:
    centre, half = strip.centre[stations], (strip.section.leftwards * strip.widths / 2)[stations]
    return shapely.make_valid(shapely.Polygon(_xy(np.r_[centre - half, (centre + half)[::-1]])))


def _without_holes(area: shapely.Polygon) -> list[shapely.Polygon]:
    if not area.interiors:
        return [area]
    x = shapely.Polygon(area.interiors[0]).centroid.x
    west, south, east, north = area.bounds
    halves = shapely.intersection(area, shapely.box([west, x], south, [x, east], north))
    parts = [part for part in shapely.get_parts(halves) if part.area > 0]
    return [piece for part in parts for piece in _without_holes(part)]


def _xy(points: np.ndarray) -> np.ndarray:
    return np.c_[points.real, points.imag]


def _ring(area: shapely.Polygon) -> np.ndarray:
    return shapely.get_coordinates(area.exterior.simplify(0.03))[:-1] @ (1, 1j)
