"""Poses from the scans alone, by KISS-ICP (Vizzo and others, 2023)."""

import itertools
from collections.abc import Iterable

import numpy as np

from interp_e2e_driving.recordings import geometry
from interp_e2e_driving.recordings.extra import logs_extra
from interp_e2e_driving.recordings.scan import Scan

_MOST_POINTS = 15_000  # more cost time, and end up in the same voxels
_NEAREST, _FURTHEST = 3.0, 80.0  # m; nearer points are mostly the vehicle itself
_VOXEL, _POINTS_A_VOXEL = 1.5, 10  # m; a finer map was no better on KITTI, and 3 times slower
_LONGEST_GAP = 2.0  # s; after a longer one the old map is of no use

_ENOUGH_TRAVEL = 10.0  # m; further than a car usually reverses
_MOST_TRAVEL = 80.0  # m in search of a straight
_STRAIGHT = 0.005  # rad/m
_LEAST_TRAVEL = 1.5  # m; less could be noise
_MOST_SCANS = 1200
_STANDING_STEP, _STANDING_STRIDE = 0.03, 5  # m; scans
_SQUARE_WITHIN = np.radians(10)


class LidarOdometry:
    """Follows one drive. The world is the lidar frame of its first scan."""

    def __init__(self) -> None:
        with logs_extra("A log without poses"):
            from kiss_icp.config import KISSConfig
            from kiss_icp.kiss_icp import KissICP
        config = KISSConfig()
        config.data.min_range, config.data.max_range = _NEAREST, _FURTHEST
        config.data.deskew = False  # few formats keep each point's time
        config.mapping.voxel_size, config.mapping.max_points_per_voxel = _VOXEL, _POINTS_A_VOXEL
        config.registration.convergence_criterion = 1e-3
        config.registration.max_num_threads = 1  # so that every run gives the same poses
        self._icp = KissICP(config)
        self._time: float | None = None
        self._interval = 0.0

    def step(self, scan: Scan) -> np.ndarray:
        """(4, 4) the scan's pose."""
        icp = self._icp
        interval = 0.0 if self._time is None else scan.time - self._time
        if not 0 <= interval <= _LONGEST_GAP:
            icp.local_map.clear()
            icp.last_delta = np.eye(4)
        elif interval and self._interval > 0:  # the library expects evenly spaced scans
            icp.last_delta = geometry.scaled(icp.last_delta, interval / self._interval)
        self._time, self._interval = scan.time, interval
        points = scan.points[:, :3]
        if len(points) > _MOST_POINTS:  # a fixed stride could fall in step with the beams
            points = points[np.random.default_rng(0).integers(len(points), size=_MOST_POINTS)]
        icp.register_frame(points.astype(np.float64) * np.diag(scan.axes), np.empty(0))
        return np.array(icp.last_pose)


def facing(scans: Iterable[Scan]) -> float | None:
    """Where the lidar's x axis points, in radians anticlockwise from the way that it travels.

    None if it hardly moves.
    """
    odometry, travel, straight = LidarOdometry(), np.zeros(2), np.zeros(2)
    last, skip = np.eye(4), 0
    for scan in itertools.islice(scans, _MOST_SCANS):
        if skip:
            skip -= 1
            continue
        pose = odometry.step(scan)
        move, last = np.linalg.inv(last) @ pose, pose
        step, turn = move[:2, 3], np.arctan2(move[1, 0], move[0, 0])
        travel += step
        if abs(turn) < _STRAIGHT * np.hypot(*step):
            straight += step
        if np.hypot(*straight) >= _ENOUGH_TRAVEL or np.hypot(*travel) >= _MOST_TRAVEL:
            break
        if scan.index > 1 and np.hypot(*step) < _STANDING_STEP:
            skip = _STANDING_STRIDE - 1
    # A lidar that is turned to the left sees the way ahead on its right, which is +y here.
    if np.hypot(*straight) >= _ENOUGH_TRAVEL / 2:
        return float(np.arctan2(straight[1], straight[0]))
    if np.hypot(*travel) < _LEAST_TRAVEL:
        return None
    # In a bend a lidar slides sideways by more than most are out of square.
    yaw = float(np.arctan2(travel[1], travel[0]))
    square = round(yaw / (np.pi / 2)) * np.pi / 2
    return square if abs(yaw - square) < _SQUARE_WITHIN else yaw
