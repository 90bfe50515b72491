"""CARLA behind the driving task's world protocol."""

import logging
from collections.abc import Sequence

import carla
import numpy as np

from interp_e2e_driving.environments.carla.network import read_network
from interp_e2e_driving.environments.carla.placement import Placement
from interp_e2e_driving.environments.carla.server import Server
from interp_e2e_driving.environments.carla.session import EpisodePlan, Session
from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.carla.towns import Town
from interp_e2e_driving.environments.driving.world import (
    Control,
    RoadNetwork,
    Snapshot,
    WorldLostError,
)
from interp_e2e_driving.utils.errors import RunError, UserError, unknown_name

_log = logging.getLogger(__name__)


class CarlaWorld:
    """Outlives its connection: a lost server costs the episode, and `reset` gets another.

    `camera` and `lidar` say which sensors to mount, since the server renders them every tick.
    """

    def __init__(self, settings: CarlaSettings, camera: bool = True, lidar: bool = True) -> None:
        self._settings, self._mounted = settings, (camera, lidar)
        self._placement = Placement.of_this_process(settings)
        self._weathers = _weather_names(settings.weather)
        self._town = Town(settings.town)
        self._server = Server(self._placement)
        self._session: Session | None = None
        self._readings: dict[str, np.ndarray] = {}
        try:
            self._network = read_network(self._first_map())
        except BaseException:
            self.close()
            raise

    @property
    def network(self) -> RoadNetwork:
        """The map."""
        return self._network.flat

    def reset(self, seed: int, start: tuple[float, float, float], route: Sequence[int]) -> Snapshot:
        """Starts an episode, after reconnecting or restarting the server if need be."""
        x, y, yaw = start
        weather = getattr(carla.WeatherParameters, self._weathers[seed % len(self._weathers)])
        pose = (x, y, self._network.height(route[0], x, y), yaw)
        plan = EpisodePlan(seed, pose, self._network, weather, *self._mounted)
        reconnects = 0
        while True:
            try:
                if self._session is None:
                    reconnects += 1
                    client = self._server.client(self._settings.server_timeout)
                    self._session = Session(client, self._placement, self._town)
                snapshot = self._session.start(plan)
                self._readings = self._session.readings
                return snapshot
            except RuntimeError as error:
                self._end_session()
                if reconnects >= self._settings.max_reconnects:
                    raise RunError(
                        f"The CARLA server at {self._placement.address} did not come back in "
                        f"{reconnects} tries. Restart it, or set carla_path to have that done. "
                        f"The last failure: {error}"
                    ) from error
                _log.warning("Reconnecting to CARLA at %s: %s", self._placement.address, error)

    def step(self, control: Control) -> Snapshot:
        """Ticks the server, and waits for that frame's sensor data."""
        if self._session is None:
            raise WorldLostError("There is no connection to CARLA.")
        try:
            snapshot = self._session.step(control)
        except RuntimeError as error:
            _log.warning(
                "The episode in CARLA at %s is cut off: %s", self._placement.address, error
            )
            self._end_session()
            raise WorldLostError(str(error)) from error
        self._readings = self._session.readings
        return snapshot

    def camera(self) -> np.ndarray:
        """The forward view, (S, S, 3) uint8 RGB."""
        return self._reading("camera")

    def lidar(self) -> np.ndarray:
        """One sweep's hits, (N, 3) float32, in the ego frame, with z above the ground."""
        return self._reading("lidar")

    def close(self) -> None:
        """Removes the actors, puts the server's settings back, and stops a server it started."""
        try:
            self._end_session()
        finally:
            self._server.stop()

    def _first_map(self) -> carla.Map:
        client = self._server.first_client()
        try:
            self._session = Session(client, self._placement, self._town)
            return self._session.map
        except RuntimeError as error:
            raise RunError(
                f"The CARLA server at {self._placement.address} did not load the town: {error}. "
                "If it is only slow, raise server_timeout."
            ) from error

    def _reading(self, sensor: str) -> np.ndarray:
        if sensor not in self._readings:
            raise UserError(
                f"No {sensor} is mounted. Name it in obs_channels, or pass render_mode='rgb_array'."
            )
        return self._readings[sensor]

    def _end_session(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            session.close()


def _weather_names(weather: str) -> list[str]:
    """The presets that an episode's weather is drawn from."""
    presets = sorted(name for name in dir(carla.WeatherParameters) if name[0].isupper())
    if weather == "random":
        return [name for name in presets if name != "Default"]
    if weather not in presets:
        raise unknown_name("weather", weather, [*presets, "random"])
    return [weather]
