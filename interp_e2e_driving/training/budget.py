"""When a run must stop: at its last step, at its time limit, or on a signal.

It also shares a time limit out, so that neither evaluating nor collecting leaves none to learn in.
"""

import logging
import math
import time
from collections import defaultdict
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from interp_e2e_driving.utils import console

_MARGIN = 1.3  # a trained model finds more to score than the untrained one that was timed
_SAVING_S = 12.0  # the last checkpoint, the export, the report, and closing down
_GRACE_S = 5.0
_PLAYING_SHARE = 0.2  # of the time, for the episodes of one evaluation before the last
_LEAST_PLAYING_S = 15.0
_EVALUATING_SHARE = 1 / 3  # of training's time so far, for all the evaluations within it
_LOG = logging.getLogger(__name__)


class OutOfTimeError(Exception):
    """Not one of an evaluation's episodes has ended in the time that it was given."""


@dataclass
class Budget:
    """Steps and time. `started` is a `time.time()`."""

    num_iterations: int
    limit_s: float | None
    started: float
    evaluation_s: float = 0.0  # the longest evaluation so far: as much is kept for the last one
    earlier_s: float = 0.0  # what earlier commands have used of the limit
    training_from_s: float | None = None
    interrupted_at: float | None = None  # the `time.monotonic()` of a signal
    collecting_from_s: float | None = None
    episodes: int | None = None  # how many of an evaluation's fit, once it is known that not all do
    playing_s: float = math.inf  # what the episodes of the evaluation under way may take
    evaluating_s: float = 0.0  # what the evaluations within training have taken
    spent_s: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by activity
    _cuts: dict[str, None] = field(default_factory=dict)

    @property
    def interrupted(self) -> bool:
        return self.interrupted_at is not None

    def overdue(self) -> bool:
        """Whether even an iteration that has begun must be given up."""
        return self.interrupted_at is not None and time.monotonic() > self.interrupted_at + _GRACE_S

    @property
    def used_s(self) -> float:
        return time.time() - self.started + self.earlier_s

    @property
    def left_s(self) -> float:
        return math.inf if self.limit_s is None else self.limit_s - self.used_s

    @property
    def _training_until_s(self) -> float:
        limit_s = math.inf if self.limit_s is None else self.limit_s
        return limit_s - _MARGIN * self.evaluation_s - _SAVING_S

    def fits_evaluation(self) -> bool:
        """Whether one that starts now would leave the last one its time."""
        return self.used_s + self.evaluation_s < self._training_until_s

    def affords_evaluation(self) -> bool:
        """Whether evaluations, however often they are due, have left training its share."""
        if self.limit_s is None or self.training_from_s is None:
            return True
        return self.evaluating_s <= _EVALUATING_SHARE * (self.used_s - self.training_from_s)

    def playing_allowance_s(self, first: bool) -> float:
        """For an evaluation before the last."""
        whole_s = self.left_s if first else self.limit_s or math.inf
        return max(_PLAYING_SHARE * whole_s, _LEAST_PLAYING_S)

    def progress(self, step: int) -> float:
        """The share of training that is done, by steps or by time, whichever is further."""
        share = step / self.num_iterations if self.num_iterations else 1.0
        if self.limit_s is not None:
            if self.training_from_s is None:
                self.training_from_s = self.used_s
            span = self._training_until_s - self.training_from_s
            share = max(share, (self.used_s - self.training_from_s) / span if span > 0 else 1.0)
        return min(share, 1.0)

    def ends_collection(self) -> bool:
        """The first collection shares evenly with training whatever is left when it starts."""
        if self.interrupted or self.limit_s is None:
            return self.interrupted
        used_s = self.used_s
        if self.collecting_from_s is None:
            self.collecting_from_s = used_s
        return used_s > (self.collecting_from_s + self._training_until_s) / 2

    def cut(self, what: str, details: str = "") -> None:
        """Says now, and again in `account`, what the time limit has cost. Repeats are ignored."""
        if what not in self._cuts:
            self._cuts[what] = None
            _LOG.warning("To keep to the time limit, %s.%s", what, details and f" {details}")

    def account(self) -> None:
        """Says where a limited run's time has gone."""
        if self.limit_s is None:
            return
        parts = ", ".join(f"{name} {s / 60:.1f}" for name, s in self.spent_s.items())
        text = f"Minutes, with a limit of {self.limit_s / 60:g}: {parts}."
        if self._cuts:
            cuts = "; ".join(self._cuts)
            _LOG.warning("%s To keep to it, %s. Raise train_eval.time_limit_minutes.", text, cuts)
        else:
            _LOG.info("%s", text)

    def catching_signals(self) -> AbstractContextManager[None]:
        """The first Ctrl-C or SIGTERM sets `interrupted`; a second one acts at once."""
        return console.catching_signals(lambda: setattr(self, "interrupted_at", time.monotonic()))
