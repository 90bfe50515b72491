"""Rigid transforms as 4 x 4 matrices, named `a_from_b`.

Readers work in their logs' right-handed frames, and mirror only what they put into a `Scan`.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from interp_e2e_driving.environments.driving.rig import FROM_Y_LEFT
from interp_e2e_driving.recordings.scan import OTHER, Label


def rigid(rotation: ArrayLike | None = None, translation: ArrayLike = (0, 0, 0)) -> np.ndarray:
    matrix = np.eye(4)
    if rotation is not None:
        matrix[:3, :3] = np.reshape(rotation, (3, 3))
    matrix[:3, 3] = translation
    return matrix


def from_rows(values: ArrayLike) -> np.ndarray:
    """From the twelve numbers of its first three rows."""
    return np.vstack([np.reshape(values, (3, 4)), (0, 0, 0, 1)])


def from_quaternion(wxyz: ArrayLike, translation: ArrayLike) -> np.ndarray:
    return rigid(Rotation.from_quat(wxyz, scalar_first=True).as_matrix(), translation)


def from_angles(roll_pitch_yaw: ArrayLike, translation: ArrayLike = (0, 0, 0)) -> np.ndarray:
    return rigid(Rotation.from_euler("xyz", roll_pitch_yaw).as_matrix(), translation)


def scaled(motion: np.ndarray, share: float) -> np.ndarray:
    """That share of a motion's turn and of its shift."""
    turn = Rotation.from_matrix(motion[:3, :3]).as_rotvec()
    return rigid(Rotation.from_rotvec(share * turn).as_matrix(), share * motion[:3, 3])


def between(before: np.ndarray, after: np.ndarray, share: float) -> np.ndarray:
    return before @ scaled(np.linalg.inv(before) @ after, share)


def mirrored(matrix: np.ndarray) -> np.ndarray:
    """The same transform between the two frames with y mirrored."""
    return FROM_Y_LEFT @ matrix @ FROM_Y_LEFT


def label(
    category: str,
    points_from_box: np.ndarray,
    size: Sequence[float],
    track_id: int,
    ignore: bool = False,
) -> Label:
    """From a box's pose in the log's frame: its origin is the box's middle, and x its length."""
    box = mirrored(points_from_box)
    (x, y, z), (length, width, height) = box[:3, 3].tolist(), map(float, size)
    yaw = float(np.arctan2(box[1, 0], box[0, 0]))
    ignore = ignore or category == OTHER
    return Label(category, (x, y, z), (length, width, height), yaw, track_id, ignore)
