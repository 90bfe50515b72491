import json

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from interp_e2e_driving.outputs import retention, run_folder
from interp_e2e_driving.outputs.metrics import MetricsWriter
from interp_e2e_driving.outputs.wandb_mirror import WandbMirror

CLIP = [np.zeros((2, 8, 8, 3), np.uint8)]


@pytest.fixture
def writer(tmp_path):
    """Has trained and evaluated at the steps 0, 10 ... 70."""
    writer = MetricsWriter(tmp_path, 10, 10, WandbMirror())
    for step in range(0, 80, 10):
        writer.add_videos({"prior": CLIP}, step)
        evaluate(writer, tmp_path, step)
    yield writer
    writer.close()


def evaluate(writer, folder, step):
    files = run_folder.evaluation_folder(folder, step)
    writer.add_videos({"seen": CLIP}, step, files)
    (files / "metrics.json").write_text(json.dumps({"eval/x": step}))
    (files / "a plug-in's").mkdir()
    writer.add({"eval/x": step})
    writer.commit(step)
    return files


def in_tensorboard(folder, tag):
    events = EventAccumulator(str(folder), {"tensors": 0}).Reload()
    return sorted(event.step for event in events.Tensors(tag))


def drawn(folder):
    return sorted(int(gif.parent.name) for gif in folder.glob("eval/*/seen.gif"))


def test_the_first_the_best_and_the_newest_keep_their_files_and_all_their_scalars(writer, tmp_path):
    retention.thin_out(tmp_path, None, [])
    assert len(drawn(tmp_path)) == 8
    retention.thin_out(tmp_path, 2, best=[20])
    assert drawn(tmp_path) == [0, 20, 60, 70]
    assert in_tensorboard(tmp_path, "seen") == in_tensorboard(tmp_path, "prior") == [0, 20, 60, 70]
    assert [path.name for path in (tmp_path / "eval" / "30").iterdir()] == ["metrics.json"]
    assert in_tensorboard(tmp_path, "eval/x") == list(range(0, 80, 10))
    evaluate(writer, tmp_path, 80)
    retention.thin_out(tmp_path, 2, best=[80])
    assert drawn(tmp_path) == in_tensorboard(tmp_path, "seen") == [0, 70, 80]


def test_what_an_earlier_release_stored_or_the_user_asked_for_stays(writer, tmp_path):
    again = evaluate(writer, tmp_path, 40)
    (evaluate(writer, tmp_path, 55) / "operative_config.gin").touch()
    retention.thin_out(tmp_path, 1, [], since=21)
    assert drawn(tmp_path) == [0, 10, 20, 55, 70]
    assert (again / "seen.gif").exists()
    assert in_tensorboard(tmp_path, "seen") == [0, 10, 20, 40, 55, 70]


def test_a_resumed_run_drops_the_videos_of_lost_weights(writer, tmp_path):
    writer.rewind(25)
    assert in_tensorboard(tmp_path, "prior") == [0, 10, 20]
