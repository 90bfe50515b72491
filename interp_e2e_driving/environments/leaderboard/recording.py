"""Keeps what the report shows of a drive: the ego's path, and a clip of each infraction."""

import functools
import io
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from interp_e2e_driving.environments.leaderboard.state import Drive

_FRAME_S = 0.2
_FRAMES_BEFORE, _FRAMES_AFTER = 15, 5
_PATH_STEP_M = 2.0

Picture = Callable[[], np.ndarray]


class Recording:
    """Pictures are rendered only once an infraction needs them."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._path = [drive.snapshot.ego_box[:2]]
        self._recent: deque[Picture] = deque(maxlen=_FRAMES_BEFORE)
        self._every = max(round(_FRAME_S / (drive.dt * drive.settings.action_repeat)), 1)
        self._calls = self._seen = 0
        self._open: dict[int, tuple[list[Picture], int]] = {}  # by infraction: frames, and how many
        self._clips: dict[int, bytes] = {}

    def watch(self) -> None:
        """Call it after each action."""
        drive = self._drive
        if np.abs(drive.snapshot.ego_box[:2] - self._path[-1]).max() > _PATH_STEP_M:
            self._path.append(drive.snapshot.ego_box[:2])
        fresh, self._seen = range(self._seen, len(drive.infractions)), len(drive.infractions)
        self._calls += 1
        if not drive.settings.chase_camera or (self._calls % self._every and not fresh):
            return
        self._recent.append(functools.cache(drive.world.chase_view()))  # clips may share it
        for number, (frames, wanted) in list(self._open.items()):
            frames.append(self._recent[-1])
            if len(frames) >= wanted:
                self._close(number)
        self._open |= {n: (list(self._recent), len(self._recent) + _FRAMES_AFTER) for n in fresh}

    def finish(self) -> dict[str, Any]:
        """`path`, as (x, y) pairs, and `infractions`, each with a `clip`: WebP bytes or None."""
        for number in list(self._open):
            self._close(number)
        path = np.array([*self._path, self._drive.snapshot.ego_box[:2]]).round(1).tolist()
        found = enumerate(self._drive.infractions)
        return {
            "path": path,
            "infractions": [vars(x) | {"clip": self._clips.get(n)} for n, x in found],
        }

    def _close(self, number: int) -> None:
        first, *rest = (Image.fromarray(picture()) for picture in self._open.pop(number)[0])
        drive, out = self._drive, io.BytesIO()
        delay_ms = round(1000 * self._every * drive.dt * drive.settings.action_repeat)
        first.save(out, "WEBP", save_all=True, append_images=rest, duration=delay_ms, quality=45)
        self._clips[number] = out.getvalue()
