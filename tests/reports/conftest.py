import pytest

import interp_e2e_driving.training  # noqa: F401  (a page shows the defaults of its bindings)
from tests.reports.runs import MARKUP, write_evaluation, write_pictures, write_run

CONFIG = f"""
RATE = 0.004
ActorPolicy.clip = True
AnnealedSchedule.peak_value = %RATE
load_town_env.town = {MARKUP!r}
train_eval.agent_name = 'perception'
train_eval.env_name = 'town-v0'
train_eval.input_names = ['camera', 'lidar']
train_eval.model_learning_rate = @AnnealedSchedule()
train_eval.sequence_length = 3
"""


@pytest.fixture
def perception_run(tmp_path):
    before, after = {"eval/ap_0.5": 0.0}, {"eval/ap_0.5": 0.625, f"eval/{MARKUP}": 3}
    lines = [{"step": step, "train/loss": 1e4 / step} for step in range(1, 2001)]
    lines = [{"step": 0, **before}, *lines, {"step": 2000, **after}]
    folder = write_run(tmp_path / "<b>my run é", lines, CONFIG, ["train-eval", MARKUP])
    write_evaluation(folder / "eval" / "0", before)
    write_pictures(write_evaluation(folder / "eval" / "2000", after))
    return folder
