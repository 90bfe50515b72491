"""W&B's real library, offline. test_wandb.py runs this away from the network."""

import os

from tests.collection.isolated import ISOLATED, unroutable_attempts
from tests.training.conftest import run
from tests.training.test_runs import TINY


def test_a_resumed_run_continues_one_wandb_run(tmp_path, monkeypatch, capfd):
    for place in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{place}_DIR", str(tmp_path / place))
    attempts = unroutable_attempts() if ISOLATED in os.environ else None
    bindings = (
        *TINY,
        "wandb.project = 'my-project'",
        "wandb.entity = 'my-team'",
        "wandb.mode = 'offline'",
        "wandb.upload_model = True",
        "train_eval.export = True",
        "train_eval.num_images_per_summary = 1",
    )
    for total in (2, 4):
        assert run(tmp_path, *bindings, f"train_eval.num_iterations = {total}") == 0
    assert "W&B" not in capfd.readouterr().err
    folder = tmp_path / "town-v0" / "run"
    logs = sorted(folder.glob("wandb/offline-run-*/run-*.wandb"))
    assert [log.stem for log in logs] == [f"run-{(folder / 'wandb_id.txt').read_text()}"] * 2
    for log in logs:
        content = log.read_bytes()
        for words in (
            b"my-project",
            b"my-team",
            b"train_eval.seed",
            b"train/loss",
            b"saved_model.pb",
        ):
            assert words in content
        assert list(log.parent.glob("files/media/videos/posterior_images*.gif"))
    assert attempts is None or unroutable_attempts() == attempts
