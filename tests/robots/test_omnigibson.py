"""The adapter, on a stand-in."""

import argparse
import atexit
import contextlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import gymnasium
import numpy as np
import pytest

from interp_e2e_driving.collection import RANDOM, PoolSettings, open_pool, run_episodes
from interp_e2e_driving.environments.omnigibson import env as adapter
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.tools.benchmarks import collect
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.collection.conftest import other_python  # noqa: F401
from tests.robots.conftest import OMNIGIBSON, STAND_IN_PATH

YAML = """
env: {action_frequency: 10, automatic_reset: true, flatten_obs_space: true}
scene: {type: Scene}
robots:
  - type: Turtlebot
    name: zed
    obs_modalities: [rgb, proprio]
    sensor_config: {VisionSensor: {sensor_kwargs: {image_height: 10, image_width: 20}}}
  - {type: Tiago, name: abe, obs_modalities: [proprio]}
task: {type: PointNavigationTask}
"""


@pytest.fixture
def make(stand_ins):
    with mock.patch.dict(os.environ), contextlib.ExitStack() as stack:
        for name in ("CUDA_VISIBLE_DEVICES", "OMNIGIBSON_GPU_ID", "OMNIGIBSON_HEADLESS"):
            os.environ.pop(name, None)
        yield lambda **settings: stack.enter_context(gymnasium.make(OMNIGIBSON, **settings))
    atexit.unregister(adapter._stop_app)


def test_the_default_is_a_tiago_in_rs_int_with_flat_finite_copies(make, caplog):
    env = make(max_time_episode=3, action_repeat=2, max_depth=5)
    config = sys.modules["omnigibson"].sim.scenes[0].config
    assert (config["scene"]["scene_model"], config["task"]["type"]) == ("Rs_int", "DummyTask")
    assert env.action_space == gymnasium.spaces.Box(-1, 1, (22,), np.float32)
    env.reset(seed=0)
    first, last = (env.step(env.action_space.sample()) for _ in range(2))
    assert first[0] in env.observation_space and (first[2:4], last[2:4]) == ((0, 0), (0, 1))
    assert {name: x.shape for name, x in first[0].items()} == {
        "camera": (64, 64, 3),
        "depth": (64, 64, 1),
        "robot0_wrist_link_rgb": (64, 64, 3),
        "robot0_wrist_link_depth": (64, 64, 1),
    }
    assert (first[0]["camera"] == 2).all() and (last[0]["camera"] == 3).all()
    assert first[0]["depth"][0, :3, 0].tolist() == [5, 5, 2]
    assert "licence" in caplog.text and not sys.modules["omnigibson"].sim.viewer


@pytest.mark.parametrize("release", ["3", "3-batched"])
def test_omnigibson_3_is_found_and_driven(make, tmp_path, release):
    os.environ.update(STAND_IN_RELEASE=release, OMNIGIBSON_DATA_PATH=str(tmp_path / "data"))
    with pytest.raises(UserError, match="Set OMNIGIBSON_DATA_PATH"):
        make()
    (tmp_path / "data" / "omnigibson-robot-assets").mkdir(parents=True)
    with pytest.raises(UserError, match=r"behavior-1k-assets/scenes.*--download_behavior_1k"):
        make()
    (tmp_path / "data" / "behavior-1k-assets" / "scenes" / "Rs_int").mkdir(parents=True)
    env = make(robots=["Tiago", {"model": "turtlebot"}], task="PointNavigationTask")
    assert env.reset(seed=0)[0] in env.observation_space and env.action_space.shape == (24,)
    steps = [env.step(env.action_space.sample()) for _ in range(3)]
    assert [step[1:4] for step in steps] == [(1, False, False)] * 2 + [(1, True, False)]
    assert (steps[-1][0]["camera"] == 3).all() and steps[-1][4]["episode_metrics"]["success_once"]


def test_a_users_file_is_followed_and_settings_win_over_it(make, tmp_path):
    (tmp_path / "my.yaml").write_text(YAML)
    env = make(config_file=tmp_path / "my.yaml")
    goals = [env.reset(seed=seed)[0]["state"][-1] for seed in (1, 2, 1)]
    assert goals[0] == goals[2] != goals[1]
    observation, _, terminated, _, info = [env.step(np.arange(24) / 32) for _ in range(3)][-1]
    assert observation["camera"].shape == (10, 20, 3) and set(observation) == {"camera", "state"}
    assert (32 * observation["state"][:4]).tolist() == [0, 1, 2, 3]
    assert terminated and info["episode_metrics"] == {"success_once": True}
    with pytest.raises(UserError, match="one simulator in a process"):
        make()
    env.close()
    env = make(config_file=tmp_path / "my.yaml", image_size=8, modalities=["seg_semantic"])
    assert env.reset()[0]["seg_semantic"].shape == (8, 8, 1)


def test_only_the_wanted_modalities_are_sensed(make):
    assert list(make(obs_channels=["state"]).reset()[0]) == ["state"]
    assert not sys.modules["omnigibson"].sim.scenes[0].robots[0].buffers


@pytest.mark.parametrize(
    ("visible", "settings", "gpu"),
    [("2", {}, "2"), ("3,1", {}, "3"), ("GPU-b2", {}, "1"), ("2", {"gpu_id": 0}, "0")],
)
def test_the_gpu_is_handed_over_before_the_import(make, tmp_path, visible, settings, gpu):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '0, GPU-a1f3'; echo '1, GPU-b2c4'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    os.environ.update(CUDA_VISIBLE_DEVICES=visible, PATH=str(tmp_path))
    make(**settings)
    assert gpu == sys.modules["omnigibson"].gm.GPU_ID


@pytest.mark.parametrize(
    ("settings", "variables", "words"),
    [
        ({}, {"CUDA_VISIBLE_DEVICES": ""}, "set envs_per_gpu"),
        ({}, {"OMNIGIBSON_DATASET_PATH": "/nowhere"}, "-m omnigibson.download_datasets"),
        ({"scene": "Rs_itn"}, {}, "Did you mean 'Rs_int'"),
        ({"robots": ["Tiger"]}, {}, "Valid ones: Tiago, Turtlebot"),
        ({"robots": [{"type": "Tiago", "action_type": "discrete"}]}, {}, "continuous"),
        ({"task": {"name": "x"}}, {}, "needs a 'type'"),
        ({"modalities": ["bbox_3d"]}, {}, "Unknown modality"),
        ({"camera": "tail"}, {}, "robot0:eyes:Camera:0"),
        ({"config_file": "missing.yaml"}, {}, "cannot be read"),
        ({"config_file": __file__}, {}, "not valid YAML"),
    ],
)
def test_a_wrong_setting_names_its_fix(make, settings, variables, words):
    os.environ.update(variables)
    with pytest.raises(UserError, match=words):
        make(**settings)


def test_it_refuses_to_start_off_the_main_thread(make):
    with ThreadPoolExecutor() as threads, pytest.raises(UserError, match="main thread"):
        threads.submit(make).result()


def test_a_missing_omnigibson_names_the_install_step(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"conda .* torch 'numpy<2' omnigibson==1\.1\.1"):
        gymnasium.make(OMNIGIBSON)


def test_it_runs_in_its_own_interpreter_and_is_shut_down(
    other_python,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    monkeypatch.setenv("PYTHONPATH", STAND_IN_PATH)
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    recipe = EnvRecipe(OMNIGIBSON, {"max_time_episode": 4}, python=other_python)
    with open_pool(recipe, PoolSettings()) as pool:
        (episode,) = run_episodes(pool, [0], RANDOM)
    assert episode.frames["observation/camera"][:, 0, 0, 0].tolist() == [0, 1, 2, 3, 4]
    assert [log.read_text() for log in tmp_path.iterdir()] == ["gpu 1\nshutdown\n"]


@pytest.mark.parametrize("layout", [0, 2, {"gpus": 3, "envs_per_gpu": 3}], ids=str)
def test_the_benchmark_passes_on_its_start_up_deadline(layout):
    parser = argparse.ArgumentParser()
    collect.add_arguments(parser)
    args = parser.parse_args(["--start_timeout_s=1800"])
    assert collect._settings(layout, args).start_timeout_s == 1800


def test_a_start_that_hangs_meets_its_deadline(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", STAND_IN_PATH)
    monkeypatch.setenv("STAND_IN_START_SECONDS", "600")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    settings = PoolSettings(start_timeout_s=1, max_restarts=0)
    with pytest.raises(RunError, match="start_timeout_s"):
        open_pool(EnvRecipe(OMNIGIBSON, python=sys.executable), settings)
