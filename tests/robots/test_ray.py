"""Runs on_ray/ in a process of its own, away from the network."""

import subprocess

import pytest

from tests.collection.isolated import pytest_command
from tests.collection.support import ROOT


@pytest.mark.slow
def test_omnigibson_on_real_ray():
    checks = ["-q", "-p", "no:cacheprovider", "tests/robots/on_ray/check_omnigibson.py"]
    done = subprocess.run([*pytest_command(), *checks], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
