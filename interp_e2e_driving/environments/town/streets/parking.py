"""Parked vehicles: along kerbs, in bays and in car parks."""

import math

import numpy as np

from interp_e2e_driving.environments.driving.keys import CLASSES
from interp_e2e_driving.environments.town.streets import fences, furniture, greenery, people
from interp_e2e_driving.environments.town.streets.props import Prop
from interp_e2e_driving.environments.town.streets.sizes import draw_vehicle_size
from interp_e2e_driving.environments.town.streets.stretch import Rank, Stretch
from interp_e2e_driving.environments.town.streets.vehicles import vehicle

_VARIANTS = 2048  # of each fleet
_LONGEST_IN_A_BAY_M = 6.2
# What takes a parking place in a vehicle's stead, so that the place alone does not give it away.
_STAND_INS = {
    furniture.skip: 1,
    furniture.containers: 1.5,
    furniture.wheelie_bins: 1,
    furniture.planter: 1,
    furniture.heap: 0.5,
    furniture.stack: 0.5,
    furniture.oddment: 1,
    fences.wall_corner: 0.5,
    greenery.shrubbery: 2,
    greenery.hedge_block: 2,
    greenery.street_tree: 4,
    people.parked_scooter: 1,
    furniture.bicycle_rack: 1,
    fences.enclosure: 0.7,
}


def draw_vehicle(stretch: Stretch, longest: float = _LONGEST_IN_A_BAY_M) -> Prop:
    fleet = _large_vehicle if stretch.chance(stretch.large_share) else _small_vehicle
    while 2 * (prop := stretch.draw(fleet, _VARIANTS)).half_length > longest:
        pass
    return prop


def in_line(stretch: Stretch, depth: float, rank: Rank = Rank.KERBSIDE) -> float:
    """Vehicles nose to tail, the nearest at `depth`. Returns the depth behind them."""
    rng, along = stretch.rng, stretch.start + stretch.rng.uniform(0, 2)
    taken, loosest = _occupancy(stretch), rng.choice((0.7, 1.2, 2.0, 3.5))
    facing, longest = rng.choice((0.0, 0.0, math.pi)), rng.choice((7.0, 7.0, math.inf))
    while along < stretch.end - 3:
        prop, turn = _occupant(stretch, taken, longest), facing + math.pi * stretch.chance(0.15)
        middle = stretch.kerb.advance(along, depth, prop.half_length if prop else 2.5)
        if prop:
            stretch.put(
                rank, prop, middle, depth + rng.uniform(0, 0.25), turn + rng.gauss(0, 0.025)
            )
        along = 2 * middle - along + rng.uniform(0.3, loosest)
    return depth + 2.3


def in_bays(stretch: Stretch, depth: float, rank: Rank = Rank.KERBSIDE, slant: float = 0) -> float:
    """Vehicles side by side, `slant` radians off square. Returns the depth behind them."""
    rng, along = stretch.rng, stretch.start + 1.2
    taken, widest = _occupancy(stretch), rng.uniform(0.5, 1.1)
    while along < stretch.end - 1:
        prop = _occupant(stretch, taken, _LONGEST_IN_A_BAY_M)
        half_bay = (prop.half_width if prop else 0.9) + rng.uniform(0.4, widest) / 2
        middle = stretch.kerb.advance(along, depth + 2, half_bay / math.cos(slant))
        if prop:
            turn = math.pi / 2 + slant + math.pi * stretch.chance(0.3) + rng.gauss(0, 0.035)
            stretch.put(rank, prop, middle, depth + rng.uniform(0, 0.7), turn)
        along = 2 * middle - along
    return depth + 5.6


def at_kerb(stretch: Stretch, shares: tuple[float, float, float]) -> float:
    """Parking in line, in bays, or none, by `shares`. Returns the depth behind it."""
    rng = stretch.rng
    layout = rng.choices((in_line, in_bays, None), shares)[0]
    if layout is None:
        return 0.0
    if layout is in_line:
        behind = in_line(stretch, rng.choice((0.03, 0.03, 0.03, 0.25, 0.6)))
        # The kerb runs behind the vehicles, under them, or before them.
        level = rng.choice((behind, behind, behind / 2, 0.0))
    else:
        slant = rng.choice((0.0, 0.0, 0.5, -0.5, 0.8, -0.8))
        behind = in_bays(stretch, rng.uniform(0.1, 1.0), slant=slant)
        level = rng.choice((behind, 0.0))
    if level:
        stretch.pave(-0.3, level, as_road=True)
    return behind


def car_park(stretch: Stretch, depth: float) -> float:
    """Rows that hide each other, along the street or across it. Returns the depth behind them."""
    rng, front = stretch.rng, depth
    if stretch.chance(0.6):
        slant = rng.choice((0.0, 0.0, 0.0, 0.45, -0.45))
        for row in range(rng.choice((1, 2, 2, 3))):
            depth += rng.uniform(4.5, 6.5) if row % 2 else 0.0
            depth = in_bays(stretch, depth, Rank.LOT, slant)
    else:
        depth += rng.uniform(7, 18)
        along = stretch.start + 6
        while along < stretch.end:
            in_bays(stretch.across(along, front, depth), 0.0, Rank.LOT)
            along += rng.choice((5.8, 11.5, 11.5))
    stretch.pave(front, depth)
    return depth


def here_and_there(stretch: Stretch, near: float, far: float, every: float) -> None:
    """Vehicles left at any angle between two depths, one to `every` metres."""
    for _ in range(stretch.count(stretch.densities.parking * stretch.length / every)):
        place = (stretch.anywhere(), stretch.rng.uniform(near, far))
        stretch.put(Rank.LOT, draw_vehicle(stretch, math.inf), *place, stretch.rng.uniform(0, 7))


def _occupancy(stretch: Stretch) -> float:
    return stretch.densities.parking * stretch.rng.choice((0.4, 0.7, 0.9, 1.0))


def _occupant(stretch: Stretch, taken: float, longest: float) -> Prop | None:
    if stretch.chance(0.12 * stretch.densities.clutter):
        return stretch.draw(stretch.choose(_STAND_INS))
    return draw_vehicle(stretch, longest) if stretch.chance(taken) else None


def _small_vehicle(rng: np.random.Generator) -> Prop:
    return _labelled(rng, large_share=0.0)


def _large_vehicle(rng: np.random.Generator) -> Prop:
    return _labelled(rng, large_share=1.0)


def _labelled(rng: np.random.Generator, large_share: float) -> Prop:
    size = draw_vehicle_size(rng, large_share=large_share)
    return Prop(vehicle(rng, size), size.length / 2, size.width / 2, CLASSES.index("vehicle"))
