"""The ground benchmark's own definitions of the road's points and a vehicle's."""

import numpy as np

from interp_e2e_driving.environments.driving.rig import Mount
from interp_e2e_driving.recordings import Label, Scan
from interp_e2e_driving.tools.benchmarks import ground


def test_the_road_is_under_the_later_path_and_outside_boxes():
    poses = [Mount(x, y, yaw_deg=90).matrix for x, y in ((5, 0), (5, 10), (0, 10), (0, 30))]
    car = Label("vehicle", (8, 0, -1), (2, 2, 1.4), 0, 0)
    xyz = np.array(
        [[4, 0.5, -1.7], [25, 5, 0], [4, 2, -1.7], [8, 0, -1], [8, 0, -1.6], [-5, 0, -1.7]]
    )
    groups = ground._groups(Scan(0, 0.0, xyz, labels=(car,)), xyz, poses)
    rows = {name: np.flatnonzero(flags).tolist() for name, flags in groups.items()}
    assert rows == {"road": [0, 1], "far_road": [1], "vehicles": [3], "far_vehicles": []}
