"""The perception agent at work: a fixed policy collects, and a model learns from the replay."""

import dataclasses
import functools
import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.networks.network import Network
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents import model_training
from interp_e2e_driving.agents.job import Context, Evaluation, Job
from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.agents.reconstructions import Reconstructions, observation_videos
from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer
from interp_e2e_driving.agents.stretches import StretchSampler
from interp_e2e_driving.collection import Episode, Policy
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.outputs.export import Exported
from interp_e2e_driving.outputs.metrics import Videos, episode_scalars
from interp_e2e_driving.replay import Windows
from perception_driving.agents.perception.perception_agent import PerceptionAgent
from perception_driving.evaluation.evaluator import Evaluator
from perception_driving.networks.catalogue import StoredModel
from perception_driving.networks.perception_model import PerceptionModel

_LOG = logging.getLogger(__name__)
_CARRY_GROUPS = 8


@dataclass(frozen=True)
class Plan:
    """What a builder has decided."""

    stored: StoredModel
    policy: Policy
    optimizer: str
    actor_network: Network | None = None
    labels: Sequence[str] = ()  # read from the replay, besides what the model sees and decodes
    windows_per_stretch: int = 1
    busiest_of: int = 1


class ModelJob(Job):
    """Learns a latent model of any environment, and scores what it decodes and predicts."""

    def __init__(self, context: Context, plan: Plan) -> None:
        self._context, self._plan = context, plan
        self._model = model = plan.stored.model
        learning = context.settings.learning
        self._rows, self._length = learning.model_batch_size, learning.sequence_length + 1
        self._carries = bool(model.initial_carry(1))
        self.window_frames = self._length * (plan.windows_per_stretch if self._carries else 1) + 1
        self.identity = plan.stored.identity | {"optimizer": plan.optimizer}
        if self._carries:
            self.identity["model_batch_size"] = self._rows
        self.initial_policy = self.collect_policy = plan.policy
        names = (*model.input_names, *model.reconstruct_names, *plan.labels)
        rate = context.rates.follow("model_learning_rate", learning.model_learning_rate)
        carry_shape = (_CARRY_GROUPS, self._rows) if self._carries else None
        self.agent = PerceptionAgent(
            ts.time_step_spec({name: context.observation_spec[name] for name in names}),
            context.action_spec,
            plan.actor_network,
            model,
            make_optimizer(plan.optimizer, rate, model.trainable_variables),
            model_training.learner_options(context, carry_shape),
        )
        self._episodes: list[Episode] = []
        self._batches: Iterator[Trajectory] | None = None
        self._step = tf.function(self._train_on_next, autograph=False)

    def start(self, windows: Windows) -> None:
        context, settings = self._context, self._context.settings
        self._buffer = ChunkReplayBuffer(windows, self.agent.collect_data_spec, context.seed)
        shape = (self._rows, self._length)
        batch: Any = functools.partial(self._sample, *shape)
        if self._carries:
            count = self._plan.windows_per_stretch
            batch = StretchSampler(self._sample, *shape, count, _CARRY_GROUPS)
        dataset = self._buffer.dataset(batch, shape, int(self.step))
        # Reading ahead would race with continual collection.
        racing = settings.what.deterministic and settings.data.collect_steps_per_iteration
        self._batches = iter(dataset if racing else dataset.prefetch(2))

    def train(self) -> Mapping[str, tf.Tensor]:
        return self._step(self._batches)

    def evaluate(self, folder: Path) -> Evaluation:
        started = time.perf_counter()
        if not self._episodes:  # the policy does not learn, so its episodes are played only once
            count = self._context.settings.output.num_eval_episodes
            self._episodes = self._context.play(range(count), self.collect_policy)
        playing_s = time.perf_counter() - started
        return dataclasses.replace(self._assess(folder), one_off_s=playing_s)

    def score(self, scalars: Mapping[str, float]) -> float:
        return -sum(scalars[f"eval/{name}_error"] for name in self._model.reconstruct_names)

    def training_videos(self) -> Videos:
        length = max(self._length, min(self.window_frames - 1, 11))
        return model_training.training_videos(
            self._context, self._model, self._buffer, length, int(self.step)
        )

    def step_bytes(self) -> dict[str, int]:
        return model_training.step_bytes(self._context, self._model)

    def save_model(self, folder: Path) -> None:
        self._plan.stored.save(folder, int(self.step))

    def exported(self) -> Exported:
        return model_training.exported_model(self._context, self._model)

    def stop(self) -> None:
        self._batches = None

    @functools.cached_property
    def _reconstructions(self) -> Reconstructions:
        return Reconstructions(self._context, self._model, predicts=True)

    def _assess(self, folder: Path) -> Evaluation:
        decoded = self._reconstructions(self._episodes)
        scalars = episode_scalars([episode.summary for episode in self._episodes], evaluation=True)
        videos = observation_videos(self._context, self._episodes)
        return Evaluation(scalars | decoded.scalars, {**videos, **decoded.videos})

    def _sample(self, rows: int, length: int, *number: int) -> Trajectory:
        return self._buffer.sample(rows, length, *number)

    def _train_on_next(self, batches: Iterator[Trajectory]) -> Mapping[str, tf.Tensor]:
        info = self.agent.train(next(batches))
        return {"loss": info.loss, **info.extra}


class DrivingJob(ModelJob):
    """Adds the driving heads, and scores the five tasks."""

    _model: PerceptionModel

    def __init__(self, context: Context, plan: Plan) -> None:
        super().__init__(context, plan)
        shapes = {name: spec.shape.as_list() for name, spec in context.observation_spec.items()}
        drawn = context.settings.output.num_images_per_summary
        self._evaluator = Evaluator(
            self._model, shapes, context.action_spec, drawn, context.check, context.one_town
        )

    def score(self, scalars: Mapping[str, float]) -> float:
        return scalars.get("eval/ap_0.5", math.nan)

    def exported(self) -> Exported:
        model = self._model
        exported = model_training.exported_model(
            self._context, model, model.perceive, model.has_dynamics
        )
        about = {"view": dataclasses.asdict(model.view)}
        return dataclasses.replace(exported, kind="perception", about=about)

    def _assess(self, folder: Path) -> Evaluation:
        if shortcoming := self._model.shortcoming():
            _LOG.warning(shortcoming)
        return self._evaluator(self._episodes, folder)

    def _sample(self, rows: int, length: int, *number: int) -> Trajectory:
        tries = self._plan.busiest_of if keys.VEHICLES in self._model.label_names else 1
        drawn = self._buffer.sample(rows * tries, length, *number)
        if tries == 1:
            return drawn
        counts = drawn.observation[keys.VEHICLES][..., keys.VEHICLE_PRESENT].sum((1, 2))
        chosen = counts.reshape(rows, -1).argmax(1) + tries * np.arange(rows)
        return tf.nest.map_structure(lambda x: x[chosen], drawn)
