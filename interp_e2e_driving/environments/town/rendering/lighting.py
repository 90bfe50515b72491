"""An episode's daylight."""

import math
from typing import NamedTuple

import numpy as np

from interp_e2e_driving.environments.town.rendering.solids import Colour


class Lighting(NamedTuple):
    """Sun and sky, in the world frame."""

    sun: tuple[float, float, float]  # unit vector towards the sun
    direct: Colour  # the light on a surface that faces the sun
    ambient: Colour
    zenith: Colour
    horizon: Colour  # also the colour of haze


def _mix(start: Colour, end: Colour, share: float, gain: float) -> Colour:
    red, green, blue = (gain * (a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def draw_lighting(rng: np.random.Generator) -> Lighting:
    """Anything from a low warm sun to noon, and from a clear sky to an overcast one."""
    bearing = rng.uniform(-math.pi, math.pi)
    elevation = math.radians(rng.uniform(20.0, 70.0))
    cloud = rng.uniform() ** 2
    return daylight(bearing, elevation, cloud, exposure=rng.uniform(0.85, 1.1))


def daylight(bearing: float, elevation: float, cloud: float, exposure: float) -> Lighting:
    """The light of a sun at these angles in radians, behind a share of cloud."""
    evening = min(max(0.0, 1.0 - elevation / math.radians(45.0)) * 1.8, 1.0) * (1.0 - cloud)
    level = math.cos(elevation)
    clear_horizon = _mix((0.74, 0.84, 0.94), (0.96, 0.82, 0.68), evening, 1.0)
    return Lighting(
        sun=(level * math.cos(bearing), level * math.sin(bearing), math.sin(elevation)),
        direct=_mix((0.52, 0.5, 0.44), (0.68, 0.5, 0.3), evening, exposure * (1.0 - 0.8 * cloud)),
        ambient=_mix((0.6, 0.63, 0.7), (0.8, 0.81, 0.83), cloud, exposure),
        zenith=_mix((0.27, 0.48, 0.85), (0.58, 0.61, 0.66), cloud, exposure),
        horizon=_mix(clear_horizon, (0.78, 0.79, 0.81), cloud, exposure),
    )
