"""How full the streets are, and of what."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StreetSettings:
    """Each density multiplies the usual one, about which every episode draws its own."""

    parking: float = 1.0
    pedestrians: float = 1.0
    cyclists: float = 1.0
    clutter: float = 1.0
    districts: tuple[str, ...] | None = None  # None is all, in their usual shares
    keep_pavements: bool = False  # whether the map's pavements stay clear for SUMO's walkers
