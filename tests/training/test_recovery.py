"""Nothing is lost or misread when a run is started again, moved, or has diverged."""

import shutil

import gin
import numpy as np
import pytest

from interp_e2e_driving.training import resources, train_eval
from interp_e2e_driving.utils.errors import UserError
from tests.training.conftest import read_lines, run
from tests.training.test_runs import weights

TOY = (
    "train_eval.env_name = 'Pendulum-v1'",
    "train_eval.env_kwargs = {'max_episode_steps': 9}",
    "train_eval.model_network_ctor_type = 'non-hierarchical'",
    "SequentialLatentModelNonHierarchical.base_depth = 1",
    "train_eval.num_iterations = 2",
    "train_eval.initial_collect_steps = 20",
    "train_eval.sequence_length = 1",
    "train_eval.num_eval_episodes = 0",
    "train_eval.log_interval = 1",
)
DQN = (*TOY, "train_eval.env_name = 'CartPole-v1'", "train_eval.agent_name = 'dqn'")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A finished run, in a folder whose name TensorFlow would take for a pattern."""
    root = tmp_path_factory.mktemp("base")
    assert run(root, *TOY, "train_eval.export = True", name="base [old] *") == 0
    return root / "Pendulum-v1" / "base [old] *"


def test_a_name_with_brackets_resumes_and_is_read_by_another_run(base, tmp_path, capfd):
    assert (base / "export" / "saved_model.pb").exists()
    shutil.copytree(base, tmp_path / "Pendulum-v1" / base.name)
    assert run(tmp_path, *TOY, "train_eval.num_iterations = 3", name=base.name) == 0
    config = [base / "operative_config.gin"]  # which says training = True, as a default
    assert run(tmp_path, f"train_eval.from_run = '{base}'", files=config) == 0
    np.testing.assert_equal(weights(tmp_path / "Pendulum-v1" / "run"), weights(base))
    said = capfd.readouterr().err
    assert "Resuming from step 2" in said and "damaged" not in said


def test_from_run_with_training_points_to_init_from(base, tmp_path, capfd):
    assert run(tmp_path, f"train_eval.from_run = '{base}'", "train_eval.training = True") == 2
    assert "bind train_eval.init_from instead" in capfd.readouterr().err
    gin.clear_config()
    with pytest.raises(UserError, match="init_from"):
        train_eval(tmp_path, from_run=str(base), training=True)


def test_init_from_copies_what_fits_and_names_the_rest(base, tmp_path, capfd):
    bindings = (*TOY, f"train_eval.init_from = '{base}'", "train_eval.model_learning_rate = 0")
    other = ("SequentialLatentModelNonHierarchical.latent_size = 3", "train_eval.seed = 1")
    assert run(tmp_path, *bindings, *other, "train_eval.heads = ['mylab.heads:RewardHead']") == 0
    folder, said = tmp_path / "Pendulum-v1" / "run", capfd.readouterr().err
    before, after = weights(base), weights(folder)
    fitting = [key for key in before if before[key].shape == after[key].shape]
    assert 0 < len(fitting) < len(before) < len(after)
    np.testing.assert_equal([after[key] for key in fitting], [before[key] for key in fitting])
    assert f"Starting from {len(fitting)} of {len(after)} weights" in said
    assert "Made anew, as not in that run: model/extra_heads/0/network/output" in said
    assert "model/prior/network/output" in said.partition("as of another shape")[2]
    assert read_lines(folder / "metrics.jsonl")[-1]["step"] == 2  # its own steps, from 0

    for origin, words in ((base, "No weight in"), (tmp_path, "holds no weights")):
        assert (
            run(tmp_path, *DQN, "DqnBuilder.lstm_size = 0", f"train_eval.init_from = '{origin}'")
            == 2
        )
        assert words in capfd.readouterr().err
        assert not (tmp_path / "CartPole-v1").exists()


def test_an_agent_without_its_checkpoints_is_not_trained_over(tmp_path, capfd):
    assert run(tmp_path, *DQN, "DqnBuilder.lstm_size = 0") == 0
    folder = tmp_path / "CartPole-v1" / "run"
    shutil.rmtree(folder / "train")
    held = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert run(tmp_path, *DQN, "DqnBuilder.lstm_size = 0") == 2
    assert "replace its policy, metrics.jsonl" in capfd.readouterr().err
    assert {path: path.read_bytes() for path in held} == held


@pytest.mark.parametrize("rate", [30, 1e12])
def test_after_a_divergence_the_advised_rerun_works(rate, tmp_path, capfd):
    """The rate leaps at step 3. A rate of 30 leaves more ruined checkpoints than are kept."""
    often = (*TOY, "train_eval.train_checkpoint_interval = 1", "train_eval.num_iterations = 12")
    leap = ("start_value = 1e-3", f"end_value = {rate}", "step_start = 2", "step_end = 3")
    wild = (
        "train_eval.model_learning_rate = @LinearSchedule()",
        *(f"LinearSchedule.{b}" for b in leap),
    )
    assert run(tmp_path, *often, *wild) == 1
    assert "gone back to its checkpoint of step 3." in capfd.readouterr().err
    folder = tmp_path / "Pendulum-v1" / "run"
    assert max(np.abs(w).max() for w in weights(folder).values()) < 5
    assert run(tmp_path, *often) == 0
    losses = [line["train/loss"] for line in read_lines(folder / "metrics.jsonl")[1:]]
    assert len(losses) == 12 and max(losses) < 10 * losses[0]


def test_a_huge_width_is_named(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(resources, "_memory", lambda: 10**7)
    assert run(tmp_path, *DQN, "DqnBuilder.width = 2048") == 2
    assert "Lower DqnBuilder.width = 2048" in capfd.readouterr().err


def test_many_unused_bindings_make_one_warning(tmp_path, capfd):
    unused = [
        f"load_town_env.{name} = 9" for name in ("max_waypt", "display_size", "max_past_step")
    ]
    unused += ["load_town_env.desired_speed = 9", "load_town_env.number_of_walkers = 9"]
    assert run(tmp_path, *TOY, "train_eval.num_iterations = 0", *unused) == 0
    assert capfd.readouterr().err.count("no effect") == 1
