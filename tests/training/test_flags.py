"""The command's flags, and the same job from Python."""

import logging
import subprocess
import sys

import gin
import pytest

import train_eval
from interp_e2e_driving import training


def test_a_flagfile_as_people_save_it_gives_the_same_flags(tmp_path):
    lines = [
        "# my run",
        "--gin_file=smoke.gin",
        "",
        "--gin_bindings=\"a.b='c'\"",
        "--gin_param=d.e='f'",
    ]
    (tmp_path / "flags").write_bytes("\r\n".join(lines[1:] + lines[:1]).encode("utf-8-sig"))
    args = train_eval.parse_flags([f"--flagfile={tmp_path / 'flags'}", "--gin_param=g.h=1"])
    assert (args.gin_file, args.gin_param) == (["smoke.gin"], ["a.b='c'", "d.e='f'", "g.h=1"])


@pytest.mark.parametrize("flag", ["--flagfile=nowhere", "--verbosity=loud", "--gin_fil_e=x"])
def test_a_wrong_flag_exits_with_status_2(flag, capsys):
    with pytest.raises(SystemExit) as ended:
        train_eval.main(["--gin_file=smoke.gin", flag])
    assert ended.value.code == 2
    assert flag.partition("=")[2] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "level"),
    [
        (["--verbosity=1"], logging.DEBUG),
        (["--verbosity=-1"], logging.WARNING),
        ([], logging.INFO),
    ],
)
def test_verbosity_sets_what_is_logged(flags, level, monkeypatch):
    monkeypatch.setattr(train_eval, "run", lambda args: None)
    assert train_eval.main(["--gin_file=smoke.gin", *flags]) == 0
    assert logging.getLogger("interp_e2e_driving").level == level


def test_the_full_help_lists_absls_flags_without_loading_tensorflow():
    command = [sys.executable, "-X", "importtime", train_eval.__file__, "--helpfull"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(flag in done.stdout for flag in ("--gin_bindings", "--verbosity", "--flagfile"))
    assert "tensorflow" not in done.stderr


def test_a_notebook_reads_a_bundled_file_with_plain_gin_and_trains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gin.parse_config_file("perception_full.gin")  # which includes one that includes two
    assert gin.query_parameter("load_town_env.display_route") is False
    gin.clear_config()
    gin.parse_config_file("pendulum.gin")
    gin.bind_parameter("SacBuilder.width", 8)
    scalars = training.train_eval(
        "logs", "notebook", num_iterations=0, initial_collect_steps=9, num_eval_episodes=0
    )
    assert scalars["EnvironmentSteps"] == 9
    assert (tmp_path / "logs" / "Pendulum-v1" / "notebook" / "report.html").exists()
