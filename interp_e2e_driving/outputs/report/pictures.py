"""The sections of a page that show one evaluation's pictures."""

import re
from pathlib import Path

from interp_e2e_driving.outputs import evaluation_files as files
from interp_e2e_driving.outputs.report.page import Element, figure, note, tag
from interp_e2e_driving.outputs.report.path_map import path_map
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.records import read_record

_MAX_GIF_BYTES = 40_000_000  # in all; beyond that a page is slow to open and hard to send
_CAPTIONS = {
    "Overview": "The sensors, the model's road and tracks, and the truth",
    "bb": "True boxes in white, tracks in colour",
    "Forecast": "The real future beside the imagined one",
    "Observation": "What the simulator gave",
    "Reconstructed": "What the model decodes",
}


def picture_sections(folder: Path) -> dict[str, list[Element]]:
    """By heading. A section is empty if the evaluation has nothing for it."""
    parts = {
        "Precision and recall": _precision_recall,
        "Videos": _videos,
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


def _videos(folder: Path) -> list[Element]:
    """The first episode's GIFs. Those of further episodes end in a number."""
    gifs = {
        path.stem.removesuffix("VideoEvalPolicy"): path
        for path in sorted(folder.glob("*.gif"))
        if not re.search(r"_\d+$", path.stem)
    }
    figures, left_out, room = [], [], _MAX_GIF_BYTES
    for name in sorted(gifs, key=lambda name: [*_CAPTIONS, name].index(name)):
        size = gifs[name].stat().st_size
        if size > room:
            left_out.append(note(f"{gifs[name]} is too large for this page."))
        else:
            room -= size
            figures.append(figure(gifs[name], _CAPTIONS.get(name, name)))
    return [tag("div", *figures, class_="row pixels"), *left_out] if gifs else []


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
