"""Observations, actions, rewards and metrics, on the stand-in."""

import importlib
import sys

import gymnasium
import numpy as np
import pytest

from interp_e2e_driving.utils.errors import UserError
from tests.robots.conftest import MANISKILL

GOAL, CLOCK, TRAVEL = 1, 2, 3
STILL = np.zeros((4, 2), np.float32)
REBUILDS = {"make_kwargs": {"reconfiguration_freq": 1}}


def start(batch, goals):
    """Starts episodes in which row i succeeds at step goals[i]."""
    batch.reset(seed=0)
    batch.simulator.task.goal[:] = goals


def test_observations_are_named_sized_and_in_metres(make_batch):
    batch = make_batch(rgb=True, depth=True, image_size=16, cameras=["hand_camera", "base_camera"])
    observation, _ = batch.reset(seed=0)
    assert {name: (x.shape[1:], x.dtype) for name, x in observation.items()} == {
        "camera": ((16, 16, 3), np.uint8),
        "depth": ((16, 16, 1), np.float32),
        "base_camera": ((16, 16, 3), np.uint8),
        "base_camera_depth": ((16, 16, 1), np.float32),
        "state": ((2,), np.float32),
    }
    assert observation in batch.observation_space
    np.testing.assert_allclose(observation["depth"], 1.5)


def test_only_the_wanted_observations_are_made(make_batch):
    batch = make_batch(rgb=True, obs_channels=["state"])
    assert list(batch.reset()[0]) == ["state"] and batch.simulator.task.renders == 0
    batch = make_batch(obs_channels=["depth"])
    assert list(batch.reset()[0]) == ["depth"] and batch.simulator.task.modes == ["depth"]


@pytest.mark.parametrize("cache", [0, 6])
def test_an_ended_row_resets_alone_and_its_final_observation_stays(make_batch, cache):
    batch = make_batch(rgb=True, privileged_state=True, num_resets=cache)
    start(batch, [2, 9, 3, 9])
    first = batch.step(STILL)
    observation, reward, terminated, truncated, info = batch.step(STILL)
    batch.step(STILL)
    assert terminated.tolist() == info["_final_obs"].tolist() == [True, False, False, False]
    assert not truncated.any() and reward.tolist() == [2] * 4
    assert observation["state"][:, CLOCK].tolist() == [0, 2, 2, 2]
    assert observation["camera"][:, 0, 0, 0].tolist() == [0, 2, 2, 2]
    assert info["final_obs"][0]["state"][CLOCK] == info["final_obs"][0]["camera"][0, 0, 0] == 2
    assert info["final_info"]["success"][0] and not info["success"][0]
    assert (first[0]["camera"][:, 0, 0] == 1).all() and first[4]["elapsed_steps"][0] == 1


def test_whole_batch_resets_end_every_episode_with_the_first(make_batch):
    batch = make_batch(partial_reset=False, make_kwargs={"reconfiguration_freq": 1})
    start(batch, [9, 2, 9, 9])
    batch.step(STILL)
    observation, _, terminated, truncated, _ = batch.step(STILL)
    assert terminated.tolist() == (~truncated).tolist() == [False, True, False, False]
    assert not observation["state"][:, CLOCK].any()


def test_metrics_tell_once_from_at_the_end(make_batch):
    batch = make_batch(ignore_terminations=True, auto_reset=False)
    start(batch, [2, 5, 9, 9])
    for push in ([0, 0, -1, -1], [0, 0, -1, -1], [0, 0, 1, 0], [0] * 4, [0] * 4):
        observation, _, terminated, truncated, info = batch.step(np.stack([push] * 2, 1))
        assert not terminated.any()
    assert truncated.all() and (observation["state"][:, CLOCK] == 5).all()
    assert {name: x.tolist() for name, x in info["episode_metrics"].items()} == {
        "success_once": [1, 1, 0, 0],
        "success_at_end": [0, 1, 0, 0],
        "fail_once": [0, 0, 1, 1],
        "fail_at_end": [0, 0, 0, 1],
        "return": [15] * 4,
        "length": [5] * 4,
        "mean_reward": [3] * 4,
    }
    batch.reset(options={"env_idx": [3, 1]})
    for name, values in batch.episode_metrics.items():
        assert not values[[1, 3]].any()
        assert (values[[0, 2]] == info["episode_metrics"][name][[0, 2]]).all()
    batch.reset()
    assert not any(values.any() for values in batch.episode_metrics.values())


def test_a_chunk_sums_rewards_and_stops_at_each_episodes_end(make_batch):
    batch = make_batch(action_chunk=3, action_scale=0.5, auto_reset=False)
    start(batch, [1, 2, 3, 9])
    chunk = np.tile([[0.2, 0], [0.4, 0], [0.8, 0]], (4, 1, 1))
    observation, reward, terminated, _, info = batch.step(chunk)
    assert batch.single_action_space.shape == (6,)
    assert reward.tolist() == [1, 3, 6, 6] and terminated.tolist() == [True, True, True, False]
    np.testing.assert_allclose(observation["state"][:, TRAVEL], [0.1, 0.3, 0.7, 0.7], 1e-6)
    assert info["episode_metrics"]["length"].tolist() == [1, 2, 3, 3]
    assert info["episode_metrics"]["success_at_end"].tolist() == [True, True, True, False]
    start(batch, [1, 1, 2, 2])
    batch.step(chunk)
    assert len(batch.simulator.task.commands) == 3 + 2


def test_action_repeat_holds_each_action_of_a_chunk(make_batch):
    batch = make_batch(1, action_chunk=2, action_repeat=2, ignore_terminations=True)
    batch.reset()
    batch.step([[0.25, 0, 0.5, 0]])
    assert [c[0, 0] for c in batch.simulator.task.commands] == [0.25, 0.25, 0.5, 0.5]


def bridge(make_batch, **settings):
    return make_batch(2, task="Bridge-v1", rgb=True, action_form="widowx", **settings)


def test_widowx_actions_scale_the_arm_and_threshold_the_gripper(make_batch):
    batch = bridge(make_batch, action_scale=0.1)
    batch.reset()
    batch.step([[1] * 6 + [0.51], [-1] * 6 + [0.5]])
    np.testing.assert_allclose(
        batch.simulator.task.commands[0], [[0.1] * 6 + [1], [-0.1] * 6 + [-1]]
    )
    assert batch.single_action_space.low.tolist() == [-1] * 6 + [0]


@pytest.mark.parametrize("cache", [0, 3])
@pytest.mark.parametrize(
    ("relative", "expected"),
    [(False, [0.1, 0.1, 0.1, 0.1, 0.2, 1.2]), (True, [0.1, 0, 0, 0, 0.1, 1.0])],
)
def test_the_staged_reward_starts_afresh_in_each_episode(make_batch, relative, expected, cache):
    batch = bridge(make_batch, reward="staged", relative_reward=relative, num_resets=cache)
    batch.reset()
    rewards = np.array([batch.step([[0] * 7, [0] * 6 + [1]])[1] for _ in range(12)])
    np.testing.assert_allclose(rewards[:, 0], expected * 2, atol=1e-6)
    assert not rewards[:, 1].any()


def test_a_bridge_task_keeps_its_whole_view_and_gives_its_instruction_as_info(make_batch):
    batch = bridge(make_batch, image_size=16)
    observation, info = batch.reset()
    assert batch.simulator.task.rgba.shape[1:3] == (48, 64)
    assert set(observation) == {"camera", "state"} and observation["camera"].shape[1:3] == (16, 16)
    assert (observation["camera"][:, :, -1, 1] > 0).all()
    assert info["instruction"].tolist() == ["put carrot on plate"] * 2


def test_a_partial_reset_of_a_bridge_task_leaves_the_others_where_they_were(make_batch):
    batch = bridge(make_batch)
    batch.reset()
    batch.step(np.ones((2, 7)))
    batch.reset(options={"env_idx": [0]})
    assert batch.step(np.ones((2, 7)))[0]["state"][:, 0].tolist() == [1, 2]


@pytest.mark.parametrize("rows", [[0], [0, 1]])
@pytest.mark.parametrize("cache", [0, 3])
def test_a_bridge_episode_does_not_start_with_the_last_ones_grasp(make_batch, cache, rows):
    batch = bridge(make_batch, reward="staged", num_resets=cache)
    batch.reset()
    batch.step(np.zeros((2, 7)))
    assert not batch.reset(options={"env_idx": rows})[1]["is_src_obj_grasped"][rows].any()
    assert not batch.step(np.ones((2, 7)))[1][rows].any()


@pytest.mark.parametrize("starts", [{}, {"num_resets": 3}, {"fixed_resets": True}], ids=str)
def test_a_partial_reset_keeps_the_others_grasp_counts_and_targets(make_batch, starts):
    batch, rewards = bridge(make_batch, reward="staged", **starts), []
    batch.reset()
    for _ in range(5):
        rewards.append(batch.step(np.zeros((2, 7)))[1][1])
        batch.reset(options={"env_idx": [0]})
    np.testing.assert_allclose(rewards, [0.1, 0.1, 0.1, 0.1, 0.2])
    batch = make_batch(**starts)
    batch.reset()
    batch.step(STILL + 0.5)
    batch.reset(options={"env_idx": [0, 2]})
    assert batch.simulator.task.agent.target.tolist() == [0, 0.5, 0, 0.5]


@pytest.mark.parametrize(
    ("settings", "ending"),
    [
        ({"task": "Bridge-v1", "rgb": True}, "Try reward='staged'."),
        ({"make_kwargs": {"reward_mode": "none"}}, "={'reward_mode': 'normalized_dense'}."),
        ({"task": "Bridge-v1", "reward": "staged"}, "and its state holds no object poses."),
    ],
)
def test_a_setting_of_little_use_gets_one_warning(make_batch, caplog, settings, ending):
    make_batch(**settings)
    assert [message[-len(ending) :] for message in caplog.messages] == [ending]


def test_one_environment_has_no_batch_axis_and_waits_for_its_reset(stand_ins):
    with gymnasium.make(MANISKILL, task="Wait-v1", rgb=False, max_time_episode=1) as env:
        env.reset(seed=0)
        observation, reward, terminated, truncated, info = env.step(STILL[0])
    assert observation["state"][CLOCK] == 1 and (reward, terminated, truncated) == (1, False, True)
    assert info["episode_metrics"]["length"] == 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"task": "Wayt-v1"}, "Did you mean 'Wait-v1'"),
        ({"task": "nowhere:Wait-v1"}, "PYTHONPATH"),
        ({"task": "Faucet-v1"}, "-m mani_skill.utils.download_asset Faucet-v1"),
        ({"make_kwargs": {"robot_uids": "widowx250s"}}, "download_asset widowx250s"),
        ({"make_kwargs": {"colour": 1}}, "unexpected keyword argument 'colour'"),
        ({"make_kwargs": {"obs_mode": "rgb"}}, "set rgb, depth and state instead"),
        ({"task": "Bridge-v1", "depth": True}, "only the observation modes"),
        ({"task": "Bridge-v1", "rgb": True, "privileged_state": True}, "privileged_state=False"),
        ({"task": "Plug-v1", "num_resets": 2}, "in draw_step, goal_pose, reached, which"),
        ({"task": "Plug-v1", "reset_states": {"env_states": np.zeros((2, 4))}}, "goal_pose"),
        ({"fixed_resets": True, "partial_reset": False, **REBUILDS}, "^fixed_resets and"),
        ({"rgb": True, "cameras": ["top"]}, "Valid ones: base_camera, hand_camera"),
        ({"obs_channels": ["lidar"]}, "Unknown observation 'lidar'"),
        ({"state": False}, "Turn at least one on"),
        ({"reward": "staged"}, "reports grasps"),
        ({"action_form": "widowx"}, "takes 2"),
        ({"sim_backend": "physx_cpu"}, "train_eval.num_workers"),
        ({"num_resets": 2, "fixed_resets": True}, "Keep one"),
        ({"num_resets": 2, "cache_device": "disk"}, "cache_device"),
        ({"num_resets": 2, "make_kwargs": {"reconfiguration_freq": 1}}, "would not fit"),
        ({"reset_states": "missing.npz"}, "cannot be read"),
        ({"reset_states": {"env_states": np.zeros((2, 5))}}, "same task"),
        ({"image_sise": 8}, "Did you mean 'image_size'"),
    ],
)
def test_a_wrong_setting_names_its_fix_and_leaves_no_simulator(make_batch, settings, words):
    with pytest.raises(UserError, match=words):
        make_batch(**settings)
    assert importlib.import_module("mani_skill.envs").Wait.alive == 0


def test_wrong_calls_name_their_fix(make_batch):
    batch = make_batch()
    for call, words in [
        (lambda: batch.step(STILL), "Call reset"),
        (lambda: batch.reset(options={"env_idx": [4]}), "from 0 to 3"),
        (lambda: batch.reset(seed=[1, 2]), "4 entries"),
        (lambda: (batch.reset(), batch.step(STILL[:2])), "4 environment"),
        (lambda: batch.step(STILL + np.nan), "not finite"),
        (lambda: gymnasium.make(MANISKILL, num_envs=2), "make_vec"),
    ]:
        with pytest.raises(UserError, match=words):
            call()


def test_a_missing_maniskill_names_the_install_step(make_batch, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"setup\.sh maniskill"):
        patch.setitem(sys.modules, "mani_skill.envs", None)
        make_batch()
