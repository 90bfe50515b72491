"""Scores a run in the embedded town with its camera dimmed, or with one sensor missing."""

import argparse
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from interp_e2e_driving.collection import Episode, PoolSettings, open_pool, run_episodes
from interp_e2e_driving.collection.seeds import evaluation_seed
from interp_e2e_driving.config.scripted import scripted_policy
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.replay import OBSERVATION, Frames
from interp_e2e_driving.utils import checks
from perception_driving.evaluation.drives import Drive, perceive
from perception_driving.evaluation.scores import Scores
from perception_driving.filtering import SceneFilter
from perception_driving.inference import Perceiver
from perception_driving.networks.catalogue import load_model

_LIDARS = ("lidar", keys.HEIGHTS)
_TAGS = ("ap_0.5", "ap_0.5_low", "ap_0.5_high", "ap_0.7", "mota", "road_iou", "position_error_m")
Fault = Callable[[Frames], Frames]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_dir", help="a trained run, such as logs/town-v0/quickstart")
    add("--town", help="a built-in town or a map file; positions count only in the run's own")
    add("--vehicles", type=int, default=100)
    add("--episodes", type=int, default=10)
    add("--steps", type=int, default=500, help="the most in an episode")
    add("--seed", type=int, default=0, help="a run's seed gives the episodes of its evaluation")
    add("--brightness", type=float, default=0.15, help="what is left of the dimmed pictures")


def run(args: argparse.Namespace) -> dict[str, Any]:
    brightness = checks.real("--brightness", args.brightness, 0.0, 1.0)
    count = checks.whole("--episodes", args.episodes, 1, 100)
    spec, model = load_model(args.run_dir)
    task = Perceiver(spec, model).task
    truth = ("state", "roadmap", "odometry", "pixor_state", keys.OBJECTS)
    task = dataclasses.replace(
        task,
        town=args.town,
        number_of_vehicles=args.vehicles,
        max_time_episode=args.steps,
        obs_channels=(*task.channels, *truth),
    )
    recipe = EnvRecipe("interp_e2e_driving.environments:town-v0", dataclasses.asdict(task))
    seeds = [evaluation_seed(args.seed, number) for number in range(count)]
    with open_pool(recipe, PoolSettings()) as pool:
        episodes = run_episodes(pool, seeds, scripted_policy(task))
    scene_filter = SceneFilter(model, spec.arguments["shapes"])
    return {
        name: score(scene_filter, episodes, fault, BirdsEye.of_labels(task))
        for name, fault in faults(model.input_names, brightness).items()
    }


def faults(inputs: Sequence[str], brightness: float) -> dict[str, Fault]:
    """What can befall a model with these inputs. Only a missing camera is made known to it."""

    def scaled(names: Sequence[str], factor: float) -> Fault:
        return lambda frames: {n: (frames[n] * np.float32(factor)).astype(np.uint8) for n in names}

    def without_camera(frames: Frames) -> Frames:
        flags = frames[keys.RECORDED].copy()
        flags[:, keys.RECORDED_FLAGS.index("camera")] = 0
        return scaled(cameras, 0)(frames) | {keys.RECORDED: flags}

    cameras, lidars = list(filter(keys.is_camera, inputs)), [n for n in inputs if n in _LIDARS]
    found: dict[str, Fault] = {"intact": lambda frames: {}}
    if cameras:
        found |= {"camera_dimmed": scaled(cameras, brightness), "camera_black": scaled(cameras, 0)}
    if cameras and lidars:
        found |= {"camera_missing": without_camera, "lidar_missing": scaled(lidars, 0)}
    return found


def score(
    scene_filter: SceneFilter, episodes: Sequence[Episode], fault: Fault, cells: BirdsEye
) -> Mapping[str, float]:
    """The main scores, with the observations that `fault` gives in place of the true ones."""
    model, drives = scene_filter.model, []
    for number, episode in enumerate(episodes):
        names = [key for key in episode.packed.spec if key.startswith(OBSERVATION)]
        seen = {k.removeprefix(OBSERVATION): x for k, x in episode.packed.unpack(names).items()}
        action = np.zeros((len(episode.packed), model.action_size), np.float32)
        drives.append(Drive(number, seen | fault(seen), action, cells=cells, classes=model.classes))
    perceive(scene_filter, drives, predicts=False)
    scores = Scores(classes=model.classes)
    for drive in drives:
        scores.add(drive)
    scalars = scores.scalars()
    values = {tag: scalars.get(f"eval/{tag}", math.nan) for tag in _TAGS}
    return {tag: round(float(value), 3) for tag, value in values.items() if math.isfinite(value)}
