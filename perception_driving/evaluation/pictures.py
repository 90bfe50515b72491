"""The videos and the precision-recall plot of an evaluation."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.utils.boxes import corners
from perception_driving.evaluation.drives import Drive
from perception_driving.evaluation.objects import Truth
from perception_driving.filtering import Perception
from perception_driving.networks.perception_model import View
from perception_driving.utils.pixor import DetectionScore

_PANEL = 192  # px
_PANEL_M = 32.0  # a wider window gets a larger panel
_TRUTH_COLOUR = (255, 255, 255)
_IGNORED_COLOUR = (130, 130, 130)
_TRACK_COLOURS = ((0, 200, 255), (255, 200, 0), (255, 110, 255), (120, 150, 255), (0, 255, 190))
_ARROW_SECONDS = 0.5
_SUBPIXEL_BITS = 4


class Painter:
    """Draws true boxes in white, and each track in its own colour with half a second's travel.

    Objects that do not count are grey.
    """

    def __init__(self, view: View) -> None:
        self._side = _PANEL * min(3, max(1, round(view.obs_range / _PANEL_M)))
        self._window = BirdsEye(self._side, view.obs_range, view.d_behind)

    def boxes_video(self, drive: Drive) -> np.ndarray:
        """True and predicted boxes over the lidar."""
        frames = []
        for t, seen in enumerate(drive.seen):
            panel = self._panel(drive.observation["lidar"][t] // 3 * 2)
            self._truth(panel, drive.truth(t))
            frames.append(self._tracks(panel, seen))
        return np.stack(frames)

    def forecast_video(self, drive: Drive, horizon: int) -> np.ndarray:
        """The real future beside the imagined one, which starts anew each second."""
        frames = []
        for t, foreseen in sorted(drive.forecast.items()):
            real = self._panel(_backdrop(drive, t), "real")
            self._truth(real, drive.truth(t))
            road = np.zeros_like(real) if foreseen.roadmap is None else foreseen.roadmap
            imagined = self._panel(road, f"imagined, {(t - 1) % horizon + 1} ahead")
            self._boxes(imagined, foreseen.boxes[foreseen.tracked], _TRACK_COLOURS[0])
            frames.append(np.hstack([real, imagined]))
        return np.stack(frames)

    def overview_video(self, drive: Drive) -> np.ndarray:
        """The sensors, what the model makes of them, and the truth."""
        return np.stack([self.overview(drive, t) for t in range(len(drive.seen))])

    def overview(self, drive: Drive, t: int, compared: bool = False) -> np.ndarray:
        """One frame of that video. If `compared`, the model's panel has the true boxes too."""
        seen, truth = drive.seen[t], drive.truth(t)
        sensors = [name for name in ("camera", "lidar") if name in drive.observation]
        panels = [self._panel(drive.observation[name][t], name) for name in sensors]
        road = drive.observation["lidar"][t] // 3 if seen.roadmap is None else seen.roadmap
        model = self._panel(road, "model")
        if compared:
            self._truth(model, truth)
        real = self._panel(_backdrop(drive, t), "truth")
        self._truth(real, truth)
        return np.hstack([*panels, self._tracks(model, seen), real])

    def _panel(self, image: np.ndarray, label: str = "") -> np.ndarray:
        """An image at the panels' height. A wide camera's gives a wide panel."""
        size = max(1, round(self._side * image.shape[1] / image.shape[0])), self._side
        panel = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
        if label:
            font = (cv2.FONT_HERSHEY_SIMPLEX, 0.4)
            panel[:16, : cv2.getTextSize(label, *font, 1)[0][0] + 8] = 0
            cv2.putText(panel, label, (4, 12), *font, _TRUTH_COLOUR, 1, cv2.LINE_AA)
        return panel

    def _tracks(self, panel: np.ndarray, seen: Perception) -> np.ndarray:
        for index in np.flatnonzero(seen.tracked):
            box, colour = (
                seen.boxes[index],
                _TRACK_COLOURS[seen.track_ids[index] % len(_TRACK_COLOURS)],
            )
            arrow = np.array([box[:2], box[:2] + _ARROW_SECONDS * seen.velocities[index]])
            self._outlines(panel, [corners(box)[0], arrow], colour)
        return panel

    def _truth(self, panel: np.ndarray, truth: Truth) -> None:
        if truth.ignored is not None:
            self._boxes(panel, truth.ignored, _IGNORED_COLOUR)
        self._boxes(panel, truth.boxes, _TRUTH_COLOUR)

    def _boxes(self, panel: np.ndarray, boxes: np.ndarray, colour: Sequence[int]) -> None:
        self._outlines(panel, corners(boxes), colour)

    def _outlines(
        self, panel: np.ndarray, shapes: Iterable[np.ndarray], colour: Sequence[int]
    ) -> None:
        for shape in shapes:
            pixels = (self._window.to_pixels(shape)[:, ::-1] - 0.5) * 2**_SUBPIXEL_BITS
            points = np.rint(np.clip(pixels, -1e6, 1e6)).astype(np.int32)
            cv2.polylines(panel, [points], True, colour, 1, cv2.LINE_8, _SUBPIXEL_BITS)


def _backdrop(drive: Drive, t: int) -> np.ndarray:
    """What the truth is drawn over: the road map, or the lidar in a run that has none."""
    seen = drive.observation
    return seen["roadmap"][t] if "roadmap" in seen else seen["lidar"][t] // 3


def plot_precision_recall(detection: DetectionScore, path: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and needs no display this way

    figure = Figure(figsize=(5.5, 4), layout="constrained")
    axes = figure.subplots()
    for iou in detection.thresholds:
        precision, recall = detection.curve(iou)
        axes.plot(recall, precision, label=f"IoU {iou}: AP {detection.ap(iou):.2f}")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path, dpi=110)
