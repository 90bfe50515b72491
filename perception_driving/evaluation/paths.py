"""The true and the estimated paths of an evaluation, and a map of the roads along them.

The map is pieced together from the episodes' own road images, so it needs no map file. Its
columns run along the world's x and its rows along y, which is the view from above.
"""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.palette import road_mask
from interp_e2e_driving.outputs import evaluation_files as files
from interp_e2e_driving.utils.boxes import rotate
from interp_e2e_driving.utils.records import replace_file
from perception_driving.evaluation.drives import Drive
from perception_driving.networks.perception_model import View

_MAP_PIXELS = 1200  # along the longer side, at most
_FINEST_M = 0.25  # for each pixel
_IMAGES_PER_VIEW = 5  # road images are kept this many to the view's length
_ROAD_GREY, _GROUND_GREY = 205, 255


class Paths:
    """Gathers the drives of one town."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._episodes: list[dict[str, Any]] = []
        self._roads: dict[tuple[int, ...], tuple[np.ndarray, np.ndarray]] = {}  # pose and mask

    def add(self, drive: Drive) -> None:
        estimates = [seen.pose[:2] for seen in drive.seen if seen.pose is not None]
        if not estimates:
            return
        poses = np.array([drive.pose(t) for t in range(len(drive))])
        estimated = np.array(estimates, np.float64)
        posed = [drive.has("pose", t) for t in range(len(drive))]
        known = np.flatnonzero(np.isfinite(poses).all(1) & np.isfinite(estimated).all(1) & posed)
        self._episodes.append(
            {
                "episode": drive.number,
                "true": poses[known, :2].round(2).tolist(),
                "estimated": estimated[known].round(2).tolist(),
            }
        )
        cells = poses[known, :2] // (self._view.obs_range / _IMAGES_PER_VIEW)
        for t, cell in zip(known, map(tuple, cells.astype(int).tolist()), strict=True):
            if cell not in self._roads:
                self._roads[cell] = poses[t], road_mask(drive.observation["roadmap"][t])

    def write(self, folder: Path) -> None:
        """Writes nothing for a model that does not localize."""
        if not self._roads:
            return
        places = np.array([pose[:2] for pose, _ in self._roads.values()])
        margin = 1.2 * self._view.obs_range  # no corner of a view is further from the ego
        corner, extent = places.min(0) - margin, np.ptp(places, axis=0) + 2 * margin
        step = max(_FINEST_M, extent.max() / _MAP_PIXELS)
        road = np.zeros(np.ceil(extent[::-1] / step).astype(int), np.uint8)
        for pose, mask in self._roads.values():
            self._paste(road, (pose[:2] - corner) / step, pose[2], mask, step)
        greys = np.linspace(_GROUND_GREY, _ROAD_GREY, 256).astype(np.uint8)
        Image.fromarray(greys[road]).save(folder / files.MAP, compress_level=1)
        record = {
            "format_version": files.FORMAT_VERSION,
            "map_corner": corner.tolist(),
            "map_extent": [step * road.shape[1], step * road.shape[0]],
            "episodes": self._episodes,
        }
        replace_file(folder / files.PATHS, json.dumps(record))  # indented, it is ten times as long

    def _paste(
        self, road: np.ndarray, ego: np.ndarray, yaw: float, mask: np.ndarray, step: float
    ) -> None:
        """Adds one view's road to the map, in which `ego` is a (column, row)."""
        view = BirdsEye(len(mask), self._view.obs_range, self._view.d_behind)
        half = view.obs_range / 2
        ahead, behind = view.obs_range - view.d_behind, -view.d_behind
        outline = np.array([[ahead, -half], [ahead, half], [behind, half], [behind, -half]])
        on_map = ego + rotate(outline, yaw) / step
        left, top = np.floor(on_map.min(0)).astype(int).clip(0)
        right, bottom = np.ceil(on_map.max(0)).astype(int) + 1
        window = road[top:bottom, left:right]
        # OpenCV counts from the centre of the first pixel.
        source, target = view.to_pixels(outline)[:, ::-1] - 0.5, on_map - (left, top) - 0.5
        move = cv2.getAffineTransform(source[:3].astype(np.float32), target[:3].astype(np.float32))
        np.maximum(
            window, cv2.warpAffine(mask * np.uint8(255), move, window.shape[::-1]), out=window
        )
