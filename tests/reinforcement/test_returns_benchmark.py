import json

import numpy as np

from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.tools.benchmarks.__main__ import main
from interp_e2e_driving.tools.benchmarks.driver import NeverBrakes
from tests.training.conftest import fresh_gin  # noqa: F401

RETURN = "AverageReturnEvalPolicy"


def test_trained_and_only_evaluated_runs_stand_beside_the_baselines(tmp_path):
    runs = {"trained": [{RETURN: 1, "Minutes": 1}, {RETURN: 5, "Minutes": 2}, {RETURN: 9}]}
    runs["evaluated"] = [{RETURN: 7}]
    for name, lines in runs.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "metrics.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "trained" / "operative_config.gin").write_text(
        "train_eval.env_name = 'town-v0'\ntrain_eval.num_eval_episodes = 1\n"
        "load_town_env.max_time_episode = 30\nload_town_env.number_of_vehicles = 0\n"
    )
    outputs = [f"--plot={tmp_path / 'plot.png'}", f"--json={tmp_path / 'result.json'}"]
    assert main(["returns", *(str(tmp_path / name) for name in runs), *outputs]) == 0
    returns = json.loads((tmp_path / "result.json").read_text())["returns"]
    assert (returns["trained"], returns["evaluated"]) == (5, 7)
    assert returns["scripted"] > max(returns["random"], 50)
    drivers = json.loads((tmp_path / "result.json").read_text())["drivers"]
    assert list(drivers) == ["scripted", "never_brakes", "random", *runs]
    assert drivers["scripted"]["collision_share"] == 0 < drivers["scripted"]["collision_share_high"]


def test_the_reckless_driver_differs_only_in_not_braking_for_a_vehicle():
    free, blocked = np.array([0.5, 0.1, 4.0, 0.0]), np.array([0.5, 0.1, 4.0, 1.0])
    assert NeverBrakes().wish(blocked) == ScriptedDriver().wish(free)
    assert ScriptedDriver().wish(blocked)[0] < 0 < NeverBrakes().wish(blocked)[0]


def test_a_runs_own_episodes_are_not_fresh(tmp_path, capfd):
    (tmp_path / "metrics.jsonl").write_text(json.dumps({"step": 1, RETURN: 1}))
    (tmp_path / "operative_config.gin").write_text("train_eval.seed = 3")
    assert main(["returns", str(tmp_path), "--fresh=5", "--seed=3"]) == 2
    assert "Pass another --seed" in capfd.readouterr().err


def test_a_folder_without_returns_is_refused(tmp_path, capfd):
    assert main(["returns", str(tmp_path)]) == 2
    assert "holds no evaluated returns" in capfd.readouterr().err
