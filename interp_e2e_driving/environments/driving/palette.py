"""The RGB colours of the bird's-eye images, and how to read the road back from one."""

import functools

import numpy as np

Colour = tuple[int, int, int]

BACKGROUND: Colour = (0, 0, 0)
ROAD: Colour = (64, 64, 64)
# Tinted, so that a blurred marking (grey) cannot pass for pavement, nor a blurred kerb for road.
PAVEMENT: Colour = (168, 140, 104)
SHOULDER: Colour = (104, 88, 64)  # paved, but not for driving: parking, medians, cycle lanes
MARKING: Colour = (176, 176, 176)
CENTRE_LINE: Colour = (255, 255, 255)
ROUTE: Colour = (0, 0, 255)
EGO: Colour = (255, 0, 0)
VEHICLE: Colour = (0, 255, 0)
WALKER: Colour = (255, 255, 0)

ON_ROAD = (ROAD, MARKING, CENTRE_LINE, ROUTE, EGO)
OFF_ROAD = (BACKGROUND, PAVEMENT, SHOULDER)

_NEIGHBOURS = (
    *((ROAD, other) for other in (*ON_ROAD[1:], *OFF_ROAD)),
    (BACKGROUND, PAVEMENT),
    (ROUTE, EGO),
    (MARKING, PAVEMENT),
)
_DROPPED_BITS = 3


def road_mask(roadmap: np.ndarray) -> np.ndarray:
    """Where a (..., 3) road map in 0..255 shows road surface, as (...) bool.

    Markings, the ego and the route count as road. Each pixel takes the nearest palette colour, or
    the larger part of the nearest blend of two, so a model's blurry prediction can be read too.
    """
    roadmap = np.asarray(roadmap)
    if roadmap.dtype != np.uint8:
        roadmap = np.clip(np.nan_to_num(roadmap), 0, 255).astype(np.uint8)
    coarse = roadmap >> _DROPPED_BITS
    return _road_table()[coarse[..., 0], coarse[..., 1], coarse[..., 2]]


@functools.cache
def _road_table() -> np.ndarray:
    """Whether each cell of a coarse RGB cube is road."""
    levels = (np.arange(256 >> _DROPPED_BITS) + 0.5) * (1 << _DROPPED_BITS) - 0.5
    cube = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1)
    nearest = np.full(cube.shape[:3], np.inf)
    is_road = np.zeros(cube.shape[:3], bool)
    for first, second in _NEIGHBOURS:
        span = np.subtract(second, first)
        share = np.clip((cube - first) @ span / (span @ span), 0, 1)
        distance = np.linalg.norm(cube - first - share[..., None] * span, axis=-1)
        closer = distance < nearest
        is_road[closer] = np.where(share < 0.5, first in ON_ROAD, second in ON_ROAD)[closer]
        nearest[closer] = distance[closer]
    return is_road
