"""From a model and a log to a folder of results."""

import contextlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import shapely

from interp_e2e_driving.utils import console
from interp_e2e_driving.utils.errors import RunError, UserError
from perception_driving.inference import Perceiver
from perception_driving.tools.perceive.frames import Frame, FrameSource, ScanSource
from perception_driving.tools.perceive.outputs import Detections, RerunRecording, Video
from perception_driving.tools.perceive.scoring import Scoring

DETECTIONS, VIDEO, RERUN, SCORES = "detections.jsonl", "video.mp4", "recording.rrd", "scores.json"
_UNFINISHED = "unfinished-"


def perceive(
    model: str,
    source: ScanSource | FrameSource,
    out: Path,
    video: bool = True,
    rerun: bool = False,
    after_frame: Callable[[Frame], object] = lambda frame: None,
) -> str:
    """Writes the results under `out`, and returns a summary for people."""
    if out.resolve().is_relative_to(source.path.resolve()):
        raise UserError(f"{out} lies in the log, which is never written to. Give another --out.")
    with console.quiet_imports():
        perceiver = Perceiver.load(model)
    reach, behind = perceiver.view.obs_range, perceiver.view.d_behind
    window = shapely.box(-behind, -reach / 2, reach - behind, reach / 2)
    scoring = Scoring(window, perceiver.classes, source.continuous)
    writers: dict[str, Callable[[Path], Any]] = {DETECTIONS: Detections}
    if video:
        writers[VIDEO] = lambda path: Video(path, window, source.continuous)
    if rerun:
        writers[RERUN] = RerunRecording

    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / (_UNFINISHED + DETECTIONS)).touch()
    except OSError as error:
        raise UserError(f"{out} cannot be written: {error.strerror}. Give another --out.") from None
    started, count, names = time.monotonic(), 0, list(writers)
    try:
        with contextlib.ExitStack() as stack:
            outputs = [
                stack.enter_context(contextlib.closing(writer(out / (_UNFINISHED + name))))
                for name, writer in writers.items()
            ]
            bar = stack.enter_context(console.progress_bar("Perceiving", len(source)))
            for frame in source.frames(perceiver, pictures=video or rerun):
                for output in (scoring, *outputs):
                    output.add(frame)
                count += 1
                bar.update()
                after_frame(frame)
        rate = count / (time.monotonic() - started)
        parts = [f"{source.name} ({source.about}): {count} scans, {rate:.1f} a second."]
        if scoring.frames:
            results = scoring.results()
            (out / (_UNFINISHED + SCORES)).write_text(json.dumps(results, indent=2) + "\n")
            names.append(SCORES)
            parts.append(scoring.text(results))
        else:
            parts.append("It has no labels, so there are no scores.")
        # What an earlier command left would pass for part of these results.
        for name in (DETECTIONS, VIDEO, RERUN, SCORES):
            if name in names:
                (out / (_UNFINISHED + name)).replace(out / name)
            else:
                (out / name).unlink(missing_ok=True)
    except OSError as error:
        cause = error.strerror or str(error).strip().partition("\n")[0]
        raise RunError(f"Writing to {out} failed: {cause}. Is its disk full?") from None
    return "\n\n".join([*parts, f"Wrote {', '.join(names)} in {out}"])
