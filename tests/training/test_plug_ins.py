"""Agents, models and heads from another package. The tutorial's are in examples/mylab."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.agents import Builder, Job, SacBuilder
from interp_e2e_driving.networks import LatentModel
from interp_e2e_driving.utils.errors import UserError
from perception_driving.inference import Perceiver
from perception_driving.networks import GridModel
from tests.reinforcement.synthetic import job_of
from tests.training.conftest import read_lines, run

ROOT = Path(__file__).parents[2]
TOY = ("train_eval.env_name = 'Pendulum-v1'", "train_eval.env_kwargs = {'max_episode_steps': 9}")
SHORT = (
    *("train_eval.num_iterations = 2", "train_eval.initial_collect_steps = 20"),
    *("train_eval.num_eval_episodes = 0", "train_eval.num_images_per_summary = 0"),
    *("train_eval.sequence_length = 1", "load_town_env.max_time_episode = 10"),
    "load_town_env.number_of_vehicles = 2",
)
WIDE = """
import tensorflow as tf
from perception_driving.networks import GridModel

class Wide(GridModel):
    def __init__(self, *args, spare=1, **options):
        super().__init__(*args, **options)
        self.spare = tf.Variable(tf.zeros([spare]))
"""


@dataclass(frozen=True)
class Hotter(SacBuilder):
    target_entropy: float = -2.0
    decay_rate: float = -0.5  # its name does not make it a learning rate


class Mine(GridModel):
    pass


class NoBuild(Builder):
    pass


class NoTraining(Builder):
    def build(self, context):
        return type("Idle", (Job,), {"start": print, "evaluate": print})()


class NoLoss(LatentModel):
    initial_state = observe = imagine = decode = print


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("examples/mylab/[a-z]*.py")), ids=lambda p: p.stem
)
def test_the_tutorial_shows_each_example_whole_and_short_and_with_public_names(path):
    text = path.read_text()
    assert f"```python\n{text}```" in (ROOT / "docs" / "extending.md").read_text()
    assert len(text.splitlines()) < 60
    assert not re.search(r"(?<!self)[. ]_[a-z]", text)


def test_the_tutorials_agent_runs_and_repeats_from_its_operative_config(tmp_path):
    bindings = ("DoubleDqnBuilder.epsilon = 0.25", "DoubleDqnBuilder.lstm_size = 0", *SHORT)
    chosen = "train_eval.agent_name = 'mylab.agents:DoubleDqnBuilder'"
    assert run(tmp_path, *bindings, chosen, "train_eval.env_name = 'CartPole-v1'") == 0
    folder = tmp_path / "CartPole-v1" / "run"
    assert np.isfinite(read_lines(folder / "metrics.jsonl")[-1]["train/td_loss"])
    origins = json.loads((folder / "run.json").read_text())["plug_ins"]
    assert origins == {"mylab.agents:DoubleDqnBuilder": f"the file {ROOT}/examples/mylab/agents.py"}
    assert "DoubleDqnBuilder.epsilon = 0.25" in (folder / "operative_config.gin").read_text()
    assert run(tmp_path, files=[folder / "operative_config.gin"]) == 0


def test_the_tutorials_model_and_head_learn_in_the_town_and_are_exported(tmp_path):
    bindings = (
        "train_eval.model_network_ctor_type = 'mylab.models:Recurrent'",
        "train_eval.heads = ['mylab.heads:RewardHead']",
        "train_eval.input_names = ['lidar']",
        *("Recurrent.size = 8", "Recurrent.depth = 2", "RewardHead.width = 4"),
        *("train_eval.num_iterations = 20", "train_eval.num_eval_episodes = 1"),
        *("train_eval.model_learning_rate = 1e-2", "train_eval.export = True"),
    )
    assert run(tmp_path, *SHORT, *bindings) == 0
    folder = tmp_path / "town-v0" / "run"
    before, early, *_, after = read_lines(folder / "metrics.jsonl")
    assert after["eval/roadmap_error"] < before["eval/roadmap_error"]
    assert after["train/reward"] < early["train/reward"]
    signatures = tf.saved_model.load(str(folder / "export")).signatures
    state = signatures["initial_state"]()
    assert state["state_memory"].shape == (1, 8)
    assert signatures["imagine"](action=tf.zeros([1, 2]), **state)["reward"].shape == (1,)
    assert "Recurrent.size = 8" in (folder / "operative_config.gin").read_text()


def test_a_perceiver_imports_its_plug_ins_or_says_where_they_came_from(tmp_path, monkeypatch):
    (tmp_path / "otherlab.py").write_text(WIDE)
    bindings = ("train_eval.model_network_ctor_type = 'otherlab:Wide'", "Wide.spare = 3")
    heads = ("train_eval.heads = ['mylab.heads:RewardHead']", "train_eval.input_names = ['lidar']")
    folder = tmp_path / "town-v0" / "run"
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        assert run(tmp_path, *SHORT, *bindings, *heads, "GridModel.place_count = 8") == 0
        del sys.modules["otherlab"]
        perceiver = Perceiver.load(folder)
    assert (perceiver._model.spare.shape, perceiver._model._width) == ((3,), 16)
    assert perceiver.step({"lidar": np.zeros((64, 64, 3), np.uint8)}).extras["reward"].shape == ()
    del sys.modules["otherlab"]
    with pytest.raises(UserError, match=r"Install its package.*came from the file .*otherlab\.py"):
        Perceiver.load(folder)


def test_latent_sac_takes_a_subclass_of_the_grid_model(tmp_path, jobs):
    bindings = (
        f"train_eval.model_network_ctor_type = '{__name__}:Mine'",
        "train_eval.num_iterations = 0",
    )
    files = ["smoke.gin", "agents/latent_sac.gin"]
    assert run(tmp_path, *SHORT, *bindings, "LatentSacBuilder.readout = 'route'", files=files) == 0
    model = jobs[0].agent.learner.model
    assert (type(model), model.reconstruct_names) == (Mine, ("lidar", "birdeye"))


def test_a_field_is_checked_by_what_it_declares_and_not_by_its_name():
    job = job_of(f"{__name__}:Hotter", "*.lstm_size = 0", "*.width = 8", "*.decay_rate = -3")
    assert job.agent._target_entropy == -2
    with pytest.raises(UserError, match=r"Hotter\.target_entropy must be a finite number"):
        Hotter(target_entropy="low")
    with pytest.raises(UserError, match=r"Hotter\.tau must be from 0 to 1"):
        Hotter(tau=2)


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        ("agent_name = 'nolab.agents:Mine'", "'nolab.agents:Mine', which needs the module 'nolab'"),
        ("agent_name = 'mylab.agents:Mine'", "mylab.agents has no Mine"),
        ("agent_name = 'mylab.agents.Mine'", "'package.module:Name'"),
        ("agent_name = 'broken:Mine'", "importing broken raised ZeroDivisionError"),
        ("agent_name = '*:NoBuild'", "NoBuild' lacks build"),
        ("agent_name = '*:NoTraining'", "train"),
        ("agent_name = 'tests.reinforcement.tasks:Recall'", "Recall' lacks build, channels"),
        ("model_network_ctor_type = '*:NoLoss'", "NoLoss' lacks loss"),
        ("model_network_ctor_type = '*:NoBuild'", "which is no LatentModel"),
        ("model_network_ctor_type = '*:Mine'", "needs the driving task"),
        ("heads = ['*:NoLoss']", "which is no Head"),
        ("heads = 'mylab.heads:RewardHead'", "must be a list"),
    ],
)
def test_a_wrong_plug_in_gets_one_message(binding, words, tmp_path, capfd, monkeypatch):
    (tmp_path / "broken.py").write_text("1 / 0")
    monkeypatch.syspath_prepend(tmp_path)
    assert run(tmp_path, *TOY, f"train_eval.{binding.replace('*', __name__)}") == 2
    (said,) = capfd.readouterr().err.strip().splitlines()
    assert words in said
