"""Times a gin file's training step, input pipeline included, beside a matrix product's floor."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any
from unittest import mock

import gin
import tensorflow as tf
from tf_agents.specs import tensor_spec
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.job import Context, Rates
from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer
from interp_e2e_driving.collection import Collector, PoolSettings, open_pool
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.loaders import driving_task, load_environments
from interp_e2e_driving.config.py_environment import spec_of
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.networks.layers import Conv, Dense, UpConv
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training import devices
from perception_driving import experiment
from perception_driving.agents.perception.builder import PerceptionBuilder
from perception_driving.agents.perception.perception_agent import PerceptionAgent

_FRAMES = 600
_MATRIX_SIZE = 2048


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files = "each is timed on its own (default: paper_perception.gin and quickstart.gin)"
    parser.add_argument("--gin_file", action="append", help=files)
    parser.add_argument("--gin_param", action="append", default=[], help="applies to each")
    parser.add_argument("--seconds", type=float, default=15.0, help="of steps for each file")


def run(args: argparse.Namespace) -> dict[str, Any]:
    files = args.gin_file or ["paper_perception.gin", "quickstart.gin"]
    if len(files) == 1:
        return {files[0]: _measure(files[0], args.gin_param, args.seconds)}
    # TensorFlow takes its thread settings once, so each file gets a process of its own.
    figures = {}
    for name in files:
        flags = [f"--gin_file={name}", f"--seconds={args.seconds}", f"--json={os.devnull}"]
        flags += [f"--gin_param={binding}" for binding in args.gin_param]
        command = [sys.executable, "-m", "interp_e2e_driving.tools.benchmarks", "step", *flags]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode:
            raise SystemExit(done.returncode)  # it has said why
        figures[name] = json.loads(done.stdout)[name]
    return figures


def _measure(gin_file: str, bindings: list[str], seconds: float) -> dict[str, Any]:
    gin_files.load([gin_file], bindings)
    settings = RunSettings.from_bindings(gin.get_bindings(experiment.train_eval))
    devices.configure(settings.device)
    builder = PerceptionBuilder()
    environment, _ = load_environments(settings, builder.channels(settings))
    with tempfile.TemporaryDirectory() as folder:
        store = ReplayStore(folder, None)
        with open_pool(environment.recipe, PoolSettings()) as pool:
            started = time.perf_counter()
            specs = [
                spec_of(space, "space") for space in (pool.observation_space, pool.action_space)
            ]
            observations, actions = tensor_spec.from_spec(specs)
            task = driving_task(environment)
            job = builder.build(
                Context(settings, 0, observations, actions, task, 1.0, Rates(), lambda *_: [])
            )
            building_s = time.perf_counter() - started
            Collector(pool, store, seed=0).collect(_FRAMES, job.initial_policy)
        job.start(store)
        first_s = building_s + _timed(job.train)
        dtype = devices.compute_dtype(settings.device.precision)
        steps: list[float] = []
        rates = []
        while sum(steps) < seconds:  # in turns, so that both meet the same machine
            rates.append(_matrix_rate(dtype, settings.device.parallel_ops))
            steps += [_timed(job.train) for _ in range(3)]
        learning = settings.learning
        shape = [learning.model_batch_size, learning.sequence_length + 1]
        batch = ChunkReplayBuffer(store, job.agent.collect_data_spec).get_next(*shape)[0]
        flops = _count_flops(job.agent, batch)
        job.stop()
        store.close()
    step_s, floor_s = statistics.median(steps), flops / statistics.median(rates)
    return {
        "model": settings.experiment.model_network_ctor_type,
        "precision": dtype.name,
        "windows_by_frames": shape,
        "parameters": sum(
            v.shape.num_elements() for v in job.agent.learner.model.trainable_variables
        ),
        "step_gflop": round(flops / 1e9, 1),
        "matrix_gflop_per_s": round(statistics.median(rates) / 1e9),
        "floor_s": round(floor_s, 4),
        "step_s": round(step_s, 4),
        "times_the_floor": round(step_s / floor_s, 2),
        "build_and_first_step_s": round(first_s, 1),
    }


def _timed(work: Any) -> float:
    started = time.perf_counter()
    for result in tf.nest.flatten(work()):
        result.numpy()  # waits for a GPU
    return time.perf_counter() - started


def _matrix_rate(dtype: tf.DType, side_by_side: int) -> float:
    """FLOP/s of large products, as many side by side as it takes to use every core."""
    matrices = [tf.cast(tf.random.normal([_MATRIX_SIZE] * 2), dtype) for _ in range(side_by_side)]
    return (
        2
        * _MATRIX_SIZE**3
        * side_by_side
        / min(_timed(lambda: _squares(matrices)) for _ in range(2))
    )


@tf.function(autograph=False)
def _squares(matrices: list[tf.Tensor]) -> list[tf.Tensor]:
    return [(matrix @ matrix)[0, 0] for matrix in matrices]


def _count_flops(agent: PerceptionAgent, batch: Trajectory) -> float:
    """Three times the forward pass's products: once forward, and twice for the gradients.

    Each layer counts by its own weights, so a rearrangement that pads them raises no floor.
    """
    total = 0

    def counting(layer_class: Any) -> Any:
        original = layer_class.__call__

        def call(layer: Any, x: tf.Tensor) -> tf.Tensor:
            nonlocal total
            y = original(layer, x)
            positions = math.prod((x if layer_class is UpConv else y).shape[:-1])
            total += 2 * positions * layer.kernel.shape.num_elements()
            return y

        return mock.patch.object(layer_class, "__call__", call)

    with counting(Conv), counting(Dense), counting(UpConv):
        agent.learner.loss(batch, tf.constant(0, tf.int64))
    return 3.0 * total
