import json
import re

import gymnasium
import numpy as np
import pytest
from PIL import Image

from interp_e2e_driving.datasets import Dataset, DriveWriter, RecordedFrame
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.tools.dataset import main as dataset_command
from interp_e2e_driving.training.simulator_experience import SimulatorExperience
from interp_e2e_driving.utils.errors import UserError
from tests.datasets.drives import SMALL, collected, contents, drive, drives_in, write
from tests.datasets.logs import Drive, imported, observations
from tests.training.conftest import read_lines, run


@pytest.mark.parametrize(("share", "towns", "count"), [(0.2, None, 3), (0.0, ["west"], 4)])
def test_no_held_out_frame_reaches_training(share, towns, count, tmp_path):
    folders = [
        write(tmp_path / "a", "east", range(11)),
        write(tmp_path / "b", "west", range(11, 15)),
    ]
    dataset = Dataset(folders)
    split = dataset.split(share, towns)
    held_out = set().union(*(drives_in(dataset.read(e).frames) for e in split.held_out))
    drawn = split.windows.sample(600, 4, np.random.default_rng(0), ["observation/pixor_state"])
    assert len(held_out) == count and (not towns or held_out == {11, 12, 13, 14})
    assert drives_in(drawn) == set(range(15)) - held_out
    assert Dataset(folders[::-1]).split(share, towns).digest == split.digest


def test_a_recorded_drive_gives_the_simulators_observations(tmp_path):
    task = {"number_of_vehicles": 300, "obs_channels": keys.CHANNELS, "display_route": False}
    with gymnasium.make("interp_e2e_driving.environments:town-v0", **task) as env:
        starts = (env.reset(seed=seed)[0] for seed in range(20))
        seen, recorded, obs = [], [], next(obs for obs in starts if obs["vh_clas"].any())
        for _ in range(30):
            obs, *_ = env.step(ScriptedDriver()(obs, env.action_space))
            now, points = env.unwrapped._episode.history[-1], env.unwrapped._frame._lidar_points
            cars, ego = now.vehicles, now.ego_box
            recorded.append(RecordedFrame(ego[:3], cars.boxes, cars.ids, obs["camera"], points))
            seen.append(obs)
        writer = DriveWriter(tmp_path, "riverside", env.unwrapped.world.network, 110, ego[3:])
    writer.add_drive(recorded)
    dataset = Dataset(tmp_path)
    frames = dataset.read(dataset.episodes[0]).frames
    assert frames["observation/vh_clas"].any()
    for name in (*keys.IMAGES, "vh_clas", "vh_regr"):
        np.testing.assert_array_equal(frames[f"observation/{name}"], [obs[name] for obs in seen])
    odometry = [obs["odometry"] for obs in seen[1:]]
    np.testing.assert_allclose(frames["observation/odometry"][1:], odometry, atol=0.06)
    assert frames["step_type"].tolist() == [0, *[1] * 28, 2]


def test_the_writer_derives_motion_and_keeps_the_cameras_geometry(tmp_path):
    image = np.full((90, 160, 3), 200, np.uint8)
    DriveWriter(tmp_path, "here", camera_fov_deg=71.06).add_drive(drive(0, camera=image))
    dataset = Dataset(tmp_path)
    frames = dataset.read(dataset.episodes[0]).frames
    car = frames["observation/vehicles"][1, 0]
    assert car[keys.VEHICLE_BOX].tolist() == [9, 0, 0, 2, 1]
    assert (*car[keys.VEHICLE_VELOCITY], car[keys.VEHICLE_LIDAR_HITS]) == (20, 0, 1)
    assert frames["observation/odometry"][1].tolist() == [1, 0, 0]
    lit = frames["observation/camera"][0, ..., 0] > 0  # tan 35.53° is half of tan 55°
    assert (lit.any(0).sum(), lit.any(1).sum(), lit[23:41, 16:48].all()) == (32, 18, True)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"pose": [0, 0]}, "pose must be finite numbers"),
        ({"boxes": [[0, 0, 0, np.nan, 1]]}, "boxes must be finite"),
        ({"box_ids": []}, "a different id for each box"),
        ({"camera": np.zeros((9, 9, 3))}, "uint8"),
        ({"camera": np.zeros((0, 0, 3), np.uint8)}, r"not \(0, 0, 3\)"),
        ({"lidar": [1, 2, 3]}, "a row of x, y and z"),
        ({"lidar": np.ones((3, 500))}, "transpose"),
        ({"lidar": [[1, 2, 3], [1, 2]]}, "rows of equal length"),
        ({"box_ids": None}, "box_ids must be a list"),
        ({"action": []}, "action must be two numbers"),
    ],
)
def test_a_wrong_frame_is_named_and_costs_no_earlier_drive(changes, words, tmp_path):
    writer = DriveWriter(tmp_path, "here", **SMALL)
    writer.add_drive(drive(0))
    with pytest.raises(UserError, match=f"In frame 6 .*{words}"):
        writer.add_drive([*drive(1), *drive(1, **changes)])
    assert [episode.span.length for episode in Dataset(tmp_path).episodes] == [6]
    with pytest.raises(UserError, match="not empty"):
        DriveWriter(tmp_path, "here")


def test_a_frame_of_none_is_named(tmp_path):
    with pytest.raises(UserError, match=r"In frame 6 .* RecordedFrame, not NoneType"):
        DriveWriter(tmp_path, "here", **SMALL).add_drive([*drive(0), None, *drive(0)])


def test_a_generator_may_reuse_its_arrays(tmp_path):
    image, pose, box = np.zeros((8, 8, 3), np.uint8), np.zeros(3), np.array([[5.0, 0, 0, 2, 1]])

    def frames():
        for t in range(5):
            image[:], pose[0], box[0, 0] = 10 * t, t, 5 + 2 * t
            yield RecordedFrame(pose, box, [0], camera=image)

    DriveWriter(tmp_path, "here", **SMALL).add_drive(frames())
    dataset = Dataset(tmp_path)
    stored = dataset.read(dataset.episodes[0]).frames
    assert stored["observation/camera"][:, 8, 8, 0].tolist() == [0, 10, 20, 30, 40]
    assert stored["observation/pixor_state"][:, 0].tolist() == [0, 1, 2, 3, 4]
    assert stored["observation/vehicles"][1:, 0, keys.VEHICLE_VELOCITY].tolist() == [[20, 0]] * 4


def test_one_missing_picture_does_not_cost_the_others(tmp_path):
    frames = list(drive(0, camera=np.full((8, 8, 3), 9, np.uint8)))
    frames[2] = list(drive(0))[2]
    DriveWriter(tmp_path, "here", **SMALL).add_drive(frames)
    dataset = Dataset(tmp_path)
    assert "camera" not in dataset.description.blank
    stored = dataset.read(dataset.episodes[0]).frames
    assert stored["observation/camera"][:, 8, 8, 0].tolist() == [9, 9, 0, 9, 9, 9]


def test_the_writer_finds_the_ground_as_an_import_does(tmp_path):
    scans = list(Drive([0, 0.1]).scans())
    writer = DriveWriter(tmp_path / "written", "here", find_ground=True)
    writer.add_drive(RecordedFrame([0, 0, 0], [], [], lidar=scan.xyz) for scan in scans)
    lidar = observations(tmp_path / "written")["lidar"]
    assert lidar[..., 0].any() and lidar[..., 1].any()
    other = observations(imported(tmp_path / "imported", Drive([0, 0.1])))["lidar"]
    np.testing.assert_array_equal(lidar[..., 1], other[..., 1])


def test_the_command_describes_and_draws(tmp_path, capfd):
    folder, gif = write(tmp_path / "a", "east", range(3)), tmp_path / "drawn.gif"
    assert dataset_command([str(folder), "--draw=2", f"--gif={gif}"]) == 0
    said = " ".join(capfd.readouterr().out.split())
    assert "episodes 3 frames 18" in said and "observation/camera not recorded" in said
    with Image.open(gif) as picture:
        assert picture.size == (16, 16)
    assert dataset_command([str(folder), str(write(tmp_path / "b", "x", [0], dt=0.2))]) == 2
    assert "dt is 0.1" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        ("train_eval.dataset_dir = 'nowhere'", "no data set at nowhere"),
        ("train_eval.agent_name = 'sac'", "no simulator to act in"),
        ("train_eval.obs_size = 64", "set train_eval.obs_size to 16"),
        ("train_eval.input_names = ['camera']", "learns from camera, and the data set holds only"),
        ("train_eval.dataset_eval_towns = ['est']", "Did you mean 'east'"),
        ("train_eval.dataset_eval_share = 0", "No episode"),
        ("train_eval.sequence_length = 30", "route is drawn .* holds no 32 frames in a row"),
    ],
)
def test_what_a_data_set_cannot_give_is_refused(binding, words, tmp_path, capfd):
    fitting = (
        f"train_eval.dataset_dir = '{collected(tmp_path, 'east', range(3), display_route=True)}'",
        "train_eval.obs_size = 16",
        "train_eval.pixor_size = 16",
        "train_eval.input_names = ['lidar']",
        "train_eval.reconstruct_names = []",
    )
    assert run(tmp_path, *fitting, binding) == 2
    assert re.search(words, capfd.readouterr().err, re.DOTALL)


def test_a_collected_data_set_trains_a_model_with_no_simulator(tmp_path, monkeypatch):
    collecting = (
        "train_eval.initial_collect_steps = 80",
        "train_eval.deterministic = True",
        "load_town_env.max_time_episode = 16",
        "load_town_env.town = [None, 'hillcrest']",
    )
    assert run(tmp_path, *collecting, files=["collect.gin"], name="data") == 0
    data = tmp_path / "town-v0" / "data"
    before = contents(data)
    monkeypatch.setattr(SimulatorExperience, "open", None)
    training = (f"train_eval.dataset_dir = '{data}'", "train_eval.dataset_eval_towns = 'hillcrest'")
    assert run(tmp_path, *training, "train_eval.sequence_length = 1") == 0
    folder = tmp_path / "town-v0" / "run"
    _, first, *_, last = read_lines(folder / "metrics.jsonl")
    assert last["train/loss"] < first["train/loss"]
    assert last["AverageEpisodeLengthEvalPolicy"] == 16 and "eval/position_error_m" not in last
    assert json.loads((folder / "run.json").read_text())["identity"]["town"] == ["riverside"]
    assert contents(data) == before and not (folder / "replay_buffer").exists()

    real = f"train_eval.dataset_dir = '{imported(tmp_path / 'real', Drive())}'"
    scoring = (f"train_eval.from_run = '{folder}'", "train_eval.num_images_per_summary = 0")
    assert run(tmp_path, real, *scoring, name="scored") == 0
    (scored,) = read_lines(tmp_path / "town-v0" / "scored" / "metrics.jsonl")
    assert "eval/ap_0.5" in scored and "eval/road_iou" in last
    assert not scored.keys() & {"eval/road_iou", "eval/speed_error_mps", "AverageReturnEvalPolicy"}
