import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from tf_agents.policies.tf_policy import TFPolicy
from tf_agents.specs import BoundedTensorSpec
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.policy_step import PolicyStep

from interp_e2e_driving.agents.actor import PolicyActor
from interp_e2e_driving.agents.reinforcement import ReinforcementJob
from interp_e2e_driving.agents.time_limits import BootstrappingPPOAgent
from interp_e2e_driving.networks.actor_critic import Standardizer
from interp_e2e_driving.training import loop
from interp_e2e_driving.training.budget import Budget
from tests.training.conftest import read_lines, run

BUILDERS = {
    "sac": "Sac",
    "td3": "Td3",
    "ddpg": "Ddpg",
    "dqn": "Dqn",
    "ppo": "Ppo",
    "latent_sac": "LatentSac",
}
FROZEN = [
    "train_eval.initial_model_train_steps = 2",
    "*.model_train_period = 0",
    "*.cache_size = 64",
]


def train(root, agent, task, steps, *bindings, status=0, **env_kwargs):
    builder = f"{BUILDERS[agent]}Builder"
    rates = {"ppo": [""], "dqn": ["critic_"]}.get(agent, ["critic_", "actor_"])
    env_name = f"tests.reinforcement.tasks:{task}-v0"
    ended_with = run(
        root,
        f"train_eval.env_name = {env_name!r}",
        f"train_eval.env_kwargs = { {'discrete': agent == 'dqn'} | env_kwargs }",
        f"train_eval.num_iterations = {steps}",
        "train_eval.batch_size = 32",
        "train_eval.num_eval_episodes = 20",
        *(
            f"train_eval.{name}_interval = 1000"
            for name in ("eval", "log", "summary", "train_checkpoint")
        ),
        *(f"{builder}.{rate}learning_rate = 3e-3" for rate in rates),
        *(
            ["train_eval.collect_steps_per_iteration = 64"]
            if agent == "ppo"
            else [f"{builder}.tau = 0.1"]
        ),
        *(binding.replace("*", builder) for binding in bindings),
        files=["smoke.gin", f"agents/{agent}.gin"],
    )
    assert ended_with == status
    return read_lines(root / env_name / "run" / "metrics.jsonl")


@pytest.mark.parametrize("agent", BUILDERS)
def test_each_agent_learns_a_task_that_needs_memory(agent, tmp_path):
    extra = {
        "sac": ["*.initial_alpha = 0.02"],
        "ddpg": ["*.actor_learning_rate = 7e-4"],  # or it saturates before its critic knows
        "latent_sac": [
            "*.initial_alpha = 0.02",
            "*.cache_size = 500",
            "*.model_train_period = 1000",
            "*.windows_per_update = 2",
            "train_eval.initial_model_train_steps = 20",
            "train_eval.sequence_length = 5",
        ],
    }.get(agent, [])
    steps = {"ppo": 40, "ddpg": 600, "latent_sac": 600}.get(agent, 300)
    before, *_, after = train(tmp_path, agent, "Recall", steps, *extra)
    assert after["AverageReturnEvalPolicy"] > 0.8  # with no memory, 0 is the best on average
    assert after["GradientSteps"] == {"ppo": 4 * steps, "latent_sac": steps - 20}.get(agent, steps)
    collected = {"ppo": 64 * steps, "latent_sac": steps - 20}.get(agent, steps)
    assert after["EnvironmentSteps"] - before["EnvironmentSteps"] == collected


@pytest.mark.slow
def test_sac_draws_fewer_windows_with_an_lstm_and_compiles_under_xla(tmp_path, jobs, capfd):
    quiet = "train_eval.num_eval_episodes = 0"
    train(tmp_path / "a", "sac", "Recall", 2, "*.most_steps = 12", quiet)
    assert jobs[0]._draw(0).reward.shape == (4, 4)
    assert "lstm_size = 0" in capfd.readouterr().err
    bindings = ("*.most_steps = 12", "*.lstm_size = 0", "train_eval.xla = True", quiet)
    assert np.isfinite(train(tmp_path / "b", "sac", "Recall", 2, *bindings)[-1]["train/loss"])
    assert jobs[1]._draw(0).reward.shape == (32, 2)
    assert "lstm_size = 0" not in capfd.readouterr().err


@pytest.mark.slow
def test_ppo_recalls_across_more_steps_than_a_window_and_with_discrete_actions(tmp_path):
    bindings = ("train_eval.collect_steps_per_iteration = 128", "*.lstm_size = 16")
    lines = train(tmp_path, "ppo", "Recall", 50, *bindings, discrete=True, delay=12)
    assert lines[-1]["AverageReturnEvalPolicy"] > 0.8


def test_ppos_first_ratio_is_1_also_in_the_middle_of_an_episode(tmp_path, jobs, monkeypatch):
    acted, learned = {}, []  # log probabilities, by the action
    act, loss = PolicyActor.act, BootstrappingPPOAgent.policy_gradient_loss

    def acting(actor, workers, frames):
        kept = [actor._states.get(worker, actor._start) for worker in workers]
        memory = [tf.constant([state[name] for state in kept]) for name in ("state_0", "state_1")]
        seen = {"state": tf.constant(frames["observation/state"])}
        thought, _ = jobs[0].agent.actor_net(seen, frames["step_type"], memory)
        actions = act(actor, workers, frames)
        acted.update(zip(actions[:, 0], thought.log_prob(actions).numpy().ravel(), strict=True))
        return actions

    def learning(agent, steps, actions, old, advantages, now, weights, **options):
        values = [actions, old, tf.reshape(now.log_prob(actions), tf.shape(old)), weights]
        tf.numpy_function(
            lambda *x: learned.extend(zip(*map(np.ravel, x), strict=True)), values, []
        )
        return loss(agent, steps, actions, old, advantages, now, weights, **options)

    monkeypatch.setattr(PolicyActor, "act", acting)
    monkeypatch.setattr(BootstrappingPPOAgent, "policy_gradient_loss", learning)
    bindings = ("*.epochs = 1", "*.learning_rate = 0.01", "train_eval.num_eval_episodes = 0")
    sizes = ("train_eval.initial_collect_steps = 0", "train_eval.collect_steps_per_iteration = 9")
    lines = train(tmp_path, "ppo", "Recall", 4, *bindings, *sizes, delay=20)
    used = [(acted[action], old, now) for action, old, now, weight in learned if weight]
    assert len(used) == lines[-1]["EnvironmentSteps"]  # each step once, and none left out
    np.testing.assert_allclose(np.ptp(used, axis=1), 0, atol=1e-5)


def test_resuming_restores_everything_and_evaluation_is_greedy(tmp_path, jobs):
    bindings = ("*.lstm_size = 0", "train_eval.num_eval_episodes = 0")
    for _ in range(2):  # the second run only restores and saves
        train(tmp_path, "sac", "Wage", 5, *bindings, terminates=True)
    trained, resumed = (job.agent for job in jobs)
    assert float(resumed._log_alpha) == float(trained._log_alpha) != 0
    for part in (
        "_target_critic_network_2",
        "_actor_network",
        "_critic_optimizer",
        "_alpha_optimizer",
    ):
        values = [
            sorted(np.abs(w).sum() for w in getattr(a, part).get_weights())
            for a in (trained, resumed)
        ]
        assert values[0] == values[1] != []
    frames = {"observation/state": np.ones((2, 1), np.float32), "step_type": np.zeros(2, np.int32)}
    frames |= {"reward": np.zeros(2, np.float32), "discount": np.ones(2, np.float32)}
    assert np.ptp(jobs[1]._greedy.act(np.arange(2), frames)) == 0
    assert np.ptp(jobs[1].collect_policy.act(np.arange(2), frames)) > 0


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["td3", "dqn", "ppo", "latent_sac"])
def test_every_variable_of_an_agent_survives_resuming(agent, tmp_path):
    extra = {"latent_sac": ["*.model_optimizer = 'muon'"], "ppo": ["*.epochs = 1"]}.get(agent, [])
    saved = []
    for _ in range(2):  # the second run only restores and saves
        train(tmp_path, agent, "Recall", 3, "train_eval.num_eval_episodes = 0", *extra)
        reader = tf.train.load_checkpoint(str(next(tmp_path.glob("*/run/train"))))
        names = [n for n in reader.get_variable_to_shape_map() if n.startswith(("agent", "step"))]
        saved.append({name: reader.get_tensor(name) for name in names})
    assert any("OPTIMIZER_SLOT" in name for name in saved[0])
    np.testing.assert_equal(*saved)


def test_a_model_is_pretrained_and_then_frozen_and_the_agent_trains_by_itself(tmp_path, jobs):
    quiet = ("train_eval.num_eval_episodes = 0", "train_eval.log_interval = 2")
    lines = train(tmp_path, "latent_sac", "Recall", 4, *FROZEN, *quiet)
    learned = [("train/model_loss" in line, line["GradientSteps"]) for line in lines[1:]]
    assert learned == [(True, 0), (False, 2)]
    job = jobs[0]
    windows = tf.nest.map_structure(tf.constant, job._buffer.sample(4, 3, 0))
    losses = job.agent.train(windows).extra
    assert np.isfinite([losses["model_loss"], losses["critic_loss"]]).all()
    assert (int(job.step), job.gradient_steps) == (5, 3)


def test_workers_explore_apart_and_the_run_keeps_its_settings_and_outlives_its_replay(
    tmp_path, jobs, capfd
):
    small = ("*.lstm_size = 0", "train_eval.num_eval_episodes = 0", "*.width = 1.6e1")
    train(tmp_path, "ddpg", "Recall", 2, *small, "train_eval.model_learning_rate = 0.5")
    assert "train_eval.model_learning_rate (--gin_param" in capfd.readouterr().err
    frames = {"observation/state": np.ones((2, 2), np.float32), "step_type": np.zeros(2, np.int32)}
    assert np.ptp(jobs[0].collect_policy.act(np.arange(2), frames)) > 0

    train(tmp_path, "ddpg", "Recall", 4, *small, "train_eval.action_repeat = 2", status=2)
    assert "action_repeat was 1 and is now 2" in capfd.readouterr().err

    shutil.rmtree(next(tmp_path.glob("*/run/replay_buffer")))
    first, *_, last = train(tmp_path, "ddpg", "Recall", 4, *small)
    assert "frames of the replay" in capfd.readouterr().err
    assert (last["step"], last["EnvironmentSteps"]) == (4, 2 * first["EnvironmentSteps"] + 4)


def test_every_network_standardizes_alike_and_keeps_that_on_resuming(tmp_path, jobs):
    bindings = ("*.lstm_size = 0", "*.standardize = True", "train_eval.num_eval_episodes = 0")
    for steps in (1, 2):
        train(tmp_path, "sac", "Recall", steps, *bindings)
    layers = [m for job in jobs for m in job.agent.submodules if isinstance(m, Standardizer)]
    assert len(layers) == 2 * 5  # an actor, two critics and their targets
    # The cue is ±1 on one frame in four, and the second entry is 1 on one in four.
    outputs = np.concatenate([np.sinh(layer(tf.ones([1, 2]))) for layer in layers])
    np.testing.assert_allclose(outputs[0], [2, np.sqrt(3)], atol=0.4)
    np.testing.assert_allclose(outputs, outputs[[0] * 10], rtol=1e-5)


def test_an_evaluation_that_a_signal_cut_short_is_made_on_resuming(tmp_path, monkeypatch):
    evaluate, small = ReinforcementJob.evaluate, ("*.lstm_size = 0", "train_eval.eval_interval = 2")

    def interrupted(job, folder):
        if int(job.step) == 2:
            signal.raise_signal(signal.SIGTERM)
        return evaluate(job, folder)

    with monkeypatch.context() as patch:
        patch.setattr(ReinforcementJob, "evaluate", interrupted)
        train(tmp_path, "dqn", "Recall", 4, *small, status=1)
    lines = train(tmp_path, "dqn", "Recall", 4, *small)
    assert [line["step"] for line in lines if "AverageReturnEvalPolicy" in line] == [0, 2, 4]


def test_an_evaluation_just_before_the_last_does_not_overrun_the_time_limit(tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(Budget, "used_s", property(lambda _: clock.now))

    def make_last(name, seconds):
        method = getattr(ReinforcementJob, name)

        def slow(*args):
            clock.now += seconds
            return method(*args)

        monkeypatch.setattr(ReinforcementJob, name, slow)

    make_last("train", 10)
    make_last("evaluate", 30)
    timed = ("train_eval.time_limit_minutes = 3", "train_eval.eval_interval = 3")
    lines = train(tmp_path, "dqn", "Recall", 100, "*.lstm_size = 0", *timed)
    assert [line["step"] for line in lines if "Minutes" in line] == [0, 3, 7]
    assert clock.now <= 180


def test_each_worker_has_its_own_policy_state_which_resets_with_its_episode():
    class Counting(TFPolicy):
        def _action(self, time_step, policy_state, seed=None):
            return PolicyStep(policy_state, policy_state + 1, ())

    count = BoundedTensorSpec([], tf.float32, 0, 99)
    actor = PolicyActor.of(Counting(ts.time_step_spec({"state": tf.TensorSpec([])}), count, count))

    def act(step_types):
        zeros = np.zeros(len(step_types), np.float32)
        frames = {"observation/state": zeros, "reward": zeros, "discount": zeros}
        frames["step_type"] = np.array([*step_types.values()], np.int32)
        return actor.act(np.array([*step_types]), frames).tolist()

    script = [{0: 0, 1: 0}, {1: 1}, {0: 1, 1: 1}, {0: 1, 1: 0}]
    assert [act(step) for step in script] == [[0, 0], [1], [1, 2], [2, 0]]


@pytest.mark.parametrize(
    ("bindings", "words"),
    [
        (["train_eval.agent_name = 'dqn'"], "dqn needs discrete actions"),
        (
            ["train_eval.agent_name = 'td3'", "train_eval.env_name = 'CartPole-v1'"],
            "Use dqn or ppo",
        ),
        (["train_eval.agent_name = 'sac'", "train_eval.input_names = ['birdeye']"], "is a label"),
        (["train_eval.agent_name = 'sac'", "SacBuilder.gamma = 99"], "gamma must be from 0 to 1"),
        (["train_eval.agent_name = 'sac'", "train_eval.env_name = 'Pendulum-v9'"], "Pendulum-v1"),
        (
            ["train_eval.agent_name = 'ppo'", "train_eval.collect_steps_per_iteration = 1"],
            "or more",
        ),
        (
            ["train_eval.agent_name = 'latent_sac'", "LatentSacBuilder.from_run = 'x'"],
            "no trained model",
        ),
        (
            ["train_eval.agent_name = 'latent_sac'", "LatentSacBuilder.model_train_period = 0"],
            "would never be trained",
        ),
        (
            ["train_eval.agent_name = 'latent_sac'", "LatentSacBuilder.cache_size = 1e9"],
            "Lower LatentSacBuilder.cache_size",
        ),
        (
            ["train_eval.agent_name = 'latent_sac'", "LatentSacBuilder.readout = 'route'"],
            "needs the 'grid' model",
        ),
        (["train_eval.agent_name = 'latent_sac'", "LatentSacBuilder.readout = 'rout'"], "route"),
    ],
)
def test_what_does_not_fit_is_refused(bindings, words, tmp_path, capfd):
    assert run(tmp_path, *bindings) == 2
    assert words in capfd.readouterr().err
