"""Against the real OmniGibson. Off unless OMNIGIBSON_TEST_PYTHON names its interpreter."""

import os

import numpy as np
import pytest

from interp_e2e_driving.collection import RANDOM, PoolSettings, open_pool, run_episodes
from interp_e2e_driving.environments.recipe import EnvRecipe
from tests.robots.conftest import OMNIGIBSON

PYTHON = os.environ.get("OMNIGIBSON_TEST_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="set OMNIGIBSON_TEST_PYTHON to run")


def play(workers, **settings):
    recipe = EnvRecipe(OMNIGIBSON, {"max_time_episode": 30, **settings}, python=PYTHON)
    with open_pool(recipe, PoolSettings(start_timeout_s=1800, max_restarts=0, **workers)) as pool:
        return run_episodes(pool, range(2), RANDOM)


@pytest.mark.parametrize("workers", [{}, {"num_workers": 2, "envs_per_gpu": 2}], ids=str)
def test_the_default_scene_is_seen_and_the_robot_moves(workers):
    for episode in play(workers):
        camera, depth = (episode.frames[f"observation/{name}"] for name in ("camera", "depth"))
        assert camera.shape == (31, 64, 64, 3) and depth.shape == (31, 64, 64, 1)
        assert camera[-1].std() > 5 and (camera[1] != camera[-1]).any()
        assert np.isfinite(depth).all() and 0.1 < np.median(depth) < 10
        assert episode.frames["discount"][-1] == 1


def test_two_robots_share_one_action_and_one_state():
    robots = [{"type": "Turtlebot", "position": [x, 0, 0]} for x in (0, 2)]
    (episode, _) = play({}, scene={"type": "Scene"}, robots=robots, modalities=["proprio"])
    assert episode.frames["action"].shape == (31, 4)
    assert episode.frames["observation/state"].std(axis=0).max() > 0
