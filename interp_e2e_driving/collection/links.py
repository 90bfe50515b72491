"""How a pool reaches its workers without Ray: in this process, or in subprocesses."""

import abc
import multiprocessing.connection
import os
import shutil
from collections.abc import Mapping
from typing import Any, Protocol

from interp_e2e_driving.collection.messages import Message, decode, encode
from interp_e2e_driving.collection.worker import Worker
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.processes import ChildLostError, Service


class Link(Protocol):
    """The line to one worker. It carries one request at a time."""

    def send(self, request: Message) -> None: ...

    def receive(self) -> Message:
        """The answer, once the link is ready. If the worker died, {"error": why}."""

    def kill(self) -> None: ...


class Backend(abc.ABC):
    """A place where workers run."""

    @abc.abstractmethod
    def launch(self, index: int, recipe: EnvRecipe) -> Link:
        """Starts a worker without waiting for it."""

    @abc.abstractmethod
    def ready(self, links: Mapping[int, Any], timeout_s: float) -> list[int]:
        """Waits until some of these workers have answered or died, and returns their indices."""

    def is_queued(self, link: Any) -> bool:
        """Whether the worker still waits for a place. Raises RunError once that is hopeless."""
        return False

    def close(self) -> None:
        """Frees what outlasts the links."""


class InProcess(Backend):
    """The place of one worker, and the link to it. It works when the answer is asked for."""

    def launch(self, index: int, recipe: EnvRecipe) -> Link:
        self._worker = Worker()
        return self

    def ready(self, links: Mapping[int, Any], timeout_s: float) -> list[int]:
        return list(links)

    def send(self, request: Message) -> None:
        self._request = request

    def receive(self) -> Message:
        return self._worker.answer(self._request)

    def kill(self) -> None:
        self._worker.answer({"call": "close"})


class SubprocessLink:
    """A worker in a child process, under `python` or else this interpreter."""

    def __init__(self, python: str | None) -> None:
        self._python = python
        found = python and shutil.which(os.path.expanduser(python))
        if python is not None and not found:
            raise UserError(
                f"There is no Python interpreter at {python!r}. "
                "Give the path of the simulator's own, such as '~/sim-env/bin/python'."
            )
        self.service = Service(f"{Worker.__module__}:serve", found)

    def send(self, request: Message) -> None:
        self.service.send(encode(request))

    def receive(self) -> Message:
        return decode(self._receive_bytes())

    def answer(self, request: bytes) -> bytes:
        """Sends and waits, without decoding."""
        self.service.send(request)
        return self._receive_bytes()

    def kill(self) -> None:
        self.service.kill()

    def _receive_bytes(self) -> bytes:
        try:
            return self.service.receive()
        except ChildLostError as error:
            last_line = str(error).rpartition("\n")[2]
            if self._python is None or not last_line.startswith("ModuleNotFoundError"):
                return encode({"error": f"Its process {error}"})
            fix = "Install numpy, gymnasium and zstandard for that interpreter."
            cause = f"{self._python} cannot run a worker ({last_line})."
            return encode({"user_error": f"{cause} {fix}"})


class Subprocesses(Backend):
    def launch(self, index: int, recipe: EnvRecipe) -> Link:
        return SubprocessLink(recipe.python)

    def ready(self, links: Mapping[int, Any], timeout_s: float) -> list[int]:
        indices = {link.service.connection: index for index, link in links.items()}
        return [indices[found] for found in multiprocessing.connection.wait(indices, timeout_s)]
