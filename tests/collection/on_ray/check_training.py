"""The whole command on a private cluster."""

import os
from unittest import mock

import tensorflow as tf

from interp_e2e_driving.config.settings import Device
from interp_e2e_driving.training import devices
from tests.collection.isolated import ISOLATED, unroutable_attempts
from tests.training.conftest import read_lines, run
from tests.training.test_runs import TINY


def test_workers_that_fill_the_gpus_train_in_two_towns_and_evaluate_in_one(
    tmp_path, capfd, monkeypatch
):
    (tmp_path / "flat_reward.py").write_text("def two(step):\n    return 2\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend("")  # as in a notebook
    attempts = unroutable_attempts() if ISOLATED in os.environ else None
    status = run(
        tmp_path,
        *TINY,
        "train_eval.num_workers = 2",
        "train_eval.num_gpus = 2",
        "train_eval.learner_gpus = 1",
        "train_eval.envs_per_gpu = 2",
        "train_eval.deterministic = True",
        "train_eval.initial_collect_steps = 128",
        "train_eval.num_iterations = 4",
        "train_eval.num_eval_episodes = 2",
        "load_town_env.town = ['riverside', 'hillcrest']",
        "eval/load_town_env.town = 'hillcrest'",
        "load_town_env.wrappers = ['mylab.wrappers:Speedometer']",
        "load_town_env.reward = 'mylab.rewards:keep_distance'",
        "eval/load_town_env.reward = 'flat_reward:two'",
    )
    assert status == 0, capfd.readouterr().err
    folder = tmp_path / "town-v0" / "run"
    last = read_lines(folder / "metrics.jsonl")[-1]
    assert (last["step"], last["EnvironmentSteps"]) == (4, 128)
    assert last["AverageEpisodeLengthEvalPolicy"] == 15
    assert last["AverageReturnEvalPolicy"] == 30
    for stream in ("stream000", "stream001"):
        assert list((folder / "replay_buffer").rglob(f"*{stream}*"))
    if attempts is not None:
        assert unroutable_attempts() == attempts


def test_the_imagination_agent_plans_for_two_workers(tmp_path, capfd):
    values = {"num_workers": 2, "initial_collect_steps": 60, "num_iterations": 5}
    values |= {"num_eval_episodes": 0, "time_limit_minutes": None, "export": False}
    bindings = [f"train_eval.{name} = {x}" for name, x in values.items()]
    small = ("train_eval.num_envs = 1", "ImaginationBuilder.depth = 8")
    status = run(tmp_path, *bindings, *small, files=["drive_imagination.gin"])
    assert status == 0, capfd.readouterr().err
    last = read_lines(tmp_path / "town-v0" / "run" / "metrics.jsonl")[-1]
    assert last["step"] == 5 and last["EnvironmentSteps"] >= 70


def test_tensorflow_sees_only_the_gpus_that_ray_has_reserved():
    with (
        mock.patch.object(tf.config, "list_physical_devices", return_value=list("abcd")),
        mock.patch.object(tf.config.experimental, "set_memory_growth"),
        mock.patch.object(tf.config, "set_visible_devices") as show,
    ):
        devices.configure(Device(), 2, reserved=[1, 3])
    show.assert_called_once_with(["b", "d"], "GPU")
