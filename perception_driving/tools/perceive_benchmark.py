"""Times perceive.py, with its video and scores, and watches its memory over a repeated log."""

import argparse
import dataclasses
import tempfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import psutil

from interp_e2e_driving.datasets import open_recording
from interp_e2e_driving.recordings import Log, Scan, add_log_flags, log_choices
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError
from perception_driving.tools.perceive.frames import Frame, ScanSource
from perception_driving.tools.perceive.running import perceive

_WARM_UP_SCANS = 10
_PAUSE_S = 10.0


class Repeated(Log):
    """A log that is read again and again, with a pause and other objects each time."""

    def __init__(self, log: Log, times: int) -> None:
        self.path, self.format, self.name, self.rig = log.path, log.format, log.name, log.rig
        self.continuous, self.pose_source = log.continuous, log.pose_source
        self._log, self._times = log, times

    def __len__(self) -> int:
        return self._times * len(self._log)

    def scans(self, start: int = 0, cameras: Collection[str] | None = None) -> Iterator[Scan]:
        index, end, free_id = 0, None, 0
        for _ in range(self._times):
            delay, first_id = None, free_id
            for scan in self._log.scans(cameras=cameras):
                if delay is None:
                    delay = 0.0 if end is None else end + _PAUSE_S - scan.time
                labels = scan.labels and tuple(
                    dataclasses.replace(o, track_id=o.track_id + first_id) for o in scan.labels
                )
                end = scan.time + delay
                free_id = max([free_id, *(label.track_id + 1 for label in labels or ())])
                if index >= start:
                    yield dataclasses.replace(scan, index=index, time=end, labels=labels)
                index += 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a perception run's folder")
    parser.add_argument("log", help="such as KITTI's raw drive 0005, with --poses=lidar")
    parser.add_argument("--repeat", type=int, default=10, help="how often the log is read")
    add_log_flags(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    log = open_recording(args.log, **log_choices(args))
    if len(log) <= _WARM_UP_SCANS + 1:
        raise UserError(
            f"{args.log} has only {len(log)} scans, too few to time. Give a longer one."
        )
    repeated, process = (
        Repeated(log, checks.whole("--repeat", args.repeat, 1, 1000)),
        psutil.Process(),
    )
    clocks, memory_mb = [], []

    def note(frame: Frame) -> None:
        if (done := frame.index + 1) in (_WARM_UP_SCANS, len(repeated)):
            family = [process, *process.children()]  # ffmpeg is one
            clocks.append((time.monotonic(), sum(sum(p.cpu_times()[:2]) for p in family)))
        if done % len(log) == 0:
            memory_mb.append(round(process.memory_info().rss / 1e6))

    with tempfile.TemporaryDirectory() as out:
        perceive(args.model, ScanSource(repeated), Path(out), after_frame=note)
    (started, cpu_before), (ended, cpu_after) = clocks
    timed = len(repeated) - _WARM_UP_SCANS
    return {
        "log": log.name,
        "poses": log.pose_source,
        "scans": len(repeated),
        "scans_a_second": round(timed / (ended - started), 1),
        "cpu_ms_a_scan": round(1000 * (cpu_after - cpu_before) / timed, 1),
        "memory_mb_after_each_pass": memory_mb,
    }
