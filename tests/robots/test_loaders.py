"""The gin loaders, and the whole command, on the stand-ins."""

import os

import gin
import numpy as np
import pytest

from interp_e2e_driving.collection import RANDOM, PoolSettings, open_pool, run_episodes
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.loaders import load_environments
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.training import load_maniskill_env, load_omnigibson_env
from interp_e2e_driving.training.budget import Budget
from interp_e2e_driving.training.simulator_experience import SimulatorExperience
from interp_e2e_driving.utils.errors import UserError
from tests.robots.conftest import STAND_INS
from tests.training.conftest import fresh_gin, read_lines, run  # noqa: F401

WAIT = "load_maniskill_env.task = 'Wait-v1'"

pytestmark = pytest.mark.usefixtures("stand_ins")


def environments(*bindings, file="envs/maniskill.gin"):
    gin_files.load(["smoke.gin", file], [WAIT, *bindings])
    return load_environments(RunSettings.from_bindings(gin.get_bindings("train_eval")), ())


@pytest.mark.parametrize(
    ("bindings", "names"),
    [
        ((), {"camera", "hand_camera", "state"}),
        (["load_maniskill_env.rgb = False"], {"state"}),
        (["train_eval.input_names = ['state']"], {"state"}),
        (["train_eval.input_names = ['depth']", "train_eval.extra_names = []"], {"depth"}),
        (
            ["train_eval.input_names = ['camera']", "train_eval.mask_names = ['depth']"],
            {"camera", "depth", "state"},
        ),
    ],
)
def test_the_run_gets_the_observations_that_it_names(bindings, names):
    training, _ = environments("train_eval.obs_size = 16", *bindings)
    with training:
        specs = training.observation_spec()
        assert set(specs) == names
        assert all(specs[name].shape[:2] == (16, 16) for name in names - {"state"})
        assert bool(training.gym.unwrapped.batch.simulator.task.renders) == (names != {"state"})


def test_evaluation_has_start_states_of_its_own():
    training, evaluation = environments("load_maniskill_env.num_resets = 4")
    assert (training.recipe.kwargs["num_resets"], evaluation.recipe.kwargs["num_resets"]) == (4, 0)
    for name in ("seed", "cache_seed"):
        assert training.recipe.kwargs[name] < 2**30 <= evaluation.recipe.kwargs[name]


def evaluation_episodes(*bindings):
    class Still:
        def act(self, workers, frames):
            return np.zeros((len(workers), 2), np.float32)

    _, evaluation = environments("load_maniskill_env.rgb = False", *bindings)
    with open_pool(evaluation.recipe, PoolSettings()) as pool:
        return run_episodes(pool, range(2**30, 2**30 + 10), Still())


@pytest.mark.parametrize(("rebuilds", "to_the_limit"), [(0, False), (1, False), (1, True)])
def test_evaluations_episodes_each_run_to_their_own_end(rebuilds, to_the_limit):
    episodes = evaluation_episodes(
        "load_maniskill_env.num_envs = 4",
        "load_maniskill_env.partial_reset = False",
        "load_maniskill_env.max_time_episode = 9",
        f"load_maniskill_env.ignore_terminations = {to_the_limit}",
        f"load_maniskill_env.make_kwargs = {{'reconfiguration_freq': {rebuilds}}}",
    )
    assert [episode.summary.metrics["success_once"] for episode in episodes] == [1] * 10


def test_evaluations_fixed_starts_follow_each_episodes_seed():
    def starts(size):
        fixed = "eval/load_maniskill_env.fixed_resets = True"
        episodes = evaluation_episodes(fixed, f"load_maniskill_env.num_envs = {size}")
        return [episode.frames["observation/state"][0, 0] for episode in episodes]

    alone = starts(1)
    assert len(set(alone)) == 10 and starts(4) == alone


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        ("load_maniskill_env.image_size = 32", "Bind train_eval.obs_size"),
        ("load_maniskill_env.auto_reset = False", "ignore_terminations"),
        ("eval/load_maniskill_env.action_chunk = 2", "Remove eval/load_maniskill_env.action_chunk"),
        ("eval/load_maniskill_env.partial_reset = False", "understate success"),
        ("train_eval.env_kwargs = {'a': 1}", r"bind load_maniskill_env\.\*"),
    ],
)
def test_a_binding_that_cannot_hold_is_refused(binding, words):
    with pytest.raises(UserError, match=words):
        environments(binding)


def test_a_batch_is_a_batched_py_environment_whose_rows_restart_alone():
    training, _ = load_maniskill_env(task="Wait-v1", rgb=False, num_envs=3)
    with training:
        steps = [training.reset()] + [
            training.step(np.zeros((3, 2), np.float32)) for _ in range(20)
        ]
    kinds = np.array([step.step_type for step in steps])
    goal, clock = np.array([step.observation["state"][:, 1:3] for step in steps]).transpose(2, 0, 1)
    assert training.batch_size == 3 and kinds.dtype == np.int32 and (kinds.T[0] != kinds.T).any()
    assert ((kinds == 0) == (clock == 0)).all()
    assert ((kinds == 2) == (clock == np.minimum(goal, 5))).all()
    assert (np.array([step.discount for step in steps]) == (clock != goal)).all()


def test_a_shared_simulator_takes_evaluations_settings_and_gives_them_back():
    class Broken:
        def act(self, workers, frames):
            raise ZeroDivisionError

    def training_length():
        return run_episodes(simulators._pool, [0], RANDOM)[0].summary.length

    bindings = ["load_maniskill_env.ignore_terminations = True"]
    environments(*bindings, "eval/load_maniskill_env.max_time_episode = 9")
    settings = RunSettings.from_bindings(gin.get_bindings("train_eval"))
    simulators = SimulatorExperience(settings, [], Budget(0, None, 0))
    simulators.open()
    assert training_length() == 5
    assert simulators.play(0, [0], RANDOM)[0].summary.length == 9
    with pytest.raises(ZeroDivisionError):
        simulators.play(0, [0], Broken())
    assert training_length() == 5
    assert simulators._pool.times(0)["resets"] == 4  # so it was the same simulator throughout
    simulators.close()


def test_omnigibsons_two_environments_each_get_a_process(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(STAND_INS / "light")
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    gin_files.load([], ["eval/load_omnigibson_env.task = 'PointNavigationTask'"])
    training, evaluation = load_omnigibson_env(max_time_episode=3)
    with training, evaluation:
        for environment, discount in ((training, 1), (evaluation, 0)):
            environment.reset()
            last = [environment.step(np.zeros(22, np.float32)) for _ in range(3)][-1]
            assert last.is_last() and last.discount == discount
            assert (last.observation["camera"] == 3).all()
    assert len(list(tmp_path.iterdir())) == 2 and os.environ["CUDA_VISIBLE_DEVICES"] == "0"


@pytest.mark.slow
def test_sac_trains_on_a_batch_and_its_operative_config_repeats_the_run(tmp_path, capfd):
    bindings = [WAIT, "load_maniskill_env.num_envs = 4", "eval/load_maniskill_env.num_envs = 2"]
    bindings += ["train_eval.time_limit_minutes = None"]
    assert run(tmp_path, *bindings, files=("push_cube.gin", "smoke.gin")) == 0, capfd.readouterr()
    folder = tmp_path / "maniskill-v0" / "run"
    last = read_lines(folder / "metrics.jsonl")[-1]
    assert last["EnvironmentSteps"] == 320 and last["eval/length"] == 5
    assert 0 < last["collect/success_once"] < 1
    assert list((folder / "replay_buffer").rglob("*stream003*"))
    config = str(folder / "operative_config.gin")
    assert run(tmp_path, "train_eval.num_iterations = 22", files=[config]) == 0, capfd.readouterr()
    assert read_lines(folder / "metrics.jsonl")[-1]["EnvironmentSteps"] == 322
