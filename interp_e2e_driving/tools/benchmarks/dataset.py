"""Training from a live replay, from a data set, and from one ten times the size."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from interp_e2e_driving.datasets.description import FILE_NAME
from interp_e2e_driving.tools.benchmarks import watching
from interp_e2e_driving.tools.benchmarks.replay import growing

_LOG_INTERVAL = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gin_file", default="quickstart.gin")
    parser.add_argument("--steps", type=int, default=100, help="of training, in each run")
    parser.add_argument("--frames", type=int, default=20_000, help="before the tenfold growth")


def run(args: argparse.Namespace) -> dict[str, Any]:
    """The data sets repeat the episodes that the live run collects."""
    with tempfile.TemporaryDirectory() as root:
        figures = {"live": _train(args, root, "live", "train_eval.initial_collect_steps = 3000")}
        collected = Path(root, "town-v0", "live", "replay_buffer")
        stores = growing(collected, Path(root, "data"), args.frames)
        for frames, store in zip((args.frames, 10 * args.frames), stores, strict=True):
            shutil.copy(collected / FILE_NAME, store.path)
            name, data = f"data_set_of_{frames}", f"train_eval.dataset_dir = {str(store.path)!r}"
            figures[name] = _train(args, root, name, data)
    return figures


def _train(args: argparse.Namespace, root: str, name: str, data: str) -> dict[str, float]:
    bindings = [
        data,
        f"train_eval.num_iterations = {args.steps}",
        f"train_eval.log_interval = {_LOG_INTERVAL}",
        "train_eval.num_eval_episodes = 0",
        "train_eval.num_images_per_summary = 0",
        "train_eval.export = False",
    ]
    training = watching.Run(root, name, args.gin_file, bindings)
    readings = watching.watch(training, every_s=0.25)
    rates = [line["train/steps_per_sec"] for line in training.metrics() if line["step"]]
    return {
        "steps_per_sec": round(statistics.median(rates), 2),
        "peak_memory_mb": round(max(reading["memory_mb"] for reading in readings)),
        f"seconds_to_step_{_LOG_INTERVAL}": round(
            min(reading["seconds"] for reading in readings if reading["is_training"]), 1
        ),
    }
