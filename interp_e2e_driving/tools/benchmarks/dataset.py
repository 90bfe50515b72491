"""Training from a live replay, from a data set, and from one ten times the size."""

import argparse
import itertools
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from interp_e2e_driving.datasets.description import FILE_NAME
from interp_e2e_driving.replay import PackedFrames, ReplayStore
from interp_e2e_driving.tools.benchmarks import watching

_LOG_INTERVAL = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gin_file", default="quickstart.gin")
    parser.add_argument("--steps", type=int, default=100, help="of training, in each run")
    parser.add_argument("--frames", type=int, default=20_000, help="before the tenfold growth")


def run(args: argparse.Namespace) -> dict[str, Any]:
    """The data sets repeat the episodes that the live run collects."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        figures = {"live": _train(args, root, "live", "train_eval.initial_collect_steps = 3000")}
        replay = root / "town-v0" / "live" / "replay_buffer"
        stored = ReplayStore(replay, None, read_only=True)
        supply = itertools.cycle([PackedFrames.pack(episode) for episode in stored.episodes()])
        store = ReplayStore(root / "data", None)
        shutil.copy(replay / FILE_NAME, store.path)
        for frames in (args.frames, 10 * args.frames):
            while store.num_frames < frames:
                store.append(0, next(supply))
            store.flush()
            name = f"data_set_of_{frames}"
            figures[name] = _train(
                args, root, name, f"train_eval.dataset_dir = {str(store.path)!r}"
            )
    return figures


def _train(args: argparse.Namespace, root: Path, name: str, data: str) -> dict[str, float]:
    bindings = [
        data,
        f"train_eval.num_iterations = {args.steps}",
        f"train_eval.log_interval = {_LOG_INTERVAL}",
        "train_eval.num_eval_episodes = 0",
        "train_eval.num_images_per_summary = 0",
        "train_eval.export = False",
    ]
    folder = root / "town-v0" / name
    readings = watching.watch(watching.flags(root, name, [args.gin_file], bindings), folder, 0.25)
    rates = [line["train/steps_per_sec"] for line in watching.metrics(folder) if line["step"]]
    return {
        "steps_per_sec": round(statistics.median(rates), 2),
        "peak_memory_mb": round(max(reading["memory_mb"] for reading in readings)),
        f"seconds_to_step_{_LOG_INTERVAL}": round(
            min(reading["seconds"] for reading in readings if reading["is_training"]), 1
        ),
    }
