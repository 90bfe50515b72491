"""Steps a second and reset time of the embedded town, on one core, with every observation.

With --streets: of the lifelike streets, with the window and the observations of `street.gin`.
"""

import argparse
import statistics
import time
from typing import Any

import psutil

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.env import DrivingEnv
from interp_e2e_driving.environments.driving.lidar_patterns import PATTERNS
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.town.env import make
from interp_e2e_driving.utils.pinning import one_core

_STREETS = {
    "streets": True,
    "obs_range": 64.0,
    "d_behind": 32.0,
    "lidar_bin": 1 / 6,
    "dt": 0.2,
    "max_time_episode": 30,
    "obs_channels": (keys.HEIGHTS, "odometry", keys.INTERVAL, keys.OBJECTS, "state"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--town", help="a built-in town or a map file (default: the built-in one)")
    parser.add_argument("--vehicles", type=int, default=100)
    parser.add_argument("--walkers", type=int, default=0)
    parser.add_argument(
        "--traffic_radius", type=float, help="metres round the ego that hold all the traffic"
    )
    parser.add_argument("--size", type=int, default=64, help="pixels along each side of an image")
    parser.add_argument("--episodes", type=int, default=6, help="of up to 500 steps, or 30")
    parser.add_argument(
        "--streets",
        nargs="?",
        const="hdl64e",
        choices=PATTERNS,
        help="lifelike streets, seen by this lidar (default: hdl64e); --size then has no effect",
    )


def run(args: argparse.Namespace) -> dict[str, Any]:
    view: dict[str, Any] = _STREETS | {"lidars": [args.streets]}
    if not args.streets:
        view = {"lidar_bin": DrivingSettings.obs_range / max(args.size, 1), "pixor_size": args.size}
    with one_core() as pinned:
        started = time.perf_counter()
        with make(
            town=args.town,
            number_of_vehicles=args.vehicles,
            number_of_walkers=args.walkers,
            traffic_radius=args.traffic_radius,
            **view,
        ) as env:
            assert isinstance(env, DrivingEnv)
            # The first frames compile the sensors, so they count as start-up.
            observation, _ = env.reset(seed=0)
            env.step(ScriptedDriver()(observation, env.action_space))
            start_up_s = time.perf_counter() - started
            figures = _drive(env, max(args.episodes, 1))
            name = env.world.network.name
    return {"town": name, "pinned_toone_core": pinned, "start_up_s": start_up_s, **figures}


def _drive(env: DrivingEnv, episodes: int) -> dict[str, float]:
    driver, own = ScriptedDriver(), psutil.Process()
    children = own.children(recursive=True)
    resets, in_window = [], []
    spent = [0.0, 0.0, 0.0]  # seconds: on the clock, of our CPU time, and of the children's

    def clocks() -> tuple[float, float, float]:
        theirs = sum(sum(child.cpu_times()[:2]) for child in children)
        return time.perf_counter(), time.process_time(), theirs

    for seed in range(episodes):
        started = time.perf_counter()
        observation, _ = env.reset(seed=seed)
        resets.append(time.perf_counter() - started)
        before, over = clocks(), False
        while not over:
            observation, _, terminated, truncated, info = env.step(
                driver(observation, env.action_space)
            )
            over = terminated or truncated
            in_window.append(len(info["boxes"]))
        spent = [sum_ + now - then for sum_, now, then in zip(spent, clocks(), before, strict=True)]
    steps = len(in_window)
    return {
        "steps": steps,
        "vehicles_per_frame": statistics.fmean(in_window),
        "share_of_frames_with_a_vehicle": statistics.fmean(map(bool, in_window)),
        "steps_per_s": steps / spent[0],
        "steps_per_cpu_s": steps / (spent[1] + spent[2]),
        "traffic_cpu_ms_per_step": 1000 * spent[2] / steps,
        "reset_median_s": statistics.median(resets),
        "reset_max_s": max(resets),
        "memory_mb": sum(each.memory_info().rss for each in (own, *children)) / 1e6,
    }
