"""The client's classes, under CARLA's names and signatures. Value types are the real ones."""

import copy
import fnmatch
import os
import random
import threading
from multiprocessing import connection
from types import SimpleNamespace

import carla


def _pack(transform):
    at, turn = transform.location, transform.rotation
    return at.x, at.y, at.z, turn.yaw, turn.pitch, turn.roll


def _unpack(x, y, z, yaw, pitch=0.0, roll=0.0):
    return carla.Transform(carla.Location(x, y, z), carla.Rotation(pitch, yaw, roll))


class Client:
    def __init__(self, host="127.0.0.1", port=2000, worker_threads=0):
        assert host in ("localhost", "127.0.0.1")
        self._timeout, self._managers, self._listeners = 5.0, {}, {}
        self._snapshot = None
        if port == 2000:  # never the default port, where a real server may be
            port = int(os.environ["CARLA_STAND_IN_PORT"])
        try:
            self._link = connection.Client(("127.0.0.1", port))
        except OSError:
            self._link = None

    def _ask(self, method, *arguments, timeout=None):
        """Like the real client, it never connects again after a failure."""
        try:
            if self._link is None:
                raise EOFError
            self._link.send((method, arguments))
            if not self._link.poll(timeout or self._timeout):
                raise EOFError
            answer = self._link.recv()
        except (EOFError, OSError):
            self._link = None
            raise RuntimeError("time-out while waiting for the simulator") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def set_timeout(self, second):
        self._timeout = second

    def get_client_version(self):
        return "0.9.16"

    def get_server_version(self):
        return self._ask("version")

    def get_available_maps(self):
        return [f"/Game/Carla/Maps/{name}" for name in self._ask("map_names")]

    def get_world(self):
        return World(self)

    def load_world(self, map_name, reset_settings=True, map_layers=None):
        self._ask("load", map_name, None)
        return World(self)

    def generate_opendrive_world(self, opendrive, parameters=None, reset_settings=True):
        assert isinstance(parameters, carla.OpendriveGenerationParameters)
        self._ask("load", "OpenDriveMap", opendrive)
        return World(self)

    def get_trafficmanager(self, client_connection=8000):
        return self._managers.setdefault(client_connection, TrafficManager(self, client_connection))

    def apply_batch_sync(self, commands, do_tick=False):
        assert not do_tick
        answers = self._ask("batch", [self._describe(command) for command in commands])
        return [Response(*answer) for answer in answers]

    def _describe(self, command):
        if isinstance(command, SpawnActor):
            return "spawn", *command._described
        if isinstance(command, carla.command.ApplyVehicleControl):
            control = command.control
            gear = control.gear if control.manual_gear_shift else None
            return "control", command.actor_id, gear, control.throttle, control.steer, control.brake
        if isinstance(command, carla.command.SetAutopilot):
            assert command.enabled
            return "autopilot", command.actor_id, command.tm_port
        if isinstance(command, carla.command.SetSimulatePhysics):
            return "physics", command.actor_id, command.enabled
        if isinstance(command, carla.command.ApplyTransform):
            return "move", command.actor_id, _pack(command.transform)
        assert isinstance(command, carla.command.DestroyActor)
        return "destroy", command.actor_id, command.actor_id in self._listeners


class SpawnActor:
    def __init__(self, blueprint, transform, parent=None):
        self._described = [blueprint.id, dict(blueprint._values), _pack(transform), parent]


class Response:
    def __init__(self, actor_id, error):
        self.actor_id, self.error = actor_id, error


class TrafficManager:
    def __init__(self, client, port):
        self._client, self._port, self._synchronous = client, port, False

    def get_port(self):
        return self._port

    def set_synchronous_mode(self, mode_switch=True):
        self._synchronous = mode_switch

    def set_random_device_seed(self, value):
        self._client._ask("note", "traffic_seed", value)

    def shut_down(self):
        self._work()
        del self._client._managers[self._port]

    def _work(self):
        """The real one's thread takes the whole process down if the server is gone."""
        try:
            self._client._ask("version")
        except RuntimeError:
            os.write(2, b"terminate called after throwing 'carla::client::TimeoutException'\n")
            os._exit(134)


class World:
    def __init__(self, client):
        self._client = client
        self.id, name, opendrive, self._spawn_points = client._ask("world")
        self._map_source = f"Carla/Maps/{name}", opendrive

    def _ask(self, method, *arguments, timeout=None):
        return self._client._ask("in_world", self.id, method, arguments, timeout=timeout)

    def get_map(self):
        real = carla.Map(*self._map_source)
        real.get_spawn_points = lambda: [_unpack(*point) for point in self._spawn_points]
        return real

    def get_settings(self):
        return carla.WorldSettings(*self._ask("get_settings"))

    def apply_settings(self, world_settings):
        s = world_settings
        return self._ask("apply", s.synchronous_mode, s.no_rendering_mode, s.fixed_delta_seconds)

    def set_weather(self, weather):
        self._ask("note", "precipitation", weather.precipitation)

    def set_pedestrians_seed(self, seed):
        self._random = random.Random(seed)

    def reset_all_traffic_lights(self):
        self._ask("note", "lights_reset", True)

    def get_environment_objects(self, object_type=carla.CityObjectLabel.Any):
        return [EnvironmentObject(*entry) for entry in self._ask("scenery", object_type.name)]

    def enable_environment_objects(self, env_objects_ids, enable):
        self._ask("enable", set(env_objects_ids), enable)

    def get_random_location_from_navigation(self):
        if self._random.random() < 0.2:
            return None
        x, y, z, _ = self._random.choice(self._spawn_points)
        return carla.Location(x + 9 + self._random.random(), y + 9, z + 0.9)

    def get_blueprint_library(self):
        return BlueprintLibrary(self._ask("blueprints"))

    def try_spawn_actor(self, blueprint, transform, attach_to=None, attachment_type=None):
        command = SpawnActor(blueprint, transform, attach_to and attach_to.id)
        (response,) = self._client.apply_batch_sync([command])
        return None if response.error else self.get_actors([response.actor_id])[0]

    def spawn_actor(self, blueprint, transform, attach_to=None, attachment_type=None):
        actor = self.try_spawn_actor(blueprint, transform, attach_to)
        if actor is None:
            raise RuntimeError("Spawn failed because of collision at spawn position")
        return actor

    def get_actors(self, actor_ids=None):
        kinds = {"sensor": Sensor, "controller": WalkerAIController}
        found = self._ask("describe", actor_ids)
        actors = [kinds.get(entry[1].split(".")[0], Actor)(self, *entry) for entry in found]
        for sign_id, (type_id, *place) in self._ask("list_signs") if actor_ids is None else ():
            kind = TrafficLight if type_id == "traffic.traffic_light" else TrafficSign
            actors.append(kind(self, sign_id, type_id, *place))
        return actors

    def get_snapshot(self):
        """The real one reads what the server last streamed, even if the server has since died."""
        try:
            self._client._snapshot = WorldSnapshot(*self._ask("snapshot"))
        except RuntimeError:
            if self._client._link is not None:
                raise
        return self._client._snapshot

    def tick(self, seconds=10.0):
        managers = [m for m in self._client._managers.values() if m._synchronous]
        for manager in managers:
            manager._work()
        ports, listeners = [m._port for m in managers], self._client._listeners
        frame, deliveries = self._ask("tick", ports, list(listeners), timeout=seconds)
        for sensor, delay, fields in deliveries:
            if delay:
                threading.Timer(delay, _deliver, (listeners[sensor], fields)).start()
            else:
                _deliver(listeners[sensor], fields)
        return frame


def _deliver(callback, fields):
    """The buffer is only lent: it is overwritten once the callback returns."""
    buffer = bytearray(fields.get("raw_data", b""))
    pose = _unpack(*fields.get("transform", (0, 0, 0, 0)))
    callback(SimpleNamespace(**{**fields, "raw_data": memoryview(buffer), "transform": pose}))
    buffer[:] = bytes(len(buffer))


class EnvironmentObject:
    def __init__(self, object_id, name, pose, extent):
        self.id, self.name, place = object_id, name, _unpack(*pose)
        self.bounding_box = carla.BoundingBox(place.location, carla.Vector3D(*extent))
        self.bounding_box.rotation = place.rotation


class WorldSnapshot:
    def __init__(self, frame, states):
        self.frame, self._states = frame, states

    def __iter__(self):
        return (ActorSnapshot(*state) for state in self._states)


class ActorSnapshot:
    def __init__(self, actor_id, pose, velocity):
        self.id, self._pose, self._velocity = actor_id, pose, velocity

    def get_transform(self):
        return _unpack(*self._pose)

    def get_velocity(self):
        return carla.Vector3D(*self._velocity, 0.0)


class Actor:
    def __init__(self, world, actor_id, type_id, attributes, parent_id, offset, extent):
        self._world, self._parent_id = world, parent_id
        self.id, self.type_id, self.attributes = actor_id, type_id, attributes
        self.bounding_box = carla.BoundingBox(carla.Location(*offset), carla.Vector3D(*extent))

    @property
    def parent(self):
        return next(iter(self._world.get_actors([self._parent_id])), None)


class TrafficSign(Actor):
    def __init__(self, world, actor_id, type_id, pose, offset, extent):
        super().__init__(world, actor_id, type_id, {}, None, (0, 0, 0), (0.2, 0.2, 2))
        self._pose = pose
        self.trigger_volume = carla.BoundingBox(carla.Location(*offset), carla.Vector3D(*extent))

    def get_transform(self):
        return _unpack(*self._pose)


class TrafficLight(TrafficSign):
    def get_state(self):
        return carla.TrafficLightState.names[self._world._ask("light", self.id)]

    def set_state(self, state):
        self._world._ask("set_light", self.id, state.name)

    def reset_group(self):
        self._world._ask("set_light", self.id, None)


class Sensor(Actor):
    def listen(self, callback):
        self._world._client._listeners[self.id] = callback

    def stop(self):
        del self._world._client._listeners[self.id]


class WalkerAIController(Actor):
    def start(self):
        self._world._ask("start_walker", self.id)

    def stop(self):
        self._world._ask("note", "walkers_stopped", True)

    def go_to_location(self, destination):
        assert isinstance(destination, carla.Location)

    def set_max_speed(self, speed=1.4):
        self._world._ask("walk", self.id, speed)


class BlueprintLibrary:
    def __init__(self, catalogue):
        self._blueprints = [ActorBlueprint(*entry) for entry in catalogue.items()]
        random.SystemRandom().shuffle(self._blueprints)  # the real order is not repeatable either

    def filter(self, wildcard_pattern):
        matches = (b for b in self._blueprints if fnmatch.fnmatch(b.id, wildcard_pattern))
        return [copy.deepcopy(blueprint) for blueprint in matches]

    def find(self, id):
        return self.filter(id)[0]


class ActorBlueprint:
    def __init__(self, blueprint_id, values):
        self.id, self._values = blueprint_id, {"role_name": "default", **values}

    def has_attribute(self, id):
        return id in self._values

    def get_attribute(self, id):
        if id == "base_type":
            return SimpleNamespace(as_str=lambda: self._values[id])
        assert id == "color" and id in self._values
        return SimpleNamespace(recommended_values=["200,20,20", "20,20,200"])

    def set_attribute(self, id, value):
        if id not in self._values or not isinstance(value, str):
            raise IndexError(f"attribute '{id}' not found, or not given as a string")
        self._values[id] = value
