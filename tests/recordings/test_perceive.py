"""perceive.py on the made-up drive: with a released run, and with a detector that is right."""

import argparse
import json

import numpy as np
import pytest

from interp_e2e_driving.datasets import import_log
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.recordings import open_log
from interp_e2e_driving.tools.benchmarks import odometry
from interp_e2e_driving.utils.boxes import wrap_angle
from perception_driving.filtering import Perception
from perception_driving.inference import Perceiver
from perception_driving.tools import perceive_benchmark
from perception_driving.tools.perceive.__main__ import main
from perception_driving.tools.perceive.drawing import COLOURS
from tests.recordings import logs, street
from tests.releases.stored import STORED

imageio_ffmpeg = pytest.importorskip("imageio_ffmpeg", reason="needs the logs extra")
RUN = STORED / "format-1"
KEYS = ["frame", "time", "boxes", "scores", "classes", "track_ids", "velocities"]


@pytest.fixture(scope="module")
def released():
    return Perceiver.load(RUN)


@pytest.fixture
def perceive(released, monkeypatch, tmp_path):
    def run(log, *flags):
        out = tmp_path / "out"
        assert main([str(RUN), str(log), f"--out={out}", *flags]) == 0
        return [json.loads(line) for line in (out / "detections.jsonl").read_text().splitlines()]

    released.reset()
    vars(released).pop("task", None)  # it follows from `input_names`, which tests change
    monkeypatch.setattr(Perceiver, "load", lambda _: released)
    return run


@pytest.fixture
def extra_boxes(released, monkeypatch):
    """Makes the model find the car in its lidar image. Add ego-frame places of surer boxes."""
    places, turned = [], [0.0]

    def step(observation, action=None):
        moved = observation["odometry"]
        turned[0] = turned[0] + moved[2] if moved.any() else 0.0
        size = len(observation["lidar"])
        x, y = BirdsEye(size).pixel_centres()[observation["lidar"][..., 1] > 0].T
        car = (x > 5) & (x < 19) & (y > -7) & (y < -0.5)
        boxes = [[*place, 0, 2, 1] for place in places]
        boxes.append([x[car].mean(), y[car].mean(), -0.4 - turned[0], 2.2, 0.9])
        count = len(boxes)
        scores, velocities = np.linspace(0.9, 0.8, count), np.tile([1.0, 2.0], (count, 1))
        return Perception(np.array(boxes), scores, np.arange(count), velocities, None, None, None)

    monkeypatch.setattr(released, "step", step)
    monkeypatch.setattr(released, "input_names", ["lidar", "odometry"])
    return places


@pytest.mark.parametrize(
    ("write", "mount"),
    [
        (logs.kitti_raw, logs.KITTI_LIDAR),
        (logs.nuscenes, street.pose(-0.45, yaw=-np.pi / 2)),
        (logs.supervisely, logs.BACKWARDS),
    ],
)
def test_boxes_are_in_the_logs_own_frame(perceive, extra_boxes, tmp_path, write, mount):
    lines = perceive(write(tmp_path / "log"), "--no_video")
    for i, line in enumerate(lines):
        assert list(line) == KEYS and line["frame"] == i and line["classes"] == ["vehicle"]
        assert line["time"] == pytest.approx(street.START + i / 10, abs=1e-4, rel=0)
        car, ((x, y, yaw, *size),) = (
            np.linalg.inv(street.ego(i) @ mount) @ street.CAR,
            line["boxes"],
        )
        assert (x, y, *size) == pytest.approx((*car[:2, 3], 2.2, 0.9), abs=0.35)
        assert abs(wrap_angle(yaw - street.yaw_of(car))) < 0.02
        np.testing.assert_allclose(line["velocities"], [(1, -2) @ mount[:2, :2]], atol=0.02)
    scores = json.loads((tmp_path / "out" / "scores.json").read_text())["within_30_m"]
    assert (scores["ap_0.5"], scores["mota"]) == (1, 1)


@pytest.mark.parametrize(
    ("place", "ap", "in_window"),
    [((-8, 0), 1, 1), ((35, 0), 1, 1), ((25, 0), 0.5, 1), ((9, 1), 0.5, 0.5)],
    ids=["outside the camera's view", "beyond 30 m", "beyond the window", "wrong"],
)
def test_only_what_is_labelled_and_near_counts(
    perceive, extra_boxes, tmp_path, place, ap, in_window
):
    extra_boxes.append(place)
    perceive(logs.kitti_raw(tmp_path / "log", 1), "--no_video")
    scores = json.loads((tmp_path / "out" / "scores.json").read_text())
    assert (scores["within_30_m"]["ap_0.5"], scores["within_window"]["ap_0.5"]) == (ap, in_window)
    assert scores["window_share_of_30_m"] == pytest.approx(32**2 / (np.pi * 30**2), abs=0.001)


def test_a_vehicle_with_few_points_does_not_count(perceive, extra_boxes, tmp_path):
    log = logs.kitti_raw(tmp_path / "log", 2)
    first = next(open_log(log).scans())
    inside = first.labels[0].holds(first.xyz)
    first.points[~inside | (np.cumsum(inside) < 10)].tofile(next(log.rglob("*00.bin")))
    perceive(log, "--no_video")
    scores = json.loads((tmp_path / "out" / "scores.json").read_text())["within_30_m"]
    assert scores["labels"] == {"vehicle": 1, "pedestrian": 2}


def test_a_longer_drive_has_intervals(perceive, extra_boxes, tmp_path, capsys):
    perceive(logs.kitti_tracking(tmp_path / "log", 10), "--no_video", "--rate=1")
    text = capsys.readouterr().out
    assert "1.00 [1.00, 1.00]" in text and "no such class" in text and "36% of the ground" in text


def test_the_video_and_the_recording(perceive, extra_boxes, tmp_path):
    perceive(logs.kitti_raw(tmp_path / "log", 7), "--rerun")
    about, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "out" / "video.mp4"))
    assert (len(frames), about["fps"], about["size"]) == (7, 10, (768, 384 + 768))
    image = np.frombuffer(frames[0], np.uint8).reshape(-1, 768, 3).astype(int)
    green = image[..., 1] > image[..., [0, 2]].max(-1) + 30
    assert np.argmax(COLOURS["vehicle"]) == 1
    spot = np.argwhere(image[:384, :, 0] > 200).mean(0)
    np.testing.assert_allclose(np.argwhere(green[:384]).mean(0), spot, atol=12)
    # From above there are 12 pixels a metre, and the car is 15 m ahead and 4 m to the left.
    np.testing.assert_allclose(np.argwhere(green[384:-80]).mean(0), (204, 336), atol=10)
    assert (tmp_path / "out" / "recording.rrd").stat().st_size > 7 * len(street.WORLD)
    perceive(tmp_path / "log", "--no_video")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "detections.jsonl",
        "scores.json",
    }


def test_a_data_set_gives_the_same_boxes_as_its_log(perceive, extra_boxes, tmp_path):
    log = logs.kitti_raw(tmp_path / "log")
    import_log(open_log(log), tmp_path / "data", {})
    lines = perceive(log, "--no_video")
    assert lines[0]["boxes"] and lines == perceive(tmp_path / "data", "--no_video")


def test_a_log_without_camera_poses_or_labels(perceive, tmp_path, capsys):
    assert len(perceive(logs.bins(tmp_path / "log", 2))) == 2
    assert "no labels" in capsys.readouterr().out


def test_the_model_gets_the_camera_unless_told_not_to(perceive, released, monkeypatch, tmp_path):
    brightest, none = [], np.zeros(0)

    def noting(observation):
        brightest.append(observation["camera"].max())
        return Perception(np.zeros((0, 5)), none, none, np.zeros((0, 2)), None, None, None)

    monkeypatch.setattr(released, "step", noting)
    monkeypatch.setattr(released, "input_names", ["camera"])
    for flags in ((), ("--no_camera",)):
        perceive(logs.kitti_raw(tmp_path / "log", 1), "--no_video", *flags)
    assert brightest[0] >= 200 and brightest[1] == 0


def test_a_simulators_data_set(perceive):
    lines = perceive(RUN)
    assert [line["frame"] for line in lines] == list(range(14))
    assert (np.diff([line["time"] for line in lines]) > 0).all()


@pytest.mark.parametrize(
    ("model", "log", "out", "message"),
    [
        ("nowhere", "log", "out", "nowhere"),
        (RUN, "nowhere", "out", "does not exist"),
        (RUN, "log", "log/out", "never written to"),
        (RUN, ".", "beside_the_scans", "never written to"),
        (RUN, "log", "file/out", "cannot be written"),
    ],
)
def test_bad_input(tmp_path, monkeypatch, capsys, model, log, out, message):
    monkeypatch.chdir(tmp_path)
    logs.bins(tmp_path / "log", 1)
    logs.write(tmp_path / "file", "")
    assert main([str(model), log, f"--out={out}", "--lidar_yaw=0"]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / out).exists()


def test_the_benchmarks(perceive, extra_boxes, tmp_path):
    def run(benchmark, *flags):
        parser = argparse.ArgumentParser()
        benchmark.add_arguments(parser)
        return benchmark.run(parser.parse_args(flags))

    log = str(logs.kitti_raw(tmp_path, 12))
    figures = run(perceive_benchmark, str(RUN), log, "--repeat=2")
    assert (figures["scans"], len(figures["memory_mb_after_each_pass"])) == (24, 2)
    figures = run(odometry, log)
    for reference in ("against_the_logs_poses", "against_the_oxts_velocities"):
        assert figures[reference]["distance_m"] == pytest.approx(11 * street.STEP, abs=0.1)
        assert figures[reference]["worst_error_percent_of_distance"] < 2


def test_a_failure_keeps_earlier_results(perceive, tmp_path):
    log, out = logs.kitti_raw(tmp_path / "log"), tmp_path / "out"
    perceive(log, "--no_video")
    before = (out / "detections.jsonl").read_text()
    next(log.rglob("oxts/data/*2.txt")).write_text("49.0")
    assert main([str(RUN), str(log), f"--out={out}", "--no_video"]) == 2
    assert (out / "detections.jsonl").read_text() == before
