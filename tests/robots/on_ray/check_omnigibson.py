"""The stand-in on a private cluster with three logical GPUs."""

from collections import Counter

import psutil
import pytest

from interp_e2e_driving.collection import RANDOM, Collector, PoolSettings, open_pool
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.utils.errors import UserError
from tests.collection.support import survivors
from tests.robots.conftest import OMNIGIBSON, STAND_IN_PATH


def test_two_workers_share_each_gpu_and_all_shut_down(tmp_path, monkeypatch):
    logs = tmp_path / "logs"
    logs.mkdir()
    monkeypatch.setenv("PYTHONPATH", STAND_IN_PATH)
    monkeypatch.setenv("STAND_IN_LOG", str(logs))
    recipe = EnvRecipe(OMNIGIBSON, {"max_time_episode": 5, "image_size": 8}, own_process=True)
    store = ReplayStore(tmp_path / "replay", None)
    with open_pool(recipe, PoolSettings(num_workers=6, envs_per_gpu=2, num_gpus=3)) as pool:
        Collector(pool, store, seed=0, deterministic=True).collect(6 * 64, RANDOM)
        workers = [psutil.Process(int(log.name)) for log in logs.iterdir()]
        with pytest.raises(UserError, match="set envs_per_gpu"):
            open_pool(recipe, PoolSettings(num_workers=1))
        assert not pool.restarts
    assert all(store.newest_frame(stream) is not None for stream in range(6))
    notes = Counter(log.read_text() for log in logs.iterdir())
    assert notes == {f"gpu {gpu}\nshutdown\n": 2 for gpu in range(3)}
    assert not survivors(workers)
