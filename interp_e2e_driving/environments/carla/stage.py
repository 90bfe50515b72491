"""What a route's scenarios change on the server: their actors, the lights and the weather."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import carla
import numpy as np

from interp_e2e_driving.environments.carla.population import Population
from interp_e2e_driving.environments.carla.signs import Signs
from interp_e2e_driving.environments.driving.world import (
    Actors,
    Collision,
    ScriptedActor,
    Snapshot,
    Weather,
)
from interp_e2e_driving.utils.boxes import rotated_iou

_WAITING_HEIGHT_M = 100.0  # a spawn fails where anything stands, so actors appear up here
_WAITING_GAP_M = 5.0


@dataclass
class Orders:
    """For the coming step."""

    actors: Sequence[ScriptedActor] = ()
    signals: Mapping[int, int] = field(default_factory=dict)
    cleared: Sequence[int] = ()
    weather: Weather | None = None


class Stage:
    """Scripted actors have no physics, and are put in their places before each step."""

    def __init__(
        self, client: carla.Client, world: carla.World, carla_map: carla.Map, population: Population
    ) -> None:
        self._client, self._world, self._population = client, world, population
        self._map, self._signs = carla_map, Signs(world)
        self._bodies: dict[int, carla.Actor] = {}  # by the scenario's id
        self._scripted: dict[int, ScriptedActor] = {}  # by the server's

    def carry_out(self, orders: Orders, ego_z: float) -> None:
        if orders.weather is not None:
            self._world.set_weather(carla.WeatherParameters(**vars(orders.weather)))
        self._signs.hold(orders.signals)
        gone = self._bodies.keys() - {actor.id for actor in orders.actors}
        self._population.dismiss([*orders.cleared, *(self._bodies.pop(n).id for n in gone)])
        commands, self._scripted = [], {}
        for count, actor in enumerate(orders.actors):
            if actor.id not in self._bodies:
                pose = (*actor.box[:2], ego_z + _WAITING_HEIGHT_M + count * _WAITING_GAP_M, 0.0)
                body = self._bodies[actor.id] = self._population.spawn_scripted(actor, pose)
                commands.append(carla.command.SetSimulatePhysics(body.id, False))
            body = self._bodies[actor.id]
            commands.append(carla.command.ApplyTransform(body.id, self._place(actor, body, ego_z)))
            self._scripted[body.id] = actor
        if commands:
            self._client.apply_batch_sync(commands, False)

    def complete(self, snapshot: Snapshot, hits: Sequence[Collision]) -> Snapshot:
        """Adds the signals and the collisions, and gives scripted actors their ids and speeds."""
        ids = {own: actor.id for own, actor in self._scripted.items()}
        found = [Collision(hit.kind, ids.get(hit.actor or 0, hit.actor)) for hit in hits]
        # The collision sensor can miss an actor that has no physics.
        found += [
            Collision("pedestrian" if actor.kind == "pedestrian" else "vehicle", actor.id)
            for actor in self._scripted.values()
            if rotated_iou(snapshot.ego_box, actor.box).any()
        ]
        return dataclasses.replace(
            snapshot,
            vehicles=self._renamed(snapshot.vehicles),
            walkers=self._renamed(snapshot.walkers),
            cyclist_ids=np.array([ids.get(n, n) for n in snapshot.cyclist_ids.tolist()], np.int64),
            collided=bool(found),
            collisions=tuple(dict.fromkeys(found)),
            signal_states=self._signs.states(),
        )

    def _place(self, actor: ScriptedActor, body: carla.Actor, ego_z: float) -> carla.Transform:
        x, y, yaw = actor.box[:3]
        ground = self._map.get_waypoint(carla.Location(x, y, ego_z)).transform.location.z
        box = body.bounding_box  # a walker's origin is at its middle, and a vehicle's under it
        at = (x - box.location.x * math.cos(yaw), y - box.location.x * math.sin(yaw))
        lift = box.extent.z - box.location.z
        return carla.Transform(
            carla.Location(*at, ground + lift), carla.Rotation(yaw=math.degrees(yaw))
        )

    def _renamed(self, actors: Actors) -> Actors:
        ids, velocities = actors.ids.copy(), actors.velocities.copy()
        for row in np.flatnonzero(np.isin(ids, list(self._scripted))):
            actor = self._scripted[int(ids[row])]
            ids[row] = actor.id
            velocities[row] = (
                actor.speed * math.cos(actor.box[2]),
                actor.speed * math.sin(actor.box[2]),
            )
        return Actors(ids, actors.boxes, velocities)
