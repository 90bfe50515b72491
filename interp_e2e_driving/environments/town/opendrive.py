"""Makes an OpenDRIVE document fit for netconvert, which misreads some that are valid."""

import math
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np

from interp_e2e_driving.utils.errors import UserError

# SUMO's own table lets cars drive on parking lanes, and drops pavements and shoulders.
_LANE_TYPES = {
    'speed="13.89" width="3.5" disallow="pedestrian"': "driving entry exit onRamp offRamp "
    "connectingRamp slipLane mwyEntry mwyExit",
    'speed="2.78" width="2" allow="pedestrian"': "sidewalk walking",
    'speed="2.78" width="1" disallow="all"': "shoulder parking border stop restricted median "
    "bidirectional biking bus taxi curb roadWorks tram none rail special1 special2 special3",
}
TYPES_XML = "<types>{}</types>".format(
    "".join(
        f'<type id="{name}" priority="1" {attributes}/>'
        for attributes, names in _LANE_TYPES.items()
        for name in names.split()
    )
)
# netconvert must be told to ignore errors for many real maps, and then takes a bad number for 0.
_NUMBERS = {
    "planView/geometry": "s x y hdg length",
    "planView/geometry/arc": "curvature",
    "planView/geometry/spiral": "curvStart curvEnd",
    "planView/geometry/poly3": "a b c d",
    "planView/geometry/paramPoly3": "aU bU cU dU aV bV cV dV",
    "lanes/laneOffset": "s a b c d",
    "lanes/laneSection": "s",
    "lanes/laneSection/*/lane": "id",
    "lanes/laneSection/*/lane/width": "sOffset a b c d",
}


def tidy(root: ET.Element, path: Path) -> None:
    """Checks the document's numbers, and changes it in place."""
    # Poses stay in the file's own metres, so the projection, often incomplete, is not needed.
    for header in root.findall("header"):
        header[:] = []
    _mend_one_sided_links(root)
    for road in root.findall("road"):
        _check_numbers(road, path)
        # netconvert goes by the order of the lanes, not by their numbers.
        for side in road.findall("lanes/laneSection/*"):
            side[:] = sorted(side.findall("lane"), key=lambda lane: -float(lane.attrib["id"]))


def is_left_hand(root: ET.Element, path: Path) -> bool:
    roads = [road for road in root.findall("road") if road.get("junction", "-1") == "-1"]
    left = {road.get("rule", "RHT").upper() == "LHT" for road in roads}
    if len(left) > 1:
        raise UserError(
            f"The map {path} mixes left-hand and right-hand traffic. Give every road the same "
            "rule; a road without one is RHT."
        )
    return left == {True}


def reference_points(root: ET.Element) -> np.ndarray:
    """(N, 2): where each piece of road starts."""
    pieces = root.findall("road/planView/geometry")
    return np.array([(piece.get("x"), piece.get("y")) for piece in pieces], float).reshape(-1, 2)


def _mend_one_sided_links(root: ET.Element) -> None:
    """Where a road leads straight to another that names a junction instead, believes the first.

    netconvert would leave a dead end there, as it does in Town03's roundabout. A junction that
    does lead on from the second road is believed, since then both links hold.
    """
    roads = {r.get("id"): r for r in root.findall("road") if r.get("junction", "-1") == "-1"}
    ends = {"start": "predecessor", "end": "successor"}
    served = {
        (junction.get("id"), connection.get("incomingRoad"))
        for junction in root.findall("junction")
        for connection in junction.findall("connection")
    }
    for number, road in roads.items():
        for end, tag in ends.items():
            for link in road.findall(f"link/{tag}[@elementType='road']"):
                other, contact = roads.get(link.get("elementId")), link.get("contactPoint")
                if other is not None and contact in ends:
                    for back in other.findall(f"link/{ends[contact]}[@elementType='junction']"):
                        if (back.get("elementId"), other.get("id")) not in served:
                            back.attrib.update(
                                elementType="road", elementId=str(number), contactPoint=end
                            )


def _check_numbers(road: ET.Element, path: Path) -> None:
    for place, names in _NUMBERS.items():
        for element in road.findall(place):
            for name in names.split():
                if not _is_number(value := element.get(name, "")):
                    raise UserError(
                        f"In the map {path}, road {road.get('id')} has <{element.tag} "
                        f'{name}="{value}">. That must be a number, written like 12.5.'
                    )


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
