"""What a sweep has found: each variant's mean and spread over its finished seeds, best first."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from interp_e2e_driving.outputs.report import glossary, stored
from interp_e2e_driving.tools.sweeps.space import Variant
from interp_e2e_driving.tools.sweeps.trials import FINISHED, Trial
from interp_e2e_driving.utils import intervals

_LOWER_IS_BETTER = re.compile(r"error|loss|nll|collision|departure|fail")


@dataclass(frozen=True)
class Spread:
    mean: float
    std: float | None  # the sample's standard deviation; one seed has none
    count: int
    interval: intervals.Interval  # of the mean, over seeds


@dataclass(frozen=True)
class Row:
    variant: Variant
    trials: list[Trial]
    scores: dict[str, Spread]

    @property
    def finished(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.status == FINISHED]


class Results:
    def __init__(self, trials: Sequence[Trial], metric: str | None = None) -> None:
        """`metric` is a tag, perhaps with `:min` or `:max`. Without one, the main score ranks."""
        self.trials = trials
        self.values: dict[Trial, dict[str, float]] = {}  # of the finished ones, at their last step
        by_variant = defaultdict(list)
        for trial in trials:
            by_variant[trial.checked.variant].append(trial)
            if trial.status == FINISHED:
                curves = stored.read_curves(trial.folder)
                self.values[trial] = {"step": stored.last_step(curves)}
                self.values[trial] |= stored.final_values(curves)
        found = {name for values in self.values.values() for name in values}
        asked, order = _split(metric or "")
        self.lacks_metric = bool(asked and found) and asked not in found
        if asked not in found:
            asked, order = "", ""
        self.headline = list(dict.fromkeys([*filter(None, [asked]), *glossary.headline(found)]))
        others = sorted(found, key=lambda name: (not glossary.is_evaluation(name), name))
        self.all_tags = list(dict.fromkeys([*self.headline, *others]))
        self.tags = intervals.without_ends(self.all_tags)
        self.metric = self.headline[0] if self.headline else ""
        self.lowest_first = order == "min" if order else bool(_LOWER_IS_BETTER.search(self.metric))
        rows = [Row(v, group, self._scores(group)) for v, group in by_variant.items()]
        self.rows = sorted(rows, key=self._rank)

    @property
    def caveat(self) -> str:
        """Why the ranking may be unfair, if it may."""
        if len({trial.extensions for trial in self.values}) < 2:
            return ""
        return (
            "Some trials had reached a time limit before the runs were lengthened, and may have "
            "trained for longer than the others. For a fair ranking, pass another "
            "--experiment_name."
        )

    def best_trial(self) -> Trial | None:
        """The best variant's first finished seed, since its luckiest would flatter it."""
        return next((trial for row in self.rows for trial in row.finished), None)

    def _scores(self, trials: Sequence[Trial]) -> dict[str, Spread]:
        samples = defaultdict(list)
        for trial in trials:
            for name, value in self.values.get(trial, {}).items():
                samples[name].append(value)
        return {name: _spread(values) for name, values in samples.items()}

    def _rank(self, row: Row) -> float:
        if self.metric not in row.scores:
            return math.inf
        return row.scores[self.metric].mean * (1 if self.lowest_first else -1)


def _spread(values: Sequence[float]) -> Spread:
    std = statistics.stdev(values) if values[1:] else None
    return Spread(statistics.fmean(values), std, len(values), intervals.of_mean(values))


def mean_curve(curves: Sequence[np.ndarray]) -> np.ndarray:
    """(N, 3) rows of step, mean and standard deviation, from the seeds' (step, value) rows.

    Runs with a time limit end at different steps. With as many points each, these are paired in
    order; otherwise the curves are compared at the steps that all of them have reached.
    """
    if len(curves) == 1:
        return curves[0]
    if len({len(curve) for curve in curves}) == 1:
        steps, values = np.mean([c[:, 0] for c in curves], 0), [c[:, 1] for c in curves]
    else:
        steps = min(curves, key=lambda curve: curve[-1, 0])[:, 0]
        values = [np.interp(steps, curve[:, 0], curve[:, 1]) for curve in curves]
    return np.column_stack([steps, np.mean(values, 0), np.std(values, 0, ddof=1)])


def _split(metric: str) -> tuple[str, str]:
    name, _, order = metric.rpartition(":")
    return (name, order) if order in ("min", "max") else (metric, "")
