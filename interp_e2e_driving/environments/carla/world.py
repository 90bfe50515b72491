"""CARLA behind the driving task's world protocol."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import carla
import numpy as np

from interp_e2e_driving.environments.carla.client_process import ClientProcess, ConnectionLostError
from interp_e2e_driving.environments.carla.network import CarlaNetwork
from interp_e2e_driving.environments.carla.placement import Placement
from interp_e2e_driving.environments.carla.sensors import CHASE
from interp_e2e_driving.environments.carla.server import Server
from interp_e2e_driving.environments.carla.session import EpisodePlan, Readings
from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.carla.stage import Orders
from interp_e2e_driving.environments.carla.towns import Town
from interp_e2e_driving.environments.driving.rig import Mount
from interp_e2e_driving.environments.driving.world import (
    Control,
    RoadNetwork,
    ScriptedActor,
    Snapshot,
    Weather,
    WorldLostError,
)
from interp_e2e_driving.utils.errors import RunError, UserError, unknown_name

_PLACE_SPACING_M = 12
_WAITS_PER_CALL = 3  # the client's own time-outs come first, since they give the better message
_log = logging.getLogger(__name__)


class CarlaWorld:
    """Outlives its connection: a lost server costs the episode, and `reset` gets another.

    `camera` and `lidar` say which sensors to mount, since the server renders them every tick.
    """

    def __init__(self, settings: CarlaSettings, camera: bool = True, lidar: bool = True) -> None:
        settings.sensor_rig.check_above_ground()
        self._settings, self._mounted = settings, (camera, lidar)
        self._placement = Placement.of_this_process(settings)
        self._weathers = _weather_names(settings.weather)
        self._town = Town(settings.town)
        self._server = Server(self._placement)
        self._client: ClientProcess | None = None
        self._readings: Readings = {}
        self._orders = Orders()
        self._warned_of_room = False
        try:
            self._network = self._open_town()
        except BaseException:
            self.close()
            raise
        self._spare_places = self._network.places(_PLACE_SPACING_M)

    @property
    def network(self) -> RoadNetwork:
        """The map."""
        return self._network.flat

    def parked_boxes(self) -> np.ndarray:
        """(N, 5): where the map has parked vehicles beside its roads. Episodes hide them."""
        return self._slow_call("parked_boxes")

    def found_mounts(self) -> dict[str, Mount]:
        """Where the server says that each sensor is on the ego, which must be standing."""
        return self._slow_call("found_mounts")

    def reset(self, seed: int, start: tuple[float, float, float], route: Sequence[int]) -> Snapshot:
        """Starts an episode, after reconnecting or restarting the server if need be."""
        x, y, yaw = start
        pose = (x, y, self._network.height(route[0], x, y), yaw)
        weather = self._weathers[seed % len(self._weathers)]
        plan = EpisodePlan(seed, pose, self._spare_places, weather, *self._mounted)
        reconnects, self._orders = 0, Orders()
        while True:
            reconnects += self._client is None
            try:
                return self._start(plan)
            except ConnectionLostError as error:
                self._drop_client()
                if reconnects >= self._settings.max_reconnects:
                    raise RunError(
                        f"The CARLA server at {self._placement.address} did not come back in "
                        f"{reconnects} tries. Restart it, or set carla_path to have that done. "
                        f"The last failure: {error}"
                    ) from error
                _log.warning("Reconnecting to CARLA at %s: %s", self._placement.address, error)

    def step(self, control: Control) -> Snapshot:
        """Ticks the server, and waits for that frame's sensor data."""
        if self._client is None:
            raise WorldLostError("There is no connection to CARLA.")
        try:
            timeout = _WAITS_PER_CALL * self._settings.step_timeout
            orders, self._orders = self._orders, Orders(self._orders.actors, self._orders.signals)
            snapshot, self._readings = self._client.call("step", control, orders, timeout=timeout)
        except ConnectionLostError as error:
            _log.warning("An episode in CARLA at %s is cut off: %s", self._placement.address, error)
            self._drop_client()
            raise WorldLostError(str(error)) from error
        return snapshot

    def camera(self, key: str = "camera") -> np.ndarray:
        """The picture of one of the rig's cameras, (height, width, 3) uint8 RGB."""
        return self._reading(key)

    def lidar(self) -> np.ndarray:
        """One sweep's hits, (N, 3) float32, in the ego frame, with z above the ground."""
        return self._reading("lidar")

    def place_actors(self, actors: Sequence[ScriptedActor]) -> None:
        self._orders.actors = tuple(actors)

    def hold_signals(self, states: Mapping[int, int]) -> None:
        self._orders.signals = dict(states)

    def clear_traffic(self, ids: Sequence[int]) -> None:
        self._orders.cleared = (*self._orders.cleared, *map(int, ids))

    def set_weather(self, weather: Weather) -> None:
        self._orders.weather = weather

    def chase_view(self) -> Callable[[], np.ndarray]:
        return self._readings[CHASE].copy

    def close(self) -> None:
        """Removes the actors, puts the server's settings back, and stops a server it started."""
        try:
            self._drop_client()
        finally:
            self._server.stop()

    def _open_town(self) -> CarlaNetwork:
        self._client = ClientProcess()
        self._server.connect_first(self._client)
        try:
            self._slow_call("load", self._placement, self._town)
            return self._slow_call("network")
        except ConnectionLostError as error:
            raise RunError(
                f"The CARLA server at {self._placement.address} did not load the town. If it is "
                f"only slow, raise server_timeout. If it has crashed, start it without "
                f"-quality-level=Low. The failure: {error}"
            ) from error

    def _start(self, plan: EpisodePlan) -> Snapshot:
        if self._client is None:
            self._client = ClientProcess()
            self._server.connect(self._client, self._settings.server_timeout)
            self._slow_call("load", self._placement, self._town)
        snapshot, self._readings, spawned = self._slow_call("start", plan)
        settings = self._settings
        asked = (
            settings.number_of_vehicles + settings.number_of_cyclists,
            settings.number_of_walkers,
        )
        if spawned != asked and not self._warned_of_room:
            self._warned_of_room = True
            message = "CARLA had room for %d of %d vehicles and %d of %d walkers."
            _log.warning(message, spawned[0], asked[0], spawned[1], asked[1])
        return snapshot

    def _slow_call(self, method: str, *arguments: Any) -> Any:
        assert self._client is not None
        timeout = _WAITS_PER_CALL * self._settings.server_timeout
        return self._client.call(method, *arguments, timeout=timeout)

    def _reading(self, sensor: str) -> np.ndarray:
        if sensor not in self._readings:
            raise UserError(
                f"No {sensor} is mounted. Name it in obs_channels, or pass render_mode='rgb_array'."
            )
        return self._readings[sensor]

    def _drop_client(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()


def _weather_names(weather: str) -> list[str]:
    """The presets that an episode's weather is drawn from."""
    presets = sorted(name for name in dir(carla.WeatherParameters) if name[0].isupper())
    if weather == "random":
        return [name for name in presets if name != "Default"]
    if weather not in presets:
        raise unknown_name("weather", weather, [*presets, "random"])
    return [weather]
