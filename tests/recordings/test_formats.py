"""One made-up drive, written in every format, must read back as the same drive."""

import functools
import subprocess
import sys

import numpy as np
import pytest
import shapely

from interp_e2e_driving.recordings import OTHER, open_log
from interp_e2e_driving.recordings.categories import category
from interp_e2e_driving.recordings.folders import times_in_names
from tests.recordings import bags, logs, street
from tests.recordings.street import moved

MIRROR = np.diag([1.0, -1, 1, 1])
LABELLED = ("kitti_raw", "kitti_tracking", "kitti_object", "nuscenes", "argoverse", "supervisely")
WRITERS = {name: getattr(logs, name) for name in LABELLED} | {
    "ros1": functools.partial(bags.drive, kind="ros1", mounts="/tf"),
    "ros2": functools.partial(bags.drive, kind="ros2", poses="/odom", compressed=True),
    "mcap": functools.partial(bags.drive, kind="mcap"),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    @functools.cache
    def read(name):
        log = open_log(WRITERS[name](tmp_path_factory.mktemp(name)))
        return log, list(log.scans())

    return read


def on_vehicle(i, box):
    """A box's pose as scan `i` should have it: x ahead and y to the right."""
    return MIRROR @ np.linalg.inv(street.ego(i)) @ box @ MIRROR


def assert_motion(log, scans, within):
    from_vehicle = np.linalg.inv(log.rig.lidar.mount.matrix)
    first, last = (scan.pose @ from_vehicle for scan in (scans[0], scans[-1]))
    truth = on_vehicle(0, street.ego(scans[-1].index))
    assert truth[1, 3] < 0  # a left turn
    np.testing.assert_allclose((np.linalg.inv(first) @ last)[:3, 3], truth[:3, 3], atol=within)
    np.testing.assert_allclose((np.linalg.inv(first) @ last)[:3, :3], truth[:3, :3], atol=0.005)


@pytest.mark.parametrize("name", WRITERS)
def test_points_and_times(read, name):
    log, scans = read(name)
    assert [scan.index for scan in scans] == list(range(len(log)))
    for scan in scans:
        truth = moved(MIRROR @ np.linalg.inv(street.ego(scan.index)), street.WORLD)
        np.testing.assert_allclose(moved(log.rig.lidar.mount.matrix, scan.xyz), truth, atol=0.1)
        assert (scan.points[:, 3] == 0.25).all()
        start = 0 if name in ("kitti_tracking", "kitti_object") else street.START
        assert scan.time == pytest.approx(start + scan.index * street.PERIOD, abs=1e-4, rel=0)


@pytest.mark.parametrize("name", LABELLED)
def test_labels(read, name):
    log, scans = read(name)
    assert log.has_labels
    for scan in scans:
        assert [label.category for label in scan.labels] == ["vehicle", "pedestrian"]
        for label, (box, size), count in zip(scan.labels, logs.THINGS, (300, 60), strict=True):
            seen = log.rig.lidar.mount.matrix @ street.pose(*label.centre, yaw=label.yaw)
            np.testing.assert_allclose(seen, on_vehicle(scan.index, box), atol=0.05)
            assert label.size == pytest.approx(size)
            assert label.holds(scan.xyz).sum() >= count and not label.ignore
    tracks = {label.track_id for scan in scans for label in scan.labels}
    assert len(tracks) == (2 if log.continuous else 2 * len(scans))


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "kitti_object"])
def test_poses(read, name):
    log, scans = read(name)
    assert (log.pose_source == "lidar odometry") == (name == "supervisely")
    assert_motion(log, scans, 0.1 if name == "supervisely" else 0.01)


@pytest.mark.parametrize("name", WRITERS)
def test_the_camera_sees_the_car_where_its_picture_has_it(read, name):
    log, scans = read(name)
    (camera,) = log.rig.cameras
    assert (camera.mount.x, camera.mount.y) == pytest.approx((0.5, -0.1), abs=0.02)
    for scan in scans:
        red, _, blue = np.moveaxis(scan.images[camera.name].pixels, -1, 0)
        pixel, _ = camera.project(on_vehicle(scan.index, street.CAR)[:3, 3])
        np.testing.assert_allclose(np.argwhere(red > blue).mean(0)[::-1], pixel, atol=0.8)


@pytest.mark.parametrize("name", WRITERS)
def test_a_later_start_gives_the_same_scans(read, name):
    log, scans = read(name)
    later = next(log.scans(2, cameras=()))
    assert (later.index, later.time, later.labels) == (2, scans[2].time, scans[2].labels)
    np.testing.assert_array_equal(later.pose, scans[2].pose)
    assert not later.images


def test_kitti_is_labelled_in_the_cameras_view_but_not_in_dontcare(read):
    raw, tracking = (read(name)[1][0].labelled for name in ("kitti_raw", "kitti_tracking"))
    # The picture ends 40.9° to the left and 42.3° to the right. DontCare is 25° to 39° right.
    places = [(10.5, -8.5), (10.5, -9), (10.5, 8.8), (-5, 0), (30, 18), (8, 4.5), (30, -18)]
    assert shapely.contains_xy(raw, places).tolist() == [1, 0, 1, 0, 1, 1, 1]
    assert shapely.contains_xy(tracking, places).tolist() == [1, 0, 1, 0, 0, 1, 1]
    assert read("nuscenes")[1][0].labelled is None


def test_argoverse_has_its_road(read):
    log, scans = read("argoverse")
    (outline,) = scans[0].roads
    road = shapely.Polygon(moved(log.rig.lidar.mount.matrix, outline)[:, :2])
    assert road.bounds == pytest.approx((-20, -7, 40, 2))


def test_sweeps_between_key_frames_are_not_labelled(tmp_path):
    scans = open_log(logs.nuscenes(tmp_path, key_frames=[0, 2])).scans()
    assert [scan.labels is None for scan in scans] == [False, True, False]


@pytest.mark.parametrize(("yaw", "floats"), [(0, 4), (90, 5), (-40, 4)])
def test_travel_tells_which_way_a_lidar_faces(tmp_path, yaw, floats):
    mount = street.pose(z=1.8, yaw=np.radians(yaw))
    log = open_log(logs.bins(tmp_path, 11, mount, floats=floats))
    assert log.rig.lidar.mount.yaw_deg == pytest.approx(-yaw, abs=2)
    assert log.rig.lidar.mount.z == pytest.approx(1.8, abs=0.1)
    np.testing.assert_array_equal(next(log.scans(10)).points, street.scan(10, mount))  # not scan9


def test_a_straight_drive_shows_a_lidar_that_is_a_little_askew(tmp_path):
    for i in range(9):
        mount = street.pose(i, 0, 1.8, np.radians(4))
        logs.write(tmp_path / f"{i}.bin", street.scan(0, mount).tobytes())
    assert open_log(tmp_path).rig.lidar.mount.yaw_deg == pytest.approx(-4, abs=0.7)


def test_odometry_bridges_dropped_scans(tmp_path):
    logs.bins(tmp_path, 12)
    for i in range(5, 10):
        (tmp_path / f"scan{i}.bin").unlink()
    *_, last = open_log(tmp_path, rate=20, lidar_yaw=0).scans()
    assert last.time == pytest.approx(0.55)
    np.testing.assert_allclose(last.pose, on_vehicle(0, street.ego(11)), atol=0.1)


@pytest.mark.parametrize("poses", ["/odom", None])
def test_a_bag_without_tf(tmp_path, poses):
    log = open_log(bags.drive(tmp_path, "ros2", 5, poses=poses, mounts=None))
    assert log.pose_source == (poses or "lidar odometry")
    assert abs(log.rig.lidar.mount.yaw_deg) == pytest.approx(180, abs=0.5)
    assert not log.rig.cameras
    assert_motion(log, list(log.scans()), 0.1)


def test_a_bag_keeps_its_lens_and_opens_as_a_single_file(tmp_path):
    lens = (-0.2, 0.05, 0.001, 0.002, 0.0)
    log = open_log(next(bags.drive(tmp_path, "mcap", distortion=lens).rglob("*.mcap")))
    assert (log.format, len(log), log.rig.cameras[0].distortion) == ("MCAP", 3, lens)


def test_a_split_bag_is_one_log(tmp_path):
    for part in range(2):
        with bags.recording(tmp_path, "ros1") as bag:
            bag.cloud("/points", street.START + part, "velodyne", street.scan(0, bags.SENSOR))
        (tmp_path / "drive.bag").rename(tmp_path / f"run_{part}.bag")
    assert [scan.time - street.START for scan in open_log(tmp_path).scans()] == [0, 1]


def test_a_lidar_on_its_own_clock_still_gets_poses(tmp_path):
    with bags.recording(tmp_path, "ros2") as bag:
        for i in range(3):
            time, points = street.START + i / 10, street.scan(i, bags.SENSOR)
            bag.cloud("/points", time, "base_link", points, stamp=77 + i / 10)
            bag.odometry("/odom", time + 0.02, street.ego(i))
    scans = list(open_log(tmp_path).scans())
    assert [scan.time for scan in scans] == pytest.approx([77, 77.1, 77.2])
    np.testing.assert_allclose(scans[2].pose, MIRROR @ street.ego(2) @ MIRROR, atol=1e-3)


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (["1532402927647951", "1532402927697951"], [1532402927.647951, 1532402927.697951]),
        (["a005_lidar1_1231201437602160096"], [1231201437.60216]),
        (["1600000000100", "1600000000300"], [1600000000.1, 1600000000.3]),
        (["1600000000.5", "1600000000.25"], [1600000000.5, 1600000000.25]),
        (["1600000000_050000000", "1600000000_150000000"], [1600000000.05, 1600000000.15]),
        (["991587364520", "991687364520"], [991.587365, 991.687365]),
        (["2020-09-13-12-26-40-100", "2020-09-13-12-26-40-200"], [1600000000.1, 1600000000.2]),
        (["n015-2018-07-24-11-22-45+0800__LIDAR_TOP__1532402927647951"], [1532402927.647951]),
        (["12.5", "12.6"], [12.5, 12.6]),
        (["0000000001", "0000000002"], None),
        (["1600000000_1", "1600000000_2"], None),
    ],
)
def test_times_in_names(names, times):
    found = times_in_names(names)
    assert (
        found is None if times is None else found.tolist() == pytest.approx(times, abs=1e-5, rel=0)
    )


def test_class_names():
    expected = {
        "vehicle": "Van BOX_TRUCK vehicle.bus.rigid vehicle.emergency.police LARGE_VEHICLE",
        "pedestrian": "Pedestrian human.pedestrian.construction_worker OFFICIAL_SIGNALER",
        "cyclist": "Cyclist BICYCLIST vehicle.bicycle",
        OTHER: "Tram Misc VEHICULAR_TRAILER vehicle.construction human.pedestrian.stroller",
        None: "pole Vegetation movable_object.barrier MOBILE_PEDESTRIAN_CROSSING_SIGN",
    }
    for ours, names in expected.items():
        assert {category(name) for name in names.split()} == {ours}


def test_kitti_needs_neither_tensorflow_nor_the_extra(tmp_path):
    code = (
        "import sys; from interp_e2e_driving.recordings import open_log;"
        "list(open_log(sys.argv[1]).scans());"
        "assert not {'tensorflow', 'rosbags', 'kiss_icp', 'pypcd4'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, logs.kitti_raw(tmp_path)], check=True)
