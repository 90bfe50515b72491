"""Latent SAC: a world model learns from the replay, and SAC learns from the model's state."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import gin
import numpy as np
import tensorflow as tf
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.inputs import chosen_names, input_specs
from interp_e2e_driving.agents.job import AGENTS, Context, Evaluation
from interp_e2e_driving.agents.latent_sac.latent_sac_agent import FEATURES, LatentSACAgent
from interp_e2e_driving.agents.models import choose_model
from interp_e2e_driving.agents.reconstructions import Reconstructions
from interp_e2e_driving.agents.reinforcement import FOR_PERCEPTION, ReinforcementJob
from interp_e2e_driving.agents.replay_buffer import Draw
from interp_e2e_driving.agents.sac import SacBuilder
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.agents.world_model import WorldModelTrainer
from interp_e2e_driving.collection import Episode
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.outputs.metrics import Videos
from interp_e2e_driving.replay import Windows
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.fields import Count, Weight, Within
from interp_e2e_driving.utils.registry import Registry

# A readout is a function of the model and its state, which gives the (B, D) numbers that SAC sees.
READOUTS = Registry("LatentSacBuilder.readout")
READOUTS["state"] = lambda model, state: model.features(state)
_WINDOWS_PER_ENCODING = 16
_FIRST_BATCHES = 16  # in the cache before SAC draws from it, also after resuming


@AGENTS.register("latent_sac")
@gin.configurable(
    module="interp_e2e_driving.training.reinforcement.latent_sac",
    denylist=["lstm_size", "standardize", "most_steps"],
)
@dataclass(frozen=True)
class LatentSacBuilder(SacBuilder):
    lstm_size: Count = 0  # the model is the memory
    from_run: str | None = None  # a perception run's folder, whose model to start from
    model_train_period: Count = 1  # SAC updates for each of the model's; 0 freezes it for SAC
    model_optimizer: str = "adam"  # or "muon"
    # A model that carries its state (the grid model) trains on this many windows in a row.
    windows_per_stretch: Annotated[int, Within(1, 256)] = 16
    readout: str = "state"  # what SAC reads; or "route", the way ahead as the grid model decodes it
    # 0 encodes `batch_size` windows for every update, as published. Otherwise this many encoded
    # steps are kept and drawn from, and each update adds those of `windows_per_update` windows.
    cache_size: Count = 0
    windows_per_update: Weight = 0.5  # with a cache: how many are encoded, on average

    ignores: ClassVar[Sequence[str]] = FOR_PERCEPTION

    def channels(self, settings: RunSettings) -> Sequence[str]:
        labels = choose_model(settings, from_run=self.from_run).labels
        return [*super().channels(settings), *settings.observations.mask_names, *labels]

    def build(self, context: Context) -> "LatentSacJob":
        inputs, masks = list(input_specs(context)), chosen_names(context, "mask_names", ())
        self._check(context.settings, inputs, masks)
        choice = choose_model(context.settings, from_run=self.from_run)
        if not choice.model_class.has_dynamics:
            raise UserError(f"The model {choice.kind!r} has no memory. Use a sequential one.")
        stored = choice.build(context, inputs, choice.model_class.decodable([*inputs, *masks]))
        trainer = WorldModelTrainer(
            context, stored, choice.labels, self.model_optimizer, self.windows_per_stretch
        )
        readout = functools.partial(READOUTS.find(self.readout), stored.model)
        features = tf.TensorSpec(readout(stored.model.initial_state(1)).shape[1:])
        mask = BoundaryMask()
        agent = LatentSACAgent(
            trainer.time_step_spec,
            self.make_sac(context, {FEATURES: features}, mask),
            trainer.learner,
            mask,
            context.settings.learning.model_batch_size,
            readout=readout,
        )
        return LatentSacJob(context, agent, trainer, self, masks)

    def _check(self, settings: RunSettings, inputs: Sequence[str], masks: Sequence[str]) -> None:
        learning = settings.learning
        if both := [name for name in masks if name in inputs]:
            raise UserError(
                f"A mask is never an input. Take {both[0]!r} out of one of those lists."
            )
        if 0 < self.cache_size < learning.batch_size:
            raise UserError(
                "LatentSacBuilder.cache_size must be 0, or at least train_eval.batch_size."
            )
        if not (self.model_train_period or self.from_run or learning.initial_model_train_steps):
            raise UserError(
                "With model_train_period = 0 this model would never be trained. Set "
                "train_eval.initial_model_train_steps, or LatentSacBuilder.from_run."
            )


class LatentSacJob(ReinforcementJob):
    agent: LatentSACAgent

    def __init__(
        self,
        context: Context,
        agent: LatentSACAgent,
        trainer: WorldModelTrainer,
        builder: LatentSacBuilder,
        masks: Sequence[str],
    ) -> None:
        super().__init__(context, agent, builder.size, builder.first_policy(context))
        self._trainer, self._builder, self._masks = trainer, builder, masks
        self.identity |= trainer.identity | {"LatentSacBuilder.readout": builder.readout}
        self.offline_steps = context.settings.learning.initial_model_train_steps
        if builder.model_train_period or self.offline_steps:
            self.window_frames = trainer.window_frames
        self._cache, self._owed = StepCache(builder.cache_size), 0.0
        compiled = context.settings.device.xla
        self._encode = tf.function(agent.encode, autograph=False, jit_compile=compiled)
        self._train_sac = tf.function(agent.train_inner, autograph=False)
        self._reconstructions = Reconstructions(context, trainer.model, predicts=False)

    def start(self, windows: Windows) -> None:
        super().start(windows)
        self._trainer.start(windows, self._model_updates(int(self.step)))

    def train(self) -> Mapping[str, tf.Tensor]:
        step, scalars = int(self.step), {}
        if self._model_updates(step + 1) > self._model_updates(step):
            scalars = self._trainer.train(self.step)
            scalars["model_loss"] = scalars["loss"]
        if step >= self.offline_steps:
            if self._builder.cache_size:
                losses = self._train_sac(self._cached_steps(step))
            else:
                losses = self._batches.feed(lambda x: self._train_sac(self._encode(x)), step)
            scalars |= losses | {"loss": sum(map(float, losses.values()))}
        self.step.assign_add(1)
        return scalars

    @property
    def gradient_steps(self) -> int:
        """SAC's, so without the model's first ones."""
        return int(self.agent.inner_agent.train_step_counter)

    def step_bytes(self) -> dict[str, int]:
        features = self.agent.inner_agent.time_step_spec.observation[FEATURES].shape[0]
        cache_size, rows = self._builder.cache_size, self._context.settings.learning.batch_size
        specs = self.agent.time_step_spec.observation.values()
        window = self._length * sum(s.shape.num_elements() * s.dtype.size for s in specs)
        return self._trainer.step_bytes() | {
            "LatentSacBuilder.cache_size": cache_size * 2 * features * 4,
            "train_eval.batch_size": rows * (2 * features * 4 if cache_size else window),
        }

    def save_model(self, folder: Path) -> None:
        self._trainer.stored.save(folder, int(self.step))

    def training_videos(self) -> Videos:
        return self._trainer.videos(self._length, int(self.step))

    def stop(self) -> None:
        self._trainer.stop()

    def _model_updates(self, steps: int) -> int:
        """How many there are in the first `steps` iterations."""
        first, period = min(steps, self.offline_steps), self._builder.model_train_period
        return first + ((steps - 1) // period - (first - 1) // period if period else 0)

    def _draw(self, step: int) -> Trajectory:
        rows = self._context.settings.learning.batch_size
        return self._buffer.sample(rows, self._length, Draw.ENCODING, step)

    def _cached_steps(self, step: int) -> Trajectory:
        rows, builder = self._context.settings.learning.batch_size, self._builder
        self._owed += builder.windows_per_update
        least = min(builder.cache_size, _FIRST_BATCHES * rows)
        while self._owed >= _WINDOWS_PER_ENCODING or self._cache.size < least:
            self._owed = max(0.0, self._owed - _WINDOWS_PER_ENCODING)
            number = (Draw.ENCODING, step, self._cache.size, int(self._owed))
            windows = self._buffer.sample(_WINDOWS_PER_ENCODING, self._length, *number)
            # A window's first half only warms the filter up.
            self._cache.add(self._encode(windows, kept=self._length // 2))
        rng = np.random.default_rng([self._context.seed, Draw.CACHE, step])
        return self._cache.sample(rows, rng)

    def _assess(self, episodes: Sequence[Episode]) -> Evaluation:
        played, decoded = super()._assess(episodes), self._reconstructions(episodes, self._masks)
        return Evaluation(played.scalars | decoded.scalars, {**played.videos, **decoded.videos})


class StepCache:
    """The newest encoded steps, in a ring."""

    def __init__(self, capacity: int) -> None:
        self.size, self._capacity, self._written = 0, capacity, 0
        self._ring: Any = None

    def add(self, steps: Trajectory) -> None:
        if self._ring is None:
            self._ring = tf.nest.map_structure(
                lambda x: np.zeros((self._capacity, *x.shape[1:]), x.dtype.as_numpy_dtype), steps
            )
        places = (self._written + np.arange(len(steps.reward))) % self._capacity
        for ring, new in zip(tf.nest.flatten(self._ring), tf.nest.flatten(steps), strict=True):
            ring[places] = new.numpy()
        self._written += len(places)
        self.size = min(self._written, self._capacity)

    def sample(self, count: int, rng: np.random.Generator) -> Trajectory:
        rows = rng.integers(self.size, size=count)
        return tf.nest.map_structure(lambda ring: ring[rows], self._ring)
