"""`carla-v0` against a stand-in server that behaves."""

import logging

import carla
import numpy as np
import pytest

from interp_e2e_driving.environments.carla.levelling import levelled
from interp_e2e_driving.environments.driving import keys, rig
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.carla.stand_in.server import SMALL_MAP
from tests.carla.stand_in.simulation import BICYCLE, BLUEPRINTS, TWO_WHEELER, Body
from tests.sensors import balls

FORWARD = np.array([2.0, 0.0], np.float32)


def kinds(game, prefix):
    return [body for body in game.bodies.values() if body.type_id.startswith(prefix)]


def ego_of(game):
    return next(b for b in game.bodies.values() if b.attributes["role_name"] == "hero")


def place_ahead(game, type_id, ahead, right=0.0, up=0.0):
    """Adds a vehicle of another client's, and returns its id."""
    ego = ego_of(game)
    x, y = ego.box[:2] + ahead * ego.heading + right * ego.heading[::-1] * (-1, 1)
    game.next_id += 1
    pose = (x, y, ego.z + up, np.degrees(ego.box[2]))
    attributes = BLUEPRINTS[type_id] | {"role_name": "theirs"}
    game.bodies[game.next_id] = Body.spawned(type_id, attributes, pose)
    return game.next_id


def test_the_scripted_driver_follows_the_road_and_the_server_is_left_as_found(server, make_env):
    env = make_env(server.port, max_time_episode=60, number_of_walkers=2, weather="HardRainNoon")
    game = server.game
    assert game.loads == ["Town03"] and game.bodies == {}
    observation, _ = env.reset(seed=0)
    assert len(kinds(game, "vehicle.")) == 4 and len(kinds(game, "walker.")) == 2
    assert ego_of(game).type_id.startswith("vehicle.lincoln") and 2 < ego_of(game).z < 3
    assert game.settings == (True, False, 0.05) and game.notes["precipitation"] > 50
    for _ in range(60):
        action = ScriptedDriver()(observation, env.action_space)
        observation, _, terminated, truncated, info = env.step(action)
        assert observation in env.observation_space and not terminated
    assert truncated and "cut_off" not in info and info["episode_metrics"]["distance_m"] > 25
    assert (observation["lidar"][..., 0] > 0).mean() > 0.2
    assert all(np.linalg.norm(walker.velocity) >= 1 for walker in kinds(game, "walker."))
    assert sum(body.travelled > 10 for body in kinds(game, "vehicle.")) >= 2
    first_episode = set(game.bodies)
    env.reset()
    assert len(game.bodies) == len(first_episode) and not first_episode & set(game.bodies)
    theirs = place_ahead(game, "vehicle.nissan.micra", 30)
    env.close()
    assert list(game.bodies) == [theirs] and game.settings == (False, False, 0.0)


def test_a_seed_repeats_the_episode_and_only_the_needed_sensors_are_mounted(server, make_env):
    env = make_env(server.port, obs_channels=["birdeye"], number_of_vehicles=12)

    def spawned(seed):
        env.reset(seed=seed)
        bodies = kinds(server.game, "vehicle.")
        return server.game.notes["traffic_seed"], [
            (b.type_id, b.attributes, b.pose) for b in bodies
        ]

    assert spawned(1) == spawned(1) != spawned(2)
    assert [b.type_id for b in kinds(server.game, "sensor.")] == ["sensor.other.collision"]
    with pytest.raises(UserError, match="No lidar is mounted"):
        env.unwrapped.render()


def test_other_vehicles_are_labelled_seen_and_hit(server, make_env):
    env = make_env(server.port, number_of_vehicles=0, obs_channels=keys.CHANNELS)
    env.reset(seed=0)
    bike = place_ahead(server.game, TWO_WHEELER, 6)
    place_ahead(server.game, "vehicle.nissan.micra", 10, right=-6, up=8)  # on a bridge
    observation, *_, info = env.step([0, 0])
    assert info["box_ids"].tolist() == [bike] and info["vehicle_front"]
    np.testing.assert_allclose(info["boxes"], [[6, 0, 0, 1.1, 0.4]], atol=1e-3)
    assert observation["vehicles"][0, keys.VEHICLE_LIDAR_HITS] > 5
    assert not observation["lidar"][36:44, 30:34, 1].any(), "the ego's own roof"
    while not (result := env.step(FORWARD))[2]:
        assert not result[3]
    assert result[1] < -190 and result[4]["episode_metrics"]["collision"] == 1
    assert not env.reset(seed=3)[1]["vehicle_front"] and not env.step([0, 0])[2]


@pytest.mark.parametrize(("dt", "ticks"), [(0.1, 2), (0.05, 1), (0.08, 2)])
def test_new_cars_drive_off_at_once_in_ticks_that_suit_the_manager(server, make_env, dt, ticks):
    env, game = make_env(server.port, dt=dt, obs_channels=["state"]), server.game
    env.reset(seed=0)
    assert sum(body.travelled > 1.5 for body in kinds(game, "vehicle.")) >= 2
    frame = game.frame
    speed = env.step(FORWARD)[0]["state"][2]
    assert game.frame - frame == ticks and speed == pytest.approx(FORWARD[0] * dt)


def test_parked_cars_are_hidden_while_the_server_is_ours(server, make_env):
    game = server.game
    game.parked = {  # the second is how the server lists an actor
        10**6: ("SM_Patrol_7_SM_0", Body.spawned("vehicle.nissan.patrol", {}, (0, 0, 2, 0))),
        10**7: ("BP_Micra_C_3", Body.spawned("vehicle.nissan.micra", {}, (0, 9, 2, 0))),
    }
    env = make_env(server.port, number_of_vehicles=0, obs_channels=["lidar"], display_route=False)
    env.reset(seed=0)
    game.parked[10**6][1].box[:2] = ego_of(game).box[:2] + 8 * ego_of(game).heading
    assert not env.step([0, 0])[0]["lidar"][20:31, 30:34, 1].any() and game.hidden == {10**6}
    env.close()
    assert game.hidden == set()


@pytest.mark.parametrize("lane", [-1, 1])
@pytest.mark.parametrize("askew_deg", [0, 40])
def test_a_sweep_is_levelled_to_the_road_and_not_to_the_horizon(lane, askew_deg):
    hill = carla.Map(
        "hill",
        SMALL_MAP.replace('a="2" b="0" c="0" d="0"/></ele', 'a="2" b="0.1" c="0" d="0"/></ele'),
    )
    behind, here, ahead = (hill.get_waypoint_xodr(1, lane, s).transform for s in (49, 50, 51))
    uphill = np.array([(ahead.location - behind.location).x, (ahead.location - behind.location).y])
    flat = np.random.default_rng(0).uniform(-20, 20, (50, 2))
    road = np.column_stack([flat, 0.1 * flat @ uphill / np.linalg.norm(uphill)])
    swayed = carla.Rotation(pitch=-2, yaw=here.rotation.yaw + askew_deg, roll=3)
    sensed = rig.transform(np.array(carla.Transform(rotation=swayed).get_inverse_matrix()), road)
    points = levelled(sensed.astype(np.float32), carla.Transform(here.location, swayed), hill)
    assert np.abs(sensed[:, 2]).max() > 1 and np.abs(points[:, 2]).max() < 0.05


def test_late_sensor_data_is_waited_for(server, make_env):
    env = make_env(server.port, number_of_vehicles=0, display_route=False)
    server.game.sensor_delay = 0.05
    before, _ = env.reset(seed=0)
    place_ahead(server.game, "vehicle.mercedes.sprinter", 8)
    after, *_ = env.step([0, 0])
    rear_of_van = np.s_[27:31, 30:34, 1]
    assert after["lidar"][rear_of_van].any() and not before["lidar"][rear_of_van].any()
    change = np.abs(after["camera"].astype(int) - before["camera"])[29:35, 29:35]
    assert change.mean() > 10


def test_failed_spawns_are_retried_within_bounds(server, make_env, caplog):
    settings = {"obs_channels": ["state"], "max_ego_spawn_times": 4, "number_of_vehicles": 500}
    env = make_env(server.port, **settings)
    server.game.refused_spawns = 4
    with pytest.raises(RunError, match="no free place in 4 tries"):
        env.reset(seed=0)
    assert server.game.bodies == {}
    server.game.refused_spawns = 3
    with caplog.at_level(logging.WARNING):
        env.reset(seed=0)
        env.reset(seed=0)
    others = len(kinds(server.game, "vehicle.")) - 1
    assert 30 < others < 500 and len(caplog.messages) == 1 and "of 500 vehicles" in caplog.text


def test_an_opendrive_file_is_loaded_once(server, make_env, tmp_path):
    path = tmp_path / "mine.xodr"
    path.write_text(SMALL_MAP.replace('a="3.5"', 'a="4.5"'))
    for _ in range(2):
        env = make_env(server.port, town=str(path), obs_channels=["state"])
        env.reset(seed=0)
    assert server.game.loads == ["OpenDriveMap"]
    assert {x.width for x in env.unwrapped.world.network.lanes if x.kind == "driving"} == {4.5}


def test_names_that_only_the_server_can_check(server, make_env):
    with pytest.raises(UserError, match=r"Unknown CARLA town 'Town3'.*'Town03'"):
        make_env(server.port, town="Town3")
    with pytest.raises(UserError, match=r"matches none of: .*vehicle\.nissan\.micra"):
        make_env(server.port, ego_vehicle_filter="vehicle.tesla*").reset()
    server.game.server_version = "0.9.13"
    with pytest.raises(UserError, match=r"carla==0\.9\.13"):
        make_env(server.port)


def test_known_points_appear_where_a_bound_rig_projects_them(server, make_env, monkeypatch):
    balls.show_only_balls(monkeypatch)
    channels = [*balls.RIG.cameras_by_key, "heights"]
    env = make_env(server.port, number_of_vehicles=0, rig=balls.RIG, obs_channels=channels)
    observation, _ = env.reset(seed=0)
    balls.check_pictures(observation)
    balls.check_points(env.unwrapped.world.lidar())


def test_bicycles_are_cyclists(server, make_env):
    settings = {"number_of_vehicles": 0, "number_of_cyclists": 2}
    env = make_env(server.port, obs_channels=["objects"], **settings)
    env.reset(seed=0)
    assert len(kinds(server.game, BICYCLE)) == 2 == len(kinds(server.game, "vehicle.")) - 1
    types = (TWO_WHEELER, "walker.pedestrian.0001", BICYCLE)  # in the order of the classes
    ids = [place_ahead(server.game, name, 7, right=2 * i - 2) for i, name in enumerate(types)]
    rows = {row[keys.VEHICLE_ID]: row for row in env.step([0, 0])[0]["objects"]}
    assert [rows[i][keys.OBJECT_CLASS] for i in ids] == [0, 1, 2]
    assert all(rows[i][keys.VEHICLE_LIDAR_HITS] for i in ids)
