import math
from types import SimpleNamespace

import numpy as np
import pytest

from interp_e2e_driving.outputs.metrics import episode_scalars
from interp_e2e_driving.utils import intervals


def test_intervals_agree_with_the_textbook():
    assert intervals.of_mean([40, 41, 42]) == pytest.approx((38.516, 43.484), abs=1e-3)
    assert intervals.of_share(0, 20) == pytest.approx((0, 0.161), abs=1e-3)
    assert intervals.of_share(62, 100) == pytest.approx((0.522, 0.709), abs=1e-3)
    assert intervals.of_rate(0, 2.0) == pytest.approx((0, 3.689 / 2), abs=1e-3)
    assert intervals.of_rate(5, 1.0) == pytest.approx((1.623, 11.668), abs=1e-3)
    assert np.isnan(intervals.of_mean([3.0])).all()


def test_resampling_few_episodes_covers_the_truth_as_often_as_it_says():
    trials = np.random.default_rng(0).normal(size=(1000, 8))
    found = intervals.bootstrap(lambda rows: dict(enumerate_tags(trials[:, rows].mean(1))), 8)
    covered = np.mean([found[f"{n}_low"] < 0 < found[f"{n}_high"] for n in range(len(trials))])
    assert 0.925 < covered < 0.97


def enumerate_tags(values):
    return zip(map(str, range(len(values))), values, strict=True)


def test_a_score_that_few_episodes_define_gets_no_interval():
    def scores(rows):
        return {"mean": rows.mean(), "never": math.nan} | ({"rare": 1.0} if 0 in rows else {})

    assert set(intervals.bootstrap(scores, 10)) == {"mean_low", "mean_high"}
    assert intervals.bootstrap(scores, 10) == intervals.bootstrap(scores, 10)
    assert intervals.bootstrap(scores, 4) == {}


def test_only_the_ends_of_a_tag_that_is_there_are_ends():
    assert intervals.without_ends(["a", "a_low", "a_high", "fuel_low"]) == ["a", "fuel_low"]


def test_an_evaluations_episode_metrics_get_the_interval_that_suits_each():
    episodes = [
        SimpleNamespace(episode_return=n, length=9, metrics={"collision": 0.0, "distance_m": 100.0})
        for n in range(20)
    ]
    scalars = episode_scalars(episodes, evaluation=True)
    for tag, ends in {
        "AverageReturnEvalPolicy": (6.731, 12.269),
        "eval/collision": (0, 0.161),
        "eval/collisions_per_km": (0, 1.844),
    }.items():
        assert intervals.stored(scalars, tag) == pytest.approx(ends, abs=1e-3)
    standing = SimpleNamespace(episode_return=0, length=9, metrics={"distance_m": 0.0})
    assert episode_scalars([standing] * 2, evaluation=True)["eval/distance_m_high"] == 0
    collected = episode_scalars(episodes, evaluation=False)
    assert intervals.without_ends(collected) == list(collected)
