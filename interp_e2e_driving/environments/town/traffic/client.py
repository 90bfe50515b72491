"""Starts a traffic process, talks to it, and ends it."""

import os
import socket
import subprocess
import sys
import tempfile
import weakref
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO

from interp_e2e_driving.environments.town.traffic.messages import Report
from interp_e2e_driving.utils.errors import RunError

_SERVER = "interp_e2e_driving.environments.town.traffic.server"
_ANSWER_WITHIN_S = 300.0


class TrafficProcess:
    """A plain subprocess: multiprocessing would run a user's unguarded script a second time."""

    def __init__(self, folder: Path) -> None:
        """`folder` holds the network, so that SUMO never has to parse its path."""
        ours, theirs = socket.socketpair()
        ours.setblocking(True)
        theirs.setblocking(True)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `_stop`)
        search_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", _SERVER, str(theirs.fileno()), str(os.getpid())],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # keeps the terminal's Ctrl-C away from it
            )
        self._connection = Connection(ours.detach())
        self._finalizer = weakref.finalize(
            self, _stop, self._process, self._connection, self._log, os.getpid()
        )

    @property
    def running(self) -> bool:
        return self._finalizer.alive and self._process.poll() is None

    def ask(self, request: bytes) -> Report:
        if not self._finalizer.alive:
            raise RunError("The town's traffic has stopped. Call reset() to start it again.")
        try:
            self._connection.send_bytes(request)
            if not self._connection.poll(_ANSWER_WITHIN_S):
                raise TimeoutError("no answer")
            return Report.from_bytes(self._connection.recv_bytes())
        except (EOFError, OSError) as error:
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().splitlines()[-3:]
            self.close()
            reason = " ".join(last_words) or str(error) or "it was killed"
            raise RunError(f"The town's traffic process (SUMO) stopped: {reason}") from None
        except BaseException:
            # After Ctrl-C, the unread answer would be taken for that of the next request.
            self.close()
            raise

    def close(self) -> None:
        self._finalizer()


def _stop(process: subprocess.Popen, connection: Connection, log: IO[bytes], owner: int) -> None:
    connection.close()
    log.close()
    if os.getpid() == owner:  # a forked copy of the program leaves the original's traffic alone
        process.kill()
        process.wait()
