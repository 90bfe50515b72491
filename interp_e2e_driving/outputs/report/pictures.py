"""The sections of a page that show one evaluation's pictures."""

import io
import itertools
import re
from pathlib import Path

from PIL import Image, ImageSequence

from interp_e2e_driving.outputs import evaluation_files as files
from interp_e2e_driving.outputs.report.page import Element, figure, note, tag
from interp_e2e_driving.outputs.report.path_map import path_map
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import read_record

OVERVIEW = "Overview"
# A page must stay small enough to mail, and quick to write within a run's time limit.
_LEAD_FRAMES, _OTHER_FRAMES = 200, 100
_LEAD_BYTES = _OTHER_BYTES = 1_200_000  # for the first video, and for all the others together
_CAPTIONS = {
    "Overview": "The sensors, the model's road and tracks, and the truth",
    "WhatIf": "One moment under four actions: the simulator above, the model's imagination below",
    "bb": "True boxes in white, tracks in colour",
    "Forecast": "The real future beside the imagined one",
    "Observation": "What the simulator gave",
    "Reconstructed": "What the model decodes",
}


def picture_sections(folder: Path) -> dict[str, list[Element]]:
    """By heading. A section is empty if the evaluation has nothing for it."""
    parts = {
        OVERVIEW: _lead_video,
        "Videos": _other_videos,
        "Precision and recall": _precision_recall,
        "Estimated path": path_map,
        "Worst frames": _worst_frames,
    }
    sections = {}
    for heading, part in parts.items():
        try:
            sections[heading] = part(folder)
        except UserError as error:
            sections[heading] = [note(str(error))]
        except (OSError, ValueError, KeyError, TypeError):
            sections[heading] = [note(f"Its files in {folder} are damaged or missing.")]
    return sections


def _precision_recall(folder: Path) -> list[Element]:
    picture = folder / files.PRECISION_RECALL
    return [figure(picture, "Of the detections in all frames.")] if picture.exists() else []


def _lead_video(folder: Path) -> list[Element]:
    first = _gifs(folder)[:1]
    videos = [_video(gif, _LEAD_FRAMES, _LEAD_BYTES) for gif in first]
    return [tag("div", video, class_="row pixels lead") for video in videos]


def _other_videos(folder: Path) -> list[Element]:
    gifs = _gifs(folder)[1:]
    videos = [_video(gif, _OTHER_FRAMES, _OTHER_BYTES // len(gifs)) for gif in gifs]
    whole = note("The whole videos are GIF files in the run's eval folder.")
    return [tag("div", *videos, class_="row pixels"), whole] if gifs else []


def _gifs(folder: Path) -> list[Path]:
    """The first episode's, the most telling first. Those of further episodes end in a number."""
    gifs = [path for path in sorted(folder.glob("*.gif")) if not re.search(r"_\d+$", path.stem)]
    return sorted(gifs, key=lambda path: [*_CAPTIONS, _name(path)].index(_name(path)))


def _name(gif: Path) -> str:
    return gif.stem.removesuffix("VideoEvalPolicy")


def _video(gif: Path, most_frames: int, room: int) -> Element:
    """The GIF if it fits in `room` bytes, or else its start as lossless WebP, which is smaller."""
    caption = _CAPTIONS.get(_name(gif), _name(gif))
    if gif.stat().st_size <= room:
        return figure(gif, caption)
    with Image.open(gif) as video:
        start = itertools.islice(ImageSequence.Iterator(video), most_frames)
        frames = [frame.convert("RGB") for frame in start]
    while frames:
        delays_ms, out = [frame.info["duration"] for frame in frames], io.BytesIO()
        quickest = {"lossless": True, "quality": 0, "method": 0}
        frames[0].save(
            out, "WEBP", save_all=True, append_images=frames[1:], duration=delays_ms, **quickest
        )
        if out.tell() <= room:
            return figure(gif, f"{caption} (first {sum(delays_ms) / 1000:g} s)", out.getvalue())
        frames = frames[: int(0.9 * len(frames) * room / out.tell())]
    return note(f"{gif} is too large for this page.")


def _worst_frames(folder: Path) -> list[Element]:
    if not (folder / files.WORST_FRAMES).exists():
        return []
    frames = read_record(folder / files.WORST_FRAMES, files.FORMAT_VERSION)["frames"]
    if not frames:
        return [note("No frame has a missed vehicle or a false track.")]
    caption = "Episode {episode}, frame {frame}: {missed} missed, {false} false"
    figures = [
        figure(folder / files.worst_frame_picture(rank), caption.format_map(frame))
        for rank, frame in enumerate(frames)
    ]
    return [
        note(
            "The frames with the most missed vehicles and false tracks at IoU 0.5, at most one "
            "an episode. True boxes are white, and tracks are in colour."
        ),
        tag("div", *figures, class_="row pixels"),
    ]
