"""What a frame's labels say counts, alike for training and for scoring."""

import numpy as np

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.labels import pixor_maps
from interp_e2e_driving.environments.driving.objects import from_vehicles

_IGNORED_MARGIN_M = 0.25  # beyond this, and a cell, the surroundings of an ignored box are taught


def is_labelled(points: np.ndarray, labelled: np.ndarray, cells: BirdsEye) -> np.ndarray:
    """Whether each of (K, 2) points lies in the (P, P, 1) region. The window's edge goes on."""
    rows, columns = np.clip(cells.to_pixels(points), 0, cells.size - 1).astype(int).T
    return labelled[rows, columns, 0] > 0


def as_objects(tables: np.ndarray, labelled: np.ndarray | None, cells: BirdsEye) -> np.ndarray:
    """`objects` (N, K, 13) from those or `vehicles`, with all outside `labelled` ignored."""
    if tables.shape[-1] == keys.VEHICLE_COLUMNS:
        tables = from_vehicles(tables, tables.shape[1])
    if labelled is None or labelled.all():
        return tables
    tables = tables.copy()
    for table, region in zip(tables, labelled, strict=True):
        inside = is_labelled(table[:, keys.VEHICLE_BOX][:, :2], region, cells)
        table[~inside, keys.OBJECT_IGNORE] = 1
    return tables


def taught_cells(objects: np.ndarray, labelled: np.ndarray | None, cells: BirdsEye) -> np.ndarray:
    """(N, P, P, 1) float32: 1 where a cell with no object in it is known to be background."""
    taught = np.ones((len(objects), cells.size, cells.size, 1), np.float32)
    if labelled is not None:
        taught *= labelled > 0
    margin = _IGNORED_MARGIN_M + cells.step / 2
    ignored = (objects[..., keys.VEHICLE_PRESENT] > 0) & (objects[..., keys.OBJECT_IGNORE] > 0)
    for frame in np.flatnonzero(ignored.any(1)):
        boxes = objects[frame, ignored[frame], keys.VEHICLE_BOX]
        taught[frame] *= 1 - pixor_maps(boxes + np.array([0, 0, 0, margin, margin]), cells)[0]
    return taught
