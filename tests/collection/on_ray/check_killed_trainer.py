import subprocess
import sys
import time

import psutil
import pytest

from tests.collection.support import ROOT, command_of, survivors

TRAINER = """
import sys
from interp_e2e_driving.collection import RANDOM, run_episodes
from tests.collection.support import toy_pool

kwargs = dict(server=True, fault="hang", once=sys.argv[1])
run_episodes(toy_pool(kwargs, {where}), [0], RANDOM)
"""


@pytest.mark.parametrize(
    "where", ["num_envs=2", "num_workers=1", "num_workers=1, python=sys.executable"]
)
def test_no_process_outlives_a_killed_trainer_even_if_its_simulator_hangs(where, tmp_path):
    hanging = tmp_path / "hanging"
    command = [sys.executable, "-c", TRAINER.format(where=where), str(hanging)]
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as trainer:
        while not hanging.exists():
            assert trainer.poll() is None, trainer.stdout.read()
            time.sleep(0.05)
        processes = psutil.Process(trainer.pid).children(recursive=True)
        assert any(command_of(p).startswith("sleep") for p in processes)  # the simulator's server
        trainer.kill()
        assert not survivors(processes)
        assert trainer.stdout.read() == b""  # nor did Ray print anything
