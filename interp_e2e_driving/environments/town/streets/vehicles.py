"""Cars, vans, lorries and buses as parts, each different from the last.

A vehicle faces along x and is centred on its box. The body fills the box but for the few
centimetres that people leave when they draw one. Only mirrors and loads on the roof stand out.
"""

import functools
from typing import NamedTuple

import numpy as np

from interp_e2e_driving.environments.town.streets.parts import GLASS, RUBBER, Material
from interp_e2e_driving.environments.town.streets.sizes import Size, draw_vehicle_size
from interp_e2e_driving.environments.town.streets.sketch import Sketch

__all__ = ["Size", "draw_paint", "draw_vehicle_size", "vehicle"]

_PLATE = Material(reflectance=1.0, colour=(0.9, 0.9, 0.85))
_TRIM = Material(reflectance=0.07, roughness=0.01, colour=(0.09, 0.09, 0.1))
_CHASSIS = Material(reflectance=0.1, roughness=0.06, colour=(0.1, 0.1, 0.1))
_ARCH = Material(reflectance=0.004, colour=(0.02, 0.02, 0.02))  # the gap around a wheel
_HUB = Material(reflectance=0.3, roughness=0.02, colour=(0.55, 0.56, 0.58))
_HEAD = Material(reflectance=0.25, colour=(0.6, 0.45, 0.36))
# Head and tail lamps, off and on. The camera takes a colour beyond white for a lamp that is lit.
_LAMPS = (
    (
        Material(0.6, roughness=0.03, colour=(0.8, 0.8, 0.78)),
        Material(0.9, colour=(0.6, 0.05, 0.05)),
    ),
    (
        Material(0.6, roughness=0.03, colour=(1.2, 1.2, 1.05)),
        Material(0.9, colour=(1.1, 0.06, 0.05)),
    ),
)
# A colour, the least and the most that it reflects of a lidar's light, and its share in 20.
_PAINTS = (
    ((0.9, 0.9, 0.88), 0.4, 0.7, 3),
    ((0.66, 0.68, 0.7), 0.12, 0.45, 4),
    ((0.35, 0.37, 0.4), 0.025, 0.2, 3),
    ((0.07, 0.07, 0.08), 0.003, 0.04, 4),
    ((0.1, 0.15, 0.34), 0.008, 0.1, 2),
    ((0.2, 0.38, 0.7), 0.08, 0.35, 1),
    ((0.7, 0.1, 0.09), 0.2, 0.55, 1),
    ((0.13, 0.34, 0.22), 0.02, 0.2, 1),
    ((0.82, 0.68, 0.3), 0.25, 0.6, 1),
)
_PAINT_LOTS = tuple(paint[:3] for paint in _PAINTS for _ in range(paint[3]))


class _Profile(NamedTuple):
    """A body from the side. Each vehicle strays from these means."""

    bonnet: float  # from the nose to the foot of the windscreen, as a share of the length
    screen_m: float  # how far the windscreen leans back
    boot: float  # behind the rear window, as a share of the length
    rear_m: float  # how far the rear window leans forward
    waist: float  # where the windows begin, as a share of the height
    clearance_m: float
    wheel_m: float  # diameter


_PROFILES = {
    "city": _Profile(0.15, 0.6, 0.015, 0.18, 0.62, 0.19, 0.56),
    "hatchback": _Profile(0.22, 0.78, 0.02, 0.42, 0.63, 0.19, 0.61),
    "saloon": _Profile(0.255, 0.78, 0.13, 0.68, 0.655, 0.19, 0.65),
    "estate": _Profile(0.245, 0.78, 0.02, 0.42, 0.63, 0.19, 0.64),
    "coupe": _Profile(0.29, 0.75, 0.11, 0.85, 0.67, 0.16, 0.64),
    "mpv": _Profile(0.17, 0.92, 0.015, 0.26, 0.6, 0.2, 0.65),
    "suv": _Profile(0.245, 0.66, 0.02, 0.36, 0.64, 0.28, 0.73),
    "pickup": _Profile(0.24, 0.6, 0.33, 0.12, 0.67, 0.35, 0.8),
    "van": _Profile(0.16, 0.7, 0.005, 0.1, 0.56, 0.24, 0.68),
}
_TALLEST_SCREEN_M = 0.78  # a van that is taller still has a raised roof


def vehicle(rng: np.random.Generator, size: Size, occupied: bool = False) -> np.ndarray:
    """The parts of a vehicle. An `occupied` one has a driver, and its lamps are lit."""
    sketch = Sketch(rng)
    commercial = size.body == "van" or size.body not in _PROFILES
    paint = draw_paint(sketch, white_share=0.5 if commercial else 0.0)
    # Clean glass mirrors away nearly all that it stops, and dusty glass sends some back.
    glass = GLASS._replace(
        passes=sketch.between(0.35, 0.9), reflectance=10 ** sketch.between(-3.1, -1.8)
    )
    slack = sketch.between(0.0, 1.0)
    body = size._replace(
        length=size.length * (1 - slack * sketch.between(0.02, 0.06)),
        width=size.width * (1 - slack * sketch.between(0.035, 0.08)),
        height=size.height * sketch.between(0.96, 1.0),
    )
    draw = _car if size.body in _PROFILES else _bus if size.body == "bus" else _lorry
    draw(sketch, body, _Finish(paint, glass, occupied))
    return sketch.table()


def draw_paint(sketch: Sketch, white_share: float = 0.0) -> Material:
    """A paint as on cars: mostly white, grey or black. `white_share` more are white."""
    colour, least, most = (
        _PAINT_LOTS[0] if sketch.chance(white_share) else sketch.one_of(_PAINT_LOTS)
    )
    gain = sketch.between(0.85, 1.1)
    reflectance = least * (most / least) ** sketch.between(0, 1)
    return Material(reflectance, roughness=0.006, colour=tuple(gain * part for part in colour))


class _Finish(NamedTuple):
    paint: Material
    glass: Material
    occupied: bool


def _car(sketch: Sketch, size: Size, finish: _Finish) -> None:
    """Anything from a city car to a large van: a floor, a nose, a tail, doors and a cabin."""
    between, paint, mean = sketch.between, finish.paint, _PROFILES[size.body]
    end, side = size.length / 2, size.width / 2
    waist = min(size.height * mean.waist * between(0.95, 1.05), between(1.25, 1.42))
    floor, wheel = mean.clearance_m * between(0.8, 1.25), mean.wheel_m * between(0.94, 1.06)
    bumper = floor + (waist - floor) * between(0.42, 0.55)
    nose = waist - (waist - bumper) * between(0.35, 0.7)
    cowl = end - size.length * mean.bonnet * between(0.85, 1.15)
    deck = -end + size.length * mean.boot * between(0.7, 1.2)
    flat = size.body in ("van", "pickup")
    front_corner = side * between(0.45, 0.9)
    rear_corner = side * (between(0.08, 0.25) if flat else between(0.3, 0.7))

    # The body is widest and longest at the bumpers, and draws in below and above them.
    tuck, sill = between(0.08, 0.25), floor + (bumper - floor) * 0.45
    skirt = _TRIM if sketch.chance(0.35) else paint
    under = (-tuck, -tuck / 2, -0.04)
    along = (tuck - end, end - tuck / 2)
    sketch.box(along, (floor, sill), side - 0.05, skirt, rakes=under, corner=front_corner)
    lower = _TRIM if sketch.chance(0.12) else paint
    fore, aft = side - between(0.01, 0.07), side - between(0.005, 0.02 if flat else 0.06)
    sketch.box((cowl - 2 * side, end), (sill, bumper), fore, lower, corner=front_corner)
    sketch.box((-end, 2 * side - end), (sill, bumper), aft, lower, corner=rear_corner)
    flanks = (rear_corner + 0.25 - end, end - front_corner - 0.25)
    sketch.box(flanks, (sill, bumper), side, paint, corner=0.1)
    inset, lean, dash = between(0.02, 0.08), between(0.02, 0.06), cowl - 0.45
    grille = end - inset - between(0.04, 0.2)
    rakes = (0.0, end - inset - grille, lean / 2)
    sketch.box(
        (min(dash, end - 2.2 * front_corner), end - inset),
        (bumper, nose),
        fore - 0.01,
        paint,
        rakes=rakes,
        corner=front_corner,
    )
    rakes = (0.0, (grille - cowl) * between(0.6, 0.95), between(0.06, 0.16))
    bulge = between(0.02, 0.07)
    sketch.box(
        (dash, grille), (nose, waist - bulge), fore - 0.04, paint, rakes=rakes, corner=front_corner
    )
    halves = (grille - cowl + 0.1, fore - 0.04, waist - nose + 0.04)
    sketch.ellipsoid((cowl - 0.1, 0.0, nose - 0.03), halves, paint)  # the bonnet's crown
    tail, tail_lean = between(0.01, 0.09) - end, between(0.02, 0.12)
    if size.body == "van":
        tail, tail_lean = 0.02 - end, 0.01
    if size.body == "pickup" and sketch.chance(0.65):
        sketch.box((tail, tail + 0.08), (bumper, waist), side - 0.04, paint)
        sketch.box((deck - 0.06, deck + 0.06), (bumper, waist), side - 0.04, paint)
    else:
        along, rakes = (tail, max(deck + 0.3, tail + 0.85)), (tail_lean, 0.0, lean)
        sketch.box(
            along, (bumper, waist), aft - 0.01, paint, rakes=rakes, corner=rear_corner, bevel=0.04
        )
    doors = (tail + rear_corner + 0.1, min(cowl + 0.1, grille - front_corner))
    sketch.box(doors, (bumper, waist), 0.08, paint, y=side - 0.08, rakes=(0, 0.1, lean), pair=True)

    _cabin(sketch, size, finish, (max(deck, tail + tail_lean), cowl), waist, side - lean - 0.02)
    overhang = max(size.length * between(0.17, 0.205), wheel / 2 + 0.15)
    _wheels(sketch, (overhang * between(0.85, 1.2) - end, end - overhang), wheel, side)
    _mirrors(
        sketch, cowl - between(0.3, 0.5), waist, side, 0.25 if size.height > 1.9 else 0.12, paint
    )
    lamps = ((grille - front_corner * 0.2, nose - 0.07), (tail + rear_corner * 0.15, waist - 0.16))
    _lamps(sketch, lamps, side - 0.13, finish.occupied)
    rear_plate = (tail, bumper + 0.12) if sketch.chance(0.55) else (-end, bumper - 0.1)
    _plates(sketch, (end, bumper - 0.1), rear_plate)


def _cabin(
    sketch: Sketch,
    size: Size,
    finish: _Finish,
    along: tuple[float, float],
    waist: float,
    side: float,
) -> None:
    """What is above the waist: glass, pillars, the roof, and the seats inside."""
    between, paint, mean = sketch.between, finish.paint, _PROFILES[size.body]
    back, front = along
    eaves = min(size.height - between(0.1, 0.19), waist + _TALLEST_SCREEN_M)
    screen, rear = mean.screen_m * between(0.7, 1.05), mean.rear_m * between(0.5, 1.2)
    squeeze = min(1.0, 0.6 * (front - back) / (screen + rear))
    screen, rear = screen * squeeze, rear * squeeze
    tumblehome = between(0.05, 0.12) if size.body == "van" else between(0.11, 0.21)
    corner, top_side = between(0.25, 0.55), side - tumblehome
    heights = (waist, eaves)
    sketch.box(along, heights, side, finish.glass, rakes=(rear, screen, tumblehome), corner=corner)
    crown = size.height - eaves
    rakes = (min(rear, 0.35) + 0.02, between(0.25, 0.45) + crown / 2, between(0.08, 0.16))
    roof = (back + rear - 0.04, front - screen + 0.04)
    room = min(1.0, 0.6 * (roof[1] - roof[0]) / (rakes[0] + rakes[1]))
    rakes = (rakes[0] * room, rakes[1] * room, rakes[2])
    dome = 0.0 if size.body == "van" else between(0.03, 0.07)
    sketch.box(
        roof, (eaves, size.height - dome), top_side + 0.01, paint, rakes=rakes, corner=corner * 0.8
    )
    if dome:
        halves = ((roof[1] - roof[0]) / 2, top_side, crown * 0.8)
        sketch.ellipsoid(((roof[0] + roof[1]) / 2, 0.0, size.height - halves[2]), halves, paint)

    driver = front - screen - between(0.35, 0.55)
    panelled = size.body == "van" and sketch.chance(0.65)
    pillars = [(front - corner * 0.6, front - screen - corner * 0.45, 0.045)]
    if panelled:
        rakes = (rear, 0.0, tumblehome)
        sketch.box(
            (back - 0.01, driver - 0.1), heights, side + 0.01, paint, rakes=rakes, corner=0.1
        )
    else:
        pillars.append((back + corner * 0.6, back + rear + corner * 0.45, between(0.06, 0.12)))
        places = np.arange(driver - 0.1, back + rear + 0.45, -between(0.85, 1.15)).tolist()
        pillars += [(x, x - 0.05, between(0.04, 0.07)) for x in places]
    for foot, head, radius in pillars:
        start, end = (foot, side - radius, waist - 0.02), (head, top_side - radius, eaves)
        sketch.rod(start, end, radius, paint, pair=True)

    cloth = Material(between(0.03, 0.25), roughness=0.03, colour=(0.15, 0.15, 0.16))
    driver = max(driver, back + rear + 0.1)
    seat = (waist - 0.45, min(waist + between(0.05, 0.15), eaves - 0.2))
    for x in (driver, driver - 0.85)[: 1 if panelled or driver - 0.85 < back + rear * 0.6 else 2]:
        sketch.box((x - 0.12, x + 0.1), seat, 0.24, cloth, y=side * 0.45, pair=True)
        rest = (seat[1], seat[1] + 0.18)
        sketch.box((x - 0.14, x - 0.03), rest, 0.11, cloth, y=side * 0.45, pair=True)
    if finish.occupied:
        _occupants(sketch, driver + 0.12, side * 0.45, min(waist + 0.3, eaves - 0.08))
    if size.body in ("estate", "suv", "mpv", "van"):
        _roof_load(sketch, (roof[0] + 0.25, roof[1] - 0.4), size.height - dome, top_side - 0.12)


def _roof_load(sketch: Sketch, along: tuple[float, float], height: float, side: float) -> None:
    if sketch.chance(0.4):
        sketch.rod((along[0], side, height), (along[1], side, height), 0.02, _TRIM, pair=True)
    if sketch.chance(0.04):
        heights = (height + 0.06, height + sketch.between(0.15, 0.4))
        sketch.box(along, heights, side * 0.7, draw_paint(sketch), corner=0.2, bevel=0.05)


def _lorry(sketch: Sketch, size: Size, finish: _Finish) -> None:
    """A cab and a chassis, with a closed box or with an open bed that may be loaded."""
    between, paint = sketch.between, finish.paint
    end, side, closed = size.length / 2, size.width / 2, size.body == "box lorry"
    heavy = size.length > 7.5
    wheel = between(0.9, 1.05) if heavy else between(0.7, 0.82)
    cab_top = (
        min(size.height, between(2.6, 3.1) if heavy else between(2.1, 2.4))
        if closed
        else size.height
    )
    bonnet = between(0.7, 1.2) if sketch.chance(0.2 if heavy else 0.55) else 0.0
    cab = (end - bonnet - between(1.5, 2.0), end - bonnet)
    waist, cab_side = cab_top - between(0.8, 1.0), side - between(0.0, 0.14)
    screen = between(0.4, 0.65) if bonnet else between(0.08, 0.3)
    sketch.box((cab[0], end), (0.35, waist - 0.3), cab_side, paint, corner=between(0.15, 0.4))
    rakes = (0.0, bonnet * 0.9 + 0.02, 0.03)
    sketch.box((cab[0], end - 0.03), (waist - 0.3, waist), cab_side, paint, rakes=rakes, corner=0.2)
    windows, glazed = (waist, cab_top - 0.18), cab_side - 0.04
    sketch.box(cab, windows, glazed, finish.glass, rakes=(0.0, screen, 0.07), corner=0.15)
    sketch.box((cab[0], cab[0] + 0.45), windows, glazed + 0.01, paint, rakes=(0.0, 0.0, 0.07))
    roof = (cab[0], cab[1] - screen)
    sketch.box(roof, (windows[1], cab_top), glazed - 0.06, paint, corner=0.15, bevel=0.08)
    foot, head = (cab[1] - 0.08, glazed - 0.05, waist), (roof[1] - 0.08, glazed - 0.12, windows[1])
    sketch.rod(foot, head, 0.055, paint, pair=True)
    if finish.occupied:
        _occupants(sketch, cab[0] + 0.65, side * 0.45, waist + 0.35)

    bed, floor = (-end, cab[0] - between(0.05, 0.25)), wheel + between(0.05, 0.2)
    cargo = draw_paint(sketch, white_share=0.55)
    sketch.box((0.1 - end, cab[0]), (wheel * 0.45, floor), 0.45, _CHASSIS)
    sketch.box((0.02 - end, 0.12 - end), (0.42, 0.55), side - 0.1, _HUB)
    sketch.box(
        (bed[1] - between(0.8, 2.0), bed[1]),
        (0.38, floor),
        0.22,
        _CHASSIS,
        y=side - 0.28,
        pair=True,
    )
    if closed:
        sketch.box(bed, (floor, size.height), side, cargo, corner=0.04)
    else:
        rim = floor + between(0.2, 0.9)
        sketch.box(bed, (floor, floor + 0.12), side - 0.01, _CHASSIS)
        sketch.box(bed, (floor, rim), 0.03, cargo, y=side - 0.03, pair=True)
        sketch.box((-end, 0.06 - end), (floor, rim), side, cargo)
        sketch.box((bed[1] - 0.06, bed[1]), (floor, max(rim, cab_top - 0.4)), side, cargo)
        for _ in range(int(between(0, 3))):
            x, top = between(bed[0] + 0.8, bed[1] - 0.8), between(floor + 0.3, size.height)
            load = draw_paint(sketch)._replace(roughness=0.05)
            sketch.box((x - 0.7, x + 0.7), (floor, top), side * between(0.4, 0.9), load, bevel=0.1)
    rear_axle = size.length * between(0.2, 0.28) - end
    axles = (end - between(0.9, 1.35), rear_axle, rear_axle + 1.3)
    _wheels(sketch, axles[: 3 if size.length > 9 else 2], wheel, cab_side)
    _mirrors(sketch, cab[1] - 0.35, waist + 0.1, cab_side, 0.4, _TRIM)
    _lamps(sketch, ((end - 0.05, 0.8), (0.02 - end, 0.68)), cab_side - 0.1, finish.occupied)
    _plates(sketch, (end, 0.5), (0.02 - end, 0.65))


def _bus(sketch: Sketch, size: Size, finish: _Finish) -> None:
    between, paint = sketch.between, finish.paint
    end, side = size.length / 2, size.width / 2
    waist, eaves, corner = between(1.1, 1.6), size.height - between(0.4, 0.65), between(0.15, 0.35)
    screen = between(0.05, 0.35)
    sketch.box((-end, end), (between(0.28, 0.4), waist), side - 0.005, paint, corner=corner)
    rakes = (0.0, screen, 0.03)
    sketch.box(
        (0.1 - end, end), (waist, eaves), side - 0.02, finish.glass, rakes=rakes, corner=corner
    )
    sketch.box((-end, between(0.4, 1.2) - end), (waist, eaves), side - 0.01, paint, corner=corner)
    sketch.box(
        (-end, end - screen), (eaves, size.height), side - 0.03, paint, corner=corner, bevel=0.15
    )
    for x in np.arange(end - screen - 0.2, 1.0 - end, -between(1.25, 1.6)).tolist():
        sketch.box((x - 0.06, x + 0.06), (waist, eaves), 0.04, paint, y=side - 0.05, pair=True)
        sketch.box(
            (x - 0.9, x - 0.75), (waist, waist + 0.45), 0.42, _CHASSIS, y=side - 0.55, pair=True
        )
    if finish.occupied:
        _occupants(sketch, end - 1.1, side * 0.55, waist + 0.55)
    _wheels(sketch, (size.length * 0.28 - end, end - size.length * 0.22), 0.98, side)
    _mirrors(sketch, end - 0.2, eaves - 0.55, side, 0.4, _TRIM)
    _lamps(sketch, ((end - 0.04, 0.75), (0.04 - end, 1.0)), side - 0.1, finish.occupied)
    _plates(sketch, (end, 0.5), (-end, 0.75))


def _wheels(sketch: Sketch, axles: tuple[float, ...], diameter: float, side: float) -> None:
    radius = diameter / 2
    for x in axles:
        wheel = functools.partial(sketch.rod, (x, side - 0.35 * diameter, radius), pair=True)
        sketch.rod(
            (x, side - 0.1, radius + 0.05),
            (x, side + 0.001, radius + 0.05),
            radius + 0.04,
            _ARCH,
            pair=True,
        )
        wheel((x, side + 0.003, radius), radius, RUBBER)
        wheel((x, side + 0.006, radius), radius * 0.62, _HUB)


def _mirrors(sketch: Sketch, x: float, z: float, side: float, tall: float, paint: Material) -> None:
    half = 0.04 if sketch.chance(0.2) else 0.09  # some are folded
    sketch.box((x - 0.05, x + 0.05), (z, z + tall), half, paint, y=side + half - 0.04, pair=True)


def _lamps(sketch: Sketch, places: tuple[tuple[float, float], ...], side: float, lit: bool) -> None:
    """`places` are the x and z of the outer faces of the head lamps and of the tail lamps."""
    for (x, z), inwards, material in zip(places, (-1, 1), _LAMPS[lit], strict=True):
        centre, half = x + inwards * 0.075, sketch.between(0.05, 0.09)
        along = (centre - 0.125, centre + 0.125)
        sketch.box(
            along, (z - half, z + half), 0.16, material, y=side - 0.18, corner=0.08, pair=True
        )


def _plates(sketch: Sketch, front: tuple[float, float], rear: tuple[float, float]) -> None:
    """Number plates at an x and a z. They send light straight back, whatever the paint does."""
    half_width, half_height = (0.26, 0.055) if sketch.chance(0.7) else (0.15, 0.075)
    for x, z in (front, rear):
        sketch.box((x - 0.008, x + 0.008), (z - half_height, z + half_height), half_width, _PLATE)


def _occupants(sketch: Sketch, x: float, aside: float, head: float) -> None:
    for y in (-aside, aside)[: 2 if sketch.chance(0.3) else 1]:
        sketch.ellipsoid((x, y, head), (0.1, 0.08, 0.12), _HEAD)
        sketch.ellipsoid((x, y, head - 0.4), (0.14, 0.23, 0.3), _CHASSIS)
