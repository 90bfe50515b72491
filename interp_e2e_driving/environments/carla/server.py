"""Finds a CARLA server, or starts, watches and stops one."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO

import carla
import filelock

from interp_e2e_driving.environments.carla import supervisor
from interp_e2e_driving.environments.carla.placement import Placement
from interp_e2e_driving.utils.errors import RunError, UserError

_LAUNCHERS = ("CarlaUE4.sh", "CarlaUnreal.sh")  # 0.9 and 0.10
_LOCAL_HOSTS = ("localhost", "127.0.0.1")
_PROBE_S = 2.0
_RETRY_PAUSE_S = 0.1
_LOG_TAIL_BYTES = 1500
_CLIENT_THREADS = 2  # the default is one for each core, in every worker


class NoServerError(RuntimeError):
    """No server answered. Like the client's own failures, it is a `RuntimeError`."""


class Server:
    """The server at one address. With `carla_path` it is started whenever none is there."""

    def __init__(self, placement: Placement) -> None:
        self._placement, self._settings = placement, placement.settings
        self._command = _launch_command(placement)
        self._process: subprocess.Popen | None = None
        self._log: IO[bytes] | None = None

    def first_client(self) -> carla.Client:
        """Connects at start-up, where a missing server is a mistake and not a crash."""
        try:
            return self.client(self._settings.connect_timeout)
        except NoServerError as error:
            if self._command:
                raise RunError(str(error)) from error
            raise UserError(f"{error} {self._how_to_get_one()}") from error

    def client(self, patience: float) -> carla.Client:
        """Connects, waiting `patience` seconds for a server that someone else looks after."""
        if not self._command:
            return self._wait_for_answer(patience)
        if self._process is not None:
            try:
                return self._wait_for_answer(self._settings.connect_timeout)
            except NoServerError:
                self.stop()
        # Training and evaluation may both find the port free; only one may start the server.
        lock = Path(tempfile.gettempdir()) / f"carla-{os.getuid()}-{self._placement.port}.lock"
        with filelock.FileLock(lock):
            if _is_free(self._placement.port):
                self._start()
            return self._wait_for_answer(self._settings.server_timeout)

    def stop(self) -> None:
        """Ends the server if this object started it. Safe to repeat."""
        if self._process is not None:
            self._process.terminate()
            self._process.communicate()
        if self._log is not None:
            self._log.close()
        self._process = self._log = None

    def _start(self) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115  (lives as long as the server)
        self._process = subprocess.Popen(
            [sys.executable, "-I", supervisor.__file__, *self._command],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C is for the trainer, which then closes in good order
        )

    def _wait_for_answer(self, patience: float) -> carla.Client:
        deadline = time.monotonic() + patience
        while self._process is None or self._process.poll() is None:
            try:
                # A client whose connection failed never tries again, so each try has a new one.
                client = carla.Client(self._settings.host, self._placement.port, _CLIENT_THREADS)
                client.set_timeout(min(_PROBE_S, max(deadline - time.monotonic(), 0.5)))
                _check_versions(client.get_client_version(), client.get_server_version())
                return client
            except RuntimeError:
                if time.monotonic() >= deadline:
                    raise NoServerError(
                        f"No CARLA server answered at {self._placement.address} within "
                        f"{patience:g} s.{self._last_output()}"
                    ) from None
                time.sleep(_RETRY_PAUSE_S)
        raise NoServerError(
            f"The CARLA server `{' '.join(self._command)}` ended with status "
            f"{self._process.returncode}.{self._last_output()}"
        )

    def _last_output(self) -> str:
        if self._log is None:
            return ""
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES, 0))
        tail = self._log.read().decode(errors="replace").strip()
        return f" Its last output:\n{tail}" if tail else ""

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


def _check_versions(client: str, server: str) -> None:
    """A mismatch crashes later without a message. A build from source has no number to check."""
    ours, theirs = (re.match(r"\d+\.\d+\.\d+", version) for version in (client, server))
    if ours and theirs and ours[0] != theirs[0]:
        raise UserError(
            f"The CARLA server is version {server}, but the 'carla' package is {client}. Install "
            f"carla=={theirs[0]}, or the wheel in the server's PythonAPI/carla/dist folder."
        )
