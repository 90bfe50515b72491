"""One simulator, driven by requests. The same code serves every kind of pool."""

import logging
import os
import time
import traceback
from typing import Any

import gymnasium
import numpy as np

from interp_e2e_driving.collection.actors import Actor, WorkerPolicy
from interp_e2e_driving.collection.messages import (
    EpisodeSummary,
    Message,
    Piece,
    decode,
    encode,
    space_to_message,
)
from interp_e2e_driving.environments.factory import make_env
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.replay import FIRST, LAST, MID, OBSERVATION, Frames, PackedFrames
from interp_e2e_driving.utils.errors import UserError

logger = logging.getLogger(__name__)

WORKER_INDEX_VARIABLE = "TRAIN_EVAL_WORKER_INDEX"
GPU_VARIABLE = "TRAIN_EVAL_GPU"

# A played episode goes back in pieces. They are long enough to hide the round trip, and short
# enough that the trainer notices a hang, or a request to stop, in the middle of an episode.
PIECE_SECONDS = 0.25
_PIECE_FRAMES = 256


class Simulation:
    """Turns an environment's episodes into frames, and times it."""

    def __init__(self, env: gymnasium.Env) -> None:
        self.env = env
        self.times = {"steps": 0, "step_seconds": 0.0, "resets": 0, "reset_seconds": 0.0}
        self._observation: dict[str, np.ndarray] = {}
        self._actor: Actor | None = None
        self._return, self._length = 0.0, 0

    def reset(self, seed: int) -> Piece:
        started = time.perf_counter()
        self._observation, _ = self.env.reset(seed=seed)
        self.times["resets"] += 1
        self.times["reset_seconds"] += time.perf_counter() - started
        # With the environment's own seed, random actions would mirror its random numbers.
        self.env.action_space.seed(seed + 2**31)
        self._return, self._length = 0.0, 0
        space = self.env.action_space
        return self._piece(FIRST, np.zeros(space.shape or (), space.dtype), 0.0, 1.0, None)

    def step(self, action: Any) -> Piece:
        space = self.env.action_space
        action = np.array(action, space.dtype).reshape(space.shape or ())
        started = time.perf_counter()
        # The replay keeps the action as chosen, for PPO. `[()]` makes a discrete one a scalar.
        given = np.clip(action, space.low, space.high) if hasattr(space, "low") else action.copy()
        self._observation, reward, terminated, truncated, info = self.env.step(given[()])
        self.times["steps"] += 1
        self.times["step_seconds"] += time.perf_counter() - started
        if info.get("cut_off"):  # what comes with it was not simulated, so it is not kept
            return Piece(cut_off=True)
        self._return += float(reward)
        self._length += 1
        if not (terminated or truncated):
            return self._piece(MID, action, float(reward), 1.0, None)
        metrics = {name: float(value) for name, value in info.get("episode_metrics", {}).items()}
        summary = EpisodeSummary(self._return, self._length, metrics)
        return self._piece(LAST, action, float(reward), 0.0 if terminated else 1.0, summary)

    def play(self, policy: Message, seed: int | None) -> Piece:
        deadline = time.monotonic() + PIECE_SECONDS
        parts = []
        if seed is not None:
            self._actor = WorkerPolicy(**policy).build()
            parts.append(self.reset(seed).frames)
        assert self._actor is not None, "the first play request carries a seed"
        while True:
            last = self.step(self._actor(self._observation, self.env.action_space))
            parts.append(last.frames)
            if last.ends_episode or len(parts) >= _PIECE_FRAMES or time.monotonic() > deadline:
                break
        kept = [part for part in parts if part is not None]
        return Piece(PackedFrames.join(kept) if kept else None, None, last.summary, last.cut_off)

    def _piece(
        self,
        step_type: int,
        action: np.ndarray,
        reward: float,
        discount: float,
        summary: EpisodeSummary | None,
    ) -> Piece:
        # np.array copies: simulators reuse their buffers.
        frame: Frames = {OBSERVATION + k: np.array(v)[None] for k, v in self._observation.items()}
        frame["step_type"] = np.array([step_type], np.int32)
        frame["action"] = action[None]
        frame["reward"] = np.array([reward], np.float32)
        frame["discount"] = np.array([discount], np.float32)
        return Piece(PackedFrames.pack(frame), frame, summary)


class Worker:
    """Answers requests. A failure is an answer too, so the trainer can show the worker's error."""

    def __init__(self) -> None:
        self._simulation: Simulation | None = None

    def answer(self, request: Message) -> Message:
        arguments = dict(request)
        call = arguments.pop("call")
        try:
            if call == "start":
                return self._start(**arguments)
            if call == "close":
                return self._close()
            assert self._simulation is not None, "a worker is started first"
            piece = getattr(self._simulation, call)(**arguments)
            return {"piece": piece.to_message(), "times": dict(self._simulation.times)}
        except UserError as error:
            return {"user_error": str(error)}
        except Exception:
            return {"error": traceback.format_exc()}

    def _start(self, recipe: Message, index: int) -> Message:
        os.environ[WORKER_INDEX_VARIABLE] = str(index)
        if GPU_VARIABLE in os.environ:
            logger.info("Using GPU %s.", os.environ[GPU_VARIABLE])
        env = make_env(EnvRecipe(**recipe), index)
        self._simulation = Simulation(env)
        return {
            "observation_space": space_to_message(env.observation_space),
            "action_space": space_to_message(env.action_space),
        }

    def _close(self) -> Message:
        simulation, self._simulation = self._simulation, None
        if simulation is not None:
            simulation.env.close()
        return {}


class RemoteWorker(logging.Handler):
    """A worker that has a process to itself. It speaks bytes, and sends its log along."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._worker = Worker()
        self._records: list[tuple[str, int, str]] = []
        logging.getLogger().addHandler(self)
        logging.getLogger().setLevel(logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        self._records.append((record.name, record.levelno, self.format(record)))

    def answer(self, request: bytes) -> bytes:
        reply = self._worker.answer(decode(request))
        reply["log"], self._records = self._records, []
        return encode(reply)
