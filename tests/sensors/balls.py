"""A rig of awkward sensors, and a world of balls at known places to check it by."""

import numpy as np

from interp_e2e_driving.environments.driving.rig import Camera, Lidar, Mount, Rig
from interp_e2e_driving.environments.town.rendering import solids
from interp_e2e_driving.environments.town.sensors import TownSensors
from interp_e2e_driving.utils import boxes

RADIUS = 0.3
BARREL = (-0.3, 0.08, 0.004, -0.003)
RIG = Rig(
    [
        Camera("wide", 124, 38, (72, 66, 55, 15), (), Mount(1, -0.4, 1.6, yaw_deg=12)),
        Camera("left", 60, 90, (60, 60, 32, 40), BARREL, Mount(0, -1, 1.4, 9, -6, -80)),
        Camera.with_fov("rear", 150, 100, 80, mount=Mount(-2, 0, 2.2, 0, -15, 175)),
        Camera.with_fov("down", 64, 48, 70, mount=Mount(4, 3, 7, 0, -90, 0)),
    ],
    Lidar(Mount(0.9, 0.3, 1.8, 3, -5, 170), 64, 8, -25, 600_000, 60),
)
# One for each camera, away from the middle of its picture. They are in the ego frame.
BALLS = np.array([[8.0, -1.5, 0.9], [3.0, -5.5, 0.6], [-8.0, 2.6, 1.3], [5.2, 5.5, 0.5]])


def show_only_balls(monkeypatch):
    def balls(_, scene, sensor):
        places = boxes.rotate(BALLS[:, :2], scene.ego_pose[2]) + scene.ego_pose[:2]
        made = [
            solids.Solid(x, y, 0, RADIUS, RADIUS, z - RADIUS, z + RADIUS, 9, 0, 9, solids.SPHEROID)
            for (x, y), z in zip(places, BALLS[:, 2], strict=True)
        ]
        return solids.as_records(solids.as_table(made))

    monkeypatch.setattr(TownSensors, "_solids", balls)


def check_pictures(pictures):
    """Each camera's ball is drawn within half a pixel of where the rig projects it."""
    for (key, camera), ball in zip(RIG.cameras_by_key.items(), BALLS, strict=True):
        picture = pictures[key].astype(int)
        assert picture.shape == (camera.height, camera.width, 3)
        expected, seen = camera.project(ball)
        assert seen and np.hypot(*(expected - camera.intrinsics[2:])) > 10
        drawn = np.argwhere(picture[..., 2] - picture[..., 1] > 130)[:, ::-1]
        drawn = drawn[np.hypot(*(drawn - expected).T) < 9]
        assert len(drawn) > 8
        np.testing.assert_allclose(drawn.mean(axis=0), expected, atol=0.5, err_msg=key)


def check_points(points):
    """Each return is on the ground or on a ball, and every ball has some."""
    gaps = np.abs(np.linalg.norm(points[:, None] - BALLS, axis=-1) - RADIUS)
    assert ((gaps.min(axis=1) < 0.1) | (np.abs(points[:, 2]) < 0.05)).all()
    assert ((gaps < 0.1).sum(axis=0) > 20).all()
