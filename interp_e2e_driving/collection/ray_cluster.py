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
from ray._raylet import AuthenticationTokenLoader

from interp_e2e_driving.collection.ray_private import PrivateCluster
from interp_e2e_driving.collection.settings import PoolSettings
from interp_e2e_driving.utils.errors import UserError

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
            self._keep_learner_gpus()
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
        kept = self._settings.learner_gpus
        while True:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            total = sum(node.get("GPU", 0) for node in nodes)
            # Ray's own count of free GPUs trails a little behind what we have just taken.
            at_most = total - kept - self.worker_gpus
            free = max(0.0, min(at_most, ray.available_resources().get("GPU", 0)))
            if wanted <= free + _ROUNDING:
                return None
            if wanted > at_most + _ROUNDING or time.monotonic() > deadline:
                return (
                    f"the Ray cluster has {total:g} GPUs on {len(nodes)} node(s), of which "
                    f"{kept} are kept for the learner and {round(free, 2):g} are free"
                )
            time.sleep(0.1)

    def _connect(self) -> None:
        address = self._settings.ray_address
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

    def _keep_learner_gpus(self) -> None:
        """Reserves GPUs on this machine. Ray hands them out in order, so these are the first."""
        count = self._settings.learner_gpus
        if not count:
            return
        here = ray.get_runtime_context().get_node_id()
        node = next(node for node in ray.nodes() if node["NodeID"] == here)
        present = node["Resources"].get("GPU", 0)
        if count <= present:
            group = ray.util.placement_group(
                [{"GPU": count}], bundle_label_selector=[{"ray.io/node-id": here}]
            )
            self._cleanup.callback(ray.util.remove_placement_group, group)
            if group.wait(_FREEING_SECONDS):
                return
        taken = ", and other jobs hold some" if count <= present else ""
        raise UserError(
            f"learner_gpus is {count}, but this machine has {present:g} GPUs in the Ray "
            f"cluster{taken}. Lower learner_gpus."
        )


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
