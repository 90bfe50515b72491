"""Districts: the characters that a stretch of street can have, laid out from the kerb backwards."""

import math
from collections.abc import Callable, Mapping

from interp_e2e_driving.environments.town.streets import (
    buildings,
    crowds,
    fences,
    furniture,
    greenery,
    parking,
    people,
)
from interp_e2e_driving.environments.town.streets.props import Kind
from interp_e2e_driving.environments.town.streets.stretch import Rank, Stretch

_Shares = Mapping[Kind, float]

# fmt: off
_AT_THE_KERB: _Shares = {
    furniture.sign: 5, furniture.bollard: 2, furniture.box_on_a_post: 2, furniture.lamp: 1,
    furniture.wheelie_bins: 1, furniture.cone: 0.6, furniture.planter: 1, furniture.pillar: 0.6,
    furniture.traffic_light: 0.5, greenery.sapling: 1.2, greenery.street_tree: 1.5,
    people.parked_bicycle: 1, people.parked_scooter: 0.4, fences.railing: 0.7,
}
_BY_THE_WALL: _Shares = {
    furniture.cabinet: 2, furniture.wheelie_bins: 2, furniture.bench: 1.2, furniture.planter: 1.5,
    furniture.box_on_a_post: 1, furniture.board: 1, furniture.sandwich_board: 1,
    furniture.containers: 0.7, furniture.oddment: 1, furniture.pillar: 0.5, greenery.topiary: 1.2,
    greenery.bush: 1, greenery.tall_grass: 0.7, people.parked_bicycle: 2,
    people.parked_scooter: 0.6, furniture.bicycle_rack: 0.8, furniture.cafe_table: 0.5,
}
_IN_A_GARDEN: _Shares = {
    greenery.bush: 6, greenery.shrubbery: 3, greenery.hedge_block: 2, greenery.topiary: 2.5,
    greenery.low_tree: 3, greenery.street_tree: 2, greenery.conifer: 1.5, greenery.tall_grass: 2,
    buildings.shed: 1, fences.wall_corner: 0.8, furniture.wheelie_bins: 1, furniture.oddment: 1,
    furniture.stack: 0.4, furniture.cafe_table: 0.4, greenery.bed: 1.2, fences.enclosure: 0.5,
}
_IN_A_YARD: _Shares = {
    furniture.skip: 2, furniture.containers: 2, furniture.cabin: 1.5, furniture.stack: 3,
    furniture.heap: 2, furniture.oddment: 5, furniture.cone: 1.5, furniture.cabinet: 1,
    furniture.board: 1, furniture.lamp: 1, buildings.shed: 1.5, fences.wall_corner: 2,
    fences.concrete_barrier: 1, fences.site_barrier: 1.5, greenery.shrubbery: 1,
    greenery.tall_grass: 1.5, fences.enclosure: 1.5,
}
_ON_A_SQUARE: _Shares = {
    furniture.bench: 3, furniture.cafe_table: 3, furniture.planter: 3, furniture.pillar: 2,
    furniture.lamp: 2, furniture.bollard: 2, furniture.box_on_a_post: 2, furniture.sign: 1.5,
    furniture.sandwich_board: 1.5, furniture.board: 1, furniture.oddment: 2.5, fences.wall: 1,
    fences.wall_corner: 0.7, buildings.shed: 0.5, buildings.bus_shelter: 0.5,
    greenery.street_tree: 4, greenery.sapling: 1.5, greenery.topiary: 1, greenery.hedge_block: 1.5,
    people.parked_bicycle: 2, people.parked_scooter: 0.7, furniture.bicycle_rack: 2.5,
    fences.enclosure: 1.5, fences.railing: 1,
}
_IN_A_WOOD: _Shares = {
    greenery.street_tree: 6, greenery.low_tree: 3, greenery.conifer: 3, greenery.bush: 5,
    greenery.shrubbery: 4, greenery.tall_grass: 3, greenery.sapling: 0.5, furniture.heap: 0.5,
    greenery.bed: 2,
}
_GARDEN_BOUNDARIES: _Shares = {
    greenery.clipped_hedge: 5, greenery.wild_hedge: 3, fences.wall: 3, fences.slat_fence: 2.5,
    fences.wire_fence: 1.2, fences.walled_fence: 2, fences.overgrown_fence: 3,
}
_YARD_BOUNDARIES: _Shares = {
    fences.wire_fence: 3, fences.wall: 2, fences.railing: 2, greenery.clipped_hedge: 3,
    greenery.wild_hedge: 2, fences.walled_fence: 1, fences.guard_rail: 0.5,
}
_SITE_BOUNDARIES: _Shares = {
    fences.site_barrier: 4, fences.concrete_barrier: 1.5, fences.wire_fence: 1,
}
_KERB_GUARDS: _Shares = {furniture.bollard: 3, furniture.planter: 1, greenery.topiary: 0.4}
_KERB_FENCES: _Shares = {
    fences.railing: 3, fences.guard_rail: 1, greenery.clipped_hedge: 2, fences.wall: 1,
}
# fmt: on


def old_town(stretch: Stretch) -> None:
    """Terraces and walls right at a narrow pavement."""
    back = _pavement(
        stretch, _kerbside(stretch, (6.5, 0.7, 2.8)), stretch.rng.uniform(0.7, 3.2), 1.3
    )
    for part in stretch.split(12, 35):
        if part.chance(0.75):
            part.row(Rank.BOUNDARY, buildings.town_house, back, alike=False)
        else:
            _plot(part, back)


def suburb(stretch: Stretch) -> None:
    """Houses behind gardens, with drives."""
    back = _pavement(stretch, _kerbside(stretch, (6, 0.6, 3.4)), stretch.rng.uniform(0.4, 2.6), 0.8)
    for plot in stretch.split(11, 24):
        _plot(plot, back)


def car_park(stretch: Stretch) -> None:
    front = _pavement(stretch, _kerbside(stretch, (3, 2, 5)), stretch.rng.uniform(0.3, 2.5))
    if stretch.chance(0.65):
        front = _boundary(stretch, _YARD_BOUNDARIES, front)
    back = parking.car_park(stretch, front + 0.15)
    crowds.in_the_open(stretch, front, back, 0.5)
    stretch.scatter({greenery.street_tree: 2, furniture.lamp: 1, furniture.sign: 1}, front, back, 8)
    _backdrop(stretch, back)


def yard(stretch: Stretch) -> None:
    """A works or a depot."""
    front = _pavement(
        stretch, _kerbside(stretch, (4.5, 1.3, 4.2)), stretch.rng.uniform(0.5, 2.5), 0.6
    )
    _works(stretch, _boundary(stretch, _YARD_BOUNDARIES, front), 22)


def building_site(stretch: Stretch) -> None:
    front = stretch.rng.uniform(0.1, 1.5)
    stretch.spaced(Rank.KERBSIDE, furniture.cone, front, stretch.rng.uniform(2, 9), alike=True)
    _works(stretch, _boundary(stretch, _SITE_BOUNDARIES, front + 0.6), 40)


def square(stretch: Stretch) -> None:
    """Open ground that is full of people, as on a campus or in a shopping street."""
    rng = stretch.rng
    front = _kerbside(stretch, (2.5, 1, 6.5))
    back = front + rng.uniform(6, 24)
    stretch.pave(0, back, as_road=stretch.chance(0.4))
    stretch.scatter(_ON_A_SQUARE, front, back, rng.uniform(1.5, 4))
    crowds.on_pavement(stretch, front, front + 4, 1.2)
    crowds.in_the_open(stretch, front, back, 2.5)
    parking.here_and_there(stretch, front + 1, back, 60)
    if stretch.chance(0.4):
        spacing = rng.uniform(1.3, 3.5)
        stretch.spaced(Rank.CLUTTER, furniture.bollard, rng.uniform(front, back), spacing, True)
    stretch.scatter({greenery.bed: 1}, front, back - 2, 45, Rank.LOT)
    kind = rng.choice((buildings.town_house, buildings.hall))
    stretch.row(Rank.LOT, kind, back, alike=False)


def park(stretch: Stretch) -> None:
    """Lawn, trees and bushes."""
    front = _pavement(stretch, _kerbside(stretch, (4.5, 1.3, 4.2)), stretch.rng.uniform(0.3, 3.5))
    if stretch.chance(0.4):
        front = _boundary(stretch, _GARDEN_BOUNDARIES, front)
    stretch.scatter({greenery.bed: 1}, front, front + 4, 25, Rank.LOT)
    stretch.scatter(_IN_A_WOOD, front, front + 5, stretch.rng.uniform(1.5, 6))
    stretch.scatter(_IN_A_GARDEN, front + 4, front + 28, 2.0)
    crowds.in_the_open(stretch, front, front + 18, 0.8)


def country(stretch: Stretch) -> None:
    """Verges, guard rails, fields and woods."""
    rng = stretch.rng
    front = rng.uniform(0.3, 1.2)
    if stretch.chance(0.45):
        front = stretch.row(Rank.KERBSIDE, fences.guard_rail, front)
    else:
        stretch.spaced(Rank.KERBSIDE, furniture.bollard, front, rng.uniform(12, 30), alike=True)
    stretch.scatter({greenery.tall_grass: 5, furniture.sign: 1, furniture.board: 0.3}, front, 4, 3)
    if stretch.chance(0.25):
        front = crowds.cycle_path(stretch, front + rng.uniform(0.5, 3))
    front += rng.uniform(0.3, 4)
    if stretch.chance(0.5):
        front = _boundary(stretch, {greenery.wild_hedge: 4, fences.wire_fence: 1}, front)
    spacing = rng.choice((1.0, 1.5, 3.0, 10.0))
    stretch.scatter(_IN_A_WOOD, front, front + 6, 1.5 * spacing)
    stretch.scatter(_IN_A_WOOD, front + 6, front + 28, spacing)
    crowds.in_the_open(stretch, 0.5, front, 0.2)
    parking.here_and_there(stretch, 0.5, front + 3, 120)


DISTRICTS: dict[str, Callable[[Stretch], None]] = {
    district.__name__: district
    for district in (old_town, suburb, car_park, yard, building_site, square, park, country)
}


def _kerbside(stretch: Stretch, parking_shares: tuple[float, float, float]) -> float:
    """Parking, a cycle path, a verge or bollards. Returns the depth where the pavement starts."""
    rng, depth = stretch.rng, parking.at_kerb(stretch, parking_shares)
    if stretch.chance(0.15 if depth else 0.45):
        level, depth = not depth and stretch.chance(0.6), crowds.cycle_path(stretch, depth)
        stretch.pave(-0.3, depth, as_road=level)
    elif not depth and stretch.chance(0.15):
        kind = stretch.choose(_KERB_GUARDS)
        stretch.spaced(Rank.KERBSIDE, kind, rng.uniform(0.2, 0.5), rng.uniform(1.3, 4), alike=True)
        depth = 0.7
    if not depth and stretch.chance(0.15):
        # A fence or a hedge at the kerb hides the legs of those behind it, or more.
        depth = _boundary(stretch, _KERB_FENCES, rng.uniform(0.2, 0.6))
    if stretch.chance(0.25):
        trees = rng.choice((greenery.street_tree, greenery.street_tree, greenery.sapling))
        stretch.spaced(Rank.BOUNDARY, trees, depth + 0.3, rng.uniform(5, 14), alike=False)
        stretch.scatter({greenery.tall_grass: 1, greenery.bush: 1}, depth, depth + 0.3, 12)
        depth += rng.uniform(1.0, 2.0)
    return depth


def _pavement(stretch: Stretch, near: float, width: float, busy: float = 1.0) -> float:
    """A pavement with its people and its furniture. Returns the depth behind it."""
    rng, far = stretch.rng, near + width
    stretch.pave(0, far)
    if width > 1.1:
        crowds.on_pavement(stretch, near, far, busy)
    lamps = rng.choice((near + 0.2, max(far - 0.5, near)))
    stretch.spaced(Rank.CLUTTER, furniture.lamp, lamps, rng.uniform(15, 35), alike=True)
    stretch.scatter(_AT_THE_KERB, near + 0.1, near + 0.5, 9)
    stretch.scatter(_BY_THE_WALL, max(far - 1.3, 0.1), max(far - 0.7, 0.1), 6)
    if width > 2 and stretch.chance(0.12 * stretch.densities.clutter):
        stretch.one(Rank.KERBSIDE, buildings.bus_shelter, stretch.anywhere(), far - 1.0)
    return far


def _boundary(stretch: Stretch, kinds: _Shares, depth: float) -> float:
    """A wall, a fence or a hedge. Returns the depth behind it."""
    kind = stretch.choose(kinds)
    return stretch.row(Rank.BOUNDARY, kind, depth, alike=kind is not greenery.wild_hedge)


def _plot(plot: Stretch, front: float) -> None:
    """A house with its garden, and a drive at one end."""
    rng, setback = plot.rng, front + plot.rng.uniform(2.0, 9.0)
    garden = plot
    if plot.length > 8 and plot.chance(0.7):
        drive = plot.part(plot.start, plot.start + rng.choice((3.2, 3.2, 5.8)))
        garden = plot.part(drive.end, plot.end)
        _drive(drive, front)
    behind = _boundary(garden, _GARDEN_BOUNDARIES, front) if plot.chance(0.85) else front
    for along in (garden.start + 0.9, garden.end - 0.05):
        if plot.chance(0.5):
            side = plot.across(along, behind + 0.05, behind + rng.uniform(2.5, 10))
            _boundary(side, _GARDEN_BOUNDARIES, 0.0)
    if garden.length > 7 and plot.chance(0.12):
        parking.in_line(garden, behind + 0.15, Rank.LOT)
    if garden.length > 7:
        plot.one(Rank.LOT, buildings.house, (garden.start + garden.end) / 2, setback)
    garden.scatter(_IN_A_GARDEN, behind, max(setback - 1.5, behind), 2.5)
    plot.scatter(_IN_A_WOOD, setback + 8, setback + 20, 7)
    crowds.in_the_open(garden, behind, setback - 1, 0.12)


def _drive(drive: Stretch, front: float) -> None:
    rng, back = drive.rng, front + drive.rng.uniform(6, 11)
    drive.pave(front, back)
    middle = (drive.start + drive.end) / 2
    if drive.chance(0.4):
        drive.one(Rank.BOUNDARY, fences.gate, middle, front)
        front += 0.7
    for along in (middle,) if drive.length < 4 else (middle - 1.3, middle + 1.3):
        if drive.chance(0.55 * drive.densities.parking):
            turn = rng.choice((-1, 1, 1)) * math.pi / 2 + rng.gauss(0, 0.05)
            drive.put(Rank.KERBSIDE, parking.draw_vehicle(drive), along, front + rng.random(), turn)
    drive.scatter(_BY_THE_WALL, front, back, 5)
    if drive.chance(0.6):
        drive.one(Rank.LOT, buildings.shed, middle, back, math.pi / 2)


def _works(stretch: Stretch, front: float, vehicle_every: float) -> None:
    back = front + stretch.rng.uniform(5, 20)
    stretch.pave(front, back)
    parking.here_and_there(stretch, front + 0.2, back - 3, vehicle_every)
    stretch.scatter(_IN_A_YARD, front, back - 1, 2.0)
    crowds.in_the_open(stretch, front, back, 0.5)
    _backdrop(stretch, back)


def _backdrop(stretch: Stretch, depth: float) -> None:
    """What closes a car park or a yard."""
    if stretch.chance(0.6):
        stretch.row(Rank.LOT, buildings.hall, depth, alike=False)
    else:
        depth = _boundary(stretch, _GARDEN_BOUNDARIES, depth)
        stretch.scatter(_IN_A_WOOD, depth, depth + 8, 2.5)
