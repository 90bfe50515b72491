"""What a GPU, or several, would need of the training step. None of this needs one."""

import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import gen_math_ops

from interp_e2e_driving.agents.prefetch import Prefetcher
from interp_e2e_driving.collection import PoolSettings
from interp_e2e_driving.config.settings import Device
from interp_e2e_driving.networks.noise import Noise
from interp_e2e_driving.tools.benchmarks import __main__ as benchmarks
from interp_e2e_driving.tools.benchmarks.gpu import differences
from interp_e2e_driving.training import devices
from perception_driving.networks.grid.places import Places
from tests.training.conftest import read_lines, run
from tests.training.test_runs import weights

SMALL = (
    "train_eval.model_network_ctor_type = 'grid'",
    "train_eval.input_names = ['lidar', 'odometry']",
    "train_eval.initial_collect_steps = 150",
    "train_eval.sequence_length = 1",
    "train_eval.num_eval_episodes = 0",
    "train_eval.num_images_per_summary = 0",
    "train_eval.export = False",
    "PerceptionBuilder.optimizer = 'muon'",
    "GridModel.place_count = 32",
)


def test_the_shares_of_a_batch_draw_what_the_whole_would():
    whole = Noise((1, 2)).normal(tf.zeros([6, 3]))
    parts = [Noise((1, 2), (n, 3)).normal(tf.zeros([2, 3])) for n in range(3)]
    np.testing.assert_array_equal(tf.concat(parts, 0), whole)


@pytest.mark.slow
def test_two_devices_learn_what_one_does_and_a_run_moves_between_them(tmp_path):
    def on_two(name, steps):
        own = ("train_eval.logical_cpus = 2", f"train_eval.num_iterations = {steps}")
        flags = [f"--gin_param={binding}" for binding in (*SMALL, *own)]
        flags += [f"--root_dir={tmp_path}", f"--experiment_name={name}", "--gin_file=smoke.gin"]
        root, command = Path(__file__).parents[2], [sys.executable, "-m", "train_eval", *flags]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0 and "as 2 devices" in done.stderr, done.stderr

    assert run(tmp_path, *SMALL, "train_eval.num_iterations = 0", name="one") == 0
    untrained = weights(tmp_path / "town-v0" / "one")
    assert run(tmp_path, *SMALL, "train_eval.num_iterations = 12", name="one") == 0
    assert run(tmp_path, *SMALL, "train_eval.num_iterations = 1", name="two") == 0
    on_two("two", 11)  # the ninth step goes on from the state that the first one carried
    assert run(tmp_path, *SMALL, "train_eval.num_iterations = 12", name="two") == 0
    one, two = (weights(tmp_path / "town-v0" / name) for name in ("one", "two"))
    learned = [name for name in one if "places/_points" not in name]
    apart, moved = (sum(np.sum((one[n] - x[n]) ** 2.0) for n in learned) for x in (two, untrained))
    assert 0 < apart < 1e-6 * moved, (apart, moved)
    for name in one.keys() - learned:
        np.testing.assert_array_equal(one[name], two[name])


@pytest.mark.slow
def test_the_whole_step_is_one_xla_program(tmp_path, jobs):
    own = ("train_eval.xla = True", "GridModel.forecasts = True", "train_eval.num_iterations = 10")
    assert run(tmp_path, *SMALL, *own, "train_eval.model_learning_rate = 1e-2") == 0
    step = jobs[0].trainer._update._list_all_concrete_functions()[-1]
    assert step.function_def.attr["_XlaMustCompile"].b
    first, last = [x for x in read_lines(tmp_path / "town-v0/run/metrics.jsonl") if x["step"]]
    assert last["train/roadmap_error"] < first["train/roadmap_error"]
    assert jobs[0].trainer.model._places._count > 0


def test_places_survive_the_rounding_of_tf32(monkeypatch):
    def rounding(product):
        def rounded(x):
            return (np.array(x, np.float32).view(np.uint32) & 0xFFFFE000).view(np.float32)

        return lambda a, b, **options: product(rounded(a), rounded(b), **options)

    for name in ("mat_mul", "batch_mat_mul_v2", "batch_mat_mul_v3"):
        monkeypatch.setattr(gen_math_ops, name, rounding(getattr(gen_math_ops, name)))
    assert tf.matmul([[333.3]], [[1.0]])[0, 0] == 333.25
    places, x = Places(4, 200, 4.0), np.arange(0, 700, 5.1, dtype=np.float32)
    places.visit(tf.constant(np.column_stack([x, x / 2, x * 0 + 1, x * 0, x * 0])))
    assert places._count == len(x)
    nearest = tf.argmin(places._squared_distances(places._points[: len(x)] + 0.7), -1)
    np.testing.assert_array_equal(nearest, np.arange(len(x)))
    belief = {"poses": tf.constant([[[667.3, 333.3, 0.0]] * 48]), "weights": tf.ones([1, 48]) / 48}
    moved = places.correct(belief, tf.zeros([1, 4]), tf.zeros([1, 3]))
    np.testing.assert_allclose(places.estimate(moved), [[667.3, 333.3, 0]], atol=0.01)


def test_a_prefetched_batch_is_its_steps_own_and_a_failed_draw_waits_for_its_step():
    drawn = []

    def draw(step):
        drawn.append(step)
        if step == 3:
            raise OSError("damaged")
        return np.full(10**6, step)

    batches = Prefetcher(draw, "/CPU:0")
    assert [batches.feed(lambda x: int(x[0]), step) for step in range(3)] == [0, 1, 2]
    assert drawn == [0, 1, 2, 3]
    with pytest.raises(OSError, match="damaged"):
        batches.feed(len, 3)


@pytest.mark.parametrize(("visible", "warns"), [(None, True), ("", False)])
def test_a_card_that_goes_unused_is_named(visible, warns, tmp_path, monkeypatch, caplog):
    if tf.config.list_logical_devices("GPU"):
        pytest.skip("needs a machine without a GPU")
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA L4'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    with caplog.at_level(logging.INFO, "interp_e2e_driving"):
        devices.announce(Device(), PoolSettings(), has_model=True)
    assert "Device: the CPU" in caplog.text
    assert ("NVIDIA L4" in caplog.text and "setup.sh cuda" in caplog.text) == warns


def test_the_gpu_check_tells_rounding_from_a_wrong_result():
    true = {"a": np.array([100.0, np.nan]), "b": np.array([1.0]), "c": np.array([1.0])}
    found = {"a": np.array([100.1, np.nan]), "b": np.array([2.0]), "c": np.array([np.nan])}
    assert differences(found, true) == pytest.approx({"a": 1e-3, "b": 1, "c": np.inf}, rel=0.01)


@pytest.mark.slow
def test_the_gpu_benchmark_refuses_a_cpu_unless_asked(tmp_path, capfd):
    if tf.config.list_logical_devices("GPU"):
        pytest.skip("needs a machine without a GPU")
    flags = ["gpu", "--gin_file=smoke.gin", "--seconds=0.2", f"--json={tmp_path}/gpu.json"]
    flags += [f"--gin_param={binding}" for binding in SMALL]
    assert benchmarks.main(flags) == 2
    assert "sees no GPU" in capfd.readouterr().err
    assert benchmarks.main([*flags, "--allow_cpu"]) == 0
    assert "share_waiting_for_data" in (tmp_path / "gpu.json").read_text()
