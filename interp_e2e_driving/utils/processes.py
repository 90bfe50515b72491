"""Child processes that end with this one however it ends, together with all that they start."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

# The guard is a shell that waits for its input to close, which the kernel does even if we are
# killed, and then ends its process group. Being a process of its own, it works while a simulator
# hangs. It is nobody's child, because an exiting Ray worker kills its direct children first.
_GUARD = "(exec 3<&0 >/dev/null 2>&1; (trap '' TERM HUP; read _ <&3; {warning}kill -KILL 0) &)"
_CONNECTION = 7  # the file descriptor on which a service finds its connection
_EXIT_S = 2.0  # between a child's last word and its end
_TAIL_BYTES = 4000

# Our ends of the guards' inputs. A forked copy of this process must not hold them open.
_lifelines: "weakref.WeakSet[IO[bytes]]" = weakref.WeakSet()


def _drop_lifelines() -> None:
    for lifeline in _lifelines:
        lifeline.close()


os.register_at_fork(after_in_child=_drop_lifelines)


class ChildLostError(Exception):
    """A service has died or hung. The message says how, in words that follow its name."""


class Child:
    """Runs `command` in a session of its own, where the terminal's Ctrl-C does not reach it.

    Args:
        grace_s: How long it gets to tidy up after a SIGTERM, at `stop` or if this process dies.
        log: The file to which its output is added. None is a temporary one.
        options: For `subprocess.Popen`, such as `cwd` and `env`.
    """

    def __init__(
        self, command: Sequence[str], grace_s: int = 0, log: Path | None = None, **options: Any
    ) -> None:
        self._grace_s = grace_s
        self._log = tempfile.TemporaryFile("a+b") if log is None else log.open("a+b")  # noqa: SIM115
        self._log_start = self._log.tell()
        guard = _GUARD.format(warning=f"kill -TERM 0; sleep {grace_s}; " if grace_s else "")
        # A service's connection comes in as standard output, the one way to keep it from the guard.
        script = f'{guard}; exec "$@" {_CONNECTION}>&1 >&2 </dev/null'
        self.process = subprocess.Popen(
            ["/bin/sh", "-c", script, "sh", *command],
            stdin=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
            **{"stdout": self._log, **options},
        )
        assert self.process.stdin is not None
        self._lifeline = self.process.stdin
        _lifelines.add(self._lifeline)
        weakref.finalize(self, self._lifeline.close)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def wait(self, timeout_s: float) -> bool:
        """Whether it ends within that time."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout_s)
        return not self.running

    def output(self) -> str:
        """The end of what it has printed."""
        return "" if self._log.closed else output_tail(self._log, self._log_start)

    def last_words(self) -> str:
        """A sentence to append to a message, or nothing if it has printed nothing."""
        return f" Its last output:\n{tail}" if (tail := self.output()) else ""

    def ending(self) -> str:
        """How it ended, in words that follow its name."""
        if not self.wait(_EXIT_S):
            return f"stopped answering.{self.last_words()}"
        code = self.process.returncode
        cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"
        return f"ended with {cause}.{self.last_words()}"

    def stop(self) -> None:
        """Asks it to end, and kills it after `grace_s`."""
        try:
            self._signal(signal.SIGTERM)
            self.wait(self._grace_s)
        finally:
            self.kill()

    def kill(self) -> None:
        """Ends it at once, with all that it has started. Safe to repeat."""
        self._signal(signal.SIGKILL)
        self._lifeline.close()
        self.process.wait()
        self._log.close()

    def _signal(self, number: int) -> None:
        # The guard keeps the group's id from being reused for as long as the lifeline is open.
        if not self._lifeline.closed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, number)


class Service(Child):
    """A child that answers requests, by running `target`, 'module:function', on a connection.

    It runs under `python`, or else this interpreter. It is no `multiprocessing.Process`, which
    would run a user's script a second time.
    """

    without = ""  # a package that the child does not need, and is quicker to start without

    def __init__(self, target: str, python: str | None = None, **options: Any) -> None:
        # Another interpreter has its own libraries, and must not see ours.
        folders = map(os.path.abspath, sys.path if python is None else ["."])
        program = Path(__file__).with_name("service_main.py")
        command = [python or sys.executable, "-u", str(program), target, str(_CONNECTION)]
        self.connection, theirs = multiprocessing.Pipe()
        with theirs:
            super().__init__([*command, self.without, *folders], stdout=theirs.fileno(), **options)

    def send(self, request: bytes) -> None:
        with contextlib.suppress(OSError):  # `receive` reports the death
            self.connection.send_bytes(request)

    def receive(self, timeout_s: float | None = None) -> bytes:
        """The next answer. Raises `ChildLostError`, and kills the child, if none comes in time."""
        try:
            if self.connection.poll(timeout_s):
                return self.connection.recv_bytes()
            cause = f"gave no answer within {timeout_s:g} s.{self.last_words()}"
        except (EOFError, OSError):
            cause = self.ending()
        super().kill()  # the connection stays, since the caller may be waiting on several
        raise ChildLostError(cause)

    def ask(self, request: bytes, timeout_s: float | None = None) -> bytes:
        try:
            self.send(request)
            return self.receive(timeout_s)
        except BaseException:
            self.connection.close()  # after Ctrl-C, this answer would be taken for the next one
            raise

    def kill(self) -> None:
        super().kill()
        self.connection.close()


def guard_own_children() -> subprocess.Popen:
    """Makes all that this process starts from now on end with it. Keep the result until then."""
    os.setpgid(0, 0)
    guard = subprocess.Popen(["/bin/sh", "-c", _GUARD.format(warning="")], stdin=subprocess.PIPE)
    guard.wait()  # for the outer shell only
    return guard


def output_tail(log: IO[bytes], start: int = 0) -> str:
    """The end of a file that a process prints to, from byte `start` at the earliest."""
    log.seek(max(start, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return log.read().decode(errors="replace").strip()
