"""Night, rain and fog in the town's camera."""

import numpy as np
import pytest

from interp_e2e_driving.environments.driving.weather import WEATHERS, weather_names
from interp_e2e_driving.environments.driving.world import Weather
from interp_e2e_driving.environments.town.sensors import TownSensors
from interp_e2e_driving.utils.errors import UserError
from tests.sensors.scenes import LORRY, SALOON, SIGNALS, crossroads, pixel, scene

NIGHT = Weather(sun_altitude_angle=-30.0)


@pytest.fixture(scope="module")
def sensors():
    return TownSensors(crossroads(), SIGNALS, 256, 0.1, weathers=("day", "night"))


def picture(sensors, weather, step=0, **what):
    sensors.reset(0)
    sensors.set_weather(weather)
    return sensors.camera(scene(**what), step).astype(int)


def test_each_episode_draws_from_the_list_and_the_lidar_does_not_notice(sensors):
    skies = []
    for seed in (*range(8), 0):
        sensors.reset(seed)
        skies.append(sensors.camera(scene(), 0)[:20, 120:136].mean())
    assert min(skies) < 40 and max(skies) > 100 and skies[-1] == skies[0]
    before = sensors.lidar(scene(), 0)
    sensors.set_weather(WEATHERS["foggy_night"])
    np.testing.assert_array_equal(sensors.lidar(scene(), 0), before)


def test_the_night_is_dark_but_for_the_head_lamps(sensors):
    day, night = picture(sensors, Weather()), picture(sensors, NIGHT)
    assert night[:128].mean() < 0.3 * day[:128].mean()
    assert pixel(night, 10.0, 0.0).sum() > 0.7 * pixel(day, 10.0, 0.0).sum()
    assert pixel(night, 3.5, 3.0).sum() < 0.6 * pixel(day, 3.5, 3.0).sum()


def test_vehicles_lamps_shine_at_night(sensors):
    empty = picture(sensors, NIGHT)
    oncoming = picture(sensors, NIGHT, vehicles=[(-40.0, -1.75, np.pi, SALOON)]) - empty
    leaving = picture(sensors, NIGHT, vehicles=[(-40.0, -1.75, 0.0, SALOON)]) - empty
    assert (oncoming.min(axis=-1) > 170).any()
    assert (leaving[..., 0] - leaving[..., 1] > 130).any()


@pytest.mark.parametrize("weather", sorted(WEATHERS.keys() - {"day"}))
@pytest.mark.parametrize("x, levels", [(-18, 80), (-38, 60)])
def test_a_signal_can_be_read_in_time_to_stop_in_any_weather(sensors, weather, x, levels):
    red, green = (picture(sensors, WEATHERS[weather], ego=(x, 1.75, 0), signal=n) for n in (0, 2))
    assert (red - green)[..., 0].max() > levels and (green - red)[..., 1].max() > levels


def test_fog_hides_what_is_far_but_not_before_it_starts(sensors):
    def contrast(ahead, **fog):
        weather, lorry = Weather(cloudiness=100, **fog), (ahead - 60, 1.75, 0.0, LORRY)
        return abs(picture(sensors, weather, vehicles=[lorry]) - picture(sensors, weather)).max()

    assert contrast(50, fog_density=100) < 5 < 50 < contrast(10, fog_density=100)
    assert contrast(50, fog_density=100, fog_distance=60) > 50


def test_rain_falls_and_wets_the_road(sensors):
    dry, wet = (picture(sensors, Weather(100, wetness=wetness)) for wetness in (0, 100))
    assert pixel(wet, 3.0, 0.0).sum() < 0.9 * pixel(dry, 3.0, 0.0).sum()
    first, second = (picture(sensors, WEATHERS["rain"], step) for step in range(2))
    assert (abs(first - second) > 12).mean() > 0.01
    assert abs(wet - picture(sensors, Weather(100, wetness=100), 1)).max() < 12


def test_the_setting_is_a_name_a_list_or_random():
    assert weather_names(None) == ("day",)
    assert weather_names("fog") == ("fog",)
    assert weather_names(["day", "day", "rain"]) == ("day", "day", "rain")
    assert set(weather_names("random")) == set(WEATHERS)


@pytest.mark.parametrize(
    "setting, message",
    [("nigth", "Did you mean 'night'"), ([], "at least one"), (3, "list"), ([None], "Each entry")],
)
def test_a_wrong_weather_is_refused(setting, message):
    with pytest.raises(UserError, match=message):
        weather_names(setting)
