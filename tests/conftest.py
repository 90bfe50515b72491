"""Fixtures and settings for the whole suite."""

import gc
import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

import interp_e2e_driving  # noqa: F401  (selects Keras 2 before TensorFlow loads)
from interp_e2e_driving.utils.console import lasting_imports

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # as the commands do before they load it

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Side by side, a second thread in a process only spins. Two ops may still run at once.
THREADS = {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "2", "OMP_NUM_THREADS": "1"}
# Files that take a minute or more. They start first, so that short ones fill the end.
_LONGEST = (
    *("training/test_runs", "reinforcement/test_agents", "releases/test_stored"),
    *("collection/test_ray", "training/test_faults", "reinforcement/test_driving"),
    *("robots/test_maniskill_real", "training/test_export", "networks/test_agent"),
    *("sweeps/test_ray", "robots/test_ray", "carla/test_published_gin"),
)


def pytest_configure(config):
    if config.getoption("numprocesses"):
        os.environ.update(THREADS)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    gc.set_threshold(20_000)  # tracing a graph makes objects by the million
    with lasting_imports():
        return (yield)


def pytest_collection_modifyitems(items):
    def rank(item):
        """After the longest come the other files that load TensorFlow to train."""
        name = f"{item.path.parent.name}/{item.path.stem}"
        trains = "fresh_gin" in item.fixturenames or name.startswith("networks/")
        return _LONGEST.index(name) if name in _LONGEST else len(_LONGEST) + (not trains)

    items.sort(key=rank)


@pytest.fixture(autouse=True)
def fresh_logs():
    """A command sends our log to the terminal, which would outlast it into any later test."""
    yield
    for package in ("interp_e2e_driving", "perception_driving"):
        log = logging.getLogger(package)
        log.handlers, log.propagate = [], True
        log.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def shared_file():
    """Finds a public map or gin file beside the checkout, or skips the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/{name}, which is not part of the project")
        return SHARED / name

    return find


@pytest.fixture(scope="session")
def busy_episode():
    """60 frames, with every observation, of the scripted driver among other vehicles."""
    from interp_e2e_driving.collection import PoolSettings, WorkerPolicy, open_pool, run_episodes
    from interp_e2e_driving.environments.driving import keys, scripted
    from interp_e2e_driving.environments.recipe import EnvRecipe

    task = {"number_of_vehicles": 200, "max_time_episode": 59, "display_route": False}
    task["obs_channels"] = list(keys.CHANNELS)
    driver = WorkerPolicy(scripted.SCRIPTED_FACTORY)
    with open_pool(
        EnvRecipe("interp_e2e_driving.environments:town-v0", task), PoolSettings()
    ) as pool:
        episodes = run_episodes(pool, range(4), driver)
    return max(episodes, key=lambda e: e.frames["observation/vehicles"][..., 0].sum())
