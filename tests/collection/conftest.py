import os
import subprocess

import pytest

from interp_e2e_driving.replay import ReplayStore
from tests.collection.support import ROOT


@pytest.fixture
def store(tmp_path):
    return ReplayStore(tmp_path / "replay", None)


@pytest.fixture(scope="session")
def other_python():
    """Python 3.10 with NumPy 1.26. Making it here uses only what is cached on this machine."""
    if os.environ.get("TRAIN_EVAL_OTHER_PYTHON"):
        return os.environ["TRAIN_EVAL_OTHER_PYTHON"]
    made = subprocess.run(
        [ROOT / "scripts" / "setup_other_python.sh"],
        env=os.environ | {"UV_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    if made.returncode:
        pytest.skip("needs Python 3.10 with NumPy 1.26: run scripts/setup_other_python.sh")
    return made.stdout.strip()
