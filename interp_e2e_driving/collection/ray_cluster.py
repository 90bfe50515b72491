"""This process's one connection to Ray, which all open pools share, and the cluster's GPUs."""

import contextlib
import logging
import os
import signal
import socket
import threading
import time
import warnings
from collections.abc import Iterator
from typing import Any

import ray
from ray._private import ray_constants
from ray._private.state import available_resources_per_node
from ray._raylet import AuthenticationTokenLoader
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from interp_e2e_driving.collection.ray_private import PrivateCluster
from interp_e2e_driving.collection.settings import JOB_VARIABLE, PoolSettings
from interp_e2e_driving.utils.errors import UserError

logger = logging.getLogger(__name__)

_SEES_ALL_GPUS = "RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES"
_PATIENCE_SECONDS = 5.0  # for a cluster to answer
_FREEING_SECONDS = 15.0  # for the GPUs of workers that have just ended
_ROUNDING = 1e-6

_lock = threading.Lock()
_current: "Cluster | None" = None


def open_cluster(settings: PoolSettings) -> "Cluster":
    """Starts or joins the cluster, or shares the one in use. Call `release` on it when done."""
    global _current
    with _lock:
        if _current is None:
            _current = Cluster(settings)
        _current.require_same(settings)
        _current.users += 1
        return _current


class Cluster:
    def __init__(self, settings: PoolSettings) -> None:
        self.users = 0
        self.private: PrivateCluster | None = None
        self.worker_gpus = 0.0  # held by the workers of all open pools
        self._settings = settings
        self._cleanup = contextlib.ExitStack()
        try:
            if not ray.is_initialized():  # a job, for one, has its own connection
                self._connect()
            self.learner_gpu_ids = self._keep_learner_gpus()
        except BaseException:
            self._cleanup.close()
            raise

    def release(self) -> None:
        """The last user's release disconnects, and ends a private cluster."""
        global _current
        with _lock:
            self.users -= 1
            if self.users == 0:
                _current = None
                self._cleanup.close()

    def require_same(self, settings: PoolSettings) -> None:
        for name in ("ray_address", "num_gpus", "learner_gpus"):
            ours, theirs = getattr(self._settings, name), getattr(settings, name)
            if theirs and theirs != ours:
                raise UserError(
                    f"Pools that are open together share one Ray cluster, but {name} is "
                    f"{ours!r} for one and {theirs!r} for another. Give them the same."
                )

    def gpu_shortage(self, wanted: float) -> str | None:
        """None if `wanted` GPUs are free; otherwise a sentence on what the cluster has."""
        deadline = time.monotonic() + _FREEING_SECONDS
        while wanted > self._free_gpus() + _ROUNDING:
            if self.is_overbooked(wanted) or time.monotonic() > deadline:
                return self.describe_gpus()
            time.sleep(0.1)
        return None

    def is_overbooked(self, more: float = 0.0) -> bool:
        """Whether our workers, with `more` GPUs, would not fit even if no other job were there."""
        return more > self._unclaimed_gpus() + _ROUNDING

    def describe_gpus(self) -> str:
        counts = _gpus_by_node().values()
        return (
            f"the Ray cluster has {sum(counts):g} GPUs on {len(counts)} node(s), of which "
            f"{len(self.learner_gpu_ids)} are kept for the learner and "
            f"{round(self._free_gpus(), 2):g} are free"
        )

    def _unclaimed_gpus(self) -> float:
        return sum(_gpus_by_node().values()) - len(self.learner_gpu_ids) - self.worker_gpus

    def _free_gpus(self) -> float:
        # Ray's own count of free GPUs trails a little behind what we have just taken.
        return max(0.0, min(self._unclaimed_gpus(), ray.available_resources().get("GPU", 0)))

    def _connect(self) -> None:
        address = self._settings.cluster_address
        if address is None:
            self.private = PrivateCluster(self._settings.num_gpus)
            self._cleanup.callback(self.private.stop)
            self._cleanup.enter_context(_as_member(self.private))
            address = self.private.address
        else:
            _require_reachable(address)
        AuthenticationTokenLoader.instance().reset_cache()  # it may hold an earlier cluster's
        # Ray prints the cluster's remarks whatever `log_to_driver` says. Pools report failures.
        ray._private.worker._worker_logs_enabled = False
        self._cleanup.callback(ray.shutdown)
        try:
            with _own_signals(), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                ray.init(address=address, log_to_driver=False, logging_level=logging.CRITICAL)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise UserError(f"Cannot join the Ray cluster at {address!r}: {error}") from error

    def _keep_learner_gpus(self) -> list[str]:
        """Reserves GPUs on this machine. Other jobs may hold the first ones."""
        count = self._settings.learner_gpus
        if own := _gpus_of_job():
            if count > len(own):
                raise UserError(
                    f"learner_gpus is {count}, but the job has {len(own)} GPUs. Raise its "
                    "--entrypoint-num-gpus, or lower learner_gpus."
                )
            return own
        if not count:
            return []
        here = ray.get_runtime_context().get_node_id()
        present = _gpus_by_node()[here]
        if count <= present:
            group = ray.util.placement_group(
                [{"GPU": count}], bundle_label_selector=[{"ray.io/node-id": here}]
            )
            self._cleanup.callback(ray.util.remove_placement_group, group)
            if self._is_granted(group):
                inside = PlacementGroupSchedulingStrategy(group)
                task = ray.remote(num_cpus=0, num_gpus=count, scheduling_strategy=inside)
                return ray.get(task(lambda: [str(gpu) for gpu in ray.get_gpu_ids()]).remote())
        taken = ", and other jobs hold some" if count <= present else ""
        raise UserError(
            f"learner_gpus is {count}, but this machine has {present:g} GPUs in the Ray "
            f"cluster{taken}. Lower learner_gpus."
        )

    def _is_granted(self, group: Any) -> bool:
        allowed_s = self._settings.gpu_wait_s
        deadline = time.monotonic() + allowed_s
        granted = group.wait(_FREEING_SECONDS)
        if not granted and time.monotonic() < deadline:
            logger.warning("Other jobs hold the learner's GPUs. Waiting up to %g s.", allowed_s)
        while not granted and time.monotonic() < deadline:
            granted = group.wait(1)  # briefly, so that Ctrl-C is noticed
        return granted


def _gpus_by_node() -> dict[str, float]:
    return {n["NodeID"]: n["Resources"].get("GPU", 0) for n in ray.nodes() if n["Alive"]}


def _gpus_of_job() -> list[str]:
    """Those that `ray job submit --entrypoint-num-gpus` has reserved for this process."""
    # A job that asks for no resources has the second variable, and sees its node's GPUs.
    if JOB_VARIABLE not in os.environ or _SEES_ALL_GPUS in os.environ:
        return []
    seen = [gpu for gpu in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if gpu]
    # So does one that asks only for cores. Ray then counts them as free.
    here = ray.get_runtime_context().get_node_id()
    free = available_resources_per_node().get(here, {}).get("GPU", 0)
    return [] if free and len(seen) >= _gpus_by_node()[here] else seen


def _require_reachable(address: str) -> None:
    """Ray itself retries a wrong address for minutes."""
    if address == "auto":
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not host or not port.isdigit() or int(port) > 65535:
        raise UserError(
            f"ray_address must be 'host:port' or 'auto', not {address!r}. "
            "Leave it None for a private cluster."
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), _PATIENCE_SECONDS).close()
    except OSError as error:
        raise UserError(
            f"No Ray cluster answers at {address} ({error}). Start one with `ray start --head`, "
            "or leave ray_address None for a private cluster."
        ) from error


@contextlib.contextmanager
def _as_member(cluster: PrivateCluster) -> Iterator[None]:
    """Gives this process the cluster's variables, including one that Ray has read already."""
    before = {name: os.environ.get(name) for name in cluster.variables}
    was_enabled, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    os.environ.update(cluster.variables)
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = was_enabled
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextlib.contextmanager
def _own_signals() -> Iterator[None]:
    """`ray.init` makes SIGTERM exit at once, which would skip the trainer's last checkpoint."""
    handler: Any = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
