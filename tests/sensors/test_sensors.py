"""What the camera and the lidar show."""

import numpy as np
import pytest
import zstandard

from interp_e2e_driving.environments.town.scene import VEHICLE_STYLES
from interp_e2e_driving.environments.town.sensors import TownSensors
from tests.sensors.scenes import FOCAL, LORRY, SALOON, SIGNALS, crossroads, pixel, scene


@pytest.fixture(scope="module")
def built():
    return TownSensors(crossroads(), SIGNALS, 256, 0.1)


@pytest.fixture
def sensors(built):
    built.reset(0)
    return built


def new_points(sensors, busy):
    """The lidar points that the scene's actors add to the empty street."""
    before = set(map(tuple, sensors.lidar(scene(busy.ego_pose), 0)))
    return np.array([p for p in sensors.lidar(busy, 0) if tuple(p) not in before]).reshape(-1, 3)


@pytest.mark.parametrize("yaw", [0.0, 0.9, -2.6])
@pytest.mark.parametrize("right", [-3.0, 3.0])
def test_both_sensors_see_a_car_on_its_side(sensors, yaw, right):
    place = complex(5.0, right) * np.exp(1j * yaw)
    busy = scene((0.0, 0.0, yaw), [(place.real, place.imag, yaw, SALOON)])
    points = new_points(sensors, busy)
    assert len(points) > 50
    assert (abs(points[:, :2] - (5.0, right)) < (2.35 + 0.1, 0.925 + 0.1)).all()

    changed = (sensors.camera(busy, 0) != sensors.camera(scene(busy.ego_pose), 0)).any(axis=-1)
    row = int(256 * (0.5 + FOCAL * 0.85 / 6.55))
    columns = np.flatnonzero(changed[: row + 1].any(axis=0))
    assert changed[row, int(256 * (0.5 + FOCAL * np.sign(right) * 2.1 / 5.0))]
    assert np.sign(np.median(columns) - 128) == np.sign(right)


@pytest.mark.parametrize("style", range(len(VEHICLE_STYLES)))
def test_a_vehicle_fills_its_box(sensors, style):
    _, length, width, height = VEHICLE_STYLES[style]
    points = new_points(sensors, scene((0.0, 0.0, 0.0), [(6.0, 0.0, np.pi / 2, style)]))
    assert np.ptp(points[:, 1]) == pytest.approx(length, abs=0.55)
    assert points[:, 0].min() == pytest.approx(6 - width / 2, abs=0.15)
    assert points[:, 2].max() == pytest.approx(height, abs=0.25)


def test_a_lorry_hides_a_walker(sensors):
    lorry, walker = [(-50.0, 1.75, 0.0, LORRY)], [(-45.5, 1.75)]
    assert len(new_points(sensors, scene(walkers=walker))) > 0
    assert (sensors.camera(scene(walkers=walker), 0) != sensors.camera(scene(), 0)).any()
    hidden, alone = scene(vehicles=lorry, walkers=walker), scene(vehicles=lorry)
    np.testing.assert_array_equal(sensors.lidar(hidden, 0), sensors.lidar(alone, 0))
    np.testing.assert_array_equal(sensors.camera(hidden, 0)[:128], sensors.camera(alone, 0)[:128])


@pytest.mark.parametrize("ego", [(-60.0, 1.75, 0.0), (-1.75, -60.0, np.pi / 2)])
def test_the_ground_shows_the_road_where_it_is(sensors, ego):
    image = sensors.camera(scene(ego), 0)
    asphalt, centre_line, pavement = (pixel(image, 4.0, right) for right in (0.0, -1.75, 3.0))
    assert centre_line[0] > centre_line[2] + 50
    assert pavement.sum() > 1.4 * asphalt.sum()
    assert np.ptp(asphalt) < 15


def test_a_crossing_has_stripes(sensors):
    image = sensors.camera(scene((-10.5, 0.0, 0.0)), 0)
    levels = np.array([pixel(image, 4.5, right).mean() for right in np.arange(-3, 3, 0.05)])
    assert np.count_nonzero(np.diff(levels > levels.mean())) == 12


def test_a_waiting_car_sees_its_signal_and_oncoming_cars_do_not(sensors):
    red, amber, green = (
        sensors.camera(scene((-11.0, 1.75, 0.0), signal=state), 0).astype(int) for state in range(3)
    )
    for image, colour in ((red, (1, 0, 0)), (amber, (1, 1, 0)), (green, (0, 1, 0))):
        lamp = (image - np.minimum(np.minimum(red, amber), green)).max(axis=-1) > 150
        assert tuple(image[lamp].mean(axis=0) > 200) == colour
        assert (np.nonzero(lamp)[1] > 128).all()
    behind = [sensors.camera(scene((30.0, -1.75, np.pi), signal=state), 0) for state in (0, 2)]
    np.testing.assert_array_equal(*behind)


@pytest.mark.parametrize("dt", [0.05, 0.1])
def test_a_sweep_has_the_stated_rays_noise_and_losses(dt):
    points = TownSensors(crossroads(), SIGNALS, 64, dt).lidar(scene((0.0, 0.0, 0.0)), 0)
    assert points.dtype == np.float32
    ranges = np.linalg.norm(points - (0, 0, 2.1), axis=1)
    channels = (np.degrees(np.arcsin((points[:, 2] - 2.1) / ranges)) + 30) * 31 / 40
    np.testing.assert_allclose(channels, np.rint(channels), atol=1e-3)
    assert set(np.rint(channels)) == set(range(32))
    assert 40 < ranges.max() <= 50.001
    # The ten lowest channels reach only the junction's asphalt.
    assert 0.95 < np.sum(channels < 9.5) / (56_000 * dt * 10 / 32) < 0.99
    assert ranges[channels < 0.5].mean() == pytest.approx(4.2, abs=0.01)
    assert ranges[channels < 0.5].std() == pytest.approx(0.02, rel=0.25)


def test_the_lidar_sees_low_clutter_in_an_empty_street(sensors):
    for x in (-120.0, -80.0, -40.0, 40.0, 80.0):
        points = sensors.lidar(scene((x, 1.75, 0.0)), 0)
        in_view = (abs(points[:, :2]) < 16).all(axis=1)
        assert np.sum(in_view & (points[:, 2] > 0.25) & (points[:, 2] < 1.5)) > 20


def test_readings_do_not_depend_on_what_was_read_before(sensors):
    busy = scene(vehicles=[(-52.0, 1.75, 0.0, SALOON)])
    fresh = TownSensors(crossroads("another name"), SIGNALS, 256, 0.1)
    fresh.reset(7)
    points, image = fresh.lidar(busy, 3), fresh.camera(busy, 3)
    sensors.camera(scene((120.0, 0.0, 1.0)), 3)
    sensors.reset(7)
    assert (sensors.camera(busy, 2) != image).any()
    assert not np.array_equal(sensors.lidar(busy, 2), points)
    np.testing.assert_array_equal(sensors.camera(busy, 3), image)
    np.testing.assert_array_equal(sensors.lidar(busy, 3), points)


def test_lighting_changes_with_the_episode_and_scenery_does_not(sensors):
    skies, walls = [], []
    for seed in range(6):
        sensors.reset(seed)
        skies.append(sensors.camera(scene(), 0)[0, 128])
        points = sensors.lidar(scene(), 0)
        walls.append(np.histogram(points[points[:, 2] > 0.3, 0], 10, (-50, 50))[0])
    assert np.ptp(skies, axis=0).max() > 30
    assert (np.ptp(walls, axis=0) <= 0.15 * np.max(walls, axis=0) + 3).all()


def test_a_vehicle_keeps_the_colour_of_its_id(sensors):
    car, other = (-54.0, 1.75, 0.0, SALOON), (-90.0, 1.75, 0.0, LORRY)
    colours = [
        pixel(sensors.camera(scene(vehicles=[car], first_id=n), 0), 3.7, 0.0, 0.6) for n in range(8)
    ]
    assert len(np.unique(np.array(colours) // 20, axis=0)) >= 5
    listed_second = sensors.camera(scene(vehicles=[other, car], first_id=2), 0)
    np.testing.assert_array_equal(pixel(listed_second, 3.7, 0.0, 0.6), colours[3])


def test_small_images_tell_places_apart_and_compress():
    sensors = TownSensors(crossroads(), SIGNALS, 64, 0.1)

    def views(seed, shift):
        sensors.reset(seed)
        return [sensors.camera(scene((x + shift, 1.75, 0.0)), 0) for x in range(-140, 140, 20)]

    def features(images):
        upper = np.array(images, float)[:, :34].reshape(len(images), -1)
        upper -= upper.mean(axis=0)
        return upper / np.linalg.norm(upper, axis=1, keepdims=True)

    known = views(0, 0.0)
    assert (known[0].shape, known[0].dtype) == ((64, 64, 3), np.uint8)
    matches = (features(views(1, 1.0)) @ features(known).T).argmax(axis=1)
    assert np.mean(matches == np.arange(len(known))) > 0.9
    assert np.mean([len(zstandard.compress(image.tobytes())) for image in known]) < 8500
