"""A Ray cluster of the program's own, which listens on loopback and contacts nothing outside."""

import json
import os
import secrets
import shutil
import signal
import site
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path

import ray
from ray._private.utils import get_num_cpus

from interp_e2e_driving.utils.errors import RunError
from interp_e2e_driving.utils.pinning import usable_cores
from interp_e2e_driving.utils.processes import ChildLostError, Service

# For every process of the cluster, the trainer included.
LOCAL_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name this holds on Linux too: Ray takes the loopback address as its own,
    # instead of finding one by a socket to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}

# Bookkeeping that nothing here reads, and that would take processor time from the simulators.
LEAN = {
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_worker_niceness": "0",
}

_OBJECT_STORE_BYTES = 500_000_000  # it only ever holds the answers that are on their way
_START_SECONDS = 180.0
_MAX_SCRATCH_PATH = 30  # Ray's sockets lie 70 characters deeper, and their paths are limited


def daemon_environment(scratch: Path) -> dict[str, str]:
    """The environment for Ray's daemons, with `scratch` as their home."""
    # Without this file Ray asks the cloud providers' metadata addresses where it runs, even with
    # usage statistics off.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    own = {"HOME": str(scratch), "PYTHONUSERBASE": site.getuserbase()}
    inherited = {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"}
    return LEAN | inherited | LOCAL_ONLY | own


class PrivateCluster:
    """Runs under a process of its own, so that its home and its signals are not the trainer's."""

    def __init__(self, num_gpus: int | None) -> None:
        short = len(tempfile.gettempdir()) <= _MAX_SCRATCH_PATH - len("/ray-12345678")
        self.scratch = Path(tempfile.mkdtemp(prefix="ray-", dir=None if short else "/tmp"))
        # Other users of this machine can reach loopback, so the cluster gets a password.
        self.variables = LOCAL_ONLY | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        environment = daemon_environment(self.scratch) | self.variables
        # Ray's idle workers then stay in the head's process group, and end with it.
        environment["RAY_process_group_cleanup_enabled"] = "0"
        self._head = Service(f"{__name__}:hold_cluster", grace_s=1, env=environment)
        try:
            request = json.dumps([str(self.scratch), num_gpus]).encode()
            self.address = self._head.ask(request, _START_SECONDS).decode()
        except BaseException as error:
            self.stop()
            if not isinstance(error, ChildLostError):
                raise
            advice = "Ray did not start; num_workers=0 collects without it."
            raise RunError(f"{advice} It {error}") from None

    def stop(self) -> None:
        self._head.kill()
        shutil.rmtree(self.scratch, ignore_errors=True)


def hold_cluster(connection: Connection) -> None:
    """Starts the cluster, answers with its address, and stays until it is ended."""
    scratch, num_gpus = json.loads(connection.recv_bytes())
    context = ray.init(
        address="local",
        include_dashboard=False,
        log_to_driver=False,
        num_cpus=max(1, min(usable_cores(), int(get_num_cpus()))),  # Ray ignores CPU affinity
        num_gpus=num_gpus,
        object_store_memory=_OBJECT_STORE_BYTES,
        _node_ip_address="127.0.0.1",
        _temp_dir=scratch,
    )

    def leave(*_: object) -> None:  # the trainer was killed, so it cannot tidy up
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    signal.signal(signal.SIGTERM, leave)
    connection.send_bytes(context.address_info["gcs_address"].encode())
    while True:
        signal.pause()
