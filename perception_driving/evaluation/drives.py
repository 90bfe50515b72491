"""Evaluation episodes, and what a model perceives and foresees in them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.networks.latent_model import Tensors
from perception_driving.filtering import Perception, SceneFilter
from perception_driving.utils.tracker import Tracker

BLACKOUT_FRAMES = 5
FORECAST_SECONDS = 1.0


@dataclass(frozen=True)
class Truth:
    boxes: np.ndarray
    ids: np.ndarray
    velocities: np.ndarray
    hidden: np.ndarray  # no lidar point is on the vehicle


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

    def __len__(self) -> int:
        return len(self.action)

    def truth(self, frame: int) -> Truth:
        rows = self.observation[keys.VEHICLES][frame].astype(np.float64)
        rows = rows[rows[:, keys.VEHICLE_PRESENT] > 0]
        return Truth(
            rows[:, keys.VEHICLE_BOX],
            rows[:, keys.VEHICLE_ID].astype(np.int64),
            rows[:, keys.VEHICLE_VELOCITY],
            rows[:, keys.VEHICLE_LIDAR_HITS] == 0,
        )

    def pose(self, frame: int) -> np.ndarray:
        x, y, cos, sin, _ = self.observation["pixor_state"][frame].astype(np.float64)
        return np.array([x, y, np.arctan2(sin, cos)])


def forecast_frames(step_seconds: float) -> int:
    return max(1, round(FORECAST_SECONDS / step_seconds))


def perceive(
    scene_filter: SceneFilter, drives: Sequence[Drive], check: Callable[[], None] = lambda: None
) -> None:
    """Filters the drives side by side, each from its first frame, and fills in their results.

    Once a second, a copy of the state goes on without camera and lidar: with odometry for the
    blackout, and with the actions alone for the forecast.
    """
    model = scene_filter.model
    drives = sorted(drives, key=len, reverse=True)  # so that finished ones fall off the end
    trackers = [Tracker(model.view.step_seconds) for _ in drives]
    state, horizon = model.initial_state(len(drives)), forecast_frames(model.view.step_seconds)
    for t in range(len(drives[0])):
        check()
        state, running = _still_running(state, drives, t)
        sensors = {name: _at(running, name, t) for name in model.input_names}
        state, outputs = scene_filter.observe(state, sensors, _actions(running, t), t == 0)
        for drive, row, tracker in zip(running, outputs, trackers, strict=False):
            drive.seen.append(scene_filter.perception(row, tracker))
        _reconstruct(scene_filter, state, running)
        if t and t % horizon == 0 and model.has_dynamics:
            _black_out(scene_filter, state, drives, t)
            _forecast(scene_filter, state, drives, t, horizon)


def _reconstruct(scene_filter: SceneFilter, state: Tensors, drives: Sequence[Drive]) -> None:
    rows = [row for row, drive in enumerate(drives) if drive.drawn]
    if rows and scene_filter.image_names:
        for row, images in zip(rows, scene_filter.draw(state, rows).numpy(), strict=True):
            drives[row].reconstructed.append(images)


def _black_out(
    scene_filter: SceneFilter, state: Tensors, drives: Sequence[Drive], start: int
) -> None:
    end = start + BLACKOUT_FRAMES
    state, running = _still_running(state, drives, end)
    if not running:
        return
    for t in range(start + 1, end + 1):
        state = scene_filter.coast(state, _actions(running, t), _at(running, "odometry", t))
    for drive, row in zip(running, scene_filter.read(state), strict=True):
        drive.blacked_out[end] = scene_filter.perception(row)


def _forecast(
    scene_filter: SceneFilter, state: Tensors, drives: Sequence[Drive], start: int, horizon: int
) -> None:
    end = start + horizon
    state, running = _still_running(state, drives, end)
    for t in range(start + 1, end + 1) if running else ():
        state = scene_filter.imagine(state, _actions(running, t))
        rows = [row for row, drive in enumerate(running) if t == end or drive.drawn]
        if rows:
            outputs = scene_filter.read({name: tf.gather(x, rows) for name, x in state.items()})
            for row, output in zip(rows, outputs, strict=True):
                running[row].forecast[t] = scene_filter.perception(output)


def _still_running(
    state: Tensors, drives: Sequence[Drive], frame: int
) -> tuple[Tensors, list[Drive]]:
    running = [drive for drive in drives if frame < len(drive)]
    count = len(running)
    return {name: x if len(x) == count else x[:count] for name, x in state.items()}, running


def _at(drives: Sequence[Drive], name: str, frame: int) -> np.ndarray:
    return np.stack([drive.observation[name][frame] for drive in drives])


def _actions(drives: Sequence[Drive], frame: int) -> np.ndarray:
    return np.stack([drive.action[frame] for drive in drives])
