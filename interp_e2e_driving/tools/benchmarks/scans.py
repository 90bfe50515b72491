"""Puts a log's scans beside those of the town's streets, as a picture and as statistics.

Both go through the same ground finder into the same `heights` and `objects`, 32 m each way.
"""

import argparse
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from interp_e2e_driving.datasets import open_recording
from interp_e2e_driving.datasets.scans import LEAST_POINTS, ScanObserver
from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.lidar_patterns import PATTERNS
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.town.env import make
from interp_e2e_driving.recordings import Log, add_log_flags, log_choices
from interp_e2e_driving.utils import boxes, checks
from interp_e2e_driving.utils.errors import UserError

Frame = dict[str, np.ndarray]

_TASK: dict[str, Any] = {
    "obs_range": 64.0,
    "d_behind": 32.0,
    "lidar_bin": 1 / 6,
    "obs_channels": (keys.HEIGHTS, keys.OBJECTS, keys.LABELLED, "state"),
}
_RANGES_M = (0, 10, 15, 20, 25, 30)
_SCANS_SHOWN, _OBJECTS_SHOWN = 3, 12
_CROP_M = {"vehicle": 7.0, "pedestrian": 3.0, "cyclist": 3.0}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", help="a log, or an imported data set")
    parser.add_argument("--town_lidar", default="hdl64e", choices=PATTERNS)
    parser.add_argument("--town", help="a built-in town or a map file (default: the built-in one)")
    parser.add_argument("--frames", type=int, default=40, help="of each; the town's are episodes")
    parser.add_argument("--seed", type=int, default=0, help="of the town's first episode")
    parser.add_argument("--picture", type=Path, default=Path("logs", "benchmarks", "scans.png"))
    add_log_flags(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    count, seed = checks.whole("--frames", args.frames, 1, 1000), args.seed
    checks.whole("--seed", seed, 0, 2**31)
    log = open_recording(args.log, **log_choices(args))
    sides = {
        "log": list(_log_frames(log, count)),
        "town": list(_town_frames(args.town, args.town_lidar, range(seed, seed + count))),
    }
    figure = draw({log.name: sides["log"], f"town, {args.town_lidar}": sides["town"]})
    try:
        args.picture.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(args.picture, format="png", dpi=100)
    except OSError as error:
        cause = f"{args.picture} cannot be written: {error.strerror}."
        raise UserError(f"{cause} Use --picture.") from None
    figures = {side: statistics(frames) for side, frames in sides.items()}
    compared = {name: {side: figures[side][name] for side in sides} for name in figures["log"]}
    return {"log": log.name, "lidar": args.town_lidar, "picture": str(args.picture), **compared}


def statistics(frames: Sequence[Frame]) -> dict[str, Any]:
    """Objects count within 30 m, where the frames are labelled. None stands for no such object."""
    filled = np.mean([(frame[keys.HEIGHTS] > 0).mean(axis=(0, 1)) for frame in frames], axis=0)
    rows = np.concatenate([_labelled_objects(frame) for frame in frames])
    size = len(frames[0][keys.LABELLED])
    within = np.linalg.norm(BirdsEye(size, 64.0, 32.0).cell_points(), axis=-1) < _RANGES_M[-1]
    discs = sum(frame[keys.LABELLED][within].mean() for frame in frames)  # as if all round
    slices = (f"{low:g} to {high:g} m" for low, high in itertools.pairwise(keys.HEIGHT_EDGES_M))
    figures: dict[str, Any] = {
        "frames": len(frames),
        "percent_of_pixels_filled": dict(
            zip(slices, (100 * filled).round(2).tolist(), strict=True)
        ),
    }
    for index, name in enumerate(keys.CLASSES):
        own = rows[rows[:, keys.OBJECT_CLASS] == index]
        hits, box = own[:, keys.VEHICLE_LIDAR_HITS], own[:, keys.VEHICLE_BOX]
        ranges, seen = np.hypot(box[:, 0], box[:, 1]), hits >= LEAST_POINTS
        figures[name] = {
            "in_a_frame": round(len(own) / discs, 2) if discs else None,
            "share_hidden": round(float(1 - seen.mean()), 2) if len(own) else None,
            "median_length_m": _median(2 * box[:, 3]),
            "median_width_m": _median(2 * box[:, 4]),
            "median_points": {
                f"{near} to {far} m": _median(hits[seen & (ranges >= near) & (ranges < far)])
                for near, far in itertools.pairwise(_RANGES_M)
            },
        }
    return figures


def draw(sides: dict[str, Sequence[Frame]]) -> Figure:
    """For each side: a few whole scans, and then vehicles and people from near to far."""
    figure = Figure((18, 9.6 * len(sides)), layout="constrained")
    halves = figure.subfigures(len(sides), squeeze=False)[:, 0]
    for part, (name, frames) in zip(halves, sides.items(), strict=True):
        part.suptitle(f"{name}: the ground is grey, and higher points go from blue to red")
        grid = part.add_gridspec(3, _OBJECTS_SHOWN, height_ratios=(4, 1, 1))
        width = _OBJECTS_SHOWN // _SCANS_SHOWN
        for i, frame in enumerate(_spread(frames, _SCANS_SHOWN)):
            _draw_scan(part.add_subplot(grid[0, i * width : (i + 1) * width]), frame)
        found = [(frame, row) for frame in frames for row in _labelled_objects(frame)]
        found = [each for each in found if each[1][keys.VEHICLE_LIDAR_HITS] >= LEAST_POINTS]
        found.sort(key=lambda each: np.hypot(*each[1][keys.VEHICLE_BOX][:2]))
        for line, vehicles in ((1, True), (2, False)):
            own = [each for each in found if (each[1][keys.OBJECT_CLASS] == 0) == vehicles]
            for i, (frame, row) in enumerate(_spread(own, _OBJECTS_SHOWN)):
                _draw_object(part.add_subplot(grid[line, i]), frame, row)
    return figure


def _log_frames(log: Log, count: int) -> Iterator[Frame]:
    observer = ScanObserver(log.rig, DrivingSettings(**_TASK))
    for index in _spread(range(len(log)), count):
        yield observer.observe(next(log.scans(index, cameras=()))).observation


def _town_frames(town: str | None, lidar: str, seeds: range) -> Iterator[Frame]:
    """The frame after a second of each episode."""
    short: dict[str, Any] = {"dt": 0.5, "max_time_episode": 2}
    with make(town=town, streets=True, lidars=[lidar], **short, **_TASK) as env:
        for seed in seeds:
            (frame, _), over = env.reset(seed=seed), False
            while not over:
                frame, _, ended, cut, _ = env.step(ScriptedDriver()(frame, env.action_space))
                over = ended or cut
            yield frame


def _labelled_objects(frame: Frame) -> np.ndarray:
    """The rows of `objects` that count, and those that would if they had more points."""
    rows = frame[keys.OBJECTS][frame[keys.OBJECTS][:, keys.VEHICLE_PRESENT] > 0]
    rows = rows[np.hypot(*rows[:, keys.VEHICLE_BOX][:, :2].T) < _RANGES_M[-1]]
    cells = BirdsEye(len(frame[keys.LABELLED]), 64.0, 32.0)
    i, j = cells.to_pixels(rows[:, keys.VEHICLE_BOX][:, :2]).astype(int).T
    counts = (rows[:, keys.OBJECT_IGNORE] == 0) | (rows[:, keys.VEHICLE_LIDAR_HITS] < LEAST_POINTS)
    return rows[counts & (frame[keys.LABELLED][i, j, 0] > 0)]


def _median(values: np.ndarray) -> float | None:
    return round(float(np.median(values)), 2) if len(values) else None


def _spread(items: Sequence[Any], count: int) -> list[Any]:
    """Up to `count` of the items, evenly apart."""
    count = min(count, len(items))
    return [items[int((i + 0.5) * len(items) / count)] for i in range(count)]


def _colours(heights: np.ndarray) -> np.ndarray:
    """(S, S, 3) uint8, by each pixel's highest slice."""
    highest = ((heights > 0) * np.arange(1, keys.HEIGHT_CHANNELS + 1, dtype=np.uint8)).max(axis=-1)
    above = colormaps["turbo"](np.linspace(0.08, 0.95, keys.HEIGHT_CHANNELS - 1), bytes=True)
    return np.array([(255, 255, 255), (205, 205, 205), *above[:, :3]], np.uint8)[highest]


def _draw_scan(axes: Axes, frame: Frame) -> None:
    axes.imshow(_colours(frame[keys.HEIGHTS]), extent=(-32, 32, -32, 32), interpolation="nearest")
    for outline in boxes.corners(_labelled_objects(frame)[:, keys.VEHICLE_BOX]):
        axes.fill(outline[:, 1], outline[:, 0], fill=False, linewidth=0.5)
    axes.set(xlim=(-32, 32), ylim=(-32, 32), xlabel="m to the right", ylabel="m ahead")


def _draw_object(axes: Axes, frame: Frame, row: np.ndarray) -> None:
    name, box = keys.CLASSES[int(row[keys.OBJECT_CLASS])], row[keys.VEHICLE_BOX]
    axes.imshow(_colours(frame[keys.HEIGHTS]), extent=(-32, 32, -32, 32), interpolation="nearest")
    outline, half = boxes.corners(box)[0], _CROP_M[name] / 2
    axes.fill(outline[:, 1], outline[:, 0], fill=False, linewidth=0.5)
    axes.set(xlim=(box[1] - half, box[1] + half), ylim=(box[0] - half, box[0] + half))
    axes.set(xticks=[], yticks=[])
    axes.set_title(f"{name}, {np.hypot(*box[:2]):.0f} m", fontsize=9)
