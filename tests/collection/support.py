"""What the collection tests share."""

import time
from pathlib import Path

import numpy as np
import psutil

from interp_e2e_driving.collection import PoolSettings, open_pool
from interp_e2e_driving.environments.recipe import EnvRecipe
from tests.collection.toy import ENV_ID

ROOT = Path(__file__).resolve().parents[2]


def toy_pool(kwargs=None, per_worker=(), python=None, **settings):
    recipe = EnvRecipe(ENV_ID, kwargs or {}, python=python, per_worker=tuple(per_worker))
    return open_pool(recipe, PoolSettings(**settings))


class CountingPolicy:
    """Acts with its own count of each worker's steps, so that lost or mixed state shows."""

    def __init__(self):
        self.counts, self.batch_sizes = {}, []

    def act(self, workers, frames):
        assert (frames["step_type"] != 2).all()
        self.batch_sizes.append(len(workers))
        for worker, step_type in zip(workers, frames["step_type"], strict=True):
            self.counts[worker] = 1 if step_type == 0 else self.counts[worker] + 1
        return np.array([[self.counts[worker], worker] for worker in workers])


def assert_no_window_spans_a_break(store):
    """Each frame follows from the one before, or starts an episode after a finished one."""
    batch = store.sample(20 * store.num_frames, 2, np.random.default_rng(0))
    before, after = batch["observation/trace"].transpose(1, 0, 2)
    follows = (after[:, 0] == before[:, 0]) & (after[:, 1] == before[:, 1] + 1)
    restarts = (batch["step_type"] == [2, 0]).all(axis=1)
    assert (follows | restarts).all()


def episode_seeds(store):
    return [int(episode["observation/trace"][0, 0]) for episode in store.episodes()]


def command_of(process):
    """Empty for a process that has just ended."""
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def survivors(processes, patience_s=15):
    """Those of these psutil processes that still run after a while."""

    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + patience_s
    while any(map(runs, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return list(filter(runs, processes))
