"""A set of workers that answer requests, and are replaced when they crash or hang."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Protocol

import gymnasium

from interp_e2e_driving.collection.links import Backend, InProcess, Link, Subprocesses
from interp_e2e_driving.collection.messages import (
    Message,
    Piece,
    calls_for,
    joined,
    space_from_message,
)
from interp_e2e_driving.collection.seeds import MAX_WORKERS
from interp_e2e_driving.collection.settings import PoolSettings
from interp_e2e_driving.collection.simulation import PIECE_SECONDS
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils.errors import DivergedError, RunError, UserError

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1  # how often a waiting caller can notice a request to stop
_CLOSE_SECONDS = 5.0


class PoolUser(Protocol):
    """Something that leaves episodes running in a pool between its calls."""

    def pause(self) -> None:
        """Stops using the pool from other threads."""

    def interrupt(self) -> None:
        """Gives up its running episodes."""


@dataclass
class _Slot:
    link: Link
    deadline: float | None = None  # set while an answer is due
    limit: str = "start_timeout_s"  # the setting behind the deadline
    answers: int = 0  # the first answer is to `start`
    cold: bool = False  # whether its simulator has a `warm_up`, and has not been used yet
    changeable: Collection[str] = ()  # the settings that its simulator can take as it runs
    times: dict[str, float] = field(default_factory=dict)
    unsent: dict[int, Message] = field(default_factory=dict)  # requests, by row of its batch
    calls: list[Message] = field(default_factory=list)  # that are left; the first is under way
    pieces: dict[int, list[Piece]] = field(default_factory=dict)  # so far, for each row that waits


class Pool:
    """Workers, numbered from 0, that each hold one simulator. Use it from one thread at a time.

    Requests go to environments: row r of worker w's batch is number w * batch_size + r. A batch
    moves as one, so all of its running episodes must get a request before the next `poll`.
    """

    observation_space: gymnasium.spaces.Dict
    action_space: gymnasium.Space

    def __init__(self, recipe: EnvRecipe, settings: PoolSettings, backend: Backend) -> None:
        self.settings = settings
        self.restarts: Counter[int] = Counter()  # by worker
        self.unread: set[str] = set()  # observations that nothing learns from, which may be NaN
        self.should_stop: Callable[[], bool] = lambda: False  # ends a wait for GPUs
        self._charged: Counter[int] = Counter()  # the restarts that count towards max_restarts
        self._recipe = recipe
        self._backend = backend
        self._slots: dict[int, _Slot] = {}
        self._layout: dict[str, Any] = {}
        self._user: PoolUser | None = None
        self._failure: Exception | None = None
        self._closed = False
        try:
            self._launch_all()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def batch_size(self) -> int:
        return self._recipe.batch_size

    @property
    def size(self) -> int:
        """How many environments there are."""
        return self.settings.size * self.batch_size

    @property
    def working(self) -> bool:
        return not (self._closed or self._failure)

    def claim(self, user: PoolUser | None) -> None:
        """Takes the workers over from their last user, and waits until they are idle."""
        if self._user is not None and self._user is not user:
            self._user.interrupt()
        self._user = user
        self.drain()

    def rebuild(self, recipe: EnvRecipe) -> None:
        """Gives the workers' places, GPU shares included, to simulators of another recipe.

        Those that can take other settings as they run are kept.
        """
        if recipe == self._recipe:
            return
        self.claim(None)
        before, self._recipe = self._recipe, recipe
        if self._can_override(before, recipe):
            for worker in self._slots:
                self._send(worker, {"call": "override", "kwargs": recipe.kwargs_of(worker)})
            self.drain()
        else:
            self._end_workers()
            if not self.settings.num_workers:
                self._backend = _without_ray(recipe, self.settings)
            self._launch_all()

    def warm_up(self) -> None:
        """Has unused simulators do their one-off work, while the caller goes on with its own."""
        for worker, slot in self._slots.items():
            if slot.cold and slot.deadline is None and not isinstance(self._backend, InProcess):
                slot.cold = False
                self._send(worker, {"call": "warm_up"})

    def is_busy(self, env: int) -> bool:
        worker, row = divmod(env, self.batch_size)
        slot = self._slots.get(worker)
        return slot is not None and (slot.deadline is not None or row in slot.unsent)

    def times(self, worker: int) -> dict[str, float]:
        """`steps`, `step_seconds`, `resets` and `reset_seconds` since the worker last started."""
        return self._slots[worker].times

    def submit(self, env: int, request: Message) -> None:
        """Gives an idle environment a request, without waiting for the answer."""
        self._require_working()
        worker, row = divmod(env, self.batch_size)
        self._slots[worker].unsent[row] = request
        if self.batch_size == 1:
            self._send_requests(worker)

    def poll(self) -> dict[int, Piece]:
        """Waits a moment for answers, and returns them by environment.

        A worker that failed answers with cut-off pieces, and stays busy until it is replaced.
        """
        self._require_working()
        for worker, slot in self._slots.items():
            if slot.unsent:
                self._send_requests(worker)
        busy = {worker: s.link for worker, s in self._slots.items() if s.deadline is not None}
        if not busy:
            return {}
        # Taken first, so that time which the trainer spends elsewhere counts against no worker.
        now = time.monotonic()
        ready = self._backend.ready(busy, _POLL_SECONDS)
        pieces: dict[int, Piece] = {}
        for worker, link in busy.items():
            slot = self._slots[worker]
            try:
                if worker in ready:
                    reply = link.receive()
                elif self._is_overdue(slot, now):
                    allowed_s = getattr(self.settings, slot.limit)
                    reply = {"error": f"It gave no answer within {allowed_s:g} s ({slot.limit})."}
                else:
                    continue
                answers = self._accept(worker, reply)
            except (UserError, RunError) as error:
                self._failure = error
                raise
            pieces |= {worker * self.batch_size + row: piece for row, piece in answers.items()}
        return pieces

    def drain(self) -> None:
        """Waits until every worker is idle, and discards their answers."""
        while self.working and any(s.deadline or s.unsent for s in self._slots.values()):
            self.poll()

    def close(self) -> None:
        """Lets the simulators close for a few seconds, then ends every process."""
        if self._closed:
            return
        if self._user is not None:
            self._user.pause()
        self._closed = True
        try:
            self._end_workers()
        finally:
            self._backend.close()

    def _can_override(self, before: EnvRecipe, after: EnvRecipe) -> bool:
        alike = replace(before, kwargs=after.kwargs) == after
        if not alike or before.kwargs.keys() != after.kwargs.keys():
            return False
        kept = [set(before.kwargs).difference(slot.changeable) for slot in self._slots.values()]
        return after.overridable or all(
            before.kwargs[name] == after.kwargs[name] for name in set().union(*kept)
        )

    def _end_workers(self) -> None:
        try:
            if not isinstance(self._backend, InProcess):
                self._ask_to_close()
        finally:
            while self._slots:
                self._slots.popitem()[1].link.kill()

    def _ask_to_close(self) -> None:
        deadline = time.monotonic() + _CLOSE_SECONDS
        links = {worker: slot.link for worker, slot in self._slots.items()}
        working = {worker for worker, slot in self._slots.items() if slot.deadline is not None}
        for worker in links.keys() - working:
            links[worker].send({"call": "close"})
        while links and time.monotonic() < deadline:
            for worker in self._backend.ready(links, _POLL_SECONDS):
                links[worker].receive()
                if worker in working:
                    working.remove(worker)
                    links[worker].send({"call": "close"})
                else:
                    del links[worker]

    def _require_working(self) -> None:
        if self._closed:
            raise RunError("The pool of workers is closed.")
        if self._failure is not None:
            raise self._failure

    def _launch_all(self) -> None:
        if not 1 <= self.size <= MAX_WORKERS:
            raise UserError(
                f"A pool holds 1 to {MAX_WORKERS} environments, not {self.settings.size} × "
                f"{self.batch_size}. Lower num_envs."
            )
        for worker in range(self.settings.size):
            self._launch(worker)
        self.drain()

    def _launch(self, worker: int) -> None:
        self._slots[worker] = _Slot(self._backend.launch(worker, self._recipe))
        self._send(worker, {"call": "start", "recipe": asdict(self._recipe), "index": worker})

    def _send_requests(self, worker: int) -> None:
        slot = self._slots[worker]
        slot.calls, slot.cold = calls_for(slot.unsent, self.unread), False
        slot.pieces, slot.unsent = {row: [] for row in slot.unsent}, {}
        self._send(worker, slot.calls[0])

    def _send(self, worker: int, message: Message) -> None:
        self._require_working()
        slot = self._slots[worker]
        slot.link.send(message)
        # A reset may have to bring a crashed server back, which takes as long as a start.
        slot.limit = "step_timeout_s" if message["call"] in ("step", "play") else "start_timeout_s"
        slot.deadline = time.monotonic() + getattr(self.settings, slot.limit) + PIECE_SECONDS

    def _is_overdue(self, slot: _Slot, now: float) -> bool:
        if not slot.answers and self._backend.is_queued(slot.link):
            if self.should_stop():
                raise RunError("The run was stopped while workers waited for GPUs.")
            slot.deadline = now + self.settings.start_timeout_s  # which has not begun to run
        return slot.deadline is not None and now > slot.deadline

    def _accept(self, worker: int, reply: Message) -> dict[int, Piece]:
        slot = self._slots[worker]
        slot.deadline = None
        for name, level, text in reply.get("log", ()):
            logging.getLogger(name).log(level, "Worker %d: %s", worker, text)
        if "diverged" in reply:
            raise DivergedError(reply["diverged"])
        # Settings that have worked are not to blame when a replacement cannot start.
        replacing = not slot.answers and self.restarts[worker] and self._layout
        if "user_error" in reply and not replacing:
            raise UserError(reply["user_error"])
        if error := reply.get("error", reply.get("user_error")):
            self._replace(worker, error.strip(), reply.get("node_lost", False))
            return {row: Piece(cut_off=True) for row in slot.pieces}
        slot.answers += 1
        if slot.answers == 1:
            self._adopt_spaces(worker, reply)
            slot.cold, slot.changeable = reply["warms_up"], reply["changeable"]
            return {}
        slot.times = reply["times"]
        rows = slot.calls.pop(0)["rows"] if slot.calls else []
        for row, piece in zip(rows, reply["pieces"], strict=True):
            slot.pieces[row].append(Piece.from_message(piece))
        if slot.calls:
            self._send(worker, slot.calls[0])
            return {}
        pieces, slot.pieces = slot.pieces, {}
        return {row: joined(parts) for row, parts in pieces.items()}

    def _replace(self, worker: int, error: str, node_lost: bool) -> None:
        self._slots.pop(worker).link.kill()
        if node_lost:  # no fault of the simulator's, and routine on preemptible machines
            logger.warning("Worker %d has lost its node, and starts again on another.", worker)
        else:
            self._charge_restart(worker, error)
        self.restarts[worker] += 1
        self._launch(worker)

    def _charge_restart(self, worker: int, error: str) -> None:
        budget = self.settings.max_restarts
        if self._charged[worker] >= budget:
            raise RunError(
                f"Worker {worker} failed, and has used its {budget} restarts (max_restarts). "
                f"Its error:\n{error}"
            )
        self._charged[worker] += 1
        logger.warning(
            "Worker %d failed; restart %d of %d. %s", worker, self._charged[worker], budget, error
        )

    def _adopt_spaces(self, worker: int, reply: Message) -> None:
        observations = space_from_message(reply["observation_space"])
        actions = space_from_message(reply["action_space"])
        layout = {key: (box.shape, box.dtype) for key, box in observations.items()}
        layout["the action"] = actions
        if not self._layout:
            self._layout, self.observation_space, self.action_space = layout, observations, actions
        differing = [k for k in {*layout, *self._layout} if layout.get(k) != self._layout.get(k)]
        if differing:
            raise UserError(
                f"Worker {worker} differs from the others in {', '.join(sorted(differing))}. "
                "Settings or wrappers per worker, or under eval/, must not change the "
                "observations' sizes or the actions."
            )


def open_pool(recipe: EnvRecipe, settings: PoolSettings) -> Pool:
    """Starts the workers in parallel, and returns once each has built its simulator."""
    if not settings.num_workers and (settings.envs_per_gpu or settings.ray_address):
        logger.warning("envs_per_gpu and ray_address have no effect while num_workers is 0.")
    if not settings.num_workers:
        return Pool(recipe, settings, _without_ray(recipe, settings))
    from interp_e2e_driving.collection.ray_backend import RayActors  # Ray is slow to import

    return Pool(recipe, settings, RayActors(settings))


def _without_ray(recipe: EnvRecipe, settings: PoolSettings) -> Backend:
    alone = settings.num_envs == 1 and not recipe.needs_child_process
    return InProcess() if alone else Subprocesses()
