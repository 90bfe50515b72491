"""Copies a log into a data set, a scan at a time, so that a killed import can go on."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from interp_e2e_driving.datasets import drives, scan_file
from interp_e2e_driving.datasets.description import FILE_NAME
from interp_e2e_driving.datasets.drives import DRIVES, FINISHED, STARTED, StoredDrive, scan_path
from interp_e2e_driving.datasets.survey import Survey
from interp_e2e_driving.environments.driving.rig import Rig
from interp_e2e_driving.recordings import Log, Scan
from interp_e2e_driving.utils.console import progress_bar
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.records import DamagedError, read_record, write_record

_LOG = logging.getLogger(__name__)
_LOCK = ".lock"
_BOUND_WIDTH = 256  # px


def import_log(
    log: Log, dataset: str | os.PathLike, choices: Mapping[str, Any] | None = None
) -> StoredDrive:
    """Adds the log's drive to a new or an imported data set. Only a finished drive can be read.

    `choices` are those that the log was opened with. An import goes on only with the same ones.
    """
    folder = Path(dataset).expanduser().resolve()
    _check_target(log.path.resolve(), folder)
    source = _source(log, choices or {})
    with _claim(folder):
        drive = _home(folder, log.name, source)
        if (drive / FINISHED).exists():
            _LOG.info("This drive is in the data set already.")
        else:
            try:
                _copy(log, drive, source)
            except OSError as error:
                raise RunError(
                    f"The import into {folder} failed: {error}. Mend that and run the same "
                    "command again; it goes on where it stopped."
                ) from None
        if not (folder / FILE_NAME).exists():
            write_record(folder / FILE_NAME, drives.FORMAT_VERSION, {"rig": _for_models(log.rig)})
    return StoredDrive(drive)


def _for_models(rig: Rig) -> dict[str, Any]:
    """The rig that binding the data set's folder gives: with pictures that a model can take."""
    heights = [16 * max(1, round(_BOUND_WIDTH * c.height / c.width / 16)) for c in rig.cameras]
    small = [c.resized(_BOUND_WIDTH, h) for c, h in zip(rig.cameras, heights, strict=True)]
    return dataclasses.replace(rig, cameras=tuple(small)).to_json()


def _check_target(log: Path, folder: Path) -> None:
    if folder.is_relative_to(log):
        raise UserError(
            f"{folder} lies in the log, which is never written to. Choose a new folder."
        )
    held = {path.name for path in folder.glob("*") if not path.name.startswith(".")}
    just_begun = held == {DRIVES} and not any(folder.glob(f"{DRIVES}/*/[!.]*"))
    if folder.is_file() or (held and not just_begun and not drives.is_imported(folder)):
        raise UserError(
            f"{folder} holds something else than imported drives. Choose a new folder; "
            "train_eval.dataset_dir takes a list of several."
        )


@contextlib.contextmanager
def _claim(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / _LOCK, timeout=0)
    try:
        (folder / DRIVES).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise UserError(
            f"Another import is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise UserError(f"{folder} cannot be written: {error.strerror}. Choose another.") from None
    try:
        yield
    finally:
        lock.release()


def _source(log: Log, choices: Mapping[str, Any]) -> dict[str, Any]:
    """What tells this drive from others, wherever it lies, and the way in which it is read."""
    first = next(iter(log.scans(cameras=())), None)
    if first is None:
        raise UserError(f"{log.path} holds no scan. Give a log with lidar points.")
    content = first.points.tobytes() + repr(float(first.time)).encode()
    names = ("format", "has_labels", "has_roads", "continuous", "pose_source")
    source = {
        "first_scan": hashlib.sha256(content).hexdigest()[:12],
        "scans": len(log),
        **{name: getattr(log, name) for name in names},
        "rig": log.rig.to_json(),
        # The others say where the drive and its files are, or show in the rig and the poses.
        "choices": {k: choices[k] for k in ("poses", "rate") if choices.get(k) is not None},
    }
    return json.loads(json.dumps(source))


def _home(folder: Path, name: str, source: Mapping[str, Any]) -> Path:
    """The drive's folder: where an earlier import put it, or a new one."""
    for path in (*folder.glob(f"{DRIVES}/*/{FINISHED}"), *folder.glob(f"{DRIVES}/*/{STARTED}")):
        earlier = read_record(path, drives.DRIVE_VERSION)
        if earlier.get("first_scan") != source["first_scan"]:
            continue
        changed = ", ".join(key for key, value in source.items() if earlier.get(key) != value)
        if changed and path.name == FINISHED:
            raise UserError(
                f"{path.parent} holds this drive already, but these differ: {changed}. To import "
                "it anew, delete that folder, or choose another data set."
            )
        if changed:
            _LOG.info("Starting over, since these have changed: %s.", changed)
            shutil.rmtree(path.parent)
        return path.parent
    name = re.sub(r"[^\w.-]+", "_", name).strip(".")[:60] or "drive"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for n in names if not any((path := folder / DRIVES / n).glob("[!.]*")))


def _copy(log: Log, drive: Path, source: Mapping[str, Any]) -> None:
    drive.mkdir(exist_ok=True)
    write_record(drive / STARTED, drives.DRIVE_VERSION, source)
    scan_path(drive, 0).parent.mkdir(exist_ok=True)
    survey, digest, count = Survey(log), hashlib.sha256(), 0
    with progress_bar("Importing", len(log)) as bar:
        for scan in _stored_as_read(log, drive):
            survey.add(scan)
            digest.update(scan_file.checksums(scan_path(drive, scan.index)))
            count += 1
            bar.update()
    if count != len(log):
        raise UserError(f"{log.path} ends after {count} of its {len(log)} scans. Restore it.")
    found = {
        "log": str(log.path.resolve()),
        "digest": digest.hexdigest(),
        "period": survey.period,
        "starts": survey.starts,
        "origin": survey.origin or [0.0, 0.0, 0.0],
        "shown": survey.shown,
        "summary": survey.summary(),
        "warnings": list(survey.warnings()),
    }
    write_record(drive / FINISHED, drives.DRIVE_VERSION, {**source, **found})
    (drive / STARTED).unlink()


def _stored_as_read(log: Log, drive: Path) -> Iterator[Scan]:
    """Every scan, once it is on disk. Those of an earlier try are not read from the log again."""
    done = _sound_scans(log, drive)
    if done:
        _LOG.info("Going on from scan %d of %d.", done, len(log))
    for index in range(done):
        yield scan_file.read_scan(scan_path(drive, index))
    for scan in log.scans(done) if done < len(log) else ():
        for picture in scan.images.values():
            _ = picture.pixels  # a damaged one is refused now, and not in the middle of training
        scan_file.write_scan(scan_path(drive, scan.index), scan)
        yield scan


def _sound_scans(log: Log, drive: Path) -> int:
    """How many scans an earlier try stored whole. None count if the log's last one has changed."""
    done, last = 0, None
    with contextlib.suppress(DamagedError):
        while done < len(log):
            last, done = scan_file.read_scan(scan_path(drive, done)), done + 1
    if last is None:
        return 0
    now = next(iter(log.scans(last.index, cameras=())))
    return done if np.array_equal(now.points, last.points) and now.labels == last.labels else 0
