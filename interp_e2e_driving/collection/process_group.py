"""Child processes that cannot outlive this one, however it ends."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any

# The guard waits for its input to close, which the kernel does even if we are killed, and then
# ends its own process group. Being a process of its own, it works while a simulator hangs.
# It waits in a subshell, because an exiting Ray worker kills its direct children first.
_GUARD = "trap '' TERM HUP; exec 3<&0; (read _ <&3; {warning}kill -KILL 0) & wait"


class ProcessGroup:
    """Processes, with all that they start, which end together. Ctrl-C does not reach them."""

    def __init__(self, grace_s: int = 0) -> None:
        """With `grace_s`, members get a SIGTERM and that long to tidy up if this process dies."""
        warning = f"kill -TERM 0; sleep {grace_s}; " if grace_s else ""
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD.format(warning=warning)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._members: list[subprocess.Popen] = []

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=self._guard.pid, **options
        )
        self._members.append(process)
        return process

    def join(self) -> None:
        """Moves this process into the group, and so all that it starts from now on."""
        os.setpgid(0, self._guard.pid)

    def kill(self) -> None:
        if self._guard.returncode is not None:  # once it is reaped, its id may be another's
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._guard.pid, signal.SIGKILL)
        self._guard.communicate()
        for process in self._members:
            process.kill()  # in case it has left the group
            process.wait()
