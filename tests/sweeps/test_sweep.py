"""The whole command, with trials that write known scores in place of training on Ray."""

import csv
import os
import shutil
import sys

import gin
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

import train_eval
from interp_e2e_driving.outputs.run_folder import claim
from interp_e2e_driving.tools.sweeps import checking, scheduler, sweep
from interp_e2e_driving.tools.sweeps.__main__ import main
from interp_e2e_driving.tools.sweeps.results import mean_curve
from interp_e2e_driving.tools.sweeps.shares import Settled
from interp_e2e_driving.tools.sweeps.trials import FAILED, FINISHED
from tests.reports.runs import MARKUP, Page, write_evaluation, write_pictures, write_run

BATCHES = "--sweep=train_eval.batch_size=[2, 4]"
RETURN = "AverageReturnEvalPolicy"


class Sweeper:
    """A trial scores 10 × its batch size + its seed."""

    def __init__(self, root):
        self.folder = root / "pendulum-sweep"
        self.failing = set()

    def __call__(self, *flags, building=False):
        self.ran = []
        flags += () if building else ("--no_build_check",)
        return main(["--gin_file=pendulum.gin", f"--root_dir={self.folder.parent}", *flags])

    def run_trials(self, trials, shares, cluster, on_end):
        for trial in trials:
            trial.begin()
            which = trial.checked.settings.learning.batch_size, trial.seed
            self.ran.append(which)
            scores = {RETURN: 10 * which[0] + trial.seed, "eval/some_error": which[0]}
            scores |= {f"{RETURN}_low": scores[RETURN] - 7, f"{RETURN}_high": scores[RETURN] + 7}
            lines = [{"step": 0, RETURN: 0, "eval/early": 1}, {"step": 8, **scores}]
            shutil.rmtree(trial.folder, ignore_errors=True)
            write_run(trial.folder, lines, trial.file("gin").read_text())
            write_pictures(write_evaluation(trial.folder / "eval" / "8", scores))
            trial.record(*((FAILED, f"={MARKUP}") if which in self.failing else (FINISHED,)))
            on_end(trial)

    def table(self, name, *columns):
        with (self.folder / name).open(newline="", encoding="utf-8") as file:
            return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


@pytest.fixture
def sweeper(tmp_path, monkeypatch):
    sweeper = Sweeper(tmp_path)
    monkeypatch.setattr(sweep, "run_trials", sweeper.run_trials)
    return sweeper


def test_the_summary_has_mean_and_spread_over_seeds_best_first(sweeper, capsys):
    assert sweeper(BATCHES, "--seeds=3") == 0
    assert sweeper.ran == [(2, 0), (4, 0), (2, 1), (4, 1), (2, 2), (4, 2)]
    columns = ("train_eval.batch_size", "finished", f"{RETURN}_mean", f"{RETURN}_std")
    assert sweeper.table("summary.csv", *columns) == [
        ("4", "3", "41.0", "1.0"),
        ("2", "3", "21.0", "1.0"),
    ]
    ends = sweeper.table("summary.csv", f"{RETURN}_low", f"{RETURN}_high")[0]
    assert list(map(float, ends)) == pytest.approx([38.516, 43.484], abs=1e-3)
    assert f"{RETURN}_low_mean" not in (sweeper.folder / "summary.csv").read_text()
    assert "eval/early" not in (sweeper.folder / "summary.csv").read_text()
    assert "41 (38.5 to 43.5)" in capsys.readouterr().out
    page = Page(sweeper.folder / "report.html")
    assert page.row("● 1") == ["4", "3 of 3", "41 (38.5 to 43.5)"]
    assert RETURN in page.all("svg", "aria-label")
    assert "From the best variant: train_eval.batch_size=4, seed 0" in page.text
    assert page.row("SacBuilder.lstm_size")[:2] == ["0", "40"]
    for metric, best in (("eval/some_error", "2"), ("eval/some_error:max", "4"), ("nope", "4")):
        assert sweeper(BATCHES, "--seeds=3", f"--metric={metric}") == 0
        assert (sweeper.ran, sweeper.table("summary.csv", *columns)[0][0]) == ([], best)
    assert "Unknown --metric 'nope'" in capsys.readouterr().err


def test_the_same_command_runs_only_what_is_left(sweeper, capsys):
    sweeper.failing = {(2, 1)}
    assert sweeper(BATCHES, "--seeds=2") == 1
    assert "Of 4 trials, 1 failed" in capsys.readouterr().err
    columns = ("finished", f"{RETURN}_mean", f"{RETURN}_std")
    assert sweeper.table("summary.csv", *columns)[1] == ("1", "20.0", "")
    sweeper.failing = set()
    assert (sweeper(BATCHES, "--seeds=2"), sweeper.ran) == (0, [(2, 1)])
    wider = ("--sweep=train_eval.batch_size=[8, 4, 2]", "--sweep=train_eval.seed=[1]")
    assert (sweeper(*wider), sweeper.ran) == (0, [(8, 1)])
    shutil.rmtree(sweeper.folder / sweeper.table("trials.csv", "folder")[1][0])
    assert (sweeper(*wider), sweeper.ran) == (0, [(4, 1)])


def test_trials_may_be_lengthened_but_not_mixed_with_other_settings(sweeper, capsys):
    assert sweeper(BATCHES) == 0
    assert (sweeper(BATCHES, "--gin_param=SacBuilder.gamma=0.5"), sweeper.ran) == (2, [])
    assert "SacBuilder.gamma was not set and is now 0.5" in capsys.readouterr().err
    assert (sweeper(BATCHES, "--gin_param=train_eval.max_restarts=9"), sweeper.ran) == (0, [])
    assert sweeper(BATCHES, "--gin_param=train_eval.num_iterations=1e5") == 0
    assert sweeper.ran == [(2, 0), (4, 0)]


def test_a_single_seed_shows_its_interval_over_episodes(sweeper, capsys):
    assert sweeper(BATCHES) == 0
    assert "40 (33 to 47)*" in capsys.readouterr().out
    assert sweeper.table("summary.csv", f"{RETURN}_low")[0] == ("",)
    assert sweeper.table("trials.csv", f"{RETURN}_low")[0] == ("33.0",)


@pytest.mark.parametrize(
    ("longer", "shorter"),
    [
        ("num_iterations=300", "num_iterations=10"),
        ("time_limit_minutes=5", "time_limit_minutes=1"),
        ("time_limit_minutes=None", "time_limit_minutes=60"),
    ],
)
def test_long_trials_are_never_ranked_against_shorter_ones(longer, shorter, sweeper, capsys):
    assert sweeper("--sweep=train_eval.batch_size=[2]", f"--gin_param=train_eval.{longer}") == 0
    summary = (sweeper.folder / "summary.csv").read_bytes()
    for _ in range(2):
        assert (sweeper(BATCHES, f"--gin_param=train_eval.{shorter}"), sweeper.ran) == (2, [])
        assert "holds longer trials" in capsys.readouterr().err
        for status in sweeper.folder.glob("trials/*.json"):
            status.unlink()
    assert (sweeper.folder / "summary.csv").read_bytes() == summary


def test_a_variant_that_has_had_two_time_limits_is_flagged_beside_one_that_had_one(sweeper, capsys):
    limit, one = "--gin_param=train_eval.time_limit_minutes=", "--sweep=train_eval.batch_size=[2]"
    assert sweeper(one, f"{limit}1") == sweeper(one, f"{limit}2") == 0
    assert "fair ranking" not in capsys.readouterr().err
    assert sweeper(BATCHES, f"{limit}2") == 0
    assert "fair ranking" in capsys.readouterr().err
    assert "fair ranking" in Page(sweeper.folder / "report.html").text


def test_text_stays_text_in_the_tables_and_on_the_page(sweeper):
    texts = ["=1+1", "-a", " @b", 'c,"d"\ne', MARKUP]
    sweeper.failing = {(256, 0)}
    assert sweeper(f"--sweep=load_town_env.town={[*texts, -3]!r}") == 1
    cells = ["'=1+1", "'-a", "' @b", 'c,"d"\ne', MARKUP, "-3"]
    found = sweeper.table("trials.csv", "load_town_env.town", "error")
    assert found == [(cell, f"'={MARKUP}") for cell in cells]
    page = Page(sweeper.folder / "report.html")
    assert "script" not in dict(page.tags)
    assert page.row(f"load_town_env.town={MARKUP!r}, seed 0")[-1] == f"={MARKUP}"


def test_a_variants_seeds_are_one_group_in_hparams(sweeper):
    assert sweeper(BATCHES, "--sweep=train_eval.input_names=[['state']]", "--seeds=2") == 0
    groups = {}
    for path in sweeper.folder.rglob("*tfevents*"):
        (event,) = map(Event.FromString, RawEventFileLoader(str(path)).Load())
        content = event.summary.value[0].metadata.plugin_data.content
        start = parse_session_start_info_plugin_data(content)
        assert start.hparams["train_eval.input_names"].string_value == "['state']"
        size = start.hparams["train_eval.batch_size"].number_value
        groups.setdefault(start.group_name, []).append(size)
    assert sorted(groups.values()) == [[2, 2], [4, 4]]


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("train_eval.batch_sise=[1]", "Did you mean train_eval.batch_size?"),
        ("batch_size=[1]", "no binding uses a macro %batch_size"),
        ("train_eval.batch_size=[1, 2, -3]", "With train_eval.batch_size=-3: "),
        ("SacBuilder.gamma=[0.5, 1.5]", "gamma must be from 0 to 1"),
        ("train_eval.agent_name=['sac', 'sax']", "Did you mean 'sac'"),
        ("train_eval.model_learning_rate=[@LinearSchedule()]", "Bind what is missing"),
        ("train_eval.ray_address=['auto']", "give the sweep --ray_address"),
        ("train_eval.seed=[0, -1]", "train_eval.seed must be from 0"),
        ("train_eval.env_name=['Pendulum-v9']", "Unknown environment"),
        ("train_eval.agent_name=['dqn']", "dqn needs discrete actions"),
    ],
)
def test_a_wrong_value_is_refused_before_any_trial(flag, words, sweeper, capsys):
    assert (sweeper(f"--sweep={flag}", building=True), sweeper.ran) == (2, [])
    assert words in capsys.readouterr().err.splitlines()[-1]
    assert not sweeper.folder.exists()


def test_a_dry_run_builds_once_for_fractions_and_warns_of_what_is_not_read(
    sweeper, capsys, monkeypatch
):
    built, build = [], checking._build
    monkeypatch.setattr(checking, "_build", lambda checked: built.append(checked) or build(checked))
    flags = (
        "--sweep=TAU=[0.1, 0.2]",
        "--gin_param=SacBuilder.tau=%TAU",
        "--sweep=PpoBuilder.gamma=[0.5]",
    )
    assert sweeper(*flags, "--seeds=2", "--dry_run", building=True) == 0
    shown = capsys.readouterr()
    assert "4 of 4 trials would run" in shown.out
    assert [line for line in shown.err.splitlines() if "Warning" in line] == [
        "Warning: PpoBuilder.gamma is swept, but these runs do not read it."
    ]
    assert (len(built), sweeper.ran, sweeper.folder.exists()) == (1, [], False)


PLUG_IN = """
from dataclasses import dataclass
from interp_e2e_driving.agents import SacBuilder

@dataclass(frozen=True)
class SweptBuilder(SacBuilder):
    boldness: float = 1.0  # in units of courage
"""


def test_a_swept_plug_in_and_its_bindings_reach_every_trial(sweeper, tmp_path, monkeypatch, capsys):
    (tmp_path / "swept_lab.py").write_text(PLUG_IN)
    monkeypatch.syspath_prepend(tmp_path)
    agents = "--sweep=train_eval.agent_name=['sac', 'swept_lab:SweptBuilder']"
    trials = []
    monkeypatch.setattr(sweep, "run_trials", lambda left, *_: trials.extend(left))
    try:
        assert sweeper(agents, "--gin_param=SweptBuilder.boldness=2.0") == 1  # none has run
        for trial, name in zip(trials, ("sac", "swept_lab:SweptBuilder"), strict=True):
            trial.begin()
            order = scheduler._order(trial, Settled(1, 0, None), tmp_path / "stop", None)
            assert str(tmp_path) in order.variables["PYTHONPATH"].split(os.pathsep)
            forget("swept_lab")  # as in the trial's own process
            assert train_eval.main([*order.flags, "--list_bindings"]) == 0
            assert "SweptBuilder.boldness = 1.0  # in units of courage" in capsys.readouterr().out
            assert gin.query_parameter("train_eval.agent_name") == name
            assert gin.query_parameter("SweptBuilder.boldness") == 2
    finally:
        forget("swept_lab")


def forget(module):
    gin.clear_config()
    del sys.modules[module]
    gin.config._REGISTRY.pop(f"{module}.SweptBuilder")


def test_a_folder_that_is_in_use_or_not_a_sweep_is_refused(sweeper, capsys):
    with claim(sweeper.folder):
        assert sweeper(BATCHES) == 2
    write_run(sweeper.folder, [])
    assert sweeper(BATCHES) == 2
    first, second = capsys.readouterr().err.splitlines()
    assert ("Another process" in first, "no sweep" in second) == (True, True)


def test_seeds_that_end_at_different_steps_are_averaged():
    short, long = np.array([[0, 0], [10, 2.0]]), np.array([[0, 0], [5, 1], [20, 10.0]])
    assert mean_curve([short, long])[-1] == pytest.approx([10, 3, 2**0.5])
    assert mean_curve([short, long[[0, 2]]])[-1] == pytest.approx([15, 6, 32**0.5])
