"""The five tasks' metrics, gathered drive by drive."""

from collections import defaultdict

import motmetrics
import numpy as np

from interp_e2e_driving.environments.driving.palette import road_mask
from interp_e2e_driving.utils.boxes import rotated_iou, to_ego_frame, to_world_frame, wrap_angle
from perception_driving.evaluation.drives import Drive, forecast_frames
from perception_driving.utils.pixor import DetectionScore, match

_TRACKING_IOU = 0.3
_MAIN_IOU = 0.5


class TrackingScore:
    """MOTA and IDF1 over several episodes, by py-motmetrics."""

    def __init__(self) -> None:
        self._counts: dict[str, float] = defaultdict(float)

    def add_episode(
        self, frames: list[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]
    ) -> None:
        """Each frame is (true ids, true boxes, track ids, tracked boxes)."""
        if not any(len(ids) for _, _, ids, _ in frames):  # the library needs a prediction
            missed = sum(len(true_ids) for true_ids, *_ in frames)
            self._counts["num_objects"] += missed
            self._counts["num_misses"] += missed
            return
        events = motmetrics.MOTAccumulator(auto_id=True)
        for true_ids, truth, ids, boxes in frames:
            ious = rotated_iou(truth, boxes)
            events.update(true_ids, ids, np.where(ious >= _TRACKING_IOU, 1 - ious, np.nan))
        names = [
            "num_objects",
            "num_predictions",
            "num_misses",
            "num_false_positives",
            "num_switches",
            "idtp",
        ]
        counts = motmetrics.metrics.create().compute(events, metrics=names, return_dataframe=False)
        for name in names:
            self._counts[name] += float(counts[name])

    def scalars(self) -> dict[str, float]:
        counts = self._counts
        if not counts["num_objects"]:
            return {}
        faults = counts["num_misses"] + counts["num_false_positives"] + counts["num_switches"]
        return {
            "mota": 1 - faults / counts["num_objects"],
            "idf1": 2 * counts["idtp"] / (counts["num_objects"] + counts["num_predictions"]),
        }


class Scores:
    def __init__(self, step_seconds: float, one_town: bool = True) -> None:
        """Without `one_town`, the model's world frame is not the drives', and poses go unscored."""
        self._step_seconds, self._one_town = step_seconds, one_town
        self.detection = DetectionScore()
        self._tracking = TrackingScore()
        self._predictions: dict[str, DetectionScore] = defaultdict(
            lambda: DetectionScore([_MAIN_IOU])
        )
        self._errors: dict[str, list[float]] = defaultdict(list)
        self._road_shared = self._road_either = 0

    def add(self, drive: Drive) -> np.ndarray:
        """Returns (T, 2): each frame's missed vehicles, and its tracks that match none."""
        tracks, faults = [], []
        for t, seen in enumerate(drive.seen):
            truth, tracked = drive.truth(t), seen.tracked
            self.detection.add(truth.boxes, seen.boxes, seen.scores, truth.hidden)
            tracks.append((truth.ids, truth.boxes, seen.track_ids[tracked], seen.boxes[tracked]))
            matches = match(
                rotated_iou(seen.boxes[tracked], truth.boxes), seen.scores[tracked], _MAIN_IOU
            )
            hits = np.count_nonzero(matches >= 0)
            faults.append((len(truth.boxes) - hits, len(matches) - hits))
            errors = (
                seen.velocities[tracked][matches >= 0] - truth.velocities[matches[matches >= 0]]
            )
            if not seen.relative:
                self._errors["velocity_error_mps"].extend(np.linalg.norm(errors, axis=-1))
            self._add_ego(drive, t)
        self._tracking.add_episode(tracks)
        self._add_predictions(drive)
        return np.array(faults)

    def scalars(self) -> dict[str, float]:
        """By tag. What is undefined is NaN or left out."""
        detection = self.detection
        scalars = {f"ap_{iou}": detection.ap(iou) for iou in detection.thresholds}
        for name, hidden in (("hidden", True), ("visible", False)):
            scalars[f"{name}_ap_{_MAIN_IOU}"] = detection.ap(_MAIN_IOU, hidden)
        scalars["hidden_share"] = detection.hidden_share
        scalars |= self._tracking.scalars()
        scalars |= {f"{k}_ap_{_MAIN_IOU}": s.ap(_MAIN_IOU) for k, s in self._predictions.items()}
        if self._road_either:
            scalars["road_iou"] = self._road_shared / self._road_either
        for name, errors in self._errors.items():
            if errors:
                scalars |= {name: float(np.median(errors)), f"mean_{name}": float(np.mean(errors))}
        return {f"eval/{name}": value for name, value in scalars.items()}

    def _add_ego(self, drive: Drive, t: int) -> None:
        seen = drive.seen[t]
        if seen.roadmap is not None:
            guess, truth = road_mask(seen.roadmap), road_mask(drive.observation["roadmap"][t])
            self._road_shared += int(np.sum(guess & truth))
            self._road_either += int(np.sum(guess | truth))
        if seen.pose is not None and self._one_town:
            error = seen.pose - drive.pose(t)
            self._errors["position_error_m"].append(np.hypot(error[0], error[1]))
            self._errors["heading_error_rad"].append(abs(wrap_angle(error[2])))
        if seen.speed is not None:
            speed = drive.observation["pixor_state"][t, 4]
            self._errors["speed_error_mps"].append(abs(seen.speed - speed))

    def _add_predictions(self, drive: Drive) -> None:
        for t, seen in drive.blacked_out.items():
            self._predictions["blackout"].add(drive.truth(t).boxes, seen.boxes, seen.scores)
        horizon = forecast_frames(self._step_seconds)
        for t in (t for t in drive.forecast if t % horizon == 0):
            truth, foreseen, last = drive.truth(t).boxes, drive.forecast[t], drive.seen[t - horizon]
            self._predictions["forecast"].add(truth, foreseen.boxes, foreseen.scores)
            # The baselines are told the ego's true motion, which the model has to predict.
            for name, seconds in (
                ("still", 0.0),
                ("constant_velocity", horizon * self._step_seconds),
            ):
                if seconds and last.relative:
                    continue
                boxes = last.boxes.copy()
                boxes[:, :2] += seconds * last.velocities
                boxes = to_ego_frame(to_world_frame(boxes, drive.pose(t - horizon)), drive.pose(t))
                self._predictions[f"forecast_{name}"].add(truth, boxes, last.scores)
