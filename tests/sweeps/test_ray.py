"""Runs on_ray/ in a process of its own, away from the network."""

import pytest

from tests.collection.isolated import run_isolated


@pytest.mark.slow
def test_sweeps_on_real_ray():
    run_isolated("tests/sweeps/on_ray/check_sweep.py")
