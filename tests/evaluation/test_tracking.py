import numpy as np
import pytest

from interp_e2e_driving.utils.boxes import rotate, to_ego_frame, to_world_frame
from perception_driving.evaluation.scores import TrackingScore
from perception_driving.utils.tracker import Tracker, Tracking
from tests.evaluation.test_pixor import cars


def test_ids_and_velocities_hold_through_a_turn_and_a_gap():
    tracker, pose, motion = Tracker(0.1), np.zeros(3), np.array([0.8, 0.0, 0.05])
    world, velocities = cars(10, 30), np.array([[0.0, 0.0], [-9.0, 2.0]])
    for t in range(40):
        pose = to_world_frame([*motion, 1, 1], pose)[0, :3]
        world[:, :2] += 0.1 * velocities
        shown = slice(1) if 20 <= t < 26 else slice(None, None, (-1) ** t)
        boxes = to_ego_frame(world, pose)[shown]
        ids, estimated = tracker.update(boxes, np.full(len(boxes), 0.9), motion)
        assert ids.tolist() == [0, 1][shown]
    np.testing.assert_allclose(estimated, rotate(velocities, -pose[2])[shown], atol=0.05)


def test_an_unsure_detection_continues_a_track_but_starts_none():
    tracker = Tracker(0.1)
    tracker.update(cars(0), np.array([0.9]), np.zeros(3))
    ids, _ = tracker.update(cars(20, 0), np.array([0.3, 0.3]), np.zeros(3))
    assert ids.tolist() == [-1, 0]


def test_each_class_may_need_its_own_scores():
    tracker = Tracker(0.1, Tracking((0.4, 0.7, 0.5), (0.2, 0.2, 0.45)))
    for score, expected in ((0.6, [0, -1, 1]), (0.3, [0, -1, -1]), (0.8, [0, 2, 1])):
        ids, _ = tracker.update(cars(0, 10, 20), np.full(3, score), np.zeros(3), None, np.arange(3))
        assert ids.tolist() == expected


def test_mota_and_idf1_on_paper():
    # One car for 5 frames: seen as 1, 1, 2, then missed, then 2 beside a phantom.
    reports = [([1], cars(0)), ([1], cars(0)), ([2], cars(0)), ([], cars()), ([2, 3], cars(0, 30))]
    score = TrackingScore()
    score.add_episode([([7], cars(0), ids, boxes) for ids, boxes in reports])
    assert score.scalars() == pytest.approx({"mota": 1 - 3 / 5, "idf1": 2 * 2 / 10})
    score.add_episode([([7], cars(0), [], cars())] * 5)
    assert score.scalars() == pytest.approx({"mota": 1 - 8 / 10, "idf1": 2 * 2 / 15})
