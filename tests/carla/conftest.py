"""A stand-in server, and environments aimed at it."""

import importlib.util
import socket

import gymnasium
import pytest

from tests.carla.stand_in import SHIM_FOLDER

if importlib.util.find_spec("carla") is None:
    collect_ignore_glob = ["test_*.py"]
else:
    from tests.carla.stand_in.server import StandInServer


@pytest.fixture(autouse=True)
def outside_any_worker(monkeypatch):
    for name in ("TRAIN_EVAL_WORKER_INDEX", "TRAIN_EVAL_GPU", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def shim(monkeypatch):
    """Makes the client's process import the stand-in's classes."""
    monkeypatch.syspath_prepend(SHIM_FOLDER)


@pytest.fixture
def server(shim):
    running = StandInServer()
    yield running
    running.crash()
    assert running.game.misuse == []


@pytest.fixture
def silent_port():
    """A loopback port that is ours, and where nothing answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def make_env():
    """Makes `carla-v0` for a port, and closes it after the test."""
    made = []

    def make(port, **settings):
        settings = {"host": "127.0.0.1", "port": port, "number_of_vehicles": 3, **settings}
        made.append(gymnasium.make("interp_e2e_driving.environments:carla-v0", **settings))
        return made[-1]

    yield make
    for env in made:
        env.close()
