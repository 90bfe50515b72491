"""One episode's lidar: its beams, its place on the ego, and its faults."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from interp_e2e_driving.environments.driving import rig
from interp_e2e_driving.environments.driving.lidar_patterns import PATTERNS, Mix, Pattern
from interp_e2e_driving.environments.town.streets import caster
from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.caster import Luck, RangeImage, Rays, kernel
from interp_e2e_driving.environments.town.streets.terrain import Terrain
from interp_e2e_driving.utils.errors import UserError

HEIGHTS_M = (1.5, 1.88, 2.3)  # of the lasers: the least, the most usual and the greatest
_BEAM_RADIUS = 0.001  # m for each m of range: a beam that only grazes a thin thing still returns
_FAINTEST = 0.005  # half of the returns of this strength are lost, even close by
_MIXED_GAP_M = (0.25, 1.6)  # a pulse that straddles two surfaces this far apart blurs them


class Faults(NamedTuple):
    range_noise_m: float = 0.0  # a standard deviation
    drop_out: float = 0.0  # the share of returns that is lost, however strong
    dark_range_m: float = 1e6  # at which half of the returns of strength 0.1 are lost
    stray: float = 0.0  # the share of returns at a wrong range: dust, and mirror images
    mixed: float = 0.0  # the share of returns at an edge that lie between its two sides


class Scan(NamedTuple):
    points: np.ndarray  # (N, 3) float32 in the sensor's frame
    owners: np.ndarray  # (N,) int32: the id of the actor that was hit, or `parts.NOBODY`


@dataclasses.dataclass(frozen=True, eq=False)
class Scanner:
    name: str
    mount: rig.Mount  # as it really is
    stated_mount: rig.Mount  # as a log would give it
    rays: Rays
    faults: Faults
    # (beams, 3) float32: what each beam is off by, in range (m), elevation and azimuth (rad).
    errors: np.ndarray
    blocked: np.ndarray  # the flat indices of the rays that end on the ego itself
    range_m: float = math.inf

    def scan(
        self, pose: np.ndarray, terrain: Terrain, parts: np.ndarray, rng: np.random.Generator
    ) -> Scan:
        """One turn. `pose` (4, 4) takes the sensor's frame to the world."""
        image = terrain.range_image(self.rays, pose, rng)
        image.depth.reshape(-1)[self.blocked] = 0
        footing = terrain.footing(parts[:, p.FOOT_X : p.FOOT_Y + 1])
        caster.cast(image, self.rays, pose, _thickened(parts, pose), footing, rng)
        # NO_PART is the last.
        owners = np.append(parts[:, p.OWNER], p.NOBODY).astype(np.int32)
        luck, starts = caster.luck(), rng.integers(caster.MOST_RAYS, size=3)
        reach = min(self.range_m, terrain.reach)
        return Scan(
            *_returns(image, self.rays, owners, self.faults, self.errors, reach, luck, starts)
        )


def draw_scanner(mix: Mix, rng: np.random.Generator) -> Scanner:
    """One of the lidars of `mix`, on a car's roof, as well or as badly kept as real ones are."""
    weights = np.array([weight for _, weight in mix])
    name = mix[rng.choice(len(mix), p=weights / weights.sum())][0]
    pattern = PATTERNS[name]
    height = rng.triangular(*HEIGHTS_M)
    stated = rig.Mount(x=rng.uniform(-0.5, 0.9), z=height)
    roll, pitch = rng.normal(0, 2.0 if rng.random() < 0.15 else 0.6, 2)
    elevations = np.array(pattern.elevations_deg, np.float64)
    elevations = np.sort(elevations + rng.normal(0, 0.04, len(elevations)) + rng.normal(0, 0.25))
    if rng.random() < 0.25:
        dead = rng.choice(len(elevations), rng.integers(1, len(elevations) // 8 + 1), False)
        elevations = np.delete(elevations, dead)
    if rng.random() < 0.25:  # the lowest beams meet the car, and its driver leaves them out
        elevations = elevations[elevations > rng.uniform(-23.0, -14.0)]
    errors = rng.normal(0, _calibration(pattern), (len(elevations), 3))
    mount = dataclasses.replace(stated, roll_deg=roll, pitch_deg=pitch)
    rays = make_rays(elevations, rng.choice(pattern.columns), rng.random(len(elevations)))
    roof, image = _draw_roof(stated, rng), caster.blank_image(rays)
    caster.cast(image, rays, mount.matrix, roof, np.zeros((len(roof), 3)), rng)
    return Scanner(
        name,
        mount,
        stated,
        rays,
        _draw_faults(pattern, rng),
        (errors * rng.uniform(0.3, 1.5)).astype(np.float32),
        np.flatnonzero(image.part != caster.NO_PART),
    )


def rig_scanner(lidar: rig.Lidar, dt: float) -> Scanner:
    """The lidar of a user's rig, which turns once in each step of `dt` seconds."""
    columns = max(1, round(lidar.rays_per_second * dt / lidar.channels))
    if columns * lidar.channels > caster.MOST_RAYS:
        raise UserError(
            f"With streets=True a turn of the lidar has at most {caster.MOST_RAYS} rays, but "
            f"rays_per_second * dt is {columns * lidar.channels}. Lower either."
        )
    elevations = np.linspace(lidar.lower_deg, lidar.upper_deg, lidar.channels)
    rays = make_rays(elevations, columns, np.full(lidar.channels, 0.5))
    faults = Faults(range_noise_m=0.02, drop_out=0.03, dark_range_m=90.0)
    errors = np.zeros((lidar.channels, 3), np.float32)
    return Scanner(
        "rig", lidar.mount, lidar.mount, rays, faults, errors, np.zeros(0, np.int64), lidar.range_m
    )


def make_rays(elevations_deg: np.ndarray, columns: int, delays: np.ndarray) -> Rays:
    """`delays` (beams,) in 0..1 say how far into each column a beam fires."""
    up = np.radians(elevations_deg, dtype=np.float32)
    azimuths = ((np.arange(columns) + delays[:, None]) * math.tau / columns).astype(np.float32)
    level = np.cos(up)[:, None]
    return Rays(level * np.cos(azimuths), level * np.sin(azimuths), np.sin(up))


def _calibration(pattern: Pattern) -> np.ndarray:
    """Deviations of a beam's range (m), elevation and azimuth (rad), which go together."""
    return pattern.beam_offset_m * np.array([1.0, math.radians(1.5), math.radians(3.5)])


def _draw_roof(mount: rig.Mount, rng: np.random.Generator) -> np.ndarray:
    """The roof under a lidar, with racks and aerials that cut notches into the nearest rings."""
    top, half_length = mount.z - rng.uniform(0.33, 0.65), rng.uniform(0.6, 1.1)
    x, y, rise, half = rng.uniform(
        (0.5, -0.6, 0, 0.02), (1, 0.6, 0.12, 0.1), (rng.integers(5), 4)
    ).T
    x = mount.x + x * rng.choice((-1, 1), len(x))
    roof = p.box(mount.x / 2 - 0.1, 0.0, top - 0.1, top, half_length, 0.55, corner=0.2)
    return p.join([roof, p.box(x, y, top, top + rise, half, half)])


def _thickened(parts: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """With rods and ellipsoids grown by the radius of the beams that reach them."""
    grown = parts.copy()
    distances = np.hypot(parts[:, p.X] - pose[0, 3], parts[:, p.Y] - pose[1, 3])
    growth = _BEAM_RADIUS * distances * (parts[:, p.KIND] != p.BOX)
    grown[:, p.HALF_Y] += growth
    grown[:, p.HALF_Z] += growth
    grown[:, p.HALF_X] += growth * (parts[:, p.KIND] == p.ELLIPSOID)
    return grown


def _draw_faults(pattern: Pattern, rng: np.random.Generator) -> Faults:
    return Faults(
        range_noise_m=pattern.range_noise_m * rng.uniform(0.5, 1.7),
        drop_out=rng.uniform(0.1, 0.3) if rng.random() < 0.1 else rng.uniform(0.0, 0.07),
        dark_range_m=rng.uniform(60.0, 140.0),
        stray=10 ** rng.uniform(-5.0, -3.3),
        mixed=rng.uniform(0.0, 0.5),
    )


@kernel
def _returns(
    image: RangeImage,
    rays: Rays,
    owners: np.ndarray,
    faults: Faults,
    errors: np.ndarray,
    reach: float,
    luck: Luck,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The points that the lidar reports, and their owners."""
    depth, strength, part = image
    beams, columns = depth.shape
    points, hit = np.empty((depth.size, 3), np.float32), np.empty(depth.size, np.int32)
    count, fade = 0, 0.1 / faults.dark_range_m**2
    for beam in range(beams):
        first, turn = beam * columns, errors[beam, 2]
        survival, oddity = luck.uniform[starts[0] + first :], luck.uniform[starts[1] + first :]
        noise, up = luck.normal[starts[2] + first :], rays.z[beam] + errors[beam, 1]
        for column in range(columns):
            t = depth[beam, column]
            if not 0 < t <= reach:
                continue
            signal, floor = strength[beam, column] ** 2, (_FAINTEST + fade * t * t) ** 2
            if survival[column] * (signal + floor) >= signal * (1 - faults.drop_out):
                continue
            owner, odd = owners[part[beam, column]], oddity[column]
            gap = depth[beam, column - 1] - t
            if odd < faults.stray:
                t, owner = t * (0.3 + 1.2 * odd / faults.stray), p.NOBODY
            elif _MIXED_GAP_M[0] < abs(gap) < _MIXED_GAP_M[1] and odd < faults.mixed:
                t += 0.5 * gap * odd / faults.mixed
            t += errors[beam, 0] + faults.range_noise_m * noise[column]
            x, y = t * rays.x[beam, column], t * rays.y[beam, column]
            points[count, 0], points[count, 1] = x - turn * y, y + turn * x
            points[count, 2], hit[count] = t * up, owner
            count += 1
    return points[:count], hit[:count]
