import json
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp_e2e_driving.collection import (
    RANDOM,
    Collector,
    WorkerPolicy,
    evaluation_seed,
    run_episodes,
    training_seed,
)
from interp_e2e_driving.replay import ReplayStore
from tests.collection import toy
from tests.collection.support import (
    CountingPolicy,
    assert_no_window_spans_a_break,
    episode_seeds,
    toy_pool,
)

HALF = WorkerPolicy(f"{toy.__name__}:constant", {"value": 0.5})


@pytest.fixture(scope="module")
def one():
    with toy_pool() as pool:
        yield pool


@pytest.fixture(scope="module")
def two():
    """The second worker is the slower."""
    with toy_pool(per_worker=[{}, {"tag": 1, "step_seconds": 0.001}], num_envs=2) as pool:
        yield pool


@pytest.fixture(params=["one", "two"])
def pool(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["in_worker", "in_trainer"])
def policy(request):
    return RANDOM if request.param == "in_worker" else CountingPolicy()


def stored_steps(store):
    return sum(len(episode["reward"]) - 1 for episode in store.episodes(["reward"]))


def resumed(collector, store, pool, folder):
    """A new collector and store, from the state as a checkpoint would hold it."""
    saved = json.loads(json.dumps([collector.state(), store.state()]))
    collector.collect(300, RANDOM)  # lost in the crash
    store = ReplayStore(folder, None)
    collector = Collector(pool, store, 3, deterministic=True)
    collector.restore(saved[0])
    store.restore(saved[1])
    return collector, store


@given(st.integers(-(2**70), 2**70), st.integers(0, 1023), st.integers(0, 2**40))
def test_training_and_evaluation_seeds_lie_in_separate_ranges(seed, worker, episode):
    assert 0 <= training_seed(seed, worker, episode) < 2**30
    assert 2**30 <= evaluation_seed(seed, episode) < 2**31


def test_runs_workers_and_episodes_get_distinct_seeds():
    seeds = {training_seed(s, w, e) for s in range(4) for w in range(16) for e in range(200)}
    assert len(seeds) == 4 * 16 * 200


def test_what_the_frames_of_an_episode_hold(one):
    ended, timed_out = run_episodes(one, [2, 3], HALF)
    assert ended.frames["step_type"].tolist() == [0, 1, 1, 1, 1, 1, 1, 2]
    assert ended.frames["observation/trace"][:, 1].tolist() == list(range(8))
    assert ended.frames["action"][:, 0].tolist() == [0] + [0.5] * 7
    assert ended.frames["reward"].tolist() == [0] + [0.5] * 7
    assert ended.frames["discount"].tolist() == [1] * 7 + [0]
    assert timed_out.frames["discount"].tolist() == [1] * 8
    assert (ended.summary.episode_return, ended.summary.length) == (3.5, 7)
    assert len(np.unique(ended.frames["observation/camera"], axis=0)) == 8


def test_episodes_come_in_seed_order_and_are_the_same_in_any_pool(one, two):
    seeds = [9, 4, 7, 1, 8]
    here, there = run_episodes(one, seeds, RANDOM), run_episodes(two, seeds, RANDOM)
    assert [episode.frames["observation/trace"][0, 0] for episode in there] == seeds
    assert [episode.summary.metrics["worker"] for episode in there] == [0, 1, 0, 1, 0]
    for key in ("action", "observation/camera"):
        np.testing.assert_equal([e.frames[key] for e in here], [e.frames[key] for e in there])
    assert not np.array_equal(here[0].frames["action"], here[1].frames["action"])


def test_exactly_the_steps_asked_for_are_stored(pool, store, policy):
    collector, reported = Collector(pool, store, 0), []
    for steps in (1, 1, 0, 1, 40, 7):
        before = collector.env_steps
        collector.collect(steps, policy, reported.append)
        assert collector.env_steps == before + steps == stored_steps(store) == sum(reported)
    finished = sum(episode["step_type"][-1] == 2 for episode in store.episodes())
    assert collector.num_episodes == len(collector.recent_episodes) == finished >= 6
    assert_no_window_spans_a_break(store)


def test_a_trainer_side_policy_keeps_its_state_per_worker_between_calls(two, store):
    collector, policy = Collector(two, store, 0, deterministic=True), CountingPolicy()
    for steps in [1] * 20 + [20]:
        collector.collect(steps, policy)
    episodes = list(store.episodes())
    assert [len(episode["action"]) for episode in episodes] == [8, 8, 7] * 2
    for episode in episodes:
        np.testing.assert_equal(episode["action"][1:], episode["observation/trace"][1:, 1:])
    assert max(policy.batch_sizes) == 2


@pytest.mark.parametrize("stop_at", [1, 7, 64, 100])
def test_a_resumed_collection_equals_an_unbroken_one(pool, tmp_path, stop_at):
    whole, part = ReplayStore(tmp_path / "a", None), ReplayStore(tmp_path / "b", None)
    unbroken = Collector(pool, whole, 3, deterministic=True)
    unbroken.collect(200, RANDOM)
    expected = unbroken.state()
    collector = Collector(pool, part, 3, deterministic=True)
    collector.collect(stop_at, RANDOM)
    collector, part = resumed(collector, part, pool, tmp_path / "b")
    collector.collect(200 - stop_at, RANDOM)
    np.testing.assert_equal(list(part.episodes()), list(whole.episodes()))
    assert collector.state() == expected
    batches = [store.sample(20, 5, np.random.default_rng(0)) for store in (whole, part)]
    np.testing.assert_equal(*batches)


@pytest.mark.parametrize(("repeatable", "next_policy"), [(False, RANDOM), (True, CountingPolicy())])
def test_an_episode_that_cannot_be_continued_is_cut_off(store, tmp_path, repeatable, next_policy):
    with toy_pool({"repeatable": repeatable}) as pool:
        collector = Collector(pool, store, 3)
        collector.collect(10, RANDOM)
        collector, store = resumed(collector, store, pool, tmp_path / "replay")
        collector.collect(7, next_policy)
    assert [len(episode["action"]) for episode in store.episodes()] == [8, 4, 8]
    assert episode_seeds(store) == [training_seed(3, 0, episode) for episode in range(3)]
    assert collector.num_cut_off == 1
    assert_no_window_spans_a_break(store)


def test_evaluating_on_the_same_pool_corrupts_no_training_episode(pool, store, policy):
    collector = Collector(pool, store, 0)
    collector.collect(10, policy)
    episodes = run_episodes(pool, [evaluation_seed(0, 0), evaluation_seed(0, 1)], CountingPolicy())
    collector.collect(30, policy)
    assert [episode.summary.episode_return for episode in episodes] == [28, 28]
    assert collector.num_cut_off >= 1 and stored_steps(store) == 40
    seeds = episode_seeds(store)
    assert len(set(seeds)) == len(seeds) and max(seeds) < 2**30
    assert_no_window_spans_a_break(store)


def test_background_collection_holds_the_ratio(pool, store, policy):
    collector = Collector(pool, store, 0)
    for iteration in range(1, 31):
        collector.collect_in_background(3, policy)
        collector.wait(max_backlog=6)
        assert 3 * iteration - 6 <= collector.env_steps <= 3 * iteration
        if iteration == 15:
            assert collector.state()["env_steps"] == stored_steps(store)
    collector.wait()
    collector.close()
    assert stored_steps(store) == 90
    assert_no_window_spans_a_break(store)


def test_background_collection_does_not_block_and_hands_over_its_error(one, store):
    release = threading.Event()

    class Failing:
        def act(self, workers, frames):
            assert release.wait(30)
            raise ZeroDivisionError

    collector = Collector(one, store, 0)
    collector.collect_in_background(5, Failing())
    release.set()
    with pytest.raises(ZeroDivisionError):
        collector.wait()


def test_should_stop_ends_a_call_early_and_leaves_no_debt(two, store, policy):
    collector = Collector(two, store, 0)
    collector.collect(10**9, policy, should_stop=lambda: collector.env_steps >= 5)
    before = collector.env_steps
    collector.collect(1, policy)
    assert stored_steps(store) == before + 1
    assert run_episodes(two, [1, 2], policy, should_stop=lambda: True) == []


def test_workers_run_only_a_bounded_way_ahead(two, store):
    collector = Collector(two, store, 0, deterministic=True)
    before = two.times(0).get("steps", 0)
    collector.collect(1500, RANDOM)
    assert two.times(0)["steps"] - before < 1500 / 2 + 400


def test_a_slow_reset_holds_up_no_other_worker(store, policy, monkeypatch):
    monkeypatch.setattr("interp_e2e_driving.collection.pool._CLOSE_SECONDS", 0.2)
    with toy_pool(per_worker=[{"reset_seconds": 600}, {"tag": 1}], num_envs=2) as pool:
        Collector(pool, store, 0).collect(700, policy)
    assert [episode["observation/trace"][0, 2] for episode in store.episodes()] == [1] * 100
