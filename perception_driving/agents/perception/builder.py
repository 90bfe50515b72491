"""The perception job: the scripted driver collects, and a model learns from the replay."""

import dataclasses
import functools
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gin
import numpy as np
import tensorflow as tf
from tf_agents.specs import tensor_spec
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.collection import Episode
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.policies.latent_filter_policy import action_size
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training.job import Context, Evaluation, Job
from interp_e2e_driving.training.loaders import DRIVING_LOADERS
from interp_e2e_driving.training.metrics import Videos
from interp_e2e_driving.training.model_training import learner_options, training_videos
from interp_e2e_driving.training.replay_buffer import ChunkReplayBuffer
from interp_e2e_driving.training.scripted import scripted_policy
from interp_e2e_driving.training.settings import RunSettings
from interp_e2e_driving.training.stretches import StretchSampler
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from perception_driving.agents.perception.perception_agent import PerceptionAgent
from perception_driving.evaluation import evaluator
from perception_driving.networks.catalogue import KINDS, ModelSpec, ModelWriter
from perception_driving.networks.perception_model import View
from perception_driving.networks.state_based_heuristic_actor_network import (
    StateBasedHeuristicActorNetwork,
)

_LOG = logging.getLogger(__name__)
_CARRY_GROUPS = 8


@gin.configurable
@dataclass(frozen=True)
class PerceptionBuilder:
    optimizer: str = "adam"  # or "muon"
    # A model that carries its state (the grid model) trains on this many windows in a row.
    windows_per_stretch: int = 16
    # Each window or stretch is the one with the most vehicles among this many, since many frames
    # show none. It applies to the bird's-eye models, and only to training.
    busiest_of: int = 1

    @property
    def collect_steps_per_iteration(self) -> int:
        return 0

    def channels(self, settings: RunSettings) -> Sequence[str]:
        what, seen = settings.what, settings.observations
        if what.env_name not in DRIVING_LOADERS:
            raise unknown_name("env_name for the perception agent", what.env_name, DRIVING_LOADERS)
        if what.model_network_ctor_type not in KINDS:
            raise unknown_name("model_network_ctor_type", what.model_network_ctor_type, KINDS)
        checks.whole("PerceptionBuilder.windows_per_stretch", self.windows_per_stretch, 1, 256)
        checks.whole("PerceptionBuilder.busiest_of", self.busiest_of, 1, 16)
        for name, value in vars(seen).items():
            for key in value if name.endswith("_names") else ():
                if key not in keys.CHANNELS:
                    raise unknown_name(f"observation in train_eval.{name}:", key, keys.CHANNELS)
        if labels := [name for name in seen.input_names if name not in keys.SENSORS]:
            raise UserError(
                f"{labels[0]!r} holds the truth, so it cannot be in train_eval.input_names. "
                f"The sensors are {', '.join(keys.SENSORS)}."
            )
        extra = [*seen.extra_names, "state"]
        return [
            *seen.input_names,
            *seen.reconstruct_names,
            *_labels(settings),
            *extra,
            *evaluator.CHANNELS,
        ]

    def build(self, context: Context) -> "PerceptionJob":
        return PerceptionJob(self, context)


def _labels(settings: RunSettings) -> tuple[str, ...]:
    """What the model's heads learn from."""
    labels = KINDS[settings.what.model_network_ctor_type].model.label_names
    seen = settings.observations
    needed = [*labels, *(["pixor_state"] if seen.reconstruct_pixor_state else [])]
    if missing := [n for n in needed if n in keys.PIXOR_LABELS and n not in seen.pixor_names]:
        raise UserError(
            f"This model's heads learn from {missing[0]!r}. Add it to train_eval.pixor_names."
        )
    return tuple(needed)


def _model_spec(context: Context, task: DrivingSettings) -> ModelSpec:
    settings, seen = context.settings, context.settings.observations
    kind = settings.what.model_network_ctor_type
    names = (*seen.input_names, *seen.reconstruct_names)
    arguments = {
        "input_names": list(seen.input_names),
        "reconstruct_names": list(seen.reconstruct_names),
        "obs_size": seen.obs_size,
        "pixor_size": seen.pixor_size,
        "reconstruct_pixor_state": seen.reconstruct_pixor_state,
        "perception_weight": settings.learning.perception_weight,
        "shapes": {name: context.observation_spec[name].shape.as_list() for name in names},
        "action_size": action_size(context.action_spec),
    }
    view = View.of(task)
    discrete = tensor_spec.is_discrete(context.action_spec)
    return ModelSpec(kind, arguments | KINDS[kind].options(), dataclasses.asdict(view), discrete)


class PerceptionJob(Job):
    def __init__(self, builder: PerceptionBuilder, context: Context) -> None:
        settings, task = context.settings, context.task
        assert task is not None
        self._context, self._spec = context, _model_spec(context, task)
        self._model = model = self._spec.build()
        self._length = settings.learning.sequence_length + 1
        self._windows = builder.windows_per_stretch if model.initial_carry(1) else None
        self._busiest_of = builder.busiest_of if keys.VEHICLES in model.label_names else 1
        self.window_frames = self._length * (self._windows or 1) + 1
        self.identity = self._spec.identity | {
            "optimizer": builder.optimizer,
            "observations": sorted(context.observation_spec),
        }
        if self._windows:
            self.identity["model_batch_size"] = settings.learning.model_batch_size

        self.initial_policy = self.collect_policy = driver = scripted_policy(task)
        self.agent = self._build_agent(builder, driver.kwargs)
        shapes = {name: spec.shape.as_list() for name, spec in context.observation_spec.items()}
        drawn = settings.output.num_images_per_summary
        self._evaluator = evaluator.Evaluator(
            model, shapes, context.action_spec, drawn, context.check, context.one_town
        )
        self._episodes: list[Episode] = []
        self._writer: ModelWriter | None = None
        self._batches: Iterator[Trajectory] | None = None
        self._step = tf.function(self._train_on_next, autograph=False)

    def start(self, store: ReplayStore) -> None:
        context, settings = self._context, self._context.settings
        self._buffer = ChunkReplayBuffer(store, self.agent.collect_data_spec, context.seed)
        rows, length = settings.learning.model_batch_size, self._length
        batch: Any = functools.partial(self._sample, rows, length)
        if self._windows:
            batch = StretchSampler(self._sample, rows, length, self._windows, _CARRY_GROUPS)
        dataset = self._buffer.dataset(batch, (rows, length), int(self.step))
        # Reading ahead would race with continual collection.
        racing = settings.what.deterministic and settings.data.collect_steps_per_iteration
        self._batches = iter(dataset if racing else dataset.prefetch(2))

    def train(self) -> Mapping[str, tf.Tensor]:
        return self._step(self._batches)

    def evaluate(self, folder: Path) -> Evaluation:
        started = time.perf_counter()
        if not self._episodes:  # the driver does not learn, so its episodes are played only once
            count = self._context.settings.output.num_eval_episodes
            self._episodes = self._context.play(range(count), self.collect_policy)
        playing_s = time.perf_counter() - started
        if shortcoming := self._model.shortcoming():
            _LOG.warning(shortcoming)
        return dataclasses.replace(self._evaluator(self._episodes, folder), one_off_s=playing_s)

    def training_videos(self) -> Videos:
        length = max(self._length, min(self.window_frames - 1, 11))
        return training_videos(self._context, self._model, self._buffer, length, int(self.step))

    def save_model(self, folder: Path) -> None:
        self._writer = self._writer or ModelWriter(self._spec, self._model, folder)
        self._writer.save(int(self.step))

    def stop(self) -> None:
        self._batches = None

    def _sample(self, rows: int, length: int, *number: int) -> Trajectory:
        drawn = self._buffer.sample(rows * self._busiest_of, length, *number)
        if self._busiest_of == 1:
            return drawn
        counts = drawn.observation[keys.VEHICLES][..., keys.VEHICLE_PRESENT].sum((1, 2))
        chosen = counts.reshape(rows, -1).argmax(1) + self._busiest_of * np.arange(rows)
        return tf.nest.map_structure(lambda x: x[chosen], drawn)

    def _train_on_next(self, batches: Iterator[Trajectory]) -> Mapping[str, tf.Tensor]:
        info = self.agent.train(next(batches))
        return {"loss": info.loss, **info.extra}

    def _build_agent(
        self, builder: PerceptionBuilder, driver: Mapping[str, Any]
    ) -> PerceptionAgent:
        context, settings, model = self._context, self._context.settings, self._model
        learning = settings.learning
        names = (*model.input_names, *model.reconstruct_names, *_labels(settings), "state")
        observation_spec = {name: context.observation_spec[name] for name in names}
        rate = context.rates.follow("model_learning_rate", learning.model_learning_rate)
        carry_shape = (_CARRY_GROUPS, learning.model_batch_size) if self._windows else None
        return PerceptionAgent(
            ts.time_step_spec(observation_spec),
            context.action_spec,
            StateBasedHeuristicActorNetwork(
                observation_spec["state"], context.action_spec, **driver
            ),
            model,
            make_optimizer(builder.optimizer, rate, model.trainable_variables),
            learner_options(context, carry_shape),
        )
