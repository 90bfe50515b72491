"""One connection to a server, and the episodes run over it.

Every failure of the server or the connection surfaces as the client's own `RuntimeError`.
"""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

import carla
import numpy as np

from interp_e2e_driving.environments.carla import population
from interp_e2e_driving.environments.carla.levelling import levelled
from interp_e2e_driving.environments.carla.network import CarlaNetwork, read_network
from interp_e2e_driving.environments.carla.parked import ParkedVehicles
from interp_e2e_driving.environments.carla.placement import Placement
from interp_e2e_driving.environments.carla.sensors import EgoSensors
from interp_e2e_driving.environments.carla.signs import Signs
from interp_e2e_driving.environments.carla.stage import Orders, Stage
from interp_e2e_driving.environments.carla.towns import Town
from interp_e2e_driving.environments.carla.truth import TruthReader
from interp_e2e_driving.environments.driving.rig import Mount
from interp_e2e_driving.environments.driving.world import Control, Snapshot

_SETTLE_S = 1.0  # vehicles are dropped onto the road, and bounce
_PARTING_TIMEOUT_S = 3.0

Readings = dict[str, np.ndarray]  # "lidar" and the cameras' observations, where mounted


@dataclass(frozen=True, eq=False)
class EpisodePlan:
    """What to set up."""

    seed: int
    ego_pose: tuple[float, float, float, float]  # x, y, z, yaw
    spare_places: np.ndarray  # (N, 4) poses for vehicles beyond the map's own spawn points
    weather: str
    camera: bool
    lidar: bool


@dataclass(eq=False)
class _Episode:
    ego: carla.Vehicle
    sensors: EgoSensors
    truth: TruthReader
    first_frame: int
    stage: Stage | None  # on a route


class Session:
    """Leaves the server alone until an episode starts, apart from loading the town."""

    def __init__(self, client: carla.Client, placement: Placement, town: Town) -> None:
        self._client, self._placement, self._settings = client, placement, placement.settings
        self._town = town
        client.set_timeout(self._settings.server_timeout)
        self._load()
        self._found_settings: carla.WorldSettings | None = None
        self._manager: carla.TrafficManager | None = None
        self._population: population.Population | None = None
        self._sensors: EgoSensors | None = None
        self._episode: _Episode | None = None
        self._frame = 0

    def network(self) -> CarlaNetwork:
        """The town's lanes, and for routes its stop lines."""
        network = read_network(self.map)
        if self._settings.routes is None:
            return network
        self._take_server()  # a world that was just loaded lists no actors until it has ticked
        lines = Signs(self._world).stop_lines(network.flat)
        return dataclasses.replace(
            network, flat=dataclasses.replace(network.flat, stop_lines=lines)
        )

    def parked_boxes(self) -> np.ndarray:
        return self._parked.boxes(self.map)

    def found_mounts(self) -> dict[str, Mount]:
        episode = self._running()
        return episode.sensors.found_mounts(episode.ego.bounding_box, episode.truth.ego_pose)

    def start(self, plan: EpisodePlan) -> tuple[Snapshot, Readings, tuple[int, int]]:
        """Takes over the server, clears it of this program's actors, and sets up an episode."""
        self._client.set_timeout(self._settings.server_timeout)
        self._end_episode()
        manager = self._take_server()
        manager.set_random_device_seed(plan.seed)
        self._world.set_pedestrians_seed(plan.seed)
        self._world.set_weather(getattr(carla.WeatherParameters, plan.weather))
        self._world.reset_all_traffic_lights()
        self._parked.show(False)
        rng = np.random.default_rng(plan.seed)
        actors = self._population = population.Population(self._client, self._world, rng)
        ego = actors.spawn_ego(self._settings.ego_vehicle_filter, plan.ego_pose)
        sensors = self._sensors = EgoSensors(self._settings, actors)
        sensors.attach(ego, plan.camera, plan.lidar)
        places = self._vehicle_places(plan.spare_places, rng)
        ego_at = carla.Location(*plan.ego_pose[:3])
        vehicles = actors.spawn_vehicles(self._settings.number_of_vehicles, places, ego_at)
        vehicles += actors.spawn_vehicles(
            self._settings.number_of_cyclists, places, ego_at, only_bicycles=True
        )
        walkers = actors.spawn_walkers(self._settings.number_of_walkers)
        actors.engage_gears()
        self._tick()
        actors.start_traffic(manager.get_port())
        actors.start_walkers()
        for _ in range(math.ceil(_SETTLE_S / self._settings.dt)):
            self._drive(ego, Control(throttle=0.0, brake=1.0, steer=0.0))
        on_routes = self._settings.routes is not None
        stage = Stage(self._client, self._world, self.map, actors) if on_routes else None
        self._episode = _Episode(ego, sensors, TruthReader(self._world, ego.id), self._frame, stage)
        self._client.set_timeout(self._settings.step_timeout)
        return (*self._observe(self._episode), (vehicles, walkers))

    def step(self, control: Control, orders: Orders) -> tuple[Snapshot, Readings]:
        """Advances by `dt`, unless another client has ticked since this one did."""
        episode = self._running()
        # Checked before ticking too, so that the other client's episode stays whole.
        self._expect_frame(self._world.get_snapshot().frame)
        if episode.stage is not None:
            episode.stage.carry_out(orders, episode.truth.ego_pose.location.z)
        self._drive(episode.ego, control)
        return self._observe(episode)

    def close(self) -> None:
        """Gives the server back as it was found, as far as it still answers."""
        self._client.set_timeout(min(_PARTING_TIMEOUT_S, self._settings.step_timeout))
        own = set(self._population.ids if self._population else ())
        with contextlib.suppress(RuntimeError):
            self._end_episode()
            if self._found_settings is not None and not population.marked_ids(self._world) - own:
                self._parked.show(True)
                self._world.apply_settings(self._found_settings)
        self._found_settings = None
        self._stop_manager()

    def _running(self) -> _Episode:
        if self._episode is None:
            raise RuntimeError("no episode is running")
        return self._episode

    def _load(self) -> None:
        self._world = self._town.load(self._client)
        self.map, self._parked = self._world.get_map(), ParkedVehicles(self._world)

    def _take_server(self) -> carla.TrafficManager:
        if self._client.get_world().id != self._world.id:  # another client has loaded a map
            self._stop_manager()
            self._load()
        found, wanted = self._world.get_settings(), self._world.get_settings()
        if self._found_settings is None:
            self._found_settings = found
        wanted.synchronous_mode, wanted.fixed_delta_seconds = True, self._settings.tick_s
        wanted.no_rendering_mode = False
        self._world.apply_settings(wanted)
        if self._manager is None:
            self._manager = self._client.get_trafficmanager(self._placement.traffic_manager_port())
        self._manager.set_synchronous_mode(True)
        self._frame = self._world.tick(self._settings.server_timeout)  # refreshes the actor list
        leftovers = population.marked_ids(self._world)
        if leftovers:
            # The settings found were another run's; a server left with them would stand still.
            self._found_settings.synchronous_mode = False
            self._found_settings.fixed_delta_seconds = 0.0
            population.destroy(self._client, leftovers)
            self._tick()
        return self._manager

    def _vehicle_places(
        self, spare_places: np.ndarray, rng: np.random.Generator
    ) -> Iterator[carla.Transform]:
        """The map's own spawn points first, then more along the lanes, each in random order."""
        recommended = self.map.get_spawn_points()
        yield from (recommended[i] for i in rng.permutation(len(recommended)).tolist())
        yield from map(population.above, rng.permutation(spare_places))

    def _drive(self, ego: carla.Vehicle, control: Control) -> None:
        # CARLA steers to the right for positive values. A command in a synchronous batch is sure
        # to arrive before the tick, which `apply_control` is not.
        pedals = carla.VehicleControl(control.throttle, -control.steer, control.brake)
        self._client.apply_batch_sync([carla.command.ApplyVehicleControl(ego.id, pedals)], False)
        for _ in range(self._settings.ticks_per_step):
            self._tick()

    def _tick(self) -> None:
        self._frame += 1
        running = self._episode is not None
        timeout = self._settings.step_timeout if running else self._settings.server_timeout
        frame = self._world.tick(timeout)
        if running:
            self._expect_frame(frame)
        self._frame = frame

    def _expect_frame(self, frame: int) -> None:
        if frame != self._frame:
            raise RuntimeError("another client has taken the server")

    def _observe(self, episode: _Episode) -> tuple[Snapshot, Readings]:
        snapshot = self._world.get_snapshot()
        self._expect_frame(snapshot.frame)
        readings = episode.sensors.read(self._frame)
        collided = episode.sensors.collided_after(episode.first_frame)
        truth = episode.truth.read(snapshot, collided)
        if "lidar" in readings:
            readings["lidar"] = levelled(readings["lidar"], episode.truth.ego_pose, self.map)
        hits = episode.sensors.take_collisions(episode.first_frame)
        return episode.stage.complete(truth, hits) if episode.stage else truth, readings

    def _end_episode(self) -> None:
        sensors, actors = self._sensors, self._population
        self._episode = self._sensors = self._population = None
        if sensors is not None:
            sensors.stop()
        if actors is not None:
            actors.remove()

    def _stop_manager(self) -> None:
        manager, self._manager = self._manager, None
        if manager is not None:
            with contextlib.suppress(RuntimeError):
                manager.set_synchronous_mode(False)
                manager.shut_down()
