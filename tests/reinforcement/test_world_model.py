"""The perception agent where there is nothing to detect."""

from PIL import Image

from tests.training.conftest import read_lines, run


def test_it_learns_to_reconstruct_and_predict_any_environment(tmp_path):
    name = "tests.reinforcement.tasks:Dimmer-v0"
    bindings = (
        f"train_eval.env_name = {name!r}",
        "train_eval.num_iterations = 200",
        "train_eval.model_batch_size = 8",
        "train_eval.model_learning_rate = 3e-3",
        *(f"train_eval.{n}_interval = 200" for n in ("eval", "summary", "train_checkpoint")),
    )
    assert run(tmp_path, *bindings) == 0
    folder = tmp_path / name / "run"
    before, *_, after = read_lines(folder / "metrics.jsonl")
    assert after["eval/camera_error"] < 0.1 < before["eval/camera_error"]
    assert after["eval/camera_prediction_error"] < after["eval/camera_still_error"] / 2
    assert "eval/ap_0.5" not in after
    with Image.open(folder / "eval" / "200" / "ForecastVideoEvalPolicy.gif") as gif:
        assert gif.size == (40, 12)
