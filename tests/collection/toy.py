"""A small environment that can be slow or break on demand. It also loads on Python 3.10."""

import logging
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

from interp_e2e_driving.utils.errors import UserError

ENV_ID = f"{__name__}:Toy-v0"
SPOILED_ID = f"{__name__}:Spoiled-v0"
VARIABLES_AT_IMPORT = dict(os.environ)


class Toy(gymnasium.Env):
    """`trace` is (seed, step, tag). Even seeds terminate, and odd ones reach a time limit.

    `fault` happens at step `fault_at`, where 0 is the constructor: in every episode, or only
    until the file `once` exists.
    """

    def __init__(
        self,
        length=7,
        step_seconds=0.0,
        reset_seconds=0.0,
        fault=None,
        fault_at=3,
        once=None,
        tag=0,
        tag_file=None,
        size=20,
        repeatable=True,
        server=False,
        closed_file=None,
    ):
        self.observation_space = spaces.Dict(
            camera=spaces.Box(0, 255, (size, size, 3), np.uint8),
            trace=spaces.Box(0, 2**31, (3,), np.int64),
        )
        self.action_space = spaces.Box(-1000, 1000, (2,), np.float32)
        self.length, self.step_seconds, self.reset_seconds = length, step_seconds, reset_seconds
        self.fault, self.fault_at, self.once = fault, fault_at, once
        self.tag = tag if tag_file is None else int(Path(tag_file).read_text())
        self.repeatable, self.closed_file = repeatable, closed_file
        self.camera = np.zeros((size, size, 3), np.uint8)  # reused, as real simulators do
        self.server = subprocess.Popen(["sleep", "600"]) if server else None
        self.episode_seed = self.steps = 0
        logging.getLogger(__name__).info(
            "sees GPUs [%s] from home %s",
            VARIABLES_AT_IMPORT.get("CUDA_VISIBLE_DEVICES", "all"),
            VARIABLES_AT_IMPORT.get("HOME"),
        )
        self.maybe_break()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed if self.repeatable else int.from_bytes(os.urandom(4), "little"))
        time.sleep(self.reset_seconds)
        self.episode_seed, self.steps = seed, 0
        return self.observe(), {}

    def step(self, action):
        if self.step_seconds:
            time.sleep(self.step_seconds)
        self.steps += 1
        if self.maybe_break():
            return self.observe(), 0.0, False, True, {"cut_off": True}
        over, even = self.steps >= self.length, self.episode_seed % 2 == 0
        info = {"episode_metrics": self.describe()} if over else {}
        return self.observe(), float(action[0]), over and even, over and not even, info

    def close(self):
        if self.closed_file:
            Path(self.closed_file).touch()

    def observe(self):
        self.camera[:] = self.np_random.integers(256, size=3)
        return {"camera": self.camera, "trace": [self.episode_seed, self.steps, self.tag]}

    def describe(self):
        return {
            "pid": os.getpid(),
            "server_pid": self.server.pid if self.server else -1,
            "worker": int(VARIABLES_AT_IMPORT.get("TRAIN_EVAL_WORKER_INDEX", -1)),
            "gpu": int(VARIABLES_AT_IMPORT.get("TRAIN_EVAL_GPU", -1)),
            "python_minor": sys.version_info.minor,
            "numpy_major": int(np.__version__.split(".")[0]),
            "heavy_imports": sum(name in sys.modules for name in ("tensorflow", "gin.tf")),
        }

    def maybe_break(self):
        if self.fault is None or self.steps != self.fault_at:
            return False
        if self.once:
            if Path(self.once).exists():
                return False
            Path(self.once).touch()
        if self.fault == "raise":
            raise RuntimeError("the toy's wheel came off")
        if self.fault == "refuse":
            raise UserError("The toy has no such setting.")
        if self.fault == "die":
            print("the toy's last words", flush=True)
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "hang":
            time.sleep(600)
        return True


def constant(value):
    """A WorkerPolicy factory."""
    return lambda observation, action_space: [value, 0.0]


class Spoiled(gymnasium.Env):
    """Gives `value` in the observation `key`, or as the reward, at step `at`."""

    def __init__(self, key=None, value=np.nan, at=3, metrics=None, cut_off_at=None):
        shapes = {"state": (2,), "heat": (4, 4, 1), "wrist_depth": (4, 4, 1)}
        self.observation_space = spaces.Dict(
            {name: spaces.Box(-np.inf, np.inf, shape) for name, shape in shapes.items()}
        )
        self.action_space = spaces.Box(-1, 1, (2,), np.float32)
        self.key, self.value, self.at = key, value, at
        self.metrics, self.cut_off_at = metrics or {}, cut_off_at

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        reward = self.value if (self.key, self.steps) == ("reward", self.at) else 1.0
        info = {"episode_metrics": self.metrics, "cut_off": self.steps == self.cut_off_at}
        return self.observe(), reward, False, self.steps == 7, info

    def observe(self):
        seen = {name: np.ones(box.shape) for name, box in self.observation_space.items()}
        if self.key in seen and self.steps == self.at:
            seen[self.key].flat[1] = self.value
        return seen


gymnasium.register("Toy-v0", Toy)
gymnasium.register("Spoiled-v0", Spoiled)
