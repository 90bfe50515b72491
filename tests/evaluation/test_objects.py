"""Scores of classes, ignored objects and unlabelled regions, on frames worked out by hand."""

import motmetrics
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perception_driving.evaluation.objects import ObjectScores, TrackingScore, Truth
from perception_driving.utils.pixor import DetectionScore
from perception_driving.utils.statistics import median
from tests.evaluation.test_pixor import cars


def people(*places):
    return np.array([[x, 5, 0, 0.3, 0.3] for x in places]).reshape(-1, 5)


def scored(truth, boxes, scores, classes=None):
    total = ObjectScores()
    total.add(truth, boxes, scores, classes or ["vehicle"] * len(boxes), np.arange(len(boxes)))
    return total.scalars()


def test_a_detection_on_an_ignored_object_or_where_nothing_is_labelled_is_left_out():
    boxes, scores, ids = cars(10.5, -20, 0), [0.9, 0.8, 0.7], np.array([1])
    strict = scored(Truth(cars(0), ids), boxes, scores)
    assert (strict["ap_0.5"], strict["mota"]) == pytest.approx((1 / 3, -1))
    some = scored(Truth(cars(0), ids, ignored=cars(10)), boxes, scores)
    assert (some["ap_0.5"], some["mota"]) == pytest.approx((1 / 2, 0))
    ahead = Truth(cars(0), ids, ignored=cars(10), labelled=lambda points: points[:, 0] > 1)
    fair = scored(ahead, boxes, scores)  # the hit counts, though its centre is just outside
    assert (fair["ap_0.5"], fair["mota"]) == (1, 1)


def test_each_class_is_scored_by_itself_and_small_ones_by_distance():
    classes = np.array(["vehicle", "pedestrian", "cyclist"])
    truth = Truth(np.vstack([cars(0), people(10, 20)]), np.arange(3), classes=classes)
    boxes = np.vstack([cars(0), people(10.8, 20)])  # the first overlaps its pedestrian nowhere
    scalars = scored(truth, boxes, [0.9, 0.8, 0.7], ["vehicle", "pedestrian", "pedestrian"])
    assert scalars["ap_0.9"] == scalars["mota"] == 1
    assert [scalars[f"pedestrian_ap_{m}m"] for m in (0.5, 1, 2)] == [0, 1, 1]
    assert scalars["pedestrian_mota"] == scalars["cyclist_ap_2m"] == 0
    assert not [tag for tag in scored(Truth(cars(0), [1]), cars(), []) if "cyclist" in tag]


@given(st.integers(0, 10_000), st.lists(st.integers(0, 3), min_size=3, max_size=3))
def test_weighing_episodes_equals_repeating_them(seed, weights):
    rng = np.random.default_rng(seed)
    once, repeated = DetectionScore([0.5]), DetectionScore([0.5])
    errors = [rng.random(rng.integers(4)).tolist() for _ in weights]
    for episode, weight in enumerate(weights):
        truth, boxes = (cars(*10 * rng.permutation(5)[: rng.integers(5)]) for _ in range(2))
        scores = rng.integers(1, 4, len(boxes)) / 4  # with ties
        once.add(truth, boxes, scores, episode=episode)
        for _ in range(weight):
            repeated.add(truth, boxes, scores)
    assert once.statistic(0.5)(np.array(weights)) == pytest.approx(repeated.ap(0.5), nan_ok=True)
    if flat := [x for values, n in zip(errors, weights, strict=True) for x in values * n]:
        assert median(errors)(np.array(weights)) == pytest.approx(np.median(flat))


def test_mota_and_idf1_agree_with_the_library_and_the_baseline_with_new_ids():
    rng, events = np.random.default_rng(0), motmetrics.MOTAccumulator(auto_id=True)
    frames = []
    for _ in range(30):
        true, found, ids = (rng.permutation(4)[:3] for _ in range(3))
        frames.append((true, cars(*10 * true), ids, cars(*10 * found)))
        events.update(true, ids, np.where(true[:, None] == found, 0.0, np.nan))
    score, untracked = TrackingScore(), TrackingScore()
    score.add_episode(frames)
    expected = motmetrics.metrics.create().compute(events, metrics=["mota", "idf1"]).iloc[0]
    assert score.scalars() == pytest.approx(expected.to_dict())
    untracked.add_episode([(a, b, ids + 4 * t, c) for t, (a, b, ids, c) in enumerate(frames)])
    for tag, value in untracked.scalars().items():
        assert score.statistics(1)[f"untracked_{tag}"](np.ones(1)) == pytest.approx(value)


def test_one_drive_has_intervals_once_it_is_cut_and_its_tracks_go_on():
    scores = ObjectScores()
    for t in range(12):
        found = cars(0) if t % 3 else cars()
        ids = [5 + (t >= 7)] * len(found)
        scores.add(Truth(cars(0), [1]), found, [0.9] * len(found), ["vehicle"] * len(found), ids)
        scores.cut()
    scalars = scores.scalars()
    assert scalars["mota"] == pytest.approx(1 - (4 + 1) / 12)
    assert 0.2 < scalars["ap_0.5_low"] < scalars["ap_0.5"] < scalars["ap_0.5_high"]
    assert scalars["mota_low"] < scalars["mota"] < scalars["mota_high"]
    assert "idf1_low" not in scalars
