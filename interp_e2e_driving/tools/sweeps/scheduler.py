"""Runs trials as Ray tasks, as many at once as their shares allow."""

import itertools
import logging
import math
import os
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ray

from interp_e2e_driving.collection import PoolSettings
from interp_e2e_driving.collection.ray_cluster import open_cluster
from interp_e2e_driving.environments.recipe import FIRST_SERVER_VARIABLE
from interp_e2e_driving.tools.sweeps.shares import Nodes, Settled, Shares
from interp_e2e_driving.tools.sweeps.task import Order, run_trial
from interp_e2e_driving.tools.sweeps.trials import FAILED, FINISHED, UNFINISHED, Trial
from interp_e2e_driving.utils import console

_LOG = logging.getLogger(__name__)
_POLL_S = 1.0
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages())  # each node has its own


def run_trials(
    trials: Sequence[Trial], shares: Shares, cluster: PoolSettings, on_end: Callable[[Trial], None]
) -> None:
    """Sets each trial's status. At Ctrl-C or SIGTERM the running ones save, and no more start."""
    environment = dict(os.environ)  # before a private cluster adds its password
    connection = open_cluster(cluster)
    try:
        share = shares.settle([trial.checked.settings for trial in trials], _nodes())
        own = environment if connection.private else None  # its daemons have a scratch home
        _schedule(trials, share, own, on_end)
    finally:
        connection.release()


def _schedule(
    trials: Sequence[Trial],
    share: Settled,
    environment: dict[str, str] | None,
    on_end: Callable[[Trial], None],
) -> None:
    task = ray.remote(num_cpus=share.cpus, num_gpus=share.gpus, max_retries=0)(run_trial)
    waiting, stop_file = deque(trials), trials[0].sweep_folder / ".stop"
    running: dict[Any, Trial] = {}
    first_servers: dict[Any, int] = {}  # of the running trials, each of which may start its own
    servers_each = max(trial.checked.settings.workers.size for trial in trials)
    ended = itertools.count(1)

    def stop() -> None:
        stop_file.touch()
        _LOG.info("Stopping once the running trials have saved. Ctrl-C again stops at once.")

    _LOG.info(
        "Running %d trial(s), %d at a time, each with %g CPU(s) and %g GPU(s).",
        *(len(trials), min(len(trials), share.at_once(_nodes())), share.cpus, share.gpus),
    )
    stop_file.unlink(missing_ok=True)
    with console.catching_signals(stop):
        while running or (waiting and not stop_file.exists()):
            room = share.at_once(_nodes())
            while waiting and len(running) < room and not stop_file.exists():
                trial = waiting.popleft()
                trial.begin()
                taken = set(first_servers.values())
                first = next(n for n in itertools.count(0, servers_each) if n not in taken)
                order = _order(trial, share, stop_file, environment)
                order.variables[FIRST_SERVER_VARIABLE] = str(first)
                answer = task.remote(order)
                running[answer], first_servers[answer] = trial, first
            for answer in ray.wait(list(running), timeout=_POLL_S)[0]:
                trial = running.pop(answer)
                del first_servers[answer]
                outcome = _finish(trial, answer, stop_file.exists())
                _LOG.info("[%d/%d] %s: %s", next(ended), len(trials), trial.label, outcome)
                on_end(trial)
    stop_file.unlink(missing_ok=True)


def _order(
    trial: Trial, share: Settled, stop_file: Path, environment: dict[str, str] | None
) -> Order:
    threads = math.ceil(share.cpus)
    flags = [
        f"--gin_file={trial.file('gin')}",
        f"--root_dir={trial.sweep_folder}",
        f"--experiment_name={trial.name}",
    ]
    if trial.checked.settings.device.num_threads is None:
        flags.append(f"--gin_param=train_eval.num_threads={threads}")
    # A trial must find every plug-in that the checks have found.
    paths = filter(os.path.exists, map(os.path.abspath, sys.path))
    own = [path for path in paths if not path.startswith(_INSTALLED)]
    variables = {"OMP_NUM_THREADS": str(threads), "PYTHONPATH": os.pathsep.join(own)}
    return Order(flags, os.getcwd(), trial.file("log"), stop_file, variables, environment)


def _finish(trial: Trial, answer: Any, stopping: bool) -> str:
    """Records how the trial has ended, and says so."""
    try:
        error = ray.get(answer)
    except ray.exceptions.RayError as lost:
        error = f"Ray could not run it: {str(lost).strip().splitlines()[-1]}"
    if error is None or stopping:
        trial.record(FINISHED if error is None else UNFINISHED)
        return "finished." if error is None else "stopped."
    trial.record(FAILED, error)
    return f"FAILED. {error}\n  Its log is {trial.file('log')}"


def _nodes() -> Nodes:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]
