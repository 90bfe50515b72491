"""The shapes and sizes of vehicles and people."""

import numpy as np
import pytest

from interp_e2e_driving.environments.town.scene import CYCLIST
from interp_e2e_driving.environments.town.streets import caster, people, sizes
from interp_e2e_driving.environments.town.streets import parts as p
from interp_e2e_driving.environments.town.streets.moving import MovingFigures
from interp_e2e_driving.environments.town.streets.scanner import make_rays
from interp_e2e_driving.environments.town.streets.vehicles import vehicle
from tests.sensors.scenes import SALOON, scene

RAYS = make_rays(np.linspace(-25, 35, 90), 1500, np.full(90, 0.5))


def fleet(count, **options):
    rng = np.random.default_rng(0)
    return [sizes.draw_vehicle_size(rng, **options) for _ in range(count)]


def surface(parts, *sensors):
    """Where rays from these places end on the parts, and how strongly they return."""
    points, strengths, shape = [], [], RAYS.x.shape
    for sensor in sensors:
        blank = (np.full(shape, caster.FAR), np.zeros(shape, "f4"), np.full(shape, -1, "i4"))
        image, pose = caster.RangeImage(*blank), np.eye(4)
        pose[:3, 3] = sensor
        caster.cast(image, RAYS, pose, parts, np.zeros((len(parts), 3)), np.random.default_rng(0))
        beam, column = at = np.nonzero(image.part >= 0)
        rays = np.column_stack([RAYS.x[beam, column], RAYS.y[beam, column], RAYS.z[beam]])
        points.append(sensor + rays * image.depth[at][:, None])
        strengths.append(image.strength[at])
    return np.concatenate(points), np.concatenate(strengths)


@pytest.mark.parametrize("large_share, mean", [(0, (4.05, 1.67, 1.51)), (1, (4.75, 1.9, 1.65))])
def test_cars_have_the_sizes_of_their_fleet(large_share, mean):
    others = ("van", "bus", "box lorry", "flat lorry")
    cars = np.array([s[:3] for s in fleet(1500, large_share=large_share) if s.body not in others])
    np.testing.assert_allclose(cars.mean(axis=0), mean, rtol=0.025)
    assert np.corrcoef(cars[:, 0], cars[:, 1])[0, 1] > 0.6


@pytest.mark.parametrize("longest", [0.0, 3.0, 4.2, 6.0])
def test_a_vehicle_fits_the_room_that_it_is_drawn_for(longest):
    lengths = [size.length for size in fleet(200, longest=longest)]
    assert longest - 0.5 < max(lengths) <= max(longest, sizes.SHORTEST_M)


@pytest.mark.parametrize(
    "length, width, body", [(2.7, 1.5, "city"), (12.0, 2.5, "bus"), (30.0, 2.5, "box lorry")]
)
def test_a_footprint_gets_a_body_that_suits_it(length, width, body):
    size = sizes.size_of_footprint(np.random.default_rng(0), length, width)
    assert (size.length, size.width, size.body) == (length, width, body)


@pytest.mark.parametrize("body", sizes.BODIES)
def test_a_body_fills_its_label_and_stays_inside(body):
    rng = np.random.default_rng(1)
    for size in [size for size in fleet(800) if size.body == body][:3]:
        sensors = [(side * (size.length / 2 + 4), side * 5.0, 1.5) for side in (-1, 1)]
        points, _ = surface(vehicle(rng, size), *sensors)
        under_mirrors = points[points[:, 2] < 0.75]
        for ends in (-points.min(axis=0), points.max(axis=0)):
            assert 0.9 * size.length / 2 < ends[0] < size.length / 2 + 0.15
        for ends in (-under_mirrors.min(axis=0), under_mirrors.max(axis=0)):
            assert 0.9 * size.width / 2 < ends[1] < size.width / 2 + 0.15
        assert size.height - 0.25 < points[:, 2].max() < size.height + 0.45


def test_no_part_is_inside_out():
    rng = np.random.default_rng(2)
    tables = [vehicle(rng, size, occupied=True) for size in fleet(400)]
    for _ in range(100):
        tables += [
            people.pedestrian(rng, *sizes.draw_pedestrian_size(rng), rng.uniform(0, 7)),
            people.cyclist(rng, *sizes.draw_cyclist_size(rng), rng.uniform(0, 7)),
            people.parked_bicycle(rng),
            people.parked_scooter(rng),
        ]
    parts = p.join(tables)
    assert np.isfinite(parts).all()
    assert (parts[:, p.HALF_X : p.HALF_Z + 1] > 0).all()
    assert (parts[:, p.RAKE_FRONT] + parts[:, p.RAKE_BACK] < 2 * parts[:, p.HALF_X]).all()


def test_rays_pass_the_windows_and_dark_paint_is_faint():
    rng, size, paints = np.random.default_rng(3), sizes.Size(4.4, 1.7, 1.5, "estate"), []
    for _ in range(25):
        points, strengths = surface(vehicle(rng, size), (0.0, 5.0, 1.2))
        assert (points[points[:, 2] > 1.0, 1] < 0).sum() > 20
        paints.append(np.median(strengths[abs(points[:, 2] - 0.8) < 0.05]))
    assert min(paints) < 0.03 and max(paints) > 0.3


def test_a_walker_strides_within_the_box_and_stands_with_feet_together():
    person = people.Pedestrian(np.random.default_rng(0), 0.9, 1.8 * sizes.PERSON_WIDTH)
    striding, standing = (surface(person.at(phase), (0, 4, 1))[0] for phase in (np.pi / 2, None))
    assert np.ptp(striding[striding[:, 2] < 0.15, 0]) == pytest.approx(0.95, abs=0.12)
    assert np.ptp(standing[standing[:, 2] < 0.15, 0]) < 0.45
    assert standing[:, 2].max() == pytest.approx(1.8, abs=0.06)


def test_only_a_ridden_bicycle_is_as_tall_as_a_person():
    rng = np.random.default_rng(0)
    for _ in range(5):
        ridden = surface(people.cyclist(rng, 1.76, 0.6), (0, 4, 1))[0]
        assert np.ptp(ridden[:, 0]) == pytest.approx(1.76, abs=0.15)
        assert 1.35 < ridden[:, 2].max() < 1.95
        assert surface(people.parked_bicycle(rng), (0, 4, 1))[0][:, 2].max() < 1.3


def test_traffic_keeps_its_shapes_whenever_it_is_first_seen():
    vehicles = [(10.0, 0.0, 0.3, SALOON), (40.0, 0.0, 0.0, CYCLIST)]
    busy = scene((0.0, 0.0, 0.0), vehicles, walkers=[(5.0, 4.0)])
    early, late = (MovingFigures(np.random.default_rng(0)) for _ in range(2))
    assert set(early.parts(busy, 0.0, 8.0)[:, p.OWNER]) == {0, 1000}
    parts = late.parts(busy, 1.0, 50.0)
    np.testing.assert_array_equal(early.parts(busy, 1.0, 50.0), parts)
    assert abs(parts[parts[:, p.OWNER] == 1, p.X] - 40).max() < 0.9
    assert late.parts(scene(), 0.0, 50.0).shape == (0, p.COLUMNS)


def test_only_those_who_move_move_their_legs():
    busy, figures = scene(walkers=[(-55.0, 4.0)]), MovingFigures(np.random.default_rng(0))
    np.testing.assert_array_equal(figures.parts(busy, 0.0, 50.0), figures.parts(busy, 0.3, 50.0))
    busy.walkers.velocities[0] = (1.3, 0.0)
    assert (figures.parts(busy, 0.0, 50.0) != figures.parts(busy, 0.3, 50.0)).any()
