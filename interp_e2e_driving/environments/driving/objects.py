"""The observations that label every class, and say what a frame has. Pure functions."""

import math
import warnings

import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.environments.driving import keys, labels
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.world import Actors, Snapshot
from interp_e2e_driving.utils import boxes

_SQUARE_M_PER_ROW = 8.0  # a full car park takes about 20 for each car


def object_rows(obs_range: float) -> int:
    """The number of rows in the `objects` observation: 128 for a window of 32 m, 512 for 64 m."""
    return max(128, math.ceil(obs_range**2 / _SQUARE_M_PER_ROW))


def in_window(ego_frame_boxes: np.ndarray, view: BirdsEye) -> np.ndarray:
    """(N,): which boxes `objects` holds. A pedestrian may fit between the cells' points."""
    ego_frame_boxes = boxes.as_boxes(ego_frame_boxes)
    pixels = view.to_pixels(ego_frame_boxes[:, :2])
    centred = ((pixels >= 0) & (pixels < view.size)).all(axis=1)
    return centred | labels.covers_a_cell(ego_frame_boxes, view)


def of_snapshot(snapshot: Snapshot, view: BirdsEye, points: np.ndarray) -> np.ndarray:
    """The `objects` observation of a simulator."""
    vehicles, walkers, ego = snapshot.vehicles, snapshot.walkers, snapshot.ego_box
    ids = np.concatenate([vehicles.ids, walkers.ids])
    classes = np.full(len(ids), keys.CLASSES.index("vehicle"))
    classes[np.isin(ids, snapshot.cyclist_ids)] = keys.CLASSES.index("cyclist")
    classes[len(vehicles.ids) :] = keys.CLASSES.index("pedestrian")
    seen = boxes.to_ego_frame(np.concatenate([vehicles.boxes, walkers.boxes]), ego)
    velocities = boxes.rotate(np.concatenate([vehicles.velocities, walkers.velocities]), -ego[2])
    kept = in_window(seen, view)
    truth = Actors(ids[kept], seen[kept], velocities[kept])
    return object_table(truth, classes[kept], points, object_rows(view.obs_range))


def object_table(
    truth: Actors, classes: ArrayLike, points: np.ndarray, rows: int, ignore: ArrayLike = False
) -> np.ndarray:
    """The `objects` observation, (rows, 13), whose columns are in `keys`.

    `truth` is in the ego frame, with NaN for a velocity that is not known. `classes` and `ignore`
    are (N,), and `points` are `Sweep.points`. Of too many objects the nearest stay, with a warning.
    """
    count = len(truth.ids)
    unknown = np.isnan(truth.velocities).any(axis=1)
    velocities = np.where(unknown[:, None], 0.0, truth.velocities)
    table = np.zeros((max(rows, count), keys.OBJECT_COLUMNS), np.float32)
    known = Actors(truth.ids, truth.boxes, velocities)
    table[:count, : keys.VEHICLE_COLUMNS] = labels.vehicle_table(known, points, count)
    table[:count, keys.OBJECT_CLASS] = classes
    table[:count, keys.OBJECT_IGNORE] = ignore
    table[:count, keys.OBJECT_VELOCITY_UNKNOWN] = unknown
    if count <= rows:
        return table
    warnings.warn(
        f"A frame holds more than the {rows} objects that fit its labels, so the furthest are "
        "left out. A wider obs_range has more rows.",
        stacklevel=2,
    )
    return table[np.sort(np.argsort(np.hypot(*truth.boxes[:, :2].T))[:rows])]


def from_vehicles(vehicles: np.ndarray, rows: int) -> np.ndarray:
    """`objects` (..., rows, 13) for a drive that has only `vehicles` (..., fewer rows, 10)."""
    table = np.zeros((*vehicles.shape[:-2], rows, keys.OBJECT_COLUMNS), np.float32)
    table[..., : vehicles.shape[-2], : keys.VEHICLE_COLUMNS] = vehicles
    return table


def recorded(**flags: bool) -> np.ndarray:
    """The `recorded` observation. Each of `keys.RECORDED_FLAGS` is 1 unless given as False."""
    values = dict.fromkeys(keys.RECORDED_FLAGS, True) | flags
    if len(values) > len(keys.RECORDED_FLAGS):
        raise TypeError(f"The flags are {keys.RECORDED_FLAGS}, not {tuple(flags)}.")
    return np.array(list(values.values()), np.uint8)
