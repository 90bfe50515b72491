"""One private cluster with three logical GPUs, shared by these tests."""

import argparse
import contextlib
import ipaddress
import json
import logging
import os
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
import ray

from interp_e2e_driving.collection import RANDOM, Collector, PoolSettings, run_episodes
from interp_e2e_driving.collection.ray_cluster import open_cluster
from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.tools.benchmarks import collect
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.pinning import one_core
from tests.collection.isolated import ISOLATED, unroutable_attempts
from tests.collection.support import (
    CountingPolicy,
    assert_no_window_spans_a_break,
    survivors,
    toy_pool,
)
from tests.collection.toy import ENV_ID


@pytest.fixture(scope="module", autouse=True)
def attempts_before_ray():
    attempts = unroutable_attempts() if ISOLATED in os.environ else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with one_core():  # as in a Slurm job
        cluster = open_cluster(PoolSettings(num_gpus=3))
    for daemon in psutil.Process().children(recursive=True):  # or all these tests would be slow
        with contextlib.suppress(psutil.Error):
            daemon.cpu_affinity(psutil.Process().cpu_affinity())
    yield attempts
    processes = psutil.Process().children(recursive=True)
    cluster.release()
    assert not survivors(processes)
    assert not cluster.private.scratch.exists()


def describe_workers(pool):
    return [episode.summary.metrics for episode in run_episodes(pool, range(pool.size), RANDOM)]


@pytest.mark.parametrize("each", [1, 3])
def test_workers_are_packed_onto_gpus_and_know_theirs_at_import(each, caplog, capfd):
    caplog.set_level(logging.INFO)
    with toy_pool(num_workers=3 * each, envs_per_gpu=each) as pool:
        workers = describe_workers(pool)
        with pytest.raises(UserError, match=r"has 3 GPUs on 1 node.* 0 are free"):
            toy_pool(num_workers=1, envs_per_gpu=each)
    assert capfd.readouterr() == ("", "")  # Ray remarks on so many workers
    assert sorted(worker["gpu"] for worker in workers) == sorted([0, 1, 2] * each)
    for index, worker in enumerate(workers):
        assert worker["worker"] == index and worker["heavy_imports"] == 0
        assert f"Worker {index}: Using GPU {worker['gpu']:.0f}." in caplog.text
        assert f"Worker {index}: sees GPUs [{worker['gpu']:.0f}]" in caplog.text


def test_the_cluster_has_only_the_cores_that_the_trainer_may_use():
    assert ray.cluster_resources()["CPU"] == 1


def test_a_request_beyond_the_cluster_says_what_is_there():
    with pytest.raises(UserError, match=r"need 3.33 GPUs, but the Ray cluster has 3 GPUs"):
        toy_pool(num_workers=10, envs_per_gpu=3)


def test_ray_workers_see_no_gpu_and_collect_what_subprocesses_do(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    contents = []
    for where in ("num_workers", "num_envs"):
        with toy_pool(per_worker=[{"tag": 4}, {"tag": 5}], **{where: 2}) as pool:
            store = ReplayStore(tmp_path / where, None)
            collector = Collector(pool, store, 0, deterministic=True)
            collector.collect(200, RANDOM)
            collector.collect_in_background(50, CountingPolicy())
            collector.wait()
            contents.append(list(store.episodes()))
        if where == "num_workers":
            assert f"Worker 1: sees GPUs [] from home {Path.home()}" in caplog.text
    np.testing.assert_equal(*contents)
    assert {episode["observation/trace"][0, 2] for episode in contents[0]} == {4, 5}


def test_a_killed_worker_and_a_hung_one_are_replaced_on_their_gpus(store, tmp_path):
    hang = {"fault": "hang", "fault_at": 3, "once": str(tmp_path / "once")}
    (tmp_path / "once").touch()
    settings = {"num_workers": 2, "envs_per_gpu": 1, "step_timeout_s": 8}
    with toy_pool({"server": True}, [{}, hang], **settings) as pool:
        before = describe_workers(pool)
        old = [psutil.Process(int(w[key])) for w in before for key in ("pid", "server_pid")]
        collector, policy = Collector(pool, store, 0, deterministic=True), CountingPolicy()
        collector.collect(4, policy)
        (tmp_path / "once").unlink()
        old[0].kill()
        collector.collect(40, policy)
        assert (pool.restarts, collector.num_cut_off) == ({0: 1, 1: 1}, 2)
        assert not survivors(old)
        assert len({worker["gpu"] for worker in describe_workers(pool)} - {-1}) == 2
    assert sum(len(episode["reward"]) - 1 for episode in store.episodes()) == 44
    assert_no_window_spans_a_break(store)


def test_errors_of_a_ray_worker_reach_the_trainer(store):
    with pytest.raises(UserError, match=r"^The toy has no such setting\.$"):
        toy_pool({"fault": "refuse", "fault_at": 0}, num_workers=1)
    with (
        toy_pool({"fault": "die"}, num_workers=1, max_restarts=0) as pool,
        pytest.raises(RunError, match="the toy's last words"),
    ):
        Collector(pool, store, 0).collect(10, RANDOM)


def test_another_interpreter_under_ray_gets_the_gpu(other_python):
    with toy_pool(python=other_python, num_workers=1, envs_per_gpu=1) as pool:
        (worker,) = describe_workers(pool)
    assert (worker["python_minor"], worker["numpy_major"]) == (10, 1)
    assert worker["gpu"] in (0, 1, 2)


def test_the_scaling_benchmark_reports_each_worker(tmp_path):
    parser = argparse.ArgumentParser()
    collect.add_arguments(parser)
    flags = [f"--env={ENV_ID}", '--env_kwargs={"step_seconds": 0.01}', "--seconds=0.6"]
    flags += ['--layouts=[0, {"gpus": 1, "envs_per_gpu": 2}]', f"--plot={tmp_path}/plot.png"]
    rows = json.loads(json.dumps(collect.run(parser.parse_args(flags))))["layouts"]
    assert [(row["gpus"], len(row["workers"])) for row in rows] == [(0, 1), (1, 2)]
    assert rows[0]["steps"] == rows[0]["workers"][0]["steps"]
    assert rows[0]["workers"][0]["mean_step_ms"] >= 10 and rows[0]["steps_per_s"] <= 100
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_trainers_sigterm_handler_survives_joining():
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGTERM)


def test_every_socket_is_on_loopback():
    with toy_pool(num_workers=1):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        pids = {process.pid for process in processes}
        sockets = [socket for socket in psutil.net_connections() if socket.pid in pids]
    assert sum(socket.status == psutil.CONN_LISTEN for socket in sockets) >= 3
    for end in [end for socket in sockets for end in (socket.laddr, socket.raddr) if end]:
        assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback


def test_nothing_above_tried_to_reach_outside(attempts_before_ray):
    if attempts_before_ray is None:
        pytest.skip("counting attempts to reach outside needs `unshare -n`")
    assert unroutable_attempts() == attempts_before_ray
