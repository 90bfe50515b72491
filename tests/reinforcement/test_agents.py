import numpy as np
import pytest
import tensorflow as tf
from tf_agents.policies.tf_policy import TFPolicy
from tf_agents.specs import BoundedTensorSpec
from tf_agents.trajectories import time_step as ts
from tf_agents.trajectories.policy_step import PolicyStep

from interp_e2e_driving.training.actor import PolicyActor
from interp_e2e_driving.training.runner import Runner
from tests.training.conftest import read_lines, run

BUILDERS = {
    "sac": "Sac",
    "td3": "Td3",
    "ddpg": "Ddpg",
    "dqn": "Dqn",
    "ppo": "Ppo",
    "latent_sac": "LatentSac",
}


def train(root, agent, task, steps, *bindings, **env_kwargs):
    builder = f"{BUILDERS[agent]}Builder"
    rates = {"ppo": [""], "dqn": ["critic_"]}.get(agent, ["critic_", "actor_"])
    env_name = f"tests.reinforcement.tasks:{task}-v0"
    status = run(
        root,
        f"train_eval.env_name = {env_name!r}",
        f"train_eval.env_kwargs = {env_kwargs | {'discrete': agent == 'dqn'}}",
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
    assert status == 0
    return read_lines(root / env_name / "run" / "metrics.jsonl")


@pytest.fixture
def jobs(monkeypatch):
    """The job of each run, in order."""
    built, build = [], Runner._build
    monkeypatch.setattr(Runner, "_build", lambda *args: built.append(build(*args)) or built[-1])
    return built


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


@pytest.mark.parametrize("agent", ["ddpg", "dqn", "ppo"])
@pytest.mark.parametrize(("terminates", "value"), [(False, 2), (True, 1)])
def test_values_bootstrap_at_a_time_limit_and_not_at_a_termination(
    agent, terminates, value, tmp_path, jobs
):
    bindings = ("*.lstm_size = 0", "*.gamma = 0.5", "train_eval.num_eval_episodes = 0")
    train(tmp_path, agent, "Wage", 40 if agent == "ppo" else 200, *bindings, terminates=terminates)
    state, learner = {"state": tf.ones([1, 1])}, jobs[0].agent
    if agent == "ddpg":
        learned = learner._critic_network((state, tf.zeros([1, 1])), ())[0]
    else:
        learned = (learner._q_network if agent == "dqn" else learner._value_net)(state, ())[0]
    np.testing.assert_allclose(learned, value, atol=0.15)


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
    ],
)
def test_what_does_not_fit_is_refused(bindings, words, tmp_path, capfd):
    assert run(tmp_path, *bindings) == 2
    assert words in capfd.readouterr().err
