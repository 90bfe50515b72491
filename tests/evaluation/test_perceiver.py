"""The `Perceiver` on raw scans, with a model whose outputs are known."""

import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.utils.boxes import to_world_frame
from interp_e2e_driving.utils.errors import UserError
from perception_driving.inference import Perceiver
from perception_driving.networks.catalogue import ModelSpec
from perception_driving.networks.perception_model import PerceptionModel, View
from perception_driving.utils.tracker import Tracker

SHAPES = {"lidar": (64, 64, 3), "odometry": (3,)}
CENTRES = BirdsEye(64).pixel_centres().astype(np.float32)


class Reckoner(PerceptionModel):
    """Sees a vehicle and a cyclist amid the obstacle pixels. Its pose adds up its odometry."""

    input_names, reconstruct_names, action_size, view = tuple(SHAPES), (), 2, View()

    def initial_state(self, batch_size):
        sizes = {"place": 2, "pose": 3, "steps": 1}
        return {name: tf.zeros([batch_size, size]) for name, size in sizes.items()}

    def observe(self, state, observation, action, first, noise=None):
        lit = tf.cast(observation["lidar"][..., 1:2] > 0, tf.float32)
        place = tf.reduce_sum(lit * CENTRES, [1, 2]) / tf.reduce_sum(lit, [1, 2])
        return self.imagine(state, action, odometry=observation["odometry"]) | {"place": place}

    def imagine(self, state, action, noise=None, odometry=None):
        yaw, (forward, right, turn) = state["pose"][:, 2], tf.unstack(odometry, axis=-1)
        cos, sin = tf.cos(yaw), tf.sin(yaw)
        move = tf.stack([cos * forward - sin * right, sin * forward + cos * right, turn], -1)
        return state | {"pose": state["pose"] + move, "steps": state["steps"] + 1}

    def perceive(self, state):
        box = tf.concat([state["place"], [[0.5, 2.0, 1.0]]], -1)
        return {
            "boxes": tf.repeat(box[:, None], 12, 1),
            "scores": tf.constant([[0.9, 0.8, 0.7] + [0.0] * 9]),
            "classes": tf.constant([[0, 0, 2] + [0] * 9]),
            "velocities": tf.constant([[[0.0, 0.1]] * 12]),
            "pose": state["pose"],
            "speed": state["steps"][:, 0],
        }

    def decode(self, state):
        return {}

    def loss(self, window, noise, carry, dtype=tf.float32):
        raise NotImplementedError


@pytest.fixture(scope="module")
def made():
    arguments = {"shapes": SHAPES, "obs_size": 64, "pixor_size": 64}
    return Perceiver(ModelSpec("", arguments, dataclasses.asdict(View()), False), Reckoner())


@pytest.fixture
def perceiver(made):
    made.reset()
    return made


def scan(x, y):
    """Flat ground 1.7 m under the lidar, a post at a place, and a row with no return."""
    ground = np.random.default_rng(0).uniform([-25, -25, -1.7], [25, 25, -1.7], (8000, 3))
    points = np.vstack([ground, [[x, y, z] for z in (-1.0, -0.5, 0.0)], [[np.nan] * 3]])
    return np.column_stack([points, np.ones(len(points))])


def test_boxes_come_back_in_the_frame_of_the_points_and_classes_stay_apart(perceiver):
    seen = perceiver.step_points(scan(10.25, 4.25))
    assert seen.classes.tolist() == ["vehicle", "cyclist"]
    assert seen.track_ids.tolist() == [0, 1]
    np.testing.assert_allclose(seen.boxes, [[10.25, 4.25, -0.5, 2, 1]] * 2, atol=0.02)
    np.testing.assert_allclose(seen.velocities, [[0, -0.1]] * 2, atol=1e-3)
    assert seen.relative  # no pose was given


@pytest.mark.parametrize("as_matrix", [False, True])
def test_poses_and_times_reach_the_model_and_the_tracker(perceiver, as_matrix):
    def pose(x, y, yaw):
        cos, sin = np.cos(yaw), np.sin(yaw)
        matrix = [[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 7], [0, 0, 0, 1]]
        return matrix if as_matrix else (x, y, yaw)

    start = np.array([4e5, 5e6, 1.0])  # as UTM gives it
    perceiver.step_points(scan(15, 3), pose(*start), 1.7e9)
    # In 0.3 s the lidar goes 5 m forward and 1 m left, and turns left: too far for a blind tracker.
    end = to_world_frame([5, 1, 0.2, 1, 1], start)[0, :3]
    seen = perceiver.step_points(scan(10.2, 0), pose(*end), 1.7e9 + 0.3)
    np.testing.assert_allclose(seen.pose, [5, -1, -0.2], atol=0.01)
    assert seen.speed == 1 + 3  # steps that the model took
    assert seen.track_ids.tolist() == [0, 1] and not seen.relative

    later = perceiver.step_points(scan(10.2, 0), pose(*end), 1.7e9 + 60)
    assert later.speed == 1 and later.track_ids.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": np.zeros((3, 500))}, "transpose"),
        ({"points": [[1, 2, 3], [1, 2]]}, "array of numbers"),
        ({"pose": np.eye(4)[:2]}, "4 × 4"),
        ({"pose": 2 * np.eye(4)}, "4 × 4"),
        ({"time": 5.0}, "later than"),
        ({"images": {"rear": np.zeros((64, 64, 3), np.uint8)}}, "front"),
        ({"images": {"front": np.zeros((375, 1242, 3), np.uint8)}}, "calibration"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(perceiver, arguments, message):
    perceiver.step_points(scan(10, 4), time=5.0)
    with pytest.raises(UserError, match=message):
        perceiver.step_points(**{"points": scan(10, 4)} | arguments)
    assert perceiver.step_points(scan(10, 4)).speed == 2


def test_scans_without_times_come_at_the_models_usual_rate(perceiver, monkeypatch):
    monkeypatch.setattr(Reckoner, "scan_seconds", 0.3)
    assert [perceiver.step_points(scan(10, 4)).speed for _ in range(2)] == [1, 1 + 3]


def test_a_track_keeps_its_class_and_moves_by_the_real_interval():
    tracker, box, sure = Tracker(0.1), np.array([[0.0, 0, 0, 1, 1]]), np.array([0.9])
    fast, still = np.array([[20.0, 0]]), np.zeros(3)
    tracker.update(box, sure, still, fast)
    box[0, 0] = 10
    assert tracker.update(box, sure, still, 0 * fast, interval=0.5)[0] == [0]
    assert tracker.update(box, sure, still, 0 * fast, classes=np.array([1]))[0] == [1]
