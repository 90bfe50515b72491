"""Evaluation episodes, and what a model perceives and foresees in them."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.networks.latent_model import Tensors
from perception_driving.evaluation.objects import VEHICLE, Truth
from perception_driving.filtering import Perception, SceneFilter, advanced
from perception_driving.utils.labels import as_objects, is_labelled
from perception_driving.utils.tracker import Tracker

BLACKOUT_FRAMES = 5
FORECAST_SECONDS = 1.0
SPANS = (1, 2, 3)  # of that many seconds, forecasts are scored


class Foreseen(NamedTuple):
    seen: Perception
    path: np.ndarray | None  # the ego's pose, as seen from where it started


@dataclass
class Drive:
    """One episode. The model's results are keyed by the frame that they are about."""

    number: int
    observation: Mapping[str, np.ndarray]  # each (T, ...)
    action: np.ndarray  # (T, A): the action that led to each frame, as a model reads it
    drawn: bool = False  # whether reconstructions and every frame of the forecasts are wanted
    seen: list[Perception] = field(default_factory=list)
    reconstructed: list[np.ndarray] = field(default_factory=list)  # images side by side
    blacked_out: dict[int, Perception] = field(default_factory=dict)
    forecast: dict[int, Perception] = field(default_factory=dict)
    forecast_with_odometry: dict[int, Perception] = field(default_factory=dict)
    cells: BirdsEye = field(default_factory=lambda: BirdsEye(64))  # the window of the labels
    step_seconds: float = 0.1  # between frames, unless `interval` says otherwise
    classes: Sequence[str] = (VEHICLE,)  # those that the model detects
    # By the frame that it starts from, and each of `SPANS`.
    foreseen: dict[tuple[int, int], Foreseen] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.action)

    @functools.cached_property
    def intervals(self) -> np.ndarray:
        """(T,): the seconds before each frame."""
        if keys.INTERVAL in self.observation:
            return self.observation[keys.INTERVAL][:, 0].astype(np.float64)
        return np.full(len(self), self.step_seconds)

    @functools.cached_property
    def horizon(self) -> int:
        """The frames that a forecast spans, and that lie between the starts of two."""
        return forecast_frames(float(np.median(self.intervals)))

    @functools.cached_property
    def tests_speed(self) -> bool:
        """False for a real drive, whose only measure of speed is the odometry that models read."""
        if "odometry" not in self.observation:
            return True
        read = np.hypot(*self.observation["odometry"][:, :2].T) / self.intervals
        return not np.allclose(read, self.observation["pixor_state"][:, 4], atol=1e-4)

    def has(self, flag: str, frames: int | slice) -> bool:
        """Whether those frames all have one of `keys.RECORDED_FLAGS`."""
        flags = self.observation.get(keys.RECORDED)
        return flags is None or bool(flags[frames, keys.RECORDED_FLAGS.index(flag)].all())

    def truth(self, frame: int) -> Truth:
        """The labels of the model's classes."""
        rows = self._objects[frame]
        rows = rows[rows[:, keys.VEHICLE_PRESENT] > 0].astype(np.float64)
        names = np.array(keys.CLASSES)[rows[:, keys.OBJECT_CLASS].astype(int)]
        ignored = rows[:, keys.OBJECT_IGNORE] > 0
        counts = ~ignored & np.isin(names, self.classes)
        counted, labelled = rows[counts], None
        if keys.LABELLED in self.observation:
            region = self.observation[keys.LABELLED][frame]
            labelled = functools.partial(is_labelled, labelled=region, cells=self.cells)
        unknown = counted[:, keys.OBJECT_VELOCITY_UNKNOWN, None] > 0
        return Truth(
            counted[:, keys.VEHICLE_BOX],
            counted[:, keys.VEHICLE_ID].astype(np.int64),
            np.where(unknown, np.nan, counted[:, keys.VEHICLE_VELOCITY]),
            counted[:, keys.VEHICLE_LIDAR_HITS] == 0,
            names[counts],
            rows[ignored, keys.VEHICLE_BOX],
            labelled,
            counted[:, keys.VEHICLE_LIDAR_HITS],
        )

    def pose(self, frame: int) -> np.ndarray:
        x, y, cos, sin, _ = self.observation["pixor_state"][frame].astype(np.float64)
        return np.array([x, y, np.arctan2(sin, cos)])

    @functools.cached_property
    def _objects(self) -> np.ndarray:
        table = self.observation[
            keys.OBJECTS if keys.OBJECTS in self.observation else keys.VEHICLES
        ]
        return as_objects(table, self.observation.get(keys.LABELLED), self.cells)


def forecast_frames(step_seconds: float) -> int:
    return max(1, round(FORECAST_SECONDS / step_seconds))


def perceive(
    scene_filter: SceneFilter,
    drives: Sequence[Drive],
    check: Callable[[], None] = lambda: None,
    with_action: bool = False,
    predicts: bool = True,
) -> None:
    """Filters the drives side by side, each from its first frame, and fills in their results.

    Once a second, copies of the state go on without camera and lidar: one with odometry, and one
    with the actions alone for the forecast. A driver's actions give away what it saw, so nothing
    but that forecast is shown them, unless `with_action` asks what they would be worth. Both are
    left out unless it `predicts`.
    """
    for horizon in sorted({drive.horizon for drive in drives}):
        alike = [drive for drive in drives if drive.horizon == horizon]
        alike.sort(key=len, reverse=True)  # so that finished ones fall off the end
        _filter(scene_filter, alike, check, with_action, predicts)


def _filter(
    scene_filter: SceneFilter,
    drives: list[Drive],
    check: Callable[[], None],
    with_action: bool,
    predicts: bool,
) -> None:
    model = scene_filter.model
    trackers = [Tracker(model.view.step_seconds, model.tracking) for _ in drives]
    state = model.initial_state(len(drives))
    given = [name for name in (keys.INTERVAL, keys.RECORDED) if name in drives[0].observation]
    for t in range(len(drives[0])):
        check()
        state, running = _still_running(state, drives, t)
        sensors = {name: _at(running, name, t) for name in (*model.input_names, *given)}
        action = _actions(running, t, with_action)
        state, outputs = scene_filter.observe(state, sensors, action, t == 0)
        for drive, row, tracker in zip(running, outputs, trackers, strict=False):
            drive.seen.append(scene_filter.perception(row, tracker))
        _reconstruct(scene_filter, state, running)
        if predicts and t and t % drives[0].horizon == 0 and model.has_dynamics:
            _black_out(scene_filter, state, drives, t, with_action)
            _forecast(scene_filter, state, drives, t)


def _reconstruct(scene_filter: SceneFilter, state: Tensors, drives: Sequence[Drive]) -> None:
    rows = [row for row, drive in enumerate(drives) if drive.drawn]
    if rows and scene_filter.image_names:
        for row, images in zip(rows, scene_filter.draw(state, rows).numpy(), strict=True):
            drives[row].reconstructed.append(images)


def _black_out(
    scene_filter: SceneFilter,
    state: Tensors,
    drives: Sequence[Drive],
    start: int,
    with_action: bool,
) -> None:
    """A model that reads odometry goes on to the forecast's horizon, as the baselines do."""
    measures = "odometry" in scene_filter.model.input_names
    ends = start + BLACKOUT_FRAMES, start + drives[0].horizon if measures else start
    for t in range(start + 1, max(ends) + 1):
        state, running = _still_running(state, drives, t)
        if not running:
            return
        action, odometry = _actions(running, t, with_action), _at(running, "odometry", t)
        state = scene_filter.predict(state, action, odometry, _intervals(running, t))
        for drive, row in zip(running, scene_filter.read(state) if t in ends else (), strict=False):
            if not measures or drive.has("odometry", slice(start + 1, t + 1)):
                seen = scene_filter.perception(row)
                if t == ends[0]:
                    drive.blacked_out[t] = seen
                if t == ends[1]:
                    drive.forecast_with_odometry[t] = seen


def _forecast(
    scene_filter: SceneFilter, state: Tensors, drives: Sequence[Drive], start: int
) -> None:
    horizon, paths = drives[0].horizon, np.zeros((len(drives), 3))
    for t in range(start + 1, start + max(SPANS) * horizon + 1):
        span = math.ceil((t - start) / horizon)
        end = start + span * horizon
        state, running = _still_running(state, drives, end)
        if not running:
            return
        state = scene_filter.predict(state, _actions(running, t), None, _intervals(running, t))
        if "motion" in state:
            paths = advanced(paths[: len(running)], state["motion"].numpy())
        rows = [row for row, drive in enumerate(running) if t == end or (drive.drawn and span == 1)]
        if rows:
            outputs = scene_filter.read({name: tf.gather(x, rows) for name, x in state.items()})
            for row, output in zip(rows, outputs, strict=True):
                seen = scene_filter.perception(output)
                if span == 1:
                    running[row].forecast[t] = seen
                if t == end:
                    path = paths[row] if "motion" in state else None
                    running[row].foreseen[start, span] = Foreseen(seen, path)


def _still_running(
    state: Tensors, drives: Sequence[Drive], frame: int
) -> tuple[Tensors, list[Drive]]:
    running = [drive for drive in drives if frame < len(drive)]
    count = len(running)
    return {name: x if len(x) == count else x[:count] for name, x in state.items()}, running


def _at(drives: Sequence[Drive], name: str, frame: int) -> np.ndarray:
    return np.stack([drive.observation[name][frame] for drive in drives])


def _intervals(drives: Sequence[Drive], frame: int) -> np.ndarray:
    return np.array([[drive.intervals[frame]] for drive in drives], np.float32)


def _actions(drives: Sequence[Drive], frame: int, shown: bool = True) -> np.ndarray:
    actions = np.stack([drive.action[frame] for drive in drives])
    return actions if shown else np.zeros_like(actions)
