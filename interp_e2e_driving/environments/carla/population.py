"""Spawns an episode's actors, and removes them again."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import carla
import numpy as np

from interp_e2e_driving.environments.carla.truth import BICYCLE
from interp_e2e_driving.environments.driving.world import ScriptedActor, SpawnBlockedError
from interp_e2e_driving.utils.errors import UserError

# Tells this program's actors from those of a user's other clients.
ROLE = "interp_e2e_driving"

_DROP_M = 0.4  # an actor that touches the road counts as blocked
_CLEAR_OF_EGO_M = 10.0
_TRIES_PER_WALKER = 3
_WALKING_SPEED_MPS = (1.0, 1.8)
# For a scripted vehicle, by its length in metres. Without that model, any car stands in.
_MODELS = {
    3.7: "vehicle.nissan.micra",
    4.9: "vehicle.lincoln.mkz*",
    5.9: "vehicle.mercedes.sprinter",
}


class Population:
    """The actors that one episode has spawned."""

    def __init__(self, client: carla.Client, world: carla.World, rng: np.random.Generator) -> None:
        self.ids: list[int] = []
        self._client, self._world, self._rng = client, world, rng
        self._library = world.get_blueprint_library()
        self._traffic: list[int] = []
        self._controller_ids: list[int] = []
        self._controllers: list[carla.WalkerAIController] = []

    def spawn_ego(self, pattern: str, pose: Iterable[float]) -> carla.Vehicle:
        """The first vehicle that matches `pattern`, at `pose`: x, y, z, yaw."""
        matches = [b for b in self._blueprints(pattern) if b.id.startswith("vehicle.")]
        if not matches:
            names = ", ".join(blueprint.id for blueprint in self._blueprints("vehicle.*"))
            raise UserError(f"ego_vehicle_filter {pattern!r} matches none of: {names}.")
        matches[0].set_attribute("role_name", "hero")  # large maps load the tiles around it
        ego = self._world.try_spawn_actor(matches[0], above(pose))
        if ego is None:
            raise SpawnBlockedError
        self.ids.append(ego.id)
        return ego

    def spawn_sensor(
        self, kind: str, attributes: dict[str, Any], place: carla.Transform, ego: carla.Vehicle
    ) -> carla.Sensor:
        """A sensor fixed to the ego."""
        blueprint = _marked(self._library.find(kind))
        for name, value in attributes.items():
            blueprint.set_attribute(name, str(value))
        sensor = self._world.spawn_actor(blueprint, place, ego)
        self.ids.append(sensor.id)
        return sensor

    def spawn_vehicles(
        self,
        count: int,
        places: Iterable[carla.Transform],
        ego_at: carla.Location,
        only_bicycles: bool = False,
    ) -> int:
        """Tries each place once, until there are `count` vehicles. Returns how many there are."""
        blueprints = [
            b for b in self._blueprints("vehicle.*") if not only_bicycles or _is_bicycle(b)
        ]
        if count and not blueprints:
            raise UserError("This CARLA server has no bicycles. Set number_of_cyclists to 0.")
        commands = (
            carla.command.SpawnActor(self._draw(blueprints), place)
            for place in places
            if place.location.distance(ego_at) > _CLEAR_OF_EGO_M
        )
        spawned = self._spawn_up_to(count, commands)
        self._traffic += spawned
        return len(spawned)

    def spawn_walkers(self, count: int) -> int:
        """Spawns up to `count` walkers with controllers. Returns how many there are."""
        blueprints = self._blueprints("walker.pedestrian.*")
        if not count or not blueprints:
            return 0
        tries = range(count * _TRIES_PER_WALKER)
        places = (self._world.get_random_location_from_navigation() for _ in tries)
        commands = (
            carla.command.SpawnActor(self._draw(blueprints), carla.Transform(place))
            for place in places
            if place is not None
        )
        walkers = self._spawn_up_to(count, commands)
        controller = _marked(self._library.find("controller.ai.walker"))
        controls = (carla.command.SpawnActor(controller, carla.Transform(), i) for i in walkers)
        self._controller_ids = self._spawn_up_to(count, controls)
        return len(walkers)

    def spawn_scripted(self, actor: ScriptedActor, pose: Iterable[float]) -> carla.Actor:
        """The body for a scenario's actor, at `pose`: x, y, z, yaw."""
        vehicles = self._blueprints("vehicle.*")
        if actor.kind == "pedestrian":
            blueprints = self._blueprints("walker.pedestrian.*")
        elif actor.kind == "cyclist":
            blueprints = [b for b in vehicles if _is_bicycle(b)]
        else:
            model = _MODELS[min(_MODELS, key=lambda length: abs(length - 2 * actor.box[3]))]
            blueprints = self._blueprints(model) or [b for b in vehicles if not _is_bicycle(b)]
        if not blueprints:
            raise UserError(f"This CARLA server has no {actor.kind}. Set scenarios to False.")
        body = self._world.spawn_actor(self._draw(blueprints), above(pose))
        self.ids.append(body.id)
        return body

    def dismiss(self, ids: Iterable[int]) -> None:
        """Destroys those of these vehicles and walkers that are this episode's own."""
        own = set(ids) & set(self.ids[1:])  # the first is the ego
        self.ids = [n for n in self.ids if n not in own]
        destroy(self._client, own)

    def engage_gears(self) -> None:
        """Left to itself, a new vehicle's gearbox stays in neutral for 2 s. It takes a tick."""
        held = carla.VehicleControl(brake=1.0, manual_gear_shift=True, gear=1)
        vehicles = (self.ids[0], *self._traffic)
        commands = [carla.command.ApplyVehicleControl(n, held) for n in vehicles]
        self._client.apply_batch_sync(commands, False)

    def start_traffic(self, port: int) -> None:
        """Hands the vehicles to the traffic manager, whose controls replace all others."""
        if commands := [carla.command.SetAutopilot(n, True, port) for n in self._traffic]:
            self._client.apply_batch_sync(commands, False)

    def start_walkers(self) -> None:
        """Sends the walkers on their way. The server must have ticked since they were spawned."""
        if not self._controller_ids:
            return
        for controller in self._world.get_actors(self._controller_ids):
            controller.start()
            self._controllers.append(controller)
            goal = self._world.get_random_location_from_navigation()
            if goal is not None:
                controller.go_to_location(goal)
            controller.set_max_speed(float(self._rng.uniform(*_WALKING_SPEED_MPS)))

    def remove(self) -> None:
        """Destroys the actors, children first. Sensors must have been stopped."""
        while self._controllers:
            with contextlib.suppress(RuntimeError):
                self._controllers.pop().stop()
        ids, self.ids = self.ids, []
        if self._client.get_world().id == self._world.id:  # loading a map destroys every actor
            destroy(self._client, ids)

    def _blueprints(self, pattern: str) -> list[carla.ActorBlueprint]:
        """Sorted, since the library's order changes from run to run."""
        return sorted(self._library.filter(pattern), key=lambda blueprint: blueprint.id)

    def _draw(self, blueprints: list[carla.ActorBlueprint]) -> carla.ActorBlueprint:
        blueprint = _marked(blueprints[self._rng.integers(len(blueprints))])
        if blueprint.has_attribute("color"):
            colours = blueprint.get_attribute("color").recommended_values
            if colours:
                blueprint.set_attribute("color", colours[self._rng.integers(len(colours))])
        return blueprint

    def _spawn_up_to(self, count: int, commands: Iterator[Any]) -> list[int]:
        spawned: list[int] = []
        while batch := list(islice(commands, count - len(spawned))):
            responses = self._client.apply_batch_sync(batch, False)
            fresh = [response.actor_id for response in responses if not response.error]
            spawned += fresh
            self.ids += fresh
        return spawned


def above(pose: Iterable[float]) -> carla.Transform:
    """Where to spawn a vehicle that is to stand at x, y, z, yaw."""
    x, y, z, yaw = map(float, pose)
    return carla.Transform(carla.Location(x, y, z + _DROP_M), carla.Rotation(yaw=math.degrees(yaw)))


def marked_ids(world: carla.World) -> set[int]:
    """This program's actors, whichever process spawned them. An ego is known by its sensors."""
    marked = [actor for actor in world.get_actors() if actor.attributes.get("role_name") == ROLE]
    parents = (actor.parent for actor in marked)
    return {actor.id for actor in (*marked, *parents) if actor is not None}


def destroy(client: carla.Client, ids: Iterable[int]) -> None:
    """Destroys the newest first, and so children before parents. Some may be gone already."""
    commands = [carla.command.DestroyActor(i) for i in sorted(ids, reverse=True)]
    if commands:
        client.apply_batch_sync(commands, False)


def _is_bicycle(blueprint: carla.ActorBlueprint) -> bool:
    return (
        blueprint.has_attribute("base_type")
        and blueprint.get_attribute("base_type").as_str().lower() == BICYCLE
    )


def _marked(blueprint: carla.ActorBlueprint) -> carla.ActorBlueprint:
    if blueprint.has_attribute("role_name"):
        blueprint.set_attribute("role_name", ROLE)
    return blueprint
