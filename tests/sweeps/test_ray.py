"""Runs on_ray/ in a process of its own, away from the network."""

import subprocess

import pytest

from tests.collection.isolated import pytest_command
from tests.collection.support import ROOT


@pytest.mark.slow
def test_sweeps_on_real_ray():
    checks = ROOT / "tests" / "sweeps" / "on_ray" / "check_sweep.py"
    command = [*pytest_command(), "-q", "-p", "no:cacheprovider", str(checks)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=1800)
    assert result.returncode == 0, result.stdout + result.stderr
