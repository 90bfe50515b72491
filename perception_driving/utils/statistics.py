"""Scores that can be worked out again for any resampling of the episodes, and their intervals."""

from collections.abc import Callable, Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.utils import intervals

# From how many times each episode counts, (E,), to a score. It is NaN where that is undefined.
Statistic = Callable[[np.ndarray], float]


def ratio(above: ArrayLike, below: ArrayLike) -> Statistic:
    """The quotient of two sums, from each episode's part (E,) in them."""
    parts = np.array([above, below], np.float64)

    def statistic(weights: np.ndarray) -> float:
        top, bottom = parts @ weights
        return float(top / bottom) if bottom else np.nan

    return statistic


def median(values: list[list[float]]) -> Statistic:
    """The median over all frames, from each episode's list of values."""
    flat = np.concatenate(values)
    order = np.argsort(flat)
    flat, episodes = flat[order], np.repeat(np.arange(len(values)), list(map(len, values)))[order]

    def statistic(weights: np.ndarray) -> float:
        below = np.cumsum(weights[episodes])
        if not len(below) or not below[-1]:
            return np.nan
        middle = np.searchsorted(below, [(below[-1] - 1) // 2, below[-1] // 2], "right")
        return float(flat[middle].mean())

    return statistic


def evaluated(
    statistics: Mapping[str, Statistic], episodes: int, resampled: Collection[str]
) -> dict[str, float]:
    """Each score, and `<tag>_low` and `<tag>_high` for those that are `resampled`."""
    scalars = {tag: statistic(np.ones(episodes, int)) for tag, statistic in statistics.items()}
    tags = [tag for tag in scalars if tag in resampled and np.isfinite(scalars[tag])]

    def again(sample: np.ndarray) -> dict[str, float]:
        weights = np.bincount(sample, minlength=episodes)
        return {tag: statistics[tag](weights) for tag in tags}

    return scalars | intervals.bootstrap(again, episodes)
