"""Runs on_ray/ in a process of its own, away from the network."""

import pytest

from tests.collection.isolated import run_isolated


@pytest.mark.slow
def test_omnigibson_on_real_ray():
    run_isolated("tests/robots/on_ray/check_omnigibson.py")
