"""The child process that holds the CARLA client. `client_process` says why there is one."""

import contextlib
import os
import pickle
import re
import signal
import traceback
from multiprocessing.connection import Connection
from typing import Any

import carla

from interp_e2e_driving.environments.carla.client_process import ConnectionLostError
from interp_e2e_driving.environments.carla.placement import Placement
from interp_e2e_driving.environments.carla.session import Session
from interp_e2e_driving.environments.carla.towns import Town
from interp_e2e_driving.environments.driving.world import SpawnBlockedError
from interp_e2e_driving.utils.errors import RunError, UserError

_CLIENT_THREADS = 2  # the default is one for each core, in every worker


class Client:
    """The parent asks for `connect`, then `load`, then what a `Session` offers."""

    _client: carla.Client
    session: Session

    def connect(self, placement: Placement, timeout: float) -> bool:
        """Whether the server answers within `timeout` seconds."""
        try:
            # A client whose connection failed never tries again, so each try has a new one.
            self._client = carla.Client(placement.settings.host, placement.port, _CLIENT_THREADS)
            self._client.set_timeout(timeout)
            _check_versions(self._client.get_client_version(), self._client.get_server_version())
            self._client.get_world()  # a server whose game has hung still tells its version
        except RuntimeError:
            return False
        return True

    def load(self, placement: Placement, town: Town) -> None:
        """Gets the town onto the server."""
        self.session = Session(self._client, placement, town)

    def close(self) -> None:
        """Gives the server back."""
        if hasattr(self, "session"):
            self.session.close()


def serve(pipe: Connection) -> None:
    """Answers until the parent says goodbye or dies, and tidies the server in either case."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it would cut the tidying short
    client = Client()
    with contextlib.suppress(EOFError, OSError):
        while (request := pickle.loads(pipe.recv_bytes())) is not None:
            pipe.send_bytes(pickle.dumps(_answer(client, *request)))
    client.close()
    os._exit(0)  # the library's destructors would wait for a server that may be gone


def _answer(client: Client, method: str, arguments: tuple[Any, ...]) -> Any:
    try:
        return getattr(client if hasattr(client, method) else client.session, method)(*arguments)
    except (UserError, SpawnBlockedError) as error:
        return error
    except RuntimeError as error:  # the only kind that the library raises for its server
        return ConnectionLostError(str(error))
    except Exception:
        return RunError(f"The CARLA client failed:\n{traceback.format_exc()}")


def _check_versions(client: str, server: str) -> None:
    """A mismatch crashes later without a message. A build from source has no number to check."""
    ours, theirs = (re.match(r"\d+\.\d+\.\d+", version) for version in (client, server))
    if ours and theirs and ours[0] != theirs[0]:
        raise UserError(
            f"The CARLA server is version {server}, but the 'carla' package is {client}. Install "
            f"carla=={theirs[0]}, or the wheel in the server's PythonAPI/carla/dist folder. If "
            "there is none for this Python, see 'CARLA 0.9.15' in docs/carla.md."
        )
