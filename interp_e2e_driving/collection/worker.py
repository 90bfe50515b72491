"""One simulator, driven by requests. The same code serves every kind of pool."""

import contextlib
import logging
import os
import traceback
from multiprocessing.connection import Connection
from typing import Any

from interp_e2e_driving.collection.messages import Message, decode, encode, space_to_message
from interp_e2e_driving.collection.simulation import BatchSimulation, Simulation, SingleSimulation
from interp_e2e_driving.environments.factory import make_batch, make_env
from interp_e2e_driving.environments.recipe import GPU_VARIABLE, WORKER_INDEX_VARIABLE, EnvRecipe
from interp_e2e_driving.utils.errors import DivergedError, UserError

logger = logging.getLogger(__name__)

_OWN_IDS = "interp_e2e_driving.environments:"  # which users write without it


class Worker:
    """Answers requests. A failure is an answer too, so the trainer can show the worker's error."""

    def __init__(self, own_process: bool = False) -> None:
        self._own_process = own_process
        self._simulation: Simulation | None = None
        self._kwargs: dict[str, Any] = {}  # that the simulator was built with
        self._overrides = contextlib.ExitStack()

    def answer(self, request: Message) -> Message:
        arguments = dict(request)
        call = arguments.pop("call")
        try:
            if call in ("start", "warm_up", "override", "close"):
                return getattr(self, f"_{call}")(**arguments)
            return self._simulate(call, **arguments)
        except UserError as error:
            return {"user_error": str(error)}
        except DivergedError as error:
            return {"diverged": str(error)}
        except Exception:
            return {"error": traceback.format_exc()}

    def _start(self, recipe: Message, index: int) -> Message:
        os.environ[WORKER_INDEX_VARIABLE] = str(index)
        if GPU_VARIABLE in os.environ:
            logger.info("Using GPU %s.", os.environ[GPU_VARIABLE])
        wanted = EnvRecipe(**recipe)
        name = wanted.env_id.removeprefix(_OWN_IDS)
        self._kwargs = wanted.kwargs_of(index)
        if wanted.batch_size > 1:
            self._simulation = BatchSimulation(make_batch(wanted, index), name)
        else:
            self._simulation = SingleSimulation(make_env(wanted, index), name)
        env = self._simulation.env.unwrapped
        return {
            "warms_up": hasattr(env, "warm_up"),
            "changeable": list(getattr(env, "changeable", ())),
            "observation_space": space_to_message(self._simulation.observation_space),
            "action_space": space_to_message(self._simulation.action_space),
        }

    def _simulate(self, call: str, running: list[int] | None = None, **arguments: Any) -> Message:
        """Takes one of the calls that `messages.calls_for` makes."""
        assert self._simulation is not None, "a worker is started first"
        if running is not None:
            self._simulation.keep_only(running)
        pieces = [piece.to_message() for piece in getattr(self._simulation, call)(**arguments)]
        return {"pieces": pieces, "times": dict(self._simulation.times)}

    def _warm_up(self) -> Message:
        assert self._simulation is not None, "a worker is started first"
        self._simulation.env.unwrapped.warm_up()
        return {"pieces": [], "times": {}}

    def _override(self, kwargs: dict[str, Any]) -> Message:
        """Takes back the last override, and applies what `kwargs` changes in the first settings."""
        assert self._simulation is not None, "a worker is started first"
        self._overrides.close()
        if changes := {key: value for key, value in kwargs.items() if value != self._kwargs[key]}:
            env: Any = self._simulation.env.unwrapped
            self._overrides.enter_context(env.overridden(**changes))
        return {"pieces": [], "times": dict(self._simulation.times)}

    def _close(self) -> Message:
        simulation, self._simulation = self._simulation, None
        if simulation is None:
            return {}
        # Some simulators can only be stopped together with their process.
        last_call = getattr(simulation.env.unwrapped, "close_with_process", None)
        (last_call if self._own_process and last_call else simulation.env.close)()
        self._overrides.close()
        return {}


class RemoteWorker(logging.Handler):
    """A worker that has a process to itself. It speaks bytes, and sends its log along."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._worker = Worker(own_process=True)
        self._records: list[tuple[str, int, str]] = []
        logging.getLogger().addHandler(self)
        logging.getLogger().setLevel(logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        self._records.append((record.name, record.levelno, self.format(record)))

    def answer(self, request: bytes) -> bytes:
        reply = self._worker.answer(decode(request))
        reply["log"], self._records = self._records, []
        return encode(reply)


def serve(connection: Connection) -> None:
    """What a worker's subprocess runs."""
    worker = RemoteWorker()
    while True:
        connection.send_bytes(worker.answer(connection.recv_bytes()))
