"""A batch's rows as separate streams of the replay, and as evaluation's environments."""

import numpy as np
import pytest

from interp_e2e_driving.collection import RANDOM, Collector, PoolSettings, open_pool, run_episodes
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.replay import ReplayStore
from tests.robots.conftest import MANISKILL, STAND_INS

PLACE, GOAL, CLOCK, TRAVEL = range(4)

pytestmark = pytest.mark.usefixtures("stand_ins")


class ByRow:
    def act(self, workers, frames):
        assert (frames["step_type"] != 2).all()
        return np.stack([(workers + 1) / 16, frames["reward"] * 0], 1)


def recipe(batch_size=3, **settings):
    kwargs = {"task": "Wait-v1", "image_size": 8, "privileged_state": True, **settings}
    return EnvRecipe(MANISKILL, kwargs, batch_size=batch_size, overridable=True)


def check_episode(frames):
    """The frames are one row's, in order, and the last is the true one."""
    state = frames["observation/state"]
    assert state[:, CLOCK].tolist() == list(range(len(state)))
    assert (frames["observation/camera"][:, 0, 0, 0] == state[:, CLOCK]).all()
    assert (state[:, PLACE] == state[0, PLACE]).all() and (
        frames["reward"] == state[:, CLOCK]
    ).all()
    np.testing.assert_allclose(state[:, TRAVEL], frames["action"][:, 0].cumsum(), atol=1e-6)
    if frames["step_type"][-1] == 2:
        terminated = state[-1, CLOCK] == state[0, GOAL] or state[-1, TRAVEL] < -1
        assert frames["discount"][-1] == (not terminated)
        return terminated or state[-1, CLOCK] == 5
    return True


@pytest.mark.parametrize("policy", [RANDOM, ByRow()], ids=["in_worker", "in_trainer"])
@pytest.mark.parametrize("settings", [{}, {"num_resets": 5}, {"partial_reset": False}], ids=str)
def test_each_row_fills_its_own_stream_with_true_final_frames(tmp_path, policy, settings):
    store = ReplayStore(tmp_path, None)
    with open_pool(recipe(**settings), PoolSettings()) as pool:
        collector = Collector(pool, store, seed=0)
        for steps in (1, 1, 2, 7, 109):
            before = collector.env_steps
            collector.collect(steps, policy)
            assert collector.env_steps == before + steps
    episodes = list(store.episodes())
    ended_in_time = [check_episode(episode) for episode in episodes]
    assert all(ended_in_time) == settings.get("partial_reset", True)
    assert sum(len(episode["reward"]) - 1 for episode in episodes) == 120
    assert all(store.newest_frame(row) is not None for row in range(3))
    starts = {episode["observation/state"][0, PLACE] for episode in episodes}
    assert len(starts) == settings.get("num_resets", len(episodes))
    assert all(e.metrics["length"] == e.length for e in collector.recent_episodes)


def test_two_workers_with_batches_repeat_themselves_and_survive_a_crash(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(STAND_INS / "light")  # for the subprocesses
    stores = [ReplayStore(tmp_path / name, None) for name in ("a", "b", "crashed")]
    crash = {"make_kwargs": {"crash_file": str(tmp_path / "crash")}}
    with open_pool(recipe(make_kwargs=None), PoolSettings(num_envs=2)) as pool:
        for store in stores:
            if store is stores[-1]:
                pool.rebuild(recipe(**crash))
            collector = Collector(pool, store, seed=0, deterministic=True)
            collector.collect(100, ByRow())
        assert pool.size == 6 and sum(pool.restarts.values()) >= 1 and collector.num_cut_off >= 3
    np.testing.assert_equal(list(stores[0].episodes()), list(stores[1].episodes()))
    assert all(check_episode(episode) for store in stores for episode in store.episodes())
    rows = {16 * e["action"][1, 0] - 1 for e in stores[0].episodes() if len(e["action"]) > 1}
    assert rows == set(range(6))


@pytest.mark.parametrize("policy", [RANDOM, ByRow()], ids=["in_worker", "in_trainer"])
@pytest.mark.parametrize("count", [1, 7])
def test_evaluation_repeats_on_a_batch_that_training_has_used(tmp_path, policy, count):
    store = ReplayStore(tmp_path, None)
    with open_pool(recipe(), PoolSettings()) as pool:
        first = run_episodes(pool, range(count), policy)
        collector = Collector(pool, store, seed=0)
        collector.collect(10, policy)
        second = run_episodes(pool, range(count), policy)
        collector.collect(10, policy)
    assert len(first) == count and all(check_episode(episode.frames) for episode in first)
    np.testing.assert_equal([e.frames for e in first], [e.frames for e in second])
    assert all(map(check_episode, store.episodes()))


def test_idle_rows_do_not_end_a_whole_batch():
    with open_pool(recipe(partial_reset=False), PoolSettings()) as pool:
        alone = [run_episodes(pool, [seed], ByRow())[0] for seed in range(8)]
    assert all(check_episode(episode.frames) for episode in alone)
