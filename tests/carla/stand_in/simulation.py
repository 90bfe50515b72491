"""What the stand-in server simulates, in CARLA's own units: metres, degrees, steer to the right."""

import math
from dataclasses import astuple, dataclass, field

import carla
import numpy as np

from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.rig import Camera, Lidar, Mount, Rig, transform
from interp_e2e_driving.environments.driving.world import Actors
from interp_e2e_driving.environments.town.scene import VEHICLE_STYLES, Scene
from interp_e2e_driving.environments.town.sensors import TownSensors
from interp_e2e_driving.utils import boxes

# Blueprint: its style in the town's ray caster, and how far its box lies ahead of its origin.
VEHICLES = {
    "vehicle.nissan.micra": (0, 0.0),
    "vehicle.lincoln.mkz_2017": (1, 0.1),
    "vehicle.nissan.patrol": (2, -0.2),
    "vehicle.mercedes.sprinter": (3, 0.3),
    "vehicle.carlamotors.carlacola": (4, 0.5),
    "vehicle.yamaha.yzf": (5, 0.0),
    "vehicle.gazelle.omafiets": (6, 0.0),
}
TWO_WHEELER, BICYCLE = "vehicle.yamaha.yzf", "vehicle.gazelle.omafiets"
BLUEPRINTS = {
    **{name: {"color": "0,0,0", "base_type": "car"} for name in VEHICLES},
    TWO_WHEELER: {"base_type": "motorcycle"},
    BICYCLE: {"base_type": "bicycle"},
    "walker.pedestrian.0001": {},
    "controller.ai.walker": {},
    "sensor.other.collision": {},
    "sensor.camera.rgb": {"image_size_x": "800", "image_size_y": "600", "fov": "90"},
    "sensor.lidar.ray_cast": {  # CARLA's defaults
        "channels": "32",
        "range": "10",
        "upper_fov": "10",
        "lower_fov": "-30",
        "points_per_second": "56000",
        "rotation_frequency": "10",
        "dropoff_general_rate": "0.45",
        "dropoff_intensity_limit": "0.8",
        "dropoff_zero_intensity": "0.4",
    },
}


@dataclass
class Body:
    """An actor. `box` is its true outline; an attached actor has only its `mount`."""

    type_id: str
    attributes: dict
    box: np.ndarray
    z: float = 0.0
    parent: int | None = None
    mount: tuple = ()
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    control: tuple = (0.0, 0.0, 0.0)
    manager_port: int | None = None
    path: object = None
    travelled: float = 0.0
    physics: bool = True
    neutral_s: float = 2.0  # until the gearbox shifts into first by itself
    gear: int | None = None  # asked for by hand
    tilt: tuple = (0.0, 0.0)  # the body's pitch and roll on its springs

    @classmethod
    def spawned(cls, type_id, attributes, pose, parent=None):
        x, y, z, yaw = pose[:4]
        halves = (0.25, 0.25)
        if type_id in VEHICLES:
            halves = np.array(VEHICLE_STYLES[VEHICLES[type_id][0]][1:3]) / 2
        body = cls(
            type_id, attributes, np.array([x, y, math.radians(yaw), *halves]), z, parent, pose
        )
        body.box[:2] += body.offset * body.heading
        return body

    @property
    def offset(self):
        return VEHICLES.get(self.type_id, (0, 0.0))[1]

    @property
    def heading(self):
        return np.array([math.cos(self.box[2]), math.sin(self.box[2])])

    @property
    def pose(self):
        x, y = (self.box[:2] - self.offset * self.heading).tolist()
        return x, y, self.z, math.degrees(boxes.wrap_angle(self.box[2]))

    @property
    def reported_extent(self):
        return float(self.box[3]), 0.0 if self.type_id == TWO_WHEELER else float(self.box[4]), 0.7

    def in_gear(self, dt):
        self.neutral_s = 0.0 if self.gear == 1 else self.neutral_s - dt
        return self.neutral_s <= 0

    def drive(self, dt):
        throttle, steer, brake = self.control
        before, throttle = np.linalg.norm(self.velocity), throttle * self.in_gear(dt)
        speed = max(before + (3 * throttle - 8 * brake) * dt, 0.0)
        turning = speed * math.tan(math.radians(70) * steer) / 2.85
        self.tilt = (0.3 * float(speed - before) / dt, -0.5 * float(speed * turning))
        self.box[2] += turning * dt
        self.velocity = speed * self.heading
        self.box[:2] += self.velocity * dt


class Stage:
    """A map's lanes and scenery. It is slow to build, so servers share it."""

    def __init__(self, network, signals=()):
        self.network, self.graph, self._signals = network, LaneGraph(network), signals
        self._sensors = {}
        lanes = [i for i, line in self.graph.lines.items() if line.length > 12]
        self._places = np.array([self.graph.lines[i].poses(6.0) for i in lanes])
        self._lanes = lanes
        self.spawn_points = [(x, y, 0.3, math.degrees(yaw)) for x, y, yaw in self._places.tolist()]

    def sensors(self, rig, dt):
        if (rig, dt) not in self._sensors:
            self._sensors[rig, dt] = TownSensors(self.network, self._signals, 64, dt, rig)
        return self._sensors[rig, dt]

    def autopilot(self, body, dt):
        """Vehicles that start on a spawn point follow the lanes slowly; others stay parked."""
        body.gear = None  # the manager's control replaces any other
        if not body.in_gear(dt):
            return
        if body.path is None:
            gaps = np.linalg.norm(self._places[:, :2] - body.box[:2], axis=1)
            lane = self._lanes[gaps.argmin()]
            lanes, _ = self.graph.random_walk(lane, 200, np.random.default_rng(lane))
            body.path = gaps.min() < 1 and self.graph.line_through(lanes)
        if body.path:
            body.travelled += 2.0 * dt
            body.box[:3] = body.path.poses(6.0 + body.travelled)
            body.velocity = 2.0 * body.heading


def scene_around(ego_id, bodies, signal_states):
    def actors(ids):
        rows = np.array([[*bodies[i].box, *bodies[i].velocity] for i in ids]).reshape(-1, 7)
        return Actors(np.array(ids, np.int64), rows[:, :5].copy(), rows[:, 5:].copy())

    vehicles = [i for i, body in bodies.items() if body.type_id in VEHICLES and i != ego_id]
    walkers = [i for i, body in bodies.items() if body.type_id.startswith("walker.")]
    styles = np.array([VEHICLES[bodies[i].type_id][0] for i in vehicles], np.int64)
    pose = tuple(bodies[ego_id].box[:3].tolist())
    return Scene(pose, actors(vehicles), styles, actors(walkers), signal_states)


def mount_of(sensor, ego):
    """The real client says what the angles mean. Its numbers are float32, hence the rounding."""
    x, y, z, yaw, pitch, roll = sensor.mount
    place = carla.Transform(carla.Location(x - ego.offset, y, z), carla.Rotation(pitch, yaw, roll))
    return Mount(*(round(value, 4) for value in astuple(Mount.from_matrix(place.get_matrix()))))


def pose_of(sensor, ego):
    """In the world: x, y, z, yaw, pitch, roll."""
    outer, inner = (
        np.array(
            carla.Transform(carla.Location(*at), carla.Rotation(pitch, yaw, roll)).get_matrix()
        )
        for *at, yaw, pitch, roll in (ego.pose + ego.tilt, sensor.mount)
    )
    matrix = outer @ inner
    at, matrix[:3, 3] = matrix[:3, 3].tolist(), 0.0
    turn = Mount.from_matrix(matrix)
    return *at, turn.yaw_deg, turn.pitch_deg, turn.roll_deg


def camera_bytes(stage, scene, step, camera, ego, dt):
    """BGRA."""
    size = (int(camera.attributes[f"image_size_{axis}"]) for axis in "xy")
    lens = Camera.with_fov("c", *size, float(camera.attributes["fov"]), mount=mount_of(camera, ego))
    rgb = stage.sensors(Rig([lens]), dt).camera(scene, step)
    bgra = np.dstack([rgb[..., ::-1], np.full(rgb.shape[:2], 255, np.uint8)])
    return {"raw_data": bgra.tobytes(), "height": lens.height, "width": lens.width}


def lidar_bytes(stage, scene, step, lidar, ego, dt):
    """x, y, z and intensity around the sensor, with CARLA's losses and hits on the ego's roof."""
    number = {name: float(value) for name, value in lidar.attributes.items() if name != "role_name"}
    beams = int(number["channels"]), number["upper_fov"], number["lower_fov"]
    mount = mount_of(lidar, ego)
    rig = Rig([], Lidar(mount, *beams, int(number["points_per_second"]), number["range"]))
    roof = [[1.1, 0.0, 1.45], [-1.1, 0.2, 1.45]]
    swayed = carla.Transform(rotation=carla.Rotation(pitch=ego.tilt[0], roll=ego.tilt[1]))
    seen = transform(
        np.array(swayed.get_inverse_matrix()), stage.sensors(rig, dt).lidar(scene, step)
    )
    points = np.vstack([seen, roof])
    points = transform(np.linalg.inv(mount.matrix), points)
    turn = np.arctan2(points[:, 1], points[:, 0]) % (2 * np.pi) / (2 * np.pi)
    kept = turn <= number["rotation_frequency"] * dt + 1e-6
    kept &= np.linalg.norm(points, axis=1) <= number["range"] + 0.5
    kept &= np.random.default_rng(step).random(len(points)) >= number["dropoff_general_rate"]
    rows = np.column_stack([points[kept], np.full(kept.sum(), 0.9)])
    return {"raw_data": rows.astype(np.float32).tobytes()}
