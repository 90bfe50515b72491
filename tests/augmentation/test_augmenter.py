"""A changed window must be what the sensors and the labels would be in a changed world."""

import dataclasses
import math

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import keys, labels, measurements, objects, points
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import Camera, Mount, Rig
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.utils import boxes
from interp_e2e_driving.utils.errors import UserError
from perception_driving.agents.perception.augmentation import Augmentation, Augmenter, lidar
from perception_driving.agents.perception.augmentation.geometry import Similarity
from perception_driving.utils.labels import is_labelled

TASK = DrivingSettings(lidar_bin=0.25)
IMAGE, CELLS = BirdsEye.of_images(TASK), BirdsEye.of_labels(TASK)
POSES = np.array([[0, 0, 0], [0.8, 0.1, 0.1], [1.7, 0.4, 0.25], [2.4, 0.9, 0.3]])
CARS = np.array([[8, 3, 0.4, 2.2, 0.9], [-4, -5, 2.0, 2.0, 1.0], [17, -13, -1.0, 2.4, 1.0]])
VELOCITIES = np.array([[3.0, 1.0], [0.0, 0.0], [1.0, -2.0]])
WARPS = {"rotation_deg": 40, "quarter_turns": True, "scaling": 0.15, "shift_m": 2}
LIDAR_ONLY = ("heights", "lidar", "odometry", "interval")
WITH_CAMERA = (*LIDAR_ONLY, "camera")


def drive():
    """Four frames, 0.1 s apart, among three cars whose roofs are 1.55 m up."""
    frames, shares = [], np.mgrid[-1:1:50j, -1:1:25j].reshape(2, -1).T
    for t, pose in enumerate(POSES):
        seen = boxes.to_ego_frame(CARS + np.pad(0.1 * t * VELOCITIES, [(0, 0), (0, 3)]), pose)
        roofs = np.concatenate([boxes.rotate(shares * box[3:], box[2]) + box[:2] for box in seen])
        scan = np.column_stack([roofs, np.full(len(roofs), 1.55)])
        truth = Actors(np.arange(1, 4), seen, boxes.rotate(VELOCITIES, -pose[2]))
        frame = {
            "heights": points.height_image(scan, IMAGE),
            "lidar": points.lidar_image(scan, IMAGE),
            "odometry": measurements.ego_motion(POSES[max(t - 1, 0)], pose).astype("f4"),
            "interval": np.float32([0.1]),
            "objects": objects.object_table(truth, [0, 0, 0], scan, 8),
            "vehicles": labels.vehicle_table(truth, scan, 64),
            "vh_clas": labels.pixor_maps(seen, CELLS)[0],
            "roadmap": np.full((IMAGE.size, IMAGE.size, 3), 50, np.uint8),
            "state": np.float32([0.5, 0.1, 8, 1]),
            "camera": np.random.default_rng(t).integers(100, 256, (8, 8, 3), np.uint8),
        }
        frames.append(frame)
    return {name: np.stack([frame[name] for frame in frames]) for name in frames[0]}


DRIVE = drive()


def changed(seed=0, inputs=LIDAR_ONLY, task=TASK, given=DRIVE, action=None, window=0, **settings):
    frames = {n: x.copy() for n, x in given.items() if n in inputs or not keys.is_camera(n)}
    augment = Augmenter(Augmentation(**settings), task, list(frames), inputs)
    frames |= {name: np.stack([value] * 4) for name, value in augment.added.items()}
    action = np.float32([[1.0, 0.2]] * 4) if action is None else action
    augment(frames, action, np.random.default_rng(seed), np.random.default_rng([seed, 1 + window]))
    return frames | {"action": action}


def flag(frames, name):
    return frames["recorded"][:, keys.RECORDED_FLAGS.index(name)]


def test_the_defaults_change_nothing():
    assert not Augmentation().changes_anything
    frames = changed(inputs=WITH_CAMERA)
    assert all((frames[name] == DRIVE[name]).all() for name in DRIVE)
    assert frames["recorded"].all()


@pytest.mark.parametrize("seed", range(12))
def test_points_boxes_velocities_and_odometry_still_agree(seed):
    frames = changed(seed, mirror_rate=0.5, time_stretch=(0.5, 2), **WARPS)
    table, centres = frames["objects"], IMAGE.pixel_centres()
    for t in range(4):
        for box in table[t, :2, keys.VEHICLE_BOX]:
            off = np.abs(boxes.points_to_ego_frame(centres, box)) - box[3:]
            on, around = (off < -0.3).all(-1), (off > 0.35).any(-1) & (off < 1).all(-1)
            for lit in (frames["heights"][t].any(-1), frames["lidar"][t].any(-1)):
                assert lit[on].all()
                assert not lit[around].any()
        counted = frames["vehicles"][t][frames["vehicles"][t, :, 0] > 0, keys.VEHICLE_BOX]
        np.testing.assert_array_equal(frames["vh_clas"][t], labels.pixor_maps(counted, CELLS)[0])
    for t in range(1, 4):
        before, seconds = table[t - 1, :2], frames["interval"][t]
        ahead = before[:, keys.VEHICLE_BOX].copy()
        ahead[:, :2] += seconds * before[:, keys.VEHICLE_VELOCITY]
        error = boxes.to_ego_frame(ahead, frames["odometry"][t]) - table[t, :2, keys.VEHICLE_BOX]
        assert np.abs(boxes.wrap_angle(error)).max() < 1e-4
    scale = table[0, 0, 5] / CARS[0, 3]
    *_, slices = where = np.nonzero(frames["heights"])
    edges, shares = np.array(keys.HEIGHT_EDGES_M), (frames["heights"][where] - 127.5) / 128
    np.testing.assert_allclose(edges[slices] + shares * np.diff(edges)[slices], 1.55 * scale, 0.01)
    assert not flag(frames, "pose").any() and not flag(frames, "action").any()


def test_what_comes_from_outside_the_window_is_not_taught():
    frames = changed(4, rotation_deg=45)
    angle = frames["objects"][0, 0, 4] - CARS[0, 2]
    assert abs(angle) > 0.3
    sources = IMAGE.to_pixels(boxes.rotate(CELLS.pixel_centres(), -angle)) / IMAGE.size - 0.5
    taught, reach = frames["labelled"][0, ..., 0] > 0, np.abs(sources).max(-1)
    assert taught[reach < 0.49].all()
    assert not taught[reach > 0.51].any()
    assert is_labelled(frames["objects"][0, :2, 2:4], frames["labelled"][0], CELLS).all()
    assert not flag(frames, "roadmap").any()
    gone = [changed(seed, quarter_turns=True)["objects"][0, 2] for seed in range(8)]
    assert {bool(row.any()) for row in gone} == {True, False}


@pytest.mark.parametrize("change", [Similarity(True), Similarity(True, 0.7, 1.3, (1.3, -2.1))])
def test_heights_move_as_any_image_does(change):
    images = np.random.default_rng(0).integers(128, 256, (1, IMAGE.size, IMAGE.size, 8), np.uint8)
    expected = images[..., :3].copy()
    change.move_images(expected, IMAGE)
    lidar.change_heights(
        images, change.pixel_matrix(IMAGE), 1.0, 0.0, 0.0, np.random.default_rng(0)
    )
    assert (images[..., :3] != expected).any(-1).mean() < 0.005  # OpenCV rounds its coordinates


@pytest.mark.parametrize(
    ("scale", "filled"), [(1.2, [1, 1, 1, 1, 1, 1, 0, 1]), (0.75, [1, 1, 1, 1, 0, 0, 1, 0])]
)
def test_a_wall_under_a_branch_grows_and_shrinks_without_gaps(scale, filled):
    images = np.zeros((1, 2, 2, 8), np.uint8)
    images[0, 0, 0] = [250, 250, 250, 250, 250, 0, 0, 130]
    lidar.change_heights(images, np.eye(2, 3), scale, 0.0, 0.0, np.random.default_rng(0))
    assert (images[0, 0, 0] > 0).tolist() == filled


def test_a_mirror_flips_pictures_and_steering_and_keeps_the_road_map():
    frames = changed(inputs=WITH_CAMERA, mirror_rate=1)
    for name in ("camera", "lidar", "heights"):
        np.testing.assert_array_equal(frames[name], DRIVE[name][:, :, ::-1])
    np.testing.assert_allclose(frames["action"][0], [1, -0.2])
    np.testing.assert_allclose(frames["state"][0], [-0.5, -0.1, 8, 1])
    assert frames["recorded"][0].tolist() == objects.recorded(pose=False).tolist()
    discrete = dataclasses.replace(TASK, discrete=True)
    steered = changed(task=discrete, action=np.array([0, 4, 5, 6]), mirror_rate=1)
    assert steered["action"].tolist() == [2, 4, 3, 8]


def test_side_cameras_change_places_in_a_mirror_and_a_lone_one_prevents_it(caplog):
    def side(name, sign):
        return Camera.with_fov(name, 8, 8, 90, mount=Mount(1, sign, 2, yaw_deg=60 * sign))

    task = dataclasses.replace(TASK, rig=Rig((side("left", -1), side("right", 1))))
    given = DRIVE | {"camera_right": DRIVE["camera"] // 2}
    frames = changed(0, (*WITH_CAMERA, "camera_right"), task, given, mirror_rate=1)
    np.testing.assert_array_equal(frames["camera"], given["camera_right"][:, :, ::-1])
    frames = changed(0, WITH_CAMERA, task, mirror_rate=1)
    np.testing.assert_array_equal(frames["lidar"], DRIVE["lidar"])
    assert "mirror image of 'camera'" in caplog.text


def test_thinning_and_noise_are_new_in_each_window_but_as_strong():
    one, other = (changed(1, window=w, thinning=0.9, height_noise_m=0.05) for w in (0, 1))
    for name in ("heights", "lidar"):
        kept = [np.count_nonzero(x[name]) / np.count_nonzero(DRIVE[name]) for x in (one, other)]
        assert 0.1 < kept[0] < 0.9
        assert kept[0] == pytest.approx(kept[1], abs=0.06)
        assert (one[name] != other[name]).any()
        assert not one[name][~DRIVE[name].any(-1)].any()
    assert 0 < one["heights"][one["heights"] > 0].std() * 0.4 / 128 < 0.05


def test_a_stretch_loses_one_sensor_at_the_most_and_never_its_only_one():
    rates, outcomes = {"camera_drop_rate": 0.5, "lidar_drop_rate": 0.5}, set()
    for seed in range(8):
        frames = changed(seed, WITH_CAMERA, **rates)
        outcomes.add(pictured := bool(frames["camera"].any()))
        assert (flag(frames, "camera") == pictured).all()
        hits = frames["objects"][..., keys.VEHICLE_LIDAR_HITS]
        assert frames["lidar"].any() == frames["heights"].any() == hits.any() != pictured
        assert changed(seed, **rates)["heights"].any()
    assert outcomes == {True, False}
    assert not changed(lost_scan_rate=1)["heights"].any()


def test_with_a_camera_only_stretches_that_lose_it_are_warped():
    settings, outcomes = {"shift_m": 3, "warp_rate": 0.3, "camera_drop_rate": 0.6}, set()
    for seed in range(12):
        frames = changed(seed, WITH_CAMERA, **settings)
        outcomes.add((frames["camera"].any(), (frames["lidar"] != DRIVE["lidar"]).any()))
        assert (changed(seed, ["camera"], **settings)["lidar"] == DRIVE["lidar"]).all()
    assert outcomes == {(True, False), (False, False), (False, True)}


def test_an_unknown_observation_keeps_the_geometry_as_it_is(caplog):
    frames = changed(given=DRIVE | {"radar": DRIVE["state"]}, mirror_rate=1, shift_m=3)
    np.testing.assert_array_equal(frames["lidar"], DRIVE["lidar"])
    assert caplog.text.count("'radar'") == 2


def test_a_stretch_is_dimmed_evenly():
    left = changed(0, WITH_CAMERA, dimming_rate=1, dimmest=0.1)["camera"] / DRIVE["camera"]
    assert 0.1 <= left.mean() < 0.95
    assert left.std() < 0.005


def test_missing_odometry_is_flagged_and_hides_velocities_only_if_it_lasts():
    only_vehicles = {name: x for name, x in DRIVE.items() if name != "objects"}
    frames = changed(given=only_vehicles, odometry_drop_rate=1, odometry_noise=0.5)
    assert not frames["odometry"].any()
    assert not flag(frames, "odometry").any()
    assert frames["objects"][:, :3, keys.OBJECT_VELOCITY_UNKNOWN].all()
    np.testing.assert_array_equal(frames["objects"][..., :7], DRIVE["vehicles"][..., :7])
    frames = changed(1, odometry_gap_rate=0.5, odometry_noise=0.1)
    known = flag(frames, "odometry") > 0
    assert 0 < known.sum() < 4
    assert not frames["odometry"][~known].any()
    assert 0 < np.abs(frames["odometry"] - DRIVE["odometry"])[known].max() < 0.3
    np.testing.assert_array_equal(frames["objects"], DRIVE["objects"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": WITH_CAMERA, "rotation_deg": 5}, "cannot change what 'camera' shows"),
        ({"inputs": ["lidar"], "time_stretch": (1, 2)}, "Add 'interval'"),
        ({"task": DrivingSettings(discrete=True), "scaling": 0.1}, "discrete = False"),
        ({"time_stretch": (2, 1)}, "the least and the greatest"),
        ({"time_stretch": 2}, "Augmentation.time_stretch"),
        ({"mirror_rate": math.nan}, "Augmentation.mirror_rate"),
        ({"camera_drop_rate": 0.6, "lidar_drop_rate": 0.6}, "add up to 1"),
    ],
)
def test_what_cannot_be_consistent_is_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        changed(**arguments)
