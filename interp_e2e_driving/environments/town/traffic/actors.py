"""Reads SUMO's vehicles and walkers as boxes in CARLA's frame."""

import cmath
import math
from collections.abc import Mapping
from typing import Any

import libsumo

from interp_e2e_driving.environments.town.traffic.roads import Roads, metre_points

_LEAP_M = 0.3
_CATCH_UP_SHARE = 0.1  # of the distance driven
_TURN_RADIUS_M = 3.0
_TAIL_SWING_M = 0.5  # that fits in a lane


class Actor:
    """A walker, and what a vehicle has in common with one."""

    def __init__(self, number: int, length: float, width: float) -> None:
        self.number, self.name, self.length, self.width = number, str(number), length, width
        self.front = 0j  # SUMO's reference point, as of the latest step

    def row(self, step: int) -> tuple[float, ...]:
        """The actor as `messages.Report` holds it."""
        yaw = _yaw(libsumo.person.getAngle(self.name))
        return self._row(self.front, yaw, libsumo.person.getSpeed(self.name), 0)

    def _row(self, front: complex, yaw: float, speed: float, style: int) -> tuple[float, ...]:
        centre = front - cmath.rect(self.length / 2, yaw)
        box = (centre.real, centre.imag, yaw, self.length / 2, self.width / 2)
        return (self.number, *box, speed, style)


class Vehicle(Actor):
    """Hides the flaws of SUMO's lane changes, which sensors would see."""

    def __init__(
        self, number: int, size: tuple[float, float], style: int, roads: Roads, step_s: float
    ) -> None:
        super().__init__(number, *size)
        self.style, self._roads, self._step_s = style, roads, step_s
        self._shown_step, self._shown_front, self._shown_yaw = -2, 0j, 0.0  # in the latest row
        self._lead_m = 0.0  # by which SUMO's position is ahead of the one shown
        self._askew = False

    def row(self, step: int) -> tuple[float, ...]:
        yaw, speed = _yaw(libsumo.vehicle.getAngle(self.name)), libsumo.vehicle.getSpeed(self.name)
        in_view_before = self._shown_step == step - 1
        aside = libsumo.vehicle.getLateralLanePosition(self.name)
        if aside or self._askew or not in_view_before:
            yaw = self._tuck_tail_in(yaw, abs(aside))
        if in_view_before:
            driven_m = speed * self._step_s
            yaw = self._turn_towards(yaw, driven_m)
            self._absorb_leap(cmath.rect(1, yaw), driven_m)
        self._shown_step, self._shown_front, self._shown_yaw = step, self.front, yaw
        return self._row(self.front - cmath.rect(self._lead_m, yaw), yaw, speed, self.style)

    def _turn_towards(self, yaw: float, driven_m: float) -> float:
        """A vehicle turns only as it rolls."""
        turn, limit = math.remainder(yaw - self._shown_yaw, math.tau), driven_m / _TURN_RADIUS_M
        return math.remainder(self._shown_yaw + min(max(turn, -limit), limit), math.tau)

    def _tuck_tail_in(self, yaw: float, aside_m: float) -> float:
        """After a slow change, SUMO leaves the tail in the old lane but lets others drive there."""
        points = metre_points(self._roads.lanes[libsumo.vehicle.getLaneID(self.name)])
        front = min(round(libsumo.vehicle.getLanePosition(self.name)), len(points) - 1)
        rear = front - round(self.length)
        if rear < 0:
            return yaw
        along = cmath.phase(points[front] - points[rear])
        skew = math.remainder(yaw - along, math.tau)
        limit = (_TAIL_SWING_M + aside_m) / self.length
        self._askew = aside_m > 0 or abs(skew) > limit
        return math.remainder(along + min(max(skew, -limit), limit), math.tau)

    def _absorb_leap(self, heading: complex, driven_m: float) -> None:
        """Halfway through a change on a bend, SUMO leaps along the road by up to 2 m."""
        leap = ((self.front - self._shown_front) / heading).real - driven_m
        if abs(leap) > _LEAP_M:
            self._lead_m += leap
        elif self._lead_m:
            caught_up = min(abs(self._lead_m), _CATCH_UP_SHARE * driven_m)
            self._lead_m -= math.copysign(caught_up, self._lead_m)


def locate(actors: Mapping[str, Actor], domain: Any) -> None:
    """Reads every actor's position. `domain` is libsumo's `vehicle` or `person`."""
    position = domain.getPosition
    for name, actor in actors.items():
        x, y = position(name)
        actor.front = complex(x, -y)


def _yaw(degrees_from_north: float) -> float:
    return math.remainder(math.radians(degrees_from_north - 90), math.tau)
