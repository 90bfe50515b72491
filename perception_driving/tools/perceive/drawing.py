"""One frame of the video: boxes over the camera's picture, and over the points from above."""

import cv2
import numpy as np
import shapely

from interp_e2e_driving.datasets.scans import EGO_BOX
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.measurements import GROUND_HEIGHT_M
from interp_e2e_driving.utils.boxes import corners
from perception_driving.tools.perceive.frames import Frame
from perception_driving.tools.perceive.scoring import REACH_M

COLOURS = {"vehicle": (80, 255, 110), "pedestrian": (255, 220, 40), "cyclist": (255, 110, 255)}
HEIGHTS_M = {"vehicle": 1.6, "pedestrian": 1.75, "cyclist": 1.75}  # a detection has none of its own
LABEL, IGNORED = (255, 70, 70), (130, 80, 80)

_WIDTH, _TALLEST_PICTURE = 768, 432  # px
_TEXT, _GUIDE, _GROUND = (235, 235, 235), (70, 70, 90), (70, 70, 70)
_LOW, _HIGH, _HIGHEST_M = np.array((60, 130, 255)), np.array((225, 240, 255)), 3.0
_SHADES = np.vstack([(0, 0, 0), _GROUND, np.linspace(_LOW, _HIGH, 254)]).astype(np.uint8)
_BITS = 3  # of a line's ends, below a pixel
# Weights of a box's corners, for a line from its middle to its front and then round it.
_OUTLINE = np.vstack([[0.25] * 4, (0.5, 0.5, 0, 0), np.eye(4)[[1, 2, 3, 0, 1]]])
_EDGES = [(i, (i + 1) % 4) for i in range(4)]
_EDGES += [(a + 4, b + 4) for a, b in _EDGES] + [(i, i + 4) for i in range(4)]
_STEPS = np.linspace(0, 1, 6)[:, None]  # an edge may leave the picture, and a lens bends it

Colour = tuple[int, int, int]


class Painter:
    def __init__(self, window: shapely.Polygon) -> None:
        reach = max(REACH_M + 2, *np.abs(window.bounds))
        self._view = BirdsEye(_WIDTH, 2 * reach, reach)
        self._guides = np.zeros((_WIDTH, _WIDTH, 3), np.uint8)
        circle = shapely.Point(0, 0).buffer(REACH_M, 32)
        for shape in (circle, window):
            self._lines(self._guides, np.array([shape.exterior.coords]), _GUIDE)
        self._boxes(self._guides, EGO_BOX, _TEXT)

    def draw(
        self, frame: Frame, seconds: float, camera_shape: tuple[int, int] | None
    ) -> np.ndarray:
        """(H, W, 3) uint8, of one size for one `camera_shape`, which is width and height."""
        tracked = frame.seen.tracked
        boxes, classes = frame.in_ego_frame(frame.seen.boxes[tracked]), frame.seen.classes[tracked]
        above = self._from_above(frame, boxes, classes, frame.seen.track_ids[tracked])
        _write(above, f"scan {frame.index}   {seconds:.1f} s", (8, 18), _TEXT)
        legend = {name: COLOURS[name] for name in COLOURS if name in classes or name == "vehicle"}
        legend |= {"label": LABEL, "not counted": IGNORED} if frame.truth else {}
        for row, (name, colour) in enumerate(legend.items()):
            _write(above, name, (8, _WIDTH - 10 - 18 * row), colour)
        if camera_shape is None:
            return above
        return np.vstack([_through_camera(frame, boxes, classes, camera_shape), above])

    def _from_above(
        self, frame: Frame, boxes: np.ndarray, classes: np.ndarray, ids: np.ndarray
    ) -> np.ndarray:
        (x, y, height), scale = frame.points.T, np.float32(1 / self._view.step)
        rows, columns = _WIDTH // 2 - x * scale, _WIDTH // 2 + y * scale
        near = (np.minimum(rows, columns) >= 0) & (np.maximum(rows, columns) < _WIDTH)
        pixels = rows.astype(np.int32) * _WIDTH + columns.astype(np.int32)
        shown = np.flatnonzero(near & (height < _HIGHEST_M))
        highest = np.zeros((_WIDTH, _WIDTH), np.uint8)
        np.maximum.at(highest.ravel(), pixels[shown], _shades(height[shown]))
        image = cv2.max(cv2.applyColorMap(highest, _SHADES[:, None]), self._guides)
        if frame.truth is not None and frame.truth.ignored is not None:
            self._boxes(image, frame.in_ego_frame(frame.truth.ignored), IGNORED)
            self._boxes(image, frame.in_ego_frame(frame.truth.boxes), LABEL)
        for name, colour in COLOURS.items():
            self._boxes(image, boxes[classes == name], colour)
        places = self._view.to_pixels(corners(boxes)).max(1).astype(int).tolist()
        for (row, column), name, track in zip(places, classes, ids, strict=True):
            _write(image, str(track), (column + 3, row), COLOURS[name])
        return image

    def _boxes(self, image: np.ndarray, boxes: np.ndarray, colour: Colour) -> None:
        self._lines(image, _OUTLINE @ corners(boxes), colour)

    def _lines(self, image: np.ndarray, places: np.ndarray, colour: Colour) -> None:
        _polylines(image, self._view.to_pixels(places)[..., ::-1] - 0.5, colour)


def shaded(heights: np.ndarray) -> np.ndarray:
    """(N, 3) colours for points: grey on the ground, and from blue to white above it."""
    return _SHADES[_shades(heights)]


def _shades(heights: np.ndarray) -> np.ndarray:
    rise = np.minimum((heights - GROUND_HEIGHT_M) / (_HIGHEST_M - GROUND_HEIGHT_M), 1)
    return np.where(rise < 0, 1, 2 + rise * (len(_SHADES) - 3)).astype(np.uint8)


def _solids(frame: Frame, boxes: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(N, 12, 2, 3): the ends of ego-frame boxes' edges, when they stand on the ground."""
    floors = frame.over_ground(boxes[:, :2], 0.0)[:, 2]
    levels = floors[:, None] + np.outer(heights, np.repeat([0, 1], 4))
    return np.dstack([np.tile(corners(boxes), (1, 2, 1)), levels])[:, _EDGES]


def _through_camera(
    frame: Frame, boxes: np.ndarray, classes: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    scale = min(_WIDTH / shape[0], _TALLEST_PICTURE / shape[1])
    width, height = (max(2, 2 * round(side * scale / 2)) for side in shape)
    panel = np.zeros((height, _WIDTH, 3), np.uint8)
    if frame.picture is None:
        return panel
    camera, pixels = frame.picture
    camera, image = camera.resized(width, height), cv2.resize(pixels, (width, height))
    edges = _solids(frame, boxes, np.array([HEIGHTS_M[name] for name in classes]))
    at, _ = camera.project(edges[:, :, :1] * (1 - _STEPS) + edges[:, :, 1:] * _STEPS)
    pieces = np.stack([at[:, :, :-1], at[:, :, 1:]], 3)
    drawn = (np.abs(pieces - (width / 2, height / 2)) < 2 * width).all((3, 4))
    for name, colour in COLOURS.items():
        _polylines(image, pieces[drawn & (classes == name)[:, None, None]], colour)
    left = (_WIDTH - width) // 2
    panel[:, left : left + width] = image
    return panel


def _polylines(image: np.ndarray, lines: np.ndarray, colour: Colour) -> None:
    ends = np.rint(np.clip(lines, -1e4, 1e4) * 2**_BITS).astype(np.int32)
    cv2.polylines(image, list(np.ascontiguousarray(ends)), False, colour, 1, cv2.LINE_AA, _BITS)


def _write(image: np.ndarray, text: str, place: tuple[int, int], colour: Colour) -> None:
    cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
