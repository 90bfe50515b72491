"""What night, rain and fog do to a picture that was shaded as by day."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from interp_e2e_driving.environments.driving.world import Weather
from interp_e2e_driving.environments.town.rendering.lighting import Lighting, daylight
from interp_e2e_driving.environments.town.rendering.materials import (
    GLASS,
    SIGNAL_LAMPS,
    Vector,
    scatter,
    signal_lamp,
    surface_colour,
    surface_normal,
)
from interp_e2e_driving.environments.town.rendering.raycast import GROUND, Fans, into_frame, kernel
from interp_e2e_driving.environments.town.rendering.solids import FACADE, LAMP, SIGNAL, Colour

_TWILIGHT_DEG = (-8.0, 8.0)  # the sun's altitudes between which night turns to day
_NIGHT_LIGHT = np.array([0.07, 0.08, 0.12])  # of moon and town, as a share of the day's
_THICKEST_FOG, _HEAVIEST_RAIN = 0.12, 0.012  # extinction in 1/m; sight ends at 3 over that
_MOST_LIGHTS = 24  # the nearest light the scene; the others are only seen
_HEAD_LAMPS, _STREET_LAMP = 600.0, 45.0  # as bright as the day at the root of this many metres
_HEAD_LAMP_HEIGHT_M, _STREET_LAMP_REACH_M = 0.7, 45.0
# A lamp is far brighter than its colour can say, so it is seen further into fog than a surface.
_LAMP_LEVEL, _LAMP_PIERCING = 2.2, 3.0
_LAMP_TINT, _WINDOW_GLOW, _NO_GLOW = (1.0, 0.9, 0.72), (0.85, 0.68, 0.36), (0.0, 0.0, 0.0)
_LIT_WINDOWS = 0.3
_NIGHT_NOISE = 2.0  # more than by day, in units of the day's
_STREAKS = 160  # in a square picture of the heaviest rain


class Atmosphere(NamedTuple):
    """A weather in the renderer's terms."""

    lighting: Lighting
    darkness: float  # 0 by day and 1 at night
    light: Colour  # what is left of `lighting`
    extinction: float  # 1/m
    clear_m: float  # the air is clear up to here
    wetness: float  # of the road, in 0..1
    rain: float  # in 0..1
    slant: float  # of the rain: sideways over downwards

    @property
    def noise(self) -> float:
        """The sensor's noise over that of the day, since it turns its gain up in the dark."""
        return 1 + _NIGHT_NOISE * self.darkness


def atmosphere_of(weather: Weather) -> Atmosphere:
    """Amounts beyond 0..100 count as those limits."""
    wet = max(weather.wetness, weather.precipitation_deposits, weather.precipitation)
    amounts = (weather.cloudiness, weather.precipitation, weather.fog_density, wet)
    cloud, rain, fog, wet, wind = (
        np.clip((*amounts, weather.wind_intensity), 0, 100) / 100
    ).tolist()
    altitude = weather.sun_altitude_angle
    darkness = float(np.interp(altitude, _TWILIGHT_DEG, (1.0, 0.0)))
    # The sun gives no direction to the light from behind fog, rain or the horizon.
    cloud = max(cloud, rain, fog, float(np.interp(altitude, (-3.0, 0.0), (1.0, 0.0))))
    bearing, elevation = np.radians([weather.sun_azimuth_angle, np.clip(altitude, 8.0, 89.0)])
    red, green, blue = (1 + darkness * (_NIGHT_LIGHT - 1)).tolist()
    return Atmosphere(
        daylight(float(bearing), float(elevation), cloud, 1.0 - 0.3 * rain),
        darkness,
        (red, green, blue),
        _THICKEST_FOG * fog**1.5 + _HEAVIEST_RAIN * rain,
        max(float(weather.fog_distance), 0.0),
        wet,
        rain,
        0.5 * wind,
    )


def lights(solids: np.ndarray, driven: np.ndarray, x: float, y: float) -> np.ndarray:
    """The lights nearest a place, (N, 5): x, y, z, and the heading as a vector.

    `driven` (M, 5) are the boxes of the vehicles whose lamps are on. A street lamp has no heading.
    """
    heading = np.column_stack([np.cos(driven[:, 2]), np.sin(driven[:, 2])])
    noses = driven[:, :2] + heading * driven[:, 3:4]
    lamps = solids[solids["material"] == LAMP]
    every = np.concatenate(
        [
            np.column_stack([noses, np.full(len(driven), _HEAD_LAMP_HEIGHT_M), heading]),
            np.column_stack([lamps["x"], lamps["y"], lamps["bottom"], np.zeros((len(lamps), 2))]),
        ]
    )
    return every[np.argsort(np.hypot(every[:, 0] - x, every[:, 1] - y))[:_MOST_LIGHTS]]


def add_glare_and_rain(
    colours: np.ndarray, air: Atmosphere, rng: np.random.Generator
) -> np.ndarray:
    """Halos around lamps, and falling drops. `colours` go by column, then upwards."""
    columns, rows, _ = colours.shape
    if air.darkness > 0:
        spread = columns * (0.006 + 0.012 * min(air.extinction / _THICKEST_FOG + air.rain / 2, 1.0))
        colours = colours + air.darkness * cv2.GaussianBlur(
            np.maximum(colours - 1, 0), (0, 0), spread
        )
    if air.rain > 0:
        count = round(_STREAKS * air.rain * min(columns / rows, 4.0))
        starts = rng.random((count, 2)) * (rows, columns)
        ends = starts + rows * rng.uniform(0.02, 0.09, (count, 1)) * (1.0, air.slant)
        streaks = np.zeros((columns, rows), np.uint8)
        lines = list(np.stack([starts, ends], axis=1).astype(np.int32))
        cv2.polylines(streaks, lines, False, 255, max(columns // 600, 1), cv2.LINE_AA)
        share = streaks[..., None] * np.float32(0.25 / 255)
        colours = colours + share * (np.float32(0.85 - 0.5 * air.darkness) - colours)
    return colours


@kernel
def relight(
    colours: np.ndarray,
    depth: np.ndarray,
    hit: np.ndarray,
    solids: np.ndarray,
    pose: Vector,
    fans: Fans,
    air: Atmosphere,
    lights: np.ndarray,
    signal_states: np.ndarray,
) -> None:
    """Takes the daylight from the rays' colours, and adds that of the lamps."""
    sensor_cos, sensor_sin = math.cos(pose[2]), math.sin(pose[2])
    for column in range(hit.shape[0]):
        dx, dy = into_frame(fans.forward[column], fans.right[column], sensor_cos, -sensor_sin)
        for row in range(hit.shape[1]):
            index, t = hit[column, row], depth[column, row]
            point = (pose[0] + t * dx, pose[1] + t * dy, fans.height + t * fans.slopes[row])
            lit, glow, normal = 0.0, _NO_GLOW, (0.0, 0.0, 1.0)
            if index >= 0:
                solid = solids[index]
                cos, sin = math.cos(solid.yaw), math.sin(solid.yaw)
                x, y = into_frame(point[0] - solid.x, point[1] - solid.y, cos, sin)
                normal = surface_normal(solid, x, y, point[2])
                glow = _glow(solid, (x, y, point[2]), normal, signal_states)
                x, y = into_frame(normal[0], normal[1], cos, -sin)
                normal = (x, y, normal[2])
            if index >= GROUND:
                lit = air.darkness * _lamplight(lights, point, normal)
            for channel in range(3):
                gain = air.light[channel] + lit * _LAMP_TINT[channel]
                colours[column, row, channel] *= gain
                colours[column, row, channel] += air.darkness * glow[channel]


@kernel
def _glow(solid: Any, point: Vector, normal: Vector, signal_states: np.ndarray) -> Colour:
    """The light that a point of a solid gives off at night."""
    if solid.material == LAMP:
        return 4.0, 3.4, 2.2
    if solid.material == SIGNAL:
        state = signal_states[int(solid.variant)]
        return SIGNAL_LAMPS[state] if signal_lamp(solid, point, normal, state) else _NO_GLOW
    red, green, blue = surface_colour(solid, point, normal)
    if solid.material == FACADE:
        glass = abs(red * GLASS[2] - blue * GLASS[0]) < 1e-9  # each pane has a shade of its own
        lit = glass and scatter(int(red * 1e6), int(solid.variant)) < _LIT_WINDOWS
        return _WINDOW_GLOW if lit else _NO_GLOW
    if red > 1.15 or (red >= 1.0 and green < 0.1):  # a vehicle's lamps are brighter than any paint
        return 3 * red, 3 * green, 3 * blue
    return _NO_GLOW


@kernel
def _lamplight(lights: np.ndarray, point: Vector, normal: Vector) -> float:
    """The light on a surface as a share of the day's. Lamps cast no shadows."""
    total = 0.0
    for n in range(len(lights)):
        x, y, z = point[0] - lights[n, 0], point[1] - lights[n, 1], point[2] - lights[n, 2]
        squared = x * x + y * y + z * z + 1e-6
        if lights[n, 3] == 0.0 and lights[n, 4] == 0.0:
            if z >= 0.0 or squared > _STREET_LAMP_REACH_M**2:
                continue
            beam = _STREET_LAMP * -z / math.sqrt(squared)
        else:  # a dipped beam is brightest just below the level, and ends just above it
            ahead = x * lights[n, 3] + y * lights[n, 4]
            if ahead <= 0.0 or 4 * ahead * ahead < squared:  # next to nothing beyond 60 degrees
                continue
            dip = squared + (600.0 if z > 0 else 120.0) * z * z
            beam = _HEAD_LAMPS * (ahead * ahead / squared) ** 4 * squared / dip
        facing = -(x * normal[0] + y * normal[1] + z * normal[2])
        if facing > 0.0:
            total += beam * (0.6 + 0.4 * facing / math.sqrt(squared)) / (squared + 8.0)
    return 1.5 * total / (1.0 + total)  # as an exposure would, this keeps what is near from glaring


@kernel
def wet_and_veil(
    colours: np.ndarray, depth: np.ndarray, hit: np.ndarray, fans: Fans, air: Atmosphere
) -> None:
    """Darkens wet ground and mirrors in it what stands behind, and fades all into the fog."""
    rows, horizon = hit.shape[1], air.lighting.horizon
    for column in range(hit.shape[0]):
        level, foot = math.hypot(fans.forward[column], fans.right[column]), 0
        while foot < rows and hit[column, foot] == GROUND:
            foot += 1
        for row in range(rows):
            slope = fans.slopes[row] / level
            away = depth[column, row] * level * math.sqrt(1 + slope * slope)
            depth_in_fog = max(min(away, 400.0) - air.clear_m, 0.0)
            if max(colours[column, row, 0], colours[column, row, 1]) > _LAMP_LEVEL:
                depth_in_fog /= _LAMP_PIERCING
            seen = math.exp(-air.extinction * depth_in_fog)
            wet = air.wetness if hit[column, row] == GROUND else 0.0
            # Water mirrors more at a grazing angle. Only the lowest run of ground has a sure foot.
            shine = wet * 0.45 / (1 + 5 * abs(slope)) if row < foot < rows else 0.0
            mirrored = min(2 * foot - 1 - row, rows - 1) if row < foot else row
            for channel in range(3):
                colour = colours[column, row, channel] * (1 - 0.35 * wet)
                colour += shine * (colours[column, mirrored, channel] - colour)
                veil = horizon[channel] * (air.light[channel] + 0.06 * air.darkness)
                colours[column, row, channel] = veil + seen * (colour - veil)
