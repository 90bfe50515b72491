"""What `--agent` may name."""

import dataclasses
import hashlib
import importlib.util
import json
import logging
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from interp_e2e_driving.environments.driving.expert.policy import ExpertDriver
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.plug_ins import path_of
from interp_e2e_driving.outputs.run_folder import read_run
from interp_e2e_driving.tools.drive.bindings import Bindings
from interp_e2e_driving.utils import checks, registry
from interp_e2e_driving.utils.errors import UserError, unknown_name

_LOG = logging.getLogger(__name__)
# Each with the configurable that binds its fields in a training run.
_BUILT_IN: dict[str, tuple[Any, str]] = {
    "expert": (ExpertDriver, "expert_driver"),
    "scripted": (ScriptedDriver, "scripted_driver"),
}
# What a trained policy sees, and what its actions mean.
_TRAINED_WITH = (
    *("dt", "action_repeat", "obs_range", "d_behind", "lidar_bin", "rig"),
    *("discrete", "discrete_acc", "discrete_steer"),
)


@dataclass(frozen=True)
class Agent:
    name: str
    factory: str  # 'module:name'
    kwargs: dict[str, Any] = field(default_factory=dict)
    version: str | None = None  # tells whether it has changed since some routes were driven
    settings: dict[str, Any] = field(default_factory=dict)  # that it needs of the task
    wrappers: tuple[Any, ...] = ()

    def in_task(self, settings: DrivingSettings) -> "Agent":
        """A built-in driver must be told what a discrete action means."""
        if self.name not in _BUILT_IN:
            return self
        choices = {"discrete_acc": settings.discrete_acc, "discrete_steer": settings.discrete_steer}
        return dataclasses.replace(self, kwargs=choices | self.kwargs)


def find_agent(name: str, bindings: Bindings) -> Agent:
    if name in _BUILT_IN:
        kind, configurable = _BUILT_IN[name]
        kwargs = bindings.take_fields(configurable, kind)
        kind(**kwargs)  # refuses a wrong value now, and not on every route
        return Agent(name, path_of(kind), kwargs)
    if Path(name).expanduser().is_dir():
        return _trained(Path(name).expanduser().resolve(), bindings)
    file, _, factory = name.rpartition(":")
    if file.endswith(".py") and Path(file).is_file():
        raise UserError(
            f"--agent={name} names a file. Write --agent={Path(file).stem}:{factory}, and run it "
            "from that file's folder, or put the folder on PYTHONPATH."
        )
    if registry.is_path(name):
        return Agent(name, name, version=_source_digest(name.partition(":")[0]))
    raise UserError(
        f"--agent={name} is no folder. Give {', '.join(_BUILT_IN)}, a run's folder, or "
        "'package.module:factory'."
    )


def _source_digest(module: str) -> str | None:
    """Imports nothing: even the agent's package may hang, or end the process."""
    package, *inner = module.split(".")
    try:
        spec = importlib.util.find_spec(package)
        for name in inner:
            spec = spec and PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
    except (ImportError, ValueError):  # the agent's own process will say what is wrong
        return None
    if spec is None or not spec.has_location or spec.origin is None:
        return None
    return hashlib.sha256(Path(spec.origin).read_bytes()).hexdigest()[:12]


def _trained(folder: Path, bindings: Bindings) -> Agent:
    run, export = read_run(folder), folder / "export" / "specs.json"
    if run is None or not export.is_file():
        raise UserError(f"{folder} holds no finished run. Give the folder that has its export/.")
    specs, task = json.loads(export.read_bytes()), run["data"]["task"]
    if specs["kind"] != "policy" or task is None:
        raise UserError(f"The run in {folder} has not learnt to drive. Give a driving agent's.")
    trained = DrivingSettings(**task)
    inputs = specs["signatures"]["act"]["inputs"]
    names = specs.get("observations") or [name for name in inputs if name in trained.channels]
    if trained.display_route and "lidar" in names:
        _LOG.warning(
            "This run learnt with its route painted into the lidar image, and here none is. "
            "Expect it to get lost. To train for this task, add envs/routes.gin."
        )
    own = dataclasses.replace(trained, routes="any").possible_channels
    settings = {name: task[name] for name in _TRAINED_WITH if name in task}
    settings["obs_channels"] = [name for name in names if name in own] or None
    wrappers = tuple(run["identity"].get("wrappers", ()))
    factory = "interp_e2e_driving.tools.drive.trained:TrainedDriver"
    version = f"step {specs['step']} of seed {run['seed']}"
    kwargs: dict[str, Any] = {"run_dir": str(folder)}
    if blank := bindings.take("trained_driver", ["blank"]).get("blank"):
        kwargs["blank"] = sorted(map(str, checks.items("trained_driver.blank", blank)))
        for name in set(kwargs["blank"]) - set(names):
            raise unknown_name("input in trained_driver.blank:", name, names)
    return Agent(str(folder), factory, kwargs, version, settings, wrappers)
