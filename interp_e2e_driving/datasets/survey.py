"""What an import learns of a drive as its scans go by: the figures, and what is implausible."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from interp_e2e_driving.datasets import scans
from interp_e2e_driving.environments.driving import keys, points
from interp_e2e_driving.environments.driving.rig import transform
from interp_e2e_driving.recordings import Log, Scan

NEAR_M = 20.0  # a labelled vehicle this near nearly always holds points
_LEAST_HOLDING_SHARE = 0.8
_LEAST_SCANS = 12  # one window of training's default length
_LEAST_POINTS = 500
_LEAST_SHARE_OF_POINTS = 0.6  # of the median scan's
_USUAL_RANGE_M = (1.0, 150.0)  # of a scan's median point
_VEHICLE_LENGTH_M = (1.0, 30.0)
_USUAL_TILT_DEG = 15.0
_LEVELLED_EVERY = 10  # scans
_SHOWN = 3  # scans in the picture


class Survey:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._before: Scan | None = None
        self.starts: list[int] = []  # the scans that do not continue the one before
        self.origin: list[float] | None = None
        self._count: Counter[str] = Counter()
        self._intervals: list[float] = []
        self._sizes: dict[int, int] = {}  # points, by scan, of those that are not nearly empty
        self._mounts: list[tuple[float, float]] = []  # the lidar's height and its error in tilt
        self._metres, self._onwards = 0.0, np.zeros(2)  # in all, and along the vehicle's axes
        self._tracks: dict[str, set[int]] = defaultdict(set)
        self._faults: dict[str, tuple[str, int]] = {}  # by kind: the first in words, and how many
        self._fullest: dict[int, tuple[int, int]] = {}  # by part of the drive: objects and scan

    @property
    def period(self) -> float:
        """The usual seconds between scans."""
        return statistics.median(self._intervals or [0.1])

    @property
    def shown(self) -> list[int]:
        """The scans worth a picture: in each part of the drive, the one with most labels nearby."""
        return [index for _, index in self._fullest.values()]

    def add(self, scan: Scan) -> None:
        self._count.update(scans=1, points=len(scan.points), pictured=bool(scan.images))
        self._count.update(posed=scan.pose is not None, labelled=scan.labels is not None)
        if self.origin is None and scan.pose is not None:
            self.origin = scan.pose[:3, 3].tolist()
        if not (self._log.continuous and self._before and self._moved(self._before, scan)):
            self.starts.append(scan.index)
        self._look_at_points(scan)
        self._look_at_labels(scan)
        self._before = scan

    def summary(self) -> dict[str, str]:
        log, count = self._log, self._count
        total = count["scans"]
        timing = f"over {sum(self._intervals):.1f} s, {1 / self.period:.1f} a second"
        cameras = ", ".join(f"{c.name} ({c.width}×{c.height})" for c in log.rig.cameras)
        tracks = ", ".join(f"{name} {len(ids)}" for name, ids in sorted(self._tracks.items()))
        poses = f"{log.pose_source}, {self._metres:.0f} m driven"
        facts = {
            "format": log.format,
            "scans": f"{total} {timing if self._intervals else 'unrelated moments'}",
            "points a scan": f"{count['points'] / total:,.0f}",
            "poses": poses if count["posed"] else "none",
            "cameras": f"{cameras}, in {count['pictured']} scans" if cameras else "none",
            "road map": "yes" if log.has_roads else "none",
            "labels": f"in {count['labelled']} scans" if count["labelled"] else "none",
        }
        if tracks:
            facts["labelled objects"] = tracks
        if count["near"]:
            share = f"{count['holding'] / count['near']:.0%} of {count['near']} boxes hold points"
            facts[f"vehicles within {NEAR_M:.0f} m"] = share
        if self._mounts:
            facts["points' origin"] = f"{np.median(self._mounts, 0)[0]:.2f} m over the ground"
        return facts

    def warnings(self) -> Iterator[str]:
        count = self._count
        for words, times in self._faults.values():
            yield words + (f" This happens {times} times in all." if times > 1 else "")
        # A .bin file that is cut between two points reads as a sound one.
        usual = statistics.median(self._sizes.values() or [0])
        if thin := [i for i, size in self._sizes.items() if size < _LEAST_SHARE_OF_POINTS * usual]:
            yield (
                f"Scan {thin[0]} has only {self._sizes[thin[0]]:,} points, where {usual:,.0f} are "
                "usual. Check whether its file is cut short."
                + (f" This happens {len(thin)} times in all." if len(thin) > 1 else "")
            )
        if count["scans"] < _LEAST_SCANS:
            yield (
                f"This drive has only {count['scans']} scans, which is too short to train on by "
                "itself. Import more drives into this data set."
            )
        if dropped := sum(round(s / self.period) - 1 for s in self._intervals if s > self.period):
            yield f"About {dropped} scans were dropped from this drive. The real times are kept."
        if not 1 <= 1 / self.period <= 50:
            yield f"{1 / self.period:.3g} scans a second is implausible. Check the times' unit."
        if self._log.pose_source and count["posed"] < count["scans"]:
            yield f"{count['scans'] - count['posed']} scans have no pose, and so no odometry."
        if count["holding"] < _LEAST_HOLDING_SHARE * count["near"]:
            yield (
                f"Only {count['holding']} of {count['near']} vehicles' boxes within {NEAR_M:.0f} m "
                "hold points. If they are off in the picture, check the calibration files."
            )
        angle = abs(math.degrees(math.atan2(*self._onwards[::-1])))
        if np.hypot(*self._onwards) > 10 and angle > 20:
            yield (
                f"The vehicle travels {angle:.0f}° away from where it faces. Unless it reverses, "
                "say where the lidar points with --lidar_yaw, or use --poses=lidar."
            )
        if self._mounts and (tilt := np.median(self._mounts, 0)[1]) > _USUAL_TILT_DEG:
            yield f"The ground was found {tilt:.0f}° off level. Check it in the picture."

    def _fault(self, kind: str, words: str) -> None:
        first, times = self._faults.get(kind, (words, 0))
        self._faults[kind] = first, times + 1

    def _moved(self, before: Scan, scan: Scan) -> bool:
        """Notes the step, and says whether the drive goes on unbroken."""
        seconds, metres = scan.time - before.time, scans.travel(before, scan)
        if scans.continues(before, scan):
            self._intervals.append(seconds)
            self._metres += metres
            if before.pose is not None and scan.pose is not None:
                move = self._log.rig.lidar.mount.matrix @ np.linalg.inv(before.pose)
                self._onwards += move[:2, :3] @ (scan.pose[:3, 3] - before.pose[:3, 3])
            return True
        if seconds <= 0:
            kind, words = "clock", f"the clock steps by {seconds:.3g} s"
        elif seconds > scans.LONGEST_GAP_S:
            kind, words = "gap", f"{seconds:,.1f} s have passed without one"
        else:
            kind, words = "jump", f"the pose jumps by {metres:.1f} m, or {metres / seconds:.0f} m/s"
        self._fault(kind, f"At scan {scan.index}, {words}, so a new episode starts there.")
        return False

    def _look_at_points(self, scan: Scan) -> None:
        if len(scan.points) < _LEAST_POINTS:
            self._fault("empty", f"Scan {scan.index} has only {len(scan.points)} points.")
            return
        self._sizes[scan.index] = len(scan.points)
        if scan.index % _LEVELLED_EVERY == 0:
            ranges = np.linalg.norm(scan.points[::7, :3].astype(np.float64), axis=1)
            reach = np.median(ranges[ranges > 0]) if ranges.any() else 0.0
            if not _USUAL_RANGE_M[0] <= reach <= _USUAL_RANGE_M[1]:
                words = f"The points of scan {scan.index} lie about {reach:.3g} m away."
                self._fault("range", f"{words} They must be in metres, around the lidar.")
            given = self._log.rig.lidar.mount
            found = points.level(scan.points, given, axes=scan.axes).mount
            upright = np.clip(found.matrix[2, :3] @ given.matrix[2, :3], -1, 1)
            self._mounts.append((found.z, math.degrees(math.acos(upright))))

    def _look_at_labels(self, scan: Scan) -> None:
        mount = self._log.rig.lidar.mount.matrix
        counted = [label for label in scan.labels or () if not label.ignore]
        near = [o for o in counted if np.hypot(*transform(mount, o.centre)[:2]) <= NEAR_M]
        vehicles = [label for label in near if label.category == keys.CLASSES[0]]
        holding = np.count_nonzero(scans.points_inside(scan, vehicles))
        self._count.update(near=len(vehicles), holding=int(holding))
        for label in counted:
            self._tracks[label.category].add(label.track_id)
        for label in vehicles:
            if not _VEHICLE_LENGTH_M[0] <= label.size[0] <= _VEHICLE_LENGTH_M[1]:
                self._fault(
                    "size", f"A vehicle in scan {scan.index} is {label.size[0]:.2g} m long."
                )
        part = scan.index * _SHOWN // len(self._log)
        fullness = len(near) + (scan.labels is not None)
        if fullness > self._fullest.get(part, (-1, 0))[0]:
            self._fullest[part] = fullness, scan.index
