"""Rotated boxes on the ground: rows of (x, y, yaw, half length, half width), metres and radians.

A box's heading is the vector (cos yaw, sin yaw). With x forward and y to the right, as everywhere
in this project, yaw is clockwise seen from above.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

Pose = Sequence[float] | np.ndarray  # x, y, yaw; further entries are ignored

_FORWARD_SIGNS = np.array([1.0, 1.0, -1.0, -1.0])
_RIGHT_SIGNS = np.array([-1.0, 1.0, 1.0, -1.0])


def wrap_angle(angle: Any) -> Any:
    """The same angle, or array of angles, in [-pi, pi]."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def as_boxes(boxes: ArrayLike) -> np.ndarray:
    """(N, 5) float64 from one box, from rows of boxes, or from an empty list."""
    array = np.asarray(boxes, np.float64)
    if array.size and array.shape[-1:] != (5,):
        raise ValueError(f"Boxes must have shape (N, 5), not {array.shape}.")
    return np.ascontiguousarray(array.reshape(-1, 5))


def corners(boxes: ArrayLike) -> np.ndarray:
    """(N, 4, 2): front left, front right, rear right, rear left."""
    x, y, yaw, half_length, half_width = as_boxes(boxes).T[..., None]
    forward, right = half_length * _FORWARD_SIGNS, half_width * _RIGHT_SIGNS
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.stack([x + forward * cos - right * sin, y + forward * sin + right * cos], axis=-1)


def rotate(vectors: ArrayLike, angle: float) -> np.ndarray:
    """Turns (..., 2) vectors by `angle`, from the x axis towards the y axis."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(vectors, np.float64) @ np.array([[cos, sin], [-sin, cos]])


def points_to_ego_frame(points: ArrayLike, pose: Pose) -> np.ndarray:
    """(..., 2) world points as seen from `pose`."""
    return rotate(np.asarray(points, np.float64) - (pose[0], pose[1]), -pose[2])


def to_ego_frame(boxes: ArrayLike, pose: Pose) -> np.ndarray:
    """(N, 5) world boxes as seen from `pose`."""
    moved = as_boxes(boxes).copy()
    moved[:, :2] = points_to_ego_frame(moved[:, :2], pose)
    moved[:, 2] = wrap_angle(moved[:, 2] - pose[2])
    return moved


def to_world_frame(boxes: ArrayLike, pose: Pose) -> np.ndarray:
    """The inverse of `to_ego_frame`."""
    moved = as_boxes(boxes).copy()
    moved[:, :2] = rotate(moved[:, :2], pose[2]) + np.array([pose[0], pose[1]])
    moved[:, 2] = wrap_angle(moved[:, 2] + pose[2])
    return moved


def distances(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, M): how far each of the (M, 2) points lies outside each box."""
    x, y, yaw, half_length, half_width = boxes.T[..., None]
    dx, dy, cos, sin = points[:, 0] - x, points[:, 1] - y, np.cos(yaw), np.sin(yaw)
    beyond_end = np.maximum(np.abs(dx * cos + dy * sin) - half_length, 0)
    return np.hypot(beyond_end, np.maximum(np.abs(dy * cos - dx * sin) - half_width, 0))


def rotated_iou(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """(N, M) intersection over union. A box with no area, or that is not finite, scores 0."""
    return _iou_matrix(as_boxes(a), as_boxes(b))


@numba.njit(cache=True)
def _iou_matrix(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    iou = np.zeros((len(a), len(b)))
    polygon, spare = np.empty((32, 2)), np.empty((32, 2))
    for i in range(len(a)):
        if not _has_area(a[i]):
            continue
        reach = np.hypot(a[i, 3], a[i, 4])
        for j in range(len(b)):
            limit = reach + b[j, 3] + b[j, 4]
            near = (a[i, 0] - b[j, 0]) ** 2 + (a[i, 1] - b[j, 1]) ** 2 < limit * limit
            if near and _has_area(b[j]):
                area_a, area_b = 4 * a[i, 3] * a[i, 4], 4 * b[j, 3] * b[j, 4]
                shared = min(_shared_area(a[i], b[j], polygon, spare), area_a, area_b)
                iou[i, j] = shared / (area_a + area_b - shared)
    return iou


@numba.njit(cache=True)
def _has_area(box: np.ndarray) -> bool:
    finite = np.isfinite(box[0] + box[1] + box[2] + box[3] * box[4])
    return finite and box[3] > 0 and box[3] * box[4] > 0


@numba.njit(cache=True)
def _shared_area(a: np.ndarray, b: np.ndarray, polygon: np.ndarray, spare: np.ndarray) -> float:
    """Clips `a` in the frame of `b`, where each of b's sides is a bound on one coordinate."""
    cos, sin = np.cos(b[2]), np.sin(b[2])
    x = (a[0] - b[0]) * cos + (a[1] - b[1]) * sin
    y = (a[1] - b[1]) * cos - (a[0] - b[0]) * sin
    cos, sin = np.cos(a[2] - b[2]), np.sin(a[2] - b[2])
    for k in range(4):
        forward, right = a[3] * _FORWARD_SIGNS[k], a[4] * _RIGHT_SIGNS[k]
        polygon[k, 0] = x + forward * cos - right * sin
        polygon[k, 1] = y + forward * sin + right * cos
    count = 4
    for axis in range(2):
        count = _clip(polygon, count, axis, 1.0, b[3 + axis], spare)
        count = _clip(spare, count, axis, -1.0, b[3 + axis], polygon)
    twice_area = 0.0
    for k in range(count):
        after = (k + 1) % count
        twice_area += polygon[k, 0] * polygon[after, 1] - polygon[after, 0] * polygon[k, 1]
    return abs(twice_area) / 2


@numba.njit(cache=True)
def _clip(
    polygon: np.ndarray, count: int, axis: int, sign: float, bound: float, out: np.ndarray
) -> int:
    """Writes the part with sign * coordinate <= bound to `out`, and returns its vertex count."""
    kept = 0
    for k in range(count):
        after = (k + 1) % count
        here, there = bound - sign * polygon[k, axis], bound - sign * polygon[after, axis]
        if here >= 0:
            out[kept, 0], out[kept, 1] = polygon[k, 0], polygon[k, 1]
            kept += 1
        if (here >= 0) != (there >= 0):
            share = here / (here - there)
            for c in range(2):
                out[kept, c] = polygon[k, c] + share * (polygon[after, c] - polygon[k, c])
            kept += 1
    return kept
