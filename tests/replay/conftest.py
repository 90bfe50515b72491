import numpy as np
import pytest

from interp_e2e_driving.replay import ReplayStore


def make_frames(ids, episode_length=10):
    """Frames whose every value follows from its id, with a large key and small ones."""
    ids = np.asarray(ids, np.int64)
    phase = ids % episode_length
    return {
        "id": ids,
        "image": ((ids[:, None, None] * 7 + np.arange(1200).reshape(40, 30)) % 251).astype("u1"),
        "step_type": np.select([phase == 0, phase == episode_length - 1], [0, 2], 1).astype("i4"),
    }


def draw(store, length=3, count=200, keys=None):
    return store.sample(count, length, np.random.default_rng(0), keys)


def stored_ids(store):
    return set(draw(store, 1, 40 * store.num_frames, ["id"])["id"].ravel().tolist())


@pytest.fixture
def store(tmp_path):
    return ReplayStore(tmp_path, None)
