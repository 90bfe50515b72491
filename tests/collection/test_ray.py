"""Runs each file of on_ray/ in a process of its own, away from the network."""

import pytest

from tests.collection.isolated import run_isolated
from tests.collection.support import ROOT

FILES = sorted((ROOT / "tests" / "collection" / "on_ray").glob("check_*.py"))


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_on_real_ray(file):
    run_isolated(file)
