"""Scores a drive within 30 m, and within the part of that which the model's window covers."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import shapely

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.utils import console, intervals
from perception_driving.evaluation.objects import VEHICLE, ObjectScores, Truth
from perception_driving.tools.perceive.frames import Frame
from perception_driving.utils.tracker import UNTRACKED

REACH_M = 30.0
WITHIN_REACH, WITHIN_WINDOW = "within_30_m", "within_window"
_BLOCK_S = 2.0  # frames within it show much the same objects, so they are resampled together
_VEHICLE_TAGS = {f"ap_{iou}": f"AP at IoU {iou}" for iou in (0.3, 0.5, 0.7)} | {"mota": "MOTA"}
_SMALL_TAGS = {"ap_1m": "AP within 1 m", "mota": "MOTA"}

Region = Callable[[np.ndarray], np.ndarray]  # which of (K, 2) places lie in it


def restricted(truth: Truth, region: Region) -> Truth:
    """Outside the region, labels do not count and detections are neither right nor wrong."""
    inside, labelled = region(truth.boxes[:, :2]), truth.labelled
    assert truth.classes is not None and truth.ignored is not None and labelled is not None
    return dataclasses.replace(
        truth,
        boxes=truth.boxes[inside],
        ids=truth.ids[inside],
        classes=truth.classes[inside],
        ignored=np.vstack([truth.ignored, truth.boxes[~inside]]),
        labelled=lambda places: labelled(places) & region(places),
    )


class _Part:
    """The scores in one region."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.scores = ObjectScores(classes)
        self.labels: Counter[str] = Counter()
        self.ids: dict[str, set[tuple[int, int]]] = defaultdict(set)


class Scoring:
    """Gathers the scores of a log's labelled frames.

    Args:
        window: the model's, in the ego frame. With None, there are only `results` within 30 m.
        classes: those that it detects.
        continuous: False if the frames are unrelated moments, in which nothing can be tracked.
    """

    def __init__(
        self, window: shapely.Polygon | None, classes: Sequence[str], continuous: bool
    ) -> None:
        self._window, self._classes, self._continuous = window, classes, continuous
        self._parts = {WITHIN_REACH: _Part(classes)}
        if window is not None:
            self._parts[WITHIN_WINDOW] = _Part(classes)
        self._block_start, self._drive, self.frames = -np.inf, 0, 0

    def end_drive(self) -> None:
        """Labels' and tracks' ids mean nothing from one drive to the next."""
        self._drive += 1
        for part in self._parts.values():
            part.scores.end_drive()

    def add(self, frame: Frame) -> None:
        if frame.new_drive:
            self.end_drive()
        if frame.truth is None:
            return
        self.frames += 1
        if cut := not 0 <= frame.time - self._block_start < _BLOCK_S:
            self._block_start = frame.time

        def in_window(places: np.ndarray) -> np.ndarray:
            ego = frame.in_ego_frame(np.pad(places, ((0, 0), (0, 3))))
            return shapely.contains_xy(self._window, ego[:, :2])

        near = restricted(frame.truth, lambda places: np.hypot(*places.T) <= REACH_M)
        seen = frame.seen
        ids = seen.track_ids if self._continuous else np.full_like(seen.track_ids, UNTRACKED)
        for region, part in self._parts.items():
            truth = near if region == WITHIN_REACH else restricted(near, in_window)
            if cut:
                part.scores.cut()
            part.scores.add(truth, seen.boxes, seen.scores, seen.classes, ids)
            for name, track in zip(np.asarray(truth.classes).tolist(), truth.ids, strict=True):
                part.labels[name] += 1
                part.ids[name].add((self._drive, int(track)))

    def results(self) -> dict[str, Any]:
        """What scores.json holds."""
        results: dict[str, Any] = {"labelled_frames": self.frames}
        if self._window is not None:
            disc = shapely.Point(0, 0).buffer(REACH_M, 64)
            results["window_share_of_30_m"] = (disc & self._window).area / disc.area
        for region, part in self._parts.items():
            scalars = part.scores.scalars()
            results[region] = {
                "labels": dict(part.labels),
                "objects": {name: len(ids) for name, ids in part.ids.items()},
                **{tag: x for tag, x in scalars.items() if self._continuous or "ap_" in tag},
            }
        return results

    def text(self, results: dict[str, Any]) -> str:
        assert self._window is not None
        near, covered = regions = [results[region] for region in self._parts]
        rows = [["", "", f"within {REACH_M:.0f} m", "and in the model's window"]]
        for name in filter(near["labels"].get, keys.CLASSES):
            counts = [
                f"{r['labels'].get(name, 0)} ({r['objects'].get(name, 0)} distinct)"
                for r in regions
            ]
            rows.append([name, "labels", *counts])
            if name not in self._classes:
                rows.append(["", "", "this model has no such class", ""])
                continue
            prefix, tags = ("", _VEHICLE_TAGS) if name == VEHICLE else (f"{name}_", _SMALL_TAGS)
            for tag, title in tags.items():
                if prefix + tag in near:
                    rows.append(["", title, *(_figure(r, prefix + tag) for r in regions)])
        if len(rows) == 1:
            return f"No labelled object within {REACH_M:.0f} m counts, so there are no scores."
        behind, _, ahead, side = np.abs(self._window.bounds)
        share = sum(covered["labels"].values()) / sum(near["labels"].values())
        if any(tag.endswith("_low") for tag in near):
            note = f"In brackets are 95% intervals, from resampling stretches of {_BLOCK_S:.0f} s."
        else:
            needed = _BLOCK_S * intervals.FEWEST_TO_RESAMPLE
            note = f"There are no 95% intervals: those need about {needed:.0f} s with objects."
        return (
            f"{console.aligned(rows)}\n\n{note}\n"
            f"The model's window reaches {ahead:g} m ahead, {behind:g} m behind and {side:g} m to "
            f"each side.\nThat is {results['window_share_of_30_m']:.0%} of the ground within "
            f"{REACH_M:.0f} m, and holds {share:.0%} of the labels that count."
        )


def _figure(scalars: dict[str, float], tag: str) -> str:
    if tag not in scalars:
        return ""
    low, high = intervals.stored(scalars, tag)
    return f"{scalars[tag]:.2f}" + (f" [{low:.2f}, {high:.2f}]" if np.isfinite(low) else "")
