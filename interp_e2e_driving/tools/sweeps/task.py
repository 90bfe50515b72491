"""What a Ray worker does for one trial: it runs the ordinary command, in a process of its own."""

import os
import socket
import sys
from dataclasses import dataclass
from pathlib import Path

import ray

from interp_e2e_driving.utils.processes import Child

_LAUNCHER = Path(__file__).parents[3] / "train_eval.py"  # there in a checkout and once installed
_SAVING_S = 20  # what a trial gets to save in, if its worker dies
_POLL_S = 0.5


@dataclass(frozen=True)
class Order:
    flags: list[str]
    working_folder: str
    log: Path
    stop_file: Path  # once it exists, the trial saves and ends
    variables: dict[str, str]  # are added to the environment
    environment: dict[str, str] | None = None  # None is the node's own


def run_trial(order: Order) -> str | None:
    """Returns None if the trial has finished, and otherwise why not."""
    for folder in (order.log.parent, Path(order.working_folder)):
        if not folder.is_dir():
            return (
                f"The node {socket.gethostname()} has no {folder}. Start the sweep in a folder "
                "that all nodes share, and keep --root_dir there too."
            )
    command = [sys.executable, str(_LAUNCHER), *order.flags]
    trial = Child(command, _SAVING_S, order.log, cwd=order.working_folder, env=_environment(order))
    try:
        while not trial.wait(_POLL_S) and not order.stop_file.exists():
            pass
        trial.process.terminate()  # not its workers, which it needs until it has saved
        status = trial.process.wait()
        return explain(status, trial.output()) if status else None
    finally:
        trial.kill()


def explain(status: int, output: str) -> str:
    """One line on why a command failed."""
    if status < 0:
        hint = ", as when memory runs out" if status == -9 else ""
        return f"It was ended by signal {-status}{hint}."
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    ours = [line.removeprefix("Error: ") for line in lines if line.startswith("Error: ")]
    lines = [line for line in lines if not line.startswith("In call to configurable")]
    return (ours or lines or [f"It ended with status {status}."])[-1]


def _environment(order: Order) -> dict[str, str]:
    # A trial's own workers get a cluster of their own, which must not be mistaken for this one.
    inherited = order.environment or os.environ
    environment = {name: x for name, x in inherited.items() if not name.startswith("RAY_")}
    gpus = {"CUDA_VISIBLE_DEVICES": ",".join(map(str, ray.get_gpu_ids()))}
    return environment | order.variables | gpus
