"""The towns that need no file: street plans, written out in SUMO's plain XML."""

import itertools
from dataclasses import dataclass

import numpy as np

Point = tuple[float, float]  # metres east and north
Street = tuple[str, str, int, tuple[Point, ...]]  # ends, lanes each way, points that it bends to

_LANE_WIDTH_M = 3.5
_PAVEMENT_WIDTH_M = 2.5
_SPEED_LIMITS_MPS = {1: 8.33, 2: 11.11}  # by lanes each way: 30 and 40 km/h


@dataclass(frozen=True)
class Plan:
    junctions: dict[str, Point]
    signalled: tuple[str, ...]
    roundabouts: dict[str, float]  # junction: radius of the lane's centre line
    streets: tuple[Street, ...]
    lane_width: float = _LANE_WIDTH_M
    pavement_width: float = _PAVEMENT_WIDTH_M


def _streets(lanes: int, *chain: str | Point) -> list[Street]:
    """Streets along a chain of junction names, bending towards the points between them."""
    stops = [(at, item) for at, item in enumerate(chain) if isinstance(item, str)]
    return [
        (start, end, lanes, tuple(p for p in chain[first:last] if not isinstance(p, str)))
        for (first, start), (last, end) in itertools.pairwise(stops)
    ]


# fmt: off
# A grid inside a boulevard that follows a river in the south.
_RIVERSIDE = Plan(
    junctions={
        "n1": (-100, 150), "n2": (10, 160), "n3": (120, 150),
        "w1": (-200, 50), "a1": (-100, 50), "circus": (10, 48), "a2": (122, 50), "e1": (215, 45),
        "w2": (-200, -55), "b1": (-105, -55), "b2": (10, -60), "b3": (115, -50), "e2": (210, -55),
        "s1": (-100, -150), "s2": (10, -175), "s3": (115, -145),
    },
    signalled=("b1", "b2", "b3", "n2", "w2", "e2"),
    roundabouts={"circus": 18.0},
    streets=(
        *_streets(2, "w1", (-200, 145), "n1", "n2", "n3", (217, 145), "e1", "e2", (205, -140), "s3",
                  (75, -147), (50, -175), "s2", (-35, -175), (-60, -150), "s1", (-200, -150), "w2",
                  "w1"),
        *_streets(2, "w2", "b1", "b2", "b3", "e2"),
        *_streets(1, "w1", "a1", "circus", "a2", "e1"),
        *_streets(1, "n1", "a1", (-100, 20), (-118, 0), (-105, -25), "b1", "s1"),
        *_streets(1, "n2", "circus", "b2", "s2"),
        *_streets(1, "n3", "a2", "b3", "s3"),
    ),
)

# Winding rings round a hilltop, joined by spokes.
_HILLCREST = Plan(
    junctions={
        "top": (0, 0),
        "i1": (115, 10), "i2": (-10, 110), "i3": (-120, -5), "i4": (5, -105),
        "o1": (235, 20), "o2": (135, 175), "o3": (-20, 215), "o4": (-230, -10),
        "o5": (-150, -165), "o6": (10, -215), "j1": (78, 85), "j2": (-82, -80),
    },
    signalled=("i1", "i3", "o1", "o4", "o6"),
    roundabouts={"top": 22.0},
    streets=(
        *_streets(2, "o1", (232, 80), (180, 145), "o2", (70, 220), "o3", (-90, 208), (-120, 140),
                  (-232, 110), "o4", (-228, -100), "o5", (-85, -220), "o6", (90, -210), (130, -130),
                  (240, -90), "o1"),
        *_streets(1, "i1", (112, 55), "j1", (42, 115), "i2", (-60, 105), (-70, 65), (-122, 50),
                  "i3", (-118, -48), "j2", (-48, -108), "i4", (60, -102), (118, -60), "i1"),
        *_streets(1, "i1", "top", "i3"),
        *_streets(1, "o3", (-15, 185), (8, 160), (-8, 138), "i2", "top", "i4", "o6"),
        *_streets(2, "i1", "o1"),
        *_streets(2, "i3", "o4"),
        *_streets(1, "j1", "o2"),
        *_streets(1, "j2", "o5"),
    ),
)

# Short, crooked and narrow streets of one lane each way.
_OLD_QUARTER = Plan(
    junctions={
        "n1": (-70, 125), "n2": (15, 135), "n3": (105, 115),
        "w1": (-160, 45), "a1": (-75, 40), "a2": (10, 50), "a3": (95, 35), "e1": (175, 40),
        "w2": (-155, -50), "b1": (-65, -45), "market": (20, -45), "b3": (105, -50),
        "e2": (180, -45), "s1": (-70, -130), "s2": (15, -140), "s3": (100, -130),
    },
    signalled=("a2", "b1"),
    roundabouts={"market": 14.0},
    streets=(
        *_streets(1, "w1", (-160, 120), "n1", "n2", "n3", (172, 105), "e1", "e2", (178, -122), "s3",
                  "s2", "s1", (-150, -125), "w2", "w1"),
        *_streets(1, "w1", (-130, 43), (-110, 30), "a1", "a2", (45, 53), (65, 37), "a3", "e1"),
        *_streets(1, "w2", "b1", "market", "b3", (135, -52), (150, -44), "e2"),
        *_streets(1, "n1", "a1", (-77, 10), (-63, -15), "b1", "s1"),
        *_streets(1, "n2", (17, 105), (6, 80), "a2", "market", "s2"),
        *_streets(1, "n3", "a3", "b3", (108, -80), (98, -102), "s3"),
    ),
    lane_width=3.0,
    pavement_width=1.5,
)
# fmt: on

TOWNS = {"riverside": _RIVERSIDE, "hillcrest": _HILLCREST, "oldquarter": _OLD_QUARTER}
DEFAULT_TOWN = "riverside"


def plain_xml(plan: Plan, left_hand: bool = False) -> tuple[str, str]:
    """The node file and the edge file for netconvert."""
    nodes = {
        name: complex(*point)
        for name, point in plan.junctions.items()
        if name not in plan.roundabouts
    }
    arms: dict[str, list[str]] = {name: [] for name in plan.roundabouts}

    def attach(name: str, other: str, towards: complex) -> str:
        """The node at which a street meets a junction: on a roundabout, one of its own."""
        if name not in plan.roundabouts:
            return name
        centre = complex(*plan.junctions[name])
        node = f"{name}.{other}"
        nodes[node] = centre + plan.roundabouts[name] * (towards - centre) / abs(towards - centre)
        arms[name].append(node)
        return node

    edges = []
    for start, end, lanes, bends in plan.streets:
        points = [complex(*point) for point in (plan.junctions[start], *bends, plan.junctions[end])]
        first, last = attach(start, end, points[1]), attach(end, start, points[-2])
        shape = _smooth(np.array([nodes[first], *points[1:-1], nodes[last]]))
        edges += [
            _edge(plan, first, last, lanes, shape),
            _edge(plan, last, first, lanes, shape[::-1]),
        ]
    for name, radius in plan.roundabouts.items():
        centre = complex(*plan.junctions[name])
        bearings = {arm: float(np.angle(nodes[arm] - centre)) for arm in arms[name]}
        edges += _ring(plan, centre, radius, bearings, left_hand)
    node_elements = "".join(
        f'<node id="{name}" x="{point.real:.2f}" y="{point.imag:.2f}" '
        f'type="{"traffic_light" if name in plan.signalled else "priority"}"/>'
        for name, point in nodes.items()
    )
    return f"<nodes>{node_elements}</nodes>", f"<edges>{''.join(edges)}</edges>"


def _smooth(points: np.ndarray) -> np.ndarray:
    """Rounds a polyline of complex points by cutting its corners again and again (Chaikin)."""
    for _ in range(4 if len(points) > 2 else 0):
        cuts = np.c_[0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]]
        points = np.r_[points[0], cuts.ravel()[1:-1], points[-1]]
    return points


def _ring(
    plan: Plan, centre: complex, radius: float, arms: dict[str, float], clockwise: bool
) -> list[str]:
    """A roundabout through `arms`, which maps nodes to their bearings."""
    names = sorted(arms, key=arms.__getitem__)
    pairs = list(zip(names, names[1:] + names[:1], strict=True))
    edges = []
    for start, end in pairs:
        angles = arms[start] + np.linspace(0, (arms[end] - arms[start]) % (2 * np.pi), 20)
        # SUMO lays a lane on the kerb's side of its edge's line, which here is outwards.
        line = centre + (radius - plan.lane_width / 2) * np.exp(1j * angles)
        edges.append(
            _edge(plan, end, start, 1, line[::-1])
            if clockwise
            else _edge(plan, start, end, 1, line)
        )
    ring = " ".join("-".join(pair[::-1] if clockwise else pair) for pair in pairs)
    return [*edges, f'<roundabout nodes="{" ".join(names)}" edges="{ring}"/>']


def _edge(plan: Plan, start: str, end: str, lanes: int, shape: np.ndarray) -> str:
    points = " ".join(f"{point.real:.2f},{point.imag:.2f}" for point in shape)
    return (
        f'<edge id="{start}-{end}" from="{start}" to="{end}" numLanes="{lanes}" '
        f'priority="{lanes}" speed="{_SPEED_LIMITS_MPS[lanes]}" width="{plan.lane_width}" '
        f'sidewalkWidth="{plan.pavement_width}" disallow="pedestrian" shape="{points}"/>'
    )
