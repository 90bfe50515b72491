"""The camera and the traffic in a town with lifelike streets."""

import numpy as np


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

    widths = 2 * scene.vehicles.boxes[scene.vehicle_styles < 5, 4]
    assert len(widths) > 3 and widths.min() > 1.3 and 5 not in scene.vehicle_styles
