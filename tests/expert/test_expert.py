import argparse
import dataclasses

import gin
import gymnasium
import numpy as np
import pytest

from interp_e2e_driving.config.scripted import expert_policy
from interp_e2e_driving.environments.driving.expert.policy import ExpertDriver
from interp_e2e_driving.environments.driving.settings import DrivingSettings
from interp_e2e_driving.environments.driving.world import GREEN, RED, Lane, RoadNetwork
from interp_e2e_driving.tools.benchmarks import expert as benchmark
from interp_e2e_driving.utils.errors import UserError
from tests.driving import toy_world
from tests.leaderboard import crossroads

CHANNELS = ("expert_action", "state")


def test_it_waits_at_red_and_halts_at_a_stop_sign(tmp_path, monkeypatch):
    routes = crossroads.write_routes(tmp_path / "r.xml", crossroads.spec((60, 0), (230, 0)))
    env, driver = crossroads.make(routes=routes, obs_channels=CHANNELS), ExpertDriver()
    observation, _ = env.reset(seed=0)
    world, halts = env.drive.world, set()
    seen = world._snapshot

    def lit():
        state = RED if env.drive.time < 15 else GREEN
        return dataclasses.replace(seen(), signal_states=np.array([state], np.uint8))

    monkeypatch.setattr(world, "_snapshot", lit)
    while not env.referee.over:
        observation = env.step(driver(observation, env.action_space))[0]
        if env.drive.speed < 0.1:
            halts.add(round(world.pose[0] + toy_world.EGO_HALF[0]))
    assert sorted(halts) == [99, 199]
    assert env.referee.completed and env.drive.infractions == []


@pytest.mark.parametrize("settings", [{}, {"discrete": True}, {"action_repeat": 4}])
def test_it_stops_behind_a_queue_whatever_the_actions(settings):
    world = {"vehicles": [(50, 0, 0, 2.3, 1)]}
    env = toy_world.toy_env(world=world, obs_channels=CHANNELS, max_time_episode=200, **settings)
    *_, info = toy_world.drive(env, ExpertDriver())[-1]
    assert not info["episode_metrics"]["collision"]
    assert 40 < info["episode_metrics"]["distance_m"] < 45


def test_mistakes_take_their_share_and_the_expert_recovers(drive):
    space = gymnasium.spaces.Box(-9, 9, (2,), seed=0)
    driver, still = ExpertDriver(mistake_share=0.3), {"expert_action": np.zeros(2)}
    pushes = np.array([driver(still, space) for _ in range(5000)])
    assert pushes.any(axis=1).mean() == pytest.approx(0.3, abs=0.05)
    assert np.abs(pushes).max(axis=0) == pytest.approx([3.0, 0.3], rel=0.1)

    line = np.array([each.ego_box[:2] for each in drive("brake", scenarios=False)[1]])
    env, snapshots = drive("brake", driver=ExpertDriver(mistake_share=0.5), scenarios=False)
    assert max(np.hypot(*(line - each.ego_box[:2]).T).min() for each in snapshots) > 0.5
    assert env.referee.completed


def test_gin_binds_the_mistakes_and_the_task_the_actions():
    gin.parse_config("expert_driver.mistake_share = 0.25")
    try:
        driver = expert_policy(DrivingSettings(discrete_acc=(-1, 1))).build()
    finally:
        gin.clear_config()
    assert (driver.mistake_share, driver.discrete_acc) == (0.25, (-1, 1))
    with pytest.raises(UserError, match="expert_action"):
        driver({}, None)


@pytest.mark.parametrize(
    ("action", "faults"),
    [(None, {}), ((0, 0), {0: "stood_still"}), ((3, 0.3), {0: "lane_departure"})],
)
def test_the_benchmark_tells_who_finishes(action, faults, monkeypatch):
    if action:
        monkeypatch.setattr(ExpertDriver, "__call__", lambda *_: np.array(action, np.float32))
    figures = benchmark.run(argparse.Namespace(towns=["oldquarter"], episodes=1, first_seed=0))
    assert figures["oldquarter"]["faults_by_seed"] == faults


@pytest.mark.parametrize("after", [(0, 25), (0, -25)])
def test_it_keeps_near_a_lane_with_a_sharp_corner(after):
    """OpenStreetMap's streets have such corners, and the default steering needs 7.4 m of radius."""
    lane = Lane(toy_world.line((-15, 0), (0, 0), after), 3.5)
    env = toy_world.toy_env(RoadNetwork("corner", (lane,)), obs_channels=CHANNELS)
    starts = []
    for seed in range(40):
        env.reset(seed=seed)
        starts.append(env.world.start[0] if env.world.start[1] == 0 else -15)
    for seed in np.argsort(starts)[-3:].tolist():  # those that start nearest to the corner
        assert not toy_world.drive(env, ExpertDriver(), seed)[-1][-1]["episode_metrics"][
            "lane_departure"
        ]
        assert abs(env.world.pose[1]) > 15
