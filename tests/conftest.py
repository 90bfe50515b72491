"""Fixtures and settings for the whole suite."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

import interp_e2e_driving  # noqa: F401  (selects Keras 2 before TensorFlow loads)

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # as the commands do before they load it

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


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
