"""What the ego touches, and what that does to it on a route, where a collision ends nothing."""

import dataclasses
import math

import numpy as np

from interp_e2e_driving.environments.driving.world import Collision, Snapshot
from interp_e2e_driving.environments.town.bicycle import Bicycle
from interp_e2e_driving.utils.boxes import rotated_iou

_SHOVING_MPS = 1.0


def collisions(snapshot: Snapshot) -> tuple[Collision, ...]:
    """Names what `snapshot.collided` is about."""
    if not snapshot.collided:
        return ()
    walkers, vehicles = (
        actors.ids[rotated_iou(snapshot.ego_box, actors.boxes)[0] > 0].tolist()
        for actors in (snapshot.walkers, snapshot.vehicles)
    )
    hit = [Collision("pedestrian", n) for n in walkers] + [
        Collision("vehicle", n) for n in vehicles
    ]
    return tuple(hit) or (Collision("layout"),)


def after_impact(before: Bicycle, ego: Bicycle, snapshot: Snapshot) -> Bicycle:
    """Scenery stops the ego dead. A vehicle in front slows it to a crawl, at which it shoves past.

    The ego has no reverse gear, so vehicles that were solid too would lock both for good.
    """
    if Collision("layout") in snapshot.collisions:
        return dataclasses.replace(before, speed=0.0)
    vehicles, heading = snapshot.vehicles, np.array([math.cos(ego.yaw), math.sin(ego.yaw)])
    struck = np.array([x.actor for x in snapshot.collisions if x.kind == "vehicle"])
    hit = np.isin(vehicles.ids, struck)
    ahead = hit & ((vehicles.boxes[:, :2] - (ego.x, ego.y)) @ heading > 0)
    receding = np.maximum(vehicles.velocities[ahead] @ heading, 0).min(initial=math.inf)
    return dataclasses.replace(ego, speed=min(ego.speed, float(receding) + _SHOVING_MPS))
