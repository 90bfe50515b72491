"""nuScenes' tables (Motional), which the Lyft Level 5 data uses too."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.recordings import files, geometry
from interp_e2e_driving.recordings.calibration import AXLE_TO_CENTRE, Pinhole, camera_name, nearest
from interp_e2e_driving.recordings.categories import category
from interp_e2e_driving.recordings.choices import Choices, choose
from interp_e2e_driving.recordings.reader import Found, Reader
from interp_e2e_driving.recordings.scan import OTHER, Label, Picture, Scan
from interp_e2e_driving.utils.errors import UserError

Row = dict[str, Any]

_ROOF_LIDAR = "LIDAR_TOP"
_RIDERLESS = {"cycle.without_rider", "object_action_parked"}
_log = logging.getLogger(__name__)


def find(path: Path) -> Iterator[Found]:
    """Tables are found from the folder above too, where their scans would pass for other logs."""
    for scenes in (*path.glob("scene.json"), *path.glob("*/scene.json")):
        if ((tables := scenes.parent) / "sample.json").exists():
            with files.reading(scenes):
                for scene in files.read_json(scenes):
                    yield Found(tables / scene["name"], functools.partial(Scene, tables, scene))


def _pose(row: Row) -> np.ndarray:
    return geometry.from_quaternion(row["rotation"], row["translation"])


class Scene(Reader):
    """Every sweep that is on disk. Only key frames have labels."""

    format = "nuScenes"

    def __init__(self, tables: Path, scene: Row, choices: Choices) -> None:
        super().__init__(tables, choices)
        self.name = scene["name"]
        with files.reading(tables):
            samples = self._table("sample", lambda row: row["scene_token"] == scene["token"])
            self._read_sensors(samples)
            self._read_annotations(samples)

    def _table(self, name: str, keep: Callable[[Row], bool] = bool) -> dict[str, Row]:
        """Rows by token. Others are dropped as they are parsed: a full table takes gigabytes."""
        rows = files.read_json(self.path / f"{name}.json", lambda row: row if keep(row) else None)
        return {row["token"]: row for row in rows if row}

    def _file(self, row: Row) -> Path | None:
        # Lyft's download has train_data beside train_lidar, where its tables say lidar.
        prefix = self.path.name.removesuffix("data")
        names = (row["filename"], prefix + row["filename"])
        return files.first_existing(self.path.parent / name for name in names)

    def _read_sensors(self, samples: Collection[str]) -> None:
        sensors, self._calibrated = self._table("sensor"), self._table("calibrated_sensor")
        recorded = self._table("sample_data", lambda row: row["sample_token"] in samples)
        channels: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in sorted(recorded.values(), key=lambda row: row["timestamp"]):
            sensor = sensors[self._calibrated[row["calibrated_sensor_token"]]["sensor_token"]]
            channels[sensor["modality"]][sensor["channel"]].append(row | {"file": self._file(row)})
        lidars = channels["lidar"]
        if not lidars:
            raise UserError(f"The scene {self.name} has no lidar. Choose another --sequence.")
        wanted = self.choices.lidar or (_ROOF_LIDAR if _ROOF_LIDAR in lidars else None)
        sweeps = lidars[choose(sorted(lidars), wanted, "lidar", "lidars", self.path)]
        self._sweeps = [row for row in sweeps if row["file"]]
        if not self._sweeps:
            raise UserError(
                f"The tables name scans such as {self.path.parent / sweeps[0]['filename']}, and "
                f"none of the scene {self.name} is there. Unpack the sensor files beside "
                f"{self.path.name}, or choose another --sequence."
            )
        if lost := sum(row["is_key_frame"] and not row["file"] for row in sweeps):
            _log.warning("%d key frames of %s have no scan on disk.", lost, self.name)
        self._floats = self.choices.point_floats or 5
        files.check_bins([row["file"] for row in self._sweeps], self._floats)
        used = {row["ego_pose_token"] for row in self._sweeps}
        self._ego_poses = self._table("ego_pose", lambda row: row["token"] in used)
        self.own_poses = "the tables" if self.wants_own_poses else None

        ego_from_lidar = self._mounted(self._sweeps[0])
        self.mount = AXLE_TO_CENTRE @ ego_from_lidar
        self._pictures: dict[str, tuple[np.ndarray, list[Path]]] = {}
        for channel, rows in channels["camera"].items():
            if rows := [row for row in rows if row["file"]]:
                name = camera_name(channel)
                matrix = self._calibrated[rows[0]["calibrated_sensor_token"]]["camera_intrinsic"]
                pose = np.linalg.inv(ego_from_lidar) @ self._mounted(rows[0])
                size = files.picture_size(rows[0]["file"])
                self.pinholes.append(Pinhole(name, *size, np.array(matrix), pose))
                times = np.array([row["timestamp"] / 1e6 for row in rows])
                self._pictures[name] = times, [row["file"] for row in rows]

    def _mounted(self, row: Row) -> np.ndarray:
        return _pose(self._calibrated[row["calibrated_sensor_token"]])

    def _read_annotations(self, samples: Collection[str]) -> None:
        self._boxes: dict[str, list[tuple[str, Row, int]]] = defaultdict(list)
        if not (self.path / "sample_annotation.json").exists():
            return
        rows = self._table("sample_annotation", lambda row: row["sample_token"] in samples)
        instances, names, attributes = map(self._table, ("instance", "category", "attribute"))
        self.has_labels = bool(rows)
        ids: dict[str, int] = {}
        for row in rows.values():
            ours = category(names[instances[row["instance_token"]]["category_token"]]["name"])
            states = {attributes[token]["name"] for token in row["attribute_tokens"]}
            if ours == "cyclist" and states & _RIDERLESS:
                ours = OTHER
            if ours:
                track_id = ids.setdefault(row["instance_token"], len(ids))
                self._boxes[row["sample_token"]].append((ours, row, track_id))

    def __len__(self) -> int:
        return len(self._sweeps)

    def read(self, start: int, cameras: Collection[str]) -> Iterator[Scan]:
        for index, row in enumerate(self._sweeps[start:], start):
            time = row["timestamp"] / 1e6
            with files.reading(self.path):
                pose = _pose(self._ego_poses[row["ego_pose_token"]]) @ self._mounted(row)
                labels = self._labels(row, np.linalg.inv(pose))
            yield Scan(
                index,
                time,
                files.read_bin(row["file"], self._floats),
                pose=geometry.mirrored(pose),
                images=dict(self._images(time, cameras)),
                labels=labels,
            )

    def _labels(self, sweep: Row, lidar_from_world: np.ndarray) -> tuple[Label, ...] | None:
        if not (self.has_labels and sweep["is_key_frame"]):
            return None
        labels = []
        for ours, row, track_id in self._boxes[sweep["sample_token"]]:
            width, length, height = row["size"]
            box = lidar_from_world @ _pose(row)
            labels.append(geometry.label(ours, box, (length, width, height), track_id))
        return tuple(labels)

    def _images(self, time: float, cameras: Collection[str]) -> Iterator[tuple[str, Picture]]:
        for name in cameras:
            times, paths = self._pictures[name]
            if (i := nearest(times, time)) is not None:
                yield name, files.read_picture(paths[i])
