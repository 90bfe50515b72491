"""What the loop asks of an agent. A new agent is one `Builder`, and no edit to the loop."""

import abc
import dataclasses
import inspect
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import tensorflow as tf
from tf_agents.agents import TFAgent

from interp_e2e_driving.collection import Episode, Policy
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.outputs.export import Exported
from interp_e2e_driving.outputs.metrics import Videos
from interp_e2e_driving.replay import Windows
from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.fields import check_fields
from interp_e2e_driving.utils.schedules import Schedule
from interp_e2e_driving.utils.video import DEFAULT_FPS

AGENTS = registry.Registry("train_eval.agent_name")  # each makes a `Builder`
_LOG = logging.getLogger(__name__)


class Rates:
    """Variables that follow their schedules as the loop advances."""

    def __init__(self) -> None:
        self._followed: dict[str, tuple[tf.Variable, Schedule]] = {}

    def follow(self, name: str, rate: float | Schedule) -> tf.Variable:
        """A variable that holds `rate`, and is logged as `train/<name>`."""
        schedule = rate if callable(rate) else lambda step, progress: rate
        variable = tf.Variable(schedule(0, 0.0), dtype=tf.float32, trainable=False, name=name)
        self._followed[name] = variable, schedule
        return variable

    @property
    def anneal(self) -> bool:
        """Whether any of them depends on how much of the run is done."""
        return any(schedule(1, 0.0) != schedule(1, 1.0) for _, schedule in self._followed.values())

    def advance(self, step: int, progress: float) -> dict[str, float]:
        values = {}
        for name, (variable, schedule) in self._followed.items():
            values[name] = schedule(step, progress)
            variable.assign(values[name])
        return values


@dataclass(frozen=True)
class Context:
    """What a builder is given."""

    settings: RunSettings
    seed: int
    observation_spec: Mapping[str, tf.TensorSpec]
    action_spec: tf.TensorSpec
    task: DrivingSettings | None  # None outside the driving task
    discount: float
    rates: Rates
    # Plays the evaluation episodes with these numbers. Their seeds never reach training.
    play: Callable[[Sequence[int], Policy], list[Episode]]
    check: Callable[[], None] = lambda: None  # raises once the user has asked to stop
    one_town: bool = True  # whether training and evaluation share one world frame
    # The identity of the stored run that this one goes on with, if there is one.
    trained: Mapping[str, Any] = field(default_factory=dict)
    devices: Sequence[str] = ()  # those that share a world model's batches; the first holds all

    @property
    def gpu(self) -> str | None:
        """The first device, if it is one."""
        return next((name for name in self.devices[:1] if "GPU" in name), None)

    @property
    def fps(self) -> float:
        return 1 / (self.task.dt * self.task.action_repeat) if self.task else DEFAULT_FPS


@dataclass(frozen=True)
class Evaluation:
    scalars: dict[str, float]
    videos: Videos = field(default_factory=dict)
    one_off_s: float = 0.0  # the part of its time that the next evaluation will not need


class Job(abc.ABC):
    """An agent with its data pipeline and its evaluation."""

    agent: TFAgent
    initial_policy: Policy
    collect_policy: Policy
    window_frames = 2  # how many frames in a row the replay must hold before training starts
    identity: dict[str, Any] = {}  # noqa: RUF012  # JSON; a run resumes only if these stay the same
    offline_steps = 0  # the first steps, before each of which nothing is collected

    @property
    def step(self) -> tf.Variable:
        """How often `train` has been called, over all resumes."""
        return self.agent.train_step_counter

    @property
    def gradient_steps(self) -> int:
        return int(self.agent.train_step_counter)

    @abc.abstractmethod
    def start(self, windows: Windows) -> None:
        """Opens the input pipeline, once the replay is filled and the checkpoint restored."""

    @abc.abstractmethod
    def train(self) -> Mapping[str, tf.Tensor]:
        """One gradient step. Returns `loss` and any other scalars, to be logged under `train/`."""

    @abc.abstractmethod
    def evaluate(self, folder: Path) -> Evaluation:
        """Scores the agent, and may write files of its own into `folder`."""

    def score(self, scalars: Mapping[str, float]) -> float:
        """One number for an evaluation's scalars. The best checkpoint has the highest."""
        return scalars.get("AverageReturnEvalPolicy", math.nan)

    def step_bytes(self) -> dict[str, int]:
        """The least memory that `train` needs, by the binding that sets it."""
        return {}

    def exported(self) -> Exported | None:
        """What goes into `export/`."""
        return None

    def training_videos(self) -> Videos:
        """Videos of a training batch."""
        return {}

    def save_model(self, folder: Path) -> None:
        """Writes `model/` in the run's folder, if the agent has a model."""

    def stop(self) -> None:
        """Closes the input pipeline."""


class Builder(abc.ABC):
    """Makes an agent's job. As a dataclass, its fields are the agent's gin bindings.

    Each field is checked by its type, and by a `Within` if it is annotated with one.
    """

    collect_steps_per_iteration: ClassVar[int] = 1  # the default of train_eval's binding
    ignores: ClassVar[Sequence[str]] = ()  # bindings of train_eval that mean nothing to this agent

    def __post_init__(self) -> None:
        if dataclasses.is_dataclass(self):
            check_fields(self, type(self).__name__)

    def channels(self, settings: RunSettings) -> Sequence[str]:
        """The observations to ask of a driving task, which makes no others."""
        return [*settings.observations.input_names, *settings.observations.extra_names]

    @abc.abstractmethod
    def build(self, context: Context) -> Job:
        """The agent with its data pipeline and its evaluation."""


def make_builder(name: str) -> Builder:
    """The builder that `train_eval.agent_name` names, with its gin bindings."""
    make, inherited = AGENTS.find(name), {}
    if isinstance(make, type) and dataclasses.is_dataclass(make):
        _warn_of_lost_defaults(make)
        if registry.is_path(name):  # under a short name, gin's own rule holds, as it always has
            inherited = gin_files.inherited_bindings(make)
    builder = registry.construct(make, name, **inherited)
    registry.require(builder, name, ["build", "channels", "collect_steps_per_iteration", "ignores"])
    return builder


def _warn_of_lost_defaults(cls: Any) -> None:
    """Python ignores a subclass's value for a field, unless it is declared as a field again."""
    declared = inspect.get_annotations(cls) if "__dataclass_fields__" in vars(cls) else {}
    for name in [f.name for f in dataclasses.fields(cls) if f.name in vars(cls).keys() - declared]:
        _LOG.warning(
            "The value of %s in the class %s has no effect. Give it a type annotation, and the "
            "class @dataclass(frozen=True).",
            name,
            cls.__name__,
        )


def build_job(builder: Builder, context: Context) -> Job:
    """Calls the builder, and names what a plug-in's job lacks."""
    name = context.settings.experiment.agent_name
    try:
        job = builder.build(context)
    except TypeError as error:
        if "abstract class" not in str(error):
            raise
        raise UserError(f"The plug-in {name!r} lacks a method: {error}. Add it.") from None
    needed = [member for member in (*vars(Job), *Job.__annotations__) if member[0] != "_"]
    registry.require(job, name, ["agent"])
    registry.require(job, name, needed)
    return job
