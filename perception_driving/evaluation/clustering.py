"""The plain detector that a learned one must beat: remove the ground, cluster, and fit boxes.

It has no weights, and its sizes are those of ordinary cars, people and bicycles.
"""

import cv2
import numpy as np
from scipy import ndimage

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.utils.boxes import as_boxes, rotate
from perception_driving.utils import pixor

_REACH_M = 36.0
_HEIGHTS_M = (0.3, 2.6)  # below is the ground, and above are branches and roofs
_CELL_M = 0.15
_JOIN_CELLS = 3  # points about this many cells apart belong together
_LEAST_POINTS, _MOST_POINTS = 6, 300  # of a cluster; more are not needed for its fit
_ANGLES = np.radians(np.arange(0, 90, 2))
_AXES = np.array([[rotate(axis, angle) for angle in _ANGLES] for axis in np.eye(2)], np.float32)
_ON_EDGE_M = 0.05
_WIDEST_END_M = 2.3  # a longer face is a vehicle's side
_LONGEST_M = 13.0
# For each of `keys.CLASSES`, length, width and height in metres: the usual ones, how much less is
# often seen of an object that is partly hidden, and how much larger one often is.
_SIZES = np.array([(4.3, 1.8, 1.5), (0.6, 0.5, 1.7), (1.75, 0.6, 1.7)])
_BELOW = np.array([(2.0, 1.0, 0.3), (0.25, 0.25, 0.25), (0.4, 0.25, 0.15)])
_ABOVE = np.array([(0.9, 0.3, 0.5), (0.3, 0.2, 0.2), (0.25, 0.2, 0.2)])


def detect(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Boxes (N, 5), scores (N,) and indices into `keys.CLASSES` (N,), the surest first.

    `points` are `Sweep.points`: x and y in the ego frame, and the height over the ground.
    """
    found = [_explain(cluster) for cluster in _clusters(points)]
    boxes = as_boxes([box for box, _, _ in found])
    scores = np.array([score for _, score, _ in found])
    kept = pixor.suppress(boxes, scores)
    kept = kept[scores[kept] >= pixor.SCORE_FLOOR]
    return boxes[kept], scores[kept], np.array([index for _, _, index in found], int)[kept]


def _clusters(points: np.ndarray) -> list[np.ndarray]:
    low, high = _HEIGHTS_M
    near = np.maximum(np.abs(points[:, 0]), np.abs(points[:, 1])) < _REACH_M
    points = points[near & (points[:, 2] > low) & (points[:, 2] < high)]
    i, j = ((points[:, :2] + _REACH_M) / _CELL_M).astype(int).T
    taken = np.zeros((int(2 * _REACH_M / _CELL_M) + 1,) * 2, np.uint8)
    taken[i, j] = 1
    joined = cv2.dilate(taken, np.ones((_JOIN_CELLS, _JOIN_CELLS), np.uint8))
    groups = ndimage.value_indices(cv2.connectedComponents(joined)[1][i, j]) if len(i) else {}
    clusters = [points[rows] for rows in groups.values() if len(rows[0]) >= _LEAST_POINTS]
    return [c for c in clusters if np.ptp(c[:, :2], axis=0).max() < _LONGEST_M]


def _explain(cluster: np.ndarray) -> tuple[list[float], float, int]:
    """The box, score and class that fit a cluster best."""
    yaw = _edge_direction(cluster[:: len(cluster) // _MOST_POINTS + 1, :2])
    along = rotate(cluster[:, :2], -yaw)
    low, high = along.min(0), along.max(0)
    # Few points, or none near the ground, are more likely foliage.
    evidence = len(cluster) / (len(cluster) + 20) * (1.0 if cluster[:, 2].min() < 0.8 else 0.2)
    # The longer side is the length, but a vehicle that is seen end on points away from the lidar.
    lengthwise = np.full(len(keys.CLASSES), np.argmax(high - low))
    if (high - low).max() < _WIDEST_END_M:
        lengthwise[0] = np.argmax(np.abs(low + high))
    sides = np.column_stack([lengthwise, 1 - lengthwise])
    excess = np.column_stack([(high - low)[sides], [cluster[:, 2].max()] * len(sides)]) - _SIZES
    misfits = np.sum((excess / np.where(excess < 0, _BELOW, _ABOVE)) ** 2, 1)
    index = int(np.argmin(misfits))
    size = np.maximum(high - low, _SIZES[index, sides[index]])
    # The faces towards the lidar are real, so the rest lies behind them.
    centre = np.where(low > 0, low + size / 2, (low + high) / 2)
    centre = np.where(high < 0, high - size / 2, centre)
    box = [*rotate(centre, yaw), yaw + lengthwise[index] * np.pi / 2, *size[sides[index]] / 2]
    return box, float(evidence * np.exp(-misfits[index] / 4)), index


def _edge_direction(places: np.ndarray) -> float:
    """The yaw of the rectangle to whose edges the (N, 2) places lie closest.

    This is the L-shape fit of Zhang, Xu, Dong and Dolan (2017).
    """
    along = _AXES @ places.T
    to_edge = np.minimum(along - along.min(-1)[..., None], along.max(-1)[..., None] - along)
    return float(_ANGLES[np.argmax(np.sum(1 / np.maximum(to_edge.min(0), _ON_EDGE_M), -1))])
