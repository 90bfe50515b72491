"""Kills and a full disk, on the real program."""

import argparse
import subprocess

import pytest

from interp_e2e_driving.tools.benchmarks import kills
from tests.training.conftest import read_lines, run
from tests.training.test_runs import COMMAND, TINY

pytestmark = pytest.mark.slow


def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one():
    figures = kills.run(argparse.Namespace(kills=4, steps=40, seed=1))
    assert figures["runs_with_the_unbroken_weights"] == figures["runs"] > 0, figures
    assert figures["runs_with_the_unbroken_lines"] == figures["runs"]


def test_a_full_disk_stops_the_run_with_its_last_checkpoint_whole(tmp_path, capfd):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, for a small disk of its own")
    (tmp_path / "small").mkdir()
    # The disk is filled once step 10 is logged. Afterwards the run is copied to one with room.
    script = """
        mount -t tmpfs -o size=60m none small
        "$@" & run=$!
        while kill -0 $run 2>/dev/null; do
          if grep -qs '"step": 10,' small/town-v0/run/metrics.jsonl; then
            cat /dev/zero >>small/filler 2>/dev/null
          fi
          sleep 0.05
        done
        wait $run; status=$?
        cp -r small/town-v0 .; exit $status
    """
    bindings = (
        *TINY,
        "train_eval.train_checkpoint_interval = 4",
        "train_eval.num_iterations = 1e9",
    )
    flags = ["--gin_file=smoke.gin", "--root_dir=small", "--experiment_name=run"]
    command = ["unshare", "-rm", "bash", "-c", script, "_", *COMMAND, *flags]
    command += [f"--gin_param={binding}" for binding in bindings]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert "is full" in done.stderr.splitlines()[-1]
    assert run(tmp_path, *bindings, "train_eval.num_iterations = 200") == 0
    said = capfd.readouterr().err
    assert "Resuming from step" in said and "damaged" not in said
    steps = [line["step"] for line in read_lines(tmp_path / "town-v0" / "run" / "metrics.jsonl")]
    assert steps == list(range(0, 201, 2))
