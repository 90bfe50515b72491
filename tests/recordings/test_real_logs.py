"""Excerpts of real drives, which lie beside the project."""

import json
import shutil

import numpy as np
import pytest

from interp_e2e_driving.recordings import open_log
from tests.recordings import bags, logs, street


@pytest.mark.parametrize("name", ["kitti-raw", "kitti-tracking", "argoverse2"])
def test_near_vehicles_hold_points(shared_file, name):
    scans = list(open_log(shared_file(f"real/{name}")).scans(cameras=()))

    def share(flip):
        return np.mean(
            [
                label.holds(scan.xyz * flip).sum() >= 100
                for scan in scans
                for label in scan.labels
                if label.category == "vehicle" and np.hypot(*label.centre[:2]) < 20
            ]
        )

    assert share((1, 1, 1)) >= 0.85
    assert share((1, -1, 1)) < 0.6


def test_lidar_odometry_follows_the_gps(shared_file):
    def travel(**choices):
        first, *_, last = open_log(shared_file("real/kitti-raw"), **choices).scans(cameras=())
        return np.linalg.inv(first.pose) @ last.pose

    assert travel()[0, 3] > 0.9
    np.testing.assert_allclose(travel(poses="lidar"), travel(), atol=0.15)


def test_five_floats_a_point(shared_file):
    (scan,) = open_log(shared_file("real/nuscenes-sweep")).scans()
    assert scan.points.shape == (34688, 4)
    assert scan.time == pytest.approx(1532402927.647951, abs=1e-6, rel=0)


def test_lyfts_tables(shared_file, tmp_path):
    tables = shared_file("real/nuscenes-tables/v1.01-train/v1.01-train")
    shutil.copytree(tables, tmp_path / "train_data")
    sweep = next(shared_file("real/nuscenes-sweep").iterdir()).read_bytes()
    for row in json.loads((tables / "sample_data.json").read_text()):
        content = sweep if row["filename"].endswith(".bin") else street.picture(0, "JPEG")
        logs.write(tmp_path / f"train_{row['filename']}", content)
    log = open_log(tmp_path)
    (scan,) = log.scans()
    assert abs(log.rig.lidar.mount.yaw_deg) == pytest.approx(180, abs=5)
    assert [camera.name for camera in log.rig.cameras[:2]] == ["front", "front_zoomed"]
    centres = street.moved(log.rig.lidar.mount.matrix, [label.centre for label in scan.labels])
    assert len(centres) == 4 and (np.abs(centres[:, 2] - 0.8) < 2.5).all()


@pytest.mark.parametrize(
    ("kind", "layout", "rows", "empty"),
    [
        ("ros1", bags.VELODYNE_PADDED, 1, np.nan),
        ("ros2", bags.VELODYNE, 64, np.nan),
        ("mcap", bags.OUSTER, 128, 0),
    ],
)
def test_a_bag_of_real_scans(shared_file, tmp_path, kind, layout, rows, empty):
    scans = list(open_log(shared_file("real/kitti-raw")).scans(cameras=()))
    with bags.recording(tmp_path, kind) as bag:
        for scan in scans:
            bag.cloud("/velodyne_points", scan.time, "velodyne", scan.points, layout, rows, empty)
    for scan, again in zip(scans, open_log(tmp_path, lidar_yaw=0).scans(), strict=True):
        np.testing.assert_array_equal(again.points, scan.points)
        assert again.time == pytest.approx(scan.time, abs=1e-6, rel=0)
    np.testing.assert_allclose(again.pose, np.linalg.inv(scans[0].pose) @ scan.pose, atol=0.15)
