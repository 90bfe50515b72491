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
from perception_driving.imagining import Future
from perception_driving.networks.perception_model import View
from perception_driving.utils.pixor import DetectionScore

_PANEL = 192  # px
_PANEL_M = 32.0  # a wider window gets a larger panel
_TRUTH_COLOUR = (255, 255, 255)
_IGNORED_COLOUR = (130, 130, 130)
_TRACK_COLOURS = ((0, 200, 255), (255, 200, 0), (255, 110, 255), (120, 150, 255), (0, 255, 190))
_ARROW_SECONDS = 0.5
_SUBPIXEL_BITS = 4
_SHOWN_SCORE = 0.25  # of an imagined box, which counts for less as its place grows unsure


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
            self._boxes(imagined, foreseen.boxes[foreseen.scores > _SHOWN_SCORE], _TRACK_COLOURS[0])
            frames.append(np.hstack([real, imagined]))
        return np.stack(frames)

    def what_if_video(
        self, plan: str, drive: Drive, start: int, rewards: np.ndarray, future: Future
    ) -> np.ndarray:
        """The drive from the frame `start` on, above the future that was imagined there."""
        frames, poses = [], np.array([drive.pose(t)[:2] for t in range(start, len(drive))])
        driven = _driven(poses[1:] - poses[0])
        for n, foreseen in enumerate(future.frames):
            t = min(start + 1 + n, len(drive) - 1)
            real = self._panel(_backdrop(drive, t), f"{plan}: simulator")
            self._truth(real, drive.truth(t))
            over = ", ended" * (t == len(drive) - 1)
            _caption(real, f"{driven[t - start - 1]:.1f} m, reward {rewards[t]:z.0f}{over}")
            road = np.zeros_like(real) if foreseen.roadmap is None else foreseen.roadmap
            imagined = self._panel(road, f"imagined, {(n + 1) * drive.step_seconds:.1f} s")
            self._boxes(imagined, foreseen.boxes[foreseen.scores > _SHOWN_SCORE], _TRACK_COLOURS[0])
            told = [] if future.path is None else [f"{_driven(future.path[:, :2])[n]:.1f} m"]
            if future.rewards is not None and future.survival is not None:
                told += [f"reward {future.rewards[n]:z.0f}", f"end {1 - future.survival[n]:.0%}"]
            _caption(imagined, ", ".join(told))
            frames.append(np.pad(np.vstack([real, imagined]), [(0, 0), (0, 2), (0, 0)]))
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
            _write(panel, label)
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


def _write(panel: np.ndarray, text: str) -> None:
    """Into its top left corner."""
    font = (cv2.FONT_HERSHEY_SIMPLEX, 0.4)
    panel[:16, : cv2.getTextSize(text, *font, 1)[0][0] + 8] = 0
    cv2.putText(panel, text, (4, 12), *font, _TRUTH_COLOUR, 1, cv2.LINE_AA)


def _caption(panel: np.ndarray, text: str) -> None:
    _write(panel[-16:], text)


def _driven(points: np.ndarray) -> np.ndarray:
    """(T,): the metres along (T, 2) points, from the origin."""
    return np.cumsum(np.linalg.norm(np.diff(points, axis=0, prepend=0), axis=1))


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
