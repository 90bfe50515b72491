"""Finds the latent model that a run asks for, builds it, and keeps it in `model/`."""

import dataclasses
import inspect
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gin
from tf_agents.specs import tensor_spec

from interp_e2e_driving.agents.job import Context
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.loaders import run_drives
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.view import View
from interp_e2e_driving.networks import sequential_latent_network as published
from interp_e2e_driving.networks.latent_model import Head, LatentModel
from interp_e2e_driving.policies.latent_filter_policy import action_size
from interp_e2e_driving.utils import checks, registry
from interp_e2e_driving.utils.checkpoint_folder import CheckpointFolder
from interp_e2e_driving.utils.errors import UserError, unknown_name
from interp_e2e_driving.utils.field_comments import argument_notes
from interp_e2e_driving.utils.records import read_record, write_record

FORMAT_VERSION = 1
MODELS = registry.Registry("train_eval.model_network_ctor_type")
# For a name in MODELS: the same model with the heads that detect, map and localize.
WITH_DRIVING_HEADS = registry.Registry(MODELS.binding)
HEADS = registry.Registry("train_eval.heads")
PRETRAINED: dict[str, Path] = {}  # the folders of the models that come with a package, by name
_LOG = logging.getLogger(__name__)
_NOT_OF_THE_SHAPE = (
    "perception_weight",
    "kl_weight",
    "blackout_rate",
    "reads_action",
    "shapes",
    "rig",
    "slots",
)
_OPTIONS: dict[type, Callable[..., dict[str, Any]]] = {}  # each reads one class's gin bindings


def bindable(model: type, *names: str) -> type:
    """Offers the keyword arguments `names` to gin under the class's name, for subclasses too."""
    defaults = {name: _parameters(model)[name] for name in names}

    def options(**given: Any) -> dict[str, Any]:
        for name, value in given.items():
            if type(defaults[name]) is bool:
                checks.flag(f"{model.__name__}.{name}", value)
            elif type(defaults[name]) is tuple:
                checks.items(f"{model.__name__}.{name}", value)
            else:
                check, low = (checks.whole, 1) if type(defaults[name]) is int else (checks.real, 0)
                check(f"{model.__name__}.{name}", value, low, 100_000)
        return given

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind, default=x) for name, x in defaults.items()]
    options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    notes = "".join(f"    {name}: {text}\n" for name, text in argument_notes(model).items())
    options.__doc__ = f"\nArgs:\n{notes}"  # for --list_bindings
    _OPTIONS[model] = gin.configurable(model.__name__, "perception_driving.networks.catalogue")(
        options
    )
    return model


@dataclass(frozen=True)
class ModelSpec:
    """All that is needed to build a model again. Every value survives JSON."""

    kind: str  # a short name, or 'package.module:Name'
    arguments: dict[str, Any]  # of the model's class, as far as it takes them
    view: dict[str, Any] | None  # None for a model without driving heads
    discrete_actions: bool
    heads: dict[str, dict[str, Any]] = field(default_factory=dict)  # each with its arguments
    origins: dict[str, str] = field(default_factory=dict)  # for each plug-in, how to get it
    paths: dict[str, str] = field(default_factory=dict)  # and its 'package.module:Name'

    @property
    def identity(self) -> dict[str, Any]:
        """What must stay the same for stored weights to fit."""
        shape = {name: x for name, x in self.arguments.items() if name not in _NOT_OF_THE_SHAPE}
        named = {"model_network_ctor_type": self.kind, "heads": list(self.heads)}
        return named | shape | (self.view or {})

    def model_class(self) -> type[LatentModel]:
        return self._find(_registry_of(self.kind, self.view is not None), self.kind, LatentModel)

    def build(self) -> LatentModel:
        cls, offered = self.model_class(), dict(self.arguments)
        if self.view is not None:
            offered["view"] = View(**self.view)
        taken = {name: x for name, x in offered.items() if name in _parameters(cls)}
        model = registry.construct(cls, self.kind, **taken)
        for name in ("input_names", "reconstruct_names", "action_size"):
            if not hasattr(model, name):
                setattr(model, name, offered[name])
        if self.heads:
            model.extra_heads = [
                registry.construct(self._find(HEADS, name, Head), name, model, **arguments)
                for name, arguments in self.heads.items()
            ]
        return model

    def _find(self, among: registry.Registry, name: str, base: type) -> Any:
        try:
            return among.find_subclass(name if name in among else self.paths.get(name, name), base)
        except UserError as error:
            if name not in self.origins:
                raise
            raise UserError(f"{error} It came from {self.origins[name]}.") from None


class StoredModel:
    """A model with its spec, which together make a run's `model/`."""

    def __init__(self, spec: ModelSpec, model: LatentModel | None = None) -> None:
        self.spec, self.identity = spec, spec.identity
        self.model = spec.build() if model is None else model

    @property
    def is_built_in(self) -> bool:
        return type(self.model) in _OPTIONS and not self.spec.heads

    @classmethod
    def load(cls, run_dir: str | Path) -> "StoredModel":
        stored = cls(read_spec(run_dir))
        if stored._weights(locate(run_dir)).restore() is None:
            raise UserError(
                f"The weights in {run_dir}/model are missing. Run the training command again, "
                "which writes them anew from its checkpoint."
            )
        return stored

    def save(self, run_dir: Path, step: int) -> None:
        self._weights(run_dir).save(step)
        record = dataclasses.asdict(self.spec)
        write_record(run_dir / "model" / "model.json", FORMAT_VERSION, record)

    def _weights(self, run_dir: Path) -> CheckpointFolder:
        return CheckpointFolder(run_dir / "model", 2, model=self.model)


def locate(model: str | Path) -> Path:
    """A run's folder, or that of the pretrained model of this name unless a run here has it."""
    folder = Path(model).expanduser()
    is_run = (folder / "run.json").is_file() or (folder / "model" / "model.json").is_file()
    return folder if is_run else PRETRAINED.get(str(model), folder)


def read_spec(run_dir: str | Path) -> ModelSpec:
    path = locate(run_dir) / "model" / "model.json"
    if not path.is_file():
        raise UserError(
            f"{run_dir} holds no trained model. Give a run's own folder, such as "
            "logs/town-v0/quickstart."
        )
    record = read_record(path, FORMAT_VERSION)
    return ModelSpec(
        **{f.name: record[f.name] for f in dataclasses.fields(ModelSpec) if f.name in record}
    )


@dataclass(frozen=True)
class ModelChoice:
    """The model that a run will train, known before its environment is."""

    kind: str
    model_class: type[LatentModel]
    head_names: Sequence[str]
    localizes: bool
    from_run: str | None = None

    @property
    def labels(self) -> list[str]:
        """The observations that it learns from, besides those that it reads and decodes."""
        parts = [self.model_class, *(HEADS.find_subclass(name, Head) for name in self.head_names)]
        labels = [name for part in parts for name in part.label_names]
        arguments = (
            read_spec(self.from_run).arguments
            if self.from_run
            else _parameters(self.model_class) | _bound_arguments(self.model_class)
        )
        if has_driving_heads(self.model_class) and len(arguments.get("classes", ())) > 1:
            labels.append(keys.OBJECTS)
        decoded = arguments["reconstruct_names"] if self.from_run else []
        return [*labels, *(["pixor_state"] if self.localizes else []), *decoded]

    def build(self, context: Context, inputs: Sequence[str], decoded: Sequence[str]) -> StoredModel:
        """A new model that reads `inputs` and decodes `decoded`, or the one of `from_run`."""
        if self.from_run is not None:
            return _loaded(context, inputs, self.from_run)
        settings, view = context.settings, None
        arguments = _fitting(context, inputs, decoded) | _bound_arguments(self.model_class)
        if context.trained and "forecasts" not in context.trained and arguments.pop("forecasts", 0):
            _LOG.warning("This run began without a forecaster, and goes on without one.")
        if has_driving_heads(self.model_class):
            if context.task is None:
                raise _needs_driving(self.kind)
            known = (*keys.CHANNELS, *keys.DRIVING_LABELS)
            if others := [n for n in inputs if n in known and n not in keys.SENSORS]:
                raise UserError(
                    f"The model {self.kind!r} reads only sensors. Remove {others[0]!r} from "
                    "train_eval.input_names."
                )
            view = dataclasses.asdict(View.of(context.task))
            arguments |= {
                "pixor_size": settings.observations.pixor_size,
                "reconstruct_pixor_state": self.localizes,
                "perception_weight": settings.learning.perception_weight,
                "rig": _rig(context),
            }
        parts = {name: HEADS.find(name) for name in self.head_names}
        heads = {name: _bound_arguments(head) for name, head in parts.items()}
        parts[self.kind] = self.model_class
        origins = registry.origins(parts)
        paths = {
            n: f"{parts[n].__module__}:{parts[n].__qualname__}" for n in origins if ":" not in n
        }
        discrete = tensor_spec.is_discrete(context.action_spec)
        return StoredModel(ModelSpec(self.kind, arguments, view, discrete, heads, origins, paths))


def choose_model(
    settings: RunSettings, perceives: bool = False, from_run: str | None = None
) -> ModelChoice:
    """What `train_eval.model_network_ctor_type` and `heads` name, or else the model of `from_run`.

    If the agent `perceives` in the driving task, a published model gets its driving heads, and
    the model localizes where the settings ask for that.
    """
    heads = settings.experiment.heads
    if from_run is not None:
        spec = read_spec(from_run)
        if heads and list(heads) != list(spec.heads):
            raise UserError(
                f"The model in {from_run} has the heads {list(spec.heads)}. Leave train_eval.heads "
                "unbound, or start from that run with train_eval.init_from."
            )
        localizes = spec.arguments.get("reconstruct_pixor_state", False)
        choice = ModelChoice(spec.kind, spec.model_class(), list(spec.heads), localizes, from_run)
    else:
        kind = settings.experiment.model_network_ctor_type
        cls = _registry_of(kind, perceives and run_drives(settings)).find_subclass(
            kind, LatentModel
        )
        localizes = perceives and settings.observations.reconstruct_pixor_state
        choice = ModelChoice(kind, cls, heads, localizes and has_driving_heads(cls))
    _check_signatures(choice.model_class, choice.kind)
    if has_driving_heads(choice.model_class) and not run_drives(settings):
        raise _needs_driving(choice.kind)
    return choice


def has_driving_heads(model_class: type) -> bool:
    """Such a model needs the driving task's geometry, which it takes as `view`."""
    return "view" in _parameters(model_class)


def _check_signatures(cls: type, kind: str) -> None:
    if not has_driving_heads(cls) and any(map(has_driving_heads, cls.__mro__)):
        raise UserError(
            f"The constructor of {kind!r} would drop the run's settings. Let it take **options, "
            "and pass them to super().__init__."
        )
    for method in sorted(LatentModel.__abstractmethods__):
        wanted = list(inspect.signature(getattr(LatentModel, method)).parameters)
        if inspect.isfunction(own := inspect.getattr_static(cls, method)):
            try:
                inspect.signature(own).bind(*wanted)
            except TypeError:
                raise UserError(
                    f"The plug-in {kind!r} must define {method}({', '.join(wanted)}). Give its "
                    "method those arguments."
                ) from None


def _needs_driving(kind: str) -> UserError:
    return UserError(
        f"The model {kind!r} has driving heads, so it needs the driving task, such as town-v0 or "
        "carla-v0. Elsewhere, set train_eval.model_network_ctor_type to 'hierarchical'."
    )


def _registry_of(kind: str, driving_heads: bool) -> registry.Registry:
    return WITH_DRIVING_HEADS if driving_heads and kind in WITH_DRIVING_HEADS else MODELS


def _parameters(cls: type) -> dict[str, Any]:
    """The constructor's arguments and defaults, with those that it hands on by `**`."""
    found: dict[str, Any] = {}
    for base in (base for base in cls.__mro__[:-1] if "__init__" in vars(base)):
        own = list(inspect.signature(vars(base)["__init__"]).parameters.values())[1:]
        named = [p for p in own if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        found = {p.name: p.default for p in named} | found
        if all(p.kind is not p.VAR_KEYWORD for p in own):
            break
    return found


def _bound_arguments(cls: type) -> dict[str, Any]:
    """From gin: what is bound on the nearest built-in class, and then on the class itself."""
    if cls in _OPTIONS:
        declared = inspect.signature(_OPTIONS[cls]).parameters
        bound = {name: p.default for name, p in declared.items()} | _OPTIONS[cls]()
        return {name: list(x) if isinstance(x, tuple) else x for name, x in bound.items()}
    inherited: Mapping[str, Any] = next((_OPTIONS[c]() for c in cls.__mro__ if c in _OPTIONS), {})
    own, valid = gin_files.bindings_in_use(cls), _parameters(cls)
    for name in own.keys() - valid.keys():
        raise unknown_name(f"binding of {cls.__name__}:", name, valid)
    try:
        return json.loads(json.dumps({**inherited, **own}))
    except TypeError as error:
        raise UserError(
            f"The bindings of {cls.__name__} are stored with the model, so each must be a number, "
            f"a string or a list: {error}."
        ) from None


def _fitting(context: Context, inputs: Sequence[str], decoded: Sequence[str]) -> dict[str, Any]:
    return {
        "input_names": list(inputs),
        "reconstruct_names": list(decoded),
        "obs_size": context.settings.observations.obs_size,
        "shapes": {n: context.observation_spec[n].shape.as_list() for n in (*inputs, *decoded)},
        "action_size": action_size(context.action_spec),
    }


def _rig(context: Context) -> dict[str, Any] | None:
    """As `model.json` holds it. None is the default rig."""
    rig = context.task.rig if context.task else None
    return None if rig is None else json.loads(json.dumps(rig.to_json()))


def _loaded(context: Context, inputs: Sequence[str], run_dir: str) -> StoredModel:
    stored = StoredModel.load(run_dir)
    spec = stored.spec
    decoded = [n for n in spec.arguments["reconstruct_names"] if n in context.observation_spec]
    wanted = _fitting(context, inputs, decoded)
    if spec.view is not None and context.task is not None:
        wanted |= dataclasses.asdict(View.of(context.task))
        wanted |= {"pixor_size": context.task.pixor_size, "rig": _rig(context)}
    held = {"rig": None} | spec.arguments | (spec.view or {})
    for name, value in wanted.items():
        if held[name] != value:
            raise UserError(
                f"The model in {run_dir} has {name} {held[name]}, and this run has {value}. "
                "Make them agree; step_seconds is dt × action_repeat."
            )
    return stored


_CODERS = ("base_depth", "decoder_variance")
MODELS["hierarchical"] = bindable(
    published.SequentialLatentModelHierarchical, *_CODERS, "latent1_size", "latent2_size"
)
MODELS["non-hierarchical"] = bindable(
    published.SequentialLatentModelNonHierarchical, *_CODERS, "latent_size"
)
