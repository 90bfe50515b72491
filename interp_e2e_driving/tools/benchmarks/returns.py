"""Driving runs' collisions and returns, beside a scripted, a reckless and a random driver's."""

import argparse
import dataclasses
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gin
from matplotlib.figure import Figure

from interp_e2e_driving.collection import (
    RANDOM,
    PoolSettings,
    WorkerPolicy,
    evaluation_seed,
    open_pool,
    run_episodes,
)
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.loaders import load_environments
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving.scripted import SCRIPTED_FACTORY
from interp_e2e_driving.outputs.metrics import episode_scalars
from interp_e2e_driving.outputs.report.scores import span
from interp_e2e_driving.outputs.report.stored import read_settings
from interp_e2e_driving.tools.benchmarks import driver, watching
from interp_e2e_driving.training import train_eval
from interp_e2e_driving.utils import checks, console, intervals
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.records import read_steps

_RETURN = "AverageReturnEvalPolicy"
_SCORES = {
    "collision_share": "eval/collision",
    "collisions_per_km": "eval/collisions_per_km",
    "lane_departure_share": "eval/lane_departure",
    "return": _RETURN,
    "mean_speed_mps": "eval/mean_speed_mps",
}
Scalars = Mapping[str, float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=Path, help="the other drivers get the first one's task")
    add(
        "--fresh",
        type=int,
        metavar="N",
        help="all drive the same N new episodes (default: the runs' own last evaluation)",
    )
    add("--seed", type=int, help="of the new episodes (default: one above the runs' seeds)")
    add("--speed", type=float, default=7.5, help="of the scripted driver, in m/s")
    add("--plot", type=Path, default=Path("logs", "benchmarks", "returns.png"))


def run(args: argparse.Namespace) -> dict[str, Any]:
    folders = _named(args.runs)
    evaluations = {name: _evaluations(folder) for name, folder in folders.items()}
    gin_files.load([str(args.runs[0] / "operative_config.gin")])
    settings = RunSettings.from_bindings(gin.get_bindings(train_eval))
    seed, count = settings.experiment.seed or 0, settings.output.num_eval_episodes
    runs: dict[str, Scalars] = {name: lines[-1] for name, lines in evaluations.items()}
    if args.fresh is not None:
        seed, count = _fresh_seed(args), checks.whole("--fresh", args.fresh, 1, 10_000)
        runs = {name: _evaluate(folder, seed, count) for name, folder in folders.items()}
    baselines = _baselines(settings, [evaluation_seed(seed, n) for n in range(count)], args.speed)
    _draw(evaluations, baselines, count, args.plot)
    scores = baselines | runs
    rows = [[name, *(_shown(x, tag) for tag in _SCORES.values())] for name, x in scores.items()]
    print(console.aligned([["", *_SCORES], *rows]), file=sys.stderr)
    returns = {name: scalars[_RETURN] for name, scalars in scores.items()}
    return {
        "episodes": count,
        "seed": seed,
        "fresh": args.fresh is not None,
        "drivers": {name: _figures(scalars) for name, scalars in scores.items()},
        "returns": returns,
        "shares_of_scripted": {n: round(x / returns["scripted"], 3) for n, x in returns.items()},
        "plot": str(args.plot),
    }


def _named(folders: list[Path]) -> dict[str, Path]:
    """By their names, or by their paths if a name is taken."""
    names = ["scripted", "never_brakes", "random", *(folder.name for folder in folders)]
    return {str(f.absolute()) if names.count(f.name) > 1 else f.name: f for f in folders}


def _evaluations(folder: Path) -> list[dict[str, Any]]:
    """Those made during training, or else those made afterwards."""
    if found := [line for line in read_steps(folder / "metrics.jsonl") if _RETURN in line]:
        return [line for line in found if "Minutes" in line] or found
    raise UserError(f"{folder} holds no evaluated returns. Give a run's own folder, once scored.")


def _fresh_seed(args: argparse.Namespace) -> int:
    used = {read_settings(folder).get("train_eval.seed") or 0 for folder in args.runs}
    if args.seed in used:
        raise UserError(
            f"A run was scored on the episodes of seed {args.seed}. Pass another --seed."
        )
    return max(used) + 1 if args.seed is None else args.seed


def _evaluate(folder: Path, seed: int, count: int) -> Scalars:
    """The run's newest checkpoint, by the ordinary command. The run's folder is left as it is."""
    values = {"from_run": str(folder), "training": False, "seed": seed, "export": False}
    values |= {"num_eval_episodes": count, "num_images_per_summary": 0}
    bindings = [f"train_eval.{name} = {value!r}" for name, value in values.items()]
    with tempfile.TemporaryDirectory() as root:
        scoring = watching.Run(root, "fresh", str(folder / "operative_config.gin"), bindings)
        done = subprocess.run(scoring.command, capture_output=True, text=True)
        if done.returncode:
            said = done.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
            raise (UserError if done.returncode == 2 else RunError)(f"For {folder}: {said}")
        return read_steps(next(Path(root).rglob("metrics.jsonl")))[-1]


def _baselines(settings: RunSettings, seeds: list[int], speed: float) -> dict[str, Scalars]:
    environment = load_environments(settings, ["state"])[1]
    if (task := environment.task) is None:
        raise UserError(
            f"{settings.experiment.env_name} is not the driving task. Give a run of it."
        )
    own = {"desired_speed": speed}
    own |= {name: getattr(task, name) for name in ("discrete_acc", "discrete_steer")}
    drivers = {  # the scripted ones decide at every step of the world, as they were made to
        "scripted": (WorkerPolicy(SCRIPTED_FACTORY, own), {"action_repeat": 1}),
        "never_brakes": (WorkerPolicy(driver.NEVER_BRAKES, own), {"action_repeat": 1}),
        "random": (RANDOM, {}),
    }
    scores: dict[str, Scalars] = {}
    for name, (policy, pace) in drivers.items():
        recipe = dataclasses.replace(environment.recipe, kwargs=environment.recipe.kwargs | pace)
        workers = PoolSettings(num_envs=max(1, len(recipe.per_worker)))  # so that all towns count
        with open_pool(recipe, workers) as pool:
            episodes = run_episodes(pool, seeds, policy)
        scores[name] = episode_scalars([episode.summary for episode in episodes], evaluation=True)
    return scores


def _figures(scalars: Scalars) -> dict[str, float]:
    """Each score with the ends of its 95% interval."""
    return {
        name + end: scalars[tag + end]
        for name, tag in _SCORES.items()
        for end in ("", "_low", "_high")
        if tag + end in scalars
    }


def _shown(scalars: Scalars, tag: str) -> str:
    ends = span(intervals.stored(scalars, tag))
    return f"{console.number(scalars[tag])} {ends}" if tag in scalars else "–"


def _draw(
    evaluations: Mapping[str, list[dict[str, Any]]],
    baselines: Mapping[str, Scalars],
    count: int,
    path: Path,
) -> None:
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    for (name, scalars), style in zip(baselines.items(), ("--", "-.", ":"), strict=True):
        label = f"{name.replace('_', ' ')} ({count} episodes)"
        axes.axhline(scalars[_RETURN], color="grey", linestyle=style, label=label)
    for name, lines in evaluations.items():
        timed = [line for line in lines if "Minutes" in line]
        minutes, returns = ([line[tag] for line in timed] for tag in ("Minutes", _RETURN))
        (curve,) = axes.plot(minutes, returns, marker="o", label=name)
        low, high = ([intervals.stored(line, _RETURN)[end] for line in timed] for end in (0, 1))
        axes.fill_between(minutes, low, high, color=curve.get_color(), alpha=0.15)
    axes.set(xlabel="minutes", ylabel="mean return of unseen episodes")
    axes.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)
