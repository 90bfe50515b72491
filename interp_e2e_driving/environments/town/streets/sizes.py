"""How large the road users of a street are. The traffic process draws from here too."""

import math
from typing import NamedTuple

import numpy as np

PERSON_WIDTH = 0.35  # across the arms, as a share of the height


class Size(NamedTuple):
    """The tight box around a vehicle's body in metres, without its mirrors."""

    length: float
    width: float
    height: float
    body: str  # one of `BODIES`


# A body's mean length, width and height, the relative spread of its length, and its shares of a
# fleet of small cars, as in Europe, and of one of large cars, as in North America. Widths are
# those that data sets label, which are a few centimetres under the makers' figures. Lorries and
# buses are about twice as common as in life, so that a model meets enough of them.
_KINDS = (
    ("city", 2.75, 1.53, 1.53, 0.05, 0.025, 0.004),
    ("hatchback", 3.6, 1.59, 1.47, 0.05, 0.2, 0.01),
    ("hatchback", 4.05, 1.67, 1.46, 0.045, 0.235, 0.04),
    ("hatchback", 4.45, 1.82, 1.52, 0.04, 0.01, 0.09),
    ("saloon", 4.42, 1.7, 1.43, 0.055, 0.11, 0.04),
    ("saloon", 4.78, 1.89, 1.5, 0.045, 0.01, 0.27),
    ("estate", 4.42, 1.7, 1.48, 0.05, 0.11, 0.02),
    ("coupe", 4.15, 1.7, 1.33, 0.07, 0.025, 0.025),
    ("mpv", 4.15, 1.7, 1.65, 0.07, 0.075, 0.01),
    ("mpv", 5.05, 2.0, 1.79, 0.035, 0.005, 0.06),
    ("suv", 4.3, 1.76, 1.68, 0.06, 0.05, 0.05),
    ("suv", 4.82, 1.96, 1.78, 0.06, 0.01, 0.23),
    ("pickup", 5.55, 2.0, 1.9, 0.07, 0.005, 0.08),
    ("van", 4.25, 1.73, 1.83, 0.05, 0.03, 0.005),
    ("van", 4.9, 1.87, 2.0, 0.05, 0.04, 0.015),
    ("van", 5.7, 1.99, 2.48, 0.09, 0.03, 0.02),
    ("box lorry", 6.4, 2.2, 3.0, 0.12, 0.02, 0.025),
    ("box lorry", 8.8, 2.48, 3.45, 0.12, 0.014, 0.016),
    ("flat lorry", 6.6, 2.2, 2.5, 0.13, 0.014, 0.016),
    ("bus", 11.2, 2.52, 3.1, 0.07, 0.012, 0.012),
)
BODIES = tuple(dict.fromkeys(kind[0] for kind in _KINDS))
_MEANS = np.array([kind[1:4] for kind in _KINDS])
_SPREADS, _SMALL_FLEET, _LARGE_FLEET = np.array([kind[4:] for kind in _KINDS]).T
# Within a kind, a vehicle 10% longer is 4% wider and 2% taller, give or take these spreads.
_WIDTH_POWER, _WIDTH_SPREAD = 0.4, 0.028
_HEIGHT_POWER, _HEIGHT_SPREAD = 0.2, 0.035
_MOST_SPREADS = 2.2
SHORTEST_M = float((_MEANS[:, 0] * np.exp(-_MOST_SPREADS * _SPREADS)).min())


def draw_vehicle_size(
    rng: np.random.Generator, longest: float = math.inf, large_share: float = 0.3
) -> Size:
    """A vehicle no longer than `longest`, or than `SHORTEST_M` if that is more.

    `large_share` in 0..1 is the chance that it is from the fleet of large cars.
    """
    stretches = np.exp(_SPREADS * _deviation(rng))
    lengths = _MEANS[:, 0] * stretches
    shares = _SMALL_FLEET + large_share * (_LARGE_FLEET - _SMALL_FLEET)
    kind = _choose(rng, shares * (lengths <= max(longest, lengths.min())))
    length = min(lengths[kind], max(longest, SHORTEST_M))
    width = _MEANS[kind, 1] * stretches[kind] ** _WIDTH_POWER
    return _with_height(rng, kind, length, width * math.exp(_WIDTH_SPREAD * _deviation(rng)))


def draw_large_share(rng: np.random.Generator) -> float:
    """An episode's `large_share`: most towns have few large cars, and some have little else."""
    return rng.uniform(0.7, 1.0) if rng.random() < 0.27 else rng.uniform(0.0, 0.1)


def size_of_footprint(rng: np.random.Generator, length: float, width: float) -> Size:
    """A body and a height that go with a length and a width, as often as they do in the fleets."""
    longer, wider = np.log((length, width) / _MEANS[:, :2]).T
    misfit = (longer / _SPREADS) ** 2 + ((wider - _WIDTH_POWER * longer) / _WIDTH_SPREAD) ** 2
    chances = (_SMALL_FLEET + _LARGE_FLEET) / _SPREADS * np.exp((misfit.min() - misfit) / 2)
    return _with_height(rng, _choose(rng, chances), length, width)


def draw_pedestrian_size(rng: np.random.Generator) -> tuple[float, float]:
    """The length, which holds a stride, and the width of a child's or an adult's box."""
    height = rng.uniform(1.05, 1.55) if rng.random() < 0.08 else 1.72 + 0.095 * _deviation(rng)
    return height * rng.uniform(0.36, 0.56), height * PERSON_WIDTH


def draw_cyclist_size(rng: np.random.Generator) -> tuple[float, float]:
    """The length and the width of a bicycle with its rider, who at times is a child."""
    scale = rng.uniform(0.75, 0.9) if rng.random() < 0.06 else 1 + 0.045 * _deviation(rng)
    return 1.76 * scale, rng.uniform(0.5, 0.7) * scale


def _with_height(rng: np.random.Generator, kind: int, length: float, width: float) -> Size:
    height = _MEANS[kind, 2] * (length / _MEANS[kind, 0]) ** _HEIGHT_POWER
    height *= math.exp(_HEIGHT_SPREAD * _deviation(rng))
    return Size(float(length), float(width), float(height), _KINDS[kind][0])


def _deviation(rng: np.random.Generator) -> float:
    return min(max(rng.standard_normal(), -_MOST_SPREADS), _MOST_SPREADS)


def _choose(rng: np.random.Generator, weights: np.ndarray) -> int:
    """Ten times as fast as `rng.choice`, which matters for a street full of cars."""
    sums = weights.cumsum()
    return int(sums.searchsorted(rng.random() * sums[-1], side="right"))
