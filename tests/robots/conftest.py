import contextlib
import importlib.util
import os
import sys
from pathlib import Path

import gymnasium
import pytest

from interp_e2e_driving.environments.maniskill import physx

STAND_INS = Path(__file__).with_name("stand_ins")
STAND_IN_PATH = os.pathsep.join([str(STAND_INS), str(STAND_INS / "light")])
MANISKILL = "interp_e2e_driving.environments:maniskill-v0"
OMNIGIBSON = "interp_e2e_driving.environments:omnigibson-v0"

_HAS_TORCH = importlib.util.find_spec("torch") is not None
_SWAPPED = ("mani_skill", "sapien", "omnigibson", "isaacsim", *(() if _HAS_TORCH else ("torch",)))
_loaded = {}  # the stand-in's tasks can be registered only once


def _take_out_modules():
    names = [name for name in sys.modules if name.partition(".")[0] in _SWAPPED]
    return {name: sys.modules.pop(name) for name in names}


@pytest.fixture
def stand_ins(monkeypatch, tmp_path_factory):
    """Puts the stand-ins in the simulators' place. They use the real torch where there is one."""
    real = _take_out_modules()
    sys.modules.update(_loaded)
    for folder in (STAND_INS, *(() if _HAS_TORCH else (STAND_INS / "light",))):
        monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setenv("TRAIN_EVAL_WORKER_INDEX", "0")
    # A home in which setup has put GPU physics.
    monkeypatch.setenv("XDG_CACHE_HOME", os.getenv("XDG_CACHE_HOME", str(Path.home() / ".cache")))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    physx.library_path().parent.mkdir(parents=True)
    physx.library_path().touch()
    yield
    _loaded.update({k: v for k, v in _take_out_modules().items() if k != "omnigibson"})
    sys.modules.update(real)


@pytest.fixture
def make_batch(stand_ins):
    """The stand-in's task from state, in a batch of four unless the settings say otherwise."""
    with contextlib.ExitStack() as stack:

        def make(num_envs=4, **settings):
            settings = {"task": "Wait-v1", "rgb": False, **settings}
            batch = gymnasium.make_vec(MANISKILL, num_envs, **settings)
            return stack.enter_context(contextlib.closing(batch))

        yield make
