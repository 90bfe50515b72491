import numpy as np
import pytest
import tensorflow as tf

from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from perception_driving.networks.grid.grid_model import GridModel
from perception_driving.networks.grid.route_readout import (
    STATIONS_M,
    route_features,
    stations,
    traffic,
)

AHEAD = np.stack([STATIONS_M, 0 * STATIONS_M], -1)


@pytest.mark.parametrize("size", [64, 128])
@pytest.mark.parametrize("radius", [25.0, -25.0, 400.0])
def test_stations_lie_on_a_bend_to_either_side(size, radius):
    image = BirdsEye(size)
    x, y = np.moveaxis(image.pixel_centres(), -1, 0)
    inside = 0.75 - np.abs(np.hypot(x, y - radius) - abs(radius))
    route = np.clip(inside / image.step + 0.5, 0, 1) * (x > 0)  # each pixel's share of the band
    noise = np.random.default_rng(0).uniform(-0.2, 0.2, route.shape)
    found = stations(tf.constant([route + noise], tf.float32), image)[0].numpy()
    np.testing.assert_allclose(found[:, 1], STATIONS_M**2 / (2 * radius), atol=0.15)
    np.testing.assert_allclose(np.linalg.norm(found, axis=-1), STATIONS_M, atol=0.2)


def test_without_a_route_the_stations_lie_straight_ahead():
    np.testing.assert_allclose(stations(tf.zeros([1, 64, 64]), BirdsEye(64))[0], AHEAD, rtol=1e-5)


def test_a_crossing_vehicle_blocks_its_station_when_it_gets_there():
    points = np.array([[10, -4], [4.5, 0], [16, 4]], np.float32)  # crossing, leading, passing
    velocities = tf.constant([[[0, 4], [5, 0], [-5, 0]]], tf.float32)
    now, soon, later, forward, right = (
        dict(zip(STATIONS_M, x[0].numpy(), strict=True))
        for x in traffic(tf.constant([AHEAD]), points, tf.constant([[0.8, 0.5, 1.0]]), velocities)
    )
    assert (now[4.5], now[10], now[16]) == pytest.approx((1, 0, 0), abs=0.01)
    assert (soon[4.5], soon[10]) == pytest.approx((0, 1.6), abs=0.01)
    assert (later[10], later[14]) == pytest.approx((0, 0.92), abs=0.01)
    assert (forward[4.5], forward[12], right[4.5]) == pytest.approx((0.625, 0, 0), abs=0.02)


def test_the_features_tell_speeds_apart_in_metres_a_second():
    model = GridModel(["lidar", "odometry"], ["lidar"], reconstruct_pixor_state=False, width=8)
    motion = tf.constant([[7.5, 0, 0], [8.5, 0, 0]]) * model.view.step_seconds
    slow, fast = route_features(model, model.initial_state(2) | {"motion": motion}).numpy()
    assert np.max(fast - slow) == pytest.approx(np.tanh(1), abs=1e-4)
