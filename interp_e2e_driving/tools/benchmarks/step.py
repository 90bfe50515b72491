"""Times a gin file's training step, input pipeline included, beside a matrix product's floor."""

import argparse
import math
import statistics
from concurrent.futures import ProcessPoolExecutor
from typing import Any
from unittest import mock

import tensorflow as tf

from interp_e2e_driving.agents.replay_buffer import ChunkReplayBuffer
from interp_e2e_driving.networks.layers import Conv, Dense, UpConv
from interp_e2e_driving.networks.precision import compute_dtype
from interp_e2e_driving.tools.benchmarks.learning import ready_to_learn, timed
from interp_e2e_driving.utils import console

_MATRIX_SIZE = 2048


def add_arguments(parser: argparse.ArgumentParser) -> None:
    files = "each is timed on its own (default: paper_perception.gin and quickstart.gin)"
    parser.add_argument("--gin_file", action="append", help=files)
    parser.add_argument("--gin_param", action="append", default=[], help="applies to each")
    parser.add_argument("--seconds", type=float, default=15.0, help="of steps for each file")


def run(args: argparse.Namespace) -> dict[str, Any]:
    files = args.gin_file or ["paper_perception.gin", "quickstart.gin"]
    # TensorFlow takes its thread settings once, so each file gets a process of its own.
    with ProcessPoolExecutor(
        1, None, console.import_quietly, (__name__,), max_tasks_per_child=1
    ) as pool:
        return {f: pool.submit(_measure, f, args.gin_param, args.seconds).result() for f in files}


def _measure(gin_file: str, bindings: list[str], seconds: float) -> dict[str, Any]:
    with ready_to_learn(gin_file, bindings) as (settings, job, store, building_s):
        first_s = building_s + timed(job.train)
        dtype = compute_dtype(settings.device.precision)
        steps: list[float] = []
        rates = []
        while sum(steps) < seconds:  # in turns, so that both meet the same machine
            rates.append(_matrix_rate(dtype, settings.device.parallel_ops))
            steps += [timed(job.train) for _ in range(3)]
        learning = settings.learning
        shape = [learning.model_batch_size, learning.sequence_length + 1]
        batch = ChunkReplayBuffer(store, job.agent.collect_data_spec).get_next(*shape)[0]
        flops = _count_flops(job.agent, batch)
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


def _matrix_rate(dtype: tf.DType, side_by_side: int) -> float:
    """FLOP/s of large products, as many side by side as it takes to use every core."""
    matrices = [tf.cast(tf.random.normal([_MATRIX_SIZE] * 2), dtype) for _ in range(side_by_side)]
    return (
        2
        * _MATRIX_SIZE**3
        * side_by_side
        / min(timed(lambda: _squares(matrices)) for _ in range(2))
    )


@tf.function(autograph=False)
def _squares(matrices: list[tf.Tensor]) -> list[tf.Tensor]:
    return [(matrix @ matrix)[0, 0] for matrix in matrices]


def _count_flops(agent: Any, batch: Any) -> float:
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
