"""A stretch of one side of a street, and the ways of putting props along it.

Whatever is put is only proposed. The plan drops what is on a road or on ground already taken.
"""

import cmath
import enum
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple, TypeVar

from interp_e2e_driving.environments.town.streets.kerbs import Kerb
from interp_e2e_driving.environments.town.streets.passers_by import PasserBy
from interp_e2e_driving.environments.town.streets.props import VARIANTS, Kind, Prop, variant

Box = tuple[float, float, float, float, float]  # x, y, yaw, half length, half width
_Choice = TypeVar("_Choice")
_SCALES = (0.85, 1.15)
_JOINT_M = 0.2  # by which the lengths in a row may overlap at each end, as they do on a bend
_PAVING_PIECE_M = 6.0


class Rank(enum.IntEnum):
    """Where props overlap, the lowest rank stays."""

    KERBSIDE = 0
    BOUNDARY = 1
    PERSON = 2
    LOT = 3
    CLUTTER = 4


class Densities(NamedTuple):
    """An episode's multiples of the usual."""

    parking: float
    pedestrians: float
    cyclists: float
    clutter: float


class Site(NamedTuple):
    rank: Rank
    box: Box  # the ground that the prop takes
    prop: Prop
    scale: float


@dataclass
class Proposals:
    """What all of an episode's stretches have asked for."""

    sites: list[Site] = field(default_factory=list)
    parties: list[list[PasserBy]] = field(default_factory=list)  # of people who go abreast
    paved: list[Box] = field(default_factory=list)
    bays: list[Box] = field(default_factory=list)  # paved at the level of the road


@dataclass
class Stretch:
    """From `start` to `end` metres along a kerb. A depth is the metres behind that kerb."""

    kerb: Kerb
    start: float
    end: float
    rng: Random
    densities: Densities
    large_share: float  # of the parked vehicles, those from a fleet of large cars
    proposals: Proposals

    @property
    def length(self) -> float:
        return self.end - self.start

    def part(self, start: float, end: float) -> "Stretch":
        return replace(self, start=start, end=min(end, self.end))

    def split(self, shortest: float, longest: float) -> list["Stretch"]:
        """Parts of random lengths. The last takes up to half of `shortest` more, or is short."""
        parts, start = [], self.start
        while start < self.end:
            end = start + self.rng.uniform(shortest, longest)
            end = self.end if end > self.end - shortest / 2 else end
            parts.append(self.part(start, end))
            start = end
        return parts

    def across(self, along: float, near: float, far: float) -> "Stretch":
        """A stretch that leads away from the road, from one depth to another."""
        return replace(self, kerb=self.kerb.across(along, near), start=0.0, end=far - near)

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def count(self, mean: float) -> int:
        """A whole number that is `mean` on average."""
        return int(mean * self.rng.uniform(0.4, 1.6) + self.rng.random())

    def anywhere(self) -> float:
        return self.rng.uniform(self.start, self.end)

    def choose(self, shares: Mapping[_Choice, float]) -> _Choice:
        return self.rng.choices(list(shares), list(shares.values()))[0]

    def draw(self, kind: Kind, variants: int = VARIANTS) -> Prop:
        return variant(kind, int(self.rng.random() * variants))

    def put(
        self,
        rank: Rank,
        prop: Prop,
        along: float,
        depth: float,
        turn: float = 0.0,
        scale: float = 1.0,
        slack: float = 0.0,
    ) -> None:
        """A prop whose nearest point is at `depth`. At each end, `slack` m take no ground."""
        half_length, half_width = prop.half_length * scale, prop.half_width * scale
        depth += half_length * abs(math.sin(turn)) + half_width * abs(math.cos(turn))
        place, direction = self.kerb.at(along, depth)
        pose = (place.real, place.imag, cmath.phase(direction) + turn)
        box = (*pose, max(half_length - slack, half_length / 2), half_width)
        self.proposals.sites.append(Site(rank, box, prop, scale))

    def one(self, rank: Rank, kind: Kind, along: float, depth: float, turn: float = 0.0) -> None:
        """Any variant of a kind, a little smaller or larger."""
        self.put(rank, self.draw(kind), along, depth, turn, self.rng.uniform(*_SCALES))

    def row(self, rank: Rank, kind: Kind, depth: float, alike: bool = True) -> float:
        """Lengths of a wall or the like, end to end. Returns the depth behind them."""
        prop, along, scale = self.draw(kind), self.start, self.rng.uniform(*_SCALES)
        if alike:
            lengths = self.length / (2 * prop.half_length * scale)
            scale *= min(max(lengths / max(round(lengths), 1), 0.75), 1.25)
        # Gaps leave pieces as long as a car.
        gaps, wobble = self.rng.choice((0.0, 0.0, 0.1, 0.3)), self.rng.choice((0.0, 0.03, 0.1))
        behind = depth + 2 * prop.half_width * scale + wobble
        while (middle := self.kerb.advance(along, depth, prop.half_length * scale)) < self.end:
            if not self.chance(gaps):
                askew = (depth + wobble * self.rng.random(), self.rng.gauss(0, wobble / 5))
                self.put(rank, prop, middle, *askew, scale, slack=_JOINT_M)
            along = 2 * middle - along
            prop = prop if alike else self.draw(kind)
        return behind

    def spaced(
        self, rank: Rank, kind: Kind, depth: float, spacing: float, alike: bool, turn: float = 0.0
    ) -> None:
        """Props at even steps, as are lamps, bollards and the trees of an avenue."""
        prop, along = self.draw(kind), self.start + spacing * self.rng.random()
        while along < self.end:
            self.put(rank, prop, along, depth, turn, 1.0 if alike else self.rng.uniform(*_SCALES))
            along += spacing
            prop = prop if alike else self.draw(kind)

    def scatter(
        self,
        kinds: Mapping[Kind, float],
        near: float,
        far: float,
        every: float,
        rank: Rank = Rank.CLUTTER,
    ) -> None:
        """Clutter between two depths, one prop to `every` metres. Most are square to the street."""
        count = self.count(self.densities.clutter * self.length / every)
        for kind in self.rng.choices(list(kinds), list(kinds.values()), k=count):
            turns = (0.0, 0.0, math.pi, math.pi / 2, self.rng.uniform(0, math.tau))
            turn = self.rng.choice(turns if far - near > 2.5 else turns[:3])
            self.one(rank, kind, self.anywhere(), self.rng.uniform(near, far), turn)

    def pave(self, near: float, far: float, as_road: bool = False) -> None:
        """Keeps grass and banks from between two depths. `as_road` also moves the kerb back."""
        pieces = math.ceil(self.length / _PAVING_PIECE_M)
        for piece in range(pieces):
            along = self.start + (piece + 0.5) * self.length / pieces
            place, direction = self.kerb.at(along, (near + far) / 2)
            size = (self.length / pieces / 2 + 0.3, (far - near) / 2)
            box = (place.real, place.imag, cmath.phase(direction), *size)
            (self.proposals.bays if as_road else self.proposals.paved).append(box)
