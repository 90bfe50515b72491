"""Turns ManiSkill's observations into a flat dict of arrays that nothing else shares."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.environments.maniskill import trees
from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.environments.robots import CAMERA, DEPTH, STATE, view
from interp_e2e_driving.utils.errors import UserError, unknown_name

_MILLIMETRE = np.float32(0.001)
_MAX_DEPTH_M = 32.768  # ManiSkill counts millimetres in an int16


class ObservationReader:
    def __init__(self, settings: ManiSkillSettings, example: Any) -> None:
        """`example` is any of the task's own observations."""
        self._size = settings.image_size
        offered: dict[str, Callable[[Any], np.ndarray]] = {}
        for place, camera in enumerate(_cameras(settings, example)):
            if "rgb" in settings.textures:
                offered[camera if place else CAMERA] = functools.partial(self._rgb, camera)
            if "depth" in settings.textures:
                name = f"{camera}_{DEPTH}" if place else DEPTH
                offered[name] = functools.partial(self._depth, camera)
        if settings.state or settings.obs_channels:
            offered[STATE] = _state
        self._sources = settings.chosen(offered)
        self.space = spaces.Dict({k: _box(k, rows[0]) for k, rows in self.read(example).items()})

    def read(self, raw: Any) -> trees.Arrays:
        return {name: source(raw) for name, source in self._sources.items()}

    def _rgb(self, camera: str, raw: Any) -> np.ndarray:
        return scaled(view(raw["sensor_data"][camera]["rgb"]), self._size)

    def _depth(self, camera: str, raw: Any) -> np.ndarray:
        millimetres = view(raw["sensor_data"][camera]["depth"])
        return scaled(np.maximum(millimetres, 0) * _MILLIMETRE, self._size, blend=False)


def scaled(images: np.ndarray, size: int, blend: bool = True) -> np.ndarray:
    """A copy of (N, H, W, C) images, at size × size."""
    if images.shape[1:3] == (size, size):
        return images.copy()
    import cv2

    method = cv2.INTER_AREA if blend else cv2.INTER_NEAREST
    resized = [cv2.resize(image, (size, size), interpolation=method) for image in images]
    return np.stack(resized).reshape(len(images), size, size, -1)


def _cameras(settings: ManiSkillSettings, example: Any) -> Sequence[str]:
    if not settings.textures:
        return ()
    present = list(example["sensor_data"])
    if not present:
        raise UserError(f"{settings.task} has no camera. Set rgb and depth to False.")
    for name in settings.cameras or ():
        if name not in present:
            raise unknown_name(f"camera of {settings.task}:", name, present)
    return settings.cameras or present


def _state(raw: Any) -> np.ndarray:
    if hasattr(raw, "ndim"):
        return view(raw).astype(np.float32)
    parts = raw["state"] if "state" in raw else {key: raw[key] for key in ("agent", "extra")}
    columns = [view(leaf).reshape(len(leaf), -1) for _, leaf in trees.leaves(parts)]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _box(name: str, value: np.ndarray) -> spaces.Box:
    if name == STATE:
        return spaces.Box(-np.inf, np.inf, value.shape, np.float32)
    highest = 255 if value.dtype == np.uint8 else _MAX_DEPTH_M
    return spaces.Box(0, highest, value.shape, value.dtype.type)
