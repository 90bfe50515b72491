"""The imagination agent: its parts, and whole runs on tasks whose answers are known."""

import json

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from tf_agents.agents import TFAgent
from tf_agents.trajectories.time_step import restart

from interp_e2e_driving.networks import two_hot
from interp_e2e_driving.networks.compact_coders import Thumbnail
from interp_e2e_driving.networks.latent_model import Window
from tests.training.conftest import read_lines, run
from tests.training.portable import stepper
from tests.training.test_export import first_episode

FILES = ["smoke.gin", "agents/imagination.gin"]


def train(root, task, steps, *bindings, status=0, **env_kwargs):
    env_name = f"tests.reinforcement.tasks:{task}-v0"
    values = {"env_name": env_name, "env_kwargs": env_kwargs, "num_iterations": steps}
    values |= {"batch_size": 32, "num_eval_episodes": 10, "log_interval": 100}
    values |= {f"{name}_interval": 10_000 for name in ("eval", "summary", "train_checkpoint")}
    own = {"learning_rate": 3e-3, "tau": 0.1, "latent_size": 16, "plans": 16, "horizon": 2}
    given = [f"train_eval.{name} = {x!r}" for name, x in values.items()]
    given += [f"ImaginationBuilder.{name} = {x}" for name, x in own.items()]
    given += [binding.replace("*", "ImaginationBuilder") for binding in bindings]
    assert run(root, *given, files=FILES) == status
    return root / env_name / "run"


@given(st.floats(-10_000, 10_000, width=32))
def test_the_best_two_hot_logits_stand_for_their_target(target):
    logits = tf.zeros([two_hot.BINS])
    with tf.GradientTape() as tape:
        tape.watch(logits)
        loss = two_hot.loss(logits, tf.constant(target))
    shares = tf.nn.relu(1 / two_hot.BINS - tape.gradient(loss, logits) - 1e-7)
    assert float(two_hot.mean(tf.math.log(shares))) == pytest.approx(target, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("discrete", [pytest.param(False, marks=pytest.mark.slow), True])
def test_it_learns_to_recall_a_cue_and_its_export_acts_and_imagines(discrete, tmp_path, jobs):
    bindings = ("*.history = 3", "train_eval.export = True")
    folder = train(tmp_path, "Recall", 500, *bindings, discrete=discrete)
    assert isinstance(jobs[0].agent, TFAgent)
    assert read_lines(folder / "metrics.jsonl")[-1]["AverageReturnEvalPolicy"] > 0.8

    calls = tf.saved_model.load(str(folder / "export")).signatures
    state = {name: tf.repeat(x, 2, 0) for name, x in calls["initial_state"]().items()}
    for t, seen in enumerate([[1, 0], [0, 0]]):  # the cue is 1, and is asked for in two steps
        out = calls["act"](
            state=tf.constant([seen] * 2, "float32"), first=tf.fill(2, t == 0), **state
        )
        state = {name: out[name] for name in state}
    wrong_and_right = tf.eye(2) if discrete else tf.constant([[-2.0], [2.0]])
    told = []
    for _ in range(2):
        out = calls["imagine"](action=wrong_and_right, **state)
        state = {name: out[name] for name in state}
        told.append([out["reward"], out["ending"]])
    np.testing.assert_allclose(told, [[[0, 0], [0, 0]], [[-1, 1], [1, 1]]], atol=0.3)


@pytest.mark.parametrize(("terminates", "value"), [(True, 1), (False, 2)])
@pytest.mark.slow
def test_a_value_bootstraps_at_a_time_limit_and_not_at_a_termination(terminates, value, tmp_path):
    quiet = "train_eval.num_eval_episodes = 0"
    folder = train(tmp_path, "Wage", 400, "*.gamma = 0.5", quiet, terminates=terminates)
    agent_value = read_lines(folder / "metrics.jsonl")[-1]["train/value"]
    assert agent_value == pytest.approx(value, abs=0.25)


def test_a_thumbnail_moves_evenly_with_a_dot_and_is_drawn_back_in_its_place():
    dots = np.zeros((12, 48, 64, 3), np.uint8)
    dots[range(12), 10, range(26, 38), 1] = 255
    thumbnail = Thumbnail(dots.shape[1:], 8)
    thumbnail.note(dots)
    vectors = thumbnail(dots).numpy()
    moves = np.linalg.norm(np.diff(vectors, axis=0), axis=1)
    assert moves.min() > 0.5 * moves.max()  # also between the edges of two cells
    drawn = thumbnail.undo(vectors).numpy()
    assert np.unravel_index(drawn[0].argmax(), drawn[0].shape) == pytest.approx((10, 26, 1), abs=2)


def test_acting_gives_the_latents_that_training_gives(tmp_path, jobs):
    train(tmp_path, "Dimmer", 1, "*.thumbnail = 4", "train_eval.num_eval_episodes = 0")
    policy, model = jobs[0].agent.collect_policy, jobs[0].agent.model
    images = np.random.default_rng(0).integers(0, 256, (1, 6, 12, 20, 3), np.uint8)
    first = np.array([[1, 0, 0, 0, 1, 0]], bool)
    state, actions, latents = policy.get_initial_state(1), [np.ones((1, 1), "float32")], []
    for t in range(6):
        seen = restart({"camera": images[:, t]}, 1)
        step = policy.action(seen._replace(step_type=tf.constant([int(not first[0, t])])), state)
        state, actions = step.state, [*actions, step.action]
        latents.append(state["latent"])
    window = Window({"camera": images}, tf.stack(actions[:-1], 1), tf.constant(first))
    np.testing.assert_allclose(model._latents(window, 6), np.stack(latents, 1), atol=1e-3)


@pytest.mark.parametrize("coder", ["thumbnail = 8", "decodes_inputs = False"])
@pytest.mark.slow
def test_it_drives_from_images_resumes_and_converts(coder, tmp_path, jobs):
    bindings = (
        f"ImaginationBuilder.{coder}",
        "train_eval.input_names = ['lidar', 'odometry']",
        "train_eval.initial_collect_steps = 40",
        "train_eval.num_eval_episodes = 1",
        "ImaginationBuilder.depth = 8",
        "ImaginationBuilder.plans = 8",
    )
    assert run(tmp_path, *bindings, "train_eval.num_iterations = 5", files=FILES) == 0
    more = ("train_eval.num_iterations = 10", "train_eval.export = True")
    assert run(tmp_path, *bindings, *more, files=FILES) == 0
    folder = tmp_path / "town-v0" / "run"
    lines = read_lines(folder / "metrics.jsonl")
    assert [line["step"] for line in lines if "train/loss" in line] == [5, 10]
    assert lines[-1]["eval/birdeye_error"] < lines[0]["eval/birdeye_error"]
    assert (folder / "eval" / "10" / "MaskVideoEvalPolicy.gif").exists()
    inputs = json.loads((folder / "export" / "specs.json").read_text())["signatures"]["act"][
        "inputs"
    ]
    assert "birdeye" not in inputs

    frames, act = first_episode(folder), stepper(folder, "onnx", "act", tmp_path / "onnx")
    for t in range(3):
        seen = {name: frames[f"observation/{name}"][t] for name in ("lidar", "odometry")}
        own = jobs[1]._greedy.act(np.zeros(1, int), {k: x[t : t + 1] for k, x in frames.items()})
        np.testing.assert_allclose(act(**seen, first=t == 0)["action"], own[0], atol=0.02)


@pytest.mark.slow
def test_control_gin_counts_simulator_steps_as_the_published_curves_do(tmp_path):
    pytest.importorskip("dm_control", reason="needs the control extra")
    short = ("train_eval.initial_collect_steps = 20", "train_eval.num_iterations = 0")
    task = "train_eval.env_name = 'dm_control/reacher-easy-v0'"
    assert (
        run(tmp_path, task, *short, "train_eval.num_eval_episodes = 1", files=["control.gin"]) == 0
    )
    (lines,) = map(read_lines, tmp_path.rglob("metrics.jsonl"))
    assert lines[0]["AverageEpisodeLengthEvalPolicy"] == 500  # 1,000 of the simulator's
