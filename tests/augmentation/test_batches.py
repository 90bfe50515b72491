"""The trainer's batches, from a replay whose frames count."""

import gin
import numpy as np
import pytest
import tensorflow as tf
from tf_agents.specs import BoundedTensorSpec

from interp_e2e_driving.agents import Context, world_model
from interp_e2e_driving.agents.job import Rates
from interp_e2e_driving.config import gin_files, loaders
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.datasets.splits import Combined
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.observations import observation_space
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.replay import ReplayStore
from perception_driving.agents.perception.augmentation import Augmentation
from perception_driving.experiment import BUILDERS

INPUTS = ("heights", "odometry", "interval")
TASK = DrivingSettings(lidar_bin=2.0, pixor_size=16, obs_channels=(*INPUTS, "vehicles", "state"))
SPACES = observation_space(TASK)
WARPING = "Augmentation.rotation_deg = 90\nAugmentation.odometry_drop_rate = 0.2\n"


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    """A car stands 5 m ahead, with the frame's number as its id. A second comes at frame 50."""
    frames = {f"observation/{n}": np.zeros((100, *s.shape), s.dtype) for n, s in SPACES.items()}
    frames["observation/vehicles"][:, 0] = [1, 0, 5, 0, 0, 2, 1, 0, 0, 9]
    frames["observation/vehicles"][:, 0, keys.VEHICLE_ID] = count = np.arange(100, dtype="f4")
    frames["observation/vehicles"][50:, 1] = [1, 0, -5, 0, 0, 2, 1, 0, 0, 9]
    frames["observation/heights"][:, 7, 7, 2] = 128 + count
    frames |= {"step_type": (count > 0).astype("i4"), "reward": count, "discount": count * 0 + 1}
    store = ReplayStore(tmp_path_factory.mktemp("replay"), None)
    store.append(0, frames | {"action": np.stack([count, count], 1)})
    return Combined([store, store])


@pytest.fixture(autouse=True)
def fresh_gin():
    yield
    gin.clear_config()


def job_for(bindings, model="grid"):
    gin.parse_config("GridModel.width = 8\nPerceptionBuilder.windows_per_stretch = 4\n" + bindings)
    run = {"model_network_ctor_type": model, "input_names": INPUTS, "reconstruct_names": ()}
    run |= {"obs_size": 16, "pixor_size": 16, "reconstruct_pixor_state": False}
    settings = RunSettings.from_bindings(run | {"model_batch_size": 2, "sequence_length": 1})
    specs = {name: tf.TensorSpec(space.shape, space.dtype) for name, space in SPACES.items()}
    action = BoundedTensorSpec([2], tf.float32, -3, 3)
    return BUILDERS.find("perception")().build(
        Context(settings, 0, specs, action, TASK, 1.0, Rates(), None)
    )


def batches(job, replay, start, count):
    job.step.assign(start)
    job.start(replay)
    return [batch for _, batch in job._trainer._dataset.take(count).as_numpy_iterator()]


def assert_same(one, other):
    tf.nest.map_structure(np.testing.assert_array_equal, one, other)


def test_a_stretch_keeps_its_change_and_a_resumed_run_repeats_it(replay):
    job = job_for(WARPING)
    drawn = batches(job, replay, 0, 40)
    assert_same(drawn[19:22], batches(job, replay, 19, 3))
    assert {"labelled", "recorded", "objects"} < drawn[0].observation.keys()
    for before, after in zip(drawn, drawn[8:], strict=False):
        ends, starts = (
            before.observation["objects"][:, -1, 0],
            after.observation["objects"][:, 0, 0],
        )
        goes_on = after.step_type[:, 0] != 0
        assert ((ends[:, 2:] == starts[:, 2:]).all(1) == goes_on).all()
        assert (starts[:, 1] - ends[:, 1] == 1)[goes_on].all()


def test_windows_without_a_carried_state_are_each_changed_anew(replay):
    drawn = batches(job_for(WARPING, "single-frame"), replay, 0, 3)
    yaws = np.concatenate([batch.observation["vehicles"][:, :, 0, 4] for batch in drawn])
    assert (yaws[:, 0] == yaws[:, 1]).all()
    assert len(set(yaws[:, 0])) == 6


def test_large_frames_are_decoded_window_by_window_with_the_same_result(replay, monkeypatch):
    job = job_for(WARPING)
    held = batches(job, replay, 0, 20)
    monkeypatch.setattr(world_model, "_LARGE_VALUE", 2000)
    decoded, read = [], ReplayStore._decode

    def counting(store, readings, *rest, **options):
        decoded.extend(len(one.out.get("observation/heights", ())) for one in readings)
        return read(store, readings, *rest, **options)

    monkeypatch.setattr(ReplayStore, "_decode", counting)
    assert_same(held, batches(job, replay, 0, 20))
    assert sum(decoded) == 20 * 2 * 2

    busiest = batches(job_for("PerceptionBuilder.busiest_of = 16"), replay, 0, 8)
    assert all(batch.observation["vehicles"][:, :, 1, 0].all() for batch in busiest)


def test_the_quickstart_is_never_evaluated_in_jams():
    gin_files.load(["quickstart.gin"])
    training, evaluation = loaders.load_town_env()
    assert (training.task.jam_rate, evaluation.task.jam_rate) == (0.5, 0)
    assert Augmentation().changes_anything
