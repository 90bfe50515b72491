import dataclasses

import gymnasium
import numpy as np
import pytest
import tensorflow as tf
from tf_agents.agents import TFAgent
from tf_agents.specs import BoundedTensorSpec
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.trajectory import Trajectory

from interp_e2e_driving.agents.world_model import LearnerOptions, window_of
from interp_e2e_driving.environments.driving.scripted import ScriptedDriver
from interp_e2e_driving.networks import Noise
from perception_driving.agents.perception.perception_agent import PerceptionAgent
from perception_driving.networks.grid.grid_model import GridModel
from perception_driving.networks.sequential_latent_pixor_network import PixorSLMHierarchical
from perception_driving.networks.state_based_heuristic_actor_network import (
    StateBasedHeuristicActorNetwork,
)
from tests.networks.windows import frame_of, window_from

STEERING = BoundedTensorSpec([2], tf.float32, [-3, -0.3], [3, 0.3])
STATE = tf.TensorSpec([4])


class Recorder:
    """An optimizer that keeps the gradients and changes nothing."""

    def __init__(self, model):
        self.gradient = tf.Variable(
            tf.concat([tf.reshape(v, [-1]) for v in model.trainable_variables], 0)
        )

    def apply_gradients(self, pairs):
        self.gradient.assign(tf.concat([tf.reshape(g, [-1]) for g, _ in pairs], 0))


def agent_for(model, window, optimizer=None, **options):
    specs = {name: tf.TensorSpec(x.shape[2:], x.dtype) for name, x in window.observation.items()}
    actor = StateBasedHeuristicActorNetwork(STATE, STEERING, 9)
    return PerceptionAgent(
        ts.time_step_spec(specs), STEERING, actor, model, optimizer, LearnerOptions(**options)
    )


def experience_of(window):
    kinds, zeros = tf.where(window.first, 0, 1), tf.zeros(window.first.shape)
    return Trajectory(
        kinds, window.observation, tf.roll(window.action, -1, 1), (), kinds, zeros, zeros + 1
    )


def test_the_actor_network_follows_the_published_rule():
    actor = StateBasedHeuristicActorNetwork(STATE, STEERING, 9)
    actions, _ = actor(tf.constant([[0.5, -0.1, 7.5, 0], [0, 1, 2, 1]], tf.float32))
    np.testing.assert_allclose(actions, [[1.5, 0.1], [-3, -0.3]], atol=1e-6)


@pytest.mark.parametrize("discrete", [False, True])
def test_the_actor_network_is_the_workers_driver(discrete):
    driver = ScriptedDriver(7.0, turn_slowdown=10.0)
    spec = BoundedTensorSpec([], tf.int64, 0, 8) if discrete else STEERING
    space = (
        gymnasium.spaces.Discrete(9)
        if discrete
        else gymnasium.spaces.Box(spec.minimum, spec.maximum)
    )
    states = np.random.default_rng(0).uniform([-1, -0.5, 0, 0], [1, 0.5, 10, 0.6], (200, 4))
    actions, _ = StateBasedHeuristicActorNetwork(STATE, spec, **dataclasses.asdict(driver))(
        tf.constant(states, tf.float32)
    )
    np.testing.assert_allclose(actions, [driver({"state": s}, space) for s in states], atol=1e-5)


def test_a_frame_is_paired_with_the_action_that_led_to_it(busy_episode):
    window = window_from(busy_episode, [[0, 1, 2], [30, 31, 0]])
    paired = window_of(experience_of(window), STEERING, window.action[:, 0])
    np.testing.assert_array_equal(paired.action, window.action)


def test_the_policy_filters_as_it_drives_and_forgets_at_a_reset(busy_episode):
    model = PixorSLMHierarchical(["lidar"], [], base_depth=2)
    window = window_from(busy_episode, [[0, 1, 2, 0]])
    agent = agent_for(model, window)
    assert isinstance(agent, TFAgent)
    state, latent, action = agent.policy.get_initial_state(1), None, None
    for t in range(4):
        frame = frame_of(window, t)
        first = bool(window.first[0, t])
        latent = model.first_filter(frame) if first else model.filter(frame, latent, action)
        time_step = ts.restart(frame, 1) if first else ts.transition(frame, tf.zeros(1))
        action, state, _ = agent.policy.action(time_step, state)
        np.testing.assert_allclose(state["model"]["latent"], latent, atol=1e-6)


@pytest.mark.parametrize("xla", [False, True])
def test_every_draw_of_every_step_differs(xla):
    @tf.function(jit_compile=xla, autograph=False)
    def draws(seed):
        noise = Noise(seed)
        return [draw(tf.zeros([])) for draw in (noise.uniform, noise.normal, noise.uniform)]

    values = [draws(tf.constant(seed, tf.int64)) for seed in ([0, 0], [0, 1], [1, 0], [0, 0])]
    assert len(np.unique(values)) == 3 * 3


@pytest.mark.parametrize("kind", ["published", "grid"])
@pytest.mark.slow
def test_xla_and_bfloat16_give_the_plain_gradients(kind, busy_episode, monkeypatch):
    # XLA has a random generator of its own, so the comparison is made on the means.
    monkeypatch.setattr("interp_e2e_driving.networks.noise.Noise.normal", lambda _, x: 0 * x)
    tf.random.set_seed(0)
    if kind == "grid":
        model = GridModel(["camera", "lidar"], ["roadmap"], width=8, place_count=8, blackout_rate=0)
    else:
        model = PixorSLMHierarchical(["lidar"], ["roadmap"], 64, 64, False, base_depth=2)
    window = window_from(busy_episode, [[10, 11], [40, 41]])

    def step(**options):
        recorder = Recorder(model)
        loss = agent_for(model, window, recorder, **options).train(experience_of(window)).loss
        return float(loss), recorder.gradient.numpy()

    loss, gradient = step()
    for options, tolerance in (({"xla": True}, 2e-3), ({"dtype": tf.bfloat16}, 0.15)):
        other_loss, other = step(**options)
        assert other_loss == pytest.approx(loss, rel=tolerance / 5)
        assert np.linalg.norm(other - gradient) < tolerance * np.linalg.norm(gradient)
    assert np.any(other != gradient)
