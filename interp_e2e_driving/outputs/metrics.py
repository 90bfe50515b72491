"""Writes each scalar to TensorBoard and metrics.jsonl, and each video to TensorBoard."""

import contextlib
import json
import math
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from interp_e2e_driving.collection import EpisodeSummary
from interp_e2e_driving.outputs import retention
from interp_e2e_driving.outputs.wandb_mirror import WandbMirror
from interp_e2e_driving.utils import intervals
from interp_e2e_driving.utils.gif_utils import write_gifs
from interp_e2e_driving.utils.records import read_steps, replace_file
from interp_e2e_driving.utils.video import encode_gif

Videos = Mapping[str, Sequence[np.ndarray]]  # each (T, H, W, C)


class MetricsWriter:
    """Gathers a step's scalars, and writes them as one line."""

    def __init__(self, folder: Path, flush_secs: float, fps: float, mirror: WandbMirror) -> None:
        self._path, self._fps, self._mirror = folder / "metrics.jsonl", fps, mirror
        self._pending: dict[str, float] = {}
        self._newest_step: int | None = None
        self.latest: dict[str, float] = {}
        self.summaries = tf.summary.create_file_writer(
            str(folder), flush_millis=int(1000 * flush_secs), max_queue=1000
        )

    def rewind(self, step: int) -> None:
        """Drops what lies past `step`, which a resumed run writes again, and any torn line."""
        retention.drop_videos_after(self._path.parent, step)
        if self._path.exists():
            self._rewrite([line for line in read_steps(self._path) if line["step"] <= step])

    def add(self, scalars: Mapping[str, float]) -> None:
        """An undefined value, given as NaN, is left out."""
        self._pending |= defined(scalars)

    def add_videos(self, videos: Videos, step: int, folder: Path | None = None) -> None:
        """Also writes `<name>.gif`, `<name>_1.gif` and so on into `folder`."""
        encoded = {n: [encode_gif(c, self._fps) for c in clips] for n, clips in videos.items()}
        encoded = {name: gifs for name, gifs in encoded.items() if gifs}
        for name, gifs in encoded.items():
            self._mirror.add_gifs(step, name, gifs)
            for index, gif in enumerate(gifs):
                if folder is not None:
                    (folder / f"{name}{f'_{index}' if index else ''}.gif").write_bytes(gif)
        if encoded:
            kind = retention.TRAINING if folder is None else retention.EVALUATION
            kind = folder.name if folder and folder.name.startswith("repeat-") else kind
            path = retention.video_events(self._path.parent, kind, step)
            replace_file(path, _as_events(encoded, step))

    def commit(self, step: int) -> None:
        """Writes what was added. If the newest line is of this step, it goes into that line."""
        if not self._pending:
            return
        line = self._publish(step)
        if step == self._newest_step:
            *lines, newest = read_steps(self._path)
            self._rewrite([*lines, newest | line])
        else:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(line) + "\n")
            self._newest_step = step

    def append(self, step: int) -> None:
        """Writes what was added as a new line, for an evaluation outside training."""
        self._rewrite([*read_steps(self._path), self._publish(step)])

    def close(self) -> None:
        self.summaries.close()

    def _publish(self, step: int) -> dict[str, float]:
        scalars, self._pending = self._pending, {}
        with self.summaries.as_default(step):
            for tag, value in scalars.items():
                tf.summary.scalar(tag, value)
        self.summaries.flush()
        self._mirror.add_scalars(step, scalars)
        self.latest |= scalars
        return {"step": step, **scalars}

    def _rewrite(self, lines: Sequence[Mapping[str, Any]]) -> None:
        replace_file(self._path, "".join(json.dumps(line) + "\n" for line in lines))
        self._newest_step = lines[-1]["step"] if lines else None


def _as_events(gifs: Mapping[str, list[bytes]], step: int) -> bytes:
    """The content of an event file that holds these GIFs."""
    with tempfile.TemporaryDirectory() as scratch:
        with contextlib.closing(tf.summary.create_file_writer(scratch)) as file, file.as_default():
            for name, encoded in gifs.items():
                write_gifs(name, encoded, step)
        return next(Path(scratch).iterdir()).read_bytes()


def defined(scalars: Mapping[str, float]) -> dict[str, float]:
    return {tag: float(value) for tag, value in scalars.items() if math.isfinite(value)}


def episode_scalars(episodes: Sequence[EpisodeSummary], evaluation: bool) -> dict[str, float]:
    """Means over episodes: return, length and the simulator's own metrics.

    An evaluation's also get their 95% intervals.
    """
    if not episodes:
        return {}
    suffix, prefix = ("EvalPolicy", "eval") if evaluation else ("", "collect")
    samples: dict[str, list[float]] = {
        f"AverageReturn{suffix}": [e.episode_return for e in episodes],
        f"AverageEpisodeLength{suffix}": [e.length for e in episodes],
    }
    for name in sorted({name for e in episodes for name in e.metrics}):
        samples[f"{prefix}/{name}"] = [e.metrics[name] for e in episodes if name in e.metrics]
    scalars: dict[str, float] = {}
    ends: dict[str, float] = {}
    for tag, values in samples.items():
        scalars[tag] = float(np.mean(values))
        unitless = tag.startswith(prefix) and not tag.endswith(("_m", "_mps", "_s", "_rad"))
        if unitless and set(values) <= {0, 1}:  # it happens in an episode, or not
            ends |= intervals.tagged(tag, intervals.of_share(int(sum(values)), len(values)))
        else:
            ends |= intervals.tagged(tag, intervals.of_mean(values))
    kilometres = sum(e.metrics.get("distance_m", 0.0) for e in episodes) / 1000
    for name in ("collision", "lane_departure") if kilometres else ():
        tag, count = f"{prefix}/{name}s_per_km", sum(e.metrics.get(name, 0.0) for e in episodes)
        scalars[tag] = count / kilometres
        ends |= intervals.tagged(tag, intervals.of_rate(count, kilometres))
    return defined(scalars | ends if evaluation else scalars)
