"""Outside environments whose keys, images and actions are not in the form that networks like."""

import json

import gymnasium
import numpy as np
import pytest
import tensorflow as tf
from gymnasium import spaces

from interp_e2e_driving.config import loaders
from interp_e2e_driving.outputs import export
from interp_e2e_driving.training import simulator_experience
from tests.training.conftest import run

KEYS = ["joint-pos", "robot/qpos", "goal (m)", "first", "state_0"]


class Odd(gymnasium.Env):
    def __init__(self, shape, keys=("a",), seen=(2,), bound=1.0):
        self.action_space = spaces.Box(-float(bound), float(bound), tuple(shape))
        self.observation_space = spaces.Dict({k: spaces.Box(-1, 1, tuple(seen)) for k in keys})

    def reset(self, seed=None, options=None):
        self.steps = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        return self.observation_space.sample(), 1.0, False, self.steps == 5, {}


def train(root, agent, *more, **kwargs):
    bindings = [f"env_name = '{__name__}:Odd'", f"env_kwargs = {kwargs}", "sequence_length = 1"]
    bindings += ["initial_collect_steps = 15", "num_iterations = 1", "num_eval_episodes = 0", *more]
    files = ("smoke.gin", f"agents/{agent}.gin")
    return run(root, *(f"train_eval.{binding}" for binding in bindings), files=files)


def test_any_key_reaches_an_export_and_keeps_its_name_if_it_can(tmp_path):
    kept = ["state_pos", "action", "Pos", "obs_joint_pos", "x" * 300]
    keys = [
        *KEYS,
        *kept,
        "pos",
        "STATE_0",
        "joint pos",
        "größe",
        "class",
        "0",
        "_x",
        "self",
        "速度",
    ]
    start = {"0": tf.zeros([1])}
    names = export.input_names(keys, start, ["first"])
    assert [key for key in keys if names[key] == key] == kept
    assert (names["robot/qpos"], names["first"]) == ("obs_robot_qpos", "obs_first")

    def echo(state, inputs):
        return state, {"all": tf.stack([inputs[names[key]] for key in keys], 1)}

    signature = export.Signature(echo, dict.fromkeys(names.values(), tf.TensorSpec([])))
    saved = tf.saved_model.load(
        str(export.write(tmp_path, export.Exported("policy", start, {"act": signature}), 1))
    )
    given = {names[key]: tf.constant([float(place)]) for place, key in enumerate(keys)}
    result = saved.signatures["act"](state_0=tf.zeros([1]), **given)
    assert result["all"].numpy().tolist() == [list(range(len(keys)))]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "shape", "signature"), [("sac", (2, 3), "act"), ("perception", (), "observe")]
)
def test_odd_keys_and_actions_train_and_export(agent, shape, signature, tmp_path, capfd):
    more = ["export = True", f"input_names = {KEYS}"]
    status = train(tmp_path, agent, *more, shape=shape, keys=[*KEYS, "unread"])
    assert status == 0, capfd.readouterr().err
    (path,) = tmp_path.rglob("specs.json")
    specs = json.loads(path.read_text())
    about = specs["signatures"][signature]
    assert sorted(specs["observations"]) == sorted(KEYS)
    assert all(about["inputs"][n]["shape"] == [None, 2] for n in specs["observations"].values())
    assert (about["inputs"] | about["outputs"])["action"]["shape"] == [None, np.prod(shape)]


@pytest.mark.parametrize("agent", ["sac", "td3", "ddpg", "ppo", "latent_sac"])
def test_unbounded_actions_are_blamed_on_the_environment(agent, tmp_path, capfd):
    assert train(tmp_path, agent, shape=(2,), bound="inf") == 2
    assert ":Odd are unbounded" in capfd.readouterr().err


@pytest.mark.slow
def test_a_run_from_before_plain_shapes_resumes_with_its_own(tmp_path, monkeypatch, capfd):
    def as_released(environment):
        identity = loaders.data_identity(environment)
        return {name: value for name, value in identity.items() if name != loaders.PLAIN_SHAPES}

    odd = {"shape": (2, 3), "seen": (2, 16, 16)}
    with monkeypatch.context() as patch:
        patch.setattr(simulator_experience, "data_identity", as_released)
        assert train(tmp_path, "td3", "num_iterations = 0", **odd) == 0
    assert train(tmp_path, "td3", **odd) == 0, capfd.readouterr().err
    (path,) = tmp_path.rglob("dataset.json")
    stored = json.loads(path.read_text())
    assert stored["observations"]["a"][0] == [2, 16, 16]
    assert np.shape(stored["action"]["low"]) == (2, 3)
