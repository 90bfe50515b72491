"""Scores detections and tracks against labels, each class by itself. It needs no TensorFlow.

scores = ObjectScores()
for truth, seen in drive:
    scores.add(truth, seen.boxes, seen.scores, seen.classes, seen.track_ids)
scores.end_drive()
print(scores.scalars())
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import motmetrics
import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.utils.boxes import as_boxes, rotated_iou
from perception_driving.utils import pixor
from perception_driving.utils.statistics import Statistic, evaluated, ratio
from perception_driving.utils.tracker import UNTRACKED

VEHICLE = keys.CLASSES[0]
MAIN_IOU = 0.5
_TRACKING_IOU = 0.3
_MAIN_DISTANCE_M = 1.0
_RESAMPLED = ("ap_0.3", "ap_0.5", "ap_0.7", "ap_1m", "mota", "idf1")


@dataclass(frozen=True)
class Truth:
    """One frame's labels, in the same frame of reference as the detections."""

    boxes: np.ndarray  # (N, 5)
    ids: np.ndarray  # (N,)
    velocities: np.ndarray | None = None  # (N, 2), with NaN where one is not known
    hidden: np.ndarray | None = None  # (N,) bool: no lidar point is on the object
    classes: np.ndarray | None = None  # (N,) names; None if all are vehicles
    # (M, 5): objects that do not count. A detection on one is neither right nor wrong.
    ignored: np.ndarray | None = None
    # Says which of (K, 2) points lie where objects are labelled. None is everywhere.
    labelled: Callable[[np.ndarray], np.ndarray] | None = None
    points: np.ndarray | None = None  # (N,): how many lidar points are on the object

    def of_class(self, name: str) -> "Truth":
        """The same frame, in which only that class counts."""
        names = np.full(len(self.ids), VEHICLE) if self.classes is None else self.classes
        rows = np.flatnonzero(np.isin(names, [name]))
        columns = (as_boxes(self.boxes), self.ids, self.velocities, self.hidden, names, self.points)
        chosen: list[Any] = [None if x is None else np.asarray(x)[rows] for x in columns]
        chosen[-1:-1] = self.ignored, self.labelled
        return Truth(*chosen)

    def excuses(self, boxes: np.ndarray, name: str = VEHICLE) -> np.ndarray:
        """(K,) bool: which detections of a class are not wrong, even if they match no label."""
        excused = np.zeros(len(boxes), bool)
        if self.ignored is not None and len(self.ignored):
            excused |= (rotated_iou(boxes, self.ignored) > pixor.SUPPRESSION_IOU).any(1)
            if name != VEHICLE:
                excused |= (pixor.distances(boxes, self.ignored) <= _MAIN_DISTANCE_M).any(1)
        if self.labelled is not None and len(boxes):
            excused |= ~np.asarray(self.labelled(boxes[:, :2]), bool)
        return excused


class TrackingScore:
    """MOTA and IDF1 over several episodes, by py-motmetrics."""

    def __init__(self, by_distance: bool = False) -> None:
        """A track is on an object at IoU 0.3, or `by_distance` within 1 m of its centre."""
        self._by_distance = by_distance
        self._counts: dict[int, Counter[str]] = defaultdict(Counter)  # by sample
        self._episodes = 0

    def closeness(self, boxes: ArrayLike, truth: ArrayLike) -> np.ndarray:
        """(K, N): from 1 for a perfect fit down to 0, and -1 for a track that is not on it."""
        if self._by_distance:
            closeness = 1 - pixor.distances(boxes, truth) / _MAIN_DISTANCE_M
            return np.where(closeness >= 0, closeness, -1.0)
        ious = rotated_iou(boxes, truth)
        return np.where(ious >= _TRACKING_IOU, ious, -1.0)

    def add_episode(
        self,
        frames: list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]],
        samples: Sequence[int] | None = None,
    ) -> None:
        """Each frame is (true ids, true boxes, track ids, tracked boxes).

        `samples` says in which part of a resampling each frame lies; by default the episode is one.
        """
        samples = samples or [self._episodes] * len(frames)
        self._episodes += 1
        events = motmetrics.MOTAccumulator(auto_id=True)
        for sample, (true_ids, truth, ids, boxes) in zip(samples, frames, strict=True):
            closeness = self.closeness(boxes, truth).T
            events.update(true_ids, ids, np.where(closeness >= 0, 1 - closeness, np.nan))
            self._counts[sample].update(objects=len(true_ids), tracks=len(ids))
        if not any(len(ids) for _, _, ids, _ in frames):  # the library needs a prediction
            return
        found = set()
        table = events.mot_events
        for (frame, _), kind, true_id in zip(table.index, table.Type, table.OId, strict=True):
            self._counts[samples[frame]][kind] += 1
            if kind in ("MATCH", "SWITCH") and true_id not in found:
                found.add(true_id)
                self._counts[samples[frame]]["found"] += 1
        kept = motmetrics.metrics.create().compute(events, metrics=["idtp"], return_dataframe=False)
        self._counts[samples[0]]["idtp"] += int(kept["idtp"])

    def statistics(self, samples: int) -> dict[str, Statistic]:
        """Also for a tracker that gives every detection a new id, as `untracked_<tag>`."""
        names = ("objects", "tracks", "MATCH", "FP", "found", "idtp")
        objects, tracks, matches, false, found, kept = (
            np.array([self._counts[sample][name] for sample in range(samples)]) for name in names
        )
        either = np.where(objects.any(), objects + tracks, 0)
        return {
            # Every object is matched, missed or switched, and the last two are MOTA's faults.
            "mota": ratio(matches - false, objects),
            "idf1": ratio(2 * kept, either),
            "untracked_mota": ratio(found - false, objects),
            "untracked_idf1": ratio(2 * found, either),
        }

    def scalars(self) -> dict[str, float]:
        samples = max(self._counts, default=0) + 1
        statistics = self.statistics(samples)
        scalars = {name: statistics[name](np.ones(samples)) for name in ("mota", "idf1")}
        return {name: value for name, value in scalars.items() if np.isfinite(value)}


class ObjectScores:
    """AP, MOTA and IDF1 of each class: vehicles by IoU, and the small classes by centre distance.

    Intervals come from resampling *samples*. Each drive is one, unless `cut` divides it.
    """

    def __init__(self, classes: Sequence[str] = keys.CLASSES) -> None:
        self.detection = {
            name: pixor.DetectionScore()
            if name == VEHICLE
            else pixor.DetectionScore(pixor.DISTANCE_THRESHOLDS_M, by_distance=True)
            for name in classes
        }
        self.samples = 0  # how many have ended
        self._tracking = {name: TrackingScore(name != VEHICLE) for name in classes}
        self._tracks: dict[str, list[Any]] = defaultdict(list)
        self._frame_samples: list[int] = []
        self._whole_drives = True

    def add(
        self,
        truth: Truth,
        boxes: ArrayLike,
        scores: ArrayLike,
        classes: ArrayLike,
        track_ids: ArrayLike,
    ) -> None:
        """One labelled frame, with (K, 5) detections and their (K,) scores, class names and ids."""
        boxes, scores, track_ids = as_boxes(boxes), np.asarray(scores), np.asarray(track_ids)
        self._frame_samples.append(self.samples)
        for name, detection in self.detection.items():
            true, rows = truth.of_class(name), np.flatnonzero(np.isin(classes, [name]))
            excused = true.excuses(boxes[rows], name)
            detection.add(true.boxes, boxes[rows], scores[rows], true.hidden, excused, self.samples)
            tracked = track_ids[rows] != UNTRACKED
            rows, excused = rows[tracked], excused[tracked]
            if excused.any():
                closeness = self._tracking[name].closeness(boxes[rows], true.boxes)
                rows = rows[~excused | (pixor.match(closeness, scores[rows], 0.0) >= 0)]
            self._tracks[name].append((true.ids, true.boxes, track_ids[rows], boxes[rows]))

    def cut(self) -> None:
        """Starts a new sample within a drive, so that a single drive can have intervals.

        Tracks go on across a cut. Samples must be long enough to show different objects.
        """
        if self._frame_samples and self._frame_samples[-1] == self.samples:
            self.samples += 1

    def end_drive(self) -> None:
        """Call it after a drive's last frame: ids mean nothing from one drive to the next."""
        if not self._frame_samples:
            return
        self.cut()
        self._whole_drives &= self._frame_samples[0] == self._frame_samples[-1]
        for name, tracking in self._tracking.items():
            tracking.add_episode(self._tracks.pop(name), self._frame_samples)
        self._frame_samples = []

    def scalars(self) -> dict[str, float]:
        """By tag: `ap_0.5` or `mota` for vehicles, `pedestrian_ap_1m` or `cyclist_mota` for others.

        The main ones come with `<tag>_low` and `<tag>_high`. What is undefined is left out.
        """
        self.end_drive()
        statistics: dict[str, Statistic] = {}
        resampled = []
        for name, detection in self.detection.items():
            prefix, unit = ("", "") if name == VEHICLE else (f"{name}_", "m")
            for threshold in detection.thresholds:
                statistics[f"{prefix}ap_{threshold:g}{unit}"] = detection.statistic(threshold)
            for tag, statistic in self._tracking[name].statistics(self.samples).items():
                statistics[prefix + tag] = statistic
            # IDF1 pairs ids over a whole drive, so a part of one has none of its own.
            resampled += [prefix + tag for tag in _RESAMPLED if tag != "idf1" or self._whole_drives]
        scalars = evaluated(statistics, self.samples, resampled)
        return {tag: value for tag, value in scalars.items() if np.isfinite(value)}
