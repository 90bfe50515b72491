"""The camera and the traffic in a town with lifelike streets."""

import dataclasses

import numpy as np

from interp_e2e_driving.environments.driving.world import Weather


def test_the_camera_shows_the_parked_cars_and_the_weather(town):
    env = town(streets=True, weather=["night"], max_time_episode=20, number_of_vehicles=60)
    env.reset(seed=0)
    world = env.world
    scene, street = world.scene, world.streets.episode.street
    solids = world.streets.solids(scene, 30.0)
    near = np.hypot(*(street.boxes[:, :2] - scene.ego_pose[:2]).T) < 30
    assert near.any()
    for x, y, *_ in street.boxes[near]:
        assert np.hypot(solids["x"] - x, solids["y"] - y).min() < 1.0
    night = world.camera()
    assert night[:16].mean() < 50
    assert (night != world._sensors.camera(scene, 0)).any()  # which has the plain town's scenery
    assert world.chase_view()()[:16].mean() < 50

    widths = 2 * scene.vehicles.boxes[scene.vehicle_styles < 5, 4]
    assert len(widths) > 3 and widths.min() > 1.3 and 5 not in scene.vehicle_styles


def test_a_routes_weather_reaches_the_camera_and_not_the_lidar(town):
    env = town(routes="riverside", obs_channels=["camera", "lidar"], number_of_vehicles=0)
    name, route = next(iter(env.routes.items()))

    def seen(weathers):
        env.routes[name] = dataclasses.replace(route, weathers=weathers)
        return env.reset(seed=0, options={"route": name})[0]

    night, usual = seen(((0.0, Weather(sun_altitude_angle=-80)),)), seen(())
    assert night["camera"][:16].mean() < 0.4 * usual["camera"][:16].mean()
    np.testing.assert_array_equal(night["lidar"], usual["lidar"])
