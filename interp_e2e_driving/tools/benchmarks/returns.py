"""Draws driving runs' learning curves beside the returns of the scripted and a random driver."""

import argparse
import dataclasses
from pathlib import Path
from statistics import fmean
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
from interp_e2e_driving.training import train_eval
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import read_steps

_RETURN = "AverageReturnEvalPolicy"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", type=Path, help="the first one's evaluation episodes are driven")
    add("--speed", type=float, default=7.5, help="of the scripted driver, in m/s")
    add("--plot", type=Path, default=Path("logs", "benchmarks", "returns.png"))


def run(args: argparse.Namespace) -> dict[str, Any]:
    evaluations = {folder: _evaluations(folder) for folder in args.runs}
    gin_files.load([str(args.runs[0] / "operative_config.gin")])
    settings = RunSettings.from_bindings(gin.get_bindings(train_eval))
    gin.bind_parameter("load_town_env.obs_channels", ["state"])
    gin.bind_parameter("load_carla_env.obs_channels", ["state"])
    task = load_environments(settings, ["state"])[1].recipe
    seeds = [
        evaluation_seed(settings.experiment.seed or 0, n)
        for n in range(settings.output.num_eval_episodes)
    ]
    scripted = WorkerPolicy(SCRIPTED_FACTORY, {"desired_speed": args.speed})
    drivers = {  # the scripted one decides at every step of the world, as it was made to
        "scripted": (scripted, {"action_repeat": 1}),
        "random": (RANDOM, {}),
    }
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes, returns = figure.subplots(), {}
    for (name, (policy, pace)), style in zip(drivers.items(), ("--", ":"), strict=True):
        recipe = dataclasses.replace(task, kwargs=task.kwargs | pace)
        with open_pool(recipe, PoolSettings()) as pool:
            episodes = run_episodes(pool, seeds, policy)
        returns[name] = fmean(episode.summary.episode_return for episode in episodes)
        axes.axhline(returns[name], color="grey", linestyle=style, label=name)
    for folder, lines in evaluations.items():
        timed = [line for line in lines if "Minutes" in line]  # those made during training
        curve = [[line[tag] for line in timed] for tag in ("Minutes", _RETURN)]
        axes.plot(*curve, marker="o", label=folder.name)
        returns[folder.name] = (timed or lines)[-1][_RETURN]
    axes.set(xlabel="minutes", ylabel=f"mean return of {len(seeds)} unseen episodes")
    axes.legend()
    args.plot.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(args.plot, dpi=120)
    shares = {name: round(value / returns["scripted"], 3) for name, value in returns.items()}
    return {"returns": returns, "shares_of_scripted": shares, "plot": str(args.plot)}


def _evaluations(folder: Path) -> list[dict[str, Any]]:
    lines = read_steps(folder / "metrics.jsonl")
    if found := [line for line in lines if _RETURN in line]:
        return found
    raise UserError(f"{folder} holds no evaluated returns. Give a run's own folder, once scored.")
