"""W&B's real library, with no service to talk to. test_wandb.py runs this away from the network."""

import os
import socket
import subprocess
import sys

import pytest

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


ONLINE = """
import pathlib, sys
from interp_e2e_driving.outputs import wandb_mirror

wandb_mirror._CONNECTING_S = 2
mirror = wandb_mirror.WandbMirror("my-project")
mirror.start(pathlib.Path(sys.argv[1]), {"a binding": 1})
for step in range(1200):
    mirror.add_scalars(step, {f"loss {step}" if step in (0, 1199) else "loss": 1.0})
mirror.close(hurried=False)
"""


@pytest.mark.parametrize("key", ["0" * 40, None], ids=["service_down", "not_logged_in"])
def test_an_online_run_that_cannot_start_keeps_everything_offline(key, tmp_path):
    variables = {name: x for name, x in os.environ.items() if not name.startswith("WANDB_")}
    variables |= {"HOME": str(tmp_path)} | ({"WANDB_API_KEY": key} if key else {})
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        variables["WANDB_BASE_URL"] = f"http://127.0.0.1:{ours.getsockname()[1]}"
        command = [sys.executable, "-c", ONLINE, str(tmp_path)]
        result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=200)
    assert f"wandb sync {tmp_path}/wandb/offline-run-*" in result.stderr, result.stderr
    assert "without W&B" not in result.stderr, result.stderr
    (log,) = tmp_path.glob("wandb/offline-run-*/run-*.wandb")
    for words in (b"a binding", b"loss 0", b"loss 1199"):
        assert words in log.read_bytes()


def test_the_librarys_own_switch_keeps_an_online_run_offline_without_a_warning(tmp_path):
    variables = {name: x for name, x in os.environ.items() if not name.startswith("WANDB_")}
    variables |= {"HOME": str(tmp_path), "WANDB_MODE": "offline"}
    command = [sys.executable, "-c", ONLINE, str(tmp_path)]
    result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=200)
    assert "W&B" not in result.stderr, result.stderr
    assert list(tmp_path.glob("wandb/offline-run-*/run-*.wandb"))
