"""The ego's cameras, lidar and collision sensor."""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import carla
import numpy as np

from interp_e2e_driving.environments.carla.pinhole import Pinhole
from interp_e2e_driving.environments.carla.population import Population
from interp_e2e_driving.environments.carla.settings import CarlaSettings
from interp_e2e_driving.environments.driving import rig
from interp_e2e_driving.environments.driving.world import Collision

_KEPT_FRAMES = 4  # bounds the memory while another client ticks the server
_KEPT_HITS = 256
CHASE = "chase"  # its reading's name
_BODY_MARGIN_M = 0.05

_pinhole = functools.lru_cache(maxsize=rig.MAX_CAMERAS)(Pinhole)


class Feed:
    """A sensor's readings by frame. They arrive on the client's threads, often after the tick."""

    def __init__(self, name: str, decode: Callable[[Any], np.ndarray]) -> None:
        self._name, self._decode = name, decode
        self._readings: deque[tuple[int, np.ndarray]] = deque(maxlen=_KEPT_FRAMES)
        self._arrived = threading.Condition()
        self.pose = carla.Transform()  # in the world, at the newest reading

    def put(self, data: carla.SensorData) -> None:
        """The sensor's callback. It copies, because CARLA reuses the buffer afterwards."""
        reading = self._decode(data)
        with self._arrived:
            self._readings.append((data.frame, reading))
            self.pose = data.transform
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
        self._hits: deque[tuple[int, Collision]] = deque(maxlen=_KEPT_HITS)

    def attach(self, ego: carla.Vehicle, camera: bool, lidar: bool) -> None:
        """Mounts what is asked for. `camera` is the first; `obs_channels` names the others."""
        # The callbacks must not hold `self`: CARLA keeps them where the collector cannot see.
        note = functools.partial(_note_collision, self._collision_frames, self._hits)
        self._mount(ego, "sensor.other.collision", {}, rig.Mount(), note)
        sensors = self._settings.sensor_rig
        wanted = dict.fromkeys(self._settings.channels, True) | {"camera": camera}
        wanted[CHASE] = self._settings.chase_camera
        for key, each in {**sensors.cameras_by_key, CHASE: rig.CHASE}.items():
            if wanted.get(key):
                pinhole = _pinhole(each)
                feed = self._feeds[key] = Feed(key, functools.partial(_decode_picture, pinhole))
                attributes = {
                    "image_size_x": pinhole.width,
                    "image_size_y": pinhole.height,
                    "fov": pinhole.fov_deg,
                }
                self._mount(ego, "sensor.camera.rgb", attributes, each.mount, feed.put)
        if lidar:
            body, mount = ego.bounding_box.extent, sensors.lidar.mount
            feed = self._feeds["lidar"] = Feed(
                "lidar", lambda data: decode_lidar(data, body, mount)
            )
            attributes = _lidar_attributes(sensors.lidar, self._settings)
            self._mount(ego, "sensor.lidar.ray_cast", attributes, mount, feed.put)

    def read(self, frame: int) -> dict[str, np.ndarray]:
        """Waits for the cameras' and the lidar's readings of `frame`."""
        timeout = self._settings.step_timeout
        return {name: feed.get(frame, timeout) for name, feed in self._feeds.items()}

    def found_mounts(self, box: carla.BoundingBox, pose: carla.Transform) -> dict[str, rig.Mount]:
        """Where the server says that the sensors are, on a standing ego with this box and pose."""
        from_world = np.array(pose.get_inverse_matrix())
        from_world[:3, 3] -= (box.location.x, box.location.y, box.location.z - box.extent.z)
        return {
            name: rig.Mount.from_matrix(from_world @ np.array(feed.pose.get_matrix()))
            for name, feed in self._feeds.items()
        }

    def collided_after(self, frame: int) -> bool:
        """Never waits, since no collision sends nothing. A late event counts a step later."""
        return bool(self._collision_frames) and self._collision_frames[-1] > frame

    def take_collisions(self, after: int) -> list[Collision]:
        """Those since the last call that happened after a frame."""
        hits = [self._hits.popleft() for _ in range(len(self._hits))]
        return [collision for frame, collision in hits if frame > after]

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
        mount: rig.Mount,
        callback: Callable[[Any], None],
    ) -> None:
        centre = ego.bounding_box.location
        place = carla.Transform(
            carla.Location(centre.x + mount.x, centre.y + mount.y, mount.z),
            carla.Rotation(pitch=mount.pitch_deg, yaw=mount.yaw_deg, roll=mount.roll_deg),
        )
        sensor = self._population.spawn_sensor(kind, attributes, place, ego)
        sensor.listen(callback)
        self._listening.append(sensor)


def _note_collision(
    frames: deque[int], hits: deque[tuple[int, Collision]], event: carla.CollisionEvent
) -> None:
    frames.append(event.frame)
    other = event.other_actor
    if other.type_id.startswith("vehicle."):
        hits.append((event.frame, Collision("vehicle", other.id)))
    elif other.type_id.startswith("walker."):
        hits.append((event.frame, Collision("pedestrian", other.id)))
    elif "sidewalk" not in other.type_id:  # the leaderboard does not count a kerb
        hits.append((event.frame, Collision("layout")))


def decode_image(image: carla.Image) -> np.ndarray:
    """(H, W, 3) RGB from CARLA's BGRA bytes."""
    pixels = np.frombuffer(image.raw_data, np.uint8).reshape(image.height, image.width, 4)
    return pixels[..., 2::-1].copy()


def _decode_picture(pinhole: Pinhole, image: carla.Image) -> np.ndarray:
    return pinhole.picture(decode_image(image))


def decode_lidar(
    sweep: carla.LidarMeasurement, body: carla.Vector3D, mount: rig.Mount
) -> np.ndarray:
    """(N, 3) in the ego frame, from x, y, z and intensity, less the ego's own `body`."""
    points = np.frombuffer(sweep.raw_data, np.float32).reshape(-1, 4)[:, :3]
    points = rig.transform(mount.matrix.astype(np.float32), points)
    return points[(np.abs(points[:, :2]) > np.array([body.x, body.y]) + _BODY_MARGIN_M).any(axis=1)]


def _lidar_attributes(lidar: rig.Lidar, settings: CarlaSettings) -> dict[str, Any]:
    """Each tick has a whole step's sweep. CARLA's own `sensor_tick` skips frames unevenly."""
    return {
        "channels": lidar.channels,
        "range": lidar.range_m,
        "upper_fov": lidar.upper_deg,
        "lower_fov": lidar.lower_deg,
        "points_per_second": lidar.rays_per_second * settings.ticks_per_step,
        "rotation_frequency": 1 / settings.tick_s,
        # By default CARLA drops nearly half of the points.
        "dropoff_general_rate": 0.0,
        "dropoff_intensity_limit": 1.0,
        "dropoff_zero_intensity": 0.0,
    }
