import logging
import sys

import numpy as np
import psutil
import pytest

from interp_e2e_driving.collection import (
    RANDOM,
    Collector,
    PoolSettings,
    WorkerPolicy,
    run_episodes,
)
from interp_e2e_driving.collection.messages import (
    calls_for,
    play_request,
    reset_request,
    step_request,
)
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.collection.support import (
    CountingPolicy,
    assert_no_window_spans_a_break,
    episode_seeds,
    survivors,
    toy_pool,
)

# Naming an interpreter puts even a single simulator in a subprocess.
SUBPROCESS = {"python": sys.executable}


@pytest.mark.parametrize("policy", [RANDOM, CountingPolicy()], ids=["in_worker", "in_trainer"])
@pytest.mark.parametrize(
    ("fault", "where", "restarts"),
    [
        ("cut_off", {}, 0),
        ("raise", {}, 1),
        ("die", SUBPROCESS, 1),
        ("hang", SUBPROCESS | {"step_timeout_s": 3}, 1),
    ],
)
def test_a_broken_episode_is_cut_off_and_collection_goes_on(
    store, tmp_path, policy, fault, where, restarts
):
    # Slow enough that some of the episode has reached the trainer before it breaks.
    kwargs = {"fault": fault, "fault_at": 6, "once": str(tmp_path / "once"), "step_seconds": 0.06}
    with toy_pool(kwargs, **where) as pool:
        collector = Collector(pool, store, 0)
        collector.collect(12, policy)
    broken, whole, *_ = store.episodes()
    assert (pool.restarts.total(), collector.num_cut_off) == (restarts, 1)
    assert 1 < len(broken["step_type"]) <= 6 and broken["step_type"][-1] == 1
    assert broken["discount"].all() and whole["step_type"][-1] == 2
    assert len(set(episode_seeds(store))) == len(episode_seeds(store))
    assert_no_window_spans_a_break(store)


@pytest.mark.parametrize(
    ("fault", "where", "words"),
    [("raise", {}, "the toy's wheel came off"), ("die", SUBPROCESS, "the toy's last words")],
)
def test_a_spent_budget_shows_the_workers_own_error(store, fault, where, words):
    with toy_pool({"fault": fault}, max_restarts=1, **where) as pool:
        collector = Collector(pool, store, 0)
        with pytest.raises(RunError, match=f"(?s)its 1 restarts.*{words}"):
            collector.collect(100, CountingPolicy())
        assert collector.state()["env_steps"] == 4  # the trainer can still save


@pytest.mark.parametrize("where", [{}, {"num_envs": 2}])
@pytest.mark.parametrize("fault_at", [0, 3])
def test_a_user_error_arrives_unchanged_without_restarts(store, caplog, where, fault_at):
    with (
        pytest.raises(UserError, match=r"^The toy has no such setting\.$"),
        toy_pool({"fault": "refuse", "fault_at": fault_at}, **where) as pool,
    ):
        Collector(pool, store, 0).collect(10, RANDOM)
    assert "restart" not in caplog.text


def test_a_start_that_hangs_meets_its_deadline():
    with pytest.raises(RunError, match="start_timeout_s"):
        toy_pool({"fault": "hang", "fault_at": 0}, max_restarts=0, start_timeout_s=1, **SUBPROCESS)


@pytest.mark.parametrize("policy", [RANDOM, CountingPolicy()], ids=["in_worker", "in_trainer"])
def test_a_first_step_that_hangs_meets_the_deadline_of_a_step(policy):
    kwargs = {"fault": "hang", "fault_at": 1, "reset_seconds": 0.8}  # a reset may take longer
    limits = {"step_timeout_s": 0.3, "start_timeout_s": 30, "max_restarts": 0}
    with (
        toy_pool(kwargs, **limits, **SUBPROCESS) as pool,
        pytest.raises(RunError, match=r"0\.3 s \(step_timeout_s"),
    ):
        run_episodes(pool, [0], policy)


def test_a_batchs_steps_and_resets_are_separate_calls():
    action = step_request(np.zeros(2))
    stepped = calls_for({0: reset_request(5), 1: action, 2: action}, ())
    played = calls_for({0: play_request(RANDOM, None), 1: play_request(RANDOM, 5)}, ())
    assert [(c["call"], c["rows"]) for c in stepped] == [("step", [1, 2]), ("reset", [0])]
    assert [(c["call"], c["rows"]) for c in played] == [("reset", [1]), ("play", [0, 1])]


def test_a_broken_evaluation_episode_is_played_again(tmp_path):
    with toy_pool({"fault": "raise", "once": str(tmp_path / "once")}) as pool:
        episodes = run_episodes(pool, [5, 6], CountingPolicy())
    assert [(e.seed, len(e.frames["reward"])) for e in episodes] == [(5, 8), (6, 8)]


def test_a_simulator_that_always_breaks_off_ends_the_run(store):
    with toy_pool({"fault": "cut_off", "fault_at": 1}) as pool:
        with pytest.raises(RunError, match="before their first step"):
            Collector(pool, store, 0).collect(1, RANDOM)
        with pytest.raises(RunError, match="seed 5"):
            run_episodes(pool, [5], RANDOM)


def test_closing_closes_simulators_and_ends_what_they_started(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    with toy_pool({"server": True, "closed_file": str(tmp_path / "closed")}, num_envs=2) as pool:
        metrics = [episode.summary.metrics for episode in run_episodes(pool, [0, 1], RANDOM)]
        started = [psutil.Process(int(m[key])) for m in metrics for key in ("pid", "server_pid")]
    assert (tmp_path / "closed").exists() and not survivors(started)
    assert [m["heavy_imports"] for m in metrics] == [0, 0]
    assert "Worker 1: sees GPUs" in caplog.text


def test_a_simulator_under_python_310_and_numpy_1(other_python):
    with toy_pool(python=other_python) as there, toy_pool() as here:
        for policy in (RANDOM, CountingPolicy()):
            (theirs,), (ours,) = run_episodes(there, [4], policy), run_episodes(here, [4], policy)
            np.testing.assert_equal(theirs.frames, ours.frames)
        assert there.observation_space == here.observation_space
    metrics = theirs.summary.metrics
    assert (metrics["python_minor"], metrics["numpy_major"]) == (10, 1)


def test_an_interpreter_without_the_libraries_is_told_what_to_install(tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S -E "$@"\n')
    bare.chmod(0o755)
    with pytest.raises(UserError, match="Install numpy, gymnasium and zstandard"):
        toy_pool(python=str(bare))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: toy_pool(python="/no/such/python"), "no Python interpreter"),
        (lambda: toy_pool(per_worker=[{}, {"size": 8}], num_envs=2), "differs .* in camera"),
        (lambda: toy_pool({"tag": object()}, num_envs=2), "cannot be sent"),
        (
            lambda: run_episodes(toy_pool(), [0], WorkerPolicy("nowhere:driver")),
            "PYTHONPATH",
        ),
        (lambda: PoolSettings(num_workers=-1), "num_workers"),
        (lambda: PoolSettings(num_workers=2, envs_per_gpu=0.5), "envs_per_gpu"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(UserError, match=message):
        attempt()
