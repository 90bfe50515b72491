"""Calibration as data: the cameras and the lidar that a vehicle carries, and where.

The vehicle's frame starts on the ground under its middle. It and every sensor's own frame have
x forward, y to the right and z up, so a camera looks along its x. In a picture, u runs to the
right and v down, and whole numbers are the centres of pixels, as in OpenCV.
"""

import dataclasses
import functools
import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from interp_e2e_driving.environments.driving import lens, world
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError, unknown_name

VERSION = 1
MAX_CAMERAS = 16
MAX_PICTURE_SIDE = 8192
_LOWEST_SENSOR_M = 0.05
# Turns OpenCV's camera frame (x right, y down, z forward) into a camera's frame here.
FROM_OPTICAL = np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], np.float64)
# Turns KITTI's and ROS's frame (x forward, y left, z up) into ours, and back.
FROM_Y_LEFT = np.diag([1.0, -1.0, 1.0, 1.0])

_Part = TypeVar("_Part")


def transform(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    """(..., 3) `points` moved by a (4, 4) `matrix`."""
    # Not `@`, whose threads cost several times the work for a whole scan.
    return np.einsum("...j,ij->...i", np.asarray(points), matrix[:3, :3]) + matrix[:3, 3]


def _check(part: object, name: str, check: Callable[..., object], *limits: float) -> None:
    """Checks a field and stores its plain form."""
    object.__setattr__(part, name, check(name, getattr(part, name), *limits))


def _parse(kind: type[_Part], where: str, value: object) -> _Part:
    """One of this module's classes from a dict. A message says `where` the fault lies."""
    if isinstance(value, kind):
        return value
    fields = dataclasses.fields(kind)  # type: ignore[arg-type]
    valid = [field.name for field in fields]
    if not isinstance(value, Mapping):
        raise UserError(f"{where} must be a dict with keys from {valid}, not {value!r}.")
    try:
        for name in value:
            if name not in valid:
                raise unknown_name("key", name, valid)
        needed = (field.name for field in fields if field.default is dataclasses.MISSING)
        if missing := [name for name in needed if name not in value]:
            hint = " (or fov_deg)" if "intrinsics" in missing else ""
            raise UserError(f"Give its {', '.join(missing)}{hint}.")
        return kind(**value)
    except UserError as error:
        raise UserError(f"{where}: {error}") from None


@dataclass(frozen=True)
class Mount:
    """A sensor's pose on the vehicle. As in CARLA, it turns by yaw, then pitch, then roll."""

    x: float = 0.0  # m ahead of the vehicle's middle
    y: float = 0.0  # m to the right
    z: float = 0.0  # m above the ground
    roll_deg: float = 0.0  # the right side down
    pitch_deg: float = 0.0  # looking up
    yaw_deg: float = 0.0  # looking to the right

    def __post_init__(self) -> None:
        for name in ("x", "y", "z"):
            _check(self, name, checks.real, -50.0, 50.0)
        for name in ("roll_deg", "pitch_deg", "yaw_deg"):
            _check(self, name, checks.real, -360.0, 360.0)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> "Mount":
        """The inverse of `matrix`. Convert other axes first, by `FROM_OPTICAL` or `FROM_Y_LEFT`."""
        matrix = np.asarray(matrix, np.float64)
        turn = matrix[:3, :3]
        if not np.allclose(turn @ turn.T, np.eye(3), atol=0.01) or np.linalg.det(turn) < 0:
            raise UserError(
                f"A sensor's pose must be a rotation and a shift, but {turn.round(3).tolist()} "
                "stretches or mirrors. Check the calibration, and which way its axes point."
            )
        flat = math.hypot(turn[0, 0], turn[1, 0])
        if flat > 1e-6:
            roll, yaw = math.atan2(-turn[2, 1], turn[2, 2]), math.atan2(turn[1, 0], turn[0, 0])
        else:  # looking straight up or down, roll and yaw are one turn
            roll, yaw = 0.0, math.atan2(-turn[0, 1], turn[1, 1])
        angles = np.degrees([roll, math.atan2(turn[2, 0], flat), yaw])
        return cls(*matrix[:3, 3].tolist(), *(angles + 0.0).tolist())

    @property
    def matrix(self) -> np.ndarray:
        """(4, 4): takes points from the sensor's frame to the vehicle's."""
        angles = np.radians([self.roll_deg, self.pitch_deg, self.yaw_deg])
        (cr, cp, cy), (sr, sp, sy) = np.cos(angles), np.sin(angles)
        roll = np.array([[1, 0, 0], [0, cr, sr], [0, -sr, cr]])
        pitch = np.array([[cp, 0, -sp], [0, 1, 0], [sp, 0, cp]])
        yaw = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = yaw @ pitch @ roll, (self.x, self.y, self.z)
        return matrix


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with OpenCV's distortion. Its observation is (height, width, 3) uint8."""

    name: str
    width: int  # px
    height: int  # px
    intrinsics: tuple[float, ...]  # fx, fy, cx, cy in px
    distortion: tuple[float, ...] = ()  # k1, k2, p1, p2, and perhaps k3, or k3 to k6
    mount: Mount = Mount(x=world.CAMERA_AHEAD_M, z=world.CAMERA_HEIGHT_M)

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_]+", checks.text("name", self.name)):
            raise UserError(f"name may hold only letters, digits and _, not {self.name!r}.")
        _check(self, "width", checks.whole, 1, MAX_PICTURE_SIDE)
        _check(self, "height", checks.whole, 1, MAX_PICTURE_SIDE)
        _check(self, "intrinsics", checks.reals)
        if len(self.intrinsics) != 4 or min(self.intrinsics[:2]) <= 0:
            raise UserError(
                "intrinsics must be [fx, fy, cx, cy] in pixels, with fx and fy above 0, not "
                f"{list(self.intrinsics)}."
            )
        _check(self, "distortion", lens.checked_distortion)
        _check(self, "mount", functools.partial(_parse, Mount))

    @classmethod
    def with_fov(cls, name: str, width: int, height: int, fov_deg: float, **rest: Any) -> "Camera":
        """A centred camera with square pixels that sees `fov_deg` from side to side."""
        width = checks.whole("width", width, 1, MAX_PICTURE_SIDE)
        height = checks.whole("height", height, 1, MAX_PICTURE_SIDE)
        focal = width / 2 / math.tan(math.radians(checks.real("fov_deg", fov_deg, 1, 170) / 2))
        return cls(name, width, height, (focal, focal, (width - 1) / 2, (height - 1) / 2), **rest)

    def resized(self, width: int, height: int | None = None) -> "Camera":
        """The camera of the whole picture scaled to a size. No `height` keeps the shape."""
        if height is None:
            height = max(1, round(self.height * width / self.width))
        (fx, fy, cx, cy), across, down = self.intrinsics, width / self.width, height / self.height
        scaled = (fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5)
        return dataclasses.replace(self, width=width, height=height, intrinsics=scaled)

    def project(self, points: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The pixels (..., 2) of (u, v) of vehicle-frame `points` (..., 3), and which are seen.

        A point is seen if it falls in the picture. One outside it still has its pixel, for
        drawing lines, but that is NaN behind the camera and where the distortion has no meaning.
        """
        local = transform(np.linalg.inv(self.mount.matrix), points)
        depth = np.where(local[..., :1] > 1e-6, local[..., :1], np.nan)
        bent = lens.distort(local[..., 1:] * (1, -1) / depth, self.distortion)
        pixels = bent * self.intrinsics[:2] + self.intrinsics[2:]
        seen = (pixels >= -0.5) & (pixels < (self.width - 0.5, self.height - 0.5))
        return pixels, seen.all(axis=-1)

    def rays(self, pixels: ArrayLike | None = None) -> np.ndarray:
        """Vehicle-frame directions (..., 3) through `pixels` (..., 2) of (u, v), or through all.

        Each advances 1 m along the camera's axis. It is NaN where the distortion gives no ray.
        """
        if pixels is None:
            pixels = np.stack(np.meshgrid(np.arange(self.width), np.arange(self.height)), axis=-1)
        bent = (np.asarray(pixels, np.float64) - self.intrinsics[2:]) / self.intrinsics[:2]
        right, down = np.moveaxis(lens.undistort(bent, self.distortion), -1, 0)
        return np.stack([np.ones_like(right), right, -down], axis=-1) @ self.mount.matrix[:3, :3].T


@dataclass(frozen=True)
class Lidar:
    """A spinning lidar. Only a simulator reads more than the mount."""

    mount: Mount = Mount(z=world.LIDAR_HEIGHT_M)
    channels: int = world.LIDAR_CHANNELS  # beams, evenly spread from lower_deg to upper_deg
    upper_deg: float = world.LIDAR_UPPER_DEG
    lower_deg: float = world.LIDAR_LOWER_DEG
    rays_per_second: int = world.LIDAR_RAYS_PER_SECOND
    range_m: float = world.LIDAR_RANGE_M

    def __post_init__(self) -> None:
        _check(self, "mount", functools.partial(_parse, Mount))
        _check(self, "channels", checks.whole, 1, 256)
        _check(self, "upper_deg", checks.real, -89.0, 89.0)
        _check(self, "lower_deg", checks.real, -89.0, self.upper_deg)
        _check(self, "rays_per_second", checks.whole, 100, 10_000_000)
        _check(self, "range_m", checks.real, 1.0, 300.0)


@dataclass(frozen=True)
class Rig:
    """The sensors of one vehicle. It may have no camera."""

    cameras: tuple[Camera, ...] = ()
    lidar: Lidar = Lidar()

    def __post_init__(self) -> None:
        if not isinstance(self.cameras, list | tuple) or len(self.cameras) > MAX_CAMERAS:
            raise UserError(f"cameras must be a list of at most {MAX_CAMERAS} cameras.")
        cameras = tuple(_camera(f"cameras[{i}]", entry) for i, entry in enumerate(self.cameras))
        names = [camera.name for camera in cameras]
        if len(set(names)) < len(names):
            raise UserError(f"Each camera needs a name of its own, but they are {names}.")
        object.__setattr__(self, "cameras", cameras)
        _check(self, "lidar", functools.partial(_parse, Lidar))

    @classmethod
    def default(cls, image_size: int) -> "Rig":
        """gym-carla's rig: one square forward camera, and a 32-beam lidar on the roof."""
        return cls((Camera.with_fov("front", image_size, image_size, world.CAMERA_FOV_DEG),))

    @classmethod
    def from_json(cls, value: object) -> "Rig":
        """From what `to_json` gives, or a user writes. A `Rig` passes through."""
        if isinstance(value, Mapping):
            value = dict(value)
            if (version := value.pop("version", VERSION)) != VERSION:
                raise UserError(
                    f"The rig has version {version!r}, but this program reads version {VERSION}. "
                    "Update the program."
                )
        return _parse(cls, "rig", value)

    def to_json(self) -> dict[str, Any]:
        """Plain values, which come back from a JSON file unchanged."""
        return json.loads(json.dumps({"version": VERSION, **dataclasses.asdict(self)}))

    def check_above_ground(self) -> None:
        """Refuses a rig that a simulator cannot render, as a log's may be that gives no heights."""
        mounts = {f"camera {camera.name!r}": camera.mount for camera in self.cameras}
        for name, mount in {**mounts, "lidar": self.lidar.mount}.items():
            if mount.z < _LOWEST_SENSOR_M:
                raise UserError(
                    f"The rig's {name} is at z = {mount.z:g} m, which is in the ground. Give its "
                    f"mount's z as the height over the road, at least {_LOWEST_SENSOR_M} m."
                )

    @property
    def cameras_by_key(self) -> dict[str, Camera]:
        """The cameras by their observations: `camera` for the first, then `camera_<name>`."""
        return {f"camera_{c.name}" if i else "camera": c for i, c in enumerate(self.cameras)}


def _camera(where: str, value: object) -> Camera:
    """A user may give `fov_deg` in place of `intrinsics`."""
    if not isinstance(value, Mapping) or "fov_deg" not in value:
        return _parse(Camera, where, value)
    if "intrinsics" in value:
        raise UserError(f"{where} has both fov_deg and intrinsics. Give one of them.")
    rest = {key: entry for key, entry in value.items() if key != "fov_deg"}
    camera = _parse(Camera, where, {**rest, "intrinsics": (1, 1, 0, 0)})
    fov_deg = checks.real(f"{where}: fov_deg", value["fov_deg"], 1, 170)
    centred = Camera.with_fov(camera.name, camera.width, camera.height, fov_deg)
    return dataclasses.replace(camera, intrinsics=centred.intrinsics)


# Behind and above the ego, for people to watch.
CHASE = Camera.with_fov("chase", 320, 180, 90.0, mount=Mount(x=-8.5, z=4.5, pitch_deg=-14.0))
