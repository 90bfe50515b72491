"""Labels and pictures beside a folder of scans, as Supervisely exports a point cloud episode."""

import logging
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.recordings import files, geometry
from interp_e2e_driving.recordings.calibration import Pinhole, camera_name
from interp_e2e_driving.recordings.categories import category
from interp_e2e_driving.recordings.scan import Label, Picture

SCANS = "pointcloud"
_LABELS, _FRAMES, _PICTURES = "annotation.json", "frame_pointcloud_map.json", "related_images"
_log = logging.getLogger(__name__)


def is_episode(folder: Path) -> bool:
    return (folder / SCANS).is_dir() and any((folder / n).exists() for n in (_LABELS, _PICTURES))


class Episode:
    def __init__(self, folder: Path, scans: Sequence[Path]) -> None:
        self._folder = folder
        self._labels: dict[str, tuple[Label, ...]] = {}
        if (path := folder / _LABELS).exists():
            with files.reading(path):
                self._read_labels(files.read_json(path), files.read_json(folder / _FRAMES))
        self.has_labels = bool(self._labels)
        self.pinholes = []
        for name, picture, sensor in next(filter(None, (list(self._shots(s)) for s in scans)), []):
            with files.reading(picture.with_name(picture.name + ".json")):
                matrix = np.reshape(sensor["intrinsicMatrix"], (3, 3))
                pose = np.linalg.inv(geometry.from_rows(sensor["extrinsicMatrix"]))
            self.pinholes.append(Pinhole(name, *files.picture_size(picture), matrix, pose))

    def _read_labels(self, episode: dict[str, Any], scans: dict[str, str]) -> None:
        titles = {thing["key"]: thing["classTitle"] for thing in episode["objects"]}
        tracks = {key: (i, category(title)) for i, (key, title) in enumerate(titles.items())}
        if left_out := sorted({title for title in titles.values() if not category(title)}):
            _log.info("Leaving out the labels that are no road users: %s.", ", ".join(left_out))
        for frame in episode["frames"]:
            labels = []
            for figure in frame["figures"]:
                track_id, ours = tracks[figure["objectKey"]]
                if ours and figure["geometryType"] == "cuboid_3d":
                    place, turn, (width, length, height) = (
                        [figure["geometry"][part][axis] for axis in "xyz"]
                        for part in ("position", "rotation", "dimensions")
                    )
                    # A cuboid heads along its own y.
                    box = geometry.from_angles(turn, place) @ geometry.from_angles(
                        (0, 0, np.pi / 2)
                    )
                    labels.append(geometry.label(ours, box, (length, width, height), track_id))
            self._labels[scans[str(frame["index"])]] = tuple(labels)

    def labels(self, scan: Path) -> tuple[Label, ...] | None:
        return self._labels.get(scan.name)

    def images(self, scan: Path, cameras: Collection[str]) -> dict[str, Picture]:
        shots = self._shots(scan) if cameras else ()
        return {name: files.read_picture(path) for name, path, _ in shots if name in cameras}

    def _shots(self, scan: Path) -> Iterator[tuple[str, Path, dict[str, Any]]]:
        """The camera's name, the file and the calibration of each of a scan's pictures."""
        folder = self._folder / _PICTURES / scan.name.replace(".", "_")
        for number, picture in enumerate(files.listed(folder, *files.PICTURE_SUFFIXES)):
            if (path := picture.with_name(picture.name + ".json")).exists():
                with files.reading(path):
                    about = files.read_json(path)["meta"]
                if sensor := about.get("sensorsData"):
                    yield camera_name(str(about.get("deviceId", number))), picture, sensor
