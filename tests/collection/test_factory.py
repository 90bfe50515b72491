import sys
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import Env, spaces

from interp_e2e_driving.environments.factory import make_env
from interp_e2e_driving.environments.recipe import EnvRecipe
from interp_e2e_driving.environments.wrappers import DictObservation, FromOldGym, with_plain_actions
from interp_e2e_driving.utils.errors import UserError
from tests.collection.toy import ENV_ID

OLD_GYM_PACKAGE = """
import gym, numpy as np

class Old(gym.Env):
    observation_space = gym.spaces.Dict(speed=gym.spaces.Box(0, 99, (1,)))
    action_space = gym.spaces.Discrete(2)

    def __init__(self, params):
        self.gain = params["gain"]

    def seed(self, seed):
        self.start = seed

    def reset(self):
        return {"speed": np.array([self.start * self.gain])}

    def step(self, action):
        return self.reset(), 1.0, action == 1, {}

gym.register("carla-v0", entry_point=Old, max_episode_steps=2)
"""


class Fixed(Env):
    def __init__(self, space):
        self.observation_space = space


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        (spaces.Box(0, 1, (3,), np.float64), {"state": ((3,), np.float32)}),
        (spaces.Box(0, 255, (8, 8, 3), np.uint8), {"camera": ((8, 8, 3), np.uint8)}),
        (spaces.Discrete(5), {"state": ((5,), np.float32)}),
        (spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1)]), {"state": ((3,), np.float32)}),
        (spaces.Dict(arm=spaces.Dict(angle=spaces.Box(0, 1))), {"arm_angle": ((1,), np.float32)}),
        (spaces.Dict({0: spaces.Box(0, 1)}), {"0": ((1,), np.float32)}),
        (
            spaces.Dict(a=spaces.Dict(b=spaces.Discrete(2)), a_b=spaces.Discrete(3)),
            {"a_b": ((2,), np.float32), "a_b_": ((3,), np.float32)},
        ),
        (spaces.Box(0, 255, (4, 128, 64), np.uint8), {"camera": ((128, 64, 4), np.uint8)}),
        (spaces.Box(0, 1, (12, 84, 84), np.float64), {"camera": ((84, 84, 12), np.float32)}),
        (spaces.Box(0, 255, (2, 100, 3), np.uint8), {"camera": ((2, 100, 3), np.uint8)}),
        (spaces.Box(0, 1, (8, 8, 17)), {"camera": ((8, 8, 17), np.float32)}),
    ],
)
def test_any_observation_becomes_a_flat_dict_of_boxes(space, expected):
    env = DictObservation(Fixed(space))
    observation = env.observation(space.sample())
    assert {key: (value.shape, value.dtype) for key, value in observation.items()} == expected
    assert observation in env.observation_space


def test_moving_the_channels_keeps_each_picture():
    space = spaces.Box(0, 255, (3, 16, 8), np.uint8)
    image = space.sample()
    assert (DictObservation(Fixed(space)).observation(image)["camera"][..., 2] == image[2]).all()


def test_an_observation_that_is_not_as_declared_is_named():
    env = DictObservation(Fixed(spaces.Dict(goal=spaces.Box(0, 1))))
    for wrong in ({}, None, {"goal": "near"}, {"goal": [1, 2]}):
        with pytest.raises(UserError, match=r"Fixed.* declares 'goal'"):
            env.observation(wrong)


@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_actions_are_vectors_and_arrive_in_their_own_shape(shape):
    env = Fixed(spaces.Discrete(1))
    env.action_space, env.step = spaces.Box(0, 9, shape), lambda given: given
    plain, action = with_plain_actions(env), np.arange(np.prod(shape), dtype=np.float32)
    assert plain.action_space == spaces.Box(0, 9, action.shape)
    assert plain.step(action) in env.action_space
    assert (plain.step(action) == action.reshape(shape)).all()


def test_the_largest_float_as_a_bound_means_none():
    env, largest = Fixed(spaces.Discrete(1)), np.finfo(np.float32).max
    env.action_space = spaces.Box(-largest, largest, (2,))
    assert with_plain_actions(env).action_space == spaces.Box(-np.inf, np.inf, (2,))


def test_text_is_left_out():
    env = Fixed(spaces.Dict(mission=spaces.Text(9), goal=spaces.Box(0, 1)))
    assert list(DictObservation(env).observation_space) == ["goal"]
    with pytest.raises(UserError, match="No observation has an array form"):
        DictObservation(Fixed(spaces.Text(9)))


@pytest.mark.parametrize(
    ("own", "shown", "action", "received"),
    [
        (spaces.Discrete(3, start=-1), spaces.Discrete(3), 0, -1),
        (spaces.Box(0, 0.1, (1,), np.float64), spaces.Box(0, 0.1, (1,)), np.float32([0.1]), [0.1]),
    ],
)
def test_actions_are_float32_or_count_from_zero(own, shown, action, received):
    env = Fixed(spaces.Discrete(1))
    env.action_space, env.step = own, lambda given: given
    plain = with_plain_actions(env)
    assert plain.action_space == shown
    assert plain.step(action) == received and plain.step(action) in own


def test_gym_carlas_time_limit_is_a_truncation():
    old = SimpleNamespace(observation_space=spaces.Discrete(1), action_space=spaces.Discrete(1))
    old.unwrapped, old.max_time_episode, old.step = old, 5, lambda _: (0, 0.0, True, {})
    endings = []
    for old.time_step in (5, 6):
        endings.append(FromOldGym(old).step(0)[2:4])
    assert endings == [(True, False), (False, True)]


def test_settings_per_worker():
    recipe = EnvRecipe(ENV_ID, {"tag": 1}, per_worker=({}, {"tag": 5}))
    observations = [make_env(recipe, worker).reset(seed=0)[0] for worker in range(4)]
    assert [observation["trace"][2] for observation in observations] == [1, 5, 1, 5]


def test_action_repeat_sums_rewards_and_stops_at_the_end():
    env = make_env(EnvRecipe(ENV_ID, {"length": 4}, action_repeat=3))
    env.reset(seed=0)
    assert [env.step(np.ones(2))[1:3] for _ in range(2)] == [(3.0, False), (1.0, True)]


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (EnvRecipe("Pendulum-v7"), "Did you mean 'Pendulum-v1'"),
        (EnvRecipe("no_such_package:Thing-v0"), "'no_such_package', which is not installed"),
        (EnvRecipe(ENV_ID, {"colour": 1}), "unexpected keyword argument 'colour'"),
        (EnvRecipe(ENV_ID, action_repeat=0), "at least 1"),
    ],
)
def test_bad_recipes(recipe, message):
    with pytest.raises(UserError, match=message):
        make_env(recipe)


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_a_users_old_gym_environment_wins_over_ours_of_the_same_name(tmp_path, monkeypatch):
    registered = sys.modules["gym"].envs.registry.env_specs
    ours = registered["carla-v0"]
    (tmp_path / "their_carla.py").write_text(OLD_GYM_PACKAGE)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        env = make_env(EnvRecipe("their_carla:carla-v0", {"params": {"gain": 2}}))
    finally:
        registered["carla-v0"] = ours
    assert env.reset(seed=4)[0]["speed"] == [8]
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]
    env.reset(seed=4)
    assert env.step(1)[2:4] == (True, False)
