"""Evaluates a perception model on fixed episodes, and writes that evaluation's files."""

import itertools
import json
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

import numpy as np
import tensorflow as tf

from interp_e2e_driving.agents.job import Evaluation
from interp_e2e_driving.collection import Episode
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.outputs import evaluation_files as files
from interp_e2e_driving.outputs.metrics import episode_scalars
from interp_e2e_driving.policies.latent_filter_policy import action_vector
from perception_driving.evaluation.drives import Drive, forecast_frames, perceive
from perception_driving.evaluation.paths import Paths
from perception_driving.evaluation.pictures import Painter, plot_precision_recall
from perception_driving.evaluation.scores import Scores
from perception_driving.evaluation.worst_frames import WorstFrames
from perception_driving.filtering import SceneFilter
from perception_driving.networks.perception_model import PerceptionModel

_SHOWN = ("camera", "lidar", "roadmap")
CHANNELS = (*_SHOWN, "odometry", "pixor_state", keys.VEHICLES)
_THREADS = 2  # one group's boxes are suppressed while the other's frames go through the model
_GROUP_PIXELS = 64 * 64 * 3000  # frames × image area that a group holds unpacked


class Evaluator:
    def __init__(
        self,
        model: PerceptionModel,
        shapes: Mapping[str, Sequence[int]],
        action_spec: tf.TensorSpec,
        drawn_episodes: int,
        check: Callable[[], None] = lambda: None,
        one_town: bool = True,
    ) -> None:
        """`check` is called now and then, and may raise to stop the evaluation."""
        self._model, self._action_spec, self._drawn = model, action_spec, drawn_episodes
        self._filters = [SceneFilter(model, shapes) for _ in range(_THREADS)]
        self._painter = Painter(model.view)
        self._area, self._check, self._one_town = shapes["lidar"][0] ** 2, check, one_town

    def __call__(self, episodes: Sequence[Episode], folder: Path) -> Evaluation:
        """Scores every episode, drawn or not."""
        scores = Scores(self._model.view.step_seconds, self._one_town)
        videos: dict[str, list[np.ndarray]] = defaultdict(list)
        paths, worst = Paths(self._model.view), WorstFrames(self._painter)
        groups = self._groups(episodes)
        with (
            (folder / "detections.jsonl").open("w", encoding="utf-8") as file,
            ThreadPoolExecutor(_THREADS) as threads,
        ):
            for start in range(0, len(groups), _THREADS):
                done = threads.map(self._perceive, self._filters, groups[start : start + _THREADS])
                for drive in itertools.chain.from_iterable(done):
                    self._check()
                    worst.add(drive, scores.add(drive))
                    if self._one_town:
                        paths.add(drive)
                    _write_detections(file, drive)
                    for name, video in self._videos(drive).items() if drive.drawn else ():
                        videos[f"{name}VideoEvalPolicy"].append(video)
        plot_precision_recall(scores.detection, folder / files.PRECISION_RECALL)
        paths.write(folder)
        worst.write(folder)
        summaries = episode_scalars([episode.summary for episode in episodes], evaluation=True)
        return Evaluation(scores.scalars() | summaries, videos)

    def _groups(self, episodes: Sequence[Episode]) -> list[list[tuple[int, Episode]]]:
        """Numbered episodes, in as few groups as keep the threads busy and the memory bounded."""
        pixels = sum(len(episode.packed) for episode in episodes) * self._area
        count = _THREADS * math.ceil(pixels / (_THREADS * _GROUP_PIXELS))
        numbers = np.array_split(np.arange(len(episodes)), min(count, len(episodes)))
        return [[(int(number), episodes[number]) for number in group] for group in numbers]

    def _perceive(
        self, scene_filter: SceneFilter, group: Sequence[tuple[int, Episode]]
    ) -> list[Drive]:
        drives = []
        for number, episode in group:
            frames = episode.packed.unpack(["action", *(f"observation/{n}" for n in CHANNELS)])
            observation = {name: frames[f"observation/{name}"] for name in CHANNELS}
            action = action_vector(frames["action"], self._action_spec).numpy()
            action[0] = 0
            drives.append(Drive(number, observation, action, drawn=number < self._drawn))
        perceive(scene_filter, drives, self._check)
        return drives

    def _videos(self, drive: Drive) -> dict[str, np.ndarray]:
        videos = {
            "Observation": np.concatenate([drive.observation[name] for name in _SHOWN], 2),
            "bb": self._painter.boxes_video(drive),
            "Overview": self._painter.overview_video(drive),
        }
        if drive.reconstructed:
            videos["Reconstructed"] = np.stack(drive.reconstructed)
        if drive.forecast:
            horizon = forecast_frames(self._model.view.step_seconds)
            videos["Forecast"] = self._painter.forecast_video(drive, horizon)
        return videos


def _write_detections(file: IO[str], drive: Drive) -> None:
    for t, seen in enumerate(drive.seen):
        line = {
            "episode": drive.number,
            "frame": t,
            "truth": drive.truth(t).boxes.round(5).tolist(),
            "detections": np.column_stack([seen.boxes.round(5), seen.scores.round(7)]).tolist(),
        }
        file.write(json.dumps(line) + "\n")
