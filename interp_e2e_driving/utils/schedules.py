"""Values that change over a run, such as learning rates."""

from collections.abc import Callable
from dataclasses import dataclass

import gin

from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

# From the gradient step and the share of the run that is done (0..1) to a value.
Schedule = Callable[[int, float], float]


@gin.configurable
@dataclass(frozen=True)
class LinearSchedule:
    """`start_value` until `step_start`, then a straight line to `end_value` at `step_end`."""

    start_value: float  # up to `step_start`
    end_value: float  # from `step_end` on
    step_start: int = 0  # in iterations
    step_end: int = 100_000  # in iterations

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            checks.real(f"LinearSchedule.{name}", value, 0.0)
        if self.step_end <= self.step_start:
            raise UserError(
                f"LinearSchedule.step_end ({self.step_end}) must be above step_start "
                f"({self.step_start})."
            )

    def __call__(self, step: int, progress: float = 0.0) -> float:
        share = (step - self.step_start) / (self.step_end - self.step_start)
        return self.start_value + (self.end_value - self.start_value) * min(max(share, 0.0), 1.0)


@gin.configurable
@dataclass(frozen=True)
class AnnealedSchedule:
    """Warms up to `peak_value`, holds it, and falls to 0 over the last `decay_share` of the run.

    The run ends at its step count or its time limit, so the same file suits a faster machine.
    """

    peak_value: float  # the highest value
    warmup_steps: int = 50  # iterations until the peak
    decay_share: float = 0.7  # of the run, above 0 and up to 1

    def __post_init__(self) -> None:
        checks.real("AnnealedSchedule.peak_value", self.peak_value, 0.0)
        checks.real("AnnealedSchedule.warmup_steps", self.warmup_steps, 0.0)
        checks.real("AnnealedSchedule.decay_share", self.decay_share, 0.001, 1.0)

    def __call__(self, step: int, progress: float = 0.0) -> float:
        warm = min(1.0, (step + 1) / max(self.warmup_steps, 1))
        return self.peak_value * warm * min(1.0, max(0.0, 1 - progress) / self.decay_share)
