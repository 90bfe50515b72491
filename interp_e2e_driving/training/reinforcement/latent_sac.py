"""The latent SAC job: it trains the model, encodes steps for SAC, and shows the decoded mask."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import gin
import numpy as np
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.latent_sac.latent_sac_agent import FEATURES, LatentSACAgent
from interp_e2e_driving.agents.model_learner import ModelLearner
from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.agents.time_limits import BoundaryMask
from interp_e2e_driving.collection import Episode
from interp_e2e_driving.networks.latent_model import LatentModel
from interp_e2e_driving.networks.recurrent import Shape
from interp_e2e_driving.policies.latent_filter_policy import action_vector
from interp_e2e_driving.training.job import Context, Evaluation
from interp_e2e_driving.training.metrics import Videos
from interp_e2e_driving.training.model_training import learner_options, training_videos
from interp_e2e_driving.training.reinforcement.job import ReinforcementJob, input_specs
from interp_e2e_driving.training.reinforcement.model_free import SoftBuilder
from interp_e2e_driving.training.scripted import scripted_policy
from interp_e2e_driving.training.settings import Observations, RunSettings
from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.gif_utils import to_pixels


class ModelSource(Protocol):
    """Supplies the latent models, some of which live above this package."""

    def labels(self, settings: RunSettings, from_run: str | None) -> Sequence[str]:
        """What the model learns from, besides the inputs and the masks."""

    def build(
        self, context: Context, inputs: Sequence[str], masks: Sequence[str], from_run: str | None
    ) -> tuple[LatentModel, dict[str, Any]]:
        """The model, and JSON that says what shape it has."""


@gin.configurable(denylist=["models"])
@dataclass(frozen=True)
class LatentSacBuilder(SoftBuilder):
    models: ModelSource | None = None
    from_run: str | None = None  # a perception run's folder, whose model to start from
    model_train_period: int = 1  # SAC updates for each of the model's; 0 freezes the model
    scripted_start: bool = False  # the first collection is by the scripted driver, not at random
    # 0 encodes `batch_size` windows for every update, as published. Otherwise this many encoded
    # steps are kept and drawn from, and each update adds those of `windows_per_update` windows.
    cache_size: int = 0
    windows_per_update: float = 0.5

    def channels(self, settings: RunSettings) -> Sequence[str]:
        assert self.models is not None
        labels = self.models.labels(settings, self.from_run)
        state = ["state"] if self.scripted_start else []
        return [*super().channels(settings), *settings.observations.mask_names, *labels, *state]

    def build(self, context: Context) -> "LatentSacJob":
        assert self.models is not None
        settings, offered = context.settings, context.observation_spec
        inputs, masks = list(input_specs(context)), settings.observations.mask_names
        if context.task is None and masks == Observations.mask_names:
            masks = tuple(name for name in masks if name in offered)
        for name in masks:
            if name not in offered or name in inputs:
                valid = [key for key in offered if key not in inputs]
                raise unknown_name("mask in train_eval.mask_names:", name, valid)
        if self.scripted_start and context.task is None:
            raise UserError("LatentSacBuilder.scripted_start needs town-v0 or carla-v0.")
        if 0 < self.cache_size < settings.learning.batch_size:
            raise UserError(
                "LatentSacBuilder.cache_size must be 0, or at least train_eval.batch_size."
            )
        model, identity = self.models.build(context, inputs, masks, self.from_run)
        size = model.features(model.initial_state(1)).shape[1]
        shape, mask = Shape(self.width, lstm_size=0), BoundaryMask()
        rate = context.rates.follow("model_learning_rate", settings.learning.model_learning_rate)
        names = (*inputs, *model.reconstruct_names, *self.models.labels(settings, self.from_run))
        agent = LatentSACAgent(
            ts.time_step_spec({name: offered[name] for name in names}),
            self._sac(context, {FEATURES: tf.TensorSpec([size])}, shape, mask),
            ModelLearner(
                model,
                make_optimizer("adam", rate, []),
                context.action_spec,
                learner_options(context),
            ),
            mask,
            settings.learning.model_batch_size,
        )
        job = LatentSacJob(
            context, agent, shape, self, [n for n in masks if n in model.reconstruct_names]
        )
        job.identity |= identity
        return job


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
    _WINDOWS_PER_ENCODING = 16

    def __init__(
        self,
        context: Context,
        agent: LatentSACAgent,
        shape: Shape,
        builder: LatentSacBuilder,
        masks: Sequence[str],
    ) -> None:
        super().__init__(context, agent, shape)
        self._builder, self._masks, self._model = builder, masks, agent.learner.model
        self._cache, self._owed = StepCache(builder.cache_size), 0.0
        if builder.model_train_period:
            self.offline_steps = context.settings.learning.initial_model_train_steps
        if builder.scripted_start:
            assert context.task is not None
            self.initial_policy = scripted_policy(context.task)

        def graph(function: Callable[..., Any]) -> Any:
            return tf.function(function, autograph=False)

        self._train_model, self._train_inner = graph(agent.learner.train), graph(agent.train_inner)
        self._encode, self._reconstruct = graph(agent.encode), graph(self._observe_and_decode)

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

    def training_videos(self) -> Videos:
        return training_videos(
            self._context, self._model, self._buffer, self._length, int(self.step)
        )

    def _encoded_steps(self, step: int) -> Trajectory:
        batch_size, builder = self._context.settings.learning.batch_size, self._builder
        if not builder.cache_size:
            return self._encode(self._buffer.sample(batch_size, self._length, 1, step))
        self._owed += builder.windows_per_update
        while self._owed >= self._WINDOWS_PER_ENCODING or self._cache.size < batch_size:
            self._owed = max(0.0, self._owed - self._WINDOWS_PER_ENCODING)
            number = (1, step, self._cache.size, int(self._owed))
            windows = self._buffer.sample(self._WINDOWS_PER_ENCODING, self._length, *number)
            # A window's first half only warms the filter up.
            self._cache.add(self._encode(windows, kept=self._length // 2))
        return self._cache.sample(batch_size, np.random.default_rng([self._context.seed, step]))

    def _assess(self, episodes: Sequence[Episode]) -> Evaluation:
        """Adds each mask's mean absolute error in 0..1, and videos of truth beside decoding."""
        evaluation, specs = super()._assess(episodes), self._context.observation_spec
        shown = [name for name in self._model.reconstruct_names if specs[name].shape.rank == 3]
        masks = [name for name in self._masks if name in shown]
        errors: dict[str, list[float]] = {name: [] for name in masks}
        videos: dict[str, list[np.ndarray]] = {
            "ReconstructedVideoEvalPolicy": [],
            "MaskVideoEvalPolicy": [],
        }
        count = self._context.settings.output.num_images_per_summary
        for number, episode in enumerate(episodes if masks else episodes[:count] if shown else ()):
            frames = episode.packed.unpack()
            decoded = self._decode(frames, shown)
            truths = {name: to_pixels(frames[f"observation/{name}"]) for name in masks}
            for name, truth in truths.items():
                errors[name].extend(np.abs(decoded[name] / 255 - truth / 255).mean((1, 2, 3)))
            if number < count:
                videos["ReconstructedVideoEvalPolicy"].append(
                    np.concatenate([*decoded.values()], 2)
                )
                if pairs := [image for name in masks for image in (truths[name], decoded[name])]:
                    videos["MaskVideoEvalPolicy"].append(np.concatenate(pairs, 2))
        scalars = {f"eval/{name}_error": float(np.mean(error)) for name, error in errors.items()}
        return Evaluation(evaluation.scalars | scalars, {**evaluation.videos, **videos})

    def _decode(
        self, frames: Mapping[str, np.ndarray], names: Sequence[str]
    ) -> dict[str, np.ndarray]:
        state, images = self._model.initial_state(1), []
        actions = action_vector(frames["action"], self._context.action_spec)
        for t in range(len(actions)):
            self._context.check()
            frame = {n: frames[f"observation/{n}"][t : t + 1] for n in self._model.input_names}
            state, decoded = self._reconstruct(state, frame, actions[t : t + 1], np.array([t == 0]))
            images.append({name: to_pixels(decoded[name].numpy()[0]) for name in names})
        return {name: np.stack([image[name] for image in images]) for name in names}

    def _observe_and_decode(self, *step: Any) -> Any:
        state = self._model.observe(*step)
        return state, self._model.decode(state)
