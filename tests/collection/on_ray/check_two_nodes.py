"""A cluster that the trainer joins by address: two nodes on loopback, with two GPUs each."""

import contextlib
import socket
import sys
import time

import psutil
import pytest
import ray

from interp_e2e_driving.collection import RANDOM, Collector, PoolSettings, run_episodes
from interp_e2e_driving.collection.ray_cluster import open_cluster
from interp_e2e_driving.collection.ray_private import PrivateCluster, daemon_environment
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.processes import Child
from tests.collection.support import (
    ROOT,
    CountingPolicy,
    assert_no_window_spans_a_break,
    command_of,
    toy_pool,
)

VARIABLES = {
    "PYTHONPATH": str(ROOT),
    # Ray then declares a node dead within seconds.
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
    "RAY_health_check_failure_threshold": "3",
}

# As in ray.cluster_utils. `ray start` insists on looking up the machine's outside address.
SECOND_NODE = """
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

params = RayParams(
    gcs_address=sys.argv[1], node_ip_address="127.0.0.1", num_gpus=2, object_store_memory=10**8,
    min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0, include_log_monitor=False,
)
node = Node(params, head=False, spawn_reaper=False)
signal.pause()
"""


class TwoNodes:
    def __init__(self, head):
        self.settings = {"ray_address": head.address, "learner_gpus": 1}
        self.second, self._head = None, head

    def start_second(self):
        self.second = Child(
            [sys.executable, "-c", SECOND_NODE, self._head.address],
            env=daemon_environment(self._head.scratch),
        )
        self._second_pid = self.second.process.pid
        while ray.cluster_resources().get("GPU") != 4:
            assert self.second.running, self.second.output()
            time.sleep(0.1)

    def kill_second(self):
        """As a power cut would. Its workers are in process groups of their own."""
        processes = psutil.Process(self._second_pid).children(recursive=True)
        workers = [process for process in processes if "RayWorker" in command_of(process)]
        self.second.kill()
        for worker in workers:
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.kill()

    def on_second(self, worker):
        return self._second_pid in [p.pid for p in psutil.Process(int(worker["pid"])).parents()]


@pytest.fixture(scope="module")
def nodes():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in VARIABLES.items():
            patch.setenv(name, value)
        head = PrivateCluster(num_gpus=2)
        for name, value in head.variables.items():
            patch.setenv(name, value)
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        nodes = TwoNodes(head)
        connection = open_cluster(PoolSettings(**nodes.settings))
        nodes.start_second()
        yield nodes
        connection.release()
        nodes.second.kill()
        head.stop()


def test_an_address_where_nothing_answers_fails_at_once():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        with pytest.raises(UserError, match="No Ray cluster answers"):
            toy_pool(num_workers=1, ray_address=f"127.0.0.1:{ours.getsockname()[1]}")
    with pytest.raises(UserError, match="host:port"):
        toy_pool(num_workers=1, ray_address="no port")


def test_workers_use_both_nodes_but_not_the_learners_gpu(nodes):
    with pytest.raises(UserError, match=r"4 GPUs on 2 node.*1 are kept for the learner"):
        toy_pool(num_workers=4, envs_per_gpu=1, **nodes.settings)
    with toy_pool(num_workers=3, envs_per_gpu=1, **nodes.settings) as pool:
        workers = [episode.summary.metrics for episode in run_episodes(pool, range(3), RANDOM)]
        places = {(nodes.on_second(worker), worker["gpu"]) for worker in workers}
    assert places == {(False, 1), (True, 0), (True, 1)}


def test_a_killed_node_is_survived_if_there_is_room_for_its_workers(nodes, store, tmp_path):
    (tmp_path / "town").write_text("42")
    kwargs = {"tag_file": str(tmp_path / "town")}
    with (
        toy_pool(num_workers=2, envs_per_gpu=1, **nodes.settings) as on_gpus,
        toy_pool(kwargs, num_workers=2, **nodes.settings) as pool,
    ):
        workers = [episode.summary.metrics for episode in run_episodes(pool, range(2), RANDOM)]
        assert sorted(map(nodes.on_second, workers)) == [False, True]
        collector, policy = Collector(pool, store, 0, deterministic=True), CountingPolicy()
        collector.collect(6, policy)
        (tmp_path / "town").unlink()  # the replacement finds no such file on its machine
        nodes.kill_second()
        collector.collect(40, policy)
        assert (pool.restarts.total(), collector.num_cut_off) == (1, 1)
        while ray.cluster_resources()["GPU"] != 2:  # until Ray has noticed
            time.sleep(0.1)
        with pytest.raises(RunError, match="cannot be replaced: the Ray cluster has 2 GPUs"):
            run_episodes(on_gpus, range(2), RANDOM)
    assert {episode["observation/trace"][0, 2] for episode in store.episodes()} == {42}
    assert_no_window_spans_a_break(store)
