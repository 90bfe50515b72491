"""Lane keeping, mean speed and collisions of the scripted driver in the embedded town."""

import argparse
import statistics
from typing import Any

import numpy as np

from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.town.env import make

NEVER_BRAKES = f"{__name__}:NeverBrakes"  # as a `WorkerPolicy` names it


class NeverBrakes(ScriptedDriver):
    """Keeps its lane and its speed whatever is ahead. A score that it does well on says little."""

    def wish(self, state: np.ndarray) -> tuple[float, float]:
        return super().wish(np.append(state[:3], 0.0))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--towns", nargs="+", default=["riverside", "hillcrest"], help="built-in towns or map files"
    )
    parser.add_argument("--episodes", type=int, default=30, help="in each town")
    parser.add_argument("--first_seed", type=int, default=1000)
    parser.add_argument("--vehicles", type=int, default=100)
    parser.add_argument("--heading_gain", type=float, default=ScriptedDriver.heading_gain)


def run(args: argparse.Namespace) -> dict[str, Any]:
    driver = ScriptedDriver(heading_gain=args.heading_gain)
    seeds = range(args.first_seed, args.first_seed + max(args.episodes, 1))
    figures = {}
    for town in args.towns:
        with make(town=town, number_of_vehicles=args.vehicles, obs_channels=["state"]) as env:
            assert isinstance(env, DrivingEnv)
            episodes = [_episode(env, driver, seed) for seed in seeds]
            mean = {key: statistics.fmean(each[key] for each in episodes) for key in episodes[0]}
            figures[env.world.network.name] = {
                "episodes": len(episodes),
                "in_lane_share": 1 - mean["lane_departure"],
                "collision_share": mean["collision"],
                "mean_speed_mps": mean["mean_speed_mps"],
                "mean_distance_m": mean["distance_m"],
            }
    return figures


def _episode(env: DrivingEnv, driver: ScriptedDriver, seed: int) -> dict[str, float]:
    observation, _ = env.reset(seed=seed)
    while True:
        observation, _, terminated, truncated, info = env.step(
            driver(observation, env.action_space)
        )
        if terminated or truncated:
            return info["episode_metrics"]
