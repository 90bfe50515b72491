"""Runs the main command in a process of its own, and notes what it uses."""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from interp_e2e_driving.utils.errors import RunError

COMMAND = (sys.executable, "-m", "train_eval")


def flags(root: Path, name: str, files: Sequence[str], bindings: Sequence[str]) -> list[str]:
    places = [f"--root_dir={root}", f"--experiment_name={name}"]
    return [*places, *(f"--gin_file={f}" for f in files), *(f"--gin_param={b}" for b in bindings)]


def metrics(folder: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def watch(arguments: Sequence[str], folder: Path, every_s: float) -> list[dict[str, float]]:
    """Readings over the command and all its children. `folder` is the run's."""
    readings, started = [], time.monotonic()
    with psutil.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, OSError):  # something ended as it was read
                family = [process, *process.children(recursive=True)]
                log = folder / "metrics.jsonl"
                reading = {
                    "seconds": time.monotonic() - started,
                    "memory_mb": sum(p.memory_info().rss for p in family) / 1e6,
                    "open_files": sum(p.num_fds() for p in family),
                    "disk_mb": sum(f.stat().st_size for f in folder.rglob("*")) / 1e6,
                    "is_training": log.exists() and "train/loss" in log.read_text(),
                }
                readings.append(reading)
            time.sleep(every_s)
    if process.returncode:
        raise RunError(f"The run ended with status {process.returncode}.")
    return readings
