"""Evaluates a perception model on fixed episodes, and writes that evaluation's files."""

import itertools
import json
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import tensorflow as tf

from interp_e2e_driving.agents.job import Evaluation
from interp_e2e_driving.collection import Episode
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.outputs import evaluation_files as files
from interp_e2e_driving.outputs.metrics import episode_scalars
from interp_e2e_driving.policies.latent_filter_policy import action_vector
from perception_driving.evaluation.drives import Drive, perceive
from perception_driving.evaluation.paths import Paths
from perception_driving.evaluation.pictures import Painter, plot_precision_recall
from perception_driving.evaluation.scores import Scores
from perception_driving.evaluation.what_if import Branch, imagine_branch
from perception_driving.evaluation.worst_frames import WorstFrames
from perception_driving.filtering import SceneFilter
from perception_driving.imagining import Imagination
from perception_driving.networks.perception_model import PerceptionModel

_SHOWN = ("camera", "lidar", "roadmap")
CHANNELS = (*_SHOWN, "odometry", "pixor_state", keys.VEHICLES)
_THREADS = 2  # one group's boxes are suppressed while the other's frames go through the model
_GROUP_PIXELS = 64 * 64 * 3000  # frames × image area that a group holds unpacked


@dataclass(frozen=True)
class Ablation:
    """What a model is shown in an evaluation that asks what an input is worth."""

    zeroed: Sequence[str] = ()  # inputs that it reads as all zeros; 'action' is the forecast's
    with_action: bool = False  # whether it also gets the actions for filtering and blackouts


class Evaluator:
    def __init__(
        self,
        model: PerceptionModel,
        shapes: Mapping[str, Sequence[int]],
        action_spec: tf.TensorSpec,
        drawn_episodes: int,
        check: Callable[[], None] = lambda: None,
        one_town: bool = True,
        pixor_size: int = 64,
        ablation: Ablation | None = None,
    ) -> None:
        """`check` is called now and then, and may raise to stop the evaluation."""
        self._model, self._action_spec, self._drawn = model, action_spec, drawn_episodes
        self._filters = [SceneFilter(model, shapes) for _ in range(_THREADS)]
        self._painter, self._ablation = Painter(model.view), ablation or Ablation()
        self._cells = BirdsEye(pixor_size, model.view.obs_range, model.view.d_behind)
        self._area, self._check, self._one_town = shapes["lidar"][0] ** 2, check, one_town

    def __call__(self, episodes: Sequence[Episode], folder: Path) -> Evaluation:
        """Scores every episode, drawn or not."""
        scores = Scores(self._one_town, self._model.classes)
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

    def what_if_video(self, branches: Sequence[Branch]) -> np.ndarray:
        """A column for each plan, with the simulator above and the model below."""
        scene_filter, columns = self._filters[0], []
        for plan, start, episode in branches:
            drive, rewards = self._drive(0, episode), episode.packed.unpack(["reward"])["reward"]
            future = imagine_branch(scene_filter, Imagination(scene_filter), drive, start)
            columns.append(self._painter.what_if_video(plan, drive, start, rewards, future))
        return np.concatenate(columns, 2)

    def _groups(self, episodes: Sequence[Episode]) -> list[list[tuple[int, Episode]]]:
        """Numbered episodes, in as few groups as keep the threads busy and the memory bounded."""
        pixels = sum(len(episode.packed) for episode in episodes) * self._area
        count = _THREADS * math.ceil(pixels / (_THREADS * _GROUP_PIXELS))
        numbers = np.array_split(np.arange(len(episodes)), min(count, len(episodes)))
        return [[(int(number), episodes[number]) for number in group] for group in numbers]

    def _perceive(
        self, scene_filter: SceneFilter, group: Sequence[tuple[int, Episode]]
    ) -> list[Drive]:
        drives = [self._drive(number, episode) for number, episode in group]
        perceive(scene_filter, drives, self._check, self._ablation.with_action)
        return drives

    def _drive(self, number: int, episode: Episode) -> Drive:
        model = self._model
        wanted = dict.fromkeys([*CHANNELS, *keys.OF_ANY_RECORDING, *model.input_names])
        names = [name for name in wanted if f"observation/{name}" in episode.packed.spec]
        frames = episode.packed.unpack(["action", *(f"observation/{n}" for n in names)])
        observation = {name: frames[f"observation/{name}"] for name in names}
        action = action_vector(frames["action"], self._action_spec).numpy()
        action[0] = 0
        for name in self._ablation.zeroed:
            (action if name == "action" else observation[name])[:] = 0
        return Drive(
            number,
            observation,
            action,
            drawn=number < self._drawn,
            cells=self._cells,
            step_seconds=model.view.step_seconds,
            classes=model.classes,
        )

    def _videos(self, drive: Drive) -> dict[str, np.ndarray]:
        shown = [name for name in _SHOWN if name in drive.observation]
        height = drive.observation["lidar"].shape[1]
        videos = {
            "Observation": np.concatenate(
                [_as_high(drive.observation[name], height) for name in shown], 2
            ),
            "bb": self._painter.boxes_video(drive),
            "Overview": self._painter.overview_video(drive),
        }
        if drive.reconstructed:
            videos["Reconstructed"] = np.stack(drive.reconstructed)
        if drive.forecast:
            videos["Forecast"] = self._painter.forecast_video(drive, drive.horizon)
        return videos


def _as_high(video: np.ndarray, height: int) -> np.ndarray:
    """A (T, H, W, 3) video scaled to a height, in its own proportions."""
    if video.shape[1] == height:
        return video
    size = max(1, round(video.shape[2] * height / video.shape[1])), height
    return np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in video])


def _write_detections(file: IO[str], drive: Drive) -> None:
    for t, seen in enumerate(drive.seen):
        truth = drive.truth(t)
        line: dict[str, Any] = {
            "episode": drive.number,
            "frame": t,
            "truth": truth.boxes.round(5).tolist(),
            "detections": np.column_stack([seen.boxes.round(5), seen.scores.round(7)]).tolist(),
        }
        if len(drive.classes) > 1 and truth.classes is not None:
            line |= {"truth_classes": truth.classes.tolist(), "classes": seen.classes.tolist()}
        if truth.ignored is not None and len(truth.ignored):
            line["ignored"] = truth.ignored.round(5).tolist()
        file.write(json.dumps(line) + "\n")
