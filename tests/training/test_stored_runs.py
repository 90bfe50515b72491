"""Runs as releases stored them. Never change one: for a new format, add a folder beside it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.datasets import Dataset
from perception_driving.inference import Perceiver
from tests.training.conftest import read_lines, run

STORED = sorted(Path(__file__).with_name("stored_runs").iterdir())


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_stored_run_opens_whole_and_resumes(stored, tmp_path, capfd):
    folder = shutil.copytree(stored, tmp_path / "town-v0" / "run")
    dataset, perceiver = Dataset(folder), Perceiver.load(folder)
    assert sum(episode.span.length for episode in dataset.episodes) == 14
    frames = dataset.read(dataset.episodes[0]).frames
    sensors = {name: frames[f"observation/{name}"][:1] for name in perceiver.input_names}
    seen = perceiver.step({name: value[0] for name, value in sensors.items()})
    exported = tf.saved_model.load(str(folder / "export")).signatures
    first = {"action": tf.zeros([1, 2]), "first": tf.constant([True])}
    sensors = {name: tf.constant(value) for name, value in sensors.items()}
    outputs = exported["observe"](**exported["initial_state"](), **sensors, **first)
    np.testing.assert_allclose(outputs["pose"][0], seen.pose, atol=1e-3)
    np.testing.assert_allclose(255 * outputs["roadmap"][0], seen.roadmap, atol=1)

    config = [folder / "operative_config.gin"]
    assert run(tmp_path, "train_eval.num_iterations = 3", files=config) == 0
    said = capfd.readouterr().err
    assert "Resuming from step 2" in said and "num_iterations was 2 and is now 3" in said
    *kept, new = read_lines(folder / "metrics.jsonl")
    assert kept == read_lines(stored / "metrics.jsonl")
    assert (new["step"], new["EnvironmentSteps"]) == (3, 12)
