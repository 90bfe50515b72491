import json
import sys
import threading

import pytest

from interp_e2e_driving.outputs.wandb_mirror import WandbMirror
from tests.collection.isolated import run_isolated
from tests.training.conftest import run
from tests.training.test_runs import TINY


@pytest.mark.slow
def test_offline_with_the_real_library():
    pytest.importorskip("wandb")
    run_isolated("tests/training/check_wandb.py")


class Broken:
    """The library, when the service refuses the run."""

    __spec__ = json.__spec__
    Settings = dict

    def init(self, **_):
        raise ConnectionError("no route")


def test_training_goes_on_when_wandb_fails(tmp_path, monkeypatch, capfd):
    monkeypatch.setitem(sys.modules, "wandb", Broken())
    bindings = ("wandb.project = 'p'", "wandb.mode = 'offline'", "train_eval.num_iterations = 2")
    assert run(tmp_path, *TINY, *bindings) == 0
    assert "Going on without W&B: no route" in capfd.readouterr().err


def test_a_library_that_hangs_holds_nothing_up(tmp_path, monkeypatch):
    library, released = Broken(), threading.Event()
    library.init = lambda **_: released.wait()
    monkeypatch.setitem(sys.modules, "wandb", library)
    monkeypatch.setattr("interp_e2e_driving.outputs.wandb_mirror._HURRIED_CLOSING_S", 0)
    monkeypatch.setattr("interp_e2e_driving.outputs.wandb_mirror._BACKLOG_BYTES", 10_000)
    mirror = WandbMirror("project", mode="offline")
    mirror.start(tmp_path, {})
    for step in range(5000):
        mirror.add_gifs(step, "video", [bytes(100)])
    mirror.close(hurried=True)
    assert mirror._thread.is_alive() and mirror._tasks.qsize() == 100 + 1  # and the end
    released.set()
