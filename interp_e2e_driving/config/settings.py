"""The `train_eval.*` bindings, in groups. Each group checks its own values."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from interp_e2e_driving.collection import PoolSettings
from interp_e2e_driving.datasets.relabelled import Labeller
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.fields import (
    MAX_COUNT,
    Count,
    Interval,
    Rate,
    Share,
    Weight,
    Within,
    check_fields,
)

MAX_SEED = 2**31 - 1
BatchSize = Annotated[int, Within(1, 65_536)]
ImageSize = Annotated[int, Within(8, 1024)]
OptionalInterval = Annotated[int | None, Within(1)]
OptionalPositive = Annotated[float | None, Within(0, above=True)]


class _Group:
    def __post_init__(self) -> None:
        check_fields(self, "train_eval")

    def _tidy_names(self, name: str, example: str) -> None:
        value = getattr(self, name)
        if not isinstance(value, list | tuple) or not all(isinstance(v, str) for v in value):
            raise UserError(
                f"train_eval.{name} must be a list of names such as [{example!r}], not {value!r}."
            )
        object.__setattr__(self, name, tuple(dict.fromkeys(value)))


@dataclass(frozen=True)
class Experiment(_Group):
    env_name: str = "town-v0"  # or "carla-v0", "maniskill-v0", "omnigibson-v0", or any Gym id
    env_kwargs: dict[str, Any] | None = None  # for `make`, with an outside id
    # Or "imagination", "latent_sac", "sac", "td3", "ddpg", "dqn", "ppo" or "module:Builder".
    agent_name: str = "perception"
    # Or "non-hierarchical", "grid", "single-frame", or your own "package.module:Model".
    model_network_ctor_type: str = "hierarchical"
    heads: tuple[str, ...] = ()  # extra heads or losses on the model, each "package.module:Head"
    training: bool = True  # False only evaluates a checkpoint
    num_iterations: Count = 10_000_000  # the total over all resumes
    time_limit_minutes: OptionalPositive = None  # for the whole command
    seed: Annotated[int | None, Within(0, MAX_SEED)] = 0  # None draws one and records it
    deterministic: bool = False  # the same seed gives the same weights
    # Another run's folder. Its checkpoint is evaluated and exported to this one, with no training.
    from_run: str | None = None
    # Another run's folder, or 'street'. A new run starts from those of its weights that fit.
    init_from: str | None = None
    # Or "best", or a step: which one from_run, init_from and training=False take.
    checkpoint: int | str = "newest"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._tidy_names("heads", "mylab.heads:RewardHead")
        if not isinstance(self.env_kwargs, dict | None):
            raise UserError(f"train_eval.env_kwargs must be a dict, not {self.env_kwargs!r}.")
        if not isinstance(self.checkpoint, str):
            checks.whole("train_eval.checkpoint", self.checkpoint, 0, MAX_COUNT)
        elif self.checkpoint not in ("newest", "best"):
            raise UserError(
                f"train_eval.checkpoint is 'newest', 'best' or a step, not {self.checkpoint!r}."
            )
        if self.checkpoint != "newest" and self.training and not (self.from_run or self.init_from):
            raise UserError(
                "Training resumes from the newest checkpoint. To evaluate another one, also set "
                "train_eval.training = False, or train_eval.from_run."
            )


@dataclass(frozen=True)
class Observations(_Group):
    input_names: tuple[str, ...] = ("camera", "lidar")  # what the agent senses; never a label
    reconstruct_names: tuple[str, ...] = ("roadmap",)  # what the decoders learn
    mask_names: tuple[str, ...] = ("birdeye",)  # what latent SAC decodes besides its inputs
    pixor_names: tuple[str, ...] = ("vh_clas", "vh_regr", "pixor_state")  # labels for the heads
    extra_names: tuple[str, ...] = ("state",)  # stored in the replay besides
    reconstruct_pixor_state: bool = True  # whether the model localizes
    obs_size: ImageSize = 64  # px a side: 2ⁿ, or for 'grid' any multiple of pixor_size / 4
    pixor_size: ImageSize = 64  # label cells a side: 2ⁿ, or for 'grid' any multiple of 8
    # Simulator steps for each action, in training and evaluation alike.
    action_repeat: Annotated[int, Within(1, 1000)] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in [name for name in vars(self) if name.endswith("_names")]:
            self._tidy_names(name, "camera")
        if not self.input_names:
            raise UserError("train_eval.input_names is empty. Name at least one observation.")


@dataclass(frozen=True)
class Data(_Group):
    initial_collect_steps: Count = 1000  # before the first gradient step
    # None is the agent's own default.
    collect_steps_per_iteration: Annotated[int | None, Within(0)] = None
    overlap_collection: bool = False  # collect while the learner trains
    replay_buffer_capacity: Interval = 50_001  # frames
    replay_cache_mb: Annotated[int, Within(0, 10**7)] = 256  # memory for decoded frames
    dataset_dir: str | list[str] | None = None  # train and evaluate on these, with no simulator
    dataset_eval_share: Share = 0.1  # of its episodes, held out for evaluation
    dataset_eval_towns: list[str] | None = None  # holds out these towns or drives instead
    # How often training draws from each entry of dataset_dir. None goes by their sizes.
    dataset_weights: list[float] | None = None
    # With @SteadyTracks(), the model in init_from labels the imported drives for training, and
    # their own labels serve only evaluation.
    dataset_labeller: Labeller | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dataset_weights is not None and self.dataset_dir is None:
            raise UserError("train_eval.dataset_weights needs a list in train_eval.dataset_dir.")
        labeller = self.dataset_labeller
        if labeller is not None and (isinstance(labeller, type) or not callable(labeller)):
            raise UserError("train_eval.dataset_labeller must be None, or such as @SteadyTracks().")
        if labeller is not None and self.dataset_dir is None:
            raise UserError(
                "Self-training needs your log. Import it with scripts/import_log.py, and bind "
                "train_eval.dataset_dir to that folder."
            )
        for name in ("dataset_dir", "dataset_eval_towns"):
            value, binding = getattr(self, name), f"train_eval.{name}"
            if value is not None:
                entries = (
                    checks.items(binding, value) if isinstance(value, list | tuple) else [value]
                )
                object.__setattr__(self, name, [checks.text(binding, entry) for entry in entries])


@dataclass(frozen=True)
class Learning(_Group):
    model_batch_size: BatchSize = 32  # windows for each of the model's updates
    batch_size: BatchSize = 256  # windows for each update of an agent that acts
    sequence_length: Annotated[int, Within(0, 256)] = 10  # a window holds one frame more
    model_learning_rate: Rate = 1e-4  # a number or a schedule
    perception_weight: Weight = 1.0  # of the detection and pose losses
    gradient_clipping: OptionalPositive = None  # the largest global norm
    # Latent SAC's first iterations, which train only its model.
    initial_model_train_steps: Count = 0


@dataclass(frozen=True)
class Output(_Group):
    num_eval_episodes: Annotated[int, Within(0, 10_000)] = 10  # 0 turns evaluation off
    eval_interval: Interval = 2000  # steps; a run also evaluates before training and at its end
    # Episodes and windows that are drawn; all are scored.
    num_images_per_summary: Annotated[int, Within(0, 100)] = 1
    # The newest evaluations and training GIFs that keep their files, besides the first and the
    # best. All keep their scores. None keeps every file.
    kept_evaluations: OptionalInterval = 10
    log_interval: Interval = 200  # steps between `train/` scalars
    summary_interval: Interval = 2000  # steps between training GIFs
    # How often TensorBoard's file is written.
    summaries_flush_secs: Annotated[float, Within(0, 86_400)] = 10
    # Steps; also writes model/ and the open replay chunks.
    train_checkpoint_interval: Interval = 2000
    policy_checkpoint_interval: OptionalInterval = None  # None follows train_checkpoint_interval
    rb_checkpoint_interval: OptionalInterval = None  # likewise
    summarize_grads_and_vars: bool = False  # histograms, every summary_interval
    debug_summaries: bool = False  # also logs train/weight_norm
    export: bool = True  # whether a finished run writes export/


@dataclass(frozen=True)
class Device(_Group):
    gpu_allow_growth: bool = True  # takes GPU memory as it is needed, not all at once
    gpu_memory_limit: OptionalInterval = None  # MB
    # Or "bfloat16" for training; "auto" takes that where it is native.
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    xla: bool = False  # compiles the training step; meant for GPUs, and slow for images on a CPU
    # Without a GPU, this many parts of the CPU share a model's batches as `learner_gpus` would.
    logical_cpus: Annotated[int, Within(1, 64)] = 1
    # The cores that TensorFlow may use; None is all.
    num_threads: Annotated[int | None, Within(1, 1024)] = None
    # Those cores are split between this many ops, which suits small ones.
    parallel_ops: Annotated[int, Within(1, 1024)] = 1


@dataclass(frozen=True)
class RunSettings:
    """All bindings of one run."""

    experiment: Experiment
    observations: Observations
    data: Data
    workers: PoolSettings
    learning: Learning
    output: Output
    device: Device

    @property
    def what(self) -> Experiment:
        """The first release's name for `experiment`."""
        return self.experiment

    @property
    def trains(self) -> bool:
        return self.experiment.training and self.experiment.from_run is None

    def is_default(self, binding: str) -> bool:
        group = next(group for group in vars(self).values() if binding in vars(group))
        return bool(getattr(group, binding) == getattr(type(group), binding))

    @classmethod
    def groups(cls) -> dict[str, Any]:
        return {field.name: field.type for field in dataclasses.fields(cls)}

    @classmethod
    def from_bindings(cls, bindings: Mapping[str, Any]) -> "RunSettings":
        """Sorts flat bindings into their groups."""
        homes = {f.name: key for key, g in cls.groups().items() for f in dataclasses.fields(g)}
        values: dict[str, dict[str, Any]] = {key: {} for key in cls.groups()}
        for name, value in bindings.items():
            if name not in homes:
                raise unknown_name("binding of train_eval", name, homes)
            values[homes[name]][name] = value
        return cls(**{key: group(**values[key]) for key, group in cls.groups().items()})
