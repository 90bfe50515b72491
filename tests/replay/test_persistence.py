import json
import resource
import tracemalloc

import numpy as np
import pytest

from interp_e2e_driving.replay import ReplayStore, chunk_file
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.replay.conftest import draw, make_frames, stored_ids


def test_reopening_keeps_the_frames_and_starts_after_a_break(store, tmp_path):
    store.append(0, make_frames(range(300)))
    store.close()
    again = ReplayStore(tmp_path, None)
    np.testing.assert_equal(draw(again), draw(store))
    again.append(0, make_frames(range(300, 310)))
    assert again.num_windows(2) == 299 + 9


@pytest.mark.parametrize("capacity", [None, 100])
def test_a_restored_store_equals_one_that_never_stopped(tmp_path, capacity):
    def fill(store, start, end):
        for first in range(start, end, 10):
            for stream in (0, 1):
                store.append(stream, make_frames(np.arange(first, first + 10) + 10_000 * stream))

    unbroken, killed = (ReplayStore(tmp_path / name, capacity) for name in ("a", "b"))
    fill(unbroken, 0, 120)
    fill(killed, 0, 90)
    state = json.loads(json.dumps(killed.state()))
    fill(killed, 500, 900)  # lost with the process, after evicting all that the state holds
    resumed = ReplayStore(tmp_path / "b", capacity)
    resumed.restore(state)
    fill(resumed, 90, 120)
    assert resumed.num_frames == unbroken.num_frames
    np.testing.assert_equal(draw(resumed, 5), draw(unbroken, 5))


def test_an_older_state_is_restored_without_its_evicted_chunks(tmp_path):
    store = ReplayStore(tmp_path, 64)
    store.append(0, make_frames(range(64)))
    older = store.state()
    store.append(0, make_frames(range(64, 96)))
    store.state()
    store.restore(older)
    assert stored_ids(store) == set(range(32, 64))


def flip_byte(path, where):
    data = bytearray(path.read_bytes())
    data[int(where * len(data)) if isinstance(where, float) else where] ^= 0x10
    path.write_bytes(data)


DAMAGE = {
    "version": lambda path: flip_byte(path, 8),
    "header": lambda path: flip_byte(path, 40),
    "pixels": lambda path: flip_byte(path, 0.6),
    "torn": lambda path: path.write_bytes(path.read_bytes()[:-5]),
    "empty": lambda path: path.write_bytes(b""),
    "deleted": lambda path: path.unlink(),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_chunk_is_named_and_skipped(store, tmp_path, caplog, kind):
    store.append(0, make_frames(range(768)))
    reader = ReplayStore(tmp_path, None, read_only=True)
    middle = sorted(tmp_path.iterdir())[1]
    DAMAGE[kind](middle)
    ids = draw(reader, 20, 500)["id"]
    assert not ((ids >= 256) & (ids < 512)).any()
    assert (np.diff(ids) == 1).all() and reader.num_frames == 512
    assert caplog.text.count(middle.name) == 1


@pytest.mark.parametrize("damaged", [[1], [0, 2], [0, 1, 2]], ids=str)
@pytest.mark.parametrize("kind", ["torn", "empty", "deleted"])
def test_restoring_counts_what_is_lost_and_warns_once(store, tmp_path, caplog, kind, damaged):
    store.append(0, make_frames(range(768)))
    state, files = store.state(), sorted(tmp_path.iterdir())
    for index in damaged:
        DAMAGE[kind](files[index])
    resumed = ReplayStore(tmp_path, None)
    assert resumed.restore(state) == 256 * len(damaged) == 768 - resumed.num_frames
    assert len(list(tmp_path.glob("*.damaged"))) == (kind != "deleted") * len(damaged)
    resumed.append(0, make_frames(range(768, 778)))
    assert (np.diff(draw(resumed, 10)["id"]) == 1).all()
    assert ReplayStore(tmp_path, None).restore(resumed.state()) == 0
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_nan_that_an_earlier_release_stored_is_named_and_never_sampled(store, tmp_path, caplog):
    frames = make_frames(range(768)) | {"reward": np.zeros(768), "unread": np.full(768, np.inf)}
    frames["reward"][300] = np.nan
    store.append(0, frames)
    state = store.state()
    del state["checked"]
    store.restore(state)
    store.restore(store.state())  # the doubt outlasts a checkpoint
    assert np.isfinite(draw(store, 20, 500, ["reward"])["reward"]).all()
    assert store.newest_frame(0) and (store.num_frames, store.lost_frames) == (512, 256)
    assert "at000000256" in caplog.text and "NaN in 'reward'" in caplog.text


def test_a_newer_format_is_refused(store, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(chunk_file, "FORMAT_VERSION", chunk_file.FORMAT_VERSION + 1)
        store.append(0, make_frames(range(5)))
        store.close()
    with pytest.raises(UserError, match="Upgrade"):
        ReplayStore(tmp_path, None)
    with pytest.raises(UserError, match="Upgrade"):
        store.restore(store.state() | {"version": 99})


def test_a_reader_changes_nothing(store, tmp_path):
    store.append(0, make_frames(range(600)))
    store.close()
    before = sorted(tmp_path.iterdir())
    reader = ReplayStore(tmp_path, 50, read_only=True)
    assert stored_ids(reader) == set(range(550, 600))
    with pytest.raises(UserError, match="read-only"):
        reader.append(0, make_frames([1]))
    reader.state()
    reader.close()
    assert sorted(tmp_path.iterdir()) == before
    with pytest.raises(UserError, match="no replay folder"):
        ReplayStore(tmp_path / "absent", None, read_only=True)


def test_a_failed_write_leaves_no_partial_file_and_loses_nothing(store, tmp_path):
    store.append(0, make_frames(range(256)))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(RunError, match="disk space"):
            store.append(0, make_frames(range(256, 512)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(list(tmp_path.iterdir())) == 1
    store.append(0, make_frames(range(512, 520)))
    store.close()
    assert ReplayStore(tmp_path, None).num_windows(520) == 1


def test_memory_stays_within_the_cache_as_the_store_grows(tmp_path):
    frames = {"vector": np.zeros((2560, 200), np.float32)}  # 2 MB, cached when it is sampled
    store = ReplayStore(tmp_path, None, cache_mb=1)
    tracemalloc.start()
    for _ in range(10):
        store.append(0, frames)
        draw(store, 2, 50)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1.5e6
