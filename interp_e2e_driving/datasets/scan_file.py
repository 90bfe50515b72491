"""The file that keeps one scan whole: a zip archive, whose members docs/datasets.md lists."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np
import shapely
import zstandard

from interp_e2e_driving.recordings.scan import Label, Picture, Scan
from interp_e2e_driving.utils.records import DamagedError, replace_file

_FACTS, _POINTS, _CAMERAS = "scan.json", "points.zst", "cameras/"
_POINT_BYTES = 16


def write_scan(path: Path, scan: Scan) -> None:
    facts = {
        "index": scan.index,
        "time": scan.time,
        "axes": scan.axes,
        "pose": scan.pose,
        "labels": scan.labels and [dataclasses.astuple(label) for label in scan.labels],
        "labelled": None if scan.labelled is None else scan.labelled.wkb_hex,
        "roads": scan.roads,
    }
    # Like bytes of neighbouring points are alike, so they are compressed side by side.
    planes = np.ascontiguousarray(scan.points, "<f4").view(np.uint8).T.tobytes()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        members = {
            _FACTS: json.dumps(facts, default=lambda array: array.tolist()).encode(),
            _POINTS: zstandard.compress(planes, level=1),
            **{_CAMERAS + name: _encoded(picture) for name, picture in scan.images.items()},
        }
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)  # undated, so that imports repeat
    replace_file(path, content.getvalue())


def read_scan(path: Path, cameras: Collection[str] | None = None, points: bool = True) -> Scan:
    """With pictures from `cameras` (None: all). Without `points` it has none, and is quick."""
    try:
        with zipfile.ZipFile(path) as archive:
            facts = json.loads(archive.read(_FACTS))
            planes = zstandard.decompress(archive.read(_POINTS)) if points else b""
            held = [n.removeprefix(_CAMERAS) for n in archive.namelist() if n.startswith(_CAMERAS)]
            images = {
                name: Picture(archive.read(_CAMERAS + name), f"A picture in {path}")
                for name in held
                if cameras is None or name in cameras
            }
    except (OSError, EOFError, KeyError, ValueError, NotImplementedError, zipfile.BadZipFile):
        raise DamagedError(
            f"{path} is missing or damaged. Delete {path.parents[1]}, and import its log again."
        ) from None
    rows = np.frombuffer(planes, np.uint8).reshape(_POINT_BYTES, -1).T
    pose, labels, labelled, roads = (facts[key] for key in ("pose", "labels", "labelled", "roads"))
    return Scan(
        facts["index"],
        facts["time"],
        rows.copy().view("<f4"),
        axes=np.array(facts["axes"]),
        pose=None if pose is None else np.array(pose),
        images=images,
        labels=None if labels is None else tuple(label_of_row(*row) for row in labels),
        labelled=None if labelled is None else shapely.from_wkb(labelled),
        roads=None if roads is None else tuple(np.reshape(road, (-1, 3)) for road in roads),
    )


def checksums(path: Path) -> bytes:
    """Of the file's members, from its index alone."""
    with zipfile.ZipFile(path) as archive:
        return repr([(member.filename, member.CRC) for member in archive.infolist()]).encode()


def label_of_row(
    category: str, centre: list, size: list, yaw: float, track: int, ignore: bool
) -> Label:
    """From `dataclasses.astuple(label)` as JSON gives it back."""
    return Label(category, tuple(centre), tuple(size), yaw, track, ignore)


def _encoded(picture: Picture) -> bytes:
    if picture.encoded is not None:
        return picture.encoded
    return cv2.imencode(".png", picture.pixels[..., ::-1])[1].tobytes()
