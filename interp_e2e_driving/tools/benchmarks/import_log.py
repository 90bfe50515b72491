"""Importing real logs: scans a second, memory on a longer log, and labels that hold points."""

import argparse
import concurrent.futures
import dataclasses
import multiprocessing
import tempfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from interp_e2e_driving.datasets import Dataset, import_log
from interp_e2e_driving.datasets.survey import NEAR_M
from interp_e2e_driving.environments.driving import keys, labels
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.recordings import Log, Scan, add_log_flags, log_choices, open_log

_WINDOW = DrivingSettings(obs_range=48, d_behind=24, lidar_bin=0.25)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--repeats", type=int, default=10, help="of the first log, for memory")
    add_log_flags(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    """Each import has a process of its own, and a temporary folder."""
    figures, choices = {}, log_choices(args)
    jobs = {str(path): (path, 1) for path in args.logs}
    if args.repeats > 1:
        jobs[f"{args.logs[0]}, {args.repeats} times"] = args.logs[0], args.repeats
    for name, (path, repeats) in jobs.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        ):
            figures[name] = pool.submit(_measure, path, choices, repeats, folder).result()
            holding, near = vehicles_with_points(Path(folder)) if repeats == 1 else (0, 0)
        if near:
            figures[name] |= {"near_vehicles": near, "share_with_points": round(holding / near, 3)}
    return figures


def vehicles_with_points(folder: Path) -> tuple[int, int]:
    """How many of the labelled vehicles within 20 m hold points, and how many there are.

    One holds points if its 3D box does in the stored scan, and its box in `objects` covers a
    pixel of the lidar image that shows an obstacle. Those that the log says to ignore are left out.
    """
    dataset = Dataset(folder, _WINDOW, ["lidar", keys.OBJECTS])
    centres, holding, near = BirdsEye.of_images(_WINDOW).pixel_centres(), 0, 0
    for episode in dataset.episodes:
        drive, read = dataset.drives[episode.span.stream], dataset.read(episode)
        assert read is not None
        for t in range(episode.span.length):
            frame = read.packed[t : t + 1].unpack()
            scan = drive.scan(episode.span.start + t, (), points=False)
            ids = [o.track_id + 1 for o in scan.labels or () if not o.ignore]
            rows = frame["observation/objects"][0]
            rows = rows[np.isin(rows[:, keys.VEHICLE_ID], ids) & (rows[:, keys.OBJECT_CLASS] == 0)]
            rows = rows[np.hypot(*rows[:, keys.VEHICLE_BOX][:, :2].T) <= NEAR_M]
            obstacles = centres[frame["observation/lidar"][0, ..., 1] > 0]
            raised = np.column_stack([obstacles, np.ones(len(obstacles))])
            shown = labels.lidar_hits(rows[:, keys.VEHICLE_BOX], raised) > 0
            holding += int((shown & (rows[:, keys.VEHICLE_LIDAR_HITS] > 0)).sum())
            near += len(rows)
    return holding, near


class _Repeated(Log):
    """A log played again and again, read from its files each time. It notes time and memory."""

    def __init__(self, log: Log, repeats: int) -> None:
        for name in ("path", "format", "name", "rig", "has_labels", "continuous", "pose_source"):
            setattr(self, name, getattr(log, name))
        self._log, self._repeats = log, repeats
        self.clocks: dict[int, tuple[float, float]] = {}
        self.peak_bytes = 0

    def __len__(self) -> int:
        return len(self._log) * self._repeats

    def scans(self, start: int = 0, cameras: Collection[str] | None = None) -> Iterator[Scan]:
        laps, start = divmod(start, len(self._log))
        for lap in range(laps, self._repeats):
            for scan in self._log.scans(start if lap == laps else 0, cameras):
                index = scan.index + lap * len(self._log)
                self.clocks[index] = time.perf_counter(), time.process_time()
                self.peak_bytes = max(self.peak_bytes, psutil.Process().memory_info().rss)
                yield dataclasses.replace(scan, index=index)


def _measure(path: Path, choices: dict[str, Any], repeats: int, folder: str) -> dict[str, Any]:
    log = _Repeated(open_log(path, **choices), repeats)
    import_log(log, folder, choices)
    figures = {"format": log.format, "scans": len(log), "poses": log.pose_source}
    if len(log) > 2:  # the first scan loads the compiled code
        wall, cpu = np.subtract(log.clocks[len(log) - 1], log.clocks[1]) / (len(log) - 2)
        figures |= {"scans_per_sec": round(1 / wall, 1), "cpu_ms_per_scan": round(1000 * cpu, 1)}
    return figures | {"peak_memory_mb": round(log.peak_bytes / 1e6)}
