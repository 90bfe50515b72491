"""Runs the command in its arguments, and ends it and its children when standard input closes.

The other end of that pipe closes however its holder dies, so a killed trainer leaves no server
behind. CARLA's launcher is a shell script, so the server is a grandchild: hence the process group.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys

_POLL_S = 0.1
_GRACE_S = 5.0


def main(command: list[str]) -> int:
    """Returns the command's exit status."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    server = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        while server.poll() is None and not select.select([sys.stdin], [], [], _POLL_S)[0]:
            pass
    finally:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(server.pid, signal.SIGTERM)
            server.wait(_GRACE_S)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
    return server.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
