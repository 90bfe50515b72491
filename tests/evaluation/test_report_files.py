"""The map, the paths and the worst frames that an evaluation leaves for the report."""

import json

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.palette import road_mask
from interp_e2e_driving.utils.boxes import rotate
from perception_driving.evaluation.evaluator import Evaluator
from tests.evaluation.test_evaluator import SHAPES, Oracle, evaluate
from tests.training.conftest import read_lines


def read(path):
    return json.loads(path.read_text())


def test_the_map_and_the_paths_lie_in_the_world_frame(busy_episode, tmp_path):
    evaluate(Oracle(), [busy_episode], tmp_path)
    record, states = read(tmp_path / "paths.json"), busy_episode.frames["observation/pixor_state"]
    (episode,) = record["episodes"]
    assert np.array(episode["true"]) == pytest.approx(states[:, :2], abs=0.01)
    assert np.array(episode["estimated"]) == pytest.approx(states[:, :2] + (3, -4), abs=0.01)
    road = np.asarray(Image.open(tmp_path / "map.png")) < 230
    for t in (7, 30):
        x, y, cos, sin, _ = states[t]
        points = rotate(BirdsEye(64).pixel_centres(), np.arctan2(sin, cos)) + np.array([x, y])
        shares = (points - record["map_corner"]) / record["map_extent"]
        pixels = (shares * road.shape[::-1]).astype(int)
        seen = road_mask(busy_episode.frames["observation/roadmap"][t])
        assert np.mean(road[pixels[..., 1], pixels[..., 0]] == seen) > 0.97
    assert read(tmp_path / "worst_frames.json")["frames"] == []


def test_the_worst_frames_have_the_most_faults_and_another_town_has_no_path(busy_episode, tmp_path):
    short = type(busy_episode)(1, busy_episode.packed[:2], busy_episode.summary)
    blind = Evaluator(Oracle(sure=0.0), SHAPES, tf.TensorSpec([2]), 0, one_town=False)
    blind([short, busy_episode], tmp_path)
    lines = read_lines(tmp_path / "detections.jsonl")
    counts = {(line["episode"], line["frame"]): len(line["truth"]) for line in lines}
    frames = read(tmp_path / "worst_frames.json")["frames"]
    assert frames[0]["missed"] == max(counts.values()) > 0
    assert len({frame["episode"] for frame in frames}) == len(frames)
    for rank, frame in enumerate(frames):
        assert (frame["missed"], frame["false"]) == (counts[frame["episode"], frame["frame"]], 0)
        assert (tmp_path / f"worst_frame_{rank}.png").exists()
    assert not (tmp_path / "paths.json").exists()
