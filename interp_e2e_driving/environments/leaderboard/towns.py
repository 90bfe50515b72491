"""The worlds of a set of routes, which may lie in several towns."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.observations import Observer
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import RouteWorld
from interp_e2e_driving.environments.leaderboard.lane_index import LaneIndex
from interp_e2e_driving.environments.leaderboard.planning import DenseRoute, plan
from interp_e2e_driving.environments.leaderboard.route_files import RouteSpec
from interp_e2e_driving.environments.leaderboard.route_sets import find_map
from interp_e2e_driving.utils import registry
from interp_e2e_driving.utils.errors import UserError

_NEEDED = ("network", "reset", "step", "camera", "lidar", "close")


@dataclass(eq=False)
class OpenTown:
    world: RouteWorld
    index: LaneIndex
    observer: Observer
    _routes: dict[str, DenseRoute] = field(default_factory=dict)

    def route(self, spec: RouteSpec) -> DenseRoute:
        if spec.id not in self._routes:
            self._routes[spec.id] = plan(self.index, spec)
        return self._routes[spec.id]


class Towns:
    """Opens a town when it is needed, and keeps the `most` that were used last."""

    def __init__(self, world: Callable[[Any], Any], settings: DrivingSettings, most: int) -> None:
        self._make, self._settings, self._most = world, settings, most
        self._open: dict[str | None, OpenTown] = {}

    def of_route(self, spec: RouteSpec) -> OpenTown:
        town = find_map(spec, self._settings)
        try:
            return self.named(town)
        except UserError as error:
            start = f"Route {spec.id} in {spec.town} cannot start."
            if not self._settings.maps and repr(town) in str(error):  # and not, say, the server
                start += f" Name the folder that holds {town}.xodr with --maps, or with `maps`."
            raise UserError(f"{start} {error}") from None

    def named(self, town: str | None) -> OpenTown:
        while town not in self._open and len(self._open) >= self._most:
            self._open.pop(next(iter(self._open))).world.close()
        self._open[town] = self._open.pop(town) if town in self._open else self._opened(town)
        return self._open[town]

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].world.close()

    def _opened(self, town: str | None) -> OpenTown:
        world = self._make(dataclasses.replace(self._settings, town=town))
        try:
            registry.require(world, type(world).__name__, _NEEDED)
            index = LaneIndex(LaneGraph(world.network))
            return OpenTown(world, index, Observer(world, self._settings))
        except BaseException:
            world.close()
            raise
