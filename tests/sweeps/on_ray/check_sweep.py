"""Sweeps on one private cluster with a logical GPU."""

import csv
import json
import os
import signal
import threading
import time

import pytest

from interp_e2e_driving.collection import PoolSettings
from interp_e2e_driving.collection.ray_cluster import open_cluster
from interp_e2e_driving.tools.sweeps import scheduler
from interp_e2e_driving.tools.sweeps.__main__ import main
from tests.collection.isolated import ISOLATED, unroutable_attempts
from tests.sweeps.on_ray import stand_in
from tests.training.conftest import read_lines

TINY = {
    "train_eval.initial_collect_steps": 20,
    "train_eval.num_iterations": 2,
    "train_eval.batch_size": 2,
    "train_eval.sequence_length": 1,
    "train_eval.num_eval_episodes": 1,
    "train_eval.env_kwargs": {"max_episode_steps": 10},
    "DdpgBuilder.width": 8,
    "DdpgBuilder.lstm_size": 0,
    "train_eval.agent_name": "ddpg",
}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    attempts = unroutable_attempts() if ISOLATED in os.environ else None
    cluster = open_cluster(PoolSettings(num_gpus=1))
    yield
    cluster.release()
    assert attempts is None or unroutable_attempts() == attempts


def sweep(root, *flags):
    bindings = [f"--gin_param={name}={value!r}" for name, value in TINY.items()]
    named = [f"--root_dir={root}", "--experiment_name=my sweep é", "--no_build_check"]
    status = main(["--gin_file=pendulum.gin", *bindings, *named, *flags])
    with (root / "my sweep é" / "trials.csv").open(encoding="utf-8") as file:
        return status, list(csv.DictReader(file))


def test_trials_are_ordinary_runs_and_may_have_ray_workers_of_their_own(tmp_path, capfd):
    flags = ("--sweep=train_eval.num_workers=[0, 1]", "--gpus_per_trial=0")
    status, trials = sweep(tmp_path, *flags)
    assert (status, len(trials)) == (0, 2), capfd.readouterr().err
    for trial in trials:
        folder = tmp_path / "my sweep é" / trial["folder"]
        last = read_lines(folder / "metrics.jsonl")[-1]
        assert (last["step"], last["AverageEpisodeLengthEvalPolicy"]) == (2, 10)
        assert float(trial["AverageReturnEvalPolicy"]) == last["AverageReturnEvalPolicy"]
        config = (folder / "operative_config.gin").read_text()
        assert f"train_eval.num_workers = {trial['train_eval.num_workers']}" in config
    capfd.readouterr()
    assert sweep(tmp_path, *flags) == (0, trials)
    assert "Running" not in capfd.readouterr().err


def test_failures_stop_nothing_a_gpu_is_shared_and_a_signal_lets_trials_save(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "run_trial", stand_in.run_trial)
    records = tmp_path / "my sweep é" / "trials"

    def interrupt_once_two_run():
        while len(list(records.glob("*.started"))) < 2:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_once_two_run, daemon=True).start()
    status, trials = sweep(tmp_path, "--seeds=5", "--cpus_per_trial=0.1", "--gpus_per_trial=0.5")
    assert status == 1
    assert [trial["status"] for trial in trials] == ["failed"] * 2 + ["unfinished"] * 3
    assert "signal 9" in trials[0]["error"]
    assert trials[1]["error"] == "It went wrong."
    first_servers = set()
    for seed in (2, 3):
        flags, seen = json.loads((records / f"run-seed{seed}.started").read_text())
        assert "--gin_param=train_eval.num_threads=1" in flags
        first_servers.add(seen.pop("first server"))
        assert seen == {"HOME": os.getenv("HOME"), "CUDA_VISIBLE_DEVICES": "0", "RAY_JOB_ID": None}
        assert (records / f"run-seed{seed}.log").read_text() == "Saved.\n"
    assert len(first_servers) == 2 and "0" in first_servers
    assert not (records / "run-seed4.log").exists()
