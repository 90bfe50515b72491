"""How well and how fast the ground is found in a real drive with poses and labels.

The road's points are those under the path that the ego drives later, outside labelled boxes. A
vehicle's points are those in its box, more than 0.3 m above the floor. Neither depends on a method.
"""

import argparse
import collections
import dataclasses
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from interp_e2e_driving import recordings
from interp_e2e_driving.environments.driving import ground, points
from interp_e2e_driving.environments.driving.measurements import CEILING_HEIGHT_M, GROUND_HEIGHT_M
from interp_e2e_driving.environments.driving.rig import Mount, transform
from interp_e2e_driving.utils.errors import UserError

_REACH_M = 50.0
_FAR_M = 20.0
_PATH_HALF_WIDTH_M = 0.9
_OWN_REACH_M = 3.0  # the path starts at the ego's bumper
_BOX_MARGIN_M = 0.3
_BEAM_DEG = 0.42  # between the beams of KITTI's lidar

Method = Callable[[np.ndarray, Mount], np.ndarray]  # (N, 3) lidar-frame points to (N,) heights


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", help="such as KITTI's raw drive 0005")
    parser.add_argument("--every", type=int, default=1, help="scores one scan in so many")
    parser.add_argument(
        "--thin",
        type=int,
        nargs="+",
        default=[1, 2, 4],
        help="keeps one band of elevation in so many: 64, 32 and 16 beams of KITTI's",
    )
    parser.add_argument(
        "--patchwork", action="store_true", help="also scores pypatchworkpp, which you install"
    )
    recordings.add_log_flags(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    if min(args.every, *args.thin) < 1:
        raise UserError("--every and --thin must be at least 1.")
    methods: dict[str, Method] = {
        "ours": _ours,
        "fitted_plane": _fitted_plane,
        "fixed_height": _fixed_height,
    }
    if args.patchwork:
        methods["patchwork"] = _patchwork()
    log = recordings.open_log(args.log, **recordings.log_choices(args))
    if not (log.has_labels and log.continuous):
        raise UserError(f"{log.path} is not one labelled drive. Give one, such as KITTI's 0005.")
    poses = [scan.pose for scan in log.scans(cameras=())]
    tallies: dict[int, dict[str, _Tally]] = {
        thin: {name: _Tally() for name in methods} for thin in args.thin
    }
    for scan in log.scans(cameras=()):
        if scan.index % args.every or scan.pose is None or scan.labels is None:
            continue
        xyz = scan.xyz
        groups = _groups(scan, xyz, [pose for pose in poses[scan.index :] if pose is not None])
        band = np.degrees(np.arctan2(xyz[:, 2], np.hypot(xyz[:, 0], xyz[:, 1]))) // _BEAM_DEG
        for thin, by_method in tallies.items():
            kept = band % thin == 0
            some, flags = xyz[kept], {name: group[kept] for name, group in groups.items()}
            for name, method in methods.items():
                by_method[name].add(method, some, log.rig.lidar.mount, flags)
    return {
        "log": log.name,
        **{
            f"thin_{thin}": {name: tally.figures() for name, tally in by_method.items()}
            for thin, by_method in tallies.items()
        },
    }


class _Tally:
    def __init__(self) -> None:
        self._obstacles: collections.Counter[str] = collections.Counter()
        self._points: collections.Counter[str] = collections.Counter()
        self._seconds: list[float] = []

    def add(
        self, method: Method, xyz: np.ndarray, mount: Mount, groups: dict[str, np.ndarray]
    ) -> None:
        started = time.process_time()
        heights = method(xyz, mount)
        self._seconds.append(time.process_time() - started)
        obstacle = (heights >= GROUND_HEIGHT_M) & (heights <= CEILING_HEIGHT_M)
        for name, group in groups.items():
            self._obstacles[name] += int(obstacle[group].sum())
            self._points[name] += int(group.sum())

    def figures(self) -> dict[str, Any]:
        shares = {
            f"{name}_as_obstacles_percent": round(100 * self._obstacles[name] / count, 2)
            for name, count in self._points.items()
            if count
        }
        timing = {"cpu_ms": 1000 * statistics.median(self._seconds)} if self._seconds else {}
        return {**shares, **timing, "points": dict(self._points)}


def _groups(
    scan: recordings.Scan, xyz: np.ndarray, poses: list[np.ndarray]
) -> dict[str, np.ndarray]:
    """Which points are the road's and which are vehicles'. `poses` start with the scan's own."""
    path = transform(np.linalg.inv(poses[0]), [pose[:3, 3] for pose in poses])[:, :2]
    strip = shapely.LineString([*path, path[-1]]).buffer(_PATH_HALF_WIDTH_M)
    distance = np.hypot(xyz[:, 0], xyz[:, 1])
    near = (distance > _OWN_REACH_M) & (distance < _REACH_M)
    road, vehicles = near & shapely.contains_xy(strip, xyz[:, 0], xyz[:, 1]), np.zeros_like(near)
    for label in scan.labels or ():
        (x, y, z), (length, width, height) = label.centre, label.size
        grown = (length + 2 * _BOX_MARGIN_M, width + 2 * _BOX_MARGIN_M, height + 2 * _BOX_MARGIN_M)
        road[road] = ~dataclasses.replace(label, size=grown).holds(xyz[road])
        if label.category == "vehicle":
            centre, size = (x, y, z + _BOX_MARGIN_M / 2), (length, width, height - _BOX_MARGIN_M)
            vehicles |= near & dataclasses.replace(label, centre=centre, size=size).holds(xyz)
    far = distance > _FAR_M
    return {
        "road": road,
        "far_road": road & far,
        "vehicles": vehicles,
        "far_vehicles": vehicles & far,
    }


def _ours(xyz: np.ndarray, mount: Mount) -> np.ndarray:
    sweep, heights = points.level(xyz, mount), np.zeros(len(xyz), np.float32)
    heights[sweep.kept] = sweep.points[:, 2]
    return heights


def _fitted_plane(xyz: np.ndarray, mount: Mount) -> np.ndarray:
    """One plane for each scan."""
    return _height(ground.levelling(xyz), xyz)


def _fixed_height(xyz: np.ndarray, mount: Mount) -> np.ndarray:
    """One plane for the whole drive, from the lidar's mount."""
    return _height(mount.matrix, xyz)


def _height(matrix: np.ndarray, xyz: np.ndarray) -> np.ndarray:
    return np.einsum("ij,j", xyz, matrix[2, :3]) + matrix[2, 3]


def _patchwork() -> Method:
    """It says only which points are ground. The others take their height from the mount."""
    try:
        import pypatchworkpp
    except ImportError:
        raise UserError("--patchwork needs the package pypatchworkpp. Install it.") from None
    finders: dict[Mount, Any] = {}

    def heights(xyz: np.ndarray, mount: Mount) -> np.ndarray:
        if mount not in finders:
            parameters = pypatchworkpp.Parameters()
            parameters.sensor_height, parameters.enable_RNR = mount.z, False
            parameters.th_dist = GROUND_HEIGHT_M  # as much leeway as the others have
            finders[mount] = pypatchworkpp.patchworkpp(parameters)
        placed = transform(mount.matrix, xyz)
        finders[mount].estimateGround(placed - (mount.x, mount.y, mount.z))
        over = np.maximum(placed[:, 2], 2 * GROUND_HEIGHT_M)
        over[finders[mount].getGroundIndices()] = 0
        return over

    return heights
