"""A small crossroads, and scenes in it."""

import numpy as np

from interp_e2e_driving.environments.driving.world import Actors, Lane, RoadNetwork
from interp_e2e_driving.environments.town.scene import VEHICLE_STYLES, Scene

SALOON, LORRY = 1, 4
SIGNALS = np.array([[-8.0, 1.75, 0.0]])
FOCAL = 0.5 / np.tan(np.radians(55))  # in image widths


def crossroads(name="crossroads", arm=150.0):
    """Four two-way arms with pavements. Traffic along +x drives at y = 1.75."""
    lanes = []
    for turn in (1, 1j, -1, -1j):

        def line(start, end, turn=turn):
            points = np.linspace(start, end, 12) * turn
            return np.stack([points.real, points.imag], axis=1)

        lanes += [
            Lane(line(-arm + 1.75j, -8 + 1.75j), 3.5, left_marking="centre"),
            Lane(line(-8 - 1.75j, -arm - 1.75j), 3.5, right_marking="broken"),
            Lane(line(-arm + 5j, -8 + 5j), 3.0, "pavement"),
            Lane(line(-8 - 5j, -arm - 5j), 3.0, "pavement"),
            Lane(line(-6 - 3.5j, -6 + 3.5j), 3.0, "crossing"),
        ]
    square = np.array([[-8.0, -8.0], [8.0, -8.0], [8.0, 8.0], [-8.0, 8.0]])
    return RoadNetwork(name, tuple(lanes), junctions=(square,))


def actors(boxes, first_id):
    boxes = np.array(boxes, float).reshape(-1, 5)
    return Actors(first_id + np.arange(len(boxes)), boxes, np.zeros((len(boxes), 2)))


def scene(ego=(-60.0, 1.75, 0.0), vehicles=(), walkers=(), signal=0, first_id=0):
    """Vehicles are (x, y, yaw, style), and walkers (x, y)."""
    boxes = [(*v[:3], VEHICLE_STYLES[v[3]][1] / 2, VEHICLE_STYLES[v[3]][2] / 2) for v in vehicles]
    return Scene(
        ego,
        actors(boxes, first_id),
        np.array([v[3] for v in vehicles], int),
        actors([(*w, 0.0, 0.2, 0.28) for w in walkers], 1000),
        np.array([signal], np.uint8),
    )


def pixel(image, ahead, right, up=0.0):
    """The colour at a point given in the ego frame."""
    size, distance = len(image), ahead - 0.8
    row = size * (0.5 + FOCAL * (1.7 - up) / distance)
    return image[int(row), int(size * (0.5 + FOCAL * right / distance))].astype(int)
