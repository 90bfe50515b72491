"""Scores the road and the ego's path that a model foresees, each beside a guess with no model."""

from collections import defaultdict

import cv2
import numpy as np

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.measurements import ego_motion
from interp_e2e_driving.environments.driving.palette import road_mask
from interp_e2e_driving.utils.boxes import rotate
from perception_driving.evaluation.drives import Drive, Foreseen
from perception_driving.filtering import advanced


class ForecastScores:
    def __init__(self) -> None:
        self._sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))  # of each ratio

    def add(self, drive: Drive) -> None:
        for (start, span), foreseen in drive.foreseen.items():
            end = start + span * drive.horizon
            if drive.has("pose", start - 1) and drive.has("pose", start) and drive.has("pose", end):
                self._add(f"forecast_{span}s", drive, foreseen, start, end)

    def scalars(self) -> dict[str, float]:
        return {name: float(a / b) for name, (a, b) in self._sums.items() if b}

    def _add(self, task: str, drive: Drive, foreseen: Foreseen, start: int, end: int) -> None:
        path = ego_motion(drive.pose(start), drive.pose(end))
        if foreseen.path is not None:
            step, steady = ego_motion(drive.pose(start - 1), drive.pose(start)), np.zeros((1, 3))
            for _ in range(start, end):
                steady = advanced(steady, step[None])
            for name, guess in ((task, foreseen.path), (f"{task}_steady", steady[0])):
                self._sums[f"{name}_path_error_m"] += np.hypot(*(guess - path)[:2]), 1
        last, later = drive.seen[start].roadmap, foreseen.seen.roadmap
        if last is not None and later is not None and drive.has("roadmap", end):
            truth = road_mask(drive.observation["roadmap"][end])
            window = BirdsEye(len(truth), drive.cells.obs_range, drive.cells.d_behind)
            extended = _extended(road_mask(last), path, window)
            for name, guess in ((task, road_mask(later)), (f"{task}_extended", extended)):
                self._sums[f"{name}_road_iou"] += np.sum(guess & truth), np.sum(guess | truth)


def _extended(road: np.ndarray, pose: np.ndarray, window: BirdsEye) -> np.ndarray:
    """That road as seen from `pose`, if it ran straight on beyond the window's edge."""
    points = rotate(window.pixel_centres().reshape(-1, 2), pose[2]) + pose[:2]
    source = (window.to_pixels(points)[:, ::-1] - 0.5).astype(np.float32).reshape(*road.shape, 2)
    edge = cv2.BORDER_REPLICATE
    return cv2.remap(road.astype(np.uint8), source, None, cv2.INTER_NEAREST, borderMode=edge) > 0
