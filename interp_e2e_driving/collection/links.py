"""How a pool reaches its workers without Ray: in this process, or in subprocesses."""

import contextlib
import multiprocessing.connection
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from interp_e2e_driving.collection.messages import Message, decode, encode
from interp_e2e_driving.collection.process_group import ProcessGroup
from interp_e2e_driving.collection.worker import Worker
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.output import output_tail


class Link(Protocol):
    """The line to one worker. It carries one request at a time."""

    def send(self, request: Message) -> None: ...

    def receive(self) -> Message:
        """The answer, once the link is ready. If the worker died, {"error": why}."""

    def kill(self) -> None: ...


class Backend(Protocol):
    """A place where workers run."""

    def launch(self, index: int) -> Link:
        """Starts a worker without waiting for it."""

    def ready(self, links: Mapping[int, Any], timeout_s: float) -> list[int]:
        """Waits until some of these workers have answered or died, and returns their indices."""

    def close(self) -> None: ...


class InProcessLink:
    """Does the work when the answer is asked for."""

    def __init__(self) -> None:
        self._worker = Worker()
        self._request: Message = {}

    def send(self, request: Message) -> None:
        self._request = request

    def receive(self) -> Message:
        return self._worker.answer(self._request)

    def kill(self) -> None:
        self._worker.answer({"call": "close"})


class InProcess:
    def launch(self, index: int) -> Link:
        return InProcessLink()

    def ready(self, links: Mapping[int, Any], timeout_s: float) -> list[int]:
        return list(links)

    def close(self) -> None:
        """Nothing outlasts the links."""


class SubprocessLink:
    """A worker in a child process, under `python` or else this interpreter."""

    def __init__(self, python: str | None) -> None:
        executable = sys.executable if python is None else _find_interpreter(python)
        # Another interpreter has its own libraries, and must not see ours.
        folders = sys.path if python is None else [os.getcwd()]
        program = Path(__file__).with_name("worker_main.py")
        self._python = python
        self._output = tempfile.TemporaryFile()  # noqa: SIM115  (closed in `kill`)
        self._group = ProcessGroup()
        self.connection, theirs = multiprocessing.connection.Pipe()
        with theirs:
            self._process = self._group.start(
                [executable, "-u", str(program), str(theirs.fileno()), *map(str, folders)],
                pass_fds=[theirs.fileno()],
                stdout=self._output,
                stderr=subprocess.STDOUT,
            )

    def send(self, request: Message) -> None:
        self._send_bytes(encode(request))

    def receive(self) -> Message:
        return decode(self._receive_bytes())

    def answer(self, request: bytes) -> bytes:
        """Sends and waits, without decoding."""
        self._send_bytes(request)
        return self._receive_bytes()

    def _send_bytes(self, request: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # `receive` reports the death
            self.connection.send_bytes(request)

    def _receive_bytes(self) -> bytes:
        try:
            return self.connection.recv_bytes()
        except (EOFError, OSError):
            return encode(self._explain_death())

    def kill(self) -> None:
        self._group.kill()
        self.connection.close()
        self._output.close()

    def _explain_death(self) -> Message:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=2)
        self._group.kill()
        status = self._process.returncode
        cause = (
            f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"status {status}"
        )
        output = output_tail(self._output)
        last_line = output.rpartition("\n")[2]
        if self._python is not None and last_line.startswith("ModuleNotFoundError"):
            return {
                "user_error": f"{self._python} cannot run a worker ({last_line}). "
                "Install numpy, gymnasium and zstandard for that interpreter."
            }
        return {"error": f"Its process ended with {cause}.\n{output}".strip()}


def _find_interpreter(python: str) -> str:
    found = shutil.which(os.path.expanduser(python))
    if found is None:
        raise UserError(
            f"There is no Python interpreter at {python!r}. "
            "Give the path of the simulator's own, such as '~/sim-env/bin/python'."
        )
    return found


class Subprocesses:
    def __init__(self, python: str | None) -> None:
        self._python = python

    def launch(self, index: int) -> Link:
        return SubprocessLink(self._python)

    def ready(self, links: Mapping[int, Any], timeout_s: float) -> list[int]:
        connections = [link.connection for link in links.values()]
        readable = multiprocessing.connection.wait(connections, timeout_s)
        return [index for index, link in links.items() if link.connection in readable]

    def close(self) -> None:
        """Nothing outlasts the links."""
