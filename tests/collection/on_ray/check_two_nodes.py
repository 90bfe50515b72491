"""A cluster that the trainer joins: two nodes on loopback, with two GPUs each.

The second is in a mount namespace, in which the folder `only_here` is empty.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest
import ray
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from interp_e2e_driving.collection import (
    RANDOM,
    Collector,
    PoolSettings,
    WorkerPolicy,
    open_pool,
    run_episodes,
)
from interp_e2e_driving.collection.ray_cluster import open_cluster
from interp_e2e_driving.collection.ray_private import PrivateCluster, daemon_environment
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.processes import Child
from tests.collection.support import (
    ROOT,
    CountingPolicy,
    assert_no_window_spans_a_break,
    command_of,
    toy_pool,
)
from tests.collection.toy import ENV_ID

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


PLUG_INS = """
import pathlib
import gymnasium
from lab_helpers import TEN

class Paid(gymnasium.RewardWrapper):
    def __init__(self, env, wage_file):
        super().__init__(env)
        bonus = int(pathlib.Path(__file__).with_name("bonus.txt").read_text())
        self.pay = TEN + bonus + int(pathlib.Path(wage_file).read_text())

    def reward(self, reward):
        return reward + self.pay
"""

# A driver, as under `ray job submit`. It prints what the learner gets, and a worker's GPU.
JOB = """
import json, ray
from interp_e2e_driving.collection import RANDOM, PoolSettings, run_episodes
from interp_e2e_driving.collection.learner_gpus import reserved_for_learner
from tests.collection.support import toy_pool

settings = dict(num_workers=1, learner_gpus=1, gpu_wait_s=0)
with reserved_for_learner(PoolSettings(**settings)) as places, toy_pool(**settings) as pool:
    run_episodes(pool, [0], RANDOM)
    print(json.dumps([places, len([node for node in ray.nodes() if node["Alive"]])]))
"""


class TwoNodes:
    def __init__(self, head, only_here):
        self.only_here, self._hiding = only_here, []
        hide = ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(only_here)]
        for flags in ("-m", "-rm") if shutil.which("unshare") else ():
            trial = subprocess.run(["unshare", flags, *hide, "true"], capture_output=True)
            if trial.returncode == 0:
                self._hiding = ["unshare", flags, *hide]
                break
        self.settings = {"ray_address": head.address, "learner_gpus": 1}
        self.second, self._head = None, head

    def start_second(self):
        self.second = Child(
            [*self._hiding, sys.executable, "-c", SECOND_NODE, self._head.address],
            env=daemon_environment(self._head.scratch),
        )
        self._second_pid = self.second.process.pid
        while ray.cluster_resources().get("GPU") != 4:
            assert self.second.running, self.second.output()
            time.sleep(0.1)

    def require_two_disks(self):
        if not self._hiding:
            pytest.skip("a node with a disk of its own needs `unshare -m`")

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
def nodes(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in VARIABLES.items():
            patch.setenv(name, value)
        head = PrivateCluster(num_gpus=2)
        for name, value in head.variables.items():
            patch.setenv(name, value)
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        nodes = TwoNodes(head, tmp_path_factory.mktemp("only_here"))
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
        toy_pool(num_workers=4, envs_per_gpu=1, gpu_wait_s=0, **nodes.settings)
    with toy_pool(num_workers=3, envs_per_gpu=1, **nodes.settings) as pool:
        workers = [episode.summary.metrics for episode in run_episodes(pool, range(3), RANDOM)]
        places = {(nodes.on_second(worker), worker["gpu"]) for worker in workers}
    assert places == {(False, 1), (True, 0), (True, 1)}


def describe_workers(pool, policy=RANDOM):
    return [episode.summary for episode in run_episodes(pool, range(pool.size), policy)]


def test_each_recipes_files_plug_ins_and_interpreter_reach_the_other_node(nodes, monkeypatch):
    nodes.require_two_disks()
    here = nodes.only_here
    files = {
        "a.txt": "1",
        "b.txt": "2",
        "wage.txt": "100",
        "lab/__init__.py": "",
        "lab/wrappers.py": PLUG_INS,
        "lab/bonus.txt": "1000",
        "lab_helpers.py": "TEN = 10",
        "lab_policies.py": "def half():\n    return lambda observation, space: [0.5, 0]",
    }
    (here / "lab").mkdir()
    for name, text in files.items():
        (here / name).write_text(text)
    (here / "b.txt").chmod(0o755)  # as every file is on some mounts
    monkeypatch.syspath_prepend(here)
    __import__("lab.wrappers")  # as a loader does, to check it
    first = EnvRecipe(ENV_ID, {"tag_file": str(here / "a.txt"), "length": 1})
    paid = ["lab.wrappers:Paid", {"wage_file": str(here / "wage.txt")}]
    second = replace(first, kwargs=first.kwargs | {"tag_file": str(here / "b.txt")})
    with open_pool(first, PoolSettings(num_workers=2, **nodes.settings)) as pool:
        for python in (None, sys.executable):
            pool.rebuild(replace(second, wrappers=(paid,), python=python))
            episodes = run_episodes(pool, range(2), WorkerPolicy("lab_policies:half"))
            workers = [episode.summary.metrics for episode in episodes]
            assert sorted(map(nodes.on_second, workers)) == [False, True]
            for episode, worker in zip(episodes, workers, strict=True):
                assert episode.frames["observation/trace"][0, 2] == 2
                assert episode.summary.episode_return == 1110.5
                command = command_of(psutil.Process(int(worker["pid"])))
                assert ("service_main.py" in command) == (python is not None)


def test_one_map_for_evaluation_and_another_for_training(nodes):
    nodes.require_two_disks()
    recipes = []
    for name in "AB":
        town = shutil.copy(
            ROOT / "tests/carla/stand_in/loop.xodr", nodes.only_here / f"{name}.xodr"
        )
        task = {"number_of_vehicles": 0, "max_time_episode": 2, "obs_channels": ["state"]}
        recipes.append(EnvRecipe("town-v0", task | {"town": str(town)}))
    with open_pool(recipes[0], PoolSettings(num_workers=2, **nodes.settings)) as pool:
        pool.rebuild(recipes[1])
        assert [summary.length for summary in describe_workers(pool)] == [2, 2]


@pytest.mark.parametrize("entrypoint_gpus", [0, 1])
def test_a_job_joins_its_cluster_and_learns_on_the_gpu_that_ray_gave(nodes, entrypoint_gpus):
    """The fixture holds this node's GPU 0, as another job would."""

    def supervise(address):  # as ray.dashboard.modules.job.job_supervisor does
        variables = os.environ | {"RAY_ADDRESS": address}
        variables["RAY_JOB_CONFIG_JSON_ENV_VAR"] = '{"runtime_env": {}, "metadata": {}}'
        if not entrypoint_gpus:
            variables["RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES"] = "1"
        command = [sys.executable, "-c", JOB]
        return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    task = ray.remote(num_cpus=0, num_gpus=entrypoint_gpus, scheduling_strategy=here)(supervise)
    result = ray.get(task.remote(nodes.settings["ray_address"]))
    assert result.returncode == 0, result.stderr
    # With a GPU of its own, the job sees no other.
    assert json.loads(result.stdout) == [[0] if entrypoint_gpus else [1], 2]


def gpus_in_demand(address):
    demands = get_cluster_status(address).resource_demands.ray_task_actor_demand
    return sum(b.count * b.bundle.get("GPU", 0) for d in demands for b in d.bundles_by_count)


def test_a_lost_node_costs_no_restart_and_its_gpus_are_waited_for(nodes, store, tmp_path, caplog):
    (tmp_path / "town").write_text("42")
    kwargs = {"tag_file": str(tmp_path / "town")}
    settings = {"max_restarts": 0, **nodes.settings}
    with (
        toy_pool(num_workers=2, envs_per_gpu=1, gpu_wait_s=120, **settings) as on_gpus,
        toy_pool(kwargs, num_workers=2, **settings) as pool,
        ThreadPoolExecutor() as threads,
    ):
        workers = [summary.metrics for summary in describe_workers(pool)]
        assert sorted(map(nodes.on_second, workers)) == [False, True]
        collector, policy = Collector(pool, store, 0, deterministic=True), CountingPolicy()
        collector.collect(6, policy)
        (tmp_path / "town").unlink()  # the replacement finds no such file on its machine
        nodes.kill_second()
        collector.collect(40, policy)
        assert (pool.restarts.total(), collector.num_cut_off) == (1, 1)

        on_gpus.settings = replace(on_gpus.settings, max_restarts=1)  # for the episodes themselves
        playing = threads.submit(describe_workers, on_gpus)
        while "Waiting up to 120 s" not in caplog.text or not gpus_in_demand(
            settings["ray_address"]
        ):
            assert not playing.done(), playing.result()
            time.sleep(0.2)
        nodes.start_second()  # as an autoscaler would
        assert any(nodes.on_second(summary.metrics) for summary in playing.result())
    assert {episode["observation/trace"][0, 2] for episode in store.episodes()} == {42}
    assert_no_window_spans_a_break(store)


def test_a_wait_for_gpus_ends_at_its_limit_or_when_the_run_stops(nodes):
    with pytest.raises(RunError, match=r"need 4 GPUs.*has 4 GPUs.*No more came within 0.5 s"):
        toy_pool(num_workers=4, envs_per_gpu=1, gpu_wait_s=0.5, **nodes.settings)
    with toy_pool(num_workers=1, envs_per_gpu=1, **nodes.settings) as pool:
        pool.should_stop = lambda: True
        with pytest.raises(RunError, match="stopped while workers waited"):
            pool.rebuild(EnvRecipe(ENV_ID, {"tag": 1}))
