"""Against ManiSkill itself, on CPU physics."""

import importlib.util

import gymnasium
import numpy as np
import pytest

from interp_e2e_driving.utils.errors import UserError
from tests.robots.conftest import MANISKILL

pytestmark = pytest.mark.skipif(
    importlib.util.find_spec("mani_skill") is None, reason="needs scripts/setup.sh maniskill"
)
HAND, CUBE = slice(18, 21), slice(28, 31)  # in PushCube's state


def make(**settings):
    return gymnasium.make(MANISKILL, **{"control_mode": "pd_ee_delta_pos", **settings}).unwrapped


@pytest.fixture(scope="module")
def env():
    with make(rgb=False) as made:
        yield made


def push(state):
    """Goes behind the cube, and then forward."""
    offset = state[CUBE] + [-0.04, 0, 0] - state[HAND]
    lined_up = np.abs(offset[1:]).max() < 0.015
    return np.append(np.clip(10 * offset + [0.5 * lined_up, 0, 0], -1, 1), -1)


def rollout(env, seed, steps=5):
    first = env.reset(seed=seed)[0]["state"]
    return np.array([first, *(env.step(push(first))[0]["state"] for _ in range(steps))])


def test_a_scripted_push_succeeds_and_ends_the_episode(env):
    (observation, _), total = env.reset(seed=0), 0.0
    for _ in range(50):
        observation, reward, terminated, truncated, info = env.step(push(observation["state"]))
        total += reward
        if terminated or truncated:
            break
    metrics = info["episode_metrics"]
    assert terminated and metrics["success_at_end"] and "fail_once" not in metrics
    assert metrics["return"] == pytest.approx(total) and metrics["length"] == info["elapsed_steps"]


def test_episodes_follow_their_seeds(env):
    np.testing.assert_allclose(rollout(env, 1), rollout(env, 1), atol=1e-4)
    assert len({env.reset()[0]["state"][CUBE][0] for _ in range(5)}) == 5
    with env.overridden(fixed_resets=True):
        assert len({env.reset()[0]["state"][CUBE][0] for _ in range(3)}) == 1


def test_a_cached_start_is_the_simulators_true_state(env, tmp_path):
    with env.overridden(num_resets=3):
        cached = [rollout(env, seed, 2) for seed in range(12)]
        env.save_reset_states(tmp_path / "starts.npz")
    assert len({states[0, CUBE][0] for states in cached}) == 3
    with env.overridden(reset_states=tmp_path / "starts.npz", cache_observations=False):
        np.testing.assert_allclose(rollout(env, 0, 2), cached[0], atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "name"), [("PlugCharger-v1", "goal_pose"), ("RollBall-v1", "reached_status")]
)
def test_a_task_with_episode_state_of_its_own_is_not_cached(task, name):
    with pytest.raises(UserError, match=f"in {name}, which"):
        make(task=task, rgb=False, num_resets=2)


def test_a_task_that_needs_assets_names_the_download(env):
    if importlib.import_module("mani_skill.utils.assets").is_data_source_downloaded("ycb"):
        pytest.skip("the assets are on this machine")
    with pytest.raises(UserError, match="download_asset PickSingleYCB-v1"):
        make(task="PickSingleYCB-v1", rgb=False)


@pytest.mark.slow
def test_an_episode_goes_on_after_offloading():
    with make(rgb=False, control_mode="pd_ee_target_delta_pos") as env:
        unbroken = rollout(env, 3, 6)
        rollout(env, 3, 5)
        env.offload()
        env.reload()
        observation, _, _, _, info = env.step(push(unbroken[0]))
    assert info["elapsed_steps"] == 6
    for part in (slice(0, 9), CUBE):
        np.testing.assert_allclose(observation["state"][part], unbroken[-1, part], atol=2e-3)


@pytest.mark.slow
def test_the_staged_reward_and_widowx_actions_fit_pick_cube():
    settings = {"reward": "staged", "action_form": "widowx", "control_mode": "pd_ee_delta_pose"}
    with make(task="PickCube-v1", rgb=False, **settings) as env:
        with env.overridden(num_resets=2):
            env.reset()
        state, rewards = env.reset(seed=0)[0]["state"], []
        for step in range(25):
            reach = np.clip(10 * state[36:39], -1, 1)  # from the hand to the cube
            observation, reward, *_ = env.step([*reach, 0, 0, 0, step < 12])
            state = observation["state"]
            rewards.append(round(reward, 3))
    assert rewards == sorted(rewards) and rewards.count(0.1) == 4 and rewards[-1] == 0.2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "words"),
    [({"control_mode": "fly"}, "pd_joint_delta_pos"), ({"make_kwargs": {"hue": 1}}, "'hue'")],
)
def test_maniskills_own_complaints_become_one_message(settings, words):
    with pytest.raises(UserError, match=words):
        make(rgb=False, **settings)


@pytest.mark.slow
def test_pixels_show_the_cube_and_cached_resets_keep_the_final_frame(tmp_path):
    videos = {"video_dir": tmp_path, "video_info": True, "video_size": 128}
    with make(depth=True, num_resets=2, auto_reset=True, max_time_episode=2, **videos) as env:
        start = env.reset(seed=0)[0]
        observation, *_, info = [env.step([1, 1, 0, 0]) for _ in range(2)][-1]
        with env.overridden(cache_observations=False):
            np.testing.assert_allclose(env.reset(seed=0)[0]["camera"], start["camera"], atol=2)
    red, _, blue = start["camera"].astype(int).transpose(2, 0, 1)
    assert start in env.observation_space and (blue > red + 60).sum() >= 2
    assert 0.3 < np.median(start["depth"]) < 2
    assert (info["final_obs"]["camera"] != observation["camera"]).any()
    assert (info["final_obs"]["state"] != observation["state"]).any()
    assert (tmp_path / "seed_0" / "0.mp4").stat().st_size > 1000


def test_each_of_two_robots_obeys_its_half_of_the_action():
    with make(task="TwoRobotStackCube-v1", rgb=False, num_resets=2) as env:
        assert env.action_space.shape == (8,)
        for lifted in (0, 1):
            env.reset(seed=0)
            robots = env.batch.simulator.task.agent.agents
            before = [robot.tcp.pose.p[0, 2].item() for robot in robots]
            for _ in range(5):
                env.step(np.eye(8, dtype=np.float32)[4 * lifted + 2])
            rise = np.array([robot.tcp.pose.p[0, 2].item() for robot in robots]) - before
            assert rise[lifted] > 0.1 and abs(rise[1 - lifted]) < 0.01
