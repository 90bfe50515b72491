"""Reads SUMO's vehicles and walkers in CARLA's frame."""

import cmath
import math
from dataclasses import dataclass
from typing import Any

_LEAP_M = 0.3
_CATCH_UP_SHARE = 0.1  # of the distance driven


@dataclass(eq=False)
class Actor:
    number: int
    length: float
    width: float
    style: int | None = None  # an index into VEHICLE_STYLES; None for a walker
    front: complex = 0j  # SUMO's reference point, as of the latest step
    _shown: tuple[int, complex] | None = None  # the step of the latest row, and `front` then
    _lead_m: float = 0.0  # by which SUMO's position is ahead of the one shown

    def __post_init__(self) -> None:
        self.name = str(self.number)

    def row(self, domain: Any, step: int, step_s: float) -> tuple[float, ...]:
        """The actor as `messages.Report` holds it. `domain` is libsumo's `vehicle` or `person`."""
        yaw = math.remainder(math.radians(domain.getAngle(self.name) - 90), math.tau)
        heading, speed = cmath.rect(1, yaw), domain.getSpeed(self.name)
        if self.style is not None:
            self._absorb_leap(step, heading, speed * step_s)
        centre = self.front - (self.length / 2 + self._lead_m) * heading
        box = (centre.real, centre.imag, yaw, self.length / 2, self.width / 2)
        return (self.number, *box, speed, self.style or 0)

    def _absorb_leap(self, step: int, heading: complex, driven_m: float) -> None:
        """Halfway through a lane change on a bend, SUMO leaps along the road by up to 2 m."""
        if self._shown is None or self._shown[0] != step - 1:
            self._lead_m = 0.0
        elif abs(leap := ((self.front - self._shown[1]) / heading).real - driven_m) > _LEAP_M:
            self._lead_m += leap
        else:
            caught_up = min(abs(self._lead_m), _CATCH_UP_SHARE * driven_m)
            self._lead_m -= math.copysign(caught_up, self._lead_m)
        self._shown = step, self.front


def locate(actors: dict[str, Actor], domain: Any) -> None:
    """Reads every actor's position."""
    position = domain.getPosition
    for name, actor in actors.items():
        x, y = position(name)
        actor.front = complex(x, -y)
