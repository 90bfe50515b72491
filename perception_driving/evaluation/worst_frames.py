"""Keeps the frames in which a model missed or invented the most vehicles."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from interp_e2e_driving.outputs import evaluation_files as files
from interp_e2e_driving.utils.records import write_record
from perception_driving.evaluation.drives import Drive
from perception_driving.evaluation.pictures import Painter

_KEPT = 6


class WorstFrames:
    """At most one an episode, since a bad frame's neighbours show the same scene."""

    def __init__(self, painter: Painter) -> None:
        self._painter = painter
        self._worst: list[tuple[dict[str, Any], np.ndarray]] = []

    def add(self, drive: Drive, faults: np.ndarray) -> None:
        """`faults` is (T, 2): each frame's missed vehicles and false tracks."""
        t = int(faults.sum(1).argmax())
        missed, false = faults[t].tolist()
        if missed + false:
            about = {"episode": drive.number, "frame": t, "missed": missed, "false": false}
            self._worst.append((about, self._painter.overview(drive, t, compared=True)))
            self._worst.sort(key=lambda kept: -kept[0]["missed"] - kept[0]["false"])
            del self._worst[_KEPT:]

    def write(self, folder: Path) -> None:
        for rank, (_, picture) in enumerate(self._worst):
            Image.fromarray(picture).save(
                folder / files.worst_frame_picture(rank), compress_level=1
            )
        frames = [about for about, _ in self._worst]
        write_record(folder / files.WORST_FRAMES, files.FORMAT_VERSION, {"frames": frames})
