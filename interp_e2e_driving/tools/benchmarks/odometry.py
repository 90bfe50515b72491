"""Compares lidar odometry with a log's own poses, such as KITTI's from its GPS unit."""

import argparse
import time
from typing import Any

import numpy as np
from scipy.integrate import cumulative_trapezoid

from interp_e2e_driving.recordings import add_log_flags, files, log_choices, open_log
from interp_e2e_driving.recordings.kitti_files import oxts_pose
from interp_e2e_driving.recordings.odometry import LidarOdometry
from interp_e2e_driving.recordings.reader import LIDAR_ODOMETRY
from interp_e2e_driving.recordings.scan import MIRROR_Y
from interp_e2e_driving.utils.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", help="a log with poses, such as KITTI's raw drive 0005")
    add_log_flags(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    log = open_log(args.log, **log_choices(args))
    if log.pose_source in (None, LIDAR_ODOMETRY):
        raise UserError(f"{args.log} has no poses of its own to compare with. Give another log.")
    odometry, rows, seconds = LidarOdometry(), [], 0.0
    for scan in log.scans(cameras=()):
        started = time.process_time()
        pose = odometry.step(scan)
        seconds += time.process_time() - started
        if scan.pose is not None:
            rows.append((scan.time, scan.pose, pose))
    times, own, found = map(np.array, zip(*rows, strict=True))
    figures = {
        "log": log.name,
        "scans": len(log),
        "cpu_ms_a_scan": round(1000 * seconds / len(log), 1),
        "against_the_logs_poses": _compared(found, own),
    }
    records = files.listed(log.path / "oxts" / "data", ".txt")
    if len(records) == len(own):
        # A GPS unit's places wander by metres between houses. Its velocities do not.
        reckoned = _dead_reckoned(own, times, [files.read_lines(path)[0] for path in records])
        figures["against_the_oxts_velocities"] = _compared(found, reckoned)
        figures["oxts_places_against_its_velocities"] = _compared(own, reckoned)
    return figures


def _dead_reckoned(poses: np.ndarray, times: np.ndarray, lines: list[str]) -> np.ndarray:
    """KITTI's poses, with the GPS unit's places replaced by the sum of its velocities."""
    velocities = np.loadtxt(lines, usecols=(7, 6, 10), ndmin=2)  # east, north, up
    places = np.array([oxts_pose(line, lines[0])[:3, 3] for line in lines])
    reckoned = poses.copy()
    summed = cumulative_trapezoid(velocities, times, axis=0, initial=0)
    reckoned[:, :3, 3] += (summed - places) @ MIRROR_Y
    return reckoned


def _compared(found: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Two (T, 4, 4) paths, each from its own first pose."""
    found, truth = (np.linalg.inv(poses[0]) @ poses for poses in (found, truth))
    distance = np.linalg.norm(np.diff(truth[:, :3, 3], axis=0), axis=1).sum()
    errors = np.linalg.norm((found - truth)[:, :3, 3], axis=1)
    turn = np.linalg.inv(truth[-1]) @ found[-1]
    figures = {
        "distance_m": distance,
        "end_error_m": errors[-1],
        "worst_error_m": errors.max(),
        "end_heading_error_deg": abs(np.degrees(np.arctan2(turn[1, 0], turn[0, 0]))),
    }
    if distance > 1:
        figures["worst_error_percent_of_distance"] = 100 * errors.max() / distance
    return {name: round(float(value), 2) for name, value in figures.items()}
