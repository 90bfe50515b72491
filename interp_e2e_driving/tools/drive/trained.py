"""A run's exported policy as an agent of the benchmark. Only the agent's process imports this."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.agents.actor import PolicyActor
from interp_e2e_driving.outputs import export
from interp_e2e_driving.replay import FIRST, MID, OBSERVATION


@functools.cache
def _actor(run_dir: Path) -> PolicyActor:
    # Every worker has an agent of its own, and they share the cores and the GPU.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)
    specs = export.read_specs(run_dir)
    act = specs["signatures"]["act"]
    shapes = {name: tf.TensorSpec(x["shape"][1:]) for name, x in act["inputs"].items()}
    offered = shapes | {
        name: shapes[known] for name, known in specs.get("observations", {}).items()
    }
    return PolicyActor.load(run_dir, offered, tf.TensorSpec(act["outputs"]["action"]["shape"][1:]))


class TrainedDriver:
    """The policy is shown zeros for the observations in `blank`."""

    def __init__(self, run_dir: str, blank: Sequence[str] = ()) -> None:
        self._actor, self._step_type, self._blank = _actor(Path(run_dir)), FIRST, blank

    def __call__(self, observation: Mapping[str, np.ndarray], action_space: Any) -> np.ndarray:
        frame = {OBSERVATION + name: value[None] for name, value in observation.items()}
        frame |= {
            OBSERVATION + name: np.zeros_like(observation[name][None]) for name in self._blank
        }
        frame["step_type"], self._step_type = np.array([self._step_type]), MID
        return self._actor.act(np.zeros(1, np.int64), frame)[0]
