"""What each trial gets of the cluster."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.simulators import find_simulator
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

Nodes = Sequence[Mapping[str, float]]  # each node's resources, as Ray names them
_UNITS = 10_000  # Ray counts resources in these parts


@dataclass(frozen=True)
class Shares:
    """As the flags ask for them, where None leaves the choice to `settle`."""

    cpus: float | None = None
    gpus: float | None = None
    max_parallel: int | None = None

    def __post_init__(self) -> None:
        for flag, value, low in (("cpus", self.cpus, 0.01), ("gpus", self.gpus, 0.0)):
            name = f"--{flag}_per_trial"
            if value is not None and checks.real(name, value, low, 4096) > 1 and value % 1:
                raise UserError(f"{name} must be a share up to 1 or a whole number, not {value}.")
        if self.max_parallel is not None:
            checks.whole("--max_parallel", self.max_parallel, 1, 10_000)

    def settle(self, runs: Sequence[RunSettings], nodes: Nodes) -> "Settled":
        """Fills in the defaults, and refuses shares that would wait for ever."""
        gpus = min(1.0, _most(nodes, "GPU")) if self.gpus is None else self.gpus
        fitting = [node for node in nodes if node.get("GPU", 0) >= gpus]
        if not fitting:
            raise UserError(
                f"--gpus_per_trial is {gpus:g}, but no node has more than {_most(nodes, 'GPU'):g} "
                "GPUs. Lower it."
            )
        simulators = max(run.workers.size for run in runs)
        cpus = self.cpus or max(1, min(simulators, _most(fitting, "CPU")))
        if cpus > _most(fitting, "CPU"):
            raise UserError(
                f"--cpus_per_trial is {cpus:g}, but no node that a trial can use has more than "
                f"{_most(fitting, 'CPU'):g} CPUs. Lower it."
            )
        for workers in (run.workers for run in runs if run.workers.num_workers):
            needed = workers.num_workers / (workers.envs_per_gpu or math.inf) + workers.learner_gpus
            if workers.num_gpus is None and math.ceil(needed) > math.ceil(gpus):
                raise UserError(
                    f"A trial's workers and learner need {math.ceil(needed)} GPUs, and its share "
                    f"is {gpus:g}. Raise --gpus_per_trial, or change train_eval.envs_per_gpu."
                )
        # Trials on one CARLA server would take it from each other at every reset.
        shared = any(find_simulator(run.experiment.env_name).shared_server for run in runs)
        limit = self.max_parallel or (1 if shared else None)
        cpus, gpus = (math.floor(share * _UNITS + 1e-6) / _UNITS for share in (cpus, gpus))
        return Settled(cpus, gpus, limit)


@dataclass(frozen=True)
class Settled:
    cpus: float
    gpus: float
    max_parallel: int | None

    def at_once(self, nodes: Nodes) -> int:
        """How many trials these nodes hold."""
        wanted = {name: x for name, x in (("CPU", self.cpus), ("GPU", self.gpus)) if x}
        fit = sum(int(min(n.get(name, 0) / x for name, x in wanted.items()) + 1e-6) for n in nodes)
        return max(1, min(fit, self.max_parallel or fit))


def _most(nodes: Nodes, resource: str) -> float:
    return max((node.get(resource, 0.0) for node in nodes), default=0.0)
