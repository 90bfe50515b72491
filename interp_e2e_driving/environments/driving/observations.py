"""Turns one instant of a world into observations, each made only when it is asked for."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from interp_e2e_driving.environments.driving import (
    keys,
    labels,
    measurements,
    objects,
    palette,
    points,
    roadmap,
)
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.raster import Polygons
from interp_e2e_driving.environments.driving.rig import Lidar, Mount
from interp_e2e_driving.environments.driving.route import RouteTracker
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Snapshot, World


def observation_space(settings: DrivingSettings) -> spaces.Dict:
    """The space of the observations that `settings` ask for."""
    size, cells = settings.image_size, settings.pixor_size
    unbounded = {
        "state": (4,),
        "vh_regr": (cells, cells, 6),
        "pixor_state": (5,),
        "odometry": (3,),
        keys.VEHICLES: (labels.vehicle_rows(settings.obs_range), keys.VEHICLE_COLUMNS),
        keys.OBJECTS: (objects.object_rows(settings.obs_range), keys.OBJECT_COLUMNS),
        keys.INTERVAL: (1,),
        "speed": (1,),
        "target_point": (2,),
        "command": (len(keys.COMMANDS),),
        keys.SIGNAL: (5,),
        keys.EXPERT_ACTION: (2,),
        keys.EXPERT_PATH: (len(keys.PATH_STATIONS_M), 2),
    }
    flags = {keys.LABELLED: (cells, cells, 1), keys.RECORDED: (len(keys.RECORDED_FLAGS),)}
    images = dict.fromkeys(keys.IMAGES, (size, size, 3))
    images[keys.HEIGHTS] = (size, size, keys.HEIGHT_CHANNELS)
    images |= {key: (c.height, c.width, 3) for key, c in settings.sensor_rig.cameras_by_key.items()}

    def space(key: str) -> spaces.Box:
        if key in images:
            return spaces.Box(0, 255, images[key], np.uint8)
        if key in flags:
            return spaces.Box(0, 1, flags[key], np.uint8)
        if key == "vh_clas":
            return spaces.Box(0, 1, (cells, cells, 1), np.float32)
        return spaces.Box(-np.inf, np.inf, unbounded[key], np.float32)

    return spaces.Dict({key: space(key) for key in settings.channels})


class Observer:
    """What stays the same from frame to frame."""

    def __init__(self, world: World, settings: DrivingSettings) -> None:
        self.world = world
        self.settings = settings
        self.image_view = BirdsEye.of_images(settings)
        self.label_view = BirdsEye.of_labels(settings)
        self.channels, self.rig = settings.channels, settings.sensor_rig
        # Trained models expect the default lidar's image to measure from the vehicle's plane.
        self.finds_ground = self.rig.lidar != Lidar()

    @cached_property
    def road_painter(self) -> roadmap.RoadPainter:
        """Built on first use, which a task without road maps never makes."""
        return roadmap.RoadPainter(self.world.network, self.image_view)


class Frame:
    """The latest instant, valid until the world steps again.

    Each observation but a camera's is the attribute named by its key. The sensors are read once
    at most, so that `render()` shows the noise that the agent saw.
    """

    ask_expert: Callable[[], np.ndarray]  # set by a task; a recording has no expert

    def __init__(
        self,
        observer: Observer,
        history: Sequence[Snapshot],
        tracker: RouteTracker | None,
        odometry: np.ndarray,
        world_steps: int | None = None,
    ) -> None:
        self._observer, self._settings = observer, observer.settings
        self._history, self._tracker = history, tracker
        self._ego = history[-1].ego_box
        self._speed = math.hypot(*history[-1].ego_velocity)
        vehicles = history[-1].vehicles
        self._truth = labels.scoring_truth(vehicles, self._ego, observer.label_view)
        self._vehicle_ahead, self._waypoints = False, np.zeros((0, 3))
        if tracker is not None:  # a recorded drive has no route
            self._vehicle_ahead = tracker.vehicle_ahead(vehicles.boxes, self._ego[3])
            self._waypoints = tracker.waypoints(self._settings.max_waypt)
        self.odometry = odometry
        self._world_steps = world_steps or self._settings.action_repeat  # since the last frame
        self._pictures: dict[str, np.ndarray] = {}

    def observation(self) -> dict[str, np.ndarray]:
        """The observations asked for, in arrays that the caller may keep or change."""
        return {
            key: (self.picture(key) if keys.is_camera(key) else getattr(self, key)).copy()
            for key in self._observer.channels
        }

    def info(self) -> dict[str, Any]:
        """The truth that goes with the observations."""
        return {
            "boxes": self._truth.boxes.copy(),
            "box_ids": self._truth.ids.copy(),
            "waypoints": self._waypoints * (1, 1, 180 / math.pi),
            "vehicle_front": self._vehicle_ahead,
        }

    def picture(self, key: str) -> np.ndarray:
        """The observation of one of the rig's cameras."""
        if key not in self._pictures:
            world = self._observer.world
            self._pictures[key] = world.camera() if key == "camera" else world.camera(key)
        return self._pictures[key]

    def panels(self, size: int) -> np.ndarray:
        """`birdeye`, `lidar` and the first camera side by side, each fitted into a square."""
        images = [self.birdeye, self.lidar]
        if self._observer.rig.cameras:
            images.append(self.picture("camera"))
        panels = np.zeros((3, size, size, 3), np.uint8)
        for panel, image in zip(panels, images, strict=False):
            longest = max(image.shape[:2])
            nearest = (np.arange(size) + 0.5) * longest / size
            rows, columns = (
                np.floor(nearest - (longest - n) / 2).astype(int) for n in image.shape[:2]
            )
            down, across = (
                (rows >= 0) & (rows < len(image)),
                (columns >= 0) & (columns < image.shape[1]),
            )
            panel[np.ix_(down, across)] = image[np.ix_(rows[down], columns[across])]
        return np.concatenate(panels, axis=1)

    @cached_property
    def lidar(self) -> np.ndarray:
        image = measurements.lidar_image(self._lidar_points, self._observer.image_view)
        if self._settings.display_route:
            route = np.zeros_like(image)
            self._route_band.paint(route, self._observer.image_view, self._ego, palette.ROUTE)
            image |= route
        return image

    @cached_property
    def roadmap(self) -> np.ndarray:
        return self._with_ego(self._ground.copy())

    @cached_property
    def birdeye(self) -> np.ndarray:
        image = self._ground.copy()
        roadmap.paint_traffic(image, self._observer.image_view, self._history)
        return self._with_ego(image)

    @cached_property
    def state(self) -> np.ndarray:
        errors = self._tracker.preview_errors() if self._tracker else (0.0, 0.0)
        return np.array([*errors, self._speed, self._vehicle_ahead], np.float32)

    @cached_property
    def expert_action(self) -> np.ndarray:
        return self.ask_expert()

    @property
    def vh_clas(self) -> np.ndarray:
        return self._pixor_maps[0]

    @property
    def vh_regr(self) -> np.ndarray:
        return self._pixor_maps[1]

    @property
    def pixor_state(self) -> np.ndarray:
        return labels.pixor_state(self._ego, self._speed)

    @cached_property
    def vehicles(self) -> np.ndarray:
        rows = labels.vehicle_rows(self._settings.obs_range)
        return self._with_hits(lambda seen: labels.vehicle_table(self._truth, seen, rows))

    @cached_property
    def heights(self) -> np.ndarray:
        return points.height_image(self._levelled_points, self._observer.image_view)

    @property
    def interval(self) -> np.ndarray:
        return np.array([self._settings.dt * self._world_steps], np.float32)

    @cached_property
    def objects(self) -> np.ndarray:
        snapshot, view = self._history[-1], self._observer.label_view
        return self._with_hits(lambda seen: objects.of_snapshot(snapshot, view, seen))

    @property
    def labelled(self) -> np.ndarray:
        return np.ones((self._settings.pixor_size, self._settings.pixor_size, 1), np.uint8)

    @property
    def recorded(self) -> np.ndarray:
        return objects.recorded(camera=bool(self._observer.rig.cameras))

    @cached_property
    def _scan(self) -> np.ndarray:
        return self._observer.world.lidar()

    @cached_property
    def _levelled_points(self) -> np.ndarray:
        if self._settings.streets:  # the world has found the ground already
            return self._scan
        return points.level(self._scan, Mount(), body=tuple(self._ego[3:])).points

    @property
    def _lidar_points(self) -> np.ndarray:
        return self._levelled_points if self._observer.finds_ground else self._scan

    @cached_property
    def _pixor_maps(self) -> tuple[np.ndarray, np.ndarray]:
        return labels.pixor_maps(self._truth.boxes, self._observer.label_view)

    @cached_property
    def _route_band(self) -> Polygons:
        assert self._tracker is not None
        return self._tracker.band(self._settings.max_waypt)

    @cached_property
    def _ground(self) -> np.ndarray:
        image = self._observer.road_painter.paint(self._ego)
        if self._settings.display_route:
            self._route_band.paint(image, self._observer.image_view, self._ego, palette.ROUTE)
        return image

    def _with_hits(self, table_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`table_of(points)`. In the streets the world counts, as a tree may hang over a box."""
        if not self._settings.streets:
            return table_of(self._lidar_points)
        table = table_of(np.zeros((0, 3), np.float32))
        rows = table[:, keys.VEHICLE_PRESENT] > 0
        ids = table[rows, keys.VEHICLE_ID].astype(np.int64)
        table[rows, keys.VEHICLE_LIDAR_HITS] = self._observer.world.lidar_hits(ids)  # type: ignore[attr-defined]
        return table

    def _with_ego(self, image: np.ndarray) -> np.ndarray:
        # Painted in its own frame, where rounding cannot make its outline flicker.
        at_origin = np.array([[0, 0, 0, *self._ego[3:]]])
        roadmap.paint_boxes(image, self._observer.image_view, (0, 0, 0), at_origin, palette.EGO)
        return image
