"""How many episodes the expert finishes on empty roads, on any maps."""

import argparse
import statistics
from typing import Any

import numpy as np

from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.driving.expert.policy import ExpertDriver
from interp_e2e_driving.environments.driving.world import GREEN
from interp_e2e_driving.environments.town.built_in import TOWNS
from interp_e2e_driving.environments.town.env import make
from interp_e2e_driving.utils import checks

_LONGEST_STAND_S = 5.0  # except at a signal
_AT_A_SIGNAL_M = 20.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--towns", nargs="+", default=list(TOWNS), help="built-in towns or files")
    parser.add_argument("--episodes", type=int, default=20, help="in each town")
    parser.add_argument("--first_seed", type=int, default=1000)


def run(args: argparse.Namespace) -> dict[str, Any]:
    first = checks.whole("--first_seed", args.first_seed, 0, 2**31)
    seeds = range(first, first + checks.whole("--episodes", args.episodes, 1, 100_000))
    channels, figures = [*ExpertDriver.observations, "state"], {}
    for town in args.towns:
        with make(town=town, number_of_vehicles=0, obs_channels=channels) as env:
            assert isinstance(env, DrivingEnv)
            episodes = {seed: _episode(env, seed) for seed in seeds}
        faults = {seed: fault for seed, (fault, _) in episodes.items() if fault}
        figures[town] = {
            "episodes": len(seeds),
            "finished": len(seeds) - len(faults),
            "faults_by_seed": faults,
            "mean_distance_m": statistics.fmean(distance for _, distance in episodes.values()),
        }
    return figures


def _episode(env: DrivingEnv, seed: int) -> tuple[str | None, float]:
    """What went wrong, if anything did before the time or the road ran out, and the metres."""
    observation, info = env.reset(seed=seed)
    driver, stood_s, longest_s = ExpertDriver(), 0.0, 0.0
    while "episode_metrics" not in info:
        observation, *_, info = env.step(driver(observation, env.action_space))
        idles = observation["state"][2] < 0.1 and not _may_wait(env.world)
        stood_s = stood_s + env.settings.dt if idles else 0.0
        longest_s = max(longest_s, stood_s)
    metrics = info["episode_metrics"] | {"stood_still": longest_s > _LONGEST_STAND_S}
    faults = (name for name in ("collision", "lane_departure", "stood_still") if metrics[name])
    return next(faults, None), metrics["distance_m"]


def _may_wait(town: Any) -> bool:
    near = np.hypot(*(town.map.signals[:, :2] - town.scene.ego_pose[:2]).T) < _AT_A_SIGNAL_M
    return bool((town.scene.signal_states[near] != GREEN).any())
