"""Kills a run at random moments, and compares where it ends with where an unbroken one does."""

import argparse
import contextlib
import faulthandler
import multiprocessing
import os
import random
import runpy
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.tools.benchmarks import watching
from interp_e2e_driving.utils.errors import RunError

_BINDINGS = (
    "train_eval.deterministic = True",
    "train_eval.input_names = ['lidar']",
    "train_eval.model_network_ctor_type = 'non-hierarchical'",
    "train_eval.sequence_length = 1",
    "train_eval.initial_collect_steps = 200",
    "train_eval.collect_steps_per_iteration = 5",
    "train_eval.replay_buffer_capacity = 300",
    "train_eval.train_checkpoint_interval = 5",
    "train_eval.summary_interval = 1000",
    "train_eval.num_eval_episodes = 1",
    "load_town_env.number_of_vehicles = 20",
)
# By the innermost of these functions that is running.
_PHASES = {
    "_save": "checkpointing",
    "_evaluate": "evaluation",
    "fill": "collection",
    "advance": "collection",
    "_learn": "training",
    "_export": "export",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--steps", type=int, default=100, help="in each run")
    parser.add_argument("--seed", type=int, default=0, help="of the moments")


def run(args: argparse.Namespace) -> dict[str, Any]:
    rng, phases = random.Random(args.seed), Counter[str]()
    bindings = [*_BINDINGS, f"train_eval.num_iterations = {args.steps}"]
    with tempfile.TemporaryDirectory() as scratch:
        unbroken = _Run(scratch, "unbroken", bindings)
        seconds = unbroken.finish()
        broken: list[_Run] = []
        while phases.total() < args.kills:
            broken.append(_Run(scratch, f"broken{len(broken)}", bindings))
            while phases.total() < args.kills:
                phase = broken[-1].kill_after(rng.uniform(0, 0.6 * seconds))
                if phase is None:
                    break
                phases[phase] += 1
            broken[-1].finish()
        return {
            "kills": phases.total(),
            "kills_during": dict(phases),
            "runs": len(broken),
            "runs_with_the_unbroken_weights": sum(r.has_weights_of(unbroken) for r in broken),
            "runs_with_the_unbroken_lines": sum(r.lines() == unbroken.lines() for r in broken),
        }


class _Run(watching.Run):
    def __init__(self, root: str, name: str, bindings: list[str]) -> None:
        super().__init__(root, name, "smoke.gin", bindings)
        self._stack = Path(root, "stack.txt")

    def finish(self) -> float:
        """Runs the command to its end. Returns the seconds from when it had built its agent."""
        process, started = self._start(), time.monotonic()
        self._join(process)
        return time.monotonic() - started

    def kill_after(self, seconds: float) -> str | None:
        """What the run was doing, or None if it ended first."""
        process = self._start()
        process.join(seconds)
        if not process.is_alive():
            self._join(process)
            return None
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGUSR1)
        time.sleep(0.002)
        process.kill()
        process.join()
        running = [line.split()[-1] for line in self._stack.read_text().splitlines() if line]
        return next((_PHASES[name] for name in running if name in _PHASES), "other")

    def lines(self) -> list[tuple[Any, ...]]:
        tags = ("step", "EnvironmentSteps", "train/loss", "eval/road_iou")
        return [tuple(map(line.get, tags)) for line in self.metrics()]

    def has_weights_of(self, other: "_Run") -> bool:
        ours, theirs = (
            tf.train.load_checkpoint(str(each.folder / "train")) for each in (self, other)
        )
        keys = [key for key in theirs.get_variable_to_shape_map() if key.startswith("agent")]
        return all(np.array_equal(ours.get_tensor(key), theirs.get_tensor(key)) for key in keys)

    def _start(self) -> Any:
        """Returns once the agent is built. The imports are done once, for all commands."""
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["interp_e2e_driving.training"])
        config, started = self.folder / "operative_config.gin", time.time()
        process = context.Process(target=_command, args=(self.flags, self._stack))
        process.start()
        while process.is_alive() and not (config.exists() and config.stat().st_mtime > started):
            time.sleep(0.02)
        return process

    def _join(self, process: Any) -> None:
        process.join()
        if process.exitcode:
            said = self._stack.with_suffix(".log").read_text()[-2000:]
            raise RunError(f"The command ended with status {process.exitcode}:\n{said}")


def _command(flags: list[str], stack: Path) -> None:
    with stack.open("w") as dump, stack.with_suffix(".log").open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
        faulthandler.register(signal.SIGUSR1, dump)
        sys.argv = ["train_eval.py", *flags]
        runpy.run_module("train_eval", run_name="__main__")
