"""Values that an environment or a policy should not give."""

import numpy as np
import pytest

from interp_e2e_driving.collection import (
    RANDOM,
    Collector,
    PoolSettings,
    WorkerPolicy,
    open_pool,
    run_episodes,
)
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.utils.errors import DivergedError, UserError
from tests.collection.support import CountingPolicy
from tests.collection.toy import SPOILED_ID


def spoiled(**kwargs):
    return open_pool(EnvRecipe(SPOILED_ID, kwargs), PoolSettings())


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("policy", [RANDOM, CountingPolicy()], ids=["in_worker", "in_trainer"])
@pytest.mark.parametrize(
    ("key", "value", "at", "words"),
    [
        ("reward", np.nan, 3, "the reward nan at step 3"),
        ("reward", -np.inf, 7, "the reward -inf at step 7"),
        ("reward", 1e39, 1, r"the reward 1e\+39 at step 1"),
        ("reward", None, 1, "the reward None at step 1"),
        ("state", np.inf, 3, "infinity in the observation 'state' at step 3"),
        ("state", 1e39, 3, "infinity in the observation 'state' at step 3"),
        ("heat", np.nan, 0, "NaN in the observation 'heat' at the reset"),
    ],
)
def test_a_bad_value_is_named_and_not_stored(store, policy, key, value, at, words):
    with spoiled(key=key, value=value, at=at) as pool:
        with pytest.raises(UserError, match=rf"Spoiled-v0 gave {words} of the episode with seed"):
            Collector(pool, store, 0).collect(20, policy)
        assert not pool.restarts
    assert store.num_frames <= at


def test_a_depth_pixel_that_saw_nothing_is_zero():
    with spoiled(key="wrist_depth", value=np.inf) as pool:
        (episode,) = run_episodes(pool, [0], RANDOM)
    depth = episode.frames["observation/wrist_depth"]
    assert depth[3].flat[1] == 0 and depth.sum() == depth.size - 1


def test_what_nothing_reads_is_stored_as_it_is():
    with spoiled(key="heat") as pool:
        pool.unread = {"heat"}
        (episode,) = run_episodes(pool, [0], RANDOM)
    assert np.isnan(episode.frames["observation/heat"]).sum() == 1


class Diverged:
    def act(self, workers, frames):
        return np.full((len(workers), 2), np.inf)


@pytest.mark.parametrize(
    ("policy", "kind", "words"),
    [
        (WorkerPolicy("tests.collection.toy:constant", {"value": np.nan}), UserError, "constant"),
        (Diverged(), DivergedError, "The agent chose infinity"),
    ],
)
def test_a_bad_action_is_blamed_on_its_policy(store, policy, kind, words):
    with spoiled() as pool, pytest.raises(kind, match=f"{words}.*Spoiled-v0, at step 1"):
        Collector(pool, store, 0).collect(20, policy)
    assert store.num_frames <= 1


def test_metrics_that_are_no_numbers_are_left_out_with_one_warning_each(caplog):
    numbers = {"won": True, 7: np.float16(2), "one": np.array([3])}
    others = {"why": "fell", "none": None, "many": np.ones(2), "nested": {"a": 1}, "huge": 10**400}
    with spoiled(metrics=numbers | others) as pool:
        episodes = run_episodes(pool, [0, 1], RANDOM)
    assert [e.summary.metrics for e in episodes] == [{"won": 1, "7": 2, "one": 3}] * 2
    assert [caplog.text.count(f"[{name!r}]") for name in others] == [1] * len(others)
    with spoiled(metrics="fell") as pool:
        assert run_episodes(pool, [0], RANDOM)[0].summary.metrics == {}
    assert "'fell' as info['episode_metrics'], which" in caplog.text
