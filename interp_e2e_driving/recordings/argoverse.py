"""A log of Argoverse 2's sensor or lidar data (Argo AI). Its points are in the vehicle's frame."""

import functools
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import shapely

from interp_e2e_driving.environments.driving.rig import transform
from interp_e2e_driving.recordings import files, geometry
from interp_e2e_driving.recordings.calibration import AXLE_TO_CENTRE, Pinhole, nearest
from interp_e2e_driving.recordings.categories import category
from interp_e2e_driving.recordings.choices import Choices
from interp_e2e_driving.recordings.extra import logs_extra
from interp_e2e_driving.recordings.reader import Found, Reader
from interp_e2e_driving.recordings.scan import MIRROR_Y, OTHER, Label, Scan
from interp_e2e_driving.utils.errors import UserError

Table = dict[str, np.ndarray]

_AXLE_HEIGHT = 0.33  # m; the vehicle's frame starts in the middle of its rear axle
_MAP_REACH = 150.0  # m
_POSE = ("qw", "qx", "qy", "qz", "tx_m", "ty_m", "tz_m")
_SIZE = ("length_m", "width_m", "height_m")
_INTRINSICS = ("width_px", "height_px", "fx_px", "fy_px", "cx_px", "cy_px")


def find(path: Path) -> Iterator[Found]:
    if _by_time(path / "sensors" / "lidar", ".feather"):
        yield Found(path, functools.partial(SensorLog, path))


def _by_time(folder: Path, *suffixes: str) -> list[Path]:
    """Files are named by their time in nanoseconds."""
    return [path for path in files.listed(folder, *suffixes) if path.stem.isdecimal()]


def _table(path: Path, *columns: str) -> Table:
    with logs_extra("Reading Argoverse 2"):
        from pyarrow import feather
    with files.reading(path):
        table = feather.read_table(path, use_threads=False)
        return {name: table[name].to_numpy() for name in columns}


def _pose(table: Table, row: int) -> np.ndarray:
    values = [table[name][row] for name in _POSE]
    return geometry.from_quaternion(values[:4], values[4:])


class SensorLog(Reader):
    format = "Argoverse 2"

    def __init__(self, path: Path, choices: Choices) -> None:
        super().__init__(path, choices)
        self._sweeps = _by_time(path / "sensors" / "lidar", ".feather")
        self.mount = AXLE_TO_CENTRE @ geometry.rigid(None, (0, 0, _AXLE_HEIGHT))
        self._poses: Table = {}
        if (poses := path / "city_SE3_egovehicle.feather").exists():
            table = _table(poses, "timestamp_ns", *_POSE)
            order = np.argsort(table["timestamp_ns"])
            self._poses = {name: column[order] for name, column in table.items()}
            self.own_poses = "the log" if self.wants_own_poses else None
        if (boxes := path / "annotations.feather").exists():
            self.has_labels = True
            self._boxes = _table(boxes, "timestamp_ns", "track_uuid", "category", *_SIZE, *_POSE)
            self._track_ids = np.unique(self._boxes["track_uuid"], return_inverse=True)[1]
        maps = sorted((path / "map").glob("log_map_archive_*.json"))
        if maps and self._poses:
            self.has_roads = True
            with files.reading(maps[0]):
                self._roads = [
                    np.array([[point[axis] for axis in "xyz"] for point in area["area_boundary"]])
                    for area in files.read_json(maps[0])["drivable_areas"].values()
                ]
                self._road_index = shapely.STRtree([shapely.Polygon(r) for r in self._roads])
        self._read_cameras()

    def _read_cameras(self) -> None:
        folders = sorted((self.path / "sensors" / "cameras").glob("ring_*"))
        found = {folder.name: _by_time(folder, *files.PICTURE_SUFFIXES) for folder in folders}
        self._pictures: dict[str, tuple[np.ndarray, list[Path]]] = {}
        if not any(found.values()):
            return
        home = self.path / "calibration"
        tables = [home / "intrinsics.feather", home / "egovehicle_SE3_sensor.feather"]
        if missing := [table for table in tables if not table.exists()]:
            raise UserError(
                f"The calibration file {missing[0]} is missing. Restore it, or move "
                "sensors/cameras away to go on without pictures."
            )
        lenses = _table(tables[0], "sensor_name", *_INTRINSICS)
        mounts = _table(tables[1], "sensor_name", *_POSE)
        for sensor, paths in found.items():
            if not paths:
                continue
            with files.reading(home):
                row, pose_row = (list(t["sensor_name"]).index(sensor) for t in (lenses, mounts))
            width, height, fx, fy, cx, cy = (lenses[name][row] for name in _INTRINSICS)
            matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
            name = sensor.removeprefix("ring_")
            # The pictures are published undistorted, so the table's k1 to k3 do not apply.
            camera = Pinhole(name, int(width), int(height), matrix, _pose(mounts, pose_row))
            self.pinholes.append(camera)
            self._pictures[name] = np.array([int(path.stem) / 1e9 for path in paths]), paths

    def __len__(self) -> int:
        return len(self._sweeps)

    def read(self, start: int, cameras: Collection[str]) -> Iterator[Scan]:
        for index, file in enumerate(self._sweeps[start:], start):
            stamp, images = int(file.stem), {}
            for name in cameras:
                times, paths = self._pictures[name]
                if (i := nearest(times, stamp / 1e9)) is not None:
                    images[name] = files.read_picture(paths[i])
            row = nearest(self._poses["timestamp_ns"] / 1e9, stamp / 1e9) if self._poses else None
            pose = None if row is None else _pose(self._poses, row)
            yield Scan(
                index,
                stamp / 1e9,
                files.as_points(*_table(file, "x", "y", "z", "intensity").values()),
                pose=None if pose is None else geometry.mirrored(pose),
                images=images,
                labels=tuple(self._labels(stamp)) if self.has_labels else None,
                roads=self._roads_near(pose) if self.has_roads and pose is not None else None,
            )

    def _labels(self, stamp: int) -> Iterator[Label]:
        boxes = self._boxes
        for row in np.flatnonzero(boxes["timestamp_ns"] == stamp).tolist():
            name = boxes["category"][row]
            # A rider is a BICYCLIST, in a box of their own.
            if ours := OTHER if name == "BICYCLE" else category(name):
                size = [boxes[side][row] for side in _SIZE]
                yield geometry.label(ours, _pose(boxes, row), size, int(self._track_ids[row]))

    def _roads_near(self, city_from_ego: np.ndarray) -> tuple[np.ndarray, ...]:
        here = shapely.Point(city_from_ego[:2, 3])
        near = sorted(self._road_index.query(here, "dwithin", _MAP_REACH))
        ego_from_city = np.linalg.inv(city_from_ego)
        return tuple(transform(ego_from_city, self._roads[i]) @ MIRROR_Y for i in near)
