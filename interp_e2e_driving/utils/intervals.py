"""95% confidence intervals. Among scalars, a tag's interval is `<tag>_low` and `<tag>_high`."""

import math
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from scipy import stats

Interval = tuple[float, float]  # NaN at both ends where there is none
LEVEL = 0.95
FEWEST_TO_RESAMPLE = 5  # even the whole range of 4 values misses the truth one time in 8
_ENDS = ("_low", "_high")
_NONE = (math.nan, math.nan)


def bootstrap(
    scores: Callable[[np.ndarray], Mapping[str, float]], episodes: int, resamples: int = 1000
) -> dict[str, float]:
    """The interval of each score over episodes, by its two tags. The same input gives the same.

    `scores` is given the numbers of a sample of episodes, with repeats, and scores them together.
    A score that is undefined (NaN or left out) in over a tenth of the samples gets no interval.
    """
    numbers = np.arange(episodes)
    if episodes < FEWEST_TO_RESAMPLE or not (names := list(scores(numbers))):
        return {}

    def statistic(sample: np.ndarray) -> list[float]:
        found = scores(sample)
        return [found.get(name, math.nan) for name in names]

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of undefined scores, which are dealt with below
        drawn = stats.bootstrap(
            (numbers,), statistic, n_resamples=resamples, method="percentile", rng=0
        ).bootstrap_distribution
    # Plain percentiles are too narrow for few episodes. These are widened as Student's t would be.
    reach = math.sqrt(episodes / (episodes - 1)) * stats.t.ppf((1 + LEVEL) / 2, episodes - 1)
    ends = stats.norm.cdf([-reach, reach])
    found: dict[str, float] = {}
    for name, values in zip(names, drawn, strict=True):
        if np.isfinite(values).mean() >= 0.9:
            found |= tagged(name, tuple(np.quantile(values[np.isfinite(values)], ends)))
    return found


def of_mean(values: Sequence[float]) -> Interval:
    """By Student's t, which needs two values."""
    if len(values) < 2:
        return _NONE
    reach = stats.t.ppf((1 + LEVEL) / 2, len(values) - 1) * stats.sem(values)
    return float(np.mean(values) - reach), float(np.mean(values) + reach)


def of_share(count: int, total: int) -> Interval:
    """Wilson's, which unlike resampling does not call 0 of 20 a certainty."""
    return stats.binomtest(count, total).proportion_ci(LEVEL, "wilson")


def of_rate(count: float, exposure: float) -> Interval:
    """The exact one for `count` independent events in `exposure`, such as kilometres."""
    low = stats.gamma.ppf((1 - LEVEL) / 2, count) if count else 0.0
    return low / exposure, stats.gamma.ppf((1 + LEVEL) / 2, count + 1) / exposure


def tagged(name: str, interval: Interval) -> dict[str, float]:
    return {name + end: float(value) for end, value in zip(_ENDS, interval, strict=True)}


def stored(scalars: Mapping[str, float], name: str) -> Interval:
    """The interval that `scalars` hold for this tag."""
    low, high = (scalars.get(name + end, math.nan) for end in _ENDS)
    return low, high


def without_ends(names: Collection[str]) -> list[str]:
    """The tags that are not an end of another one's interval."""
    ends = {name + end for name in names for end in _ENDS}
    return [name for name in names if name not in ends]
