"""Videos of a batch, written frame by frame so that their length costs no memory."""

import contextlib
import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving.environments.maniskill.trees import Arrays
from interp_e2e_driving.utils.errors import UserError

_LINES_PER_TILE = 18


def tiled(pictures: np.ndarray) -> np.ndarray:
    """(N, H, W, 3) pictures as one, row by row in a grid that is about square."""
    count, height, width, _ = pictures.shape
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    grid = np.zeros((rows * columns, height, width, 3), np.uint8)
    grid[:count] = pictures
    grid = grid.reshape(rows, columns, height, width, 3).swapaxes(1, 2)
    return grid.reshape(rows * height, columns * width, 3)


def write_on(pictures: np.ndarray, facts: Arrays) -> None:
    """Writes each environment's single values on its picture."""
    import cv2

    line = pictures.shape[1] / _LINES_PER_TILE
    shown = {name: values for name, values in facts.items() if values.ndim == 1}
    for row, picture in enumerate(pictures):
        for number, (name, values) in enumerate(shown.items(), 1):
            text = f"{name}: {values[row]:{'.3f' if values.dtype.kind == 'f' else ''}}"
            place, font = (3, round(number * line)), cv2.FONT_HERSHEY_SIMPLEX
            for shift, shade in ((1, 0), (0, 255)):  # a shadow keeps it legible on white
                at = (place[0] + shift, place[1] + shift)
                cv2.putText(picture, text, at, font, line / 36, (shade,) * 3, 1, cv2.LINE_AA)


class VideoFiles:
    """Writes `<folder>/seed_<seed>/<number>.mp4`, and never replaces a file."""

    def __init__(self) -> None:
        self._writer: Any = None

    def add(self, frame: np.ndarray, folder: str, seed: int, fps: float) -> None:
        """Appends a frame. The other arguments matter when it is a video's first."""
        import cv2

        if self._writer is None:
            path = _claim(Path(folder).expanduser() / f"seed_{seed}")
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            self._writer = cv2.VideoWriter(str(path), codec, fps, frame.shape[1::-1])
            if not self._writer.isOpened():
                self._writer = None
                raise UserError(f"OpenCV cannot write {path}. Lower video_size or video_max_envs.")
        self._writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))

    def finish(self) -> None:
        if self._writer is not None:
            self._writer.release()
            self._writer = None


def _claim(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count():
            path = folder / f"{number}.mp4"
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
    except OSError as error:
        raise UserError(
            f"{folder} cannot be written: {error.strerror}. Change video_dir."
        ) from None
    return path
