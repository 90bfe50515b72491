"""Trains a latent model from the replay. Every agent that has a model does it here."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.augmenting import Augment, augmented
from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.agents.model_update import LearnerOptions, ModelLearner, window_of
from interp_e2e_driving.agents.models import StoredModel
from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer, Draw, trajectory_spec
from interp_e2e_driving.agents.replicas import Replicas
from interp_e2e_driving.agents.stretches import LazyStretchSampler, Place, StretchSampler
from interp_e2e_driving.networks.latent_model import LatentModel, Tensors
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.networks.precision import compute_dtype
from interp_e2e_driving.outputs.export import Exported, Signature, input_names
from interp_e2e_driving.outputs.metrics import Videos
from interp_e2e_driving.outputs.model_videos import model_videos
from interp_e2e_driving.replay import Windows
from interp_e2e_driving.utils.errors import UserError, unknown_name

__all__ = ["LearnerOptions", "ModelLearner", "WorldModelTrainer", "window_of"]

_CARRY_GROUPS = 8  # sets of stretches that take turns, so that successive batches are unalike
_LARGE_VALUE = 2**19  # numbers in one observation, from which stretches are not held in memory


class WorldModelTrainer:
    """Feeds a model's learner from the replay. An agent must hold `learner`, to checkpoint it.

    Args:
        labels: the observations that the model learns from, besides those it reads and decodes.
        optimizer: "adam" or "muon".
        windows_per_stretch: how many windows in a row a model that carries its state is shown.
        preferring: (n, merit). Each window or stretch is the one of n with the highest
            `merit(windows)`.
        augment: changes each training window at random.
    """

    def __init__(
        self,
        context: Context,
        stored: StoredModel,
        labels: Sequence[str] = (),
        optimizer: str = "adam",
        windows_per_stretch: int = 16,
        preferring: tuple[int, Callable[[Trajectory], Any]] = (1, len),
        augment: Augment | None = None,
    ) -> None:
        self._context, self._preferring, self._augment = context, preferring, augment
        self.stored, self.model = stored, stored.model
        model, settings, offered = self.model, context.settings, context.observation_spec
        names = (*model.input_names, *model.reconstruct_names, *labels)
        for name in set(names) - set(offered):
            raise unknown_name("observation that the model learns from:", name, offered)
        self.time_step_spec = ts.time_step_spec({name: offered[name] for name in names})
        learning, output = settings.learning, settings.output
        self._rows, self.length = learning.model_batch_size, learning.sequence_length + 1
        self._carries = bool(model.initial_carry(1))
        room = settings.data.replay_buffer_capacity // (2 * settings.workers.size) - 1
        self._windows = (
            max(1, min(windows_per_stretch, room // self.length)) if self._carries else 1
        )
        self.window_frames = self.length * self._windows + 1
        if settings.trains:
            model.check_windows(self.length, self._windows)
        self.identity = stored.identity | {"optimizer": optimizer}
        if self._carries:
            self.identity["model_batch_size"] = self._rows
        self.options = LearnerOptions(
            seed=context.seed,
            gradient_clipping=learning.gradient_clipping,
            dtype=compute_dtype(settings.device.precision),
            xla=settings.device.xla,
            carry_shape=(_CARRY_GROUPS, self._rows) if self._carries else None,
            histograms_every=output.summary_interval if output.summarize_grads_and_vars else None,
            debug=output.debug_summaries,
        )
        if self._rows % (devices := max(1, len(context.devices))):
            raise UserError(
                f"The learner's {devices} devices share each batch, so train_eval.model_batch_size "
                f"must be a multiple of {devices}, not {self._rows}."
            )
        if not stored.is_built_in:
            self._trace_loss(model)
        rate = context.rates.follow("model_learning_rate", learning.model_learning_rate)
        updater = make_optimizer(optimizer, rate, model.trainable_variables)
        self.learner = ModelLearner(model, updater, context.action_spec, self.options)
        self.replicas: Replicas | None = None
        self._labels_ahead = type(model).prepare is LatentModel.prepare
        # Otherwise XLA compiles the gradients alone.
        whole = self._labels_ahead and devices == 1 and not self.options.histograms_every
        self._update = tf.function(
            self._train_on, autograph=False, jit_compile=settings.device.xla and whole
        )
        self.waited_s = 0.0  # for batches, over all steps

    def start(self, windows: Windows, updates: int) -> None:
        """Opens the input pipeline, at the batch that follows this many `updates`."""
        context, shape = self._context, (self._rows, self.length)
        stored, augment = self.time_step_spec.observation, self._augment
        self._buffer = self._buffer_of(windows, stored)
        stretches = self._stretches(windows) if self._carries else None

        def batch(number: int) -> Trajectory:
            if stretches:
                drawn, places = stretches(number), stretches.places(number)
            else:
                drawn = self._sample(*shape, number)
                places = [Place(row, number, 0) for row in range(self._rows)]
            return augmented(drawn, augment, context.seed, places) if augment else drawn

        added = augment.added if augment else {}
        specs = {**stored, **{name: tf.TensorSpec(x.shape, x.dtype) for name, x in added.items()}}
        self._batches: Iterator[tuple[tf.Tensor, Trajectory]] | None = None
        dataset = self._buffer_of(windows, specs).dataset(batch, shape, updates)
        if self._labels_ahead:  # as a plain function: autograph has nothing to convert in it
            dataset = dataset.map(tf.autograph.experimental.do_not_convert(self._with_targets))
        self._dataset = dataset.enumerate(updates)
        if len(context.devices) > 1 and self.replicas is None:
            self.replicas = Replicas(self.model, self.twin, context.devices)

    def train(self, step: tf.Variable) -> Tensors:
        """One update. Returns the loss's terms, their sum `loss`, and `gradient_norm`."""
        if self._batches is None:  # not before, since a frozen model needs no batch
            self._batches = iter(self._read_ahead(self._dataset))
        started = time.perf_counter()
        number, experience = next(self._batches)
        self.waited_s += time.perf_counter() - started
        return self._update(experience, step, number)

    def stop(self) -> None:
        self._batches = None

    def step_bytes(self) -> dict[str, int]:
        numbers = self._rows * self.length * self.model.activations
        return {"train_eval.model_batch_size": numbers * self.options.dtype.size}

    def videos(self, length: int, step: int) -> Videos:
        """What the model makes of windows of `length` frames."""
        context, rows = self._context, self._context.settings.output.num_images_per_summary
        if not rows:
            return {}
        batch = self._buffer.sample(rows, length, Draw.VIDEO, step)
        window = window_of(tf.nest.map_structure(tf.constant, batch), context.action_spec)
        videos = model_videos(self.model, window, Noise((context.seed, step)))
        return {name: list(clips) for name, clips in videos.items()}

    def exported(self, read: Callable[[Tensors], Tensors] = lambda state: {}) -> Exported:
        """The signatures `observe` and `imagine`, which both give `read(state)`, and `decode`."""
        model, specs = self.model, self._context.observation_spec
        start = model.initial_state(1)
        names = input_names(model.input_names, start, ["action", "first"])
        sensors = {names[name]: specs[name] for name in model.input_names}
        action, first = tf.TensorSpec([model.action_size]), tf.TensorSpec([], tf.bool)

        def observe(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
            seen = {name: inputs[names[name]] for name in model.input_names}
            state = model.observe(state, seen, inputs["action"], inputs["first"])
            return state, model.head_outputs(state) | read(state)

        def imagine(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
            state = model.imagine(state, inputs["action"])
            return state, model.head_outputs(state) | read(state)

        signatures = {"observe": Signature(observe, sensors | {"action": action, "first": first})}
        if model.has_dynamics:
            signatures["imagine"] = Signature(imagine, {"action": action})
        if model.reconstruct_names and model.decode(start):
            signatures["decode"] = Signature(lambda state, _: ({}, model.decode(state)), {})
        return Exported("model", start, signatures, {"observations": names})

    def _read_ahead(self, dataset: tf.data.Dataset) -> tf.data.Dataset:
        settings, device = self._context.settings, self._context.gpu
        if settings.experiment.deterministic and settings.data.collect_steps_per_iteration:
            return dataset  # it would race with the collection
        dataset = dataset.prefetch(2)
        return (
            dataset.apply(tf.data.experimental.prefetch_to_device(device, 2)) if device else dataset
        )

    def _with_targets(self, batch: Trajectory) -> Trajectory:
        return batch._replace(observation=batch.observation | self.model.targets(batch.observation))

    def twin(self) -> LatentModel:
        """Another model like this one, with weights of its own."""
        twin = self.stored.spec.build()
        if not self.stored.is_built_in:
            self._trace_loss(twin)
        return twin

    def _trace_loss(self, model: LatentModel) -> None:
        """Keras layers make their weights at first use, and checkpoints must hold them by then."""
        action_spec, options = self._context.action_spec, LearnerOptions(dtype=self.options.dtype)
        batch = tf.nest.map_structure(
            lambda s: tf.TensorSpec([self._rows, self.length, *s.shape], s.dtype),
            trajectory_spec(self.time_step_spec, action_spec),
        )
        loss = ModelLearner(model, None, action_spec, options).loss
        tf.function(loss, autograph=False).get_concrete_function(batch, tf.TensorSpec([], tf.int64))

    def _buffer_of(self, windows: Windows, specs: Mapping[str, tf.TensorSpec]) -> ChunkReplayBuffer:
        spec = trajectory_spec(ts.time_step_spec(dict(specs)), self._context.action_spec)
        return ChunkReplayBuffer(windows, spec, self._context.seed)

    def _stretches(self, windows: Windows) -> StretchSampler:
        sizes = self._rows, self.length, self._windows, _CARRY_GROUPS
        specs = self.time_step_spec.observation
        small = {n: spec for n, spec in specs.items() if spec.shape.num_elements() < _LARGE_VALUE}
        if len(small) == len(specs) or self._context.settings.data.collect_steps_per_iteration:
            return StretchSampler(self._sample, *sizes)
        labels = self._buffer_of(windows, small)
        return LazyStretchSampler(self._buffer, labels, self._preferring, *sizes)

    def _sample(self, rows: int, length: int, *number: int) -> Trajectory:
        tries, merit = self._preferring
        drawn = self._buffer.sample(rows * tries, length, *number)
        if tries == 1:
            return drawn
        chosen = merit(drawn).reshape(rows, -1).argmax(1) + tries * np.arange(rows)
        return tf.nest.map_structure(lambda x: x[chosen], drawn)

    def _train_on(self, experience: Trajectory, step: tf.Variable, number: tf.Tensor) -> Tensors:
        ahead, replicas = self._labels_ahead, self.replicas
        return self.learner.train(experience, step.read_value(), number, ahead, replicas)
