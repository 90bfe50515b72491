"""Turns drives that were recorded elsewhere into a data set, by the simulators' own code."""

import dataclasses
import itertools
import logging
import math
import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.datasets.description import Description, Town
from interp_e2e_driving.environments.driving import (
    keys,
    measurements,
    objects,
    points,
    rules,
    world,
)
from interp_e2e_driving.environments.driving.observations import Frame, Observer, observation_space
from interp_e2e_driving.environments.driving.rig import Mount
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Actors, RoadNetwork, Snapshot
from interp_e2e_driving.replay import FIRST, LAST, MID, OBSERVATION, PackedFrames, ReplayStore
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

_LOG = logging.getLogger(__name__)
_SENSORS = {"camera": ["camera"], "lidar": ["lidar", keys.HEIGHTS]}  # and their observations
_NO_ACTION = (0.0, 0.0)
_MAX_POINT_COLUMNS = 12
_NOBODY = Actors(np.zeros(0, np.int64), np.zeros((0, 5)), np.zeros((0, 2)))


@dataclass(frozen=True)
class RecordedFrame:
    """Metres and radians, with x forward, y to the right, z up, and yaw clockwise from above."""

    pose: ArrayLike  # the ego's x, y and yaw in the world
    boxes: ArrayLike  # (N, 5) other vehicles in the world: x, y, yaw, half length, half width
    box_ids: Sequence[Hashable]  # (N,), the same for a vehicle all through a drive
    camera: np.ndarray | None = None  # (H, W, 3) uint8 RGB, level and looking ahead
    lidar: ArrayLike | None = None  # (M, 3 or more) points around the ego, z above the ground
    action: ArrayLike = _NO_ACTION  # the acceleration and steer that led here


class DriveWriter:
    """Writes a new folder for `train_eval.dataset_dir`.

    Args:
        place: names the world frame of the poses, and is the town to split by.
        network: the roads in that frame. Without it there is no road map to learn.
        camera_fov_deg: across the recorded images, which are brought to the task's 110°.
        find_ground: takes `lidar` as raw scans at any height and tilt, as an import does.
        settings: of the driving task; `dt` is the time between frames. With a `rig` of one
            camera, the images are that camera's, and are only scaled to its size.
    """

    def __init__(
        self,
        folder: str | os.PathLike,
        place: str,
        network: RoadNetwork | None = None,
        camera_fov_deg: float = world.CAMERA_FOV_DEG,
        ego_half_size: tuple[float, float] = (2.45, 1.06),
        find_ground: bool = False,
        **settings: Any,
    ) -> None:
        fixed = {"obs_channels": keys.CHANNELS, "display_route": False, "discrete": False}
        self._task = task = DrivingSettings.from_mapping(settings | fixed | {"action_repeat": 1})
        if len(task.sensor_rig.cameras) != 1:
            raise UserError("A RecordedFrame has one camera, so the rig must have exactly one.")
        self._find_ground = checks.flag("find_ground", find_ground)
        self._fov = checks.real("camera_fov_deg", camera_fov_deg, 10.0, 170.0)
        self._ego_half_size = checks.reals("ego_half_size", ego_half_size, 0.1, 20.0)
        self._sensors = _Sensors(network or RoadNetwork(place, ()))
        self._observer = Observer(cast(world.World, self._sensors), task)
        self._blank = {"state", *itertools.chain(*_SENSORS.values())}
        self._blank |= set() if network else {"roadmap", "birdeye"}
        spaces = observation_space(task), rules.action_space(task)
        town = Town(checks.text("place", place), place)
        self._description = Description.of("town-v0", *spaces, task, [town])
        path = Path(folder).expanduser()
        if path.is_dir() and any(path.iterdir()):
            raise UserError(f"{path} is not empty. Write a new folder; a run can combine several.")
        self._store = ReplayStore(path, None)

    def add_drive(self, frames: Iterable[RecordedFrame]) -> None:
        """Stores one unbroken drive. If a frame is refused, none of that drive is stored."""
        numbers: dict[Hashable, int] = {}
        packed, before = [], None
        lacking = dict.fromkeys(_SENSORS, 0)
        # Each frame is packed before the next is asked for, since a generator may reuse arrays.
        for index, frame in enumerate(frames):
            try:
                now = self._snapshot(frame, before, numbers)
                packed.append(self._pack(frame, now, before))
            except UserError as error:
                raise UserError(f"In frame {index} of this drive, {error}") from None
            for name in _SENSORS:
                lacking[name] += getattr(frame, name) is None
            before = now
        if len(packed) < 2:
            raise UserError("A drive needs at least two frames.")
        for name, count in lacking.items():
            if count < len(packed):
                self._blank -= set(_SENSORS[name])
            if count and name not in self._blank:
                _LOG.warning(
                    "%d of this drive's %d frames have no %s, and are black there.",
                    *(count, len(packed), name),
                )
        drive = PackedFrames.join(packed)
        drive.columns["step_type"][-1] = LAST
        dataclasses.replace(self._description, blank=sorted(self._blank)).write(self._store.path)
        self._store.append(0, drive)
        self._store.flush()

    def _snapshot(
        self, frame: RecordedFrame, before: Snapshot | None, numbers: dict[Hashable, int]
    ) -> Snapshot:
        """Velocities come from the frame before, and are 0 for what was not in it."""
        if not isinstance(frame, RecordedFrame):
            raise UserError(f"there must be a RecordedFrame, not {type(frame).__name__}.")
        pose, boxes = _numbers("pose", frame.pose, 3).ravel(), _numbers("boxes", frame.boxes, 5)
        try:
            ids = np.array([numbers.setdefault(i, len(numbers) + 1) for i in frame.box_ids], int)
        except TypeError:
            raise UserError("box_ids must be a list of numbers or names, one a box.") from None
        if len(pose) != 3 or not len(set(ids)) == len(ids) == len(boxes):
            raise UserError("there must be one pose, and a different id for each box.")
        if (boxes[:, 3:] <= 0).any():
            raise UserError("a box's half length and half width must be above 0.")
        earlier = before.vehicles if before else _NOBODY
        places = dict(zip(earlier.ids, earlier.boxes[:, :2], strict=True))
        was = [places.get(i, box[:2]) for i, box in zip(ids, boxes, strict=True)]
        vehicles = Actors(ids, boxes, (boxes[:, :2] - np.reshape(was, (-1, 2))) / self._task.dt)
        velocity = (pose[:2] - (before.ego_box if before else pose)[:2]) / self._task.dt
        return Snapshot(np.append(pose, self._ego_half_size), velocity, vehicles, _NOBODY, False)

    def _pack(self, frame: RecordedFrame, now: Snapshot, before: Snapshot | None) -> PackedFrames:
        self._sensors.image, scan = self._picture(frame.camera), _points(frame.lidar)
        if self._find_ground:
            scan = points.level(scan, Mount(), body=(now.ego_box[3], now.ego_box[4])).points
        self._sensors.points = scan
        motion = measurements.ego_motion((before or now).ego_box, now.ego_box)
        seen = Frame(self._observer, [now], None, motion.astype(np.float32)).observation()
        seen[keys.RECORDED] = objects.recorded(
            camera=frame.camera is not None,
            roadmap="roadmap" not in self._blank,
            action=frame.action is not _NO_ACTION,
        )
        values = {OBSERVATION + name: value for name, value in seen.items()}
        action = _numbers("action", frame.action, 2).ravel()
        if len(action) != 2:
            raise UserError("action must be two numbers: acceleration and steer.")
        values["action"] = action.astype(np.float32)
        step_type = FIRST if before is None else MID
        values |= {"step_type": np.array(step_type, np.int32), "reward": np.zeros((), np.float32)}
        values["discount"] = np.ones((), np.float32)
        return PackedFrames.pack({key: value[None] for key, value in values.items()})

    def _picture(self, recorded: ArrayLike | None) -> np.ndarray:
        camera = self._task.sensor_rig.cameras[0]
        if recorded is None:
            return np.zeros((camera.height, camera.width, 3), np.uint8)
        image = _image(recorded)
        if self._task.rig is None:
            return _as_task_camera(image, self._fov, camera.width)
        return cv2.resize(image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)


class _Sensors:
    """The part of a world that observations are made from."""

    def __init__(self, network: RoadNetwork) -> None:
        self.network, self.image, self.points = network, np.zeros(0), np.zeros(0)

    def camera(self) -> np.ndarray:
        return self.image

    def lidar(self) -> np.ndarray:
        return self.points


def _numbers(name: str, value: ArrayLike, columns: int) -> np.ndarray:
    try:
        array = np.array(value, np.float64)
        if np.isfinite(array).all() and (not array.size or array.shape[-1:] == (columns,)):
            return array.reshape(-1, columns)
    except (TypeError, ValueError):
        pass
    raise UserError(f"{name} must be finite numbers, {columns} to a row.")


def _points(lidar: ArrayLike | None) -> np.ndarray:
    """Without further columns, and without the NaN rows that stand for rays with no return."""
    try:
        scan = np.asarray([] if lidar is None else lidar, np.float32)
    except (TypeError, ValueError):
        raise UserError("lidar must have rows of equal length, all numbers: x, y and z.") from None
    if not scan.size:
        return np.zeros((0, 3), np.float32)
    if scan.ndim != 2 or scan.shape[1] < 3:
        raise UserError(f"lidar must have a row of x, y and z a point, not shape {scan.shape}.")
    rows, columns = scan.shape
    if columns > _MAX_POINT_COLUMNS or (rows in (3, 4) and columns > 5):
        raise UserError(
            f"lidar must have a row of x, y and z a point, not shape {scan.shape}. "
            "If its columns are the points, pass its transpose."
        )
    return scan[np.isfinite(scan[:, :3]).all(1), :3]


def _image(recorded: ArrayLike) -> np.ndarray:
    try:
        image = np.asarray(recorded)
    except ValueError:
        raise UserError("camera must be (H, W, 3) uint8, with rows of equal length.") from None
    if image.dtype != np.uint8 or image.shape[2:] not in ((3,), (4,)) or not image.size:
        raise UserError(f"camera must be (H, W, 3) uint8, not {image.shape} {image.dtype}.")
    return image[..., :3]


def _as_task_camera(image: np.ndarray, fov_deg: float, size: int) -> np.ndarray:
    """What the task's square pinhole camera would see. What was not recorded is black."""
    half_widths = [math.tan(math.radians(fov / 2)) for fov in (fov_deg, world.CAMERA_FOV_DEG)]
    width = size * half_widths[0] / half_widths[1]
    shape = [max(1, round(side)) for side in (width, width * image.shape[0] / image.shape[1])]
    scaled = cv2.resize(image, shape, interpolation=cv2.INTER_AREA)
    shift = np.array([[1, 0, (size - shape[0]) / 2], [0, 1, (size - shape[1]) / 2]])
    return cv2.warpAffine(scaled, shift, (size, size))
