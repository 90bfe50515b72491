"""A Ray cluster of the program's own, which listens on loopback and contacts nothing outside."""

import json
import os
import secrets
import shutil
import site
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from interp_e2e_driving.collection.process_group import ProcessGroup
from interp_e2e_driving.utils.errors import RunError
from interp_e2e_driving.utils.output import output_tail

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
        self._group = ProcessGroup(grace_s=1)
        try:
            self.address = self._start(num_gpus)
        except BaseException:
            self.stop()
            raise

    def _start(self, num_gpus: int | None) -> str:
        resources = {"num_gpus": num_gpus, "object_store_memory": _OBJECT_STORE_BYTES}
        program = Path(__file__).with_name("ray_head.py")
        environment = daemon_environment(self.scratch) | self.variables
        # Ray's idle workers then stay in our process group, and end with it.
        environment["RAY_process_group_cleanup_enabled"] = "0"
        with (self.scratch / "head.log").open("w+b") as log:
            head = self._group.start(
                [sys.executable, "-P", str(program), str(self.scratch), json.dumps(resources)],
                env=environment,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
            deadline = time.monotonic() + _START_SECONDS
            while not (self.scratch / "address").exists():
                if head.poll() is not None or time.monotonic() > deadline:
                    raise RunError(
                        "Ray did not start; num_workers=0 collects without it. "
                        f"Its output:\n{output_tail(log)}"
                    )
                time.sleep(0.05)
        return (self.scratch / "address").read_text()

    def stop(self) -> None:
        self._group.kill()
        shutil.rmtree(self.scratch, ignore_errors=True)
