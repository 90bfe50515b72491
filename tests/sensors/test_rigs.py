"""The town renders whatever rig is bound."""

import dataclasses
import math

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import points
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.rig import Camera, Lidar, Mount, Rig
from interp_e2e_driving.environments.town.rendering.optics import Optics
from interp_e2e_driving.environments.town.sensors import TownSensors
from interp_e2e_driving.utils.errors import UserError
from tests.sensors import balls
from tests.sensors.scenes import LORRY, SALOON, SIGNALS, crossroads, scene

BUSY = scene(vehicles=[(-52, 1.75, 0, SALOON), (-61, -1.75, 3.1, LORRY)], walkers=[(-55, 5)])


def sensors_of(rig):
    return TownSensors(crossroads(), SIGNALS, 64, 0.1, rig)


def test_known_points_appear_where_the_rig_projects_them(monkeypatch):
    balls.show_only_balls(monkeypatch)
    sensors, turned = sensors_of(balls.RIG), scene((-30.0, 1.0, 2.2))
    balls.check_pictures({key: sensors.camera(turned, 0, key) for key in balls.RIG.cameras_by_key})
    balls.check_points(sensors.lidar(turned, 0))
    level = dataclasses.replace(balls.RIG.lidar, mount=Mount(-0.7, 0.4, 1.5, yaw_deg=-60))
    balls.check_points(sensors_of(Rig([], level)).lidar(turned, 0))


def test_a_barely_tilted_lidar_sees_what_a_level_one_does():
    view, tilted = BirdsEye(64), Rig([], Lidar(Mount(z=2.1, pitch_deg=1e-6)))
    scans = [sensors_of(rig).lidar(BUSY, 0) for rig in (None, tilted)]
    first, second = (points.lidar_image(scan, view) > 0 for scan in scans)
    assert first[..., 1].sum() > 60
    assert (first != second).sum() < 0.08 * first.sum()  # each loses 3% of its returns


@pytest.mark.parametrize("size", [20, 64, 96, 100, 160])
def test_the_default_camera_keeps_its_very_rays(size):
    rays = 2 * size if size <= 128 else size
    offsets = ((np.arange(rays) + 0.5) * 2 / rays - 1) * math.tan(math.radians(55))
    fans = Optics(Rig.from_json(Rig.default(size).to_json()).cameras[0], 120.0).fans
    assert np.array_equal(fans.right, offsets) and np.array_equal(fans.slopes, offsets)


def test_the_ground_found_in_the_town_is_its_true_one():
    scan = sensors_of(None).lidar(BUSY, 0)
    sweep = points.level(scan, Mount(), body=(2.45, 1.06))
    assert len(sweep.points) == len(scan)
    assert np.quantile(np.abs(sweep.points - scan), 0.99) < 0.05


def test_a_camera_that_would_take_all_memory_is_refused():
    with pytest.raises(UserError, match=r"'huge' would take 8,000 x 8,000 rays"):
        Optics(Camera.with_fov("huge", 8000, 8000, 90), 120.0)
