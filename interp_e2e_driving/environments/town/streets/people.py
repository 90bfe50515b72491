"""Pedestrians, cyclists, and parked two-wheelers as parts.

A figure faces along x and is centred on its box. A phase is how far it is through two steps, or
through a turn of the pedals, in radians.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from interp_e2e_driving.environments.town.streets import parts
from interp_e2e_driving.environments.town.streets.parts import GLASS, RUBBER, Material
from interp_e2e_driving.environments.town.streets.sizes import (
    PERSON_WIDTH,
    draw_cyclist_size,
    draw_pedestrian_size,
)
from interp_e2e_driving.environments.town.streets.sketch import Point, Sketch
from interp_e2e_driving.environments.town.streets.vehicles import draw_paint

__all__ = [
    "Cyclist",
    "Pedestrian",
    "cyclist",
    "draw_cyclist_size",
    "draw_pedestrian_size",
    "parked_bicycle",
    "parked_scooter",
    "pedestrian",
]

_METAL = Material(reflectance=0.25, colour=(0.45, 0.46, 0.48))
# A wheel is a disc that stops as many rays as its tyre, rim and spokes would.
_SPOKED_WHEEL = Material(reflectance=0.15, passes=0.76, roughness=0.01, colour=(0.12, 0.12, 0.12))
_SKINS = ((0.8, 0.62, 0.52), (0.66, 0.47, 0.35), (0.36, 0.24, 0.17))
_BICYCLE_M = 1.76  # the length at which the measures below hold


class _Clothes(NamedTuple):
    top: Material
    trousers: Material
    skin: Material
    girth: float  # 1 is a slim build in light clothes


def pedestrian(
    rng: np.random.Generator, length: float, width: float, phase: float | None = None
) -> np.ndarray:
    """The parts of someone who walks, or who stands if there is no `phase`."""
    return Pedestrian(rng, length, width).at(phase)


def cyclist(
    rng: np.random.Generator, length: float, width: float, phase: float = 0.0
) -> np.ndarray:
    """The parts of a bicycle and its rider."""
    return Cyclist(rng, length, width).at(phase)


class Pedestrian:
    """One person, whose height follows from the box's width and whose stride fills its length."""

    def __init__(self, rng: np.random.Generator, length: float, width: float) -> None:
        self._rng, sketch = rng, Sketch(rng)
        between = sketch.between
        height = self._height = min(max(width / PERSON_WIDTH, 1.0), 2.0)
        clothes = self._clothes = _draw_clothes(sketch)
        self._reach = min(max(length / 2 - 0.07 * height, 0.05), 0.22 * height)  # of a foot
        self.cycle_m = 4.6 * self._reach  # walked in two steps
        self._stance, self._swing = between(-0.07, 0.07), between(0.2, 0.8)
        self._bent = [between(0.9, 2.0) if sketch.chance(0.22) else 0.2 for _ in range(2)]
        self._stoop = height * between(-0.005, 0.05)
        hip, neck = (0.0, 0.0, 0.52 * height), (self._stoop, 0.0, 0.85 * height)
        _trunk(sketch, hip, neck, height, clothes)
        if sketch.chance(0.25):  # a long coat or a skirt
            hem, radius = height * between(0.25, 0.42), 0.115 * height * clothes.girth
            sketch.rod((0, 0, hem), (0, 0, 0.62 * height), radius, clothes.top, taper=0.75)
        self._carry(sketch)
        self._body = sketch.table()

    def at(self, phase: float | None) -> np.ndarray:
        """The parts at a phase of the walk, or standing. Draws no random numbers."""
        sketch, height, clothes = Sketch(self._rng), self._height, self._clothes
        for side, bent in zip((-1, 1), self._bent, strict=True):
            ahead, lift = side * self._stance, 0.0
            if phase is not None:
                ahead = side * self._reach * math.sin(phase)
                lift = 0.07 * height * max(side * math.cos(phase), 0.0)
            y = side * 0.055 * height
            knee = (0.55 * ahead + 0.02 + lift, y, 0.285 * height + lift / 3)
            _leg(sketch, (0.0, y, 0.52 * height), knee, (ahead, y, 0.05 + lift), height, clothes)
            y = side * height * (0.085 + 0.04 * clothes.girth)
            swing = -self._swing * ahead / (0.35 * height) if bent < 0.5 else 0.0
            shoulder = (self._stoop * 0.8, y * 0.9, 0.81 * height)
            elbow = _hanging(shoulder, y * 1.1, 0.18 * height, swing - 0.08)
            _arm(
                sketch,
                shoulder,
                elbow,
                _hanging(elbow, y, 0.2 * height, swing + bent),
                height,
                clothes,
            )
        return parts.join([self._body, sketch.table()])

    def _carry(self, sketch: Sketch) -> None:
        """Bags, and now and then an umbrella, a case or a pram, which the box does not hold."""
        between, height, side = sketch.between, self._height, sketch.one_of((-1, 1))
        stuff = _draw_cloth(sketch)
        if sketch.chance(0.2):
            sketch.ellipsoid(
                (-0.11 * height, 0, 0.7 * height), (between(0.08, 0.14), 0.16, 0.23), stuff
            )
        if sketch.chance(0.25):
            centre = (between(-0.1, 0.05), side * 0.16 * height, height * between(0.25, 0.55))
            sketch.ellipsoid(centre, (between(0.12, 0.22), 0.08, between(0.12, 0.2)), stuff)
        if height < 1.5:
            return
        if sketch.chance(0.03):
            sketch.ellipsoid((0.1, side * 0.1, height + 0.12), (0.48, 0.48, 0.12), stuff)
            sketch.rod((0.2, side * 0.1, 0.7 * height), (0.1, side * 0.1, height), 0.01, _METAL)
        elif sketch.chance(0.025):
            sketch.box((0.6, 1.3), (0.35, between(0.7, 1.0)), 0.23, stuff, corner=0.12, bevel=0.1)
            sketch.rod((0.38, 0.22, 1.02), (1.2, 0.25, 0.1), 0.015, _METAL, pair=True)
            for x in (0.65, 1.2):
                sketch.rod((x, 0.24, 0.12), (x, 0.28, 0.12), 0.12, RUBBER, pair=True)
            self._bent = [1.4, 1.4]
        elif sketch.chance(0.025):
            sketch.box((-0.8, -0.5), (0.04, 0.62), 0.19, stuff, y=side * 0.3, rakes=(0.2, -0.2, 0))


class Cyclist:
    """One rider on one bicycle, sitting anywhere from upright to a racer's crouch."""

    def __init__(self, rng: np.random.Generator, length: float, width: float) -> None:
        self._rng, sketch = rng, Sketch(rng)
        between = sketch.between
        scale = self._scale = length / _BICYCLE_M
        height = self._height = min(1.73 * scale * between(0.94, 1.06), 2.0)
        clothes = self._clothes = _draw_clothes(sketch)
        self.cycle_m = between(3.5, 6.0)  # ridden in a turn of the pedals
        lean = between(0.08, 0.6) if sketch.chance(0.6) else between(0.6, 1.1)
        saddle = height * between(0.47, 0.55)
        grip = (0.36 * scale + 0.12 * lean, width / 2 - 0.03, saddle + 0.18 - 0.27 * lean)
        _bicycle(sketch, scale, saddle, grip)
        hip = self._hip = (-0.28 * scale, 0.0, saddle + 0.07)
        back = 0.32 * height
        neck = (hip[0] + back * math.sin(lean), 0.0, hip[2] + back * math.cos(lean))
        _trunk(sketch, hip, neck, height, clothes)
        for side in (-1, 1):
            shoulder = (neck[0] - 0.02, side * 0.11 * height, neck[2] - 0.07)
            hand = (grip[0], side * grip[1], grip[2])
            elbow = _joint(shoulder, hand, 0.19 * height, forwards=False)
            _arm(sketch, shoulder, elbow, hand, height, clothes)
        if sketch.chance(0.3):
            centre = ((hip[0] + neck[0]) / 2 - 0.14, 0.0, neck[2] - 0.2 + 0.2 * lean)
            sketch.ellipsoid(centre, (0.12, 0.16, 0.22), _draw_cloth(sketch), pitch=-lean)
        self._body = sketch.table()

    def at(self, phase: float | None) -> np.ndarray:
        """The parts at a phase of the pedals, or with a foot down. Draws no random numbers."""
        sketch, scale, height = Sketch(self._rng), self._scale, self._height
        for side in (-1, 1):
            crank, angle = side * 0.17 * scale, phase or 0.0
            x, z = crank * math.cos(angle) - 0.12 * scale, 0.36 * scale - crank * math.sin(angle)
            foot = (-0.15, 0.28, 0.06) if phase is None and side > 0 else (x, side * 0.13, z)
            hip = (self._hip[0], side * 0.09, self._hip[2])
            knee = _joint(hip, foot, 0.25 * height, forwards=True)
            _leg(sketch, hip, knee, foot, height, self._clothes)
        return parts.join([self._body, sketch.table()])


def parked_bicycle(rng: np.random.Generator) -> np.ndarray:
    """A bicycle that nobody rides, about 1.8 m long and 0.6 m wide."""
    sketch, (length, width) = Sketch(rng), draw_cyclist_size(rng)
    scale = length / _BICYCLE_M
    grip = (0.4 * scale, width / 2, scale * sketch.between(0.9, 1.12))
    _bicycle(sketch, scale, scale * sketch.between(0.85, 1.02), grip)
    return sketch.table()


def parked_scooter(rng: np.random.Generator) -> np.ndarray:
    """A scooter or a motorcycle that nobody rides, up to 2.2 m long and 0.75 m wide."""
    sketch = Sketch(rng)
    between, paint = sketch.between, draw_paint(sketch)
    end, seat = between(0.85, 1.1), between(0.74, 0.85)
    radius, bars = 0.28 * end, (end * 0.45, between(0.3, 0.37), between(1.0, 1.12))
    for x in (radius - end, end - radius):
        sketch.rod((x, -0.06, radius), (x, 0.06, radius), radius, RUBBER)
    sketch.ellipsoid((-0.45 * end, 0, seat - 0.22), (0.52 * end, 0.2, 0.2), paint)
    sketch.box((-0.8 * end, 0.0), (seat - 0.1, seat), 0.15, RUBBER, corner=0.1, bevel=0.04)
    sketch.box((-0.3 * end, 0.45 * end), (0.16, 0.3), 0.2, _METAL)
    if end > 0.98:  # a motorcycle has its engine and tank where a scooter has room for feet
        sketch.ellipsoid((0.15 * end, 0, 0.62), (0.42, 0.22, 0.36), paint._replace(roughness=0.04))
    sketch.ellipsoid((0.55 * end, 0, 0.7), (0.14, between(0.14, 0.26), 0.4), paint, pitch=0.3)
    sketch.rod((bars[0], -bars[1], bars[2]), bars, 0.025, _METAL)
    if sketch.chance(0.35):
        sketch.box((bars[0], bars[0] + 0.15), (1.05, 1.4), 0.2, GLASS, rakes=(0.0, 0.13, 0.04))
    if sketch.chance(0.35):
        sketch.box((-end, 0.4 - end), (seat, seat + 0.3), 0.21, paint, corner=0.1, bevel=0.06)
    return sketch.table()


def _bicycle(sketch: Sketch, scale: float, saddle: float, grip: Point) -> None:
    radius, paint = 0.34 * scale, draw_paint(sketch)
    axle = _BICYCLE_M / 2 * scale - radius
    for x in (-axle, axle):
        sketch.rod((x, -0.02, radius), (x, 0.02, radius), radius, _SPOKED_WHEEL)
    rear, front, cranks = (
        (-axle, 0.0, radius),
        (axle, 0.0, radius),
        (-0.12 * scale, 0.0, 0.29 * scale),
    )
    seat, stem = (-0.3 * scale, 0.0, saddle), (grip[0], 0.0, grip[2])
    collar, head = (-0.25 * scale, 0.0, 0.78 * scale), (0.4 * scale, 0.0, 0.82 * scale)
    for start, end in (
        (rear, cranks),
        (rear, collar),
        (cranks, seat),
        (cranks, head),
        (collar, head),
        (front, stem),
    ):
        sketch.rod(start, end, 0.022, paint)  # a little stout, since a real ray has a width too
    sketch.rod((grip[0], -grip[1], grip[2]), grip, 0.018, _METAL)
    sketch.ellipsoid(seat, (0.14, 0.08, 0.035), RUBBER)
    if sketch.chance(0.6):  # a rack over a mudguard
        sketch.box(
            (-axle - 0.28 * scale, -0.35 * scale), (2 * radius, 2 * radius + 0.06), 0.06, _METAL
        )
    if sketch.chance(0.25):  # panniers, or a basket
        bottom = sketch.one_of((radius, 2 * radius + 0.05))
        along, heights = (-axle - 0.2, -axle + 0.15), (bottom, bottom + 0.3)
        sketch.box(along, heights, 0.2, _draw_cloth(sketch), corner=0.06)
    elif sketch.chance(0.12):
        sketch.box((axle - 0.05, axle + 0.22), (0.75 * scale, scale), 0.17, _draw_cloth(sketch))


def _draw_cloth(sketch: Sketch) -> Material:
    """Most cloth that looks dark is still fairly bright in a lidar's infrared."""
    reflectance = sketch.between(0.04, 0.12) if sketch.chance(0.15) else sketch.between(0.15, 0.6)
    return Material(reflectance, roughness=0.015, colour=draw_paint(sketch).colour)


def _draw_clothes(sketch: Sketch) -> _Clothes:
    skin = Material(0.3, roughness=0.01, colour=sketch.one_of(_SKINS))
    return _Clothes(_draw_cloth(sketch), _draw_cloth(sketch), skin, sketch.between(0.95, 1.5))


def _trunk(sketch: Sketch, hip: Point, neck: Point, height: float, clothes: _Clothes) -> None:
    """Hips, chest, shoulders and head."""
    ahead, up = neck[0] - hip[0], neck[2] - hip[2]
    depth, breadth = 0.068 * height * clothes.girth, height * (0.06 + 0.04 * clothes.girth)
    for share, halves, material in (
        (0.05, (depth, breadth, 0.1 * height), clothes.trousers),
        (0.48, (depth * 1.05, breadth, 0.18 * height), clothes.top),
        (0.78, (depth * 0.85, breadth * 1.2, 0.07 * height), clothes.top),
    ):
        centre = (hip[0] + share * ahead, 0.0, hip[2] + share * up)
        sketch.ellipsoid(centre, halves, material, pitch=-math.atan2(ahead, up))
    head = (neck[0] + 0.02 + 0.15 * ahead, 0.0, neck[2] + 0.15 * height - 0.13)
    sketch.ellipsoid(head, (0.105, 0.085, 0.13), clothes.skin)


def _leg(
    sketch: Sketch, hip: Point, knee: Point, ankle: Point, height: float, clothes: _Clothes
) -> None:
    radius = 0.052 * height * math.sqrt(clothes.girth)
    sketch.rod(hip, knee, radius, clothes.trousers, taper=0.75)
    sketch.rod(knee, ankle, radius * 0.75, clothes.trousers, taper=0.75)
    heel, toe = (ankle[0] - 0.06, *ankle[1:]), (ankle[0] + 0.1 * height, *ankle[1:])
    sketch.rod(heel, toe, 0.048, RUBBER, taper=0.7)


def _arm(
    sketch: Sketch, shoulder: Point, elbow: Point, hand: Point, height: float, clothes: _Clothes
) -> None:
    radius = 0.029 * height * clothes.girth
    sketch.rod(shoulder, elbow, radius, clothes.top, taper=0.9)
    sketch.rod(elbow, hand, radius * 0.9, clothes.top, taper=0.7)


def _hanging(start: Point, y: float, length: float, angle: float) -> Point:
    """The end of a limb that is swung forwards from straight down by `angle`."""
    return start[0] + length * math.sin(angle), y, start[2] - length * math.cos(angle)


def _joint(start: Sequence[float], end: Sequence[float], bone: float, forwards: bool) -> Point:
    """The knee or the elbow between two bones of one length."""
    x, y, z = ((a + b) / 2 for a, b in zip(start, end, strict=True))
    ahead, down = end[0] - start[0], start[2] - end[2]
    bend = math.sqrt(max(bone**2 / (ahead**2 + down**2) - 0.25, 0.0)) * (1 if forwards else -1)
    return x + bend * down, y, z + bend * ahead
