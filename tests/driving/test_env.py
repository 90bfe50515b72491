import dataclasses
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from interp_e2e_driving.environments.driving import keys, palette
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.filter_observation_wrapper import FilterObservationWrapper
from interp_e2e_driving.environments.old_gym import OldGymEnv
from interp_e2e_driving.utils.errors import RunError, UserError
from tests.driving.toy_world import circuit_with_dead_end, drive, toy_env


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized|not having a spec)")
@pytest.mark.parametrize("discrete", [False, True])
def test_gymnasiums_checker_passes(discrete):
    env = toy_env(None, None, "rgb_array", discrete=discrete, obs_channels=keys.CHANNELS)
    check_env(env)
    assert env.render().shape == (256, 768, 3)


def test_which_observations_are_offered():
    assert set(toy_env().observation_space) == set(keys.DEFAULT_CHANNELS)
    assert not set(toy_env(pixor=False).observation_space) & set(keys.PIXOR_LABELS)
    observation, _ = toy_env(lidar_bin=0.25, pixor_size=32).reset(seed=0)
    assert observation["roadmap"].shape == (128, 128, 3)
    assert observation["vh_regr"].shape == (32, 32, 6)


def test_the_episode_does_not_depend_on_the_observations():
    def episode(seed, channels):
        env = toy_env(circuit_with_dead_end(), obs_channels=channels, max_time_episode=30)
        steps = drive(env, ScriptedDriver(), seed)
        return [(o["state"], o["odometry"], *rest) for o, *rest in steps], env.world.sensor_reads

    light, reads = episode(3, ["state", "odometry"])
    assert reads == [] and data_equivalence(light, episode(3, keys.CHANNELS)[0], exact=True)
    assert not data_equivalence(light, episode(4, keys.CHANNELS)[0])


@pytest.mark.parametrize(
    ("discrete", "action", "control"),
    [
        (False, [1.5, 0.1], (0.5, 0, 0.1)),
        (False, [-2, -0.2], (0, 0.25, -0.2)),
        (False, [-9, 1], (0, 3 / 8, 0.3)),
        (True, 2, (0, 3 / 8, 0.2)),
        (True, np.array([6]), (1, 0, -0.2)),
    ],
)
def test_actions(discrete, action, control):
    env = toy_env(discrete=discrete)
    env.reset(seed=0)
    env.step(action)
    assert dataclasses.astuple(env.world.controls[0]) == pytest.approx(control)


@pytest.mark.parametrize(
    ("discrete", "action"),
    [(False, [np.nan, 0]), (False, 1), (False, "go"), (True, 9), (True, -1), (True, 0.5)],
)
def test_a_bad_action_is_refused(discrete, action):
    env = toy_env(discrete=discrete)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(action)
    env.reset(seed=0)
    with pytest.raises(UserError, match="action must be"):
        env.step(action)


def test_speed_is_rewarded_up_to_the_desired_speed_and_time_truncates():
    steps = drive(toy_env(max_time_episode=30), lambda *_: [3, 0])
    speeds = 0.3 * np.arange(1, 31)
    np.testing.assert_allclose([step[1] for step in steps], speeds - 10 * (speeds > 8) - 0.1)
    assert steps[-1][2:4] == (False, True) and "episode_metrics" not in steps[-2][4]
    expected = {"distance_m": 13.95, "mean_speed_mps": 4.65, "collision": 0, "lane_departure": 0}
    assert steps[-1][4]["episode_metrics"] == pytest.approx(expected)


def test_steering_left_leaves_the_lane_on_the_left_at_a_cost():
    steps = drive(toy_env(), lambda *_: [3, 0.2])
    observation, reward, terminated, _, info = steps[-1]
    offset, heading_error, speed, _ = observation["state"]
    assert terminated and steps[-2][0]["state"][0] <= 2.7 < offset and heading_error > 0
    along = speed * np.cos(heading_error)
    assert reward == pytest.approx(along - 1 - 5 * 0.04 - 0.2 * 0.2 * along**2 - 0.1, abs=1e-5)
    assert info["episode_metrics"]["lane_departure"] == 1 and observation["odometry"][2] < 0


def test_a_collision_terminates_even_in_the_middle_of_a_repeat():
    env = toy_env(world={"vehicles": [[4.5, 0, 0, 2, 1]]}, action_repeat=4, max_time_episode=3)
    ((_, reward, terminated, truncated, info),) = drive(env, lambda *_: [3, 0])
    assert terminated and not truncated and reward == pytest.approx(0.3 + 0.6 + 0.9 - 0.3 - 200)
    assert info["episode_metrics"]["collision"] == 1


def test_action_repeat_sums_rewards_and_motion_and_senses_once():
    single = drive(toy_env(max_time_episode=12), lambda *_: [3, 0])
    env = toy_env(max_time_episode=12, action_repeat=4)
    repeated = drive(env, lambda *_: [3, 0])
    assert len(repeated) == 3 and env.world.sensor_reads.count("camera") == 4
    assert repeated[2][1] == pytest.approx(sum(step[1] for step in single[8:]))
    assert repeated[2][0]["odometry"][0] == pytest.approx(0.03 * (9 + 10 + 11 + 12), rel=0.1)


def test_blocked_spawns_are_retried_within_the_limit():
    env = toy_env(world={"blocked_spawns": 5}, max_ego_spawn_times=3)
    with pytest.raises(RunError, match="3 tries"):
        env.reset(seed=0)
    assert env.reset(seed=0)[1]["waypoints"].shape == (12, 3)


def test_past_boxes_fade():
    env = toy_env(world={"vehicles": [[10, 6, 0, 2, 1]]}, max_past_step=2)
    env.reset(seed=0)
    moved = env.world.vehicles.boxes + np.array([2, 0, 0, 0, 0])
    env.world.vehicles = dataclasses.replace(env.world.vehicles, boxes=moved)
    column = env.step([0, 0])[0]["birdeye"][:, 44]
    assert (column[12:20] == palette.VEHICLE).all() and (column[20:24] == (0, 128, 0)).all()


def test_the_scripted_driver():
    box, discrete = toy_env().action_space, toy_env(discrete=True).action_space
    driver = ScriptedDriver()
    assert driver({"state": [0.5, -0.1, 8, 0]}, box) == pytest.approx([1, 0.1])
    assert driver({"state": [0, 1, 0, 1]}, box) == pytest.approx([-3, -0.3])
    assert driver({"state": [1, 0, 2, 0]}, discrete) == 6
    assert driver({"state": [0, 0, 2, 1]}, discrete) == 1
    gentle = ScriptedDriver(turn_slowdown=10)
    assert [gentle.wish([0, error, 4, 0])[0] for error in (0, -0.25, 1)] == [5, 2.5, -1]
    with pytest.raises(UserError, match="needs the 'state'"):
        driver({}, box)


def test_the_filter_wraps_both_kinds_of_environment():
    new = FilterObservationWrapper(toy_env(), ["lidar", "state"])
    assert set(new.reset(seed=0)[0]) == set(new.step([0, 0])[0]) == {"lidar", "state"}
    old = FilterObservationWrapper(OldGymEnv(toy_env(max_time_episode=1)), ["state"])
    assert old.reset() in old.observation_space
    observation, _, done, info = old.step(old.action_space.sample())
    assert set(observation) == {"state"} and done and info["TimeLimit.truncated"]
    with pytest.raises(UserError, match="Did you mean 'lidar'"):
        FilterObservationWrapper(toy_env(), ["lider"])


def test_a_gym_carla_script_runs_in_the_town_quietly_and_without_tensorflow():
    script = """
import sys
import interp_e2e_driving.environments
import gym
params = {"number_of_vehicles": 2, "port": 2000, "ego_vehicle_filter": "vehicle.lincoln*",
          "discrete_acc": [-3.0, 0.0, 3.0], "lidar_bin": 0.25, "max_time_episode": 2}
env = gym.make("town-v0", params=params)
env.seed(1)
first = env.reset()
assert first["birdeye"].shape == (128, 128, 3) and env.render().shape == (256, 768, 3)
assert [env.step([2.0, 0.0])[2] for _ in range(2)] == [False, True]
env.seed(1)
assert (env.reset()["camera"] == first["camera"]).all()
env.close()
assert gym.spec("carla-v0") and not {"tensorflow", "carla", "gin.tf"} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
