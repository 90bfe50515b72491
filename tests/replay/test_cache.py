import tempfile

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from interp_e2e_driving.replay import ReplayStore, chunk_file
from interp_e2e_driving.replay.recycling import Recycler
from tests.replay.conftest import draw, make_frames

APPENDS = st.lists(st.tuples(st.integers(0, 2), st.integers(5, 400)), min_size=1, max_size=6)


@settings(max_examples=10)
@given(APPENDS, st.sampled_from([0.05, 1, 16]), st.sampled_from([None, 600]))
def test_neither_the_cache_nor_threads_change_a_batch(appends, megabytes, capacity):
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        plain = ReplayStore(one, capacity)
        fast, first = ReplayStore(other, capacity, frame_cache_mb=megabytes, threads=2), 0
        for stream, count in appends:
            for store in (plain, fast):
                store.append(stream, make_frames(range(first, first + count)))
            first += count
            for keys in (["id"], None, None):
                expected = draw(plain, 4, 450, keys)
                np.testing.assert_equal(draw(fast, 4, 450, keys), expected)


def test_cached_frames_are_not_decoded_again_and_do_not_outlast_a_clearing(tmp_path, monkeypatch):
    store = ReplayStore(tmp_path, None, frame_cache_mb=4)
    store.append(0, make_frames(range(300)))
    store.flush()
    first = draw(store)
    with monkeypatch.context() as patch:
        patch.setattr(chunk_file, "decompress_into", None)
        np.testing.assert_equal(draw(store), first)
    store.clear()
    store.append(0, make_frames(range(1000, 1300)))
    assert draw(store)["id"].min() >= 1000


def test_memory_is_recycled_only_once_its_last_view_has_gone():
    memory, spec = Recycler(), ((4, 100_000), np.dtype("float32"))
    first = memory.empty(*spec)
    address, view = first.ctypes.data, first[1:].T[::2]
    first[:] = 7
    del first
    second = memory.empty(*spec)
    assert not np.shares_memory(second, view)
    del view
    third = memory.empty(*spec)
    assert (third.ctypes.data, third.min()) == (address, 7)
