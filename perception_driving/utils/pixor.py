"""From a detector's cells to boxes, and from boxes to average precision.

Boxes are rows of (x, y, yaw, half length, half width) in the ego frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.utils.boxes import as_boxes, rotated_iou
from perception_driving.utils.statistics import Statistic

IOU_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)
DISTANCE_THRESHOLDS_M = (0.5, 1.0, 2.0)  # for objects so small that IoU says little
SUPPRESSION_IOU = 0.1
SCORE_FLOOR = 0.01  # twice an untrained head's score: it bounds the work, and is no cut-off to tune
_AGREEING_IOU = 0.5
_AT_ONCE = 32  # boxes that are suppressed together, since a call costs more than an overlap


def decode(
    vh_clas: np.ndarray,
    vh_regr: np.ndarray,
    obs_range: float = 32.0,
    d_behind: float = 12.0,
    min_score: float = SCORE_FLOOR,
) -> tuple[np.ndarray, np.ndarray]:
    """Boxes (N, 5) and scores (N,), from the scoring cells of (P, P, 1) and (P, P, 6) maps."""
    grid = BirdsEye(len(vh_clas), obs_range, d_behind)
    scores = np.reshape(vh_clas, (grid.size, grid.size))
    cells = scores >= min_score
    values = np.asarray(vh_regr, np.float64)[cells]
    centres = grid.cell_points()[cells] + values[:, 2:4] * grid.step
    yaw = np.arctan2(values[:, 1], values[:, 0])
    return np.column_stack([centres, yaw, np.exp(values[:, [5, 4]]) * grid.step]), scores[cells]


def suppress(boxes: ArrayLike, scores: ArrayLike, iou: float = SUPPRESSION_IOU) -> np.ndarray:
    """The indices, best first, of the boxes that overlap no better kept box by more than `iou`."""
    boxes = as_boxes(boxes)
    waiting = np.argsort(-np.asarray(scores), kind="stable")
    kept: list[int] = []
    while len(waiting):
        best, waiting = waiting[:_AT_ONCE], waiting[_AT_ONCE:]
        apart, free = rotated_iou(boxes[best], boxes[best]) <= iou, np.ones(len(best), bool)
        for i in range(len(best)):
            if free[i]:
                free[i + 1 :] &= apart[i, i + 1 :]
        kept.extend(best[free])
        waiting = waiting[(rotated_iou(boxes[best[free]], boxes[waiting]) <= iou).all(0)]
    return np.array(kept, np.int64)


def merge(kept: np.ndarray, boxes: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Averages each kept box with those that agree with it. Returns them, and (K, N) weights."""
    weights = (rotated_iou(boxes[kept], boxes) > _AGREEING_IOU) * scores**2
    weights[np.arange(len(kept)), kept] = scores[kept] ** 2
    weights /= weights.sum(1, keepdims=True)
    merged = weights @ boxes
    turns = (boxes[:, 2] - boxes[kept, 2:3] + np.pi / 2) % np.pi - np.pi / 2  # either end may lead
    merged[:, 2] = boxes[kept, 2] + np.sum(weights * turns, 1)
    return merged, weights


def distances(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """(N, M) metres between the centres of boxes."""
    return np.linalg.norm(as_boxes(a)[:, None, :2] - as_boxes(b)[:, :2], axis=-1)


def match(ious: np.ndarray, scores: ArrayLike, threshold: float) -> np.ndarray:
    """For each prediction, the index of its true box or -1, from (predictions, truths) IoUs.

    In order of score, each takes the best true box that is still free.
    """
    matches = np.full(len(ious), -1)
    free = np.where(ious >= threshold, ious, -1.0)
    hopeful = np.flatnonzero((free >= 0).any(1))
    for index in hopeful[np.argsort(-np.asarray(scores)[hopeful], kind="stable")]:
        best = free[index].argmax()
        if free[index, best] >= 0:
            matches[index], free[:, best] = best, -1.0
    return matches


def precision_recall(
    scores: ArrayLike, hits: ArrayLike, truths: int
) -> tuple[np.ndarray, np.ndarray]:
    """Precision and recall at each distinct score, from the highest down."""
    order = np.argsort(-np.asarray(scores, np.float64), kind="stable")
    found = np.cumsum(np.asarray(hits, bool)[order])
    # Equal scores cannot be told apart by any cut-off, so their order must not matter.
    ends = np.flatnonzero(np.diff(np.asarray(scores, np.float64)[order], append=-np.inf))
    return found[ends] / (ends + 1), found[ends] / max(truths, 1)


def average_precision(scores: ArrayLike, hits: ArrayLike, truths: int) -> float:
    """The area under the interpolated curve. It is 0 with no predictions, and NaN with no truth."""
    if not truths:
        return float("nan")
    precision, recall = precision_recall(scores, hits, truths)
    interpolated = np.maximum.accumulate(precision[::-1])[::-1]
    return float(np.sum(np.diff(recall, prepend=0.0) * interpolated))


@dataclass
class _Frame:
    scores: np.ndarray
    matches: dict[float, np.ndarray]
    hidden: np.ndarray
    excused: np.ndarray
    episode: int


class DetectionScore:
    """Gathers frames, and gives the AP over all of them."""

    def __init__(
        self, thresholds: Sequence[float] = IOU_THRESHOLDS, by_distance: bool = False
    ) -> None:
        """`thresholds` are the least IoU of a hit, or `by_distance` the most metres it is off."""
        self.thresholds, self._by_distance = tuple(thresholds), by_distance
        self._frames: list[_Frame] = []

    def add(
        self,
        truth: ArrayLike,
        boxes: ArrayLike,
        scores: ArrayLike,
        hidden: ArrayLike | None = None,
        excused: ArrayLike | None = None,
        episode: int = 0,
    ) -> None:
        """`hidden` marks the true boxes that the lidar did not hit.

        `excused` marks the predictions that are left out, and not wrong, if they match nothing.
        """
        if self._by_distance:
            closeness = 1 / (1 + distances(boxes, truth))
            matches = {t: match(closeness, scores, 1 / (1 + t)) for t in self.thresholds}
        else:
            closeness = rotated_iou(boxes, truth)
            matches = {t: match(closeness, scores, t) for t in self.thresholds}
        excused, hidden = (
            np.zeros(size, bool) if flags is None else np.asarray(flags, bool)
            for flags, size in zip((excused, hidden), closeness.shape, strict=True)
        )
        scores = np.asarray(scores, np.float64)
        self._frames.append(_Frame(scores, matches, hidden, excused, episode))

    def ap(self, threshold: float, hidden: bool | None = None) -> float:
        """With `hidden`, only those true boxes count, and hits on the others are left out."""
        scores, hits, _, truths = self._outcomes(threshold, hidden)
        return average_precision(scores, hits, len(truths))

    def curve(self, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        scores, hits, _, truths = self._outcomes(threshold, None)
        return precision_recall(scores, hits, len(truths))

    def statistic(self, threshold: float, hidden: bool | None = None) -> Statistic:
        """The AP for any weights on the episodes. It sorts once, since resampling asks often."""
        scores, hits, episodes, truths = self._outcomes(threshold, hidden)
        order = np.argsort(-scores, kind="stable")
        scores, hits, episodes = scores[order], hits[order], episodes[order]
        # Recall rises only at hits; each is reached together with all of the same score.
        reached = np.searchsorted(-scores, -scores[hits], "right") - 1
        hits_reached = np.cumsum(hits)[reached] - 1
        of_hits, of_all = episodes[hits], episodes[: reached.max(initial=0) + 1]

        def ap(weights: np.ndarray) -> float:
            if not (total := weights[truths].sum()):
                return float("nan")
            found, made = np.cumsum(weights[of_hits]), np.cumsum(weights[of_all])
            precision = found[hits_reached] / np.maximum(made[reached], 1)
            interpolated = np.maximum.accumulate(precision[::-1])[::-1]
            return float(np.sum(weights[of_hits] * interpolated) / total)

        return ap

    @property
    def hidden_share(self) -> float:
        flags = np.concatenate([[], *(frame.hidden for frame in self._frames)])
        return float(flags.mean()) if len(flags) else float("nan")

    def _outcomes(self, threshold: float, hidden: bool | None) -> list[np.ndarray]:
        """Each counted prediction's score, hit and episode, and each counted truth's episode."""
        rows = [(np.zeros(0), np.zeros(0, bool), np.zeros(0, int), np.zeros(0, int))]
        for frame in self._frames:
            counted = np.ones_like(frame.hidden) if hidden is None else frame.hidden == hidden
            matches = frame.matches[threshold]
            keep = np.append(counted, True)[matches]  # the index -1 picks the added True
            keep &= (matches >= 0) | ~frame.excused
            made, true = (np.full(np.count_nonzero(x), frame.episode) for x in (keep, counted))
            rows.append((frame.scores[keep], matches[keep] >= 0, made, true))
        return [np.concatenate(column) for column in zip(*rows, strict=True)]
