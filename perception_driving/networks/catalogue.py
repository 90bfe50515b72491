"""The latent models by name, their gin bindings, and how one is stored in `model/`."""

import dataclasses
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gin

from interp_e2e_driving.networks.latent_model import LatentModel
from interp_e2e_driving.networks.sequential_latent_network import (
    SequentialLatentModelHierarchical,
    SequentialLatentModelNonHierarchical,
)
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.checkpoint_folder import CheckpointFolder
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.field_comments import argument_notes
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
    notes = "".join(f"    {name}: {text}\n" for name, text in argument_notes(model).items())
    options.__doc__ = f"\nArgs:\n{notes}"  # for --list_bindings
    return Kind(model, gin.configurable(model.__name__)(options))


_BIRDS_EYE = ("width", "blocks", "place_count", "place_spacing")
_CODERS = ("base_depth", "decoder_variance")
KINDS = {
    "hierarchical": bindable(PixorSLMHierarchical, "base_depth", "latent1_size", "latent2_size"),
    "non-hierarchical": bindable(PixorSLMNonHierarchical, "base_depth", "latent_size"),
    "grid": bindable(
        GridModel, *_BIRDS_EYE, "latent_size", "kl_weight", "blackout_rate", "route_weight"
    ),
    "single-frame": bindable(SingleFrameModel, *_BIRDS_EYE),
}
WITHOUT_HEADS = {
    "hierarchical": bindable(
        SequentialLatentModelHierarchical, *_CODERS, "latent1_size", "latent2_size"
    ),
    "non-hierarchical": bindable(SequentialLatentModelNonHierarchical, *_CODERS, "latent_size"),
}


@dataclass(frozen=True)
class ModelSpec:
    """All that is needed to build a model again. Every value survives JSON."""

    kind: str
    arguments: dict[str, Any]  # of the model's class
    view: dict[str, float] | None  # None for a model without driving heads
    discrete_actions: bool

    @property
    def identity(self) -> dict[str, Any]:
        """What must stay the same for stored weights to fit."""
        shape = {name: x for name, x in self.arguments.items() if name not in _NOT_OF_THE_SHAPE}
        return {"model_network_ctor_type": self.kind, **shape, **(self.view or {})}

    def build(self) -> LatentModel:
        if self.view is None:
            return WITHOUT_HEADS[self.kind].model(**self.arguments)
        return KINDS[self.kind].model(view=View(**self.view), **self.arguments)


class StoredModel:
    """A model with its spec, which together make a run's `model/`."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.identity, self.model = spec, spec.identity, spec.build()

    @classmethod
    def load(cls, run_dir: str | Path) -> "StoredModel":
        stored = cls(read_spec(run_dir))
        if stored._weights(Path(run_dir).expanduser()).restore() is None:
            raise UserError(
                f"The weights in {run_dir}/model are missing. Run the training command again, "
                "which writes them anew from its checkpoint."
            )
        return stored

    def save(self, run_dir: Path, step: int) -> None:
        self._weights(run_dir).save(step)
        write_record(
            run_dir / "model" / "model.json", FORMAT_VERSION, dataclasses.asdict(self.spec)
        )

    def _weights(self, run_dir: Path) -> CheckpointFolder:
        return CheckpointFolder(run_dir / "model", 2, model=self.model)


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
    stored = StoredModel.load(run_dir)
    if not isinstance(stored.model, PerceptionModel):
        raise UserError(f"The model in {run_dir} has no driving heads. Use its export/ instead.")
    return stored.spec, stored.model
