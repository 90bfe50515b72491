"""The evaluator, on a model that is handed the answers and so has known scores."""

import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.environments.driving import labels, objects, palette
from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.outputs.metrics import defined
from perception_driving.evaluation.drives import Drive
from perception_driving.evaluation.evaluator import Ablation, Evaluator
from perception_driving.evaluation.scores import Scores
from perception_driving.filtering import Perception
from perception_driving.networks.grid.grid_model import GridModel
from perception_driving.networks.perception_model import PerceptionModel, View
from tests.evaluation.test_pixor import cars
from tests.training.conftest import read_lines

SHAPES = {"vehicles": (64, 10), "pixor_state": (5,), "roadmap": (64, 64, 3), "lidar": (64, 64, 3)}


class Oracle(PerceptionModel):
    """Reports the last frame that it observed, and has no idea of motion."""

    input_names = ("vehicles", "pixor_state", "roadmap")
    reconstruct_names = ("roadmap",)
    action_size, view = 2, View()

    def __init__(self, sure=1.0, pose_head=True):
        super().__init__()
        self.sure, self.pose_head = sure, pose_head

    def initial_state(self, batch_size):
        return {name: tf.zeros([batch_size, *SHAPES[name]]) for name in self.input_names}

    def observe(self, state, observation, action, first, noise=None):
        return {name: tf.cast(observation[name], tf.float32) for name in self.input_names}

    def imagine(self, state, action, noise=None, odometry=None):
        return state

    def decode(self, state):
        return {"roadmap": state["roadmap"] / 255}

    def perceive(self, state):
        rows = state["vehicles"]
        seen = {
            "scores": self.sure * rows[..., 0],
            "boxes": rows[..., 2:7],
            "velocities": rows[..., 7:9],
        }
        x, y, cos, sin, speed = tf.unstack(state["pixor_state"], axis=-1)
        if self.pose_head:
            seen |= {
                "pose": tf.stack([x + 3, y - 4, tf.atan2(sin, cos) + 6.0], -1),
                "speed": speed + 1,
            }
        return seen | self.decode(state)

    def loss(self, window, noise, carry, dtype=tf.float32):
        raise NotImplementedError


def evaluate(model, episodes, folder):
    return Evaluator(model, SHAPES, tf.TensorSpec([2]), drawn_episodes=1)(episodes, folder)


def test_each_frame_is_scored_against_its_own_state(busy_episode, tmp_path):
    scalars = evaluate(Oracle(), [busy_episode], tmp_path).scalars
    perfect = ["ap_0.1", "ap_0.9", "road_iou", "mota", "idf1"]
    assert [scalars[f"eval/{name}"] for name in perfect] == pytest.approx([1] * 5)
    assert scalars["eval/position_error_m"] == pytest.approx(5, abs=1e-3)
    assert scalars["eval/heading_error_rad"] == pytest.approx(2 * np.pi - 6, abs=1e-4)
    assert scalars["eval/speed_error_mps"] == pytest.approx(1)
    assert scalars["eval/velocity_error_mps"] == pytest.approx(0, abs=1e-6)
    # A model that imagines no change cannot have seen the frames that it is scored on.
    assert scalars["eval/blackout_ap_0.5"] < 0.9
    assert scalars["eval/forecast_ap_0.5"] < scalars["eval/forecast_constant_velocity_ap_0.5"]
    assert scalars["eval/forecast_still_ap_0.5"] < scalars["eval/forecast_constant_velocity_ap_0.5"]


def test_episodes_that_are_not_drawn_are_scored_too(busy_episode, tmp_path):
    short = type(busy_episode)(1, busy_episode.packed[:13], busy_episode.summary)
    evaluation = evaluate(Oracle(), [short, busy_episode], tmp_path)
    lines = read_lines(tmp_path / "detections.jsonl")
    expected = [(0, t) for t in range(13)] + [(1, t) for t in range(len(busy_episode.packed))]
    assert [(line["episode"], line["frame"]) for line in lines] == expected
    assert [len(video) for video in evaluation.videos["bbVideoEvalPolicy"]] == [13]
    assert evaluation.scalars["eval/ap_0.9"] == pytest.approx(1)


def test_no_predictions_give_ap_0_and_no_pose_head_gives_no_pose_error(busy_episode, tmp_path):
    scalars = defined(evaluate(Oracle(sure=0.0, pose_head=False), [busy_episode], tmp_path).scalars)
    assert scalars["eval/ap_0.5"] == scalars["eval/mota"] == 0
    assert not [tag for tag in scalars if "error" in tag]


def test_episodes_that_are_filtered_at_once_do_not_disturb_each_other(busy_episode, tmp_path):
    tf.random.set_seed(0)
    model = GridModel(["camera", "lidar"], [], reconstruct_pixor_state=False, width=8)
    model._boxes._scores.bias.assign([-4.5, -9, -9, -9])  # so that it reports boxes untrained
    shapes = SHAPES | {"camera": (64, 64, 3)}
    Evaluator(model, shapes, tf.TensorSpec([2]), drawn_episodes=0)([busy_episode] * 2, tmp_path)
    found = [line["detections"] for line in read_lines(tmp_path / "detections.jsonl")]
    assert all(found)
    assert found[: len(found) // 2] == found[len(found) // 2 :]


class Listener(Oracle):
    """Reports what it observed only after a step with some action."""

    def initial_state(self, batch_size):
        return super().initial_state(batch_size) | {"heard": tf.zeros([batch_size, 1])}

    def observe(self, state, observation, action, first, noise=None):
        return self.imagine(super().observe(state, observation, action, first), action)

    def imagine(self, state, action, noise=None, odometry=None):
        return state | {"heard": tf.sign(tf.reduce_sum(tf.abs(action), -1, keepdims=True))}

    def perceive(self, state):
        seen = super().perceive(state)
        return seen | {"scores": seen["scores"] * state["heard"]}


def test_only_the_forecast_is_shown_the_action_unless_an_ablation_asks(busy_episode, tmp_path):
    def found(**ablation):
        action = tf.TensorSpec([2])
        evaluator = Evaluator(Listener(), SHAPES, action, 0, ablation=Ablation(**ablation))
        scalars = evaluator([busy_episode], tmp_path).scalars
        return [scalars[f"eval/{task}ap_0.5"] > 0 for task in ("", "blackout_", "forecast_")]

    assert found() == [False, False, True]
    assert found(with_action=True) == [True, True, True]
    assert found(zeroed=["action"]) == [False, False, False]


def passing_drive(error=0.0, **observation):
    """The ego passes parked cars at 8 m/s, and a perfect model sees them."""
    tables, poses = np.zeros((21, 64, 10), np.float32), np.zeros((21, 5), np.float32)
    drive = Drive(0, {"vehicles": tables, "pixor_state": poses} | observation, np.zeros((21, 2)))
    parked = Actors(np.arange(3), cars(-8, 5, 12), np.zeros((3, 2)))
    for t in range(21):
        poses[t] = 0.8 * t, 0, 1, 0, 8
        truth = labels.scoring_truth(parked, (0.8 * t, 0, 0), drive.cells)
        tables[t] = labels.vehicle_table(truth, np.zeros((0, 3)), 64)
        scores, road = 0.9 - 0.1 * truth.ids, np.zeros((64, 64, 3), np.uint8)
        pose = np.array([0.8 * t + error * (t >= 14), 0, 0])
        drive.seen.append(
            Perception(truth.boxes, scores, truth.ids, truth.velocities, road, pose, 8.0)
        )
    drive.blacked_out[15], drive.forecast[10] = drive.seen[15], drive.seen[10]
    return drive


def scalars_of(*drives):
    scores = Scores()
    for drive in drives:
        scores.add(drive)
    return defined({tag.removeprefix("eval/"): x for tag, x in scores.scalars().items()})


def test_a_baselines_boxes_that_leave_the_view_are_not_held_against_it():
    scalars = scalars_of(passing_drive(roadmap=np.zeros((21, 64, 64, 3), np.uint8)))
    for task in ("forecast", "blackout"):
        assert scalars[f"{task}_still_ap_0.5"] == scalars[f"{task}_constant_velocity_ap_0.5"] == 1


def test_lost_frames_show_in_the_share_within_2_m_and_in_its_interval():
    road = np.zeros((21, 64, 64, 3), np.uint8)
    road[:, :, :32] = road[:7] = palette.ROAD
    scalars = scalars_of(*(passing_drive(50.0 * (n % 2), roadmap=road) for n in range(6)))
    assert scalars["position_error_m"] == pytest.approx(0, abs=1e-5)
    assert scalars["position_within_2m"] == pytest.approx(5 / 6)
    assert 2 / 3 <= scalars["position_within_2m_low"] < 5 / 6 < scalars["position_within_2m_high"]
    assert scalars["ap_0.5_low"] == scalars["mota_low"] == pytest.approx(1)
    assert scalars["mean_image_road_iou"] == pytest.approx(21 / (21 + 7))
    assert scalars["centre_position_error_m"] == pytest.approx(4, abs=1e-5)


def test_what_a_drive_did_not_record_is_not_scored():
    flags = np.tile(objects.recorded(roadmap=False, pose=False), (21, 1))
    behind = np.ones((21, 64, 64, 1), np.uint8)
    behind[:, :32] = 0
    drive = passing_drive(recorded=flags, labelled=behind)
    drive.observation["vehicles"][drive.observation["vehicles"][..., 2] > 4] = 0
    scalars = scalars_of(drive)
    assert scalars["ap_0.5"] == scalars["mota"] == pytest.approx(1)
    assert not [tag for tag in scalars if any(x in tag for x in ("road", "position", "still_ap"))]
