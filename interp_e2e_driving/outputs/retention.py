"""Bounds the pictures and videos that a long run keeps. No scalar is ever deleted."""

import shutil
from collections.abc import Collection
from pathlib import Path

# Each step's GIFs get an event file of their own, since nothing can be taken out of one. They
# sort before the run's main file, which is the one that TensorBoard must follow.
_VIDEO_EVENTS = "events.out.tfevents.0000000001.videos"
TRAINING, EVALUATION = "train", "eval"


def video_events(folder: Path, kind: str, step: int) -> Path:
    return folder / f"{_VIDEO_EVENTS}.{step:012d}.{kind}"


def drop_videos_after(folder: Path, step: int) -> None:
    """They are of weights that were lost."""
    for path in folder.glob(f"{_VIDEO_EVENTS}.*"):
        if _step_of(path) > step:
            path.unlink()


def thin_out(folder: Path, newest: int | None, best: Collection[int], since: int = 0) -> None:
    """Keeps the files of the first, the `best` and the `newest` few steps, and of no others.

    Steps before `since` are left alone, and so is an evaluation that the user asked for.
    """
    if newest is None:
        return

    def spent(steps: Collection[int]) -> list[int]:
        return [step for step in sorted(steps)[1:-newest] if step >= since and step not in best]

    drawn = [_step_of(path) for path in folder.glob(f"{_VIDEO_EVENTS}.*.{TRAINING}")]
    for step in spent(drawn):
        video_events(folder, TRAINING, step).unlink()
    evaluations = {
        int(path.name): path
        for path in (folder / "eval").glob("*")
        if path.name.isdecimal() and not (path / "operative_config.gin").exists()
    }
    for step in spent(evaluations):
        video_events(folder, EVALUATION, step).unlink(missing_ok=True)
        for path in list(evaluations[step].iterdir()):
            if path.name != "metrics.json" and not path.name.startswith("repeat-"):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()


def _step_of(video_file: Path) -> int:
    return int(video_file.name.removeprefix(f"{_VIDEO_EVENTS}.").partition(".")[0])
