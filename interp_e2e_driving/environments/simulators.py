"""How a simulator declares itself. The built-in ones do it as a user's own does."""

import contextlib
import importlib
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import gymnasium

from interp_e2e_driving.environments import control
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.registry import Registry, is_path

SIMULATORS = Registry("train_eval.env_name")
_OWN_PACKAGE = "interp_e2e_driving."


@dataclass(frozen=True)
class Simulator:
    """What the trainer knows of a simulator before it starts one."""

    module: str = ""  # importing it registers the simulator
    settings: Any = None  # the dataclass of its settings; a `DrivingSettings` means that it drives
    loader: str | None = None  # the gin function that configures it, if it has one of its own
    exclusive: bool = False  # no second copy can run, so evaluation borrows training's workers
    shared_server: bool = False  # two runs would take it from each other, so trials take turns
    own_process: bool = False  # never built in the trainer's process
    batched: bool = False  # whether `gymnasium.make_vec` puts many episodes in one simulator
    data_settings: tuple[str, ...] | None = None  # those that a resumed run must keep; None is all
    preset: DrivingSettings | None = None  # of an id that wraps a world: what it sets itself
    on_routes: dict[str, Any] = field(default_factory=dict)  # its traffic in the driving benchmark

    @property
    def drives(self) -> bool:
        return issubclass(self.settings or object, DrivingSettings)


def register_simulator(
    name: str, make: str | Callable[..., Any], make_batch: str | None = None, **traits: Any
) -> None:
    """Registers `name` with Gymnasium, and its `traits`, the fields of `Simulator`, with us.

    Call it in the module that holds `make`, or in that module's package, so that a worker which
    imports `make` has the name too.
    """
    if name in SIMULATORS or name not in gymnasium.registry:
        gymnasium.register(name, make, vector_entry_point=make_batch)
    module = make.partition(":")[0] if isinstance(make, str) else make.__module__
    SIMULATORS[name] = Simulator(module, batched=make_batch is not None, **traits)


def find_simulator(env_id: str) -> Simulator:
    """The traits of 'id' or 'module:id'. One that declares none gets the defaults."""
    with contextlib.suppress(UserError):  # it may be installed only where the workers run
        if in_gymnasium(env_id):
            return SIMULATORS.get(env_id.rpartition(":")[2], Simulator())
    return Simulator()


def in_gymnasium(env_id: str) -> bool:
    """Imports the module of 'module:id', and says whether Gymnasium then has that environment."""
    module, _, name = env_id.rpartition(":")
    if not module and name.startswith(control.NAMESPACE):
        control.register(name)
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # importing old Gym prints a notice
            found = importlib.import_module(module or __name__)
    except ModuleNotFoundError as error:
        raise UserError(
            f"The environment {env_id!r} needs the module {error.name!r}, which is not installed. "
            "Install it, or put its folder on PYTHONPATH."
        ) from error
    except Exception as error:
        raise UserError(f"For {env_id!r}, importing {module} raised {error!r}.") from error
    if name not in gymnasium.registry and is_path(env_id) and hasattr(found, name):
        gymnasium.register(name, env_id)  # an environment's class, named as 'package.module:Name'
    # `gym_carla:carla-v0` means the user's own environment, not ours of the same name.
    spec = gymnasium.registry.get(name)
    ours = spec and name in SIMULATORS and str(spec.entry_point).startswith(_OWN_PACKAGE)
    foreign = module and not module.startswith(_OWN_PACKAGE)
    return spec is not None and not (ours and foreign and SIMULATORS[name].preset is None)
