import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from perception_driving.networks.catalogue import load_model
from tests.training.conftest import read_lines, run

SHORT = (
    "train_eval.num_iterations = 2",
    "train_eval.initial_collect_steps = 30",
    "train_eval.num_eval_episodes = 1",
    "load_town_env.max_time_episode = 40",
)


@pytest.mark.slow
def test_the_published_gin_file_runs_and_shows_the_mask(shared_file, tmp_path, capfd):
    files = [shared_file("gin/latent_sac_params.gin")]
    assert run(tmp_path, "train_eval.env_name = 'town-v0'", *SHORT, files=files) == 0
    assert "load_carla_env.port" in capfd.readouterr().err  # a binding that the run never uses
    folder = tmp_path / "town-v0" / "run"
    before, after = read_lines(folder / "metrics.jsonl")
    assert 0 < after["eval/birdeye_error"] != before["eval/birdeye_error"]
    assert {"train/birdeye_nll", "train/critic_loss", "eval/distance_m"} <= after.keys()
    with Image.open(folder / "eval" / "2" / "MaskVideoEvalPolicy.gif") as gif:
        assert (gif.size, gif.info["duration"] % 400) == ((128, 64), 0)


@pytest.mark.parametrize(("agent", "loss"), [("dqn", "td_loss"), ("sac", "critic_loss")])
def test_a_model_free_agent_drives_from_images_and_vectors(agent, loss, tmp_path):
    inputs = "train_eval.input_names = ['camera', 'lidar', 'odometry']"
    start = "DqnBuilder.scripted_start = 'expert'"
    assert run(tmp_path, *SHORT, inputs, start, files=["smoke.gin", f"agents/{agent}.gin"]) == 0
    last = read_lines(tmp_path / "town-v0" / "run" / "metrics.jsonl")[-1]
    assert agent != "dqn" or last["train/epsilon"] == pytest.approx(1, abs=1e-3)
    assert {"eval/distance_m", "eval/mean_speed_mps", f"train/{loss}"} <= last.keys()


@pytest.mark.slow
def test_latent_sac_drives_from_a_frozen_perception_model(tmp_path, jobs):
    small = (*SHORT, "train_eval.sequence_length = 1", "train_eval.num_images_per_summary = 0")
    grid = ("train_eval.model_network_ctor_type = 'grid'", "train_eval.num_eval_episodes = 0")
    assert run(tmp_path, *small, *grid, name="eyes") == 0
    eyes = tmp_path / "town-v0" / "eyes"
    latent = (
        *small,
        f"LatentSacBuilder.from_run = '{eyes}'",
        "LatentSacBuilder.model_train_period = 0",
        "LatentSacBuilder.scripted_start = True",
        "LatentSacBuilder.readout = 'route'",
    )
    files = ["smoke.gin", "agents/latent_sac.gin"]
    assert run(tmp_path, *latent, "train_eval.action_repeat = 2", files=files) == 2
    assert run(tmp_path, *latent, files=files) == 0
    pairs = zip(jobs[-1].agent.learner.model.variables, load_model(eyes)[1].variables, strict=True)
    assert all(tf.reduce_all(used == stored) for used, stored in pairs)
    assert np.isfinite(
        read_lines(tmp_path / "town-v0" / "run" / "metrics.jsonl")[-1]["train/actor_loss"]
    )
