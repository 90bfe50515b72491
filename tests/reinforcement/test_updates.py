"""What the agents learn from made-up frames."""

import numpy as np
import pytest
import tensorflow as tf
from tf_agents.trajectories.time_step import restart

from interp_e2e_driving.agents.models import MODELS, StoredModel
from interp_e2e_driving.networks import Head, Loss
from interp_e2e_driving.outputs import export
from tests.reinforcement.synthetic import Copy, job_of, store_of, wages
from tests.training.portable import stepper

OFF_POLICY = ["*.tau = 0.1", "*.critic_learning_rate = 3e-3", "train_eval.batch_size = 32"]
SETTINGS = {
    "ddpg": [*OFF_POLICY, "*.lstm_size = 0"],
    "td3": [*OFF_POLICY, "*.lstm_size = 0"],
    "dqn": [*OFF_POLICY, "*.lstm_size = 0"],
    "sac": [*OFF_POLICY, "*.lstm_size = 0", "*.initial_alpha = 1e-6"],  # no bonus for entropy
    "latent_sac": [
        *OFF_POLICY,
        "*.initial_alpha = 1e-6",
        "train_eval.model_network_ctor_type = 'tests.reinforcement.synthetic:Copy'",
    ],
    "ppo": [
        "*.lstm_size = 0",
        "*.learning_rate = 3e-3",
        "train_eval.collect_steps_per_iteration = 64",
    ],
}


@pytest.mark.parametrize("agent", SETTINGS)
def test_values_bootstrap_at_a_time_limit_and_not_at_a_termination(agent, tmp_path):
    job = job_of(agent, "*.gamma = 0.5", *SETTINGS[agent], discrete=agent == "dqn")
    store = wages(tmp_path, agent == "dqn")
    store.clear = lambda: None  # PPO would drop them
    job.start(store)
    for _ in range(40 if agent == "ppo" else 200):
        job.train()
    job.stop()
    state, learner = {"state": tf.eye(2)}, job.agent
    if agent == "latent_sac":
        state, learner = {"features": tf.eye(2)}, learner.inner_agent
    if agent in ("dqn", "ppo"):
        learned = (learner._q_network if agent == "dqn" else learner._value_net)(state, ())[0]
    else:
        critic = learner._critic_network if agent == "ddpg" else learner._critic_network_1
        learned = critic((state, tf.zeros([2, 1])), ())[0]
    # A termination is worth its 1, and a time limit 1 / (1 - gamma).
    assert np.abs(np.reshape(learned, (2, -1)) - [[1], [2]]).max() < 0.15


class Counter(Copy):
    """Counts frames from the last first one, across windows, and notes how far off that ever is."""

    def initial_carry(self, batch_size):
        return {"next": tf.zeros([batch_size])}

    def loss(self, window, noise, carry, dtype=tf.float32):
        count, expected, gaps = window.observation["state"][..., 0], carry["next"], []
        for t in range(count.shape[1]):
            gaps.append(tf.where(window.first[:, t], 0.0, count[:, t] - expected))
            expected = count[:, t] + 1
        terms = {"gap": tf.reduce_max(tf.abs(gaps)), "gain": 0 * self.gain}
        terms["restarts"] = tf.reduce_mean(tf.cast(window.first[:, 0], tf.float32))
        return Loss(terms, {"next": expected}, {"seen": window.observation["state"]})


class Pay(Head):
    """How far a window's rewards and endings are from what its frames say of them."""

    def loss(self, model, states, window):
        count, ending = tf.unstack(states["seen"], axis=-1)
        told = tf.cast(window.last, tf.float32) + tf.cast(window.terminal, tf.float32)
        wrong = tf.abs(window.reward - count) + tf.abs(told - ending)
        return {"wrong": tf.reduce_max(tf.where(window.first, 0.0, wrong))}


@pytest.mark.parametrize("windows", [1, 4])
@pytest.mark.parametrize("agent", ["perception", "latent_sac"])
def test_every_agents_model_goes_on_or_is_told_that_it_starts_anew(agent, windows, tmp_path):
    job = job_of(
        agent,
        f"train_eval.model_network_ctor_type = '{__name__}:Counter'",
        f"train_eval.heads = ['{__name__}:Pay']",
        f"*.windows_per_stretch = {windows}",
        *(["train_eval.initial_model_train_steps = 99"] if agent == "latent_sac" else []),
    )
    # Episodes of 7 frames, whose reward is the frame's number. Every other one terminates.
    count = np.arange(700)
    ending = (count % 7 == 6) * (1 + count // 7 % 2)
    kinds = np.where(ending, 2, count % 7 > 0)
    job.start(store_of(tmp_path, np.stack([count, ending], 1), kinds, count, ending < 2))
    terms = [job.train() for _ in range(40)][8:]  # by then each group of stretches has begun
    job.stop()
    assert max(max(float(t["gap"]), float(t["wrong"])) for t in terms) == 0
    restarts = np.mean([t["restarts"] for t in terms])
    assert restarts == 1 if windows == 1 else 0.25 <= restarts < 0.5


@pytest.mark.parametrize(("offline", "period"), [(0, 1), (0, 3), (2, 0), (4, 3), (3, 3)])
def test_latent_sac_counts_its_models_updates(offline, period):
    job = job_of(
        "latent_sac",
        *SETTINGS["latent_sac"],
        f"train_eval.initial_model_train_steps = {offline}",
        f"*.model_train_period = {period}",
    )
    due = [step < offline or bool(period and step % period == 0) for step in range(10)]
    assert [job._model_updates(n) for n in range(11)] == [0, *np.cumsum(due)]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["onnx", "tflite"])
def test_a_converted_policy_acts_and_remembers_as_the_agent_does(form, tmp_path):
    job = job_of("sac", "*.standardize = True", "*.lstm_size = 4")
    export.write(tmp_path, job.exported(), 1)
    step = stepper(tmp_path, form, "act", tmp_path)
    for t, state in enumerate(np.random.default_rng(0).normal(0, 9, (8, 2)).astype(np.float32)):
        frames = {"observation/state": state[None], "step_type": np.int32([t % 5 > 0])}
        action = job._greedy.act(np.arange(1), frames)[0]
        np.testing.assert_allclose(step(state=state, first=t % 5 == 0)["action"], action, atol=1e-5)


def test_a_stored_model_with_a_short_name_is_found_without_it(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(MODELS, "copy", Copy)
        job_of("perception", "train_eval.model_network_ctor_type = 'copy'").save_model(tmp_path)
    assert isinstance(StoredModel.load(tmp_path).model, Copy)


def test_sacs_temperature_shares_the_actors_draw_and_all_other_draws_differ():
    agent = job_of("sac", "*.lstm_size = 0").agent
    now, later = (restart({"state": tf.ones([8, 2])}, 8) for _ in range(2))

    def update():
        asked = (later, False), (now, True), (now, False)  # for the critics, actor and temperature
        drawn = [agent._actions_and_log_probs(*x)[0].numpy().tobytes() for x in asked]
        agent.train_step_counter.assign_add(1)
        return drawn

    first, second = update(), update()
    assert first[1] == first[2] and len({*first, *second}) == 4
