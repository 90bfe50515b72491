"""Draws an imported drive's labels over its points and pictures, for checking the conversion."""

import io

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from interp_e2e_driving.datasets import cameras
from interp_e2e_driving.datasets.drives import StoredDrive
from interp_e2e_driving.datasets.scans import EGO_BOX
from interp_e2e_driving.environments.driving import keys, points
from interp_e2e_driving.environments.driving.measurements import GROUND_HEIGHT_M
from interp_e2e_driving.environments.driving.rig import Camera, transform
from interp_e2e_driving.recordings import Label, Scan
from interp_e2e_driving.utils import boxes

_REACH_M = 32.0
_COLOURS = dict(zip(keys.CLASSES, ("#e6194b", "#f58231", "#f032e6"), strict=True))
_IGNORED, _REGION, _ROAD = "#777777", "#b8860b", "#fff3c4"
# The corners of a box, as one line: round the floor, round the roof, and the other uprights.
_WIRE = [0, 1, 2, 3, 0, 4, 5, 6, 7, 4, 5, 1, 2, 6, 7, 3]


def draw_labels(drive: StoredDrive) -> bytes:
    """A PNG with a column for each of a few scans: from above, and through the main camera."""
    camera = next(iter(drive.rig.cameras), None)
    shown = drive.record["shown"]
    heights = [1.0, *([camera.height / camera.width] if camera else [])]
    figure = Figure((max(6 * len(shown), 9), 6 * sum(heights) + 1), layout="constrained")
    panels = figure.subplots(len(heights), len(shown), squeeze=False, height_ratios=heights)
    for index, column in zip(shown, panels.T, strict=True):
        scan = drive.scan(index, [camera.name] if camera else ())
        sweep = points.level(scan.points, drive.rig.lidar.mount, axes=scan.axes)
        _from_above(column[0], scan, sweep)
        if camera:
            _through(column[1], camera, drive.rig.lidar.mount.matrix, scan, sweep)
    named = {**_COLOURS, "ignored": _IGNORED, "edge of the labelled region": _REGION, "road": _ROAD}
    lines = [Line2D([], [], color=colour, linewidth=3) for colour in named.values()]
    figure.legend(lines, list(named), loc="outside lower center", ncols=len(named))
    figure.suptitle(f"{drive.name}: the ground is grey, and higher points go from blue to yellow")
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=100)
    return content.getvalue()


def _from_above(axes: Axes, scan: Scan, sweep: points.Sweep) -> None:
    to_ego = sweep.mount.matrix
    for road in scan.roads or ():
        axes.fill(*transform(to_ego, road)[:, 1::-1].T, color=_ROAD, linewidth=0)
    near = sweep.points[(np.abs(sweep.points[:, :2]) < _REACH_M).all(1)]
    low = near[:, 2] < GROUND_HEIGHT_M
    axes.scatter(near[low, 1], near[low, 0], 0.5, "#bbbbbb", linewidths=0)
    x, y, z = near[~low].T
    axes.scatter(y, x, 1.0, z, linewidths=0, vmin=0, vmax=4)
    if scan.labels is not None and scan.labelled is not None:
        for ring in shapely.get_rings(shapely.get_parts(scan.labelled)):
            edge = np.pad(shapely.get_coordinates(ring), ((0, 0), (0, 1)))
            axes.plot(*transform(to_ego, edge)[:, 1::-1].T, color=_REGION, linewidth=0.8)
    for label in scan.labels or ():
        _outline(axes, transform(to_ego, _corners(label))[:4, :2], _colour(label))
    _outline(axes, boxes.corners(EGO_BOX)[0], "black")
    limits = (-_REACH_M, _REACH_M)
    axes.set(xlim=limits, ylim=limits, aspect=1, xlabel="m to the right", ylabel="m ahead")
    axes.set_title(f"scan {scan.index}" + (", not labelled" if scan.labels is None else ""))


def _outline(axes: Axes, corners: np.ndarray, colour: str) -> None:
    """With a stroke from the middle to the front."""
    line = np.vstack([corners.mean(0), corners[:2].mean(0), corners[[1, 2, 3, 0, 1]]])
    axes.plot(line[:, 1], line[:, 0], color=colour, linewidth=1)


def _through(
    axes: Axes, camera: Camera, mount: np.ndarray, scan: Scan, sweep: points.Sweep
) -> None:
    axes.set_axis_off()
    if camera.name not in scan.images:
        return
    pixels = scan.images[camera.name].pixels
    camera = cameras.fitted(camera, pixels)
    axes.imshow(pixels)
    high = np.flatnonzero(sweep.points[:, 2] >= GROUND_HEIGHT_M)[::3]
    at, seen = camera.project(transform(mount, scan.xyz[sweep.kept[high]]))
    axes.scatter(
        at[seen, 0], at[seen, 1], 0.7, sweep.points[high[seen], 2], linewidths=0, vmin=0, vmax=4
    )
    for label in scan.labels or ():
        at, seen = camera.project(transform(mount, _corners(label)))
        if seen.any():
            axes.plot(*at[_WIRE].T, color=_colour(label), linewidth=0.8)
    axes.set(xlim=(0, camera.width), ylim=(camera.height, 0))


def _corners(label: Label) -> np.ndarray:
    """(8, 3) in the lidar frame: the floor's corners, and then the roof's."""
    levels = label.centre[2] + np.repeat([-0.5, 0.5], 4) * label.size[2]
    return np.column_stack([np.tile(boxes.corners(label.box)[0], (2, 1)), levels])


def _colour(label: Label) -> str:
    return _IGNORED if label.ignore else _COLOURS.get(label.category, _IGNORED)
