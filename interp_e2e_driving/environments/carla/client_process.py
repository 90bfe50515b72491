"""Runs the CARLA client in a child process.

The traffic manager is a thread of the client that catches no errors, so when a server dies the
client's whole process is aborted. A child can be replaced, and keeps the library's printing off
the terminal. Messages are pickled, over a pipe that only the two processes hold.
"""

import contextlib
import json
import multiprocessing
import subprocess
import sys
import tempfile
from typing import Any

from interp_e2e_driving.utils.output import last_output

_BOOT = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from interp_e2e_driving.environments.carla.client_main import serve; serve(int(sys.argv[2]))"
)
_START_UP_S = 60.0
_PARTING_S = 10.0


class ConnectionLostError(Exception):
    """The server, the connection or the client's process has failed."""


class ClientProcess:
    """Calls the methods of a `client_main.Client`, and raises what they raise."""

    def __init__(self) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115  (lives as long as the child)
        self._allowance = _START_UP_S
        with theirs:
            # The search path is passed on because users often add CARLA's egg to it by hand.
            path = json.dumps([str(entry) for entry in sys.path])
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, path, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the trainer, which closes in good order
            )

    def call(self, method: str, *arguments: Any, timeout: float) -> Any:
        """Raises `ConnectionLostError` if the child ends, or is silent for `timeout` seconds."""
        allowance, self._allowance = self._allowance, 0.0
        try:
            self._pipe.send((method, arguments))
            if not self._pipe.poll(timeout + allowance):
                raise TimeoutError
            answer = self._pipe.recv()
        except TimeoutError:
            self._process.kill()
            raise ConnectionLostError(f"the client hung for {timeout:g} s") from None
        except (EOFError, OSError):
            raise ConnectionLostError(f"the client ended.{last_output(self._log)}") from None
        except BaseException:
            self._pipe.close()  # the answer to an interrupted call would be taken for the next
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        """Lets the child tidy the server and end, or else kills it. Safe to repeat."""
        with contextlib.suppress(OSError):
            self._pipe.send(None)  # a forked copy of this process may hold the pipe open
        self._pipe.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_PARTING_S)
        self._process.kill()
        self._process.wait()
        self._log.close()
