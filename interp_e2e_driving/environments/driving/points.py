"""The one way from a lidar's points to a model's inputs, for simulators and real logs alike.

sweep = level(scan, mount, axes=FROM_Y_LEFT)
lidar, heights = lidar_image(sweep.points, view), height_image(sweep.points, view)
in_the_log = sweep.boxes_to_scan(detections)
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.environments.driving import ground, keys, own_returns
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.measurements import lidar_image
from interp_e2e_driving.environments.driving.rig import FROM_Y_LEFT, Mount, transform
from interp_e2e_driving.utils.boxes import as_boxes
from interp_e2e_driving.utils.errors import UserError

__all__ = ["FROM_Y_LEFT", "Sweep", "height_image", "level", "lidar_image"]

BOX_CENTRE_HEIGHT_M = 0.8  # a box has no height, but in a tilted frame its x and y depend on one
_FURTHEST_M = 2000.0
_POINTS_FOR_PLANE = 30_000
_EDGES = np.array(keys.HEIGHT_EDGES_M)


@dataclass(frozen=True, eq=False)
class Sweep:
    """A scan in the ego frame, whose x and y lie in the plane of the ground around the vehicle."""

    points: np.ndarray  # (N, 3) float32: x, y, and the height over the ground at that place
    kept: np.ndarray  # (N,): the rows of the scan that they are
    to_ego: np.ndarray  # (4, 4): from the scan's own frame to the ego frame; it may mirror
    mount: Mount  # the mount as found: `to_ego` is `mount.matrix @ axes`
    ground: ground.Surface

    @property
    def to_scan(self) -> np.ndarray:
        """(4, 4): from the ego frame to the scan's own."""
        return np.linalg.inv(self.to_ego)

    def on_ground(self, places: ArrayLike, height: ArrayLike = 0.0) -> np.ndarray:
        """Ego-frame points (..., 3) that lie `height` over the ground at (..., 2) `places`."""
        places = np.asarray(places, np.float64)
        z = self.ground.elevation(places) + np.asarray(height)
        return np.concatenate([places, z[..., None]], axis=-1)

    def boxes_to_scan(self, boxes: ArrayLike) -> np.ndarray:
        """Ego-frame boxes (N, 5) in the scan's own frame, with yaw from its x towards its y."""
        boxes = as_boxes(boxes)
        return _moved(self.to_scan, boxes, self.on_ground(boxes[:, :2], BOX_CENTRE_HEIGHT_M))

    def boxes_from_scan(self, boxes: ArrayLike, z: ArrayLike) -> np.ndarray:
        """Boxes (N, 5) in the scan's own frame, with centres at `z` (N,), in the ego frame."""
        boxes = as_boxes(boxes)
        return _moved(self.to_ego, boxes, np.column_stack([boxes[:, :2], np.asarray(z)]))

    def vectors_to_scan(self, vectors: ArrayLike) -> np.ndarray:
        """Ego-frame velocities (N, 2) along the scan's own x and y."""
        return np.asarray(vectors, np.float64).reshape(-1, 2) @ self.to_scan[:2, :2].T


def level(
    scan: ArrayLike,
    mount: Mount | None = None,
    *,
    axes: ArrayLike | None = None,
    body: tuple[float, float] | None = None,
) -> Sweep:
    """Finds the ground in a scan, and drops the ego's own returns and rows that are not finite.

    The result depends on this scan alone.

    Args:
        scan: (N, 3 or more); the first three columns are x, y and z in metres.
        mount: the pose on the vehicle of the frame that the points are in, after `axes`. Its
            x, y and yaw are trusted, and the ground corrects its height and tilt. With None, the
            ego frame starts under the scan's origin and looks along its x.
        axes: (3, 3) or (4, 4), from the scan's axes to ours, such as `FROM_Y_LEFT`.
        body: the ego's half length and half width, if known.
    """
    scan = np.asarray(scan)
    if scan.ndim != 2 or scan.shape[1] < 3 or scan.dtype.kind not in "fiu":
        raise UserError(
            "A scan must be an array of numbers with a row for each point, starting with x, y "
            f"and z, but this one is {scan.dtype} of shape {scan.shape}."
        )
    turn = np.eye(4)
    if axes is not None:
        turn[:3, :3] = np.asarray(axes)[:3, :3]
    given = (mount or Mount()).matrix @ turn
    xyz = np.ascontiguousarray(scan, np.float32)
    # The plane needs only some of a dense scan.
    thinned = np.ascontiguousarray(xyz[:: len(xyz) // _POINTS_FOR_PLANE | 1])
    to_ego = ground.levelling(_placed(thinned, given)[0]) @ given
    found = Mount.from_matrix(to_ego @ np.linalg.inv(turn))
    placed, rows = _placed(xyz, to_ego)
    surface = ground.flatten(placed)
    other = np.ones(len(rows), bool)
    other[own_returns.find(placed, found.z, body, facing_known=mount is not None)] = False
    return Sweep(placed.compress(other, axis=0), rows[other], to_ego, found, surface)


def height_image(points: np.ndarray, view: BirdsEye) -> np.ndarray:
    """The `heights` observation, (S, S, 8) uint8, from `Sweep.points`.

    A channel is a slice between two of `keys.HEIGHT_EDGES_M`. It is 0 where the slice is empty,
    and else rises from 128 to 255 with the place in it of the pixel's highest point. Points are
    not counted, so that lidars with few and many beams give like values.
    """
    image = np.zeros((view.size, view.size, keys.HEIGHT_CHANNELS), np.uint8)
    points = np.ascontiguousarray(points, np.float32)
    _mark_heights(image, points, view.obs_range, view.d_behind, _EDGES)
    return image


def _moved(matrix: np.ndarray, boxes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    headings = np.column_stack([np.cos(boxes[:, 2]), np.sin(boxes[:, 2])]) @ matrix[:2, :2].T
    yaws = np.arctan2(headings[:, 1], headings[:, 0])
    return np.column_stack([transform(matrix, centres)[:, :2], yaws, boxes[:, 3:]])


@numba.njit(cache=True)
def _placed(xyz: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The real returns, moved by `matrix`, and their rows. Drivers write NaN or 0 for no return."""
    placed, rows, count = np.empty((len(xyz), 3), np.float32), np.empty(len(xyz), np.int64), 0
    for k in range(len(xyz)):
        x, y, z = xyz[k, 0], xyz[k, 1], xyz[k, 2]
        if 0 < abs(x) + abs(y) + abs(z) < _FURTHEST_M:
            for i in range(3):
                placed[count, i] = (
                    matrix[i, 0] * x + matrix[i, 1] * y + matrix[i, 2] * z + matrix[i, 3]
                )
            rows[count] = k
            count += 1
    return placed[:count], rows[:count]


@numba.njit(cache=True)
def _mark_heights(
    image: np.ndarray, points: np.ndarray, span: float, behind: float, edges: np.ndarray
) -> None:
    size = len(image)
    for k in range(len(points)):
        row = (span - behind - points[k, 0]) * size / span
        column = (points[k, 1] + span / 2) * size / span
        if not (0 <= row < size and 0 <= column < size and points[k, 2] < edges[-1]):
            continue
        height, channel = max(points[k, 2], edges[0]), 0
        while height >= edges[channel + 1]:
            channel += 1
        share = (height - edges[channel]) / (edges[channel + 1] - edges[channel])
        i, j = int(row), int(column)
        image[i, j, channel] = max(image[i, j, channel], min(128 + int(128 * share), 255))
