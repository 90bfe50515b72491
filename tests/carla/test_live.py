"""Against a real server, which these tests take over. Off unless CARLA_TEST_SERVER=host:port."""

import os

import numpy as np
import pytest

from interp_e2e_driving.environments.driving import keys, palette
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from tests.driving.toy_world import drive

ADDRESS = os.environ.get("CARLA_TEST_SERVER", "")
pytestmark = pytest.mark.skipif(not ADDRESS, reason="set CARLA_TEST_SERVER=host:port to run")


@pytest.fixture
def live(make_env):
    host, _, port = ADDRESS.rpartition(":")
    town = os.environ.get("CARLA_TEST_TOWN", "Town03")
    return lambda **settings: make_env(int(port), host=host, town=town, **settings)


def test_the_ego_drives_and_steers_the_right_way(live):
    env = live(number_of_vehicles=0, max_time_episode=200)
    steps = drive(env, ScriptedDriver(desired_speed=6))
    metrics = steps[-1][4]["episode_metrics"]
    assert metrics["distance_m"] > 50 and not metrics["lane_departure"]
    assert all(observation in env.observation_space for observation, *_ in steps)
    assert steps[-1][0]["camera"].std() > 10


def test_the_lidar_sees_the_road_all_round(live):
    observation, _ = live(number_of_vehicles=0).reset(seed=0)
    ground = (observation["lidar"][..., 0] > 0) & palette.road_mask(observation["roadmap"])
    quarters = (ground[:40, :32], ground[:40, 32:], ground[40:, :32], ground[40:, 32:])
    assert all(quarter.sum() > 10 for quarter in quarters)


def test_traffic_moves_and_its_boxes_hold_lidar_hits(live):
    env = live(number_of_vehicles=100, number_of_walkers=10, obs_channels=keys.CHANNELS)
    rows = np.concatenate([step[0]["vehicles"] for step in drive(env, ScriptedDriver(6))])
    rows = rows[rows[:, keys.VEHICLE_PRESENT] > 0]
    assert len(rows) and rows[:, keys.VEHICLE_BOX][:, 3:].min() > 0.1
    assert (rows[:, keys.VEHICLE_LIDAR_HITS] > 0).mean() > 0.5
    assert np.abs(rows[:, keys.VEHICLE_VELOCITY]).max() > 1


def test_two_environments_take_turns(live):
    training, evaluation = live(), live()
    training.reset(seed=0)
    evaluation.reset(seed=1)
    assert training.step([1, 0])[4]["cut_off"] and not evaluation.step([1, 0])[3]
    training.reset()
    assert not training.step([1, 0])[3]


def test_the_expert_completes_a_route_with_its_scenarios(live):
    env = live(routes="random", number_of_vehicles=20, obs_channels=[keys.EXPERT_ACTION])
    steps = drive(env, lambda observation, _: observation[keys.EXPERT_ACTION])
    metrics = steps[-1][4]["episode_metrics"]
    assert metrics["route_completion"] == 100 and metrics["red_light"] == 0
