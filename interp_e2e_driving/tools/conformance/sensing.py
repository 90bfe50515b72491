"""The checks of the camera, the lidar and the labels.

Most put a vehicle beside the standing ego and look for what has changed, so scenery has no say.
"""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from interp_e2e_driving.environments.driving.labels import lidar_hits
from interp_e2e_driving.environments.driving.measurements import GROUND_HEIGHT_M
from interp_e2e_driving.environments.driving.rig import Camera, Lidar, Mount, Rig
from interp_e2e_driving.tools.conformance.bench import (
    BRAKE,
    Bench,
    NotHereError,
    assuming,
    verdict,
)
from interp_e2e_driving.tools.conformance.driving import get_going
from interp_e2e_driving.utils import boxes

_SMALL_CAR, _CAR, _VAN = (1.85, 0.9), (2.45, 1.0), (2.95, 1.0)  # half length and half width
_ENOUGH_POINTS = 10
_NEAR_M = 14.0
_SAME_POINT_M = 0.2
_BOX_MARGIN_M = 0.3
_AROUND_M = 1.5  # of a vehicle, beyond which a new point is the scenery's
_MOUNT_M, _MOUNT_DEG = 0.15, 1.0
# The usual camera, and two sensors with no number at 0, so that any wrong sign shows.
_ASKEW_RIG = Rig(
    (
        *Rig.default(64).cameras,
        Camera.with_fov("side", 64, 64, 90.0, mount=Mount(-0.5, 0.6, 1.9, 5.0, -10.0, 60.0)),
    ),
    Lidar(Mount(0.4, -0.3, 2.2, 3.0, -4.0, 30.0)),
)


@assuming(
    "A sensor is where its mount says, from the ground under the ego's middle.", rig=_ASKEW_RIG
)
def mounts(bench: Bench) -> str:
    bench.start()
    asked = {key: camera.mount for key, camera in _ASKEW_RIG.cameras_by_key.items()}
    asked["lidar"] = _ASKEW_RIG.lidar.mount
    found, faults, misses = bench.world.found_mounts(), [], []
    for name, mount in asked.items():
        error = np.linalg.inv(mount.matrix) @ found[name].matrix
        metres = math.hypot(*error[:3, 3])
        degrees = math.degrees(Rotation.from_matrix(error[:3, :3]).magnitude())
        misses.append((metres, degrees))
        if metres > _MOUNT_M or degrees > _MOUNT_DEG:
            faults.append(f"The {name} has {_differences(found[name], mount)}.")
    verdict(not faults, " ".join(faults))
    metres, degrees = np.max(misses, axis=0)
    return (
        f"Two cameras and the lidar are within {metres:.2f} m and {degrees:.1f}° of their mounts."
    )


@assuming("Sensor data that bears a tick's frame number shows the world after that tick.", dt=0.05)
def frames(bench: Bench) -> str:
    """With one tick a step, so that being late by one shows."""
    bench.start()
    places = ((7.0, 0.0, 0.0, *_VAN), (-9.0, 0.0, 0.0, *_VAN))
    bench.put(*places[1])
    at_once, settled = [], []
    for place in places:
        bench.put(*place, again=True)
        at_once.append(_readings(bench, places[0]))
        bench.drive(BRAKE, 0.3)
        settled.append(_readings(bench, places[0]))
    late = []
    for sensor in ("camera", "lidar"):
        gaps = np.array([[np.abs(a[sensor] - b[sensor]).mean() for b in settled] for a in at_once])
        verdict(gaps.any(), f"The {sensor} does not see a van 7 m ahead.")
        if (gaps.diagonal() >= np.fliplr(gaps).diagonal()).any():
            late.append(sensor)
    verdict(not late, f"The {' and the '.join(late)} showed a van where it had been a tick before.")
    return "The camera and the lidar show a van come and go in the very tick."


@assuming("A lidar point is x forward, y to the right and z up, in metres from the lidar's mount.")
def lidar_axes(bench: Bench) -> str:
    bench.start()
    empty = bench.world.lidar()
    ground = _road_height(empty, 1)
    bench.put(8.0, 3.0, 0.0, *_VAN)
    x, y, z = np.median(_new_points(bench, empty), axis=0)
    found = (
        f"The road is at z = {ground:.2f}. A van at x = 8, y = 3 gives points around "
        f"({x:.1f}, {y:.1f}, {z:.1f})."
    )
    return verdict(abs(ground) < 0.2 and 4 < x < 11 and 1.5 < y < 4.5, found)


@assuming("The camera's picture is upright and not mirrored, and has the field of view asked for.")
def camera_axes(bench: Bench) -> str:
    bench.start()
    empty = bench.world.camera().astype(float)
    box = bench.put(7.0, 3.0, 0.0, *_SMALL_CAR)
    bench.drive(BRAKE, 0.3)  # a picture is blended with those before it
    change = np.abs(bench.world.camera() - empty).sum(axis=-1)
    rows, columns = np.nonzero(change > max(change.max() / 3, 20))
    verdict(len(rows), "The camera does not see a car 7 m ahead.")
    corners = [(x, y, z) for x, y in boxes.corners(box)[0] for z in (0.0, 1.6)]
    pixels = bench.settings.sensor_rig.cameras[0].project(corners)[0]
    low, high, seen = pixels.min(axis=0), pixels.max(axis=0), np.median([columns, rows], axis=1)
    found = (
        f"A car that belongs in columns {low[0]:.0f} to {high[0]:.0f} and rows {low[1]:.0f} to "
        f"{high[1]:.0f} appears around ({seen[0]:.0f}, {seen[1]:.0f})."
    )
    return verdict(((low <= seen) & (seen <= high)).all(), found)


@assuming("Each step has one whole turn of the lidar, with no point dropped.")
def sweep(bench: Bench) -> str:
    bench.start()
    points, lidar = bench.world.lidar(), bench.settings.sensor_rig.lidar
    beams = np.linspace(lidar.lower_deg, lidar.upper_deg, lidar.channels)
    # These beams meet the road, or something before it. Steeper ones may end on the ego.
    steepest, flattest = -20.0, -5.0
    slopes = np.degrees(np.arctan2(points[:, 2] - lidar.mount.z, np.hypot(*points[:, :2].T)))
    kept = points[(steepest < slopes) & (slopes < flattest)]
    rays = (
        lidar.rays_per_second * bench.settings.dt * np.mean((steepest < beams) & (beams < flattest))
    )
    quarters = np.histogram(np.arctan2(kept[:, 1], kept[:, 0]), 4, (-np.pi, np.pi))[0] / (rays / 4)
    found = (
        f"Of the rays at the road, {', '.join(f'{x:.0%}' for x in quarters)} return, by quarter."
    )
    return verdict(((quarters > 0.7) & (quarters < 1.3)).all(), found)


@assuming("Pitch is positive with the nose up, so that a sweep can be levelled as the ego brakes.")
def level(bench: Bench) -> str:
    get_going(bench)
    tilts = []
    for _ in range(4):
        bench.drive(BRAKE)
        points = bench.world.lidar()
        rise = _road_height(points, 1) - _road_height(points, -1)
        tilts.append(abs(math.degrees(math.atan(rise / 12))))
    return verdict(max(tilts) < 1, f"Under full braking the road tilts by up to {max(tilts):.1f}°.")


@assuming("A vehicle's box is its centre, its yaw and half its size, and holds its lidar points.")
def labelled_boxes(bench: Bench) -> str:
    bench.start()
    empty, inside, filled = bench.world.lidar(), [], []
    for halves, ahead, yaw in ((_SMALL_CAR, 7.0, 0.9), (_CAR, -8.0, -0.9), (_VAN, 8.0, 2.2)):
        place = np.array([ahead, 0.0, yaw, *halves])
        box = bench.put(*place)
        local = boxes.points_to_ego_frame(_new_points(bench, empty, place)[:, :2], box)
        inside.append((np.abs(local) < box[3:] + _BOX_MARGIN_M).all(axis=1).mean())
        filled.append((np.ptp(local, axis=0) / (2 * box[3:])).min())  # it shows two of its sides
    found = (
        f"Three vehicles' boxes hold at least {min(inside):.0%} of their points, which span at "
        f"least {min(filled):.0%} of a box's length and width."
    )
    return verdict(min(inside) > 0.9 and min(filled) > 0.6, found)


@assuming("The map's parked vehicles, which have no labels, can be hidden from the sensors.")
def parked(bench: Bench) -> str:
    found, lines = bench.world.parked_boxes(), bench.graph.lines
    if not len(found):
        raise NotHereError("The server lists no parked vehicle beside a road.")
    views = []
    for box in found[:: math.ceil(len(found) / 20)]:
        (metres, gap), lane = min(
            ((line.project(box[:2]), lane) for lane, line in lines.items()), key=lambda x: x[0][1]
        )
        views.append((gap, lane, metres))
    gap, lane, metres = min(views)
    if gap > _NEAR_M:
        raise NotHereError("No parked vehicle is near a lane.")
    bench.start((lane, metres - 5))
    points = bench.world.lidar()
    low = points[points[:, 2] < 1.5]  # a tree may hang over a box
    near = boxes.to_ego_frame(found, bench.snapshot.ego_box)
    hits = lidar_hits(near[np.hypot(*near[:, :2].T) < _NEAR_M + 5], low)
    text = f"The {len(hits)} nearest of {len(found)} parked boxes hold {hits.sum()} lidar points."
    return verdict(hits.max(initial=0) < _ENOUGH_POINTS, text)


def _differences(found: Mount, asked: Mount) -> str:
    """The numbers that have a real part in a miss."""
    return " and ".join(
        f"{name} = {value:.2f} in place of {getattr(asked, name):g}"
        for name, value in vars(found).items()
        if abs(value - getattr(asked, name)) > (_MOUNT_DEG if "deg" in name else _MOUNT_M) / 3
    )


def _readings(bench: Bench, box: tuple[float, ...]) -> dict[str, np.ndarray]:
    """The middle of the picture, and the lidar's hits in an ego-frame box."""
    picture = bench.world.camera().astype(float)
    middle = slice(len(picture) * 7 // 16, len(picture) * 9 // 16)
    hits = lidar_hits(np.array(box), bench.world.lidar())
    return {"camera": picture[middle, middle], "lidar": hits.astype(float)}


def _road_height(points: np.ndarray, direction: int) -> float:
    """In the ego's lane, about 6 m ahead (1) or behind (-1)."""
    there = points[(np.abs(direction * points[:, 0] - 6) < 2) & (np.abs(points[:, 1]) < 1.2)]
    verdict(len(there), f"The lidar has no point 6 m {'ahead' if direction > 0 else 'behind'}.")
    return float(np.median(there[:, 2]))


def _new_points(bench: Bench, empty: np.ndarray, around: np.ndarray | None = None) -> np.ndarray:
    """Those over the ground that the sweep `empty` does not have: nearby, or `around` a box."""
    now, before = (
        points[(points[:, 2] > GROUND_HEIGHT_M) & (np.hypot(*points[:, :2].T) < reach)]
        for points, reach in ((bench.world.lidar(), _NEAR_M), (empty, _NEAR_M + 1))
    )
    if around is not None:
        local = boxes.points_to_ego_frame(now[:, :2], around)
        now = now[(np.abs(local) < around[3:] + _AROUND_M).all(axis=1)]
    gaps = np.linalg.norm(now[:, None] - before, axis=-1).min(axis=1, initial=np.inf)
    new = now[gaps > _SAME_POINT_M]
    verdict(len(new) >= _ENOUGH_POINTS, f"The lidar has {len(new)} points on a vehicle nearby.")
    return new
