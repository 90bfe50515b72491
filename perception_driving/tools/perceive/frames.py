"""Runs a `Perceiver` over a log's scans, or over a data set of finished frames."""

import dataclasses
import logging
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import shapely

from interp_e2e_driving.datasets import Dataset, open_recording
from interp_e2e_driving.datasets.cameras import fitted
from interp_e2e_driving.datasets.description import FILE_NAME
from interp_e2e_driving.datasets.drives import is_imported
from interp_e2e_driving.datasets.scans import LEAST_POINTS, Observed, ScanObserver, points_inside
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.points import BOX_CENTRE_HEIGHT_M, Sweep
from interp_e2e_driving.environments.driving.rig import Camera, Mount, transform
from interp_e2e_driving.recordings import Log, Scan
from interp_e2e_driving.recordings.choices import choose
from interp_e2e_driving.replay import OBSERVATION
from interp_e2e_driving.utils.boxes import as_boxes
from interp_e2e_driving.utils.errors import UserError
from perception_driving.evaluation.objects import Truth
from perception_driving.filtering import Perception
from perception_driving.inference import Perceiver

_LOG = logging.getLogger(__name__)
_Item = TypeVar("_Item")


@dataclasses.dataclass(frozen=True, eq=False)
class Frame:
    """Detections and labels are in the frame that the log's points are in."""

    index: int
    time: float
    seen: Perception
    truth: Truth | None
    points: np.ndarray  # (N, 3) in the ego frame: x, y and the height over the ground
    picture: tuple[Camera, np.ndarray] | None  # the main camera, in the ego frame, and its pixels
    sweep: Sweep | None = None  # None: the log's frame is the ego frame, and its ground is flat
    new_drive: bool = False  # labels' ids mean nothing across it

    def in_ego_frame(self, boxes: np.ndarray) -> np.ndarray:
        if self.sweep is None:
            return as_boxes(boxes)
        # Only a tilt makes the height matter, and then little.
        z = transform(self.sweep.to_scan, (0, 0, BOX_CENTRE_HEIGHT_M))[2]
        return self.sweep.boxes_from_scan(boxes, np.full(len(boxes), z))

    def over_ground(self, places: np.ndarray, height: np.ndarray | float) -> np.ndarray:
        """(N, 3) in the ego frame, for (N, 2) places in it."""
        if self.sweep is None:
            return np.column_stack([places, np.broadcast_to(height, len(places))])
        return self.sweep.on_ground(places, height)


def open_source(
    path: Path, choices: Mapping[str, Any], use_cameras: bool
) -> "ScanSource | FrameSource":
    for folder in (path, path / "replay_buffer"):
        if (folder / FILE_NAME).is_file() and not is_imported(folder):
            return FrameSource(folder, choices, use_cameras)
    return ScanSource(open_recording(path, **choices), use_cameras)


class ScanSource:
    """A log, or an imported drive."""

    def __init__(self, log: Log, use_cameras: bool = True, use_poses: bool = True) -> None:
        self._use_cameras, self._use_poses = use_cameras, use_poses
        self._log, self.path, self.name, self.continuous = log, log.path, log.name, log.continuous
        self.about = f"{log.format}, " + (
            f"poses from {log.pose_source}" if log.pose_source else "no poses"
        )

    def __len__(self) -> int:
        return len(self._log)

    def observed(
        self, perceiver: Perceiver, cameras: Collection[str] = ()
    ) -> Iterator[tuple[Scan, Observed]]:
        """Each scan with the model's inputs and the odometry, and with pictures from `cameras`."""
        rig, task = self._log.rig, perceiver.task
        given = rig if self._use_cameras else dataclasses.replace(rig, cameras=())
        channels = tuple(dict.fromkeys([*task.channels, "odometry"]))
        task = dataclasses.replace(task, obs_channels=channels)
        observer = ScanObserver(given, task, self.continuous)
        reads_camera = self._use_cameras and any(map(keys.is_camera, perceiver.input_names))
        if reads_camera and not observer.cameras:
            _LOG.warning("The model reads a camera, and this log has none that looks its way.")
        scans = self._log.scans(cameras={*observer.cameras, *cameras})
        if not self._use_poses:
            scans = (dataclasses.replace(scan, pose=None) for scan in scans)
        return _ahead(observer.follow(scans))

    def frames(self, perceiver: Perceiver, pictures: bool) -> Iterator[Frame]:
        rig = self._log.rig
        main = rig.cameras[0] if pictures and rig.cameras else None
        for scan, observed in self.observed(perceiver, [main.name] if main else []):
            sweep, picture = observed.sweep, None
            if main and main.name in scan.images:
                pixels = scan.images[main.name].pixels
                pose = (
                    sweep.mount.matrix @ np.linalg.inv(rig.lidar.mount.matrix) @ main.mount.matrix
                )
                camera = dataclasses.replace(fitted(main, pixels), mount=Mount.from_matrix(pose))
                picture = camera, pixels
            seen = perceiver.step_observed(observed)
            yield Frame(scan.index, scan.time, seen, labels_of(scan), sweep.points, picture, sweep)


def _ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """Makes the next item on another core while this one is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def labels_of(scan: Scan) -> Truth | None:
    """In the frame that the scan's points are in."""
    if scan.labels is None:
        return None
    flips = np.diag(scan.axes)[:2]
    boxes = as_boxes([label.box for label in scan.labels]) * (*flips, flips.prod(), 1, 1)

    def labelled(places: np.ndarray) -> np.ndarray:
        if scan.labelled is None:
            return np.ones(len(places), bool)
        return shapely.contains_xy(scan.labelled, places * flips)

    counted = labelled(boxes[:, :2]) & (points_inside(scan, scan.labels) >= LEAST_POINTS)
    counted &= np.array([not label.ignore for label in scan.labels], bool)
    ids = np.array([label.track_id for label in scan.labels], int)[counted]
    classes = np.array([label.category for label in scan.labels], str)[counted]
    return Truth(boxes[counted], ids, classes=classes, ignored=boxes[~counted], labelled=labelled)


class FrameSource:
    """Episodes that were collected or written as finished observations, one after the other."""

    continuous = True

    def __init__(self, folder: Path, choices: Mapping[str, Any], use_cameras: bool) -> None:
        self._use_cameras = use_cameras
        if fixed := sorted(choices.keys() - {"sequence"}):
            raise UserError(f"{folder} is a data set of finished frames. Leave out --{fixed[0]}.")
        self._dataset, self.path, self.name = Dataset(folder), folder, str(folder)
        self._episodes = self._dataset.episodes
        if "sequence" in choices:
            numbers = [str(number) for number in range(len(self._episodes))]
            number = choose(numbers, choices["sequence"], "sequence", "episodes", folder)
            self._episodes = [self._episodes[int(number)]]
        self.about = f"{len(self._episodes)} of its {len(self._dataset.episodes)} episodes"

    def __len__(self) -> int:
        return sum(episode.span.length for episode in self._episodes)

    def frames(self, perceiver: Perceiver, pictures: bool) -> Iterator[Frame]:
        about, wanted = self._dataset.description, perceiver.task
        task = about.driving_task()
        if task is None or (missing := set(perceiver.input_names) - set(about.observations)):
            lack = "drives" if task is None else ", ".join(sorted(missing))
            raise UserError(f"{self.path} has no {lack}, which this model reads. Give another.")
        window = BirdsEye.of_images(task)
        if window != (expected := BirdsEye.of_images(wanted)):
            raise UserError(
                f"The frames of {self.path} show {window}, and the model reads {expected}. "
                "Collect them with the model's settings."
            )
        camera = task.sensor_rig.cameras_by_key.get("camera")
        held = set(about.observations) - set(about.blank)
        index, first_id, time = 0, 0, 0.0
        for episode in filter(None, map(self._dataset.read, self._episodes)):
            perceiver.reset()
            arrays, next_id = episode.frames, first_id
            for t in range(len(arrays["step_type"])):
                frame = {name: arrays[OBSERVATION + name][t] for name in about.observations}
                unused = () if self._use_cameras else filter(keys.is_camera, frame)
                seen = perceiver.step(frame | dict.fromkeys(unused))
                ids = np.where(seen.tracked, seen.track_ids + first_id, seen.track_ids)
                next_id = max(next_id, ids.max(initial=-1) + 1)
                time += float(frame[keys.INTERVAL][0]) if index else 0.0
                yield Frame(
                    index,
                    time,
                    dataclasses.replace(seen, track_ids=ids),
                    _stored_truth(frame, BirdsEye.of_labels(task))
                    if keys.OBJECTS in held
                    else None,
                    _lit_pixels(frame["lidar"], window) if "lidar" in held else np.zeros((0, 3)),
                    (camera, frame["camera"]) if pictures and camera and "camera" in held else None,
                    new_drive=t == 0,
                )
                index += 1
            first_id = next_id


def _stored_truth(frame: Mapping[str, np.ndarray], cells: BirdsEye) -> Truth:
    rows = frame[keys.OBJECTS][frame[keys.OBJECTS][:, keys.VEHICLE_PRESENT] > 0]
    boxes, counted = rows[:, keys.VEHICLE_BOX], rows[:, keys.OBJECT_IGNORE] == 0

    def labelled(places: np.ndarray) -> np.ndarray:
        row, column = np.clip(cells.to_pixels(places), 0, cells.size - 1).astype(int).T
        return frame[keys.LABELLED][row, column, 0] > 0

    ids, classes = rows[counted][:, [keys.VEHICLE_ID, keys.OBJECT_CLASS]].astype(int).T
    names = np.array(keys.CLASSES)[classes]
    return Truth(boxes[counted], ids, classes=names, ignored=boxes[~counted], labelled=labelled)


def _lit_pixels(lidar: np.ndarray, window: BirdsEye) -> np.ndarray:
    """A point for each pixel of a `lidar` image: on the ground if red, and 1 m up if green."""
    places = [window.pixel_centres()[lidar[..., channel] > 0] for channel in range(2)]
    return np.vstack([np.insert(xy, 2, height, axis=1) for height, xy in enumerate(places)])
