"""Finds a CARLA server, or starts, watches and stops one."""

import contextlib
import logging
import os
import socket
import tempfile
import time
from pathlib import Path

import filelock

from interp_e2e_driving.environments.carla.client_process import ClientProcess, ConnectionLostError
from interp_e2e_driving.environments.carla.placement import Placement
from interp_e2e_driving.utils.errors import RunError, UserError
from interp_e2e_driving.utils.processes import Child

_LAUNCHERS = ("CarlaUE4.sh", "CarlaUnreal.sh")  # 0.9 and 0.10
_LOCAL_HOSTS = ("localhost", "127.0.0.1")
_PROBE_S = 2.0
_PROBE_SLACK_S = 10.0
_RETRY_PAUSE_S = 0.1
_GRACE_S = 5
_log = logging.getLogger(__name__)


class Server:
    """The server at one address. With `carla_path` it is started whenever none is there."""

    def __init__(self, placement: Placement) -> None:
        self._placement, self._settings = placement, placement.settings
        self._command = _launch_command(placement)
        self._process: Child | None = None

    def connect_first(self, client: ClientProcess) -> None:
        """Connects at start-up, where a missing server is a mistake and not a crash."""
        try:
            self.connect(client, self._settings.connect_timeout)
        except ConnectionLostError as error:
            if self._command:
                raise RunError(str(error)) from error
            raise UserError(f"{error} {self._how_to_get_one()}") from error

    def connect(self, client: ClientProcess, patience: float) -> None:
        """Connects, waiting `patience` seconds for a server that someone else looks after."""
        if not self._command:
            self._wait_for_answer(client, patience)
            return
        if self._process is not None:
            with contextlib.suppress(ConnectionLostError):
                self._wait_for_answer(client, self._settings.connect_timeout)
                return
            self.stop()
        # Training and evaluation may both find the port free; only one may start the server.
        lock = Path(tempfile.gettempdir()) / f"carla-{os.getuid()}-{self._placement.port}.lock"
        with filelock.FileLock(lock):
            self._wait_for_answer(client, self._settings.server_timeout)

    def stop(self) -> None:
        """Ends the server if this object started it. Safe to repeat."""
        if self._process is not None:
            self._process.stop()
        self._process = None

    def _wait_for_answer(self, client: ClientProcess, patience: float) -> None:
        deadline = time.monotonic() + patience
        probe = min(_PROBE_S, patience)
        while self._process is None or self._process.running:
            # Asked each time round, as a server that was ended holds its port until it has gone.
            if self._command and self._process is None and _is_free(self._placement.port):
                self._process = Child(self._command, grace_s=_GRACE_S)
                deadline = time.monotonic() + patience
            if client.call("connect", self._placement, probe, timeout=probe + _PROBE_SLACK_S):
                return
            if time.monotonic() >= deadline:
                raise ConnectionLostError(
                    f"No CARLA server answered at {self._placement.address} within "
                    f"{patience:g} s.{self._process.last_words() if self._process else ''}"
                )
            time.sleep(_RETRY_PAUSE_S)
        command = " ".join(self._command)
        raise ConnectionLostError(f"The CARLA server `{command}` {self._process.ending()}")

    def _how_to_get_one(self) -> str:
        index = self._placement.worker_index
        per_worker = f"Worker {index} needs a server of its own. " if index else ""
        return (
            f"{per_worker}Get CARLA from https://github.com/carla-simulator/carla/releases and run "
            f"`./CarlaUE4.sh -RenderOffScreen -carla-rpc-port={self._placement.port}`, or set "
            "load_carla_env.carla_path to have it started. To drive without CARLA, use town-v0: "
            "train_eval.env_name='town-v0'."
        )


def _launch_command(placement: Placement) -> list[str]:
    """The command that starts a server, or nothing if the user runs the server."""
    settings = placement.settings
    if settings.carla_path is None:
        return []
    if settings.host not in _LOCAL_HOSTS:
        raise UserError(f"carla_path starts a server on this machine, not on {settings.host!r}.")
    if "-quality-level=low" in map(str.lower, settings.server_args):
        _log.warning(
            "With -quality-level=Low, CARLA is known to crash as it loads a town. If it does, take "
            "that out of server_args."
        )
    path = Path(settings.carla_path).expanduser().absolute()
    for launcher in (path, *(path / name for name in _LAUNCHERS)):
        if launcher.is_file() and os.access(launcher, os.X_OK):
            return [str(launcher), *placement.server_flags()]
    raise UserError(
        f"carla_path {settings.carla_path!r} holds no executable {' or '.join(_LAUNCHERS)}. Give "
        "the folder of a CARLA install, or its launcher."
    )


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True
