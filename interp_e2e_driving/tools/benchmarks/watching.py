"""Runs the main command in a process of its own, and notes what it uses."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import psutil

from interp_e2e_driving.utils.errors import RunError
from interp_e2e_driving.utils.records import read_steps


class Run:
    """A run in the embedded town."""

    def __init__(self, root: str | Path, name: str, gin_file: str, bindings: Sequence[str]) -> None:
        self.folder = Path(root, "town-v0", name)
        self.flags = [f"--root_dir={root}", f"--experiment_name={name}", f"--gin_file={gin_file}"]
        self.flags += [f"--gin_param={binding}" for binding in bindings]
        self.command = [sys.executable, "-m", "train_eval", *self.flags]

    def metrics(self) -> list[dict[str, Any]]:
        return read_steps(self.folder / "metrics.jsonl")


def run_until(run: Run, enough: Callable[[], bool]) -> None:
    """Starts it, and ends it once there is `enough`."""
    with psutil.Popen(run.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not enough():
                if process.poll() is not None:
                    raise RunError(f"The run ended early, with status {process.returncode}.")
                time.sleep(1)
        finally:
            if process.poll() is None:
                process.kill()


def watch(run: Run, every_s: float) -> list[dict[str, float]]:
    """Runs it to its end. Returns readings over the command and all its children."""
    readings, started = [], time.monotonic()
    with psutil.Popen(run.command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, OSError):  # something ended as it was read
                family = [process, *process.children(recursive=True)]
                reading = {
                    "seconds": time.monotonic() - started,
                    "memory_mb": sum(p.memory_info().rss for p in family) / 1e6,
                    "open_files": sum(p.num_fds() for p in family),
                    "disk_mb": sum(f.stat().st_size for f in run.folder.rglob("*")) / 1e6,
                    "is_training": any("train/loss" in line for line in run.metrics()),
                }
                readings.append(reading)
            time.sleep(every_s)
    if process.returncode:
        raise RunError(f"The run ended with status {process.returncode}.")
    return readings
