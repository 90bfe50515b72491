"""Draws routes on any map, with weather and scenarios. The built-in towns' routes are from here."""

import math

import numpy as np

from interp_e2e_driving.environments.driving.world import Weather
from interp_e2e_driving.environments.leaderboard import planning
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.planning import DenseRoute
from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec, ScenarioSpec
from interp_e2e_driving.utils.errors import UserError

_TRIES = 24
_START_MARGIN_M = 4
_CHANGE_ROOM_M = 60
_CHANGE_SHARE = 0.3  # of the roads that have room for one
_CHANGE_M = 16
_SCENARIO_GAP_M = (90, 170)
_CLEAR_ROAD_M = 50  # after the trigger of a scenario that needs a plain road
_BEFORE_JUNCTION_M = 15
_RUNNER_SHARE = 0.25  # of the added turns at signals; the others are through a flow
_ON_ANY_ROAD = ("DynamicObjectCrossing", "DynamicObjectCrossing", "ControlLoss", "HardBreakRoute")
_AT_SIGNALS = {
    planning.LEFT: "SignalizedJunctionLeftTurn",
    planning.RIGHT: "SignalizedJunctionRightTurn",
    planning.STRAIGHT: "OppositeVehicleRunningRedLight",
}


def draw_route(
    index: LaneIndex,
    rng: np.random.Generator,
    name: str,
    length_m: float = 1000.0,
    junction_rate: float = 0.0,
) -> tuple[RouteSpec, DenseRoute]:
    """A route of about `length_m`, or a long one on a map that has no circuit.

    `junction_rate` is the share of its junctions that get a scenario besides the usual ones.
    """
    endless = index.graph.endless_lanes()
    best: list[int] = []
    for _ in range(_TRIES):
        best = max(best, _walk(index, rng, endless, length_m), key=len)
        if len(best) > 0.8 * length_m:
            break
    if len(best) < 2 * planning.MIN_ROUTE_M:
        raise UserError(
            f"The map {index.graph.network.name!r} has no route of {2 * planning.MIN_ROUTE_M:g} m: "
            "its lanes are short and not connected. Choose another town."
        )
    route = planning.route_along(index, best)
    points = route.poses[route.targets(50)]
    kinds = _scenarios(index, route, rng)
    if junction_rate:
        kinds = _with_junctions(kinds, index, route, rng, junction_rate)
    scenarios = tuple(
        ScenarioSpec(kinds[at], f"{kinds[at]}_{number}", tuple(route.poses[at].tolist()))
        for number, at in enumerate(sorted(kinds), 1)
    )
    return RouteSpec(
        name, index.graph.network.name, points, ((0.0, _weather(rng)),), scenarios
    ), route


def _walk(
    index: LaneIndex, rng: np.random.Generator, endless: set[int], length: float
) -> list[int]:
    """Rows of `index` from a random place, with a random turn at each junction."""
    allowed = endless or set(index.rows)
    starts = np.isin(index.lane, list(allowed))
    roomy = starts & ~index.in_junction & (index.along >= _START_MARGIN_M)
    row = int(rng.choice(np.flatnonzero(roomy if roomy.any() else starts)))
    rows: list[int] = []
    seen: set[int] = set()
    while True:
        lane = int(index.lane[row])
        seen.add(lane)
        own, beside = index.rows[lane], [n for n in index.neighbours(lane) if n in allowed]
        if beside and own.stop - row > _CHANGE_ROOM_M and rng.random() < _CHANGE_SHARE:
            leave = int(rng.integers(row + _CHANGE_M, own.stop - 2 * _CHANGE_M))
            other = int(rng.choice(beside))
            enter = int(index.abreast(np.array([leave]), other)[0]) + _CHANGE_M
            if enter < index.rows[other].stop and index.moves[leave, enter]:
                rows += range(row, leave + 1)
                row, lane, own = enter, other, index.rows[other]
        rows += range(row, own.stop)
        if len(rows) >= length and not index.in_junction[row]:
            return rows[: max(round(length), len(rows) - (own.stop - row) // 2)]
        options = [after for after in index.graph.successors[lane] if after in allowed]
        if not options or len(rows) > 2 * length:
            return rows
        row = index.rows[int(rng.choice([n for n in options if n not in seen] or options))].start


def _scenarios(index: LaneIndex, route: DenseRoute, rng: np.random.Generator) -> dict[int, str]:
    """Kinds by their triggers: one about every 130 m, that suits the road there."""
    found = {}
    at = int(rng.integers(*_SCENARIO_GAP_M)) // 2
    while at < route.length - _CLEAR_ROAD_M:
        trigger, kind = _scenario_near(index, route, at, rng)
        if kind and _is_first_pass(route, trigger):
            found[trigger] = kind
            at = trigger + int(rng.integers(*_SCENARIO_GAP_M))
        else:
            at += _BEFORE_JUNCTION_M
    return found


def _with_junctions(
    usual: dict[int, str],
    index: LaneIndex,
    route: DenseRoute,
    rng: np.random.Generator,
    rate: float,
) -> dict[int, str]:
    """The usual ones give way where they are too near."""
    added: dict[int, str] = {}
    plain = route.commands[:-_CLEAR_ROAD_M] == planning.FOLLOW_LANE
    for last_plain in np.flatnonzero(plain[:-1] & ~plain[1:]).tolist():
        trigger, kind = _scenario_near(index, route, last_plain, rng)
        if kind in _AT_SIGNALS.values() and rng.random() < _RUNNER_SHARE:
            kind = _AT_SIGNALS[planning.STRAIGHT]
        fits = _is_first_pass(route, trigger) and _is_clear(trigger, added)
        if kind and rng.random() < rate and fits:
            added[trigger] = kind
    return {at: kind for at, kind in usual.items() if _is_clear(at, added)} | added


def _is_clear(trigger: int, others: dict[int, str]) -> bool:
    return all(abs(trigger - other) >= _CLEAR_ROAD_M for other in others)


def _is_first_pass(route: DenseRoute, trigger: int) -> bool:
    """A trigger is found by its place, which a route may pass twice."""
    return route.locate(*route.poses[trigger].tolist()) == trigger


def _scenario_near(
    index: LaneIndex, route: DenseRoute, at: int, rng: np.random.Generator
) -> tuple[int, str | None]:
    ahead = route.commands[at : at + _CLEAR_ROAD_M]
    if (ahead == planning.FOLLOW_LANE).all():
        kinds = [*_ON_ANY_ROAD]
        if index.neighbours(int(route.lane_at[at])):
            kinds += ["ParkedObstacle", "HighwayCutIn"]
        return at, str(rng.choice(kinds))
    entry = at + int((ahead != planning.FOLLOW_LANE).argmax())
    command, trigger = int(route.commands[entry]), max(entry - _BEFORE_JUNCTION_M, 0)
    if entry == at or command not in _AT_SIGNALS:
        return at, None
    if any(abs(stop - entry) < 3 and line.signal is not None for stop, line in route.stops):
        return trigger, _AT_SIGNALS[command]
    return trigger, None if command == planning.STRAIGHT else "VehicleTurningRoute"


def _weather(rng: np.random.Generator) -> Weather:
    """From night to noon, and from clear to heavy rain, like the leaderboard's."""
    rain = float(rng.choice([0, 0, 0, 30, 60, 100]))
    return Weather(
        cloudiness=max(rain, math.floor(rng.uniform(0, 100))),
        precipitation=rain,
        precipitation_deposits=max(rain, float(rng.choice([0, 0, 50]))),
        wetness=rain,
        wind_intensity=10.0,
        sun_azimuth_angle=math.floor(rng.uniform(0, 360)),
        sun_altitude_angle=float(rng.choice([75, 75, 35, 35, 15, 5, 0, -80])),
        fog_density=float(rng.choice([0, 0, 0, 10])),
    )
