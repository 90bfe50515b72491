"""An agent's job on frames that a test makes up, with no simulator and no run."""

import gin
import numpy as np
import tensorflow as tf
from tf_agents.specs import BoundedTensorSpec

from interp_e2e_driving.agents import Context, make_builder
from interp_e2e_driving.agents.job import Rates
from interp_e2e_driving.config import gin_files
from interp_e2e_driving.config.settings import RunSettings
from interp_e2e_driving.networks import LatentModel
from interp_e2e_driving.replay import ReplayStore

CHOICE, PUSH = BoundedTensorSpec([], tf.int64, 0, 1), BoundedTensorSpec([1], tf.float32, -1, 1)


class Copy(LatentModel):
    """Its state is what it has just seen. It has the documented methods, and nothing else."""

    def __init__(self):
        super().__init__()
        self.gain = tf.Variable(0.5)

    def initial_state(self, batch_size):
        return {"seen": tf.zeros([batch_size, 2])}

    def observe(self, state, observation, action, first, noise=None):
        return {"seen": observation[self.input_names[0]][:, :2]}

    def imagine(self, state, action, noise=None, odometry=None):
        return state

    def decode(self, state):
        return {}

    def loss(self, window, noise, carry, dtype=tf.float32):
        return {"gain": (self.gain - 1) ** 2}, carry


def job_of(agent, *bindings, discrete=False):
    """A job whose observation `state` is two numbers. `*` in a binding stands for its builder."""
    gin.clear_config()
    name = type(make_builder(agent)).__name__
    given = (f"train_eval.agent_name = {agent!r}", "train_eval.env_name = 'Pendulum-v1'", *bindings)
    gin_files.load(["smoke.gin"], [binding.replace("*", name) for binding in given])
    settings = RunSettings.from_bindings(gin.get_bindings("train_eval"))
    tf.random.set_seed(0)
    specs, action = {"state": tf.TensorSpec([2])}, CHOICE if discrete else PUSH
    return make_builder(agent).build(Context(settings, 0, specs, action, None, 1.0, Rates(), None))


def store_of(folder, states, step_types, rewards, discounts, discrete=False):
    rng, store, count = np.random.default_rng(0), ReplayStore(folder, None), len(states)
    actions = rng.integers(2, size=count) if discrete else rng.uniform(-1, 1, (count, 1))
    store.append(
        0,
        {
            "observation/state": np.float32(states),
            "step_type": np.int32(step_types),
            "action": actions if discrete else np.float32(actions),
            "reward": np.float32(rewards),
            "discount": np.float32(discounts),
        },
    )
    return store


def wages(folder, discrete=False, episodes=64):
    """Episodes of one step that pays 1. State (1, 0) terminates, and (0, 1) runs out of time."""
    states = np.tile([[1, 0], [1, 0], [0, 1], [0, 1]], (episodes // 2, 1))
    kinds, rewards = np.tile([0, 2], episodes), np.tile([0, 1], episodes)
    return store_of(folder, states, kinds, rewards, np.tile([1, 0, 1, 1], episodes // 2), discrete)
