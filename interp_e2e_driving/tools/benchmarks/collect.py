"""How collection scales over workers and GPUs, for any simulator."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from interp_e2e_driving.collection import (
    RANDOM,
    Collector,
    Pool,
    PoolSettings,
    WorkerPolicy,
    open_pool,
)
from interp_e2e_driving.collection.seeds import MAX_WORKERS
from interp_e2e_driving.environments.driving.scripted import SCRIPTED_FACTORY
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.simulators import find_simulator
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.tools.benchmarks import watching
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import RunError, UserError

SCRIPTED = WorkerPolicy(SCRIPTED_FACTORY)
_REPLAY_FRAMES = 5000
_RATE = "collect/steps_per_sec"
_CLOCKS = ("steps", "step_seconds", "resets", "reset_seconds")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--env", default="town-v0", help="any environment id, or module:id")
    add("--env_kwargs", type=json.loads, default={}, help="its settings, as a JSON object")
    add("--python", help="another interpreter to run the simulator in")
    add("--policy", help="random, scripted or module:callable (default: scripted when driving)")
    add(
        "--layouts",
        type=json.loads,
        default=[0, 1, 2],
        help='a JSON list of Ray worker counts (0 is no Ray) or {"gpus": 3, "envs_per_gpu": 2}',
    )
    add("--seconds", type=float, default=20.0, help="of timed collection for each layout")
    add(
        "--first_steps",
        type=int,
        help="instead, run quickstart.gin with each layout, and time a first collection this long",
    )
    add("--gin_param", action="append", default=[], help="a binding for those runs")
    add("--repeats", type=int, default=1, help="of those runs, in turns; the medians count")
    add(
        "--start_timeout_s",
        type=float,
        default=PoolSettings.start_timeout_s,
        help="for a simulator to start, and for each reset",
    )
    add("--ray_address", help="a cluster to join, instead of a private one")
    add("--logical_gpus", type=int, help="GPUs that the private cluster claims to have")
    add("--plot", type=Path, default=Path("logs/benchmarks/collect.png"), help="the file to draw")


def run(args: argparse.Namespace) -> dict[str, Any]:
    if not isinstance(args.layouts, list) or not args.layouts:
        raise UserError("--layouts takes a JSON list, such as '[0, 1, 2]'.")
    if not isinstance(args.env_kwargs, dict):
        raise UserError('--env_kwargs takes a JSON object, such as \'{"town": "Town03.xodr"}\'.')
    if args.first_steps is not None:
        return _first_collections(args)
    if args.gin_param or args.repeats != 1:
        raise UserError("--gin_param and --repeats go with --first_steps.")
    simulator, kwargs = find_simulator(args.env), dict(args.env_kwargs)
    batch_size = kwargs.pop("num_envs", 1) if simulator.batched else 1
    recipe = EnvRecipe(
        args.env,
        kwargs,
        python=args.python,
        own_process=simulator.own_process,
        batch_size=checks.whole("num_envs", batch_size, 1, MAX_WORKERS),
    )
    policy = _policy(args)
    layouts = [_settings(layout, args) for layout in args.layouts]
    rows = [_measure(recipe, settings, policy, args.seconds) for settings in layouts]
    _compare(rows)
    _draw(rows, args.env, args.plot)
    return {"env": args.env, "env_kwargs": args.env_kwargs, "layouts": rows, "plot": str(args.plot)}


def _first_collections(args: argparse.Namespace) -> dict[str, Any]:
    """The rate that the main command reports, with all that an ordinary run does around it."""
    if args.env != "town-v0" or args.env_kwargs or args.python or args.policy:
        raise UserError("--first_steps runs quickstart.gin. Change that with --gin_param.")
    steps = checks.whole("--first_steps", args.first_steps, 1, 10**9)
    layouts = [_settings(layout, args) for layout in args.layouts]
    turns = [
        [_first_collection(settings, steps, args.gin_param) for settings in layouts]
        for _ in range(checks.whole("--repeats", args.repeats, 1, 100))
    ]
    rows = [
        {
            "num_workers": settings.num_workers,
            **{name: statistics.median(each[name] for each in runs) for name in runs[0]},
            "steps_per_s_of_each_run": [each["steps_per_s"] for each in runs],
        }
        for settings, runs in zip(layouts, zip(*turns, strict=True), strict=True)
    ]
    _compare(rows)
    return {"first_steps": steps, "gin_param": args.gin_param, "layouts": rows}


def _first_collection(settings: PoolSettings, steps: int, more: list[str]) -> dict[str, float]:
    values = asdict(settings) | {"initial_collect_steps": steps, "num_iterations": 0}
    values |= {"export": False, "time_limit_minutes": None}
    bindings = [f"train_eval.{name} = {value!r}" for name, value in values.items()]
    with tempfile.TemporaryDirectory() as root:
        run = watching.Run(root, "collect", "quickstart.gin", [*bindings, *more])
        started = time.perf_counter()
        # Not `watching.watch`, whose readings would take a share of a core.
        if status := subprocess.run(run.command, stdout=subprocess.DEVNULL).returncode:
            raise RunError(f"The run ended with status {status}.")
        seconds = time.perf_counter() - started
        rates = [line[_RATE] for line in run.metrics() if _RATE in line]
    if not rates:
        raise UserError("The run collected nothing in the town. Check --gin_param.")
    return {"steps_per_s": rates[0], "whole_command_s": seconds}


def _policy(args: argparse.Namespace) -> WorkerPolicy:
    name = args.policy or ("scripted" if find_simulator(args.env).drives else "random")
    return {"random": RANDOM, "scripted": SCRIPTED}.get(name) or WorkerPolicy(name)


def _settings(layout: Any, args: argparse.Namespace) -> PoolSettings:
    timeout = {"start_timeout_s": args.start_timeout_s}
    on_ray = {"ray_address": args.ray_address, "num_gpus": args.logical_gpus, **timeout}
    match layout:
        case 0:
            return PoolSettings(**timeout)
        case int(workers):
            return PoolSettings(num_workers=workers, **on_ray)
        case {"gpus": int(gpus), "envs_per_gpu": int(each)} if gpus > 0:
            return PoolSettings(num_workers=gpus * each, envs_per_gpu=each, **on_ray)
    raise UserError(
        f'A layout is a number of workers or {{"gpus": 3, "envs_per_gpu": 2}}, not {layout!r}.'
    )


class _Stopwatch:
    """Starts once every worker has delivered steps, so that start-up and compiling stay out."""

    def __init__(self, pool: Pool, seconds: float) -> None:
        self.started_at: float | None = None
        self.elapsed_s, self.steps = 0.0, 0
        self._pool, self._seconds = pool, seconds
        self._times_at_start: list[dict[str, float]] = []

    def count(self, steps: int) -> None:
        if self.started_at is not None:
            self.elapsed_s = time.perf_counter() - self.started_at
            self.steps += steps
            return
        times = [self._pool.times(worker) for worker in range(self._pool.settings.size)]
        if all(times):
            self.started_at, self._times_at_start = time.perf_counter(), times

    def is_over(self) -> bool:
        return self.elapsed_s >= self._seconds

    def worker_figures(self, worker: int) -> dict[str, Any]:
        now, before = self._pool.times(worker), self._times_at_start[worker]
        if self._pool.restarts[worker]:  # its clocks began again
            before = {}
        spent = {name: now.get(name, 0) - before.get(name, 0) for name in _CLOCKS}
        return {
            "steps": spent["steps"],
            "mean_step_ms": 1e3 * spent["step_seconds"] / spent["steps"]
            if spent["steps"]
            else None,
            "total_step_s": spent["step_seconds"],
            "resets": spent["resets"],
            "total_reset_s": spent["reset_seconds"],
            "restarts": self._pool.restarts[worker],
        }


def _measure(
    recipe: EnvRecipe, settings: PoolSettings, policy: WorkerPolicy, seconds: float
) -> dict[str, Any]:
    opened_at = time.perf_counter()
    with open_pool(recipe, settings) as pool, tempfile.TemporaryDirectory() as folder:
        watch = _Stopwatch(pool, seconds)
        collector = Collector(pool, ReplayStore(folder, _REPLAY_FRAMES), seed=0)
        collector.collect(sys.maxsize, policy, watch.count, watch.is_over)
        assert watch.started_at is not None
        each = settings.envs_per_gpu
        return {
            "num_workers": settings.num_workers,
            "gpus": settings.num_workers // each if each else 0,
            "envs_per_gpu": each,
            "startup_s": watch.started_at - opened_at,
            "steps": watch.steps,
            "steps_per_s": watch.steps / watch.elapsed_s,
            "workers": [watch.worker_figures(worker) for worker in range(settings.size)],
        }


def _compare(rows: list[dict[str, Any]]) -> None:
    """Adds each layout's rate against no Ray and against one Ray worker, where those ran."""
    rates = {row["num_workers"]: row["steps_per_s"] for row in rows}
    for row in rows:
        if 0 in rates:
            row["times_no_ray"] = row["steps_per_s"] / rates[0]
        if 1 in rates and row["num_workers"]:
            row["times_one_worker"] = row["steps_per_s"] / rates[1]
            row["fraction_of_linear"] = row["times_one_worker"] / row["num_workers"]


def _label(row: dict[str, Any]) -> str:
    if row["gpus"]:
        return f"{row['gpus']} GPU × {row['envs_per_gpu']}"
    return f"{row['num_workers']} on Ray" if row["num_workers"] else "no Ray"


def _draw(rows: list[dict[str, Any]], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(14, 3.6), layout="constrained")
    figure.suptitle(title)
    rate, mean, total, startup = figure.subplots(1, 4)
    places = range(len(rows))
    for axes, key, name in (
        (rate, "steps_per_s", "Steps a second, overall"),
        (startup, "startup_s", "Start-up (s)"),
    ):
        axes.bar_label(axes.bar(places, [row[key] for row in rows]), fmt="%.1f")
        axes.set_title(name)
    for axes, key, name in (
        (mean, "mean_step_ms", "Mean step time of each worker (ms)"),
        (total, "total_step_s", "Total step time of each worker (s)"),
    ):
        for place, row in enumerate(rows):
            width = 0.8 / len(row["workers"])
            lefts = [place - 0.4 + i * width for i in range(len(row["workers"]))]
            heights = [worker[key] or 0 for worker in row["workers"]]
            axes.bar(lefts, heights, 0.9 * width, align="edge", color="C0")
        axes.set_title(name)
    for axes in figure.axes:
        axes.margins(y=0.1)
        axes.set_xticks(places, [_label(row) for row in rows])
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
