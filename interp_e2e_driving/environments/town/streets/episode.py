"""One episode's street: what stands in it, what the ego can hit, and what its lidar sees."""

import math
from typing import NamedTuple

import numpy as np

from interp_e2e_driving.environments.driving import keys, points, rig
from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.environments.town import bicycle
from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.caster import kernel
from interp_e2e_driving.environments.town.streets.scanner import Scanner
from interp_e2e_driving.environments.town.streets.street import FIRST_STANDING_ID, Street
from interp_e2e_driving.environments.town.streets.terrain import Terrain
from interp_e2e_driving.utils import boxes

_BLOCKING_M = (0.2, 1.6)  # the ego passes over what is lower, and under what is higher
_PITCH_PER_MPS2, _ROLL_PER_MPS2 = math.radians(0.3), math.radians(0.45)  # a saloon's springs
_MOST_SWAY = math.radians(4.0)
_SHAKE_PER_MPS = math.radians(0.02)  # a standard deviation, from bumps too small for the terrain
_HALF_BASE_M, _HALF_TRACK_M = bicycle.WHEELBASE_M / 2, 0.8


class Sweep(NamedTuple):
    points: np.ndarray  # (N, 3) float32 in the ego frame, with z over the ground as it was found
    owners: np.ndarray  # (N,) the id of the actor that each lies on, or `parts.NOBODY`

    def hits(self, ids: np.ndarray) -> np.ndarray:
        """(M,) how many points lie on each of these actors."""
        owners = np.sort(self.owners[self.owners != p.NOBODY])
        return np.searchsorted(owners, ids, "right") - np.searchsorted(owners, ids, "left")


class StreetEpisode:
    def __init__(self, street: Street, terrain: Terrain, scanner: Scanner) -> None:
        self.street, self.terrain, self.scanner = street, terrain, scanner
        self._ids = FIRST_STANDING_ID + np.arange(len(street.boxes))
        self._obstacles = footprints(street.parts)
        self._places = np.ascontiguousarray(street.parts[:, p.X : p.Y + 1].T)
        self._radii = np.linalg.norm(street.parts[:, p.HALF_X : p.HALF_Z + 1], axis=1)

    def standing(self, kind: str, ego_box: np.ndarray, sight_m: float) -> Actors:
        """The standing actors of one of `keys.CLASSES` around the ego."""
        every = self.street.boxes
        near = np.hypot(*(every[:, :2] - ego_box[:2]).T) < sight_m
        rows = np.flatnonzero(near & (self.street.classes == keys.CLASSES.index(kind)))
        return Actors(self._ids[rows], every[rows], np.zeros((len(rows), 2)))

    def touches(self, box: np.ndarray) -> bool:
        """Whether a car's box is in something solid that is not an actor."""
        return bool(boxes.rotated_iou(box, self._obstacles).any())

    def around(self, x: float, y: float, reach: float) -> np.ndarray:
        """The fixed parts within `reach` of a place."""
        squared = (self._places[0] - x) ** 2 + (self._places[1] - y) ** 2
        return self.street.parts[squared < (reach + self._radii) ** 2]

    def sweep(
        self, ego: bicycle.Bicycle, sway: np.ndarray, moving: np.ndarray, rng: np.random.Generator
    ) -> Sweep:
        """A scan, levelled as a real log's is.

        `sway` is the ego's acceleration (m/s²) forwards and to the right, and `moving` holds the
        parts of the traffic. The ground finder gives each point's height. Its x and y are taken
        in the map's plane, as every label's are, so that the two agree on a slope too.
        """
        scanner, terrain = self.scanner, self.terrain
        terrain.follow(ego.x, ego.y, ego.yaw)
        # No two turns fire at the same azimuths.
        lag = rig.Mount(yaw_deg=rng.uniform(-180, 180) / scanner.rays.x.shape[1])
        to_ego = self._body(ego, sway, rng) @ scanner.mount.matrix @ lag.matrix
        to_world = rig.Mount(yaw_deg=math.degrees(ego.yaw)).matrix
        to_world[:2, 3] = ego.x, ego.y
        parts = p.join([self.around(ego.x, ego.y, terrain.reach), moving])
        scan = scanner.scan(to_world @ to_ego, terrain, parts, rng)
        body = (bicycle.HALF_LENGTH_M, bicycle.HALF_WIDTH_M)
        found = points.level(scan.points, scanner.stated_mount, body=body)
        _write_places(found.points, scan.points, found.kept, to_ego)
        return Sweep(found.points, scan.owners[found.kept])

    def _body(self, ego: bicycle.Bicycle, sway: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(4, 4) from the ego's body to a level frame under it, whose z is the world's."""
        wheels = boxes.corners((ego.x, ego.y, ego.yaw, _HALF_BASE_M, _HALF_TRACK_M))[0]
        front_left, front_right, rear_right, rear_left = z = self.terrain.footing(wheels)[:, 0]
        rise = (front_left + front_right - rear_left - rear_right) / (4 * _HALF_BASE_M)
        fall = (front_left + rear_left - front_right - rear_right) / (4 * _HALF_TRACK_M)
        # Braking lowers the nose, and a turn to the right lifts the right side.
        lean = np.clip(sway * (_PITCH_PER_MPS2, -_ROLL_PER_MPS2), -_MOST_SWAY, _MOST_SWAY)
        shake = rng.normal(0, _SHAKE_PER_MPS * min(ego.speed, 15.0), 2)
        pitch, roll = np.degrees(np.arctan([rise, fall]) + lean + shake)
        body = rig.Mount(roll_deg=roll, pitch_deg=pitch).matrix
        body[2, 3] = z.mean()
        return body


def footprints(parts: np.ndarray) -> np.ndarray:
    """(N, 5) boxes under the solid parts that stand in a car's way, other than actors'."""
    parts = parts[(parts[:, p.OWNER] == p.NOBODY) & (parts[:, p.DENSITY] == 0)]
    x, y, z = parts[:, p.HALF_X : p.HALF_Z + 1].T
    cos, sin = (np.abs(f(parts[:, p.PITCH : p.ROLL + 1].T)) for f in (np.cos, np.sin))
    width, thickness = y * cos[1] + z * sin[1], y * sin[1] + z * cos[1]
    length, height = x * cos[0] + thickness * sin[0], x * sin[0] + thickness * cos[0]
    blocks = (parts[:, p.Z] + height > _BLOCKING_M[0]) & (parts[:, p.Z] - height < _BLOCKING_M[1])
    return np.column_stack([parts[:, [p.X, p.Y, p.YAW]], length, width])[blocks].astype(np.float64)


@kernel
def _write_places(
    levelled: np.ndarray, scan: np.ndarray, rows: np.ndarray, to_ego: np.ndarray
) -> None:
    for k in range(len(rows)):
        x, y, z = scan[rows[k], 0], scan[rows[k], 1], scan[rows[k], 2]
        for i in range(2):
            levelled[k, i] = to_ego[i, 0] * x + to_ego[i, 1] * y + to_ego[i, 2] * z + to_ego[i, 3]
