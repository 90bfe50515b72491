"""Fixtures and settings for the whole suite."""

from pathlib import Path

import pytest
from hypothesis import settings

import interp_e2e_driving  # noqa: F401  (selects Keras 2 before TensorFlow loads)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_file():
    """Finds a public map or gin file beside the checkout, or skips the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/{name}, which is not part of the project")
        return SHARED / name

    return find
