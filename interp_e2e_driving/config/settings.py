"""The `train_eval.*` bindings, in groups. Each group checks its own values."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from interp_e2e_driving.collection import PoolSettings
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.schedules import Schedule

MAX_COUNT = 10**12
MAX_SEED = 2**31 - 1
MAX_BATCH_SIZE = 65_536
MAX_SEQUENCE_LENGTH = 256
PRECISIONS = ("float32", "bfloat16", "auto")


def _count(group: object, name: str, low: int, high: int = MAX_COUNT) -> None:
    checks.whole(f"train_eval.{name}", getattr(group, name), low, high)


def _optional_count(group: object, name: str, low: int, high: int = MAX_COUNT) -> None:
    if getattr(group, name) is not None:
        _count(group, name, low, high)


def _optional_positive(group: object, name: str) -> None:
    value = getattr(group, name)
    if value is not None and checks.real(f"train_eval.{name}", value) <= 0:
        raise UserError(f"train_eval.{name} must be above 0, or None, not {value}.")


def check_rate(name: str, rate: object) -> None:
    """A learning rate is a number or a schedule."""
    if isinstance(rate, type):
        raise UserError(f"{name} needs brackets after the schedule: @{rate.__name__}().")
    if not callable(rate):
        checks.real(name, rate, 0.0)


@dataclass(frozen=True)
class What:
    env_name: str = "town-v0"  # or "carla-v0", "maniskill-v0", "omnigibson-v0", or any Gym id
    env_kwargs: dict[str, Any] | None = None  # for `make`, with an outside id
    agent_name: str = "perception"  # or "latent_sac", "sac", "td3", "ddpg", "dqn", "ppo"
    model_network_ctor_type: str = "hierarchical"  # or "non-hierarchical", "grid", "single-frame"
    training: bool = True  # False only evaluates a checkpoint
    num_iterations: int = 10_000_000  # the total over all resumes
    time_limit_minutes: float | None = None  # for the whole command
    seed: int | None = 0  # None draws one and records it
    deterministic: bool = False  # the same seed gives the same weights
    # Another run's folder. Its checkpoint is evaluated and exported to this one, with no training.
    from_run: str | None = None
    checkpoint: int | str = "newest"  # or "best", or a step; for from_run and training=False

    def __post_init__(self) -> None:
        for name in ("env_name", "agent_name", "model_network_ctor_type"):
            checks.text(f"train_eval.{name}", getattr(self, name))
        if not isinstance(self.env_kwargs, dict | None):
            raise UserError(f"train_eval.env_kwargs must be a dict, not {self.env_kwargs!r}.")
        _count(self, "num_iterations", 0)
        _optional_count(self, "seed", 0, MAX_SEED)
        _optional_positive(self, "time_limit_minutes")
        if self.from_run is not None:
            checks.text("train_eval.from_run", self.from_run)
        if not isinstance(self.checkpoint, str):
            _count(self, "checkpoint", 0)
        elif self.checkpoint not in ("newest", "best"):
            raise UserError(
                f"train_eval.checkpoint is 'newest', 'best' or a step, not {self.checkpoint!r}."
            )
        if self.checkpoint != "newest" and self.training and self.from_run is None:
            raise UserError(
                "Training resumes from the newest checkpoint. To evaluate another one, also set "
                "train_eval.training = False, or train_eval.from_run."
            )


@dataclass(frozen=True)
class Observations:
    input_names: tuple[str, ...] = ("camera", "lidar")  # what the agent senses; never a label
    reconstruct_names: tuple[str, ...] = ("roadmap",)  # what the decoders learn
    mask_names: tuple[str, ...] = ("birdeye",)  # what latent SAC decodes besides its inputs
    pixor_names: tuple[str, ...] = ("vh_clas", "vh_regr", "pixor_state")  # labels for the heads
    extra_names: tuple[str, ...] = ("state",)  # stored in the replay besides
    reconstruct_pixor_state: bool = True  # whether the model localizes
    obs_size: int = 64  # px a side; with the driving heads, a power of two from 16 to 512
    pixor_size: int = 64  # label cells a side; likewise
    action_repeat: int = 1  # simulator steps for each action, in training and evaluation alike

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if name.endswith("_names"):
                if not isinstance(value, list | tuple) or not all(
                    isinstance(v, str) for v in value
                ):
                    raise UserError(
                        f"train_eval.{name} must be a list of names such as ['camera'], "
                        f"not {value!r}."
                    )
                object.__setattr__(self, name, tuple(dict.fromkeys(value)))
        if not self.input_names:
            raise UserError("train_eval.input_names is empty. Name at least one observation.")
        _count(self, "obs_size", 8, 1024)
        _count(self, "pixor_size", 8, 1024)
        _count(self, "action_repeat", 1, 1000)


@dataclass(frozen=True)
class Data:
    initial_collect_steps: int = 1000  # before the first gradient step
    collect_steps_per_iteration: int | None = None  # None is the agent's own default
    overlap_collection: bool = False  # collect while the learner trains
    replay_buffer_capacity: int = 50_001  # frames
    dataset_dir: str | list[str] | None = None  # train and evaluate on these, with no simulator
    dataset_eval_share: float = 0.1  # of its episodes, held out for evaluation
    dataset_eval_towns: list[str] | None = None  # holds out these towns instead

    def __post_init__(self) -> None:
        _count(self, "initial_collect_steps", 0)
        _optional_count(self, "collect_steps_per_iteration", 0)
        _count(self, "replay_buffer_capacity", 1)
        checks.real("train_eval.dataset_eval_share", self.dataset_eval_share, 0.0, 1.0)
        for name in ("dataset_dir", "dataset_eval_towns"):
            value, binding = getattr(self, name), f"train_eval.{name}"
            if value is not None:
                entries = (
                    checks.items(binding, value) if isinstance(value, list | tuple) else [value]
                )
                object.__setattr__(self, name, [checks.text(binding, entry) for entry in entries])


@dataclass(frozen=True)
class Learning:
    model_batch_size: int = 32  # windows for each of the model's updates
    batch_size: int = 256  # windows for each update of an agent that acts
    sequence_length: int = 10  # a window holds one frame more
    model_learning_rate: float | Schedule = 1e-4  # a number or a schedule
    perception_weight: float = 1.0  # of the detection and pose losses
    gradient_clipping: float | None = None  # the largest global norm
    initial_model_train_steps: int = 0  # latent SAC's first iterations, which train only its model

    def __post_init__(self) -> None:
        _count(self, "model_batch_size", 1, MAX_BATCH_SIZE)
        _count(self, "batch_size", 1, MAX_BATCH_SIZE)
        _count(self, "sequence_length", 0, MAX_SEQUENCE_LENGTH)
        _count(self, "initial_model_train_steps", 0)
        check_rate("train_eval.model_learning_rate", self.model_learning_rate)
        checks.real("train_eval.perception_weight", self.perception_weight, 0.0)
        _optional_positive(self, "gradient_clipping")


@dataclass(frozen=True)
class Output:
    num_eval_episodes: int = 10  # 0 turns evaluation off
    eval_interval: int = 2000  # steps; a run also evaluates before training and at its end
    num_images_per_summary: int = 1  # episodes and windows that are drawn; all are scored
    log_interval: int = 200  # steps between `train/` scalars
    summary_interval: int = 2000  # steps between training GIFs
    summaries_flush_secs: float = 10  # how often TensorBoard's file is written
    train_checkpoint_interval: int = 2000  # steps; also writes model/ and the open replay chunks
    policy_checkpoint_interval: int | None = None  # None follows train_checkpoint_interval
    rb_checkpoint_interval: int | None = None  # likewise
    summarize_grads_and_vars: bool = False  # histograms, every summary_interval
    debug_summaries: bool = False  # also logs train/weight_norm
    export: bool = True  # whether a finished run writes export/

    def __post_init__(self) -> None:
        _count(self, "num_eval_episodes", 0, 10_000)
        _count(self, "num_images_per_summary", 0, 100)
        for name in ("eval", "log", "summary", "train_checkpoint"):
            _count(self, f"{name}_interval", 1)
        _optional_count(self, "policy_checkpoint_interval", 1)
        _optional_count(self, "rb_checkpoint_interval", 1)
        checks.real("train_eval.summaries_flush_secs", self.summaries_flush_secs, 0.0, 86_400.0)


@dataclass(frozen=True)
class Device:
    gpu_allow_growth: bool = True  # takes GPU memory as it is needed, not all at once
    gpu_memory_limit: int | None = None  # MB
    precision: str = "float32"  # or "bfloat16" for training; "auto" takes that where it is native
    xla: bool = False  # compiles the model's gradients; meant for GPUs, and slower on a CPU
    num_threads: int | None = None  # the cores that TensorFlow may use; None is all
    parallel_ops: int = 1  # those cores are split between this many ops, which suits small ones

    def __post_init__(self) -> None:
        _optional_count(self, "gpu_memory_limit", 1)
        _optional_count(self, "num_threads", 1, 1024)
        _count(self, "parallel_ops", 1, 1024)
        if self.precision not in PRECISIONS:
            raise unknown_name("train_eval.precision", self.precision, PRECISIONS)


@dataclass(frozen=True)
class RunSettings:
    """All bindings of one run."""

    what: What
    observations: Observations
    data: Data
    workers: PoolSettings
    learning: Learning
    output: Output
    device: Device

    @property
    def trains(self) -> bool:
        return self.what.training and self.what.from_run is None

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
