"""Logs as people have them, and logs that are broken."""

import codecs
import shutil
import sys

import numpy as np
import pytest

from interp_e2e_driving.recordings import open_log
from interp_e2e_driving.utils.errors import UserError
from tests.recordings import bags, logs, street


def read_all(path, **choices):
    scans = list(open_log(path, **choices).scans())
    assert all(picture.pixels.size for scan in scans for picture in scan.images.values())
    return scans


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_drive_is_found_from_any_level_and_with_its_archives_unpacked_apart(tmp_path):
    drive = next(logs.kitti_raw(tmp_path / "sync").glob(f"*/{logs.KITTI_DRIVE}"))
    expected = read_all(drive)[1]
    day = drive.parent.name
    labels = tmp_path / drive.name.replace("sync", "tracklets") / day / drive.name
    calibration = tmp_path / f"{day}_calib" / day
    for home, paths in ((labels, drive.glob("*.xml")), (calibration, drive.parent.glob("*.txt"))):
        home.mkdir(parents=True)
        for path in list(paths):
            shutil.move(path, home)
    for path in (drive, drive.parent, tmp_path):
        scan = read_all(path)[1]
        assert scan.labels == expected.labels and np.array_equal(scan.pose, expected.pose)


@pytest.mark.parametrize("write", [logs.kitti_raw, logs.kitti_tracking, logs.nuscenes])
def test_files_that_went_through_windows_and_a_mac(tmp_path, write):
    expected = read_all(write(tmp_path))[2]
    for path in list(tmp_path.rglob("*.*")):
        if path.suffix in (".txt", ".xml", ".json"):
            path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b" \r\n") + b"\r\n")
        path.with_name(f"._{path.name}").write_bytes(b"resource fork")
    scan = read_all(tmp_path)[2]
    assert (scan.time, scan.labels) == (expected.time, expected.labels)
    np.testing.assert_array_equal(scan.pose, expected.pose)


@pytest.mark.parametrize("write", [logs.kitti_raw, logs.kitti_tracking])
def test_a_missing_scan_leaves_the_others_their_own_labels(tmp_path, write):
    expected = read_all(write(tmp_path))[2]
    next(tmp_path.rglob("*01.bin")).unlink()
    scan = read_all(tmp_path)[1]
    assert (scan.index, scan.time, scan.labels) == (1, expected.time, expected.labels)


def test_several_sequences_are_listed(tmp_path):
    logs.kitti_tracking(logs.kitti_tracking(tmp_path, 2, "0003"), 1, "0004")
    with pytest.raises(UserError, match=r"(?s)2 logs.*--sequence=velodyne/0003.*0004"):
        open_log(tmp_path)
    with pytest.raises(UserError, match=r"(?s)'0005'.*0003.*0004"):
        open_log(tmp_path, sequence="0005")
    assert len(open_log(tmp_path, sequence="0003")) == 2
    assert len(open_log(tmp_path / "velodyne" / "0004")) == 1


def test_two_lidar_topics_are_listed(tmp_path):
    bags.drive(tmp_path, "ros2", also_lidar="/ouster/points2")
    with pytest.raises(UserError, match=r"--lidar=/ouster/points\n.*--lidar=/ouster/points2"):
        open_log(tmp_path)
    before = snapshot(tmp_path)
    assert len(read_all(tmp_path, lidar="/ouster/points")) == 3
    assert snapshot(tmp_path) == before


def test_a_bag_without_points_lists_its_topics(tmp_path):
    with bags.recording(tmp_path, "ros1") as bag:
        bag.odometry("/wheels", street.START, np.eye(4))
    with pytest.raises(UserError, match=r"(?s)no PointCloud2.*/wheels"):
        open_log(tmp_path)


@pytest.mark.parametrize("name", [".", "drive.zip", "nowhere"])
def test_an_unknown_format_lists_the_known_ones(tmp_path, name):
    logs.write(tmp_path / "drive.zip", "PK")
    with pytest.raises(UserError, match=r"(?s)KITTI raw.*Argoverse 2.*\.pcd"):
        open_log(tmp_path / name)


def test_a_bin_file_that_is_no_scan(tmp_path):
    logs.write(tmp_path / "weights.bin", np.random.default_rng(0).bytes(8000))
    with pytest.raises(UserError, match=r"weights\.bin does not look like a scan"):
        open_log(tmp_path)


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (logs.kitti_raw, "calib_velo_to_cam.txt"),
        (logs.kitti_tracking, "calib/0003.txt"),
        (logs.kitti_object, "calib/000000.txt"),
        (logs.argoverse, "intrinsics.feather"),
        (logs.nuscenes, "calibrated_sensor.json"),
    ],
)
def test_missing_calibration_is_named(tmp_path, write, name):
    path = next(write(tmp_path).rglob(name))
    path.unlink()
    with pytest.raises(UserError, match=f"{path.name} is missing"):
        open_log(tmp_path)


def test_calibration_may_lie_elsewhere(tmp_path):
    day = next(logs.kitti_raw(tmp_path / "a" / "b").iterdir())
    drive = shutil.move(day / logs.KITTI_DRIVE, tmp_path)
    with pytest.raises(UserError, match="--calibration=DIR"):
        open_log(drive)
    assert open_log(drive, calibration=day).rig.cameras


@pytest.mark.parametrize(
    ("write", "pattern"),
    [
        (logs.kitti_raw, "*2.bin"),
        (logs.kitti_raw, "*2.png"),
        (logs.kitti_raw, "*.xml"),
        (logs.kitti_raw, "calib_cam_to_cam.txt"),
        (logs.kitti_raw, "timestamps.txt"),
        (logs.kitti_tracking, "label_02/*.txt"),
        (logs.nuscenes, "sample_data.json"),
        (logs.argoverse, "lidar/*.feather"),
        (logs.supervisely, "*200000000.pcd"),
        (logs.bins, "scan0.bin"),
    ],
)
def test_a_file_that_is_cut_short_is_named(tmp_path, write, pattern):
    path = next(write(tmp_path).rglob(pattern))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 - 3])
    with pytest.raises(UserError, match=f"{path.name} is cut short"):
        read_all(tmp_path)


def test_a_pcd_file_that_ends_between_two_points(tmp_path):
    logs.write(tmp_path / "a.pcd", logs.pcd(street.scan(0, np.eye(4)))[:-160])
    with pytest.raises(UserError, match=r"a\.pcd is cut short"):
        open_log(tmp_path)


@pytest.mark.parametrize(("kind", "suffix"), [("ros1", "bag"), ("ros2", "db3"), ("mcap", "mcap")])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_bag_that_is_cut_short(tmp_path, kind, suffix, share):
    path = next(bags.drive(tmp_path, kind).rglob(f"*.{suffix}"))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    for given in (tmp_path, path):
        with pytest.raises(UserError, match="cut short"):
            read_all(given)


def test_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kiss_icp.config", None)
    with pytest.raises(UserError, match=r"kiss_icp.*scripts/setup\.sh logs"):
        open_log(logs.bins(tmp_path))


@pytest.mark.parametrize(
    ("choices", "message"),
    [({"rate": 0}, "--rate"), ({"poses": "/gps"}, "--poses=lidar"), ({"camera": "x"}, "=front")],
)
def test_a_wrong_choice(tmp_path, choices, message):
    with pytest.raises(UserError, match=message):
        open_log(logs.kitti_raw(tmp_path), **choices)
