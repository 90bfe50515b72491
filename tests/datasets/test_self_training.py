"""Labels from a model's own tracks: the rules, and their way into training."""

import dataclasses
import json

import numpy as np
import pytest

from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.view import View
from interp_e2e_driving.utils.errors import UserError
from perception_driving.agents.perception.self_training import SteadyTracks
from perception_driving.filtering import Perception
from perception_driving.inference import Perceiver
from perception_driving.utils.track_labels import Track, TrackRules
from tests.datasets.logs import LEAD_SPEED, SPEED, Drive, imported, observations
from tests.datasets.test_experience import experience, store_run

TIMES = np.arange(100) / 10
CAR = np.array([20.0, 5, 0, 2.2, 0.9])


def track(frames, score=0.9, speed=0.0, points=200):
    times = TIMES[frames]
    boxes = CAR + np.outer(speed * times, [1, 0, 0, 0, 0])
    ones = np.ones(len(times))
    return Track(times, boxes, score * ones, points * ones, np.zeros((len(times), 2)))


def test_a_standing_object_gets_its_best_size_and_place_before_it_was_found():
    seen = track(np.r_[40:50, 55:65])
    # From afar it seems 1 m shorter, with the near end in its place, and turned round.
    seen.boxes[:10] += -0.5, 0, np.pi, -0.5, 0
    seen.scores[:10], seen.points[:10] = 0.4, 20
    followed = TrackRules(extend_seconds=2.05).follow(seen, TIMES)
    assert followed.frames.tolist() == list(range(20, 85)) and followed.sure.all()
    np.testing.assert_allclose(followed.boxes[:, [0, 1, 3, 4]], [CAR[[0, 1, 3, 4]]] * 65, atol=0.02)
    np.testing.assert_allclose(followed.boxes[25:, 2], 0, atol=1e-6)


def test_a_moving_object_is_carried_through_gaps_and_in_doubt_in_long_ones():
    followed = TrackRules().follow(track(np.r_[10:20, 24:30, 60:70], speed=8.0), TIMES)
    sure = followed.frames[followed.sure]
    assert {7, 22, 33, 57} <= set(sure) and not {2, 45, 80} & set(sure) and 45 in followed.frames
    np.testing.assert_allclose(followed.boxes[followed.sure, 0], 20 + 8 * TIMES[sure], atol=0.01)


@pytest.mark.parametrize(
    ("frames", "score", "points", "outcome"),
    [
        (11, 0.7, 50, "label"),
        (5, 0.7, 50, "ignored"),
        (40, 0.4, 50, "ignored"),
        (2, 0.4, 50, "background"),
        (40, 0.2, 50, "background"),
        (40, 0.9, 3, "background"),
    ],
)
def test_what_becomes_of_a_track(frames, score, points, outcome):
    followed = TrackRules().follow(track(np.arange(frames), score, points=points), TIMES)
    assert outcome == (
        "background" if not followed else ["ignored", "label"][int(followed.sure[0])]
    )


class Detector:
    """Finds the lead car always, the parked one from frame 5, and a ghost in frame 3."""

    view, frame, score = View(), 0, 0.9
    task = DrivingSettings(obs_channels=("lidar", keys.INTERVAL))

    def reset(self):
        self.frame = 0

    def step(self, observation):
        time, self.frame = self.frame / 10, self.frame + 1
        rows = [(9 + (LEAD_SPEED - SPEED) * time, 0, self.score, LEAD_SPEED)]
        rows += [(14 - SPEED * time, 5, self.score, 0)] * (time >= 0.5)
        rows += [(5, -5, 0.5, 0)] * (self.frame == 4)
        x, y, scores, speeds = np.transpose(rows)
        boxes = np.column_stack([x, y, np.tile([0, 2, 1], (len(x), 1))])
        return Perception(boxes, scores, -1 + 0 * x, np.outer(speeds, [1, 0]), None, None, None)


@pytest.fixture
def self_training(tmp_path, monkeypatch):
    def begin(log, labeller=None, **bindings):
        data = [imported(tmp_path / "data", log)]
        bindings = {
            "init_from": "street",
            "dataset_labeller": labeller or SteadyTracks(),
        } | bindings
        made = experience(tmp_path / "run", data, **bindings)
        if not (tmp_path / "run").exists():
            store_run(tmp_path / "run", made.identity, made.open())
        made.begin(tmp_path / "run", 0, None, None)
        return made

    monkeypatch.setattr(Perceiver, "load", lambda _: Detector())
    return begin


def test_training_gets_the_models_labels_and_never_the_logs(self_training, tmp_path):
    def misplaced(scan):
        return {"labels": tuple(dataclasses.replace(o, centre=(9, -9, 0)) for o in scan.labels)}

    def labeller(log, model):
        assert not log.has_labels and all(scan.labels is None for scan in log.scans())
        return SteadyTracks()(log, model)

    log, share = Drive(change=misplaced), {"dataset_eval_share": 0, "num_eval_episodes": 0}
    made = self_training(log, labeller, **share)
    frames = made.windows.sample(1, 20, np.random.default_rng(0), None)
    taught = np.roll(frames["observation/vehicles"][0], -frames["step_type"][0].argmin(), 0)
    true = observations(imported(tmp_path / "true", Drive()))["vehicles"]
    np.testing.assert_allclose(taught[..., keys.VEHICLE_PRESENT], true[..., keys.VEHICLE_PRESENT])
    np.testing.assert_allclose(taught[..., 2:9], true[..., 2:9], atol=0.05)

    (kept,) = (tmp_path / "run" / "model_labels").iterdir()
    assert json.loads(kept.read_text())["model_labelled_by"] == "street"
    resumed = self_training(log, lambda *_: pytest.fail("labelled again"), **share)
    again = resumed.windows.sample(1, 20, np.random.default_rng(0), None)
    np.testing.assert_array_equal(again["observation/vehicles"], frames["observation/vehicles"])
    assert experience(tmp_path, [tmp_path / "data"], **share).identity != made.identity


def test_what_self_training_cannot_work_with_is_refused(self_training, monkeypatch):
    with pytest.raises(UserError, match="needs your log"):
        RunSettings.from_bindings({"dataset_labeller": SteadyTracks()})
    with pytest.raises(UserError, match=r"such as @SteadyTracks\(\)"):
        self_training(Drive(), SteadyTracks)
    with pytest.raises(UserError, match="needs a model"):
        self_training(Drive(), init_from=None)
    monkeypatch.setattr(Detector, "score", 0.4)
    with pytest.raises(UserError, match="nothing to learn from"):
        self_training(Drive())
    with pytest.raises(UserError, match="unrelated moments"):
        self_training(Drive(name="other", continuous=False))
