"""The vehicles that are parked in CARLA's maps. They are scenery, so no snapshot lists them.

They are hidden and not labelled: the server gives a box for each mesh, which is not one a vehicle.
"""

import math
import re

import carla
import numpy as np

from interp_e2e_driving.utils.boxes import as_boxes

_LABELS = (
    carla.CityObjectLabel.Car,
    carla.CityObjectLabel.Truck,
    carla.CityObjectLabel.Bus,
    carla.CityObjectLabel.Motorcycle,
    carla.CityObjectLabel.Bicycle,
)
# How the server names a mesh. It also lists any actor that was there when a layer was loaded.
_MESH = re.compile(r"_(SM|SKM|Inst_\d+)_\d+$")
_ROAD_LEVEL_M = 2.0


class ParkedVehicles:
    def __init__(self, world: carla.World) -> None:
        self._world = world
        self._found = [each for label in _LABELS for each in world.get_environment_objects(label)]

    def show(self, shown: bool) -> None:
        """A hidden one is neither seen, nor hit by the lidar or the ego."""
        if ids := {each.id for each in self._found if _MESH.search(each.name)}:
            self._world.enable_environment_objects(ids, shown)

    def boxes(self, carla_map: carla.Map) -> np.ndarray:
        """(N, 5) in the world, of those that stand as high as the nearest road."""
        rows = []
        for box in (each.bounding_box for each in self._found):
            at, road = box.location, carla_map.get_waypoint(box.location)
            if road is not None and abs(at.z - road.transform.location.z) < _ROAD_LEVEL_M:
                yaw = math.radians(box.rotation.yaw)
                rows.append([at.x, at.y, yaw, abs(box.extent.x), abs(box.extent.y)])
        return as_boxes(rows)
