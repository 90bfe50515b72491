"""Importing: the command, going on after a kill, and what it warns of."""

import numpy as np
import pytest
from PIL import Image

from interp_e2e_driving.datasets import Dataset, import_log, open_recording
from interp_e2e_driving.tools.dataset import main as dataset_command
from interp_e2e_driving.tools.import_log import main
from interp_e2e_driving.utils.errors import UserError
from tests.datasets.drives import contents, write
from tests.datasets.logs import Drive, imported
from tests.recordings import logs


def killed_at(index):
    def change(scan):
        if scan.index == index:
            raise KeyboardInterrupt
        return {}

    return change


def test_the_command_imports_tells_and_draws(tmp_path, capfd):
    log, data = logs.kitti_raw(tmp_path / "log"), tmp_path / "data"
    before = contents(tmp_path / "log")
    assert main([str(log), str(data)]) == 0
    said = " ".join(" ".join(capfd.readouterr()).split())
    assert "scans 3 over 0.2 s, 10.0 a second" in said and "100% of 3 boxes hold points" in said
    assert "too short to train on" in said
    with Image.open(data / "drives" / logs.KITTI_DRIVE / "labels.png") as picture:
        assert (np.array(picture)[:600, :, :3] == (0xE6, 0x19, 0x4B)).all(-1).any()  # a vehicle
    assert main([str(log), str(data)]) == 0 and "already" in capfd.readouterr().err
    assert dataset_command([str(data)]) == 0 and "KITTI raw" in capfd.readouterr().out
    assert main([str(log), str(log / "data")]) == 2 and "never written" in capfd.readouterr().err
    assert contents(tmp_path / "log") == before


def test_a_damaged_picture_leaves_no_data_set_that_opens(tmp_path, capfd):
    log = logs.kitti_raw(tmp_path / "log")
    last = max(log.rglob("*.png"))
    whole = last.read_bytes()
    last.write_bytes(whole[:60])
    assert main([str(log), str(tmp_path / "data")]) == 2 and last.name in capfd.readouterr().err
    with pytest.raises(UserError, match="has not finished"):
        Dataset(tmp_path / "data")
    last.write_bytes(whole)
    assert len(import_log(open_recording(log), tmp_path / "data")) == 3


def test_a_killed_import_goes_on_and_ends_as_an_unbroken_one(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        import_log(Drive(change=killed_at(15)), tmp_path / "a")
    next((tmp_path / "a").rglob("000012.zip")).write_bytes(b"")  # as after a power cut
    log = Drive()
    import_log(log, tmp_path / "a")
    assert log.read == [0, 11, *range(12, 20)]
    unbroken = imported(tmp_path / "b", Drive())
    assert sorted(contents(tmp_path / "a").values()) == sorted(contents(unbroken).values())


def test_an_unfinished_drive_costs_no_other_and_starts_over_if_its_log_changed(tmp_path):
    imported(tmp_path, Drive([0, 0.1], "other"))
    with pytest.raises(KeyboardInterrupt):
        import_log(Drive(change=killed_at(2), has_labels=False), tmp_path)
    assert [drive.name for drive in Dataset(tmp_path).drives] == ["other"]
    assert next(import_log(Drive(), tmp_path).scans()).labels
    with pytest.raises(UserError, match="these differ: has_labels"):
        import_log(Drive(has_labels=False), tmp_path)
    with pytest.raises(UserError, match=r"--sequence=drive\s+--sequence=other"):
        open_recording(tmp_path)


def test_two_drives_of_one_name_are_both_kept(tmp_path):
    imported(tmp_path, Drive([0, 0.1], "../a b"), Drive([5, 5.1], "../a b"))
    assert [drive.name for drive in Dataset(tmp_path).drives] == ["_a_b", "_a_b-2"]


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    before = contents(write(tmp_path, "here", [0]))
    with pytest.raises(UserError, match="holds something else"):
        import_log(Drive(), tmp_path)
    assert contents(tmp_path) == before


def shifted(scan):
    return {"pose": scan.pose + np.outer([1, 0, 0, 0], [0, 0, 0, 30.5]) * (scan.index >= 7)}


@pytest.mark.parametrize(
    ("drive", "words", "episodes"),
    [
        (Drive(), None, 1),
        (Drive(change=shifted), "At scan 7, the pose jumps by 31.0 m, or 310 m/s", 2),
        (Drive(np.r_[0:8, 5:12] * 0.1), "At scan 8, the clock steps by -0.2 s", 2),
        (Drive(np.r_[0:8, 11:18] * 0.1), "About 3 scans were dropped", 1),
        (Drive(change=lambda scan: {"points": scan.points * 1000}), "must be in metres", 1),
        (Drive(change=lambda scan: {"points": scan.points[:0]}), "has only 0 points", 1),
        (
            Drive(change=lambda scan: {"points": scan.points[:600]} if scan.index == 2 else {}),
            "Scan 2 has only 600 points, where",
            1,
        ),
        (Drive(change=lambda scan: {"axes": np.eye(3)}), "check the calibration", 1),
    ],
)
def test_what_is_implausible_is_told(drive, words, episodes, tmp_path):
    warnings = import_log(drive, tmp_path).record["warnings"]
    assert any(words in warning for warning in warnings) if words else not warnings
    assert len(Dataset(tmp_path).episodes) == episodes
