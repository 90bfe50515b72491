import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp_e2e_driving.utils.boxes import rotated_iou
from perception_driving.utils import pixor


def cars(*xs):
    """4 m by 2 m boxes along the x axis. Two that are d apart have an IoU of (4 − d) / (4 + d)."""
    return np.array([[x, 0, 0, 2, 1] for x in xs], float).reshape(-1, 5)


def ap(truth, boxes, scores, iou=0.5):
    score = pixor.DetectionScore([iou])
    score.add(truth, boxes, scores)
    return score.ap(iou)


@pytest.mark.parametrize("count", [1, 2, 100])
def test_perfect_detections_score_1(count):
    truth = cars(*range(0, 10 * count, 10))
    assert ap(truth, truth, np.linspace(1, 0.1, count)) == pytest.approx(1)


def test_a_second_hit_on_a_box_is_a_false_positive():
    # Hit, repeat, hit: precision 1 up to recall 1/2, then 2/3.
    assert ap(cars(0, 10), cars(0, 0.1, 10), [0.9, 0.8, 0.7]) == pytest.approx(5 / 6)


def test_precision_is_interpolated():
    # Miss, hit, hit of three boxes: the first hit's precision of 1/2 is raised to 2/3.
    assert ap(cars(0, 10, 20), cars(50, 0, 10), [0.9, 0.8, 0.7]) == pytest.approx(4 / 9)


def test_a_prediction_takes_the_best_box_that_is_still_free():
    ious = rotated_iou(cars(0.2, 0.1), cars(0, 1))
    assert pixor.match(ious, [0.5, 0.9], 0.5).tolist() == [1, 0]
    assert pixor.match(ious, [0.5, 0.9], 0.7).tolist() == [-1, 0]


def test_the_threshold_is_on_iou():
    assert [ap(cars(0), cars(1), [0.02], iou) for iou in (0.5, 0.7)] == [1, 0]  # IoU 0.6


def test_no_predictions_score_0_and_no_truth_is_undefined():
    assert ap(cars(0), cars(), []) == 0
    assert np.isnan(ap(cars(), cars(0), [0.9]))


def test_frames_are_ranked_together():
    score = pixor.DetectionScore([0.5])
    score.add(cars(0), cars(0), [0.5])
    score.add(cars(), cars(0), [0.9])
    assert score.ap(0.5) == 0.5


def test_hidden_vehicles_are_scored_apart():
    score = pixor.DetectionScore([0.5])
    score.add(cars(0, 10, 20), cars(0, 50, 10), [0.9, 0.8, 0.7], hidden=[False, True, True])
    assert (score.ap(0.5, hidden=False), score.ap(0.5, hidden=True)) == (1, 0.25)


@given(st.lists(st.tuples(st.sampled_from([0.2, 0.5, 0.9]), st.booleans())), st.randoms())
def test_ap_does_not_depend_on_the_order_of_ties(outcomes, random):
    shuffled = random.sample(outcomes, len(outcomes))
    one, other = (
        pixor.average_precision([s for s, _ in o], [h for _, h in o], len(o) + 1)
        for o in (outcomes, shuffled)
    )
    assert 0 <= one == other < 1


def test_suppression_keeps_the_best_of_each_cluster():
    assert pixor.suppress(cars(0, 1, 3.5, 20), [0.5, 0.9, 0.8, 0.1]).tolist() == [1, 3]
    assert pixor.suppress(cars(0, 3.5), [0.9, 0.8]).tolist() == [0, 1]  # IoU 0.067


def test_merging_averages_agreeing_boxes_whichever_way_they_point():
    boxes = np.array([[0, 0, 0.1, 2, 1], [0.4, 0, np.pi - 0.1, 2, 1], [3, 0, 0, 2, 1]])
    merged, _ = pixor.merge(np.array([0]), boxes, np.ones(3))
    np.testing.assert_allclose(merged, cars(0.2), atol=1e-9)


def test_the_label_maps_decode_to_the_simulators_boxes(busy_episode):
    frames, score = busy_episode.frames, pixor.DetectionScore()
    for t, vehicles in enumerate(frames["observation/vehicles"]):
        boxes, scores = pixor.decode(
            frames["observation/vh_clas"][t], frames["observation/vh_regr"][t]
        )
        kept = pixor.suppress(boxes, scores)
        score.add(vehicles[vehicles[:, 0] > 0, 2:7], boxes[kept], scores[kept])
    assert score.ap(0.9) == pytest.approx(1)
