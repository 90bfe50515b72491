"""The embedded town as a world of the driving task."""

import dataclasses
import functools
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.weather import weather_names
from interp_e2e_driving.environments.driving.world import (
    Actors,
    Control,
    RoadNetwork,
    ScriptedActor,
    Snapshot,
    SpawnBlockedError,
    Weather,
    WorldLostError,
)
from interp_e2e_driving.environments.town import bicycle, contact
from interp_e2e_driving.environments.town.maps import TownMap, load_map
from interp_e2e_driving.environments.town.rendering.camera import CAMERA_RANGE_M
from interp_e2e_driving.environments.town.scene import CYCLIST, Scene
from interp_e2e_driving.environments.town.sensors import TownSensors
from interp_e2e_driving.environments.town.staging import Staging
from interp_e2e_driving.environments.town.traffic import messages
from interp_e2e_driving.environments.town.traffic.client import TrafficProcess
from interp_e2e_driving.environments.town.traffic.roads import Roads, pavements
from interp_e2e_driving.utils.boxes import rotated_iou
from interp_e2e_driving.utils.errors import RunError, UserError

if TYPE_CHECKING:
    from interp_e2e_driving.environments.town.streets.streets import Streets

_SIGHT_MARGIN_M = 10.0  # more than the longest vehicle
_MAX_LOSSES_IN_A_ROW = 3
_LONGEST_STEP_S = 0.1  # a longer `dt` is divided, so that boxes cannot pass through each other
_EGO_SLOTS = 4


class TownWorld:
    """Implements `driving.world.World`."""

    def __init__(self, settings: DrivingSettings) -> None:
        settings.sensor_rig.check_above_ground()
        weathers = weather_names(settings.weather)
        self.map = load_map(settings.town, settings.left_hand_traffic)
        _check_room(self.map, settings)
        self._sensors = TownSensors(
            self.map.network,
            self.map.signals,
            settings.image_size,
            settings.dt,
            settings.rig,
            weathers,
        )
        self.streets = _streets(self.map, self._sensors, settings) if settings.streets else None
        self._solids_of = self.streets.solids if self.streets else None
        self._substeps = math.ceil(settings.dt / _LONGEST_STEP_S - 1e-9)
        birdseye_reach = math.hypot(settings.obs_range, settings.obs_range / 2)
        self._setup = messages.Setup(
            net_path=self.map.net_path.name,
            step_s=settings.dt / self._substeps,
            vehicles=settings.number_of_vehicles,
            walkers=settings.number_of_walkers,
            sight_m=max(CAMERA_RANGE_M, birdseye_reach, settings.sensor_rig.lidar.range_m)
            + _SIGHT_MARGIN_M,
            jam_rate=settings.jam_rate,
            signal_links=self.map.signal_links,
            changes_lane=settings.routes is not None,
            cyclists=settings.number_of_cyclists,
            varied_sizes=settings.streets,
            radius_m=settings.traffic_radius,
            start_near=settings.streets,
        )
        self._solid = settings.routes is not None  # elsewhere a collision ends the episode
        self._traffic = TrafficProcess(self.map.net_path.parent)
        self._ego = bicycle.Bicycle(0.0, 0.0, 0.0)
        self._scene: Scene | None = None
        self._steps, self._staging = 0, Staging()
        self._losses = 0  # episodes in a row whose traffic process died
        self.vehicles_in_town = 0  # in sight or not

    @property
    def network(self) -> RoadNetwork:
        return self.map.network

    @property
    def scene(self) -> Scene:
        """What the sensors look at."""
        if self._scene is None:
            raise RunError("The town has no episode under way. Call reset() first.")
        return self._scene

    def reset(self, seed: int, start: tuple[float, float, float], route: Sequence[int]) -> Snapshot:
        if self._scene is not None:
            self._losses = 0
        self._scene, self._steps, self._staging = None, 0, Staging()
        self._ego = bicycle.Bicycle(*(float(value) for value in start))
        if not self.streets and self._sensors.hits_scenery(self._ego.box):
            raise SpawnBlockedError("Scenery stands at the start.")
        if self._traffic.connection.closed or not self._traffic.running:
            self._traffic.kill()
            self._traffic = TrafficProcess(self.map.net_path.parent)
        lanes = [self.map.sumo_lanes[index].id for index in route]
        request = messages.reset_request(self._setup, int(seed), self._ego_message(), lanes)
        report = self._traffic.report(request)
        if self.streets:
            self.streets.reset(int(seed), self._ego, route)
        snapshot = self._observe(report)
        if snapshot.collided:
            raise SpawnBlockedError("A vehicle or a walker stands at the start.")
        self._sensors.reset(seed)
        return dataclasses.replace(snapshot, signal_states=self.scene.signal_states)

    def step(self, control: Control) -> Snapshot:
        if self._scene is None:
            raise RunError("The town has no episode under way. Call reset() first.")
        self._steps += 1
        for to_come in reversed(range(self._substeps)):
            before = self._ego
            self._ego = self._ego.driven(control, self._setup.step_s)
            if self.streets:
                self.streets.advance(self._ego, self._setup.step_s)
            snapshot = self._observe(self._move_traffic(to_come * self._setup.step_s))
            if snapshot.collided:
                snapshot = self._collide(before, snapshot)
                break
        return dataclasses.replace(snapshot, signal_states=self.scene.signal_states)

    def set_jam_rate(self, share: float) -> None:
        """From the next reset on."""
        self._setup = dataclasses.replace(self._setup, jam_rate=share)

    def place_actors(self, actors: Sequence[ScriptedActor]) -> None:
        self._staging.actors = actors

    def hold_signals(self, states: Mapping[int, int]) -> None:
        self._staging.signals = states

    def clear_traffic(self, ids: Sequence[int]) -> None:
        self._staging.cleared = ids

    def camera(self, key: str = "camera") -> np.ndarray:
        return self._sensors.camera(self.scene, self._steps, key, self._solids_of)

    def set_weather(self, weather: Weather) -> None:
        """Changes what the cameras see, until the next reset."""
        self._sensors.set_weather(weather)

    def lidar(self) -> np.ndarray:
        if self.streets:
            return self.streets.sweep(self.scene, self._steps).points
        return self._sensors.lidar(self.scene, self._steps)

    def lidar_hits(self, ids: np.ndarray) -> np.ndarray:
        """(N,) how many of `lidar()`'s points lie on each actor. Only the streets know that."""
        if not self.streets:
            raise RunError("The town counts its lidar's hits only with streets=True.")
        return self.streets.sweep(self.scene, self._steps).hits(ids)

    def chase_view(self) -> Callable[[], np.ndarray]:
        shown = (self.scene, self._steps, self._ego.box, self._solids_of)
        return functools.partial(self._sensors.chase, *shown)

    def close(self) -> None:
        self._scene = None
        self._traffic.kill()

    def _collide(self, before: bicycle.Bicycle, snapshot: Snapshot) -> Snapshot:
        snapshot = dataclasses.replace(snapshot, collisions=contact.collisions(snapshot))
        if not self._solid:
            return snapshot
        self._ego = ego = contact.after_impact(before, self._ego, snapshot)
        self._scene = dataclasses.replace(self.scene, ego_pose=(ego.x, ego.y, ego.yaw))
        return dataclasses.replace(snapshot, ego_box=ego.box, ego_velocity=ego.velocity)

    def _move_traffic(self, early_s: float) -> messages.Report:
        request = messages.step_request(self._ego_message(), self._staging.orders(early_s))
        try:
            return self._traffic.report(request)
        except RunError as error:
            self._scene, self._losses = None, self._losses + 1
            if self._losses >= _MAX_LOSSES_IN_A_ROW:
                raise
            logging.getLogger(__name__).warning("The episode is cut off. %s", error)
            raise WorldLostError(str(error)) from None

    def _ego_message(self) -> messages.Ego:
        ego = self._ego
        size = (bicycle.HALF_LENGTH_M, bicycle.HALF_WIDTH_M)
        return messages.Ego(ego.x, ego.y, ego.yaw, *size, ego.speed)

    def _observe(self, report: messages.Report) -> Snapshot:
        ego, box = self._ego, self._ego.box
        vehicles, walkers = _actors(report.vehicles), _actors(report.walkers)
        styles = report.vehicles[:, 7].astype(np.int64)
        self._scene = Scene(
            (ego.x, ego.y, ego.yaw), vehicles, styles, walkers, report.signal_states
        )
        self.vehicles_in_town = report.vehicles_in_town
        if self.streets:
            self._scene = self.streets.with_passers_by(self._scene)
            return self.streets.snapshot(self._scene, self._setup.sight_m)
        others = np.concatenate([vehicles.boxes, walkers.boxes])
        collided = bool(rotated_iou(box, others).any() or self._sensors.hits_scenery(box))
        return Snapshot(
            box, ego.velocity, vehicles, walkers, collided, vehicles.ids[styles == CYCLIST]
        )


def _streets(town: TownMap, sensors: TownSensors, settings: DrivingSettings) -> "Streets":
    # Imported here, as only the streets need OpenCV.
    from interp_e2e_driving.environments.town.streets.streets import Streets

    return Streets(town, sensors.layout, settings)


def _actors(rows: np.ndarray) -> Actors:
    yaw, speed = rows[:, 3], rows[:, 6]
    velocities = np.stack([speed * np.cos(yaw), speed * np.sin(yaw)], axis=1)
    return Actors(rows[:, 0].astype(np.int64), rows[:, 1:6].copy(), velocities)


def _check_room(town: TownMap, settings: DrivingSettings) -> None:
    room = max(len(Roads(town.net).slots) - _EGO_SLOTS, 0)
    wanted = settings.number_of_vehicles + settings.number_of_cyclists
    if wanted > room and settings.traffic_radius is None:
        raise UserError(
            f"The map {town.network.name!r} is too small for {wanted} "
            f"vehicles: its lanes hold {room}, bumper to bumper. Lower number_of_vehicles; "
            f"about {room // 6} keep moving."
        )
    if settings.number_of_walkers and not pavements(town.net):
        raise UserError(
            f"The map {town.network.name!r} has no pavement to walk on. Set number_of_walkers to 0."
        )
