"""Checks a GPU's results against the CPU's, and times the training step and its wait for data."""

import argparse
import statistics
import time
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.agents.model_update import window_of
from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer
from interp_e2e_driving.networks.latent_model import LatentModel, Window
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.tools.benchmarks.learning import ready_to_learn, timed
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import RunError, UserError

_TOLERANCE = 0.02  # of each result's size; a GPU multiplies with three digits (TF32)
_WARM_STEPS = 20
_CHECKED_ROWS = 4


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
        batch = buffer.sample(_CHECKED_ROWS, learning.sequence_length + 1, 0)
        window = window_of(tf.nest.map_structure(tf.constant, batch), job.agent.action_spec)
        found = _results(trainer.model, window)
        with tf.device("/CPU:0"):
            twin = trainer.twin()
            for copy, variable in zip(twin.variables, trainer.model.variables, strict=True):
                copy.assign(variable)
            errors = differences(found, _results(twin, window))
    worst = max(errors, key=errors.__getitem__)
    if not errors[worst] <= _TOLERANCE:
        raise RunError(
            f"{worst!r} differs from the CPU's by {errors[worst]:.1%}, where {_TOLERANCE:.0%} is "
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


def _results(model: LatentModel, window: Window) -> dict[str, np.ndarray]:
    """In float32: the terms of the loss, its gradients, and the last filtered features."""
    window, rows = model.prepare(window, learning=False), window.first.shape[0]
    with tf.GradientTape() as tape:
        terms = model.loss(window, Noise((0, 0)), model.initial_carry(rows))[0]
        loss = tf.add_n(list(terms.values()))
    gradients = tape.gradient(loss, model.trainable_variables, unconnected_gradients="zero")
    results = {"gradients": tf.concat([tf.reshape(x, [-1]) for x in gradients], 0), **terms}
    state = model.initial_state(rows)
    for t in range(window.first.shape[1]):
        frame = {name: window.observation[name][:, t] for name in model.input_names}
        state = model.observe(state, frame, window.action[:, t], window.first[:, t])
    results["features"] = model.features(state)
    return {name: x.numpy() for name, x in results.items()}
