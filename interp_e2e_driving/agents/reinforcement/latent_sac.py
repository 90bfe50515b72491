"""The latent SAC job: it trains the model, encodes steps for SAC, and shows the decoded mask."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import gin
import numpy as np
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents import model_training
from interp_e2e_driving.agents.inputs import chosen_names, input_specs
from interp_e2e_driving.agents.job import Context, Evaluation
from interp_e2e_driving.agents.latent_sac.latent_sac_agent import FEATURES, LatentSACAgent, Readout
from interp_e2e_driving.agents.model_learner import ModelLearner
from interp_e2e_driving.agents.model_training import SavableModel
from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.agents.reconstructions import Reconstructions
from interp_e2e_driving.agents.reinforcement.job import (
    FOR_PERCEPTION,
    ReinforcementJob,
    require_actions,
)
from interp_e2e_driving.agents.reinforcement.model_free import SoftBuilder
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.collection import Episode
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.networks.latent_model import LatentModel
from interp_e2e_driving.networks.recurrent import Shape
from interp_e2e_driving.outputs.metrics import Videos
from interp_e2e_driving.utils.errors import UserError

_WINDOWS_PER_ENCODING = 16
_FIRST_BATCHES = 16  # in the cache before SAC draws from it, also after resuming


class ModelSource(Protocol):
    """Supplies the latent models, some of which live above this package."""

    def labels(self, settings: RunSettings, from_run: str | None) -> Sequence[str]:
        """What the model learns from, besides the inputs and the masks."""

    def build(
        self, context: Context, inputs: Sequence[str], masks: Sequence[str], from_run: str | None
    ) -> SavableModel:
        """A new model that decodes `masks`, or the one of the run `from_run`."""

    def readout(self, model: LatentModel, name: str) -> Readout:
        """What SAC is given of the model's state."""


@gin.configurable(denylist=["models"])
@dataclass(frozen=True)
class LatentSacBuilder(SoftBuilder):
    models: ModelSource | None = None
    from_run: str | None = None  # a perception run's folder, whose model to start from
    model_train_period: int = 1  # SAC updates for each of the model's; 0 freezes it for SAC
    model_optimizer: str = "adam"  # or "muon"
    readout: str = "state"  # what SAC reads; or "route", the way ahead as the grid model decodes it
    # 0 encodes `batch_size` windows for every update, as published. Otherwise this many encoded
    # steps are kept and drawn from, and each update adds those of `windows_per_update` windows.
    cache_size: int = 0
    windows_per_update: float = 0.5  # with a cache: how many are encoded, on average

    @property
    def ignores(self) -> Sequence[str]:
        return FOR_PERCEPTION

    def channels(self, settings: RunSettings) -> Sequence[str]:
        assert self.models is not None
        labels = self.models.labels(settings, self.from_run)
        return [*super().channels(settings), *settings.observations.mask_names, *labels]

    def build(self, context: Context) -> "LatentSacJob":
        assert self.models is not None
        require_actions(context, discrete=False)
        settings, offered = context.settings, context.observation_spec
        inputs, masks = list(input_specs(context)), chosen_names(context, "mask_names", ())
        if both := [name for name in masks if name in inputs]:
            raise UserError(
                f"A mask is never an input. Take {both[0]!r} out of one of those lists."
            )
        if 0 < self.cache_size < settings.learning.batch_size:
            raise UserError(
                "LatentSacBuilder.cache_size must be 0, or at least train_eval.batch_size."
            )
        if not (
            self.model_train_period or self.from_run or settings.learning.initial_model_train_steps
        ):
            raise UserError(
                "With model_train_period = 0 this model would never be trained. Set "
                "train_eval.initial_model_train_steps, or LatentSacBuilder.from_run."
            )
        stored = self.models.build(context, inputs, masks, self.from_run)
        model = stored.model
        readout = self.models.readout(model, self.readout)
        size = readout(model.initial_state(1)).shape[1]
        shape, mask = Shape(self.width, lstm_size=0), BoundaryMask()
        rate = context.rates.follow("model_learning_rate", settings.learning.model_learning_rate)
        names = (*inputs, *model.reconstruct_names, *self.models.labels(settings, self.from_run))
        agent = LatentSACAgent(
            ts.time_step_spec({name: offered[name] for name in names}),
            self._sac(context, {FEATURES: tf.TensorSpec([size])}, shape, mask),
            ModelLearner(
                model,
                make_optimizer(self.model_optimizer, rate, model.trainable_variables),
                context.action_spec,
                model_training.learner_options(context),
            ),
            mask,
            settings.learning.model_batch_size,
            readout=readout,
        )
        return LatentSacJob(context, agent, shape, self, stored, masks)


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


class LatentSacJob(ReinforcementJob):
    agent: LatentSACAgent

    def __init__(
        self,
        context: Context,
        agent: LatentSACAgent,
        shape: Shape,
        builder: LatentSacBuilder,
        stored: SavableModel,
        masks: Sequence[str],
    ) -> None:
        super().__init__(context, agent, shape, builder.first_policy(context))
        self._builder, self._masks, self._stored, self._model = builder, masks, stored, stored.model
        self.identity |= stored.identity | {"optimizer": builder.model_optimizer}
        self.identity["LatentSacBuilder.readout"] = builder.readout
        self._cache, self._owed = StepCache(builder.cache_size), 0.0
        self.offline_steps = context.settings.learning.initial_model_train_steps

        def graph(function: Callable[..., Any]) -> Any:
            return tf.function(function, autograph=False)

        self._train_model, self._train_inner = graph(agent.learner.train), graph(agent.train_inner)
        self._encode = graph(agent.encode)
        self._reconstructions = Reconstructions(context, self._model, predicts=False)

    def train(self) -> Mapping[str, tf.Tensor]:
        step, period = int(self.step), self._builder.model_train_period
        scalars = {}
        if step < self.offline_steps or (period and step % period == 0):
            rows = self._context.settings.learning.model_batch_size
            scalars = self._train_model(self._buffer.sample(rows, self._length, 0, step), self.step)
            scalars["model_loss"] = scalars["loss"]
        if step >= self.offline_steps:
            losses = self._train_inner(self._encoded_steps(step))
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
        return model_training.step_bytes(self._context, self._model) | {
            "LatentSacBuilder.cache_size": cache_size * 2 * features * 4,
            "train_eval.batch_size": rows * (2 * features * 4 if cache_size else window),
        }

    def save_model(self, folder: Path) -> None:
        self._stored.save(folder, int(self.step))

    def training_videos(self) -> Videos:
        return model_training.training_videos(
            self._context, self._model, self._buffer, self._length, int(self.step)
        )

    def _encoded_steps(self, step: int) -> Trajectory:
        batch_size, builder = self._context.settings.learning.batch_size, self._builder
        if not builder.cache_size:
            return self._encode(self._buffer.sample(batch_size, self._length, 1, step))
        self._owed += builder.windows_per_update
        least = min(builder.cache_size, _FIRST_BATCHES * batch_size)
        while self._owed >= _WINDOWS_PER_ENCODING or self._cache.size < least:
            self._owed = max(0.0, self._owed - _WINDOWS_PER_ENCODING)
            number = (1, step, self._cache.size, int(self._owed))
            windows = self._buffer.sample(_WINDOWS_PER_ENCODING, self._length, *number)
            # A window's first half only warms the filter up.
            self._cache.add(self._encode(windows, kept=self._length // 2))
        return self._cache.sample(batch_size, np.random.default_rng([self._context.seed, step]))

    def _assess(self, episodes: Sequence[Episode]) -> Evaluation:
        played, decoded = super()._assess(episodes), self._reconstructions(episodes, self._masks)
        return Evaluation(played.scalars | decoded.scalars, {**played.videos, **decoded.videos})
