"""Whole runs, as a user starts them."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from interp_e2e_driving.collection import evaluation_seed
from interp_e2e_driving.environments.driving.palette import road_mask
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.tools import convert
from interp_e2e_driving.training.budget import Budget
from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.checkpoint_folder import CheckpointFolder
from interp_e2e_driving.utils.errors import UserError
from perception_driving.inference import Perceiver
from perception_driving.utils.tracker import Tracker
from tests.conftest import THREADS
from tests.training.conftest import read_lines, run
from tests.training.portable import stepper

COMMAND = [sys.executable, str(Path(__file__).parents[2] / "train_eval.py")]
SCALARS = {
    *("train/loss", "train/kl", "train/focal", "train/steps_per_sec", "collect/steps_per_sec"),
    *("AverageReturnEvalPolicy", "AverageEpisodeLengthEvalPolicy", "AverageReturn"),
    *("NumberOfEpisodes", "EnvironmentSteps", "AverageEpisodeLength", "eval/road_iou"),
    *("eval/position_error_m", "eval/heading_error_rad", "eval/speed_error_mps"),
    *(f"eval/ap_0.{n}" for n in (1, 3, 5, 7, 9)),
}
EVALUATION_GIFS = {f"{name}VideoEvalPolicy" for name in ("Observation", "Reconstructed", "bb")}
TRAINING_GIFS = {
    f"{name}_images" for name in ("original", "posterior", "prior", "conditional_prior")
}
TINY = (
    "train_eval.initial_collect_steps = 40",
    "train_eval.num_eval_episodes = 0",
    "train_eval.num_images_per_summary = 0",
    "train_eval.sequence_length = 1",
    "train_eval.log_interval = 2",
    "train_eval.input_names = ['lidar']",
    "train_eval.model_network_ctor_type = 'non-hierarchical'",
    "load_town_env.number_of_vehicles = 5",
    "load_town_env.max_time_episode = 15",
)
GRID = (
    "train_eval.model_network_ctor_type = 'grid'",
    "train_eval.input_names = ['camera', 'lidar', 'odometry']",
    "train_eval.model_learning_rate = 1e-2",
    "train_eval.num_iterations = 250",
    "train_eval.eval_interval = 1000",
    "train_eval.summary_interval = 1000",
    "train_eval.train_checkpoint_interval = 1000",
    "train_eval.sequence_length = 1",
    "train_eval.initial_collect_steps = 1000",
    "PerceptionBuilder.optimizer = 'muon'",
    "GridModel.place_count = 256",
    "load_town_env.number_of_vehicles = 200",
)


def weights(folder):
    reader = tf.train.load_checkpoint(CheckpointFolder(folder / "model").find())
    return {
        k: reader.get_tensor(k) for k in reader.get_variable_to_shape_map() if k.startswith("model")
    }


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    """smoke.gin, started in another folder: its run folder and its output."""
    root = tmp_path_factory.mktemp("with space é")
    flags = ["--gin_file=smoke.gin", "--gin_param=load_carla_env.port=2010"]
    usual = {name: value for name, value in os.environ.items() if name not in THREADS}
    done = subprocess.run(
        COMMAND + flags, cwd=root, env=usual, capture_output=True, text=True, timeout=500
    )
    assert done.returncode == 0, done.stderr
    return root / "logs" / "town-v0" / "smoke", done


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    root = tmp_path_factory.mktemp("grid")
    assert run(root, *GRID, "train_eval.export = True") == 0
    return root / "town-v0" / "run"


def test_the_run_folder_holds_what_the_interface_promises(smoke):
    folder, _ = smoke
    about = json.loads((folder / "run.json").read_text())
    assert (about["format_version"], about["seed"]) == (1, 0)
    assert about["command"][1] == "--gin_file=smoke.gin"
    assert about["versions"]["tensorflow"] == tf.__version__
    for name in ("train", "model", "policy"):
        assert tf.train.latest_checkpoint(folder / name).endswith("-20")
    assert sorted(path.name for path in (folder / "eval").iterdir()) == ["0", "20"]
    for name in EVALUATION_GIFS:
        with Image.open(folder / "eval" / "20" / f"{name}.gif") as gif:
            assert gif.info["duration"] % 100 == 0  # equal frames are joined
    assert len(read_lines(folder / "eval" / "20" / "detections.jsonl")) == 2 * 51


def test_tensorboard_and_metrics_jsonl_hold_the_same_scalars(smoke):
    lines = read_lines(smoke[0] / "metrics.jsonl")
    assert [line["step"] for line in lines] == [0, 5, 10, 15, 20]
    assert lines[-1]["train/loss"] < lines[1]["train/loss"]
    tags = {tag for line in lines for tag in line} - {"step"}
    events = EventAccumulator(str(smoke[0])).Reload()
    assert set(events.PluginTagToContent("scalars")) == tags >= SCALARS
    assert set(events.PluginTagToContent("images")) >= EVALUATION_GIFS | TRAINING_GIFS


def test_the_terminal_shows_bars_results_and_unused_bindings_and_no_noise(smoke):
    _, done = smoke
    assert "eval/ap_0.5" in done.stdout
    lines = [line for line in done.stderr.splitlines() if line.strip()]
    assert lines[0].startswith("Warning: load_carla_env.port")
    assert {line.split()[0] for line in lines[1:]} == {"Device:", "Collecting", "Training"}


def test_evaluating_again_from_the_operative_config_repeats_it_and_overwrites_nothing(
    smoke, tmp_path
):
    folder = shutil.copytree(smoke[0], tmp_path / "town-v0" / "run")
    config = (folder / "operative_config.gin").read_text()
    assert (
        run(tmp_path, "train_eval.training = False", files=[folder / "operative_config.gin"]) == 0
    )
    first, again = (read_lines(folder / "metrics.jsonl")[i] for i in (-2, -1))
    assert again == pytest.approx({tag: first[tag] for tag in again})
    assert (folder / "eval" / "20" / "repeat-1" / "detections.jsonl").exists()
    assert (folder / "operative_config.gin").read_text() == config


def test_what_would_spoil_a_stored_run_is_refused(smoke, tmp_path, capfd):
    folder = shutil.copytree(smoke[0], tmp_path / "town-v0" / "run")
    assert run(tmp_path, "PixorSLMHierarchical.base_depth = 4") == 2
    assert "base_depth was 8 and is now 4" in capfd.readouterr().err
    assert run(tmp_path, "load_town_env.town = 'hillcrest'", "train_eval.seed = 1") == 2
    assert "seed was 0 and is now 1; town was" in capfd.readouterr().err
    shutil.rmtree(folder / "train")
    assert run(tmp_path) == 2
    assert "would start anew and replace its model" in capfd.readouterr().err
    (folder / "run.json").write_text('{"format_version": 2}')
    assert run(tmp_path) == 2
    assert "format version 2" in capfd.readouterr().err


def test_a_resumed_run_keeps_its_budget_and_ends_as_an_unbroken_one(tmp_path):
    continual = (
        *TINY,
        "train_eval.collect_steps_per_iteration = 3",
        "train_eval.deterministic = True",
        "train_eval.model_learning_rate = @LinearSchedule()",
        "LinearSchedule.start_value = 1e-3",
        "LinearSchedule.end_value = 0",
        "LinearSchedule.step_end = 10",
    )
    folder, saved = tmp_path / "town-v0", []
    for total in (4, 4, 8):  # the second has nothing to do, and must lose nothing
        assert (
            run(
                tmp_path,
                *continual,
                "train_eval.seed = None",
                f"train_eval.num_iterations = {total}",
            )
            == 0
        )
        saved.append(tf.train.list_variables(str(folder / "run" / "train")))
    assert saved[0] == saved[1]
    assert run(tmp_path, files=[folder / "run" / "operative_config.gin"], name="unbroken") == 0
    lines = read_lines(folder / "run" / "metrics.jsonl")
    assert [(line["step"], line["EnvironmentSteps"]) for line in lines] == [
        (n, 40 + 3 * n) for n in (0, 2, 4, 6, 8)
    ]
    assert lines[-1]["train/model_learning_rate"] == pytest.approx(3.5e-4)
    np.testing.assert_equal(weights(folder / "run"), weights(folder / "unbroken"))


def test_a_loss_that_is_not_finite_never_reaches_a_checkpoint(tmp_path, capfd):
    wild = ("train_eval.model_learning_rate = 1e12", "train_eval.train_checkpoint_interval = 1")
    assert run(tmp_path, *TINY, *wild) == 1
    assert "not finite" in capfd.readouterr().err
    assert all(np.isfinite(w).all() for w in weights(tmp_path / "town-v0" / "run").values())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_and_sigterm_alike_ask_to_stop_and_a_second_one_stops_at_once(number):
    asked, before = [], signal.getsignal(number)
    with console.catching_signals(lambda: asked.append(True)):
        signal.raise_signal(number)
        assert asked == [True]
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(number)
    assert signal.getsignal(number) is before


def test_a_signal_saves_while_workers_collect_beside_training(tmp_path):
    bindings = (
        *TINY,
        "train_eval.num_iterations = 1e9",
        "train_eval.train_checkpoint_interval = 1e9",
        "train_eval.num_envs = 2",
        "train_eval.collect_steps_per_iteration = 2",
        "train_eval.overlap_collection = True",
    )
    flags = [
        "--gin_file=smoke.gin",
        f"--root_dir={tmp_path}",
        *(f"--gin_param={b}" for b in bindings),
    ]
    metrics = tmp_path / "town-v0" / "smoke" / "metrics.jsonl"
    with subprocess.Popen(COMMAND + flags, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (
            metrics.exists() and metrics.read_text().count("\n") > 30
        ):
            time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        error = process.communicate(timeout=120)[1]
    step = int(tf.train.latest_checkpoint(metrics.parent / "train").rpartition("-")[2])
    assert process.returncode == 1
    assert f"Stopped and saved at step {step}." in error
    last = read_lines(metrics)[-1]
    assert step >= last["step"] >= 60
    assert 0 <= 40 + 2 * last["step"] - last["EnvironmentSteps"] <= 42


def test_a_run_anneals_to_its_time_limit_and_is_then_complete(tmp_path, monkeypatch, capfd):
    ticks = itertools.count()  # a clock that moves a second whenever the budget looks at it
    monkeypatch.setattr(Budget, "used_s", property(lambda self: next(ticks) + self.earlier_s))
    timed = (
        *TINY,
        "train_eval.num_iterations = 1e9",
        "train_eval.time_limit_minutes = 2",
        "train_eval.model_learning_rate = @AnnealedSchedule()",
        "AnnealedSchedule.peak_value = 1e-3",
        "AnnealedSchedule.warmup_steps = 1",
    )
    metrics = tmp_path / "town-v0" / "run" / "metrics.jsonl"
    assert run(tmp_path, *timed) == 0
    lines = read_lines(metrics)
    assert lines[1]["train/model_learning_rate"] == pytest.approx(1e-3)
    assert lines[-1]["train/model_learning_rate"] < 1e-4
    ticks = itertools.count()
    assert run(tmp_path, *timed) == 0
    assert read_lines(metrics) == lines
    assert "This run is complete" in capfd.readouterr().err


def test_a_model_that_never_saw_the_route_is_not_shown_it(smoke, tmp_path, capfd):
    assert (
        run(tmp_path, f"train_eval.from_run = '{smoke[0]}'", "load_town_env.display_route = True")
        == 2
    )
    assert "display_route = False" in capfd.readouterr().err


def test_another_town_is_scored_without_its_poses(grid, tmp_path):
    folder = shutil.copytree(grid, tmp_path / "town-v0" / "run")
    assert (
        run(tmp_path, *GRID, "train_eval.training = False", "eval/load_town_env.town = 'hillcrest'")
        == 0
    )
    untrained, *_, home, away = read_lines(folder / "metrics.jsonl")
    assert away["eval/road_iou"] != home["eval/road_iou"]
    assert ["eval/position_error_m" in line for line in (untrained, home, away)] == [
        False,
        True,
        False,
    ]


def test_the_grid_model_learns_in_seconds(grid):
    before, *_, after = read_lines(grid / "metrics.jsonl")
    assert before["eval/ap_0.3"] == 0
    assert after["eval/ap_0.3"] > 0.3
    assert after["eval/road_iou"] > 0.6
    assert (grid / "eval" / "250" / "ForecastVideoEvalPolicy.gif").exists()


def test_the_perceiver_gives_the_evaluations_numbers(grid):
    perceiver, driver = Perceiver.load(grid), ScriptedDriver()
    assert perceiver.input_names == ["camera", "lidar", "odometry"]
    shared = either = 0
    task = {"number_of_vehicles": 200, "max_time_episode": 50, "display_route": False}
    with gymnasium.make("interp_e2e_driving.environments:town-v0", **task) as env:
        for line in read_lines(grid / "eval" / "250" / "detections.jsonl"):
            if line["frame"] == 0:
                (obs, info), action = env.reset(seed=evaluation_seed(0, line["episode"])), None
                perceiver.reset()
            else:
                action = driver(obs, env.action_space)
                obs, *_, info = env.step(action)
            seen = perceiver.step({k: obs[k] for k in perceiver.input_names}, action)
            np.testing.assert_allclose(info["boxes"], np.reshape(line["truth"], (-1, 5)), atol=1e-4)
            found = np.column_stack([seen.boxes, seen.scores])
            np.testing.assert_allclose(found, np.reshape(line["detections"], (-1, 6)), atol=1e-2)
            assert len(seen.track_ids) == len(seen.velocities) == len(seen.boxes)
            shared += np.sum(road_mask(seen.roadmap) & road_mask(obs["roadmap"]))
            either += np.sum(road_mask(seen.roadmap) | road_mask(obs["roadmap"]))
    scored = read_lines(grid / "metrics.jsonl")[-1]["eval/road_iou"]
    assert shared / either == pytest.approx(scored, abs=1e-4)
    with pytest.raises(UserError, match="shape"):
        perceiver.step(obs | {"camera": obs["camera"][:32]}, action)
    with pytest.raises(UserError, match="holds no trained model"):
        Perceiver.load(grid.parent)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["onnx", "tflite"])
def test_a_converted_model_follows_a_drive_as_the_perceiver_does(
    form, grid, busy_episode, tmp_path
):
    step, perceiver = stepper(grid, form, "observe", tmp_path), Perceiver.load(grid)
    tracker, frames, tracked = Tracker(0.1), busy_episode.frames, 0
    for t, action in enumerate(frames["action"]):
        sensors = {name: frames[f"observation/{name}"][t] for name in perceiver.input_names}
        outputs, seen = (
            step(**sensors, action=action, first=t == 0),
            perceiver.step(sensors, action),
        )
        found = perceiver._filter.perception(outputs, tracker)  # suppression and tracking
        np.testing.assert_allclose(found.boxes[found.tracked], seen.boxes[seen.tracked], atol=0.02)
        np.testing.assert_array_equal(found.track_ids[found.tracked], seen.track_ids[seen.tracked])
        np.testing.assert_allclose(found.pose, seen.pose, atol=0.05)
        assert np.mean(np.rint(255 * found.roadmap) != seen.roadmap) < 0.002
        tracked += seen.tracked.sum()
    assert tracked > 10


def test_only_a_finished_run_is_converted(tmp_path, capfd):
    assert convert.main([str(tmp_path)]) == 2
    assert "holds no export" in capfd.readouterr().err
