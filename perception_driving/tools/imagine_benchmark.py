"""Holds one action for 3 s, in a run's model and in the town: distance, turn, reward, ending."""

import argparse
import dataclasses
from collections import defaultdict
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from scipy.stats import mannwhitneyu

from interp_e2e_driving.collection import evaluation_seed
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError
from perception_driving.evaluation.what_if import PLANS, fitted, plan_frames
from perception_driving.imagining import Future
from perception_driving.inference import Perceiver

_PLANS = PLANS | {"steer_right": (0.0, -0.1), "steer_hard": (0.0, 0.3)}
_MOMENTS = (30, 60)  # the scripted driver's steps before a plan
_STANDING_MPS = 1.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, help="a perception run's folder, with continuous actions")
    add("--town", default="riverside", help="a built-in name, or a map's path")
    add("--moments", type=int, default=10, help="each is played once for every plan")


def run(args: argparse.Namespace) -> dict[str, Any]:
    moments, perceiver = checks.whole("--moments", args.moments, 1, 1000), Perceiver.load(args.run)
    task = dataclasses.replace(
        perceiver.task, obs_channels=(*perceiver.input_names, "state", "pixor_state")
    )
    settings = dataclasses.asdict(task) | {"town": args.town}
    # Motion needs all 3 s, so there nothing ends an episode.
    open_road = {"number_of_vehicles": 0, "out_lane_thres": 100.0}
    free, usual = (_trials(perceiver, settings | own, moments) for own in (open_road, {}))
    every = [trial for trials in usual.values() for trial in trials]
    return {"motion": {name: _motion(x) for name, x in free.items()}, "outcomes": _outcomes(every)}


def _trials(perceiver: Perceiver, settings: dict, moments: int) -> dict[str, list[dict[str, Any]]]:
    trials, driver = defaultdict(list), ScriptedDriver()
    frames = plan_frames(perceiver.view.step_seconds)
    with gymnasium.make("interp_e2e_driving.environments:town-v0", **settings) as env:
        actions = [fitted(wish, perceiver.task, env.action_space) for wish in _PLANS.values()]
        for moment in range(moments):
            futures: list[Future] = []
            steps = np.random.default_rng(moment).integers(*_MOMENTS)
            for n, name in enumerate(_PLANS):
                seen, _ = env.reset(seed=evaluation_seed(0, moment))
                perceiver.reset()
                for _ in range(steps):
                    seen, _, ended, *_ = env.step(driver(seen, env.action_space))
                    if not futures:  # the town repeats itself, so one look serves every plan
                        perceiver.step(seen)
                    if ended:
                        break
                if ended or seen["pixor_state"][4] < _STANDING_MPS:
                    break
                futures = futures or perceiver.imagine([[action] * frames for action in actions])
                trials[name].append(_held(env, seen, actions[n], frames) | {"future": futures[n]})
    if not trials or trials["coast"][0]["future"].rewards is None:
        raise UserError("This needs a model with GridModel.forecasts, and a town to drive in.")
    return trials


def _held(env: gymnasium.Env, seen: Any, action: np.ndarray, frames: int) -> dict[str, Any]:
    states, ended = [seen["pixor_state"]], False
    rewards: list[Any] = []
    while len(rewards) < frames and not ended:
        seen, reward, ended, *_ = env.step(action)
        states.append(seen["pixor_state"])
        rewards.append(reward)
    x, y, cos, sin, _ = np.array(states, np.float64).T
    path = np.column_stack([x, y, np.unwrap(np.arctan2(sin, cos))])
    return {"path": path[1:] - path[0], "rewards": np.array(rewards), "ended": ended}


def _motion(trials: list[dict[str, Any]]) -> dict[str, float]:
    """Means, and the mean absolute error as a share of the simulator's."""
    real: list[tuple[float, float]] = []
    imagined: list[tuple[float, float]] = []
    for trial in trials:
        for found, path in ((real, trial["path"]), (imagined, trial["future"].path)):
            steps = np.diff(path[: len(trial["path"])], axis=0, prepend=0)
            found.append((np.hypot(*steps[:, :2].T).sum(), steps[:, 2].sum()))
    errors, figures = np.abs(np.subtract(imagined, real)).mean(0), {"moments": len(trials)}
    for n, name in enumerate(("distance_m", "turn_rad")):
        true = np.mean(real, 0)[n]
        figures |= {name: true, f"imagined_{name}": np.mean(imagined, 0)[n]}
        if abs(true) > 1e-3:
            figures[f"{name.partition('_')[0]}_error_share"] = errors[n] / abs(true)
    return {name: round(float(x), 3) for name, x in figures.items()}


def _outcomes(trials: list[dict[str, Any]]) -> dict[str, float]:
    ended = np.array([trial["ended"] for trial in trials])
    chances = np.array([1 - trial["future"].survival[-1] for trial in trials])
    real = np.concatenate([trial["rewards"] for trial in trials])
    imagined = np.concatenate([t["future"].rewards[: len(t["rewards"])] for t in trials])
    figures = {
        "plans": len(trials),
        "share_that_end": ended.mean(),
        "imagined_share_that_end": chances.mean(),
        "median_reward_error": np.median(np.abs(imagined - real)),
        "median_reward_error_of_a_constant": np.median(np.abs(np.median(real) - real)),
    }
    if 0 < ended.mean() < 1:  # 0.5 is a guess
        pairs = ended.sum() * (~ended).sum()
        figures["ending_auc"] = mannwhitneyu(chances[ended], chances[~ended]).statistic / pairs
    return {name: round(float(x), 3) for name, x in figures.items()}
