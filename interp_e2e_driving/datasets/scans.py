"""From a real log's scans to the driving task's observations, for training and for perceive.py.

observer = ScanObserver(log.rig, DrivingSettings(obs_range=64, d_behind=32), log.continuous)
for scan, seen in observer.follow(log.scans()):
    seen.observation["lidar"], seen.sweep.boxes_to_scan(detections)
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
import shapely

from interp_e2e_driving.datasets.cameras import CameraWarp
from interp_e2e_driving.environments.driving import keys, labels, objects, palette, points, roadmap
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.raster import Polygons
from interp_e2e_driving.environments.driving.rig import Rig, transform
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.recordings.scan import Label, Scan

LONGEST_GAP_S = 2.0  # after a longer one, a model's memory starts anew
HIGHEST_SPEED_MPS = 100.0  # beyond it, a move is a fault in the poses or labels
LEAST_POINTS = 10  # an object with fewer is ignored
EGO_BOX = np.array([[0.0, 0.0, 0.0, 2.45, 1.06]])  # as the town draws it in road maps
_NO_POINTS = np.zeros((0, 3), np.float32)
_ORIGIN = (0.0, 0.0, 0.0)


def continues(before: Scan, scan: Scan) -> bool:
    """Whether `scan` follows soon after `before`, at a place that a car could have reached."""
    seconds = scan.time - before.time
    if not 0 < seconds <= LONGEST_GAP_S:
        return False
    return travel(before, scan) <= max(HIGHEST_SPEED_MPS * seconds, 1.0)


def travel(before: Scan, scan: Scan) -> float:
    """Metres between two scans, or 0 if one has no pose."""
    if before.pose is None or scan.pose is None:
        return 0.0
    return float(np.linalg.norm(scan.pose[:3, 3] - before.pose[:3, 3]))


def points_inside(scan: Scan, chosen: Sequence[Label]) -> np.ndarray:
    """(N,): how many of the scan's points each label's box holds."""
    solids = np.array([(*label.centre, *label.size, label.yaw) for label in chosen], np.float64)
    rows = np.ascontiguousarray(scan.points, np.float32)
    return _count_inside(rows, np.array(scan.axes, np.float64), solids.reshape(-1, 7))


@dataclass(frozen=True, eq=False)
class Observed:
    observation: dict[str, np.ndarray]
    sweep: points.Sweep  # takes boxes and velocities back to the log's own frame
    first: bool  # whether a model's memory starts anew here


class ScanObserver:
    """Makes the observations that `task.channels` names, in its window, sizes and cameras.

    Args:
        rig: the log's. Its pictures are redrawn as the task's cameras would have seen them.
        continuous: False if the scans are unrelated moments.
    """

    def __init__(self, rig: Rig, task: DrivingSettings, continuous: bool = True) -> None:
        self.rig, self.task, self.continuous = rig, task, continuous
        self.warps = {
            key: CameraWarp.choose(rig, camera, main=key == "camera")
            for key, camera in task.sensor_rig.cameras_by_key.items()
        }

    @property
    def cameras(self) -> set[str]:
        """The names of the log's cameras whose pictures are needed."""
        asked = self.task.channels
        wanted = {*asked, *(["camera"] if keys.RECORDED in asked else [])}
        return {w.source.name for key, w in self.warps.items() if w.source and key in wanted}

    def follow(self, scans: Iterable[Scan]) -> Iterator[tuple[Scan, Observed]]:
        """Each of a drive's scans, with what is observed in it."""
        before = labelled_before = origin = None
        for scan in scans:
            if origin is None and scan.pose is not None:
                origin = scan.pose[:3, 3]
            seen = self.observe(scan, before, labelled_before, origin)
            yield scan, seen
            before = scan
            if scan.labels is not None or seen.first:
                labelled_before = scan

    def observe(
        self,
        scan: Scan,
        before: Scan | None = None,
        labelled_before: Scan | None = None,
        origin: np.ndarray | None = None,
    ) -> Observed:
        """Of the earlier scans only the times, poses and labels are read.

        Args:
            before: the scan before this one.
            labelled_before: the latest earlier one with labels, which gives objects' velocities.
            origin: (3,) the place in the log's world from which `pixor_state` counts.
        """
        if before is None or not (self.continuous and continues(before, scan)):
            before = labelled_before = None
        frame = _ScanFrame(self, scan, before, labelled_before, origin)
        observation = {key: frame.get(key) for key in self.task.channels}
        return Observed(observation, frame.sweep, before is None)


class _ScanFrame:
    """Each observation is the attribute named by its key, and is made only when asked for."""

    def __init__(
        self,
        observer: ScanObserver,
        scan: Scan,
        before: Scan | None,
        labelled_before: Scan | None,
        origin: np.ndarray | None,
    ) -> None:
        self._observer, self._task, self._scan = observer, observer.task, scan
        self._before, self._labelled_before, self._origin = before, labelled_before, origin
        self._images, self._cells = BirdsEye.of_images(self._task), BirdsEye.of_labels(self._task)
        self.sweep = points.level(scan.points, observer.rig.lidar.mount, axes=scan.axes)
        self._to_ego = self.sweep.mount.matrix  # from the lidar frame
        self._to_lidar = np.linalg.inv(self._to_ego)

    def get(self, key: str) -> np.ndarray:
        if key in self._observer.warps:
            to_rig = self._observer.rig.lidar.mount.matrix @ self._to_lidar
            return self._observer.warps[key].draw(self._scan.images, to_rig)
        if key == "camera":  # of a task whose rig has none
            return self._black()
        return getattr(self, key)

    @property
    def lidar(self) -> np.ndarray:
        return points.lidar_image(self.sweep.points, self._images)

    @property
    def heights(self) -> np.ndarray:
        return points.height_image(self.sweep.points, self._images)

    @cached_property
    def interval(self) -> np.ndarray:
        usual = self._task.dt * self._task.action_repeat
        return np.array([self._scan.time - self._before.time if self._before else usual], "f4")

    @cached_property
    def odometry(self) -> np.ndarray:
        before, pose = self._before, self._scan.pose
        if before is None or before.pose is None or pose is None:
            return np.zeros(3, np.float32)
        # Both ends are levelled by this scan's ground, so that its jitter is not taken for motion.
        move = self._to_ego @ np.linalg.inv(before.pose) @ pose @ self._to_lidar
        return np.array([*move[:2, 3], _yaw(move)], np.float32)

    @property
    def pixor_state(self) -> np.ndarray:
        if self._scan.pose is None:
            return labels.pixor_state(_ORIGIN, 0.0)
        ego = self._scan.pose @ self._to_lidar
        x, y, _ = ego[:3, 3] - (0.0 if self._origin is None else self._origin)
        return labels.pixor_state((x, y, _yaw(ego)), self._speed)

    @property
    def state(self) -> np.ndarray:
        return np.array([0, 0, self._speed, 0], np.float32)

    @property
    def recorded(self) -> np.ndarray:
        scan, warp = self._scan, self._observer.warps.get("camera")
        return objects.recorded(
            camera=bool(warp and warp.source and warp.source.name in scan.images),
            roadmap=scan.roads is not None,
            pose=scan.pose is not None,
            odometry=scan.pose is not None and (self._before or scan).pose is not None,
            action=False,
        )

    @property
    def labelled(self) -> np.ndarray:
        if self._scan.labels is None:
            return np.zeros((self._cells.size, self._cells.size, 1), np.uint8)
        cells = self.sweep.on_ground(self._cells.cell_points(), points.BOX_CENTRE_HEIGHT_M)
        return self._is_labelled(transform(self._to_lidar, cells))[..., None].astype(np.uint8)

    @cached_property
    def objects(self) -> np.ndarray:
        every = self._scan.labels or ()
        centres = np.array([label.centre for label in every]).reshape(-1, 3)
        yaws = np.array([label.yaw for label in every])
        ahead = np.column_stack([np.cos(yaws), np.sin(yaws)]) @ self._to_ego[:2, :2].T
        halves = np.array([label.size[:2] for label in every]).reshape(-1, 2) / 2
        placed = transform(self._to_ego, centres)[:, :2]
        boxes = np.column_stack([placed, np.arctan2(ahead[:, 1], ahead[:, 0]), halves])
        near = np.flatnonzero(objects.in_window(boxes, self._cells))
        truth = Actors(near, boxes[near], self._velocities(centres)[near])
        table = objects.object_table(
            truth, 0, _NO_POINTS, objects.object_rows(self._task.obs_range)
        )
        rows = table[: len(truth.ids)]
        kept = rows[:, keys.VEHICLE_ID].astype(int)
        hits = points_inside(self._scan, [every[i] for i in kept])
        counted = self._is_labelled(centres[kept]) & (hits >= LEAST_POINTS)
        for row, label, count, counts in zip(
            rows, (every[i] for i in kept), hits, counted, strict=True
        ):
            known = label.category in keys.CLASSES
            row[keys.VEHICLE_ID], row[keys.VEHICLE_LIDAR_HITS] = label.track_id + 1, count
            row[keys.OBJECT_CLASS] = keys.CLASSES.index(label.category) if known else 0
            row[keys.OBJECT_IGNORE] = label.ignore or not (known and counts)
        return table

    @property
    def vehicles(self) -> np.ndarray:
        table = np.zeros((labels.vehicle_rows(self._task.obs_range), keys.VEHICLE_COLUMNS), "f4")
        rows = self._counted(of_vehicles=True)[: len(table), : keys.VEHICLE_COLUMNS]
        table[: len(rows)] = rows
        return table

    @property
    def vh_clas(self) -> np.ndarray:
        return self._pixor_maps[0]

    @property
    def vh_regr(self) -> np.ndarray:
        return self._pixor_maps[1]

    @property
    def roadmap(self) -> np.ndarray:
        return self._black() if self._scan.roads is None else self._painted()

    @property
    def birdeye(self) -> np.ndarray:
        return self._painted((True, palette.VEHICLE), (False, palette.WALKER))

    @property
    def _speed(self) -> float:
        return math.hypot(*self.odometry[:2]) / float(self.interval[0])

    @cached_property
    def _pixor_maps(self) -> tuple[np.ndarray, np.ndarray]:
        return labels.pixor_maps(self._counted(of_vehicles=True)[:, keys.VEHICLE_BOX], self._cells)

    def _counted(self, of_vehicles: bool) -> np.ndarray:
        """The rows of `objects` that are not ignored: the vehicles', or the other classes'."""
        rows = self.objects[self.objects[:, keys.VEHICLE_PRESENT] > 0]
        chosen = (rows[:, keys.OBJECT_CLASS] == 0) == of_vehicles
        return rows[chosen & (rows[:, keys.OBJECT_IGNORE] == 0)]

    def _is_labelled(self, places: np.ndarray) -> np.ndarray:
        """(...) for (..., 3) places in the lidar frame."""
        if self._scan.labelled is None:
            return np.ones(places.shape[:-1], bool)
        return shapely.contains_xy(self._scan.labelled, places[..., 0], places[..., 1])

    def _velocities(self, centres: np.ndarray) -> np.ndarray:
        """(N, 2) over the ground, along the ego's axes; NaN for what was not labelled before."""
        scan, before = self._scan, self._labelled_before
        if before is None or before.pose is None or scan.pose is None:
            return np.full((len(centres), 2), np.nan)
        known = (before.labels or ()) if continues(before, scan) else ()
        places = {label.track_id: label.centre for label in known}
        was = np.array([places.get(o.track_id, (np.nan,) * 3) for o in scan.labels or ()])
        moves = centres - transform(np.linalg.inv(scan.pose) @ before.pose, was.reshape(-1, 3))
        velocities = moves @ self._to_ego[:2, :3].T / (scan.time - before.time)
        velocities[np.hypot(*velocities.T) > HIGHEST_SPEED_MPS] = np.nan
        return velocities

    def _painted(self, *traffic: tuple[bool, palette.Colour]) -> np.ndarray:
        image = self._black()
        outlines = [transform(self._to_ego, road)[:, :2] for road in self._scan.roads or ()]
        Polygons.of_outlines(outlines).paint(image, self._images, _ORIGIN, palette.ROAD)
        for of_vehicles, colour in traffic:
            boxes = self._counted(of_vehicles)[:, keys.VEHICLE_BOX]
            roadmap.paint_boxes(image, self._images, _ORIGIN, boxes, colour)
        roadmap.paint_boxes(image, self._images, _ORIGIN, EGO_BOX, palette.EGO)
        return image

    def _black(self) -> np.ndarray:
        return np.zeros((self._images.size, self._images.size, 3), np.uint8)


def _yaw(matrix: np.ndarray) -> float:
    return math.atan2(matrix[1, 0], matrix[0, 0])


@numba.njit(cache=True)
def _count_inside(rows: np.ndarray, axes: np.ndarray, solids: np.ndarray) -> np.ndarray:
    """As `Label.holds`, which is too slow for a hundred boxes a scan."""
    counts, cos, sin = np.zeros(len(solids), np.int64), np.cos(solids[:, 6]), np.sin(solids[:, 6])
    for k in range(len(rows) if len(solids) else 0):
        x = axes[0, 0] * rows[k, 0] + axes[0, 1] * rows[k, 1] + axes[0, 2] * rows[k, 2]
        y = axes[1, 0] * rows[k, 0] + axes[1, 1] * rows[k, 1] + axes[1, 2] * rows[k, 2]
        z = axes[2, 0] * rows[k, 0] + axes[2, 1] * rows[k, 1] + axes[2, 2] * rows[k, 2]
        for n in range(len(solids)):
            dx, dy = x - solids[n, 0], y - solids[n, 1]
            if (
                abs(dy * cos[n] - dx * sin[n]) <= solids[n, 4] / 2
                and abs(dx * cos[n] + dy * sin[n]) <= solids[n, 3] / 2
                and abs(z - solids[n, 2]) <= solids[n, 5] / 2
            ):
                counts[n] += 1
    return counts
