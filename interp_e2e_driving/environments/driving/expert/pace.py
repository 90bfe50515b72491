"""How fast to drive: speeds along the course, and the acceleration that keeps to them."""

import math
from dataclasses import dataclass

import numpy as np

_RESPONSE_S = 0.4  # in which a wrong speed is to be put right
_CLOSE_ENOUGH_M = 1.0  # the ego does not start to move for less
_LEADER_BRAKING_MPS2 = 3.5


@dataclass(frozen=True)
class Manner:
    """How hard the ego is driven."""

    top_speed: float  # m/s
    acceleration: float  # m/s²
    cornering: float  # m/s² sideways


@dataclass(frozen=True)
class Halt:
    """Something to stay behind. Distances are those that the ego can still drive, in metres."""

    wish: float  # where it would like to stand
    limit: float  # where it has to
    speed: float = 0.0  # m/s at which the thing moves away


@dataclass(frozen=True)
class Pace:
    speed: float  # m/s, now
    braking: float  # m/s² that are comfortable
    full_braking: float
    hold_s: float  # for which an action lasts

    def can_stop(self, distance: float, braking: float = math.inf) -> bool:
        """Whether the ego can stand within `distance`, braking no harder than `braking`."""
        return self.speed**2 <= 2 * min(braking, self.full_braking) * distance

    def ceiling(self, manner: Manner, curvature: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """The squared speeds, a metre apart, from which each later bend and limit can be met."""
        bends = manner.cornering / np.maximum(np.abs(curvature), 1e-6)
        squares = np.minimum(np.minimum(limits, manner.top_speed) ** 2, bends)
        slope = 2 * self.braking * np.arange(len(squares))
        return np.minimum.accumulate((squares + slope)[::-1])[::-1] - slope

    def schedule(self, manner: Manner, ceiling: np.ndarray, halts: list[Halt]) -> np.ndarray:
        """(N + 1,) seconds: the ego is nearest to metre i between entries i and i + 1."""
        metres = np.arange(len(ceiling))
        for halt in halts:
            room = (halt.wish - metres).clip(0)
            ceiling = np.minimum(ceiling, halt.speed**2 + 2 * self.braking * room)
        slope = 2 * manner.acceleration * metres
        squares = np.minimum.accumulate(np.append(self.speed**2, ceiling[1:]) - slope) + slope
        squares = np.maximum(squares, self.speed**2 - 2 * self.full_braking * metres)
        return _times(np.sqrt(squares.clip(0)))

    def emergency_schedule(self, count: int) -> np.ndarray:
        """The same for full braking."""
        return _times(np.sqrt((self.speed**2 - 2 * self.full_braking * np.arange(count)).clip(0)))

    def acceleration(
        self, manner: Manner, ceiling: np.ndarray, halts: list[Halt], prompt: bool = False
    ) -> float:
        """m/s² for the coming action. A `prompt` one keeps to the schedule, but is less smooth."""
        response = self.hold_s if prompt else max(self.hold_s, _RESPONSE_S)
        target = math.sqrt(np.interp(self.speed * response, np.arange(len(ceiling)), ceiling))
        free = max(min((target - self.speed) / response, manner.acceleration), -1.5 * self.braking)
        return min([free, *(self._approach(halt) for halt in halts)])

    def _approach(self, halt: Halt) -> float:
        response = max(self.hold_s, _RESPONSE_S)
        its_way = halt.speed**2 / (2 * _LEADER_BRAKING_MPS2)
        room = halt.wish + its_way - self.speed * response
        if self.speed < 0.1 and room < _CLOSE_ENOUGH_M:
            return -self.braking
        target = math.sqrt(2 * self.braking * max(room, 0.0))
        gentle = max((target - self.speed) / response, -1.3 * self.braking)
        if not target and self.speed < 1.0:
            gentle = -self.braking  # or it would roll ever more slowly, and never stand
        needed = self.speed**2 / (2 * max(halt.limit + its_way, 0.01))
        return min(gentle, -1.1 * needed) if needed > self.braking else gentle


def _times(speeds: np.ndarray) -> np.ndarray:
    spans = 2 / np.maximum(speeds[1:] + speeds[:-1], 1e-3)
    arrivals = spans.cumsum()
    return np.concatenate([[0], arrivals - spans / 2, arrivals[-1:]])
