"""The road map and the bird's-eye view, painted from the map's polygons near the ego."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from interp_e2e_driving.environments.driving import palette
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.polyline import Polyline
from interp_e2e_driving.environments.driving.raster import Polygons
from interp_e2e_driving.environments.driving.world import Lane, RoadNetwork, Snapshot
from interp_e2e_driving.utils import boxes

MARKING_WIDTH_M = 0.15  # or one pixel, if that is more: a thinner line would flicker
DASH_M = 3.0
DASH_PERIOD_M = 6.0
# Neighbouring lanes meet only to within centimetres, so each is painted a little larger.
_SIDE_OVERLAP_M = 0.04
_END_OVERLAP_M = 0.15
_SURFACES = {"pavement": palette.PAVEMENT, "shoulder": palette.SHOULDER}
_MIN_WALKER_PIXELS = 0.75  # half a side; the least that always holds a pixel's centre


class RoadPainter:
    """Paints the fixed part of a map. It keeps polygons, never a raster of the whole map."""

    def __init__(self, network: RoadNetwork, view: BirdsEye) -> None:
        self._view = view
        quads: dict[palette.Colour, list[np.ndarray]] = defaultdict(lambda: [np.empty((0, 4, 2))])
        for lane in network.lanes:
            for colour, pieces in _lane_quads(lane, max(MARKING_WIDTH_M, view.step)):
                quads[colour].append(pieces)
        strips = (
            palette.PAVEMENT,
            palette.SHOULDER,
            palette.ROAD,
            palette.MARKING,
            palette.CENTRE_LINE,
        )
        pavement, *road = ((Polygons.of_quads(np.concatenate(quads[c])), c) for c in strips)
        self._layers = [
            (Polygons.of_outlines(network.junctions), palette.ROAD),
            (Polygons.of_outlines(network.pavement_areas), palette.PAVEMENT),
            pavement,
            *road,
        ]

    def paint(self, pose: boxes.Pose) -> np.ndarray:
        """(S, S, 3) uint8: road, pavement and markings around `pose`."""
        image = np.zeros((self._view.size, self._view.size, 3), np.uint8)
        for polygons, colour in self._layers:
            polygons.paint(image, self._view, pose, colour)
        return image


def paint_boxes(
    image: np.ndarray, view: BirdsEye, pose: boxes.Pose, world_boxes: np.ndarray, colour: Sequence
) -> None:
    """Paints (N, 5) world boxes into `image`, as seen from `pose`."""
    if len(world_boxes):
        Polygons.of_quads(boxes.corners(world_boxes)).paint(image, view, pose, colour)


def paint_traffic(image: np.ndarray, view: BirdsEye, history: Sequence[Snapshot]) -> None:
    """Paints the vehicles and walkers of `history`, oldest first; older ones are darker."""
    pose = history[-1].ego_box
    for position, snapshot in enumerate(history, start=1):
        brightness = position / len(history)
        walkers = snapshot.walkers.boxes.copy()
        walkers[:, 3:] = np.maximum(walkers[:, 3:], _MIN_WALKER_PIXELS * view.step)
        for drawn, colour in (
            (snapshot.vehicles.boxes, palette.VEHICLE),
            (walkers, palette.WALKER),
        ):
            paint_boxes(image, view, pose, drawn, [round(c * brightness) for c in colour])


def _lane_quads(lane: Lane, marking_width: float) -> list[tuple[palette.Colour, np.ndarray]]:
    centre = Polyline(lane.centre)
    surface = _SURFACES.get(lane.kind, palette.ROAD)
    quads = [(surface, centre.strip(lane.width + 2 * _SIDE_OVERLAP_M, _END_OVERLAP_M))]
    for marking, side in ((lane.left_marking, -1), (lane.right_marking, 1)):
        if marking == "none":
            continue
        edge = Polyline(centre.shifted(side * lane.width / 2))
        pieces = _dashes(edge, marking_width) if marking == "broken" else edge.strip(marking_width)
        quads.append((palette.CENTRE_LINE if marking == "centre" else palette.MARKING, pieces))
    return quads


def _dashes(line: Polyline, width: float) -> np.ndarray:
    starts = np.arange(0.0, line.length, DASH_PERIOD_M)
    lengths = np.minimum(DASH_M, line.length - starts)
    poses = line.poses(starts + lengths / 2)
    return boxes.corners(np.column_stack([poses, lengths / 2, np.full(len(starts), width / 2)]))
