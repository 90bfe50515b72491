"""A town's one-off work is done before the first collection, and is not done twice."""

import argparse
from dataclasses import replace

import numpy as np
import psutil
import pytest

from interp_e2e_driving.collection import RANDOM, PoolSettings, open_pool, run_episodes
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.tools.benchmarks import collect

TASK = {"number_of_vehicles": 12, "max_time_episode": 3, "obs_channels": ["birdeye"]}
CALM = EnvRecipe("town-v0", TASK | {"jam_rate": 0.0})
JAMMED = EnvRecipe("town-v0", TASK | {"jam_rate": 1.0})


def pictures(pool):
    episodes = run_episodes(pool, [1, 2], RANDOM)
    return np.concatenate([episode.frames["observation/birdeye"] for episode in episodes])


def test_a_warm_town_is_kept_for_another_jam_rate_and_plays_as_a_new_one():
    with open_pool(JAMMED, PoolSettings()) as pool:
        jammed = pictures(pool)
    with open_pool(replace(CALM, own_process=True), PoolSettings()) as pool:
        processes = set(psutil.Process().children(recursive=True))
        pool.warm_up()
        assert pool.is_busy(0)
        calm = pictures(pool)
        pool.warm_up()
        assert not pool.is_busy(0)
        for recipe, expected in ((JAMMED, jammed), (CALM, calm)):
            pool.rebuild(replace(recipe, own_process=True))
            np.testing.assert_array_equal(pictures(pool), expected)
        assert set(psutil.Process().children(recursive=True)) == processes
        pool.rebuild(replace(CALM, kwargs=CALM.kwargs | {"number_of_vehicles": 1}))
        assert set(psutil.Process().children(recursive=True)) != processes
    assert (calm != jammed).any()


@pytest.mark.slow
def test_the_benchmark_times_an_ordinary_runs_first_collection():
    parser = argparse.ArgumentParser()
    collect.add_arguments(parser)
    small = ("train_eval.num_eval_episodes = 0", "train_eval.num_envs = 2", "GridModel.width = 16")
    flags = ["--first_steps=50", "--layouts=[0]", *(f"--gin_param={each}" for each in small)]
    (row,) = collect.run(parser.parse_args(flags))["layouts"]
    assert 0 < 50 / row["steps_per_s"] < row["whole_command_s"]
