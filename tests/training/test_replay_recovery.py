"""Runs whose replay is damaged, too large for its capacity, or fed by a faulty environment."""

import shutil

import gin
import pytest

from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.training.simulator_experience import SimulatorExperience
from tests.collection.toy import SPOILED_ID
from tests.training.conftest import read_lines, run

BINDINGS = (
    f"train_eval.env_name = {SPOILED_ID!r}",
    "train_eval.input_names = ['state']",
    "train_eval.initial_collect_steps = 70",
    "train_eval.replay_buffer_capacity = 256",  # chunks of 16 frames
    "train_eval.num_eval_episodes = 0",
    "train_eval.num_images_per_summary = 0",
    "train_eval.env_kwargs = {'key': 'heat'}",  # NaN, in an observation that nothing reads
)


def train(root, steps, *bindings):
    """The perception agent, which reads through a prefetching pipeline and never collects again."""
    return run(root, *BINDINGS, f"train_eval.num_iterations = {steps}", *bindings)


def folder_of(root):
    return root / SPOILED_ID / "run"


def chunks(root):
    return sorted(folder_of(root).glob("replay_buffer/*.chunk"))


def the_warning(capfd):
    said = capfd.readouterr().err
    assert said.count("Warning: ") == 1 and "Traceback" not in said, said
    return said.partition("Warning: ")[2]


def last(root, tag):
    return [line[tag] for line in read_lines(folder_of(root) / "metrics.jsonl") if tag in line][-1]


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    root = tmp_path_factory.mktemp("collected")
    assert train(root, 0) == 0
    gin.clear_config()
    return root


@pytest.fixture
def root(collected, tmp_path):
    return shutil.copytree(collected, tmp_path / "logs")


def test_a_lower_capacity_is_refused_and_changes_nothing(root, capfd):
    kept = [*chunks(root), folder_of(root) / "operative_config.gin"]
    before = [path.read_bytes() for path in kept]
    assert train(root, 0, "train_eval.replay_buffer_capacity = 79") == 2
    assert "holds 80 frames" in capfd.readouterr().err
    assert [path.read_bytes() for path in kept] == before


@pytest.mark.parametrize("damaged", [slice(None), slice(1, 3)], ids=["all", "some"])
def test_a_resumed_run_collects_what_was_damaged(root, capfd, damaged):
    for path in chunks(root)[damaged]:
        path.write_bytes(path.read_bytes()[:50])
    assert train(root, 0) == 0
    assert ReplayStore(chunks(root)[0].parent, None, read_only=True).num_frames >= 70
    assert "damaged replay chunk" in the_warning(capfd)


def test_damage_in_the_middle_of_training_costs_one_warning(root, capfd, monkeypatch):
    advance = SimulatorExperience.advance

    def damaging(self, step):
        if step == 2 and not self.windows.lost_frames:
            for path in chunks(root):
                path.write_bytes(b"")
            self.windows.close()  # which empties its cache
        advance(self, step)

    monkeypatch.setattr(SimulatorExperience, "advance", damaging)
    assert train(root, 15, "train_eval.sequence_length = 1") == 0
    assert last(root, "GradientSteps") == 15 and last(root, "EnvironmentSteps") > 120
    assert "damaged replay chunk" in the_warning(capfd)


def test_windows_that_no_longer_fit_are_collected_anew(root, capfd):
    for path in chunks(root)[1::2]:
        path.unlink()
    few = "train_eval.initial_collect_steps = 40"
    assert train(root, 0, few) == 0 and last(root, "EnvironmentSteps") == 70
    assert "32 frames of the replay" in the_warning(capfd)
    assert train(root, 0, few, "train_eval.sequence_length = 20") == 0
    assert last(root, "EnvironmentSteps") == 110
    assert "no 22 frames in a row" in the_warning(capfd)


def test_an_environment_that_keeps_cutting_off_is_refused_early(tmp_path, capfd):
    bindings = (
        "train_eval.env_kwargs = {'cut_off_at': 3}",
        "train_eval.initial_collect_steps = 9999",
    )
    assert train(tmp_path, 5, *bindings, "train_eval.replay_buffer_capacity = 50000") == 2
    assert "never gave the 5 frames in a row" in capfd.readouterr().err
    assert len(chunks(tmp_path)) < 110
