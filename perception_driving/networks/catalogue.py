"""The perception models by name, their gin bindings, and how one is stored in `model/`."""

import dataclasses
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gin
import tensorflow as tf

from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import read_record, write_record
from perception_driving.networks.grid.grid_model import GridModel
from perception_driving.networks.grid.single_frame import SingleFrameModel
from perception_driving.networks.perception_model import PerceptionModel, View
from perception_driving.networks.sequential_latent_pixor_network import (
    PixorSLMHierarchical,
    PixorSLMNonHierarchical,
)

FORMAT_VERSION = 1
_NOT_OF_THE_SHAPE = ("perception_weight", "kl_weight", "blackout_rate", "shapes")


@dataclass(frozen=True)
class Kind:
    model: Any
    options: Callable[[], dict[str, Any]]  # reads the gin bindings, such as `GridModel.width`


def bindable(model: Any, *names: str) -> Kind:
    """Offers the model's keyword arguments `names` to gin, under the class's name."""
    inherited = [
        inspect.signature(vars(c)["__init__"])
        for c in model.__mro__[-2::-1]
        if "__init__" in vars(c)
    ]
    defaults = {
        name: p.default for signature in inherited for name, p in signature.parameters.items()
    }

    def options(**given: Any) -> dict[str, Any]:
        for name, value in given.items():
            whole = isinstance(defaults[name], int)
            check, low = (checks.whole, 1) if whole else (checks.real, 0)
            check(f"{model.__name__}.{name}", value, low, 100_000)
        return {name: defaults[name] for name in names} | given

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind, default=defaults[name]) for name in names]
    options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return Kind(model, gin.configurable(model.__name__)(options))


_BIRDS_EYE = ("width", "blocks", "place_count", "place_spacing")
KINDS = {
    "hierarchical": bindable(PixorSLMHierarchical, "base_depth", "latent1_size", "latent2_size"),
    "non-hierarchical": bindable(PixorSLMNonHierarchical, "base_depth", "latent_size"),
    "grid": bindable(GridModel, *_BIRDS_EYE, "latent_size", "kl_weight", "blackout_rate"),
    "single-frame": bindable(SingleFrameModel, *_BIRDS_EYE),
}


@dataclass(frozen=True)
class ModelSpec:
    """All that is needed to build a model again. Every value survives JSON."""

    kind: str
    arguments: dict[str, Any]  # of the model's class
    view: dict[str, float]
    discrete_actions: bool

    @property
    def identity(self) -> dict[str, Any]:
        """What must stay the same for stored weights to fit."""
        shape = {name: x for name, x in self.arguments.items() if name not in _NOT_OF_THE_SHAPE}
        return {"model_network_ctor_type": self.kind, **shape, **self.view}

    def build(self) -> PerceptionModel:
        return KINDS[self.kind].model(view=View(**self.view), **self.arguments)


class ModelWriter:
    """Keeps `model/` up to date: model.json and the newest weights."""

    def __init__(self, spec: ModelSpec, model: PerceptionModel, run_dir: Path) -> None:
        self._spec, self._folder = spec, run_dir / "model"
        self._manager = tf.train.CheckpointManager(
            tf.train.Checkpoint(model=model), self._folder, 2
        )

    def save(self, step: int) -> None:
        self._manager.save(step)
        write_record(self._folder / "model.json", FORMAT_VERSION, dataclasses.asdict(self._spec))


def read_spec(run_dir: str | Path) -> ModelSpec:
    folder = Path(run_dir).expanduser() / "model"
    if not (folder / "model.json").is_file():
        raise UserError(
            f"{run_dir} holds no trained model. Give a run's own folder, such as "
            "logs/town-v0/quickstart."
        )
    record = read_record(folder / "model.json", FORMAT_VERSION)
    return ModelSpec(**{field.name: record[field.name] for field in dataclasses.fields(ModelSpec)})


def load_model(run_dir: str | Path) -> tuple[ModelSpec, PerceptionModel]:
    """The newest model of a perception run."""
    spec, folder = read_spec(run_dir), Path(run_dir).expanduser() / "model"
    model = spec.build()
    try:
        status = tf.train.Checkpoint(model=model).restore(tf.train.latest_checkpoint(folder))
        status.assert_consumed()
    except (tf.errors.OpError, AssertionError, ValueError):
        raise UserError(
            f"The weights in {folder} are damaged or missing. Run the training command again, "
            "which writes them anew from its checkpoint."
        ) from None
    return spec, model
