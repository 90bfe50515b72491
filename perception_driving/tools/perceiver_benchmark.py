"""Times a `Perceiver` on one core: `step` in the embedded town, or `step_points` on a log."""

import argparse
import itertools
import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
import tensorflow as tf

from interp_e2e_driving.datasets import open_recording
from interp_e2e_driving.environments.driving.rig import FROM_Y_LEFT
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.recordings import Log, add_log_flags, log_choices
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.pinning import one_core
from perception_driving.inference import Perceiver
from perception_driving.networks.catalogue import load_model

_WARM_UP_STEPS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", help="`street`, or a run such as logs/town-v0/quickstart")
    parser.add_argument("--log", help="times `step_points` on its scans, with their poses given")
    parser.add_argument("--town", help="a built-in town or a map file")
    parser.add_argument("--steps", type=int, default=500)
    add_log_flags(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    with one_core() as pinned:
        return _timed(args) | {"pinned_to_one_core": pinned}


def _timed(args: argparse.Namespace) -> dict[str, Any]:
    tf.config.set_visible_devices([], "GPU")
    spec, model = load_model(args.run_dir)
    perceiver, driver = Perceiver(spec, model), ScriptedDriver()
    if args.log:
        log = open_recording(args.log, **log_choices(args))
        return {"model": spec.kind} | _on_scans(perceiver, log, max(args.steps, 1))
    task = vars(perceiver.task) | {"town": args.town, "discrete": spec.discrete_actions}
    task["obs_channels"] = [*perceiver.input_names, "state"]
    env = gymnasium.make("interp_e2e_driving.environments:town-v0", **task)
    times: list[float] = []
    with env:
        while len(times) < _WARM_UP_STEPS + max(args.steps, 1):
            observation, _ = env.reset(seed=len(times))
            perceiver.reset()
            action, ended = None, False
            while not ended and len(times) < _WARM_UP_STEPS + max(args.steps, 1):
                started = time.perf_counter()
                perceiver.step(observation, action)
                times.append(time.perf_counter() - started)
                action = driver(observation, env.action_space)
                observation, _, terminated, truncated, _ = env.step(action)
                ended = terminated or truncated
    return {"model": spec.kind} | _in_ms(times)


def _on_scans(perceiver: Perceiver, log: Log, steps: int) -> dict[str, Any]:
    if len(log) <= _WARM_UP_STEPS:
        raise UserError(
            f"{log.path} has only {len(log)} scans, too few to time. Give a longer one."
        )
    times, cpu_times, sizes = [], [], []
    for scan in itertools.islice(log.scans(cameras=()), _WARM_UP_STEPS + steps):
        points = scan.xyz * np.array([1, -1, 1], np.float32)
        pose = None if scan.pose is None else FROM_Y_LEFT @ scan.pose @ FROM_Y_LEFT
        if not log.continuous:
            perceiver.reset()
        started, cpu_started = time.perf_counter(), time.process_time()
        perceiver.step_points(points, pose, scan.time, rig=log.rig)
        times.append(time.perf_counter() - started)
        cpu_times.append(time.process_time() - cpu_started)
        sizes.append(len(points))
    return {"points_a_scan": int(np.median(sizes))} | _in_ms(times) | _in_ms(cpu_times, "cpu_")


def _in_ms(seconds: Sequence[float], prefix: str = "") -> dict[str, float]:
    median, slow = np.round(1000 * np.percentile(seconds[_WARM_UP_STEPS:], [50, 99]), 2)
    return {f"{prefix}median_ms": median, f"{prefix}percentile_99_ms": slow}
