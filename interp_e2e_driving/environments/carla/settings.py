"""The settings that only CARLA has. This module does not need the `carla` package."""

import math
from dataclasses import dataclass
from typing import ClassVar

from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.utils import checks
from interp_e2e_driving.utils.errors import UserError

DEFAULT_TOWN = "Town03"
PORTS_PER_SERVER = 3
MAX_DT_S = 0.1
_LONGEST_TICK_S = 0.05  # the traffic manager's controller assumes it, whatever the server is told


@dataclass(frozen=True)
class CarlaSettings(DrivingSettings):
    """The driving task's settings, and how to reach or start a server."""

    host: str = "localhost"  # of the server; a list gives each worker its own
    port: int = 2000  # a server also takes the next two ports
    ego_vehicle_filter: str = "vehicle.lincoln*"  # a pattern for the ego's blueprint
    weather: str = "ClearNoon"  # a preset of carla.WeatherParameters, or "random" by episode
    port_stride: int = 4  # worker i uses port + i * port_stride; 0 gives all the same port
    traffic_manager_port: int | None = None  # worker i adds i; None takes a free port
    carla_path: str | None = None  # a CARLA install; if given, servers are started from it
    server_args: tuple[str, ...] = ()  # more flags for a server started from carla_path
    graphics_adapters: tuple[int, ...] = ()  # entry i is CARLA's index for GPU i, if it differs
    connect_timeout: float = 5.0  # s to find a server that should be running already
    server_timeout: float = 120.0  # s for a server to start, come back, or load a map
    step_timeout: float = 20.0  # s without an answer after which a server counts as crashed
    max_reconnects: int = 3  # tries in a row to get a crashed server back

    # They say how a server is reached, so no score depends on them.
    of_the_connection: ClassVar[tuple[str, ...]] = (
        *("host", "port", "port_stride", "traffic_manager_port", "carla_path", "graphics_adapters"),
        *("connect_timeout", "server_timeout", "step_timeout", "max_reconnects"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.jam_rate:
            raise UserError("jam_rate is for town-v0. In CARLA, leave it out.")
        if self.streets:
            raise UserError("streets=True is for town-v0; CARLA has its own. Leave it out.")
        if self.dt > MAX_DT_S:
            raise UserError(
                f"In CARLA, dt is at most {MAX_DT_S} s, not {self.dt:g}. "
                "Use action_repeat for slower decisions."
            )
        if self.traffic_radius is not None:
            raise UserError("traffic_radius is for the embedded town. In CARLA, leave it None.")
        if self.left_hand_traffic:
            raise UserError(
                "left_hand_traffic is for the embedded town. In CARLA, the map decides."
            )
        for name in ("host", "ego_vehicle_filter", "weather"):
            self._check(name, checks.text)
        for name in ("connect_timeout", "server_timeout", "step_timeout"):
            self._check(name, checks.real, 0.01, 3600.0)
        self._check("port", checks.whole, 1, 65533)
        self._check("port_stride", checks.whole, 0, 1000)
        if 0 < self.port_stride < PORTS_PER_SERVER:
            raise UserError(f"A server takes {PORTS_PER_SERVER} ports: raise port_stride to that.")
        self._check("max_reconnects", checks.whole, 1, 1000)
        if self.traffic_manager_port is not None:
            self._check("traffic_manager_port", checks.whole, 1, 65535)
        if self.carla_path is not None:
            self._check("carla_path", checks.text)
        self._check("server_args", _flags)
        self._check("graphics_adapters", _indices)

    @property
    def ticks_per_step(self) -> int:
        """How often the server ticks in `dt`."""
        return math.ceil(self.dt / _LONGEST_TICK_S - 1e-6)

    @property
    def tick_s(self) -> float:
        return self.dt / self.ticks_per_step


def _flags(name: str, value: object) -> tuple[str, ...]:
    entries = () if value in ((), []) else checks.items(name, value)
    return tuple(checks.text(f"Each entry of {name}", entry) for entry in entries)


def _indices(name: str, value: object) -> tuple[int, ...]:
    entries = () if value in ((), []) else checks.items(name, value)
    return tuple(checks.whole(f"Each entry of {name}", entry, 0, 255) for entry in entries)
