"""Reads SUMO's vehicles and walkers in CARLA's frame."""

import cmath
import math
from dataclasses import dataclass
from typing import Any


@dataclass(eq=False)
class Actor:
    number: int
    length: float
    width: float
    style: int = 0
    front: complex = 0j  # SUMO's reference point, as of the latest step

    @property
    def name(self) -> str:
        return str(self.number)

    def locate(self, domain: Any) -> None:
        """`domain` is libsumo's `vehicle` or `person`."""
        x, y = domain.getPosition(self.name)
        self.front = complex(x, -y)

    def row(self, domain: Any) -> tuple[float, ...]:
        """The actor as `messages.Report` holds it."""
        yaw = math.remainder(math.radians(domain.getAngle(self.name) - 90), math.tau)
        centre = self.front - cmath.rect(self.length / 2, yaw)
        box = (centre.real, centre.imag, yaw, self.length / 2, self.width / 2)
        return (self.number, *box, domain.getSpeed(self.name), self.style)
