"""A parked car that is seen, and then hidden, while the ego drives past."""

import dataclasses

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.measurements import lidar_image
from interp_e2e_driving.outputs.report import glossary
from tests.evaluation.test_evaluator import passing_drive, scalars_of
from tests.evaluation.test_pixor import cars


def drive_with(points, remembered=True, false_score=None):
    """Car 2 has these points in its first frames and then none. Car 1 is always hit, 0 never."""
    lidar, roadmap = np.zeros((2, 21, 64, 64, 3), np.uint8)
    drive = passing_drive(lidar=lidar, roadmap=roadmap)
    drive.step_seconds = 0.2
    for t, (table, seen) in enumerate(zip(drive.observation["vehicles"], drive.seen, strict=True)):
        hits = np.array([0, 50, points[t] if t < len(points) else 0])[seen.track_ids]
        table[: len(hits), keys.VEHICLE_LIDAR_HITS] = hits
        lit = np.insert(seen.boxes[hits > 0, :2], 2, 1.0, axis=1)
        drive.observation["lidar"][t] = lidar_image(lit, BirdsEye(64))
        rows = (hits > 0) | remembered
        boxes, scores, ids = seen.boxes[rows], seen.scores[rows], seen.track_ids[rows]
        if false_score and len(points) <= t < len(points) + 10:
            boxes, scores = np.vstack([boxes, cars(19)]), np.append(scores, false_score)
            ids = np.append(ids, -1)
        drive.seen[t] = dataclasses.replace(
            seen, boxes=boxes, scores=scores, track_ids=ids, velocities=0 * boxes[:, :2]
        )
    drive.blacked_out.clear()
    drive.forecast.clear()
    return drive


def test_only_the_two_seconds_after_the_last_point_count():
    drive = drive_with([30, 30, 4, 4])
    scalars, boxes = scalars_of(drive), drive.observation["vehicles"][..., 0].sum()
    assert scalars["recently_hidden_share"] * boxes == pytest.approx(10)
    assert scalars["recently_clear_share"] * boxes == pytest.approx(8)
    assert scalars["recently_hidden_ap_0.5"] == scalars["recently_clear_ap_0.5"] == 1


def test_a_detector_without_memory_scores_0_and_holding_its_boxes_scores_1():
    scalars = scalars_of(drive_with([30], remembered=False))
    assert (scalars["recently_hidden_ap_0.5"], scalars["recently_hidden_still_ap_0.5"]) == (0, 1)
    assert not glossary.by_task([f"eval/{tag}" for tag in scalars]).get(glossary.OTHER)


def test_false_boxes_count_against_it():
    assert scalars_of(drive_with([30], false_score=0.95))["recently_hidden_ap_0.5"] == 0.5


def test_it_is_left_out_if_no_vehicle_that_was_seen_is_hidden():
    assert "recently_hidden_ap_0.5" not in scalars_of(drive_with([]))
