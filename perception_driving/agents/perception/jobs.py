"""The perception agent at work: a fixed policy collects, and a model learns from the replay."""

import dataclasses
import functools
import logging
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import tensorflow as tf
from tf_agents.networks.network import Network

from interp_e2e_driving.agents import Context, Evaluation, Job, WorldModelTrainer
from interp_e2e_driving.agents.reconstructions import Reconstructions, observation_videos
from interp_e2e_driving.collection import Episode, Policy
from interp_e2e_driving.networks.latent_model import Tensors
from interp_e2e_driving.outputs.export import Exported
from interp_e2e_driving.outputs.metrics import Videos, episode_scalars
from interp_e2e_driving.replay import Windows
from perception_driving.agents.perception.perception_agent import PerceptionAgent
from perception_driving.evaluation.evaluator import Ablation, Evaluator
from perception_driving.evaluation.what_if import Branch, play_branches
from perception_driving.networks import PerceptionModel
from perception_driving.networks.grid.grid_model import GridModel

_LOG = logging.getLogger(__name__)
_VIDEO_FRAMES = 11  # of a training video, where the replay is sure to hold as many in a row


class ModelJob(Job):
    """Learns a latent model of any environment, and scores what it decodes and predicts."""

    def __init__(
        self, context: Context, trainer: WorldModelTrainer, policy: Policy, actor: Network | None
    ) -> None:
        self._context, self._trainer, self._model = context, trainer, trainer.model
        self.window_frames, self.identity = trainer.window_frames, trainer.identity
        self.initial_policy = self.collect_policy = self._driver = policy
        self.agent = PerceptionAgent(
            trainer.time_step_spec, context.action_spec, actor, self._model, trainer.learner
        )
        self._episodes: list[Episode] = []

    @property
    def trainer(self) -> WorldModelTrainer:
        return self._trainer

    def start(self, windows: Windows) -> None:
        self._trainer.start(windows, int(self.step))

    def train(self) -> Mapping[str, tf.Tensor]:
        terms = self._trainer.train(self.step)
        self.step.assign_add(1)
        return terms

    def evaluate(self, folder: Path) -> Evaluation:
        started = time.perf_counter()
        if not self._episodes:  # the policy does not learn, so its episodes are played only once
            count = self._context.settings.output.num_eval_episodes
            self._play(count)
        playing_s = time.perf_counter() - started
        return dataclasses.replace(self._assess(folder), one_off_s=playing_s)

    def score(self, scalars: Mapping[str, float]) -> float:
        return -sum(scalars.get(f"eval/{n}_error", math.nan) for n in self._model.reconstruct_names)

    def training_videos(self) -> Videos:
        length = max(self._trainer.length, min(self.window_frames - 1, _VIDEO_FRAMES))
        return self._trainer.videos(length, int(self.step))

    def step_bytes(self) -> dict[str, int]:
        return self._trainer.step_bytes()

    def save_model(self, folder: Path) -> None:
        self._trainer.stored.save(folder, int(self.step))

    def exported(self) -> Exported:
        return self._trainer.exported()

    def stop(self) -> None:
        self._trainer.stop()

    @functools.cached_property
    def _reconstructions(self) -> Reconstructions:
        return Reconstructions(self._context, self._model, predicts=True)

    def _play(self, count: int) -> None:
        self._episodes = self._context.play(range(count), self._driver)

    def _assess(self, folder: Path) -> Evaluation:
        decoded = self._reconstructions(self._episodes)
        scalars = episode_scalars([episode.summary for episode in self._episodes], evaluation=True)
        videos = observation_videos(self._context, self._episodes)
        return Evaluation(scalars | decoded.scalars, {**videos, **decoded.videos})


class DrivingJob(ModelJob):
    """For a model with driving heads: scores the five tasks."""

    _model: PerceptionModel
    ablation = Ablation()
    _branches: Sequence[Branch] = ()

    def start(self, windows: Windows) -> None:
        if isinstance(self._model, GridModel) and self._context.task:
            self._model.note_task(self._context.task)
        super().start(windows)

    def score(self, scalars: Mapping[str, float]) -> float:
        return scalars.get("eval/ap_0.5", math.nan)

    def exported(self) -> Exported:
        def read(state: Tensors) -> Tensors:
            """A user's own head of such a name comes before the forecaster."""
            taken = self._model.head_outputs(state).keys() & {"reward", "ending"}
            return {n: x for n, x in self._model.perceive(state).items() if n not in taken}

        exported = self._trainer.exported(read)
        about = {**exported.about, "view": dataclasses.asdict(self._model.view)}
        return dataclasses.replace(exported, kind="perception", about=about)

    @functools.cached_property
    def _evaluator(self) -> Evaluator:
        context = self._context
        shapes = {name: spec.shape.as_list() for name, spec in context.observation_spec.items()}
        drawn = context.settings.output.num_images_per_summary
        return Evaluator(
            self._model,
            shapes,
            context.action_spec,
            drawn,
            context.check,
            context.one_town,
            context.settings.observations.pixor_size,
            self.ablation,
        )

    def _play(self, count: int) -> None:
        super()._play(count)
        context, settings = self._context, self._context.settings
        shown = settings.output.num_images_per_summary and settings.data.dataset_dir is None
        if shown and context.task and self._model.forecasts:
            self._branches = play_branches(
                self._episodes[0], context.task, lambda policy: context.play([0], policy)[0]
            )

    def _assess(self, folder: Path) -> Evaluation:
        if shortcoming := self._model.shortcoming():
            _LOG.warning(shortcoming)
        if self.ablation != Ablation():
            _LOG.warning("These are not the model's usual scores, but those of %s.", self.ablation)
        evaluation = self._evaluator(self._episodes, folder)
        if not self._branches:
            return evaluation
        video = {"WhatIfVideoEvalPolicy": [self._evaluator.what_if_video(self._branches)]}
        return dataclasses.replace(evaluation, videos={**evaluation.videos, **video})
