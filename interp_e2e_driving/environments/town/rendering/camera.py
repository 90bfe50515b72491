"""A camera: shades what its rays hit, and adds the sensor's noise."""

import math
from typing import Any

import numpy as np
from numba import njit

from interp_e2e_driving.environments.driving import rig
from interp_e2e_driving.environments.town.rendering import atmosphere
from interp_e2e_driving.environments.town.rendering.ground import (
    PALETTE,
    TEXEL_M,
    TILE_BITS,
    TILE_TEXELS,
    GroundView,
)
from interp_e2e_driving.environments.town.rendering.lighting import Lighting
from interp_e2e_driving.environments.town.rendering.materials import (
    SIGNAL_LAMPS,
    Vector,
    scaled,
    signal_lamp,
    surface_colour,
    surface_normal,
)
from interp_e2e_driving.environments.town.rendering.optics import Optics
from interp_e2e_driving.environments.town.rendering.raycast import (
    GROUND,
    NOTHING,
    Fans,
    cast,
    into_frame,
    kernel,
    sensor_pose,
)
from interp_e2e_driving.environments.town.rendering.shadows import ground_shadows
from interp_e2e_driving.environments.town.rendering.solids import SIGNAL, Colour

CAMERA_RANGE_M = 120.0  # haze hides everything beyond
NOISE_LEVELS = 1.0  # standard deviation, of 255
_NO_BOXES = np.zeros((0, 5))


class Camera:
    """Renders the pictures of one of a rig's cameras."""

    def __init__(self, camera: rig.Camera) -> None:
        self.mount, self._size = camera.mount, (camera.width, camera.height)
        self._optics = Optics(camera, CAMERA_RANGE_M)
        self.fans = self._optics.fans

    def render(
        self,
        ego_pose: tuple[float, float, float],
        solids: np.ndarray,
        signal_states: np.ndarray,
        ground: GroundView,
        lighting: Lighting,
        rng: np.random.Generator,
        air: atmosphere.Atmosphere | None = None,
        driven: np.ndarray = _NO_BOXES,
    ) -> np.ndarray:
        """(height, width, 3) uint8 RGB. `driven` are the boxes whose head lamps light the night."""
        pose = sensor_pose(ego_pose, self.mount)
        depth, hit = cast(solids, pose, self.fans)
        shaded = ground_shadows(solids, pose, self.fans, lighting.sun)
        colours = np.empty((*hit.shape, 3), np.float32)
        _shade_ground(colours, depth, hit, shaded, pose, self.fans, lighting, ground, PALETTE)
        _shade_rest(colours, depth, hit, solids, pose, self.fans, lighting, signal_states)
        noise = rng.standard_normal(self._size, np.float32)
        if air is None:
            return _develop(self._optics.picture(colours), noise)
        if air.darkness > 0:
            lights = atmosphere.lights(solids, driven, *pose[:2])
            atmosphere.relight(
                colours, depth, hit, solids, pose, self.fans, air, lights, signal_states
            )
        atmosphere.wet_and_veil(colours, depth, hit, self.fans, air)
        picture = atmosphere.add_glare_and_rain(self._optics.picture(colours), air, rng)
        return _develop(picture, noise * np.float32(air.noise))


@kernel
def _mix(start: Colour, end: Colour, share: float) -> Colour:
    return (
        start[0] + (end[0] - start[0]) * share,
        start[1] + (end[1] - start[1]) * share,
        start[2] + (end[2] - start[2]) * share,
    )


@kernel
def _lit(colour: Colour, lighting: Lighting, sky: float, sun: float) -> Colour:
    """A surface's colour under given shares of the sky's and the sun's light."""
    ambient, direct = lighting.ambient, lighting.direct
    return (
        colour[0] * (ambient[0] * sky + direct[0] * sun),
        colour[1] * (ambient[1] * sky + direct[1] * sun),
        colour[2] * (ambient[2] * sky + direct[2] * sun),
    )


@kernel
def _haze(squared_distance: float) -> float:
    return min(1.0, squared_distance * (1 / CAMERA_RANGE_M**2))


@kernel
def _shade_ground(
    colours: np.ndarray,
    depth: np.ndarray,
    hit: np.ndarray,
    shaded: np.ndarray,
    pose: Vector,
    fans: Fans,
    lighting: Lighting,
    ground: GroundView,
    palette: np.ndarray,
) -> None:
    """Fills in the rays that hit the ground, blending the four nearest texels."""
    tiles, slots, west, north = ground
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    last = len(slots) * TILE_TEXELS - 1.001
    for column in range(hit.shape[0]):
        dx, dy = into_frame(fans.forward[column], fans.right[column], cos, -sin)
        for row in range(hit.shape[1]):
            if hit[column, row] != GROUND:
                continue
            t = depth[column, row]
            u = min(max((pose[0] - west + t * dx) * (1 / TEXEL_M), 0.0), last)
            v = min(max((pose[1] - north + t * dy) * (1 / TEXEL_M), 0.0), last)
            i, j = int(u), int(v)
            slot = slots[j >> TILE_BITS, i >> TILE_BITS]
            across, down = u - i, v - j
            i, j = i & (TILE_TEXELS - 1), j & (TILE_TEXELS - 1)
            a, b = tiles[slot, j, i], tiles[slot, j, i + 1]
            c, d = tiles[slot, j + 1, i], tiles[slot, j + 1, i + 1]
            colour = (palette[a, 0], palette[a, 1], palette[a, 2])
            if a != b or a != c or a != d:
                upper = _mix(colour, (palette[b, 0], palette[b, 1], palette[b, 2]), across)
                lower = (palette[c, 0], palette[c, 1], palette[c, 2])
                lower = _mix(lower, (palette[d, 0], palette[d, 1], palette[d, 2]), across)
                colour = _mix(upper, lower, down)
            colour = _lit(colour, lighting, 1.0, 0.0 if shaded[column, row] else lighting.sun[2])
            colour = _mix(colour, lighting.horizon, _haze(t * t * (dx * dx + dy * dy)))
            colours[column, row, 0], colours[column, row, 1], colours[column, row, 2] = colour


@njit(cache=True, error_model="numpy", inline="always")
def _solid_colour(
    solid: Any, point: Vector, sun: Vector, lighting: Lighting, signal_state: int
) -> Colour:
    """The lit colour of a point. It and the sun's direction are in the solid's frame."""
    normal = surface_normal(solid, point[0], point[1], point[2])
    if solid.material == SIGNAL and signal_lamp(solid, point, normal, signal_state):
        return SIGNAL_LAMPS[signal_state]
    facing = normal[0] * sun[0] + normal[1] * sun[1] + normal[2] * sun[2]
    # Some of the sky's light comes from around the sun, which tells shaded walls apart.
    sky = 0.92 + 0.12 * normal[2] + 0.12 * facing
    return _lit(surface_colour(solid, point, normal), lighting, sky, max(facing, 0.0))


@kernel
def _shade_rest(
    colours: np.ndarray,
    depth: np.ndarray,
    hit: np.ndarray,
    solids: np.ndarray,
    pose: Vector,
    fans: Fans,
    lighting: Lighting,
    signal_states: np.ndarray,
) -> None:
    """Fills in the rays that hit a solid or the sky."""
    forward, right, _, slopes, height, _ = fans
    sensor_cos, sensor_sin = math.cos(pose[2]), math.sin(pose[2])
    headings = np.zeros((len(solids), 2))  # found when first needed: most solids are not hit
    for column in range(hit.shape[0]):
        dx, dy = into_frame(forward[column], right[column], sensor_cos, -sensor_sin)
        length = math.sqrt(dx * dx + dy * dy)
        for row in range(hit.shape[1]):
            index, t = hit[column, row], depth[column, row]
            if index == GROUND:
                continue
            rise = max(slopes[row], 0.0)
            colour = _mix(lighting.horizon, lighting.zenith, rise / (rise + 0.3 * length))
            if index != NOTHING:
                solid = solids[index]
                if headings[index, 0] == 0.0:
                    headings[index, 0] = math.cos(solid.yaw)
                    headings[index, 1] = math.sin(solid.yaw)
                cos, sin = headings[index, 0], headings[index, 1]
                x, y = into_frame(pose[0] - solid.x + t * dx, pose[1] - solid.y + t * dy, cos, sin)
                sun_x, sun_y = into_frame(lighting.sun[0], lighting.sun[1], cos, sin)
                state = signal_states[int(solid.variant)] if solid.material == SIGNAL else 0
                point, sun = (x, y, height + t * slopes[row]), (sun_x, sun_y, lighting.sun[2])
                surface = _solid_colour(solid, point, sun, lighting, state)
                colour = _mix(surface, colour, _haze((t * length) ** 2))
            colours[column, row, 0], colours[column, row, 1], colours[column, row, 2] = colour


@kernel
def _develop(colours: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Averages rays, indexed by column and then upwards, into pixels with noisy brightness."""
    width, height = noise.shape
    rays = len(colours) // width
    image = np.empty((height, width, 3), np.uint8)
    for column in range(width):
        for row in range(height):
            red = green = blue = 0.0
            for i in range(column * rays, (column + 1) * rays):
                for j in range(row * rays, (row + 1) * rays):
                    red += colours[i, j, 0]
                    green += colours[i, j, 1]
                    blue += colours[i, j, 2]
            levels = scaled((red, green, blue), 255.0 / rays**2)
            # Whole levels, alike in the three channels, so that equal colours still compress.
            grain = np.floor(NOISE_LEVELS * noise[column, row] + 0.5) + 0.5
            for channel in range(3):
                image[height - 1 - row, column, channel] = min(max(levels[channel] + grain, 0), 255)
    return image
