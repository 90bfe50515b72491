"""Runs trials as Ray tasks, as many at once as their shares allow."""

import contextlib
import logging
import math
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ray

from interp_e2e_driving.collection import PoolSettings
from interp_e2e_driving.collection.ray_cluster import open_cluster
from interp_e2e_driving.tools.sweeps.shares import Nodes, Shares
from interp_e2e_driving.tools.sweeps.task import Order, run_trial
from interp_e2e_driving.tools.sweeps.trials import FAILED, FINISHED, UNFINISHED, Trial

_LOG = logging.getLogger(__name__)
_POLL_S = 1.0


def run_trials(
    trials: Sequence[Trial], shares: Shares, cluster: PoolSettings, on_end: Callable[[Trial], None]
) -> None:
    """Sets each trial's status. At Ctrl-C or SIGTERM the running ones save, and no more start."""
    environment = dict(os.environ)  # before a private cluster adds its password
    connection = open_cluster(cluster)
    try:
        own = environment if connection.private else None  # its daemons have a scratch home
        _Scheduler(trials, shares, own, on_end).run()
    finally:
        connection.release()


class _Scheduler:
    def __init__(
        self,
        trials: Sequence[Trial],
        shares: Shares,
        environment: dict[str, str] | None,
        on_end: Callable[[Trial], None],
    ) -> None:
        self._share = share = shares.settle([trial.checked.settings for trial in trials], _nodes())
        self._task = ray.remote(num_cpus=share.cpus, num_gpus=share.gpus, max_retries=0)(run_trial)
        self._environment, self._on_end, self._count = environment, on_end, len(trials)
        self._waiting = deque(trials)
        self._running: dict[Any, Trial] = {}
        self._stop_file = trials[0].sweep_folder / ".stop"
        self._stopping = False
        self._ended = 0

    def run(self) -> None:
        share = self._share
        _LOG.info(
            "Running %d trial(s), %d at a time, each with %g CPU(s) and %g GPU(s).",
            *(self._count, min(self._count, share.at_once(_nodes())), share.cpus, share.gpus),
        )
        self._stop_file.unlink(missing_ok=True)
        with self._catching_signals():
            while self._running or (self._waiting and not self._stopping):
                room = 0 if self._stopping else share.at_once(_nodes()) - len(self._running)
                for _ in range(min(room, len(self._waiting))):
                    self._start(self._waiting.popleft())
                for answer in ray.wait(list(self._running), timeout=_POLL_S)[0]:
                    self._finish(answer)
        self._stop_file.unlink(missing_ok=True)

    def _start(self, trial: Trial) -> None:
        trial.begin()
        threads, here = math.ceil(self._share.cpus), os.getcwd()
        flags = [
            f"--gin_file={trial.file('gin')}",
            f"--root_dir={trial.sweep_folder}",
            f"--experiment_name={trial.name}",
        ]
        if trial.checked.settings.device.num_threads is None:
            flags.append(f"--gin_param=train_eval.num_threads={threads}")
        variables = {"OMP_NUM_THREADS": str(threads)}
        if here in sys.path:  # the checks could import a user's environment from there
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), here]))
        order = Order(flags, here, trial.file("log"), self._stop_file, variables, self._environment)
        self._running[self._task.remote(order)] = trial

    def _finish(self, answer: Any) -> None:
        trial = self._running.pop(answer)
        try:
            error = ray.get(answer)
        except ray.exceptions.RayError as lost:
            error = f"Ray could not run it: {str(lost).strip().splitlines()[-1]}"
        self._ended += 1
        place = f"[{self._ended}/{self._count}] {trial.label}"
        if error is None:
            trial.record(FINISHED)
            _LOG.info("%s: finished.", place)
        elif self._stopping:
            trial.record(UNFINISHED)
            _LOG.info("%s: stopped.", place)
        else:
            trial.record(FAILED, error)
            _LOG.info("%s: FAILED. %s\n  Its log is %s", place, error, trial.file("log"))
        self._on_end(trial)

    @contextlib.contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def stop(*_: object) -> None:
            if self._stopping:
                raise KeyboardInterrupt
            self._stopping = True
            self._stop_file.touch()
            _LOG.info("Stopping once the running trials have saved. Ctrl-C again stops at once.")

        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, stop))
            yield


def _nodes() -> Nodes:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]
