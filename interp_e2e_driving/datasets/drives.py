"""The drives of an imported data set. Each is a folder of scans, and reads as the log did."""

import logging
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from interp_e2e_driving import recordings
from interp_e2e_driving.datasets import scan_file
from interp_e2e_driving.datasets.description import FILE_NAME, Town
from interp_e2e_driving.environments.driving.rig import Rig
from interp_e2e_driving.recordings import Log, Scan
from interp_e2e_driving.recordings.choices import choose
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import DamagedError, read_record

_LOG = logging.getLogger(__name__)

FORMAT_VERSION = 2  # of a dataset.json that stands for imported drives; 1 is for replay chunks
DRIVE_VERSION = 1
DRIVES = "drives"
FINISHED, STARTED = "drive.json", "import.json"


def scan_path(drive: Path, index: int) -> Path:
    return drive / "scans" / f"{index:06}.zip"


class StoredDrive(Log):
    def __init__(self, folder: Path) -> None:
        self.path, self.name = folder, folder.name
        self.record = record = read_record(folder / FINISHED, DRIVE_VERSION)
        try:
            self.format, self.rig = record["format"], Rig.from_json(record["rig"])
            self.has_labels, self.has_roads = record["has_labels"], record["has_roads"]
            self.continuous, self.pose_source = record["continuous"], record["pose_source"]
            self.starts: list[int] = record["starts"]  # the scans at which memory starts anew
            self.period: float = record["period"]  # the median seconds between scans
            self.origin = np.array(record["origin"])  # (3,) the first pose's place
            self.digest: str = record["digest"]  # of every scan's content
            self.summary: dict[str, str] = record["summary"]  # for people
            self.town = Town(self.name, f"the drive {record['first_scan']}")
            self._length: int = record["scans"]
        except KeyError as key:
            raise DamagedError(
                f"{folder / FINISHED} lacks {key}. Restore it from a copy."
            ) from None

    def __len__(self) -> int:
        return self._length

    def scans(self, start: int = 0, cameras: Collection[str] | None = None) -> Iterator[Scan]:
        return (self.scan(index, cameras) for index in range(start, len(self)))

    def scan(self, index: int, cameras: Collection[str] | None = None, points: bool = True) -> Scan:
        return scan_file.read_scan(scan_path(self.path, index), cameras, points)


def is_imported(folder: Path) -> bool:
    """Whether `import_log.py` wrote this folder, or began to."""
    if (folder / FILE_NAME).is_file():
        return read_record(folder / FILE_NAME, FORMAT_VERSION)["format_version"] == FORMAT_VERSION
    return any(folder.glob(f"{DRIVES}/*/{STARTED}")) or any(folder.glob(f"{DRIVES}/*/{FINISHED}"))


def stored_drives(folder: Path) -> list[StoredDrive]:
    """The finished drives of an imported data set, by name. There is at least one."""
    drives = [StoredDrive(path.parent) for path in sorted(folder.glob(f"{DRIVES}/*/{FINISHED}"))]
    for path in sorted(folder.glob(f"{DRIVES}/*/{STARTED}")):
        if not path.with_name(FINISHED).exists():
            unfinished = f"The import into {path.parent} has not finished"
            if not drives:
                raise UserError(f"{unfinished}. Run the same import command again.")
            _LOG.warning("%s, so that drive is left out. Run it again, or delete that.", unfinished)
    if not drives:
        raise UserError(f"{folder} holds no drive. Import one with scripts/import_log.py.")
    return drives


def open_recording(path: str | os.PathLike, **choices: Any) -> Log:
    """A log, or a drive of an imported data set, which `sequence` picks from several."""
    folder = Path(path).expanduser()
    if (folder / FINISHED).is_file() and scan_path(folder, 0).parent.is_dir():
        drives = [StoredDrive(folder)]
    elif is_imported(folder):
        drives = stored_drives(folder)
    else:
        return recordings.open_log(folder, **choices)
    if fixed := sorted(choices.keys() - {"sequence"}):
        raise UserError(f"{folder} is a data set, so --{fixed[0]} belongs to its import command.")
    by_name = {drive.name: drive for drive in drives}
    return by_name[choose(list(by_name), choices.get("sequence"), "sequence", "drives", folder)]
