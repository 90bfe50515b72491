"""What `streets=True` adds to the town's world, from episode to episode."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from interp_e2e_driving.environments.driving import lidar_patterns, rig
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Actors, Snapshot
from interp_e2e_driving.environments.town.bicycle import Bicycle
from interp_e2e_driving.environments.town.maps import TownMap
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.scene import CYCLIST, Scene
from interp_e2e_driving.environments.town.streets.appearance import Appearance
from interp_e2e_driving.environments.town.streets.episode import StreetEpisode, Sweep
from interp_e2e_driving.environments.town.streets.moving import MovingFigures
from interp_e2e_driving.environments.town.streets.plan import plan_street
from interp_e2e_driving.environments.town.streets.scanner import draw_scanner, rig_scanner
from interp_e2e_driving.environments.town.streets.terrain import Terrain, draw_relief
from interp_e2e_driving.utils.boxes import rotated_iou

_PLAN, _FIGURES, _TERRAIN, _SCANNER, _SWEEP = range(5)  # separate streams of random numbers
_STREAMS = 1000  # beyond those of `TownSensors`
_BEYOND_WINDOW_M = 2.0
_LEAST_REACH_M = 26.0  # the ground finder fits its plane to 24 m
_OVERSPEED = 1.25  # an ego that is faster than this share of `desired_speed` outruns its street


class Streets:
    """Readings depend only on the map, the seed, and how the ego was driven."""

    def __init__(self, town: TownMap, layout: Layout, settings: DrivingSettings) -> None:
        self._town, self._layout, self._settings = town, layout, settings
        ahead = max(settings.d_behind, settings.obs_range - settings.d_behind)
        corner = math.hypot(ahead, settings.obs_range / 2)
        self.reach_m = max(corner + _BEYOND_WINDOW_M, _LEAST_REACH_M)
        lidar = settings.sensor_rig.lidar
        self._rig_scanner = None if lidar == rig.Lidar() else rig_scanner(lidar, settings.dt)

    def reset(self, seed: int, ego: Bicycle, route: Sequence[int]) -> None:
        """Draws an episode's street, ground, shapes and lidar."""
        settings, self._seed = self._settings, seed
        self._ego, self._sway, self._time_s = ego, np.zeros(2), 0.0
        self._sweep: Sweep | None = None
        length = settings.max_time_episode * settings.dt * settings.desired_speed * _OVERSPEED
        start = (ego.x, ego.y, ego.yaw)
        rng = self._rng(_PLAN)
        street = plan_street(self._town, start, route, length, self.reach_m, rng, settings)
        rng = self._rng(_TERRAIN)
        relief = draw_relief(rng)
        terrain = Terrain(self._layout, street.paved, street.bays, relief, self.reach_m, rng)
        mix = settings.lidars or lidar_patterns.USUAL_MIX
        scanner = self._rig_scanner or draw_scanner(mix, self._rng(_SCANNER))
        self.episode = StreetEpisode(street, terrain, scanner)
        self._figures = MovingFigures(self._rng(_FIGURES))
        self._appearance = Appearance(street, self._town.signals)

    def advance(self, ego: Bicycle, seconds: float) -> None:
        """Lets time pass, at whose end the ego is as given."""
        turn = math.remainder(ego.yaw - self._ego.yaw, math.tau)
        self._sway = np.array([ego.speed - self._ego.speed, ego.speed * turn]) / seconds
        self._ego, self._time_s, self._sweep = ego, self._time_s + seconds, None

    def with_passers_by(self, scene: Scene) -> Scene:
        """The traffic's scene, with the street's own people who walk and ride."""
        walkers, cyclists = self.episode.street.passers_by.at(self._time_s)
        return dataclasses.replace(
            scene,
            vehicles=_joined(scene.vehicles, cyclists),
            vehicle_styles=np.append(scene.vehicle_styles, np.full(len(cyclists.ids), CYCLIST)),
            walkers=_joined(scene.walkers, walkers),
        )

    def snapshot(self, scene: Scene, sight_m: float) -> Snapshot:
        """The truth of a scene and of all that stands in it."""
        episode, box = self.episode, self._ego.box
        cyclists = episode.standing("cyclist", box, sight_m)
        vehicles = _joined(scene.vehicles, episode.standing("vehicle", box, sight_m), cyclists)
        walkers = _joined(scene.walkers, episode.standing("pedestrian", box, sight_m))
        others = np.concatenate([vehicles.boxes, walkers.boxes])
        collided = bool(rotated_iou(box, others).any() or episode.touches(box))
        riding = np.append(scene.vehicles.ids[scene.vehicle_styles == CYCLIST], cyclists.ids)
        return Snapshot(box, self._ego.velocity, vehicles, walkers, collided, riding)

    def sweep(self, scene: Scene, step: int) -> Sweep:
        """The lidar's reading of the latest scene."""
        if self._sweep is None:
            moving = self._figures.parts(scene, self._time_s, self.reach_m)
            self._sweep = self.episode.sweep(self._ego, self._sway, moving, self._rng(_SWEEP, step))
        return self._sweep

    def solids(self, scene: Scene, reach_m: float) -> np.ndarray:
        """Records of the solids that a camera sees of the latest scene."""
        moving = self._figures.parts(scene, self._time_s, reach_m)
        return self._appearance.around(*scene.ego_pose[:2], reach_m, moving)

    def _rng(self, stream: int, step: int = 0) -> np.random.Generator:
        return np.random.default_rng([_STREAMS + stream, step, self._seed])


def _joined(*groups: Actors) -> Actors:
    return Actors(
        np.concatenate([group.ids for group in groups]),
        np.concatenate([group.boxes for group in groups]),
        np.concatenate([group.velocities for group in groups]),
    )
