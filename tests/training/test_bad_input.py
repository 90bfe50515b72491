import pytest

from interp_e2e_driving.outputs import run_folder
from tests.training.conftest import run

CASES = [
    ("train_eval.num_iteration = 5", "Did you mean train_eval.num_iterations?"),
    ("trian_eval.seed = 5", "Did you mean train_eval?"),
    ("load_town_env.port = 5", "no binding load_town_env.port"),
    ("train_eval.agent_name = perception", "A string needs quotes"),
    ("train_eval.training = true", "Write True"),
    ("train_eval.training = 'False'", "must be True or False"),
    ("train_eval.env_name = ‘town-v0’", "straight quotes"),
    ("train_eval.input_names = ['camera'", "never closed"),
    ("train_eval.model_learning_rate = @Linear()", "Linear"),
    ("train_eval.model_learning_rate = @LinearSchedule", "needs brackets"),
    ("train_eval.model_learning_rate = @LinearSchedule()", "start_value"),
    ("train_eval.env_kwargs = {[1]: 2}", "a dict's key must be"),
    ("train_eval.seed = %MISSING", "MISSING"),
    ("train_eval.agent_name = 'perceptron'", "Did you mean 'perception'?"),
    ("train_eval.env_name = 'town-v9'", "town-v0"),
    ("train_eval.model_network_ctor_type = 'gird'", "Did you mean 'grid'?"),
    ("train_eval.input_names = ['radar']", "Valid ones: birdeye, camera"),
    ("train_eval.input_names = 'camera'", "must be a list"),
    ("train_eval.input_names = ['roadmap']", "holds the truth"),
    ("train_eval.pixor_names = []", "vh_clas"),
    ("train_eval.obs_size = 100", "16, 32, 64, 128, 256, 512"),
    ("train_eval.pixor_size = -64", "pixor_size must be from 8"),
    ("train_eval.model_batch_size = 2.5", "whole number"),
    ("train_eval.sequence_length = 51", "no episode is longer than 50 steps"),
    ("train_eval.replay_buffer_capacity = 3", "Raise it to"),
    ("train_eval.training = False", "has none"),
    ("PerceptionBuilder.optimizer = 'sgd'", "adam, muon"),
    ("PixorSLMHierarchical.base_depth = 0", "base_depth must be from 1"),
    ("load_town_env.town = 'nowhere.xodr'", "nowhere.xodr"),
    ("eval/load_town_env.town = 'nowhere.xodr'", "nowhere.xodr"),
    ("load_town_env.action_repeat = 4", "Bind train_eval.action_repeat instead"),
    ("load_town_env.lidar_bin = 0.25", "Bind train_eval.obs_size instead"),
    ("load_town_env.town = ['riverside', 'hillcrest']", "needs 2 workers"),
    ("train_eval.root_dir = 'here'", "Pass --root_dir"),
    ("train_eval.step_timeout_s = None", "step_timeout_s must be a finite number"),
    ("eval/load_town_env.obs_range = 64", "Remove eval/load_town_env.obs_range"),
]


def assert_refused(status, capfd, root, words):
    error = capfd.readouterr().err
    assert status == 2
    assert words in error
    assert error.startswith("Error: ")
    assert len(error.strip().splitlines()) == 1
    assert not (root / "town-v0").exists()


@pytest.mark.parametrize(("binding", "words"), CASES)
def test_a_wrong_binding_gets_one_message_and_leaves_nothing(binding, words, tmp_path, capfd):
    assert_refused(run(tmp_path, binding), capfd, tmp_path, words)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "was not found"),
        (b"train_eval.seed = 1\n\ntrain_eval.sede = 2\n", "mine.gin, line 3"),
        (b"train_eval.seed = 1\ntrain_eval.seed 2\n", "mine.gin, line 2"),
        (b"include 'mine.gin'\n", "includes itself"),
        (b"include 'other.gin'\n", "other.gin"),
        (b"import no_such_module\n", "no_such_module"),
        (b"\x89PNG\0\0", "not text"),
    ],
)
def test_a_wrong_gin_file_gets_one_message(content, words, tmp_path, capfd):
    if content is not None:
        (tmp_path / "mine.gin").write_bytes(content)
    assert_refused(run(tmp_path, files=[tmp_path / "mine.gin"]), capfd, tmp_path, words)


def test_a_malformed_map_gets_one_message(tmp_path, capfd):
    (tmp_path / "map.xodr").write_text("<OpenDRIVE><road")
    status = run(tmp_path, f"load_town_env.town = '{tmp_path / 'map.xodr'}'")
    assert_refused(status, capfd, tmp_path, "map.xodr")


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "."])
def test_a_run_cannot_leave_root_dir(name, tmp_path, capfd):
    assert_refused(run(tmp_path, name=name), capfd, tmp_path, "inside root_dir")


def test_a_name_too_long_for_a_folder_is_refused(tmp_path, capfd):
    assert_refused(run(tmp_path, name="é" * 150), capfd, tmp_path, "shorter --experiment_name")


def test_a_folder_in_use_is_refused(tmp_path, capfd):
    with run_folder.claim(tmp_path / "town-v0" / "run"):
        status = run(tmp_path)
    assert_refused(status, capfd, tmp_path, "Another process")
