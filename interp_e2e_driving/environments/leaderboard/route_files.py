"""Reads and writes the leaderboard's route files, in the formats of versions 1.0 and 2.x."""

import dataclasses
import math
import re
import xml.etree.ElementTree as ET
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from interp_e2e_driving.environments.driving.world import Weather
from interp_e2e_driving.utils.errors import UserError
from interp_e2e_driving.utils.xml_files import decode, parse_xml

MAX_FILE_BYTES = 50_000_000
_MAX_COORDINATE_M = 1e7
_UNSAID_WEATHER = Weather(cloudiness=50.0)  # the leaderboard's values for what a file leaves out
_WEATHER_NAMES = tuple(each.name for each in dataclasses.fields(Weather))


@dataclass(frozen=True)
class ScenarioSpec:
    """Something that happens when the ego reaches `trigger`."""

    kind: str
    name: str
    trigger: tuple[float, float, float]  # x, y, yaw in radians
    parameters: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by tag, attribute


@dataclass(frozen=True, eq=False)
class RouteSpec:
    """A route as its file gives it, in CARLA's frame."""

    id: str
    town: str
    points: np.ndarray  # (N, 3): x, y, and yaw in radians, which is NaN where the file has none
    weathers: tuple[tuple[float, Weather], ...] = ()  # each at a share of the route, rising
    scenarios: tuple[ScenarioSpec, ...] = ()

    def weather_at(self, share: float) -> Weather | None:
        """The weather after this share of the route, from 0 to 1. None if the route has none."""
        if not self.weathers:
            return None
        shares = [at for at, _ in self.weathers]
        columns = zip(*(dataclasses.astuple(weather) for _, weather in self.weathers), strict=True)
        return Weather(*(float(np.interp(share, shares, column)) for column in columns))


def read_routes(path: Path) -> list[RouteSpec]:
    """Every route of a file, in its order. A fault is reported with its route's id."""
    root = _document(path)
    routes: dict[str, RouteSpec] = {}
    for number, element in enumerate(root.iter("route"), 1):
        name = element.get("id", "").strip()
        if not name:
            raise UserError(f'{path}: route number {number} has no id. Write <route id="...">.')
        if name in routes:
            raise UserError(f"{path}: route {name} appears twice. Give each route its own id.")
        try:
            routes[name] = _route(name, element)
        except UserError as error:
            raise UserError(f"{path}: route {name} {error}") from None
    if not routes:
        raise UserError(
            f"{path} holds a <{root.tag}> document with no <route>. Give a route file of the "
            "CARLA leaderboard."
        )
    return list(routes.values())


def routes_text(routes: Sequence[RouteSpec]) -> str:
    """A file in the 2.x format."""
    root = ET.Element("routes")
    for route in routes:
        element = ET.SubElement(root, "route", id=route.id, town=route.town)
        weathers, points, scenarios = (
            ET.SubElement(element, tag) for tag in ("weathers", "waypoints", "scenarios")
        )
        for share, weather in route.weathers:
            _add(weathers, "weather", route_percentage=100 * share, **vars(weather))
        for x, y, _ in route.points:
            _add(points, "position", x=x, y=y, z=0)
        for spec in route.scenarios:
            scenario = ET.SubElement(scenarios, "scenario", name=spec.name, type=spec.kind)
            x, y, yaw = spec.trigger
            _add(scenario, "trigger_point", x=x, y=y, z=0, yaw=math.degrees(yaw))
            for tag, attributes in spec.parameters.items():
                ET.SubElement(scenario, tag, dict(attributes))
    ET.indent(root)
    return ET.tostring(root, encoding="unicode") + "\n"


def _add(parent: ET.Element, tag: str, **numbers: float) -> None:
    ET.SubElement(parent, tag, {name: f"{round(x, 1) + 0.0:.10g}" for name, x in numbers.items()})


def _document(path: Path) -> ET.Element:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(f"The route file {path} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB. Split it.")
    try:
        return parse_xml(content)
    except ET.ParseError as error:
        before = "\n".join(decode(content).splitlines()[: error.position[0]])
        begun = re.findall(r"""<route\s[^>]*?\bid\s*=\s*["']([^"']*)""", before)
        where = f" in route {begun[-1]}" if begun else ""
        raise UserError(f"{path} is not valid XML{where} ({error}). Correct it there.") from None


def _route(name: str, element: ET.Element) -> RouteSpec:
    town = element.get("town", element.get("map", "")).strip()  # older files say `map`
    if not town:
        raise UserError('names no town. Write <route town="...">.')
    places = [*element.iterfind("waypoint"), *element.iterfind("waypoints/position")]
    if len(places) < 2:
        raise UserError(
            f"has {len(places)} point(s). Give it at least two, each a <waypoint>, or a "
            "<position> inside <waypoints>."
        )
    points = [_pose(place, f"point {n}", math.nan) for n, place in enumerate(places, 1)]
    weathers = sorted(map(_weather, element.iter("weather")), key=lambda pair: pair[0])
    scenarios = tuple(_scenario(each, n) for n, each in enumerate(element.iter("scenario"), 1))
    return RouteSpec(name, town, np.array(points), tuple(weathers), scenarios)


def _weather(element: ET.Element) -> tuple[float, Weather]:
    given = {n: _number(element, n, "its weather") for n in _WEATHER_NAMES if n in element.attrib}
    share = _number(element, "route_percentage", "its weather", 0.0) / 100
    return share, dataclasses.replace(_UNSAID_WEATHER, **given)


def _scenario(element: ET.Element, number: int) -> ScenarioSpec:
    kind, trigger = element.get("type", "").strip(), element.find("trigger_point")
    name = element.get("name") or f"{kind}_{number}"
    if not kind or trigger is None:
        raise UserError(f"has a scenario, {name}, that lacks its type or its <trigger_point>.")
    others = {child.tag: dict(child.attrib) for child in element if child is not trigger}
    return ScenarioSpec(kind, name, _pose(trigger, f"the trigger of {name}", None), others)


def _pose(element: ET.Element, what: str, yaw: float | None) -> tuple[float, float, float]:
    x, y = _number(element, "x", what), _number(element, "y", what)
    return x, y, math.radians(_number(element, "yaw", what, yaw))


def _number(element: ET.Element, name: str, what: str, default: float | None = None) -> float:
    text = element.get(name)
    if text is None:
        if default is None:
            raise UserError(f"has no {name} in {what}. Add it.")
        return default
    try:
        if abs(float(text)) < _MAX_COORDINATE_M:
            return float(text)
    except ValueError:
        pass
    raise UserError(f'has {name}="{text}" in {what}. Write a number, such as 12.5.')
