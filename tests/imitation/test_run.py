import json

import numpy as np
import pytest

from interp_e2e_driving.agents.actor import PolicyActor
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.tools.drive import trained
from interp_e2e_driving.tools.drive.trials import read_setup
from interp_e2e_driving.utils.errors import UserError
from perception_driving.networks.catalogue import load_model
from tests.training.conftest import fresh_gin, jobs, read_lines, run  # noqa: F401

FILES = ["smoke.gin", "agents/imitation.gin"]
SHORT = (
    "train_eval.num_iterations = 2",
    "train_eval.initial_collect_steps = 20",
    "train_eval.sequence_length = 1",
    "train_eval.num_eval_episodes = 1",
    "train_eval.num_images_per_summary = 0",
    "train_eval.export = True",
    "load_town_env.max_time_episode = 15",
    "load_town_env.number_of_vehicles = 5",
    "ImitationBuilder.windows_per_stretch = 2",
)


def test_a_run_exports_a_driver_that_reads_no_truth(tmp_path, jobs, monkeypatch):  # noqa: F811
    assert run(tmp_path, *SHORT, files=FILES) == 0
    folder, context = tmp_path / "town-v0" / "run", jobs[0]._context
    last = read_lines(folder / "metrics.jsonl")[-1]
    assert min(last[f"train/{n}"] for n in ("pilot_path", "pilot_speed", "score", "road")) > 0
    assert "eval/distance_m" in last
    assert load_model(folder)[1].input_names == ("camera", "lidar")
    inputs = json.loads((folder / "export" / "specs.json").read_text())["observations"]
    assert set(inputs) == {"camera", "lidar", *keys.GUIDANCE}

    def agent(blank):
        binding = f"trained_driver.blank = {blank}"
        return read_setup(str(folder), "riverside", None, 1, "1.0", [binding]).agent

    with pytest.raises(UserError, match="radar"):
        agent(["radar"])
    # The driver's own loader sets TensorFlow's threads, for which it is too late in this process.
    actor = PolicyActor.load(folder, context.observation_spec, context.action_spec)
    monkeypatch.setattr(trained, "_actor", lambda _: actor)
    specs = {name: context.observation_spec[name] for name in inputs}
    seen = {name: np.ones(s.shape, s.dtype.as_numpy_dtype) for name, s in specs.items()}
    bright = seen | {name: 255 * seen[name] for name in ("camera", "lidar")}

    def notices(blank):
        kwargs = agent(blank).kwargs
        return not np.array_equal(
            *(trained.TrainedDriver(**kwargs)(x, None) for x in (seen, bright))
        )

    assert notices(["camera"]) and notices(["lidar"])
    assert not notices(["camera", "lidar"])


@pytest.mark.parametrize(
    ("binding", "said"),
    [
        ("train_eval.input_names = ['camera', 'lidar', 'state']", "Remove 'state'"),
        ("train_eval.input_names = ['camera', 'lidar', 'signal']", "Remove 'signal'"),
        ("train_eval.input_names = ['lidar']", "needs 'camera'"),
        ("train_eval.model_network_ctor_type = 'hierarchical'", "'grid'"),
    ],
)
def test_what_it_cannot_learn_from_is_refused(binding, said, tmp_path, capfd):
    assert run(tmp_path, binding, files=FILES) == 2
    assert said in capfd.readouterr().err
