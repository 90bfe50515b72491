"""When a run must stop: at its last step, at its time limit, or on a signal."""

import math
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass

from interp_e2e_driving.utils import console

_MARGIN = 1.3  # a trained model finds more to score than the untrained one that was timed
_SAVING_S = 12.0  # the last checkpoint, the export, the report, and closing down
_GRACE_S = 5.0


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
        """The first collection may take half of a time limit, so that some is left to learn in."""
        return self.interrupted or (self.limit_s is not None and self.used_s > self.limit_s / 2)

    def catching_signals(self) -> AbstractContextManager[None]:
        """The first Ctrl-C or SIGTERM sets `interrupted`; a second one acts at once."""
        return console.catching_signals(lambda: setattr(self, "interrupted_at", time.monotonic()))
