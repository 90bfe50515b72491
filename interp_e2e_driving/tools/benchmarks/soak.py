"""Collects on two Ray workers while training, and reads memory, open files and disk all along."""

import argparse
import statistics
import tempfile
from typing import Any

import numpy as np

from interp_e2e_driving.tools.benchmarks import watching

_BINDINGS = (
    "train_eval.num_iterations = 1e9",
    "train_eval.num_workers = 2",
    "train_eval.collect_steps_per_iteration = 4",
    "train_eval.overlap_collection = True",
    "train_eval.replay_buffer_capacity = 5000",  # full early, so that the rest shows eviction
    "train_eval.train_checkpoint_interval = 200",
    "train_eval.log_interval = 200",
    "train_eval.eval_interval = 2000",
    "train_eval.summary_interval = 2000",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--minutes", type=float, default=30.0)
    parser.add_argument("--gin_param", action="append", default=[])


def run(args: argparse.Namespace) -> dict[str, Any]:
    bindings = [*_BINDINGS, f"train_eval.time_limit_minutes = {args.minutes}", *args.gin_param]
    with tempfile.TemporaryDirectory() as root:
        soak = watching.Run(root, "soak", "smoke.gin", bindings)
        readings, last = watching.watch(soak, every_s=2.0), soak.metrics()[-1]
    figures = {name: last[name] for name in ("GradientSteps", "EnvironmentSteps")}
    for name in ("memory_mb", "open_files", "disk_mb"):
        sixths = np.array_split([reading[name] for reading in readings], 6)
        figures[f"median_{name}_in_each_sixth"] = [round(statistics.median(s)) for s in sixths]
    return figures
