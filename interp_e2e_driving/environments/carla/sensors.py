"""The ego's camera, lidar and collision sensor."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import carla
import numpy as np

from interp_e2e_driving.environments.carla.population import Population
from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving import world as task

_KEPT_FRAMES = 4  # bounds the memory while another client ticks the server
_BODY_MARGIN_M = 0.05


class Feed:
    """A sensor's readings by frame. They arrive on the client's threads, often after the tick."""

    def __init__(self, name: str, decode: Callable[[Any], np.ndarray]) -> None:
        self._name, self._decode = name, decode
        self._readings: deque[tuple[int, np.ndarray]] = deque(maxlen=_KEPT_FRAMES)
        self._arrived = threading.Condition()

    def put(self, data: carla.SensorData) -> None:
        """The sensor's callback. It copies, because CARLA reuses the buffer afterwards."""
        reading = self._decode(data)
        with self._arrived:
            self._readings.append((data.frame, reading))
            self._arrived.notify_all()

    def get(self, frame: int, timeout: float) -> np.ndarray:
        """The reading of exactly this frame. Raises `RuntimeError` if it does not come."""
        with self._arrived:
            if not self._arrived.wait_for(lambda: frame in dict(self._readings), timeout):
                raise RuntimeError(f"the {self._name} sent nothing for {timeout:g} s")
            return dict(self._readings)[frame]


class EgoSensors:
    """The sensors of one episode."""

    def __init__(self, settings: CarlaSettings, population: Population) -> None:
        self._settings, self._population = settings, population
        self._listening: list[carla.Sensor] = []
        self._feeds: dict[str, Feed] = {}
        self._collision_frames: deque[int] = deque(maxlen=1)

    def attach(self, ego: carla.Vehicle, camera: bool, lidar: bool) -> None:
        """Mounts the collision sensor, and the camera and lidar if asked."""
        # The callbacks must not hold `self`: CARLA keeps them where the collector cannot see.
        frames = self._collision_frames
        self._mount(ego, "sensor.other.collision", {}, 0, 0, lambda hit: frames.append(hit.frame))
        if camera:
            feed = self._feeds["camera"] = Feed("camera", decode_image)
            size = self._settings.image_size
            attributes = {"image_size_x": size, "image_size_y": size, "fov": task.CAMERA_FOV_DEG}
            place = task.CAMERA_AHEAD_M, task.CAMERA_HEIGHT_M
            self._mount(ego, "sensor.camera.rgb", attributes, *place, feed.put)
        if lidar:
            body = ego.bounding_box.extent
            feed = self._feeds["lidar"] = Feed("lidar", lambda data: decode_lidar(data, body))
            attributes = _lidar_attributes(self._settings.dt)
            self._mount(ego, "sensor.lidar.ray_cast", attributes, 0, task.LIDAR_HEIGHT_M, feed.put)

    def read(self, frame: int) -> dict[str, np.ndarray]:
        """Waits for the camera's and the lidar's readings of `frame`."""
        timeout = self._settings.step_timeout
        return {name: feed.get(frame, timeout) for name, feed in self._feeds.items()}

    def collided_after(self, frame: int) -> bool:
        """Never waits, since no collision sends nothing. A late event counts a step later."""
        return bool(self._collision_frames) and self._collision_frames[-1] > frame

    def stop(self) -> None:
        """Stops listening, which must come before the sensors are destroyed."""
        while self._listening:
            with contextlib.suppress(RuntimeError):
                self._listening.pop().stop()

    def _mount(
        self,
        ego: carla.Vehicle,
        kind: str,
        attributes: dict[str, Any],
        ahead: float,
        height: float,
        callback: Callable[[Any], None],
    ) -> None:
        centre = ego.bounding_box.location
        place = carla.Transform(carla.Location(centre.x + ahead, centre.y, float(height)))
        sensor = self._population.spawn_sensor(kind, attributes, place, ego)
        sensor.listen(callback)
        self._listening.append(sensor)


def decode_image(image: carla.Image) -> np.ndarray:
    """(H, W, 3) RGB from CARLA's BGRA bytes."""
    pixels = np.frombuffer(image.raw_data, np.uint8).reshape(image.height, image.width, 4)
    return pixels[..., 2::-1].copy()


def decode_lidar(sweep: carla.LidarMeasurement, body: carla.Vector3D) -> np.ndarray:
    """(N, 3) with z above the ground, from x, y, z and intensity, less the ego's own `body`."""
    points = np.frombuffer(sweep.raw_data, np.float32).reshape(-1, 4)[:, :3]
    off_body = (np.abs(points[:, :2]) > np.array([body.x, body.y]) + _BODY_MARGIN_M).any(axis=1)
    return points[off_body] + np.array([0, 0, task.LIDAR_HEIGHT_M], np.float32)


def _lidar_attributes(dt: float) -> dict[str, Any]:
    return {
        "channels": task.LIDAR_CHANNELS,
        "range": task.LIDAR_RANGE_M,
        "upper_fov": task.LIDAR_UPPER_DEG,
        "lower_fov": task.LIDAR_LOWER_DEG,
        "points_per_second": task.LIDAR_RAYS_PER_SECOND,
        "rotation_frequency": 1 / dt,  # one whole turn a tick
        # By default CARLA drops nearly half of the points.
        "dropoff_general_rate": 0.0,
        "dropoff_intensity_limit": 1.0,
        "dropoff_zero_intensity": 0.0,
    }
