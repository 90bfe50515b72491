"""Runs and data sets as releases stored them: they open, give the same outputs, and resume."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import train_eval
from tests.releases import stored
from tests.training.conftest import fresh_gin, read_lines  # noqa: F401

RELEASE = stored.STORED / "0.1.0"
_SAC = ("actor_learning_rate", "critic_learning_rate", "alpha_learning_rate", "tau")
_MODEL = ("train_eval.model_learning_rate",)
_LATENT_SAC = (*_MODEL, *(f"LatentSacBuilder.{name}" for name in _SAC))
_CHANGING = ("optimizer", "carried", "carry", "_kept")  # at every step, whatever the rates
RATES = {  # with these at 0, a step leaves a run's weights as they are
    "town-v0/format-1": _MODEL,
    "town-v0/from_data": _MODEL,
    "town-v0/latent_sac": _LATENT_SAC,
    "Pendulum-v1/latent_sac": _LATENT_SAC,
    "Pendulum-v1/sac": [f"SacBuilder.{name}" for name in _SAC],
    "Pendulum-v1/ppo": ["PpoBuilder.learning_rate"],
}


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    """The stored runs name their data sets by relative paths."""
    shutil.unpack_archive(RELEASE / "folders.tar.xz", tmp_path, filter="data")
    shutil.copytree(stored.STORED / "format-1", tmp_path / "town-v0" / "format-1")
    monkeypatch.chdir(tmp_path)


def recorded(part):
    with np.load(RELEASE / "outputs.npz") as arrays:
        found = {key.partition(":")[2]: arrays[key] for key in arrays if key.startswith(part + ":")}
    assert found
    return found


def assert_as_recorded(part, outputs, atol=2e-4):
    """A later release may give more. A pixel on an edge may round otherwise on another machine."""
    for name, expected in recorded(part).items():
        found = outputs[name]
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype), name
        if expected.dtype == np.uint8 and atol:
            assert np.mean(np.abs(found.astype(int) - expected) > 1) < 1e-3, name
        else:
            np.testing.assert_allclose(found, expected, rtol=atol, atol=atol, err_msg=name)


def checkpoint(run):
    reader = tf.train.load_checkpoint(str(run / "train"))
    floats = [k for k, dtype in reader.get_variable_to_dtype_map().items() if dtype.is_floating]
    return {key: reader.get_tensor(key) for key in floats}


@pytest.mark.parametrize("folders", ["drives", "town-v0/collect", "town-v0/collect+drives"])
def test_a_data_set_holds_the_same_frames_and_splits_alike(folders):
    assert_as_recorded(folders, stored.frames_of(folders.split("+")), atol=0)


def test_the_same_drives_are_written_as_the_same_frames():
    stored.write_drives("again")
    assert_as_recorded("drives", stored.frames_of("again"))


def test_the_defaults_give_the_same_episode():
    assert_as_recorded("default episode", stored.default_episode())


@pytest.mark.parametrize("name", [name for name in RATES if name.startswith("town")])
def test_the_perceiver_sees_the_same(name):
    seen = stored.perceiver_outputs(Path(name), recorded(f"{name} inputs"))
    assert_as_recorded(f"{name} perceiver", seen)


@pytest.mark.parametrize(
    "name", [n if "format-1" in n else pytest.param(n, marks=pytest.mark.slow) for n in RATES]
)
def test_a_run_resumes_whole_and_exports_and_scores_the_same(name, capfd):
    run = Path(name)
    lines, before = read_lines(run / "metrics.jsonl"), checkpoint(run)
    step = lines[-1]["step"]
    bindings = [f"train_eval.num_iterations = {step + 1}", *(f"{r} = 0.0" for r in RATES[name])]
    flags = [f"--gin_file={run}/operative_config.gin", f"--experiment_name={run.name}"]
    status = train_eval.main([*flags, "--root_dir=.", *(f"--gin_param={b}" for b in bindings)])
    said = capfd.readouterr().err
    assert status == 0, said
    harmless = said.count("has no effect on this run") + said.count("in a row. Collecting again")
    assert said.count("Warning") == harmless, said
    assert f"Resuming from step {step}" in said and f"num_iterations was {step} and is" in said

    *kept, new = read_lines(run / "metrics.jsonl")
    ppo, last = name.endswith("ppo"), lines[-1]
    if name == "town-v0/latent_sac":
        # Its model now trains on longer runs of frames than this tiny replay holds, so more are
        # collected first. They count at the stored step.
        learned = ("step", "train/", "eval/", "GradientSteps")
        last = kept[-1] | {tag: x for tag, x in last.items() if tag.startswith(learned)}
    assert kept == [*lines[:-1], last]
    assert new["step"] == step + 1 and np.isfinite(new["train/loss"])
    assert new["GradientSteps"] - last["GradientSteps"] == (4 if ppo else 1)
    collected = new.get("EnvironmentSteps", 0) - last.get("EnvironmentSteps", 0)
    assert collected == (16 if ppo else "sac" in name)
    scores = {tag: x for tag, x in last.items() if tag.startswith("eval/") or "EvalPolicy" in tag}
    if name == "town-v0/from_data":  # a recorded drive's "true" speed was only its odometry
        del scores["eval/speed_error_mps"], scores["eval/mean_speed_error_mps"]
    assert {tag: new[tag] for tag in scores} == pytest.approx(scores, rel=1e-3, abs=1e-3)

    assert json.loads((run / "export" / "specs.json").read_text())["step"] == step + 1
    assert_as_recorded(f"{name} export", stored.export_outputs(run, recorded(f"{name} inputs")))

    # Critics and optimizers show in no output. Keys may be renamed, so they are found by value.
    after = checkpoint(run).values()
    for key, old in before.items():
        alike = [x for x in after if x.shape == old.shape]
        if "OPTIMIZER_SLOT" in key and key.endswith("/v/.ATTRIBUTES/VARIABLE_VALUE"):
            assert any(np.all(x >= 0.9 * old) for x in alike), key  # Adam's slow mean of squares
        elif not any(word in key.lower() for word in _CHANGING):
            assert any(np.allclose(x, old, atol=1e-6) for x in alike), key
