"""What `maniskill-v0` costs over bare ManiSkill, and what cached resets save."""

import argparse
import contextlib
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.environments.maniskill.settings import ManiSkillSettings
from interp_e2e_driving.utils import checks

_ENV_ID = "interp_e2e_driving.environments:maniskill-v0"
_OBSERVATIONS = {"state": {"rgb": False}, "rgb": {}}
_EPISODE_STEPS = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--task", default=ManiSkillSettings.task)
    add("--control_mode", default="pd_ee_delta_pose")
    add("--observations", nargs="+", choices=_OBSERVATIONS, default=list(_OBSERVATIONS))
    add("--image_size", type=int, default=64)
    add("--steps", type=int, default=300, help="timed on each side")
    add("--resets", type=int, default=40, help="timed on each side")


def run(args: argparse.Namespace) -> dict[str, Any]:
    for name in ("steps", "resets"):
        checks.whole(f"--{name}", getattr(args, name), 1, 10**6)
    shared = {name: getattr(args, name) for name in ("task", "control_mode", "image_size")}
    figures = {name: _measure(shared | _OBSERVATIONS[name], args) for name in args.observations}
    return shared | figures


def _measure(settings: dict[str, Any], args: argparse.Namespace) -> dict[str, float]:
    with contextlib.ExitStack() as stack:
        ours: Any = stack.enter_context(gymnasium.make(_ENV_ID, **settings))
        cached = stack.enter_context(gymnasium.make(_ENV_ID, num_resets=16, **settings))
        # The same task, arguments and wrappers as `gym.make` gives a user of ManiSkill alone.
        spec = ours.unwrapped.batch.simulator.task.spec
        bare = stack.enter_context(gymnasium.make(spec.id, **spec.kwargs))
        resets = _in_turns(
            {"bare": bare, "ours": ours, "cached": cached},
            args.resets,
            lambda env, turn: env.reset(seed=turn),
        )
        ours.action_space.seed(0)
        actions = [ours.action_space.sample() for _ in range(_EPISODE_STEPS)]

        def start_episodes(turn: int) -> None:
            for env in (bare, ours) if turn % _EPISODE_STEPS == 0 else ():
                env.reset(seed=turn)

        steps = _in_turns(
            {"bare": bare, "ours": ours},
            args.steps,
            lambda env, turn: env.step(actions[turn % _EPISODE_STEPS]),
            start_episodes,
        )
    return {
        **{f"{side}_step_ms": 1e3 * statistics.median(steps[side]) for side in steps},
        "overhead_percent": 100 * (float(np.median(steps["ours"] / steps["bare"])) - 1),
        **{f"{side}_reset_ms": 1e3 * statistics.median(resets[side]) for side in resets},
        "cached_reset_speedup": float(np.median(resets["ours"] / resets["cached"])),
    }


def _in_turns(
    sides: Mapping[str, gymnasium.Env],
    turns: int,
    work: Callable[[gymnasium.Env, int], object],
    prepare: Callable[[int], None] = lambda turn: None,
) -> dict[str, np.ndarray]:
    """Each side's CPU seconds in each turn, over all threads, so that other load counts little."""
    seconds: dict[str, list[float]] = {side: [] for side in sides}
    for turn in range(turns):
        prepare(turn)
        for side in list(sides)[:: 1 if turn % 2 else -1]:
            started = time.process_time()
            work(sides[side], turn)
            seconds[side].append(time.process_time() - started)
    return {side: np.array(values) for side, values in seconds.items()}
