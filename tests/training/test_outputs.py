import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageSequence
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from interp_e2e_driving.collection.messages import EpisodeSummary
from interp_e2e_driving.outputs.metrics import MetricsWriter, episode_scalars
from interp_e2e_driving.outputs.wandb_mirror import WandbMirror
from interp_e2e_driving.utils.gif_utils import gif_summary_v2
from tests.training.conftest import read_lines


@pytest.mark.parametrize("in_graph", [False, True])
def test_a_gif_summary_is_an_animation_for_the_images_tab(in_graph, tmp_path):
    videos = np.zeros((3, 4, 8, 16, 3), np.float32)
    videos[..., 0] = np.linspace(0, 1, 4)[:, None, None]
    writer = tf.summary.create_file_writer(str(tmp_path))
    with writer.as_default(step=7):
        (tf.function(gif_summary_v2) if in_graph else gif_summary_v2)(
            "clip", tf.constant(videos), 2, 5
        )
    writer.close()
    events = EventAccumulator(str(tmp_path)).Reload()
    (event,) = events.Tensors("clip")
    width, height, *gifs = event.tensor_proto.string_val
    assert (event.step, width, height, len(gifs)) == (7, b"16", b"8", 2)
    assert events.SummaryMetadata("clip").plugin_data.plugin_name == "images"
    gif = Image.open(io.BytesIO(gifs[0]))
    reds = [frame.convert("RGB").getpixel((0, 0))[0] for frame in ImageSequence.Iterator(gif)]
    assert reds == pytest.approx([0, 85, 170, 255], abs=4)
    assert gif.info["duration"] == 200


def test_metrics_leave_out_what_is_undefined_and_rewind_past_a_torn_line(tmp_path):
    writer = MetricsWriter(tmp_path, 10, 10, WandbMirror())
    for step in (1, 2, 3):
        writer.add({"a": step, "b": float("nan")})
        writer.commit(step)
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"step": 1, "a"')
    writer.rewind(2)
    assert read_lines(tmp_path / "metrics.jsonl") == [{"step": 1, "a": 1}, {"step": 2, "a": 2}]


def test_rates_per_km_are_totals_over_totals_and_need_a_distance():
    def scalars(*drives):
        episodes = [EpisodeSummary(0.0, 1, {"distance_m": m, "collision": c}) for m, c in drives]
        return episode_scalars(episodes, evaluation=True)

    assert scalars((100, 1), (400, 0))["eval/collisions_per_km"] == 2
    assert "eval/collisions_per_km" not in scalars((0, 1))
