"""The clustering baseline, and the benchmarks that run over logs."""

import argparse

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.utils.boxes import corners, rotated_iou
from interp_e2e_driving.utils.errors import UserError
from perception_driving.evaluation import clustering
from perception_driving.inference import Perceiver
from perception_driving.networks.catalogue import load_model
from perception_driving.tools import perceiver_benchmark, real_benchmark
from tests.datasets.logs import Drive, imported
from tests.releases.stored import STORED

RUN = STORED / "format-1"


def faces(box, sides, height):
    """Points on some sides of a box: 0 is its front, and 1 to 3 follow clockwise."""
    ends = corners(box)[0]
    places = np.vstack([np.linspace(ends[i], ends[(i + 1) % 4], 40) for i in sides])
    return np.vstack([np.insert(places, 2, z, axis=1) for z in np.linspace(0.1, height, 8)])


def test_clustering_completes_what_it_sees_and_leaves_walls_alone():
    true = np.array([[12, 6, -0.3, 2.2, 0.9], [-20, 0, 0, 2.2, 0.9], [5, -5, 0, 0.3, 0.25]])
    seen = [faces(true[0], (2, 3), 1.5), faces(true[1], (0,), 1.5), faces(true[2], (1, 2), 1.7)]
    wall = faces([0, 12, 0, 5, 0.1], (3,), 4.0)
    boxes, scores, classes = clustering.detect(np.vstack([*seen, wall]).astype(np.float32))
    sure = scores > 0.2
    overlaps = rotated_iou(true, boxes[sure])
    assert overlaps.shape == (3, 3) and overlaps.max(1).min() > 0.85
    names = np.array(keys.CLASSES)[classes[sure][overlaps.argmax(1)]]
    assert names.tolist() == ["vehicle", "vehicle", "pedestrian"]
    assert not len(clustering.detect(np.zeros((0, 3), np.float32))[0])


def test_each_drive_is_scored_and_all_are_pooled(tmp_path):
    def run(*logs):
        parser = argparse.ArgumentParser()
        real_benchmark.add_arguments(parser)
        return real_benchmark.run(parser.parse_args([str(RUN), *map(str, logs)]))["scores"]

    def outlined(scan):
        cars = np.vstack([faces(label.box, range(4), 1.5) for label in scan.labels]) - (0, 0, 1.7)
        return {"points": np.vstack([scan.points, np.pad(cars * (1, -1, 1), [(0, 0), (0, 1)])])}

    def unseen(scan):
        return {"points": scan.points[:1500], "labels": ()}

    times = np.arange(3) / 10
    scores = run(imported(tmp_path, Drive(times, "a", outlined), Drive(times, "b", unseen)))
    assert list(scores) == ["a", "b", "all"] and scores["all"]["labels"] == {"vehicle": 6}
    assert scores["all"]["clustering"] == scores["a"]["clustering"]
    assert scores["a"]["clustering"] == {"ap_0.5": 1, "ap_0.7": 1, "mota": 1}
    assert scores["a"]["model"]["ap_0.5"] < 1 and not scores["b"]["reset_each_frame"]
    with pytest.raises(UserError, match="has no labels"):
        run(imported(tmp_path / "bare", Drive(times, has_labels=False)))


def test_a_perceiver_that_does_not_remember_sees_each_scan_as_its_first():
    forgetful, log = Perceiver(*load_model(RUN), remembers=False), Drive(np.arange(7) / 10)
    assert perceiver_benchmark._on_scans(forgetful, log, 2)["points_a_scan"] == 1620
    last = list(log.scans())[-1]
    later = forgetful.step_points(last.points, time=last.time + 0.1)
    forgetful.reset()
    np.testing.assert_array_equal(later.roadmap, forgetful.step_points(last.points).roadmap)
