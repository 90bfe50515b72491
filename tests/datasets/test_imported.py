"""What an imported drive reads as, alone and beside other data."""

import dataclasses

import numpy as np
import pytest
import shapely

from interp_e2e_driving.datasets import Dataset, Description, ScanObserver, open_recording
from interp_e2e_driving.datasets.scans import points_inside
from interp_e2e_driving.environments.driving import keys, palette
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.recordings import open_log
from interp_e2e_driving.replay import FIRST, ReplayStore
from interp_e2e_driving.tools.benchmarks.import_log import vehicles_with_points
from interp_e2e_driving.utils.errors import UserError
from tests.datasets.drives import SMALL, write
from tests.datasets.logs import LEAD_SPEED, SPEED, Drive, imported, observations
from tests.recordings import logs, street

WIDE = DrivingSettings(obs_range=64, d_behind=32, lidar_bin=0.5, pixor_size=96)
TINY = DrivingSettings(**SMALL)
FLAGS = {name: i for i, name in enumerate(keys.RECORDED_FLAGS)}


def sample(split, name, count=400, length=3):
    frames = split.windows.sample(count, length, np.random.default_rng(0), None)
    return frames.get(f"observation/{name}", frames.get(name))


@pytest.mark.parametrize("name", ["kitti_raw", "kitti_tracking", "nuscenes", "argoverse"])
def test_each_format_gives_the_same_street_in_any_window(name, tmp_path):
    if name == "argoverse":
        pytest.importorskip("pyarrow", reason="needs the logs extra")
    folder = imported(tmp_path / "data", open_log(getattr(logs, name)(tmp_path / "log")))
    car = np.linalg.inv(street.ego(2)) @ street.CAR
    place = car[0, 3], -car[1, 3]
    for task in (DrivingSettings(), WIDE):
        seen = {key: value[2] for key, value in observations(folder, task).items()}
        vehicle, walker = sorted(seen["objects"][:2], key=lambda row: row[keys.OBJECT_CLASS])
        truth = (*place, -street.yaw_of(car), 2.2, 0.9)
        np.testing.assert_allclose(vehicle[keys.VEHICLE_BOX], truth, atol=0.1)
        np.testing.assert_allclose(vehicle[keys.VEHICLE_VELOCITY], 0, atol=0.1)
        assert vehicle[keys.OBJECT_CLASS :].tolist() == [0, 0, 0]
        assert walker[keys.OBJECT_CLASS] == keys.CLASSES.index("pedestrian")
        assert seen["vehicles"][:, keys.VEHICLE_PRESENT].sum() == 1
        np.testing.assert_allclose(seen["odometry"], (street.STEP, 0, -street.TURN), atol=0.01)
        view = BirdsEye.of_images(task)
        here, mirrored = view.to_pixels([place, (place[0], -place[1] + 2)]).astype(int)
        assert seen["heights"][(*here, slice(1, 5))].any() and not seen["lidar"][(*mirrored, 1)]


def test_a_logs_picture_is_redrawn_for_the_models_camera(tmp_path):
    folder = imported(tmp_path / "data", open_log(logs.kitti_raw(tmp_path / "log")))
    car = (np.linalg.inv(street.ego(1)) @ street.CAR)[:3, 3] * (1, -1, 1)
    for task in (WIDE, DrivingSettings(rig=str(folder))):
        picture = observations(folder, task)["camera"][1]
        spot = np.argwhere(picture[..., 0] > 128).mean(0)[::-1]
        np.testing.assert_allclose(spot, task.sensor_rig.cameras[0].project(car)[0], atol=1.5)


@pytest.mark.parametrize("name", ["kitti-raw", "kitti-tracking", "argoverse2"])
def test_real_vehicles_hold_points_unless_an_axis_is_wrong(name, shared_file, tmp_path):
    if name == "argoverse2":
        pytest.importorskip("pyarrow", reason="needs the logs extra")
    log = open_log(shared_file(f"real/{name}"))
    holding, near = vehicles_with_points(imported(tmp_path / "right", log))
    assert holding >= 0.9 * near > 0
    scans = log.scans
    log.scans = lambda *args, **more: (
        dataclasses.replace(scan, points=scan.points * np.float32([1, -1, 1, 1]))
        for scan in scans(*args, **more)
    )
    holding, near = vehicles_with_points(imported(tmp_path / "mirrored", log))
    assert holding < 0.9 * near


def test_real_times_give_intervals_motion_and_velocities(tmp_path):
    seen = observations(imported(tmp_path, Drive([0, 0.2, 0.4, 0.8, 1.0])), TINY)
    np.testing.assert_allclose(seen["interval"][:, 0], [0.1, 0.2, 0.2, 0.4, 0.2], atol=1e-5)
    np.testing.assert_allclose(seen["odometry"][:, 0], [0, 1, 1, 2, 1], atol=1e-3)
    np.testing.assert_allclose(seen["pixor_state"][-1], [SPEED, 0, 1, 0, SPEED], atol=1e-3)
    velocities = seen["objects"][1:, :2, keys.VEHICLE_VELOCITY]
    np.testing.assert_allclose(velocities, [[(LEAD_SPEED, 0), (0, 0)]] * 4, atol=1e-2)
    assert seen["objects"][:, 0, keys.OBJECT_VELOCITY_UNKNOWN].tolist() == [1, 0, 0, 0, 0]


def test_a_frame_says_what_it_has(tmp_path):
    road = np.array([(-50, -2, -1.7), (50, -2, -1.7), (50, 6, -1.7), (-50, 6, -1.7)])
    changes = [
        {"labelled": shapely.box(0, -3, 30, 3), "roads": (road,)},
        {"labels": None, "pose": None},
        {},
    ]
    drive = Drive([0, 0.1, 0.2], change=lambda scan: changes[scan.index])
    seen = observations(imported(tmp_path, drive))
    x, y = np.moveaxis(BirdsEye(64).cell_points() + 0.01, -1, 0)
    assert (seen["labelled"][0, ..., 0] != ((x > 0) & (abs(y) < 3))).mean() < 0.03
    assert not seen["labelled"][1].any() and seen["labelled"][2].all()
    assert seen["objects"][0, :2, keys.OBJECT_IGNORE].tolist() == [0, 1]
    assert seen["objects"][2, 0, keys.VEHICLE_VELOCITY][0] == pytest.approx(LEAD_SPEED, abs=0.01)
    assert np.flatnonzero(palette.road_mask(seen["roadmap"][0])[0]).tolist() == [*range(28, 44)]
    flags = {name: seen["recorded"][:, i].tolist() for name, i in FLAGS.items()}
    assert flags == {
        "camera": [0, 0, 0],
        "roadmap": [1, 0, 0],
        "pose": [1, 0, 1],
        "odometry": [1, 0, 0],
        "action": [0, 0, 0],
    }


def test_a_data_set_reads_as_its_log_did(tmp_path):
    log = open_log(logs.nuscenes(tmp_path / "log", scans=4, key_frames=[0, 3]))
    folder = imported(tmp_path / "data", log)
    observer = ScanObserver(log.rig, DrivingSettings(obs_channels=keys.CHANNELS))
    stored, again = observations(folder), open_recording(folder)
    assert again.rig == log.rig
    for (scan, seen), copy in zip(observer.follow(log.scans()), again.scans(), strict=True):
        assert (copy.time, copy.labels) == (scan.time, scan.labels)
        np.testing.assert_array_equal(copy.points, scan.points)
        for name, value in seen.observation.items():
            np.testing.assert_array_equal(stored[name][scan.index], value, name)
        halves = [dataclasses.replace(o, size=(2.0, 3.0, 1.0)) for o in scan.labels or ()]
        assert points_inside(scan, halves).tolist() == [o.holds(scan.xyz).sum() for o in halves]


def test_one_drive_trains_on_its_start_and_is_scored_on_its_end(tmp_path):
    dataset = Dataset(imported(tmp_path, Drive()), TINY)
    split = dataset.split(0.2)
    assert [episode.span for episode in split.held_out] == [(0, 16, 4)]
    scans = np.rint(sample(split, "pixor_state", 20, 30)[..., 0] / 0.5)
    assert set(scans.ravel()) == set(range(12))  # a window may be longer than the drive
    assert ((sample(split, "step_type", 20, 30) == FIRST) == (scans == 0)).all()
    assert dataset.split(0.2, trained=split.trained_drives).held_out == split.held_out
    assert dataset.split(0.2, trained={}).held_out == dataset.episodes


def test_of_enough_drives_whole_ones_are_held_out(tmp_path):
    drives = [Drive([0, 0.1], name) for name in "abcd"]
    dataset = Dataset(imported(tmp_path, *drives), TINY)
    for split, count in ((dataset.split(0.5), 2), (dataset.split(0, ["c"]), 1)):
        assert len(split.held_out) == count
        assert sorted(e.town.name for e in split.held_out + split.training) == [*"abcd"]
    assert split.held_out[0].town.name == "c"


def test_real_drives_mix_with_the_first_releases_frames_by_weight(tmp_path):
    new, old = write(tmp_path / "new", "east", range(3)), tmp_path / "old"
    about, store = Description.read(new), ReplayStore(old, None)
    names = (*keys.DEFAULT_CHANNELS, keys.VEHICLES)
    kept = ["step_type", "action", "reward", "discount", *(f"observation/{n}" for n in names)]
    for episode in ReplayStore(new, None, read_only=True).episodes(kept):
        store.append(0, episode)
    store.close()
    about.keeping(names).write(old)
    completed, written = observations(old), observations(new)
    for name in (keys.OBJECTS, keys.LABELLED, keys.INTERVAL):
        np.testing.assert_array_equal(completed[name], written[name])
    assert not completed["recorded"][:, [FLAGS["camera"], FLAGS["roadmap"]]].any()

    real = imported(tmp_path / "real", Drive(np.arange(6) * 0.2, has_labels=False))
    dataset = Dataset([real, old], weights=[3, 1])
    assert dataset.description.observations["lidar"][0] == [16, 16, 3]
    assert "vehicles" not in dataset.description.blank
    is_real = ~sample(dataset.split(0), "labelled").any((1, 2, 3, 4))
    assert is_real.mean() == pytest.approx(0.75, abs=0.06)
    with pytest.raises(UserError, match="one number for each of the 2 data sets"):
        Dataset([real, old], weights=[1])


def test_a_damaged_scan_teaches_nothing(tmp_path):
    next(imported(tmp_path, Drive([0, 0.1, 0.2])).rglob("000001.zip")).write_bytes(b"PK")
    assert observations(tmp_path, TINY)["labelled"].any((1, 2, 3)).tolist() == [True, False, True]
