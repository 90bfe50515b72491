"""Vehicles and walkers as solids that fill their boxes."""

import math

import numpy as np

from interp_e2e_driving.environments.town.rendering.materials import scatter
from interp_e2e_driving.environments.town.rendering.raycast import into_frame, kernel
from interp_e2e_driving.environments.town.rendering.solids import (
    BODYWORK,
    BOX,
    CABIN,
    PLAIN,
    SPHEROID,
    TYRE,
    WHEEL,
    Colour,
    Solid,
    as_records,
    as_table,
)
from interp_e2e_driving.environments.town.scene import VEHICLE_STYLES, Scene

# In a model, x and lengths are shares of the actor's half length, y and widths of its half width,
# and heights are in metres. A part's `variant` says which of the actor's colours it takes.
OWN_COLOUR, PAINT, SECOND_COLOUR = range(3)
RUBBER = (0.06, 0.06, 0.065)
SKIN = (0.72, 0.53, 0.42)
WALKER_HEIGHT_M = 1.75
PAINTS = np.array(
    [
        (0.92, 0.92, 0.9),
        (0.88, 0.88, 0.88),
        (0.66, 0.68, 0.7),
        (0.4, 0.42, 0.45),
        (0.09, 0.09, 0.1),
        (0.14, 0.15, 0.18),
        (0.78, 0.1, 0.09),
        (0.45, 0.09, 0.13),
        (0.12, 0.28, 0.72),
        (0.1, 0.16, 0.36),
        (0.35, 0.62, 0.8),
        (0.13, 0.42, 0.24),
        (0.92, 0.76, 0.13),
        (0.88, 0.42, 0.1),
        (0.7, 0.62, 0.48),
        (0.4, 0.26, 0.17),
    ]
)


def _part(
    back: float,
    front: float,
    half_width: float,
    heights: tuple[float, float],
    material: int = PLAIN,
    rakes: tuple[float, float] = (0.0, 0.0),
    colour: int | Colour = PAINT,
    shape: int = BOX,
) -> Solid:
    """A part on the centre line. `rakes` are those of its back and its front."""
    variant, own = (colour, RUBBER) if isinstance(colour, int) else (OWN_COLOUR, colour)
    place = ((back + front) / 2, 0.0, 0.0, (front - back) / 2, half_width)
    return Solid(*place, *heights, *own, shape, material, rakes[1], rakes[0], variant)


def _wheels(axles: tuple[float, ...], diameter: float, single: bool = False) -> list[Solid]:
    return [
        Solid(x, y, 0, 0, 0.2 if single else 0.13, 0, diameter, *RUBBER, WHEEL, TYRE)
        for x in axles
        for y in ((0.0,) if single else (-0.87, 0.87))
    ]


def _car(height: float, waist: float, cabin: tuple[float, ...], wheel: float) -> list[Solid]:
    """`cabin` is its back, its front, and the rakes of the two."""
    return [
        _part(-1, 1, 0.99, (0.35 * wheel, waist), BODYWORK, (0.03, 0.06)),
        _part(cabin[0], cabin[1], 0.88, (waist, height), CABIN, (cabin[2], cabin[3])),
        *_wheels((-0.6, 0.62), wheel),
    ]


def _vehicle_model(name: str, height: float) -> list[Solid]:
    models = {
        "compact": _car(height, 0.9, (-0.95, 0.52, 0.18, 0.36), 0.6),
        "saloon": _car(height, 0.88, (-0.68, 0.45, 0.28, 0.32), 0.65),
        "suv": _car(height, 1.1, (-0.96, 0.45, 0.1, 0.24), 0.78),
        "van": [
            _part(-1, 1, 0.99, (0.27, 1.2), BODYWORK, (0.0, 0.06)),
            _part(0.2, 0.78, 0.94, (1.2, height - 0.2), CABIN, (0.0, 0.22)),
            _part(-1, 0.2, 0.97, (1.2, height)),
            *_wheels((-0.58, 0.64), 0.72),
        ],
        "lorry": [
            _part(-1, 1, 0.97, (0.4, 1.2), BODYWORK),
            _part(0.52, 1, 0.94, (1.2, 1.55)),
            _part(0.52, 1, 0.94, (1.55, height - 0.5), CABIN, (0.0, 0.06)),
            _part(-1, 0.48, 1.0, (1.2, height), colour=SECOND_COLOUR),
            *_wheels((-0.55, 0.68), 0.95),
        ],
        "motorcycle": [
            _part(-0.85, 0.75, 0.5, (0.35, 0.85), BODYWORK, (0.0, 0.15)),
            _part(-0.35, 0.15, 0.7, (0.5, height - 0.22), rakes=(0.15, 0.0), colour=SECOND_COLOUR),
            _part(0.35, 0.43, 1.0, (0.98, 1.05), colour=RUBBER),
            _part(-0.13, 0.13, 0.34, (height - 0.26, height), shape=SPHEROID),
            *_wheels((-0.7, 0.7), 0.62, single=True),
        ],
        "bicycle": [
            _part(-0.6, 0.55, 0.1, (0.55, 0.68)),
            _part(-0.3, 0.0, 0.6, (0.3, 1.0), colour=SECOND_COLOUR),
            _part(-0.35, 0.15, 0.75, (1.0, height - 0.24), rakes=(0.22, 0.0)),
            _part(0.1, 0.5, 1.0, (1.05, 1.13), colour=SKIN),
            _part(-0.05, 0.21, 0.4, (height - 0.26, height), colour=SKIN, shape=SPHEROID),
            *(w._replace(half_width=0.08) for w in _wheels((-0.6, 0.6), 0.68, single=True)),
        ],
    }
    return models[name]


def _walker_model() -> list[Solid]:
    leg = _part(-0.5, 0.5, 0.3, (0.0, 0.85), colour=SECOND_COLOUR)
    head = (WALKER_HEIGHT_M - 0.27, WALKER_HEIGHT_M)
    return [
        leg._replace(x=0.3, y=-0.38),
        leg._replace(x=-0.3, y=0.38),
        _part(-0.7, 0.7, 0.95, (0.85, head[0] + 0.02), rakes=(0.15, 0.15)),
        _part(-0.5, 0.5, 0.5, head, colour=SKIN, shape=SPHEROID),
    ]


_MODELS = [_vehicle_model(style[0], style[3]) for style in VEHICLE_STYLES] + [_walker_model()]
_PARTS = as_records(as_table([part for model in _MODELS for part in model]))
_FIRST_PART = np.cumsum([0] + [len(model) for model in _MODELS])
_MOST_PARTS = max(len(model) for model in _MODELS)


def with_actors(scenery: np.ndarray, scene: Scene, reach: float, looks: int) -> np.ndarray:
    """Records of the actors within `reach` of the ego, followed by a table of scenery.

    An actor's colours and exact height follow from its id and the number `looks`.
    """
    vehicles, walkers = scene.vehicles, scene.walkers
    boxes = np.concatenate([vehicles.boxes, walkers.boxes], dtype=np.float64)
    ids = np.concatenate([vehicles.ids, walkers.ids]).astype(np.int64)
    models = np.full(len(ids), len(VEHICLE_STYLES))
    models[: len(vehicles.ids)] = scene.vehicle_styles
    gaps = np.hypot(boxes[:, 0] - scene.ego_pose[0], boxes[:, 1] - scene.ego_pose[1]) - boxes[:, 3]
    near = np.flatnonzero(gaps < reach)
    table = np.empty((len(near) * _MOST_PARTS, len(Solid._fields)))
    count = _assemble(
        as_records(table), boxes[near], ids[near], models[near], looks, _PARTS, _FIRST_PART
    )
    return as_records(np.concatenate([table[:count], scenery]))


@kernel
def _assemble(
    solids: np.ndarray,
    boxes: np.ndarray,
    ids: np.ndarray,
    models: np.ndarray,
    looks: int,
    parts: np.ndarray,
    first_part: np.ndarray,
) -> int:
    """Writes each actor's parts into `solids`, and returns their number."""
    count = 0
    for actor in range(len(ids)):
        yaw, half_length, half_width = boxes[actor, 2], boxes[actor, 3], boxes[actor, 4]
        cos, sin = math.cos(yaw), math.sin(yaw)
        stature = 0.95 + 0.1 * scatter(ids[actor], looks)
        for index in range(first_part[models[actor]], first_part[models[actor] + 1]):
            solids[count] = parts[index]
            solid = solids[count]
            count += 1
            x, y = into_frame(solid.x * half_length, solid.y * half_width, cos, -sin)
            solid.x, solid.y, solid.yaw = boxes[actor, 0] + x, boxes[actor, 1] + y, yaw
            solid.bottom *= stature
            solid.top *= stature
            solid.half_length *= half_length
            solid.half_width *= half_width
            solid.rake_front *= half_length
            solid.rake_back *= half_length
            if solid.shape == WHEEL:
                solid.half_length = solid.top / 2
            elif solid.shape == SPHEROID:
                solid.half_width = solid.half_length
            if solid.variant != OWN_COLOUR:
                draw = len(PAINTS) * scatter(ids[actor], looks + int(solid.variant))
                paint = int(draw)
                gain = 0.85 + 0.25 * (draw - paint)
                solid.red = PAINTS[paint, 0] * gain
                solid.green = PAINTS[paint, 1] * gain
                solid.blue = PAINTS[paint, 2] * gain
    return count
