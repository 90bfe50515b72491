"""Runs each file of on_ray/ in a process of its own, away from the network."""

import subprocess

import pytest

from tests.collection.isolated import pytest_command
from tests.collection.support import ROOT

FILES = sorted((ROOT / "tests" / "collection" / "on_ray").glob("check_*.py"))


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_on_real_ray(file):
    command = [*pytest_command(), "-q", "-p", "no:cacheprovider", str(file)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    skips = [line for line in result.stdout.splitlines() if line.startswith("SKIPPED")]
    if skips:
        pytest.skip(f"passed, apart from: {' '.join(skips)}")
