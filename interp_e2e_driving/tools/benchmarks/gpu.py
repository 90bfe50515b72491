"""Checks a GPU's results against the CPU's, and times the training step and its wait for data."""

import argparse
import statistics
import time
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.model_update import LearnerOptions, ModelLearner, window_of
from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer
from interp_e2e_driving.agents.replicas import Replicas
from interp_e2e_driving.networks.latent_model import LatentModel
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.tools.benchmarks.learning import ready_to_learn, timed
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import RunError, UserError

# Of each result's size. In float32, a GPU multiplies with three digits (TF32).
_TOLERANCES = {tf.float32: 0.02, tf.bfloat16: 0.15}
_WARM_STEPS = 20
_CHECKED_ROWS = 2  # for each device


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gin_file", default="paper_perception.gin", help="default: %(default)s")
    add("--gin_param", action="append", default=[], help="such as train_eval.xla=True")
    add("--seconds", type=float, default=20.0, help="of timed steps")
    add("--allow_cpu", action="store_true", help="without a GPU, time the CPU and do not refuse")


def run(args: argparse.Namespace) -> dict[str, Any]:
    seconds = checks.real("--seconds", args.seconds, 0.01, 3600)
    if not (tf.config.list_physical_devices("GPU") or args.allow_cpu):
        raise UserError(
            "TensorFlow sees no GPU. Run scripts/doctor.py, which says what is missing."
        )
    with ready_to_learn(args.gin_file, args.gin_param) as (settings, job, store, _):
        trainer, learning = job.trainer, settings.learning
        first_s = timed(job.train)
        for _ in range(_WARM_STEPS):
            timed(job.train)
        steps, waited_s, started = [], trainer.waited_s, time.perf_counter()
        while time.perf_counter() - started < seconds:
            steps.append(timed(job.train))
        waited_s = trainer.waited_s - waited_s
        buffer = ChunkReplayBuffer(store, job.agent.collect_data_spec)
        rows = _CHECKED_ROWS * max(settings.workers.learner_gpus, settings.device.logical_cpus)
        batch = tf.nest.map_structure(tf.constant, buffer.sample(rows, trainer.length, 0))
        spec, options = job.agent.action_spec, trainer.options
        with tf.device("/CPU:0"):
            twin = trainer.twin()
            for copy, variable in zip(twin.variables, trainer.model.variables, strict=True):
                copy.assign(variable)
            true = _results(twin, batch, spec, LearnerOptions(), None)
        own = LearnerOptions(dtype=options.dtype, xla=options.xla)
        errors = differences(_results(trainer.model, batch, spec, own, trainer.replicas), true)
    tolerance = _TOLERANCES[options.dtype]
    worst = max(errors, key=errors.__getitem__)
    if not errors[worst] <= tolerance:
        raise RunError(
            f"{worst!r} differs from the CPU's by {errors[worst]:.1%}, where {tolerance:.0%} is "
            "rounding. Try NVIDIA_TF32_OVERRIDE=0, and run scripts/doctor.py."
        )
    return {
        "devices": [d.name for d in tf.config.list_logical_devices("GPU")] or ["CPU"],
        "xla": settings.device.xla,
        "windows_by_frames": [learning.model_batch_size, learning.sequence_length + 1],
        "first_step_s": round(first_s, 1),
        "step_ms": round(1e3 * statistics.median(steps), 2),
        "share_waiting_for_data": round(waited_s / sum(steps), 3),
        "largest_difference_from_cpu": {worst: errors[worst]},
    }


def differences(found: dict[str, np.ndarray], true: dict[str, np.ndarray]) -> dict[str, float]:
    """As shares of each true result's size. NaN agrees only with NaN."""
    errors = {}
    for name, x in true.items():
        gap = np.where(np.isnan(x) & np.isnan(found[name]), 0, found[name] - x)
        size = np.linalg.norm(np.nan_to_num(x)) + 1e-3
        errors[name] = float(np.nan_to_num(np.linalg.norm(gap) / size, nan=np.inf))
    return errors


def _results(
    model: LatentModel,
    batch: Trajectory,
    action_spec: tf.TensorSpec,
    options: LearnerOptions,
    replicas: Replicas | None,
) -> dict[str, np.ndarray]:
    """A training step's loss and gradients, and the features that the filter ends on."""
    window, results = window_of(batch, action_spec), {}

    def record(pairs: Iterable[tuple[tf.Tensor, tf.Variable]]) -> None:
        results["gradients"] = tf.concat([tf.reshape(x, [-1]) for x, _ in pairs], 0)

    @tf.function(autograph=False)
    def step() -> dict[str, tf.Tensor]:
        learner = ModelLearner(model, SimpleNamespace(apply_gradients=record), action_spec, options)
        terms = learner.train(batch, tf.constant(0, tf.int64), replicas=replicas)
        state = model.initial_state(window.first.shape[0])
        for t in range(window.first.shape[1]):
            frame = {name: window.observation[name][:, t] for name in model.input_names}
            state = model.observe(state, frame, window.action[:, t], window.first[:, t])
        return results | {"loss": terms["loss"], "features": model.features(state)}

    # XLA has a random generator of its own, so nothing is drawn.
    with mock.patch.object(Noise, "_draw", lambda _, kind, like: tf.zeros(tf.shape(like))):
        return {name: x.numpy() for name, x in step().items()}
