"""Runs an agent in a process of its own, so that nothing it does can harm more than its route."""

import pickle
import random
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.processes import ChildLostError, Service

_SEED_OFFSET = 2**31  # with the episode's own seed, an agent's numbers would mirror the world's


class AgentError(Exception):
    """The agent has raised, hung or died. The message says how, in words that follow its name."""


class AgentProcess:
    """`factory` is 'module:name'. It is called with `kwargs` before each route."""

    def __init__(
        self, factory: str, kwargs: Mapping[str, Any], log: Path, start_s: float, step_s: float
    ) -> None:
        self._factory, self._kwargs, self._log = factory, dict(kwargs), log
        self._start_s, self._step_s = start_s, step_s
        self._service: Service | None = None
        try:
            self.observations: tuple[str, ...] | None = self._launch()  # if it names its own
        except AgentError as error:
            self.close()
            raise UserError(f"While it was loaded, the agent {factory!r} {error}") from None
        except BaseException:
            self.close()
            raise

    def begin(self, seed: int, action_space: gymnasium.Space) -> None:
        """Builds the agent anew, with Python's, NumPy's and the space's generators seeded."""
        if self._service is None:
            self._launch()
        self._ask(self._start_s, "begin", self._kwargs, seed + _SEED_OFFSET, action_space)

    def act(self, observation: Mapping[str, np.ndarray], look_up: Callable[[str], Any]) -> Any:
        """The action. `look_up` gives an observation that the agent asks for besides, or None."""
        kind, value = self._ask(self._step_s, "act", dict(observation))
        while kind == "wants":
            kind, value = self._ask(self._step_s, "here", look_up(value))
        return value

    def close(self) -> None:
        service, self._service = self._service, None
        if service is not None:
            service.kill()

    def _launch(self) -> Any:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        self._service = Service(f"{__name__}:serve", log=self._log)
        kind, value = self._ask(self._start_s, "load", self._factory)
        if kind == "refused":
            raise UserError(value)
        return value

    def _ask(self, timeout_s: float, *request: Any) -> tuple[str, Any]:
        assert self._service is not None
        try:
            kind, value = pickle.loads(self._service.ask(pickle.dumps(request), timeout_s))
        except ChildLostError as error:
            self.close()
            raise AgentError(str(error)) from None
        if kind == "failed":
            raise AgentError(value)
        return kind, value


class _Observation(dict[str, np.ndarray]):
    """Fetches what it lacks by name, so that the results can say which truth an agent has read."""

    connection: Connection | None = None  # while the world still stands at this instant

    def __missing__(self, key: str) -> np.ndarray:
        if self.connection is not None:
            self.connection.send_bytes(pickle.dumps(("wants", key)))
            if (value := pickle.loads(self.connection.recv_bytes())[1]) is not None:
                return self.setdefault(key, value)
        raise KeyError(key)


class _Host:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def load(self, factory: str) -> tuple[str, Any]:
        try:
            self._factory = registry.load(factory, "--agent")
        except UserError as error:
            return "refused", str(error)
        names = getattr(self._factory, "observations", None)
        if names is not None:
            names = (names,) if isinstance(names, str) else tuple(names)
            names = names or ("speed",)  # the task must make one, and this one costs nothing
        return "loaded", names

    def begin(self, kwargs: dict[str, Any], seed: int, space: gymnasium.Space) -> tuple[str, Any]:
        random.seed(seed)
        np.random.seed(seed)
        space.seed(seed)
        self._space, self._agent = space, self._factory(**kwargs)
        if not callable(self._agent):
            return "failed", f"is {self._agent!r}, not a function of (observation, action_space)."
        return "begun", None

    def act(self, given: dict[str, np.ndarray]) -> tuple[str, Any]:
        observation, space = _Observation(given), self._space
        observation.connection = self._connection
        try:
            chosen = self._agent(observation, space)
        finally:
            del observation.connection
        try:
            action = np.asarray(chosen, np.float64).reshape(space.shape or ())
            if isinstance(space, gymnasium.spaces.Discrete):
                if float(action).is_integer() and space.contains(int(action)):
                    return "action", int(action)
            elif np.isfinite(action).all():
                return "action", action
        except (TypeError, ValueError):
            pass
        return "failed", f"chose {chosen!r}, which is no action in {space}."


def serve(connection: Connection) -> None:
    """What the agent's process runs."""
    host = _Host(connection)
    while True:
        method, *arguments = pickle.loads(connection.recv_bytes())
        try:
            answer = getattr(host, method)(*arguments)
        except Exception as error:
            traceback.print_exc()
            place = traceback.extract_tb(error.__traceback__)[-1]
            answer = "failed", f"raised {error!r} at {place.filename}, line {place.lineno}."
        connection.send_bytes(pickle.dumps(answer))
