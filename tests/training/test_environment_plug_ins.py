"""Rewards, wrappers and simulators from another package: the tutorial's, and faulty ones."""

import dataclasses
import functools
import json

import gin
import gymnasium
import numpy as np
import pytest
from mylab.rewards import keep_distance
from mylab.wrappers import Speedometer

from interp_e2e_driving.collection import PoolSettings, open_pool, run_episodes
from interp_e2e_driving.config import gin_files, loaders
from interp_e2e_driving.config.scripted import scripted_policy
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments import register_simulator
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.training import load_town_env
from interp_e2e_driving.utils.errors import UserError
from tests.training.conftest import read_lines, run

RING = "mylab.simulator:ring-v0"
ON_RING = (f"train_eval.env_name = '{RING}'", "load_town_env.max_time_episode = 10")


def no_arguments():
    return 0.0


def forgets_to_return(step):
    pass


def not_a_number(step):
    return np.nan


def misspells(step):
    return step.sped


def wrapped_ring(**settings):
    return Speedometer(gymnasium.make(RING, desired_speed=5.0, **settings))


class Counter(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 9, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, start=0):
        self.start = start

    def reset(self, seed=None, options=None):
        return np.array([self.start], np.float32), {}


gymnasium.register("wrapped-ring-v0", wrapped_ring)
register_simulator("rare-v0", Counter, exclusive=True, own_process=True, data_settings=())


def environments(*bindings, channels=("state",)):
    gin.clear_config()
    gin_files.load([], bindings)
    settings = RunSettings.from_bindings(gin.get_bindings("train_eval"))
    return loaders.load_environments(settings, channels)


def drive(env, steps):
    (obs, _), rewards = env.reset(seed=0), []
    for _ in range(steps):
        obs, reward, terminated, truncated, _ = env.step(ScriptedDriver()(obs, env.action_space))
        rewards.append(reward)
        assert not (terminated or truncated)
    return np.array(rewards), obs


def test_a_reward_is_given_the_default_and_the_facts_behind_it():
    steps = []
    make = functools.partial(gymnasium.make, RING, obs_channels=["state"], action_repeat=2)
    usual, _ = drive(make(), 100)
    own, obs = drive(make(reward=lambda step: steps.append(step) or 3), 100)
    assert (own == 6).all()
    assert np.reshape([s.default_reward for s in steps], (-1, 2)).sum(1) == pytest.approx(usual)
    last = steps[-1]
    assert last.speed == pytest.approx(obs["state"][2], abs=0.1) and last.speed > 5
    assert abs(last.lane_offset) == pytest.approx(
        abs(np.hypot(*last.snapshot.ego_box[:2]) - 60), abs=0.1
    )
    careful, _ = drive(make(reward="mylab.rewards:keep_distance"), 100)
    assert (careful <= usual + 1e-9).all() and (careful < usual - 1).any()


def test_plug_ins_reach_subprocesses_and_the_eval_scope_has_its_own():
    pair = environments(
        *ON_RING,
        "import tests.training.flat_reward",
        "load_town_env.reward = @flat",
        "flat.value = 2",
        "eval/flat.value = 3",
        "load_town_env.wrappers = [('mylab.wrappers:Speedometer', {'noise_mps': 0})]",
        channels=["speed", "state"],
    )
    assert "eval/flat.value = 3" in gin_files.operative_config()
    for environment, total, apart in zip(pair, (20, 30), (False, True), strict=True):
        recipe = dataclasses.replace(environment.recipe, own_process=apart)
        with open_pool(recipe, PoolSettings()) as pool:
            (episode,) = run_episodes(pool, [0], scripted_policy(environment.task))
        assert episode.summary.episode_return == total
        speed, state = (episode.frames[f"observation/{key}"] for key in ("speed", "state"))
        assert (speed[:, 0] == state[:, 2]).all() and speed.max() > 1


def test_classes_and_functions_from_python_are_the_same_as_their_names():
    named = load_town_env(
        reward=("mylab.rewards:keep_distance", {"safe_m": 5}),
        wrappers=["mylab.wrappers:Speedometer"],
    )
    given = load_town_env(reward=functools.partial(keep_distance, safe_m=5), wrappers=[Speedometer])
    assert given[0].recipe == named[0].recipe
    with pytest.raises(UserError, match=r"<lambda>.*top level"):
        load_town_env(reward=lambda step: 0)


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        ("reward = 'nolab.rewards:f'", "'nolab.rewards:f', which needs the module 'nolab'"),
        ("reward = 'mylab.rewards:f'", "mylab.rewards has no f"),
        ("reward = 'mylab.simulator:TURNS'", "TURNS', which is not a class or a function"),
        ("reward = 'keep_distance'", "form 'package.module:Name'"),
        ("reward = 3", "reward takes 'package.module:Name'"),
        (f"reward = '{__name__}:no_arguments'", "no_arguments', which cannot be called"),
        (f"reward = '{__name__}:forgets_to_return'", "forgets_to_return' gave None"),
        (f"reward = '{__name__}:not_a_number'", "not_a_number' gave nan"),
        (f"reward = '{__name__}:misspells'", "misspells', which raised AttributeError.* line"),
        ("wrappers = 'mylab.wrappers:Speedometer'", "must be a list"),
        ("wrappers = [('mylab.wrappers:Speedometer', {'x': 1})]", "Speedometer', which cannot"),
        (f"wrappers = ['{__name__}:forgets_to_return']", "forgets_to_return' gave None"),
    ],
)
def test_a_faulty_plug_in_is_named(binding, words):
    with pytest.raises(UserError, match=words):
        training, _ = environments(*ON_RING, f"load_town_env.{binding}")
        training.reset()
        training.step(np.zeros(2, np.float32))


def test_an_outside_id_takes_wrappers_and_may_be_a_class():
    doubled = "[('gymnasium.wrappers:RescaleObservation', {'min_obs': 0, 'max_obs': 18})]"
    pair = environments(
        f"train_eval.env_name = '{__name__}:Counter'",
        "train_eval.env_kwargs = {'start': 3}",
        f"eval/load_gym_env.wrappers = {doubled}",
    )
    assert [each.reset().observation["state"][0] for each in pair] == [3, 6]
    assert not pair[0].exclusive and pair[0].task is None
    assert loaders.data_identity(pair[0])["env_kwargs"] == "[('start', 3)]"


def test_a_simulator_declares_its_traits():
    training, _ = environments("train_eval.env_name='rare-v0'", "train_eval.env_kwargs={'start':1}")
    assert training.exclusive and training.recipe.own_process
    assert training.recipe.env_id == f"{__name__}:rare-v0"  # so that a worker can import it
    assert "start" not in str(loaders.data_identity(training))
    ids = ("town-v0", "carla-v0", RING, "maniskill-v0", "rare-v0", "Pendulum-v1", "none:carla-v1")
    assert [loaders.drives(name) for name in ids[:-1]] == [True] * 3 + [False] * 3
    with pytest.raises(UserError, match="needs the module 'none'"):
        loaders.drives(ids[-1])


def test_an_id_for_another_interpreter_is_not_needed_in_this_one():
    gin_files.load([], ["load_gym_env.python = 'python3'", "train_eval.env_name = 'none:Far-v0'"])
    assert not loaders.run_drives(RunSettings.from_bindings(gin.get_bindings("train_eval")))


def test_an_id_that_wraps_a_world_drives_and_keeps_what_it_sets_itself():
    name = f"{__name__}:wrapped-ring-v0"
    assert loaders.drives(name)
    training, _ = environments(
        f"train_eval.env_name = '{name}'",
        "train_eval.obs_size = 16",
        "train_eval.env_kwargs = {'max_waypt': 3}",
        "load_town_env.display_route = False",
        channels=["lidar", "state", "speed"],
    )
    assert training.task == training.gym.unwrapped.settings
    task = training.task
    assert (task.desired_speed, task.max_waypt, task.display_route) == (5, 3, False)
    assert training.observation_spec()["lidar"].shape == (16, 16, 3)
    assert "speed" in training.observation_spec()


SHORT = (
    *ON_RING,
    "load_town_env.wrappers = ['mylab.wrappers:Speedometer']",
    "load_town_env.reward = 'tests.training.flat_reward:flat'",
    "train_eval.initial_collect_steps = 20",
    "train_eval.num_iterations = 1",
    "train_eval.num_images_per_summary = 0",
    "train_eval.num_eval_episodes = 1",
    "train_eval.sequence_length = 1",
)


def test_the_scripted_start_accepts_plug_ins_and_a_run_keeps_its_own(tmp_path, capfd):
    def sac(*more):
        own = ("train_eval.input_names = ['speed']", "SacBuilder.scripted_start = True")
        return run(tmp_path, *SHORT, *own, *more, files=("smoke.gin", "agents/sac.gin"))

    assert sac() == 0, capfd.readouterr().err
    (record,) = tmp_path.rglob("run.json")
    assert read_lines(record.with_name("metrics.jsonl"))[-1]["AverageReturnEvalPolicy"] == 10
    assert sac("load_town_env.reward = None") == 2
    assert "reward function was" in capfd.readouterr().err
    old = json.loads(record.read_text())
    old["identity"] = {k: v for k, v in old["identity"].items() if k not in loaders.NO_PLUG_INS}
    record.write_text(json.dumps(old))
    assert sac() == 2 and "wrappers was []" in capfd.readouterr().err


@pytest.mark.slow
def test_the_grid_model_accepts_plug_ins(tmp_path, capfd):
    grid = ("train_eval.model_network_ctor_type = 'grid'", "train_eval.input_names = ['lidar']")
    assert run(tmp_path, *SHORT, *grid) == 0, capfd.readouterr().err
    (metrics,) = tmp_path.rglob("metrics.jsonl")
    assert "eval/road_iou" in read_lines(metrics)[-1]
