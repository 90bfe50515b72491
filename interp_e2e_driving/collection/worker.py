"""One simulator, driven by requests. The same code serves every kind of pool."""

import contextlib
import logging
import os
import time
import traceback
from typing import Any

import gymnasium

from interp_e2e_driving.collection.batch import BatchSimulation
from interp_e2e_driving.collection.messages import Message, Piece, decode, encode, space_to_message
from interp_e2e_driving.collection.track import PIECE_FRAMES, PIECE_SECONDS, Clocks, Track, joined
from interp_e2e_driving.environments.factory import make_batch, make_env
from interp_e2e_driving.environments.recipe import GPU_VARIABLE, WORKER_INDEX_VARIABLE, EnvRecipe
from interp_e2e_driving.utils.errors import UserError

logger = logging.getLogger(__name__)


class Simulation:
    """Answers the requests for a single environment, and times it."""

    def __init__(self, env: gymnasium.Env) -> None:
        self.env, self.times = env, Clocks()
        self._track = Track(env.action_space)

    def answer(self, requests: dict[int, Message]) -> dict[int, Piece]:
        arguments = dict(requests[0])
        return {0: getattr(self, arguments.pop("call"))(**arguments)}

    def reset(self, seed: int, policy: Message | None = None) -> Piece:
        started = time.perf_counter()
        observation, _ = self.env.reset(seed=seed)
        self.times.add("reset", 1, time.perf_counter() - started)
        return self._track.begin(observation, seed, policy)

    def step(self, action: Any) -> Piece:
        given = self._track.take(action)[()]  # `[()]` makes a discrete one a scalar
        started = time.perf_counter()
        observation, reward, terminated, truncated, info = self.env.step(given)
        self.times.add("step", 1, time.perf_counter() - started)
        if info.get("cut_off"):  # what comes with it was not simulated, so it is not kept
            return Piece(cut_off=True)
        metrics = info.get("episode_metrics", {})
        return self._track.advance(observation, float(reward), terminated, truncated, metrics)

    def play(self, policy: Message, seed: int | None) -> Piece:
        deadline = time.monotonic() + PIECE_SECONDS
        parts = [] if seed is None else [self.reset(seed, policy)]
        while True:
            parts.append(self.step(self._track.choose()))
            if parts[-1].ends_episode or len(parts) >= PIECE_FRAMES or time.monotonic() > deadline:
                return joined(parts)


class Worker:
    """Answers requests. A failure is an answer too, so the trainer can show the worker's error."""

    def __init__(self, own_process: bool = False) -> None:
        self._own_process = own_process
        self._simulation: Simulation | BatchSimulation | None = None
        self._kwargs: dict[str, Any] = {}  # that the simulator was built with
        self._overrides = contextlib.ExitStack()

    def answer(self, request: Message) -> Message:
        arguments = dict(request)
        calls: dict[str, Any] = {
            "start": self._start,
            "simulate": self._simulate,
            "override": self._override,
            "close": self._close,
        }
        try:
            return calls[arguments.pop("call")](**arguments)
        except UserError as error:
            return {"user_error": str(error)}
        except Exception:
            return {"error": traceback.format_exc()}

    def _start(self, recipe: Message, index: int) -> Message:
        os.environ[WORKER_INDEX_VARIABLE] = str(index)
        if GPU_VARIABLE in os.environ:
            logger.info("Using GPU %s.", os.environ[GPU_VARIABLE])
        plan = EnvRecipe(**recipe)
        self._kwargs = plan.kwargs_of(index)
        if plan.batch_size > 1:
            batch = make_batch(plan, index)
            self._simulation = BatchSimulation(batch)
            observations, actions = batch.single_observation_space, batch.single_action_space
        else:
            env = make_env(plan, index)
            self._simulation = Simulation(env)
            observations, actions = env.observation_space, env.action_space
        return {
            "observation_space": space_to_message(observations),
            "action_space": space_to_message(actions),
        }

    def _simulate(self, rows: list[int], requests: list[Message]) -> Message:
        assert self._simulation is not None, "a worker is started first"
        pieces = self._simulation.answer(dict(zip(rows, requests, strict=True)))
        answers = [pieces[row].to_message() for row in rows]
        return {"pieces": answers, "times": dict(self._simulation.times)}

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
