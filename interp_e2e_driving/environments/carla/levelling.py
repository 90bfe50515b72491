"""Takes the sway of the ego's body out of a lidar's sweep."""

import math

import carla
import numpy as np

from interp_e2e_driving.environments.driving import rig


def levelled(points: np.ndarray, ego: carla.Transform, carla_map: carla.Map) -> np.ndarray:
    """(N, 3) `points` in the frame of the ego's body, turned so that z is the height over the road.

    A dive of 2 degrees would lift the road 0.7 m at 20 m. The road's own slope stays out of it, as
    a level frame would make a steady hill an obstacle.
    """
    body = rig.Mount(roll_deg=ego.rotation.roll, pitch_deg=ego.rotation.pitch)
    turn = _road_under(ego, carla_map).matrix.T @ body.matrix
    return rig.transform(turn.astype(np.float32), points)


def _road_under(ego: carla.Transform, carla_map: carla.Map) -> rig.Mount:
    """How a rigid body would lean there. The ego need not point along its lane."""
    waypoint = carla_map.get_waypoint(ego.location)
    if waypoint is None:
        return rig.Mount()
    lane = waypoint.transform.rotation
    grade, askew = math.tan(math.radians(lane.pitch)), math.radians(ego.rotation.yaw - lane.yaw)
    roll, pitch = (math.degrees(math.atan(grade * f(askew))) for f in (math.sin, math.cos))
    return rig.Mount(roll_deg=roll, pitch_deg=pitch)
