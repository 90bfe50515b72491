"""Draws each stretch's changes, and makes them in all of a window's observations alike."""

import logging
import math
from collections.abc import Mapping, Sequence

import numpy as np

from interp_e2e_driving.environments.driving import keys, labels, measurements, objects
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.replay import Frames
from interp_e2e_driving.utils.errors import UserError
from perception_driving.agents.perception.augmentation import geometry, lidar
from perception_driving.agents.perception.augmentation.geometry import Similarity
from perception_driving.agents.perception.augmentation.settings import Augmentation

_LOG = logging.getLogger(__name__)
_LIDARS = ("lidar", keys.HEIGHTS)
_MAPS = ("roadmap", "birdeye")
_TABLES = (keys.OBJECTS, keys.VEHICLES)
_WARPS = "Augmentation.rotation_deg, quarter_turns, scaling and shift_m"
_NOISE_FLOOR = measurements.ODOMETRY_NOISE_FLOOR / measurements.ODOMETRY_NOISE_SHARE


class Augmenter:
    """The trainer's `Augment` for the driving task.

    Args:
        names: the observations that a window holds.
        inputs: those of them that the model reads.
    """

    def __init__(
        self,
        settings: Augmentation,
        task: DrivingSettings,
        names: Sequence[str],
        inputs: Sequence[str],
    ) -> None:
        self._settings, self._task, self._names = settings, task, names
        self._image, self._cells = BirdsEye.of_images(task), BirdsEye.of_labels(task)
        self._cameras = [name for name in dict.fromkeys(names) if keys.is_camera(name)]
        self._spares_cameras = bool(self._cameras) and any(name in inputs for name in _LIDARS)
        self._spares_lidar = any(map(keys.is_camera, inputs))
        self._reads_odometry = "odometry" in inputs
        rig = task.sensor_rig.cameras_by_key
        self._partners = geometry.mirror_partners({n: rig[n] for n in self._cameras if n in rig})
        self._check(inputs)
        self._mirror_rate = settings.mirror_rate
        self._warps = settings.warps and (self._spares_cameras or not self._cameras)
        # No refusals: bundled gin files mirror and warp, and they serve any rig and any wrapper.
        if self._warps and (unknown := self._unknown()):
            _LOG.warning("%s are left out, since they cannot change %r.", _WARPS, unknown)
            self._warps = False
        if self._mirror_rate and (obstacle := self._against_mirroring()):
            _LOG.warning("Augmentation.mirror_rate is left out, since %s.", obstacle)
            self._mirror_rate = 0.0
        defaults = {keys.RECORDED: objects.recorded()}
        if self._warps:
            defaults[keys.LABELLED] = np.ones((task.pixor_size, task.pixor_size, 1), np.uint8)
        if settings.odometry_drop_rate and keys.VEHICLES in names:  # for its column of flags
            rows = labels.vehicle_rows(task.obs_range)
            defaults[keys.OBJECTS] = np.zeros((rows, keys.OBJECT_COLUMNS), np.float32)
        self.added = {name: value for name, value in defaults.items() if name not in names}

    def __call__(
        self,
        frames: Frames,
        action: np.ndarray,
        stretch: np.random.Generator,
        window: np.random.Generator,
    ) -> None:
        settings = self._settings
        if keys.OBJECTS in self.added:
            frames[keys.OBJECTS][..., : keys.VEHICLE_COLUMNS] = frames[keys.VEHICLES]
        lot = stretch.random()  # one for warps and sensors, so that a warp meets no camera
        change, slowing = self._draw(lot, stretch), _log_uniform(stretch, *settings.time_stretch)
        if change != Similarity():
            self._move_images(frames, change)
        if change != Similarity() or slowing != 1:
            self._move_vectors(frames, change, slowing)
            self._move_labels(frames, change, slowing)
            self._move_action(action, change, slowing)
        self._degrade_lidar(frames, change, stretch, window)
        self._degrade_cameras(frames, stretch)
        self._drop_sensors(frames, lot, window)
        if self._reads_odometry:
            self._degrade_odometry(frames, stretch, window)

    def _draw(self, lot: float, rng: np.random.Generator) -> Similarity:
        settings, mirrored = self._settings, bool(rng.random() < self._mirror_rate)
        if not self._warps or lot >= settings.warp_rate:
            return Similarity(mirrored)
        degrees = settings.rotation_deg * rng.uniform(-1, 1)
        degrees += 90 * rng.integers(4) * settings.quarter_turns
        scale = 1 + settings.scaling * rng.uniform(-1, 1)
        x, y = settings.shift_m * rng.uniform(-1, 1, 2)
        return Similarity(mirrored, math.radians(degrees), scale, (x, y))

    def _move_images(self, frames: Frames, change: Similarity) -> None:
        for name in frames.keys() & {"lidar", *_MAPS}:  # `heights` moves as it is degraded
            change.move_images(frames[name], self._image)
        if keys.LABELLED in frames:
            change.move_images(frames[keys.LABELLED], self._cells)
        if change.mirrored:
            flipped = {n: frames[other][:, :, ::-1].copy() for n, other in self._partners.items()}
            for name, pictures in flipped.items():
                frames[name][:] = pictures
        _unrecord(frames, "pose")  # no place in the town looks like this
        if change != Similarity(change.mirrored):
            _unrecord(frames, "action")  # none makes the ego move so
        if frames.keys() & _MAPS and not change.covers(self._image):
            _unrecord(frames, "roadmap")

    def _move_vectors(self, frames: Frames, change: Similarity, slowing: float) -> None:
        if "odometry" in frames:
            frames["odometry"][:] = change.motions(frames["odometry"])
        if keys.INTERVAL in frames:
            frames[keys.INTERVAL] *= slowing
        faster = change.scale / slowing
        if "state" in frames:  # of the vehicle and its lane, which turn and shift together
            frames["state"][:, :3] *= (change.side * change.scale, change.side, faster)
        if "pixor_state" in frames:
            frames["pixor_state"][:, 4] *= faster

    def _move_labels(self, frames: Frames, change: Similarity, slowing: float) -> None:
        for name in frames.keys() & _TABLES:
            table = frames[name]
            geometry.move_table(table, change, slowing)
            present = np.nonzero(table[..., keys.VEHICLE_PRESENT])
            seen = table[present][:, keys.VEHICLE_BOX].astype(np.float64)
            inside = objects.in_window if name == keys.OBJECTS else labels.covers_a_cell
            table[present] *= inside(seen, self._cells)[:, None]
        for index, name in enumerate(("vh_clas", "vh_regr")):
            for t, cells in enumerate(frames.get(name, ())):
                rows = frames[keys.VEHICLES][t]
                seen = rows[rows[:, keys.VEHICLE_PRESENT] > 0, keys.VEHICLE_BOX]
                cells[:] = labels.pixor_maps(seen, self._cells)[index]

    def _move_action(self, action: np.ndarray, change: Similarity, slowing: float) -> None:
        if not self._task.discrete:
            action *= (change.scale / slowing**2, change.side / change.scale)
        elif change.mirrored:
            steers = self._task.discrete_steer
            opposite = np.array([steers.index(-steer) for steer in steers])
            action += opposite[action % len(steers)] - action % len(steers)

    def _degrade_lidar(
        self,
        frames: Frames,
        change: Similarity,
        stretch: np.random.Generator,
        window: np.random.Generator,
    ) -> None:
        thinning = self._settings.thinning * stretch.random()
        noise_m = self._settings.height_noise_m * stretch.random()
        if keys.HEIGHTS in frames and (thinning or noise_m or change != Similarity()):
            matrix = change.pixel_matrix(self._image)
            lidar.change_heights(
                frames[keys.HEIGHTS], matrix, change.scale, thinning, noise_m, window
            )
        if "lidar" in frames and thinning:
            lidar.thin_image(frames["lidar"], thinning, window)

    def _degrade_cameras(self, frames: Frames, stretch: np.random.Generator) -> None:
        if stretch.random() < self._settings.dimming_rate:
            brightness = np.float32(_log_uniform(stretch, self._settings.dimmest, 1.0))
            for name in self._cameras:
                frames[name][:] = frames[name] * brightness + np.float32(0.5)

    def _drop_sensors(self, frames: Frames, lot: float, window: np.random.Generator) -> None:
        settings = self._settings
        lost = window.random(len(frames[keys.RECORDED])) < settings.lost_scan_rate
        pictured = frames[keys.RECORDED][:, keys.RECORDED_FLAGS.index("camera")] > 0
        if self._spares_cameras and lot < settings.camera_drop_rate:
            for name in self._cameras:
                frames[name][:] = 0
            _unrecord(frames, "camera")
        elif self._spares_lidar and lot >= 1 - settings.lidar_drop_rate:
            lost |= pictured
        if "lidar" in frames:
            frames["lidar"][lost, ..., :2] = 0  # the third channel is the route
        if keys.HEIGHTS in frames:
            frames[keys.HEIGHTS][lost] = 0
        for name in frames.keys() & _TABLES:
            frames[name][lost, :, keys.VEHICLE_LIDAR_HITS] = 0

    def _degrade_odometry(
        self, frames: Frames, stretch: np.random.Generator, window: np.random.Generator
    ) -> None:
        settings, odometry = self._settings, frames["odometry"]
        spread = np.abs(odometry) + _NOISE_FLOOR
        spread[:, :2] = np.hypot(*spread[:, :2].T)[:, None]  # alike at any rotation
        spread *= settings.odometry_noise * stretch.random()
        odometry += spread * window.standard_normal(odometry.shape)
        missing = window.random(len(odometry)) < settings.odometry_gap_rate
        if stretch.random() < settings.odometry_drop_rate:
            missing[:] = True
            if (table := frames.get(keys.OBJECTS)) is not None:
                table[..., keys.OBJECT_VELOCITY_UNKNOWN] = table[..., keys.VEHICLE_PRESENT]
                table[..., keys.VEHICLE_VELOCITY] = 0
        _unrecord(frames, "odometry", missing)
        odometry[frames[keys.RECORDED][:, keys.RECORDED_FLAGS.index("odometry")] == 0] = 0

    def _check(self, inputs: Sequence[str]) -> None:
        settings = self._settings
        if settings.warps and self._cameras and settings.warp_rate > settings.camera_drop_rate:
            raise UserError(
                f"{_WARPS} cannot change what {self._cameras[0]!r} shows. Leave them out, or keep "
                "them to stretches without the cameras: set Augmentation.warp_rate no higher than "
                "camera_drop_rate."
            )
        if settings.stretches_time and keys.INTERVAL not in inputs:
            raise UserError(
                "With Augmentation.time_stretch, a model must be told how long each step took. "
                "Add 'interval' to train_eval.input_names."
            )
        if self._task.discrete and (settings.stretches_time or settings.scaling):
            raise UserError(
                "Augmentation.scaling and time_stretch change the acceleration, which a discrete "
                "action cannot follow. Leave them out, or collect with discrete = False."
            )

    def _against_mirroring(self) -> str | None:
        if lone := [name for name in self._cameras if name not in self._partners]:
            return f"no camera of the rig is the mirror image of {lone[0]!r}"
        if unknown := self._unknown():
            return f"it is not known how {unknown!r} looks in a mirror"
        steers = self._task.discrete_steer
        if self._task.discrete and any(-steer not in steers for steer in steers):
            return "discrete_steer is not the same to the left and to the right"
        return None

    def _unknown(self) -> str | None:
        """An observation whose geometry is not known, such as one that a wrapper adds."""
        known = {*keys.CHANNELS, *self._cameras}
        return next((name for name in self._names if name not in known), None)


def _unrecord(frames: Mapping[str, np.ndarray], flag: str, when: np.ndarray | bool = True) -> None:
    frames[keys.RECORDED][:, keys.RECORDED_FLAGS.index(flag)] *= np.logical_not(when)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
