"""A trained perception model, for use in any Python program."""

import dataclasses
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.datasets.scans import Observed, ScanObserver
from interp_e2e_driving.environments.driving import keys, objects
from interp_e2e_driving.environments.driving.rig import FROM_Y_LEFT, Mount, Rig
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.recordings.scan import Picture, Scan
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from perception_driving.filtering import Perception, SceneFilter
from perception_driving.imagining import Future, Imagination
from perception_driving.networks.catalogue import ModelSpec, load_model
from perception_driving.networks.perception_model import PerceptionModel
from perception_driving.utils.tracker import Tracker

_OPTIONAL = {keys.INTERVAL: (1,), keys.RECORDED: (len(keys.RECORDED_FLAGS),)}  # their shapes
_MOST_IMAGINED = 20_000  # frames, each of which holds a road map


class Perceiver:
    """Follows one drive, a frame at a time. Evaluation runs the same code."""

    def __init__(self, spec: ModelSpec, model: PerceptionModel, remembers: bool = True) -> None:
        """Unless it `remembers`, the model starts anew at each frame, and only the tracks go on."""
        self._remembers = remembers
        self.input_names = list(model.input_names)
        self.classes, self.view = model.classes, model.view
        self.obs_size: int = spec.arguments["obs_size"]
        self._spec, self._model = spec, model
        self._shapes = {name: tuple(spec.arguments["shapes"][name]) for name in self.input_names}
        self._filter = SceneFilter(model, self._shapes, rows=1)
        self._observer: ScanObserver | None = None
        self.reset()

    @classmethod
    def load(cls, run_dir: str | Path) -> "Perceiver":
        """The newest model in a run's folder, or the bundled one for `"street"`."""
        return cls(*load_model(run_dir))

    @functools.cached_property
    def task(self) -> DrivingSettings:
        """The window, sizes, rig and observations that the model expects of a `ScanObserver`."""
        names = dict.fromkeys([*self.input_names, keys.INTERVAL, keys.RECORDED])
        repeat = int(np.ceil(self.view.step_seconds))  # `dt` is a second at most
        return DrivingSettings(
            dt=self.view.step_seconds / repeat,
            action_repeat=repeat,
            obs_range=self.view.obs_range,
            d_behind=self.view.d_behind,
            lidar_bin=self.view.obs_range / self.obs_size,
            pixor_size=self._spec.arguments["pixor_size"],
            display_route=False,
            obs_channels=tuple(names),
            rig=self._spec.arguments.get("rig"),
        )

    @property
    def rig(self) -> Rig:
        """The cameras and the lidar that the model was trained with."""
        return self.task.sensor_rig

    def reset(self) -> None:
        """Forgets the drive so far. Call it when an episode starts."""
        self._state, self._first = self._model.initial_state(1), True
        self._tracker = Tracker(self._model.view.step_seconds, self._model.tracking)
        self._last_scan: Scan | None = None

    def step(
        self, observation: Mapping[str, ArrayLike | None], last_action: ArrayLike | None = None
    ) -> Perception:
        """Takes in one frame. The results are in the ego frame, whose y is to the right.

        Args:
            observation: each of `input_names`, with None for a picture or odometry that this
                frame lacks. Any model also heeds `interval` and `recorded`, if they are there.
            last_action: what led to the frame, if that is known. Few models read it.
        """
        sensors = {name: x[None] for name, x in self._sensors(observation).items()}
        anew = self._first or not self._remembers
        action = self._action(None if anew else last_action)[None]
        self._state, (outputs,) = self._filter.observe(self._state, sensors, action, anew)
        self._first = False
        if not self._remembers:  # one frame shows no velocity, so the tracks give it
            outputs.pop("velocities", None)
        return self._filter.perception(outputs, self._tracker)

    def step_points(
        self,
        points: ArrayLike,
        pose: ArrayLike | None = None,
        time: float | None = None,
        *,
        images: Mapping[str, ArrayLike] | None = None,
        rig: Rig | Mapping[str, Any] | None = None,
    ) -> Perception:
        """Takes in one raw lidar scan. Boxes and velocities come back in the frame of its points.

        Args:
            points: (N, 3 or more) metres: x forward, y to the left, z up, as KITTI and ROS have it.
            pose: of the points' frame in any fixed frame with z up: a (4, 4) matrix that takes
                points there, or x, y and anticlockwise yaw. Without it the ego's motion is unknown.
            time: seconds on any clock. Without it, scans are 0.1 s apart for the object model,
                and `view.step_seconds` for the others.
            images: (H, W, 3) uint8 pictures, by the names of the rig's cameras.
            rig: the calibration of this vehicle's sensors, if it is not the model's own `rig`.
        """
        rig = self.rig if rig is None else Rig.from_json(rig)
        if self._observer is None or self._observer.rig != rig:
            self._observer = ScanObserver(rig, self.task)
        before = self._last_scan
        if time is None:
            usual = self._model.scan_seconds or self.view.step_seconds
            time = before.time + usual if before else 0.0
        time = checks.real("time", time)
        if before and time <= before.time:
            raise UserError(
                f"A scan's time must be later than the last one's, {before.time}, not {time}. "
                "Give seconds, and call reset() when another drive starts."
            )
        scan = Scan(0, time, _points(points), pose=_pose(pose), images=_pictures(images, rig))
        seen = self.step_observed(self._observer.observe(scan, before))
        self._last_scan = scan
        return seen

    def step_observed(self, observed: Observed) -> Perception:
        """As `step_points`, for a log's scan that a `ScanObserver` of `task` has observed."""
        if observed.first and not self._first:
            self._state, self._first = self._model.initial_state(1), True
            self._tracker.forget()
        seen, sweep = self.step(observed.observation), observed.sweep
        boxes, velocities = sweep.boxes_to_scan(seen.boxes), sweep.vectors_to_scan(seen.velocities)
        return dataclasses.replace(seen, boxes=boxes, velocities=velocities)

    def imagine(self, actions: ArrayLike, seed: int | None = None) -> list[Future]:
        """What each of N sequences of actions would lead to. The drive itself stays where it is.

        Results are in the ego frame, whose y is to the right.

        Args:
            actions: (N, T, 2) acceleration and steering, or (N, T) indices of discrete actions.
            seed: None gives the likeliest futures. With a seed each is drawn at random, so repeat
                a sequence to see how else it may turn out.
        """
        if not self._model.has_dynamics:
            raise UserError("This model has no dynamics to imagine with. Train the 'grid' model.")
        if self._first:
            raise UserError("There is no moment to imagine from. Call step() first.")
        seed = None if seed is None else checks.whole("seed", seed, 0, 2**63 - 1)
        plans, size = _numbers("actions", actions, np.float32), self._model.action_size
        each = () if self._spec.discrete_actions else (size,)
        if plans.ndim < 2 or plans.shape[2:] != each or not plans.size:
            wanted = ", ".join(["sequences", "steps", *map(str, each)])
            raise UserError(f"actions must have the shape ({wanted}), not {plans.shape}.")
        if plans.shape[0] * plans.shape[1] > _MOST_IMAGINED:
            raise UserError(
                f"One call imagines at most {_MOST_IMAGINED:,} steps in all, not {plans.shape[0]} "
                f"sequences of {plans.shape[1]}. Pass fewer at a time."
            )
        vectors = np.array([[self._action(a, "Each action") for a in plan] for plan in plans])
        return self._imagination(self._state, vectors, seed, self._tracker)

    @functools.cached_property
    def _imagination(self) -> Imagination:
        return Imagination(SceneFilter(self._model, self._shapes))

    def _sensors(self, observation: Mapping[str, ArrayLike | None]) -> dict[str, np.ndarray]:
        """Checked arrays, with zeros and a flag in place of what is None."""
        given = {k: x for k, x in observation.items() if x is not None or k not in _OPTIONAL}
        given.setdefault(keys.RECORDED, objects.recorded())
        if keys.INTERVAL in self.input_names:
            given.setdefault(keys.INTERVAL, self.view.step_seconds)
        if keys.INTERVAL in given:
            given[keys.INTERVAL] = np.ravel(given[keys.INTERVAL])  # type: ignore[arg-type]
        lacking = [name for name in self.input_names if given.get(name, 0) is None]
        for name in lacking:
            if keys.is_camera(name) or name == "odometry":
                given[name] = np.zeros(self._shapes[name], np.uint8)
        names = [*self.input_names, *(name for name in _OPTIONAL if name in given)]
        sensors = {name: self._sensor(given, name) for name in names}
        if keys.INTERVAL in sensors and sensors[keys.INTERVAL] <= 0:
            raise UserError(f"'interval' must be above 0 seconds, not {sensors[keys.INTERVAL][0]}.")
        pictured = any(keys.is_camera(name) and name not in lacking for name in self.input_names)
        flags = objects.recorded(camera=pictured, odometry="odometry" not in lacking)
        return sensors | {keys.RECORDED: flags * (sensors[keys.RECORDED] > 0)}

    def _sensor(self, observation: Mapping[str, ArrayLike | None], name: str) -> np.ndarray:
        if observation.get(name) is None:
            raise UserError(
                f"The observation has no {name!r}. This model reads {self.input_names}."
            )
        value, shape = np.asarray(observation[name]), self._shapes.get(name) or _OPTIONAL[name]
        if value.shape != shape:
            raise UserError(f"This model reads {name!r} of shape {shape}, not {value.shape}.")
        if len(shape) == 3 and value.dtype != np.uint8:
            raise UserError(f"{name!r} must be uint8 in 0..255, not {value.dtype}.")
        if len(shape) == 1 and not np.isfinite(value).all():
            raise UserError(f"{name!r} must be finite, not {value}.")
        return value if len(shape) == 3 else value.astype(np.float32)

    def _action(self, action: ArrayLike | None, what: str = "last_action") -> np.ndarray:
        size = self._model.action_size
        if action is None:
            return np.zeros(size, np.float32)
        value = np.asarray(action, np.float32).ravel()
        if self._spec.discrete_actions:
            if len(value) != 1 or value[0] not in range(size):
                raise UserError(f"{what} must be an index below {size}, not {action}.")
            return np.eye(size, dtype=np.float32)[int(value[0])]
        if len(value) != size or not np.isfinite(value).all():
            raise UserError(f"{what} must be {size} finite numbers, not {action}.")
        return value


def _numbers(what: str, value: ArrayLike, dtype: type) -> np.ndarray:
    try:
        return np.asarray(value, dtype)
    except (TypeError, ValueError) as error:
        raise UserError(f"{what} must be an array of numbers: {error}") from None


def _points(points: ArrayLike) -> np.ndarray:
    """As a `Scan` holds them."""
    array = _numbers("points", points, np.float32)
    # Three or four long rows are the coordinates of many points, and not a few points.
    if array.ndim != 2 or array.shape[1] < 3 or (len(array) in (3, 4, 5) and array.shape[1] > 16):
        raise UserError(
            "points must have a row for each point, starting with x, y and z, not the shape "
            f"{array.shape}. Reshape or transpose them."
        )
    rows = np.zeros((len(array), 4), np.float32)
    for axis in range(3):  # several times faster than copying rows of three
        rows[:, axis] = array[:, axis]
    finite = np.isfinite(rows[:, 0] + rows[:, 1] + rows[:, 2])
    return rows if finite.all() else rows[finite]


def _pose(pose: ArrayLike | None) -> np.ndarray | None:
    """As a `Scan` holds it: (4, 4), with y to the right on both sides."""
    if pose is None:
        return None
    matrix = _numbers("pose", pose, np.float64)
    if matrix.shape == (3,) and np.isfinite(matrix).all():
        x, y, yaw = matrix
        matrix = Mount(yaw_deg=np.degrees(yaw) % 360).matrix
        matrix[:2, 3] = x, y
    if (
        matrix.shape != (4, 4)
        or not np.isfinite(matrix).all()
        or not np.allclose(matrix[3], (0, 0, 0, 1))
        or not np.allclose(matrix[:3, :3] @ matrix[:3, :3].T, np.eye(3), atol=0.01)
    ):
        raise UserError(
            "pose must be x, y and yaw, or a 4 × 4 matrix of a rotation with the position in its "
            f"last column, not {np.round(matrix, 3).tolist()}."
        )
    return FROM_Y_LEFT @ matrix @ FROM_Y_LEFT


def _pictures(images: Mapping[str, ArrayLike] | None, rig: Rig) -> dict[str, Picture]:
    cameras, pictures = {camera.name: camera for camera in rig.cameras}, {}
    for name, image in (images or {}).items():
        if name not in cameras:
            raise unknown_name("camera in images:", name, cameras)
        pixels, shape = np.asarray(image), (cameras[name].height, cameras[name].width, 3)
        if pixels.shape != shape or pixels.dtype != np.uint8:
            raise UserError(
                f"The rig's camera {name!r} gives uint8 of shape {shape}, not {pixels.dtype} of "
                f"shape {pixels.shape}. Pass your own calibration as `rig`."
            )
        pictures[name] = Picture(pixels)
    return pictures
