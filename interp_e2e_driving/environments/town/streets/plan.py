"""Draws an episode's street: lays out the kerbs near the route, and keeps what fits."""

import functools
import math
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
import shapely
from scipy.spatial import KDTree

from interp_e2e_driving.environments.driving.polyline import Polyline
from interp_e2e_driving.environments.driving.settings import STREET_DISTRICTS, DrivingSettings
from interp_e2e_driving.environments.town import bicycle
from interp_e2e_driving.environments.town.maps import TownMap
from interp_e2e_driving.environments.town.rendering.planning import first_come
from interp_e2e_driving.environments.town.streets import furniture, parts
from interp_e2e_driving.environments.town.streets.districts import DISTRICTS
from interp_e2e_driving.environments.town.streets.kerbs import Kerbs
from interp_e2e_driving.environments.town.streets.passers_by import PasserBy, PassersBy
from interp_e2e_driving.environments.town.streets.props import UNLABELLED, VARIANTS, variant
from interp_e2e_driving.environments.town.streets.sizes import draw_large_share
from interp_e2e_driving.environments.town.streets.street import FIRST_STANDING_ID, Street
from interp_e2e_driving.environments.town.streets.stretch import (
    Densities,
    Proposals,
    Rank,
    Site,
    Stretch,
)
from interp_e2e_driving.utils.boxes import corners, wrap_angle

_STRETCH_M = (22.0, 60.0)
_LOT_DEPTH_M = 12.0  # a stretch is laid out if its kerb, or the ground this far behind, is in reach
_MAIN_DISTRICT_SHARE = 0.4  # of an episode's stretches; the others draw their own
_DENSITY_SPREAD = 0.3  # between episodes, as the deviation of the logarithm
_ROUTE_STEP_M = 4.0
_ELBOW_ROOM_M = 0.42  # on each side of the ego
_CORNER_CUT_M = 1.4  # more room for each radian that the route turns, since drivers cut corners
_LENGTH_COLUMNS = [parts.X, parts.Y, parts.Z, *range(parts.HALF_X, parts.BEVEL + 1)]


def plan_street(
    town: TownMap,
    start: tuple[float, float, float],
    route: Sequence[int],
    length_m: float,
    reach_m: float,
    rng: np.random.Generator,
    settings: DrivingSettings,
) -> Street:
    """What stands within `reach_m` of the first `length_m` that the ego drives from `start`."""
    mix = settings.street_districts or STREET_DISTRICTS.items()
    # SUMO's walkers know only the map, so its pavements stay clear for them.
    kerbs = _kerbs(town, keep_pavements=settings.number_of_walkers > 0)
    poses = _poses(town, start, route, length_m)
    way = KDTree(poses[:, :2])
    random, proposals = Random(int(rng.integers(2**62))), Proposals()
    proposals.sites.extend(_signal_sites(town.signals, random))
    shares = {DISTRICTS[name]: share for name, share in mix}
    common = (random, _densities(settings, random), draw_large_share(rng), proposals)
    main = random.choices(list(shares), list(shares.values()))[0]
    stretches = [
        stretch
        for kerb in kerbs.near(poses[:, :2], reach_m + _LOT_DEPTH_M)
        for stretch in Stretch(kerb, 0.0, kerb.length, *common).split(*_STRETCH_M)
    ]
    for stretch in _within(stretches, way, reach_m):
        (main if stretch.chance(_MAIN_DISTRICT_SHARE) else stretch.choose(shares))(stretch)

    sites = sorted(proposals.sites, key=lambda site: site.rank)
    boxes = np.array([site.box for site in sites]).reshape(-1, 5)
    near = np.flatnonzero(way.query(boxes[:, :2])[0] < reach_m + boxes[:, 3:].max(axis=1))
    parties = sorted(proposals.parties, key=lambda party: not party[0].cycles)
    tracks = [_ground_of(party) for party in parties]
    footprints = np.array([*tracks, *shapely.polygons(corners(boxes[near]))], object)
    allowed = ~kerbs.on_road(footprints) & ~shapely.intersects(_ego_room(poses), footprints)
    kept = first_come(footprints, allowed)
    people = [one for index in kept[kept < len(tracks)] for one in parties[index]]
    standing = [sites[index] for index in near[kept[kept >= len(tracks)] - len(tracks)]]
    return _built(standing, PassersBy(people), proposals)


@functools.lru_cache(maxsize=4)
def _kerbs(town: TownMap, keep_pavements: bool) -> Kerbs:
    return Kerbs(town.network, keep_pavements)


def _poses(
    town: TownMap, start: tuple[float, float, float], route: Sequence[int], length_m: float
) -> np.ndarray:
    """(N, 3) along the route, from the ego's tail on."""
    lanes = [town.network.lanes[index].centre for index in route]
    first = Polyline(lanes[0]).project(np.array(start[:2]))[0]
    line = Polyline(np.concatenate(lanes))
    last = min(first + length_m, line.length)
    return line.poses(np.arange(first - _ROUTE_STEP_M, last + _ROUTE_STEP_M, _ROUTE_STEP_M))


def _ego_room(poses: np.ndarray) -> shapely.Geometry:
    """The ground that the ego may sweep, which in a turn is more than its lane."""
    turns = np.abs(wrap_angle(np.diff(poses[:, 2], append=poses[-1, 2])))
    nearby = np.convolve(turns, np.ones(5))[2:-2]
    half_widths = bicycle.HALF_WIDTH_M + _ELBOW_ROOM_M + _CORNER_CUT_M * np.minimum(nearby, 1.0)
    boxes = np.column_stack([poses, np.full(len(poses), _ROUTE_STEP_M * 0.7), half_widths])
    room = shapely.union_all(shapely.polygons(corners(boxes)))
    shapely.prepare(room)
    return room


def _densities(settings: DrivingSettings, random: Random) -> Densities:
    usual = (getattr(settings, f"street_{name}") for name in Densities._fields)
    return Densities(*(each * random.lognormvariate(0, _DENSITY_SPREAD) for each in usual))


def _within(stretches: list[Stretch], way: KDTree, reach_m: float) -> list[Stretch]:
    """Those in reach of the route, the nearest first, so that it has its way."""
    probes = np.array(
        [
            stretch.kerb.at(stretch.start + share * stretch.length, depth)[0]
            for stretch in stretches
            for share in (0.1, 0.5, 0.9)
            for depth in (0.0, _LOT_DEPTH_M)
        ],
        complex,
    )
    gaps = way.query(np.column_stack([probes.real, probes.imag]))[0].reshape(-1, 6).min(axis=1)
    return [stretches[i] for i in np.argsort(gaps, kind="stable") if gaps[i] < reach_m]


def _signal_sites(signals: np.ndarray, random: Random) -> Iterator[Site]:
    """A traffic light on each side of every stop line. The one that is on the road is dropped."""
    for x, y, yaw in signals.tolist():
        prop = variant(furniture.traffic_light, random.randrange(VARIANTS))
        for right in (-2.7, 2.7):
            place = (x - right * math.sin(yaw), y + right * math.cos(yaw))
            yield Site(Rank.KERBSIDE, (*place, yaw, prop.half_length, prop.half_width), prop, 1.0)


def _ground_of(party: list[PasserBy]) -> shapely.Geometry:
    """What people sweep on their tracks, and as they turn round at the ends."""
    lines = shapely.linestrings(np.array([one.track for one in party])[..., None].view(float))
    turning = max(math.hypot(one.half_length, one.half_width) for one in party)
    turning /= math.cos(math.pi / 8)  # so that an octagon holds the whole circle
    if not party[0].cycles:
        return shapely.buffer(shapely.multilinestrings(lines), turning, quad_segs=2)
    ends = lines[0].boundary.buffer(turning, quad_segs=2)
    return lines[0].buffer(party[0].half_width + 0.1, quad_segs=1) | ends


def _built(sites: list[Site], passers_by: PassersBy, proposals: Proposals) -> Street:
    boxes = np.array([site.box for site in sites]).reshape(-1, 5)
    boxes[:, 2] = wrap_angle(boxes[:, 2])
    labels = np.array([site.prop.label for site in sites], np.int64)
    actors = labels != UNLABELLED
    owners = np.where(actors, FIRST_STANDING_ID + np.cumsum(actors) - 1, parts.NOBODY)
    each = np.repeat(np.arange(len(sites)), [len(site.prop.parts) for site in sites])
    table = parts.join([site.prop.parts for site in sites])
    table[:, _LENGTH_COLUMNS] *= np.array([site.scale for site in sites], np.float32)[each, None]
    x, y, yaw = boxes[each, :3].T
    table = parts.place_each(table, x, y, yaw, owners[each])
    paved, bays = (np.array(some).reshape(-1, 5) for some in (proposals.paved, proposals.bays))
    return Street(
        table, boxes[actors], labels[actors], np.concatenate([paved, bays]), passers_by, bays
    )
