import gin
import numpy as np
import pytest
from tf_agents.environments import py_environment
from tf_agents.environments import utils as environment_utils

from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.loaders import driving_task, load_environments
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.training import load_town_env
from interp_e2e_driving.training.budget import Budget
from interp_e2e_driving.utils.schedules import AnnealedSchedule, LinearSchedule
from perception_driving.experiment import BUILDERS

BUNDLED = sorted(str(p.relative_to(gin_files.BUNDLED)) for p in gin_files.BUNDLED.rglob("*.gin"))
TEXT = "# Größe, café\n\ttrain_eval.seed = 7\ntrain_eval.input_names = [\n\t'lidar',\n]\n"


def settings():
    return RunSettings.from_bindings(gin.get_bindings("train_eval"))


@pytest.mark.parametrize("name", BUNDLED)
def test_every_bundled_file_loads_and_only_agents_that_learn_from_rewards_see_the_route(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    follows = "/" in name or name in ("single_frame.gin", "lifelike.gin")
    gin_files.load(["smoke.gin", name] if follows else [name])
    builder = BUILDERS[settings().experiment.agent_name]()
    what = settings().experiment
    for environment in load_environments(settings(), builder.channels(settings())):
        assert environment.recipe.env_id.endswith(what.env_name)
        if task := driving_task(environment):
            rewarded = what.agent_name not in ("perception", "imitation")
            # The leaderboard's task paints no route for any agent.
            assert task.display_route == (rewarded and task.routes is None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_people_save_it_gives_the_same_settings(encoding, newline, tmp_path):
    (tmp_path / "my é.gin").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    gin_files.load([str(tmp_path / "my é.gin")])
    assert gin.get_bindings("train_eval") == {"seed": 7, "input_names": ["lidar"]}


def test_indentation_may_be_mixed_and_a_count_may_be_written_as_a_float(tmp_path):
    (tmp_path / "a.gin").write_text("\ttrain_eval.seed = 3\n    GridModel.place_count = 1e3\n")
    gin_files.load([str(tmp_path / "a.gin")])
    assert settings().experiment.seed == 3
    assert repr(gin.query_parameter("GridModel.place_count")) == "1000"


def test_later_files_win_and_params_win_over_all(tmp_path):
    (tmp_path / "a.gin").write_text("train_eval.seed = 1\ntrain_eval.batch_size = 1")
    (tmp_path / "b.gin").write_text("include 'a.gin'\nN = 2\ntrain_eval.seed = %N")
    gin_files.load(["smoke.gin", str(tmp_path / "b.gin")], ["train_eval.batch_size = 3"])
    assert (settings().experiment.seed, settings().learning.batch_size) == (2, 3)


def test_the_eval_scope_applies_to_evaluation_alone():
    gin_files.load(
        [], ["load_town_env.number_of_vehicles = 1e1", "eval/load_town_env.town = 'hillcrest'"]
    )
    training, evaluation = map(driving_task, load_town_env(obs_size=128, obs_range=64))
    assert (training.town, evaluation.town) == (None, "hillcrest")
    assert training.number_of_vehicles == evaluation.number_of_vehicles == 10
    assert training.lidar_bin == evaluation.lidar_bin == 0.5
    assert "eval/load_town_env.town = 'hillcrest'" in gin_files.operative_config()


def test_a_list_of_towns_gives_each_worker_its_own():
    training, _ = load_town_env(town=["riverside", "hillcrest"])
    assert training.recipe.per_worker == ({"town": "riverside"}, {"town": "hillcrest"})


def test_the_loaders_environments_are_apart_and_repeat_actions_alike():
    pair = load_town_env(number_of_vehicles=5, max_time_episode=8, action_repeat=4, discount=0.9)
    starts = [environment.reset().observation["pixor_state"] for environment in pair]
    assert not np.allclose(*starts)
    for environment in pair:
        assert isinstance(environment, py_environment.PyEnvironment)
        steps = [environment.step(np.array([3, 0], np.float32)) for _ in range(2)]
        assert [step.is_last() for step in steps] == [False, True]
        assert steps[-1].discount == pytest.approx(0.9)  # a time limit bootstraps
        environment_utils.validate_py_environment(environment, episodes=1)
        environment.close()


def test_schedules():
    linear = LinearSchedule(1.0, 0.0, step_start=10, step_end=20)
    assert [linear(step) for step in (0, 10, 15, 20, 99)] == [1, 1, 0.5, 0, 0]
    annealed = AnnealedSchedule(2.0, warmup_steps=4, decay_share=0.5)
    assert [annealed(*at) for at in ((0, 0), (9, 0.5), (9, 0.75), (9, 1))] == [0.5, 2, 1, 0]


def test_a_time_limit_leaves_room_for_the_last_evaluation(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("time.time", lambda: now[0])
    budget = Budget(num_iterations=1000, limit_s=600, started=0, evaluation_s=88 / 1.3)
    assert budget.progress(0) == 0
    now[0] = 300
    assert (budget.progress(10), budget.progress(750)) == pytest.approx((0.5, 0.75))
    assert not budget.ends_collection()
    now[0] = 501
    assert budget.progress(10) == 1
    assert budget.ends_collection()
