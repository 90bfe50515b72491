"""The shadows that solids cast on the ground."""

import math

import numpy as np

from interp_e2e_driving.environments.town.rendering.raycast import (
    FAR,
    Fans,
    clip_ball,
    clip_slab,
    count_below,
    fans_towards,
    into_frame,
    kernel,
)
from interp_e2e_driving.environments.town.rendering.solids import SPHEROID, WHEEL

SHADOW_RANGE_M = 60.0


@kernel
def ground_shadows(
    solids: np.ndarray, pose: tuple[float, float, float], fans: Fans, sun: tuple[float, ...]
) -> np.ndarray:
    """(C, R) bool: whether a ray meets the ground in a shadow. `sun` points at the sun.

    A spheroid's shadow is an ellipse. Any other is its footprint, swept away from the sun.
    """
    forward, right, azimuths, slopes, height, _ = fans
    shaded = np.zeros((len(forward), len(slopes)), np.bool_)
    sensor_cos, sensor_sin = math.cos(pose[2]), math.sin(pose[2])
    level = math.hypot(sun[0], sun[1])
    stretch = level / sun[2]
    away_x, away_y = into_frame(-sun[0] / level, -sun[1] / level, sensor_cos, sensor_sin)

    for solid in solids:
        ahead, beside = into_frame(solid.x - pose[0], solid.y - pose[1], sensor_cos, sensor_sin)
        shift = stretch * (solid.top + solid.bottom) / 2
        sweep = stretch * (solid.top - solid.bottom) / 2
        ahead, beside = ahead + shift * away_x, beside + shift * away_y
        radius = math.sqrt(solid.half_length**2 + solid.half_width**2) + sweep
        if solid.shape == WHEEL or ahead**2 + beside**2 > (SHADOW_RANGE_M + radius) ** 2:
            continue
        first, last = fans_towards(azimuths, ahead, beside, radius)
        if first >= last:
            continue
        cos, sin = math.cos(solid.yaw - pose[2]), math.sin(solid.yaw - pose[2])
        x, y = into_frame(-ahead, -beside, cos, sin)
        along, across = into_frame(-ahead, -beside, away_x, away_y)
        sweep_x, sweep_y = into_frame(away_x, away_y, cos, sin)
        half_length = solid.half_length - (solid.rake_front + solid.rake_back) / 4
        breadth = half_length * abs(sweep_y) + solid.half_width * abs(sweep_x)
        squash = half_length / math.sqrt(half_length**2 + sweep**2)
        for turn in range(first, last):
            column = turn - len(forward) if turn >= len(forward) else turn
            d_along, d_across = into_frame(forward[column], right[column], away_x, away_y)
            if solid.shape == SPHEROID:
                start, rate = (along * squash, across, 0.0), (d_along * squash, d_across, 0.0)
                span = clip_ball((1e-9, FAR), start, rate, half_length)
            else:
                dx, dy = into_frame(forward[column], right[column], cos, sin)
                span = clip_slab((1e-9, FAR), across, d_across, breadth)
                span = clip_slab(span, x, dx, half_length + sweep * abs(sweep_x))
                span = clip_slab(span, y, dy, solid.half_width + sweep * abs(sweep_y))
            if span[0] < span[1]:
                nearest = count_below(slopes, -height / span[0])
                for row in range(nearest, count_below(slopes, -height / span[1])):
                    shaded[column, row] = True
    return shaded
