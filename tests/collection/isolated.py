"""Runs pytest in a network namespace that has only loopback, where the system permits one."""

import contextlib
import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

ISOLATED = "TESTS_HAVE_ONLY_LOOPBACK"
_SET_INTERFACE_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def pytest_command():
    """`python -m pytest`, isolated as root or as an ordinary user, or else as it is."""
    for flags in ("-n", "-rn") if shutil.which("unshare") else ():
        if subprocess.run(["unshare", flags, "true"], capture_output=True).returncode == 0:
            return ["unshare", flags, sys.executable, __file__]
    return [sys.executable, "-m", "pytest"]


def run_isolated(file):
    """Runs a file of checks in a process of its own, and fails or skips as they do."""
    command = [*pytest_command(), "-q", "-p", "no:cacheprovider", str(file)]
    root = Path(__file__).resolve().parents[2]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=1200)
    assert result.returncode == 0, result.stdout + result.stderr
    if skips := [line for line in result.stdout.splitlines() if line.startswith("SKIPPED")]:
        pytest.skip(f"passed, apart from: {' '.join(skips)}")


def unroutable_attempts():
    """The kernel's count of connections and packets in this namespace that found no route."""
    names, values = Path("/proc/net/snmp").read_text().splitlines()[:2]
    count = int(dict(zip(names.split(), values.split(), strict=True))["OutNoRoutes"])
    with contextlib.suppress(FileNotFoundError):
        words = Path("/proc/net/snmp6").read_text().split()
        count += int(words[words.index("Ip6OutNoRoutes") + 1])
    return count


def main():
    # While loopback is still down, even a port of our own has no route. That shows that the
    # kernel's counter, on which a test relies, works here.
    with socket.create_server(("", 0)) as server, socket.socket() as client:
        client.connect_ex(("127.0.0.1", server.getsockname()[1]))
        if unroutable_attempts() > 0:
            os.environ[ISOLATED] = "1"
        request = struct.pack("16sH22x", b"lo", _UP_AND_RUNNING)
        fcntl.ioctl(client, _SET_INTERFACE_FLAGS, request)
    os.execv(sys.executable, [sys.executable, "-m", "pytest", *sys.argv[1:]])


if __name__ == "__main__":
    main()
