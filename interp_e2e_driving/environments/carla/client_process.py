"""Runs the CARLA client in a child process.

The traffic manager is a thread of the client that catches no errors, so when a server dies the
client's whole process is aborted. A child can be replaced, and keeps the library's printing off
the terminal. Messages are pickled, over a pipe that only the two processes hold.
"""

import pickle
from typing import Any

from interp_e2e_driving.utils.processes import ChildLostError, Service

_START_UP_S = 60.0
_PARTING_S = 10


class ConnectionLostError(Exception):
    """The server, the connection or the client's process has failed."""


class ClientProcess(Service):
    """Calls the methods of a `client_main.Client`, and raises what they raise."""

    without = "gym"

    def __init__(self) -> None:
        super().__init__(f"{__package__}.client_main:serve", grace_s=_PARTING_S)
        self._allowance = _START_UP_S

    def call(self, method: str, *arguments: Any, timeout: float) -> Any:
        """Raises `ConnectionLostError` if the child ends, or is silent for `timeout` seconds."""
        allowance, self._allowance = self._allowance, 0.0
        try:
            answer = pickle.loads(self.ask(pickle.dumps((method, arguments)), timeout + allowance))
        except ChildLostError as error:
            raise ConnectionLostError(f"the client {error}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        """Lets the child tidy the server and end, or else kills it. Safe to repeat."""
        self.send(pickle.dumps(None))  # a forked copy of this process may hold the pipe open
        self.stop()
