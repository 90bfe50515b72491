import tempfile
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp_e2e_driving.replay import ReplayStore
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.replay.conftest import draw, make_frames, stored_ids

OPERATIONS = st.lists(
    st.tuples(
        st.sampled_from(["append", "append", "cut", "flush"]),
        st.integers(0, 2),
        st.integers(1, 300),
    ),
    min_size=1,
    max_size=10,
)


@given(OPERATIONS, st.integers(1, 12))
def test_windows_are_those_of_a_plain_list_model(operations, length):
    with tempfile.TemporaryDirectory() as folder:
        store = ReplayStore(folder, None)
        runs, next_id = {stream: [[]] for stream in range(3)}, 0
        for operation, stream, count in operations:
            if operation == "append":
                ids = range(next_id, next_id := next_id + count)
                store.append(stream, make_frames(ids))
                runs[stream][-1] += ids
            elif operation == "cut":
                store.cut(stream)
                runs[stream].append([])
            else:
                store.flush()
        every_run = [run for stream in runs.values() for run in stream]
        windows = {tuple(r[i : i + length]) for r in every_run for i in range(len(r) - length + 1)}
        assert (store.num_frames, store.num_windows(length)) == (next_id, len(windows))
        if windows:
            batch = draw(store, length, 50)
            assert set(map(tuple, batch["id"].tolist())) <= windows
            expected = make_frames(batch["id"].ravel())["image"]
            np.testing.assert_array_equal(batch["image"].reshape(expected.shape), expected)


def test_sampling_is_uniform_over_windows_and_not_over_streams(store):
    store.append(0, make_frames(range(4)))
    store.append(1, make_frames(range(100, 110)))
    starts, counts = np.unique(draw(store, 3, 5000, ["id"])["id"][:, 0], return_counts=True)
    assert starts.tolist() == [0, 1, *range(100, 108)]
    np.testing.assert_allclose(counts, 500, rtol=0.15)


def test_a_batch_depends_on_neither_cache_nor_flushes_nor_arrival_order(tmp_path):
    one = ReplayStore(tmp_path / "one", None)
    other = ReplayStore(tmp_path / "other", None, cache_mb=0)
    for stream in (0, 1):
        one.append(stream, make_frames(range(1000 * stream, 1000 * stream + 300)))
    for start in range(0, 300, 50):
        for stream in (1, 0):
            other.append(stream, make_frames(np.arange(start, start + 50) + 1000 * stream))
        other.flush()
    np.testing.assert_equal(draw(one, 7), draw(other, 7))


def test_only_the_keys_asked_for_are_returned(store):
    store.append(0, make_frames(range(5)))
    assert store.spec["image"] == ((40, 30), np.uint8)
    assert list(draw(store, keys=["image"])) == ["image"]
    with pytest.raises(UserError, match="Did you mean 'image'"):
        draw(store, keys=["images"])


def test_no_window_is_a_clear_error(store):
    with pytest.raises(RunError, match="holds 0 frames"):
        draw(store)
    store.append(0, make_frames(range(2)))
    with pytest.raises(RunError, match="no 3 in a row"):
        draw(store)


def test_frames_of_another_layout_are_refused(store):
    store.append(0, make_frames(range(2)))
    with pytest.raises(UserError, match="'image'"):
        store.append(0, make_frames(range(2)) | {"image": np.zeros((2, 8, 8), np.uint8)})
    with pytest.raises(UserError, match="time axis"):
        store.append(0, make_frames(range(2)) | {"id": np.arange(3)})
    with pytest.raises(UserError, match="numbers"):
        store.append(0, {"id": np.array([{}, {}])})
    assert store.num_frames == 2


def test_appended_arrays_are_copied(store):
    frames = make_frames(range(3))
    store.append(0, frames)
    for array in frames.values():
        array[:] = 9
    np.testing.assert_equal(next(store.episodes()), make_frames(range(3)))


def test_the_oldest_frames_are_evicted_whatever_their_stream(tmp_path):
    store = ReplayStore(tmp_path, 100)
    store.append(1, make_frames(range(80)))
    store.append(0, make_frames(range(80, 150)))
    assert store.num_frames == 100
    assert stored_ids(store) == set(range(50, 150))
    store.append(0, make_frames(range(150, 1000)))
    assert stored_ids(store) == set(range(900, 1000))
    assert len(list(tmp_path.iterdir())) <= 100 // 16 + 1


def test_episodes_start_at_first_frames_and_end_at_breaks(store):
    store.append(0, make_frames(range(5, 24)))
    store.cut(0)
    store.append(0, make_frames(range(30, 40)))
    found = [episode["id"].tolist() for episode in store.episodes(["id"])]
    assert found == [list(range(10, 20)), list(range(20, 24)), list(range(30, 40))]


def test_clear_empties_the_folder_and_later_frames_stand_alone(store, tmp_path):
    store.append(0, make_frames(range(300)))
    store.state()
    store.clear()
    assert store.num_frames == 0 and not list(tmp_path.iterdir())
    store.append(0, make_frames(range(300, 305)))
    assert stored_ids(store) == set(range(300, 305))


def test_sampling_while_another_thread_appends_and_evicts(tmp_path):
    store = ReplayStore(tmp_path, 64)
    store.append(0, make_frames(range(10)))

    def fill():
        for start in range(10, 3000, 5):
            store.append(0, make_frames(range(start, start + 5)))

    writer = threading.Thread(target=fill)
    writer.start()
    while writer.is_alive():
        assert (np.diff(draw(store, 6, 4)["id"]) == 1).all()
    assert stored_ids(store) == set(range(3000 - 64, 3000))
