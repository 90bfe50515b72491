import json

from interp_e2e_driving.tools.benchmarks.__main__ import main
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


def test_a_folder_without_returns_is_refused(tmp_path, capfd):
    assert main(["returns", str(tmp_path)]) == 2
    assert "holds no evaluated returns" in capfd.readouterr().err
