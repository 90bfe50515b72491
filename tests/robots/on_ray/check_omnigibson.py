"""The stand-in on a private cluster with three logical GPUs."""

import json
import subprocess
import sys
from collections import Counter

import psutil
import pytest

from interp_e2e_driving.collection import RANDOM, Collector, PoolSettings, open_pool
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.utils.errors import UserError
from tests.collection.conftest import other_python  # noqa: F401
from tests.collection.support import ROOT, survivors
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


def test_the_benchmark_runs_one_and_three_workers_on_each_gpu(
    other_python,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    monkeypatch.setenv("PYTHONPATH", STAND_IN_PATH)
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path))
    monkeypatch.setenv("STAND_IN_STEP_SECONDS", "0.05")
    command = [sys.executable, ROOT / "scripts" / "benchmark.py", "collect", "--env=omnigibson-v0"]
    command += [f"--python={other_python}", "--start_timeout_s=1800"]
    command += ['--layouts=[{"gpus": 3, "envs_per_gpu": 1}, {"gpus": 3, "envs_per_gpu": 3}]']
    command += ["--logical_gpus=3", "--seconds=5"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["layouts"]
    assert [(row["gpus"], len(row["workers"])) for row in rows] == [(3, 3), (3, 9)]
    workers = [worker for row in rows for worker in row["workers"]]
    assert all(worker["mean_step_ms"] >= 50 and not worker["restarts"] for worker in workers)
    notes = Counter(log.read_text() for log in tmp_path.glob("[0-9]*"))
    assert notes == {f"gpu {gpu}\nshutdown\n": 1 + 3 for gpu in range(3)}
