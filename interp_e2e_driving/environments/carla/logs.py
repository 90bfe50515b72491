"""Quotes a child process's output in a message."""

import os
from typing import IO

_TAIL_BYTES = 1500


def last_output(log: IO[bytes] | None) -> str:
    """A sentence to append that holds the end of `log`, or nothing if it is empty."""
    if log is None:
        return ""
    log.seek(max(log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    tail = log.read().decode(errors="replace").strip()
    return f" Its last output:\n{tail}" if tail else ""
