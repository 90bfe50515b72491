"""The names by which the town's settings ask for a weather."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from interp_e2e_driving.environments.driving.world import Weather
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import unknown_name

_RAIN = Weather(100, precipitation=100, precipitation_deposits=80, wetness=100, wind_intensity=50)
_FOG = Weather(100, wetness=20, fog_density=75)
# Each at its worst. "day" is the town's usual daylight, which has draws of its own.
WEATHERS: dict[str, Weather | None] = {
    "day": None,
    "dusk": Weather(20, sun_altitude_angle=1.0),
    "night": Weather(20, sun_altitude_angle=-45.0),
    "rain": _RAIN,
    "fog": _FOG,
    "rainy_night": dataclasses.replace(_RAIN, sun_altitude_angle=-45.0),
    "foggy_night": dataclasses.replace(_FOG, sun_altitude_angle=-45.0),
}
_MILDEST = 0.6  # an episode has from this share of its weather's rain and fog to all of it


def weather_names(setting: str | Sequence[str] | None) -> tuple[str, ...]:
    """The names that the town's `weather` setting draws from."""
    if setting is None:
        return ("day",)
    if setting == "random":
        return tuple(WEATHERS)
    entries = (setting,) if isinstance(setting, str) else checks.items("weather", setting)
    names = tuple(checks.text("Each entry of weather", entry) for entry in entries)
    for name in names:
        if name not in WEATHERS:
            raise unknown_name("weather", name, WEATHERS)
    return names


def draw_weather(names: Sequence[str], rng: np.random.Generator) -> Weather | None:
    """An episode's weather, or None for the usual daylight."""
    worst = WEATHERS[names[int(rng.integers(len(names)))]]
    if worst is None:
        return None
    share = rng.uniform(_MILDEST, 1.0)
    return dataclasses.replace(
        worst,
        precipitation=share * worst.precipitation,
        fog_density=share * worst.fog_density,
        sun_azimuth_angle=rng.uniform(0.0, 360.0),
    )
