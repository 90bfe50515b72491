"""How a time limit is shared out on a slow simulator, by a clock that only the test moves."""

import re
from types import SimpleNamespace

import pytest

from interp_e2e_driving.agents.reinforcement import ReinforcementJob
from interp_e2e_driving.training import loop, simulator_experience
from interp_e2e_driving.training.budget import Budget
from tests.reinforcement.tasks import Recall
from tests.reinforcement.test_agents import train

LIMIT_S = 600


@pytest.fixture
def slow_run(tmp_path, monkeypatch, capfd):
    """Runs with a simulator that takes a second a step, and a learner that takes 2 s."""
    clock = SimpleNamespace(now=0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(simulator_experience, "time", clock)
    monkeypatch.setattr(Budget, "used_s", property(lambda _: clock.now))
    monkeypatch.setattr("interp_e2e_driving.collection.simulation._PIECE_STEPS", 1)
    for kind, name, seconds in ((Recall, "step", 1), (ReinforcementJob, "train", 2)):
        method = getattr(kind, name)

        def slow(*args, method=method, seconds=seconds):
            clock.now += seconds
            return method(*args)

        monkeypatch.setattr(kind, name, slow)

    def run(*bindings, episode_s, starting_s=0):
        clock.now = starting_s
        timed = ("train_eval.time_limit_minutes = 10", "train_eval.initial_collect_steps = 30000")
        small = ("*.lstm_size = 0", "train_eval.num_envs = 1")
        lines = train(
            tmp_path, "dqn", "Recall", 10**6, *timed, *small, *bindings, delay=episode_s - 1
        )
        return SimpleNamespace(
            collected=next(x["EnvironmentSteps"] for x in lines if "EnvironmentSteps" in x),
            trained=lines[-1]["step"],
            evaluations=[x.get("EvaluationEpisodes") for x in lines if "Minutes" in x],
            told=capfd.readouterr().err,
            took_s=clock.now,
        )

    return run


def test_an_evaluation_that_would_take_all_the_time_plays_fewer_episodes(slow_run, tmp_path):
    run = slow_run(episode_s=50)  # all 20 would take 1000 s
    assert run.evaluations == [2, 2] and run.collected > 140 and run.trained > 45
    assert run.took_s <= LIMIT_S
    last_words = run.told.partition("Minutes, with a limit of 10: ")[2]
    assert "evaluation plays 2 of its 20 episodes" in last_words
    assert f"the first collection has {run.collected:.0f} of its 30000 steps" in last_words
    needed = re.search(r"a second, all would take ([\d.]+) minutes", run.told)
    assert float(needed[1]) == pytest.approx(30000 / 60, rel=0.05)


def test_an_episode_that_outlasts_its_share_waits_for_the_end(slow_run, tmp_path):
    run = slow_run("train_eval.eval_interval = 10", episode_s=700)
    assert run.evaluations == [1] and run.collected > 140 and run.trained > 45
    assert "no evaluation is made until the last" in run.told
    assert [path.name for path in tmp_path.glob("*/run/eval/*")] == [str(run.trained)]


def test_a_slow_start_and_frequent_evaluations_leave_time_to_collect_and_train(slow_run):
    often = ("train_eval.eval_interval = 1", "train_eval.num_eval_episodes = 2")
    run = slow_run(*often, episode_s=5, starting_s=310)
    assert run.collected > 110 and run.trained > 24 and 3 < len(run.evaluations) < 10
    assert "starting 5.2" in run.told and "evaluations that were due are left out" in run.told
    assert run.took_s <= LIMIT_S
