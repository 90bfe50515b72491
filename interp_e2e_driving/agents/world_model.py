"""Trains a latent model from the replay. Every agent that has a model does it here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.augmenting import Augment, augmented
from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.agents.models import StoredModel
from interp_e2e_driving.agents.optimizers import make_optimizer
from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer, Draw, trajectory_spec
from interp_e2e_driving.agents.stretches import LazyStretchSampler, Place, StretchSampler
from interp_e2e_driving.networks.latent_model import LatentModel, Loss, Tensors, Window
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.networks.precision import compute_dtype
from interp_e2e_driving.outputs.export import Exported, Signature, input_names
from interp_e2e_driving.outputs.metrics import Videos
from interp_e2e_driving.outputs.model_videos import model_videos
from interp_e2e_driving.policies.latent_filter_policy import action_vector
from interp_e2e_driving.replay import Windows
from interp_e2e_driving.utils.checkpoint_folder import MAY_BE_ABSENT
from interp_e2e_driving.utils.errors import UserError, unknown_name

_CARRY_GROUPS = 8  # sets of stretches that take turns, so that successive batches are unalike
_LARGE_VALUE = 2**19  # numbers in one observation, from which stretches are not held in memory
_EARLIER = ("action", "reward", "discount")  # carried beside the model's own: they led to a window


@dataclass(frozen=True)
class LearnerOptions:
    seed: int = 0
    gradient_clipping: float | None = None
    dtype: tf.DType = tf.float32
    xla: bool = False
    # (groups, batch size) if batch n + groups continues batch n, as StretchSampler's do.
    carry_shape: tuple[int, int] | None = None
    histograms_every: int | None = None  # steps between histograms of gradients and variables
    debug: bool = False  # also report the weights' norm


def window_of(
    experience: Trajectory,
    action_spec: tf.TensorSpec,
    earlier_action: tf.Tensor | None = None,
    earlier_reward: tf.Tensor | None = None,
    earlier_discount: tf.Tensor | None = None,
) -> Window:
    """Pairs each frame with the action that led to it, and with what that action earned.

    The `earlier` values led to the first frame. Without them, it counts as an episode's first.
    """
    first = tf.equal(experience.step_type, ts.StepType.FIRST)
    if earlier_action is None:
        first |= np.arange(first.shape[1]) == 0

    def arriving(leaving: tf.Tensor, earlier: tf.Tensor | None) -> tf.Tensor:
        earlier = tf.zeros_like(leaving[:, 0]) if earlier is None else earlier
        return tf.concat([earlier[:, None], leaving[:, :-1]], 1)

    action = arriving(action_vector(experience.action, action_spec), earlier_action)
    last = tf.equal(experience.step_type, ts.StepType.LAST) & ~first
    return Window(
        dict(experience.observation),
        tf.where(first[..., None], 0.0, action),
        first,
        tf.where(first, 0.0, arriving(experience.reward, earlier_reward)),
        last,
        last & tf.equal(arriving(experience.discount, earlier_discount), 0.0),
    )


def _named_scalars(owner: object, terms: Any) -> Tensors:
    if not isinstance(terms, Mapping) or any(
        tf.convert_to_tensor(x).shape.rank for x in terms.values()
    ):
        raise UserError(
            f"The terms of {type(owner).__name__}.loss must be a dict of scalars, such as "
            "{'mine': tf.reduce_mean(error)}."
        )
    return {name: tf.cast(x, tf.float32) for name, x in terms.items()}


class ModelLearner(tf.Module):
    """One gradient step of a model and its heads. It holds all that a checkpoint needs for that."""

    def __init__(
        self,
        model: LatentModel,
        optimizer: Any,
        action_spec: tf.TensorSpec,
        options: LearnerOptions,
    ) -> None:
        super().__init__()
        self.model, self._optimizer = model, optimizer
        self._action_spec, self._options = action_spec, options
        self._carried = {}
        if options.carry_shape:
            groups, rows = options.carry_shape
            start = model.initial_carry(rows)
            if taken := start.keys() & set(_EARLIER):
                raise UserError(
                    f"The name {min(taken)!r} in {type(model).__name__}.initial_carry is taken. "
                    "Rename it."
                )
            start = start | {"action": tf.zeros([rows, model.action_size])}
            start |= {"reward": tf.zeros([rows]), "discount": tf.ones([rows])}
            self._carried = {
                name: tf.Variable(tf.stack([value] * groups), trainable=False, name=MAY_BE_ABSENT)
                for name, value in start.items()
            }

    def loss(self, experience: Trajectory, step: tf.Tensor) -> Tensors:
        """The terms and their sum, `loss`, from a fresh state and with no update."""
        window = self.model.prepare(window_of(experience, self._action_spec), learning=False)
        return self._terms(window, step, self.model.initial_carry(window.first.shape[0]))[0]

    def train(self, experience: Trajectory, step: tf.Tensor, number: Any = None) -> Tensors:
        """Updates the model. Returns the terms, their sum `loss`, and `gradient_norm`.

        `number` counts the model's own batches, where it does not learn at every `step`.
        """
        options, variables = self._options, self.model.trainable_variables
        number = step if number is None else number
        group = number % options.carry_shape[0] if options.carry_shape else None
        carry = {name: tf.gather(kept, group) for name, kept in self._carried.items()}
        earlier = [carry.pop(name, None) for name in _EARLIER]
        window = self.model.prepare(window_of(experience, self._action_spec, *earlier))
        carry = carry or self.model.initial_carry(window.first.shape[0])
        differentiate = self._gradients
        if options.xla:
            differentiate = tf.function(differentiate, jit_compile=True, autograph=False)
        terms, carry, gradients = differentiate(window, number, carry)

        carry["action"] = action_vector(experience.action, self._action_spec)[:, -1]
        carry |= {"reward": experience.reward[:, -1], "discount": experience.discount[:, -1]}
        for name, kept in self._carried.items():
            kept.scatter_update(tf.IndexedSlices(carry[name][None], [group]))
        norm = tf.linalg.global_norm(gradients)
        if options.gradient_clipping:
            gradients, _ = tf.clip_by_global_norm(gradients, options.gradient_clipping, norm)
        if options.histograms_every:
            with tf.summary.record_if(lambda: (step + 1) % options.histograms_every == 0):
                for index, pair in enumerate(zip(gradients, variables, strict=True)):
                    for kind, values in zip(("gradients", "variables"), pair, strict=True):
                        tf.summary.histogram(f"{kind}/{index}", values, step + 1)
        if options.debug:
            terms["weight_norm"] = tf.linalg.global_norm(variables)
        self._optimizer.apply_gradients(zip(gradients, variables, strict=True))
        return terms | {"gradient_norm": norm}

    def _terms(self, window: Window, number: tf.Tensor, carry: Tensors) -> tuple[Tensors, Tensors]:
        seed = tf.stack([tf.constant(self._options.seed, tf.int64), tf.cast(number, tf.int64)])
        loss = self.model.loss(window, Noise(seed), carry, self._options.dtype)
        paired = isinstance(loss, tuple) and len(loss) == 2
        if not paired or (self.model.extra_heads and not isinstance(loss, Loss)):
            raise UserError(
                f"{type(self.model).__name__}.loss must return Loss(terms, carry, states), from "
                "interp_e2e_driving.networks. Heads learn from those states."
            )
        terms, carry = _named_scalars(self.model, loss[0]), loss[1]
        for head in self.model.extra_heads:
            own = _named_scalars(head, head.loss(self.model, loss.states, window))
            if taken := own.keys() & {*terms, "loss"}:
                raise UserError(
                    f"The term {min(taken)!r} of {type(head).__name__}.loss is taken. Rename it."
                )
            terms = terms | own
        return terms | {"loss": tf.add_n(list(terms.values()))}, dict(carry)

    def _gradients(
        self, window: Window, number: tf.Tensor, carry: Tensors
    ) -> tuple[Tensors, Tensors, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            terms, carry = self._terms(window, number, carry)
        gradients = tape.gradient(
            terms["loss"], self.model.trainable_variables, unconnected_gradients="zero"
        )
        return terms, carry, [tf.convert_to_tensor(gradient) for gradient in gradients]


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
        self.identity = stored.identity | {"optimizer": optimizer}
        if self._carries:
            self.identity["model_batch_size"] = self._rows
        self._options = LearnerOptions(
            seed=context.seed,
            gradient_clipping=learning.gradient_clipping,
            dtype=compute_dtype(settings.device.precision),
            xla=settings.device.xla,
            carry_shape=(_CARRY_GROUPS, self._rows) if self._carries else None,
            histograms_every=output.summary_interval if output.summarize_grads_and_vars else None,
            debug=output.debug_summaries,
        )
        if not stored.is_built_in:
            self._trace_loss()
        rate = context.rates.follow("model_learning_rate", learning.model_learning_rate)
        updater = make_optimizer(optimizer, rate, model.trainable_variables)
        self.learner = ModelLearner(model, updater, context.action_spec, self._options)
        self._update = tf.function(self._train_on_next, autograph=False)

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
        self._dataset = (
            self._buffer_of(windows, specs).dataset(batch, shape, updates).enumerate(updates)
        )

    def train(self, step: tf.Variable) -> Tensors:
        """One update. Returns the loss's terms, their sum `loss`, and `gradient_norm`."""
        if self._batches is None:  # not before, since a frozen model needs no batch
            settings = self._context.settings
            # Reading ahead would race with continual collection.
            racing = settings.experiment.deterministic and settings.data.collect_steps_per_iteration
            self._batches = iter(self._dataset if racing else self._dataset.prefetch(2))
        return self._update(self._batches, step)

    def stop(self) -> None:
        self._batches = None

    def step_bytes(self) -> dict[str, int]:
        numbers = self._rows * self.length * self.model.activations
        return {"train_eval.model_batch_size": numbers * self._options.dtype.size}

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

    def _trace_loss(self) -> None:
        """Keras layers make their weights at first use, and checkpoints must hold them by then."""
        action_spec, options = self._context.action_spec, LearnerOptions(dtype=self._options.dtype)
        batch = tf.nest.map_structure(
            lambda s: tf.TensorSpec([self._rows, self.length, *s.shape], s.dtype),
            trajectory_spec(self.time_step_spec, action_spec),
        )
        loss = ModelLearner(self.model, None, action_spec, options).loss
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

    def _train_on_next(self, batches: Iterator[Any], step: tf.Variable) -> Tensors:
        number, experience = next(batches)
        return self.learner.train(experience, step.read_value(), number)
