"""KITTI's calibration, label and GPS files, which its three layouts share."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely

from interp_e2e_driving.environments.driving.rig import transform
from interp_e2e_driving.recordings import files, geometry
from interp_e2e_driving.recordings.calibration import Pinhole
from interp_e2e_driving.recordings.categories import category
from interp_e2e_driving.recordings.scan import Label
from interp_e2e_driving.utils.boxes import corners

_EARTH_RADIUS = 6378137.0  # m
_FAR = 300.0  # m; past any lidar's reach
_CAR_HEIGHT = 1.5  # m
_SITTING = ("person_sitting", "person (sitting)", "person")  # KITTI's own scores leave them out
# A box's length, width and height axes, in a camera's frame (x right, y down, z ahead).
_CAMERA_FROM_UPRIGHT = geometry.rigid([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


class Numbers(dict[str, np.ndarray]):
    """A calibration file's rows of numbers, by their names in lower case."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with files.reading(path):
            for name, *values in filter(None, map(str.split, files.read_lines(path))):
                if name != "calib_time:":
                    self[name.rstrip(":").lower()] = np.array(values, float)

    def row(self, size: int, *names: str) -> np.ndarray:
        """The row that has one of these names."""
        for name in names:
            if len(row := self.get(name.lower(), ())) == size:
                return np.asarray(row)
        raise files.damaged(self._path, f"it has no {names[0]} of {size} numbers")

    def rigid(self) -> np.ndarray:
        return geometry.rigid(self.row(9, "R"), self.row(3, "T"))


@dataclasses.dataclass(frozen=True)
class View:
    """A rectified camera. Labels are given in the frame of camera 0, and made in its picture."""

    projection: np.ndarray  # (3, 4) from camera 0's frame to pixels
    lidar_from_camera_0: np.ndarray
    size: tuple[int, int]  # width, height

    def pinhole(self, name: str) -> Pinhole:
        matrix = self.projection[:, :3]
        offset = geometry.rigid(None, -np.linalg.solve(matrix, self.projection[:, 3]))
        return Pinhole(name, *self.size, matrix, self.lidar_from_camera_0 @ offset)

    def wedge(self, left: float, right: float, near: float = 0.0) -> shapely.Polygon:
        """The ground between two pixel columns, from a depth on, in the lidar frame."""
        camera = self.pinhole("")
        focal, _, middle = camera.matrix[0]
        outline = [(left, near), (left, _FAR), (right, _FAR), (right, near)]
        points = [((column - middle) / focal * depth, 0, depth) for column, depth in outline]
        return shapely.Polygon(transform(camera.points_from_camera, points)[:, :2] * (1, -1))

    def whole(self) -> shapely.Polygon:
        return self.wedge(0, self.size[0])


def labels_in_view(
    rows: Iterable[tuple[int, Sequence[str]]], view: View
) -> tuple[tuple[Label, ...], shapely.Geometry]:
    """Labels and where they are complete, from track ids with the columns of an object label."""
    labels, skipped = [], []
    for track_id, (name, *columns) in rows:
        left, top, right, bottom, height, width, length, x, y, z, turn = map(float, columns[3:14])
        if name == "DontCare":
            # It is a box in the picture. A nearer car would be over twice as tall as the box.
            near = view.projection[1, 1] * _CAR_HEIGHT / (2 * max(bottom - top, 1))
            if near < _FAR and right > left:
                skipped.append(view.wedge(left, right, near))
        elif ours := category(name):
            box = geometry.from_angles((0, turn, 0), (x, y - height / 2, z)) @ _CAMERA_FROM_UPRIGHT
            size, sitting = (length, width, height), name.lower() in _SITTING
            labels.append(
                geometry.label(ours, view.lidar_from_camera_0 @ box, size, track_id, sitting)
            )
    if not skipped:
        return tuple(labels), view.whole()
    known = shapely.union_all(shapely.polygons(corners([label.box for label in labels])))
    return tuple(labels), view.whole() - (shapely.union_all(skipped) - known)


def read_tracklets(path: Path) -> dict[int, list[Label]]:
    """A raw drive's labels by frame number."""
    frames = defaultdict(list)
    with files.reading(path):
        for track_id, track in enumerate(ElementTree.parse(path).iterfind("tracklets/item")):
            name = track.findtext("objectType", "")
            if not (ours := category(name)):
                continue
            *size, first = _numbers(track, "l", "w", "h", "first_frame")
            for frame, pose in enumerate(track.iterfind("poses/item"), int(first)):
                x, y, floor, yaw = _numbers(pose, "tx", "ty", "tz", "rz")
                box = geometry.from_angles((0, 0, yaw), (x, y, floor + size[2] / 2))
                sitting = name.lower() in _SITTING
                frames[frame].append(geometry.label(ours, box, size, track_id, sitting))
    return dict(frames)


def _numbers(element: ElementTree.Element, *names: str) -> list[float]:
    return [float(element.findtext(name, "")) for name in names]


def oxts_pose(line: str, origin: str) -> np.ndarray:
    """The GPS unit's pose, east, north and up of where the line `origin` was recorded."""
    here, first = (np.array(text.split()[:6], float) for text in (line, origin))
    scale = _EARTH_RADIUS * np.cos(np.radians(first[0]))  # Mercator's, true at the origin

    def place(row: np.ndarray) -> np.ndarray:
        north = np.log(np.tan(np.radians(90 + row[0]) / 2))
        return np.array([scale * np.radians(row[1]), scale * north, row[2]])

    return geometry.from_angles(here[3:6], place(here) - place(first))
