"""Calibration as data: its geometry, its checks, and where it is read from."""

import dataclasses
import json

import cv2
import numpy as np
import pytest

from interp_e2e_driving.environments.driving.observations import observation_space
from interp_e2e_driving.environments.driving.rig import FROM_OPTICAL, Camera, Mount, transform
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.utils.errors import UserError
from tests.sensors.balls import RIG

FRONT = {"name": "front", "width": 128, "height": 40, "fov_deg": 90}


def test_points_to_the_right_and_below_land_to_the_right_and_below():
    camera = Camera("c", 200, 100, (100, 50, 90, 40), mount=Mount(1, 0, 2))
    pixels, seen = camera.project([[11, 3, 0], [11, 30, 0], [-5, 0, 2]])
    np.testing.assert_allclose(pixels, [[120, 50], [390, 50], [np.nan, np.nan]])
    assert seen.tolist() == [True, False, False]


def test_the_angles_turn_as_they_say():
    forward, right, up = np.eye(3)
    np.testing.assert_allclose(transform(Mount(yaw_deg=90).matrix, forward), right, atol=1e-9)
    np.testing.assert_allclose(transform(Mount(pitch_deg=90).matrix, forward), up, atol=1e-9)
    np.testing.assert_allclose(transform(Mount(roll_deg=90).matrix, right), -up, atol=1e-9)
    for camera in RIG.cameras:
        again = Mount.from_matrix(camera.mount.matrix)
        np.testing.assert_allclose(again.matrix, camera.mount.matrix, atol=1e-9)
    with pytest.raises(UserError, match="mirrors"):
        Mount.from_matrix(np.diag([1, -1, 1, 1]))


@pytest.mark.parametrize(
    "distortion", [(-0.3, 0.08, 0.004, -0.003), (0.4, -0.1, 0.002, 0.001, 0.02, 0.7, 0.01, 0.03)]
)
def test_a_lens_is_opencvs_and_rays_undo_it(distortion):
    camera = dataclasses.replace(RIG.cameras[1], distortion=distortion)
    optical = np.random.default_rng(0).uniform((-2, -3, 5), (2, 3, 9), (50, 3))
    matrix = np.array([[60, 0, 32], [0, 60, 40], [0, 0, 1.0]])
    expected = cv2.projectPoints(optical, np.zeros(3), np.zeros(3), matrix, np.array(distortion))
    pixels, _ = camera.project(transform(camera.mount.matrix @ FROM_OPTICAL, optical))
    np.testing.assert_allclose(pixels, expected[0][:, 0], atol=1e-6)
    along = camera.mount.matrix[:3, 3] + camera.rays(pixels) * optical[:, 2:]
    np.testing.assert_allclose(camera.project(along)[0], pixels, atol=1e-3)


def test_a_point_far_to_the_side_does_not_fold_back_into_the_picture():
    camera = Camera("c", 100, 100, (80, 80, 50, 50), (-0.3, 0, 0, 0), Mount())
    assert camera.project([[1, 0.5, 0], [1, 1.8, 0]])[1].tolist() == [True, False]


def test_a_resized_camera_keeps_the_edges_of_its_picture():
    camera = RIG.cameras[0]
    small = camera.resized(62)
    np.testing.assert_allclose(
        small.rays([[-0.5, -0.5], [61.5, 18.5]]), camera.rays([[-0.5, -0.5], [123.5, 37.5]])
    )


def test_each_camera_is_an_observation_of_its_own_shape():
    space = observation_space(DrivingSettings(rig=RIG))
    assert space["camera"].shape == (38, 124, 3) and space["camera_left"].shape == (90, 60, 3)
    assert "camera" not in observation_space(DrivingSettings(rig={})).spaces
    with pytest.raises(UserError, match="The rig has no camera"):
        DrivingSettings(rig={}, obs_channels=["camera"])
    with pytest.raises(UserError, match="Did you mean 'camera_left'"):
        DrivingSettings(rig=RIG, obs_channels=["camera_lfet"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rig_is_read_from_a_file_and_survives_the_way_to_a_worker(tmp_path, encoding):
    (tmp_path / "mine.json").write_text(json.dumps(RIG.to_json()), encoding)
    settings = DrivingSettings(rig=str(tmp_path / "mine.json"))
    assert settings.rig == RIG
    assert DrivingSettings(**json.loads(json.dumps(dataclasses.asdict(settings)))) == settings


@pytest.mark.parametrize(("name", "holder"), [("dataset.json", "task"), ("run.json", "identity")])
def test_a_rig_is_read_from_a_folder(tmp_path, name, holder):
    with pytest.raises(UserError, match="neither a data set nor a run"):
        DrivingSettings(rig=tmp_path)
    for stored, expected in (({}, None), ({"rig": RIG.to_json()}, RIG)):
        (tmp_path / name).write_text(json.dumps({"format_version": 1, holder: stored}))
        assert DrivingSettings(rig=tmp_path).rig == expected


@pytest.mark.parametrize(
    ("rig", "message"),
    [
        ("nowhere.json", "does not exist"),
        (__file__, "is not JSON"),
        (3, "must be a dict"),
        ({"version": 2}, "version 2"),
        ({"camera": []}, "Did you mean 'cameras'"),
        ({"cameras": FRONT}, "must be a list"),
        ({"cameras": [FRONT, FRONT]}, "name of its own"),
        ({"cameras": [{"name": "a", "width": 9}]}, r"cameras\[0\]: Give its height, intrinsics"),
        ({"cameras": [FRONT | {"intrinsics": [1, 1, 0, 0]}]}, "both fov_deg and intrinsics"),
        ({"cameras": [FRONT | {"distortion": [0.1]}]}, "has 1 numbers"),
        ({"cameras": [FRONT | {"width": 10**6}]}, "width must be from 1 to 8192"),
        ({"cameras": [FRONT | {"name": "a/b"}]}, "only letters"),
        ({"lidar": {"mount": {"yaw": 3}}}, "lidar: mount: Unknown key 'yaw'.*'yaw_deg'"),
        ({"lidar": {"mount": {"z": 1730}}}, "z must be from -50 to 50"),
    ],
)
def test_a_wrong_rig_gets_a_message_that_says_where(rig, message):
    with pytest.raises(UserError, match=message):
        DrivingSettings(rig=rig)
