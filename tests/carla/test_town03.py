"""CARLA's own Town03, read by the real `carla.Map`."""

import math

import carla
import numpy as np
import pytest
from scipy import ndimage

from interp_e2e_driving.environments.carla.network import read_network
from interp_e2e_driving.environments.driving import keys, palette
from interp_e2e_driving.environments.driving.birdseye import BirdsEye
from interp_e2e_driving.environments.driving.lane_graph import LaneGraph
from interp_e2e_driving.environments.driving.observations import Frame, Observer
from interp_e2e_driving.environments.driving.random_routes import RandomRoutes
from interp_e2e_driving.environments.driving.roadmap import RoadPainter
from interp_e2e_driving.environments.driving.roundabouts import TOWN03_GOALS, find_rings
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.town import env as town_env
from interp_e2e_driving.utils import boxes
from tests.carla.stand_in import simulation
from tests.driving.toy_world import drive, toy_env


@pytest.fixture(scope="module")
def town03(shared_file):
    return carla.Map("Town03", shared_file("maps/Town03.xodr").read_text())


@pytest.fixture(scope="module")
def network(town03):
    return read_network(town03).flat


def test_routes_keep_to_carlas_driving_lanes(town03, network):
    graph = LaneGraph(network)
    planner, rng = RandomRoutes(graph, DrivingSettings()), np.random.default_rng(0)
    for _ in range(5):
        route = planner.plan(rng)
        assert route.length > 1500
        assert np.hypot(*np.diff(route.poses[:, :2], axis=0).T).max() < 1.01
        for x, y, yaw in route.poses[::10].tolist():
            # Heights differ by up to 8 m, and the look-up is in three dimensions.
            found = [town03.get_waypoint(carla.Location(x, y, z)) for z in (0, 4, 8)]
            seen = [seen_from(waypoint, (x, y, yaw)) for waypoint in found]
            nearest = np.argmin([math.hypot(ahead, right) for ahead, right, _ in seen])
            ahead, right, turn = seen[nearest]
            assert abs(ahead) < 0.5 and abs(right) < 0.1
            assert found[nearest].is_junction or abs(turn) < 0.1


def seen_from(waypoint, pose):
    at, yaw = waypoint.transform.location, math.radians(waypoint.transform.rotation.yaw)
    return boxes.to_ego_frame([at.x, at.y, yaw, 1, 1], pose)[0, :3]


def test_the_road_map_shows_carlas_driving_lanes(town03, network):
    view, pose = BirdsEye(64), (40.0, -4.0, 2.5)
    road = palette.road_mask(RoadPainter(network, view).paint(pose))
    points = boxes.rotate(view.pixel_centres(), pose[2]) + pose[:2]
    driving, any_lane = (
        np.array(
            [
                town03.get_waypoint(carla.Location(x, y, 0), False, kind) is not None
                for x, y in points.reshape(-1, 2).tolist()
            ]
        ).reshape(road.shape)
        for kind in (carla.LaneType.Driving, carla.LaneType.Any)
    )
    assert driving.mean() > 0.3 and road[driving].mean() > 0.99
    # CARLA's look-up finds nothing along the seam between a wide lane and a narrow one.
    off_road = ~ndimage.binary_dilation(any_lane, iterations=2)
    assert off_road.mean() > 0.05 and road[off_road].mean() < 0.01


def test_the_published_roundabout_task(network):
    assert all(np.linalg.norm(ring.centre) < 2 for ring in find_rings(LaneGraph(network)))
    env = toy_env(network, task_mode="roundabout", obs_channels=["state"])
    reached = set()
    for seed in range(20):
        steps = drive(env, ScriptedDriver(desired_speed=6), seed)
        x, y, yaw = env.world.start
        assert math.dist((x, y), (52.1, -4.2)) < 5.1 and abs(math.degrees(yaw) % 360 - 178.66) < 3
        assert steps[-1][4]["episode_metrics"]["success"] == 1
        reached |= {goal for goal in TOWN03_GOALS if math.dist(goal, env.world.pose[:2]) < 4}
    assert len(reached) == 4


def test_one_scene_gives_the_same_observations_in_both_worlds(shared_file, server, make_env):
    path = str(shared_file("maps/Town03.xodr"))
    settings = {"town": path, "task_mode": "roundabout", "obs_channels": keys.CHANNELS}
    with town_env.make(number_of_vehicles=300, number_of_walkers=20, **settings) as town:
        expected, _ = town.reset(seed=1)
        for step in range(200):  # until the ego is under way and has company
            action = ScriptedDriver()(expected, town.action_space)
            expected, *_, info = town.step(action)
            if step >= 20 and len(info["boxes"]) >= 2:
                break
        assert len(info["boxes"]) >= 2
        episode, scene = town._episode, town.world.scene

        # The stand-in takes over the town's scene and scenery, and CARLA's world reads them.
        env = make_env(server.port, number_of_vehicles=0, **settings).unwrapped
        env.reset(seed=0)
        show(server.game, episode.history[-1], scene)
        stage = simulation.Stage(town.world.network)
        stage.sensors = lambda rig, dt: town.world._sensors
        server.game.staged = stage, scene, town.world._steps
        env.step([0, 0])
        snapshot = env._episode.history[-1]
        frame = Frame(Observer(env.world, env.settings), [snapshot], episode.tracker, np.zeros(3))
        seen = frame.observation()

    assert np.array_equal(seen["camera"], expected["camera"])
    assert (seen["lidar"] != expected["lidar"]).mean() < 0.001
    np.testing.assert_allclose(frame.info()["boxes"], info["boxes"], atol=0.03)
    for key in ("state", "pixor_state"):
        np.testing.assert_allclose(seen[key], expected[key], atol=1e-3)
    assert (seen["vh_clas"] != expected["vh_clas"]).sum() <= 2
    both = (seen["vh_clas"] * expected["vh_clas"])[..., 0] > 0
    np.testing.assert_allclose(seen["vh_regr"][both], expected["vh_regr"][both], atol=0.07)
    np.testing.assert_allclose(seen["vehicles"][:, 2:], expected["vehicles"][:, 2:], atol=0.03)
    # This is inside a junction, which SUMO rebuilds, and paves more widely than the map's lanes.
    ours, theirs = (palette.road_mask(o["roadmap"]) for o in (seen, expected))
    assert theirs[ours].mean() > 0.99 and ours[theirs].mean() > 0.75
    ours, theirs = ((o["birdeye"] == palette.VEHICLE).all(axis=-1) for o in (seen, expected))
    assert theirs.any() and (ours != theirs).sum() <= 2


def show(game, snapshot, scene):
    """Puts the town's actors on the stand-in server."""
    ego = next(body for body in game.bodies.values() if body.attributes["role_name"] == "hero")
    ego.box[:3], ego.velocity = snapshot.ego_box[:3], snapshot.ego_velocity
    assert np.allclose(ego.box, snapshot.ego_box, atol=0.15)
    names = [list(simulation.VEHICLES)[style] for style in scene.vehicle_styles]
    walkers = ["walker.pedestrian.0001"] * len(snapshot.walkers.ids)
    for actors, types in ((snapshot.vehicles, names), (snapshot.walkers, walkers)):
        for type_id, box, velocity in zip(types, actors.boxes, actors.velocities, strict=True):
            game.next_id += 1
            body = simulation.Body(type_id, {"role_name": "town"}, box, ego.z, velocity=velocity)
            game.bodies[game.next_id] = body
