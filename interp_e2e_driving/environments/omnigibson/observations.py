"""Turns OmniGibson's nested observations into a flat dict of finite arrays of our own."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.environments.omnigibson.settings import (
    CAMERA_MODALITIES,
    MODALITIES,
    OmniGibsonSettings,
)
from interp_e2e_driving.environments.robots import CAMERA, STATE, view
from interp_e2e_driving.utils.errors import UserError

_Path = tuple[str, ...]
_VECTORS = ("proprio", "low_dim")  # a robot's and the task's, which together are `state`


def modality_of(name: str) -> str:
    """What must be sensed to give the observation of this name."""
    if name == STATE:
        return "proprio"
    return next((m for m in MODALITIES if name == m or name.endswith(f"_{m}")), "rgb")


class ObservationReader:
    def __init__(self, settings: OmniGibsonSettings, example: Mapping[str, Any]) -> None:
        """`example` is any of the environment's own observations, in which we find the sensors."""
        self._max_depth = settings.max_depth
        sensors = {
            (owner, sensor): readings
            for owner, parts in example.items()
            for sensor, readings in parts.items()
            if isinstance(readings, Mapping)
        }
        main = _main_camera(settings, sensors)
        offered: dict[str, list[_Path]] = {}
        for place in sorted(sensors, key=lambda place: place != main):
            for modality in (m for m in MODALITIES if m in sensors[place]):
                short = CAMERA if modality == "rgb" else modality
                name = short if place == main else f"{_label(place[1])}_{modality}"
                offered[name] = [(*place, modality)]
        vectors = [(owner, key) for owner in example for key in _VECTORS if key in example[owner]]
        if vectors:
            offered[STATE] = list(vectors)
        if not offered:
            raise UserError("The robots sense nothing. Set modalities, such as ['rgb', 'depth'].")
        self._paths = settings.chosen(offered)
        self.space = spaces.Dict({k: self._box(k, v) for k, v in self.read(example).items()})

    def read(self, raw: Mapping[str, Any]) -> dict[str, np.ndarray]:
        observation = {}
        for name, paths in self._paths.items():
            values = [self._value(raw, path) for path in paths]
            observation[name] = np.concatenate(values, axis=None) if name == STATE else values[0]
        return observation

    def _value(self, raw: Any, path: _Path) -> np.ndarray:
        for key in path:
            raw = raw[key]
        value, modality = view(raw), path[-1]
        if modality in ("rgb", "normal"):
            value = value[..., :3]  # the fourth channel is opacity
        elif modality in CAMERA_MODALITIES and value.ndim == 2:
            value = value[..., None]
        if modality == "rgb":
            return value.astype(np.uint8)
        if modality.startswith("seg_"):
            return value.astype(np.int32)
        if modality.startswith("depth"):
            return np.fmin(value, self._max_depth, dtype=np.float32).clip(min=0)  # NaN is far, too
        return np.nan_to_num(value.astype(np.float32), posinf=0.0, neginf=0.0)

    def _box(self, name: str, value: np.ndarray) -> spaces.Box:
        if value.dtype.kind in "iu":
            return spaces.Box(0, np.iinfo(value.dtype).max, value.shape, value.dtype.type)
        if modality_of(name).startswith("depth"):
            return spaces.Box(0, self._max_depth, value.shape, np.float32)
        return spaces.Box(-np.inf, np.inf, value.shape, np.float32)


def _main_camera(
    settings: OmniGibsonSettings, sensors: Mapping[tuple[str, str], Mapping[str, Any]]
) -> tuple[str, str] | None:
    cameras = [place for place, readings in sensors.items() if readings.keys() & CAMERA_MODALITIES]
    matching = [place for place in cameras if (settings.camera or "eyes") in place[1]]
    if cameras and settings.camera and not matching:
        raise UserError(
            f"No camera's name holds {settings.camera!r}. Set camera to a part of one of these: "
            f"{', '.join(sensor for _, sensor in cameras)}."
        )
    return next(iter(matching or cameras), None)


def _label(sensor: str) -> str:
    """`robot0:wrist_link:Camera:0` becomes `robot0_wrist_link`. A link's second gets a number."""
    return re.sub(r"\W+", "_", re.sub(r":(Camera|Lidar):0$", "", sensor))
