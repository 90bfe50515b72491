"""The town's cameras and lidar, and the scenery that they see."""

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

from interp_e2e_driving.environments.driving.rig import CHASE, Rig
from interp_e2e_driving.environments.driving.weather import draw_weather
from interp_e2e_driving.environments.driving.world import Actors, RoadNetwork, Weather
from interp_e2e_driving.environments.town import bicycle
from interp_e2e_driving.environments.town.rendering.actors import with_actors
from interp_e2e_driving.environments.town.rendering.atmosphere import Atmosphere, atmosphere_of
from interp_e2e_driving.environments.town.rendering.camera import Camera
from interp_e2e_driving.environments.town.rendering.ground import Ground
from interp_e2e_driving.environments.town.rendering.layout import Layout
from interp_e2e_driving.environments.town.rendering.lidar import Lidar
from interp_e2e_driving.environments.town.rendering.lighting import draw_lighting
from interp_e2e_driving.environments.town.rendering.scenery import Scenery
from interp_e2e_driving.environments.town.scene import CYCLIST, Scene

# Separate streams of random numbers. Camera i, after the first, takes `_LIDAR + i`.
_EPISODE, _CAMERA, _LIDAR = range(3)
_EGO_STYLE = 1  # a saloon
SolidsOf = Callable[[Scene, float], np.ndarray]


class TownSensors:
    """Readings depend only on the map, the seed, the scene and the step's number.

    `signals` is (L, 3): x, y and the yaw of travel where each signalled approach's outermost lane
    ends. `Scene.signal_states` is in the same order. Each episode draws one of `weathers`.
    """

    def __init__(
        self,
        network: RoadNetwork,
        signals: np.ndarray,
        image_size: int,
        dt: float,
        rig: Rig | None = None,
        weathers: Sequence[str] = ("day",),
    ) -> None:
        self._weathers = weathers
        rig = rig or Rig.default(image_size)
        self._cameras = {key: Camera(camera) for key, camera in rig.cameras_by_key.items()}
        self._lidar = Lidar(rig.lidar, dt)
        signals = np.asarray(signals, np.float64).reshape(-1, 3)
        self.layout = layout = Layout(network)
        self._signal_count = len(signals)
        self._scenery = Scenery(layout, signals)
        self._ground = Ground(layout, signals)
        self.reset(0)

    def reset(self, seed: int) -> None:
        """Draws an episode's weather, lighting and its actors' colours, and seeds its noise."""
        self._seed = seed
        rng = self._rng(_EPISODE, 0)
        self._lighting = draw_lighting(rng)
        self._looks = int(rng.integers(1 << 27))
        self._air: Atmosphere | None = None
        if weather := draw_weather(self._weathers, rng):
            self.set_weather(weather)

    def set_weather(self, weather: Weather) -> None:
        """Changes what the cameras see, until the next reset."""
        self._air = atmosphere_of(weather)
        self._lighting = self._air.lighting

    def camera(
        self,
        scene: Scene,
        step: int,
        key: str = "camera",
        solids_of: SolidsOf | None = None,
    ) -> np.ndarray:
        """The picture of the camera whose observation is `key`, (height, width, 3) uint8 RGB.

        `solids_of(scene, reach)` gives records of all that is to be seen, in place of the town's
        own scenery and actors.
        """
        pose, camera, index = _pose(scene), self._cameras[key], list(self._cameras).index(key)
        # The compiled shader does not check its indices.
        states = np.minimum(scene.signal_states, 2).astype(np.int64).reshape(self._signal_count)
        solids = solids_of(scene, _reach(camera)) if solids_of else self._solids(scene, camera)
        ground = self._ground.around(*pose[:2])
        rng = self._rng(_LIDAR + index if index else _CAMERA, step)
        ego = (*pose, bicycle.HALF_LENGTH_M, bicycle.HALF_WIDTH_M)
        driven = np.vstack([ego, scene.vehicles.boxes[scene.vehicle_styles != CYCLIST]])
        return camera.render(pose, solids, states, ground, self._lighting, rng, self._air, driven)

    def chase(
        self, scene: Scene, step: int, ego_box: np.ndarray, solids_of: SolidsOf | None = None
    ) -> np.ndarray:
        """The picture of `rig.CHASE`, which unlike the others shows the ego."""
        if CHASE.name not in self._cameras:
            self._cameras[CHASE.name] = Camera(CHASE)
        others = scene.vehicles
        boxes, velocities = (
            np.vstack([others.boxes, ego_box]),
            np.vstack([others.velocities, (0, 0)]),
        )
        vehicles = Actors(np.append(others.ids, 0), boxes, velocities)
        styles = np.append(scene.vehicle_styles, _EGO_STYLE)
        shown = dataclasses.replace(scene, vehicles=vehicles, vehicle_styles=styles)
        return self.camera(shown, step, CHASE.name, solids_of)

    def lidar(self, scene: Scene, step: int) -> np.ndarray:
        """One sweep's hits, (N, 3) float32, in the ego frame, with z above the ground."""
        solids = self._solids(scene, self._lidar)
        return self._lidar.sweep(_pose(scene), solids, self._rng(_LIDAR, step))

    def hits_scenery(self, ego_box: np.ndarray) -> bool:
        """Whether a box (x, y, yaw, half length, half width) is in anything that stands."""
        return self._scenery.touches(np.asarray(ego_box, np.float64))

    def _solids(self, scene: Scene, sensor: Camera | Lidar) -> np.ndarray:
        x, y, _ = scene.ego_pose
        reach = _reach(sensor)
        return with_actors(self._scenery.around(x, y, reach), scene, reach, self._looks)

    def _rng(self, stream: int, step: int) -> np.random.Generator:
        return np.random.default_rng([stream, step, self._seed])


def _reach(sensor: Camera | Lidar) -> float:
    """How far from the ego's centre a sensor sees."""
    return sensor.fans.reach + max(1.0, math.hypot(sensor.mount.x, sensor.mount.y))


def _pose(scene: Scene) -> tuple[float, float, float]:
    """Plain floats, since the kernels would be compiled again for any other type."""
    x, y, yaw = scene.ego_pose
    return float(x), float(y), float(yaw)
