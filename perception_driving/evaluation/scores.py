"""The five tasks' metrics and their baselines, gathered drive by drive."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from interp_e2e_driving.environments.driving.labels import scoring_truth
from interp_e2e_driving.environments.driving.palette import road_mask
from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.utils.boxes import rotated_iou, to_world_frame, wrap_angle
from perception_driving.evaluation.drives import BLACKOUT_FRAMES, Drive
from perception_driving.evaluation.forecasts import ForecastScores
from perception_driving.evaluation.objects import (
    MAIN_IOU,
    VEHICLE,
    ObjectScores,
    TrackingScore,
    Truth,
)
from perception_driving.evaluation.occlusion import OcclusionScores
from perception_driving.filtering import Perception
from perception_driving.utils.pixor import DetectionScore, match
from perception_driving.utils.statistics import Statistic, evaluated, median, ratio

__all__ = ["Scores", "TrackingScore"]

_LOCALIZED_M = 2.0
_RESAMPLED = ("road_iou", "position_error_m", "position_within_2m", "velocity_error_mps")


class Scores:
    def __init__(self, one_town: bool = True, classes: Sequence[str] = (VEHICLE,)) -> None:
        """Without `one_town`, the model's world frame is not the drives', and poses go unscored."""
        self._one_town = one_town
        self._objects = ObjectScores(classes)
        self.detection = self._objects.detection[VEHICLE]
        self._occlusion, self._forecasts = OcclusionScores(), ForecastScores()
        self._predictions: dict[str, DetectionScore] = defaultdict(
            lambda: DetectionScore([MAIN_IOU])
        )
        self._errors: list[dict[str, list[float]]] = []  # for each drive, by tag
        self._roads: list[np.ndarray] = []  # for each drive: pixels in both roads, and in either
        self._road_counts, self._road_frames = np.zeros(()), 0
        self._places: list[np.ndarray] = []
        self._true_speeds: list[float] = []

    def add(self, drive: Drive) -> np.ndarray:
        """Returns (T, 2): each frame's missed vehicles, and its tracks that match none."""
        self._errors.append(defaultdict(list))
        self._roads.append(np.zeros(2))
        faults = []
        for t, seen in enumerate(drive.seen):
            truth = drive.truth(t)
            self._objects.add(truth, seen.boxes, seen.scores, seen.classes, seen.track_ids)
            faults.append(self._add_vehicles(truth.of_class(VEHICLE), seen))
            self._add_ego(drive, t)
        self._objects.end_drive()
        self._add_predictions(drive)
        self._occlusion.add(drive, len(self._errors) - 1)
        self._forecasts.add(drive)
        return np.array(faults)

    def scalars(self) -> dict[str, float]:
        """By tag. What is undefined is NaN or left out."""
        scalars = self._objects.scalars()
        for name, hidden in (("hidden", True), ("visible", False)):
            scalars[f"{name}_ap_{MAIN_IOU}"] = self.detection.ap(MAIN_IOU, hidden)
        scalars["hidden_share"] = self.detection.hidden_share
        if self._errors:
            statistics = {
                f"{name}_ap_{MAIN_IOU}": score.statistic(MAIN_IOU)
                for name, score in self._predictions.items()
            } | self._occlusion.statistics()
            scalars |= self._occlusion.shares() | self._forecasts.scalars()
            resampled = [*statistics, *_RESAMPLED]
            scalars |= evaluated(statistics | self._statistics(), len(self._errors), resampled)
        return {f"eval/{name}": value for name, value in (scalars | self._baselines()).items()}

    def _statistics(self) -> dict[str, Statistic]:
        statistics = {}
        if self._road_frames:
            statistics["road_iou"] = ratio(*np.transpose(self._roads))
        for name in sorted({name for drive in self._errors for name in drive if drive[name]}):
            errors = [drive.get(name, []) for drive in self._errors]
            frames = list(map(len, errors))
            statistics[name] = median(errors)
            statistics[f"mean_{name}"] = ratio(list(map(sum, errors)), frames)
            if name == "position_error_m":
                near = [np.count_nonzero(np.less_equal(x, _LOCALIZED_M)) for x in errors]
                statistics["position_within_2m"] = ratio(near, frames)
        return statistics

    def _baselines(self) -> dict[str, float]:
        """Constant guesses. They are fitted to the scored frames, which can only flatter them."""
        scalars = {}
        if (counts := self._road_counts).any():
            guess = counts > self._road_frames / 2
            either = self._road_frames * guess.sum() + counts[~guess].sum()
            scalars["mean_image_road_iou"] = float(counts[guess].sum() / either)
        if self._places:
            offsets = self._places - np.mean(self._places, 0)
            scalars["centre_position_error_m"] = float(np.median(np.linalg.norm(offsets, axis=1)))
        if self._true_speeds:
            scalars["still_velocity_error_mps"] = float(np.median(self._true_speeds))
        return scalars

    def _add_vehicles(self, truth: Truth, seen: Perception) -> tuple[int, int]:
        rows = np.flatnonzero(seen.tracked & (seen.classes == VEHICLE))
        matches = match(rotated_iou(seen.boxes[rows], truth.boxes), seen.scores[rows], MAIN_IOU)
        hits = matches >= 0
        if not seen.relative and truth.velocities is not None:
            true = truth.velocities[matches[hits]]
            known = np.isfinite(true).all(1)
            errors = np.linalg.norm(seen.velocities[rows[hits]] - true, axis=-1)
            self._errors[-1]["velocity_error_mps"].extend(errors[known])
            self._true_speeds.extend(np.linalg.norm(true[known], axis=-1))
        false = ~hits & ~truth.excuses(seen.boxes[rows])
        return len(truth.boxes) - int(hits.sum()), int(false.sum())

    def _add_ego(self, drive: Drive, t: int) -> None:
        seen, errors = drive.seen[t], self._errors[-1]
        if seen.roadmap is not None and drive.has("roadmap", t):
            guess, truth = road_mask(seen.roadmap), road_mask(drive.observation["roadmap"][t])
            self._roads[-1] += np.count_nonzero(guess & truth), np.count_nonzero(guess | truth)
            self._road_counts, self._road_frames = self._road_counts + truth, self._road_frames + 1
        if not drive.has("pose", t):
            return
        if seen.pose is not None and self._one_town:
            error = seen.pose - drive.pose(t)
            errors["position_error_m"].append(np.hypot(error[0], error[1]))
            errors["heading_error_rad"].append(abs(wrap_angle(error[2])))
            self._places.append(drive.pose(t)[:2])
        if seen.speed is not None and drive.tests_speed:
            errors["speed_error_mps"].append(
                abs(seen.speed - drive.observation["pixor_state"][t, 4])
            )

    def _add_predictions(self, drive: Drive) -> None:
        for t, seen in drive.blacked_out.items():
            self._add_prediction("blackout", drive, t, seen.boxes, seen)
            self._add_held("blackout", drive, t - BLACKOUT_FRAMES, t)
        for t, seen in drive.forecast_with_odometry.items():
            self._add_prediction("forecast_with_odometry", drive, t, seen.boxes, seen)
        for t, seen in drive.forecast.items():
            if t % drive.horizon == 0:
                self._add_prediction("forecast", drive, t, seen.boxes, seen)
                self._add_held("forecast", drive, t - drive.horizon, t)
        for (start, span), foreseen in drive.foreseen.items():
            end, task = start + span * drive.horizon, f"forecast_{span}s"
            if span > 1:
                self._add_prediction(task, drive, end, foreseen.seen.boxes, foreseen.seen)
                self._add_held(task, drive, start, end)

    def _add_held(self, task: str, drive: Drive, start: int, end: int) -> None:
        """The baselines that carry the detections at `start` on, told the ego's true motion."""
        if not (drive.has("pose", start) and drive.has("pose", end)):
            return
        last, seconds = drive.seen[start], drive.intervals[start + 1 : end + 1].sum()
        for name, travel in (("still", 0.0), ("constant_velocity", seconds)):
            if travel and last.relative:
                continue
            boxes = last.boxes.copy()
            boxes[:, :2] += travel * last.velocities
            held = Actors(
                np.arange(len(boxes)), to_world_frame(boxes, drive.pose(start)), last.velocities
            )
            # Boxes that have left the view are dropped, by the rule that drops the true ones.
            kept = scoring_truth(held, drive.pose(end), drive.cells)
            self._add_prediction(f"{task}_{name}", drive, end, kept.boxes, last, kept.ids)

    def _add_prediction(
        self,
        name: str,
        drive: Drive,
        t: int,
        boxes: np.ndarray,
        source: Perception,
        rows: np.ndarray | slice = slice(None),
    ) -> None:
        """Scores the vehicles among `boxes`, which are those `rows` of `source` at frame `t`."""
        truth, vehicles = drive.truth(t).of_class(VEHICLE), source.classes[rows] == VEHICLE
        boxes, scores = boxes[vehicles], source.scores[rows][vehicles]
        episode = len(self._errors) - 1
        self._predictions[name].add(truth.boxes, boxes, scores, None, truth.excuses(boxes), episode)
