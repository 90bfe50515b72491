"""Scores a model's memory: the vehicles that the lidar saw a moment ago, and now cannot see."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from interp_e2e_driving.datasets.scans import LEAST_POINTS
from interp_e2e_driving.environments.driving import labels
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.utils.boxes import rotated_iou, to_ego_frame, to_world_frame
from perception_driving.evaluation.drives import Drive
from perception_driving.evaluation.objects import MAIN_IOU, VEHICLE
from perception_driving.utils.pixor import SUPPRESSION_IOU, DetectionScore
from perception_driving.utils.statistics import Statistic

RECENT_S = 2.0
_SLACK_S = 1e-3  # intervals are float32, so ten of 0.2 s are a little over 2 s
# By tag: the fewest points that the vehicle must have had in one frame of that time.
_POINTS_SEEN = {"recently_hidden": 1, "recently_clear": LEAST_POINTS}


class OcclusionScores:
    """AP on those vehicles alone. Hits on the others are left out, and every false box counts."""

    def __init__(self) -> None:
        self._scores: dict[str, DetectionScore] = defaultdict(lambda: DetectionScore([MAIN_IOU]))

    def add(self, drive: Drive, episode: int) -> None:
        times = np.cumsum(drive.intervals)
        last_seen: dict[str, dict[int, float]] = {name: {} for name in _POINTS_SEEN}
        can_hold = "lidar" in drive.observation and drive.has("pose", slice(None))
        held = _held_still(drive, times)
        for t, seen in enumerate(drive.seen):
            truth, vehicles = drive.truth(t).of_class(VEHICLE), seen.classes == VEHICLE
            assert truth.points is not None
            guesses = {"": (seen.boxes[vehicles], seen.scores[vehicles])}
            if can_hold:
                guesses["_still"] = next(held)
            for name, least in _POINTS_SEEN.items():
                last_seen[name] |= dict.fromkeys(truth.ids[truth.points >= least], times[t])
                ago = times[t] - np.array([last_seen[name].get(i, -np.inf) for i in truth.ids])
                lost = (truth.points == 0) & (ago <= RECENT_S + _SLACK_S)
                for guess, (boxes, scores) in guesses.items():
                    excused = truth.excuses(boxes)
                    self._scores[name + guess].add(
                        truth.boxes, boxes, scores, lost, excused, episode
                    )

    def statistics(self) -> dict[str, Statistic]:
        return {
            f"{name}_ap_{MAIN_IOU}": score.statistic(MAIN_IOU, hidden=True)
            for name, score in self._scores.items()
        }

    def shares(self) -> dict[str, float]:
        """Of all true vehicles."""
        return {f"{name}_share": self._scores[name].hidden_share for name in _POINTS_SEEN}


def _held_still(drive: Drive, times: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each frame's boxes and scores, by the baseline that has no memory but a list.

    It takes the model's vehicles that hold points. When one that was tracked is gone, it keeps the
    box in its place in the world, told the ego's true motion.
    """
    pixels = BirdsEye(
        drive.observation["lidar"].shape[1], drive.cells.obs_range, drive.cells.d_behind
    )
    places = np.insert(pixels.pixel_centres(), 2, 1.0, axis=-1)
    kept = np.zeros((0, 7))  # a box in the world, its score, and when it was seen
    for t, seen in enumerate(drive.seen):
        obstacles = places[drive.observation["lidar"][t, ..., 1] > 0]
        visible = (seen.classes == VEHICLE) & (labels.lidar_hits(seen.boxes, obstacles) > 0)
        tracked, pose = visible & seen.tracked, drive.pose(t)
        held = to_ego_frame(kept[:, :5], pose)
        gone = (rotated_iou(held, seen.boxes[tracked]) <= SUPPRESSION_IOU).all(1)
        gone &= times[t] - kept[:, 6] <= RECENT_S + _SLACK_S
        gone &= labels.covers_a_cell(held, drive.cells)
        yield (
            np.vstack([seen.boxes[visible], held[gone]]),
            np.concatenate([seen.scores[visible], kept[gone, 5]]),
        )
        new = to_world_frame(seen.boxes[tracked], pose), seen.scores[tracked]
        kept = np.vstack([kept[gone], np.column_stack([*new, np.full(tracked.sum(), times[t])])])
