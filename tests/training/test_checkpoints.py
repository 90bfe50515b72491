import errno
import shutil
from collections import namedtuple

import pytest
import tensorflow as tf

from interp_e2e_driving.training import resources
from interp_e2e_driving.utils import checkpoint_folder
from interp_e2e_driving.utils.checkpoint_folder import CheckpointFolder
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.training.conftest import run


def saved(path, *steps):
    weight = tf.Variable([0.0] * 100)
    folder = CheckpointFolder(path, 3, weight=weight)
    for step in steps:
        weight.assign([step] * 100)
        folder.save(step, {"step": step})


def restored(path):
    weight = tf.Variable([0.0] * 100)
    return CheckpointFolder(path, 3, weight=weight).restore()["step"], float(weight[0])


def flip(content):
    return content[:20] + bytes([content[20] ^ 0xFF]) + content[21:]


@pytest.mark.parametrize("part", ["json", "index", "data-00000-of-00001"])
@pytest.mark.parametrize("damage", [flip, lambda content: content[:30], lambda _: b""])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(part, damage, tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(checkpoint_folder._LOG, "warning", lambda *words: warnings.append(words))
    saved(tmp_path, 1, 2, 3, 4)
    file = tmp_path / f"save4-step-4.{part}"
    file.write_bytes(damage(file.read_bytes()))
    assert restored(tmp_path) == (3, 3.0)
    assert [path.name for _, path in warnings] == ["save4-step-4"]


def test_a_save_without_its_marker_does_not_count_and_is_cleared_away(tmp_path):
    saved(tmp_path, 1, 1, 2)
    (tmp_path / "save3-step-2.json").unlink()
    assert restored(tmp_path) == (1, 1.0)
    saved(tmp_path, 5, 6)
    assert sorted(p.stem for p in tmp_path.glob("*.index")) == [
        "save2-step-1",
        "save4-step-5",
        "save5-step-6",
    ]


def test_a_newer_format_or_no_sound_checkpoint_is_refused(tmp_path):
    saved(tmp_path, 1)
    (tmp_path / "save1-step-1.index").unlink()
    with pytest.raises(UserError, match="No sound checkpoint"):
        restored(tmp_path)
    (tmp_path / "save1-step-1.json").write_text('{"format_version": 2}')
    with pytest.raises(UserError, match="format version 2"):
        restored(tmp_path)


def test_only_a_full_disk_is_called_one(tmp_path):
    with pytest.raises(RunError, match="is full"), resources.explaining_shortage(tmp_path):
        raise OSError(errno.ENOSPC, "")
    with pytest.raises(PermissionError), resources.explaining_shortage(tmp_path):
        raise OSError(errno.EACCES, "")


def test_a_run_too_large_for_the_machine_names_the_setting_to_lower(tmp_path, capfd, monkeypatch):
    huge = ("train_eval.model_batch_size = 65536", "train_eval.sequence_length = 50")
    assert run(tmp_path, *huge, "train_eval.obs_size = 256") == 2
    assert "Lower train_eval.model_batch_size" in capfd.readouterr().err
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(10**8))
    long = ("train_eval.initial_collect_steps = 40000", "train_eval.num_eval_episodes = 0")
    assert run(tmp_path, *long) == 2
    assert "0.1 GB free. Lower train_eval.initial_collect_steps" in capfd.readouterr().err
