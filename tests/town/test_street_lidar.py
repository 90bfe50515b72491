"""The streets' ray caster, ground and lidars, and their way into the observations."""

import dataclasses
import functools
import json

import numpy as np
import pytest

from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving import keys, labels, rig
from interp_e2e_driving.environments.driving.lidar_patterns import PATTERNS, USUAL_MIX
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Lane, RoadNetwork
from interp_e2e_driving.environments.town.bicycle import Bicycle
from interp_e2e_driving.environments.town.env import make
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.streets import caster, scanner
from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.episode import StreetEpisode
from interp_e2e_driving.environments.town.streets.street import FIRST_STANDING_ID, Street
from interp_e2e_driving.environments.town.streets.terrain import Relief, Terrain
from interp_e2e_driving.tools.benchmarks import scans
from interp_e2e_driving.utils import boxes
from interp_e2e_driving.utils.errors import UserError

NO_BOXES = np.zeros((0, 5))
FLAT = Relief()
MOUNT = rig.Mount(z=1.8)
RAYS = scanner.make_rays(np.linspace(-24, 8, 32), 720, np.linspace(0.01, 0.99, 32))


def rng(seed=0):
    return np.random.default_rng(seed)


def directions(rays=RAYS):
    return np.stack(np.broadcast_arrays(rays.x, rays.y, rays.z[:, None]), axis=-1)


def cast(parts, mount=MOUNT, footing=(0.0, 0.0, 0.0)):
    image = caster.blank_image(RAYS)
    caster.cast(image, RAYS, mount.matrix, parts, np.tile(footing, (len(parts), 1)), rng())
    return image


@functools.cache
def layout():
    """A road along x, 8 m wide, with a pavement from y = 4 to 6."""
    road = Lane(np.array([[-300.0, 0], [300, 0]]), 8.0)
    pavement = Lane(np.array([[-300.0, 5], [300, 5]]), 2.0, "pavement")
    return Layout(RoadNetwork("straight", (road, pavement)))


def terrain(relief=FLAT, paved=NO_BOXES, bays=NO_BOXES):
    ground = Terrain(layout(), paved, bays, relief, 40.0, rng())
    ground.follow(0.0, 0.0, 0.0)
    return ground


def perfect_scanner(mount=MOUNT, **faults):
    errors, blocked = np.zeros((len(RAYS.z), 3), np.float32), np.zeros(0, np.int64)
    return scanner.Scanner("test", mount, MOUNT, RAYS, scanner.Faults(**faults), errors, blocked)


def episode(parts, actors=NO_BOXES, relief=FLAT, mount=MOUNT):
    street = Street(p.join(parts), np.array(actors), np.zeros(len(actors), int), NO_BOXES)
    return StreetEpisode(street, terrain(relief), perfect_scanner(mount))


def outside(part, places, rise):
    """Above 0 outside a part, by its definition, and below 0 inside. Roughly in metres."""
    places = places.copy()
    places[..., 2] -= (places[..., :2] - part[[p.FOOT_X, p.FOOT_Y]]) @ rise
    yaw, pitch, roll = np.degrees(part[p.YAW : p.ROLL + 1]).tolist()
    turn = rig.Mount(roll_deg=roll, pitch_deg=pitch, yaw_deg=yaw).matrix[:3, :3]
    x, y, z = np.moveaxis((places - part[p.X : p.Z + 1]) @ turn, -1, 0)
    a, b, c = part[p.HALF_X : p.HALF_Z + 1]
    if part[p.KIND] == p.ELLIPSOID:
        return (np.sqrt((x / a) ** 2 + (y / b) ** 2 + (z / c) ** 2) - 1) * min(a, b, c)
    if part[p.KIND] == p.ROD:
        return np.maximum(np.abs(x) - a, np.hypot(y, z) - b)
    up, radius = (z + c) / (2 * c), part[p.CORNER]
    end = np.maximum(x + part[p.RAKE_FRONT] * up, part[p.RAKE_BACK] * up - x) - a
    side = np.abs(y) + part[p.RAKE_SIDE] * up - b
    around = np.hypot(np.maximum(end + radius, 0), np.maximum(side + radius, 0)) - radius
    upright = np.where(around > 1e-9 - radius, around, np.maximum(end, side))
    bevel = np.maximum(end, side) + z - c + part[p.BEVEL]
    return np.maximum.reduce([upright, np.abs(z) - c, bevel])


@pytest.mark.parametrize("seed", range(12))
def test_rays_end_on_a_part_and_none_goes_through(seed):
    draw = rng(seed).uniform
    azimuth = 0.0 if seed < 3 else draw(0, 7)  # the first lie across the first column
    x, y = draw(4, 8) * np.array([np.cos(azimuth), np.sin(azimuth)])
    turn = dict(zip(("yaw", "pitch", "roll"), draw(-0.5, 0.5, 3) * (6, 1, 1), strict=True))
    rakes = {name: draw(-0.3, 0.5) for name in ("rake_front", "rake_back", "rake_side")}
    part = (
        p.box(x, y, 0.2, 1.7, 2.2, 0.9, **turn, **rakes, corner=0.3, bevel=0.2),
        p.ellipsoid(x, y, 1.0, *draw(0.5, 2.0, 3), **turn),
        p.rod((x, y, 0.3), (x + draw(-3, 3), y + draw(-3, 3), 2.0), 0.4),
    )[seed % 3]
    mount = rig.Mount(0.3, -0.2, 1.8, *draw(-8, 8, 2), 0.0 if seed < 3 else draw(-180, 180))
    rise = draw(-0.1, 0.1, 2)
    depth = cast(part, mount, (0.0, *rise)).depth
    ways, origin = directions() @ mount.matrix[:3, :3].T, mount.matrix[:3, 3]
    hit = depth < 100
    assert hit.sum() > 40
    assert np.abs(outside(part[0], origin + depth[hit][:, None] * ways[hit], rise)).max() < 0.015
    near = ways @ (x, y, 0) > 0.5 * np.hypot(x, y)
    passed = np.minimum(depth[near], 12.0)[:, None] * np.linspace(0.1, 0.99, 30)
    assert outside(part[0], origin + passed[..., None] * ways[near][:, None], rise).min() > -0.005


def test_parts_around_over_and_beside_the_sensor_are_found_all_round():
    assert (cast(p.box(0.2, 0, 0.5, 1.0, 50, 50)).part == 0)[RAYS.z < -0.05].all()
    assert (cast(p.box(0, 0, 2.5, 3.0, 50, 50)).part == 0)[RAYS.z > 0.05].all()
    wall = cast(p.box(20, 2.5, -20, 20, 60, 0.5)).depth
    aside = RAYS.y > 0.2
    np.testing.assert_allclose(wall[aside], 2 / RAYS.y[aside], rtol=1e-4)
    assert (wall[RAYS.y < 0] == caster.FAR).all()


def test_glass_and_foliage_let_their_share_of_the_rays_through():
    ahead, wall = directions()[..., 0] > 0.95, p.box(12, 0, -9, 9, 0.1, 9)
    glass = cast(p.join([wall, p.box(5, 0, -9, 9, 0.01, 9, p.Material(passes=0.7))]))
    assert (glass.part[ahead] == 0).mean() == pytest.approx(0.7, abs=0.04)
    hedge = cast(p.join([wall, p.box(5, 0, -9, 9, 0.5, 9, p.Material(density=1.0))]))
    assert (hedge.part[ahead] == 0).mean() == pytest.approx(np.exp(-1.02), abs=0.04)
    inside = (hedge.depth * RAYS.x)[ahead & (hedge.part == 1)]
    assert 4.5 <= inside.min() < 4.55 < 5.4 < inside.max() <= 5.5


def test_dark_paint_loses_returns_and_more_of_them_far_away():
    ground, lidar = terrain(), perfect_scanner(dark_range_m=90.0)

    def kept(reflectance, distance):
        wall = p.place(p.box(0, 0, 0, 9, 0.1, 9, p.Material(reflectance)), distance, 0, owner=1)
        seen = lidar.scan(MOUNT.matrix, ground, wall, rng()).owners == 1
        rays = ground.range_image(RAYS, MOUNT.matrix, rng()).depth > cast(wall).depth + 1e-3
        return seen.sum() / rays.sum()

    assert kept(0.6, 35) > 0.98 > kept(0.02, 8) > kept(0.02, 35) + 0.2


def test_the_ground_has_a_camber_and_kerbs_and_paved_places_stay_flat():
    relief = Relief(camber=0.02, kerb=0.12, bank=1.5, ditch=0.5)
    ground = terrain(relief, np.array([[0, 14, 0, 9, 8.0]]), np.array([[0, -5, 0, 9, 1.5]]))
    z = ground.footing(np.array([[0, 0], [0, 3.5], [0, 5], [0, 18], [0, -6.0]]))[:, 0]
    np.testing.assert_allclose(z, [0.07, 0.01, 0.12, 0.12, 0.01], atol=0.008)
    beside = ground.footing(np.column_stack([np.arange(-30.0, 30), np.full(60, -20)]))[:, 0]
    assert np.ptp(beside) > 0.5


def test_rays_end_on_uneven_ground_which_stays_as_the_ego_moves_on():
    ground = terrain(Relief(slope=0.05, camber=0.02, lumps=0.05, bank=0.6))
    pose = rig.Mount(1, 1, ground.footing(np.ones((1, 2)))[0, 0] + 1.8, 3, -4, 50).matrix
    depth = ground.range_image(RAYS, pose, rng()).depth
    hits = rig.transform(pose, depth[depth < 30, None] * directions()[depth < 30])
    z = ground.footing(hits[:, :2])[:, 0]
    assert len(hits) > 10_000
    assert np.ptp(z) > 1
    assert np.percentile(np.abs(hits[:, 2] - z), 99) < 0.03
    ground.follow(-12.0, 0.0, 2.0)
    near = np.hypot(hits[:, 0], hits[:, 1]) < 25
    np.testing.assert_allclose(ground.footing(hits[near, :2])[:, 0], z[near], atol=0.01)


def test_points_stay_in_their_labels_on_a_slope_with_a_tilted_lidar_that_brakes():
    cars = np.array([[24, -2, 0.3, 2.2, 0.9], [-15, 2, 2.0, 2.2, 0.9]])
    ids = FIRST_STANDING_ID + np.arange(2)
    shapes = p.place(p.box(0, 0, 0.3, 1.5, 2.2, 0.9), *cars[:, :3].T, ids)
    tilted = rig.Mount(z=1.8, roll_deg=3, pitch_deg=-2)
    street, ego = episode([shapes], cars, Relief(slope=0.04), tilted), Bicycle(1.0, 0.5, 0.4, 8.0)
    sweep = street.sweep(ego, np.array([-6.0, 2.0]), p.join([]), rng())
    for car, own in zip(boxes.to_ego_frame(cars, ego.box), ids, strict=True):
        on_it = sweep.points[sweep.owners == own]
        assert len(on_it) > 15
        assert (np.abs(boxes.points_to_ego_frame(on_it[:, :2], car)) < car[3:] + 0.005).all()
        assert 0.1 < on_it[:, 2].min() < on_it[:, 2].max() < 1.7
    assert np.percentile(np.abs(sweep.points[sweep.owners == p.NOBODY, 2]), 95) < 0.1


def test_the_ego_dips_as_it_brakes_and_leans_out_of_a_turn():
    street, ego = episode([]), Bicycle(0.0, 0.0, 0.0)

    def furthest(sway):
        x, y, _ = street.sweep(ego, np.array(sway), p.join([]), rng()).points.T
        return x[(np.abs(y) < 0.5) & (x > 0)].min(), y[(np.abs(x) < 0.5) & (y > 0)].min()

    ahead, right = furthest((0.0, 0.0))
    assert furthest((-8.0, 0.0))[0] < ahead - 0.2
    assert furthest((0.0, 5.0))[1] > right + 0.2


def test_a_tree_over_a_hidden_car_adds_no_hits():
    car = np.array([[15, 0, 0, 2.2, 0.9]])
    shape = p.place(p.box(0, 0, 0.3, 1.4, 2.2, 0.9), 15, 0, 0, FIRST_STANDING_ID)
    wall, crown = p.box(10, 0, 0, 1.75, 0.1, 3), p.ellipsoid(14, 0, 3, 2, 2, 1, p.LEAVES)
    ids, still = np.array([FIRST_STANDING_ID]), (Bicycle(0.0, 0.0, 0.0), np.zeros(2), p.join([]))
    hidden = episode([shape, wall, crown], car).sweep(*still, rng())
    assert labels.lidar_hits(car, hidden.points)[0] > 10
    assert hidden.hits(ids) == [0]
    assert episode([shape, crown], car).sweep(*still, rng()).hits(ids)[0] > 30


def test_the_ego_hits_walls_and_poles_but_not_leaves_kerbstones_or_what_is_overhead():
    box = Bicycle(0.0, 0.0, 0.0).box
    assert episode([p.box(3, 0, 0, 1, 0.6, 2)]).touches(box)
    assert episode([p.rod((0, 1.1, 0), (0, 1.1, 4), 0.1)]).touches(box)
    assert not episode([p.rod((0, 1.2, 0), (0, 1.2, 4), 0.1)]).touches(box)
    harmless = [p.ellipsoid(0, 0, 1, 1, 1, 1, p.LEAVES), p.box(0, 0, (0, 3), (0.1, 4), 1, 1)]
    assert not episode(harmless).touches(box)


def test_lidars_are_drawn_by_their_weights_with_their_own_beams():
    beams = {name: len(pattern.elevations_deg) for name, pattern in PATTERNS.items()}
    assert list(beams.values()) == [64, 32, 16, 32, 64, 128, 40, 64]
    assert {name for name, _ in USUAL_MIX} == set(PATTERNS)
    mix = (("vlp16", 3.0), ("ouster128", 0.0), ("pandar40", 1.0))
    drawn = [scanner.draw_scanner(mix, rng(seed)) for seed in range(80)]
    assert 50 < sum(each.name == "vlp16" for each in drawn) < 70
    for each in drawn:
        assert each.name != "ouster128"
        assert 0.75 * beams[each.name] <= len(each.rays.z) <= beams[each.name]
        assert (np.diff(each.rays.z) >= 0).all()
        assert 1.5 <= each.mount.z <= 2.3
        assert len(each.blocked) < 0.2 * each.rays.x.size
    assert any(len(each.rays.z) < beams[each.name] for each in drawn)


@pytest.mark.parametrize("given", ["vlp16", ["vlp16"], {"vlp16": 1}, [("vlp16", 1)]])
def test_the_choice_of_lidars_survives_json(given):
    settings = DrivingSettings(streets=True, lidars=given)
    assert settings.lidars == (("vlp16", 1.0),)
    assert DrivingSettings(**json.loads(json.dumps(dataclasses.asdict(settings)))) == settings


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"lidars": ["hdl64"]}, "hdl64e"),
        ({"lidars": []}, "at least one entry"),
        ({"lidars": [64]}, "must list names"),
        ({"lidars": {"vlp16": -1}}, "weight of vlp16"),
        ({"lidars": {"vlp16": 0}}, "Every weight"),
        ({"lidars": "vlp16", "streets": False}, "Set streets=True"),
        ({"lidars": "vlp16", "rig": {"lidar": {"channels": 8}}}, "Leave one out"),
        ({"streets": "yes"}, "True or False"),
    ],
)
def test_bad_settings_are_named(given, message):
    with pytest.raises(UserError, match=message):
        DrivingSettings(**{"streets": True} | given)


def test_a_rigs_lidar_is_used_as_it_is_within_a_limit_and_carla_has_no_streets():
    own = scanner.rig_scanner(rig.Lidar(channels=8, rays_per_second=8000, range_m=12.0), 0.1)
    seen = own.scan(own.mount.matrix, terrain(), p.join([]), rng()).points
    assert own.rays.x.shape == (8, 100)
    assert 5 < np.linalg.norm(seen, axis=1).max() < 12.1
    with pytest.raises(UserError, match="at most 262144 rays"):
        scanner.rig_scanner(rig.Lidar(rays_per_second=5_000_000), 0.1)
    with pytest.raises(UserError, match="town-v0"):
        CarlaSettings(streets=True)


def test_the_town_labels_what_stands_and_repeats_an_episode_from_its_seed():
    channels = [keys.HEIGHTS, keys.OBJECTS, keys.LABELLED, "lidar"]
    window = {"obs_range": 64.0, "d_behind": 32.0, "obs_channels": channels}
    with make(streets=True, number_of_vehicles=8, max_time_episode=2, **window) as env:

        def drive(seed):
            env.reset(seed=seed)
            return env.step(np.array([3.0, 0.0], np.float32))[0]

        first, other, again = drive(3), drive(4), drive(3)
        points = env.world.lidar()
    for key in channels:
        np.testing.assert_array_equal(first[key], again[key])
    assert (first[keys.HEIGHTS] != other[keys.HEIGHTS]).any()
    rows = first[keys.OBJECTS][first[keys.OBJECTS][:, keys.VEHICLE_PRESENT] > 0]
    standing = rows[rows[:, keys.VEHICLE_ID] >= FIRST_STANDING_ID]
    assert len(np.unique(rows[:, keys.VEHICLE_ID])) == len(rows)
    assert not standing[:, keys.VEHICLE_VELOCITY].any()
    hits = standing[:, keys.VEHICLE_LIDAR_HITS]
    in_boxes = labels.lidar_hits(standing[:, keys.VEHICLE_BOX], points)
    assert hits.sum() > 100
    assert in_boxes.sum() > 0.8 * hits.sum()
    figures = scans.statistics([first])
    near = rows[np.hypot(*rows[:, keys.VEHICLE_BOX][:, :2].T) < 30]
    assert sum(figures[name]["in_a_frame"] for name in keys.CLASSES) == len(near)
    assert scans.draw({"town": [first]}).axes
