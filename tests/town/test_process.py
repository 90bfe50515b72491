import os
import signal
import subprocess
import sys

import psutil
import pytest

from interp_e2e_driving.environments.driving.world import Control
from interp_e2e_driving.utils.errors import RunError
from tests.collection.support import command_of
from tests.town.support import drive

pytestmark = pytest.mark.usefixtures("new_towns")

# As users write them: no main guard.
SCRIPT = """
import sys, gymnasium
env = gymnasium.make("interp_e2e_driving.environments:town-v0", obs_channels=["state"])
env.reset(seed=0)
try:
    print("ready", flush=True)
    while True:
        env.step(env.action_space.low * 0)
except KeyboardInterrupt:
    env.reset(seed=0)
print("tensorflow" in sys.modules, "libsumo" in sys.modules, flush=True)
sys.stdin.read()
"""


def traffic_processes(parent):
    return {child for child in parent.children() if "traffic.server" in command_of(child)}


def test_a_script_survives_ctrl_c_in_silence_and_takes_its_traffic_with_it(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as script:
        try:
            assert script.stdout.readline() == "ready\n"
            os.killpg(script.pid, signal.SIGINT)
            assert script.stdout.readline() == "False False\n"
            (traffic,) = traffic_processes(psutil.Process(script.pid))
        finally:
            script.kill()
        assert script.stderr.read() == ""
    try:
        traffic.wait(5)
    except psutil.TimeoutExpired:
        assert traffic.status() == psutil.STATUS_ZOMBIE  # in a container with no one to reap it


def test_a_killed_traffic_process_costs_one_episode(town, caplog):
    others = traffic_processes(psutil.Process())
    env = town()
    expected = [info["boxes"].tolist() for _, info in drive(env, 3, 30)]
    (traffic,) = traffic_processes(psutil.Process()) - others
    traffic.kill()
    *_, terminated, truncated, info = env.step([0, 0])
    assert (terminated, truncated, info["cut_off"]) == (False, True, True)
    assert "traffic process" in caplog.text
    assert [info["boxes"].tolist() for _, info in drive(env, 3, 30)] == expected


def test_close_ends_the_process_and_can_be_repeated(town):
    others = traffic_processes(psutil.Process())
    env = town()
    env.reset(seed=0)
    (traffic,) = traffic_processes(psutil.Process()) - others
    env.close()
    env.close()
    assert not traffic.is_running()
    with pytest.raises(RunError, match="reset"):
        env.world.step(Control(0, 0, 0))
