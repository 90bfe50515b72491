"""Measures one part of the product, prints the figures and saves them as JSON."""

import argparse
import importlib
import json
import os
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import UserError

BENCHMARKS = {
    "town": ("interp_e2e_driving", "the embedded town's steps a second and reset time"),
    "driver": ("interp_e2e_driving", "how well the scripted driver keeps its lane"),
    "replay": ("interp_e2e_driving", "the replay's size on disk, sampling time and memory"),
    "collect": ("interp_e2e_driving", "how collection scales over workers and GPUs"),
    "import_log": ("interp_e2e_driving", "importing real logs: speed, memory, labels on points"),
    "maniskill": ("interp_e2e_driving", "what maniskill-v0 costs, and what cached resets save"),
    "step": ("perception_driving", "each model's training step, beside a matrix product's floor"),
    "perceiver": ("perception_driving", "the time of Perceiver.step on one core"),
    "returns": (
        "perception_driving",
        "driving runs' returns, beside a scripted and a random driver's",
    ),
    "dataset": ("perception_driving", "training's speed, memory and start-up on a data set"),
    "kills": ("perception_driving", "whether runs that are killed end as an unbroken one"),
    "signals": ("perception_driving", "how soon a run has saved and ended after Ctrl-C or SIGTERM"),
    "soak": ("perception_driving", "memory, open files and disk over a long run on two workers"),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "train-eval-benchmark",
        description=__doc__,
        epilog="\n".join(f"  {name:<10} {about}" for name, (_, about) in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("benchmark", choices=BENCHMARKS)
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="see BENCHMARK --help")
    chosen = parser.parse_args(argv)
    return console.run_command(lambda: _run(chosen.benchmark, chosen.flags))


def _run(name: str, flags: Sequence[str]) -> None:
    with console.quiet_imports():  # only the chosen one, since some load TensorFlow
        module = importlib.import_module(f"interp_e2e_driving.tools.benchmarks.{name}")
    parser = argparse.ArgumentParser(f"train-eval-benchmark {name}", description=module.__doc__)
    module.add_arguments(parser)
    parser.add_argument("--json", type=Path, default=Path("logs", "benchmarks", f"{name}.json"))
    args = parser.parse_args(flags)
    machine = {"platform": platform.platform(), "cores": os.cpu_count()}
    text = json.dumps({"benchmark": name, **machine, **module.run(args)}, indent=2)
    print(text)
    try:
        args.json.parent.mkdir(parents=True, exist_ok=True)
        args.json.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise UserError(f"{args.json} cannot be written: {error.strerror}. Use --json.") from None


if __name__ == "__main__":
    sys.exit(main())
