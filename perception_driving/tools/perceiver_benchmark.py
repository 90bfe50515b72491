"""Times `Perceiver.step` on one core, over an episode in the embedded town."""

import argparse
import os
import time
from typing import Any

import gymnasium
import numpy as np
import tensorflow as tf

from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from perception_driving.inference import Perceiver
from perception_driving.networks.catalogue import load_model

_WARM_UP_STEPS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", help="a trained run, such as logs/town-v0/quickstart")
    parser.add_argument("--town", help="a built-in town or a map file")
    parser.add_argument("--steps", type=int, default=500)


def run(args: argparse.Namespace) -> dict[str, Any]:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    tf.config.set_visible_devices([], "GPU")
    spec, model = load_model(args.run_dir)
    perceiver, driver = Perceiver(spec, model), ScriptedDriver()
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
    median, slow = 1000 * np.percentile(times[_WARM_UP_STEPS:], [50, 99])
    return {"model": spec.kind, "median_ms": round(median, 2), "percentile_99_ms": round(slow, 2)}
