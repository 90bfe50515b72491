"""What stands in the streets: the plan, its props, and the people who pass by."""

import functools
import inspect

import numpy as np
import pytest
import shapely

from interp_e2e_driving.environments.driving.keys import CLASSES
from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.random_routes import RandomRoutes
from interp_e2e_driving.environments.driving.settings import STREET_DISTRICTS, DrivingSettings
from interp_e2e_driving.environments.town.maps import load_map
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.streets import (
    buildings,
    fences,
    furniture,
    greenery,
    parts,
    props,
    stretch,
)
from interp_e2e_driving.environments.town.streets.districts import DISTRICTS
from interp_e2e_driving.environments.town.streets.episode import footprints
from interp_e2e_driving.environments.town.streets.kerbs import Kerb
from interp_e2e_driving.environments.town.streets.passers_by import (
    TRACK_POINTS,
    PasserBy,
    PassersBy,
)
from interp_e2e_driving.environments.town.streets.plan import plan_street
from interp_e2e_driving.environments.town.streets.street import FIRST_STANDING_ID
from interp_e2e_driving.utils import boxes
from interp_e2e_driving.utils.errors import UserError

KINDS = [
    function
    for module in (buildings, fences, furniture, greenery)
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__
    and not name.startswith("_")
    and list(inspect.signature(function).parameters) == ["rng"]
]


@pytest.fixture(autouse=True)
def small_stock(monkeypatch):
    """Building shapes is most of a plan's time."""
    monkeypatch.setattr(stretch, "variant", lambda kind, number: props.variant(kind, number % 8))


@functools.cache
def town_and_routes():
    town = load_map("oldquarter")
    return town, RandomRoutes(LaneGraph(town.network), DrivingSettings())


def plan(seed, route_seed=None, length=60, **settings):
    town, routes = town_and_routes()
    route = routes.plan(np.random.default_rng(seed if route_seed is None else route_seed))
    rng, settings = np.random.default_rng(seed), DrivingSettings(streets=True, **settings)
    return route, plan_street(town, route.poses[0], route.lanes, length, 40, rng, settings)


def passers_by(street, time_s):
    return np.concatenate([group.boxes for group in street.passers_by.at(time_s)])


def reaches_onto(kind, some_boxes):
    layout = Layout(town_and_routes()[0].network)
    tree = shapely.STRtree(layout.surfaces[layout.kinds == kind])
    return tree.query(shapely.polygons(boxes.corners(some_boxes)), "intersects").size > 0


def counts(seeds, **settings):
    """The mean number of each class within 30 m of a place on the route."""
    found = []
    for route, street in (plan(seed, **settings) for seed in seeds):
        walkers, cyclists = street.passers_by.at(3.0)
        groups = [street.boxes[street.classes == index] for index in range(len(CLASSES))]
        groups[CLASSES.index("pedestrian")] = np.vstack([groups[1], walkers.boxes])
        groups[CLASSES.index("cyclist")] = np.vstack([groups[2], cyclists.boxes])
        found.append([(np.hypot(*(g[:, :2] - route.poses[30, :2]).T) < 30).sum() for g in groups])
    return dict(zip(CLASSES, np.mean(found, axis=0), strict=True))


def test_the_seed_alone_decides_the_street():
    first, other, again = (plan(seed, route_seed=0)[1] for seed in (1, 2, 1))
    assert np.array_equal(first.parts, again.parts)
    assert np.array_equal(passers_by(first, 2.0), passers_by(again, 2.0))
    assert not set(first.boxes[:, 0]) & set(other.boxes[:, 0])


@pytest.mark.parametrize("seed, district", list(enumerate(STREET_DISTRICTS)))
def test_nothing_is_on_a_driving_lane_or_in_something_else(seed, district):
    _, street = plan(seed, street_districts=district)
    solids = footprints(street.parts)
    moving = np.concatenate([passers_by(street, time) for time in np.arange(0, 40, 1.3)])
    assert len(solids) > 30 and len(moving)
    assert not reaches_onto("driving", np.concatenate([solids, street.boxes, moving]))
    assert not np.triu(boxes.rotated_iou(street.boxes, street.boxes), 1).any()
    people = passers_by(street, 5.0)
    # The boxes of two who walk abreast touch as they turn round.
    assert np.triu(boxes.rotated_iou(people, people), 1).max() < 0.15
    assert not boxes.rotated_iou(moving, street.boxes).any()
    # The ends of a row of walls may reach a little way into a label.
    inner = np.concatenate([street.boxes, moving]) - (0, 0, 0, 0.21, 0.21)
    assert not boxes.rotated_iou(inner, solids).any()


def test_an_actors_parts_carry_its_id_and_lie_in_its_box():
    _, street = plan(3)
    owned = street.parts[street.parts[:, parts.OWNER] != parts.NOBODY]
    index = owned[:, parts.OWNER].astype(int) - FIRST_STANDING_ID
    assert set(index) == set(range(len(street.boxes)))
    x, y, yaw, half_length, half_width = street.boxes[index].T
    offsets = (owned[:, parts.X] - x + 1j * (owned[:, parts.Y] - y)) * np.exp(-1j * yaw)
    mirror_m = 0.25
    assert (np.abs(offsets.real) < half_length + 0.05).all()
    assert (np.abs(offsets.imag) < half_width + mirror_m).all()


def test_the_streets_are_busy_and_the_settings_say_how_busy():
    usual = counts(range(8))
    assert 8 <= usual["vehicle"] <= 25 and 3 <= usual["pedestrian"] <= 12
    assert 1 <= usual["cyclist"] <= 4
    assert counts(range(4), street_pedestrians=4)["pedestrian"] > 1.8 * usual["pedestrian"]
    for name, emptied in zip(("parking", "pedestrians", "cyclists"), CLASSES, strict=True):
        found = counts(range(3), **{f"street_{name}": 0})
        assert [kind for kind in CLASSES if not found[kind]] == [emptied]
    parks = (plan(0, street_clutter=share, street_districts="park")[1] for share in (0, 2))
    bare, full = ((park.parts[:, parts.OWNER] == parts.NOBODY).sum() for park in parks)
    assert full > 2 * bare


def test_a_long_route_is_furnished_to_its_end():
    route, street = plan(0, length=400)
    places = street.parts[:, parts.X] + 1j * street.parts[:, parts.Y]
    for x, y, _ in route.poses[:401:50]:
        assert (np.abs(places - complex(x, y)) < 25).sum() > 50


def test_the_maps_pavements_stay_clear_for_sumos_walkers():
    assert reaches_onto("pavement", plan(0)[1].boxes)
    _, street = plan(0, number_of_walkers=5)
    assert not reaches_onto("pavement", np.concatenate([footprints(street.parts), street.boxes]))


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_every_kind_gives_sound_and_different_props(kind):
    stock = [props.variant(kind, number) for number in range(8)]
    assert len({prop.parts.tobytes() for prop in stock}) == len(stock)
    for prop in stock:
        assert np.isfinite(prop.parts).all() and prop.label == props.UNLABELLED
        assert (prop.parts[:, parts.HALF_X : parts.HALF_Z + 1] > 0).all()
        assert 0 < prop.half_length < 16 and 0 < prop.half_width < 10


def test_a_passer_by_goes_there_and_back_at_the_labelled_velocity():
    track = (10 * np.exp(1j * np.linspace(0, 1.2, TRACK_POINTS))).tolist()
    people = PassersBy([PasserBy(track, False, 0.4, 0.3, 1.5, 0.7, 2.0, head_start=0.0)])
    states = [people.at(time)[0] for time in np.arange(0, 21.4, 0.05)]
    poses, velocities = (
        np.concatenate(v) for v in zip(*((s.boxes, s.velocities) for s in states), strict=True)
    )
    moved = np.diff(poses[:, :2], axis=0) / 0.05
    assert np.abs(moved - (velocities[1:] + velocities[:-1]) / 2).max() < 0.1
    assert np.hypot(*velocities.T).max() == pytest.approx(1.5)
    assert np.abs(boxes.wrap_angle(np.diff(poses[:, 2]))).max() < 0.1
    assert np.abs(poses[:, 0] + 1j * poses[:, 1] - track[-1]).min() < 1e-6
    assert poses[-1, :2] == pytest.approx((10, 0))


def test_a_row_keeps_its_spacing_on_the_outside_of_a_bend():
    kerb = Kerb(20 * np.exp(-1j * np.arange(20) / 10), spacing=2.0)
    here, there = (kerb.at(along, 5.0)[0] for along in (10.0, kerb.advance(10.0, 5.0, 4.0)))
    assert abs(here) == pytest.approx(25, abs=0.05)
    assert abs(there - here) == pytest.approx(4, abs=0.05)


def test_traffic_starts_near_the_ego(town):
    env = town(town="oldquarter", streets=True, number_of_vehicles=12, obs_channels=["state"])
    env.reset(seed=0)
    scene = env.world.scene
    traffic = scene.vehicles.boxes[scene.vehicles.ids < 1000]
    assert (np.hypot(*(traffic[:, :2] - scene.ego_pose[:2]).T) < 100).sum() >= 10


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"street_parking": 2}, "street_parking changes only the town's streets"),
        ({"streets": True, "street_clutter": -1}, "street_clutter"),
        ({"streets": True, "street_districts": ["suburbs"]}, "suburb'"),
        ({"streets": True, "street_districts": {"park": 0}}, "Every weight"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(UserError, match=message):
        DrivingSettings(**settings)


def test_the_settings_name_every_district():
    assert list(STREET_DISTRICTS) == list(DISTRICTS)
