"""Finds the routes and the maps that the settings name."""

import dataclasses
import hashlib
from pathlib import Path

from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.leaderboard.route_files import (
    RouteSpec,
    read_routes,
    routes_text,
)
from interp_e2e_driving.utils.errors import UserError

RANDOM = "random"  # as `routes`: a new one for every episode
BUNDLED = Path(__file__).with_name("routes")  # <town>_train.xml and <town>_test.xml
_MAP_ENDINGS = (".xodr", ".net.xml", ".osm", ".osm.pbf", ".osm.bz2")


def bundled_towns() -> list[str]:
    return sorted(path.name.removesuffix("_test.xml") for path in BUNDLED.glob("*_test.xml"))


def for_training(routes: str) -> str:
    """A town's bare name means its test set, which training must not see."""
    return f"{routes}_train" if routes in bundled_towns() else routes


def find_routes(routes: str) -> Path:
    """The file of a bundled set, such as 'riverside' or 'riverside_train', or else of a path."""
    for name in (routes, f"{routes}_test"):
        if name in {path.stem for path in BUNDLED.glob("*.xml")}:
            return BUNDLED / f"{name}.xml"
    path = Path(routes).expanduser()
    if not path.is_file():
        raise UserError(
            f"There is no route file {path.absolute()}. Give a route file of the CARLA "
            f"leaderboard, or a built-in town: {', '.join(bundled_towns())}."
        )
    return path


def chosen_routes(settings: DrivingSettings) -> list[RouteSpec]:
    """The routes of `settings.routes` that `only_routes` keeps, in the file's order."""
    assert settings.routes is not None
    path = find_routes(settings.routes)
    routes, only = read_routes(path), settings.only_routes
    for name in only or ():
        if not any(name in (route.id, route.town) for route in routes):
            raise UserError(
                f"only_routes names {name!r}, but {path} has no route with that id or town. Its "
                f"towns are {', '.join(sorted({route.town for route in routes}))}."
            )
    return [route for route in routes if only is None or route.id in only or route.town in only]


def with_absolute_paths(settings: DrivingSettings) -> DrivingSettings:
    """For a worker, which may start in another folder. Refuses routes that cannot be read."""
    if settings.routes in (None, RANDOM):
        return settings
    assert settings.routes is not None
    for route in chosen_routes(settings):
        find_map(route, settings)
    path = find_routes(settings.routes)
    routes = settings.routes if path.parent == BUNDLED else str(path.resolve())
    maps = settings.maps and tuple(str(Path(x).expanduser().resolve()) for x in settings.maps)
    return dataclasses.replace(settings, routes=routes, maps=maps)


def identity(settings: DrivingSettings) -> str | None:
    """Tells one set of routes from another by what they hold, wherever their file lies."""
    if settings.routes in (None, RANDOM):
        return settings.routes
    routes = chosen_routes(settings)
    digest = hashlib.sha256(routes_text(routes).encode()).hexdigest()[:12]
    return f"{len(routes)} in {', '.join(sorted({route.town for route in routes}))} ({digest})"


def find_map(route: RouteSpec, settings: DrivingSettings) -> str:
    """The `town` setting for a route: a file in one of the `maps` folders, or else a bare name."""
    folders = [Path(folder).expanduser() for folder in settings.maps or ()]
    for path in (folder / (route.town + end) for folder in folders for end in _MAP_ENDINGS):
        if path.is_file():
            return str(path.absolute())
    if folders and route.town not in bundled_towns():
        searched = " or ".join(str(folder.absolute()) for folder in folders)
        raise UserError(
            f"Route {route.id} is in {route.town}, but there is no {route.town}.xodr in "
            f"{searched}. Put that map there, or name its folder."
        )
    return route.town
