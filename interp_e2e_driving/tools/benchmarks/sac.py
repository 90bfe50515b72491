"""pendulum.gin's steps a second, beside those of Stable-Baselines3's SAC."""

import argparse
import importlib.util
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from interp_e2e_driving.tools.benchmarks import watching
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

_FIRST_STEPS = 1000  # of random actions, as in pendulum.gin
_PARTS = 5  # the first holds the start-up, and the median of the others counts
# Our critics read the observation through a layer of their own, so they have three.
_LAYERS = {"same_sizes": {"pi": [256] * 2, "qf": [256] * 3}, "its_default_sizes": [256] * 2}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--steps", type=int, default=1500, help="each with one update")


def run(args: argparse.Namespace) -> dict[str, Any]:
    part = checks.whole("--steps", args.steps, _PARTS, 10**6) // _PARTS
    if importlib.util.find_spec("stable_baselines3") is None:
        raise UserError("This needs Stable-Baselines3. Install stable-baselines3 with pip.")
    ours = _ours(part)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        theirs = {name: process.submit(_theirs, part, x).result() for name, x in _LAYERS.items()}
    return {
        "steps_per_sec": {"ours": ours, **theirs},
        "ours_over": {name: round(ours / rate, 2) for name, rate in theirs.items()},
    }


def _ours(part: int) -> float:
    """The run's own length stays, and it is stopped once it has logged enough."""
    values = {"log_interval": part, "num_eval_episodes": 0, "export": False}
    with tempfile.TemporaryDirectory() as root:
        run = watching.Run(
            root, "sac", "pendulum.gin", [f"train_eval.{k}={x}" for k, x in values.items()]
        )
        run.folder = Path(root, "Pendulum-v1", "sac")
        watching.run_until(
            run, lambda: any(line["step"] >= _PARTS * part for line in run.metrics())
        )
        lines = [line for line in run.metrics() if line["step"] > part]
    return round(
        statistics.median(line["collect/steps_per_sec"] for line in lines[: _PARTS - 1]), 1
    )


def _theirs(part: int, layers: Any) -> float:
    sac = importlib.import_module("stable_baselines3").SAC
    options = {"learning_starts": _FIRST_STEPS, "policy_kwargs": {"net_arch": layers}}
    model = sac("MlpPolicy", "Pendulum-v1", batch_size=256, device="cpu", **options)
    model.learn(_FIRST_STEPS + part)
    rates = []
    for _ in range(_PARTS - 1):
        started = time.perf_counter()
        model.learn(part, reset_num_timesteps=False)
        rates.append(part / (time.perf_counter() - started))
    return round(statistics.median(rates), 1)
