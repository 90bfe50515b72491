import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from interp_e2e_driving.environments.driving import keys
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import Weather
from interp_e2e_driving.utils.errors import UserError
from tests.driving.toy_world import drive
from tests.leaderboard import crossroads
from tests.leaderboard.crossroads import spec

WEATHERS = ((0.0, Weather()), (1.0, Weather(precipitation=100.0)))


@pytest.fixture
def make(tmp_path):
    routes = crossroads.write_routes(
        tmp_path / "routes.xml",
        spec((60, 0), (110, 50), name="right", weathers=WEATHERS),
        spec((10, 0), (400, 0), name="long"),
    )
    return lambda **settings: crossroads.make(**{"routes": routes, **settings})


def test_an_agent_gets_sensors_and_guidance_and_nothing_is_painted(make):
    env = make(display_route=True, only_routes="right")
    observation, _ = env.reset(seed=0)
    assert set(observation) == {"camera", "lidar", "odometry", *keys.GUIDANCE}
    assert not observation["lidar"].any()
    np.testing.assert_allclose(observation["target_point"], (40, 0), atol=1e-4)
    check_env(env, skip_render_check=True)


def test_a_route_is_driven_with_its_commands_signal_weather_and_score(make):
    channels = ["state", "signal", *keys.GUIDANCE]
    env = make(obs_channels=channels, only_routes="right", world={"walkers": [(20, 6, 0, 1, 1)]})
    steps = drive(env, ScriptedDriver(desired_speed=5))
    seen, rewards, _, _, infos = zip(*steps, strict=True)
    commands = [keys.COMMANDS[frame["command"].argmax()] for frame in seen]
    assert list(dict.fromkeys(commands)) == ["right", "follow_lane"]
    assert min(np.hypot(*frame["target_point"]) for frame in seen[:-15]) > 3
    assert seen[-1]["speed"] == pytest.approx(5, abs=0.01)
    np.testing.assert_allclose(seen[0]["signal"], (1, 0, 0, 0, 37.6), atol=0.1)
    np.testing.assert_allclose(infos[0]["signals"], [[40, 0, 0, 0], [40, -4, 0, 0]], atol=0.1)
    np.testing.assert_allclose(infos[0]["walkers"], [[20, 6, 0, 1, 1]], atol=0.1)
    (ran,) = [n for n, info in enumerate(infos) if info["infractions"]]
    assert infos[ran]["infractions"] == ["red_light"] and -100 < rewards[ran] < -90
    assert not seen[ran]["signal"].any()
    metrics = infos[-1]["episode_metrics"]
    assert steps[-1][2] and (metrics["driving_score"], metrics["red_light"]) == (70, 1)
    world = env.drive.world
    rain = [weather.precipitation for weather in world.weathers]
    assert rain[0] == 0 and rain == sorted(rain) and rain[-1] > 80
    assert world.sensor_reads == []


def test_the_seed_or_the_option_chooses_the_route(make):
    env = make(obs_channels=["speed"])
    chosen = [env.reset(seed=seed)[1]["route_id"] for seed in (*range(6), *range(6))]
    assert set(chosen) == {"right", "long"} and chosen[:6] == chosen[6:]
    assert env.reset(options={"route": "long"})[1]["route_id"] == "long"
    with pytest.raises(UserError, match="Unknown route 'lang'"):
        env.reset(options={"route": "lang"})


def test_stretches_start_anywhere_and_end_at_the_step_limit(make):
    env = make(obs_channels=["speed"], only_routes="long", whole_routes=False, max_time_episode=3)
    starts = set()
    for seed in range(5):
        steps = drive(env, lambda *_: (1, 0), seed)
        starts.add(env.drive.world.start[0])
        assert len(steps) == 3 and steps[-1][2:4] == (False, True)
        assert "driving_score" not in steps[-1][4]["episode_metrics"]
    assert len(starts) == 5


def test_random_routes_need_no_file_and_fit_in_a_vector_environment():
    settings = {"routes": "random", "town": "cross", "scenarios": False, "obs_channels": ["speed"]}
    batch = gymnasium.vector.SyncVectorEnv([lambda: crossroads.make(**settings)] * 3)
    _, info = batch.reset(seed=0)
    assert len({env.drive.world.start for env in batch.envs}) == 3
    assert [rows.shape[1] for rows in info["signals"]] == [4, 4, 4]


def test_guidance_is_refused_without_routes():
    with pytest.raises(UserError, match="'target_point' exists only on routes"):
        DrivingSettings(obs_channels=["target_point"])
