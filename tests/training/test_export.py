import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training.checkpoints import Checkpoints
from interp_e2e_driving.training.simulator_experience import SimulatorExperience
from perception_driving.networks.catalogue import load_model
from tests.datasets.drives import contents
from tests.reinforcement.test_agents import train
from tests.training.conftest import read_lines, run
from tests.training.test_runs import GRID, TINY, weights


def play_export(folder, signature, inputs, scratch):
    np.savez(scratch / "in.npz", **inputs)
    script = Path(__file__).with_name("only_tensorflow.py")
    command = [sys.executable, script, folder / "export", signature, "in.npz", "out.npz"]
    plain = {name: value for name, value in os.environ.items() if "KERAS" not in name}
    done = subprocess.run(command, cwd=scratch, env=plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return np.load(scratch / "out.npz")


def first_episode(folder):
    return next(ReplayStore(folder / "replay_buffer", None, read_only=True).episodes())


@pytest.mark.slow
def test_an_exported_filter_agrees_with_its_model_over_an_episode(tmp_path):
    short = ("train_eval.num_iterations = 5", "train_eval.initial_collect_steps = 100")
    quiet = ("train_eval.num_eval_episodes = 0", "train_eval.num_images_per_summary = 0")
    assert run(tmp_path, *GRID, *short, *quiet, "train_eval.export = True") == 0
    folder = tmp_path / "town-v0" / "run"
    model, frames = load_model(folder)[1], first_episode(folder)
    inputs = {name: frames[f"observation/{name}"] for name in model.input_names}
    inputs |= {"action": frames["action"], "first": frames["step_type"] == 0}
    outputs = play_export(folder, "observe", inputs, tmp_path)
    state, observe = model.initial_state(1), tf.function(model.observe)
    for t in range(51):
        frame = {name: values[t : t + 1] for name, values in inputs.items()}
        state = observe(state, frame, frame["action"], frame["first"])
        for name, value in model.perceive(state).items():
            np.testing.assert_allclose(outputs[name][t], value[0], atol=2e-3, err_msg=name)
    specs = json.loads((folder / "export" / "specs.json").read_text())
    assert set(specs["signatures"]) == {"initial_state", "observe", "imagine", "decode"}
    assert specs["signatures"]["observe"]["outputs"]["boxes"]["shape"] == [None, 1024, 5]


@pytest.mark.slow
def test_an_exported_policy_acts_as_evaluation_does_and_can_collect(tmp_path, jobs, capfd):
    train(tmp_path, "sac", "Recall", 30, "train_eval.export = True")
    folder = tmp_path / "tests.reinforcement.tasks:Recall-v0" / "run"
    frames = {name: values[:-1] for name, values in first_episode(folder).items()}
    inputs = {"state": frames["observation/state"], "first": frames["step_type"] == 0}
    steps = [{name: values[t : t + 1] for name, values in frames.items()} for t in range(3)]
    greedy = np.concatenate([jobs[0]._greedy.act(np.zeros(1, int), step) for step in steps])
    np.testing.assert_allclose(play_export(folder, "act", inputs, tmp_path)["action"], greedy, 1e-4)

    watching = (f"PerceptionBuilder.policy = '{folder}'", "train_eval.num_iterations = 0")
    name = f"train_eval.env_name = '{folder.parent.name}'"
    assert run(tmp_path, *watching, name, name="watching") == 0
    taken = first_episode(folder.with_name("watching"))
    assert taken["observation/state"][0].tolist() == frames["observation/state"][0].tolist()
    np.testing.assert_allclose(taken["action"][1:], greedy, 1e-4)
    assert run(tmp_path, *watching, "train_eval.env_name = 'Pendulum-v1'") == 2
    assert "needs 'state' of shape [2]" in capfd.readouterr().err


def test_a_chosen_checkpoint_is_used_elsewhere_and_its_run_is_left_alone(
    tmp_path, monkeypatch, capfd
):
    scores, keep = iter([0.2, 0.7, 0.4]), Checkpoints.save_if_best
    monkeypatch.setattr(Checkpoints, "save_if_best", lambda self, _: keep(self, next(scores)))
    small = (*TINY, "train_eval.num_iterations = 6", "train_eval.train_checkpoint_interval = 2")
    assert (
        run(tmp_path, *small, "train_eval.eval_interval = 2", "train_eval.num_eval_episodes = 1")
        == 0
    )
    origin = tmp_path / "town-v0" / "run"
    before = contents(origin)

    def use(name, *bindings):
        files = [origin / "operative_config.gin"]
        return run(tmp_path, f"train_eval.from_run = '{origin}'", *bindings, files=files, name=name)

    assert (
        use("away", "train_eval.checkpoint = 'best'", "eval/load_town_env.town = 'hillcrest'") == 0
    )
    (line,) = read_lines(origin.with_name("away") / "metrics.jsonl")
    assert line["step"] == 4 and "eval/position_error_m" not in line
    assert (
        use("none", "train_eval.checkpoint = 3")
        == use("run")
        == run(tmp_path, *small, name="away")
        == 2
    )
    said = capfd.readouterr().err
    assert "one of these steps: 4, 6" in said and said.count("from_run was") == 2

    monkeypatch.setattr(SimulatorExperience, "open", None)
    only = ("train_eval.checkpoint = 4", "train_eval.num_eval_episodes = 0")
    assert use("four", *only, "train_eval.export = True") == 0
    assert json.loads((origin.with_name("four") / "export" / "specs.json").read_text())["step"] == 4
    np.testing.assert_equal(weights(origin.with_name("four")), weights(origin.with_name("away")))
    assert contents(origin) == before
