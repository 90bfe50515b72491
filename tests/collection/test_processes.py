"""The one way to run a child process."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from interp_e2e_driving.utils.processes import Child, ChildLostError, Service
from tests.collection.support import ROOT, survivors

ECHO = """
import os, time

def serve(connection):
    while (request := connection.recv_bytes()) not in (b"hang", b"die"):
        connection.send_bytes(request)
    os.system("sleep 600 &")  # which must not keep the connection open
    print("last words")
    time.sleep(600) if request == b"hang" else os._exit(3)
"""

PARENT = """
import os, sys
from interp_e2e_driving.utils.processes import Child

child = Child(["sleep", "600"])
if os.fork() == 0:
    child.kill()
    print(child.process.pid, flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize(
    ("fault", "timeout_s", "words"),
    [(b"die", 60, "ended with status 3"), (b"hang", 1, "no answer within 1 s")],
)
def test_a_lost_service_shows_its_last_output(tmp_path, monkeypatch, fault, timeout_s, words):
    (tmp_path / "echo.py").write_text(ECHO)
    monkeypatch.syspath_prepend(tmp_path)
    service = Service("echo:serve")
    assert service.ask(b"hello", 60) == b"hello"
    with pytest.raises(ChildLostError, match=f"(?s){words}.*last words"):
        service.ask(fault, timeout_s)
    assert not service.running


@pytest.mark.parametrize("ending", ["kill", "stop", "forgotten"])
def test_a_child_ends_with_what_it_started_after_its_grace(tmp_path, ending):
    log = tmp_path / "log"
    log.write_text("an earlier run\n")
    script = "trap 'echo tidied; exit' TERM; (trap '' TERM; exec sleep 600) & echo $!; wait"
    child = Child(["sh", "-c", script], grace_s=1, log=log)
    while not child.output():
        time.sleep(0.01)
    family = [psutil.Process(child.process.pid), psutil.Process(int(child.output()))]
    if ending != "forgotten":
        getattr(child, ending)()
    del child
    assert not survivors(family)
    assert log.read_text().endswith("tidied\n") == (ending != "kill")


def test_a_forked_copy_neither_ends_a_child_nor_keeps_it_alive():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PARENT], cwd=ROOT, **pipes) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        assert survivors([child], patience_s=0.2) and os.getsid(child.pid) == child.pid
        parent.kill()
        assert not survivors([child])
